package io.streamlog.camel.internal.consumer;

import io.streamlog.Delivery;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.StreamLogException;
import io.streamlog.Subscription;
import io.streamlog.camel.Acknowledgement;
import io.streamlog.camel.StreamLogConstants;
import io.streamlog.camel.internal.options.ConsumerConfig.BatchBody;
import io.streamlog.camel.internal.streams.MonitoredConsumer;
import io.streamlog.camel.internal.streams.ShutdownTracker;
import io.streamlog.camel.internal.streams.StreamReference.Lease;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.support.SynchronizationAdapter;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A subscription with its lease on the stream, listed for monitoring while it is open or failed. It settles the
 * deliveries of routes and polls alike, and the methods that do so never throw. Thread-safe.
 */
final class ConsumerSession implements MonitoredConsumer {
    private static final Logger LOG = LoggerFactory.getLogger(ConsumerSession.class);
    private static final long FIRST_BACKOFF_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final int MAX_BACKOFF_DOUBLINGS = 8;

    private final ExchangeMapper mapper;
    private final @Nullable String routeId;
    private final Lease lease;
    private final @Nullable Lease deadLetterLease;
    private final Subscription subscription;
    private final boolean remote;
    private final @Nullable BatchCharset batchCharset;
    private volatile Subscription.@Nullable Status lastStatus;
    private volatile Subscription.@Nullable QueueStatus lastQueueStatus;
    private volatile boolean failedWhileStopping;

    private ConsumerSession(
            ExchangeMapper mapper,
            @Nullable String routeId,
            Lease lease,
            @Nullable Lease deadLetterLease,
            Subscription subscription) {
        this.mapper = mapper;
        this.routeId = routeId;
        this.lease = lease;
        this.deadLetterLease = deadLetterLease;
        this.subscription = subscription;
        this.remote = lease.open().log().isRemote();
        this.batchCharset = mapper.config().batchBody() == BatchBody.BODIES
                ? new BatchCharset(mapper.spec().name())
                : null;
    }

    static ConsumerSession open(ExchangeMapper mapper, @Nullable String routeId) {
        mapper.acquire();
        try {
            return subscribe(mapper, routeId);
        } catch (RuntimeException | Error e) {
            mapper.release();
            throw e;
        }
    }

    private static ConsumerSession subscribe(ExchangeMapper mapper, @Nullable String routeId) {
        Lease lease = mapper.spec().acquire();
        Lease deadLetterLease = null;
        Subscription subscription = null;
        try {
            String deadLetter = mapper.config().subscription().deadLetter().orElse(null);
            if (deadLetter != null) {
                deadLetterLease = mapper.spec().deadLetterStream(deadLetter).acquire();
                deadLetterLease.requireBeside(lease);
            }
            subscription = lease.open().subscribe(mapper.config().subscription());
            ConsumerSession session = new ConsumerSession(mapper, routeId, lease, deadLetterLease, subscription);
            mapper.streams().deadLetters().onConsumerStart();
            if (routeId != null) {
                unregisterFailed(mapper, routeId);
            }
            session.logStart();
            mapper.streams().consumers().add(session);
            return session;
        } catch (RuntimeException | Error e) {
            try (lease;
                    Lease unused = deadLetterLease) {
                if (subscription != null) {
                    subscription.close();
                }
            }
            throw e;
        }
    }

    /** Removes a route's failed consumer from monitoring. */
    static void unregisterFailed(ExchangeMapper mapper, String routeId) {
        mapper.streams().consumers().removeIf(consumer -> routeId.equals(consumer.routeId()));
    }

    Subscription subscription() {
        return subscription;
    }

    /** Fills an exchange from a delivery. {@code routed} is the exchange whose outcome stands for it. */
    void fill(Exchange exchange, Exchange routed, Delivery delivery, Endpoint endpoint) {
        mapper.fill(exchange, delivery, endpoint);
        if (batchCharset != null) {
            batchCharset.apply(exchange, delivery.messages());
        }
        if (mapper.config().manualAck()) {
            ManualAck handle = new ManualAck(delivery, routed);
            exchange.getIn().setHeader(StreamLogConstants.ACK, handle);
            if (deadLetterLease != null) {
                handle.delayNackInTransaction();
            }
        }
    }

    /** Returns why an exchange that is done has failed, or null if it has succeeded. */
    @Nullable
    Throwable failureOf(Exchange exchange) {
        try {
            if (exchange.getException() != null) {
                return exchange.getException();
            }
            Throwable caught = exchange.getProperty(ExchangePropertyKey.EXCEPTION_CAUGHT, Throwable.class);
            if (exchange.isRollbackOnly() || exchange.isRollbackOnlyLast()) {
                return new StreamLogException("The exchange was marked rollback-only.", caught);
            }
            Throwable uncaught = UncaughtError.of(exchange);
            return uncaught != null ? uncaught : mapper.streams().deadLetters().failureOf(exchange);
        } catch (RuntimeException | Error e) {
            return e;
        }
    }

    /** Settles the delivery of an exchange that is done. */
    void complete(Delivery delivery, @Nullable Throwable failure, boolean stopping) {
        if (failure == null) {
            if (!mapper.config().manualAck()) {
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
        ShutdownTracker shutdown = mapper.streams().shutdown();
        return polling == null ? shutdown.isStopping(routeId) : shutdown.awaits(polling);
    }

    /** Returns whether delivery must wait for a stop to end, as it would only repeat a message that failed during it. */
    boolean isPausedForStop(@Nullable Exchange polling) {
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

    /** Repeats a call that throws, since the delivery would otherwise stay in flight for ever. Allocates nothing. */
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
        try (lease;
                deadLetterLease;
                subscription) {
            lastStatus = finalStatus(subscription.status(), failure);
            lastQueueStatus = subscription.queueStatus();
        } finally {
            if (failure == null || routeId == null) {
                mapper.streams().consumers().remove(this);
            }
            if (lastStatus != null) {
                mapper.release();
            }
        }
    }

    @Override
    public String stream() {
        return mapper.spec().name();
    }

    @Override
    public @Nullable String consumerName() {
        return mapper.consumerName();
    }

    @Override
    public @Nullable String routeId() {
        return routeId;
    }

    @Override
    public boolean isRemote() {
        return remote;
    }

    @Override
    public Subscription.Status status() {
        return Objects.requireNonNullElseGet(lastStatus, subscription::status);
    }

    @Override
    public Subscription.QueueStatus queueStatus() {
        return Objects.requireNonNullElseGet(lastQueueStatus, subscription::queueStatus);
    }

    @Override
    public boolean isCaughtUp() {
        return lastStatus == null && subscription.isCaughtUp();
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
        if (routeId != null) {
            mapper.streams().emptyStreamNotices().onRouteStart(lease.open());
        }
        ReadOptions read = mapper.config().subscription().read();
        if (read.start() instanceof Position.Timestamp || read.until().orElse(null) instanceof Position.Timestamp) {
            LOG.info(
                    "Reading stream '{}' from {}{} (a time without a zone is UTC).",
                    stream(),
                    read.start(),
                    read.until().map(until -> " until " + until).orElse(""));
        }
        if (deadLetterLease != null && !mapper.config().subscription().failureTexts()) {
            LOG.info(
                    "Dead letters of stream '{}' hold the classes and frames of exceptions, and not their texts, which"
                            + " could quote a decrypted body. failure-texts=true stores the texts too.",
                    stream());
        }
    }

    private final class ManualAck implements Acknowledgement {
        private final Delivery delivery;
        private final Exchange exchange;
        private final String exchangeId;
        private boolean inRoute;
        private volatile @Nullable Throwable delayedNack;

        ManualAck(Delivery delivery, Exchange exchange) {
            this.delivery = delivery;
            this.exchange = exchange;
            this.exchangeId = exchange.getExchangeId();
        }

        /** A nack may write a dead letter, which must follow the rollback. */
        void delayNackInTransaction() {
            inRoute = true;
            exchange.getExchangeExtension().addOnCompletion(new SynchronizationAdapter() {
                @Override
                public void onDone(Exchange done) {
                    Throwable cause = leaveRoute();
                    if (cause != null) {
                        nack(cause);
                    }
                }

                @Override
                public boolean allowHandover() {
                    return false;
                }
            });
        }

        private synchronized @Nullable Throwable leaveRoute() {
            inRoute = false;
            return delayedNack;
        }

        /** Returns the cause to report now, which is the first one given; null if it must wait. */
        private synchronized @Nullable Throwable dueNack(Throwable cause) {
            if (inRoute && delayedNack == null && exchange.isTransacted()) {
                delayedNack = cause;
            }
            return delayedNack == null ? cause : inRoute ? null : delayedNack;
        }

        @Override
        public void ack() {
            if (delayedNack != null) {
                return;
            }
            // After an Error in a copy of the exchange, the route runs on as if that step had succeeded.
            Throwable uncaught = UncaughtError.of(exchange);
            // A pooled exchange with another id has gone on to another message.
            if (uncaught == null || !exchangeId.equals(exchange.getExchangeId())) {
                settle(delivery, true, null);
            } else {
                nack(uncaught);
            }
        }

        @Override
        public void nack(Throwable cause) {
            Throwable due = dueNack(Objects.requireNonNull(cause, "cause"));
            if (due != null) {
                complete(delivery, due, isStopping(null));
            }
        }

        @Override
        public String toString() {
            return "Acknowledgement of offset " + delivery.message().offset();
        }
    }
}
