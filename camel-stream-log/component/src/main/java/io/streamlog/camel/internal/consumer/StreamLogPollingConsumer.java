package io.streamlog.camel.internal.consumer;

import io.streamlog.Delivery;
import io.streamlog.Subscription;
import java.time.Duration;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.camel.DynamicPollingConsumer;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.support.PollingConsumerSupport;
import org.apache.camel.support.SynchronizationAdapter;
import org.jspecify.annotations.Nullable;

/**
 * Takes one message for each poll, straight from the stream. The message is acknowledged with the exchange that polled, or,
 * for a {@code ConsumerTemplate}, with its own. Thread-safe.
 */
public final class StreamLogPollingConsumer extends PollingConsumerSupport implements DynamicPollingConsumer {
    // A message ends the wait at once. This is only how soon a poll notices that its route is stopping, for which the
    // shared subscription cannot be paused.
    private static final long MAX_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final ExchangeMapper mapper;
    private final SharedPollingSession shared;
    private boolean joined;

    public StreamLogPollingConsumer(Endpoint endpoint, ExchangeMapper mapper, SharedPollingSession shared) {
        super(endpoint);
        this.mapper = mapper;
        this.shared = shared;
    }

    @Override
    public @Nullable Exchange receive() {
        return receive(null, Long.MAX_VALUE);
    }

    @Override
    public @Nullable Exchange receive(long timeout) {
        return receive(null, timeout);
    }

    @Override
    public @Nullable Exchange receiveNoWait() {
        return receive(null, 0);
    }

    @Override
    public @Nullable Exchange receive(@Nullable Exchange polling) {
        return receive(polling, Long.MAX_VALUE);
    }

    @Override
    public @Nullable Exchange receiveNoWait(@Nullable Exchange polling) {
        return receive(polling, 0);
    }

    @Override
    public @Nullable Exchange receive(@Nullable Exchange polling, long timeout) {
        ConsumerSession session = shared.get(mapper);
        Delivery repeated = polling == null ? null : repeatedBy(polling, session);
        Delivery delivery = repeated != null
                ? repeated
                : take(session, polling, TimeUnit.MILLISECONDS.toNanos(Math.max(0, timeout)));
        if (delivery == null) {
            return null;
        }
        Exchange received = null;
        try {
            received = getEndpoint().createExchange();
            Exchange routed = polling != null ? polling : received;
            session.fill(received, routed, delivery, getEndpoint());
            if (polling != null) {
                LastPoll.remember(polling, session, delivery, received);
            }
            if (repeated == null) {
                // Not left to pollEnrich, which hands completions over only if the aggregation succeeds.
                settleWith(routed, polling != null, session, delivery);
                if (polling != null) {
                    RoutePolls.add(polling, session, delivery);
                }
            }
            return received;
        } catch (RuntimeException | Error e) {
            // As in a route, only an exception from mapping the message counts as an attempt.
            if (received != null && e instanceof RuntimeException) {
                session.complete(delivery, e, false);
            } else {
                session.release(delivery);
            }
            throw e;
        }
    }

    private static @Nullable Delivery repeatedBy(Exchange polling, ConsumerSession session) {
        Delivery last = LastPoll.repeatedBy(polling, session);
        return last != null ? last : RoutePolls.takeRepeated(polling, session);
    }

    /** Camel's cache may evict and stop this consumer before a polling exchange is done, which must not void the ack. */
    private void settleWith(Exchange exchange, boolean keepOpen, ConsumerSession session, Delivery delivery) {
        mapper.streams().deadLetters().track(exchange);
        exchange.getExchangeExtension().addOnCompletion(new SynchronizationAdapter() {
            @Override
            public void onDone(Exchange done) {
                try {
                    Throwable failure = session.failureOf(done);
                    session.complete(delivery, failure, failure != null && session.isStopping(done));
                } finally {
                    if (keepOpen) {
                        shared.leave();
                    }
                }
            }
        });
        if (keepOpen) {
            shared.join();
        }
    }

    @Override
    protected void doStart() {
        shared.join();
        joined = true;
        shared.get(mapper);
    }

    @Override
    protected void doStop() {
        if (joined) {
            joined = false;
            shared.leave();
        }
    }

    private @Nullable Delivery take(ConsumerSession session, @Nullable Exchange polling, long timeoutNanos) {
        Subscription subscription = session.subscription();
        long began = System.nanoTime();
        long left = timeoutNanos;
        while (true) {
            Delivery delivery = poll(subscription, Math.min(left, MAX_WAIT_NANOS));
            if (delivery != null && session.isPausedForStop(polling)) {
                session.release(delivery);
                throw endedByShutdown();
            }
            left = timeoutNanos - (System.nanoTime() - began);
            if (delivery != null || left <= 0 || subscription.state() == Subscription.State.COMPLETED) {
                return delivery;
            }
            if (subscription.state() == Subscription.State.CLOSED || session.isStopping(polling)) {
                throw endedByShutdown();
            }
        }
    }

    private RejectedExecutionException endedByShutdown() {
        return new RejectedExecutionException("The poll of " + getEndpoint() + " was ended by a shutdown.");
    }

    private static @Nullable Delivery poll(Subscription subscription, long nanos) {
        try {
            return subscription.poll(Duration.ofNanos(nanos));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new RuntimeCamelException("Interrupted while polling.", e);
        }
    }
}
