package io.streamlog.internal.disk.log;

import io.streamlog.internal.concurrent.Scheduler;
import io.streamlog.internal.disk.chronicle.ReleaserWatchdog;
import io.streamlog.internal.disk.fs.DescriptorLimit;
import io.streamlog.internal.disk.fs.Descriptors;
import io.streamlog.internal.engine.OpenStreamLimit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the open writers of this JVM, and their open segments, within a budget of file descriptors, by closing idle ones.
 * The budget is a third of the process's limit, less what named consumers hold. When descriptors run out all the same, it
 * falls to half of what is in use, for a minute.
 *
 * <p>A sender evicts only on its own disk. Any other may be frozen, and gets a thread for the purpose: one at most, and only
 * while it has work. Thread-safe; the monitor is never held during I/O on a stream.
 */
final class WriterCache {
    static final WriterCache INSTANCE = new WriterCache();

    private static final Logger LOG = LoggerFactory.getLogger(WriterCache.class);

    /** Bounds the address space, whatever the limit on descriptors. */
    private static final int MAX_MAPPED = 256;

    private static final int SAMPLES = 3;

    /** Up to this many, writers go before segments in the budget, since a closed writer no longer owns its stream. */
    private static final int PREFERRED_WRITERS = 16;

    private static final int MAPPED_DESCRIPTORS = 3;

    private static final long REDUCED_NANOS = TimeUnit.MINUTES.toNanos(1);
    private static final long HUNG_NANOS = TimeUnit.SECONDS.toNanos(1);

    // Lists, to choose from at random. Each holds some of the one before.
    private final List<LogWriter> writers = new ArrayList<>();
    private final List<LogWriter> withSegment = new ArrayList<>();
    private final List<LogWriter> mapped = new ArrayList<>();

    private final SplittableRandom random = new SplittableRandom();
    private final Map<Object, Evictor> evictorsByDisk = new HashMap<>();

    /** Below 0 unless descriptors have run out lately. */
    private volatile int reducedBudget = -1;

    private long reducedAtNanos;
    private int consumerDescriptors;
    private int maxWriters = OpenStreamLimit.MAX;

    private WriterCache() {
        Descriptors.onShortage(this::shrink);
    }

    synchronized void add(LogWriter writer) {
        writers.add(writer);
        Descriptors.fillReserve();
    }

    /** Allocates nothing, and can be repeated. */
    synchronized void remove(LogWriter writer) {
        countSegment(writer, 0);
        writers.remove(writer);
        if (writers.isEmpty()) {
            Descriptors.releaseReserve();
        }
    }

    /** Notes how many descriptors a writer's segment holds now. For 0 it allocates nothing. */
    synchronized void countSegment(LogWriter writer, int descriptors) {
        if (writer.segmentDescriptors() > 0) {
            withSegment.remove(writer);
            mapped.remove(writer);
        }
        writer.setSegmentDescriptors(descriptors);
        if (descriptors > 0) {
            withSegment.add(writer);
        }
        if (descriptors == MAPPED_DESCRIPTORS) {
            mapped.add(writer);
        }
    }

    /** For tests, which then need not open thousands of streams. Returns the earlier bound. */
    synchronized int limitWriters(int most) {
        int before = maxWriters;
        maxWriters = most;
        return before;
    }

    /** Evicts until the budget is kept, after {@code opened} or its segment was opened. The caller holds no writer's lock. */
    void makeRoomFor(LogWriter opened) {
        evict(opened.disk(), opened, null);
    }

    /** Called by the timer. Never blocks. */
    void tick() {
        synchronized (this) {
            if (!writers.isEmpty()) {
                Descriptors.fillReserve();
            }
            if (consumerDescriptors >= Descriptors.pinned()) {
                consumerDescriptors = Descriptors.pinned();
                return;
            }
        }
        evict(null, null, null);
    }

    /** Returns whether other threads are now freeing descriptors. Never blocks, since the caller may hold any lock. */
    private boolean shrink() {
        boolean first = false;
        synchronized (this) {
            if (!writers.isEmpty() && !isEvicting(null)) {
                first = !isReduced();
                int used = 0;
                for (LogWriter writer : writers) {
                    used += 1 + writer.segmentDescriptors();
                }
                reducedAtNanos = System.nanoTime();
                reducedBudget = used / 2;
            }
        }
        evict(null, null, null);
        if (first) {
            LOG.warn("This process has run out of file descriptors, so idle streams are closed and sends may be slower."
                    + " Raise the limit (ulimit -n, or LimitNOFILE under systemd), or look for a leak.");
        }
        return isEvicting(Thread.currentThread());
    }

    /** Evicts on {@code ownDisk} itself, and starts evictors for other disks. */
    private void evict(@Nullable Object ownDisk, @Nullable LogWriter spared, @Nullable Evictor self) {
        while (true) {
            Runnable eviction;
            synchronized (this) {
                Eviction next = select(ownDisk, spared);
                if (next == null) {
                    // In the same step, or a sender could leave its eviction to a thread that is ending.
                    evictorsByDisk.remove(ownDisk, self);
                    return;
                }
                eviction = next;
                if (!next.writer.disk().equals(ownDisk)) {
                    Evictor evictor = new Evictor(next);
                    evictorsByDisk.put(next.writer.disk(), evictor);
                    try {
                        evictor.thread.start();
                    } catch (Throwable e) {
                        evictorsByDisk.remove(next.writer.disk());
                        throw e;
                    }
                    next.stopCounting();
                    continue;
                }
                next.stopCounting();
                if (self != null) {
                    self.progressNanos = System.nanoTime();
                }
            }
            eviction.run();
        }
    }

    private @Nullable Eviction select(@Nullable Object ownDisk, @Nullable LogWriter spared) {
        int budget = budget();
        // Writers get nearly all of it. Opening one again takes several flushes, and a plain segment none.
        int mostWriters = Math.min(maxWriters, Math.max(budget - budget / 8, Math.min(budget, PREFERRED_WRITERS)));
        int openWriters = count(writers, ownDisk);
        int openMapped = count(mapped, ownDisk);
        int forSegments = Math.max(MAPPED_DESCRIPTORS, budget - Math.min(openWriters, mostWriters));
        // Segments first, since closing one needs no further descriptor and no flush.
        LogWriter chosen = openMapped > MAX_MAPPED ? choose(mapped, ownDisk, spared) : null;
        if (chosen == null && count(withSegment, ownDisk) + (MAPPED_DESCRIPTORS - 1) * openMapped > forSegments) {
            chosen = choose(withSegment, ownDisk, spared);
        }
        if (chosen != null) {
            return new Eviction(chosen, false);
        }
        chosen = openWriters > Math.max(1, mostWriters) ? choose(writers, ownDisk, spared) : null;
        return chosen == null ? null : new Eviction(chosen, true);
    }

    /** What a hung disk holds cannot be freed. Counting it would leave the other disks no cache at all. */
    private int count(List<LogWriter> open, @Nullable Object ownDisk) {
        int count = open.size();
        for (Evictor evictor : evictorsByDisk.values()) {
            Object disk = evictor.first.writer.disk();
            if (evictor.isHung() && !disk.equals(ownDisk)) {
                for (LogWriter writer : open) {
                    count -= writer.disk().equals(disk) ? 1 : 0;
                }
            }
        }
        return count;
    }

    /**
     * Returns the idlest of a few taken at random. Where streams are written in turn, the idlest of all is the next to be
     * needed, so one stream too many would make every send open its own.
     */
    private @Nullable LogWriter choose(List<LogWriter> open, @Nullable Object ownDisk, @Nullable LogWriter spared) {
        LogWriter best = null;
        for (int sample = 0; sample < SAMPLES && !open.isEmpty(); sample++) {
            int start = random.nextInt(open.size());
            for (int i = 0; i < open.size(); i++) {
                LogWriter writer = open.get((start + i) % open.size());
                boolean hasEvictor = !writer.disk().equals(ownDisk) && evictorsByDisk.containsKey(writer.disk());
                if (!hasEvictor && !writer.equals(spared) && !writer.guard().isLocked()) {
                    best = isBetterClosed(writer, best) ? writer : best;
                    if (!writer.rewriter().isWorking()) {
                        break;
                    }
                }
            }
        }
        return best;
    }

    /** A writer that is rewriting goes last, since its pass would have to start again. */
    private static boolean isBetterClosed(LogWriter writer, @Nullable LogWriter other) {
        boolean rewriting = writer.rewriter().isWorking();
        boolean onlyOneIs = other != null && rewriting != other.rewriter().isWorking();
        return onlyOneIs ? !rewriting : writer.isIdlerThan(other);
    }

    private int budget() {
        int share = DescriptorLimit.VALUE / 3;
        consumerDescriptors = Descriptors.pinned();
        int budget = Math.max(share / 4, share - consumerDescriptors);
        return isReduced() ? Math.min(budget, reducedBudget) : budget;
    }

    private boolean isReduced() {
        if (reducedBudget >= 0 && System.nanoTime() - reducedAtNanos > REDUCED_NANOS) {
            reducedBudget = -1;
        }
        return reducedBudget >= 0;
    }

    private synchronized boolean isEvicting(@Nullable Thread except) {
        for (Evictor evictor : evictorsByDisk.values()) {
            if (!evictor.isHung() && !evictor.thread.equals(except)) {
                return true;
            }
        }
        return false;
    }

    /** The closing of a writer, or only of its segment. */
    private final class Eviction implements Runnable {
        final LogWriter writer;
        final boolean wholeWriter;

        Eviction(LogWriter writer, boolean wholeWriter) {
            this.writer = writer;
            this.wholeWriter = wholeWriter;
        }

        /** Called before it runs, or other senders would evict for the same excess. */
        void stopCounting() {
            countSegment(writer, 0);
            if (wholeWriter) {
                writers.remove(writer);
            }
        }

        @Override
        public void run() {
            if (wholeWriter) {
                writer.owner().evict(writer);
            } else {
                writer.closeSegment();
            }
        }
    }

    /** Evicts on one disk until nothing is left to do there. */
    private final class Evictor implements Runnable {
        final Thread thread = new Thread(null, this, "stream-log-evictor", 0, false);
        final Eviction first;
        long progressNanos = System.nanoTime();

        Evictor(Eviction first) {
            this.first = first;
            thread.setDaemon(true);
        }

        boolean isHung() {
            return System.nanoTime() - progressNanos > HUNG_NANOS;
        }

        @Override
        public void run() {
            try {
                Scheduler.runLogged(this::evictAll);
            } finally {
                synchronized (WriterCache.this) {
                    evictorsByDisk.remove(first.writer.disk(), this);
                }
            }
        }

        private void evictAll() {
            first.run();
            if (reducedBudget >= 0) {
                // Somebody may be waiting for the descriptors, which Chronicle closes on a thread of its own.
                ReleaserWatchdog.awaitUnmapping();
            }
            evict(first.writer.disk(), null, this);
        }
    }
}
