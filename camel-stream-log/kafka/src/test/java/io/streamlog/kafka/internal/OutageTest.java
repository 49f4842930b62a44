package io.streamlog.kafka.internal;

import static io.streamlog.kafka.internal.TestKafka.eventually;
import static io.streamlog.kafka.internal.TestKafka.settings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.streamlog.BrokerUnavailableException;
import io.streamlog.KafkaOptions;
import io.streamlog.Message;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.Receipt;
import io.streamlog.StreamLog;
import io.streamlog.StreamReader;
import io.streamlog.StreamWriter;
import io.streamlog.testbroker.BrokerProxy;
import io.streamlog.testbroker.SharedBroker;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** These mostly wait, so they do so together. A send that outlasted its block-timeout would wait until the test's own. */
@Execution(ExecutionMode.CONCURRENT)
class OutageTest {
    private static final List<Message> BATCH = List.of(Message.of("a"), Message.of("b"));

    @RegisterExtension
    final TestKafka kafka = new TestKafka();

    private final BrokerProxy proxy = kafka.closeAfter(new BrokerProxy(SharedBroker.brokers()));

    @Test
    void aBrokerThatIsDownAtStartFailsOnlySendsAndAllResumesByItself() {
        proxy.cut();
        StreamLog stream = stream("block-timeout=200ms", "max-age=1h");
        StreamWriter writer = stream.writer();

        assertThat(stream.metrics().failure()).isInstanceOf(BrokerUnavailableException.class);
        for (ThrowingCallable send : List.<ThrowingCallable>of(
                () -> writer.append(Message.of("refused")), () -> writer.sendBatch(BATCH, null))) {
            BrokerUnavailableException failure = failureOf(send);
            assertThat(failure.mayBeStored()).isFalse();
            assertThat(failure).hasMessageContainingAll(proxy.brokers(), "Nothing was stored", "block-timeout");
        }
        assertThat(stream.metrics().rejected()).isEqualTo(2);

        proxy.restore();
        eventually().until(() -> stream.metrics().failure() == null && kafka.exists("s"));
        assertThat(kafka.configs("s")).containsEntry("retention.ms", "3600000");
        stream.configure(settings("block-timeout=1m"), "a patient sender");
        writer.append(Message.of("stored"));
        assertThat(kafka.values("s")).containsExactly("stored");
        assertThat(TestKafka.log()
                        .lines()
                        .filter(line -> line.contains("AdminMetadataManager")
                                && line.contains("Rebootstrapping")
                                && line.contains(proxy.brokers())))
                .isEmpty();
    }

    @Test
    void anOutageShowsWithoutASendAndASendWaitsForItsEndUnlessItsSenderStops() throws Exception {
        StreamLog stream = stream("block-timeout=2m");
        StreamWriter patient = stream.writer();
        StreamWriter stopping = stream.writer();
        patient.append(Message.of("before"));

        proxy.cut();
        eventually().until(() -> stream.metrics().failure() instanceof BrokerUnavailableException);
        FutureTask<Receipt> waiting = new FutureTask<>(() -> patient.append(Message.of("during")));
        Thread sender = new Thread(waiting);
        sender.start();
        eventually().until(() -> sender.getState() == Thread.State.TIMED_WAITING);
        stopping.stopBlocking();
        assertThat(failureOf(() -> stopping.append(Message.of("never"))).mayBeStored())
                .isFalse();

        proxy.restore();
        assertThat(waiting.get().offset()).isEqualTo(1);
        assertThat(kafka.values("s")).containsExactly("before", "during");
    }

    @ParameterizedTest
    @ValueSource(strings = {"absent", "created", "recreated", "grown"})
    void nothingIsSentUntilTheLeadersOfNewPartitionsAnswer(String topic) throws Exception {
        StreamLog stream = stream("block-timeout=2m");
        if (topic.equals("recreated") || topic.equals("grown")) {
            stream.writer();
        }
        proxy.dropAnswersTo(BrokerProxy.LIST_OFFSETS);
        switch (topic) {
            case "created" -> kafka.createTopic("s", 1, Map.of());
            case "recreated" -> {
                kafka.deleteTopic("s");
                kafka.createTopic("s", 1, Map.of());
                eventually().until(proxy::dropsAnswers);
            }
            case "grown" -> {
                TestKafka.admin().createPartitions(Map.of(kafka.prefix + "s", NewPartitions.increaseTo(2)));
                eventually().until(proxy::dropsAnswers);
            }
            default -> {}
        }

        FutureTask<Receipt> send = new FutureTask<>(() -> stream.writer().append(Message.of("m")));
        new Thread(send).start();
        eventually().until(() -> proxy.dropsAnswers() || send.isDone());
        assertThat(kafka.records("s")).isEmpty();

        proxy.cut();
        proxy.restore();
        send.get();
        assertThat(kafka.values("s")).containsExactly("m");
    }

    @Test
    void theClusterIsFoundAgainUnderAnotherAddress() {
        BrokerProxy moved = kafka.closeAfter(new BrokerProxy(SharedBroker.brokers()));
        moved.cut();
        StreamLog stream = kafka.stream(kafka.options(proxy.brokers() + "," + moved.brokers()), "block-timeout=2s");
        StreamWriter writer = stream.writer();
        StreamReader reader = stream.read(ReadOptions.from(Position.first()));
        eventually().until(() -> writer.append(Message.of("before")) != null);
        eventually().until(() -> reader.next(Duration.ZERO) != null);

        proxy.cut();
        moved.restore();

        eventually().until(() -> stream.metrics().failure() != null);
        eventually().until(() -> stream.metrics().failure() == null);
        eventually().until(() -> writer.append(Message.of("after")) != null);
        eventually().until(() -> reader.next(Duration.ZERO).body().equals("after"));
    }

    @Test
    void aProducerWhoseThreadAnErrorHasEndedIsReplaced() {
        KafkaOptions options = kafka.options().withProperty("interceptor.classes", FailsOnce.class.getName());
        StreamWriter writer = kafka.stream(options, "block-timeout=1s").writer();

        eventually()
                .until(() -> failureOf(() -> writer.append(Message.of("fatal"))).mayBeStored());

        eventually().until(() -> writer.append(Message.of("after")) != null);
    }

    @Test
    void aSendWhoseAnswerIsLostSaysThatItMayBeStored() {
        StreamLog stream = stream("block-timeout=2s");
        StreamWriter writer = stream.writer();
        proxy.dropAnswersTo(BrokerProxy.PRODUCE);

        // On a busy machine the time can be up before the request has left.
        eventually().untilAsserted(() -> {
            BrokerUnavailableException failure = failureOf(() -> writer.append(Message.of("unanswered")));
            assertThat(failure.mayBeStored()).isTrue();
            assertThat(failure).hasMessageContaining("may or may not be stored");
            assertThat(kafka.values("s")).contains("unanswered");
        });

        proxy.restore();
        eventually().until(() -> stream.metrics().failure() == null);
        eventually().until(() -> writer.append(Message.of("after")) != null);
        assertThat(kafka.values("s")).endsWith("after");
    }

    @Test
    void anInterruptedSendSaysThatItMayBeStored() {
        StreamWriter writer = stream("block-timeout=2m").writer();
        proxy.dropAnswersTo(BrokerProxy.PRODUCE);
        FutureTask<Receipt> waiting = new FutureTask<>(() -> writer.append(Message.of("interrupted")));
        Thread sender = new Thread(waiting);
        sender.start();
        eventually().until(() -> kafka.values("s").contains("interrupted"));

        sender.interrupt();

        assertThatThrownBy(waiting::get)
                .cause()
                .isInstanceOfSatisfying(
                        BrokerUnavailableException.class,
                        failure -> assertThat(failure.mayBeStored()).isTrue());
        proxy.cut();
    }

    @Test
    void aBatchThatFailsBeforeItsCommitIsNeverRead() {
        StreamWriter writer = stream("block-timeout=2s").writer();
        eventually().until(() -> writer.sendBatch(List.of(Message.of("before")), null) != null);
        proxy.dropAnswersTo(BrokerProxy.PRODUCE);

        assertThat(failureOf(() -> writer.sendBatch(BATCH, null)).mayBeStored()).isFalse();

        proxy.restore();
        eventually().until(() -> writer.sendBatch(List.of(Message.of("after")), null) != null);
        eventually().until(() -> kafka.values("s").contains("after"));
        assertThat(kafka.values("s")).containsOnly("before", "after");
    }

    @Test
    void aBatchWhoseCommitIsUnansweredMayBeStoredAsAWhole() {
        StreamWriter writer = stream("block-timeout=2s").writer();
        proxy.dropAnswersTo(BrokerProxy.END_TRANSACTION);

        eventually().until(() -> failureOf(() -> writer.sendBatch(BATCH, null)).mayBeStored());

        eventually().untilAsserted(() -> assertThat(kafka.values("s")).containsExactly("a", "b"));
    }

    @Test
    void aHostThatDoesNotResolveIsAnOutageToo() {
        // No resolver is asked about a malformed IPv6 address.
        StreamLog stream = kafka.stream(kafka.options("[1::2::3]:1"), "block-timeout=100ms");
        StreamWriter writer = stream.writer();

        assertThat(failureOf(() -> writer.append(Message.of("m"))).mayBeStored())
                .isFalse();
        assertThat(stream.metrics().failure()).hasMessageContaining("[1::2::3]:1");
    }

    private StreamLog stream(String... settings) {
        StreamLog stream = kafka.open(kafka.options(proxy.brokers())).stream("s");
        stream.configure(settings(settings), "the test").close();
        return stream;
    }

    private static BrokerUnavailableException failureOf(ThrowingCallable send) {
        BrokerUnavailableException failure = catchThrowableOfType(BrokerUnavailableException.class, send);
        assertThat(failure).isNotNull();
        return failure;
    }

    /** Runs on the producer's network thread. */
    public static final class FailsOnce implements ProducerInterceptor<byte[], byte[]> {
        private static final AtomicBoolean FAILED = new AtomicBoolean();

        @Override
        public void onAcknowledgement(RecordMetadata stored, Exception failure) {
            if (failure == null && !FAILED.getAndSet(true)) {
                throw new OutOfMemoryError("simulated");
            }
        }

        @Override
        public ProducerRecord<byte[], byte[]> onSend(ProducerRecord<byte[], byte[]> record) {
            return record;
        }

        @Override
        public void configure(Map<String, ?> properties) {}

        @Override
        public void close() {}
    }
}
