package io.streamlog.kafka.internal.group;

import io.streamlog.Position;
import io.streamlog.StreamLogException;
import io.streamlog.internal.concurrent.Signal;
import io.streamlog.internal.engine.ConsumerReport;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.engine.OffsetStore;
import io.streamlog.kafka.internal.cluster.KafkaErrors;
import io.streamlog.kafka.internal.read.TopicOffsets;
import io.streamlog.kafka.internal.read.TopicReader;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The positions of a topic's named consumers, each in a group of its own. */
public final class KafkaOffsetStore implements OffsetStore {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaOffsetStore.class);

    /** How long a new topic may take to become known to every broker. */
    private static final long NEW_TOPIC_NANOS = TimeUnit.SECONDS.toNanos(10);

    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private final TopicReader reader;
    private final ConsumerGroups groups;

    public KafkaOffsetStore(TopicReader reader) {
        this.reader = reader;
        this.groups = new ConsumerGroups(reader.cluster(), reader.topic());
    }

    @Override
    public void register(String consumer, Position start, OptionalInt partition) {
        reader.topic().createIfAbsent();
        long deadline = System.nanoTime() + NEW_TOPIC_NANOS;
        while (!tryRegister(consumer, start, partition)) {
            if (System.nanoTime() - deadline >= 0) {
                throw reader.cluster().translate(new UnknownTopicOrPartitionException(), groups.storing(consumer));
            }
            LockSupport.parkNanos(RETRY_NANOS);
        }
    }

    @Override
    public @Nullable LogPosition committed(String consumer, int partition) {
        return groups.positions(consumer).get(partition);
    }

    @Override
    public List<ConsumerReport.Instance> instances(String consumer) {
        return GroupReports.of(reader.cluster(), groups.groupOf(consumer));
    }

    @Override
    public Member join(String consumer, Position start, OptionalInt partition, String who, Signal changed) {
        return new GroupMember(reader, new StartPositions(reader, this, consumer, start, partition, who), who, changed);
    }

    ConsumerGroups groups() {
        return groups;
    }

    /**
     * Returns where a consumer starts in each of its partitions in which it has no position. A first start covers them all,
     * so one that lacks a position beside others was added since, and nothing in it may be skipped.
     *
     * <p>{@code topic} must have been fetched before {@code stored}. Kafka has no compare-and-set, so this start may overwrite
     * a simultaneous one; in that order it still lies before all that was sent after the other was stored.
     */
    Map<Integer, LogPosition> missing(
            TopicOffsets topic, Map<Integer, LogPosition> stored, OptionalInt only, IntFunction<LogPosition> start) {
        Map<Integer, LogPosition> positions = new HashMap<>();
        for (int partition = 0; partition < topic.partitions(); partition++) {
            if (!stored.containsKey(partition) && only.orElse(partition) == partition) {
                boolean added = only.isEmpty() && !stored.isEmpty();
                positions.put(partition, added ? startOfAdded(topic) : start.apply(partition));
            }
        }
        return positions;
    }

    /** Offset 0 rather than the oldest message kept, so that what has been deleted there is reported as a gap. */
    static LogPosition startOfAdded(TopicOffsets topic) {
        return new LogPosition(topic.id(), 0, 0, LogPosition.ANY_TIME, false);
    }

    /** Returns false if a broker does not know the topic yet. */
    private boolean tryRegister(String consumer, Position start, OptionalInt only) {
        TopicOffsets topic = reader.watch().fetch();
        Map<Integer, LogPosition> missing =
                missing(topic, groups.positions(consumer), only, partition -> reader.resolve(topic, partition, start));
        try {
            if (!groups.tryStore(consumer, missing, only.isPresent()) && only.isPresent()) {
                LOG.warn(
                        "Cannot {} for partition {} while others hold that name. It is stored when that partition's"
                                + " consumer starts.",
                        groups.storing(consumer),
                        only.getAsInt());
            }
            return topic.exists();
        } catch (StreamLogException e) {
            if (KafkaErrors.is(e, UnknownTopicOrPartitionException.class)) {
                return false;
            }
            throw e;
        }
    }
}
