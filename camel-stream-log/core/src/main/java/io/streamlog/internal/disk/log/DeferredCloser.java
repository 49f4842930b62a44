package io.streamlog.internal.disk.log;

import java.io.Closeable;
import java.io.IOException;
import java.util.Iterator;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Closes in the background what is slow to close: the mappings of sealed segments and the blocks of deleted ones.
 * Adding, which one thread does at a time, never waits for a release in progress.
 */
final class DeferredCloser {
    /** A roll adds two items. Beyond this many, the writer closes them itself. */
    static final int MAX_ITEMS = 6;

    private static final Logger LOG = LoggerFactory.getLogger(DeferredCloser.class);
    /** It also does so if the background is held up, since deleted space must be free within a second. */
    private static final long MAX_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final Queue<Closeable> items = new ConcurrentLinkedQueue<>();
    private final ReentrantLock closing = new ReentrantLock();
    private final CoalescingTask task;
    private long waitingSinceNanos;

    DeferredCloser(Executor background) {
        this.task = new CoalescingTask(background, this::closeQuietly);
    }

    /** Takes something whose closing can be repeated if it fails. */
    void add(Closeable item) {
        if (items.isEmpty()) {
            waitingSinceNanos = System.nanoTime();
        }
        items.add(item);
    }

    /** Returns whether the writer should no longer leave it to the background. */
    boolean isOverdue() {
        return !items.isEmpty() && (items.size() > MAX_ITEMS || System.nanoTime() - waitingSinceNanos > MAX_WAIT_NANOS);
    }

    void closeSoon() {
        if (!items.isEmpty()) {
            task.request();
        }
    }

    void resetTask() {
        task.reset();
    }

    /**
     * Returns once everything added before is released, by this thread or another. What fails is kept for the next call,
     * and does not keep the rest open.
     */
    void closeAll() throws IOException {
        closing.lock();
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
            closing.unlock();
        }
    }

    private void closeQuietly() {
        try {
            closeAll();
        } catch (IOException e) {
            LOG.debug("Cannot release a segment in the background", e);
        }
    }
}
