package io.streamlog.kafka.internal.admin;

import io.streamlog.StreamInfo;
import io.streamlog.TrimMode;
import io.streamlog.TrimResult;
import io.streamlog.kafka.internal.topic.Topic;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.IntToLongFunction;

/** Deletes a topic's oldest records, sparing what its named consumers have not read. A partition counts as a segment. */
final class TopicTrimmer {
    private final Topic topic;
    private final List<StreamInfo> partitions;
    private final List<TrimMode> modes;

    TopicTrimmer(Topic topic, List<StreamInfo> partitions, TrimMode... modes) {
        this.topic = topic;
        this.partitions = partitions;
        this.modes = List.of(modes);
    }

    /** {@code firstToKeep} gives an offset for each partition. */
    TrimResult trim(IntToLongFunction firstToKeep) {
        Map<Integer, Long> deletions = new HashMap<>();
        SortedSet<String> unreadBy = new TreeSet<>();
        long messages = 0;
        long firstOffsets = 0;
        int spared = 0;
        List<StreamInfo.Consumer> consumers = TopicDescriber.sum(partitions).consumers();
        for (int number = 0; number < partitions.size(); number++) {
            StreamInfo partition = partitions.get(number);
            long first = partition.firstOffset();
            long wanted = Math.max(first, Math.min(firstToKeep.applyAsLong(number), partition.nextOffset()));
            long allowed = wanted;
            for (StreamInfo.Consumer consumer : consumers) {
                long unread = firstUnread(partition, consumer.name());
                if (unread < wanted) {
                    unreadBy.add(consumer.name());
                    allowed = modes.contains(TrimMode.FORCE) ? allowed : Math.min(allowed, unread);
                }
            }
            if (allowed > first) {
                deletions.put(number, allowed);
            }
            spared += allowed < wanted ? 1 : 0;
            messages += allowed - first;
            firstOffsets += allowed;
        }
        if (!deletions.isEmpty() && !modes.contains(TrimMode.DRY_RUN)) {
            topic.deleteBefore(deletions);
        }
        return new TrimResult(
                topic.stream(), deletions.size(), messages, 0, firstOffsets, spared, List.copyOf(unreadBy));
    }

    /** A consumer with no position in a partition may still be started there, and then reads all of it. */
    private static long firstUnread(StreamInfo partition, String consumer) {
        return partition.consumers().stream()
                .filter(each -> each.name().equals(consumer))
                .mapToLong(StreamInfo.Consumer::position)
                .reduce(partition.firstOffset(), Math::max);
    }
}
