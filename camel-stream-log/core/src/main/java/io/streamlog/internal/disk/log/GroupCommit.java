package io.streamlog.internal.disk.log;

import io.streamlog.internal.concurrent.Monitors;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets one thread flush at a time, for all that wait.
 *
 * <p>If the first to arrive always flushed, busy senders would split into two halves that alternate, and each flush would
 * serve only half of them. So after a flush the next is delayed until that flush's senders have come back: for no longer
 * than the flush took, and ever more rarely if they fail to come.
 *
 * <p>Ending a flush allocates nothing, so that heap exhaustion cannot leave the waiters parked. That is also why this uses
 * a monitor: a {@code ReentrantLock} allocates under contention. Thread-safe.
 */
final class GroupCommit {
    private static final long MAX_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(2);
    private static final int MAX_UNDELAYED_FLUSHES = 64;
    private static final long LEAD = -1;

    private final LongSupplier nanoTime;
    private final List<Waiter> waiting = new ArrayList<>();

    @SuppressWarnings("UnnecessaryLambda") // Created once, so that closing allocates nothing.
    private final BooleanSupplier isFlushing = () -> this.leader != null;

    private volatile long flushedOffset;
    private boolean stopped;
    private @Nullable Throwable failure;
    private @Nullable Waiter leader;
    private long flushStartNanos;
    private int expectedSenders;
    private long delayEndNanos;
    private int undelayedFlushesLeft;
    private int undelayedFlushesAfterMiss;

    private static final class Waiter {
        final Thread thread = Thread.currentThread();
        final long offset;
        final boolean isSender;

        @Nullable
        Waiter nextServed;

        Waiter(long offset, boolean isSender) {
            this.offset = offset;
            this.isSender = isSender;
        }
    }

    GroupCommit(long flushedOffset, LongSupplier nanoTime) {
        this.flushedOffset = flushedOffset;
        this.nanoTime = nanoTime;
    }

    long flushedOffset() {
        return flushedOffset;
    }

    /**
     * Returns false once another thread has flushed up to {@code offset}. Returns true if the caller is to flush, and then
     * to call {@link #end}. An interrupt is kept for later.
     *
     * @param isSender whether the caller's flush may be delayed for the sake of other senders
     * @throws IOException if a flush has failed, or after {@link #stop}
     */
    boolean await(long offset, boolean isSender) throws IOException {
        Waiter self = new Waiter(offset, isSender);
        boolean interrupted = false;
        try {
            for (boolean arriving = true; flushedOffset < offset; arriving = false) {
                long nanos = tryLead(self, arriving);
                if (nanos == LEAD) {
                    return true;
                } else if (nanos == Long.MAX_VALUE) {
                    LockSupport.park(this);
                } else {
                    LockSupport.parkNanos(this, nanos);
                }
                interrupted |= Thread.interrupted();
            }
            return false;
        } finally {
            if (interrupted) {
                self.thread.interrupt();
            }
        }
    }

    /** Ends the caller's flush. A failure is final, and fails all who wait or come later. */
    void end(long upTo, @Nullable Throwable failed) {
        // Woken outside the monitor, which they are about to need again.
        for (Waiter served = removeServed(upTo, failed); served != null; served = served.nextServed) {
            LockSupport.unpark(served.thread);
        }
    }

    /** Waits for a flush in progress, and fails all later ones. An earlier failure stands. */
    synchronized void stop(@Nullable Throwable reason) {
        Monitors.waitWhile(this, isFlushing);
        failure = stopped ? failure : reason;
        stopped = true;
        end(flushedOffset, null);
    }

    /** Returns the waiters that need wait no longer, as a linked list. */
    private synchronized @Nullable Waiter removeServed(long upTo, @Nullable Throwable failed) {
        if (failed != null) {
            failure = failed;
            stopped = true;
        } else {
            flushedOffset = upTo;
        }
        int senders = leader != null && leader.isSender ? 1 : 0;
        leader = null;
        notifyAll();
        Waiter served = null;
        for (int i = waiting.size() - 1; i >= 0; i--) {
            Waiter waiter = waiting.get(i);
            senders += waiter.isSender ? 1 : 0;
            if (stopped || waiter.offset <= upTo) {
                waiting.remove(i);
                waiter.nextServed = served;
                served = waiter;
            }
        }
        for (int i = 0; i < waiting.size(); i++) {
            // The first of those who stay times the delay, and only senders wait for it.
            if (i == 0 || !waiting.get(i).isSender) {
                LockSupport.unpark(waiting.get(i).thread);
            }
        }
        long now = nanoTime.getAsLong();
        delayEndNanos = now + Math.min(MAX_DELAY_NANOS, now - flushStartNanos);
        expectedSenders = undelayedFlushesLeft > 0 ? 0 : senders;
        undelayedFlushesLeft = Math.max(0, undelayedFlushesLeft - 1);
        return served;
    }

    /** Returns how long to wait before asking again, or {@link #LEAD} if this waiter is to flush now. */
    private synchronized long tryLead(Waiter self, boolean arriving) throws IOException {
        if (flushedOffset >= self.offset) {
            return 0;
        }
        if (stopped) {
            String reason = failure instanceof IOException ? failure.getMessage() : "the writer has closed";
            throw new IOException(reason, failure);
        }
        if (arriving) {
            waiting.add(self);
        }
        if (leader != null) {
            return Long.MAX_VALUE;
        }
        long now = nanoTime.getAsLong();
        if (self.isSender && expectedSenders > 1) {
            if (waiting.size() >= expectedSenders) {
                undelayedFlushesAfterMiss = 0;
            } else if (delayEndNanos - now > 0) {
                return self.equals(waiting.get(0)) ? delayEndNanos - now : Long.MAX_VALUE;
            } else {
                undelayedFlushesLeft = undelayedFlushesAfterMiss;
                undelayedFlushesAfterMiss = Math.min(MAX_UNDELAYED_FLUSHES, 2 * undelayedFlushesLeft + 1);
            }
        }
        waiting.remove(self);
        leader = self;
        flushStartNanos = now;
        return LEAD;
    }
}
