package io.streamlog.internal.codec;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.Collection;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The types that a body or header value may have, and the byte that marks each on disk. These numbers never change. */
public final class Values {
    static final int MAX_DEPTH = 32;

    private static final byte UNSUPPORTED = -1;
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

    // Release 0.1.0 knows none of the following types: see EncodedMessage.isExtended.
    static final byte SQL_TIMESTAMP = 21;
    static final byte SQL_DATE = 22;
    static final byte SQL_TIME = 23;
    static final byte ZONED_DATE_TIME = 24;
    static final byte LOCAL_TIME = 25;
    static final byte DURATION = 26;
    static final byte CHARACTER = 27;
    static final byte URI_VALUE = 28;

    // By exact class: a subclass would come back as another type, without the fields that it adds.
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
            Map.entry(OffsetDateTime.class, OFFSET_DATE_TIME),
            Map.entry(Timestamp.class, SQL_TIMESTAMP),
            Map.entry(java.sql.Date.class, SQL_DATE),
            Map.entry(Time.class, SQL_TIME),
            Map.entry(ZonedDateTime.class, ZONED_DATE_TIME),
            Map.entry(LocalTime.class, LOCAL_TIME),
            Map.entry(Duration.class, DURATION),
            Map.entry(Character.class, CHARACTER),
            Map.entry(URI.class, URI_VALUE));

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
        Byte scalar = SCALARS.get(value.getClass());
        if (scalar != null) {
            return scalar;
        } else if (value instanceof CharSequence || value instanceof Enum) {
            return UTF8;
        }
        return value instanceof Set || value instanceof Object[] ? LIST : UNSUPPORTED;
    }

    /** Returns the elements of a value of type {@link #LIST}. */
    static @Nullable Object[] elementsOf(Object value) {
        return value instanceof Object[] array ? array : ((Collection<?>) value).toArray();
    }

    private static boolean isStorable(@Nullable Object value, int depth) {
        byte type = typeOf(value);
        if (type == LIST && value != null) {
            return depth < MAX_DEPTH && Arrays.stream(elementsOf(value)).allMatch(item -> isStorable(item, depth + 1));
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
