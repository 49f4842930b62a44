package io.streamlog.internal.disk.record;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.HeaderFilter;
import io.streamlog.Message;
import io.streamlog.StoredMessage;
import io.streamlog.internal.codec.ValueReader;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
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
    }

    @Property(seed = "2", edgeCases = EdgeCasesMode.NONE)
    void aRecordThatIsCutShortIsMalformed(
            @ForAll("messages") Message message, @ForAll @IntRange(max = 10_000) int cut) {
        byte[] record = encode(message, 0, 0);
        int length = RecordFormat.CONTENT_AT + cut % (record.length - RecordFormat.CONTENT_AT);
        assertThatThrownBy(() -> decode(record, length, EVERYTHING)).isInstanceOf(ValueReader.Malformed.class);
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
                new Object[] {'c', Set.of(1), new int[1], new java.sql.Timestamp(0), new AtomicLong(), cycle}) {
            assertThat(Message.isStorable(value)).isFalse();
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> encode(Message.of(value), 0, 0))
                    .withMessageContaining("Marshal it");
        }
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
                        values)
                .as(Message::of);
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
        return value;
    }

    private static byte[] encode(Message message, long offset, long timestamp) {
        NewRecord record = NewRecord.of(message, 1 << 20, "max-message-bytes");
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
