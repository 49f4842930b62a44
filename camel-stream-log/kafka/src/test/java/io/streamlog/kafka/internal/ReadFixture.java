package io.streamlog.kafka.internal;

import static io.streamlog.kafka.internal.TestKafka.admin;
import static io.streamlog.kafka.internal.TestKafka.eventually;
import static io.streamlog.kafka.internal.TestKafka.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.Delivery;
import io.streamlog.KafkaOptions;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.StoredMessage;
import io.streamlog.StreamLog;
import io.streamlog.StreamReader;
import io.streamlog.Subscription;
import io.streamlog.Subscription.State;
import io.streamlog.SubscriptionOptions;
import io.streamlog.testbroker.BrokerProxy;
import io.streamlog.testbroker.SharedBroker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The stream {@code s}, which another client writes, and its consumer {@code c}. */
@Execution(ExecutionMode.CONCURRENT)
abstract class ReadFixture {
    static final Duration PATIENCE = Duration.ofMinutes(1);
    static final ReadOptions ALL = ReadOptions.from(Position.first());
    static final ReadOptions NEXT = ReadOptions.from(Position.end());
    static final SubscriptionOptions NAMED = named(ALL);

    @RegisterExtension
    final TestKafka kafka = new TestKafka();

    final String topic = kafka.prefix + "s";
    final String group = topic + ":c";

    private KafkaProducer<byte[], byte[]> producer;

    static SubscriptionOptions named(ReadOptions read) {
        return SubscriptionOptions.of(read).withConsumerName("c");
    }

    /** Returns the stream in a new store, as another process would have it. */
    final StreamLog stream() {
        return stream(kafka.options());
    }

    final StreamLog stream(KafkaOptions options) {
        return kafka.open(options).stream("s");
    }

    final BrokerProxy proxy() {
        return kafka.closeAfter(new BrokerProxy(SharedBroker.brokers()));
    }

    final void create(int partitions) {
        kafka.createTopic("s", partitions, Map.of());
    }

    final void recreate() {
        var before = kafka.describe("s").topicId();
        kafka.deleteTopic("s");
        create(1);
        eventually().until(() -> !kafka.describe("s").topicId().equals(before));
        producer = null;
    }

    final void grow(int partitions) {
        get(admin().createPartitions(Map.of(topic, NewPartitions.increaseTo(partitions)))
                .all());
        eventually().until(() -> kafka.describe("s").partitions().size() == partitions);
        producer = null;
    }

    final void deleteBefore(long offset) {
        deleteBefore(0, offset);
    }

    final void deleteBefore(int partition, long offset) {
        get(admin().deleteRecords(Map.of(new TopicPartition(topic, partition), RecordsToDelete.beforeOffset(offset)))
                .all());
    }

    final void send(int partition, List<String> bodies) {
        producer = producer != null ? producer : kafka.plainProducer();
        List<Future<RecordMetadata>> sent = bodies.stream()
                .map(body -> producer.send(new ProducerRecord<>(topic, partition, null, body.getBytes(UTF_8))))
                .toList();
        sent.forEach(TestKafka::get);
    }

    static List<String> bodies(String prefix, int from, int until) {
        return IntStream.range(from, until).mapToObj(number -> prefix + number).toList();
    }

    static String bodyOf(StoredMessage message) {
        return new String((byte[]) message.body(), UTF_8);
    }

    static List<StoredMessage> readAll(StreamLog stream, ReadOptions options) {
        List<StoredMessage> messages = new ArrayList<>();
        try (StreamReader reader = stream.read(options)) {
            for (StoredMessage next; (next = reader.next()) != null; ) {
                messages.add(next);
            }
        }
        return messages;
    }

    static Delivery take(Subscription subscription) throws InterruptedException {
        Delivery delivery = subscription.poll(PATIENCE);
        assertThat(delivery).as("a delivery; %s", subscription.status()).isNotNull();
        return delivery;
    }

    /** Acknowledges this many deliveries, and returns their bodies. */
    static List<String> consume(Subscription subscription, int count) throws InterruptedException {
        List<String> bodies = new ArrayList<>();
        while (bodies.size() < count) {
            Delivery delivery = take(subscription);
            bodies.add(bodyOf(delivery.message()));
            delivery.ack();
        }
        return bodies;
    }

    /** Polls until it is in that state. Nothing may be delivered. */
    static void awaitState(Subscription subscription, State state) throws InterruptedException {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (subscription.state() != state && deadline - System.nanoTime() > 0) {
            assertThat(subscription.poll(Duration.ofMillis(20))).isNull();
        }
        assertThat(subscription.state()).as("%s", subscription.status()).isEqualTo(state);
    }

    final OffsetAndMetadata committed(int partition) {
        return get(admin().listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
                .get(new TopicPartition(topic, partition));
    }

    final void commit(OffsetAndMetadata position) {
        get(admin().alterConsumerGroupOffsets(group, Map.of(new TopicPartition(topic, 0), position))
                .all());
    }

    /** Waits until the group has this many members, each with its assignment. */
    @SuppressWarnings("deprecation") // The replacement of state() is not in the oldest client.
    final void awaitMembers(int count) {
        eventually().until(() -> {
            var described =
                    get(admin().describeConsumerGroups(List.of(group)).all()).get(group);
            return described.members().size() == count
                    && described.state().toString().equals("Stable");
        });
    }
}
