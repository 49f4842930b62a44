package io.streamlog.kafka.internal.admin;

import io.streamlog.StreamInfo;
import io.streamlog.StreamSettings;
import io.streamlog.kafka.internal.cluster.KafkaCluster;
import io.streamlog.kafka.internal.group.ConsumerGroups;
import io.streamlog.kafka.internal.topic.Topic;
import io.streamlog.kafka.internal.topic.TopicConfigs;
import io.streamlog.kafka.internal.topic.TopicInfo;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Describes a topic as {@link StreamInfo} says a stream on Kafka appears. Thread-safe. */
final class TopicDescriber {
    private static final Logger LOG = LoggerFactory.getLogger(TopicDescriber.class);

    /** Operators write "no limit" as -1 or as a huge number. In milliseconds this is 35,000 years; in bytes, a PiB. */
    private static final long AS_GOOD_AS_UNLIMITED = 1L << 50;

    /** The least {@code max-bytes}. No topic keeps less, since its segments are larger. */
    private static final long LEAST_BYTES = 256 << 10;

    private final KafkaCluster cluster;
    private final PartitionSizes sizes;
    private final AtomicBoolean hasWarned = new AtomicBoolean();

    TopicDescriber(KafkaCluster cluster) {
        this.cluster = cluster;
        this.sizes = new PartitionSizes(cluster);
    }

    /** Returns one element for each partition. */
    List<StreamInfo> describe(Topic topic, TopicInfo info) {
        ConsumerGroups groups = new ConsumerGroups(cluster, topic);
        // In this order, so that neither a position nor the first offset can be found beyond the end.
        SortedMap<String, Map<Integer, Long>> positions = groups.nextOffsets(info.partitions());
        List<ListOffsetsResultInfo> firsts = ask(topic, info, OffsetSpec.earliest());
        List<ListOffsetsResultInfo> ends = ask(topic, info, OffsetSpec.latest());
        List<ListOffsetsResultInfo> oldest = ask(topic, info, OffsetSpec.forTimestamp(0));
        List<ListOffsetsResultInfo> newest = ask(topic, info, OffsetSpec.maxTimestamp());
        StreamSettings settings = settingsOf(topic, info);
        Map<TopicPartition, Long> bytes = sizes.recent();
        List<StreamInfo> partitions = new ArrayList<>();
        for (int number = 0; number < info.partitions(); number++) {
            long first = firsts.get(number).offset();
            long end = Math.max(first, ends.get(number).offset());
            StreamInfo.Segment whole = new StreamInfo.Segment(
                    first,
                    end,
                    end - first,
                    bytes.getOrDefault(new TopicPartition(topic.name(), number), 0L),
                    first < end ? timeOf(oldest.get(number)) : null,
                    first < end ? timeOf(newest.get(number)) : null,
                    false);
            partitions.add(infoOf(
                    topic.stream(),
                    Path.of(topic.name()),
                    settings,
                    List.of(whole),
                    consumersIn(number, whole, positions)));
        }
        return List.copyOf(partitions);
    }

    static StreamInfo sum(List<StreamInfo> partitions) {
        SortedMap<String, StreamInfo.Consumer> consumers = new TreeMap<>();
        for (StreamInfo partition : partitions) {
            partition.consumers().forEach(each -> consumers.merge(each.name(), each, TopicDescriber::sum));
        }
        StreamInfo any = partitions.get(0);
        return infoOf(
                any.name(),
                any.folder(),
                any.settings(),
                partitions.stream().flatMap(each -> each.segments().stream()).toList(),
                List.copyOf(consumers.values()));
    }

    private static StreamInfo.Consumer sum(StreamInfo.Consumer one, StreamInfo.Consumer other) {
        return new StreamInfo.Consumer(one.name(), one.position() + other.position(), one.lag() + other.lag());
    }

    private static StreamInfo infoOf(
            String stream,
            Path topic,
            StreamSettings settings,
            List<StreamInfo.Segment> partitions,
            List<StreamInfo.Consumer> consumers) {
        return new StreamInfo(
                stream,
                topic,
                partitions.stream().mapToLong(StreamInfo.Segment::firstOffset).sum(),
                partitions.stream().mapToLong(StreamInfo.Segment::nextOffset).sum(),
                partitions.stream().mapToLong(StreamInfo.Segment::messages).sum(),
                partitions.stream().mapToLong(StreamInfo.Segment::bytes).sum(),
                settings,
                null,
                partitions,
                consumers);
    }

    private static List<StreamInfo.Consumer> consumersIn(
            int partition, StreamInfo.Segment held, Map<String, Map<Integer, Long>> positions) {
        List<StreamInfo.Consumer> consumers = new ArrayList<>();
        positions.forEach((name, byPartition) -> {
            Long position = byPartition.get(partition);
            if (position != null) {
                long unread = held.nextOffset() - Math.max(position, held.firstOffset());
                consumers.add(new StreamInfo.Consumer(name, position, Math.max(0, unread)));
            }
        });
        return List.copyOf(consumers);
    }

    private List<ListOffsetsResultInfo> ask(Topic topic, TopicInfo info, OffsetSpec which) {
        ListOffsetsOptions committed = new ListOffsetsOptions(IsolationLevel.READ_COMMITTED);
        return cluster.call(
                "read the offsets of " + topic, admin -> topic.listOffsets(admin, info.partitions(), which, committed));
    }

    private static @Nullable Instant timeOf(ListOffsetsResultInfo record) {
        return record.timestamp() < 0 ? null : Instant.ofEpochMilli(record.timestamp());
    }

    private StreamSettings settingsOf(Topic topic, TopicInfo info) {
        StreamSettings settings = StreamSettings.defaults();
        settings = info.partitions() > 1 ? settings.withPartitions(info.partitions()) : settings;
        TopicConfigs configs = topic.describeConfigs();
        if (configs == null) {
            if (!hasWarned.getAndSet(true)) {
                LOG.warn("The account may not read the configs of {}, so its limits are not shown.", topic);
            }
            return settings;
        }
        if (configs.isCompacted()) {
            long tombstoneAge = configs.number(
                    TopicConfigs.DELETE_RETENTION_MS, settings.tombstoneAge().toMillis());
            settings = settings.withCompact(true)
                    .withTombstoneAge(Duration.ofMillis(Math.max(1, Math.min(AS_GOOD_AS_UNLIMITED, tombstoneAge))));
        }
        long age = limit(configs, TopicConfigs.RETENTION_MS);
        long bytes = limit(configs, TopicConfigs.RETENTION_BYTES);
        settings = age < 0 ? settings : settings.withMaxAge(Duration.ofMillis(Math.max(1, age)));
        return bytes < 0 ? settings : settings.withMaxBytes(Math.max(LEAST_BYTES, bytes * info.partitions()));
    }

    /** Returns a negative number for none. */
    private static long limit(TopicConfigs configs, String name) {
        long value = configs.number(name, -1);
        return configs.appliesLimits() && value < AS_GOOD_AS_UNLIMITED ? value : -1;
    }
}
