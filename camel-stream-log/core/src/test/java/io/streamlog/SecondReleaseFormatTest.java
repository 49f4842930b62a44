package io.streamlog;

import static io.streamlog.SecondReleaseStore.BILLING;
import static io.streamlog.SecondReleaseStore.SHIPPING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.streamlog.internal.text.Platform;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Opens store-0.2.0.zip, which has the stored forms that release 0.2.0 added; {@link SecondReleaseStore} says how it was made.
 * The archive is never written again: a change that fails this test would strand users' data.
 */
class SecondReleaseFormatTest {
    private static final Instant START = Instant.parse("2026-01-01T00:00:00Z");
    private static final ReadOptions ALL = ReadOptions.from(Position.first()).withOnGap(OnLoss.STOP);

    /** The second at which the last message was written. */
    private static final long WRITTEN = 10_952;

    private static final List<String> STREAMS =
            List.of("batches", "clicks", "copy", "orders", "orders.dead", "payments", "prices", "values");

    /** Stream, offset, time since {@link #START}, id, key and body, and then any headers, charset and attachments. */
    private static final String MESSAGES = """
            batches 0 PT12S 4df68a9216404c68-0-0-cb319a35 - a1
            batches 1 PT12S 4df68a9216404c68-0-1-d86169c1 - a2
            batches 2 PT12S 4df68a9216404c68-0-2-2a0aeac2 - a3
            batches 3 PT12S 4df68a9216404c68-0-3-ffd632ac - b1
            batches 4 PT12S 4df68a9216404c68-0-4-ec86c158 - b2
            clicks 0 PT15S 498d92cb292b4a3b-0-0-744b70c - clickclickclickclickclickclickclickclickclick
            clicks 1 PT15S 498d92cb292b4a3b-0-1-6f9d18e0 - clackclackclackclackclackclackclackclackclack
            clicks 2 PT15S 498d92cb292b4a3b-0-2-c34d3c74 - Duration:PT24H
            clicks 3 PT16S 498d92cb292b4a3b-0-3-3c56e2b6 - cluck
            clicks 4 PT17S 498d92cb292b4a3b-0-4-9a9b0d4b - plain
            copy 9 PT9S e06b72e65ef74d2e-0-9-f78701bb - 0x4bc3b66c6e in UTF-8
            copy 10 PT10S e06b72e65ef74d2e-0-10-86365d8b - mail at=[LocalTime:12:00] with logo(image/png, a.png, \
            {Id=[1, 2]}, 0x00ff) with empty(null, null, {}, 0x)
            copy 11 PT11S e06b72e65ef74d2e-19d176dbafb-11-6c06c485 - after the copy
            orders 0 PT2H26S cd2e55aa74eb492e-0-0-f7920631 k0 o0
            orders 1 PT2H27S cd2e55aa74eb492e-0-1-6dfaa9fa k1 o1
            orders 2 PT2H28S cd2e55aa74eb492e-0-2-dd1ab3c3 - o2 CamelStreamLogFailure=the sender's own with \
            logo(image/png, a.png, {Id=[1, 2]}, 0x00ff) with empty(null, null, {}, 0x)
            orders 3 PT3H1M29S cd2e55aa74eb492e-0-3-ca97d463 - o3 region=eu
            orders 4 PT3H2M30S cd2e55aa74eb492e-0-4-1765345d - 0x6f34 in UTF-8
            orders 5 PT3H2M31S cd2e55aa74eb492e-1-5-f8709fa0 - o5
            orders.dead 0 PT3H1M29S 1ff570aa17864c78-0-0-724b98fa k0 o0 CamelStreamLogFailure=java.io.IOException: \
            down CamelStreamLogFailureTrace=java.io.IOException: down CamelStreamLogFailedStream=orders \
            CamelStreamLogFailedOffset=Long:0 CamelStreamLogFailedConsumer=shipping \
            CamelStreamLogFailedAttempts=Integer:3
            orders.dead 1 PT3H1M29S 1ff570aa17864c78-0-1-7f0ba28 k1 o1 CamelStreamLogFailure=java.io.IOException: \
            down CamelStreamLogFailureTrace=java.io.IOException: down CamelStreamLogFailedStream=orders \
            CamelStreamLogFailedOffset=Long:1 CamelStreamLogFailedConsumer=shipping \
            CamelStreamLogFailedAttempts=Integer:3
            orders.dead 2 PT3H1M29S 1ff570aa17864c78-0-2-1298cb6 - o2 CamelStreamLogFailure=java.io.IOException: down \
            CamelStreamLogFailureTrace=java.io.IOException: down CamelStreamLogFailedStream=orders \
            CamelStreamLogFailedOffset=Long:2 CamelStreamLogFailedConsumer=shipping \
            CamelStreamLogFailedAttempts=Integer:3 with logo(image/png, a.png, {Id=[1, 2]}, 0x00ff) with empty(null, \
            null, {}, 0x)
            payments 4 PT14S 628c2c21fe814fd7-0-4-38ffffdd - p4
            payments 5 PT15S 628c2c21fe814fd7-0-5-9d1eebfe - p5
            payments 6 PT15S 628c2c21fe814fd7-0-6-8286a408 - p6
            prices 1 PT19S ed2c1d5dc4934b84-0-1-b8cd924f milk 2
            prices 5 PT2H23S ed2c1d5dc4934b84-0-5-725f381f tea 5
            prices 6 PT2H24S ed2c1d5dc4934b84-0-6-a51610a3 rice null
            prices 7 PT2H25S ed2c1d5dc4934b84-0-7-7f570550 milk 6
            values 0 PT0S e06b72e65ef74d2e-0-0-e1230141 - Timestamp:2026-02-03T04:05:06.123456789Z
            values 1 PT1S e06b72e65ef74d2e-0-1-8f04a745 - java.sql.Date:1770076800000
            values 2 PT2S e06b72e65ef74d2e-0-2-8dbfd143 - java.sql.Time:14706000
            values 3 PT3S e06b72e65ef74d2e-0-3-7896c604 - ZonedDateTime:2025-10-26T02:30+01:00[Europe/Berlin]
            values 4 PT4S e06b72e65ef74d2e-0-4-2c7ae6a0 - LocalTime:04:05:06.000000007
            values 5 PT5S e06b72e65ef74d2e-0-5-fff397ad - Duration:PT-1.5S
            values 6 PT6S e06b72e65ef74d2e-0-6-a9f176b2 - Character:ß
            values 7 PT7S e06b72e65ef74d2e-0-7-9ac96b41 - URI:urn:order:1
            values 8 PT8S e06b72e65ef74d2e-0-8-be69fa3c - 0x4bf66c6e in ISO-8859-1
            values 9 PT9S e06b72e65ef74d2e-0-9-f78701bb - 0x4bc3b66c6e in UTF-8
            values 10 PT10S e06b72e65ef74d2e-0-10-86365d8b - mail at=[LocalTime:12:00] with logo(image/png, a.png, \
            {Id=[1, 2]}, 0x00ff) with empty(null, null, {}, 0x)
            """;

    @TempDir
    Path directory;

    private final TestClock clock = new TestClock();
    private StreamStore store;

    @BeforeEach
    void openACopy() throws IOException {
        Streams.unzip("/store-0.2.0.zip", directory);
        clock.advance(Duration.ofSeconds(WRITTEN));
        store = Streams.open(directory, clock, "io=file");
    }

    @AfterEach
    void close() {
        store.close();
    }

    @Test
    void everyMessageHasItsContentAndItsId() {
        assertThat(STREAMS.stream().flatMap(name -> lines(name).stream()))
                .containsExactlyElementsOf(MESSAGES.lines().toList());
        assertSound();
    }

    @Test
    void theRecordedOptionsAndTheInternalStreamsAreRecognised() {
        assertThat(Stream.of("values", "payments", "clicks", "prices")
                        .map(name -> store.admin().describe(name).settings()))
                .containsExactly(
                        Streams.settings("io=file&partitions=1"),
                        Streams.settings("io=file&dedup-window=2h&segment-messages=4&sync-interval=1h"),
                        Streams.settings("io=mapped&compress=true&segment-messages=3"),
                        Streams.settings("io=file&compact=true&tombstone-age=1h&segment-messages=4&sync-interval=1h"));
        assertThat(store.admin().streams())
                .filteredOn(name -> store.admin().describe(name).isInternal())
                .containsExactly(
                        "_orders.shipping.ledger.7f567cbe6af0f246be877b9e3abbbd2b",
                        "_orders.shipping.redrive.7f567cbe6af0f246be877b9e3abbbd2b",
                        "_orders.shipping.retry-1.7f567cbe6af0f246be877b9e3abbbd2b",
                        "_orders.shipping.retry-2.7f567cbe6af0f246be877b9e3abbbd2b");
    }

    @ParameterizedTest
    @EnumSource(names = {"FILE", "MAPPED"})
    void eitherWriterContinuesEveryStream(Io io) {
        assumeFalse(Platform.WINDOWS && io == Io.MAPPED);
        for (String name : STREAMS) {
            List<String> before = written(name);
            long next = Long.parseLong(before.get(before.size() - 1).split(" ", -1)[1]) + 1;
            store.stream(name).configure(StreamSettings.defaults().withIo(io));

            assertThat(store.stream(name).writer().append(Message.of("new")).offset())
                    .as(name)
                    .isEqualTo(next);

            List<String> after = lines(name);
            assertThat(after.subList(0, after.size() - 1)).isEqualTo(before);
            assertThat(after.get(before.size())).startsWith(name + " " + next).endsWith(" new");
        }
        // These were closed cleanly, one by each writer, so their last segments go on.
        assertThat(store.admin().describe("values").segments()).hasSize(1);
        assertThat(store.admin().describe("clicks").segments()).hasSize(3);
        store.close();
        store = Streams.open(directory, clock, "io=file");
        assertSound();
    }

    @Test
    void duplicatesAreRecognisedAfterAYearWithoutAWriter() {
        clock.advance(Duration.ofDays(365));
        StreamLog payments = store.stream("payments");
        payments.configure(StreamSettings.defaults().withDedupWindow(Duration.ofHours(2)));
        StreamWriter writer = payments.writer();
        Message again = Message.of("again");
        List<Message> both = List.of(again, again);

        assertThat(writer.send(again.withDedupId("trimmed"))).isEqualTo(duplicate(0, 12));
        assertThat(writer.sendBatch(both, "trimmed batch")).containsExactly(duplicate(2, 14), duplicate(3, 14));
        assertThat(writer.send(again.withDedupId("kept ü"))).isEqualTo(duplicate(4, 14));
        assertThat(writer.sendBatch(both, "last batch")).containsExactly(duplicate(5, 15), duplicate(6, 15));
        assertThat(writer.send(again.withDedupId("element"))).isEqualTo(duplicate(6, 15));
        assertThat(store.stream("clicks").writer().sendBatch(both, "compressed"))
                .containsExactly(duplicate(0, 15), duplicate(1, 15));
        assertThat(writer.send(again.withDedupId("damaged"))).isEqualTo(new SendResult(0, 7, clock.millis(), false));
    }

    @Test
    void whatWaitsArrivesWhenItIsDueAsTheOriginalMessage() throws InterruptedException {
        assertThat(store.stream("orders").waiting("shipping")).isEqualTo(3);
        Subscription shipping = store.stream("orders").subscribe(SHIPPING);

        assertThat(drain(shipping)).containsExactlyInAnyOrder(attempt(1, 1), attempt(1, 5));
        clock.advance(Duration.ofMinutes(1));
        assertThat(drain(shipping)).containsExactly(attempt(2, 4));
        clock.advance(Duration.ofHours(1));
        assertThat(drain(shipping)).containsExactly(attempt(3, 3));
        assertThat(store.stream("orders").waiting("shipping")).isZero();
    }

    @Test
    void aRedriveHandsBackOnlyWhatNoEarlierOneHas() throws InterruptedException {
        assertThat(store.stream("orders.dead").redrive(ALL, false))
                .isEqualTo(
                        new RedriveResult(List.of(new RedriveResult.Count("orders", "shipping", 1)), 2, List.of(), 0));

        assertThat(drain(store.stream("orders").subscribe(SHIPPING)))
                .containsExactlyInAnyOrder(attempt(1, 1), attempt(1, 2), attempt(1, 5));
    }

    @Test
    void attemptsThatEndedInACrashStillCount() throws InterruptedException {
        assertThat(drain(store.stream("orders").subscribe(BILLING))).startsWith(attempt(3, 0), attempt(1, 1));
    }

    @Test
    void aMessageThatRanAloneInItsLastCrashIsPutAsideWithoutAnotherAttempt() throws InterruptedException {
        assertThat(drain(store.stream("orders").subscribe(BILLING.withMaxAttempts(2))))
                .startsWith(attempt(1, 1));

        assertThat(Streams.read(store.stream("orders.dead"), ALL).get(3).headers())
                .containsEntry(DeadLetterHeaders.FAILED_OFFSET, 0L)
                .containsEntry(DeadLetterHeaders.FAILED_ATTEMPTS, 2);
    }

    @Test
    void aConsumerResumesInsideACompressedSegment() throws InterruptedException {
        assertThat(store.admin().describeRewrites("clicks").segments()).isEqualTo(2);
        assertThat(drain(store.stream("clicks").subscribe(SubscriptionOptions.named("report"))))
                .isEqualTo(written("clicks").stream()
                        .skip(1)
                        .map(line -> "attempt 1" + line.substring("clicks".length()))
                        .toList());
    }

    @Test
    void compactionGoesOnAndKeepsATombstoneUntilItIsOldEnough() {
        store.close();
        TestClock earlier = new TestClock();
        earlier.advance(Duration.ofMinutes(150));
        store = Streams.open(directory, earlier, "io=file");
        List<String> before = written("prices");

        store.admin().compact("prices", Progress.NONE);
        assertThat(lines("prices")).containsExactly(before.get(1), before.get(2), before.get(3));
        earlier.advance(Duration.ofHours(1));
        store.admin().compact("prices", Progress.NONE);
        assertThat(lines("prices")).containsExactly(before.get(1), before.get(3));
    }

    private void assertSound() {
        assertThat(store.admin().streams())
                .containsAll(STREAMS)
                .allSatisfy(name -> assertThat(
                                store.admin().verify(name, Progress.NONE).damage())
                        .isEmpty());
    }

    private static SendResult duplicate(long offset, long second) {
        return new SendResult(0, offset, START.plusSeconds(second).toEpochMilli(), true);
    }

    private static String attempt(int attempt, int order) {
        return "attempt " + attempt + written("orders").get(order).substring("orders".length());
    }

    private static List<String> drain(Subscription subscription) throws InterruptedException {
        List<String> lines = new ArrayList<>();
        for (Delivery next; (next = subscription.poll(Duration.ZERO)) != null; next.ack()) {
            lines.add(line("attempt " + next.attempt(), next.message()));
        }
        return lines;
    }

    private static List<String> written(String stream) {
        return MESSAGES.lines().filter(line -> line.startsWith(stream + " ")).toList();
    }

    private List<String> lines(String stream) {
        return Streams.read(store.stream(stream), ALL).stream()
                .map(message -> line(stream, message))
                .toList();
    }

    private static String line(String prefix, StoredMessage message) {
        StringJoiner line = new StringJoiner(" ")
                .add(prefix)
                .add(Long.toString(message.offset()))
                .add(Duration.ofMillis(message.timestamp() - START.toEpochMilli())
                        .toString())
                .add(message.id())
                .add(Objects.requireNonNullElse(message.key(), "-"))
                .add(typed(message.body()));
        message.forEachHeader((name, value) -> line.add(name + "=" + typed(value)));
        if (message.charset() != null) {
            line.add("in " + message.charset());
        }
        for (Attachment each : message.attachments()) {
            line.add("with %s(%s, %s, %s, %s)"
                    .formatted(
                            each.name(), each.contentType(), each.fileName(), each.headers(), typed(each.content())));
        }
        return line.toString();
    }

    @SuppressWarnings("JavaUtilDate") // The own text of the java.sql types depends on the time zone.
    private static String typed(Object value) {
        if (value == null || value instanceof String) {
            return String.valueOf(value);
        } else if (value instanceof byte[] bytes) {
            return "0x" + HexFormat.of().formatHex(bytes);
        } else if (value instanceof List<?> list) {
            return list.stream().map(SecondReleaseFormatTest::typed).toList().toString();
        } else if (value instanceof Timestamp time) {
            return "Timestamp:" + time.toInstant();
        } else if (value instanceof Date date) {
            return date.getClass().getName() + ":" + date.getTime();
        }
        return value.getClass().getSimpleName() + ":" + value;
    }
}
