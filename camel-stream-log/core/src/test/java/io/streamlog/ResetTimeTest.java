package io.streamlog;

import static io.streamlog.Streams.append;
import static io.streamlog.Streams.bodies;
import static io.streamlog.Streams.bodiesOf;
import static io.streamlog.Streams.offsets;
import static io.streamlog.Streams.range;
import static io.streamlog.Streams.read;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The stream holds 15 messages from an hour ago, and 20 that a wrong clock stamped a year ahead. */
class ResetTimeTest extends StoreFixture {
    private static final String SETTINGS = "segment-messages=10";
    private static final Duration YEAR = Duration.ofDays(365);

    private StreamStore store;
    private StreamLog log;
    private long earlier;
    private Instant ahead;

    @BeforeEach
    void writeWithAWrongClock() {
        reopen(SETTINGS);
        earlier = clock.millis();
        append(log, 15);
        clock.advance(YEAR);
        ahead = clock.instant();
        append(log, 1);
        clock.advance(YEAR.negated().plusHours(1));
        append(log, 19);
    }

    @ParameterizedTest
    @ValueSource(strings = {"open", "closed", "crashed"})
    void futureTimestampsBecomeNowAndNothingElseChanges(String writer, @TempDir Path copy) {
        log.registerConsumer("billing", Position.offset(22));
        if (writer.equals("closed")) {
            reopen(SETTINGS);
        } else if (writer.equals("crashed")) {
            Streams.snapshot(directory.resolve("orders"), copy);
            store = open(builder(SETTINGS, copy));
            log = store.stream("orders");
        }
        assertThat(store.admin().lastTimestamp("orders")).contains(ahead);

        assertThat(reset()).isEqualTo(20);

        assertThat(store.admin().lastTimestamp("orders")).contains(clock.instant());
        assertThat(store.admin().verify("orders", Progress.NONE).damage()).isEmpty();
        assertThat(store.admin().describe("orders").consumers())
                .containsExactly(new StreamInfo.Consumer("billing", 22, 13));
        assertThat(reset()).isZero();
        append(log, 1);
        List<Long> expected = new ArrayList<>(Collections.nCopies(15, earlier));
        expected.addAll(Collections.nCopies(21, clock.millis()));
        assertThat(timestamps()).isEqualTo(expected);
        assertThat(bodies(log, Position.first())).isEqualTo(bodiesOf(0, 36));
    }

    @Test
    void aConsumerThatStartedAtAFutureTimeMissesNothingAfterAReset() throws InterruptedException {
        StreamStore store = open("");
        StreamLog log = store.stream("late");
        Position nextWeek = Position.timestamp(clock.instant().plus(Duration.ofDays(7)));
        SubscriptionOptions options =
                SubscriptionOptions.of(ReadOptions.from(nextWeek)).withConsumerName("billing");
        Subscription subscription = log.subscribe(options);
        clock.advance(Duration.ofDays(365));
        Streams.append(log, 2);
        clock.advance(Duration.ofDays(-365));
        Delivery first = take(subscription);

        store.admin().resetTime("late", Progress.NONE);
        first.release();
        Streams.append(log, 1);

        assertThat(drain(subscription)).containsExactly(0L, 1L, 2L);
        subscription.close();
        Streams.append(log, 1);
        assertThat(drain(log.subscribe(options))).containsExactly(3L);
    }

    @Test
    void timeSeeksAndMaxAgeWorkAgain() {
        reset();
        clock.advance(Duration.ofHours(2));
        append(log, 3);

        assertThat(offsets(read(log, ReadOptions.from(new Position.Ago(Duration.ofHours(1))))))
                .isEqualTo(range(35, 38));
        log.configure(Streams.settings("max-age=1h"));
        store.applyRetention();
        assertThat(log.firstOffset()).isEqualTo(35);
    }

    @Test
    void aStreamWithoutMessagesForgetsTheFutureToo() {
        store.admin().trim("orders", Trim.before(Position.end()));
        assertThat(store.admin().lastTimestamp("orders")).contains(ahead);

        assertThat(reset()).isZero();

        append(log, 1);
        assertThat(timestamps()).containsExactly(clock.millis());
    }

    /** Without a writer in this JVM, a reader finds everything on the disk, as one in another process does. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void runningReadersGoOnWithoutARepeatOrAGap(boolean besideTheWriter) throws InterruptedException {
        for (int i = 0; i < 10; i++) {
            // Larger than a reader's buffer, so that it must come back to the file.
            log.writer().append(Message.of(new byte[100_000]));
        }
        if (!besideTheWriter) {
            reopen(SETTINGS);
        }
        List<StreamReader> readers = new ArrayList<>();
        for (int offset = 0; offset < 45; offset++) {
            readers.add(log.read(Position.offset(offset)));
            assertThat(readers.get(offset).next().offset()).isEqualTo(offset);
        }
        Subscription billing = log.subscribe(
                SubscriptionOptions.of(ReadOptions.from(Position.offset(36))).withConsumerName("billing"));
        Delivery inFlight = take(billing);

        reset();
        log.writer().append(Message.of("after"));

        for (int offset = 0; offset < 45; offset++) {
            StreamReader reader = readers.get(offset);
            for (long next = offset + 1L; next < 46; next++) {
                assertThat(reader.next().offset()).isEqualTo(next);
            }
        }
        inFlight.ack();
        assertThat(drain(billing)).isEqualTo(range(37, 46));
    }

    @Test
    void aConsumerStartedByTheWrongClockSkipsNothingAndOneThatWaitsStillWaits() throws InterruptedException {
        log.registerConsumer("billing", new Position.Timestamp(ahead));
        log.registerConsumer("later", new Position.Timestamp(ahead.plusSeconds(1)));
        try (Subscription running = log.subscribe(SubscriptionOptions.named("billing"))) {
            assertThat(running.state()).isEqualTo(Subscription.State.ACTIVE);
            assertThatThrownBy(this::reset)
                    .isInstanceOf(StreamLockedException.class)
                    .hasMessageContaining("billing");
        }

        assertThat(reset()).isEqualTo(20);

        assertThat(drain(log.subscribe(SubscriptionOptions.named("billing")))).isEqualTo(range(15, 35));
        append(log, 1);
        assertThat(drain(log.subscribe(SubscriptionOptions.named("later")))).isEmpty();
    }

    @Test
    void damageIsLeftForARepair() throws IOException {
        reopen(SETTINGS);
        Path file = Streams.dataFile(directory.resolve("orders"), 20);
        try (RandomAccessFile data = new RandomAccessFile(file.toFile(), "rw")) {
            data.setLength(data.length() - 2200);
        }
        byte[] damaged = Files.readAllBytes(file);

        assertThatThrownBy(this::reset)
                .isInstanceOf(CorruptStreamException.class)
                .hasMessageContainingAll(file.toString(), "stream-log repair orders");

        assertThat(file).hasBinaryContent(damaged);
        store.admin().repair("orders", Progress.NONE);
        reset();
        assertThat(timestamps()).isSorted().endsWith(clock.millis());
    }

    @Test
    void cancellingLeavesNoCopyBehind() {
        log.writer().append(Message.of(new byte[600_000]));

        assertThatThrownBy(() -> store.admin().resetTime("orders", (done, total) -> {
                    if (done > 0) {
                        throw new CancellationException();
                    }
                }))
                .isInstanceOf(CancellationException.class);

        assertThat(directory.resolve("orders").toFile().list()).noneMatch(name -> name.contains("reset-time"));
        assertThat(timestamps()).hasSize(36).isSorted().endsWith(ahead.toEpochMilli());
    }

    private void reopen(String settings) {
        store = restart(settings);
        log = store.stream("orders");
    }

    private long reset() {
        return store.admin().resetTime("orders", Progress.NONE);
    }

    private List<Long> timestamps() {
        return read(log, ReadOptions.from(Position.first())).stream()
                .map(StoredMessage::timestamp)
                .toList();
    }
}
