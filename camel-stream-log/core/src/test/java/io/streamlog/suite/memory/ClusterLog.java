package io.streamlog.suite.memory;

import static io.streamlog.Streams.settings;

import io.streamlog.Message;
import io.streamlog.OnLoss;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.SendResult;
import io.streamlog.internal.codec.DedupIds;
import io.streamlog.internal.codec.EncodedMessage;
import io.streamlog.internal.concurrent.Signal;
import io.streamlog.internal.engine.ConfigOverrides;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.engine.ReadSession;
import io.streamlog.internal.engine.StoreContext;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.UUID;

/** A stream of a {@link MemoryCluster}. Of what it inherits, it uses the appender's settings and metrics. */
final class ClusterLog extends MemoryLog {
    private final MemoryCluster cluster;
    private final MemoryCluster.Topic topic;
    private final StoreContext context;

    ClusterLog(
            MemoryCluster cluster,
            String name,
            MemoryCluster.Topic topic,
            ConfigOverrides config,
            StoreContext context) {
        super(name, new MemoryStream(0), config, context);
        this.cluster = cluster;
        this.topic = topic;
        this.context = context;
    }

    @Override
    public void checkSupported(ReadOptions options) {
        if (options.onCorruption() == OnLoss.SKIP) {
            throw new IllegalArgumentException("A cluster cannot honour on-corruption=skip.");
        }
    }

    @Override
    public boolean isRemote() {
        return true;
    }

    @Override
    public int partitionCount() {
        cluster.roundTrip();
        return topic.partitions.size();
    }

    @Override
    public int knownPartitionCount() {
        return cluster.isDown() ? UNKNOWN : topic.partitions.size();
    }

    @Override
    public LogPosition resolve(int partition, Position position) {
        cluster.roundTrip();
        MemoryStream stream = partition(partition);
        LogPosition found = stream.resolve(position, context.clock());
        UUID id = partition < topic.partitions.size() ? stream.id() : LogPosition.NO_STREAM;
        return new LogPosition(id, 0, found.offset(), found.notBefore(), found.awaited());
    }

    @Override
    public long knownFirst(int partition) {
        return known(partition, Position.first());
    }

    @Override
    public long knownEnd(int partition) {
        return known(partition, Position.end());
    }

    @Override
    public void deleteBefore(int partition, long offset) {
        cluster.roundTrip();
        partition(partition).deleteBefore(offset);
    }

    @Override
    public ReadSession openSession(String who) {
        return new ClusterSession(cluster, topic);
    }

    @Override
    public void open() {
        create();
        super.open();
    }

    @Override
    public Append newAppend(List<Message> messages, List<SendResult> results) {
        return () -> {
            context.requireOpen();
            List<EncodedMessage> encoded = messages.stream()
                    .map(message -> EncodedMessage.of(
                            message, DedupIds.NONE, null, 0, settings().maxMessageBytes(), "max-message-bytes"))
                    .toList();
            create();
            synchronized (topic) {
                for (int i = 0; i < encoded.size(); i++) {
                    int partition =
                            Math.floorMod(Objects.hashCode(messages.get(i).key()), topic.partitions.size());
                    results.add(partition(partition)
                            .append(encoded.get(i), context.clock().millis()));
                }
            }
            applyRetention();
            topic.listeners.wake();
            return null;
        };
    }

    @Override
    public void applyRetention() {
        topic.partitions.forEach(this::trim);
    }

    @Override
    public void register(String consumer, Position start, OptionalInt only) {
        create();
        for (int i = 0; i < topic.partitions.size(); i++) {
            MemoryStream partition = partition(i);
            if (only.orElse(i) == i) {
                partition.committed.computeIfAbsent(consumer, absent -> partition.resolve(start, context.clock()));
            }
        }
    }

    @Override
    public LogPosition committed(String consumer, int partition) {
        cluster.roundTrip();
        ConsumerGroup group = topic.groups.get(consumer);
        if (group != null) {
            group.deliverCommits();
        }
        return partition(partition).committed.get(consumer);
    }

    @Override
    public Member join(String consumer, Position start, OptionalInt only, String who, Signal changed) {
        return topic.groups
                .computeIfAbsent(consumer, absent -> new ConsumerGroup(cluster, topic, consumer))
                .newMember(only, changed, () -> register(consumer, start, only));
    }

    private void create() {
        cluster.roundTrip();
        synchronized (topic) {
            if (topic.partitions.isEmpty()) {
                topic.growTo(settings().partitions());
            }
        }
    }

    private long known(int partition, Position position) {
        return cluster.isDown()
                ? UNKNOWN
                : partition(partition).resolve(position, context.clock()).offset();
    }

    private MemoryStream partition(int index) {
        return index < topic.partitions.size() ? topic.partitions.get(index) : new MemoryStream(index);
    }
}
