package io.streamlog.kafka.internal.topic;

import static io.streamlog.kafka.internal.topic.TopicConfigs.CLEANUP_POLICY;
import static io.streamlog.kafka.internal.topic.TopicConfigs.DELETE_RETENTION_MS;
import static io.streamlog.kafka.internal.topic.TopicConfigs.MAX_MESSAGE_BYTES;
import static io.streamlog.kafka.internal.topic.TopicConfigs.RETENTION_BYTES;
import static io.streamlog.kafka.internal.topic.TopicConfigs.RETENTION_MS;
import static io.streamlog.kafka.internal.topic.TopicConfigs.SEGMENT_BYTES;
import static io.streamlog.kafka.internal.topic.TopicConfigs.SEGMENT_MS;
import static io.streamlog.kafka.internal.topic.TopicConfigs.TIMESTAMP_TYPE;

import io.streamlog.StreamSettings;
import io.streamlog.Sync;
import io.streamlog.internal.codec.Envelope;
import io.streamlog.internal.engine.KafkaRules;
import io.streamlog.internal.text.Durations;
import io.streamlog.internal.text.Sizes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/** What a stream's options ask of its topic. */
public final class TopicSettings {
    static final long MIB = 1 << 20;
    private static final long UNLIMITED = -1;
    private static final long LARGEST_SEGMENT = 1 << 30;
    /** Covers the framing of a record, and the header that names its types. */
    private static final long RECORD_OVERHEAD = 16 << 10;

    private final StreamSettings settings;
    private final Map<String, String> stated;
    private final int partitions;
    private final List<Requirement> requirements = new ArrayList<>();

    /**
     * A value that an option gives a topic config.
     *
     * @param least with {@code most}, the range of values that honour the option in an existing topic
     */
    record Requirement(String option, String config, long value, long least, long most) {
        boolean isMetBy(long actual) {
            return least <= actual && actual <= most;
        }
    }

    /** Throws {@link IllegalArgumentException} if the options do not fit together. */
    public TopicSettings(StreamSettings settings, int partitions) {
        this.settings = settings;
        this.stated = settings.stated();
        this.partitions = partitions;
        requireAges();
        requireSizes();
        if (settings.compact()) {
            requireCompaction();
        }
        if (settings.sync() == Sync.ALWAYS) {
            exactly("sync", "flush.messages", 1);
        }
    }

    /** Returns the option {@code partitions}, if it is set. */
    static OptionalInt statedPartitions(StreamSettings settings) {
        String count = settings.stated().get("partitions");
        return count == null ? OptionalInt.empty() : OptionalInt.of(Integer.parseInt(count));
    }

    /** Returns the configs of a new topic. It keeps everything that no option limits, whatever the broker's defaults. */
    public Map<String, String> forNewTopic() {
        Map<String, String> configs = new LinkedHashMap<>();
        configs.put(RETENTION_MS, Long.toString(UNLIMITED));
        configs.put(RETENTION_BYTES, Long.toString(UNLIMITED));
        configs.put(CLEANUP_POLICY, cleanupPolicy());
        configs.put(TIMESTAMP_TYPE, "LogAppendTime");
        requirements.forEach(wanted -> configs.put(wanted.config(), Long.toString(wanted.value())));
        return configs;
    }

    /** Without {@code delete}, a broker applies no limit and refuses a trim. */
    String cleanupPolicy() {
        return settings.compact() ? "compact,delete" : "delete";
    }

    List<Requirement> requirements() {
        return requirements;
    }

    /** Returns an option with its value, as a user would write it. */
    String spell(String option) {
        return option + "=" + stated.get(option);
    }

    private void requireAges() {
        if (stated.containsKey("max-age")) {
            exactly(
                    "max-age",
                    RETENTION_MS,
                    settings.maxAge().map(TopicSettings::millis).orElse(UNLIMITED));
        }
        // A broker deletes whole segments, and would keep writing to one for seven days.
        long segmentAge = settings.segmentAge().map(TopicSettings::millis).orElse(Long.MAX_VALUE);
        if (stated.containsKey("segment-age")) {
            exactly("segment-age", SEGMENT_MS, segmentAge);
        } else if (settings.maxAge().isPresent()) {
            long most = Math.max(segmentAge, millis(settings.maxAge().get()));
            requirements.add(new Requirement("max-age", SEGMENT_MS, segmentAge, 0, most));
        }
    }

    private void requireSizes() {
        long share = settings.maxBytes().isPresent() ? settings.maxBytes().getAsLong() / partitions : UNLIMITED;
        boolean segmentIsStated = stated.containsKey("segment-bytes");
        long segment = segmentIsStated
                ? settings.segmentBytes()
                : share == UNLIMITED ? LARGEST_SEGMENT : Math.min(LARGEST_SEGMENT, Math.max(MIB, share / 10));
        long leastSegment = MIB;
        if (settings.maxMessageBytes() > KafkaRules.LARGEST_MESSAGE) {
            // Dead letters and later retries inherit no limit, and take whatever their source could hold.
            long largest = Math.min(KafkaRules.LARGEST_MESSAGE + MIB, Math.max(2 * MIB, segment));
            requirements.add(new Requirement("max-message-bytes", MAX_MESSAGE_BYTES, largest, 0, Long.MAX_VALUE));
            segment = segmentIsStated ? segment : Math.max(segment, largest);
        } else if (stated.containsKey("max-message-bytes")) {
            long needed = settings.maxMessageBytes() + RECORD_OVERHEAD;
            long largest = Math.max(MIB, needed + Envelope.EXTRA_BYTES);
            requirements.add(new Requirement("max-message-bytes", MAX_MESSAGE_BYTES, largest, needed, Long.MAX_VALUE));
            leastSegment = Math.max(MIB, needed);
            segment = segmentIsStated ? segment : Math.max(segment, largest);
        }
        if (segmentIsStated && segment < leastSegment) {
            throw tooSmall("segment-bytes", leastSegment);
        }
        if (share != UNLIMITED && share < (segmentIsStated ? segment : leastSegment)) {
            throw tooSmall("max-bytes", (segmentIsStated ? segment : leastSegment) * partitions);
        }
        if (stated.containsKey("max-bytes")) {
            exactly("max-bytes", RETENTION_BYTES, share);
        }
        if (segmentIsStated) {
            exactly("segment-bytes", SEGMENT_BYTES, segment);
        } else if (share != UNLIMITED) {
            requirements.add(
                    new Requirement("max-bytes", SEGMENT_BYTES, segment, leastSegment, Math.max(segment, share)));
        } else if (stated.containsKey("max-message-bytes")
                || settings.maxMessages().isPresent()) {
            // What max-messages deletes from the open segment stays on the broker's disk, so that is kept small.
            long small = Math.max(8 * MIB, largestMessage());
            requirements.add(new Requirement(
                    "max-message-bytes",
                    SEGMENT_BYTES,
                    settings.maxMessages().isPresent() ? small : segment,
                    leastSegment > MIB ? leastSegment : 0,
                    Long.MAX_VALUE));
        }
    }

    private void requireCompaction() {
        if (settings.maxMessages().isPresent()) {
            throw new IllegalArgumentException(
                    spell("max-messages") + " does not work on Kafka. " + KafkaRules.COUNTS_HOLES);
        }
        long age = millis(settings.tombstoneAge());
        if (stated.containsKey("tombstone-age")) {
            exactly("tombstone-age", DELETE_RETENTION_MS, age);
        } else {
            requirements.add(new Requirement("compact", DELETE_RETENTION_MS, age, 0, Long.MAX_VALUE));
        }
    }

    private long largestMessage() {
        return requirements.stream()
                .filter(wanted -> wanted.config().equals(MAX_MESSAGE_BYTES))
                .mapToLong(Requirement::value)
                .findFirst()
                .orElse(MIB);
    }

    private void exactly(String option, String config, long value) {
        requirements.add(new Requirement(option, config, value, value, value));
    }

    private IllegalArgumentException tooSmall(String option, long least) {
        return new IllegalArgumentException(
                spell(option) + " is too small for Kafka, where each partition has a segment"
                        + " of at least 1MiB that holds the largest message. Use at least " + Sizes.spell(least)
                        + (option.equals("max-bytes") ? ", or max-messages." : "."));
    }

    private static long millis(Duration duration) {
        return Math.max(1, Durations.toMillis(duration));
    }
}
