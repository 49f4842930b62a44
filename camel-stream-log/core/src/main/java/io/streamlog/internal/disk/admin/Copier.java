package io.streamlog.internal.disk.admin;

import io.streamlog.CorruptStreamException;
import io.streamlog.Position;
import io.streamlog.Progress;
import io.streamlog.StreamLogException;
import io.streamlog.StreamSettings;
import io.streamlog.internal.disk.dedup.DedupAdmin;
import io.streamlog.internal.disk.directory.DataDirectory;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.read.LogCursor;
import io.streamlog.internal.disk.read.Loss;
import io.streamlog.internal.disk.read.OffsetResolver;
import io.streamlog.internal.disk.record.RecordView;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import io.streamlog.internal.disk.state.PositionFiles;
import io.streamlog.internal.disk.state.StateFile;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamLocator;
import io.streamlog.internal.disk.state.StreamState;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.text.InternalNames;
import io.streamlog.internal.text.Names;
import io.streamlog.internal.text.Text;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Copies a range of a live stream, record by verified record, into a stream of its own. One instance makes one copy.
 *
 * <p>Messages keep their ids, so the copy keeps half of the stream's id, and each segment's epoch. What is appended to it
 * must not get the ids that the original or another copy assigns, so it goes on in a distant, random epoch.
 */
final class Copier {
    private static final Logger LOG = LoggerFactory.getLogger(Copier.class);
    private static final long EPOCH_DISTANCE = 1L << 40;

    private final LogSnapshot source;
    private final LogCursor records;
    private final StreamLocator locator;
    private final StreamSettings settings;
    private final UUID id;
    /** How far the end may be {@linkplain #extendEnd extended}. */
    private final long furthest;

    private long until;
    private boolean passedHole;

    Copier(StreamLocator locator, StreamFolder stream, Position start, Position until, Clock clock) throws IOException {
        this.source = LogSnapshot.of(stream);
        this.id = new UUID(
                source.state().id().getMostSignificantBits(), UUID.randomUUID().getLeastSignificantBits());
        this.locator = locator;
        long wanted = OffsetResolver.resolve(stream, until, clock).offset();
        this.until = Math.min(source.nextOffset(), wanted);
        this.furthest = until.equals(Position.end()) ? Long.MAX_VALUE : wanted;
        LogPosition from = OffsetResolver.resolve(stream, start, clock);
        this.records = new LogCursor(
                locator, from.at(Math.min(from.offset(), this.until)), "The copy of stream '" + stream.name() + "'");
        this.settings = source.state().recorded().settings().with("sync", "interval");
    }

    /** {@code beforePublishing} runs once the copy is complete, and before it gets its name. */
    StreamFolder copyTo(Path directory, Progress progress, Runnable beforePublishing) throws IOException {
        String name = source.stream().name();
        Disk.ensureFolder(directory, source.stream().path());
        StreamFolder target = new DataDirectory(directory).folderOf(name);
        List<String> present = Disk.list(directory);
        Names.checkDistinct("stream", name, present);
        if (Disk.exists(target.path())) {
            throw new StreamLogException("Cannot copy stream '" + name + "': " + target.path()
                    + " exists already. Delete it, or copy to another directory.");
        }
        if (present.stream().anyMatch(other -> InternalNames.belongsTo(other, name))) {
            throw new StreamLogException("Cannot copy stream '" + name + "': " + directory
                    + " still holds the internal streams of an earlier copy. Delete them with 'stream-log delete "
                    + name + " -d " + directory + "', or copy to another directory.");
        }
        // A copy of all that is kept stands in for the stream, and so also gets the ids of deleted messages.
        long firstIdOffset = records.offset() > source.firstOffset() ? records.offset() : 0;
        StreamFolder draft = new StreamFolder(name, Disk.hiddenIn(directory, ".copying-"));
        try {
            Disk.createFolder(draft.path());
            Disk.takeOwner(draft.path(), source.stream().path());
            try (CopiedSegments segments = new CopiedSegments(draft.path(), id, settings)) {
                copyRecords(segments, progress);
                finish(draft, segments);
            }
            copyIds(draft, firstIdOffset);
            beforePublishing.run();
            Disk.rename(draft.path(), target.path());
        } catch (Throwable e) {
            Disk.discard(draft.path(), e);
            throw e;
        }
        Disk.forceFolder(directory);
        return target;
    }

    private void copyRecords(CopiedSegments segments, Progress progress) throws IOException {
        long count = Math.max(1, source.nextOffset() - source.firstOffset());
        long share = Math.max(0, until - Math.max(records.offset(), source.firstOffset()));
        ProgressCounter counter = new ProgressCounter(progress, (long) ((double) source.bytes() * share / count));
        long next = records.offset();
        while (next < until || extendEnd()) {
            records.endAt(until, Long.MAX_VALUE);
            RecordView record = records.peek();
            SegmentMetadata packed = records.packedSegment();
            boolean compress = settings.compress() || (packed != null && packed.isCompressed());
            Loss loss = records.loss();
            if (records.wasTruncated() || (record == null && loss == null && records.offset() < until)) {
                throw interrupted("was deleted or recovered");
            }
            if (records.missedDeletions()) {
                throw interrupted(
                        "removed tombstones older than its tombstone-age, whose keys the copy would have kept,");
            }
            if (records.offset() > next) {
                segments.addHole(next, compress);
                passedHole = true;
                next = Math.min(until, records.offset());
            }
            if (next < until && record != null) {
                if (packed == null) {
                    segments.addPlain(record);
                } else {
                    segments.addPacked(record, compress);
                }
                counter.add(record, packed);
                records.advanceTo(++next);
            } else if (next < until && loss != null) {
                next = passOver(loss, segments);
            }
        }
        segments.finish(until, source.state().lastTimestamp());
        counter.finish();
    }

    /**
     * A hole may be there because of a newer message beyond the end, and the copy would then lack that key altogether. Only sealed
     * messages supersede others, so it goes on through those. Returns whether there is more to copy.
     */
    private boolean extendEnd() throws IOException {
        if (!passedHole || until >= furthest) {
            return false;
        }
        passedHole = false;
        List<SegmentMetadata> sealed = locator.withFolder("copy", folder -> {
            if (folder == null) {
                throw interrupted("was deleted");
            }
            return DiskAdmin.unlessMoved(folder, LogSnapshot::of).sealed();
        });
        long before = until;
        sealed.forEach(segment -> until = Math.max(until, Math.min(furthest, segment.nextOffset())));
        return until > before;
    }

    /** Returns the offset after the loss. */
    private long passOver(Loss loss, CopiedSegments segments) throws IOException {
        long end = Math.min(loss.until(), until);
        String offsets = Text.offsets(loss.from(), end);
        if (loss.damagedFile() != null) {
            throw new CorruptStreamException("Cannot copy " + offsets + ": " + loss.damagedFile()
                    + " is damaged or missing. " + source.stream().repairAdvice());
        }
        LOG.warn(
                "The copy of stream '{}' lacks {}, which the stream no longer holds.",
                source.stream().name(),
                offsets);
        segments.addGap(loss.from(), end);
        records.advanceTo(end);
        return end;
    }

    /** Follows the stream if it has moved, as the records' cursor does. */
    private void copyIds(StreamFolder draft, long from) throws IOException {
        for (StreamFolder folder = source.stream(); ; ) {
            try {
                DiskAdmin.unlessMoved(folder, current -> {
                    DedupAdmin.copy(current, draft, from);
                    return current;
                });
                return;
            } catch (NoSuchFileException e) {
                StreamFolder moved = locator.find();
                if (moved == null || moved.equals(folder)) {
                    throw e;
                }
                folder = moved;
                Disk.delete(draft.dedupFolder());
            }
        }
    }

    private StreamLogException interrupted(String event) {
        return new StreamLogException("Stream '" + source.stream().name() + "' " + event
                + " while it was being copied. Nothing was kept; copy it again.");
    }

    private void finish(StreamFolder draft, CopiedSegments segments) throws IOException {
        long epoch = source.state().epoch() + EPOCH_DISTANCE + new SecureRandom().nextLong(EPOCH_DISTANCE);
        PositionFiles positions = new PositionFiles(draft);
        for (Map.Entry<String, Long> consumer : source.consumers().entrySet()) {
            long offset = Math.max(0, Math.min(until, consumer.getValue()));
            positions.write(consumer.getKey(), new LogPosition(id, epoch, offset, LogPosition.ANY_TIME, false));
        }
        // Not marked as aged by default, so that a backup among live streams is never emptied.
        StreamState.Recorded recorded =
                new StreamState.Recorded(source.state().recorded().options(), false);
        StreamState state = StreamState.fresh(id)
                .withEpochs(source.state().epochs().raiseTo(epoch, until))
                .withFlushed(until, segments.lastTimestamp())
                .withRecorded(recorded);
        StateFile.publish(draft, segments.hasPacked() ? state.withPacked() : state);
    }
}
