package io.streamlog.internal.disk.log;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets one thread flush at a time, for all that wait.
 *
 * <p>If the first to arrive always flushed, busy senders would split into two halves that take turns, and each flush
 * would serve only half of them. So after a flush the next is left to the last of its senders to come back. They are
 * awaited for no longer than that flush took, and ever more rarely if they fail to come. Thread-safe.
 */
final class GroupCommit {
    private static final long LONGEST_GATHERING = TimeUnit.MILLISECONDS.toNanos(2);
    private static final int MOST_TURNS_UNGATHERED = 64;

    private final LongSupplier nanoTime;
    private final ReentrantLock lock = new ReentrantLock();
    private final List<Waiter> waiting = new ArrayList<>();
    private volatile long flushedOffset;
    private @Nullable IOException failure;
    private @Nullable Waiter flushing;
    private long turnStartNanos;

    private int expected;
    private long gatherUntilNanos;
    private int turnsUngathered;
    private int turnsUngatheredAfterMiss;

    private record Waiter(Thread thread, long offset, boolean gathers) {}

    GroupCommit(long flushedOffset, LongSupplier nanoTime) {
        this.flushedOffset = flushedOffset;
        this.nanoTime = nanoTime;
    }

    long flushedOffset() {
        return flushedOffset;
    }

    /**
     * Returns false once another thread has flushed up to {@code offset}. Returns true if the caller is to flush, and then
     * to {@link #end} its turn. An interrupt is kept for later.
     *
     * @param gathers whether the caller is a sender, which may wait for others
     * @throws IOException if a turn has failed
     */
    boolean await(long offset, boolean gathers) throws IOException {
        Waiter self = new Waiter(Thread.currentThread(), offset, gathers);
        boolean interrupted = false;
        try {
            for (boolean arriving = true; flushedOffset < offset; arriving = false) {
                long nanos = tryTurn(self, arriving);
                if (nanos < 0) {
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
                self.thread().interrupt();
            }
        }
    }

    /** Ends the caller's turn. A failure is final, and fails all who wait or come later. */
    void end(long upTo, @Nullable IOException failed) {
        List<Waiter> woken = new ArrayList<>();
        lock.lock();
        try {
            failure = failed;
            flushedOffset = failed == null ? upTo : flushedOffset;
            expect(flushing != null && flushing.gathers() ? 1 : 0);
            flushing = null;
            boolean first = true;
            for (Waiter waiter : waiting) {
                boolean served = failed != null || waiter.offset() <= upTo;
                // The first of those who stay watches the time.
                if (served || first || !waiter.gathers()) {
                    woken.add(waiter);
                }
                first &= served;
            }
            waiting.removeIf(waiter -> failed != null || waiter.offset() <= upTo);
        } finally {
            lock.unlock();
        }
        woken.forEach(waiter -> LockSupport.unpark(waiter.thread()));
    }

    /** Returns how long to wait before asking again, or -1 if the turn is now this waiter's. */
    private long tryTurn(Waiter self, boolean arriving) throws IOException {
        lock.lock();
        try {
            if (flushedOffset >= self.offset()) {
                return 0;
            }
            if (failure != null) {
                throw new IOException(failure.getMessage(), failure);
            }
            if (arriving) {
                waiting.add(self);
            }
            if (flushing != null) {
                return Long.MAX_VALUE;
            }
            long now = nanoTime.getAsLong();
            if (self.gathers() && expected > 1) {
                if (waiting.size() >= expected) {
                    turnsUngatheredAfterMiss = 0;
                } else if (gatherUntilNanos - now > 0) {
                    return self.equals(waiting.get(0)) ? gatherUntilNanos - now : Long.MAX_VALUE;
                } else {
                    turnsUngathered = turnsUngatheredAfterMiss;
                    turnsUngatheredAfterMiss = Math.min(MOST_TURNS_UNGATHERED, 2 * turnsUngathered + 1);
                }
            }
            waiting.remove(self);
            flushing = self;
            turnStartNanos = now;
            return -1;
        } finally {
            lock.unlock();
        }
    }

    private void expect(int besidesWaiting) {
        long now = nanoTime.getAsLong();
        gatherUntilNanos = now + Math.min(LONGEST_GATHERING, now - turnStartNanos);
        expected = turnsUngathered > 0 ? 0 : besidesWaiting;
        if (turnsUngathered > 0) {
            turnsUngathered--;
        } else {
            expected += (int) waiting.stream().filter(Waiter::gathers).count();
        }
    }
}
