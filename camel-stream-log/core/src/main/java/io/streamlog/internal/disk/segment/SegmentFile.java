package io.streamlog.internal.disk.segment;

import static io.streamlog.internal.disk.chronicle.QueueLayout.APPEND_SLACK;

import io.streamlog.StreamSettings;
import io.streamlog.internal.disk.chronicle.FileAppender;
import io.streamlog.internal.disk.chronicle.IoSelector;
import io.streamlog.internal.disk.chronicle.MappedAppender;
import io.streamlog.internal.disk.chronicle.QueueAppender;
import io.streamlog.internal.disk.chronicle.QueueLayout;
import io.streamlog.internal.disk.fs.Descriptors;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.DiskFile;
import io.streamlog.internal.disk.record.NewRecord;
import io.streamlog.internal.disk.record.RecordFormat;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A segment's queue while it is open for appending, with the blocks reserved beneath it. Not thread-safe. */
public final class SegmentFile {
    private static final int FIRST_RESERVATION = 3 * Disk.PAGE;
    /** Room for a record this large costs only address space; a larger one gets a segment made for it. */
    private static final int USUAL_LARGEST_RECORD = 8 << 20;

    /** From this length on, writing zeros first costs plain writes more than it saves. */
    private static final int LARGE_APPEND = 64 << 10;

    private final Path folder;
    private final SegmentHeader header;
    private final QueueAppender queue;
    private final BlockReservation reservation;
    private final long capacity;
    private final int largestRecord;
    private long dataEnd;

    /** Whether the last append was a batch that needs no zeros ahead of it, as the next is then likely to be. */
    private volatile boolean growsByBatches;

    private boolean alwaysReserves;

    private SegmentFile(
            Path folder,
            SegmentHeader header,
            BlockReservation reservation,
            long dataEnd,
            int firstRecord,
            long segmentBytes,
            @Nullable FileAppender plain)
            throws IOException {
        this.folder = folder;
        this.header = header;
        this.reservation = reservation;
        this.dataEnd = dataEnd;
        this.largestRecord = (int) Math.max(firstRecord, Math.min(segmentBytes, USUAL_LARGEST_RECORD));
        this.capacity = Math.max(segmentBytes, dataEnd + firstRecord + FIRST_RESERVATION);
        this.queue = plain != null ? plain : MappedAppender.open(folder, capacity, largestRecord);
    }

    /**
     * Builds an empty segment under a hidden name. It has no first offset yet, so it can be built before it is needed.
     *
     * @param firstRecord the length of a record that must fit
     */
    public static SegmentFile prepare(Path stream, SegmentHeader header, int firstRecord, StreamSettings settings)
            throws IOException {
        // Chronicle opens files by itself, and can only start again from the beginning.
        return Descriptors.open(() -> tryPrepare(stream, header, firstRecord, settings));
    }

    private static SegmentFile tryPrepare(Path stream, SegmentHeader header, int firstRecord, StreamSettings settings)
            throws IOException {
        FullDisk.checkFreeSpace(stream, bytesToStartWith(firstRecord), settings);
        boolean mapped = IoSelector.select(settings.io(), stream).isMapped();
        Path folder = Disk.hiddenIn(stream, SegmentFolder.NEW_PREFIX);
        DiskFile data = null;
        SegmentFile file = null;
        try {
            Disk.createFolder(folder);
            new SegmentSummary(header, SegmentSummary.Stage.OPEN, new SegmentMetadata(0, 0, 0, 0, 0, 0), 0)
                    .write(new SegmentFolder(folder, 0));
            data = Disk.createFile(folder.resolve(mapped ? QueueLayout.PRECREATED_FILE : QueueLayout.DATA_FILE));
            data.zero(0, FIRST_RESERVATION, Disk.PAGE);
            BlockReservation reservation = new BlockReservation(data, stream, FIRST_RESERVATION);
            FileAppender plain = mapped ? null : FileAppender.create(data);
            file = new SegmentFile(folder, header, reservation, 0, firstRecord, settings.segmentBytes(), plain);
            reservation.cutBack();
            NewRecord opening = NewRecord.of(RecordFormat.SEGMENT_HEADER, header.toBlock());
            opening.stamp(0, 0, 0);
            file.append(RecordBatch.of(opening));
            file.reserveFor(firstRecord, settings);
            return file;
        } catch (Throwable e) {
            release(file, data, e);
            Disk.discard(folder, e);
            throw e;
        }
    }

    /** Opens a segment again. The caller must have verified the whole file, since Chronicle checks nothing. */
    static SegmentFile reopen(
            SegmentFolder segment,
            SegmentHeader header,
            SegmentMetadata metadata,
            int firstRecord,
            StreamSettings settings)
            throws IOException {
        boolean mapped = IoSelector.select(settings.io(), segment.path()).isMapped();
        DiskFile data = Disk.openToWrite(segment.dataFile());
        SegmentFile file = null;
        try {
            if (data.size() != metadata.fileLength()) {
                throw new IOException(segment.dataFile() + " is " + data.size() + " bytes long, not "
                        + metadata.fileLength() + " as it was left");
            }
            // A copy may have holes where the original had zeros. Chronicle is about to write in these last pages.
            byte[] end = new byte[APPEND_SLACK];
            data.write(metadata.dataEnd(), end, data.read(metadata.dataEnd(), end, 0, end.length));
            BlockReservation reservation =
                    new BlockReservation(data, Disk.parentOf(segment.path()), metadata.fileLength());
            reservation.extend(neededFor(metadata.dataEnd(), firstRecord), settings);
            // The segment's header is a record too. Gaps are not, since only segments that are sealed at once have any.
            FileAppender plain = mapped ? null : FileAppender.resume(data, metadata.messages() + 1, metadata.dataEnd());
            file = new SegmentFile(
                    segment.path(),
                    header,
                    reservation,
                    metadata.dataEnd(),
                    firstRecord,
                    settings.segmentBytes(),
                    plain);
            reservation.cutBack();
            return file;
        } catch (Throwable e) {
            try {
                data.truncate(metadata.fileLength());
            } catch (IOException suppressed) {
                e.addSuppressed(suppressed);
            }
            release(file, data, e);
            throw e;
        }
    }

    /** Returns the disk space that a new segment needs for its first record. */
    public static long bytesToStartWith(int firstRecord) {
        return SegmentMetadata.diskBytes(FIRST_RESERVATION + (long) firstRecord);
    }

    /** Returns whether the disk has room for a new segment, or for the next step of an old one. */
    public static boolean hasRoom(Path stream, StreamSettings settings) {
        long bytes = Math.max(SegmentMetadata.diskBytes(2 * FIRST_RESERVATION), BlockReservation.largestStep(settings));
        return FullDisk.hasRoomFor(stream, bytes, settings);
    }

    /** Returns the disk space that a segment takes once a record is appended at {@code dataEnd}. */
    static long diskBytesWith(long dataEnd, int record) {
        return SegmentMetadata.diskBytes(neededFor(dataEnd, record));
    }

    /** Returns the file length that appending a record at {@code dataEnd} can touch, an index on each side included. */
    private static long neededFor(long dataEnd, int record) {
        return dataEnd + QueueLayout.LARGEST_METADATA + QueueLayout.frameBytes(record) + APPEND_SLACK;
    }

    /** Returns how many file descriptors it holds. Chronicle opens the data file again, and its table. */
    public int descriptors() {
        return queue instanceof FileAppender ? 1 : 3;
    }

    public boolean fits(int record) {
        return record <= largestRecord && neededFor(dataEnd, record) <= capacity;
    }

    /** Reserves blocks. For a large plain append it only checks the free space, and the append takes the blocks. */
    public void reserveFor(int record, StreamSettings settings) throws IOException {
        if (isReservedFor(record)) {
            return;
        }
        if (takesItsOwnBlocks(record)) {
            reservation.checkFreeSpaceUpTo(neededFor(dataEnd, record), settings);
        } else {
            reservation.extend(neededFor(dataEnd, record), settings);
        }
    }

    /** Has later appends reserve their blocks whatever their size, so that a full disk refuses them before any record. */
    public void alwaysReserve() {
        alwaysReserves = true;
    }

    private boolean takesItsOwnBlocks(int record) {
        return record >= LARGE_APPEND && queue instanceof FileAppender && !alwaysReserves;
    }

    private boolean isReservedFor(int record) {
        return neededFor(dataEnd, record) <= reservation.length();
    }

    /** Reserves up to a file position, step by step so that an append waits for one at most. Any thread may call it. */
    public void reserveAhead(long position, StreamSettings settings) throws IOException {
        long length = reservation.length();
        while (length < position && !growsByBatches && reservation.extend(length + 1, settings, queue::touch)) {
            length = reservation.length();
        }
    }

    /** Closes and deletes a segment that never got its name. */
    public void discard() throws IOException {
        abandon();
        Disk.deleteLeftover(folder);
    }

    /** Discards it without hiding the failure that calls for that. */
    public void discardAfter(Throwable failure) {
        try {
            discard();
        } catch (IOException suppressed) {
            failure.addSuppressed(suppressed);
        }
    }

    /** Gives a prepared segment its name. */
    void renameTo(Path named) throws IOException {
        reservation.file().renameFolder(named);
    }

    Path folder() {
        return folder;
    }

    SegmentHeader header() {
        return header;
    }

    public long dataEnd() {
        return dataEnd;
    }

    /** The last record is written alone and into reserved blocks, so a failure before it leaves no whole batch. */
    void append(RecordBatch stamped) throws IOException {
        boolean isBatch = stamped.size() > 1;
        boolean takesBlocks = takesItsOwnBlocks(stamped.length());
        if (growsByBatches != (isBatch && takesBlocks)) {
            growsByBatches = isBatch && takesBlocks;
        }
        try {
            boolean written = takesBlocks
                    && reservation.extendWith(
                            neededFor(dataEnd, stamped.length()),
                            () -> isBatch ? queue.appendLeading(stamped.leading()) : dataEnd);
            if (isBatch && !written) {
                queue.appendLeading(stamped.leading());
            }
            dataEnd = queue.append(stamped.get(stamped.size() - 1));
        } catch (IOException e) {
            // Chronicle's appender may have stored the record, and cannot go on.
            throw queue instanceof FileAppender ? FullDisk.asRefusal(e, Disk.parentOf(folder)) : e;
        }
    }

    /** Zeroes part of a failed batch, if the disk has room. Only other readers than this library's would take it for data. */
    void erase(long from, long until) throws IOException {
        FullDisk.unlessFull(Disk.parentOf(folder), () -> reservation.file().zero(from, until, Disk.PAGE));
    }

    /**
     * Cuts the file to its final length. A mapping stays, but nothing touches it again.
     *
     * @return false if the disk had no room for that or for the index; the records can still be read
     */
    boolean endAt(long fileLength) throws IOException {
        Path stream = Disk.parentOf(folder);
        boolean indexed = FullDisk.unlessFull(stream, queue::writeIndex);
        return FullDisk.unlessFull(stream, () -> reservation.closeAt(fileLength)) && indexed;
    }

    /** Closes and unmaps the file as it is. */
    void abandon() throws IOException {
        // First, since a background step that touched an unmapped page would end the JVM.
        reservation.refuseSteps();
        try (queue) {
            reservation.close();
        }
    }

    private static void release(@Nullable SegmentFile file, @Nullable DiskFile data, Throwable failure) {
        try {
            if (file != null) {
                file.abandon();
            } else if (data != null) {
                data.close();
            }
        } catch (IOException e) {
            failure.addSuppressed(e);
        }
    }
}
