package io.streamlog.internal.disk.segment;

import io.streamlog.internal.disk.chronicle.QueueLayout;
import io.streamlog.internal.disk.fs.Disk;

/**
 * What a segment holds.
 *
 * @param firstOffset its first offset, which is its folder's name
 * @param nextOffset the offset after its last
 * @param messages how many messages; fewer than the offsets where some were lost
 * @param firstTimestamp the time of its first record; meaningless without any
 * @param lastTimestamp the time of its last record
 * @param dataEnd the file position after its last record
 */
public record SegmentMetadata(
        long firstOffset, long nextOffset, long messages, long firstTimestamp, long lastTimestamp, long dataEnd) {

    /** A page each for the folder, the summary and Chronicle's table. */
    private static final long OVERHEAD = 3 * Disk.PAGE;

    /** Returns the disk space of a closed segment whose data file has this length. */
    public static long diskBytes(long fileLength) {
        return Disk.wholePages(fileLength) + OVERHEAD;
    }

    /** Returns the length to which the data file is cut at closing. It leaves room for an index after the last record. */
    public long fileLength() {
        return dataEnd + QueueLayout.APPEND_SLACK;
    }

    public long diskBytes() {
        return diskBytes(fileLength());
    }

    public boolean isEmpty() {
        return nextOffset == firstOffset;
    }
}
