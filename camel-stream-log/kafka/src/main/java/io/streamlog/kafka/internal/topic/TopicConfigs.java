package io.streamlog.kafka.internal.topic;

import io.streamlog.StreamSettings;
import io.streamlog.Units;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;

/**
 * The configs that a topic has.
 *
 * @param allDefaults whether none was set on the topic itself
 */
public record TopicConfigs(Map<String, String> values, boolean allDefaults) {
    public static final String RETENTION_MS = "retention.ms";
    public static final String RETENTION_BYTES = "retention.bytes";
    public static final String DELETE_RETENTION_MS = "delete.retention.ms";
    static final String SEGMENT_MS = "segment.ms";
    public static final String SEGMENT_BYTES = "segment.bytes";
    public static final String MAX_MESSAGE_BYTES = "max.message.bytes";
    public static final String TIMESTAMP_TYPE = "message.timestamp.type";
    public static final String CLEANUP_POLICY = "cleanup.policy";

    static TopicConfigs of(Config described) {
        Map<String, String> values = new HashMap<>();
        described.entries().forEach(entry -> values.put(entry.name(), entry.value()));
        values.values().removeIf(Objects::isNull);
        return new TopicConfigs(
                values,
                described.entries().stream()
                        .noneMatch(entry -> entry.source() == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG));
    }

    public TopicConfigs with(Map<String, String> changes) {
        Map<String, String> changed = new HashMap<>(values);
        changed.putAll(changes);
        return new TopicConfigs(changed, allDefaults && changes.isEmpty());
    }

    /** A service that only speaks Kafka's protocol may lack a config. */
    public long number(String name, long ifAbsent) {
        String value = values.get(name);
        return value == null ? ifAbsent : Long.parseLong(value);
    }

    String cleanupPolicy() {
        return values.getOrDefault(CLEANUP_POLICY, "delete");
    }

    public boolean isCompacted() {
        return cleanupPolicy().contains("compact");
    }

    public boolean appliesLimits() {
        return cleanupPolicy().contains("delete");
    }

    /** Says what the topic does that the stream's options would not lead anyone to expect. Each follows the topic's name. */
    List<String> warnings(StreamSettings settings, boolean internal) {
        List<String> warnings = new ArrayList<>();
        long age = number(RETENTION_MS, -1);
        if (appliesLimits() && age >= 0 && !settings.stated().containsKey("max-age")) {
            warnings.add("deletes messages after " + Units.formatDuration(Duration.ofMillis(age))
                    + ", which no option asks for. "
                    + (internal
                            ? "Set retention.ms=-1 on it."
                            : "Set max-age to that, or to unlimited with manage-topics=true."));
        }
        long bytes = number(RETENTION_BYTES, -1);
        if (appliesLimits() && bytes >= 0 && !settings.stated().containsKey("max-bytes")) {
            warnings.add("deletes messages beyond " + Units.formatSize(bytes) + " in a partition, which no option asks"
                    + " for. "
                    + (internal
                            ? "Set retention.bytes=-1 on it."
                            : "Set max-bytes to match, or to unlimited with manage-topics=true."));
        }
        if (isCompacted() && !settings.compact()) {
            warnings.add("is compacted: of the messages with one key it keeps only the last."
                    + (internal ? "" : " If that is meant, set compact=true."));
        }
        if (!"LogAppendTime".equals(values.get(TIMESTAMP_TYPE))) {
            warnings.add("takes timestamps from its senders' clocks, so replay by time and delays depend on those. Set "
                    + TIMESTAMP_TYPE + "=LogAppendTime on it.");
        }
        return warnings;
    }
}
