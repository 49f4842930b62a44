package io.streamlog.camel.internal.consumer;

import io.streamlog.Delivery;
import io.streamlog.camel.internal.streams.Redeliveries;
import java.util.ArrayList;
import java.util.List;
import org.apache.camel.Exchange;
import org.apache.camel.Route;
import org.apache.camel.SafeCopyProperty;
import org.apache.camel.spi.SynchronizationRouteAware;
import org.apache.camel.spi.UnitOfWork;
import org.apache.camel.support.SynchronizationAdapter;
import org.jspecify.annotations.Nullable;

/**
 * The messages that an exchange has polled, and in which call of a route. If a route without an error handler fails, its
 * caller's handler repeats all of it. Its polls must then get the same messages, which would otherwise be acknowledged
 * with the exchange although the route had failed on them. Not thread-safe, like the exchange.
 */
final class RoutePolls extends SynchronizationAdapter implements SafeCopyProperty, SynchronizationRouteAware {
    private static final String PROPERTY = "CamelStreamLogRoutePolls";

    private enum State {
        TAKEN,
        ROUTE_FAILED,
        TO_REPEAT
    }

    private static final class Poll extends SynchronizationAdapter {
        final ConsumerSession session;
        final Delivery delivery;
        State state = State.TAKEN;

        /** Set before the exchange is done if that has handed its completions over, as to a {@code seda} queue. */
        volatile boolean settled;

        /** That of the innermost route that was running at the poll and still is. */
        int depth;

        Poll(ConsumerSession session, Delivery delivery, int depth) {
            this.session = session;
            this.delivery = delivery;
            this.depth = depth;
        }

        @Override
        public void onDone(Exchange exchange) {
            settled = true;
        }
    }

    private final List<Poll> polls = new ArrayList<>();

    /** Parts that share a unit of work may run in parallel, and each is told of the routes of all. */
    private final String exchangeId;

    private @Nullable UnitOfWork work;
    private int depth;
    private int redeliveriesAtReturn;

    private RoutePolls(Exchange polling) {
        this.exchangeId = polling.getExchangeId();
        this.work = polling.getUnitOfWork();
    }

    static void add(Exchange polling, ConsumerSession session, Delivery delivery) {
        RoutePolls own = of(polling);
        if (own == null) {
            own = new RoutePolls(polling);
            polling.getExchangeExtension().addOnCompletion(own);
            polling.getExchangeExtension().setSafeCopyProperty(PROPERTY, own);
        }
        // Settled messages no longer count for max-in-flight, so a loop would keep any number of them.
        own.polls.removeIf(earlier -> earlier.settled && earlier.state == State.TAKEN);
        Poll poll = new Poll(session, delivery, own.depth);
        polling.getExchangeExtension().addOnCompletion(poll);
        own.polls.add(poll);
    }

    /** Returns the oldest delivery that is still to be repeated, which then no longer is, or null. */
    static @Nullable Delivery takeRepeated(Exchange polling, ConsumerSession session) {
        RoutePolls own = of(polling);
        if (own == null) {
            return null;
        }
        for (Poll poll : own.polls) {
            if (poll.state == State.TO_REPEAT && poll.session.equals(session)) {
                poll.state = State.TAKEN;
                poll.depth = own.depth;
                return poll.delivery;
            }
        }
        return null;
    }

    /** A copy with an id or a unit of work of its own, such as a part of a split, has polls of its own. */
    private static @Nullable RoutePolls of(Exchange polling) {
        RoutePolls found = polling.getExchangeExtension().getSafeCopyProperty(PROPERTY, RoutePolls.class);
        return found != null && found.belongsTo(polling) ? found : null;
    }

    private boolean belongsTo(Exchange exchange) {
        return exchangeId.equals(exchange.getExchangeId()) && work != null && work.equals(exchange.getUnitOfWork());
    }

    @Override
    public void onAfterRoute(Route route, Exchange exchange) {
        if (!belongsTo(exchange)) {
            return;
        }
        depth--;
        redeliveriesAtReturn = Redeliveries.count(exchange);
        for (Poll poll : polls) {
            if (poll.depth > depth) {
                poll.depth = depth;
                if (poll.state == State.TAKEN && exchange.getException() != null) {
                    poll.state = State.ROUTE_FAILED;
                }
            }
        }
    }

    /** The counter is compared between the two calls, since a poll or any other step of the route may remove it. */
    @Override
    public void onBeforeRoute(Route route, Exchange exchange) {
        if (!belongsTo(exchange)) {
            return;
        }
        depth++;
        for (Poll poll : polls) {
            if (poll.state != State.ROUTE_FAILED) {
                continue;
            }
            if (Redeliveries.anySince(exchange, redeliveriesAtReturn)) {
                poll.state = State.TO_REPEAT;
                // The last poll must wait for its turn.
                LastPoll.forget(exchange);
                // The result of an enrich or multicast that has polled too has replaced the property.
                exchange.getExchangeExtension().setSafeCopyProperty(PROPERTY, this);
            } else {
                poll.state = State.TAKEN;
            }
        }
    }

    @Override
    public SynchronizationRouteAware getRouteSynchronization() {
        return this;
    }

    @Override
    public boolean allowHandover() {
        return false;
    }

    /** Copies of the exchange may live on, and must not keep its messages on the heap. */
    @Override
    public void onDone(Exchange exchange) {
        polls.clear();
        work = null;
    }

    @Override
    public SafeCopyProperty safeCopy() {
        return this;
    }
}
