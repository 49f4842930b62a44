package io.streamlog.internal.disk.log;

import io.streamlog.DiskFullException;
import io.streamlog.SendResult;
import io.streamlog.StreamFullException;
import io.streamlog.internal.disk.dedup.DedupPlan;
import io.streamlog.internal.disk.dedup.DedupWindow;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.DiskErrors;
import io.streamlog.internal.disk.fs.NoSpaceException;
import io.streamlog.internal.disk.record.NewRecord;
import io.streamlog.internal.disk.segment.RecordBatch;
import io.streamlog.internal.disk.segment.SegmentFile;
import io.streamlog.internal.disk.state.StateFile;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The append path of a {@link LogWriter}: under the append lock it leaves out duplicates, checks the capacity, assigns offsets
 * and timestamps, writes and publishes; after it, it waits for the flush, which covers the originals of duplicates too. The
 * {@link WriterGuard} owns the lock, and decides what a failure leads to. Thread-safe.
 */
final class LogAppender {
    private static final Logger LOG = LoggerFactory.getLogger(LogAppender.class);

    /** Until a stream has been silent for this long, readers in other processes look often enough by themselves. */
    private static final long SILENCE_MILLIS = 160;

    private final LogWriter writer;
    private final WriterGuard guard;
    private final StreamFolder stream;
    private final StateFile state;
    private final LogTail tail;
    private final Flusher flusher;
    private final LogSegments segments;
    private final RetentionEnforcer retention;
    private final CapacityEnforcer capacity;
    private final DedupWindow dedup;

    /** Guarded by the append lock. */
    private boolean outOfInodes;

    LogAppender(
            LogWriter writer,
            StateFile state,
            Flusher flusher,
            LogSegments segments,
            RetentionEnforcer retention,
            DedupWindow dedup) {
        this.writer = writer;
        this.guard = writer.guard();
        this.stream = writer.owner().folder();
        this.state = state;
        this.tail = writer.tail();
        this.flusher = flusher;
        this.segments = segments;
        this.retention = retention;
        this.capacity = new CapacityEnforcer(writer, segments, retention);
        this.dedup = dedup;
    }

    /**
     * Appends the remaining records, and waits for as much flushing as {@code sync} demands. Returns false if the writer
     * closed before all were appended.
     */
    boolean append(PendingRecords pending) {
        while (true) {
            long firstOffset = tail.firstOffset();
            long drafts = RewriteDraft.generation();
            try {
                return tryAppend(pending);
            } catch (StreamFullException | DiskFullException full) {
                // A writer that another thread is closing may not have recorded the failure yet.
                if (guard.hasFailed() || DiskErrors.mayBeStored(full)) {
                    throw full;
                }
                if (full instanceof DiskFullException && RewriteDraft.freeSpaceOn(writer.device(), drafts)) {
                    continue;
                }
                // Outside the append lock, since deleting what is consumed takes a file lock and flushes.
                AtomicBoolean freed = new AtomicBoolean();
                guard.unlocked(
                        "trim",
                        () -> freed.set(capacity.makeRoom(
                                full instanceof DiskFullException, firstOffset, pending.batchLength())));
                if (!freed.get() && tail.firstOffset() == firstOffset && !guard.isClosed()) {
                    throw full;
                }
            }
        }
    }

    /** Returns whether a small append would find room, in the stream and on its disk. */
    boolean hasRoom() {
        if (writer.config().hasCapacity) {
            guard.unlocked("trim", () -> capacity.makeRoomIfFull(Disk.PAGE));
        }
        AtomicBoolean room = new AtomicBoolean();
        guard.locked(
                "check",
                () -> room.set(capacity.exceededLimit(1, Disk.PAGE, true) == null
                        && SegmentFile.hasRoom(stream.path(), writer.config().settings)
                        && dedup.hasRoom()
                        && hasInodes()));
        return room.get();
    }

    private boolean tryAppend(PendingRecords pending) {
        WriterConfig config;
        boolean openedSegment;
        boolean endsSilence;
        boolean flushIsLate;
        long end;
        boolean handled = false;
        guard.lock();
        try {
            if (!writer.beginAppend()) {
                return false;
            }
            config = writer.config();
            long now = config.clock.millis();
            int descriptorsBefore = writer.segmentDescriptors();
            long timestampBefore = writer.lastTimestamp();
            flushIsLate = flusher.isLate(now, config.syncIntervalNanos);
            store(pending, now, config);
            // Not a difference of the two, since an empty stream has Long.MIN_VALUE.
            endsSilence = writer.lastTimestamp() >= timestampBefore + SILENCE_MILLIS;
            openedSegment = writer.segmentDescriptors() > descriptorsBefore;
            end = tail.nextOffset();
            handled = true;
        } catch (Throwable e) {
            // A literal on purpose: the fault tests fail its allocation, which tests the guard in unlock().
            RuntimeException thrown = guard.fail("append to", e);
            handled = true;
            throw e instanceof IOException ? DiskErrors.markMayBeStored(thrown) : thrown;
        } finally {
            guard.unlock(handled);
            // Also after a refusal, since the first few of a list may be stored.
            writer.afterAppend();
        }
        if (endsSilence) {
            stream.touch();
        }
        if (openedSegment) {
            WriterCache.INSTANCE.makeRoomFor(writer);
        }
        awaitFlush(end, flushIsLate, config);
        return true;
    }

    /** Called under the append lock. */
    private void store(PendingRecords pending, long now, WriterConfig config) throws IOException {
        DedupPlan plan = DedupPlan.of(dedup, pending.remaining());
        List<NewRecord> records = plan == null ? pending.remaining() : plan.toStore();
        if (records.isEmpty()) {
            if (plan != null) {
                plan.report(pending.results());
            }
            return;
        }
        if (config.hasCapacity) {
            capacity.requireCapacity(records, pending.atomic());
        }
        RecordBatch batch = pending.atomic() ? pending.link(records) : null;
        if (plan != null) {
            if (!segments.hasOpenFile()) {
                writer.checkFilesAreInPlace();
            }
            plan.reserve(tail.nextOffset());
        }
        if (batch != null) {
            write(batch, plan, pending.results(), now, config);
            return;
        }
        for (int i = 0; i < records.size(); i++) {
            write(RecordBatch.of(records.get(i)), plan, pending.results(), now, config);
        }
    }

    /** Writes and publishes a batch, and adds its results. A refusal has stored none of it. */
    private void write(
            RecordBatch batch, @Nullable DedupPlan plan, List<SendResult> results, long now, WriterConfig config)
            throws IOException {
        SegmentFile next = makeRoom(batch, now, config);
        long offset = tail.nextOffset();
        long timestamp = Math.max(now, writer.lastTimestamp());
        try {
            segments.write(batch, timestamp, next);
        } catch (NoSpaceException e) {
            throw guard.describe("append to", e);
        }
        // From here on the records are stored, and their segment is not sealed yet.
        writer.noteWritten(timestamp);
        if (plan != null) {
            plan.onWritten(batch.size(), offset, timestamp);
        }
        segments.publish(batch, config);
        if (segments.takeRolled()) {
            retention.onRoll();
            segments.preallocate(batch.meanLength());
        }
        if (plan != null) {
            plan.report(results);
            return;
        }
        for (int i = 0; i < batch.size(); i++) {
            results.add(new SendResult(0, offset + i, timestamp, false));
        }
    }

    private @Nullable SegmentFile makeRoom(RecordBatch batch, long now, WriterConfig config) throws IOException {
        if (!segments.hasOpenFile()) {
            // A segment must not be started or opened in a folder that is no longer the stream's.
            writer.checkFilesAreInPlace();
        }
        boolean sealed;
        try {
            if (state.hasDeferredChange()) {
                // No offset may be reused before the disk records the recovery.
                state.storeDeferredChange();
            }
            sealed = segments.sealBefore(batch, now, config);
        } catch (IOException e) {
            throw refuseIfFull(e);
        }
        if (sealed) {
            // The new segment can be large from the start, and must not lie beside one that is due to go.
            retention.onRoll();
        }
        try {
            return segments.makeRoom(batch, config);
        } catch (IOException e) {
            throw refuseIfFull(e);
        }
    }

    /** Throws a refusal if the disk is full. Returns any other failure, which is to close the writer. */
    private IOException refuseIfFull(IOException failure) {
        if (guard.describe("append to", failure) instanceof DiskFullException full) {
            outOfInodes = DiskErrors.isOutOfInodes(failure);
            throw full;
        }
        return failure;
    }

    /** Returns once everything below {@code end} is as durable as {@code sync} demands. */
    private void awaitFlush(long end, boolean flushIsLate, WriterConfig config) {
        try {
            if (config.flushesAlways) {
                flusher.flushUpTo(end);
            } else if (flushIsLate) {
                flusher.catchUp(end, config.syncIntervalNanos);
            }
        } catch (Throwable e) {
            throw DiskErrors.markMayBeStored(guard.failFlush(e));
        }
    }

    /** Free inodes cannot be counted, so after they have run out, only making a segment shows that there are enough. */
    private boolean hasInodes() {
        try {
            if (outOfInodes) {
                segments.preallocator().nextSegment(1).discard();
                outOfInodes = false;
            }
        } catch (IOException e) {
            LOG.debug("Stream '{}' still cannot start a segment.", stream.name(), e);
        }
        return !outOfInodes;
    }
}
