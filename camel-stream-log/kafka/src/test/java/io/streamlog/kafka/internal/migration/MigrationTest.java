package io.streamlog.kafka.internal.migration;

import static io.streamlog.kafka.internal.TestKafka.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.CorruptStreamException;
import io.streamlog.DeadLetterHeaders;
import io.streamlog.Delivery;
import io.streamlog.Message;
import io.streamlog.Position;
import io.streamlog.Progress;
import io.streamlog.ReadOptions;
import io.streamlog.RedriveResult;
import io.streamlog.StoredMessage;
import io.streamlog.StreamInfo;
import io.streamlog.StreamLockedException;
import io.streamlog.StreamLog;
import io.streamlog.StreamReader;
import io.streamlog.StreamStore;
import io.streamlog.StreamWriter;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import io.streamlog.Trim;
import io.streamlog.TrimMode;
import io.streamlog.kafka.internal.TestKafka;
import io.streamlog.kafka.internal.admin.KafkaAdmin;
import io.streamlog.kafka.internal.codec.Padding;
import io.streamlog.kafka.internal.codec.RecordCodec;
import io.streamlog.kafka.internal.topic.Topic;
import io.streamlog.suite.TestEngine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.ResourceLock;

@Execution(ExecutionMode.CONCURRENT)
class MigrationTest {
    /** Beyond the seven days that a broker keeps by default. */
    private final Instant longAgo = Instant.now().minus(Duration.ofDays(30));

    private static final ReadOptions ALL = ReadOptions.from(Position.first());

    @RegisterExtension
    final TestKafka kafka = new TestKafka();

    @TempDir
    Path directory;

    private final StreamStore target = kafka.closeAfter(
            StreamStore.onKafka(kafka.options()).deferRetention().open());

    private int loggedBefore;

    @BeforeEach
    void markTheLog() {
        loggedBefore = TestKafka.log().length();
    }

    @Test
    void aTrimmedStreamKeepsItsOffsetsTimesAndPositionsAndTheDiskStaysAsItWas() throws Exception {
        append(20, longAgo, "max-age=90D");
        append(15, longAgo.plusSeconds(60), "max-age=90D");
        onDisk(longAgo, disk -> {
            disk.admin().trim("s", Trim.before(Position.offset(10)));
            disk.admin().seek("s", "billing", Position.offset(17));
            disk.admin().seek("s", "mail", Position.offset(33));
        });
        List<String> files = files();

        assertThat(migrate("s")).isEqualTo(25);

        assertThat(files()).isEqualTo(files);
        assertSameAsOnDisk("s");
        assertThat(kafka.configs("s"))
                .containsEntry("message.timestamp.type", "LogAppendTime")
                .containsEntry("retention.ms", "" + Duration.ofDays(90).toMillis());
        StreamLog stream = kafka.stream("max-age=90D");
        try (StreamReader reader = stream.read(Position.timestamp(longAgo.plusSeconds(1)))) {
            assertThat(reader.next().offset()).isEqualTo(20);
        }
        assertThat(migrate("s")).isZero();
        assertThat(stream.writer().append(Message.of("new")).offset()).isEqualTo(35);
        assertThat(receive(stream, named("billing"), 19))
                .extracting(StoredMessage::body)
                .startsWith("m17", "m18")
                .endsWith("m34", "new");
        assertThat(receive(stream, named("mail"), 3))
                .extracting(StoredMessage::body)
                .containsExactly("m33", "m34", "new");
        assertThatThrownBy(() -> migrate("s")).hasMessageContainingAll("is migrated already", "nothing to do");
    }

    @Test
    void aRunThatIsInterruptedAtAnyStepIsFinishedByTheNext() {
        // Large enough that some are stored while others are still to be sent.
        String padding = "x".repeat(200_000);
        onDisk(longAgo, disk -> {
            disk.stream("s").configure(TestKafka.settings("segment-messages=10"), "the test");
            StreamWriter writer = disk.stream("s").writer();
            for (int n = 0; n < 70; n++) {
                writer.append(Message.of(n + (n < 10 ? "" : padding)));
            }
            disk.admin().trim("s", Trim.before(Position.offset(10)));
            disk.admin().seek("s", "billing", Position.offset(17));
        });

        // Progress is reported for 60 messages that are checked, 10 records of padding, and 60 that are copied.
        for (int reports : List.of(30, 65, 71, 119)) {
            AtomicInteger left = new AtomicInteger(reports);
            assertThatThrownBy(() -> migrate("s", Position.first(), (done, total) -> {
                        if (left.decrementAndGet() == 0) {
                            throw new CancellationException();
                        }
                    }))
                    .isInstanceOf(CancellationException.class);
        }
        assertThat(kafka.configs("s")).containsEntry("retention.ms", "-1");
        assertThat(migrate("s")).isBetween(1L, 59L);
        assertSameAsOnDisk("s");

        // As a run leaves it that ends between the last message and the positions.
        target.admin().forget("s", "billing");
        ((KafkaAdmin) target.admin()).topicOf("s").alter(Map.of("message.timestamp.type", "CreateTime"));
        assertThat(migrate("s")).isZero();
        assertThat(target.admin().describe("s").consumers())
                .containsExactly(new StreamInfo.Consumer("billing", 17, 53));
        assertThat(kafka.configs("s")).containsEntry("message.timestamp.type", "LogAppendTime");

        target.admin().seek("s", "billing", Position.offset(40));
        migrate("s");
        assertThat(target.admin().describe("s").consumers().get(0).position()).isEqualTo(40);
    }

    @Test
    void whatTheDiskGainedSinceIsAddedAndAPositionThatMovesIsReported() {
        append(3, longAgo, "max-age=90D");
        onDisk(longAgo, disk -> disk.admin().seek("s", "grown", Position.offset(1)));
        migrate("s");
        append(2, longAgo.plusSeconds(1), "max-age=90D");
        onDisk(longAgo, disk -> disk.admin().seek("s", "grown", Position.offset(4)));

        assertThat(migrate("s")).isEqualTo(2);

        assertSameAsOnDisk("s");
        assertThat(target.admin().describe("s").consumers()).containsExactly(new StreamInfo.Consumer("grown", 4, 1));
        assertThat(logged("'grown' of stream 's' moves from its position on Kafka, 1,"))
                .isNotEmpty();
        assertThat(kafka.configs("s"))
                .containsEntry("retention.ms", "" + Duration.ofDays(90).toMillis());
    }

    @Test
    void aRunThatEndedBeforeThePositionsIsFinishedAlthoughTheApplicationHasWritten() {
        append(3, longAgo);
        migrate("s");
        ((KafkaAdmin) target.admin()).topicOf("s").alter(Map.of("message.timestamp.type", "CreateTime"));
        onDisk(longAgo, disk -> disk.admin().seek("s", "billing", Position.offset(2)));
        kafka.stream().writer().append(Message.of("new"));

        assertThat(migrate("s")).isZero();

        assertThat(kafka.values("s")).containsExactly("m0", "m1", "m2", "new");
        assertThat(target.admin().describe("s").consumers()).containsExactly(new StreamInfo.Consumer("billing", 2, 2));
        assertThat(kafka.configs("s")).containsEntry("message.timestamp.type", "LogAppendTime");
    }

    @Test
    void aRunThatHasOnlyPaddingToDeleteCountsNoCopies() {
        append(20, longAgo);
        kafka.createTopic("s", 1, Map.of("message.timestamp.type", "CreateTime", "retention.ms", "-1"));
        KafkaAdmin admin = (KafkaAdmin) target.admin();
        Topic topic = admin.topicOf("s");
        try (StreamStore disk = openDisk(longAgo);
                OrderedWriter writer = new OrderedWriter(admin.cluster(), topic, 0, 1 << 20, false)) {
            disk.admin().trim("s", Trim.before(Position.offset(10)));
            for (int offset = 0; offset < 20; offset++) {
                writer.write(
                        offset < 10
                                ? Padding.record(topic.name(), 0)
                                : RecordCodec.encode(topic.name(), message(offset))
                                        .toProducerRecord(0, longAgo.toEpochMilli()));
            }
            writer.flush();
        }
        kafka.stream().writer().append(Message.of("new"));

        assertThat(migrate("s")).isZero();

        assertThat(kafka.values("s")).hasSize(11).startsWith("m10").endsWith("m19", "new");
    }

    @Test
    void aConsumerThatStartsTooEarlyIsGivenNoPadding() throws Exception {
        kafka.createTopic("s", 1, Map.of());
        TestKafka.get(kafka.plainProducer().send(Padding.record(kafka.prefix + "s", 0)));
        StreamLog stream = kafka.stream();
        stream.writer().append(Message.of(null).withHeader("stream-log-padding", "a sender's own"));

        assertThat(receive(stream, named("billing"), 1))
                .extracting(StoredMessage::offset)
                .containsExactly(1L);
    }

    @Test
    void aTimestampThatTheBrokerReplacesFailsTheRun() {
        append(11, longAgo);
        AtomicInteger reports = new AtomicInteger();

        // The message at offset 10 is checked, and then the padding is written.
        assertThatThrownBy(() -> migrate("s", Position.offset(10), (done, total) -> {
                    if (reports.incrementAndGet() == 2) {
                        ((KafkaAdmin) target.admin())
                                .topicOf("s")
                                .alter(Map.of("message.timestamp.type", "LogAppendTime"));
                    }
                }))
                .hasMessageContaining("replaced the timestamp");
    }

    @Test
    @ResourceLock(TestEngine.REDRIVE)
    void waitingRetriesRedrivenMessagesDeadLettersAndTheLedgerAreCarriedOver() throws Exception {
        SubscriptionOptions dying = named("billing").withDeadLetter("dead").withMaxAttempts(1);
        SubscriptionOptions retrying = dying.withRetryLater(List.of(Duration.ofDays(1)));
        append(2, longAgo);
        failAll(dying);
        append(1, longAgo);
        failAll(retrying);
        onDisk(longAgo, disk -> disk.stream("dead").redrive(ALL.withUntil(Position.offset(1)), false));

        migrate("s");
        assertThat(logged("Stream 'dead' holds dead letters of 's'")).isNotEmpty();
        migrate("dead");

        assertSameAsOnDisk("dead");
        assertThat(messages(target, "dead").get(1).headers()).containsEntry(DeadLetterHeaders.FAILED_OFFSET, 1L);
        assertThat(target.stream("s").waiting("billing")).isEqualTo(2);
        RedriveResult result = target.stream("dead").redrive(ALL, false);
        assertThat(List.of(result.alreadyRedriven(), result.total())).containsExactly(1L, 1L);
        assertThatThrownBy(() -> migrate("s")).hasMessageContaining("has been written since it was copied");
        assertThat(receive(target.stream("s"), retrying, 3))
                .extracting(message -> message.offset() + " " + message.body())
                .containsExactlyInAnyOrder("0 m0", "1 m1", "2 m2");
    }

    @Test
    void aStreamInUseIsRefused() throws Exception {
        append(3, longAgo);
        try (StreamStore disk = StreamStore.open(directory);
                Subscription running = disk.stream("s").subscribe(named("billing"))) {
            assertThat(running.poll(Duration.ofMinutes(1))).isNotNull();

            assertThatThrownBy(() -> migrate("s"))
                    .isInstanceOf(StreamLockedException.class)
                    .hasMessageContaining("'billing' of stream 's' is running");
        }
        assertThat(kafka.exists("s")).isFalse();

        kafka.createTopic("s", 1, Map.of());
        try (Subscription early = target.stream("s").subscribe(named("mail"))) {
            eventually().until(() -> early.poll(Duration.ZERO) == null && early.isCaughtUp());

            assertThatThrownBy(() -> migrate("s")).isInstanceOf(StreamLockedException.class);
        }
        assertThat(migrate("s")).isEqualTo(3);
        assertThat(kafka.configs("s")).containsEntry("retention.ms", "-1");
    }

    @Test
    void aTopicThatHoldsSomethingElseIsRefusedAndLeftAlone() {
        append(3, longAgo);
        kafka.createTopic("s", 2, Map.of());
        assertThatThrownBy(() -> migrate("s")).hasMessageContaining("has 2 partitions");

        target.admin().delete("s");
        kafka.createTopic("s", 1, Map.of("cleanup.policy", "compact"));
        assertThatThrownBy(() -> migrate("s")).hasMessageContaining("is compacted");

        target.admin().delete("s");
        kafka.stream().writer().append(message(0));
        assertThatThrownBy(() -> migrate("s"))
                .hasMessageContainingAll("its record at offset 0 differs", "lacks at least offsets 0 to 2")
                .hasMessageNotContaining("nothing to do");
        assertThatThrownBy(() -> migrate("s", Position.offset(2), Progress.NONE))
                .hasMessageContaining("at offset 0 it has a record that the stream has not");
        assertThat(kafka.values("s")).containsExactly("m0");

        target.admin().trim("s", Trim.before(Position.end()));
        assertThatThrownBy(() -> migrate("s"))
                .hasMessageContainingAll("it has deleted offset 0", "lacks at least offsets 1 to 2");

        // An application that started on Kafka too early has by now written more than the disk holds.
        kafka.stream().writer().append(List.of(message(1), message(2), message(3)));
        assertThatThrownBy(() -> migrate("s"))
                .hasMessageContaining("lacks at least offsets 1 to 2")
                .hasMessageNotContaining("nothing to do");
    }

    @Test
    void damageAndGapsAreRefusedBeforeAnythingIsWritten() throws IOException {
        append(25, longAgo);
        onDisk(longAgo, disk -> disk.admin().seek("s", "billing", Position.offset(3)));
        Path segment = directory.resolve("s/00000000000000000010/19700101F.cq4");
        Files.writeString(segment, Files.readString(segment, ISO_8859_1).replace("m12", "m21"), ISO_8859_1);

        assertThatThrownBy(() -> migrate("s"))
                .isInstanceOf(CorruptStreamException.class)
                .hasMessageContainingAll("offset 12", "repair");
        onDisk(longAgo, disk -> disk.admin().repair("s", Progress.NONE));
        assertThatThrownBy(() -> migrate("s")).hasMessageContainingAll("a gap at offset 12", "--offset 13");
        assertThat(kafka.exists("s")).isFalse();

        assertThat(migrate("s", Position.offset(13), Progress.NONE)).isEqualTo(12);
        assertThat(target.stream("s").firstOffset()).isEqualTo(13);
        assertThat(logged("'billing' of stream 's' has not read offsets 3 to 12"))
                .isNotEmpty();
    }

    @Test
    void aFutureTimestampIsRefused() {
        append(1, Instant.now().plus(Duration.ofDays(1)));

        assertThatThrownBy(() -> migrate("s")).hasMessageContainingAll("over an hour ahead", "--reset-time");
    }

    @Test
    void aLargeMessageRaisesTheTopicsLimitAndACapacityDoesNotBecomeRetention() {
        onDisk(longAgo, disk -> {
            disk.stream("s").configure(TestKafka.settings("max-bytes=100MB", "on-limit=reject"), "the test");
            disk.stream("s").writer().append(Message.of("x".repeat(3 << 20)));
        });

        migrate("s");

        assertSameAsOnDisk("s");
        assertThat(kafka.configs("s")).containsEntry("retention.bytes", "-1");
        assertThat(kafka.logLines()).anyMatch(line -> line.contains("gets max.message.bytes="));
        assertThat(logged("without its option max-bytes=100MB. On disk it refused sends"))
                .isNotEmpty();
    }

    @Test
    void messagesBeyondTheRecordedMaxAgeAreWarnedOf() {
        append(4, longAgo, "max-age=1D");
        onDisk(longAgo, disk -> disk.admin().seek("s", "slow", Position.offset(3)));

        assertThat(migrate("s")).isEqualTo(4);

        assertThat(logged("4 messages older than its max-age of 1 day"))
                .anyMatch(line -> line.contains("not all are read by slow"));
    }

    @Test
    void aStreamThatOutgrowsItsMaxBytesOnKafkaIsWarnedOf() {
        // Kafka holds the name of a header that is no String twice.
        Message typed = Message.of("m").withHeader("n".repeat(1000), 1L);
        onDisk(longAgo, disk -> {
            disk.stream("s").configure(TestKafka.settings("max-bytes=2MiB"), "the test");
            disk.stream("s").writer().append(Collections.nCopies(1500, typed));
        });

        assertThat(migrate("s")).isEqualTo(1500);

        assertThat(logged("on Kafka, more than its max-bytes of 2.1 MB")).isNotEmpty();
    }

    @Test
    void theRecordsThatFillHolesCountTowardsMaxBytes() {
        onDisk(longAgo, disk -> {
            disk.stream("s").configure(TestKafka.settings("compact=true"), "the test");
            disk.stream("s")
                    .writer()
                    .append(Collections.nCopies(80_000, Message.of("m").withKey("k")));
            disk.admin().compact("s", Progress.NONE);
        });
        append(1, longAgo, "compact=true", "max-bytes=2MiB");

        assertThat(migrate("s")).isEqualTo(2);

        assertThat(logged("2.2 MB on Kafka with the records that fill its holes, more than its max-bytes"))
                .isNotEmpty();
    }

    @Test
    void aCompressedStreamStaysCompressedAndAMessageThatDoesNotShrinkStillFits() throws Exception {
        byte[] noise = new byte[2 << 20];
        new Random(1).nextBytes(noise);
        onDisk(longAgo, disk -> {
            disk.stream("s").configure(TestKafka.settings("compress=true"), "the test");
            disk.stream("s").writer().append(Collections.nCopies(200, Message.of("click ".repeat(5000))));
            disk.stream("s").writer().append(Message.of(noise));
        });

        assertThat(migrate("s")).isEqualTo(201);

        assertThat(messages(target, "s").get(200).body()).isEqualTo(noise);
        try (StreamStore fresh = StreamStore.onKafka(kafka.options()).open()) {
            assertThat(fresh.admin().describe("s").bytes()).isBetween(2L << 20, 3L << 20);
        }
    }

    @Test
    void aStreamWithNoMessageLeftKeepsItsNextOffset() {
        append(20, longAgo);
        onDisk(longAgo, disk -> disk.admin().trim("s", Trim.before(Position.end()), TrimMode.FORCE));

        assertThat(migrate("s")).isZero();
        assertThat(migrate("s")).isZero();

        assertThat(kafka.values("s")).isEmpty();
        assertThat(kafka.stream().writer().append(Message.of("new")).offset()).isEqualTo(20);
    }

    @Test
    void aCompactedStreamKeepsItsOffsetsAndPositionsAcrossItsHoles() throws Exception {
        append(25, longAgo, "compact=true", "compress=true");
        onDisk(longAgo, disk -> {
            disk.stream("s").configure(TestKafka.settings("compact=true", "tombstone-age=1h"), "the test");
            disk.stream("s").writer().append(Message.of(null).withKey("k2"));
        });
        onDisk(longAgo.plusSeconds(7200), disk -> {
            disk.admin().compact("s", Progress.NONE);
            disk.admin().seek("s", "billing", Position.offset(5));
            assertThat(messages(disk, "s")).extracting(StoredMessage::offset).containsExactly(22L, 24L);
        });
        // Progress is reported for the 2 messages that are checked, and then for each record of padding.
        AtomicInteger left = new AtomicInteger(2 + 23);
        assertThatThrownBy(() -> migrate("s", Position.first(), (done, total) -> {
                    if (left.decrementAndGet() == 0) {
                        throw new CancellationException();
                    }
                }))
                .isInstanceOf(CancellationException.class);
        assertThat(kafka.configs("s")).containsEntry("cleanup.policy", "delete");

        assertThat(migrate("s")).isBetween(1L, 2L);

        assertSameAsOnDisk("s");
        assertThat(kafka.configs("s").get("cleanup.policy")).contains("compact");
        assertThat(target.admin().describe("s").segments().get(0).firstTimestamp())
                .isEqualTo(Instant.ofEpochMilli(longAgo.toEpochMilli()));
        onDisk(
                longAgo,
                disk -> assertThat(new Migration(disk, target, Clock.systemUTC()).holes("s", 5, 26))
                        .isEqualTo(19));
        assertThat(migrate("s")).isZero();
        StreamLog stream = kafka.stream("compact=true");
        assertThat(stream.writer().append(message(26)).offset()).isEqualTo(26);
        assertThat(receive(stream, named("billing"), 3))
                .extracting(message -> message.offset() + " " + message.skipped())
                .containsExactly("22 0", "24 0", "26 0");
    }

    @Test
    void aTopicIsRefusedOnceTheDiskHasCompactedWhatWasCopied() {
        append(5, longAgo, "compact=true");
        migrate("s");
        onDisk(longAgo, disk -> disk.admin().compact("s", Progress.NONE));

        assertThatThrownBy(() -> migrate("s"))
                .hasMessageContaining("at offset 0 it has a record that the stream has not");
    }

    @Test
    void messagesWithoutAKeyAreKeptFromACompactedTopic() {
        onDisk(longAgo, disk -> disk.stream("s").writer().append(List.of(Message.of("a"), Message.of("b"))));
        append(3, longAgo, "compact=true");

        assertThatThrownBy(() -> migrate("s")).hasMessageContainingAll("without a key", "--offset 2");
        assertThat(kafka.exists("s")).isFalse();
        assertThat(migrate("s", Position.offset(2), Progress.NONE)).isEqualTo(3);
    }

    private long migrate(String stream) {
        return migrate(stream, Position.first(), Progress.NONE);
    }

    private long migrate(String stream, Position start, Progress progress) {
        try (StreamStore disk =
                StreamStore.builder(List.of(directory)).deferRetention().open()) {
            return new Migration(disk, target, Clock.systemUTC()).run(stream, start, progress);
        }
    }

    private List<String> logged(String words) {
        return TestKafka.log()
                .substring(loggedBefore)
                .lines()
                .filter(line -> line.contains(words))
                .toList();
    }

    private static Message message(long offset) {
        return Message.of("m" + offset).withKey("k" + offset % 3).withHeader("n", offset);
    }

    private void append(int count, Instant time, String... settings) {
        onDisk(time, disk -> {
            StreamLog stream = disk.stream("s");
            stream.configure(TestKafka.settings(settings).with("segment-messages", "10"), "the test");
            StreamWriter writer = stream.writer();
            for (int n = 0; n < count; n++) {
                writer.append(message(stream.nextOffset()));
            }
        });
    }

    private void onDisk(Instant time, Consumer<StreamStore> work) {
        try (StreamStore disk = openDisk(time)) {
            work.accept(disk);
        }
    }

    private StreamStore openDisk(Instant time) {
        return StreamStore.builder(List.of(directory))
                .clock(Clock.fixed(time, ZoneOffset.UTC))
                .open();
    }

    private void failAll(SubscriptionOptions options) throws InterruptedException {
        try (StreamStore disk = openDisk(longAgo);
                Subscription subscription = disk.stream("s").subscribe(options)) {
            while (!subscription.isCaughtUp()) {
                Delivery delivery = subscription.poll(Duration.ofMillis(10));
                if (delivery != null) {
                    delivery.nack(new IllegalStateException("Not billed"));
                }
            }
        }
    }

    private static SubscriptionOptions named(String consumer) {
        return SubscriptionOptions.of(ALL).withConsumerName(consumer);
    }

    private static List<StoredMessage> receive(StreamLog stream, SubscriptionOptions options, int count)
            throws InterruptedException {
        List<StoredMessage> received = new ArrayList<>();
        try (Subscription subscription = stream.subscribe(options)) {
            while (received.size() < count) {
                Delivery delivery = subscription.poll(Duration.ofMinutes(1));
                assertThat(delivery).as("a delivery after %s", received).isNotNull();
                received.addAll(delivery.messages());
                delivery.ack();
            }
        }
        return received;
    }

    private void assertSameAsOnDisk(String stream) {
        onDisk(
                longAgo,
                disk -> assertThat(messages(target, stream))
                        .map(MigrationTest::parts)
                        .isNotEmpty()
                        .isEqualTo(messages(disk, stream).stream()
                                .map(MigrationTest::parts)
                                .toList()));
    }

    private static List<Object> parts(StoredMessage message) {
        return Arrays.asList(message.offset(), message.timestamp(), message.key(), message.headers(), message.body());
    }

    private static List<StoredMessage> messages(StreamStore store, String stream) {
        try (StreamReader reader = store.stream(stream).read(Position.first())) {
            return Stream.generate(reader::next).takeWhile(Objects::nonNull).toList();
        }
    }

    private List<String> files() throws IOException {
        List<String> files = new ArrayList<>();
        try (Stream<Path> paths = Files.walk(directory)) {
            for (Path path : paths.sorted().toList()) {
                int content = Files.isRegularFile(path) ? Arrays.hashCode(Files.readAllBytes(path)) : 0;
                files.add(path + " " + Files.getLastModifiedTime(path) + " " + content);
            }
        }
        return files;
    }
}
