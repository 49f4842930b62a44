package io.streamlog.kafka.internal.group;

import io.streamlog.StreamLockedException;
import io.streamlog.StreamLogException;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.kafka.internal.cluster.KafkaCluster;
import io.streamlog.kafka.internal.cluster.KafkaErrors;
import io.streamlog.kafka.internal.topic.Topic;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.GroupNotEmptyException;
import org.apache.kafka.common.errors.UnknownMemberIdException;

/** The groups of one topic's named consumers, seen from outside them. Thread-safe. */
public final class ConsumerGroups {
    private final KafkaCluster cluster;
    private final Topic topic;

    public ConsumerGroups(KafkaCluster cluster, Topic topic) {
        this.cluster = cluster;
        this.topic = topic;
    }

    /** Returns the names, sorted. Kafka leaves out the groups that the account may not describe. */
    public List<String> consumers() {
        return cluster
                .call(
                        "list the consumers of " + topic,
                        admin -> admin.listConsumerGroups().all())
                .stream()
                .map(group -> GroupIds.consumerOf(topic.name(), group.groupId()))
                .filter(Objects::nonNull)
                .sorted()
                .toList();
    }

    /** Returns the positions by partition, for each of these consumers that has any. */
    public SortedMap<String, Map<Integer, LogPosition>> positions(List<String> consumers) {
        SortedMap<String, Map<Integer, LogPosition>> positions = new TreeMap<>();
        if (consumers.isEmpty()) {
            return positions;
        }
        Map<String, ListConsumerGroupOffsetsSpec> request = new HashMap<>();
        consumers.forEach(consumer -> request.put(groupOf(consumer), new ListConsumerGroupOffsetsSpec()));
        Map<String, Map<TopicPartition, OffsetAndMetadata>> groups = cluster.call(
                "read the positions of " + String.join(", ", new TreeSet<>(request.keySet())),
                admin -> admin.listConsumerGroupOffsets(request).all());
        for (String consumer : consumers) {
            groups.getOrDefault(groupOf(consumer), Map.of()).forEach((partition, commit) -> {
                if (commit != null && partition.topic().equals(topic.name())) {
                    positions
                            .computeIfAbsent(consumer, absent -> new HashMap<>())
                            .put(partition.partition(), CommitFormat.position(commit));
                }
            });
        }
        return positions;
    }

    /** Returns one consumer's positions by partition. */
    public Map<Integer, LogPosition> positions(String consumer) {
        return positions(List.of(consumer)).getOrDefault(consumer, Map.of());
    }

    /** Throws {@link StreamLockedException} if the consumer runs in any process. */
    public void requireStopped(String consumer) {
        String hosts = GroupReports.membersOf(cluster, groupOf(consumer)).stream()
                .map(GroupReports::hostOf)
                .distinct()
                .sorted()
                .collect(Collectors.joining(", "));
        if (!hosts.isEmpty()) {
            throw running(consumer, " on " + hosts);
        }
    }

    /** Stores positions by partition, for a consumer that is stopped. */
    public void store(String consumer, Map<Integer, LogPosition> positions) {
        // Only to name the hosts. It is the broker that refuses a change to a group with members.
        requireStopped(consumer);
        if (!tryStore(consumer, positions)) {
            throw running(consumer, "");
        }
    }

    /** Overwrites positions. Returns false if the group has members, since then only those can commit. */
    boolean tryStore(String consumer, Map<Integer, LogPosition> positions) {
        Map<TopicPartition, OffsetAndMetadata> commits = new HashMap<>();
        positions.forEach((partition, position) ->
                commits.put(new TopicPartition(topic.name(), partition), CommitFormat.encode(position, new byte[0])));
        try {
            if (!commits.isEmpty()) {
                cluster.call(
                        storing(consumer),
                        admin -> admin.alterConsumerGroupOffsets(groupOf(consumer), commits)
                                .all());
            }
            return true;
        } catch (StreamLogException e) {
            if (KafkaErrors.is(e, UnknownMemberIdException.class)) {
                return false;
            }
            throw e;
        }
    }

    /** Deletes the group of a consumer that is stopped, if there is one. */
    public void delete(String consumer) {
        requireStopped(consumer);
        try {
            cluster.call(
                    "delete the group '" + groupOf(consumer) + "'",
                    admin -> admin.deleteConsumerGroups(List.of(groupOf(consumer)))
                            .all());
        } catch (StreamLogException e) {
            if (!KafkaErrors.is(e, GroupIdNotFoundException.class)) {
                throw KafkaErrors.is(e, GroupNotEmptyException.class) ? running(consumer, "") : e;
            }
        }
    }

    String groupOf(String consumer) {
        return GroupIds.of(topic.name(), consumer);
    }

    /** Returns words that complete "Cannot ...". */
    String storing(String consumer) {
        return "store the position of group '" + groupOf(consumer) + "'";
    }

    private StreamLockedException running(String consumer, String where) {
        return new StreamLockedException(
                "Consumer '" + consumer + "' of stream '" + topic.stream() + "' is running" + where
                        + ". Stop it in every instance first; one that was killed counts until its session expires.",
                null);
    }
}
