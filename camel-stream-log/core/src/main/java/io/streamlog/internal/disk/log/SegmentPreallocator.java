package io.streamlog.internal.disk.log;

import io.streamlog.Io;
import io.streamlog.StreamSettings;
import io.streamlog.internal.disk.chronicle.QueueLayout;
import io.streamlog.internal.disk.segment.ActiveSegment;
import io.streamlog.internal.disk.segment.FullDisk;
import io.streamlog.internal.disk.segment.RecordBatch;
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
 * Does a busy writer's slow work on another thread: reserving blocks, building the next segment, and closing old ones.
 * Together these cost more than the appends. Nothing depends on it: an append that finds the work undone does it itself, and
 * meets any failure for itself.
 *
 * <p>Its methods are called under the append lock, which the background task never takes.
 */
final class SegmentPreallocator {
    private static final Logger LOG = LoggerFactory.getLogger(SegmentPreallocator.class);
    private static final long MIN_SEGMENT_BYTES = 1 << 20;

    /** Blocks are reserved for this much writing time, so the reserve grows with the write rate. */
    private static final long RESERVE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private static final long MIN_RESERVE = 512 << 10;
    private static final long MAX_RESERVE = 8 << 20;
    /** The size of the spare segment: what the bound on disk use allows, and enough until the background extends it. */
    private static final long SPARE_BYTES = 512 << 10;

    private final StreamFolder stream;
    private final StreamState state;
    private final Supplier<WriterConfig> currentConfig;
    private final CoalescingTask task;
    /** A separate task, because freeing blocks can take longer than filling a segment. */
    private final DeferredCloser deferred;

    private final IoPolicy io = new IoPolicy();
    private final WriteRateEstimator writeRate = new WriteRateEstimator();
    private volatile @Nullable Request request;

    private final ReentrantLock spareLock = new ReentrantLock();
    private @Nullable SegmentFile spare;
    private volatile Io spareIo = Io.AUTO;

    private boolean holdsSpace;

    /** Asks for blocks in a file, and for a spare segment with this much room unless that is 0. */
    private record Request(SegmentFile file, long reserveTo, int spareBytes, StreamSettings settings) {}

    SegmentPreallocator(
            StreamFolder stream, StreamState state, Supplier<WriterConfig> currentConfig, Executor background) {
        this.stream = stream;
        this.state = state;
        this.currentConfig = currentConfig;
        this.task = new CoalescingTask(background, this::build);
        this.deferred = new DeferredCloser(background);
    }

    /** Counts an append. Returns true after each sample of the write rate, when it is time to {@link #preallocate}. */
    boolean countAppend(RecordBatch batch, WriterConfig config) throws IOException {
        io.countAppend(batch.size(), config);
        if (!writeRate.count(batch.length())) {
            return false;
        }
        if (deferred.isOverdue()) {
            deferred.closeAll();
        }
        return true;
    }

    /**
     * Preallocates more for a busy writer once under half the reserve remains. Retention must have made room for
     * the segment.
     *
     * @param record the length of the latest record, as a guess at those to come
     */
    void preallocate(ActiveSegment segment, int record) {
        WriterConfig config = currentConfig.get();
        SegmentFile file = segment.file();
        if (!isBusy(config) || file == null) {
            return;
        }
        long messagesLeft = Math.min(config.segmentMessages - segment.messages(), QueueLayout.MAX_RECORDS);
        long end = Math.min(config.segmentBytes, file.dataEnd() + messagesLeft * QueueLayout.frameBytes(record));
        long reserve = Math.max(MIN_RESERVE, Math.min(MAX_RESERVE, writeRate.bytesIn(RESERVE_NANOS)));
        Request last = request;
        if (last == null
                || !last.file().equals(file)
                || last.reserveTo() < Math.min(end, file.dataEnd() + reserve / 2)) {
            long reserveTo = Math.min(end, file.dataEnd() + reserve);
            int room = (int) Math.min(SPARE_BYTES, end / 2);
            request = new Request(file, reserveTo, reserveTo == end && record <= room ? room : 0, config.settings);
            holdsSpace = true;
            task.request();
        }
    }

    /** Returns an empty segment with room for a record: the one built ahead if it will do. */
    SegmentFile nextSegment(int record) throws IOException {
        StreamSettings settings = io.forNewSegment(currentConfig.get());
        SegmentFile built = takeSpare();
        if (built != null && spareIo == settings.io() && built.fits(record)) {
            try {
                built.reserveFor(record, settings);
            } catch (Throwable e) {
                built.discardAfter(e);
                throw e;
            }
            return built;
        }
        if (built != null) {
            built.discard();
        }
        return SegmentFile.prepare(stream.path(), newHeader(), record, settings);
    }

    /** Closes what is left of a sealed or deleted segment: in the background if the stream is busy. */
    void closeLater(Closeable remains) throws IOException {
        deferred.add(remains);
        WriterConfig config = currentConfig.get();
        if (isBusy(config) && !deferred.isOverdue() && hasSpaceToSpare(config)) {
            holdsSpace = true;
        } else {
            deferred.closeAll();
        }
    }

    /** Called when the threads that were given the tasks may have been stopped. */
    void resetTasks() {
        task.reset();
        deferred.resetTask();
    }

    /** Closes what was deferred. Any thread may call it. */
    void closeDeferred() throws IOException {
        deferred.closeAll();
    }

    /** Has the background close what was deferred. Any thread may call it. */
    void closeDeferredSoon() {
        deferred.closeSoon();
    }

    /**
     * Frees all that was preallocated or deferred. When this returns, the background no longer touches the stream's
     * folder.
     *
     * @return whether the disk may have more room now than it had at any time since the last call
     */
    boolean releaseAll() throws IOException {
        boolean held = holdsSpace;
        holdsSpace = false;
        writeRate.reset();
        resetTasks();
        SegmentFile built = takeSpare();
        try {
            deferred.closeAll();
        } finally {
            if (built != null) {
                built.discard();
            }
        }
        return held;
    }

    /** With sync=always a sender would have to wait for all those zeros to be flushed. */
    private boolean isBusy(WriterConfig config) {
        return config.segmentBytes >= MIN_SEGMENT_BYTES && !config.flushesAlways && writeRate.isBusy();
    }

    /** On a tight disk, space that is freed late could make another stream refuse or drop messages. */
    private boolean hasSpaceToSpare(WriterConfig config) {
        return FullDisk.hasRoomFor(stream.path(), DeferredCloser.MAX_ITEMS * config.segmentBytes, config.settings);
    }

    private @Nullable SegmentFile takeSpare() {
        request = null;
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
            Request current = request;
            if (current != null) {
                current.file().reserveAhead(current.reserveTo(), current.settings());
                if (current.spareBytes() > 0) {
                    buildSpare(current);
                }
            }
        } catch (IOException e) {
            LOG.debug("Cannot preallocate in {}", stream.path(), e);
        }
        // Last, because the writer is waiting for the preallocation and there may be no idle core.
        closeDeferredSoon();
    }

    private void buildSpare(Request from) throws IOException {
        spareLock.lock();
        try {
            Request latest = request;
            if (spare == null && latest != null && latest.file().equals(from.file())) {
                StreamSettings settings = io.forNewSegment(currentConfig.get());
                spareIo = settings.io();
                spare = SegmentFile.prepare(stream.path(), newHeader(), from.spareBytes(), settings);
            }
        } finally {
            spareLock.unlock();
        }
    }

    private SegmentHeader newHeader() {
        return SegmentHeader.create(state.id(), state.epoch());
    }
}
