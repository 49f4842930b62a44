package io.streamlog.internal.reader;

import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.StreamLogException;
import io.streamlog.internal.engine.Log;
import io.streamlog.internal.engine.LogPosition;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * What {@link ReadOptions} mean in each partition of a stream. Partitions can appear after reading has begun, when the stream
 * is created or grown. All that they hold came after that moment, so they start at their first message and lie beyond an
 * {@code until} of the end. Not thread-safe.
 */
public final class PartitionRanges {
    private final Log log;
    private final ReadOptions options;
    private final int initialCount;
    private final @Nullable Position startTime;
    private final @Nullable Position untilTime;
    private final Map<Integer, Position> untilOffsets = new HashMap<>();
    private boolean untilIsResolved;

    /**
     * Counts the partitions, and fixes what a duration stands for.
     *
     * @throws IllegalArgumentException as {@link #check}
     */
    public PartitionRanges(Log log, ReadOptions options, Clock clock) {
        this.log = log;
        this.options = options;
        this.initialCount = log.partitionCount();
        this.startTime = asTime(options.start(), clock);
        this.untilTime = options.until().isPresent() ? asTime(options.until().get(), clock) : null;
        check(log, options, initialCount);
    }

    /**
     * Throws {@link IllegalArgumentException} if the options name a partition that the stream lacks, or have an offset but
     * do not say in which of several partitions. It asks the engine only if the options could do either.
     */
    public static void check(Log log, ReadOptions options) {
        if (options.partition().isPresent() || countedPosition(options) != null) {
            check(log, options, log.partitionCount());
        }
    }

    /** Returns the partitions that are to be read when reading begins. */
    public List<Integer> initial() {
        return among(initialCount);
    }

    /**
     * Returns the partitions that are to be read once the stream has this many.
     *
     * @throws StreamLogException if the options have stopped fitting the stream
     */
    public List<Integer> among(int count) {
        checkStillFits(count);
        if (options.partition().isPresent()) {
            return List.of(options.partition().getAsInt());
        }
        // Without a lambda, which would never link if the heap were exhausted just now.
        List<Integer> partitions = new ArrayList<>();
        do {
            partitions.add(partitions.size());
        } while (partitions.size() < count);
        return partitions;
    }

    public LogPosition resolveStart(int partition) {
        Position start = options.start();
        if (isLater(partition) && !(start instanceof Position.Offset)) {
            start = startTime != null ? startTime : initialCount > 0 ? Position.offset(0) : Position.first();
        }
        return log.resolve(partition, start);
    }

    /** Returns the options with a partition's {@code until}. The first call resolves that for all partitions. */
    public ReadOptions rangeOf(int partition) {
        if (options.partition().isEmpty()) {
            checkStillFits(partition + 1);
        }
        Position until = options.until().orElse(null);
        if (until == null || until instanceof Position.Offset) {
            return options;
        }
        if (untilTime != null) {
            return options.withUntil(untilTime);
        }
        if (!untilIsResolved) {
            for (int each : initial()) {
                if (!isLater(each)) {
                    untilOffsets.put(
                            each, Position.offset(log.resolve(each, until).offset()));
                }
            }
            untilIsResolved = true;
        }
        return options.withUntil(untilOffsets.getOrDefault(partition, Position.offset(0)));
    }

    /** Returns whether a partition is one of several, so that an offset alone does not name a message. */
    public boolean isOneOfSeveral(int partition) {
        return initialCount > 1 || partition > 0;
    }

    private boolean isLater(int partition) {
        return partition >= initialCount;
    }

    private void checkStillFits(int count) {
        try {
            if (count > initialCount) {
                check(log, options, count);
            }
        } catch (IllegalArgumentException e) {
            throw new StreamLogException("The stream was created or grown after reading began. " + e.getMessage(), e);
        }
    }

    private static void check(Log log, ReadOptions options, int count) {
        if (options.partition().isPresent()) {
            checkPartition(log, options.partition().getAsInt(), count);
            return;
        }
        int expected = count > 0 ? count : log.config().settings().partitions();
        String counted = countedPosition(options);
        if (expected > 1 && counted != null) {
            throw new IllegalArgumentException(counted + " counts within one partition, but stream '" + log.name()
                    + "' has several. Choose one, as in partition=0, or use first, next, a time or a duration.");
        }
    }

    /** Throws {@link IllegalArgumentException} unless a stream with this {@link Log#partitionCount} can have a partition. */
    public static void checkPartition(Log log, int partition, int count) {
        if (partition < 0 || (count > 0 && partition >= count)) {
            throw new IllegalArgumentException("Stream '" + log.name() + "' has no partition " + partition + ". Use "
                    + (count <= 1 ? "partition=0, or leave it out." : "one from 0 to " + (count - 1) + "."));
        }
    }

    /** Returns the first option whose position is an offset or a count, as a URI spells it. */
    private static @Nullable String countedPosition(ReadOptions options) {
        if (isCounted(options.start())) {
            return "offset=" + options.start();
        }
        Position until = options.until().orElse(null);
        return until != null && isCounted(until) ? "until=" + until : null;
    }

    private static boolean isCounted(Position position) {
        return position instanceof Position.Offset || (position instanceof Position.FromEnd last && last.count() > 0);
    }

    private static @Nullable Position asTime(Position position, Clock clock) {
        OptionalLong time = LogPosition.timeOf(position, clock);
        return time.isPresent() ? Position.timestamp(Instant.ofEpochMilli(time.getAsLong())) : null;
    }
}
