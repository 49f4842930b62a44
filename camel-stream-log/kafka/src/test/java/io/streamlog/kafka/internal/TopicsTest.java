package io.streamlog.kafka.internal;

import static io.streamlog.kafka.internal.TestKafka.eventually;
import static io.streamlog.kafka.internal.TestKafka.settings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.streamlog.KafkaOptions;
import io.streamlog.Message;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.StreamLog;
import io.streamlog.StreamStore;
import io.streamlog.StreamWriter;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import io.streamlog.WriterMetrics;
import io.streamlog.internal.client.DefaultStreamLog;
import io.streamlog.internal.engine.Appender;
import io.streamlog.internal.text.InternalNames;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class TopicsTest {
    private static final String THIRTY_DAYS = "2592000000";

    @RegisterExtension
    final TestKafka kafka = new TestKafka();

    @Test
    void aNewTopicKeepsEverythingAndLaterOptionsStillReachIt() {
        StreamLog stream = kafka.stream();
        assertThat(kafka.exists("s")).isFalse();

        stream.writer();
        assertThat(kafka.configs("s")).containsEntry("retention.ms", "-1").containsEntry("retention.bytes", "-1");

        stream.configure(settings("max-age=10h", "max-bytes=100MiB", "sync=always"), "a later route");
        assertThat(kafka.configs("s"))
                .containsEntry("retention.ms", "36000000")
                .containsEntry("segment.ms", "3600000")
                .containsEntry("retention.bytes", "104857600")
                .containsEntry("segment.bytes", "10485760")
                .containsEntry("flush.messages", "1");
        assertThat(kafka.logLines()).noneMatch(line -> line.contains("WARN io.streamlog"));
    }

    @Test
    void aStoreThatOnlyConsumesTakesTheTopicAsItIs() throws InterruptedException {
        kafka.stream("max-age=30d").writer().append(Message.of("m"));
        StreamLog stream = kafka.stream(kafka.options().withManageTopics(true), "max-age=1h", "partitions=3");

        stream.registerConsumer("c", Position.first());
        Subscription subscription = stream.subscribe(SubscriptionOptions.named("c"));

        assertThat(subscription.poll(Duration.ofMinutes(1)).message().body()).isEqualTo("m");
        assertThat(kafka.configs("s")).containsEntry("retention.ms", THIRTY_DAYS);
    }

    @Test
    void thePartitionsShareMaxBytesAndTheirNumberNeverChanges() {
        kafka.stream("partitions=4", "max-bytes=8MiB").writer();
        assertThat(kafka.configs("s"))
                .containsEntry("retention.bytes", "2097152")
                .containsEntry("segment.bytes", "1048576");

        assertThatIllegalArgumentException()
                .isThrownBy(kafka.stream(kafka.options().withManageTopics(true), "partitions=6")::writer)
                .withMessageContainingAll("partitions=6", "has 4", "order of each key");
        assertThat(kafka.describe("s").partitions()).hasSize(4);
    }

    @Test
    void anExistingTopicIsAlteredOnlyIfManagedAndOnlyInWhatIsStated() {
        kafka.createTopic("s", 1, Map.of("retention.bytes", "5000000000"));

        assertThatIllegalArgumentException()
                .isThrownBy(kafka.stream("max-age=unlimited")::writer)
                .withMessageContainingAll("max-age=unlimited needs retention.ms=-1, not 604800000", "manage-topics");
        assertThat(kafka.configs("s")).containsEntry("retention.ms", "604800000");

        kafka.stream(kafka.options().withManageTopics(true), "max-age=unlimited")
                .writer();
        assertThat(kafka.configs("s"))
                .containsEntry("retention.ms", "-1")
                .containsEntry("retention.bytes", "5000000000");
        assertThat(kafka.logLines()).anyMatch(line -> line.contains("deletes messages beyond 5.0 GB"));
    }

    @Test
    void aRetentionThatNobodyStatedIsWarnedOfAndARefusedOptionHarmsNoSend() {
        kafka.createTopic("s", 1, Map.of());
        StreamLog stream = kafka.stream();
        StreamWriter writer = stream.writer();
        assertThat(kafka.logLines()).anyMatch(line -> line.contains("deletes messages after 7 days"));

        assertThatIllegalArgumentException()
                .isThrownBy(() -> stream.configure(settings("max-age=1h"), "a later route"))
                .withMessageContaining("manage-topics");

        assertThat(writer.append(Message.of("m")).offset()).isZero();
    }

    @Test
    void aDefaultThatALaterOptionOverridesNeitherFailsTheStartNorDeletes() {
        kafka.createTopic("s", 1, Map.of("retention.ms", THIRTY_DAYS));
        for (boolean managed : new boolean[] {false, true}) {
            StreamStore store = deferring(kafka.options().withManageTopics(managed));
            store.stream("s").writer().append(Message.of("m"));
            assertThat(kafka.configs("s")).containsEntry("retention.ms", THIRTY_DAYS);

            store.stream("s").configure(settings("max-age=30d"), "a later route");
            store.applyRetention();
            assertThat(kafka.configs("s")).containsEntry("retention.ms", THIRTY_DAYS);
        }

        StreamStore notOverridden = deferring(kafka.options());
        notOverridden.stream("s").writer();
        assertThatIllegalArgumentException()
                .isThrownBy(notOverridden::applyRetention)
                .withMessageContaining("max-age=1h needs retention.ms=3600000");
    }

    @Test
    void aTopicThatASendRecreatesDoesNotKeepTheBrokersSevenDays() {
        StreamWriter writer = kafka.stream().writer();
        writer.append(Message.of("old"));

        kafka.deleteTopic("s");
        // The broker still describes it for a moment after the controller has deleted it.
        eventually().until(() -> !kafka.exists("s"));
        // Any producer's request for its leaders recreates it.
        var other = kafka.plainProducer();
        eventually().until(() -> !other.partitionsFor(kafka.prefix + "s").isEmpty() && kafka.exists("s"));

        eventually().until(() -> kafka.configs("s").get("retention.ms").equals("-1"));
        eventually()
                .until(() -> kafka.logLines().stream().anyMatch(line -> line.contains("auto.create.topics.enable")));
        writer.append(Message.of("new"));
        assertThat(kafka.values("s")).containsExactly("new");
    }

    @Test
    void aSendRightAfterADeletionIsStoredAndKept() {
        StreamWriter writer = kafka.stream().writer();
        writer.append(Message.of("old"));
        kafka.deleteTopic("s");
        eventually().until(() -> !kafka.exists("s"));

        writer.append(Message.of("new"));

        assertThat(kafka.values("s")).containsExactly("new");
        eventually().until(() -> kafka.configs("s").get("retention.ms").equals("-1"));
    }

    @Test
    void maxMessagesDeletesTheOldestOnceRetentionIsAllowed() {
        StreamStore store = deferring(kafka.options());
        StreamLog stream = store.stream("s");
        stream.configure(settings("max-messages=3"), "the test");
        StreamWriter writer = stream.writer();
        writer.append(IntStream.range(0, 10).mapToObj(Message::of).toList());
        assertThat(kafka.values("s")).hasSize(10);

        store.applyRetention();
        assertThat(kafka.values("s")).containsExactly("7", "8", "9");

        writer.append(Message.of(10));
        eventually().until(() -> stream.metrics().deletedMessages().get(WriterMetrics.Cause.MESSAGES) == 8);
        assertThat(kafka.values("s")).containsExactly("8", "9", "10");
    }

    @Test
    void aCompactedTopicNeedsKeysAndAppliesNoLimit() {
        kafka.createTopic("s", 1, Map.of("cleanup.policy", "compact"));

        assertThatIllegalArgumentException()
                .isThrownBy(kafka.stream("max-messages=5")::writer)
                .withMessageContaining("compact,delete");
        StreamWriter writer = kafka.stream().writer();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> writer.append(List.of(Message.of("a").withKey("k"), Message.of("b"))))
                .withMessageContaining("needs a key");
        assertThat(kafka.records("s")).isEmpty();
    }

    @Test
    void aNameThatKafkaWouldConfuseWithAnotherIsRefused() {
        StreamStore store = kafka.open(kafka.options());
        store.stream("a.b").writer();

        assertThatIllegalArgumentException()
                .isThrownBy(store.stream("a_b")::writer)
                .withMessageContainingAll(kafka.prefix + "a_b", kafka.prefix + "a.b");
        assertThatIllegalArgumentException()
                .isThrownBy(store.stream("A.b")::writer)
                .withMessageContaining("letter case");
    }

    @Test
    void anInternalStreamInheritsNoLimit() {
        StreamStore store = kafka.closeAfter(StreamStore.onKafka(kafka.options())
                .defaults(settings("max-age=1h", "max-bytes=10MiB", "max-message-bytes=1KiB", "partitions=3"))
                .open());
        String name = InternalNames.retries("_s", "c", 1);

        appendInternally(store, name, new byte[2 << 20]);

        assertThat(kafka.describe(name).partitions()).hasSize(1);
        assertThat(kafka.configs(name)).containsEntry("retention.ms", "-1").containsEntry("retention.bytes", "-1");
    }

    @Test
    void aDeadLetterStreamInheritsNoLimit() throws InterruptedException {
        StreamStore store = kafka.closeAfter(StreamStore.onKafka(kafka.options())
                .defaults(settings("max-age=1h", "max-bytes=10MiB"))
                .open());
        store.stream("s").writer().append(Message.of("order"));
        SubscriptionOptions options = SubscriptionOptions.of(ReadOptions.from(Position.first()))
                .withConsumerName("c")
                .withDeadLetter("dead")
                .withMaxAttempts(1);

        try (Subscription subscription = store.stream("s").subscribe(options)) {
            subscription.poll(Duration.ofMinutes(1)).nack(new IllegalStateException("Not shipped"));
            eventually().until(() -> {
                subscription.poll(Duration.ZERO);
                return kafka.exists("dead") && !kafka.values("dead").isEmpty();
            });
        }

        assertThat(kafka.configs("s")).containsEntry("retention.ms", "3600000");
        assertThat(kafka.configs("dead")).containsEntry("retention.ms", "-1").containsEntry("retention.bytes", "-1");
    }

    @Test
    void anInternalTopicKeepsNoRetentionThatNobodySet() {
        String leftOver = InternalNames.retries("s", "c", 1);
        String operators = InternalNames.retries("s", "c", 2);
        kafka.createTopic(leftOver, 1, Map.of());
        kafka.createTopic(operators, 1, Map.of("retention.ms", THIRTY_DAYS));
        StreamStore store = kafka.open(kafka.options());

        appendInternally(store, leftOver, "m");
        appendInternally(store, operators, "m");

        assertThat(kafka.configs(leftOver)).containsEntry("retention.ms", "-1");
        assertThat(kafka.configs(operators)).containsEntry("retention.ms", THIRTY_DAYS);
        assertThat(kafka.logLines()).anyMatch(line -> line.contains(operators) && line.contains("Set retention.ms=-1"));
    }

    private static void appendInternally(StreamStore store, String stream, Object body) {
        Appender appender = ((DefaultStreamLog) store.stream(stream)).log().appender();
        assertThat(appender.newAppend(List.of(Message.of(body)), new ArrayList<>())
                        .attempt())
                .isNull();
    }

    private StreamStore deferring(KafkaOptions options) {
        return kafka.closeAfter(StreamStore.onKafka(options)
                .defaults(settings("max-age=1h"))
                .deferRetention()
                .open());
    }
}
