package io.streamlog.internal.disk.read;

import io.streamlog.Position;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.log.LocalLog;
import io.streamlog.internal.disk.log.LogTail;
import io.streamlog.internal.disk.record.RecordView;
import io.streamlog.internal.disk.segment.BinarySearch;
import io.streamlog.internal.disk.segment.PackedCursor;
import io.streamlog.internal.disk.segment.SegmentCursor;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.segment.SegmentHeader;
import io.streamlog.internal.disk.segment.SegmentReplacedException;
import io.streamlog.internal.disk.segment.SegmentSummary;
import io.streamlog.internal.disk.segment.WholeBatches;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamLocator;
import io.streamlog.internal.disk.state.StreamState;
import io.streamlog.internal.engine.LogPosition;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Clock;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns a {@link Position} into an offset, reading a number of records that grows with the logarithm of the stream. */
public final class OffsetResolver {
    private static final int MAX_ATTEMPTS = 10;

    private final StreamFolder stream;
    private final @Nullable LogTail tail;
    private final StreamState state;
    private final WholeBatches wholeBatches;

    /** Taken before any listing, so that every segment that starts below it is listed. */
    private final long writtenAtStart;

    OffsetResolver(StreamFolder stream, WholeBatches wholeBatches) throws IOException {
        this.wholeBatches = wholeBatches;
        this.stream = stream;
        this.tail = LocalLog.tailOf(stream);
        this.state = tail != null ? tail.stateAtOpen() : stream.readState();
        this.writtenAtStart = written();
    }

    public static LogPosition resolve(StreamLocator locator, Position position, Clock clock) {
        return locator.withFolder("read", folder -> resolve(folder, position, clock));
    }

    /** Resolves a position in a stream, or in the empty one that null stands for. */
    public static LogPosition resolve(@Nullable StreamFolder stream, Position position, Clock clock)
            throws IOException {
        return resolve(stream, position, clock, new WholeBatches());
    }

    /** As {@link #resolve(StreamFolder, Position, Clock)}, sharing what the stream's readers know. */
    public static LogPosition resolve(
            @Nullable StreamFolder stream, Position position, Clock clock, WholeBatches wholeBatches)
            throws IOException {
        long time = LogPosition.timeOf(position, clock).orElse(LogPosition.ANY_TIME);
        if (stream == null) {
            long offset = position instanceof Position.Offset exact ? exact.value() : 0;
            return new LogPosition(LogPosition.NO_STREAM, 0, offset, time, offset > 0);
        }
        OffsetResolver resolver = new OffsetResolver(stream, wholeBatches);
        long offset;
        if (position instanceof Position.Offset exact) {
            offset = exact.value();
        } else if (position instanceof Position.FromEnd last) {
            offset = resolver.offsetOfLast(last.count());
        } else if (position instanceof Position.First) {
            offset = resolver.firstOffset();
        } else {
            offset = resolver.offsetAt(time);
        }
        boolean awaited = position instanceof Position.Offset
                && offset > resolver.state.flushedOffset()
                && offset > resolver.nextOffset();
        resolver.requireUnmoved();
        return new LogPosition(resolver.state.id(), resolver.state.epoch(), offset, time, awaited);
    }

    /** Returns the last segment that starts at or before an offset, or null. */
    static @Nullable SegmentFolder floor(List<SegmentFolder> segments, long offset) throws IOException {
        int low = BinarySearch.lastPassing(segments.size(), i -> segments.get(i).firstOffset() <= offset);
        return segments.isEmpty() || segments.get(low).firstOffset() > offset ? null : segments.get(low);
    }

    /** Opens a segment at or shortly before an offset. Without a header of this stream, all of it reads as damaged. */
    static SegmentCursor cursorNear(
            SegmentFolder segment,
            @Nullable SegmentHeader header,
            StreamState state,
            long offset,
            long committed,
            WholeBatches wholeBatches)
            throws IOException {
        SegmentHeader own = header != null && header.streamId().equals(state.id())
                ? header
                : new SegmentHeader(state.id(), state.epoch(), 0);
        SegmentCursor cursor =
                SegmentCursor.open(segment, own, committed, wholeBatches).withContentFrom(offset);
        if (offset > segment.firstOffset()) {
            cursor.approachOffset(offset);
        }
        return cursor;
    }

    /** To a search that a move overtook, the segments seemed deleted, and a reader would start after them all. */
    private void requireUnmoved() throws IOException {
        if ((tail == null || !tail.isOpen()) && (!Disk.exists(stream.path()) || stream.isLeftBehind())) {
            throw new NoSuchFileException(stream.path().toString());
        }
    }

    long firstOffset() throws IOException {
        return firstOffsetOf(segments());
    }

    private long firstOffsetOf(List<SegmentFolder> segments) {
        return segments.isEmpty() ? writtenAtStart : segments.get(0).firstOffset();
    }

    long nextOffset() throws IOException {
        if (tail != null || state.isClean()) {
            return written();
        }
        long end = walkFrom(state.flushedOffset());
        // A rewrite may have cut that walk short, but only below the flushed offset.
        long flushed = flushedIfPacked();
        if (flushed > end) {
            // That flush may have begun before this call. Any later one covers all that was written then.
            end = walkFrom(flushed);
            end = Math.max(end, flushedIfPacked());
        }
        // A writer that has opened in this JVM meanwhile may have written more than it has published to readers.
        LogTail opened = LocalLog.tailOf(stream);
        return opened == null ? end : Math.min(end, opened.nextOffset());
    }

    /** Another process is writing, or has died: follows the records from a flushed offset for as long as they hold. */
    private long walkFrom(long flushed) throws IOException {
        long end = flushed;
        List<SegmentFolder> segments = segments();
        SegmentFolder segment = floor(segments, end);
        if (segment == null && !segments.isEmpty()) {
            segment = segments.get(0);
            end = segment.firstOffset();
        }
        while (segment != null && !stream.hasLostDataOf(segment)) {
            SegmentCursor cursor = open(segment, end, end);
            while (cursor.next() != null || (cursor.nextOffset() < end && cursor.skipDamage())) {
                cursor.skipBatch();
                end = Math.max(end, cursor.nextOffset());
            }
            SegmentFolder following = stream.segmentAt(end);
            segment = end > segment.firstOffset() && following.hasData() ? following : null;
        }
        return end;
    }

    /** Returns how much of what was written up to this resolver's epoch is flushed by now, or 0 if nothing has been rewritten. */
    private long flushedIfPacked() throws IOException {
        StreamState now = stream.readState();
        return now.packed() && now.id().equals(state.id())
                ? now.epochs().pullBack(state.epoch(), now.flushedOffset())
                : 0;
    }

    /** Returns where the last {@code count} messages start. Holes do not count. */
    private long offsetOfLast(long count) throws IOException {
        long end = nextOffset();
        List<SegmentFolder> segments = segments();
        long first = firstOffsetOf(segments);
        if (count == 0
                || segments.isEmpty()
                || !(state.packed() || stream.readState().packed())) {
            return Math.min(end, Math.max(first, end - count));
        }
        long left = count;
        long until = end;
        for (int i = segments.size() - 1; i >= 0; i--) {
            SegmentFolder segment = segments.get(i);
            SegmentSummary summary = segment.firstOffset() < until ? SegmentSummary.readChecked(segment) : null;
            if (segment.firstOffset() >= until || (summary == null && isMergedAway(segment))) {
                continue;
            }
            SegmentHeader packed = summary != null && summary.header().packed() ? summary.header() : null;
            long held = packed != null ? PackedCursor.messagesBefore(segment, until) : until - segment.firstOffset();
            if (held >= left) {
                long offset = packed != null ? PackedCursor.offsetOfMessage(segment, held - left) : until - left;
                if (packed != null && segment.isReplaced(packed)) {
                    throw new SegmentReplacedException(segment);
                }
                return offset;
            }
            left -= held;
            until = segment.firstOffset();
        }
        return until;
    }

    private boolean isMergedAway(SegmentFolder segment) throws IOException {
        return !segment.hasData() && segment.covering(state.id()) != null;
    }

    /** Returns the offset of the first message at or after a time, or the end if there is none. */
    private long offsetAt(long time) throws IOException {
        for (int attempt = 1; ; attempt++) {
            try {
                return offsetAt(time, attempt == 1 ? segments() : withOldest(stream.segments()), attempt > 1);
            } catch (NoSuchFileException deletedOrRewritten) {
                if (attempt == MAX_ATTEMPTS) {
                    throw deletedOrRewritten;
                }
            }
        }
    }

    private long offsetAt(long time, List<SegmentFolder> segments, boolean checksFiles) throws IOException {
        if (segments.isEmpty()) {
            return writtenAtStart;
        }
        int low = BinarySearch.lastPassing(segments.size(), i -> startsBefore(segments.get(i), time));
        SegmentFolder segment = coveringIfGone(segments.get(low));
        if (stream.hasLostDataOf(segment)) {
            return segment.firstOffset();
        }
        long committed = low + 1 < segments.size()
                ? Math.min(writtenAtStart, segments.get(low + 1).firstOffset())
                : writtenAtStart;
        SegmentHeader header =
                segment.header(checksFiles ? SegmentSummary.readChecked(segment) : SegmentSummary.read(segment));
        SegmentCursor cursor =
                cursorNear(segment, header, state, 0, committed, wholeBatches).withContentFrom(Long.MAX_VALUE);
        if (cursor instanceof PackedCursor packed) {
            committed = packed.metadata().nextOffset();
        }
        cursor.approachTime(time);
        // Damage just before the answer may hide an earlier one, so the reader is sent there to report it.
        long damageFrom = Long.MAX_VALUE;
        while (true) {
            RecordView record = cursor.next();
            if (record != null && record.timestamp() >= time) {
                return Math.min(damageFrom, record.offset());
            }
            damageFrom = record != null ? Long.MAX_VALUE : Math.min(damageFrom, cursor.nextOffset());
            if (record == null && cursor.nextOffset() < committed && segment.isReplaced(cursor.header())) {
                throw new SegmentReplacedException(segment);
            }
            if (record == null && (cursor.nextOffset() >= committed || !cursor.skipDamage())) {
                return damageFrom;
            }
        }
    }

    private SegmentFolder coveringIfGone(SegmentFolder segment) throws IOException {
        SegmentFolder covering = segment.hasData() ? null : segment.covering(state.id());
        return covering != null ? covering : segment;
    }

    private boolean startsBefore(SegmentFolder segment, long time) throws IOException {
        SegmentSummary summary = SegmentSummary.read(segment);
        if (summary != null && summary.isSealed()) {
            return summary.metadata().firstTimestamp() < time;
        }
        try {
            // Any record tells the time, whatever becomes of its batch.
            SegmentCursor cursor = open(segment, 0, Long.MAX_VALUE);
            RecordView first = cursor.next();
            if (first == null && segment.isReplaced(cursor.header())) {
                throw new SegmentReplacedException(segment);
            }
            return first != null && first.timestamp() < time;
        } catch (NoSuchFileException e) {
            SegmentSummary now = SegmentSummary.readChecked(coveringIfGone(segment));
            return now != null && now.metadata().isPacked() && now.metadata().firstTimestamp() < time;
        }
    }

    private SegmentCursor open(SegmentFolder segment, long offset, long committed) throws IOException {
        return cursorNear(segment, segment.header(SegmentSummary.read(segment)), state, offset, committed, wholeBatches)
                .withContentFrom(Long.MAX_VALUE);
    }

    private List<SegmentFolder> segments() throws IOException {
        return withOldest(tail != null ? tail.segments() : stream.segments());
    }

    /** A listing can miss a folder that is created meanwhile and yet show a later one. A second shows the one that was missed. */
    private List<SegmentFolder> withOldest(List<SegmentFolder> listed) throws IOException {
        return firstOffsetOf(listed) > writtenAtStart ? stream.segments() : listed;
    }

    private long written() {
        return tail != null ? tail.nextOffset() : state.flushedOffset();
    }
}
