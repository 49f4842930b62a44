package io.streamlog.internal.disk.record;

import static io.streamlog.internal.disk.record.RecordFormat.CONTENT_AT;

import io.streamlog.internal.codec.DedupIds;
import io.streamlog.internal.codec.EncodedMessage;
import java.util.Arrays;
import java.util.zip.CRC32C;

/**
 * A record ready to append, except for the offset, timestamp and checksum that {@link #stamp} adds under the append lock.
 * It is a head and a tail, so that a body goes from the sender's array to the file in one copy.
 */
public final class NewRecord {
    private final byte[] head;
    private final int headLength;
    private final byte[] tail;
    private final DedupIds dedupIds;

    private NewRecord(byte type, byte flags, byte[] head, int headLength, byte[] tail) {
        this(type, flags, head, headLength, tail, DedupIds.NONE);
    }

    private NewRecord(byte type, byte flags, byte[] head, int headLength, byte[] tail, DedupIds dedupIds) {
        this.dedupIds = dedupIds;
        this.head = head;
        this.headLength = headLength;
        this.tail = tail;
        head[RecordFormat.TYPE_AT] = type;
        head[RecordFormat.FLAGS_AT] = flags;
    }

    /** Takes over a message that was encoded with room for the fields before {@link RecordFormat#CONTENT_AT}. */
    public static NewRecord of(EncodedMessage encoded) {
        byte flags = encoded.isExtended() ? RecordFormat.EXTENDED : 0;
        return new NewRecord(
                RecordFormat.MESSAGE, flags, encoded.head(), encoded.headLength(), encoded.tail(), encoded.dedupIds());
    }

    /** Returns the record that replaces lost offsets, from the one it is stamped with up to {@code until}. */
    public static NewRecord gap(long until) {
        byte[] content = new byte[Long.BYTES];
        RecordFormat.putLong(content, 0, until);
        return of(RecordFormat.GAP, content);
    }

    public static NewRecord of(byte type, byte[] content) {
        return new NewRecord(type, (byte) 0, new byte[CONTENT_AT], CONTENT_AT, content);
    }

    /** Returns a copy of a stored record's type, flags and content, to append to another segment. */
    public static NewRecord copyOf(RecordView record) {
        byte[] content = Arrays.copyOfRange(record.bytes(), record.contentStart(), record.end());
        return new NewRecord(record.type(), record.flags(), new byte[CONTENT_AT], CONTENT_AT, content);
    }

    /** Sets the record's place in an atomic batch. */
    public void link(boolean hasPrevious, boolean hasNext) {
        int others = head[RecordFormat.FLAGS_AT] & ~(RecordFormat.HAS_PREVIOUS | RecordFormat.HAS_NEXT);
        head[RecordFormat.FLAGS_AT] =
                (byte) (others | (hasPrevious ? RecordFormat.HAS_PREVIOUS : 0) | (hasNext ? RecordFormat.HAS_NEXT : 0));
    }

    public void stamp(long offset, long timestamp, int salt) {
        RecordFormat.putInt(head, 0, length());
        RecordFormat.putLong(head, RecordFormat.OFFSET_AT, offset);
        RecordFormat.putLong(head, RecordFormat.TIMESTAMP_AT, timestamp);
        CRC32C crc = new CRC32C();
        crc.update(head, 0, headLength);
        crc.update(tail, 0, tail.length);
        RecordFormat.putInt(head, 0, (int) crc.getValue() ^ salt);
    }

    /** Returns the sender's ids for a message that is being sent; none for a copy of a stored one. */
    public DedupIds dedupIds() {
        return dedupIds;
    }

    public int length() {
        return headLength + tail.length;
    }

    public byte[] head() {
        return head;
    }

    public int headLength() {
        return headLength;
    }

    public byte[] tail() {
        return tail;
    }
}
