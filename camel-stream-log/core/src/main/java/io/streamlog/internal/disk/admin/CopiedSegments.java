package io.streamlog.internal.disk.admin;

import io.streamlog.StreamSettings;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.record.RecordView;
import io.streamlog.internal.disk.segment.CompactionMark;
import io.streamlog.internal.disk.segment.FullDisk;
import io.streamlog.internal.disk.segment.PackedWriter;
import io.streamlog.internal.disk.segment.SegmentBuilder;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.segment.SegmentHeader;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Writes the segments of a copy, in order. What was packed stays packed, since only a packed segment can have holes, and a backup
 * should not be many times the size of its stream. The rest stays plain, which release 0.1.0 reads.
 */
final class CopiedSegments implements Closeable {
    private final Path stream;
    private final UUID id;
    private final StreamSettings settings;
    private @Nullable SegmentBuilder plain;
    private @Nullable Packed packed;
    private boolean hasPacked;
    private long epoch;
    private long lastTimestamp = Long.MIN_VALUE;

    CopiedSegments(Path stream, UUID id, StreamSettings settings) {
        this.stream = stream;
        this.id = id;
        this.settings = settings;
    }

    boolean hasPacked() {
        return hasPacked;
    }

    long lastTimestamp() {
        return lastTimestamp;
    }

    void addPlain(RecordView message) throws IOException {
        SegmentBuilder segment = plain;
        if (segment == null || epoch != message.epoch() || !segment.accepts(message)) {
            finish(message.offset(), message.timestamp());
            SegmentHeader header = SegmentHeader.create(id, message.epoch());
            segment = new SegmentBuilder(stream, header, message.offset(), settings);
            plain = segment;
        }
        segment.add(message);
        noteAdded(message);
    }

    void addPacked(RecordView message, boolean compress) throws IOException {
        Packed segment = packed;
        if (segment == null || !segment.accepts(message, compress)) {
            segment = startPacked(message.offset(), message.timestamp(), compress);
        }
        segment.add(message);
        noteAdded(message);
    }

    /** Notes that compaction has removed the messages from an offset up to whatever is added next. */
    void addHole(long offset, boolean compress) throws IOException {
        if (packed == null) {
            startPacked(offset, lastTimestamp, compress);
        }
    }

    /** Notes lost messages. A plain segment makes its own gap of the offsets that are left out. */
    void addGap(long from, long until) throws IOException {
        if (packed != null) {
            packed.out.addGap(from, until, timestampOr(0), epoch);
        }
    }

    /** Ends the open segment, if any, at an offset. It gets {@code timestampIfFirst} if no message has been added so far. */
    void finish(long nextOffset, long timestampIfFirst) throws IOException {
        if (plain != null) {
            plain.finish(nextOffset, lastTimestamp);
        } else if (packed != null) {
            lastTimestamp = timestampOr(timestampIfFirst);
            packed.finish(nextOffset, lastTimestamp);
        }
        plain = null;
        packed = null;
    }

    @Override
    public void close() throws IOException {
        if (plain != null) {
            plain.close();
        } else if (packed != null) {
            packed.out.close();
        }
    }

    private Packed startPacked(long offset, long timestampIfFirst, boolean compress) throws IOException {
        finish(offset, timestampIfFirst);
        Packed started = new Packed(SegmentFolder.in(stream, offset), compress);
        packed = started;
        hasPacked = true;
        return started;
    }

    private void noteAdded(RecordView message) {
        epoch = message.epoch();
        lastTimestamp = message.timestamp();
    }

    private long timestampOr(long ifFirst) {
        return lastTimestamp == Long.MIN_VALUE ? ifFirst : lastTimestamp;
    }

    private final class Packed {
        private final SegmentFolder folder;
        private final boolean compress;
        private final PackedWriter out;
        private long messages;
        private long recordBytes;
        private long firstTimestamp = Long.MAX_VALUE;

        Packed(SegmentFolder folder, boolean compress) throws IOException {
            this.folder = folder;
            this.compress = compress;
            Disk.createFolder(folder.path());
            this.out = new PackedWriter(
                    folder.dataFile(),
                    id,
                    folder.firstOffset(),
                    compress,
                    length -> FullDisk.checkFreeSpace(stream, Disk.PAGE, settings));
        }

        /** The limits are on the records as they were sent, as for the segments that a writer seals. */
        boolean accepts(RecordView message, boolean wantsCompression) {
            return (compress || !wantsCompression)
                    && (messages == 0
                            || (messages < settings.segmentMessages().orElse(Long.MAX_VALUE)
                                    && recordBytes + message.length() <= settings.segmentBytes()));
        }

        void add(RecordView message) throws IOException {
            out.add(message);
            messages++;
            recordBytes += message.length();
            firstTimestamp = Math.min(firstTimestamp, message.timestamp());
        }

        void finish(long nextOffset, long timestamp) throws IOException {
            out.finish(
                    nextOffset,
                    Math.min(firstTimestamp, timestamp),
                    timestamp,
                    SegmentMetadata.diskBytes(recordBytes),
                    CompactionMark.NONE);
            out.close();
            Disk.forceFolder(folder.path());
        }
    }
}
