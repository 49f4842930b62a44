package io.streamlog.kafka.internal.group;

import io.streamlog.internal.concurrent.Signal;
import io.streamlog.kafka.internal.group.CommitFormat.Commit;
import io.streamlog.kafka.internal.read.ReadErrors;
import io.streamlog.kafka.internal.read.TopicReader;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Commits one client's positions: one request at a time, with the newest of each. Only the polling thread calls it. */
final class Committer {
    private static final Logger LOG = LoggerFactory.getLogger(Committer.class);

    /** Without a pause, a busy consumer would keep its broker as busy with commits as with fetches. */
    private static final long INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final int FAILURES_BEFORE_WARNING = 300;

    private final TopicReader reader;
    private final Consumer<?, ?> client;
    private final boolean fixedPartition;
    private final String who;
    private final Runnable wakeLoop;
    private final Signal changed;

    private boolean inFlight;
    private long dueNanos = System.nanoTime();
    private int failuresInARow;
    private @Nullable Exception refusal;

    Committer(
            TopicReader reader,
            Consumer<?, ?> client,
            boolean fixedPartition,
            String who,
            Runnable wakeLoop,
            Signal changed) {
        this.reader = reader;
        this.client = client;
        this.fixedPartition = fixedPartition;
        this.who = who;
        this.wakeLoop = wakeLoop;
        this.changed = changed;
    }

    /** Starts a commit if one is due, and returns the nanoseconds until it should be asked again. */
    long commitAsync(Collection<HeldPartition> held) {
        if (refusal != null) {
            throw new KafkaException(refusal);
        }
        if (inFlight || held.stream().noneMatch(HeldPartition::hasUncommitted)) {
            return Long.MAX_VALUE;
        }
        long left = dueNanos - System.nanoTime();
        if (left > 0 && (failuresInARow > 0 || held.stream().noneMatch(HeldPartition::isAwaited))) {
            return left;
        }
        Map<HeldPartition, Commit> commits = uncommitted(held);
        dueNanos = System.nanoTime() + INTERVAL_NANOS;
        inFlight = true;
        try {
            client.commitAsync(encode(commits), (offsets, failure) -> onAnswer(commits, failure));
        } catch (WakeupException notSent) {
            inFlight = false;
            throw notSent;
        }
        return Long.MAX_VALUE;
    }

    /** Commits, after the request that is in flight, and waits for the answer. */
    void commitSync(Collection<HeldPartition> held, Duration timeout) {
        Map<HeldPartition, Commit> commits = uncommitted(held);
        while (!commits.isEmpty()) {
            try {
                client.commitSync(encode(commits), timeout);
                confirm(commits);
                return;
            } catch (WakeupException meantForThePoll) {
                LOG.trace("{} commits again.", who);
            }
        }
    }

    private void onAnswer(Map<HeldPartition, Commit> commits, @Nullable Exception failure) {
        inFlight = false;
        if (failure == null) {
            confirm(commits);
        } else if (ReadErrors.isPermanent(failure)) {
            refusal = failure;
        } else {
            dueNanos = System.nanoTime() + RETRY_NANOS;
            if (++failuresInARow == FAILURES_BEFORE_WARNING) {
                LOG.warn(
                        "{} cannot commit its position, and keeps trying. Kafka's client reports {}",
                        who,
                        failure.toString());
            }
        }
        wakeLoop.run();
    }

    private void confirm(Map<HeldPartition, Commit> commits) {
        failuresInARow = 0;
        commits.forEach((partition, commit) -> {
            if (partition.confirm(commit)) {
                changed.wakeAll();
            }
        });
    }

    private static Map<HeldPartition, Commit> uncommitted(Collection<HeldPartition> held) {
        Map<HeldPartition, Commit> commits = new HashMap<>();
        for (HeldPartition partition : held) {
            if (partition.hasUncommitted()) {
                commits.put(partition, partition.latest());
            }
        }
        return commits;
    }

    private Map<TopicPartition, OffsetAndMetadata> encode(Map<HeldPartition, Commit> commits) {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        commits.forEach((held, commit) ->
                offsets.put(reader.partition(held.partition()), CommitFormat.encode(commit, fixedPartition)));
        return offsets;
    }
}
