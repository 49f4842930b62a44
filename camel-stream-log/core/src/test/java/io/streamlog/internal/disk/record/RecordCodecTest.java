package io.streamlog.internal.disk.record;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.streamlog.Attachment;
import io.streamlog.HeaderFilter;
import io.streamlog.Message;
import io.streamlog.StoredMessage;
import io.streamlog.internal.codec.DedupHash;
import io.streamlog.internal.codec.DedupIds;
import io.streamlog.internal.codec.EncodedMessage;
import io.streamlog.internal.codec.Envelope;
import io.streamlog.internal.codec.ValueReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.security.MessageDigest;
import java.sql.SQLException;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import javax.sql.rowset.serial.SerialBlob;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class RecordCodecTest {
    private static final HeaderFilter EVERYTHING = HeaderFilter.all(Map.of());

    @Property(seed = "1", tries = 600, edgeCases = EdgeCasesMode.NONE)
    void aMessageComesBackWithEveryValueAndItsType(
            @ForAll("messages") Message message, @ForAll long offset, @ForAll long timestamp) {
        byte[] record = encode(message, offset, timestamp);
        StoredMessage decoded = decode(record, record.length, EVERYTHING);
        assertThat(Message.isStorable(message.body())).isTrue();
        assertThat(decoded.offset()).isEqualTo(offset);
        assertThat(decoded.timestamp()).isEqualTo(timestamp);
        assertThat(decoded.key()).isEqualTo(message.key());
        assertThat(comparable(decoded.headers())).isEqualTo(comparable(message.headers()));
        assertThat(comparable(decoded.body())).isEqualTo(comparable(message.body()));
        assertThat(decoded.charset()).isEqualTo(message.charset());
        assertThat(decoded.attachments()).usingRecursiveComparison().isEqualTo(message.attachments());
    }

    @Property(seed = "2", edgeCases = EdgeCasesMode.NONE)
    void aRecordThatIsCutShortIsMalformed(
            @ForAll("messages") Message message, @ForAll @IntRange(max = 10_000) int cut) {
        byte[] record = encode(message, 0, 0);
        int length = RecordFormat.CONTENT_AT + cut % (record.length - RecordFormat.CONTENT_AT);
        assertThatThrownBy(() -> decode(record, length, EVERYTHING)).isInstanceOf(ValueReader.Malformed.class);
    }

    @Property(seed = "7", tries = 200, edgeCases = EdgeCasesMode.NONE)
    void aMessageIsEncodedTheSameWhateverItSharesWithTheOneBefore(
            @ForAll("messages") Message one, @ForAll("messages") Message other) {
        Message model = Message.of(one.key(), one.headers(), one.body())
                .withCharset(one.charset())
                .withAttachments(one.attachments());
        Envelope envelope = new Envelope(1, "s", null, "id", 0, 2, 3, 4, Map.of());
        List<Message> variants = List.of(
                model,
                withBody(model, other.body()),
                withBody(model, new Envelope.Body(envelope, other.body())),
                model.withKey(other.key()),
                model.withHeader("more", 1),
                model.withCharset(other.charset()),
                model.withAttachments(other.attachments()),
                model.withDedupId("id"));

        for (Message before : variants) {
            for (Message message : variants) {
                assertThat(stamped(encodeAfter(encodeAfter(null, before), message)))
                        .isEqualTo(stamped(encodeAfter(null, message)));
            }
        }
    }

    @Test
    void theIdsAreFoundWhateverElseTheMessageHolds() throws IOException {
        DedupHash own = DedupHash.ofMessage("a");
        DedupHash batch = DedupHash.ofBatch("b");
        List<DedupIds> variants =
                List.of(DedupIds.NONE, new DedupIds(own, null), new DedupIds(null, batch), new DedupIds(own, batch));
        Attachment attachment = Attachment.of("file", null, null, Map.of(), new byte[100]);
        for (String key : Arrays.asList(null, "", "k".repeat(20_000), "a\uffff\ud800")) {
            Message plain = Message.of("body").withKey(key);
            for (Message message :
                    List.of(plain, plain.withCharset("UTF-16"), plain.withAttachments(List.of(attachment)))) {
                for (DedupIds ids : variants) {
                    EncodedMessage encoded = EncodedMessage.of(message, ids, null, 0, 1 << 20, "max-message-bytes");
                    assertThat(DedupIds.read(new StreamedContent(
                                    new ByteArrayInputStream(encoded.head(), 0, encoded.headLength()))))
                            .isEqualTo(ids);
                }
            }
        }
    }

    @Test
    void sharedHeadersAreReadOnce() {
        AtomicLong reads = new AtomicLong();
        Map<String, Object> counted = new AbstractMap<>() {
            @Override
            public int size() {
                return 1;
            }

            @Override
            public Set<Map.Entry<String, Object>> entrySet() {
                return Set.of(Map.entry("read", reads.incrementAndGet()));
            }
        };
        Message model = Message.of("key", counted, null);
        Message first = withBody(model, "a");

        encodeAfter(encodeAfter(encodeAfter(null, first), withBody(first, "b")), withBody(first, "c"));

        assertThat(reads).hasValue(1);
    }

    @Test
    void anIdIsHashedAsTheFormatSays() throws Exception {
        for (String id : List.of("order-7", "é€".repeat(1500))) {
            MessageDigest sha = MessageDigest.getInstance("SHA-256");
            for (byte kind = 0; kind <= 1; kind++) {
                sha.update(kind);
                ByteBuffer expected = ByteBuffer.wrap(sha.digest(id.getBytes(UTF_16BE)));
                assertThat(kind == 0 ? DedupHash.ofMessage(id) : DedupHash.ofBatch(id))
                        .isEqualTo(new DedupHash(expected.getLong(), expected.getLong()));
            }
        }
    }

    @Test
    void aFilterThatRefusesAMessageNeverLooksAtItsBody() {
        byte[] record = encode(Message.of(new byte[1000]).withHeader("type", "a"), 0, 0);
        assertThat(decode(record, record.length - 1000, HeaderFilter.all(Map.of("type", List.of("b")))))
                .isNull();
    }

    @Test
    void valuesNest32DeepAndNoDeeper() {
        Object value = "core";
        for (int depth = 0; depth < 32; depth++) {
            value = depth % 2 == 0 ? List.of(value) : Map.of("inner", value);
        }
        byte[] record = encode(Message.of(value), 0, 0);
        assertThat(Message.isStorable(value)).isTrue();
        assertThat(decode(record, record.length, EVERYTHING).body()).isEqualTo(value);
        List<Object> deeper = List.of(value);
        assertThat(Message.isStorable(deeper)).isFalse();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> encode(Message.of(deeper), 0, 0))
                .withMessageContaining("32 deep");
    }

    @Test
    void whatWouldNotComeBackAsItWasIsRefused() {
        List<Object> cycle = new ArrayList<>();
        cycle.add(Map.of("self", cycle));
        for (Object value :
                new Object[] {Set.of(Optional.empty()), new int[1], new Timestamp(0) {}, new AtomicLong(), cycle}) {
            assertThat(Message.isStorable(value)).isFalse();
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> encode(Message.of(value), 0, 0))
                    .withMessageContaining("Marshal it");
        }
    }

    @Test
    void enumsCharSequencesSetsAndArraysBecomeStringsAndLists() {
        Object[] body = {
            DayOfWeek.MONDAY, CharBuffer.wrap("ü"), new LinkedHashSet<>(List.of(2, 1)), new String[][] {{"a", null}}
        };
        assertThat(Message.isStorable(body)).isTrue();
        assertThat(roundTrip(Message.of(body)).body())
                .isEqualTo(List.of("MONDAY", "ü", List.of(2, 1), List.of(Arrays.asList("a", null))));
    }

    @Test
    void aRefusalNamesThePathAndType() throws SQLException {
        Map.of(
                        Message.of(List.of(Map.of("CREATED", new SerialBlob(new byte[1])))),
                                "body[0].CREATED is a java.sql.Blob",
                        Message.of("x").withHeader("a.b\n", List.of(1, new int[0])),
                                "headers['a.b\\u000a'][1] is an array of int",
                        Message.of(Map.of("m", Map.of(1, 2))), "body.m is a map with a key that is a java.lang.Integer")
                .forEach((message, words) -> assertThatIllegalArgumentException()
                        .isThrownBy(() -> encode(message, 0, 0))
                        .withMessageContaining(words));
    }

    @Test
    void aFilterPassesAListIfAnyElementMatches() {
        byte[] record =
                encode(Message.of("x").withHeader("to", Arrays.asList(null, "ann", 7, "bob".getBytes(UTF_8))), 0, 0);
        for (String value : List.of("ann", "7", "bob")) {
            assertThat(decode(record, record.length, HeaderFilter.of("TO", "eve", value)))
                    .isNotNull();
        }
        assertThat(decode(record, record.length, HeaderFilter.of("to", "an", "null")))
                .isNull();
    }

    @Test
    void aMessageThatUsesNothingNewHasTheBytesOfTheFirstRelease() {
        byte[] record = encode(Message.of("k", Map.of("n", List.of(1)), "hi"), 0, 0);
        assertThat(HexFormat.of().formatHex(record, RecordFormat.TYPE_AT, record.length))
                .isEqualTo("0100" + "02026b" + "00" + "02" + "02026e" + "13020702" + "02046869");
    }

    @Test
    void onlyWhatTheFirstReleaseWouldMisreadIsFlagged() {
        assertThat(List.of(
                        Message.of(Set.of(DayOfWeek.MONDAY)),
                        Message.of("Köln".getBytes(UTF_8)).withCharset("utf8"),
                        Message.of("Bonn".getBytes(ISO_8859_1)).withCharset("ISO-8859-1"),
                        Message.of(new byte[] {-1}).withCharset("binary")))
                .allSatisfy(message ->
                        assertThat(encode(message, 0, 0)[RecordFormat.FLAGS_AT]).isZero());
        assertThat(List.of(
                        Message.of(List.of(Map.of("at", new Timestamp(0)))),
                        Message.of("x").withHeader("c", 'c'),
                        Message.of("x").withAttachments(List.of(Attachment.of("a", null, new byte[0]))),
                        Message.of("Köln".getBytes(ISO_8859_1)).withCharset("ISO-8859-1"),
                        Message.of("Bonn".getBytes(UTF_16BE)).withCharset("UTF-16BE")))
                .allSatisfy(message ->
                        assertThat(encode(message, 0, 0)[RecordFormat.FLAGS_AT]).isEqualTo(RecordFormat.EXTENDED));
    }

    /** Either half of the character alone is the same replacement character in both charsets. */
    @Test
    void oneCharacterThatDiffersIsFoundAnywhereInALongBody() {
        for (int at : new int[] {0, 8190, 8191, 8192, 16_383, 19_998}) {
            byte[] body = ("x".repeat(at) + "ö" + "x".repeat(19_998 - at)).getBytes(UTF_8);

            assertThat(encodeAfter(null, Message.of(body).withCharset("US-ASCII"))
                            .isExtended())
                    .as("at %d", at)
                    .isTrue();
        }
        assertThat(encodeAfter(null, Message.of(new byte[20_000]).withCharset("US-ASCII"))
                        .isExtended())
                .isFalse();
    }

    @Test
    void aLargeBodyIsNotDecodedWholeForItsCharset() {
        byte[] body = new byte[1_000_000];
        Arrays.fill(body, (byte) 'ö');
        Message message = Message.of(body).withCharset("ISO-8859-1");
        ThreadMXBean thread = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        encodeAfter(null, message);

        long before = thread.getCurrentThreadAllocatedBytes();
        assertThat(encodeAfter(null, message).isExtended()).isTrue();

        assertThat(thread.getCurrentThreadAllocatedBytes() - before).isLessThan(body.length);
    }

    @Test
    void anUnknownTaggedFieldIsSkipped() {
        // Tag 9 with two bytes, then the charset "x"; no headers; the body "y".
        byte[] record = HexFormat.of()
                .parseHex("00".repeat(RecordFormat.CONTENT_AT) + "00" + "12" + "1204ffff" + "0206020278" + "00"
                        + "020279");
        StoredMessage message = decode(record, record.length, EVERYTHING);
        assertThat(message.charset()).isEqualTo("x");
        assertThat(message.body()).isEqualTo("y");
    }

    @Test
    void aZonedTimeKeepsItsInstantInAnOverlapAndInAZoneThatThisJvmLacks() {
        ZonedDateTime second = ZonedDateTime.parse("2026-10-25T02:30+01:00[Europe/Berlin]");
        assertThat(roundTrip(Message.of(second)).body()).isEqualTo(second);
        byte[] record = encode(Message.of(second), 0, 0);
        record[record.length - 1] = 'x';
        assertThat(decode(record, record.length, EVERYTHING).body()).isEqualTo(second.withFixedOffsetZone());
    }

    @Test
    void attachmentsCountTowardTheLimitAndNeedNamesOfTheirOwn() {
        Attachment half = Attachment.of("a", null, new byte[1 << 19]);
        assertThat(roundTrip(Message.of("x").withAttachments(List.of(half)))
                        .attachments()
                        .get(0)
                        .content())
                .hasSize(1 << 19);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> encode(Message.of(new byte[1 << 19]).withAttachments(List.of(half)), 0, 0))
                .withMessageContaining("max-message-bytes");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Message.of("x").withAttachments(List.of(half, half)))
                .withMessageContaining("named 'a'");
    }

    private static Message withBody(Message model, Object body) {
        return Message.of(model.key(), model.headers(), body)
                .withCharset(model.charset())
                .withAttachments(model.attachments());
    }

    private static EncodedMessage encodeAfter(EncodedMessage previous, Message message) {
        return EncodedMessage.of(
                message, DedupIds.of(message, null), previous, RecordFormat.CONTENT_AT, 1 << 20, "max-message-bytes");
    }

    private static byte[] stamped(EncodedMessage content) {
        NewRecord record = NewRecord.of(content);
        record.stamp(1, 2, 3);
        return ByteBuffer.allocate(record.length())
                .put(record.head(), 0, record.headLength())
                .put(record.tail())
                .array();
    }

    private static StoredMessage roundTrip(Message message) {
        byte[] record = encode(message, 0, 0);
        return decode(record, record.length, EVERYTHING);
    }

    @Provide
    Arbitrary<Message> messages() {
        Arbitrary<Object> values = Arbitraries.recursive(
                RecordCodecTest::scalars,
                inner -> Arbitraries.<Object>oneOf(
                        inner.list().ofMaxSize(3),
                        Arbitraries.maps(strings(), inner).ofMaxSize(3)),
                0,
                2);
        return Combinators.combine(
                        strings().injectNull(0.3),
                        Arbitraries.maps(strings(), values).ofMaxSize(4),
                        values,
                        strings().injectNull(0.7),
                        attachments().list().ofMaxSize(2).uniqueElements(Attachment::name))
                .as((key, headers, body, charset, attachments) ->
                        Message.of(key, headers, body).withCharset(charset).withAttachments(attachments));
    }

    private static Arbitrary<Attachment> attachments() {
        return Combinators.combine(
                        strings(),
                        strings().injectNull(0.3),
                        strings().injectNull(0.3),
                        Arbitraries.maps(strings(), strings().list().ofMaxSize(2))
                                .ofMaxSize(2),
                        Arbitraries.bytes().array(byte[].class).ofMaxSize(200))
                .as(Attachment::of);
    }

    @SuppressWarnings("JavaUtilDate") // Date is one of the types that users may store.
    private static Arbitrary<Object> scalars() {
        Arbitrary<Long> longs = Arbitraries.longs();
        Arbitrary<BigInteger> huge =
                longs.map(figure -> BigInteger.valueOf(figure).pow(3));
        Arbitrary<LocalDate> dates = Arbitraries.longs()
                .between(LocalDate.MIN.toEpochDay(), LocalDate.MAX.toEpochDay())
                .map(LocalDate::ofEpochDay);
        Arbitrary<LocalDateTime> times = Combinators.combine(
                        dates,
                        Arbitraries.longs()
                                .between(0, LocalTime.MAX.toNanoOfDay())
                                .map(LocalTime::ofNanoOfDay))
                .as(LocalDate::atTime);
        Arbitrary<ZoneOffset> zones =
                Arbitraries.integers().between(-64_800, 64_800).map(ZoneOffset::ofTotalSeconds);
        return Arbitraries.<Object>oneOf(
                        strings(),
                        Arbitraries.bytes().array(byte[].class).ofMaxSize(400),
                        Arbitraries.of(true, false),
                        Arbitraries.bytes(),
                        Arbitraries.shorts(),
                        Arbitraries.integers(),
                        longs,
                        Arbitraries.integers().map(Float::intBitsToFloat),
                        longs.map(Double::longBitsToDouble),
                        huge,
                        Combinators.combine(huge, Arbitraries.integers())
                                .as((digits, scale) -> new BigDecimal(digits, scale)),
                        Combinators.combine(longs, longs).as(UUID::new),
                        times.map(time -> time.toInstant(ZoneOffset.UTC)),
                        longs.map(Date::new),
                        dates,
                        times,
                        times.map(LocalDateTime::toLocalTime),
                        Combinators.combine(
                                        times,
                                        Arbitraries.of("Europe/Berlin", "UTC", "+05:30")
                                                .map(ZoneId::of))
                                .as(LocalDateTime::atZone),
                        Combinators.combine(longs, Arbitraries.integers().between(0, 999_999_999))
                                .as((seconds, nanos) -> Duration.ofSeconds(seconds, nanos)),
                        Combinators.combine(Arbitraries.integers(), Arbitraries.integers())
                                .as((seconds, nanos) -> Timestamp.from(Instant.ofEpochSecond(seconds, nanos))),
                        longs.map(java.sql.Date::new),
                        longs.map(Time::new),
                        Arbitraries.chars().all(),
                        Arbitraries.of("", "urn:a:b", "file:///a%20b?ü#c").map(URI::create),
                        Combinators.combine(times, zones).as(LocalDateTime::atOffset))
                .injectNull(0.05);
    }

    /** Includes halves of surrogate pairs, alone and together. */
    private static Arbitrary<String> strings() {
        return Arbitraries.of("a", "Z", "\0", "é", "€", "\uD83D", "\uDE00", "\uD83D\uDE00")
                .list()
                .ofMaxSize(8)
                .map(parts -> String.join("", parts));
    }

    /** Makes {@code equals} compare the content of arrays and the order of maps. */
    private static Object comparable(Object value) {
        if (value instanceof byte[] bytes) {
            return ByteBuffer.wrap(bytes);
        } else if (value instanceof List<?> list) {
            return list.stream().map(RecordCodecTest::comparable).toList();
        } else if (value instanceof Map<?, ?> map) {
            return Optional.of(map.entrySet().stream()
                    .map(each -> Arrays.asList(each.getKey(), comparable(each.getValue())))
                    .toList());
        }
        return value == null ? null : List.of(value.getClass(), value);
    }

    private static byte[] encode(Message message, long offset, long timestamp) {
        NewRecord record = NewRecord.of(EncodedMessage.of(
                message, DedupIds.of(message, null), null, RecordFormat.CONTENT_AT, 1 << 20, "max-message-bytes"));
        record.stamp(offset, timestamp, 1);
        return ByteBuffer.allocate(record.length())
                .put(record.head(), 0, record.headLength())
                .put(record.tail())
                .array();
    }

    private static StoredMessage decode(byte[] record, int length, HeaderFilter filter) {
        RecordView view = new RecordView();
        view.point(record, 0, length);
        return view.decode(filter, 0);
    }
}
