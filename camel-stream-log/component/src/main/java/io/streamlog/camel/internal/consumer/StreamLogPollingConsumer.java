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
 * Takes one message for each poll, straight from the stream. The message is finished with the exchange that polled, or,
 * for a {@code ConsumerTemplate}, with its own. Thread-safe.
 */
public final class StreamLogPollingConsumer extends PollingConsumerSupport implements DynamicPollingConsumer {
    // A message ends the wait at once. This is only how soon a poll notices that its route is stopping, for which the
    // shared subscription cannot be paused.
    private static final long LONGEST_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final ExchangeMapper source;
    private final PolledSubscription shared;
    private boolean joined;

    public StreamLogPollingConsumer(Endpoint endpoint, ExchangeMapper source, PolledSubscription shared) {
        super(endpoint);
        this.source = source;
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
        Reading reading = shared.get(source);
        Delivery delivery = take(reading, polling, TimeUnit.MILLISECONDS.toNanos(Math.max(0, timeout)));
        if (delivery == null) {
            return null;
        }
        try {
            Exchange received = getEndpoint().createExchange();
            reading.fill(received, delivery, getEndpoint());
            // Not left to pollEnrich, which hands completions over only if the aggregation succeeds.
            settleWith(polling != null ? polling : received, polling != null, reading, delivery);
            return received;
        } catch (RuntimeException e) {
            reading.complete(delivery, e, false);
            throw e;
        } catch (Error e) {
            reading.release(delivery);
            throw e;
        }
    }

    /** Camel's cache may evict and stop this consumer before a polling exchange is done, which must not void the ack. */
    private void settleWith(Exchange exchange, boolean keepOpen, Reading reading, Delivery delivery) {
        source.streams().deadLetters().track(exchange);
        exchange.getExchangeExtension().addOnCompletion(new SynchronizationAdapter() {
            @Override
            public void onDone(Exchange done) {
                try {
                    Throwable failure = reading.failureOf(done);
                    reading.complete(delivery, failure, failure != null && reading.isStopping(done));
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
        shared.get(source);
    }

    @Override
    protected void doStop() {
        if (joined) {
            joined = false;
            shared.leave();
        }
    }

    private @Nullable Delivery take(Reading reading, @Nullable Exchange polling, long timeoutNanos) {
        Subscription subscription = reading.subscription();
        long began = System.nanoTime();
        long left = timeoutNanos;
        while (true) {
            Delivery delivery = poll(subscription, Math.min(left, LONGEST_WAIT_NANOS));
            if (delivery != null && reading.isHeldBack(polling)) {
                reading.release(delivery);
                throw endedByShutdown();
            }
            left = timeoutNanos - (System.nanoTime() - began);
            if (delivery != null || left <= 0 || subscription.state() == Subscription.State.COMPLETED) {
                return delivery;
            }
            if (subscription.state() == Subscription.State.CLOSED || reading.isStopping(polling)) {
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
