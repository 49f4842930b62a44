package io.streamlog.kafka.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.streamlog.Attachment;
import io.streamlog.HeaderFilter;
import io.streamlog.Message;
import io.streamlog.StoredMessage;
import io.streamlog.internal.codec.Envelope;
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
import java.util.ArrayList;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Records as release 0.2.0 writes them, each spelt as its key, its value and its headers, in UTF-8 or after {@code 0x} in hex.
 * Topics keep them and other clients parse them, so none of these ever changes.
 */
@SuppressWarnings("JavaUtilDate") // Date is one of the types that users may store.
class RecordFormatTest {
    private static final String NULL = "(null)";

    static Stream<Arguments> values() {
        return Stream.of(
                arguments(null, "bytes", NULL),
                arguments(new byte[] {0, -1}, "bytes", "0x00ff"),
                arguments("Zoë", "string", "Zoë"),
                arguments(true, "boolean", "true"),
                arguments((byte) -8, "byte", "-8"),
                arguments((short) 16, "short", "16"),
                arguments(32, "int", "32"),
                arguments(64L, "long", "64"),
                arguments(1.5f, "float", "1.5"),
                arguments(-0.25, "double", "-0.25"),
                arguments(BigInteger.TEN, "big-integer", "10"),
                arguments(new BigDecimal("19.90"), "big-decimal", "19.90"),
                arguments(new UUID(1, 2), "uuid", "00000000-0000-0001-0000-000000000002"),
                arguments('ß', "character", "ß"),
                arguments(URI.create("urn:a"), "uri", "urn:a"),
                arguments(Instant.ofEpochSecond(1, 2), "instant", "1970-01-01T00:00:01.000000002Z"),
                arguments(Duration.ofMillis(-500), "duration", "PT-0.5S"),
                arguments(LocalDate.of(2026, 1, 31), "local-date", "2026-01-31"),
                arguments(LocalTime.NOON, "local-time", "12:00"),
                arguments(LocalDateTime.of(2026, 1, 31, 8, 0), "local-date-time", "2026-01-31T08:00"),
                arguments(OffsetDateTime.parse("2026-01-31T08:00+05:30"), "offset-date-time", "2026-01-31T08:00+05:30"),
                arguments(
                        ZonedDateTime.parse("2025-10-26T02:30+01:00[Europe/Berlin]"),
                        "zoned-date-time",
                        "2025-10-26T02:30+01:00[Europe/Berlin]"),
                arguments(new Date(5), "date", "1970-01-01T00:00:00.005Z"),
                arguments(new java.sql.Date(6), "sql-date", "1970-01-01T00:00:00.006Z"),
                arguments(new Time(7), "sql-time", "1970-01-01T00:00:00.007Z"),
                arguments(
                        Timestamp.from(Instant.ofEpochSecond(1, 2)), "sql-timestamp", "1970-01-01T00:00:01.000000002Z"),
                arguments(List.of(1), "binary", "0x13020702"));
    }

    @ParameterizedTest(name = "{1} {2}")
    @MethodSource("values")
    void aBodyKeepsItsTypeAndSpelling(Object body, String type, String spelling) {
        StoredMessage read = assertWritten(Message.of(body), NULL, spelling, "stream-log-types=1;" + type);

        assertThat(read.body()).isEqualTo(body);
        assertThat(read.headers()).isEmpty();
    }

    @Test
    void headersAreListedUnlessTheyArePlainText() {
        Message message = Message.of("m")
                .withKey("kü")
                .withHeader("plain", "text")
                .withHeader("none", null)
                .withHeader("a b;c", 1)
                .withHeader("CamelFileName", "f")
                .withHeader("lines", "a\nb");

        StoredMessage read = assertWritten(
                message,
                "kü",
                "m",
                "plain=text",
                "none=" + NULL,
                "a b;c=1",
                "CamelFileName=f",
                "lines=a\nb",
                "stream-log-types=1;string;int:a+b%3Bc;string:CamelFileName;string:lines");

        assertThat(read.key()).isEqualTo("kü");
        assertThat(read.headers()).isEqualTo(message.headers());
        assertThat(read.id()).isEqualTo("00000000-0000-0001-0000-000000000002-3-40-ff");
    }

    @Test
    void aKeyThatUtf8CannotHoldIsBinary() {
        StoredMessage read = assertWritten(
                Message.of("m").withKey("\uD800"), "0x030280e006", "m", "stream-log-types=1;string;binary-key");

        assertThat(read.key()).isEqualTo("\uD800");
    }

    @Test
    void theCharsetAttachmentsAndEnvelopeShareAHeader() {
        String fields = "8a1563ace47f90439c81808000" // two checksums, and the length of the fields
                + "028e80808000020a5554462d38" // charset
                + "04c0808080000202610214746578742f706c61696e020a612e74787402020268020202760201" // attachments
                + "06aa808080000e020273020263020469640406080a020202680702"; // envelope
        Envelope envelope = new Envelope(7, "s", "c", "id", 2, 3, 4, 5, Map.of("h", 1));
        List<Attachment> attachments =
                List.of(Attachment.of("a", "text/plain", "a.txt", Map.of("h", List.of("v")), new byte[] {1}));

        StoredMessage read = assertWritten(
                Message.of(new Envelope.Body(envelope, "m"))
                        .withCharset("UTF-8")
                        .withAttachments(attachments),
                NULL,
                "m",
                "stream-log-fields=0x" + fields,
                "stream-log-types=1;string;fields");

        assertThat(Envelope.of(read)).isEqualTo(envelope);
        assertThat(read.charset()).isEqualTo("UTF-8");
        assertThat(read.attachments()).usingRecursiveComparison().isEqualTo(attachments);
    }

    @Test
    void paddingHasItsOwnKeyAndHeader() {
        assertThat(Padding.is(assertSpelt(Padding.record("t", 0), "0xff", NULL, "stream-log-padding=" + NULL)))
                .isTrue();
    }

    /** Returns what a reader makes of the expected record. */
    private static StoredMessage assertWritten(Message message, String key, String value, String... headers) {
        ProducerRecord<byte[], byte[]> written =
                RecordCodec.encode("t", message).toProducerRecord(null, null);
        return RecordCodec.decode(
                assertSpelt(written, key, value, headers), new UUID(1, 2), HeaderFilter.all(Map.of()), 0);
    }

    private static ConsumerRecord<byte[], byte[]> assertSpelt(
            ProducerRecord<byte[], byte[]> written, String key, String value, String... headers) {
        RecordHeaders expected = new RecordHeaders();
        for (String header : headers) {
            String[] parts = header.split("=", 2);
            expected.add(parts[0], bytesOf(parts[1]));
        }
        assertThat(inHex(written.key(), written.value(), written.headers()))
                .isEqualTo(inHex(bytesOf(key), bytesOf(value), expected));
        return new ConsumerRecord<>(
                "t",
                3,
                40,
                255,
                TimestampType.CREATE_TIME,
                0,
                0,
                bytesOf(key),
                bytesOf(value),
                expected,
                Optional.empty());
    }

    private static List<String> inHex(byte[] key, byte[] value, Iterable<Header> headers) {
        List<String> parts = new ArrayList<>(List.of(inHex(key), inHex(value)));
        headers.forEach(header -> parts.add(header.key() + "=" + inHex(header.value())));
        return parts;
    }

    private static String inHex(byte[] bytes) {
        return bytes == null ? NULL : HexFormat.of().formatHex(bytes);
    }

    private static byte[] bytesOf(String spelling) {
        if (spelling.equals(NULL)) {
            return null;
        }
        return spelling.startsWith("0x") ? HexFormat.of().parseHex(spelling.substring(2)) : spelling.getBytes(UTF_8);
    }
}
