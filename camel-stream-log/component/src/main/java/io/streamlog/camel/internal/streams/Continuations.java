package io.streamlog.camel.internal.streams;

import io.streamlog.internal.concurrent.Scheduler;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Continues routes after their asynchronous sends. Those of one calling thread run one at a time and in order, and those of
 * different threads side by side, just as they would after synchronous sends. So no route is reordered, and none can deadlock
 * that could not before. Thread-safe.
 */
public final class Continuations {
    /** A caller that is this far ahead waits. */
    static final int MAX_PENDING = 8192;

    /**
     * Who sends. A continuation may send and wait, so what it adds must not queue behind itself.
     *
     * @param depth how many asynchronous sends lie between that thread and this step of the route
     */
    private record Caller(Thread thread, int depth) {}

    private static final class Pending {
        final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
        final Semaphore room = new Semaphore(MAX_PENDING);
    }

    private static final ThreadLocal<Caller> CONTINUED = new ThreadLocal<>();

    /** A caller has an entry from when it adds a task until all its tasks have run. */
    private final Map<Caller, Pending> byCaller = new ConcurrentHashMap<>();

    /** Never shut down, so that a stop drops no exchange. Its threads end when they are idle. */
    private final Executor threads = new ThreadPoolExecutor(
            0, Integer.MAX_VALUE, 2, TimeUnit.SECONDS, new SynchronousQueue<>(), Continuations::newThread);

    /** Returns whether all that the calling thread has added has run. */
    public boolean isCaughtUp() {
        return !byCaller.containsKey(caller());
    }

    /** Runs a task after those that the calling thread has added before. */
    public void add(Runnable task) {
        Caller caller = caller();
        boolean[] isFirst = {false};
        Pending pending = byCaller.compute(caller, (same, known) -> {
            isFirst[0] = known == null;
            Pending queue = known == null ? new Pending() : known;
            queue.tasks.add(task);
            return queue;
        });
        if (isFirst[0]) {
            try {
                threads.execute(() -> runAll(caller, pending));
            } catch (OutOfMemoryError noThread) {
                runAll(caller, pending);
            }
        }
        try {
            if (!pending.room.tryAcquire()) {
                pending.room.acquire();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void runAll(Caller caller, Pending pending) {
        Caller before = CONTINUED.get();
        CONTINUED.set(new Caller(caller.thread(), caller.depth() + 1));
        try {
            do {
                for (Runnable task = pending.tasks.poll(); task != null; task = pending.tasks.poll()) {
                    Scheduler.runLogged(task);
                    pending.room.release();
                }
            } while (byCaller.compute(caller, (same, known) -> pending.tasks.isEmpty() ? null : pending) != null);
        } finally {
            CONTINUED.set(before);
        }
    }

    private static Caller caller() {
        return Objects.requireNonNullElseGet(CONTINUED.get(), () -> new Caller(Thread.currentThread(), 0));
    }

    private static Thread newThread(Runnable task) {
        Thread thread = new Thread(task, "stream-log-continuation");
        thread.setDaemon(true);
        return thread;
    }
}
