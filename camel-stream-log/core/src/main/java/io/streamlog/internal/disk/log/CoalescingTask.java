package io.streamlog.internal.disk.log;

import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A task that runs in the background after each request, on one thread at a time. A second thread would only wait for the
 * first, and waking it costs the sender. Thread-safe.
 */
final class CoalescingTask {
    private final Executor background;
    private final Runnable task;
    private final AtomicInteger requests = new AtomicInteger();

    CoalescingTask(Executor background, Runnable task) {
        this.background = background;
        this.task = task;
    }

    void request() {
        if (requests.getAndIncrement() == 0) {
            submit();
        }
    }

    /** Lets the next request through even if an earlier one was lost with its threads. Two runs may then overlap. */
    void reset() {
        requests.set(0);
    }

    private void run() {
        int seen = requests.get();
        try {
            task.run();
        } finally {
            if (!requests.compareAndSet(seen, 0)) {
                // Queued again rather than looped, which gives other streams' timers and flushes their turn.
                submit();
            }
        }
    }

    private void submit() {
        try {
            background.execute(this::run);
        } catch (RuntimeException | Error e) {
            reset();
            throw e;
        }
    }
}
