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
 * What a writer is done with, but is slow to release: the mappings of sealed segments and the blocks of deleted ones.
 * Adding, which one thread does at a time, never waits for a release in progress.
 */
final class DeferredCloser {
    /** A roll leaves two things. If those of a few rolls pile up, the writer has to help. */
    static final int MOST_ITEMS = 6;

    private static final Logger LOG = LoggerFactory.getLogger(DeferredCloser.class);
    /** It also helps if the background is held up, since deleted space must be free within a second. */
    private static final long LONGEST_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final Queue<Closeable> items = new ConcurrentLinkedQueue<>();
    private final ReentrantLock emptying = new ReentrantLock();
    private final CoalescingTask chore;
    private long waitingSinceNanos;

    DeferredCloser(Executor background) {
        this.chore = new CoalescingTask(background, this::emptyQuietly);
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
        return !items.isEmpty()
                && (items.size() > MOST_ITEMS || System.nanoTime() - waitingSinceNanos > LONGEST_WAIT_NANOS);
    }

    void emptySoon() {
        if (!items.isEmpty()) {
            chore.request();
        }
    }

    void forgetRequests() {
        chore.reset();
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

    private void emptyQuietly() {
        try {
            empty();
        } catch (IOException e) {
            LOG.debug("Cannot release a segment in the background", e);
        }
    }
}
