package io.streamlog.internal.disk.dedup;

import io.streamlog.internal.codec.DedupHash;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * One id in the journal. Entries are in the order of their {@link #rank}, and their {@code storedAt} never falls.
 *
 * <pre>
 *  0  checksum   CRC32C of the rest, XOR the low 32 bits of the entry's number
 *  4  count * 2, plus 1 for a batch's id
 *  8  hash, high and low half
 * 24  offset
 * 32  timestamp
 * 40  stored at
 * </pre>
 *
 * @param hash the id
 * @param offset that of the first message that was stored under it
 * @param count how many messages were; 0 in a tombstone, which matches no id
 * @param isBatch whether it is a batch's id
 * @param timestamp that of the first message
 * @param storedAt the {@link WindowClock}'s time when it was stored
 */
record DedupEntry(DedupHash hash, long offset, int count, boolean isBatch, long timestamp, long storedAt) {
    static final int BYTES = 48;

    /** Returns the highest rank that an id of the messages below an offset can have. */
    static long rankBelow(long offset) {
        return 2 * offset + 1;
    }

    /** Returns a tombstone that takes a place in the order. */
    static DedupEntry tombstone(long rank, long storedAt) {
        return new DedupEntry(new DedupHash(0, 0), rank >> 1, 0, (rank & 1) != 0, Long.MIN_VALUE, storedAt);
    }

    /** Returns the entry with this number from a little-endian buffer, or null unless it is intact. */
    @SuppressWarnings("ByteBufferBackingArray") // Callers wrap a whole array.
    static @Nullable DedupEntry read(ByteBuffer bytes, int at, long number) {
        if (at + BYTES > bytes.limit() || bytes.getInt(at) != checksum(bytes.array(), at, number)) {
            return null;
        }
        int countAndKind = bytes.getInt(at + 4);
        // Reserved zeros have a valid checksum for one number in four billion, and then read as a tombstone.
        return new DedupEntry(
                new DedupHash(bytes.getLong(at + 8), bytes.getLong(at + 16)),
                bytes.getLong(at + 24),
                countAndKind >>> 1,
                (countAndKind & 1) != 0,
                bytes.getLong(at + 32),
                bytes.getLong(at + 40));
    }

    /** Returns the offset after its last message. */
    long end() {
        return offset + count;
    }

    /** Ids are ordered by their last message, and a batch's comes after those of its messages. */
    long rank() {
        return 2 * end() + (isBatch ? 1 : 0);
    }

    boolean isTombstone() {
        return count == 0;
    }

    DedupEntry withTimestamp(long changed) {
        return new DedupEntry(hash, offset, count, isBatch, changed, storedAt);
    }

    DedupEntry withCount(int changed) {
        return new DedupEntry(hash, offset, changed, isBatch, timestamp, storedAt);
    }

    @SuppressWarnings("ByteBufferBackingArray") // Callers wrap a whole array.
    void write(ByteBuffer bytes, int at, long number) {
        bytes.putInt(at + 4, count << 1 | (isBatch ? 1 : 0))
                .putLong(at + 8, hash.high())
                .putLong(at + 16, hash.low())
                .putLong(at + 24, offset)
                .putLong(at + 32, timestamp)
                .putLong(at + 40, storedAt)
                .putInt(at, checksum(bytes.array(), at, number));
    }

    private static int checksum(byte[] bytes, int at, long number) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, at + Integer.BYTES, BYTES - Integer.BYTES);
        return (int) crc.getValue() ^ (int) number;
    }
}
