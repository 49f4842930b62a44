package io.streamlog.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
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
import java.util.Base64;
import java.util.Date;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The types that {@code types} names, and how each is spelt. Their labels never change. */
enum ValueType {
    /** Bytes that are readable text, and are shown as such. */
    BYTES(byte[].class),
    BASE64(byte[].class),
    BYTE(Byte.class),
    SHORT(Short.class),
    LONG(Long.class),
    FLOAT(Float.class),
    DOUBLE(Double.class),
    BIG_INTEGER(BigInteger.class),
    BIG_DECIMAL(BigDecimal.class),
    UUID(java.util.UUID.class),
    INSTANT(Instant.class),
    DATE(Date.class),
    LOCAL_DATE(LocalDate.class),
    LOCAL_DATE_TIME(LocalDateTime.class),
    OFFSET_DATE_TIME(OffsetDateTime.class),
    ZONED_DATE_TIME(ZonedDateTime.class),
    LOCAL_TIME(LocalTime.class),
    DURATION(Duration.class),
    // These three are written as instants: their own toString depends on the JVM's time zone.
    SQL_TIMESTAMP(Timestamp.class),
    SQL_DATE(java.sql.Date.class),
    SQL_TIME(Time.class),
    CHARACTER(Character.class),
    URI(java.net.URI.class);

    /** JavaScript and jq hold numbers as doubles, and would round anything larger. */
    private static final long LARGEST_EXACT = (1L << 53) - 1;

    private static final ValueType[] ALL = values();

    private final Class<?> javaType;
    private final String label = name().toLowerCase(Locale.ROOT).replace('_', '-');

    ValueType(Class<?> javaType) {
        this.javaType = javaType;
    }

    /** Returns the type of a value that JSON has no type for. */
    static ValueType of(Object value) {
        if (value instanceof byte[] bytes) {
            return isReadable(bytes) ? BYTES : BASE64;
        }
        for (ValueType type : ALL) {
            if (type.javaType == value.getClass()) {
                return type;
            }
        }
        throw new IllegalArgumentException("A " + value.getClass().getName() + " cannot be part of a message.");
    }

    static @Nullable ValueType labelled(String label) {
        for (ValueType type : ALL) {
            if (type.label.equalsIgnoreCase(label.strip())) {
                return type;
            }
        }
        return null;
    }

    static String labels() {
        return Arrays.stream(ALL).map(ValueType::label).collect(Collectors.joining(", "));
    }

    String label() {
        return label;
    }

    /** Returns whether the spelling is a JSON number that every tool reads exactly; otherwise it goes in a string. */
    boolean isExactNumber(Object value) {
        return switch (this) {
            case BYTE, SHORT -> true;
            case LONG -> (Long) value >= -LARGEST_EXACT && (Long) value <= LARGEST_EXACT;
            case FLOAT, DOUBLE -> Double.isFinite(((Number) value).doubleValue());
            default -> false;
        };
    }

    @SuppressWarnings("JavaUtilDate") // Date is one of the types that a message may hold.
    String spell(Object value) {
        return switch (this) {
            case BYTES -> new String((byte[]) value, UTF_8);
            case BASE64 -> Base64.getEncoder().encodeToString((byte[]) value);
            case DATE, SQL_DATE, SQL_TIME ->
                Instant.ofEpochMilli(((Date) value).getTime()).toString();
            case SQL_TIMESTAMP -> ((Timestamp) value).toInstant().toString();
            default -> value.toString();
        };
    }

    /** Reads what {@link #spell} wrote; throws an unchecked exception of the JDK's for anything else. */
    Object parse(String text) {
        return switch (this) {
            case BYTES -> text.getBytes(UTF_8);
            case BASE64 -> Base64.getDecoder().decode(text);
            case BYTE -> Byte.valueOf(text);
            case SHORT -> Short.valueOf(text);
            case LONG -> Long.valueOf(text);
            case FLOAT -> withinRange(text, Float::valueOf);
            case DOUBLE -> withinRange(text, Double::valueOf);
            case BIG_INTEGER -> new BigInteger(text);
            case BIG_DECIMAL -> new BigDecimal(text);
            case UUID -> wholeUuid(text);
            case INSTANT -> Instant.parse(text);
            case DATE -> Date.from(Instant.parse(text));
            case LOCAL_DATE -> LocalDate.parse(text);
            case LOCAL_DATE_TIME -> LocalDateTime.parse(text);
            case OFFSET_DATE_TIME -> OffsetDateTime.parse(text);
            case ZONED_DATE_TIME -> ZonedDateTime.parse(text);
            case LOCAL_TIME -> LocalTime.parse(text);
            case DURATION -> Duration.parse(text);
            case SQL_TIMESTAMP -> timestamp(Instant.parse(text));
            case SQL_DATE -> new java.sql.Date(Instant.parse(text).toEpochMilli());
            case SQL_TIME -> new Time(Instant.parse(text).toEpochMilli());
            case CHARACTER -> onlyCharacter(text);
            case URI -> java.net.URI.create(text);
        };
    }

    /** {@link Timestamp#from} overflows silently on JDK 17. */
    @SuppressWarnings("JavaInstantGetSecondsGetNano") // setNanos replaces the whole fraction of the second.
    private static Timestamp timestamp(Instant time) {
        Timestamp timestamp = new Timestamp(time.toEpochMilli());
        timestamp.setNanos(time.getNano());
        return timestamp;
    }

    private static Character onlyCharacter(String text) {
        if (text.length() != 1) {
            throw new IllegalArgumentException("not one character");
        }
        return text.charAt(0);
    }

    private static Number withinRange(String text, Function<String, Number> parser) {
        Number number = parser.apply(text);
        if (Double.isInfinite(number.doubleValue()) && !text.endsWith("Infinity")) {
            throw new NumberFormatException("out of range");
        }
        return number;
    }

    /** The JDK pads short groups, which would turn a truncated value into another. */
    private static Object wholeUuid(String text) {
        java.util.UUID uuid = java.util.UUID.fromString(text);
        if (!uuid.toString().equalsIgnoreCase(text)) {
            throw new IllegalArgumentException("incomplete");
        }
        return uuid;
    }

    private static boolean isReadable(byte[] bytes) {
        boolean ascii = true;
        for (byte b : bytes) {
            if (b >= 0 && b < ' ' && b != '\t' && b != '\n' && b != '\r') {
                return false;
            }
            ascii &= b >= 0;
        }
        try {
            return ascii || UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).hasRemaining();
        } catch (CharacterCodingException e) {
            return false;
        }
    }
}
