package io.streamlog.kafka.internal.read;

import io.streamlog.StreamLogException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Has a client fetch what the buffers need next, and puts that into them. Only the {@link PollLoop}'s thread calls it. */
final class BufferFiller {
    private static final long POSITION_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final Duration POSITION_TIMEOUT = Duration.ofMillis(50);

    private final TopicReader reader;
    private final Map<Integer, FetchBuffer> buffers;
    private final String who;
    private final Map<TopicPartition, Target> targets = new HashMap<>();
    private long lastPositionCheckNanos = System.nanoTime();

    /** The client's state for one assigned partition. */
    private static final class Target {
        /** Null while the partition is paused for lack of one. */
        @Nullable
        FetchBuffer buffer;

        long position;
        boolean paused = true;

        /** Whether the last poll brought none of its records, although it is not at the end. */
        boolean stalled;
    }

    BufferFiller(TopicReader reader, Map<Integer, FetchBuffer> buffers, String who) {
        this.reader = reader;
        this.buffers = buffers;
        this.who = who;
    }

    Set<Integer> wanted() {
        return buffers.keySet();
    }

    /** Keeps new partitions from being fetched until they have a buffer. A client fails on one without a position. */
    void onAssigned(Consumer<?, ?> client, Collection<TopicPartition> partitions) {
        client.pause(partitions);
        for (TopicPartition partition : partitions) {
            client.seek(partition, 0);
            targets.put(partition, new Target());
        }
    }

    void reset() {
        targets.clear();
    }

    /** Seeks, pauses and resumes. Returns the most nanoseconds that the next poll may take. */
    long beforePoll(Consumer<?, ?> client, TopicOffsets topic) {
        Set<TopicPartition> assigned = client.assignment();
        targets.keySet().retainAll(assigned);
        long limit = KafkaSession.limitOf(buffers.size());
        long wait = Long.MAX_VALUE;
        for (TopicPartition partition : assigned) {
            Target target = targets.get(partition);
            if (target == null) {
                onAssigned(client, List.of(partition));
                wait = 0;
                continue;
            }
            FetchBuffer buffer = buffers.get(partition.partition());
            target.buffer = buffer != null && buffer.prepareFor(topic, partition.partition()) ? buffer : null;
            seekAndPause(client, partition, target, limit);
            target.stalled = !target.paused && target.position < topic.end(partition.partition());
            wait = target.stalled ? Math.min(wait, POSITION_CHECK_NANOS) : wait;
        }
        return wait;
    }

    void afterPoll(Consumer<?, ?> client, ConsumerRecords<byte[], byte[]> polled) {
        for (TopicPartition partition : polled.partitions()) {
            List<ConsumerRecord<byte[], byte[]>> records = polled.records(partition);
            Target target = targets.get(partition);
            if (target == null || target.buffer == null) {
                throw new IllegalStateException("Records of " + partition + " arrived while it was paused.");
            }
            target.position = records.get(records.size() - 1).offset() + 1;
            target.stalled = false;
            target.buffer.add(records, target.position);
        }
        if (polled.isEmpty() || System.nanoTime() - lastPositionCheckNanos >= POSITION_CHECK_NANOS) {
            lastPositionCheckNanos = System.nanoTime();
            passHoles(client);
        }
    }

    /** The same exception stands for a deleted offset, a new topic, and an offset beyond the end. Only the last fails here. */
    void onOutOfRange(OffsetOutOfRangeException failure) {
        TopicOffsets topic = reader.watch().fetch();
        failure.offsetOutOfRangePartitions().forEach((partition, offset) -> {
            Target target = targets.get(partition);
            FetchBuffer buffer = target == null ? null : target.buffer;
            int number = partition.partition();
            if (buffer != null
                    && topic.id().equals(buffer.topicId())
                    && (offset > topic.end(number) || failure instanceof LogTruncationException)) {
                buffer.fail(new StreamLogException(
                        who + " stands at offset " + offset + " of partition " + number + ", which ends at "
                                + topic.end(number)
                                + ". The cluster has lost the end of that partition, or the position"
                                + " was set beyond it. Check what is missing, and then seek to where it should go on.",
                        failure));
            }
        });
    }

    void failAll(StreamLogException failure) {
        buffers.values().forEach(buffer -> buffer.fail(failure));
    }

    private static void seekAndPause(Consumer<?, ?> client, TopicPartition partition, Target target, long limit) {
        FetchBuffer buffer = target.buffer;
        if (buffer != null && buffer.fetchOffset() != target.position) {
            client.seek(partition, buffer.fetchOffset());
            target.position = buffer.fetchOffset();
        }
        boolean pause = buffer == null || buffer.bytes() >= limit;
        if (pause && !target.paused) {
            client.pause(List.of(partition));
        } else if (!pause && target.paused) {
            client.resume(List.of(partition));
        }
        target.paused = pause;
    }

    /** Only the client's position shows that it has passed aborted records, transaction markers or compacted offsets. */
    private void passHoles(Consumer<?, ?> client) {
        Set<TopicPartition> assigned = client.assignment();
        try {
            targets.forEach((partition, target) -> {
                if (target.stalled && target.buffer != null && assigned.contains(partition)) {
                    long position = client.position(partition, POSITION_TIMEOUT);
                    if (position > target.position) {
                        target.position = position;
                        target.buffer.add(List.of(), position);
                    }
                }
            });
        } catch (TimeoutException aLeaderHasChanged) {
            // The position is being validated, and is asked for again after the next poll.
        }
    }
}
