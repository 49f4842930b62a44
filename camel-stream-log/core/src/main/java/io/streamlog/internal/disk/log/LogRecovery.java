package io.streamlog.internal.disk.log;

import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.DiskFile;
import io.streamlog.internal.disk.record.RecordView;
import io.streamlog.internal.disk.segment.ActiveSegment;
import io.streamlog.internal.disk.segment.FullDisk;
import io.streamlog.internal.disk.segment.RecordCursor;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.segment.SegmentHeader;
import io.streamlog.internal.disk.segment.SegmentIndex;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import io.streamlog.internal.disk.segment.SegmentSummary;
import io.streamlog.internal.disk.state.LogScan;
import io.streamlog.internal.disk.state.ProcessName;
import io.streamlog.internal.disk.state.StateFile;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamState;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings a stream to where a writer can go on, under the writer's lock. A segment that was not closed cleanly is sealed
 * as it is and never appended to again. Every step can be repeated, and the state changes last, so a crash in here only
 * means starting over. It needs no free space: a full disk defers the change of state, and with it
 * the first append.
 *
 * <p>What runs only after a failure uses no lambdas. The heap may be short just then, and the JVM refuses a lambda for good
 * if it runs out while linking it.
 */
public final class LogRecovery {
    /** Starts the name of what is kept for a person to look at. The library never reads or deletes it. */
    public static final String SET_ASIDE_PREFIX = "set-aside-";

    private static final Logger LOG = LoggerFactory.getLogger(LogRecovery.class);
    private static final int COPY_BYTES = 256 << 10;

    private final StreamFolder stream;
    private final StreamState state;
    private final long end;
    private final List<SegmentMetadata> sealed = new ArrayList<>();
    private final SwitchCleanup cleanup;
    private @Nullable ActiveSegment paused;
    private boolean skippedReflush;

    LogRecovery(StreamFolder stream, StateFile stateFile) throws IOException {
        this.stream = stream;
        this.state = stateFile.state();
        this.cleanup = new SwitchCleanup(stream);
        LogScan scan = LogScan.of(stream, state);
        removeLeftovers(scan);
        for (int i = scan.beyondEnd().size() - 1; i >= 0; i--) {
            remove(scan.beyondEnd().get(i), scan.nextOffset());
        }
        long lastTimestamp = state.lastTimestamp();
        for (LogScan.Segment segment : scan.segments()) {
            keep(segment);
            if (segment.metadata().messages() > 0) {
                lastTimestamp = Math.max(lastTimestamp, segment.metadata().lastTimestamp());
            }
        }
        end = scan.nextOffset();
        boolean crashed = !state.isClean() || end != state.flushedOffset();
        if (state.packed()) {
            finishSwitches(scan, crashed);
        }
        if (crashed) {
            Disk.forceFolder(stream.path());
            LOG.info(
                    "Stream '{}' was not closed cleanly; it is recovered and goes on at offset {}.",
                    stream.name(),
                    end);
        }
        StreamState opened = state.withFlushed(end, lastTimestamp)
                .withEpochs(crashed ? state.epochs().raise(end) : state.epochs())
                .withWriter(ProcessName.NAME)
                .withMovedTo("");
        stateFile.changeOrDefer(before -> opened);
    }

    long firstOffset() {
        if (!sealed.isEmpty()) {
            return sealed.get(0).firstOffset();
        }
        return paused == null ? end : paused.folder().firstOffset();
    }

    List<SegmentMetadata> sealed() {
        return sealed;
    }

    @Nullable
    ActiveSegment paused() {
        return paused;
    }

    /** Returns what is left to do of the last writer's switches. */
    SwitchCleanup cleanup() {
        return cleanup;
    }

    /** Returns whether a full disk kept unflushed messages from being written again before they were flushed. */
    boolean skippedReflush() {
        return skippedReflush;
    }

    private void removeLeftovers(LogScan scan) throws IOException {
        for (String name : Disk.list(stream.path())) {
            long offset = SegmentFolder.offsetOf(name);
            boolean halfDeleted = offset >= 0
                    && (scan.segments().isEmpty() || offset < scan.firstOffset())
                    && !stream.segmentAt(offset).hasData();
            if (halfDeleted
                    || name.startsWith(SegmentFolder.NEW_PREFIX)
                    || name.startsWith(SegmentFolder.DELETED_PREFIX)) {
                Disk.deleteLeftover(stream.path().resolve(name));
            }
        }
    }

    /**
     * A killed writer's last rename may not be durable. But covered folders are about to go, and a tombstone may go because
     * compaction has removed its key's older messages. A rename that only compressed can merely have left Chronicle's table.
     */
    private void finishSwitches(LogScan scan, boolean crashed) throws IOException {
        List<SegmentFolder> switched = new ArrayList<>();
        if (crashed || !scan.covered().isEmpty()) {
            for (LogScan.Segment segment : scan.segments()) {
                SegmentMetadata metadata = segment.metadata();
                if (metadata.mark().compactedUntil() > 0
                        || (metadata.isPacked() && segment.folder().hasTable())) {
                    switched.add(segment.folder());
                }
            }
        }
        cleanup.add(switched, scan.covered());
        cleanup.tryFinish();
    }

    private void keep(LogScan.Segment segment) throws IOException {
        SegmentSummary trusted = segment.summary();
        SegmentMetadata metadata = segment.metadata();
        if (trusted != null && trusted.stage() == SegmentSummary.Stage.PAUSED) {
            paused = ActiveSegment.resume(segment.folder(), trusted);
        } else if (trusted != null) {
            sealed.add(metadata);
        } else if (metadata.isEmpty()) {
            remove(segment.folder(), metadata.nextOffset());
        } else if (segment.header() == null || metadata.dataEnd() == 0) {
            // Nothing in it can be read, so its age is unknown. Counting it as new leaves time for a repair.
            long time = state.lastTimestamp();
            sealed.add(new SegmentMetadata(metadata.firstOffset(), metadata.nextOffset(), 0, time, time, 0));
        } else {
            seal(segment.folder(), segment.header(), metadata);
            sealed.add(metadata);
        }
    }

    private void seal(SegmentFolder segment, SegmentHeader header, SegmentMetadata metadata) throws IOException {
        try {
            boolean unflushed = metadata.nextOffset() > state.flushedOffset();
            try (DiskFile data = Disk.openToWrite(segment.dataFile())) {
                if (metadata.nextOffset() >= state.flushedOffset()) {
                    cutTail(segment, header, metadata, data);
                }
                if (unflushed) {
                    // After a failed flush the kernel keeps the pages but calls them clean, and the next flush
                    // would report success without writing them.
                    copy(data, unflushedFrom(segment, header), metadata.dataEnd(), data);
                }
            } catch (IOException e) {
                FullDisk.throwUnlessFull(e, segment.path());
                skippedReflush |= unflushed;
            }
            try {
                SegmentSummary.sealed(header, metadata).write(segment);
            } catch (IOException e) {
                FullDisk.throwUnlessFull(e, segment.path());
            }
            segment.force();
        } catch (NoSuchFileException e) {
            // Trimmed meanwhile, which the writer notices like any other deletion.
        }
    }

    /** Returns a file position before every unflushed record. On a copy-on-write disk, what is written again takes room. */
    private long unflushedFrom(SegmentFolder segment, SegmentHeader header) throws IOException {
        RecordCursor cursor = new RecordCursor(segment, header.salt());
        SegmentIndex.approach(cursor, new Before(state.flushedOffset()));
        return cursor.position();
    }

    private void cutTail(SegmentFolder segment, SegmentHeader header, SegmentMetadata metadata, DiskFile data)
            throws IOException {
        long size = data.size();
        RecordCursor cursor = new RecordCursor(segment, header.salt()).withContentFrom(Long.MAX_VALUE);
        SegmentIndex.approach(cursor, new Before(metadata.nextOffset()));
        while (cursor.position() < metadata.dataEnd() && (cursor.next() != null || cursor.skipDamage())) {
            // Walks to the end of the log.
        }
        if (hasRecordsBeyond(cursor)) {
            Path aside = asideName(segment);
            try (DiskFile out = Disk.createFile(aside)) {
                copy(data, 0, size, out);
                out.force();
            } catch (IOException e) {
                Disk.discard(aside, e);
                warnSetAside(metadata.nextOffset(), segment.dataFile());
                throw e;
            }
            warnSetAside(metadata.nextOffset(), aside);
        } else if (metadata.messages() < metadata.nextOffset() - metadata.firstOffset()) {
            return;
        }
        long length = Math.min(size, metadata.fileLength());
        data.truncate(length);
        data.zero(metadata.dataEnd(), length, Disk.PAGE);
    }

    /** The first records of a batch count as one half-written message, which is all that a killed writer leaves. */
    private boolean hasRecordsBeyond(RecordCursor cursor) throws IOException {
        long start = cursor.nextOffset();
        RecordView record = cursor.next();
        while (record != null && record.hasNext()) {
            record = cursor.next();
        }
        if (record == null && cursor.nextOffset() > start) {
            LOG.info("Stream '{}' drops the batch at offset {}, which was not written whole.", stream.name(), start);
        }
        return record != null || cursor.skipDamage();
    }

    /** Takes a segment that holds nothing of the log out of the way, keeping it if it has intact records. */
    private void remove(SegmentFolder segment, long end) throws IOException {
        SegmentHeader header = segment.header(SegmentSummary.read(segment));
        if (header != null
                && segment.hasData()
                && hasRecordsBeyond(new RecordCursor(segment, header.salt()).withContentFrom(Long.MAX_VALUE))) {
            Path aside = asideName(segment);
            Disk.rename(segment.path(), aside);
            warnSetAside(end, aside);
        } else {
            segment.delete();
        }
    }

    private Path asideName(SegmentFolder segment) {
        return Disk.hiddenIn(stream.path(), SET_ASIDE_PREFIX + segment.path().getFileName() + "-");
    }

    private void warnSetAside(long end, Path place) {
        LOG.warn(
                "Stream '{}' ends at offset {}: that message, or part of its batch, had not reached the disk when the"
                        + " power or the disk failed. Later ones that had are no longer part of the stream, and are"
                        + " kept in {}.",
                stream.name(),
                end,
                place);
    }

    private static void copy(DiskFile from, long start, long end, DiskFile to) throws IOException {
        byte[] buffer = new byte[COPY_BYTES];
        for (long at = start; at < end; at += COPY_BYTES) {
            to.write(at, buffer, from.read(at, buffer, 0, (int) Math.min(COPY_BYTES, end - at)));
        }
    }

    private record Before(long offset) implements Predicate<RecordView> {
        @Override
        public boolean test(RecordView record) {
            return record.offset() < offset;
        }
    }
}
