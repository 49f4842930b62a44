package io.streamlog;

import io.streamlog.internal.text.InternalNames;
import io.streamlog.internal.text.Names;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stream at one moment.
 *
 * <p>On Kafka, each partition appears as one unsealed segment. With several, the offsets, positions and counts are sums over
 * them, and {@link StreamAdmin#describePartitions} gives each one's own. Counts are of offsets, and so are upper bounds where
 * transactions or compaction have left holes.
 *
 * @param name its name
 * @param folder its folder; on Kafka, the name of its topic
 * @param firstOffset the oldest offset kept, or {@code nextOffset} if there is none
 * @param nextOffset the offset of the next message
 * @param messages the messages kept
 * @param bytes the disk space that its segments take; on Kafka, that of one replica, or 0 if the account may not ask
 * @param settings those last in force, for display
 * @param writer the pid and host of the process that last opened it for writing and has not closed it, or null;
 *     always null on Kafka
 * @param segments oldest first
 * @param consumers by name
 */
public record StreamInfo(
        String name,
        Path folder,
        long firstOffset,
        long nextOffset,
        long messages,
        long bytes,
        StreamSettings settings,
        @Nullable String writer,
        List<Segment> segments,
        List<Consumer> consumers) {

    /** Returns whether reclaiming and {@code on-disk-full} leave this stream alone: its name starts with {@code _}. */
    public boolean isProtected() {
        return Names.isProtected(name);
    }

    /** Returns whether the library keeps this stream for a consumer's later retries or redriven messages. */
    public boolean isInternal() {
        return InternalNames.isInternal(name);
    }

    /**
     * One segment.
     *
     * @param firstOffset its first offset
     * @param nextOffset the offset after its last
     * @param messages the messages in it; fewer than its offsets after a repair
     * @param bytes the disk space it takes
     * @param firstTimestamp the time of its oldest message; null without messages
     * @param lastTimestamp the time of its newest message; null without messages
     * @param sealed whether it is closed to appends
     */
    public record Segment(
            long firstOffset,
            long nextOffset,
            long messages,
            long bytes,
            @Nullable Instant firstTimestamp,
            @Nullable Instant lastTimestamp,
            boolean sealed) {}

    /**
     * A named consumer.
     *
     * @param name its name
     * @param position the offset it receives next; -1 if its stored position is damaged
     * @param lag the messages still kept that it has not acknowledged
     */
    public record Consumer(String name, long position, long lag) {}
}
