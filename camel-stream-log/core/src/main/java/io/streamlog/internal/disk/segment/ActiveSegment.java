package io.streamlog.internal.disk.segment;

import io.streamlog.StreamSettings;
import io.streamlog.internal.disk.fs.Descriptors;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.IoConsumer;
import io.streamlog.internal.disk.fs.NoSpaceException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The segment that takes appends. Its file is opened on demand, and can be closed while idle to bound descriptors. Its
 * metadata changes only after the file has. Not thread-safe.
 */
public final class ActiveSegment {
    private final SegmentFolder folder;
    private final SegmentHeader header;
    private @Nullable SegmentFile file;
    /** Until this process has checked or written the file: the checksum that an earlier one left. */
    private @Nullable Integer inheritedChecksum;

    /** Whether a full disk kept the index, the length or the summary from being written. It is then never continued. */
    private boolean incomplete;

    /** Whether the first records of a failed batch may lie behind the data. Nothing may follow them, or it would complete them. */
    private boolean endsInPartialBatch;

    private long nextOffset;
    private long messages;
    private long firstTimestamp;
    private long lastTimestamp;
    private long dataEnd;

    private ActiveSegment(SegmentFolder folder, SegmentHeader header, SegmentMetadata metadata) {
        this.folder = folder;
        this.header = header;
        this.nextOffset = metadata.nextOffset();
        this.messages = metadata.messages();
        this.firstTimestamp = metadata.firstTimestamp();
        this.lastTimestamp = metadata.lastTimestamp();
        this.dataEnd = metadata.dataEnd();
    }

    /**
     * Appends to a prepared segment and then gives it its name, from which moment readers see it. So an append that a full
     * disk refuses, with a {@link NoSpaceException}, leaves no empty segment. On failure it is discarded.
     */
    public static ActiveSegment start(SegmentFile prepared, long firstOffset, RecordBatch first, long timestamp)
            throws IOException {
        try {
            Path stream = Disk.parentOf(prepared.folder());
            SegmentFolder folder = SegmentFolder.in(stream, firstOffset);
            ActiveSegment segment = new ActiveSegment(
                    folder,
                    prepared.header(),
                    new SegmentMetadata(firstOffset, firstOffset, 0, 0, 0, prepared.dataEnd()));
            segment.file = prepared;
            segment.append(first, timestamp);
            try {
                prepared.renameTo(folder.path());
            } catch (IOException e) {
                throw Disk.exists(prepared.folder()) ? FullDisk.asRefusal(e, stream) : e;
            }
            return segment;
        } catch (Throwable e) {
            prepared.discardAfter(e);
            throw e;
        }
    }

    /** Takes over the segment that a clean close left, without opening its data. */
    public static ActiveSegment resume(SegmentFolder folder, SegmentSummary paused) {
        ActiveSegment segment = new ActiveSegment(folder, paused.header(), paused.metadata());
        segment.inheritedChecksum = paused.dataChecksum();
        return segment;
    }

    public SegmentFolder folder() {
        return folder;
    }

    public SegmentMetadata metadata() {
        return new SegmentMetadata(folder.firstOffset(), nextOffset, messages, firstTimestamp, lastTimestamp, dataEnd);
    }

    public long messages() {
        return messages;
    }

    public long firstTimestamp() {
        return firstTimestamp;
    }

    public boolean endsInPartialBatch() {
        return endsInPartialBatch;
    }

    public boolean isOpen() {
        return file != null;
    }

    /** Returns the open file, or null. */
    public @Nullable SegmentFile file() {
        return file;
    }

    /** Returns the disk space that the segment would take with one more record. */
    public long diskBytesWith(int record) {
        return SegmentFile.diskBytesWith(dataEnd, record);
    }

    /** Returns false if the record belongs in the next segment. */
    public boolean accepts(int record, long segmentBytes) throws IOException {
        if (endsInPartialBatch || diskBytesWith(record) > segmentBytes) {
            return false;
        }
        return file != null ? file.fits(record) : !incomplete && isAsItWasLeft();
    }

    /** Opens the file and reserves blocks. If this fails, the segment is as it was. */
    public void makeRoomFor(int record, StreamSettings settings) throws IOException {
        if (file == null) {
            file = Descriptors.open(() -> SegmentFile.reopen(folder, header, metadata(), record, settings));
            inheritedChecksum = null;
        }
        file.reserveFor(record, settings);
    }

    /**
     * Appends a batch that room was made for. After a {@link NoSpaceException} the segment holds what it held, but may
     * {@link #endsInPartialBatch end in a partial batch}; after any other failure it must be {@link #abandon abandoned}.
     */
    public void append(RecordBatch batch, long timestamp) throws IOException {
        int size = batch.size();
        SegmentFile open = Objects.requireNonNull(file);
        for (int i = 0; i < size; i++) {
            batch.get(i).stamp(nextOffset + i, timestamp, header.salt());
        }
        // A write that fails does not tell how many records it has left.
        endsInPartialBatch = size > 1;
        open.append(batch);
        endsInPartialBatch = false;
        dataEnd = open.dataEnd();
        firstTimestamp = messages == 0 ? timestamp : firstTimestamp;
        lastTimestamp = timestamp;
        nextOffset += size;
        messages += size;
    }

    public void closeFile() throws IOException {
        closeFile(Closeable::close);
    }

    /**
     * Closes the segment for good, without forcing it, and hands over the file, which may be slow to close. It succeeds on a
     * full disk: a scan stands in for a summary that found no room, until the next recovery writes it.
     */
    public SegmentMetadata seal(IoConsumer<Closeable> closer) throws IOException {
        closeFile(closer);
        SegmentMetadata metadata = metadata();
        incomplete |= !tryWrite(SegmentSummary.sealed(header, metadata));
        return metadata;
    }

    /** Closes the segment durably, for a later process to continue. */
    public void pause() throws IOException {
        closeFile();
        if (incomplete || endsInPartialBatch) {
            seal(Closeable::close);
        } else {
            int checksum = inheritedChecksum != null ? inheritedChecksum : checksum();
            tryWrite(new SegmentSummary(header, SegmentSummary.Stage.PAUSED, metadata(), checksum));
        }
        folder.force();
    }

    /** Releases the file after a failure, leaving the rest to recovery. */
    public void abandon() throws IOException {
        if (file != null) {
            file.abandon();
            file = null;
        }
    }

    private void closeFile(IoConsumer<Closeable> closer) throws IOException {
        SegmentFile open = file;
        if (open != null) {
            if (endsInPartialBatch) {
                open.erase(dataEnd, metadata().fileLength());
            }
            incomplete |= !open.endAt(metadata().fileLength());
            closer.accept(open::abandon);
            file = null;
        }
    }

    private boolean tryWrite(SegmentSummary summary) throws IOException {
        return FullDisk.unlessFull(folder.path(), () -> summary.write(folder));
    }

    /** Chronicle would follow a damaged header or index anywhere, so a file that changed is sealed instead. */
    private boolean isAsItWasLeft() throws IOException {
        return Files.size(folder.dataFile()) == metadata().fileLength()
                && (inheritedChecksum == null || inheritedChecksum == checksum());
    }

    private int checksum() throws IOException {
        CRC32C crc = new CRC32C();
        new ReadBuffer(folder.dataFile()).digest(crc, 0, metadata().fileLength());
        return (int) crc.getValue();
    }
}
