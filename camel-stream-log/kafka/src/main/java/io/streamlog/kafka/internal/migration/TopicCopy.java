package io.streamlog.kafka.internal.migration;

import io.streamlog.StoredMessage;
import io.streamlog.StreamLogException;
import io.streamlog.Units;
import io.streamlog.internal.engine.KafkaRules;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.text.InternalNames;
import io.streamlog.internal.text.Text;
import io.streamlog.kafka.internal.admin.KafkaAdmin;
import io.streamlog.kafka.internal.cluster.KafkaCluster;
import io.streamlog.kafka.internal.codec.EncodedRecord;
import io.streamlog.kafka.internal.codec.Padding;
import io.streamlog.kafka.internal.codec.RecordCodec;
import io.streamlog.kafka.internal.group.ConsumerGroups;
import io.streamlog.kafka.internal.topic.Topic;
import io.streamlog.kafka.internal.topic.TopicInfo;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.LongConsumer;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The steps that take one disk stream to its topic, in the order in which they are declared. Each can be repeated.
 *
 * <p>A topic starts at offset 0, so it is filled with empty records up to the stream's first offset, which are then deleted.
 * The same records fill the holes of a compacted stream, until Kafka compacts them away in turn. There they have the
 * time of the message beside them, or the topic would seem to start in 1970, and its max-age would delete them at once.
 */
final class TopicCopy {
    private static final Logger LOG = LoggerFactory.getLogger(TopicCopy.class);

    /** What a broker accepts by default. */
    private static final Duration FURTHEST_AHEAD = Duration.ofHours(1);

    /** Deleted in steps, so that the padding never takes more than a segment of the brokers' disks. */
    private static final long PADDING_STEP = 1_000_000;

    private final DiskSource source;
    private final KafkaCluster cluster;
    private final Topic topic;
    private final ConsumerGroups groups;
    private final Clock clock;
    private final CarriedSettings settings;
    private long topicFirst;
    private long topicEnd;
    private long largestBatch;
    private long compared;
    private long lastKeyless = -1;
    private long expired;
    private long firstUnexpired;
    private long copied;
    private long messages;
    private long bytes;
    private long lastTimestamp;

    TopicCopy(DiskSource source, KafkaAdmin kafka, Clock clock) {
        this.source = source;
        this.cluster = kafka.cluster();
        this.topic = kafka.topicOf(source.info().name());
        this.groups = new ConsumerGroups(cluster, topic);
        this.clock = clock;
        this.settings = new CarriedSettings(topic, source.info().settings());
    }

    /** Throws unless every message can be copied, and the topic is absent or holds the start of the stream. Writes nothing. */
    void check(LongConsumer progress) {
        TopicInfo info = topic.describe();
        if (info != null) {
            checkTopic(info);
        }
        long oldestKept =
                settings.maxAge().map(age -> clock.millis() - age.toMillis()).orElse(Long.MIN_VALUE);
        long latest = clock.millis() + FURTHEST_AHEAD.toMillis();
        try (RecordComparer present = new RecordComparer(cluster, topic, topicFirst)) {
            compared = topicFirst;
            requirePadding(present, source.first(), progress);
            source.forEach(source.first(), message -> {
                long offset = message.offset();
                EncodedRecord record = encodeChecked(message, latest);
                requirePadding(present, offset, progress);
                if (offset >= topicFirst && offset < topicEnd) {
                    if (!present.nextIs(offset, toRecord(record, message))) {
                        throw differs(present, "its record at offset " + offset + " differs from the stream's", offset);
                    }
                    compared++;
                }
                largestBatch = Math.max(largestBatch, record.batchBytes());
                messages++;
                bytes += record.storedBytes();
                lastTimestamp = message.timestamp();
                lastKeyless = message.key() == null ? offset : lastKeyless;
                if (message.timestamp() < oldestKept) {
                    expired++;
                    firstUnexpired = offset + 1;
                }
                progress.accept((offset < topicEnd ? 2 : 1) * source.bytesPerMessage());
            });
            requirePadding(present, source.end(), progress);
        }
        if (lastKeyless >= 0 && settings.compacts()) {
            throw source.refusal(
                    "it has messages without a key from before compact was turned on, the last at offset " + lastKeyless
                            + ", which a compacted topic would drop.",
                    lastKeyless + 1);
        }
        // An unfinished run is finished even so, since the positions and limits are still missing.
        if (topicEnd > source.end() && !settings.isOpenForCopy()) {
            if (InternalNames.isInternal(topic.stream())) {
                // That does not show that the stream which it belongs to is complete.
                throw holdsOther("it has been written since it was copied", topicEnd);
            }
            throw new StreamLogException("Stream '" + topic.stream() + "' is migrated already, and the " + topic
                    + " has been written since. There is nothing to do.");
        }
    }

    /** Creates the topic if need be, and returns how many messages it lacked. */
    long copy(LongConsumer progress) {
        topic.createIfAbsent();
        long from = Math.max(topicEnd, source.first());
        if (topicEnd >= source.end() && topicFirst >= source.first() && topicEnd > 0) {
            return 0;
        }
        int batchLimit = settings.openForCopy(largestBatch);
        try (OrderedWriter writer = new OrderedWriter(cluster, topic, topicEnd, batchLimit, settings.compresses())) {
            for (long next = topicEnd + PADDING_STEP; next < source.first(); next += PADDING_STEP) {
                padUntil(next, 0, writer, progress);
                writer.flush();
                topic.deleteBefore(Map.of(0, next));
            }
            padUntil(source.first(), 0, writer, progress);
            writer.flush();
            if (topicFirst < source.first()) {
                topic.deleteBefore(Map.of(0, source.first()));
            }
            source.forEach(from, message -> {
                padUntil(message.offset(), message.timestamp(), writer, progress);
                writer.write(toRecord(RecordCodec.encode(topic.name(), DiskSource.toMessage(message)), message));
                copied++;
                progress.accept(source.bytesPerMessage());
            });
            padUntil(source.end(), lastTimestamp, writer, progress);
            writer.flush();
        }
        return copied;
    }

    /** A position that is further on in Kafka stays, so that a run after the consumer has started there repeats nothing. */
    void storePositions() {
        UUID topicId = Objects.requireNonNull(topic.describe()).id();
        Map<String, Map<Integer, LogPosition>> present =
                groups.positions(List.copyOf(source.positions().keySet()));
        source.positions().forEach((consumer, position) -> {
            LogPosition onKafka = present.getOrDefault(consumer, Map.of()).get(0);
            long offset = position.offset();
            if (onKafka != null && onKafka.offset() > offset) {
                LOG.warn(
                        "Consumer '{}' of stream '{}' keeps its position on Kafka, {}, which is past that on disk, {}.",
                        consumer,
                        topic.stream(),
                        onKafka.offset(),
                        offset);
                return;
            }
            groups.store(
                    consumer, Map.of(0, new LogPosition(topicId, 0, offset, position.notBefore(), position.awaited())));
            if (onKafka != null && onKafka.offset() < offset) {
                LOG.warn(
                        "Consumer '{}' of stream '{}' moves from its position on Kafka, {}, to that on disk, {}.",
                        consumer,
                        topic.stream(),
                        onKafka.offset(),
                        offset);
            }
            if (offset < source.first()) {
                LOG.warn(
                        "Consumer '{}' of stream '{}' has not read {}, which the topic lacks. It will meet a gap.",
                        consumer,
                        topic.stream(),
                        Text.offsets(offset, source.first()));
            }
        });
    }

    void applyLimits() {
        if (!settings.closeAfterCopy()) {
            return;
        }
        long holes = source.end() - source.first() - messages;
        long stored = bytes + holes * Padding.STORED_BYTES;
        if (stored > settings.maxBytes()) {
            LOG.warn(
                    "Stream '{}' takes {} on Kafka{}{}, more than its max-bytes of {}, so Kafka may delete its oldest"
                            + " messages within minutes, read or not. They stay on disk.",
                    topic.stream(),
                    Units.formatSize(stored),
                    holes > 0 ? " with the records that fill its holes" : "",
                    settings.compresses() ? " before compression" : "",
                    Units.formatSize(settings.maxBytes()));
        }
        if (expired > 0) {
            List<String> behind = source.positions().entrySet().stream()
                    .filter(consumer -> consumer.getValue().offset() < firstUnexpired)
                    .map(Map.Entry::getKey)
                    .toList();
            LOG.warn(
                    "Stream '{}' has {} older than its max-age of {}, which Kafka may delete within minutes{}. They stay"
                            + " on disk.",
                    topic.stream(),
                    Text.count(expired, "message"),
                    Units.formatDuration(settings.maxAge().orElseThrow()),
                    behind.isEmpty() ? "" : ", although not all are read by " + String.join(", ", behind));
        }
    }

    private void padUntil(long offset, long timestamp, OrderedWriter writer, LongConsumer progress) {
        while (writer.nextOffset() < offset) {
            writer.write(Padding.record(topic.name(), timestamp));
            progress.accept(0);
        }
    }

    /** A message that the disk has compacted away since it was copied is refused too: its key's deletion may have gone as well. */
    private void requirePadding(RecordComparer present, long until, LongConsumer progress) {
        for (; compared < Math.min(topicEnd, until); compared++) {
            if (!present.nextIsPadding(compared)) {
                throw differs(present, "at offset " + compared + " it has a record that the stream has not", topicEnd);
            }
            progress.accept(0);
        }
    }

    private StreamLogException differs(RecordComparer present, String difference, long notCopiedFrom) {
        return present.wasAbsent() && settings.compacts()
                ? holdsOther("it no longer has offset " + compared + ", so the two cannot be compared", topicEnd)
                : holdsOther(difference, notCopiedFrom);
    }

    private void checkTopic(TopicInfo info) {
        if (info.partitions() != 1) {
            throw new StreamLogException("Cannot migrate stream '" + topic.stream() + "': the " + topic + " has "
                    + info.partitions() + " partitions, and offsets can be kept only in one. Delete the topic, or use"
                    + " another topic prefix.");
        }
        settings.requireNoOtherCompaction();
        groups.consumers().forEach(groups::requireStopped);
        topicFirst = topic.offsets(1, OffsetSpec.earliest()).get(0);
        topicEnd = topic.offsets(1, OffsetSpec.latest()).get(0);
        // With no message in common, nothing can show that the topic began as a copy.
        if (topicEnd > source.end() && Math.max(topicFirst, source.first()) >= source.end()) {
            throw holdsOther("it goes on to offset " + topicEnd + ", and the stream only to " + source.end(), topicEnd);
        }
        if (topicFirst > source.first()) {
            String deleted = Text.offsets(source.first(), topicFirst);
            // Only a finished migration has limits, and only a record that is left can show that this is one.
            if (topicEnd < source.end() || topicFirst == topicEnd) {
                throw holdsOther("it has deleted " + deleted + ", which the stream still has", topicEnd);
            }
            LOG.warn("The {} has deleted {}, which cannot be copied again.", topic, deleted);
        }
    }

    private EncodedRecord encodeChecked(StoredMessage message, long latest) {
        String which = "the message at offset " + message.offset();
        if (message.timestamp() > latest) {
            throw new StreamLogException("Cannot migrate stream '" + topic.stream() + "': " + which + " has a timestamp"
                    + " over an hour ahead, which Kafka refuses. If this clock is right, run 'stream-log repair"
                    + " --reset-time' first.");
        }
        EncodedRecord record;
        try {
            record = RecordCodec.encode(topic.name(), DiskSource.toMessage(message));
        } catch (IllegalArgumentException e) {
            throw source.refusal(which + " cannot be stored on Kafka. " + e.getMessage(), message.offset() + 1);
        }
        if (record.contentBytes() > KafkaRules.LARGEST_MESSAGE) {
            throw source.refusal(
                    which + " takes " + Units.formatSize(record.contentBytes()) + ", more than Kafka can hold.",
                    message.offset() + 1);
        }
        return record;
    }

    private static ProducerRecord<byte[], byte[]> toRecord(EncodedRecord record, StoredMessage message) {
        return record.toProducerRecord(0, message.timestamp());
    }

    /** The stream's messages from {@code notCopiedFrom} on are certain never to have reached the topic. */
    private StreamLogException holdsOther(String difference, long notCopiedFrom) {
        long from = Math.max(notCopiedFrom, source.first());
        String ifInUse =
                "If a migration has finished and the application has run on Kafka since, there is nothing to do.";
        if (from < source.end()) {
            ifInUse = "It lacks at least " + Text.offsets(from, source.end()) + " of the stream. If the application has"
                    + " already written to it, keep it"
                    + (InternalNames.isInternal(topic.stream())
                            ? "."
                            : ", and pipe what it lacks from 'cat --json' into 'append --json'.");
        }
        return new StreamLogException("Cannot migrate stream '" + topic.stream() + "': the " + topic
                + " holds something else: " + difference + ". " + ifInUse
                + " Otherwise delete the topic, or use another topic prefix.");
    }
}
