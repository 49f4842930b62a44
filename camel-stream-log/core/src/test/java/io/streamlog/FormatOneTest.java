package io.streamlog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Opens format-1.zip, a store that the first release wrote with {@link #main}. The archive is never written again: a
 * change that fails this test would strand users' data.
 */
class FormatOneTest {
    private static final long START = Instant.parse("2026-01-01T00:00:00Z").toEpochMilli();
    private static final String TORN_BODY = "this record is torn";
    private static final List<Object> VALUES = Arrays.asList(
            null,
            new byte[] {0, 1, -1},
            "plain",
            "Grüße, 世界 \uD83C\uDF0D",
            "unpaired \uD800",
            true,
            (byte) -8,
            (short) 16,
            -32,
            Long.MIN_VALUE,
            1.5f,
            -0.25d,
            new BigInteger("123456789012345678901234567890"),
            new BigDecimal("19.990"),
            UUID.fromString("123e4567-e89b-12d3-a456-426614174000"),
            Instant.parse("2026-02-03T04:05:06.123456789Z"),
            Date.from(Instant.parse("2026-02-03T04:05:06.123Z")),
            LocalDate.parse("2026-02-03"),
            LocalDateTime.parse("2026-02-03T04:05:06.7"),
            OffsetDateTime.parse("2026-02-03T04:05:06+05:30"),
            List.of(1, "two", List.of(3L)),
            Map.of("nested", Map.of("deep", true)));

    @TempDir
    Path directory;

    @BeforeEach
    void unpack() throws IOException {
        Streams.unzip("/format-1.zip", directory);
    }

    @Test
    void aKilledStreamOpensWholeAndTakesAppends() throws InterruptedException {
        try (StreamStore store = StreamStore.open(directory)) {
            StreamLog log = store.stream("killed");
            assertHoldsEveryValue(Streams.read(log, ReadOptions.from(Position.first())));
            assertThat(store.admin().describe("killed").segments()).hasSize(3);
            assertThat(store.admin().describe("killed").settings().segmentMessages())
                    .hasValue(8);

            assertThat(log.writer().append(Message.of("new")).offset()).isEqualTo(VALUES.size());
            List<StoredMessage> messages = Streams.read(log, ReadOptions.from(Position.first()));
            assertHoldsEveryValue(messages.subList(0, messages.size() - 1));
            assertThat(messages.get(VALUES.size()).body()).isEqualTo("new");
            Delivery resumed =
                    log.subscribe(SubscriptionOptions.named("billing")).poll(Duration.ZERO);
            assertThat(resumed.message().offset()).isEqualTo(11);
            assertThat(store.admin().verify("killed", Progress.NONE).damage()).isEmpty();
        }
    }

    @Test
    void aRepairedAndClosedStreamKeepsItsGapAndContinuesItsSegment() {
        try (StreamStore store = StreamStore.open(directory)) {
            StreamLog log = store.stream("repaired");
            Streams.append(log, 1);
            assertThat(Streams.read(log, ReadOptions.from(Position.first())))
                    .extracting(StoredMessage::body, StoredMessage::skipped)
                    .containsExactly(
                            tuple("message 0", 0L),
                            tuple("message 2", 1L),
                            tuple("message 3", 0L),
                            tuple("message 4", 0L));
            assertThat(store.admin().describe("repaired").segments()).hasSize(2);
            assertThat(store.admin().verify("repaired", Progress.NONE).damage()).isEmpty();
        }
    }

    private static void assertHoldsEveryValue(List<StoredMessage> messages) {
        assertThat(messages).hasSameSizeAs(VALUES);
        for (int i = 0; i < VALUES.size(); i++) {
            StoredMessage message = messages.get(i);
            assertThat(message.offset()).isEqualTo(i);
            assertThat(message.timestamp()).isEqualTo(START + 1000L * i);
            assertThat(message.key()).isEqualTo(keyAt(i));
            assertThat(message.body()).isEqualTo(VALUES.get(i));
            assertThat(message.headers()).containsOnlyKeys("value");
            assertThat(message.headers().get("value")).isEqualTo(VALUES.get(i));
        }
    }

    private static String keyAt(int offset) {
        return offset % 2 == 0 ? null : "key " + offset;
    }

    /** Writes the fixture to the first directory, using the second for scratch. */
    public static void main(String[] directories) throws IOException {
        Path fixture = Path.of(directories[0]);
        Path live = Path.of(directories[1]);
        TestClock clock = new TestClock();
        try (StreamStore store = Streams.open(live, clock, "segment-messages=8&sync-interval=1h")) {
            StreamWriter writer = store.stream("killed").writer();
            List<Object> values = new ArrayList<>(VALUES);
            values.add(TORN_BODY);
            for (int i = 0; i < values.size(); i++) {
                writer.append(Message.of(values.get(i)).withKey(keyAt(i)).withHeader("value", values.get(i)));
                clock.advance(Duration.ofSeconds(1));
                if (i == 9) {
                    // Closing and reopening records the flushed offset, so that only later segments need a scan.
                    store.admin().repair("killed", Progress.NONE);
                }
            }
            store.admin().seek("killed", "billing", Position.offset(11));
            Streams.snapshot(live.resolve("killed"), fixture);
        }
        overwrite(Streams.dataFile(fixture.resolve("killed"), 16), TORN_BODY);

        try (StreamStore store = Streams.open(fixture, clock, "segment-messages=3")) {
            Streams.append(store.stream("repaired"), 4);
            overwrite(Streams.dataFile(fixture.resolve("repaired"), 0), "message 1");
            store.admin().repair("repaired", Progress.NONE);
        }
    }

    private static void overwrite(Path file, String text) throws IOException {
        try (RandomAccessFile data = new RandomAccessFile(file.toFile(), "rw")) {
            data.seek(Files.readString(file, StandardCharsets.ISO_8859_1).indexOf(text));
            data.write(new byte[text.length()]);
        }
    }
}
