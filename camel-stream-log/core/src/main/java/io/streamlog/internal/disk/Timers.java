package io.streamlog.internal.disk;

import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The few threads on which all of a store's timers and flushes run. They are never interrupted. */
final class Timers {
    private static final Logger LOG = LoggerFactory.getLogger(Timers.class);
    private static final AtomicInteger THREADS_MADE = new AtomicInteger();
    private static final int THREADS = 3;

    private final ScheduledExecutorService executor;
    private final boolean owned;
    private @Nullable Future<?> repeating;

    Timers(@Nullable ScheduledExecutorService given) {
        this.owned = given == null;
        this.executor = given != null ? given : newExecutor();
    }

    synchronized void repeat(Runnable task, long millis) {
        repeating = executor.scheduleWithFixedDelay(() -> guarded(task), millis, millis, TimeUnit.MILLISECONDS);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task logs its own failure.
    void once(Runnable task, long delayNanos) {
        try {
            executor.schedule(() -> guarded(task), delayNanos, TimeUnit.NANOSECONDS);
        } catch (RejectedExecutionException shutDown) {
            // A flush must not be dropped because its thread pool was stopped before the store.
            guarded(task);
        }
    }

    synchronized void stop() {
        if (repeating != null) {
            repeating.cancel(false);
        }
        if (owned) {
            executor.shutdown();
        }
    }

    /** A repeating task that throws is never run again, which would end retention in silence. */
    static void guarded(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            LOG.error("A background task of stream-log failed.", e);
        }
    }

    private static ScheduledExecutorService newExecutor() {
        ScheduledThreadPoolExecutor executor = new ScheduledThreadPoolExecutor(THREADS, task -> {
            Thread thread = new Thread(task, "stream-log-" + THREADS_MADE.incrementAndGet());
            thread.setDaemon(true);
            return thread;
        });
        executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
        return executor;
    }
}
