package io.streamlog.camel.internal.consumer;

import io.streamlog.Delivery;
import io.streamlog.camel.internal.streams.Redeliveries;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.SafeCopyProperty;
import org.apache.camel.spi.Synchronization;
import org.apache.camel.support.SynchronizationAdapter;
import org.jspecify.annotations.Nullable;

/**
 * The message that an exchange has polled last. If the aggregation of a {@code pollEnrich} fails, Camel's error handler
 * repeats the poll too. That must get the same message, which would otherwise be acknowledged with the exchange although
 * the route never saw it. {@link RoutePolls} does the same for a route that is repeated as a whole.
 */
final class LastPoll implements SafeCopyProperty {
    private static final String PROPERTY = "CamelStreamLogLastPoll";

    /** {@code pollEnrich} takes the completions from a received exchange once it has aggregated that. */
    private static final Synchronization NOT_AGGREGATED = new SynchronizationAdapter();

    /** What a later copy of the exchange has, so that it neither repeats this poll nor keeps its message on the heap. */
    private static final SafeCopyProperty NONE = new SafeCopyProperty() {
        @Override
        public SafeCopyProperty safeCopy() {
            return this;
        }
    };

    private final ConsumerSession session;
    private final Delivery delivery;
    private final Exchange polling;
    private final Exchange received;
    private final int redeliveries;

    /** The error handler copies an exchange before each step that it may repeat, so until then no later one has begun. */
    private volatile boolean copied;

    private LastPoll(ConsumerSession session, Delivery delivery, Exchange polling, Exchange received) {
        this.session = session;
        this.delivery = delivery;
        this.polling = polling;
        this.received = received;
        this.redeliveries = Redeliveries.count(polling);
    }

    static void remember(Exchange polling, ConsumerSession session, Delivery delivery, Exchange received) {
        received.getExchangeExtension().addOnCompletion(NOT_AGGREGATED);
        polling.getExchangeExtension()
                .setSafeCopyProperty(PROPERTY, new LastPoll(session, delivery, polling, received));
    }

    static void forget(Exchange polling) {
        polling.getExchangeExtension().setSafeCopyProperty(PROPERTY, NONE);
    }

    /** Returns the delivery that this poll repeats, or null if it is to take the next. */
    static @Nullable Delivery repeatedBy(Exchange polling, ConsumerSession session) {
        if (!(polling.getExchangeExtension().getSafeCopyProperty(PROPERTY, SafeCopyProperty.class)
                instanceof LastPoll last)) {
            return null;
        }
        boolean repeats = last.session.equals(session)
                && last.polling.equals(polling)
                && Redeliveries.anySince(polling, last.redeliveries)
                && last.hasFailed();
        return repeats ? last.delivery : null;
    }

    private boolean hasFailed() {
        // A bean's aggregation fails by setting the exception, and then counts as aggregated.
        return !isAggregated() || (!copied && hasCaughtSince());
    }

    private boolean isAggregated() {
        return !received.getExchangeExtension().containsOnCompletion(NOT_AGGREGATED);
    }

    private boolean hasCaughtSince() {
        return Redeliveries.anySince(polling, redeliveries)
                && polling.getProperty(ExchangePropertyKey.EXCEPTION_CAUGHT) != null;
    }

    @Override
    public SafeCopyProperty safeCopy() {
        if (!isAggregated()) {
            // The aggregation may return its copy, whose properties then replace those of the polling exchange.
            return this;
        }
        // A copy that follows the failure is no later step's. An onWhen or onRedelivery may make one.
        if (polling.getException() == null && !hasCaughtSince()) {
            copied = true;
        }
        return NONE;
    }
}
