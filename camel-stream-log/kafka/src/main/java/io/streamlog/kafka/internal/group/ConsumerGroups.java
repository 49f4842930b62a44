package io.streamlog.kafka.internal.group;

import io.streamlog.StreamLockedException;
import io.streamlog.StreamLogException;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.kafka.internal.cluster.KafkaCluster;
import io.streamlog.kafka.internal.cluster.KafkaErrors;
import io.streamlog.kafka.internal.group.CommitFormat.Commit;
import io.streamlog.kafka.internal.topic.Topic;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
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
        commitsOf(consumers).forEach((consumer, commits) -> {
            Map<Integer, LogPosition> own = new HashMap<>();
            commits.forEach((partition, commit) -> own.put(partition, CommitFormat.position(commit)));
            positions.put(consumer, own);
        });
        return positions;
    }

    /**
     * Returns, for each consumer that has a position, the offset that it reads next in each of its partitions. Unless it
     * states its partitions, that includes those that were added while it was stopped.
     */
    public SortedMap<String, Map<Integer, Long>> nextOffsets(int partitions) {
        SortedMap<String, Map<Integer, Long>> offsets = new TreeMap<>();
        commitsOf(consumers()).forEach((consumer, commits) -> {
            Map<Integer, Long> own = new HashMap<>();
            commits.forEach((partition, commit) -> own.put(partition, commit.offset()));
            if (!areFixed(commits)) {
                IntStream.range(0, partitions).forEach(partition -> own.putIfAbsent(partition, 0L));
            }
            offsets.put(consumer, own);
        });
        return offsets;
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
        boolean fixed = areFixed(commitsOf(List.of(consumer)).getOrDefault(consumer, Map.of()));
        if (!tryStore(consumer, positions, fixed)) {
            throw running(consumer, "");
        }
    }

    /**
     * Overwrites positions. Returns false if the group has members, since then only those can commit.
     *
     * @param fixed whether the consumer states its partition
     */
    boolean tryStore(String consumer, Map<Integer, LogPosition> positions, boolean fixed) {
        Map<TopicPartition, OffsetAndMetadata> commits = new HashMap<>();
        positions.forEach((partition, position) -> commits.put(
                new TopicPartition(topic.name(), partition), CommitFormat.encode(new Commit(position), fixed)));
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

    private Map<String, Map<Integer, OffsetAndMetadata>> commitsOf(List<String> consumers) {
        if (consumers.isEmpty()) {
            return Map.of();
        }
        Map<String, ListConsumerGroupOffsetsSpec> request = new HashMap<>();
        consumers.forEach(consumer -> request.put(groupOf(consumer), new ListConsumerGroupOffsetsSpec()));
        Map<String, Map<TopicPartition, OffsetAndMetadata>> groups = cluster.call(
                "read the positions of " + String.join(", ", new TreeSet<>(request.keySet())),
                admin -> admin.listConsumerGroupOffsets(request).all());
        Map<String, Map<Integer, OffsetAndMetadata>> commits = new HashMap<>();
        for (String consumer : consumers) {
            groups.getOrDefault(groupOf(consumer), Map.of()).forEach((partition, commit) -> {
                if (commit != null && partition.topic().equals(topic.name())) {
                    commits.computeIfAbsent(consumer, absent -> new HashMap<>()).put(partition.partition(), commit);
                }
            });
        }
        return commits;
    }

    private static boolean areFixed(Map<Integer, OffsetAndMetadata> commits) {
        return !commits.isEmpty() && commits.values().stream().allMatch(CommitFormat::isFixed);
    }

    private StreamLockedException running(String consumer, String where) {
        return new StreamLockedException(
                "Consumer '" + consumer + "' of stream '" + topic.stream() + "' is running" + where
                        + ". Stop it in every instance first; one that was killed counts until its session expires.",
                null);
    }
}
