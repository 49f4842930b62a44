package io.streamlog.kafka.internal.migration;

import io.streamlog.kafka.internal.cluster.KafkaCluster;
import io.streamlog.kafka.internal.codec.Padding;
import io.streamlog.kafka.internal.topic.Topic;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Compares a topic's records, in order, with those that a migration would send. It connects when first asked. */
final class RecordComparer implements AutoCloseable {
    private static final Duration POLL = Duration.ofMillis(200);
    private static final long TIMEOUT_NANOS = Duration.ofSeconds(30).toNanos();

    private final KafkaCluster cluster;
    private final TopicPartition partition;
    private final String action;
    private final long start;
    private @Nullable Consumer<byte[], byte[]> consumer;
    private Iterator<ConsumerRecord<byte[], byte[]>> fetched = Collections.emptyIterator();
    private boolean absent;

    RecordComparer(KafkaCluster cluster, Topic topic, long start) {
        this.cluster = cluster;
        this.partition = new TopicPartition(topic.name(), 0);
        this.action = "read " + topic;
        this.start = start;
    }

    /** Returns whether the next record is this one at this offset, which must lie before the topic's end. */
    boolean nextIs(long offset, ProducerRecord<byte[], byte[]> expected) {
        ConsumerRecord<byte[], byte[]> actual = next(offset);
        return actual != null
                && expected.timestamp().equals(actual.timestamp())
                && Arrays.equals(actual.key(), expected.key())
                && Arrays.equals(actual.value(), expected.value())
                && Arrays.equals(actual.headers().toArray(), expected.headers().toArray());
    }

    /** As {@link #nextIs}, for padding. */
    boolean nextIsPadding(long offset) {
        ConsumerRecord<byte[], byte[]> actual = next(offset);
        return actual != null && Padding.is(actual);
    }

    /** Returns whether the offset last asked about holds no record at all. */
    boolean wasAbsent() {
        return absent;
    }

    @Override
    public void close() {
        if (consumer != null) {
            consumer.close();
        }
    }

    private @Nullable ConsumerRecord<byte[], byte[]> next(long offset) {
        try {
            ConsumerRecord<byte[], byte[]> record = fetch(offset) ? fetched.next() : null;
            absent = record == null || record.offset() != offset;
            return absent ? null : record;
        } catch (KafkaException e) {
            throw cluster.translate(e, action);
        }
    }

    /** Returns false if the offset holds no message, as that of a transaction's marker does. */
    private boolean fetch(long offset) {
        if (consumer == null) {
            consumer = cluster.newConsumer(cluster.settings().consumer(Map.of("fetch.max.wait.ms", 10)));
            consumer.assign(List.of(partition));
            consumer.seek(partition, start);
        }
        for (long began = System.nanoTime(); !fetched.hasNext(); ) {
            if (consumer.position(partition) > offset) {
                return false;
            }
            cluster.requireAvailable(action);
            if (System.nanoTime() - began > TIMEOUT_NANOS) {
                throw new TimeoutException("No record arrived.");
            }
            fetched = consumer.poll(POLL).iterator();
        }
        return true;
    }
}
