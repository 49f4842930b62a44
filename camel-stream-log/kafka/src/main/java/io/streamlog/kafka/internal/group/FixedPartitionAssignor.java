package io.streamlog.kafka.internal.group;

import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.Configurable;
import org.apache.kafka.common.TopicPartition;

/**
 * Assigns each partition to one of the members that ask for it with the option {@code partition}: to its holder, if it has
 * one. That way they share one group, and its positions, with members that ask for other partitions. Kafka creates it by reflection.
 */
public final class FixedPartitionAssignor implements ConsumerPartitionAssignor, Configurable {
    static final String PARTITION_PROPERTY = "stream-log.partition";

    private int partition;

    @Override
    public void configure(Map<String, ?> properties) {
        partition = (Integer) Objects.requireNonNull(properties.get(PARTITION_PROPERTY));
    }

    @Override
    public String name() {
        return "stream-log-fixed-partition";
    }

    @Override
    public List<RebalanceProtocol> supportedProtocols() {
        return List.of(RebalanceProtocol.COOPERATIVE);
    }

    @Override
    public ByteBuffer subscriptionUserData(Set<String> topics) {
        return ByteBuffer.allocate(Integer.BYTES).putInt(0, partition);
    }

    @Override
    public GroupAssignment assign(Cluster metadata, GroupSubscription group) {
        Map<String, Assignment> assignments = new HashMap<>();
        Set<TopicPartition> taken = new HashSet<>();
        group.groupSubscription().entrySet().stream()
                .sorted(Map.Entry.comparingByValue(Comparator.comparing(
                        (Subscription member) -> member.ownedPartitions().isEmpty())))
                .forEachOrdered(member -> {
                    Subscription asking = member.getValue();
                    TopicPartition asked = new TopicPartition(
                            asking.topics().get(0),
                            asking.userData().duplicate().getInt());
                    boolean granted = metadata.partition(asked) != null && taken.add(asked);
                    assignments.put(member.getKey(), new Assignment(granted ? List.of(asked) : List.of()));
                });
        return new GroupAssignment(assignments);
    }
}
