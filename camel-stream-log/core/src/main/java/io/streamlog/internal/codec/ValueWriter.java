package io.streamlog.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.streamlog.internal.text.Text;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.SQLXML;
import java.sql.Struct;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.Date;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Encodes typed values into a growing array. A value is its type byte and then its parts; integers and lengths are
 * zigzag varints. {@link ValueReader} is the inverse. Not thread-safe.
 */
public final class ValueWriter {
    private static final byte[] NOTHING = {};
    /** The most bytes that an {@code int} takes as a varint. */
    static final int BLOCK_LENGTH_BYTES = 5;

    private final long limit;
    private byte[] bytes;
    private int size;
    private boolean usedExtendedType;

    /**
     * @param start how many bytes to leave free at the front
     * @param limit the size beyond which writing throws {@link TooLarge}, before any memory is spent on it
     */
    public ValueWriter(int start, long limit) {
        this(new byte[start + 160], start, limit);
    }

    /** Goes on after the first {@code size} bytes of an array, which it takes over. */
    ValueWriter(byte[] bytes, int size, long limit) {
        this.bytes = bytes;
        this.size = size;
        this.limit = limit;
    }

    public byte[] array() {
        return bytes;
    }

    public int size() {
        return size;
    }

    boolean usedExtendedType() {
        return usedExtendedType;
    }

    /** Leaves room for the length of what is written next, and returns the position to pass to {@link #endBlock}. */
    int beginBlock() {
        makeRoom(BLOCK_LENGTH_BYTES);
        size += BLOCK_LENGTH_BYTES;
        return size;
    }

    /** Fills in a block's length, as a varint padded to a fixed width so that the block need not be moved. */
    void endBlock(int start) {
        long rest = (long) (size - start) << 1;
        for (int at = start - BLOCK_LENGTH_BYTES; at < start; at++) {
            bytes[at] = (byte) (at < start - 1 ? rest | 0x80 : rest);
            rest >>>= 7;
        }
    }

    public void writeValue(@Nullable Object value) {
        writeValue(value, 0);
    }

    /** Writes the last value. The bytes of a string or {@code byte[]} are returned instead, to save copying them. */
    byte[] writeLastValue(@Nullable Object value) {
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
            if (type == Values.UTF8) {
                writeString(value instanceof Enum<?> constant ? constant.name() : value.toString());
            } else {
                writeByte(type);
                writeParts(type, value, depth);
            }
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
            case Values.LIST -> writeList(Values.elementsOf(value), deeper(depth));
            case Values.MAP -> writeMap((Map<?, ?>) value, deeper(depth));
            default -> writeExtendedParts(type, value);
        }
    }

    @SuppressWarnings("JavaUtilDate") // The java.sql types extend Date.
    private void writeExtendedParts(byte type, Object value) {
        usedExtendedType = true;
        switch (type) {
            case Values.SQL_TIMESTAMP -> {
                writeNumber(((Timestamp) value).getTime());
                writeNumber(((Timestamp) value).getNanos());
            }
            case Values.SQL_DATE, Values.SQL_TIME -> writeNumber(((Date) value).getTime());
            case Values.ZONED_DATE_TIME -> {
                ZonedDateTime time = (ZonedDateTime) value;
                writeDateTime(time.toLocalDateTime());
                writeNumber(time.getOffset().getTotalSeconds());
                writeString(time.getZone().getId());
            }
            case Values.LOCAL_TIME -> writeNumber(((LocalTime) value).toNanoOfDay());
            case Values.DURATION -> {
                Duration duration = (Duration) value;
                writeNumber(duration.getSeconds());
                writeNumber(duration.getNano());
            }
            case Values.CHARACTER -> writeNumber((Character) value);
            case Values.URI_VALUE -> writeString(value.toString());
            default -> throw new Unstorable("is " + describe(value));
        }
    }

    /** Users know a JDBC value by its interface, not by the driver's class. */
    private static String describe(Object value) {
        if (value.getClass().isArray()) {
            return "an array of " + value.getClass().getComponentType().getTypeName();
        }
        String name = value.getClass().getTypeName();
        return "a "
                + Stream.of(Blob.class, Clob.class, java.sql.Array.class, SQLXML.class, Struct.class)
                        .filter(type -> type.isInstance(value))
                        .findFirst()
                        .map(type -> type.getName() + " (" + name + ")")
                        .orElse(name);
    }

    private void writeDateTime(LocalDateTime time) {
        writeNumber(time.toLocalDate().toEpochDay());
        writeNumber(time.toLocalTime().toNanoOfDay());
    }

    // Lists and maps are copied first: if another thread changed one, its count would disagree with its elements.
    private void writeList(@Nullable Object[] items, int depth) {
        writeNumber(items.length);
        for (int i = 0; i < items.length; i++) {
            try {
                writeValue(items[i], depth);
            } catch (Unstorable e) {
                throw e.under("[" + i + "]");
            }
        }
    }

    private void writeMap(Map<?, ?> map, int depth) {
        Map.Entry<?, ?>[] entries = map.entrySet().toArray(new Map.Entry<?, ?>[0]);
        writeNumber(entries.length);
        for (Map.Entry<?, ?> entry : entries) {
            if (!(entry.getKey() instanceof String name)) {
                throw new Unstorable("is a map with a key that is "
                        + (entry.getKey() == null ? "null" : describe(entry.getKey())) + " instead of a String");
            }
            writeString(name);
            try {
                writeValue(entry.getValue(), depth);
            } catch (Unstorable e) {
                throw e.underKey(name);
            }
        }
    }

    private static int deeper(int depth) {
        if (depth == Values.MAX_DEPTH) {
            throw new Unstorable("is a list or map nested more than " + Values.MAX_DEPTH + " deep");
        }
        return depth + 1;
    }

    private void writeString(String text) {
        checkRoom(text.length());
        if (isWellFormed(text)) {
            writeByte(Values.UTF8);
            writeBytes(text.getBytes(UTF_8));
        } else {
            writeByte(Values.UTF16);
            writeNumber(text.length());
            text.chars().forEach(this::writeNumber);
        }
    }

    private static boolean isWellFormed(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (Character.isSurrogate(text.charAt(i))) {
                return text.codePoints().noneMatch(point -> Character.getType(point) == Character.SURROGATE);
            }
        }
        return true;
    }

    void writeBytes(byte[] source) {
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

    /** A value has no encoding. The message completes a sentence whose subject is the {@link #path}. */
    static final class Unstorable extends RuntimeException {
        private static final long serialVersionUID = 1L;
        private String path = "";

        Unstorable(String predicate) {
            super(predicate);
        }

        /** Puts a step in front of the path. The path is built while unwinding, so that it costs nothing until then. */
        Unstorable under(String step) {
            path = step + path;
            return this;
        }

        Unstorable underKey(String key) {
            return under(key.matches("[\\w-]{1,64}") ? "." + key : "[" + Text.quote(key) + "]");
        }

        String path() {
            return path;
        }
    }

    /** The limit would be exceeded. */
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
