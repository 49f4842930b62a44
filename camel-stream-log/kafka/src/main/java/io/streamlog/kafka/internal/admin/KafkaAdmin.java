package io.streamlog.kafka.internal.admin;

import io.streamlog.CompactResult;
import io.streamlog.DirectoryInfo;
import io.streamlog.Inspection;
import io.streamlog.NoSuchStreamException;
import io.streamlog.Position;
import io.streamlog.Progress;
import io.streamlog.StreamAdmin;
import io.streamlog.StreamInfo;
import io.streamlog.StreamLogException;
import io.streamlog.Trim;
import io.streamlog.TrimMode;
import io.streamlog.TrimResult;
import io.streamlog.internal.engine.CascadingDeletion;
import io.streamlog.internal.engine.ConfigOverrides;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.engine.StoreContext;
import io.streamlog.internal.text.Names;
import io.streamlog.kafka.internal.cluster.KafkaCluster;
import io.streamlog.kafka.internal.group.ConsumerGroups;
import io.streamlog.kafka.internal.read.TopicOffsets;
import io.streamlog.kafka.internal.read.TopicReader;
import io.streamlog.kafka.internal.topic.Topic;
import io.streamlog.kafka.internal.topic.TopicInfo;
import io.streamlog.kafka.internal.topic.TopicNames;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Administers the streams of a cluster. It keeps no state of a topic, so every answer comes from the brokers. Thread-safe. */
public final class KafkaAdmin implements StreamAdmin {
    private final KafkaCluster cluster;
    private final StoreContext context;
    private final TopicDescriber describer;
    private final CascadingDeletion deletion = new CascadingDeletion(this, this::deleteTopic);

    public KafkaAdmin(KafkaCluster cluster, StoreContext context) {
        this.cluster = cluster;
        this.context = context;
        this.describer = new TopicDescriber(cluster);
    }

    public KafkaCluster cluster() {
        return cluster;
    }

    /** Returns a stream's topic, which need not exist. Does no I/O. */
    public Topic topicOf(String stream) {
        context.requireOpen();
        Names.check("stream", stream);
        return new Topic(cluster, context, stream, new ConfigOverrides(stream, context.defaults()));
    }

    @Override
    public List<String> streams() {
        return cluster.call("list the topics", admin -> admin.listTopics().names()).stream()
                .map(topic -> TopicNames.streamOf(cluster.options().topicPrefix(), topic))
                .filter(Objects::nonNull)
                .sorted()
                .toList();
    }

    @Override
    public List<DirectoryInfo> directories() {
        return List.of();
    }

    @Override
    public StreamInfo describe(String stream) {
        return TopicDescriber.sum(describePartitions(stream));
    }

    @Override
    public List<StreamInfo> describePartitions(String stream) {
        Topic topic = topicOf(stream);
        return describer.describe(topic, require(topic));
    }

    /** Kafka forgets the time of a message with the message. */
    @Override
    public Optional<Instant> lastTimestamp(String stream) {
        return describe(stream).segments().stream()
                .map(StreamInfo.Segment::lastTimestamp)
                .filter(Objects::nonNull)
                .max(Comparator.naturalOrder());
    }

    @Override
    public TrimResult trim(String stream, Trim trim, TrimMode... modes) {
        Topic topic = topicOf(stream);
        List<StreamInfo> partitions = describer.describe(topic, require(topic));
        TopicTrimmer trimmer = new TopicTrimmer(topic, partitions, modes);
        if (trim instanceof Trim.Before before) {
            Map<Integer, LogPosition> resolved = resolveInAll(topic, partitions.size(), before.position(), "a time");
            return trimmer.trim(
                    partition -> Objects.requireNonNull(resolved.get(partition)).offset());
        } else if (trim instanceof Trim.MaxMessages most) {
            long share = Math.max(1, most.messages() / partitions.size());
            return trimmer.trim(partition -> partitions.get(partition).nextOffset() - share);
        }
        throw unsupported("trim by size", "Trim by position, age or count, or set max-bytes on the stream.");
    }

    @Override
    public void delete(String stream) {
        deletion.deleteStream(stream);
    }

    @Override
    public long seek(String stream, String consumerName, Position position) {
        Names.check("consumer", consumerName);
        Topic topic = topicOf(stream);
        Map<Integer, LogPosition> positions =
                resolveInAll(topic, require(topic).partitions(), position, "a time, or name one partition");
        new ConsumerGroups(cluster, topic).store(consumerName, positions);
        return positions.values().stream().mapToLong(LogPosition::offset).sum();
    }

    @Override
    public long seek(String stream, String consumerName, int partition, Position position) {
        Names.check("consumer", consumerName);
        Topic topic = topicOf(stream);
        int count = require(topic).partitions();
        if (partition < 0 || partition >= count) {
            throw new IllegalArgumentException("Invalid partition '" + partition + "'. Stream '" + stream + "' has "
                    + (count == 1 ? "only partition 0." : "partitions 0 to " + (count - 1) + "."));
        }
        TopicReader reader = new TopicReader(cluster, topic, context.clock());
        LogPosition resolved = reader.resolve(reader.watch().fetch(), partition, position);
        new ConsumerGroups(cluster, topic).store(consumerName, Map.of(partition, resolved));
        return resolved.offset();
    }

    @Override
    public boolean forget(String stream, String consumerName) {
        Names.check("consumer", consumerName);
        Topic topic = topicOf(stream);
        require(topic);
        ConsumerGroups groups = new ConsumerGroups(cluster, topic);
        boolean hadPosition = !groups.positions(consumerName).isEmpty();
        groups.delete(consumerName);
        deletion.deleteWaiting(stream, consumerName);
        return hadPosition;
    }

    @Override
    public List<TrimResult> reclaim(long freeBytes, TrimMode... modes) {
        throw unsupported("reclaim disk space", "Trim the streams that take it, or give them max-age or max-bytes.");
    }

    @Override
    public CompactResult compact(String stream, Progress progress) {
        throw unsupported(
                "compact a stream now",
                "The brokers compact a segment once it has rolled; a shorter segment-age makes that sooner.");
    }

    @Override
    public StreamInfo copy(String stream, Path directory, Position start, Position until, Progress progress) {
        throw unsupported("copy a stream", "Save its messages with 'stream-log cat " + stream + " --json'.");
    }

    @Override
    public void move(String stream, Path directory, Progress progress) {
        throw unsupported("move a stream", "Kafka's kafka-reassign-partitions.sh moves its topic.");
    }

    @Override
    public Inspection verify(String stream, Progress progress) {
        throw unsupported("verify a stream", "Read it instead: Kafka checks each record that it hands out.");
    }

    @Override
    public Inspection repair(String stream, Progress progress) {
        throw unsupported("repair a stream", "Kafka restores a damaged replica from the others.");
    }

    @Override
    public long resetTime(String stream, Progress progress) {
        throw unsupported("reset timestamps", "They come from the brokers, so correct their clocks.");
    }

    /** The groups go last: Kafka drops their positions with the topic, and an interruption must not drop only those. */
    private void deleteTopic(String stream) {
        Topic topic = topicOf(stream);
        require(topic);
        ConsumerGroups groups = new ConsumerGroups(cluster, topic);
        List<String> consumers = groups.consumers();
        consumers.forEach(groups::requireStopped);
        topic.delete();
        consumers.forEach(groups::delete);
    }

    private Map<Integer, LogPosition> resolveInAll(Topic topic, int partitions, Position position, String remedy) {
        boolean counts = position instanceof Position.Offset
                || (position instanceof Position.FromEnd fromEnd && fromEnd.count() > 0);
        if (counts && partitions > 1) {
            throw new IllegalArgumentException("Stream '" + topic.stream() + "' has " + partitions
                    + " partitions, each with its" + " own offsets, so the position " + position
                    + " is ambiguous. Use first, next or " + remedy + ".");
        }
        TopicReader reader = new TopicReader(cluster, topic, context.clock());
        TopicOffsets offsets = reader.watch().fetch();
        Map<Integer, LogPosition> positions = new HashMap<>();
        for (int partition = 0; partition < partitions; partition++) {
            positions.put(partition, reader.resolve(offsets, partition, position));
        }
        return positions;
    }

    private TopicInfo require(Topic topic) {
        TopicInfo info = topic.describe();
        if (info == null) {
            throw new NoSuchStreamException(
                    "There is no stream '" + topic.stream() + "': Kafka at "
                            + cluster.options().brokers() + " has no " + topic + ".",
                    null);
        }
        return info;
    }

    private static StreamLogException unsupported(String action, String remedy) {
        return new StreamLogException("Cannot " + action + " on Kafka. " + remedy);
    }
}
