package io.streamlog.camel.internal.consumer;

import io.streamlog.Delivery;
import io.streamlog.StreamLogException;
import io.streamlog.Subscription;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.AsyncCallback;
import org.apache.camel.Exchange;
import org.apache.camel.spi.ExecutorServiceManager;
import org.apache.camel.spi.ReactiveExecutor;
import org.jspecify.annotations.Nullable;

/**
 * One run of a route's consumer, from its start to its stop: threads that take deliveries from the subscription and send
 * them down the route. Stopping never waits, since a route policy may stop a consumer from one of these threads; the last
 * exchange to end closes the subscription instead. Thread-safe.
 */
final class Dispatcher {
    // Pausing and closing end a poll at once, so this only has to be long.
    private static final Duration POLL_TIMEOUT = Duration.ofHours(1);

    private final StreamLogConsumer consumer;
    private final ExchangeMapper source;
    private final Completion completion;
    private final Reading reading;
    private final Subscription subscription;
    private final ExecutorServiceManager executors;
    private final ExecutorService threads;
    private final AtomicInteger exchanges = new AtomicInteger();
    private final AtomicBoolean ended = new AtomicBoolean();
    private volatile boolean paused;
    private volatile boolean stopped;
    private volatile @Nullable Throwable failure;

    Dispatcher(StreamLogConsumer consumer, ExchangeMapper source, Completion completion) {
        this.consumer = consumer;
        this.source = source;
        this.completion = completion;
        this.reading = Reading.open(source, consumer.getRouteId());
        this.subscription = reading.subscription();
        this.executors = consumer.getEndpoint().getCamelContext().getExecutorServiceManager();
        this.threads = executors.newFixedThreadPool(
                consumer,
                "stream-log:" + source.reference().name(),
                source.plan().threads());
        completion.started();
    }

    synchronized void startThreads() {
        for (int i = 0; i < source.plan().threads() && !stopped; i++) {
            threads.execute(this::work);
        }
    }

    synchronized void pause() {
        paused = true;
        subscription.pause();
    }

    synchronized void resume() {
        subscription.resume();
        paused = false;
        notifyAll();
    }

    /** Returns how many exchanges are in the route. */
    int exchanges() {
        return exchanges.get();
    }

    /** Returns how many messages are delivered and unfinished. */
    int unfinished() {
        return reading.status().inFlight();
    }

    /** Stops. If {@code abandon}, exchanges still in the route no longer count, and their threads are interrupted. */
    void stop(boolean abandon) {
        synchronized (this) {
            stopped = true;
            subscription.pause();
            notifyAll();
        }
        boolean completed = subscription.state() == Subscription.State.COMPLETED;
        boolean idle = exchanges.get() == 0;
        try {
            if (idle || abandon) {
                reading.close(failure);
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
        try {
            boolean more = true;
            while (more && !threads.isShutdown()) {
                more = deliverNext();
            }
        } catch (RuntimeException | Error e) {
            end(e);
        }
    }

    private boolean deliverNext() {
        try {
            if (paused) {
                awaitResume();
            }
            if (stopped) {
                return false;
            }
            Delivery delivery = subscription.poll(POLL_TIMEOUT);
            if (delivery != null) {
                dispatch(delivery);
                return true;
            }
        } catch (InterruptedException e) {
            // A step of the route may leave the flag set. That is no request to stop consuming.
            return true;
        }
        Subscription.State state = subscription.state();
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

    private synchronized void awaitResume() throws InterruptedException {
        while (paused && !stopped) {
            wait();
        }
    }

    private void dispatch(Delivery delivery) {
        Exchange exchange = consumer.createExchange(false);
        Outcome outcome = new Outcome(delivery, exchange);
        // Counted before the check, so that a stop either sees this exchange or is seen by it.
        exchanges.incrementAndGet();
        if (paused || stopped) {
            delivery.release();
            exchangeEnded(exchange);
            return;
        }
        try {
            source.fill(exchange, delivery, consumer.getEndpoint());
            source.streams().deadLetters().track(exchange);
            consumer.getAsyncProcessor().process(exchange, outcome);
        } catch (RuntimeException | Error e) {
            outcome.fail(e);
        }
    }

    private void exchangeEnded(Exchange exchange) {
        consumer.releaseExchange(exchange, false);
        if (exchanges.decrementAndGet() == 0 && stopped) {
            reading.close(failure);
        }
    }

    /** Stops the route because the subscription has completed or failed. */
    private void end(@Nullable Throwable cause) {
        if (stopped || !ended.compareAndSet(false, true)) {
            return;
        }
        failure = cause;
        try {
            consumer.stopItself(cause);
        } finally {
            completion.ended(cause);
        }
    }

    /** Settles a delivery when its exchange is done, on whichever thread that is. */
    private final class Outcome implements AsyncCallback {
        private final Delivery delivery;
        private final Exchange exchange;
        private final AtomicBoolean settled = new AtomicBoolean();

        Outcome(Delivery delivery, Exchange exchange) {
            this.delivery = delivery;
            this.exchange = exchange;
        }

        @Override
        public void done(boolean doneSync) {
            if (settled.compareAndSet(false, true)) {
                settle(source.failureOf(exchange));
            }
        }

        void fail(Throwable cause) {
            if (settled.get()) {
                end(cause);
                return;
            }
            // Camel lets an Error through, and leaves the rest of the route queued on this thread as if the step
            // had succeeded. Run now, with the failure set, it ends the exchange instead of carrying on later.
            exchange.setException(cause);
            ReactiveExecutor queued =
                    exchange.getContext().getCamelContextExtension().getReactiveExecutor();
            try {
                queued.scheduleMain(() -> {});
            } finally {
                if (settled.compareAndSet(false, true)) {
                    settle(cause);
                }
            }
        }

        private void settle(@Nullable Throwable cause) {
            try {
                if (cause == null) {
                    if (!source.plan().manualAck()) {
                        delivery.ack();
                    }
                } else if (stopped || source.streams().shutdown().isStopping(consumer.getRouteId())) {
                    // The stop itself may be the cause, and on-error=skip must not drop a message for that.
                    delivery.release();
                } else {
                    delivery.nack(cause);
                    consumer.reportUnfinished(exchange, cause);
                }
            } finally {
                exchangeEnded(exchange);
            }
        }
    }
}
