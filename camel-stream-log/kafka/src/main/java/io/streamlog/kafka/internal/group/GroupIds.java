package io.streamlog.kafka.internal.group;

import io.streamlog.internal.text.Names;
import org.jspecify.annotations.Nullable;

/** The group of a named consumer. Names are per stream, so its id holds the topic, and then a character that no name has. */
public final class GroupIds {
    private GroupIds() {}

    public static String of(String topic, String consumer) {
        return topic + ":" + consumer;
    }

    /** Returns the consumer name in a group id, or null if that is not one of this topic's. */
    public static @Nullable String consumerOf(String topic, String groupId) {
        String prefix = of(topic, "");
        String consumer = groupId.startsWith(prefix) ? groupId.substring(prefix.length()) : "";
        return Names.isValid(consumer) ? consumer : null;
    }
}
