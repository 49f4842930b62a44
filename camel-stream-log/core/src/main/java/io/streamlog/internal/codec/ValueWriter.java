package io.streamlog.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Encodes typed values into a growing array. A value is its type byte and then its parts; integers and lengths are
 * zigzag varints. {@link ValueReader} is the inverse. Not thread-safe.
 */
public final class ValueWriter {
    private static final byte[] NOTHING = {};
    /** The longest length that takes one byte. */
    private static final int SHORT_TEXT = 63;

    private final long limit;
    private byte[] bytes;
    private int size;

    /**
     * @param start how many bytes to leave free at the front
     * @param limit the size beyond which writing throws {@link TooLarge}, before any memory is spent on it
     */
    public ValueWriter(int start, long limit) {
        this.bytes = new byte[start + 160];
        this.size = start;
        this.limit = limit;
    }

    public byte[] array() {
        return bytes;
    }

    public int size() {
        return size;
    }

    public void writeValue(@Nullable Object value) {
        writeValue(value, 0);
    }

    /** Writes a final value, except for the bulk of a string or array, which is returned so that it is never copied. */
    public byte[] writeLastValue(@Nullable Object value) {
        byte[] bulk;
        if (value instanceof byte[] array) {
            writeByte(Values.BYTES);
            bulk = array;
        } else if (value instanceof String text && isWellFormed(text)) {
            checkRoom(text.length());
            writeByte(Values.UTF8);
            bulk = text.getBytes(UTF_8);
        } else {
            writeValue(value);
            return NOTHING;
        }
        writeNumber(bulk.length);
        checkRoom(bulk.length);
        return bulk;
    }

    public void writeNumber(long number) {
        long rest = (number << 1) ^ (number >> 63);
        while ((rest & ~0x7FL) != 0) {
            writeByte((byte) (rest | 0x80));
            rest >>>= 7;
        }
        writeByte((byte) rest);
    }

    private void writeValue(@Nullable Object value, int depth) {
        if (value == null) {
            writeByte(Values.NULL);
        } else if (value instanceof String text) {
            writeString(text);
        } else {
            byte type = Values.typeOf(value);
            writeByte(type);
            writeParts(type, value, depth);
        }
    }

    @SuppressWarnings("JavaUtilDate") // Date is one of the types that users may store.
    private void writeParts(byte type, Object value, int depth) {
        switch (type) {
            case Values.BYTES -> writeBytes((byte[]) value);
            case Values.BOOLEAN -> writeNumber((Boolean) value ? 1 : 0);
            case Values.BYTE, Values.SHORT, Values.INT, Values.LONG -> writeNumber(((Number) value).longValue());
            case Values.FLOAT -> writeNumber(Float.floatToRawIntBits((Float) value));
            case Values.DOUBLE -> writeNumber(Double.doubleToRawLongBits((Double) value));
            case Values.BIG_INTEGER -> writeBytes(((BigInteger) value).toByteArray());
            case Values.BIG_DECIMAL -> {
                writeBytes(((BigDecimal) value).unscaledValue().toByteArray());
                writeNumber(((BigDecimal) value).scale());
            }
            case Values.UUID_VALUE -> {
                writeNumber(((UUID) value).getMostSignificantBits());
                writeNumber(((UUID) value).getLeastSignificantBits());
            }
            case Values.INSTANT -> {
                Instant time = (Instant) value;
                writeNumber(time.getEpochSecond());
                writeNumber(time.getNano());
            }
            case Values.DATE -> writeNumber(((Date) value).getTime());
            case Values.LOCAL_DATE -> writeNumber(((LocalDate) value).toEpochDay());
            case Values.LOCAL_DATE_TIME -> writeDateTime((LocalDateTime) value);
            case Values.OFFSET_DATE_TIME -> {
                writeDateTime(((OffsetDateTime) value).toLocalDateTime());
                writeNumber(((OffsetDateTime) value).getOffset().getTotalSeconds());
            }
            case Values.LIST -> writeList((List<?>) value, deeper(depth));
            case Values.MAP -> writeMap((Map<?, ?>) value, deeper(depth));
            default -> throw new Unstorable("holds a " + value.getClass().getName());
        }
    }

    private void writeDateTime(LocalDateTime time) {
        writeNumber(time.toLocalDate().toEpochDay());
        writeNumber(time.toLocalTime().toNanoOfDay());
    }

    // Both collections are copied first: a count that disagreed with the items would store an unreadable record.
    private void writeList(List<?> list, int depth) {
        Object[] items = list.toArray();
        writeNumber(items.length);
        for (Object item : items) {
            writeValue(item, depth);
        }
    }

    private void writeMap(Map<?, ?> map, int depth) {
        Map.Entry<?, ?>[] entries = map.entrySet().toArray(new Map.Entry<?, ?>[0]);
        writeNumber(entries.length);
        for (Map.Entry<?, ?> entry : entries) {
            if (!(entry.getKey() instanceof String name)) {
                throw new Unstorable("holds a map with a key that is not a string");
            }
            writeString(name);
            writeValue(entry.getValue(), depth);
        }
    }

    private static int deeper(int depth) {
        if (depth == Values.MAX_DEPTH) {
            throw new Unstorable("nests lists and maps more than " + Values.MAX_DEPTH + " deep");
        }
        return depth + 1;
    }

    private void writeString(String text) {
        checkRoom(text.length());
        if (text.length() <= SHORT_TEXT && tryWriteAscii(text)) {
            return;
        }
        if (isWellFormed(text)) {
            writeByte(Values.UTF8);
            writeBytes(text.getBytes(UTF_8));
        } else {
            writeByte(Values.UTF16);
            writeNumber(text.length());
            text.chars().forEach(this::writeNumber);
        }
    }

    /** Names and most header values are short and ASCII, and need no array of their own. */
    private boolean tryWriteAscii(String text) {
        int length = text.length();
        makeRoom(2 + length);
        int start = size + 2;
        int seen = 0;
        for (int i = 0; i < length; i++) {
            char next = text.charAt(i);
            seen |= next;
            bytes[start + i] = (byte) next;
        }
        if (seen >= 0x80) {
            return false;
        }
        bytes[size] = Values.UTF8;
        bytes[size + 1] = (byte) (length << 1);
        size = start + length;
        return true;
    }

    private static boolean isWellFormed(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (Character.isSurrogate(text.charAt(i))) {
                return text.codePoints().noneMatch(point -> Character.getType(point) == Character.SURROGATE);
            }
        }
        return true;
    }

    private void writeBytes(byte[] source) {
        writeNumber(source.length);
        makeRoom(source.length);
        System.arraycopy(source, 0, bytes, size, source.length);
        size += source.length;
    }

    private void writeByte(byte value) {
        makeRoom(1);
        bytes[size++] = value;
    }

    private void makeRoom(int more) {
        if (more > bytes.length - size) {
            checkRoom(more);
            bytes = Arrays.copyOf(bytes, (int) Math.min(limit, Math.max(2L * size, (long) size + more + 64)));
        }
    }

    private void checkRoom(int more) {
        if ((long) size + more > limit) {
            throw new TooLarge((long) size + more);
        }
    }

    /** A value has no encoding. The message completes a sentence about its owner. */
    public static final class Unstorable extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Unstorable(String predicate) {
            super(predicate);
        }
    }

    /** The limit would be passed. */
    public static final class TooLarge extends RuntimeException {
        private static final long serialVersionUID = 1L;
        private final long leastSize;

        TooLarge(long leastSize) {
            this.leastSize = leastSize;
        }

        public long leastSize() {
            return leastSize;
        }
    }
}
