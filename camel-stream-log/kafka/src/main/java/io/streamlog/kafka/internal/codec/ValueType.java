package io.streamlog.kafka.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.streamlog.internal.codec.MessageParts;
import io.streamlog.internal.codec.ValueReader;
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
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.zone.ZoneRulesException;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** How a value stands in a record: as text wherever that is exact, so that any client can read it. The names never change. */
@SuppressWarnings("JavaUtilDate") // Date is one of the types that users may store.
final class ValueType {
    static final ValueType BYTES = new ValueType("bytes", byte[].class, text -> text);
    static final ValueType STRING = new ValueType("string", String.class, text -> text);
    /** In the codec of the disk engine. */
    static final ValueType BINARY = new ValueType("binary", Object.class, text -> text);

    private static final ValueType INT = new ValueType("int", Integer.class, Integer::valueOf);
    private static final ValueType LONG = new ValueType("long", Long.class, Long::valueOf);
    private static final List<ValueType> ALL = List.of(
            BYTES,
            STRING,
            BINARY,
            new ValueType("boolean", Boolean.class, Boolean::valueOf),
            new ValueType("byte", Byte.class, Byte::valueOf),
            new ValueType("short", Short.class, Short::valueOf),
            INT,
            LONG,
            new ValueType("float", Float.class, Float::valueOf),
            new ValueType("double", Double.class, Double::valueOf),
            new ValueType("big-integer", BigInteger.class, BigInteger::new),
            new ValueType("big-decimal", BigDecimal.class, BigDecimal::new),
            new ValueType("uuid", UUID.class, UUID::fromString),
            new ValueType("character", Character.class, text -> text.isEmpty() ? ' ' : text.charAt(0)),
            new ValueType("uri", URI.class, URI::create),
            new ValueType("instant", Instant.class, Instant::parse),
            new ValueType("duration", Duration.class, Duration::parse),
            new ValueType("local-date", LocalDate.class, LocalDate::parse),
            new ValueType("local-time", LocalTime.class, LocalTime::parse),
            new ValueType("local-date-time", LocalDateTime.class, LocalDateTime::parse),
            new ValueType("offset-date-time", OffsetDateTime.class, OffsetDateTime::parse),
            new ValueType("zoned-date-time", ZonedDateTime.class, ValueType::zonedDateTime),
            new ValueType("date", Date.class, text -> new Date(millis(text))),
            new ValueType("sql-date", java.sql.Date.class, text -> new java.sql.Date(millis(text))),
            new ValueType("sql-time", Time.class, text -> new Time(millis(text))),
            new ValueType("sql-timestamp", Timestamp.class, text -> Timestamp.from(Instant.parse(text))));

    private static final Map<String, ValueType> BY_NAME =
            ALL.stream().collect(Collectors.toMap(type -> type.name, type -> type));
    private static final Map<Class<?>, ValueType> BY_CLASS =
            ALL.stream().collect(Collectors.toMap(type -> type.javaClass, type -> type));

    final String name;
    private final Class<?> javaClass;
    private final Function<String, Object> parser;

    /** A value's type and bytes. */
    @SuppressWarnings("ArrayRecordComponent") // It only carries them to the record.
    record Encoded(ValueType type, byte[] bytes) {}

    private ValueType(String name, Class<?> javaClass, Function<String, Object> parser) {
        this.name = name;
        this.javaClass = javaClass;
        this.parser = parser;
    }

    /** A type from a later version reads as bytes. */
    static ValueType named(String name) {
        return BY_NAME.getOrDefault(name, BYTES);
    }

    /** Encodes the value of a header, or with none the body. */
    static Encoded encode(Object given, @Nullable String header, long limit) {
        if (given instanceof byte[] bytes) {
            return new Encoded(BYTES, bytes);
        }
        if (given instanceof Long || given instanceof Integer) {
            // The usual numbers, whose text is known to be exact.
            return new Encoded(
                    given instanceof Long ? LONG : INT, given.toString().getBytes(UTF_8));
        }
        if (given instanceof String text && isWellFormed(text)) {
            return new Encoded(STRING, text.getBytes(UTF_8));
        }
        Object value = given instanceof Enum<?> constant
                ? constant.name()
                : given instanceof CharSequence ? given.toString() : given;
        ValueType type = BY_CLASS.getOrDefault(value.getClass(), BINARY);
        if (!type.equals(BINARY)) {
            String text = format(value);
            if (isWellFormed(text) && (type.equals(STRING) || value.equals(type.parse(text)))) {
                return new Encoded(type, text.getBytes(UTF_8));
            }
        }
        return new Encoded(BINARY, MessageParts.encodeValue(value, header, limit));
    }

    /** Returns a copy of the bytes if they are not of this type, as when a relay has changed the value but not its type. */
    Object decode(byte[] bytes) {
        Object value = null;
        if (equals(BINARY)) {
            try {
                value = MessageParts.decodeValue(bytes);
            } catch (ValueReader.Malformed anotherValue) {
                // It is delivered as it is.
            }
        } else if (!equals(BYTES)) {
            String text = textOf(bytes);
            value = text == null || equals(STRING) ? text : parse(text);
        }
        return value != null ? value : bytes.clone();
    }

    /** Returns null unless the bytes are UTF-8. */
    private static @Nullable String textOf(byte[] bytes) {
        String text = new String(bytes, UTF_8);
        return text.indexOf('\uFFFD') < 0 || Arrays.equals(bytes, text.getBytes(UTF_8)) ? text : null;
    }

    /** Returns whether UTF-8 can hold it, which half a surrogate pair it cannot. */
    static boolean isWellFormed(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (Character.isSurrogate(text.charAt(i))) {
                return text.codePoints().noneMatch(point -> Character.getType(point) == Character.SURROGATE);
            }
        }
        return true;
    }

    /** Returns null unless the text is how a value of this type is written. */
    private @Nullable Object parse(String text) {
        try {
            Object value = parser.apply(text);
            // Java 19 changed the digits that it prints for some floating-point numbers, and zones change their rules.
            return value instanceof Double
                            || value instanceof Float
                            || (value instanceof ZonedDateTime && text.endsWith("]"))
                            || format(value).equals(text)
                    ? value
                    : null;
        } catch (IllegalArgumentException | DateTimeException | ArithmeticException anotherType) {
            return null;
        }
    }

    /** The text of a {@link Date} would depend on the time zone. */
    private static String format(Object value) {
        if (value instanceof Timestamp time) {
            return time.toInstant().toString();
        }
        return value instanceof Date date ? Instant.ofEpochMilli(date.getTime()).toString() : value.toString();
    }

    /** As on disk, the instant is kept where the writer's JVM had other rules for the zone, or knew one that this does not. */
    private static ZonedDateTime zonedDateTime(String text) {
        int bracket = text.indexOf('[');
        if (bracket < 0 || !text.endsWith("]")) {
            return OffsetDateTime.parse(text).toZonedDateTime();
        }
        OffsetDateTime time = OffsetDateTime.parse(text.substring(0, bracket));
        try {
            return time.atZoneSameInstant(ZoneId.of(text.substring(bracket + 1, text.length() - 1)));
        } catch (ZoneRulesException unknownZone) {
            return time.toZonedDateTime();
        }
    }

    private static long millis(String instant) {
        return Instant.parse(instant).toEpochMilli();
    }
}
