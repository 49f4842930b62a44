package io.streamlog.kafka.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.entry;

import io.streamlog.Attachment;
import io.streamlog.HeaderFilter;
import io.streamlog.Message;
import io.streamlog.StoredMessage;
import io.streamlog.internal.codec.Envelope;
import io.streamlog.internal.codec.MessageParts;
import io.streamlog.internal.engine.Rereadable;
import java.math.BigDecimal;
import java.net.URI;
import java.nio.CharBuffer;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@SuppressWarnings("JavaUtilDate") // Date is one of the types that users may store.
class RecordCodecTest {
    private static final UUID TOPIC_ID = new UUID(1, 2);
    private static final HeaderFilter ANY = HeaderFilter.all(Map.of());
    private static final Envelope ENVELOPE = new Envelope(7, "s", "c", "id", 2, 3, 4, 5, Map.of("h", 1));

    /** The disk's codec is exact, so what it encodes alike has the same types and values. */
    @Property(seed = "17", tries = 1000)
    void aMessageComesBackAsFromDisk(@ForAll("messages") Message message) {
        StoredMessage read = decode(stored("t", message));

        assertThat(read.key()).isEqualTo(message.key());
        assertThat(onDisk(read.headers())).isEqualTo(onDisk(message.headers()));
        assertThat(onDisk(read.body())).isEqualTo(onDisk(message.body()));
        assertThat(read.charset()).isEqualTo(message.charset());
        assertThat(read.attachments()).usingRecursiveComparison().isEqualTo(message.attachments());
    }

    @Property(seed = "17", tries = 1000)
    void aBodyUnderAnotherBodysTypeIsThatTypeExactlyOrItsBytes(
            @ForAll("values") Object original, @ForAll("values") Object replacement) {
        byte[] bytes = stored("t", Message.of(replacement)).value();

        Object read = decode(record(
                        "t",
                        null,
                        bytes,
                        stored("t", Message.of(original)).headers().toArray()))
                .body();

        if (read instanceof Float || read instanceof Double) {
            // More than one text stands for such a number.
            String text = new String(bytes, UTF_8);
            assertThat(read).isIn(Float.valueOf(text), Double.valueOf(text));
        } else {
            assertThat(List.of(stored("t", Message.of(read)).value(), onDisk(read)))
                    .contains(bytes);
        }
    }

    @Property(seed = "17", tries = 500)
    void headersWithOurNamesAndAnyValueCarryNoEnvelope(@ForAll byte[] types, @ForAll byte[] fields) {
        Header imitation = new RecordHeader(RecordCodec.FIELDS, fields);

        StoredMessage plain = decode(record("t", null, null, imitation, new RecordHeader(TypesHeader.NAME, types)));
        StoredMessage flagged = decode(record("t", null, null, imitation, text(TypesHeader.NAME, "1;bytes;fields")));

        assertThat(plain.headers()).containsOnlyKeys(RecordCodec.FIELDS, TypesHeader.NAME);
        assertThat(flagged.headers()).containsOnlyKeys(RecordCodec.FIELDS);
        assertThat(Envelope.of(flagged)).isNull();
    }

    @Test
    void anEnvelopeCountsOnlyInItsOwnTopicAndNeverFromASendersHeader() {
        ConsumerRecord<byte[], byte[]> letter =
                stored("dead", Message.of(new Envelope.Body(ENVELOPE, "body")).withCharset("UTF-16"));
        assertThat(Envelope.of(decode(letter))).isEqualTo(ENVELOPE);
        assertThat(decode(letter).body()).isEqualTo("body");

        StoredMessage relayed =
                decode(record("other", null, letter.value(), letter.headers().toArray()));
        assertThat(Envelope.of(relayed)).isNull();
        assertThat(relayed.charset()).isEqualTo("UTF-16");

        Message copy = Message.of("body");
        for (Header header : letter.headers()) {
            copy = copy.withHeader(header.key(), header.value());
        }
        assertThat(Envelope.of(decode(stored("dead", copy)))).isNull();
    }

    @Test
    void aCamelHeaderThatARelayAddsToOursIsForeignAndStaysSo() {
        ConsumerRecord<byte[], byte[]> record = stored("t", Message.of("m").withHeader("CamelFileName", "ours"));
        record.headers().add(text("cAMELHttpUri", "theirs")).add(text("org.apache.camel.x", "theirs"));

        StoredMessage read = decode(record);

        assertThat(read.headers())
                .containsExactly(
                        entry("CamelFileName", "ours"),
                        entry("stream-log-foreign.cAMELHttpUri", "theirs"),
                        entry("stream-log-foreign.org.apache.camel.x", "theirs"));
        assertThat(decode(stored("retries", Message.of(null, read.headers(), null)))
                        .headers())
                .isEqualTo(read.headers());
    }

    @Test
    void aFilterSeesTypedValuesAndTheKey() {
        ConsumerRecord<byte[], byte[]> record = stored("t", Message.of("k", Map.of("sizes", List.of(1, 2)), "m"));

        assertThat(RecordCodec.decode(record, TOPIC_ID, HeaderFilter.of("SIZES", "2"), 0))
                .isNotNull();
        assertThat(RecordCodec.decode(record, TOPIC_ID, HeaderFilter.of("CamelStreamLogKey", "k"), 0))
                .isNotNull();
        assertThat(RecordCodec.decode(record, TOPIC_ID, HeaderFilter.of("sizes", "3"), 0))
                .isNull();
    }

    @Test
    void aMessageThatIsReadAgainShowsNoChangeToTheFirstCopy() {
        StoredMessage first = decode(stored("t", Message.of(new byte[] {1}).withHeader("h", new byte[] {2})));
        ((byte[]) first.body())[0] = 9;
        ((byte[]) first.headers().get("h"))[0] = 9;

        StoredMessage again = ((Rereadable) first).reread(5);

        assertThat((byte[]) again.body()).containsExactly(1);
        assertThat((byte[]) again.headers().get("h")).containsExactly(2);
        assertThat(again.skipped()).isEqualTo(5);
        assertThat(again.id()).isEqualTo(first.id());
    }

    @ParameterizedTest
    @CsvSource({
        "2020-07-01T12:00+03:00[Europe/Berlin], 2020-07-01T11:00+02:00[Europe/Berlin]",
        "2020-07-01T12:00+03:00[Europe/New_Zone], 2020-07-01T12:00+03:00"
    })
    void aTimeFromAWriterWithOtherZoneRulesKeepsItsTypeAndInstant(String written, ZonedDateTime read) {
        Header types = text(TypesHeader.NAME, "1;zoned-date-time");

        assertThat(decode(record("t", null, written.getBytes(UTF_8), types)).body())
                .isEqualTo(read);
    }

    @Test
    void aHeaderNameThatKafkaWouldGarbleIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> stored("t", Message.of("m").withHeader("a\uD800", 1)))
                .withMessageContaining("Rename it");
    }

    @Provide
    Arbitrary<Message> messages() {
        Arbitrary<String> names = Arbitraries.oneOf(
                Arbitraries.strings().withChars("ab :;%+é€\0").ofMaxLength(5),
                Arbitraries.of(TypesHeader.NAME, RecordCodec.FIELDS, "CamelFileName", "fields"));
        Arbitrary<List<Attachment>> attachments = Arbitraries.of(
                List.of(),
                List.of(Attachment.of("a", "text/plain", "a.txt", Map.of("h", List.of("v")), new byte[] {1})));
        return Combinators.combine(
                        texts().injectNull(0.2),
                        Arbitraries.maps(names, values().injectNull(0.1)).ofMaxSize(4),
                        values().injectNull(0.05),
                        Arbitraries.just("ISO-8859-1").injectNull(0.8),
                        attachments)
                .as((key, headers, body, charset, attached) ->
                        Message.of(key, headers, body).withCharset(charset).withAttachments(attached));
    }

    @Provide
    Arbitrary<Object> values() {
        Arbitrary<Instant> instants = Combinators.combine(
                        Arbitraries.longs().between(-1L << 50, 1L << 50),
                        Arbitraries.integers().between(0, 999_999_999))
                .as(Instant::ofEpochSecond);
        Arbitrary<Object> scalars = Arbitraries.oneOf(
                texts(),
                Arbitraries.bytes().array(byte[].class).ofMaxSize(8),
                Arbitraries.bytes(),
                Arbitraries.shorts(),
                Arbitraries.integers(),
                Arbitraries.longs(),
                Arbitraries.integers().map(Float::intBitsToFloat).filter(number -> !number.isNaN()),
                Arbitraries.longs().map(Double::longBitsToDouble).filter(number -> !number.isNaN()),
                Arbitraries.bigIntegers(),
                Combinators.combine(Arbitraries.longs(), Arbitraries.integers()).as(BigDecimal::valueOf),
                Combinators.combine(Arbitraries.longs(), Arbitraries.longs()).as(UUID::new),
                Arbitraries.chars().with("a€\0\uD800\uFFFD"),
                Arbitraries.longs().map(Date::new),
                Arbitraries.longs().map(java.sql.Date::new),
                Arbitraries.longs().map(Time::new),
                instants,
                instants.map(Timestamp::from),
                instants.map(time -> Duration.ofSeconds(time.getEpochSecond(), time.getNano())),
                instants.map(time -> time.atZone(ZoneId.of("Europe/Berlin"))),
                instants.map(time -> time.atOffset(ZoneOffset.ofTotalSeconds(-3723))),
                instants.map(time -> time.atOffset(ZoneOffset.UTC).toLocalTime()),
                Arbitraries.of(
                        true,
                        Double.NaN,
                        -0.0f,
                        Instant.MAX,
                        LocalDate.MIN,
                        LocalDateTime.MAX,
                        OffsetDateTime.MIN,
                        Instant.parse("2026-10-25T01:30:00Z").atZone(ZoneId.of("Europe/Berlin")),
                        URI.create("urn:é"),
                        DayOfWeek.FRIDAY,
                        CharBuffer.wrap("wrapped"),
                        Set.of(1)));
        return Arbitraries.frequencyOf(
                Tuple.of(8, scalars),
                Tuple.of(1, scalars.list().ofMaxSize(3).asGeneric()),
                Tuple.of(1, Arbitraries.maps(texts(), scalars).ofMaxSize(3).asGeneric()));
    }

    private static Arbitrary<String> texts() {
        return Arbitraries.strings().withChars("a1 é€\n\0\uFFFD\uD83D\uDE00").ofMaxLength(6);
    }

    private static byte[] onDisk(Object value) {
        return value == null ? new byte[0] : MessageParts.encodeValue(value, null, Integer.MAX_VALUE);
    }

    private static ConsumerRecord<byte[], byte[]> stored(String topic, Message message) {
        ProducerRecord<byte[], byte[]> sent = RecordCodec.encode(topic, message).toProducerRecord(null, null);
        return record(topic, sent.key(), sent.value(), sent.headers().toArray());
    }

    private static ConsumerRecord<byte[], byte[]> record(String topic, byte[] key, byte[] value, Header... headers) {
        ConsumerRecord<byte[], byte[]> record = new ConsumerRecord<>(topic, 0, 0, key, value);
        List.of(headers).forEach(record.headers()::add);
        return record;
    }

    private static Header text(String name, String value) {
        return new RecordHeader(name, value.getBytes(UTF_8));
    }

    private static StoredMessage decode(ConsumerRecord<byte[], byte[]> record) {
        return RecordCodec.decode(record, TOPIC_ID, ANY, 0);
    }
}
