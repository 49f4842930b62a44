package io.streamlog.internal.concurrent;

import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Three threads for timers and flushes, which survive a moment of heap exhaustion. The JDK's pool allocates while it waits
 * and while it reschedules, so it can lose all its threads or a periodic task without a word.
 */
public final class TimerPool extends ScheduledThreadPoolExecutor {
    private static final int THREADS = 3;
    private static final long RETRY_NANOS = 100_000_000;

    public TimerPool(ThreadFactory threads) {
        super(THREADS);
        setThreadFactory(worker -> threads.newThread(() -> runWorker(worker)));
        setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    }

    /** A future catches what its task throws, so a failure here means that the task could not be queued again. */
    @Override
    protected void afterExecute(Runnable task, @Nullable Throwable failure) {
        while (failure != null && !isShutdown() && !((Future<?>) task).isDone()) {
            try {
                getQueue().add(task);
                return;
            } catch (OutOfMemoryError e) {
                LockSupport.parkNanos(RETRY_NANOS);
            }
        }
    }

    private void runWorker(Runnable worker) {
        try {
            worker.run();
        } catch (OutOfMemoryError e) {
            while (!tryReplaceWorker()) {
                LockSupport.parkNanos(RETRY_NANOS);
            }
        }
    }

    private boolean tryReplaceWorker() {
        try {
            prestartCoreThread();
            return true;
        } catch (OutOfMemoryError e) {
            return false;
        }
    }
}
