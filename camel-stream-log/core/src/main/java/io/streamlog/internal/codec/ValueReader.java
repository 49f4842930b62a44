package io.streamlog.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.zone.ZoneRulesException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Decodes what {@link ValueWriter} wrote. Any other input throws {@link Malformed}, and allocates memory only in
 * proportion to its length. Not thread-safe.
 */
public final class ValueReader {
    private final byte[] bytes;
    private final int end;
    private int at;

    public ValueReader(byte[] bytes, int start, int end) {
        this.bytes = bytes;
        this.at = start;
        this.end = end;
    }

    @Nullable
    Object readValue() {
        try {
            return readValue(0);
        } catch (DateTimeException | ArithmeticException | IllegalArgumentException e) {
            throw new Malformed("a number, time or URI is invalid");
        }
    }

    @Nullable
    String readOptionalString() {
        byte type = readByte();
        return type == Values.NULL ? null : readString(type);
    }

    public String readString() {
        return readString(readByte());
    }

    public long readNumber() {
        long zigzag = 0;
        for (int shift = 0; shift < 64; shift += 7) {
            byte next = readByte();
            zigzag |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return (zigzag >>> 1) ^ -(zigzag & 1);
            }
        }
        throw new Malformed("a number does not end");
    }

    /** Reads a count of things that take at least a byte each. */
    int readCount() {
        long count = readNumber();
        if (count < 0 || count > end - at) {
            throw new Malformed("a length runs past the end");
        }
        return (int) count;
    }

    /** Moves past a length and that many bytes, and returns a reader of them, or null if there are none. */
    @Nullable
    ValueReader readBlock() {
        int length = readCount();
        at += length;
        return length == 0 ? null : new ValueReader(bytes, at - length, at);
    }

    int position() {
        return at;
    }

    /** Returns a copy of what has been read since a {@link #position}. */
    byte[] bytesSince(int start) {
        return Arrays.copyOfRange(bytes, start, at);
    }

    /** Moves past these bytes if they come next, and returns whether they did. */
    boolean skipIfNext(byte[] expected) {
        int length = expected.length;
        boolean next = length <= end - at && Arrays.equals(bytes, at, at + length, expected, 0, length);
        at += next ? length : 0;
        return next;
    }

    boolean hasMore() {
        return at < end;
    }

    @SuppressWarnings("JavaUtilDate") // Date is one of the types that users may store.
    private @Nullable Object readValue(int depth) {
        byte type = readByte();
        return switch (type) {
            case Values.NULL -> null;
            case Values.BYTES -> readBytes();
            case Values.UTF8, Values.UTF16 -> readString(type);
            case Values.BOOLEAN -> readNumber() != 0;
            case Values.BYTE -> (byte) readNumber();
            case Values.SHORT -> (short) readNumber();
            case Values.INT -> (int) readNumber();
            case Values.LONG -> readNumber();
            case Values.FLOAT -> Float.intBitsToFloat((int) readNumber());
            case Values.DOUBLE -> Double.longBitsToDouble(readNumber());
            case Values.BIG_INTEGER -> new BigInteger(readBytes());
            case Values.BIG_DECIMAL -> new BigDecimal(new BigInteger(readBytes()), (int) readNumber());
            case Values.UUID_VALUE -> new UUID(readNumber(), readNumber());
            case Values.INSTANT -> Instant.ofEpochSecond(readNumber(), readNumber());
            case Values.DATE -> new Date(readNumber());
            case Values.LOCAL_DATE -> LocalDate.ofEpochDay(readNumber());
            case Values.LOCAL_DATE_TIME -> readDateTime();
            case Values.OFFSET_DATE_TIME -> readDateTime().atOffset(ZoneOffset.ofTotalSeconds((int) readNumber()));
            case Values.LIST -> readList(deeper(depth));
            case Values.MAP -> readMap(deeper(depth));
            default -> readExtended(type);
        };
    }

    private Object readExtended(byte type) {
        return switch (type) {
            case Values.SQL_TIMESTAMP -> {
                Timestamp time = new Timestamp(readNumber());
                time.setNanos((int) readNumber());
                yield time;
            }
            case Values.SQL_DATE -> new java.sql.Date(readNumber());
            case Values.SQL_TIME -> new Time(readNumber());
            case Values.ZONED_DATE_TIME -> readZonedDateTime();
            case Values.LOCAL_TIME -> LocalTime.ofNanoOfDay(readNumber());
            case Values.DURATION -> Duration.ofSeconds(readNumber(), readNumber());
            case Values.CHARACTER -> (char) readNumber();
            case Values.URI_VALUE -> URI.create(readString());
            default -> throw new Malformed("a value has the unknown type " + type);
        };
    }

    private ZonedDateTime readZonedDateTime() {
        LocalDateTime local = readDateTime();
        ZoneOffset offset = ZoneOffset.ofTotalSeconds((int) readNumber());
        try {
            return ZonedDateTime.ofInstant(local, offset, ZoneId.of(readString()));
        } catch (ZoneRulesException e) {
            // The writer's JVM knew a zone that this one does not. That is not damage, which a repair would drop.
            return local.atZone(offset);
        }
    }

    private LocalDateTime readDateTime() {
        return LocalDate.ofEpochDay(readNumber()).atTime(LocalTime.ofNanoOfDay(readNumber()));
    }

    private List<@Nullable Object> readList(int depth) {
        List<@Nullable Object> list = new ArrayList<>();
        for (int left = readCount(); left > 0; left--) {
            list.add(readValue(depth));
        }
        return list;
    }

    private Map<String, @Nullable Object> readMap(int depth) {
        Map<String, @Nullable Object> map = new LinkedHashMap<>();
        for (int left = readCount(); left > 0; left--) {
            map.put(readString(), readValue(depth));
        }
        return map;
    }

    private static int deeper(int depth) {
        if (depth == Values.MAX_DEPTH) {
            throw new Malformed("values are nested too deeply");
        }
        return depth + 1;
    }

    private String readString(byte type) {
        int length = readCount();
        if (type == Values.UTF8) {
            at += length;
            return new String(bytes, at - length, length, UTF_8);
        }
        if (type != Values.UTF16) {
            throw new Malformed("a name is not a string");
        }
        char[] chars = new char[length];
        for (int i = 0; i < length; i++) {
            chars[i] = (char) readNumber();
        }
        return new String(chars);
    }

    byte[] readBytes() {
        int length = readCount();
        at += length;
        return Arrays.copyOfRange(bytes, at - length, at);
    }

    private byte readByte() {
        if (at >= end) {
            throw new Malformed("a value runs past the end");
        }
        return bytes[at++];
    }

    /** The input is not what {@link ValueWriter} writes. */
    public static final class Malformed extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Malformed(String problem) {
            super(problem);
        }
    }
}
