package io.streamlog.internal.disk.record;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * The layout of a record, which is the payload of one Chronicle document. All numbers are little-endian.
 *
 * <pre>
 *  0  checksum   CRC32C of the record's length and of everything after this field, XOR the segment's salt
 *  4  offset
 * 12  timestamp
 * 20  type
 * 21  flags      a reader that meets one that it does not know needs a newer version
 * 22  content    of a message: key, tagged fields, header count, headers, body
 * </pre>
 *
 * The salt keeps a scan from accepting a record that lies inside a body, or is left over from another file.
 */
public final class RecordFormat {
    public static final int OFFSET_AT = 4;
    static final int TIMESTAMP_AT = 12;
    public static final int TYPE_AT = 20;
    public static final int FLAGS_AT = 21;
    public static final int CONTENT_AT = 22;

    public static final byte MESSAGE = 1;
    /** Replaces the offsets that a repair could not recover, from its own up to the one in its content. */
    public static final byte GAP = 2;
    /** The first record of a segment. It holds the salt, so its own checksum is not salted. */
    public static final byte SEGMENT_HEADER = 3;

    /** The flag of a message that release 0.1.0 would misread. That release refuses any record with a flag. */
    public static final byte EXTENDED = 1;
    /** The flag of each record of an atomic batch but the last. */
    static final byte HAS_NEXT = 2;
    /** The flag of each record of an atomic batch but the first, which tells a seek that it has landed inside one. */
    static final byte HAS_PREVIOUS = 4;

    public static final int KNOWN_FLAGS = EXTENDED | HAS_NEXT | HAS_PREVIOUS;

    private static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private RecordFormat() {}

    public static int getInt(byte[] bytes, int at) {
        return (int) INT.get(bytes, at);
    }

    public static long getLong(byte[] bytes, int at) {
        return (long) LONG.get(bytes, at);
    }

    static void putInt(byte[] bytes, int at, int value) {
        INT.set(bytes, at, value);
    }

    public static void putLong(byte[] bytes, int at, long value) {
        LONG.set(bytes, at, value);
    }
}
