package io.streamlog.internal.subscription;

import io.streamlog.Position;
import io.streamlog.StreamLogException;
import io.streamlog.internal.engine.Log;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.engine.OffsetLease;
import io.streamlog.internal.engine.OffsetStore;
import io.streamlog.internal.reader.PartitionRanges;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Grants a subscription without a consumer name every partition that it reads, also those that appear later. */
final class UnnamedMember implements OffsetStore.Member {
    private final Log log;
    private final Position start;
    private final Instant subscribedAt;
    private final Supplier<PartitionRanges> ranges;
    private List<Integer> partitions = List.of();
    private int partitionCount;
    private int granted;
    private boolean metOutage;

    UnnamedMember(Log log, Position start, Instant subscribedAt, Supplier<PartitionRanges> ranges) {
        this.log = log;
        this.start = start;
        this.subscribedAt = subscribedAt;
        this.ranges = ranges;
    }

    @Override
    public @Nullable OffsetLease tryAcquire() {
        try {
            findPartitions();
            if (granted == partitions.size()) {
                return null;
            }
            int partition = partitions.get(granted);
            OffsetLease lease = new UnnamedLease(partition, startOf(partition));
            granted++;
            return lease;
        } catch (StreamLogException e) {
            metOutage |= OffsetStore.isTransient(e);
            throw e;
        }
    }

    @Override
    public boolean isAssigning() {
        return partitions.isEmpty() || granted < partitions.size();
    }

    private void findPartitions() {
        if (partitions.isEmpty()) {
            partitions = ranges.get().initial();
        }
        int count = log.knownPartitionCount();
        if (count > partitionCount) {
            List<Integer> now = ranges.get().among(count);
            partitions = now.size() > partitions.size() ? now : partitions;
            partitionCount = count;
        }
    }

    /** After an outage, a start that counts back from now or from the end still covers all messages since subscribing. */
    private LogPosition startOf(int partition) {
        if (metOutage && start instanceof Position.Ago) {
            return log.resolve(partition, LogPosition.fixTime(start, Clock.fixed(subscribedAt, ZoneOffset.UTC)));
        }
        LogPosition position = ranges.get().resolveStart(partition);
        if (metOutage && start instanceof Position.FromEnd) {
            LogPosition byTime = log.resolve(partition, Position.timestamp(subscribedAt));
            return position.at(Math.min(position.offset(), byTime.offset()));
        }
        return position;
    }

    /** Excludes nobody and stores nothing. */
    private record UnnamedLease(int partition, LogPosition start) implements OffsetLease {
        @Override
        public byte[] startMetadata() {
            return new byte[0];
        }

        @Override
        public void commit(LogPosition position, byte[] metadata) {}

        @Override
        public boolean isValid() {
            return true;
        }

        @Override
        public void close() {}
    }
}
