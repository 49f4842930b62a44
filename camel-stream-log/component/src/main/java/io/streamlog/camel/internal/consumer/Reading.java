package io.streamlog.camel.internal.consumer;

import io.streamlog.Delivery;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.Subscription;
import io.streamlog.camel.Acknowledgement;
import io.streamlog.camel.StreamLogConstants;
import io.streamlog.camel.internal.streams.Claim;
import io.streamlog.camel.internal.streams.ConsumerView;
import io.streamlog.camel.internal.streams.Shutdown;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A subscription with its claim on the stream, listed for monitoring while it is open or failed. It settles the
 * deliveries of routes and polls alike, and the methods that do so never throw. Thread-safe.
 */
final class Reading implements ConsumerView {
    private static final Logger LOG = LoggerFactory.getLogger(Reading.class);
    private static final long FIRST_BACKOFF_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final int MAX_BACKOFF_DOUBLINGS = 8;

    private final ExchangeMapper source;
    private final @Nullable String routeId;
    private final Claim claim;
    private final Subscription subscription;
    private volatile Subscription.@Nullable Status lastStatus;
    private volatile boolean failedWhileStopping;

    private Reading(ExchangeMapper source, @Nullable String routeId, Claim claim, Subscription subscription) {
        this.source = source;
        this.routeId = routeId;
        this.claim = claim;
        this.subscription = subscription;
    }

    static Reading open(ExchangeMapper source, @Nullable String routeId) {
        Claim claim = source.reference().use();
        Subscription subscription = null;
        try {
            subscription = claim.open().log().subscribe(source.plan().subscription());
            Reading reading = new Reading(source, routeId, claim, subscription);
            source.streams().deadLetters().expectConsumer();
            if (routeId != null) {
                forgetFailed(source, routeId);
            }
            reading.logStart();
            source.streams().consumers().add(reading);
            return reading;
        } catch (RuntimeException | Error e) {
            try (claim) {
                if (subscription != null) {
                    subscription.close();
                }
            }
            throw e;
        }
    }

    /** Stops listing the earlier consumer of a route. */
    static void forgetFailed(ExchangeMapper source, String routeId) {
        source.streams().consumers().removeIf(consumer -> routeId.equals(consumer.routeId()));
    }

    Subscription subscription() {
        return subscription;
    }

    /** Fills an exchange from a delivery. */
    void fill(Exchange exchange, Delivery delivery, Endpoint endpoint) {
        source.fill(exchange, delivery, endpoint);
        if (source.plan().manualAck()) {
            exchange.getIn().setHeader(StreamLogConstants.ACK, new ManualAck(delivery));
        }
    }

    /** Returns why an exchange that is done has failed, or null if it has succeeded. */
    @Nullable
    Throwable failureOf(Exchange exchange) {
        try {
            return source.failureOf(exchange);
        } catch (RuntimeException | Error e) {
            return e;
        }
    }

    /** Settles the delivery of an exchange that is done. */
    void complete(Delivery delivery, @Nullable Throwable failure, boolean stopping) {
        if (failure == null) {
            if (!source.plan().manualAck()) {
                settle(delivery, true, null);
            }
        } else if (stopping) {
            // The stop itself may be the cause, and on-error=skip must not drop a message for that.
            failedWhileStopping = true;
            release(delivery);
        } else {
            settle(delivery, false, failure);
        }
    }

    /** Gives a delivery back without counting an attempt. */
    void release(Delivery delivery) {
        settle(delivery, false, null);
    }

    /** Returns whether the polling exchange, or else this consumer's route, is being stopped. */
    boolean isStopping(@Nullable Exchange polling) {
        Shutdown shutdown = source.streams().shutdown();
        return polling == null ? shutdown.isStopping(routeId) : shutdown.awaits(polling);
    }

    /** Returns whether delivery must wait for a stop to end, as it would only repeat a message that failed during it. */
    boolean isHeldBack(@Nullable Exchange polling) {
        if (failedWhileStopping && !isStopping(polling)) {
            failedWhileStopping = false;
        }
        return failedWhileStopping;
    }

    /** Logs an unexpected failure and waits before the next attempt. Safe to call when the heap is exhausted. */
    void backOff(Throwable failure, int attempt) {
        try {
            if (Integer.bitCount(attempt) == 1) {
                LOG.error(
                        "A consumer of stream '{}' hit an unexpected failure (attempt {}). It keeps its position and"
                                + " tries again.",
                        stream(),
                        attempt,
                        failure);
            }
        } catch (RuntimeException | Error e) {
            // Logging needs heap too. A later attempt logs again.
        }
        boolean interrupted = Thread.interrupted();
        LockSupport.parkNanos(FIRST_BACKOFF_NANOS << Math.min(attempt - 1, MAX_BACKOFF_DOUBLINGS));
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Repeats a call that throws, since the delivery would otherwise stay in flight for good. Allocates nothing. */
    private void settle(Delivery delivery, boolean ack, @Nullable Throwable failure) {
        for (int attempt = 1; ; attempt++) {
            try {
                if (ack) {
                    delivery.ack();
                } else if (failure != null) {
                    delivery.nack(failure);
                } else {
                    delivery.release();
                }
                return;
            } catch (RuntimeException | Error e) {
                if (lastStatus != null) {
                    return;
                }
                backOff(e, attempt);
            }
        }
    }

    /** Frees the consumer name. A failure is kept for monitoring. */
    synchronized void close(@Nullable Throwable failure) {
        if (lastStatus != null) {
            return;
        }
        try (claim;
                subscription) {
            lastStatus = finalStatus(subscription.status(), failure);
        } finally {
            if (failure == null || routeId == null) {
                source.streams().consumers().remove(this);
            }
        }
    }

    @Override
    public String stream() {
        return source.reference().name();
    }

    @Override
    public @Nullable String consumerName() {
        return source.consumerName();
    }

    @Override
    public @Nullable String routeId() {
        return routeId;
    }

    @Override
    public Subscription.Status status() {
        return Objects.requireNonNullElseGet(lastStatus, subscription::status);
    }

    private static Subscription.Status finalStatus(Subscription.Status last, @Nullable Throwable failure) {
        Subscription.State unfailed =
                last.state() == Subscription.State.COMPLETED ? last.state() : Subscription.State.CLOSED;
        return new Subscription.Status(
                failure != null ? Subscription.State.FAILED : unfailed,
                last.position(),
                last.lag(),
                0,
                last.retries(),
                last.skipped(),
                failure);
    }

    private void logStart() {
        ReadOptions read = source.plan().subscription().read();
        if (read.start() instanceof Position.Timestamp || read.until().orElse(null) instanceof Position.Timestamp) {
            LOG.info(
                    "Reading stream '{}' from {}{} (a time without a zone is UTC).",
                    stream(),
                    read.start(),
                    read.until().map(until -> " until " + until).orElse(""));
        }
    }

    private final class ManualAck implements Acknowledgement {
        private final Delivery delivery;

        ManualAck(Delivery delivery) {
            this.delivery = delivery;
        }

        @Override
        public void ack() {
            settle(delivery, true, null);
        }

        @Override
        public void nack(Throwable cause) {
            complete(delivery, Objects.requireNonNull(cause, "cause"), isStopping(null));
        }

        @Override
        public String toString() {
            return "Acknowledgement of offset " + delivery.message().offset();
        }
    }
}
