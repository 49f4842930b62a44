package io.streamlog.internal.write;

import java.io.Closeable;
import java.io.IOException;
import java.util.Iterator;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.ReentrantLock;

/** What a writer is done with, but is slow to release. Adding never waits for a release in progress. Thread-safe. */
final class Trash {
    private final Queue<Closeable> items = new ConcurrentLinkedQueue<>();
    private final ReentrantLock emptying = new ReentrantLock();

    /** Takes something whose closing can be repeated if it fails. */
    void add(Closeable item) {
        items.add(item);
    }

    int size() {
        return items.size();
    }

    /**
     * Returns once everything added before is released, by this thread or another. What fails is kept for the next call,
     * and does not keep the rest open.
     */
    void empty() throws IOException {
        emptying.lock();
        try {
            IOException failure = null;
            for (Iterator<Closeable> each = items.iterator(); each.hasNext(); ) {
                try {
                    each.next().close();
                    each.remove();
                } catch (IOException e) {
                    failure = e;
                }
            }
            if (failure != null) {
                throw failure;
            }
        } finally {
            emptying.unlock();
        }
    }
}
