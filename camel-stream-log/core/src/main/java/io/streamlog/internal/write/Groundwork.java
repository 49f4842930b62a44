package io.streamlog.internal.write;

import io.streamlog.StreamSettings;
import io.streamlog.internal.chronicle.QueueLayout;
import io.streamlog.internal.segment.ActiveSegment;
import io.streamlog.internal.segment.SegmentFile;
import io.streamlog.internal.segment.SegmentHeader;
import io.streamlog.internal.stream.StreamFolder;
import io.streamlog.internal.stream.StreamState;
import java.io.Closeable;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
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
final class Groundwork {
    private static final Logger LOG = LoggerFactory.getLogger(Groundwork.class);
    private static final long SMALLEST_SEGMENT = 1 << 20;
    private static final long STRIDE = 256 << 10;
    /** A stream is busy while it writes a stride in less than this. */
    private static final long BUSY_NANOS = TimeUnit.MILLISECONDS.toNanos(125);

    /** Blocks are reserved for this long ahead, so that a moderate stream gets short bursts and a fast one few. */
    private static final long LEAD_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private static final long LEAST_LEAD = 1 << 20;
    private static final long MOST_LEAD = 8 << 20;
    /** As much as the bound on disk use leaves for a spare segment. It lasts until the background catches up. */
    private static final long SPARE_ROOM = 512 << 10;
    /** A roll leaves two things to release. If those of a few rolls pile up, the writer has to help. */
    private static final int MOST_TRASH = 6;
    /** It also helps if the background is held up, since deleted space must be free within a second. */
    private static final long LONGEST_PUT_OFF_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final StreamFolder stream;
    private final StreamState state;
    private final Chore building;
    /** Apart from the building, because freeing blocks can wait on the disk for longer than a segment lasts. */
    private final Chore releasing;

    private final Trash trash = new Trash();
    private volatile @Nullable Order order;

    private final ReentrantLock spareLock = new ReentrantLock();
    private @Nullable SegmentFile spare;

    private long bytesSinceLook;
    private long lastLookNanos = System.nanoTime() - BUSY_NANOS;
    private long lead;
    private long putOffSinceNanos;
    /** The settings under which the stream was found busy, or null if it was not. */
    private @Nullable StreamSettings busyUnder;

    private boolean holdsSpace;

    /** Asks for blocks in a file, and for a spare segment with this much room unless that is 0. */
    private record Order(SegmentFile file, long reserveTo, int spareRoom, StreamSettings settings) {}

    Groundwork(StreamFolder stream, StreamState state, Executor background) {
        this.stream = stream;
        this.state = state;
        this.building = new Chore(background, this::build);
        this.releasing = new Chore(background, this::emptyTrash);
    }

    /** Notes an append. Returns true once in a stride, when it is time to {@link #workAhead}. */
    boolean countAppend(int record, Policy policy) throws IOException {
        bytesSinceLook += record;
        if (bytesSinceLook < STRIDE) {
            return false;
        }
        long now = System.nanoTime();
        long nanos = Math.max(1, now - lastLookNanos);
        // With sync=always a sender would have to wait for all those zeros to be flushed.
        boolean busy = nanos < BUSY_NANOS && policy.segmentBytes >= SMALLEST_SEGMENT && !policy.flushesAlways;
        busyUnder = busy ? policy.settings : null;
        lead = Math.max(LEAST_LEAD, Math.min(MOST_LEAD, bytesSinceLook * LEAD_NANOS / nanos));
        lastLookNanos = now;
        bytesSinceLook = 0;
        if (trash.size() > 0 && now - putOffSinceNanos > LONGEST_PUT_OFF_NANOS) {
            trash.empty();
        }
        return true;
    }

    /**
     * Sends the background ahead of a busy writer, unless it has half its lead left. Retention must have made room for
     * the segment.
     *
     * @param record the length of the latest record, as a guess at those to come
     */
    void workAhead(ActiveSegment segment, int record, Policy policy) {
        SegmentFile file = segment.file();
        if (!isBusy() || file == null) {
            return;
        }
        long messagesLeft = Math.min(policy.segmentMessages - segment.messages(), QueueLayout.MOST_RECORDS);
        long end = Math.min(policy.segmentBytes, file.dataEnd() + messagesLeft * QueueLayout.frameBytes(record));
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
    SegmentFile nextSegment(int record, Policy policy) throws IOException {
        SegmentFile built = takeSpare();
        if (built != null && built.fits(record) && built.isReservedFor(record)) {
            return built;
        }
        if (built != null) {
            built.discard();
        }
        return SegmentFile.prepare(stream.path(), newHeader(), record, policy.settings);
    }

    /** Releases what is left of a sealed or deleted segment: a moment later if the stream is busy. */
    void release(Closeable remains) throws IOException {
        if (trash.size() == 0) {
            putOffSinceNanos = System.nanoTime();
        }
        trash.add(remains);
        if (isBusy() && trash.size() <= MOST_TRASH && hasSpaceToSpare()) {
            holdsSpace = true;
        } else {
            trash.empty();
        }
    }

    /** Called when the threads that had the chores may have been stopped. */
    void forgetRequests() {
        building.reset();
        releasing.reset();
    }

    /** Has the background release what was put off. Any thread may call it. */
    void releaseSoon() {
        if (trash.size() > 0) {
            releasing.request();
        }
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
        busyUnder = null;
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

    private boolean isBusy() {
        return busyUnder != null && System.nanoTime() - lastLookNanos < BUSY_NANOS;
    }

    /** On a tight disk, space that is freed late could make another stream refuse or drop messages. */
    private boolean hasSpaceToSpare() {
        return busyUnder != null
                && SegmentFile.hasRoomFor(MOST_TRASH * busyUnder.segmentBytes(), stream.path(), busyUnder);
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

    private void emptyTrash() {
        try {
            trash.empty();
        } catch (IOException e) {
            LOG.debug("Cannot release a segment of {} in the background", stream.path(), e);
        }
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
