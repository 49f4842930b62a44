package io.streamlog.internal.concurrent;

import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a store's timer and its background tasks, on the application's executor or else on a {@link TimerPool}. */
public final class Scheduler {
    private static final Logger LOG = LoggerFactory.getLogger(Scheduler.class);
    private static final AtomicInteger THREAD_NUMBER = new AtomicInteger();

    private final ScheduledExecutorService executor;
    private final boolean owned;
    private @Nullable Future<?> repeating;

    public Scheduler(@Nullable ScheduledExecutorService given) {
        this.owned = given == null;
        this.executor = given != null ? given : new TimerPool(Scheduler::newThread);
    }

    public synchronized void repeat(Runnable task, long millis) {
        repeating = executor.scheduleWithFixedDelay(() -> runLogged(task), millis, millis, TimeUnit.MILLISECONDS);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task logs its own failure.
    public void once(Runnable task, long delayNanos) {
        try {
            executor.schedule(() -> runLogged(task), delayNanos, TimeUnit.NANOSECONDS);
        } catch (RejectedExecutionException shutDown) {
            // A flush must not be dropped because its thread pool was stopped before the store.
            runLogged(task);
        }
    }

    /** Stops the timer, without interrupting a task. */
    public synchronized void stop() {
        if (repeating != null) {
            repeating.cancel(false);
        }
        if (owned) {
            executor.shutdown();
        }
    }

    /** Never throws: an executor does not run a periodic task again after that, which would end retention silently. */
    public static void runLogged(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            try {
                LOG.error("A background task of stream-log failed.", e);
            } catch (RuntimeException | Error cannotLog) {
                // Logging needs memory too.
            }
        }
    }

    private static Thread newThread(Runnable task) {
        Thread thread = new Thread(task, "stream-log-" + THREAD_NUMBER.incrementAndGet());
        thread.setDaemon(true);
        return thread;
    }
}
