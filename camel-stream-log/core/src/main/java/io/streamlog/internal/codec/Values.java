package io.streamlog.internal.codec;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The types that a body or header value may have, and the byte that marks each on disk. These numbers never change. */
public final class Values {
    static final int MAX_DEPTH = 32;

    static final byte UNSUPPORTED = -1;
    static final byte NULL = 0;
    static final byte BYTES = 1;
    static final byte UTF8 = 2;
    /** A string with an unpaired surrogate, which UTF-8 cannot hold. */
    static final byte UTF16 = 3;

    static final byte BOOLEAN = 4;
    static final byte BYTE = 5;
    static final byte SHORT = 6;
    static final byte INT = 7;
    static final byte LONG = 8;
    static final byte FLOAT = 9;
    static final byte DOUBLE = 10;
    static final byte BIG_INTEGER = 11;
    static final byte BIG_DECIMAL = 12;
    static final byte UUID_VALUE = 13;
    static final byte INSTANT = 14;
    static final byte DATE = 15;
    static final byte LOCAL_DATE = 16;
    static final byte LOCAL_DATE_TIME = 17;
    static final byte OFFSET_DATE_TIME = 18;
    static final byte LIST = 19;
    static final byte MAP = 20;

    // By exact class: a java.sql.Timestamp is a Date, but would come back as another type without its nanoseconds.
    private static final Map<Class<?>, Byte> SCALARS = Map.ofEntries(
            Map.entry(Boolean.class, BOOLEAN),
            Map.entry(Byte.class, BYTE),
            Map.entry(Short.class, SHORT),
            Map.entry(Float.class, FLOAT),
            Map.entry(Double.class, DOUBLE),
            Map.entry(BigInteger.class, BIG_INTEGER),
            Map.entry(BigDecimal.class, BIG_DECIMAL),
            Map.entry(UUID.class, UUID_VALUE),
            Map.entry(Instant.class, INSTANT),
            Map.entry(Date.class, DATE),
            Map.entry(LocalDate.class, LOCAL_DATE),
            Map.entry(LocalDateTime.class, LOCAL_DATE_TIME),
            Map.entry(OffsetDateTime.class, OFFSET_DATE_TIME));

    private Values() {}

    public static boolean isStorable(@Nullable Object value) {
        return isStorable(value, 0);
    }

    static byte typeOf(@Nullable Object value) {
        if (value == null) {
            return NULL;
        } else if (value instanceof String) {
            return UTF8;
        } else if (value instanceof byte[]) {
            return BYTES;
        } else if (value instanceof Long) {
            return LONG;
        } else if (value instanceof Integer) {
            return INT;
        } else if (value instanceof List) {
            return LIST;
        } else if (value instanceof Map) {
            return MAP;
        }
        return SCALARS.getOrDefault(value.getClass(), UNSUPPORTED);
    }

    private static boolean isStorable(@Nullable Object value, int depth) {
        byte type = typeOf(value);
        if (type == LIST && value instanceof List<?> list) {
            return depth < MAX_DEPTH && list.stream().allMatch(item -> isStorable(item, depth + 1));
        }
        if (type == MAP && value instanceof Map<?, ?> map) {
            return depth < MAX_DEPTH
                    && map.entrySet().stream()
                            .allMatch(entry ->
                                    entry.getKey() instanceof String && isStorable(entry.getValue(), depth + 1));
        }
        return type != UNSUPPORTED;
    }
}
