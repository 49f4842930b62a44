package io.streamlog.internal.disk.log;

import io.streamlog.StreamSettings;
import io.streamlog.internal.disk.chronicle.QueueLayout;
import io.streamlog.internal.disk.segment.ActiveSegment;
import io.streamlog.internal.disk.segment.SegmentFile;
import io.streamlog.internal.disk.segment.SegmentHeader;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamState;
import java.io.Closeable;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Does a busy writer's slow chores on another thread: reserving blocks, building the next segment, and releasing old
 * ones. Together they cost more than the appends. Nothing depends on it: an append that finds a chore undone does it
 * itself, and meets any failure for itself.
 *
 * <p>Its methods are called under the writer's lock, which the background task never takes.
 */
final class SegmentPreallocator {
    private static final Logger LOG = LoggerFactory.getLogger(SegmentPreallocator.class);
    private static final long SMALLEST_SEGMENT = 1 << 20;

    /** Blocks are reserved for this long ahead, so that a moderate stream gets short bursts and a fast one few. */
    private static final long LEAD_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private static final long LEAST_LEAD = 512 << 10;
    private static final long MOST_LEAD = 8 << 20;
    /** As much as the bound on disk use leaves for a spare segment. It lasts until the background catches up. */
    private static final long SPARE_ROOM = 512 << 10;

    private final StreamFolder stream;
    private final StreamState state;
    private final Supplier<WriterConfig> inForce;
    private final CoalescingTask building;
    /** It has a chore of its own, because freeing blocks can wait on the disk for longer than a segment lasts. */
    private final DeferredCloser trash;

    private final WriteRateEstimator pace = new WriteRateEstimator();
    private volatile @Nullable Order order;

    private final ReentrantLock spareLock = new ReentrantLock();
    private @Nullable SegmentFile spare;

    private boolean holdsSpace;

    /** Asks for blocks in a file, and for a spare segment with this much room unless that is 0. */
    private record Order(SegmentFile file, long reserveTo, int spareRoom, StreamSettings settings) {}

    SegmentPreallocator(StreamFolder stream, StreamState state, Supplier<WriterConfig> inForce, Executor background) {
        this.stream = stream;
        this.state = state;
        this.inForce = inForce;
        this.building = new CoalescingTask(background, this::build);
        this.trash = new DeferredCloser(background);
    }

    /** Notes an append. Returns true once in a stride, when it is time to {@link #workAhead}. */
    boolean countAppend(int record) throws IOException {
        if (!pace.count(record)) {
            return false;
        }
        if (trash.isOverdue()) {
            trash.empty();
        }
        return true;
    }

    /**
     * Sends the background ahead of a busy writer, unless it has half its lead left. RetentionPolicy must have made room for
     * the segment.
     *
     * @param record the length of the latest record, as a guess at those to come
     */
    void workAhead(ActiveSegment segment, int record) {
        WriterConfig policy = inForce.get();
        SegmentFile file = segment.file();
        if (!isBusy(policy) || file == null) {
            return;
        }
        long messagesLeft = Math.min(policy.segmentMessages - segment.messages(), QueueLayout.MOST_RECORDS);
        long end = Math.min(policy.segmentBytes, file.dataEnd() + messagesLeft * QueueLayout.frameBytes(record));
        long lead = Math.max(LEAST_LEAD, Math.min(MOST_LEAD, pace.bytesIn(LEAD_NANOS)));
        Order last = order;
        if (last == null || !last.file().equals(file) || last.reserveTo() < Math.min(end, file.dataEnd() + lead / 2)) {
            long reserveTo = Math.min(end, file.dataEnd() + lead);
            int room = (int) Math.min(SPARE_ROOM, end / 2);
            order = new Order(file, reserveTo, reserveTo == end && record <= room ? room : 0, policy.settings);
            holdsSpace = true;
            building.request();
        }
    }

    /** Returns an empty segment with room for a record: the one built ahead if it will do. */
    SegmentFile nextSegment(int record) throws IOException {
        SegmentFile built = takeSpare();
        if (built != null && built.fits(record) && built.isReservedFor(record)) {
            return built;
        }
        if (built != null) {
            built.discard();
        }
        return SegmentFile.prepare(stream.path(), newHeader(), record, inForce.get().settings);
    }

    /** Releases what is left of a sealed or deleted segment: a moment later if the stream is busy. */
    void release(Closeable remains) throws IOException {
        trash.add(remains);
        WriterConfig policy = inForce.get();
        if (isBusy(policy) && !trash.isOverdue() && hasSpaceToSpare(policy)) {
            holdsSpace = true;
        } else {
            trash.empty();
        }
    }

    /** Called when the threads that had the chores may have been stopped. */
    void forgetRequests() {
        building.reset();
        trash.forgetRequests();
    }

    /** Has the background release what was put off. Any thread may call it. */
    void releaseSoon() {
        trash.emptySoon();
    }

    /**
     * Gives back all that was done ahead or put off. When this returns, the background has left the stream's folder
     * alone.
     *
     * @return whether the disk may have more room now than it had at any time since the last call
     */
    boolean rest() throws IOException {
        boolean held = holdsSpace;
        holdsSpace = false;
        pace.forget();
        forgetRequests();
        SegmentFile built = takeSpare();
        try {
            trash.empty();
        } finally {
            if (built != null) {
                built.discard();
            }
        }
        return held;
    }

    /** With sync=always a sender would have to wait for all those zeros to be flushed. */
    private boolean isBusy(WriterConfig policy) {
        return policy.segmentBytes >= SMALLEST_SEGMENT && !policy.flushesAlways && pace.isBusy();
    }

    /** On a tight disk, space that is freed late could make another stream refuse or drop messages. */
    private boolean hasSpaceToSpare(WriterConfig policy) {
        return SegmentFile.hasRoomFor(DeferredCloser.MOST_ITEMS * policy.segmentBytes, stream.path(), policy.settings);
    }

    private @Nullable SegmentFile takeSpare() {
        order = null;
        spareLock.lock();
        try {
            SegmentFile built = spare;
            spare = null;
            return built;
        } finally {
            spareLock.unlock();
        }
    }

    private void build() {
        try {
            Order current = order;
            if (current != null) {
                current.file().reserveAhead(current.reserveTo(), current.settings());
                if (current.spareRoom() > 0) {
                    buildSpare(current);
                }
            }
        } catch (IOException e) {
            LOG.debug("Cannot work ahead in {}", stream.path(), e);
        }
        // Only now, since the writer is waiting for the building and may have no core to spare.
        releaseSoon();
    }

    private void buildSpare(Order from) throws IOException {
        spareLock.lock();
        try {
            Order latest = order;
            if (spare == null && latest != null && latest.file().equals(from.file())) {
                spare = SegmentFile.prepare(stream.path(), newHeader(), from.spareRoom(), from.settings());
            }
        } finally {
            spareLock.unlock();
        }
    }

    private SegmentHeader newHeader() {
        return SegmentHeader.create(state.id(), state.epoch());
    }
}
