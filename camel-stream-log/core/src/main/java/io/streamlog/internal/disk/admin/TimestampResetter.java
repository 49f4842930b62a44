package io.streamlog.internal.disk.admin;

import io.streamlog.CorruptStreamException;
import io.streamlog.Progress;
import io.streamlog.internal.disk.chronicle.QueueLayout;
import io.streamlog.internal.disk.dedup.DedupAdmin;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.DiskFile;
import io.streamlog.internal.disk.fs.FileLocks;
import io.streamlog.internal.disk.record.NewRecord;
import io.streamlog.internal.disk.record.RecordView;
import io.streamlog.internal.disk.segment.RecordCursor;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.segment.SegmentHeader;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import io.streamlog.internal.disk.segment.SegmentScan;
import io.streamlog.internal.disk.segment.SegmentSummary;
import io.streamlog.internal.disk.state.HeldPosition;
import io.streamlog.internal.disk.state.LogScan;
import io.streamlog.internal.disk.state.PositionFiles;
import io.streamlog.internal.disk.state.StateFile;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamState;
import io.streamlog.internal.engine.LogPosition;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Lowers every timestamp after {@code now} to {@code now}, with no writer present. One instance makes one reset.
 *
 * <p>Segments change oldest first and the state last, so wherever it stops, timestamps do not fall along the stream. A
 * data file is replaced, in one rename, by a copy that differs only in timestamps and checksums. Every record stays at
 * its file position, so readers go on without noticing. A packed file is written anew, which they take for a rewrite.
 */
final class TimestampResetter {
    private final StreamFolder stream;
    private final long now;
    private final StateFile stateFile;
    /** A fixed name lets a second run, or the next writer, delete what a killed run left. */
    private final Path draft;

    TimestampResetter(StreamFolder stream, long now) throws IOException {
        this.stream = stream;
        this.now = now;
        this.stateFile = new StateFile(stream);
        this.draft = stream.path().resolve(SegmentFolder.NEW_PREFIX + "reset-time");
    }

    /** Returns the least timestamp that the next message can get; empty if there has never been a message. */
    static Optional<Instant> lastTimestamp(StreamFolder stream) throws IOException {
        LogSnapshot snapshot = LogSnapshot.of(stream);
        long last = lastTimestamp(snapshot.state(), snapshot.segments());
        return last == Long.MIN_VALUE ? Optional.empty() : Optional.of(Instant.ofEpochMilli(last));
    }

    /** Returns the number of messages changed. */
    long reset(Progress progress) throws IOException {
        Disk.delete(draft);
        StreamState state = stateFile.state();
        List<SegmentMetadata> ahead = new ArrayList<>();
        List<LogScan.Segment> segments = LogScan.of(stream, state).segments();
        for (LogScan.Segment segment : segments) {
            if (segment.header() == null && !segment.metadata().isEmpty()) {
                // A repair may bring its records back, with timestamps that nobody knows yet.
                throw damaged(segment.folder());
            } else if (isAhead(segment.metadata())) {
                ahead.add(segment.metadata());
            }
        }
        lowerStartTimes(lastTimestamp(state, ahead));
        ProgressCounter counter = new ProgressCounter(
                progress,
                ahead.stream()
                        .mapToLong(metadata -> (metadata.isPacked() ? 1 : 2) * metadata.dataEnd())
                        .sum());
        long changed = 0;
        for (LogScan.Segment segment : segments) {
            SegmentHeader header = segment.header();
            if (header != null && isAhead(segment.metadata())) {
                changed += header.packed()
                        ? rewritePacked(segment.folder(), header, segment.metadata(), counter)
                        : rewrite(segment.folder(), header, segment.metadata(), counter);
            }
        }
        DedupAdmin.lowerTimestamps(stream, state, now);
        // The state is rewritten even if it is not ahead, because a killed run may have written only one of its slots.
        stateFile.change(before -> new StreamState(
                before.id(),
                before.epochs(),
                before.flushedOffset(),
                Math.min(before.lastTimestamp(), now),
                before.writer(),
                before.recorded(),
                before.movedTo(),
                before.packed()));
        counter.finish();
        return changed;
    }

    private static long lastTimestamp(StreamState state, List<SegmentMetadata> segments) {
        return segments.stream()
                .filter(metadata -> metadata.messages() > 0)
                .mapToLong(SegmentMetadata::lastTimestamp)
                .reduce(state.lastTimestamp(), Math::max);
    }

    private boolean isAhead(SegmentMetadata metadata) {
        return metadata.lastTimestamp() > now;
    }

    /**
     * A consumer that was started at a time skips messages stamped earlier. If only the wrong timestamps had reached
     * that time, it would skip them all after the reset, so its start is lowered too. A later start time stays.
     */
    private void lowerStartTimes(long lastTimestamp) throws IOException {
        PositionFiles positions = new PositionFiles(stream);
        for (String consumer : positions.names()) {
            if (startsWithin(StateRebuilder.readIfIntact(positions, consumer), lastTimestamp)) {
                try (FileLocks.Lock ignored = HeldPosition.lockStopped(stream, consumer)) {
                    LogPosition old = positions.read(consumer);
                    if (old != null) {
                        positions.write(
                                consumer,
                                new LogPosition(old.streamId(), old.epoch(), old.offset(), now, old.awaited()));
                    }
                }
            }
        }
    }

    private boolean startsWithin(@Nullable LogPosition position, long lastTimestamp) {
        return position != null && position.notBefore() > now && position.notBefore() <= lastTimestamp;
    }

    private long rewrite(SegmentFolder segment, SegmentHeader header, SegmentMetadata metadata, ProgressCounter counter)
            throws IOException {
        if (!segment.hasData()) {
            throw damaged(segment);
        }
        long changed;
        try {
            FileCopy.copy(segment.dataFile(), draft, counter::add);
            changed = restampDraft(segment, header, metadata, counter);
            // The data and its summary cannot be replaced together, and a sealed summary that disagrees with the data
            // counts as damage. So the summary is marked open until the data has been replaced.
            new SegmentSummary(header, SegmentSummary.Stage.OPEN, metadata, 0).write(segment);
            Disk.force(segment.summaryFile());
            Disk.rename(draft, segment.dataFile());
        } catch (Throwable e) {
            Disk.discard(draft, e);
            throw e;
        }
        Disk.forceFolder(segment.path());
        // A segment that a crashed writer left may end in a torn record, so it stays open for recovery to seal.
        StreamState state = stateFile.state();
        if (state.isClean() || metadata.nextOffset() < state.flushedOffset()) {
            SegmentMetadata lowered = new SegmentMetadata(
                    metadata.firstOffset(),
                    metadata.nextOffset(),
                    metadata.messages(),
                    Math.min(metadata.firstTimestamp(), now),
                    now,
                    metadata.dataEnd());
            SegmentSummary.sealed(header, lowered).write(segment);
            Disk.force(segment.summaryFile());
        }
        return changed;
    }

    private long rewritePacked(
            SegmentFolder segment, SegmentHeader header, SegmentMetadata metadata, ProgressCounter counter)
            throws IOException {
        long[] changed = {0};
        try (PackedReplacement replacement = new PackedReplacement(segment, header.streamId(), metadata, draft)) {
            SegmentScan.scan(segment, header, metadata.nextOffset(), metadata.nextOffset(), new SegmentScan.Visitor() {
                @Override
                public boolean loadsLargeMessages() {
                    return false;
                }

                @Override
                public void record(RecordView record) throws IOException {
                    replacement.out().add(record, Math.min(now, record.timestamp()));
                    changed[0] += record.isMessage() && record.timestamp() > now ? 1 : 0;
                    counter.add(record, metadata);
                }

                @Override
                public void damage(long from, long until) {
                    throw damaged(segment);
                }
            });
            replacement.install(now);
        }
        return changed[0];
    }

    private long restampDraft(
            SegmentFolder segment, SegmentHeader header, SegmentMetadata metadata, ProgressCounter counter)
            throws IOException {
        long changed = 0;
        RecordCursor cursor = new RecordCursor(segment, header.salt());
        try (DiskFile out = Disk.openToWrite(draft)) {
            while (cursor.nextOffset() < metadata.nextOffset()) {
                RecordView record = cursor.next();
                if (record == null) {
                    throw damaged(segment);
                }
                if (record.timestamp() > now) {
                    NewRecord lowered = NewRecord.copyOf(record);
                    lowered.stamp(record.offset(), now, header.salt());
                    long frame = cursor.position() - QueueLayout.frameBytes(record.length());
                    out.write(frame + QueueLayout.FRAME_WORD, lowered.head(), lowered.headLength());
                    changed += record.isMessage() ? 1 : 0;
                }
                counter.add(record.length());
            }
            out.force();
        }
        return changed;
    }

    private CorruptStreamException damaged(SegmentFolder segment) {
        return new CorruptStreamException("Cannot reset the time of stream '" + stream.name() + "': "
                + segment.dataFile() + " is damaged or missing. " + stream.repairAdvice() + " Then reset it again.");
    }
}
