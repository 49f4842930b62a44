package io.streamlog.kafka.internal.group;

import io.streamlog.BrokerUnavailableException;
import io.streamlog.Position;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.text.InternalNames;
import io.streamlog.kafka.internal.read.TopicOffsets;
import io.streamlog.kafka.internal.read.TopicReader;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalInt;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Where a member starts in a partition for which its group has no position: at its first start, and after the broker has
 * dropped the positions, as it does with a deleted topic. One thread at a time may use it.
 */
final class StartPositions {
    private static final Logger LOG = LoggerFactory.getLogger(StartPositions.class);
    private static final long LATE_MILLIS = 1000;

    private final TopicReader reader;
    private final KafkaOffsetStore store;
    private final String consumer;
    private final OptionalInt partition;
    private final String who;
    private final Map<Integer, LogPosition> known = new HashMap<>();

    /** By the system's clock, since it is compared with the brokers' timestamps. */
    private final long joinedMillis = System.currentTimeMillis();

    private Position start;
    private boolean late;
    private volatile boolean fixed;

    StartPositions(
            TopicReader reader,
            KafkaOffsetStore store,
            String consumer,
            Position start,
            OptionalInt partition,
            String who) {
        this.reader = reader;
        this.store = store;
        this.consumer = consumer;
        this.start = LogPosition.fixTime(start, reader.clock());
        this.partition = partition;
        this.who = who;
        this.late = reader.cluster().failure() != null;
        if (!(start instanceof Position.First)) {
            LOG.warn(
                    "{} has offset={}. Kafka deletes the position of a consumer that stays stopped for longer than the"
                            + " broker's offsets.retention.minutes, 7 days by default, and it would then start there again,"
                            + " skipping what it has not read. Raise that setting, or use offset=first.",
                    who,
                    start.equals(Position.end()) ? "next" : start);
        }
    }

    String group() {
        return store.groups().groupOf(consumer);
    }

    OptionalInt partition() {
        return partition;
    }

    /** For any thread. */
    boolean isFixed() {
        return fixed;
    }

    /** Resolves the start in all partitions at once, and stores it. Does nothing once that has been done. */
    void fix() {
        if (fixed) {
            return;
        }
        // Its subscription may have waited for the cluster before it first asked.
        late |= System.currentTimeMillis() - joinedMillis > LATE_MILLIS;
        try {
            resolveAndStore();
        } finally {
            late = true;
        }
    }

    /** Notes how far this member came. */
    void remember(int number, LogPosition position) {
        known.put(number, position);
    }

    /** A position that is remembered from a deleted topic is kept, so that reading from it reports the gap. */
    LogPosition of(TopicOffsets topic, int number) {
        LogPosition position = known.get(number);
        return position != null ? position : KafkaOffsetStore.startOfAdded(topic);
    }

    private void resolveAndStore() {
        if (InternalNames.isInternal(reader.topic().stream())) {
            // A redrive takes the name on its ledger before it writes to it.
            reader.topic().createIfAbsent();
        }
        TopicOffsets topic = reader.watch().fetch();
        if (!topic.exists()) {
            // Whatever the topic will hold is newer than this member.
            start = start instanceof Position.FromEnd ? Position.first() : start;
            return;
        }
        Map<Integer, LogPosition> stored = store.groups().positions(consumer);
        Map<Integer, LogPosition> missing = store.missing(topic, stored, partition, number -> resolve(topic, number));
        known.putAll(stored);
        known.putAll(missing);
        fixed = true;
        try {
            // Members that state no partition have stored a start in all of them.
            if (!store.groups().tryStore(consumer, missing, partition.isPresent()) && partition.isPresent()) {
                warnOfUnstoredStart("other partitions are being read under its name");
            }
        } catch (BrokerUnavailableException e) {
            warnOfUnstoredStart("Kafka does not answer");
        }
    }

    private void warnOfUnstoredStart(String cause) {
        if (start instanceof Position.FromEnd || start instanceof Position.Timestamp) {
            LOG.warn(
                    "{} cannot store its start until it is assigned its partitions, since {}. If it is restarted or another"
                            + " instance starts before then, the later start may count, and skip what was sent in between."
                            + " To rule that out, seek the consumer before its first start, or use offset=first.",
                    who,
                    cause);
        }
    }

    /** After an outage, a start that counts from the end still covers all messages since the consumer started. */
    private LogPosition resolve(TopicOffsets topic, int number) {
        LogPosition position = reader.resolve(topic, number, start);
        return late && start instanceof Position.FromEnd
                ? position.at(Math.min(position.offset(), reader.offsetAt(topic, number, joinedMillis)))
                : position;
    }
}
