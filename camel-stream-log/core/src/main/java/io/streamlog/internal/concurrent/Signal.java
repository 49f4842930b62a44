package io.streamlog.internal.concurrent;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Wakes waiting threads without a lock, so that an append never waits for a reader. A thread notes the {@link #version},
 * looks for work, and then waits for the version to change; a wake-up in between is therefore never lost.
 */
public final class Signal {
    private final AtomicLong version = new AtomicLong();
    private final Queue<Thread> waiting = new ConcurrentLinkedQueue<>();

    public long version() {
        return version.get();
    }

    public void wakeOne() {
        version.incrementAndGet();
        wakeNext();
    }

    /** Has another waiting thread look for work, if there is one. */
    public void wakeNext() {
        Thread thread = waiting.poll();
        if (thread != null) {
            LockSupport.unpark(thread);
        }
    }

    public void wakeAll() {
        version.incrementAndGet();
        // Without an iterator, so that it works while the heap is exhausted.
        for (int left = waiting.size(); left > 0; left--) {
            wakeNext();
        }
    }

    /** Waits up to {@code nanos}, unless the version has changed. May return early. */
    public void await(long seenVersion, long nanos) throws InterruptedException {
        Thread self = Thread.currentThread();
        waiting.add(self);
        if (version.get() == seenVersion) {
            LockSupport.parkNanos(this, nanos);
        }
        waiting.remove(self);
        if (Thread.interrupted()) {
            wakeNext();
            throw new InterruptedException();
        }
    }
}
