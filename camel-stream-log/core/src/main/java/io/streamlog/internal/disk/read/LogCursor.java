package io.streamlog.internal.disk.read;

import io.streamlog.internal.codec.MessageSource;
import io.streamlog.internal.disk.log.LocalLog;
import io.streamlog.internal.disk.log.LogTail;
import io.streamlog.internal.disk.record.RecordView;
import io.streamlog.internal.disk.segment.CompactionMark;
import io.streamlog.internal.disk.segment.PackedCursor;
import io.streamlog.internal.disk.segment.SegmentCursor;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.segment.SegmentHeader;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import io.streamlog.internal.disk.segment.SegmentSummary;
import io.streamlog.internal.disk.segment.WholeBatches;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamLocator;
import io.streamlog.internal.disk.state.StreamState;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.text.Text;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows a stream's records across segments, and tells the end of the stream from a deletion and from damage. It takes
 * no lock and writes nothing, so segments may be created, deleted, rewritten, recovered or moved at any moment.
 *
 * <p>Every conclusion rests on one rule: learn how far the stream is written first, and look at the files afterwards.
 * A record below that offset which is then not found is not merely late. Before it counts as damaged, the cursor
 * asks whether a rewrite has moved it. Not thread-safe.
 */
public final class LogCursor {
    private static final Logger LOG = LoggerFactory.getLogger(LogCursor.class);
    private static final int MAX_RELOCATIONS = 10;

    private final StreamLocator locator;
    private final String who;
    private final WholeBatches wholeBatches;
    private final DeletionWatch deletions;
    private LogPosition origin;
    private long position;
    private long untilOffset = Long.MAX_VALUE;
    private long untilTime = Long.MAX_VALUE;
    private boolean truncated;

    /** Whether the record cursor may be ahead of the position: a record was not consumed, or a read was interrupted. */
    private boolean cursorIsAhead;

    private @Nullable StreamFolder stream;
    private @Nullable LogTail tail;
    private @Nullable SegmentCursor cursor;
    private @Nullable Loss loss;
    private MessageSource source = MessageSource.NONE;
    private long sourceEpoch;
    private CompactionMark mark = CompactionMark.NONE;
    private long suspectOffset = -1;

    /** Starts at a position. Warnings start with {@code who}. */
    public LogCursor(StreamLocator locator, LogPosition start, String who) {
        this(locator, start, who, new WholeBatches(), new DeletionWatch());
    }

    LogCursor(
            StreamLocator locator, LogPosition start, String who, WholeBatches wholeBatches, DeletionWatch deletions) {
        this.locator = locator;
        this.wholeBatches = wholeBatches;
        this.deletions = deletions;
        this.who = who;
        this.origin = start;
        this.position = start.offset();
    }

    /** Returns a position as it stands in {@code state}, with a warning if that has moved it back. */
    public static LogPosition translate(LogPosition before, StreamState state, String who) {
        LogPosition now = state.translate(before);
        if (state.isOfAnotherStream(before)) {
            LOG.warn("{}: the stream was deleted and created anew, so reading starts again at its beginning.", who);
        } else if (now.offset() < before.offset()) {
            LOG.warn(
                    "{} had passed {}, which a power cut or disk failure undid. Those offsets are reused, so it resumes"
                            + " at {}.",
                    who,
                    Text.offsets(now.offset(), before.offset()),
                    now.offset());
        }
        return now;
    }

    public long offset() {
        return position;
    }

    LogPosition positionAt(long offset) {
        return origin.at(offset);
    }

    /** Returns whether the position has ever gone back, because of a power cut or because the stream was replaced. */
    public boolean wasTruncated() {
        return truncated;
    }

    @Nullable
    StreamFolder stream() {
        return stream;
    }

    /** Returns the writer's tail, if the writer is in this JVM. */
    @Nullable
    LogTail tail() {
        return tail;
    }

    /** Returns what stands in the way after {@link #peek} returned null; null at the end of the stream. */
    public @Nullable Loss loss() {
        return loss;
    }

    /** Moves past the record that {@link #peek} returned, or to an offset within or just after the {@link #loss()}. */
    public void advanceTo(long offset) {
        // The record cursor has passed the whole of a loss, and the rest must not be taken for a hole.
        cursorIsAhead = loss != null ? offset < loss.until() : cursorIsAhead && offset == position;
        cursorIsAhead |= offset < position;
        position = offset;
        loss = null;
    }

    /**
     * Keeps the segments that start at or after either bound out of {@link #missedDeletions}. From the offset on, {@link #peek}
     * finds nothing more, until it is raised.
     */
    public void endAt(long offset, long time) {
        untilOffset = offset;
        untilTime = time;
    }

    /** Returns whether a {@link #peek} has passed a removed tombstone, whose key an earlier one may have returned. */
    public boolean missedDeletions() {
        return deletions.hasMissed();
    }

    void acceptMissedDeletions() {
        deletions.accept();
    }

    /** Returns what the file that {@link #peek} last read says of itself, or null unless it is packed. */
    public @Nullable SegmentMetadata packedSegment() {
        return cursor instanceof PackedCursor packed ? packed.metadata() : null;
    }

    MessageSource source() {
        return source;
    }

    /** Returns the file of the record that {@link #peek} returned. */
    Path dataFile() {
        return Objects.requireNonNull(cursor).segment().dataFile();
    }

    void releaseBuffer() {
        Objects.requireNonNull(cursor).releaseBuffer();
    }

    /** Returns the record of the next message, or null at the end or at a {@link #loss()}. It moves only over holes. */
    public @Nullable RecordView peek() throws IOException {
        if (cursorIsAhead) {
            cursor = null;
        }
        cursorIsAhead = true;
        for (int relocations = 0; ; relocations++) {
            try {
                RecordView record = find();
                cursorIsAhead = record != null;
                return record;
            } catch (NoSuchFileException e) {
                StreamFolder vanished = stream;
                stream = null;
                tail = null;
                cursor = null;
                if (relocations == MAX_RELOCATIONS) {
                    throw StreamLocator.explainMissing(vanished, e);
                }
            }
        }
    }

    private @Nullable RecordView find() throws IOException {
        while (loss == null && position < untilOffset && mayHaveMore()) {
            SegmentCursor current = cursor;
            if (current == null) {
                if (!locate()) {
                    return null;
                }
                continue;
            }
            RecordView record = current.next();
            if (current instanceof PackedCursor packed) {
                passHole(packed, record == null ? current.nextOffset() : record.offset());
            }
            if (record == null) {
                if (!resolveMissingRecord(current)) {
                    return null;
                }
            } else if (current.nextOffset() > position) {
                if (record.isMessage()) {
                    if (record.epoch() != sourceEpoch) {
                        setSource(current.header(), record.epoch());
                    }
                    deletions.onRead(position, current, mark.compactedUntil());
                    return record;
                }
                loss = new Loss(position, current.nextOffset(), null);
            }
        }
        return null;
    }

    /** Moves over offsets whose messages compaction has removed. */
    private void passHole(PackedCursor file, long until) throws IOException {
        if (until > position) {
            SegmentMetadata segment = file.metadata();
            // A repair may know no earlier time than that of the first message left.
            if (position > segment.firstOffset() || segment.firstTimestamp() < untilTime) {
                deletions.onHole(Objects.requireNonNull(stream), position, file);
            }
            position = until;
        }
    }

    private void setSource(SegmentHeader header, long epoch) {
        source = header.messageSource(epoch);
        sourceEpoch = epoch;
    }

    private boolean mayHaveMore() {
        LogTail live = tail;
        if (live == null) {
            return true;
        }
        if (!live.isOpen()) {
            tail = null;
            cursor = null;
            return true;
        }
        long first = live.firstOffset();
        if (position < first) {
            cursor = null;
            loss = new Loss(position, first, null);
            return false;
        }
        return position < live.nextOffset();
    }

    /** Opens the segment that holds the position. Returns false if there is none. */
    private boolean locate() throws IOException {
        StreamState state = refresh();
        StreamFolder folder = stream;
        if (state == null || folder == null) {
            return false;
        }
        long written = written(state);
        SegmentFolder segment = folder.segmentAt(position);
        if (!segment.hasData()) {
            segment = OffsetResolver.floor(tail != null ? tail.segments() : folder.segments(), position);
            // The writer knows of a segment that has been deleted from the middle, and the folder does not.
            segment =
                    segment == null || segment.hasData() ? segment : OffsetResolver.floor(folder.segments(), position);
        }
        if (segment == null) {
            // A listing can miss a folder that is created meanwhile and yet show a later one. A second cannot.
            List<SegmentFolder> segments = folder.segments();
            segment = OffsetResolver.floor(segments, position);
            long first = segments.isEmpty() ? written : segments.get(0).firstOffset();
            if (segment == null) {
                if (first > position && folder.readState().movedTo().isEmpty()) {
                    loss = new Loss(position, first, null);
                }
                return false;
            }
        }
        if (folder.hasLostDataOf(segment)) {
            if (openCovering(segment, state)) {
                return true;
            }
            SegmentFolder later = firstFrom(folder.segments(), segment.firstOffset() + 1);
            reportDamage(later == null ? written : later.firstOffset(), segment.dataFile());
            return false;
        }
        // No other segment starts between this one and the position, so a record there is not one of a failed batch.
        open(segment, state, position < written ? position + 1 : written);
        return true;
    }

    private void open(SegmentFolder segment, StreamState state, long committed) throws IOException {
        open(segment, SegmentSummary.read(segment), state, committed);
    }

    /** Goes on in the segment that this one has been merged into, if there is one. */
    private boolean openCovering(SegmentFolder segment, StreamState state) throws IOException {
        SegmentFolder covering = segment.covering(state.id());
        if (covering != null) {
            open(covering, SegmentSummary.readChecked(covering), state, covering.firstOffset());
        }
        return covering != null;
    }

    private void open(SegmentFolder segment, @Nullable SegmentSummary summary, StreamState state, long committed)
            throws IOException {
        SegmentHeader header = segment.header(summary);
        long whole = Math.max(committed, sealedUntil(summary, state));
        SegmentCursor opened = OffsetResolver.cursorNear(segment, header, state, position, whole, wholeBatches);
        setSource(opened.header(), opened.header().epoch());
        mark = opened instanceof PackedCursor packed ? packed.metadata().mark() : CompactionMark.NONE;
        cursor = opened;
        if (header == null
                || header.packed()
                || header.epoch() != state.epoch()
                || !header.streamId().equals(state.id())) {
            // The stream may have been recovered or replaced since its state was read.
            refresh();
        }
    }

    /**
     * Returns the offset below which a segment's batches were whole when it was sealed, and so need not be read twice. A
     * recovery may have ended the segment earlier, and found no room to say so in the summary.
     */
    private long sealedUntil(@Nullable SegmentSummary summary, StreamState state) {
        if (summary == null || !summary.isSealed()) {
            return 0;
        }
        long end = Math.min(summary.metadata().nextOffset(), written(state));
        return state.epochs().pullBack(summary.header().epoch(), end);
    }

    /** Finds out why the cursor has no record. Returns false if there is nothing to do but wait or report a loss. */
    private boolean resolveMissingRecord(SegmentCursor stuck) throws IOException {
        StreamState state = refresh();
        StreamFolder folder = stream;
        if (state == null || folder == null || cursor == null) {
            return state != null;
        }
        long written = written(state);
        long offset = stuck.nextOffset();
        SegmentFolder following = folder.segmentAt(offset);
        // A folder that starts within a packed segment is left over from a merge, and could lead back here.
        boolean mayEndHere = stuck instanceof PackedCursor packed
                ? offset == packed.metadata().nextOffset()
                : offset > stuck.segment().firstOffset();
        if (mayEndHere && following.hasData()) {
            open(following, state, following.firstOffset());
            return true;
        }
        if (offset >= written) {
            return false;
        }
        if (suspectOffset != offset) {
            suspectOffset = offset;
            return true;
        }
        suspectOffset = -1;
        return resolveDamage(stuck, folder, state, written);
    }

    private boolean resolveDamage(SegmentCursor stuck, StreamFolder folder, StreamState state, long written)
            throws IOException {
        SegmentFolder segment = stuck.segment();
        long offset = stuck.nextOffset();
        if (segment.isReplaced(stuck.header())) {
            open(segment, SegmentSummary.readChecked(segment), state, segment.firstOffset());
            return true;
        }
        if (!stuck.isHeldBack() && openCovering(segment, state)) {
            return true;
        }
        SegmentSummary summary = SegmentSummary.read(segment);
        long sealedEnd =
                summary != null && summary.isSealed() ? summary.metadata().nextOffset() : Long.MAX_VALUE;
        long coveredUntil = segment.firstOffset() + 1;
        if (stuck instanceof PackedCursor packed) {
            sealedEnd = packed.metadata().nextOffset();
            coveredUntil = sealedEnd;
        }
        SegmentFolder later = firstFrom(folder.segments(), coveredUntil);
        // What lies beyond this is left over from a failed batch.
        long end = later == null ? sealedEnd : Math.min(sealedEnd, later.firstOffset());
        if (offset < end && stuck.isHeldBack()) {
            // The batch was whole once. Its intact messages are read, and the damage is reported where it lies.
            stuck.setCommitted(offset + 1);
            return true;
        }
        if (offset < end && stuck.skipDamage()) {
            return reportDamage(Math.min(end, stuck.nextOffset()), segment.dataFile());
        }
        if (!segment.hasData()) {
            throw new NoSuchFileException(segment.dataFile().toString());
        }
        if (later != null && later.firstOffset() <= position) {
            open(later, state, later.firstOffset());
            return true;
        }
        long until = later == null ? written : later.firstOffset();
        if (position < sealedEnd) {
            reportDamage(Math.min(until, sealedEnd), segment.dataFile());
        } else {
            reportDamage(until, folder.segmentAt(sealedEnd).dataFile());
        }
        return false;
    }

    /** Returns true if the damage lies before the position, and so does not affect this reader. */
    private boolean reportDamage(long until, Path file) {
        if (until > position) {
            loss = new Loss(position, until, file);
        }
        return loss == null;
    }

    private static @Nullable SegmentFolder firstFrom(List<SegmentFolder> segments, long offset) {
        return segments.stream()
                .filter(other -> other.firstOffset() >= offset)
                .findFirst()
                .orElse(null);
    }

    private long written(StreamState state) {
        return tail != null ? tail.nextOffset() : state.flushedOffset();
    }

    /** Catches up with the stream's place, identity and epoch. Returns null if it does not exist. */
    private @Nullable StreamState refresh() throws IOException {
        if (tail != null && tail.isOpen()) {
            return tail.stateAtOpen();
        }
        tail = null;
        StreamState state = stream == null ? null : stream.readState();
        if (state == null || !state.movedTo().isEmpty()) {
            StreamFolder found = locator.find();
            if (found == null || !found.equals(stream)) {
                cursor = null;
            }
            stream = found;
        }
        if (stream == null) {
            return null;
        }
        LogTail live = LocalLog.tailOf(stream);
        state = live != null ? live.stateAtOpen() : stream.readState();
        if (!origin.streamId().equals(state.id()) || origin.epoch() != state.epoch()) {
            adopt(state);
        }
        // Last, since an open tail makes the next call skip all of this.
        tail = live;
        return state;
    }

    private void adopt(StreamState state) {
        LogPosition before = origin.at(position);
        if (state.isOfAnotherStream(before)) {
            deletions.reset();
        }
        origin = translate(before, state, who);
        cursor = null;
        if (state.isOfAnotherStream(before) || origin.offset() < position) {
            position = origin.offset();
            truncated = true;
        }
    }
}
