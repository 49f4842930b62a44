package io.streamlog.kafka.internal.admin;

import static io.streamlog.kafka.internal.TestKafka.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.Delivery;
import io.streamlog.Message;
import io.streamlog.NoSuchStreamException;
import io.streamlog.Position;
import io.streamlog.Progress;
import io.streamlog.ReadOptions;
import io.streamlog.SendResult;
import io.streamlog.StreamAdmin;
import io.streamlog.StreamInfo;
import io.streamlog.StreamLockedException;
import io.streamlog.StreamLog;
import io.streamlog.StreamLogException;
import io.streamlog.StreamStore;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import io.streamlog.Trim;
import io.streamlog.TrimMode;
import io.streamlog.TrimResult;
import io.streamlog.internal.text.InternalNames;
import io.streamlog.kafka.internal.TestKafka;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Execution(ExecutionMode.CONCURRENT)
class KafkaAdminTest {
    @RegisterExtension
    final TestKafka kafka = new TestKafka();

    private final StreamStore store = kafka.open(kafka.options());
    private final StreamAdmin admin = store.admin();

    @Test
    void describesATopicAndItsConsumers() {
        List<SendResult> sent = send(10, "max-age=3D", "max-bytes=10MiB");
        assertThat(admin.seek("s", "billing", Position.offset(4))).isEqualTo(4);
        assertThat(admin.seek("s", "mail", Position.last())).isEqualTo(9);

        StreamInfo info = admin.describe("s");

        assertThat(admin.streams()).containsExactly("s");
        assertThat(admin.directories()).isEmpty();
        assertThat(info.folder()).hasToString(kafka.prefix + "s");
        assertThat(List.of(info.firstOffset(), info.nextOffset(), info.messages()))
                .containsExactly(0L, 10L, 10L);
        assertThat(info.bytes()).isGreaterThan(100);
        assertThat(info.settings().stated()).isEqualTo(Map.of("max-age", "3D", "max-bytes", "10MiB"));
        assertThat(info.segments().get(0).firstTimestamp())
                .isEqualTo(Instant.ofEpochMilli(sent.get(0).timestamp()));
        assertThat(admin.lastTimestamp("s"))
                .contains(Instant.ofEpochMilli(sent.get(9).timestamp()));
        assertThat(info.consumers())
                .containsExactly(new StreamInfo.Consumer("billing", 4, 6), new StreamInfo.Consumer("mail", 9, 1));
    }

    @Test
    void sumsOverPartitionsAndSeeksInEach() {
        long inOne = send(30, "partitions=3").stream()
                .filter(result -> result.partition() == 1)
                .count();

        assertThat(admin.seek("s", "billing", Position.end())).isEqualTo(30);
        assertThat(admin.seek("s", "billing", 1, Position.offset(2))).isEqualTo(2);

        assertThat(admin.describe("s").consumers())
                .containsExactly(new StreamInfo.Consumer("billing", 32 - inOne, inOne - 2));
        assertThat(admin.describePartitions("s"))
                .extracting(partition -> partition.consumers().get(0).lag())
                .containsExactly(0L, inOne - 2, 0L);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> admin.seek("s", "billing", Position.offset(2)))
                .withMessageContaining("3 partitions");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> admin.seek("s", "billing", 3, Position.first()))
                .withMessageContaining("partitions 0 to 2");
    }

    @Test
    void trimsExactlyAndSparesWhatIsUnread() {
        send(10);
        admin.seek("s", "billing", Position.offset(4));
        Trim trim = Trim.before(Position.offset(7));

        assertThat(admin.trim("s", trim, TrimMode.DRY_RUN, TrimMode.FORCE).messages())
                .isEqualTo(7);
        assertThat(admin.trim("s", trim)).isEqualTo(new TrimResult("s", 1, 4, 0, 4, 1, List.of("billing")));
        assertThat(admin.trim("s", Trim.maxMessages(2), TrimMode.FORCE))
                .isEqualTo(new TrimResult("s", 1, 4, 0, 8, 0, List.of("billing")));

        assertThat(kafka.values("s")).containsExactly("m8", "m9");
        assertThat(admin.describe("s").consumers()).containsExactly(new StreamInfo.Consumer("billing", 4, 2));
    }

    @Test
    void sparesAPartitionInWhichAConsumerHasNoPositionYet() {
        send(10, "partitions=2");
        admin.seek("s", "billing", 0, Position.end());
        List<StreamInfo> before = admin.describePartitions("s");

        TrimResult result = admin.trim("s", Trim.before(Position.end()));

        assertThat(result.unreadBy()).containsExactly("billing");
        assertThat(result.messages()).isPositive().isEqualTo(before.get(0).messages());
        assertThat(kafka.values("s")).isNotEmpty().hasSize((int) before.get(1).messages());
    }

    @Test
    void aGroupWhoseIdEndsInNoValidNameIsAnotherApplications() {
        send(1);
        TestKafka.get(TestKafka.admin()
                .alterConsumerGroupOffsets(
                        kafka.prefix + "s:reports/eu",
                        Map.of(new TopicPartition(kafka.prefix + "s", 0), new OffsetAndMetadata(0)))
                .all());

        assertThat(admin.describe("s").consumers()).isEmpty();
    }

    @Test
    void changesAConsumerOnlyOnceItHasStoppedAndTakesItsWaitingMessagesAlong() throws InterruptedException {
        send(1);
        StreamLog stream = store.stream("s");
        try (Subscription subscription = stream.subscribe(SubscriptionOptions.of(ReadOptions.from(Position.first()))
                .withConsumerName("billing")
                .withDeadLetter("dead")
                .withRetryLater(List.of(Duration.ofDays(1))))) {
            Delivery delivery = subscription.poll(Duration.ofMinutes(1));
            delivery.nack(new IllegalStateException("Not yet"));
            eventually().until(() -> subscription.poll(Duration.ZERO) == null && stream.waiting("billing") == 1);

            for (ThrowingCallable change : List.<ThrowingCallable>of(
                    () -> admin.seek("s", "billing", Position.first()),
                    () -> admin.forget("s", "billing"),
                    () -> admin.delete("s"))) {
                assertThatThrownBy(change)
                        .isInstanceOf(StreamLockedException.class)
                        .hasMessageContaining("'billing' of stream 's' is running on 127.0.0.1");
            }
        }
        assertThat(admin.streams()).containsExactly(InternalNames.retries("s", "billing", 1), "s");

        assertThat(admin.forget("s", "billing")).isTrue();

        assertThat(admin.streams()).containsExactly("s");
        assertThat(admin.describe("s").consumers()).isEmpty();
        assertThat(admin.forget("s", "billing")).isFalse();
    }

    @Test
    void deletesAStreamWithItsPositionsAndInternalStreams() {
        send(3);
        admin.seek("s", "billing", Position.offset(2));
        kafka.createTopic(InternalNames.ledger("s", "billing"), 1, Map.of());

        admin.delete("s");

        assertThat(admin.streams()).isEmpty();
        assertThatThrownBy(() -> admin.describe("s")).isInstanceOf(NoSuchStreamException.class);
        assertThatThrownBy(() -> admin.delete("s")).isInstanceOf(NoSuchStreamException.class);
        assertThatThrownBy(() -> admin.seek("s", "billing", Position.first()))
                .isInstanceOf(NoSuchStreamException.class);
        kafka.createTopic("s", 1, Map.of());
        assertThat(admin.describe("s").consumers()).isEmpty();
    }

    @Test
    void refusesWhatNeedsADisk() {
        send(1);
        Path directory = Path.of("unused");

        for (ThrowingCallable operation : List.<ThrowingCallable>of(
                () -> admin.reclaim(1),
                () -> admin.trim("s", Trim.maxBytes(1)),
                () -> admin.copy("s", directory, Position.first(), Position.end(), Progress.NONE),
                () -> admin.move("s", directory, Progress.NONE),
                () -> admin.verify("s", Progress.NONE),
                () -> admin.repair("s", Progress.NONE),
                () -> admin.resetTime("s", Progress.NONE))) {
            assertThatThrownBy(operation)
                    .isInstanceOf(StreamLogException.class)
                    .hasMessageMatching("Cannot .+ on Kafka\\. .+");
        }
    }

    private List<SendResult> send(int count, String... settings) {
        StreamLog stream = store.stream("s");
        stream.configure(TestKafka.settings(settings), "the test");
        return IntStream.range(0, count)
                .mapToObj(n -> stream.writer().send(Message.of("m" + n).withKey("k" + n)))
                .toList();
    }
}
