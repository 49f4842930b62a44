package io.streamlog.kafka.internal.group;

import io.streamlog.kafka.internal.cluster.ClientSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;

/** The client properties of a group's member. */
public final class GroupSettings {
    private GroupSettings() {}

    /** Throws {@link IllegalArgumentException} if a named consumer cannot be given that partition. */
    public static void check(ClientSettings settings, OptionalInt partition) {
        if (partition.isPresent() && brokerAssigns(settings)) {
            throw new IllegalArgumentException(
                    "partition=" + partition.getAsInt() + " with a consumer-name does not work"
                            + " with kafka.group.protocol=consumer, where the broker chooses the partitions. Remove one of them.");
        }
    }

    static Map<String, Object> of(
            ClientSettings settings, Map<String, Object> fetchDefaults, String group, OptionalInt partition) {
        Map<String, Object> defaults = new HashMap<>(fetchDefaults);
        // The group learns of an added partition only from its leader's metadata.
        defaults.put("metadata.max.age.ms", 5000);
        if (!brokerAssigns(settings)) {
            defaults.put("group.protocol", "classic");
            defaults.put("session.timeout.ms", 10_000);
            defaults.put("heartbeat.interval.ms", 1000);
            // The default assignor lets a standby take a partition from its holder.
            defaults.put(
                    "partition.assignment.strategy",
                    List.of(partition.isPresent() ? FixedPartitionAssignor.class : CooperativeStickyAssignor.class));
        }
        Map<String, Object> properties = settings.consumer(defaults);
        properties.put("group.id", group);
        partition.ifPresent(number -> properties.put(FixedPartitionAssignor.PARTITION_PROPERTY, number));
        return properties;
    }

    private static boolean brokerAssigns(ClientSettings settings) {
        String protocol = settings.stated("group.protocol");
        return protocol != null && protocol.strip().equalsIgnoreCase("consumer");
    }
}
