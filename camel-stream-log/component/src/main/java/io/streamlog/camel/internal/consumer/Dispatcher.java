package io.streamlog.camel.internal.consumer;

import io.streamlog.Delivery;
import io.streamlog.StreamLogException;
import io.streamlog.Subscription;
import io.streamlog.camel.internal.tracing.TracedDelivery;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.AsyncCallback;
import org.apache.camel.Exchange;
import org.apache.camel.spi.ExecutorServiceManager;
import org.jspecify.annotations.Nullable;

/**
 * One run of a route's consumer, from its start to its stop: threads that take deliveries from the subscription and send
 * them down the route. Stopping never waits, since a route policy may stop a consumer from one of these threads; the last
 * exchange to end closes the subscription instead.
 *
 * <p>Any step may throw, OutOfMemoryError included. Every delivery is settled all the same, and the threads go on until
 * the subscription itself has ended. Thread-safe.
 */
final class Dispatcher {
    // Pausing and closing end a poll at once, so this only has to be long.
    private static final Duration POLL_TIMEOUT = Duration.ofHours(1);
    // An aborted stop has to be polled for, because Camel tells only the consumers that it had already suspended.
    private static final long ABORT_CHECK_MILLIS = 200;

    @SuppressWarnings("UnnecessaryLambda") // Created in advance, as it is first needed when the heap may be full.
    private static final Runnable NO_OP = () -> {};

    private final StreamLogConsumer consumer;
    private final ExchangeMapper mapper;
    private final CompletionTracker completion;
    private final ConsumerSession session;
    private final ExecutorServiceManager executors;
    private final ExecutorService threads;
    private final AtomicInteger exchanges = new AtomicInteger();
    private final AtomicBoolean ended = new AtomicBoolean();
    private volatile boolean paused;
    private volatile boolean stopped;
    private volatile @Nullable Throwable failure;

    Dispatcher(StreamLogConsumer consumer, ExchangeMapper mapper, CompletionTracker completion) {
        this.consumer = consumer;
        this.mapper = mapper;
        this.completion = completion;
        this.executors = consumer.getEndpoint().getCamelContext().getExecutorServiceManager();
        this.threads = executors.newFixedThreadPool(
                consumer, "stream-log:" + mapper.spec().name(), mapper.config().threads());
        try {
            this.session = ConsumerSession.open(mapper, consumer.getRouteId());
        } catch (RuntimeException | Error e) {
            executors.shutdown(threads);
            throw e;
        }
        completion.started();
    }

    synchronized void startThreads() {
        for (int i = 0; i < mapper.config().threads() && !stopped; i++) {
            threads.execute(this::work);
        }
    }

    synchronized void pause() {
        paused = true;
        session.subscription().pause();
    }

    synchronized void resume() {
        session.subscription().resume();
        paused = false;
        notifyAll();
    }

    /** Returns how many exchanges are in the route. */
    int exchanges() {
        return exchanges.get();
    }

    /** Returns how many messages are delivered and unacknowledged. */
    int unacknowledged() {
        return session.status().inFlight();
    }

    /** Stops. If {@code abandon}, exchanges still in the route no longer count, and their threads are interrupted. */
    void stop(boolean abandon) {
        synchronized (this) {
            stopped = true;
            session.subscription().pause();
            notifyAll();
        }
        boolean completed = session.subscription().state() == Subscription.State.COMPLETED;
        boolean idle = exchanges.get() == 0;
        try {
            if (idle || abandon) {
                session.close(failure);
            }
        } finally {
            if (idle || !abandon) {
                executors.shutdown(threads);
            } else {
                executors.shutdownNow(threads);
            }
            if (ended.compareAndSet(false, true)) {
                if (completed) {
                    completion.ended(null);
                } else {
                    completion.stoppedEarly();
                }
            }
        }
    }

    private void work() {
        int failures = 0;
        boolean more = true;
        while (more && !stopped) {
            try {
                more = !threads.isShutdown() && deliverNext();
                failures = 0;
            } catch (RuntimeException | Error e) {
                session.backOff(e, ++failures);
            }
        }
    }

    private boolean deliverNext() {
        Delivery delivery;
        try {
            if (isPaused()) {
                awaitResume();
            }
            delivery = stopped ? null : session.subscription().poll(POLL_TIMEOUT);
        } catch (InterruptedException e) {
            // A step of the route may leave the flag set. That is no request to stop consuming.
            return true;
        } catch (RuntimeException e) {
            if (session.subscription().state() != Subscription.State.FAILED) {
                throw e;
            }
            end(e);
            return false;
        }
        if (delivery != null) {
            dispatch(delivery);
            return true;
        }
        Subscription.State state = session.subscription().state();
        if (state == Subscription.State.COMPLETED) {
            end(null);
            return false;
        }
        if (state == Subscription.State.CLOSED) {
            end(new StreamLogException("The stream-log component was stopped while this consumer was running."));
            return false;
        }
        return true;
    }

    private boolean isPaused() {
        return paused || session.isPausedForStop(null);
    }

    private synchronized void awaitResume() throws InterruptedException {
        while (isPaused() && !stopped) {
            wait(paused ? 0 : ABORT_CHECK_MILLIS);
        }
    }

    private void dispatch(Delivery delivery) {
        // Counted before the check, so that a stop either sees this exchange or is seen by it.
        exchanges.incrementAndGet();
        Exchange exchange = null;
        DeliveryCallback outcome = null;
        try {
            if (stopped || isPaused()) {
                return;
            }
            exchange = consumer.createExchange(false);
            mapper.streams().deadLetters().track(exchange);
            TracedDelivery.attach(
                    exchange,
                    consumer.getEndpoint(),
                    delivery,
                    mapper.consumerName(),
                    mapper.config().batched());
            try {
                session.fill(exchange, exchange, delivery, consumer.getEndpoint());
            } catch (RuntimeException e) {
                exchange.setException(e);
            }
            outcome = new DeliveryCallback(delivery, exchange);
        } finally {
            // The message never reached the route, so this does not count as an attempt.
            if (outcome == null) {
                session.release(delivery);
                exchangeEnded(exchange);
            }
        }
        outcome.process();
    }

    private void exchangeEnded(@Nullable Exchange exchange) {
        try {
            consumer.releaseExchange(exchange, false);
        } finally {
            if (exchanges.decrementAndGet() == 0 && stopped) {
                session.close(failure);
            }
        }
    }

    /** Stops the route because the subscription has completed or failed. */
    private void end(@Nullable Throwable cause) {
        if (stopped || !ended.compareAndSet(false, true)) {
            return;
        }
        failure = cause;
        try {
            consumer.reportStop(cause);
        } finally {
            for (int attempt = 1; ; attempt++) {
                try {
                    consumer.stopRoute();
                    break;
                } catch (Error e) {
                    session.backOff(e, attempt);
                }
            }
            completion.ended(cause);
        }
    }

    /** Sends an exchange down the route, and settles its delivery when it is done, on whichever thread that is. */
    private final class DeliveryCallback implements AsyncCallback {
        private final Delivery delivery;
        private final Exchange exchange;
        private final AtomicBoolean settled = new AtomicBoolean();

        DeliveryCallback(Delivery delivery, Exchange exchange) {
            this.delivery = delivery;
            this.exchange = exchange;
        }

        void process() {
            try {
                if (exchange.getException() == null) {
                    consumer.getAsyncProcessor().process(exchange, this);
                } else {
                    done(true);
                }
            } catch (RuntimeException | Error e) {
                boolean wasSettled = settled.get();
                unwind(e);
                if (wasSettled) {
                    throw e;
                }
                if (settled.compareAndSet(false, true)) {
                    settle(e);
                }
            }
        }

        @Override
        public void done(boolean doneSync) {
            if (settled.compareAndSet(false, true)) {
                settle(session.failureOf(exchange));
            }
        }

        /**
         * Camel lets an Error through, and leaves the rest of the route queued on this thread as if the step had
         * succeeded. Running that queue now, with the failure set, ends the exchange as failed.
         */
        private void unwind(Throwable cause) {
            for (int attempt = 1; ; attempt++) {
                try {
                    if (!settled.get()) {
                        UncaughtError.fail(exchange, cause);
                    }
                    exchange.getContext()
                            .getCamelContextExtension()
                            .getReactiveExecutor()
                            .scheduleMain(NO_OP);
                    return;
                } catch (RuntimeException | Error e) {
                    session.backOff(e, attempt);
                }
            }
        }

        private void settle(@Nullable Throwable cause) {
            try {
                boolean stopping = cause != null && (stopped || session.isStopping(null));
                session.complete(delivery, cause, stopping);
                if (cause != null && !stopping) {
                    consumer.reportFailure(exchange, cause);
                }
            } finally {
                exchangeEnded(exchange);
            }
        }
    }
}
