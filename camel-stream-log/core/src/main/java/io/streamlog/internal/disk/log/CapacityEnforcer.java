package io.streamlog.internal.disk.log;

import io.streamlog.OnFull;
import io.streamlog.StreamFullException;
import io.streamlog.StreamSettings;
import io.streamlog.WriterMetrics.Cause;
import io.streamlog.internal.disk.chronicle.ReleaserWatchdog;
import io.streamlog.internal.disk.record.NewRecord;
import io.streamlog.internal.disk.segment.FullDisk;
import io.streamlog.internal.disk.segment.SegmentFile;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.text.Names;
import io.streamlog.internal.text.Text;
import java.io.IOException;
import java.util.Collection;
import java.util.Collections;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Refuses an append that would exceed a limit under {@code on-limit=block} or {@code reject}, and makes room in a full stream or disk. */
final class CapacityEnforcer {
    private static final long REFRESH_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final LogWriter writer;
    private final WriterGuard guard;
    private final StreamFolder stream;
    private final LogSegments segments;
    private final LogTail tail;
    private final RetentionEnforcer retention;

    // Guarded by the append lock.
    private long refreshedAtOffset = -1;
    private long refreshedNanos;

    CapacityEnforcer(LogWriter writer, LogSegments segments, RetentionEnforcer retention) {
        this.writer = writer;
        this.guard = writer.guard();
        this.stream = writer.owner().folder();
        this.segments = segments;
        this.tail = writer.tail();
        this.retention = retention;
    }

    // The next two methods are called without the append lock.

    /**
     * Frees or deletes what may go for the sake of a refused append.
     *
     * @param firstOffset the first offset before the append, which tells whether another sender has made room since
     * @param batchLength the length of a refused batch, for which nothing is dropped in vain; or 0
     * @return whether the disk may have more room; a deletion shows in the first offset instead
     */
    boolean makeRoom(boolean diskIsFull, long firstOffset, int batchLength) throws IOException {
        AtomicBoolean released = new AtomicBoolean();
        if (diskIsFull) {
            guard.locked("trim", () -> released.set(segments.preallocator().releaseAll()));
        }
        if (!released.get()) {
            writer.noticeDeletions();
            retention.enforce(true);
        }
        if (!diskIsFull && tail.firstOffset() == firstOffset) {
            guard.locked("trim", this::sealForCompaction);
        }
        if (diskIsFull && !released.get()) {
            guard.locked("trim", () -> released.set(freeDisk(firstOffset, batchLength)));
        }
        if (diskIsFull && (released.get() || tail.firstOffset() > firstOffset)) {
            ReleaserWatchdog.awaitUnmapping();
        }
        return released.get();
    }

    void makeRoomIfFull(long bytes) throws IOException {
        AtomicBoolean full = new AtomicBoolean();
        guard.locked("check", () -> full.set(exceededLimit(1, bytes, true) != null));
        if (full.get()) {
            makeRoom(false, tail.firstOffset(), 0);
        }
    }

    // The methods from here on are called under the append lock.

    void requireCapacity(Collection<NewRecord> records, boolean atomic) {
        long bytes = 0;
        for (NewRecord record : records) {
            bytes += record.length();
        }
        String limit = exceededLimit(records.size(), bytes, atomic || records.size() == 1);
        if (limit == null) {
            return;
        }
        StreamSettings settings = writer.config().settings;
        String remedy = settings.deleteConsumed()
                ? "Room comes back as its named consumers catch up; or trim it, or raise the limit."
                : "Trim it, raise the limit, or set delete-consumed=true or on-limit=drop-oldest.";
        throw new StreamFullException(
                "Stream '" + stream.name() + "' is full: it holds " + Text.count(segments.messages(), "message")
                        + ", and " + records.size() + " more would exceed " + limit + "="
                        + settings.stated().get(limit) + ". " + remedy,
                null);
    }

    /** Returns the option whose capacity these records would exceed, or null if they fit. */
    @Nullable
    String exceededLimit(int count, long bytes, boolean indivisible) {
        WriterConfig config = writer.config();
        if (!config.hasCapacity) {
            return null;
        }
        if (segments.messages() + count > config.settings.maxMessages().orElse(Long.MAX_VALUE)) {
            return "max-messages";
        }
        // A message or batch just under max-bytes is legal, and would otherwise never fit beside a segment's overhead.
        boolean alone = indivisible && segments.messages() == 0;
        return !alone && segments.bytesWith(bytes) > config.settings.maxBytes().orElse(Long.MAX_VALUE)
                ? "max-bytes"
                : null;
    }

    /** A full stream takes no send that would seal its open segment, so what is superseded there would fill it for good. */
    private void sealForCompaction() throws IOException {
        WriterConfig config = writer.config();
        if (config.settings.compact() && config.allowsDeletion && segments.active() != null) {
            segments.seal();
            writer.rewriter().onRoll();
        }
    }

    /** Returns true if the disk turns out to have more room than it had reported. If not, applies {@code drop-oldest}. */
    private boolean freeDisk(long firstOffsetBefore, int batchLength) throws IOException {
        SegmentMetadata oldest = segments.oldestSealed();
        boolean drops = tail.firstOffset() == firstOffsetBefore
                && writer.config().allowsDeletion
                && writer.config().settings.onDiskFull() == OnFull.DROP_OLDEST
                && !Names.isProtected(stream.name())
                && oldest != null
                && oldest.nextOffset() < tail.nextOffset();
        boolean mayBeStale =
                tail.firstOffset() != refreshedAtOffset || System.nanoTime() - refreshedNanos > REFRESH_INTERVAL_NANOS;
        if ((drops || mayBeStale) && refreshFreeSpace()) {
            return true;
        }
        if (drops && (batchLength == 0 || fitsAfterDropping(batchLength))) {
            retention.delete(Collections.nCopies(segmentsToDrop(), Cause.DISK_FULL));
            refreshFreeSpace();
        }
        return false;
    }

    /**
     * Frees as much as the oldest segment took before it was rewritten. With less, the rewriter would never have room, and plain
     * segments would push out all the packed ones.
     */
    private int segmentsToDrop() {
        WriterConfig config = writer.config();
        long oldest = Objects.requireNonNull(segments.oldestSealed()).originalBytes();
        long wanted = config.rewrites ? Math.min(config.segmentBytes, oldest) : 0;
        int count = 0;
        for (SegmentMetadata segment : segments.sealed()) {
            if (count > 0 && (wanted <= 0 || segment.nextOffset() >= tail.nextOffset())) {
                break;
            }
            wanted -= segment.diskBytes();
            count++;
        }
        return count;
    }

    /** A batch can be larger than its disk, and would then cost the stream all that it holds. */
    private boolean fitsAfterDropping(int batchLength) {
        long droppable = 0;
        for (SegmentMetadata segment : segments.sealed()) {
            droppable += segment.nextOffset() < tail.nextOffset() ? segment.diskBytes() : 0;
        }
        return FullDisk.hasRoomFor(
                stream.path(), SegmentFile.bytesToStartWith(batchLength) - droppable, writer.config().settings);
    }

    private boolean refreshFreeSpace() {
        refreshedAtOffset = tail.firstOffset();
        refreshedNanos = System.nanoTime();
        return FullDisk.refreshFreeSpace(stream.path());
    }
}
