package io.streamlog.kafka.internal.migration;

import static io.streamlog.kafka.internal.topic.TopicConfigs.CLEANUP_POLICY;
import static io.streamlog.kafka.internal.topic.TopicConfigs.MAX_MESSAGE_BYTES;
import static io.streamlog.kafka.internal.topic.TopicConfigs.RETENTION_BYTES;
import static io.streamlog.kafka.internal.topic.TopicConfigs.RETENTION_MS;
import static io.streamlog.kafka.internal.topic.TopicConfigs.SEGMENT_BYTES;
import static io.streamlog.kafka.internal.topic.TopicConfigs.TIMESTAMP_TYPE;

import io.streamlog.OnFull;
import io.streamlog.StreamLogException;
import io.streamlog.StreamSettings;
import io.streamlog.Units;
import io.streamlog.internal.engine.ConfigOverrides;
import io.streamlog.internal.engine.KafkaRules;
import io.streamlog.internal.text.InternalNames;
import io.streamlog.kafka.internal.topic.Topic;
import io.streamlog.kafka.internal.topic.TopicConfigs;
import io.streamlog.kafka.internal.topic.TopicSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives a topic the options that a disk stream recorded, as far as Kafka honours them. During the copy the topic takes its
 * timestamps from the records and deletes and compacts nothing; {@code CreateTime} is also what shows that a migration is unfinished.
 */
final class CarriedSettings {
    private static final Logger LOG = LoggerFactory.getLogger(CarriedSettings.class);
    private static final String COPIED_TIMES = "CreateTime";
    private static final Map<String, String> WHILE_COPYING =
            Map.of(TIMESTAMP_TYPE, COPIED_TIMES, RETENTION_MS, "-1", RETENTION_BYTES, "-1", CLEANUP_POLICY, "delete");

    private final Topic topic;
    private final List<String> unsupported = new ArrayList<>();
    private final StreamSettings carried;
    private final Map<String, String> configs;

    CarriedSettings(Topic topic, StreamSettings recorded) {
        this.topic = topic;
        this.carried = InternalNames.isInternal(topic.stream())
                ? new ConfigOverrides(topic.stream(), StreamSettings.defaults()).settings()
                : select(recorded);
        this.configs = new TopicSettings(carried, 1).forNewTopic();
    }

    Optional<Duration> maxAge() {
        return carried.maxAge();
    }

    long maxBytes() {
        return carried.maxBytes().orElse(Long.MAX_VALUE);
    }

    boolean compacts() {
        return carried.compact();
    }

    boolean compresses() {
        return carried.compress();
    }

    void requireNoOtherCompaction() {
        if (!compacts() && described().isCompacted()) {
            throw new StreamLogException(
                    "Cannot migrate stream '" + topic.stream() + "': the " + topic + " is compacted,"
                            + " and would keep only the last message of each key. Delete it, or use another topic prefix.");
        }
    }

    /** Returns the size of the largest batch that the topic now takes, which is at least {@code uncompressed}. */
    int openForCopy(long uncompressed) {
        // What does not compress grows by the codec's framing.
        long largestBatch = compresses() ? uncompressed + uncompressed / 256 + 64 : uncompressed;
        TopicConfigs planned = described().with(configs);
        Map<String, String> changes = new HashMap<>(configs);
        changes.putAll(WHILE_COPYING);
        long limit = Long.MAX_VALUE;
        for (String size : List.of(MAX_MESSAGE_BYTES, SEGMENT_BYTES)) {
            long allowed = planned.number(size, Integer.MAX_VALUE);
            if (allowed < largestBatch) {
                changes.put(size, Long.toString(largestBatch));
                LOG.warn(
                        "The {} gets {}={}, so that its largest message fits; {} would not do.",
                        topic,
                        size,
                        largestBatch,
                        Units.formatSize(allowed));
            }
            limit = Math.min(limit, Math.max(allowed, largestBatch));
        }
        topic.alter(changes);
        return (int) limit;
    }

    boolean isOpenForCopy() {
        return COPIED_TIMES.equals(described().values().get(TIMESTAMP_TYPE));
    }

    /** Returns false if an earlier run has done it, after which the application may have changed the limits. */
    boolean closeAfterCopy() {
        if (!isOpenForCopy()) {
            return false;
        }
        Map<String, String> changes = new HashMap<>(configs);
        changes.keySet().retainAll(WHILE_COPYING.keySet());
        unsupported.forEach(
                option -> LOG.warn("Stream '{}' goes to Kafka without its option {}", topic.stream(), option));
        topic.alter(changes);
        return true;
    }

    private StreamSettings select(StreamSettings recorded) {
        StreamSettings selected = StreamSettings.defaults();
        for (Map.Entry<String, String> option : recorded.stated().entrySet()) {
            StreamSettings with = selected.with(option.getKey(), option.getValue());
            String refusal = refusal(option.getKey(), option.getValue(), recorded, with);
            if (refusal == null) {
                selected = with;
            } else {
                unsupported.add(option.getKey() + "=" + option.getValue() + ". " + refusal);
            }
        }
        return selected;
    }

    private static @Nullable String refusal(String option, String value, StreamSettings recorded, StreamSettings with) {
        if ((option.equals("max-bytes") || option.equals("max-messages")) && recorded.onLimit() != OnFull.DROP_OLDEST) {
            return "On disk it refused sends, and on Kafka it would delete messages.";
        }
        // A dead letter stream records the largest size that there is, and its topic then takes all that Kafka can.
        String refusal =
                option.equals("max-message-bytes") ? null : KafkaRules.refusal(option, value, recorded.stated());
        try {
            new TopicSettings(with, 1);
            return refusal;
        } catch (IllegalArgumentException sizesDoNotFit) {
            return sizesDoNotFit.getMessage();
        }
    }

    private TopicConfigs described() {
        TopicConfigs described = topic.describeConfigs();
        if (described == null) {
            throw new StreamLogException(
                    "Cannot migrate stream '" + topic.stream() + "': the Kafka account may not read"
                            + " the configs of " + topic + ". Grant it DescribeConfigs and AlterConfigs on the topic.");
        }
        return described;
    }
}
