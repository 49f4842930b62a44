package io.streamlog.internal.disk.segment;

/**
 * What compaction has established about a packed segment.
 *
 * @param compactedUntil no message in the segment has a newer one with its key below this offset
 * @param purgedUntil the offset after the newest tombstone ever removed from its range, or 0; after a repair it may be higher
 * @param tombstoneOffset the offset of the oldest tombstone left, or {@link Long#MAX_VALUE}
 * @param tombstoneTimestamp the time of that tombstone
 * @param contentBytes the uncompressed length of the records left
 */
public record CompactionMark(
        long compactedUntil, long purgedUntil, long tombstoneOffset, long tombstoneTimestamp, long contentBytes) {
    public static final CompactionMark NONE = new CompactionMark(0, 0, Long.MAX_VALUE, Long.MAX_VALUE, 0);

    /** Returns what stands in for a mark that damage has taken. Any hole below the offset may have been a tombstone. */
    static CompactionMark lost(long holesUntil) {
        return new CompactionMark(0, holesUntil, NONE.tombstoneOffset, NONE.tombstoneTimestamp, 0);
    }

    /** Returns this mark for a segment whose later timestamps have been lowered to {@code latest}. */
    public CompactionMark notAfter(long latest) {
        long oldest =
                tombstoneOffset == NONE.tombstoneOffset ? tombstoneTimestamp : Math.min(tombstoneTimestamp, latest);
        return new CompactionMark(compactedUntil, purgedUntil, tombstoneOffset, oldest, contentBytes);
    }
}
