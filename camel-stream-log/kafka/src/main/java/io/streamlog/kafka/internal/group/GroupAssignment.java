package io.streamlog.kafka.internal.group;

import io.streamlog.BrokerUnavailableException;
import io.streamlog.internal.concurrent.Signal;
import io.streamlog.internal.engine.OffsetLease;
import io.streamlog.kafka.internal.group.CommitFormat.Commit;
import io.streamlog.kafka.internal.read.Assignment;
import io.streamlog.kafka.internal.read.PollLoop;
import io.streamlog.kafka.internal.read.TopicOffsets;
import io.streamlog.kafka.internal.read.TopicReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows a group's rebalances, on the polling thread. A partition that is revoked is committed once its deliveries have
 * ended, so its next holder repeats nothing. One that is lost is not committed, since it may have a new holder already.
 */
final class GroupAssignment implements Assignment {
    static final Duration COMMIT_TIMEOUT = Duration.ofSeconds(5);

    private static final Logger LOG = LoggerFactory.getLogger(GroupAssignment.class);
    private static final Duration REVOKE_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration JOIN_TIMEOUT = REVOKE_TIMEOUT.multipliedBy(3);
    private static final Duration SHORT_POLL = Duration.ofMillis(20);

    private final TopicReader reader;
    private final StartPositions starts;
    private final String who;
    private final Signal changed;
    private final Supplier<PollLoop> loop;

    /** Replaced and never changed, so that other threads can read it. */
    private volatile List<HeldPartition> held = List.of();

    /** Whether a rebalance has begun, or a partition's position is still to be read. */
    private volatile boolean assigning = true;

    /** Those that are assigned, and whose position is still to be read. */
    private final Set<TopicPartition> added = new HashSet<>();

    private @Nullable Committer committer;
    private boolean joined;
    private long joinDeadlineNanos;

    GroupAssignment(TopicReader reader, StartPositions starts, String who, Signal changed, Supplier<PollLoop> loop) {
        this.reader = reader;
        this.starts = starts;
        this.who = who;
        this.changed = changed;
        this.loop = loop;
    }

    /** For any thread. */
    @Nullable
    OffsetLease tryLease() {
        for (HeldPartition partition : held) {
            OffsetLease lease = partition.isLeasable() ? partition.tryLease() : null;
            if (lease != null) {
                return lease;
            }
        }
        return null;
    }

    /** For any thread. */
    boolean isAssigning() {
        if (assigning) {
            return true;
        }
        for (HeldPartition partition : held) {
            if (!partition.isStored() || partition.isLeasable()) {
                return true;
            }
        }
        return false;
    }

    @Override
    public Map<String, Object> properties(Map<String, Object> defaults) {
        starts.fix();
        return GroupSettings.of(reader.cluster().settings(), defaults, starts.group(), starts.partition());
    }

    @Override
    public void start(Consumer<byte[], byte[]> client) {
        committer = new Committer(reader, client, starts.partition().isPresent(), who, loop.get()::wake, changed);
        joinDeadlineNanos = System.nanoTime() + JOIN_TIMEOUT.toNanos();
        client.subscribe(List.of(reader.topic().name()), new Listener(client));
    }

    @Override
    public long beforePoll(Consumer<byte[], byte[]> client, TopicOffsets topic, Set<Integer> wanted) {
        if (!joined && System.nanoTime() - joinDeadlineNanos > 0) {
            // The client would try for ever, and the subscription would pass for a standby.
            throw new BrokerUnavailableException(
                    who + " has not been admitted to group '" + starts.group() + "' within " + JOIN_TIMEOUT.toSeconds()
                            + " seconds, and tries again. Check the group's coordinator and its other members.",
                    false,
                    null);
        }
        if (!added.isEmpty()) {
            holdAdded(client, topic);
        }
        return committer().commitAsync(held);
    }

    @Override
    public boolean isEstablished() {
        return joined;
    }

    @Override
    public boolean isGroup() {
        return true;
    }

    /** A member cannot commit during a rebalance, and one that leaves while it joins holds up the group. So it polls on. */
    @Override
    public void finish(Consumer<byte[], byte[]> client) {
        held.forEach(HeldPartition::end);
        client.pause(client.assignment());
        long deadline = System.nanoTime() + COMMIT_TIMEOUT.toNanos();
        try {
            while (!(tryCommit(deadline) && joined) && deadline - System.nanoTime() > 0) {
                pollBriefly(client);
            }
        } catch (KafkaException e) {
            LOG.debug("{} cannot commit before it stops.", who, e);
        }
        warnOfUncommitted(held);
    }

    @Override
    public void abandon() {
        List<HeldPartition> lost = held;
        for (int i = 0; i < lost.size(); i++) {
            lost.get(i).end();
        }
        held = List.of();
        added.clear();
        committer = null;
        joined = false;
        assigning = true;
        changed.wakeAll();
        lost.forEach(this::remember);
    }

    private void holdAdded(Consumer<?, ?> client, TopicOffsets topic) {
        Map<TopicPartition, OffsetAndMetadata> stored = client.committed(added, COMMIT_TIMEOUT);
        // A position may come from a newer topic than the one known here. It would then look like a gap.
        TopicOffsets now = reader.watch().fetch();
        if (!now.id().equals(topic.id())) {
            return;
        }
        List<HeldPartition> all = new ArrayList<>(held);
        for (TopicPartition partition : added) {
            OffsetAndMetadata offset = stored.get(partition);
            int number = partition.partition();
            Commit start = offset != null ? CommitFormat.decode(offset) : new Commit(starts.of(now, number));
            all.add(new HeldPartition(number, start, offset != null, loop.get()::wake, this::onRelease));
        }
        held = List.copyOf(all);
        added.clear();
        assigning = false;
        changed.wakeAll();
    }

    private void onRelease() {
        loop.get().wake();
        changed.wakeAll();
    }

    private void handOver(List<HeldPartition> revoked) {
        revoked.forEach(HeldPartition::revoke);
        changed.wakeAll();
        try {
            awaitRelease(revoked);
            revoked.forEach(HeldPartition::end);
            committer().commitSync(held, COMMIT_TIMEOUT);
        } catch (KafkaException e) {
            LOG.debug("{} cannot commit before a handover.", who, e);
        } finally {
            drop(revoked);
        }
    }

    private void awaitRelease(List<HeldPartition> revoked) {
        long deadline = System.nanoTime() + REVOKE_TIMEOUT.toNanos();
        while (isAnyLeased(revoked) && !loop.get().isStopping()) {
            if (System.nanoTime() - deadline >= 0) {
                LOG.warn(
                        "{} hands over partitions {} after waiting {} seconds for their messages in flight, which the next"
                                + " holder delivers again.",
                        who,
                        numbersOf(revoked.stream().filter(HeldPartition::isLeased)),
                        REVOKE_TIMEOUT.toSeconds());
                return;
            }
            // The partitions that stay go on with what is buffered, and the wait must not hold up their commits.
            tryCommitMeanwhile();
            loop.get().sleepWhile(() -> isAnyLeased(revoked) && held.stream().noneMatch(HeldPartition::isAwaited));
        }
    }

    private void tryCommitMeanwhile() {
        try {
            committer().commitSync(held, COMMIT_TIMEOUT);
        } catch (TimeoutException e) {
            LOG.debug("{} commits later.", who, e);
        }
    }

    private boolean tryCommit(long deadline) {
        try {
            committer().commitSync(held, Duration.ofNanos(Math.max(0, deadline - System.nanoTime())));
            return true;
        } catch (RebalanceInProgressException e) {
            return false;
        }
    }

    private void drop(List<HeldPartition> gone) {
        gone.forEach(HeldPartition::end);
        held = held.stream().filter(partition -> !gone.contains(partition)).toList();
        changed.wakeAll();
        gone.forEach(this::remember);
        warnOfUncommitted(gone);
    }

    private void remember(HeldPartition partition) {
        starts.remember(partition.partition(), partition.latest().position());
    }

    private void warnOfUncommitted(List<HeldPartition> gone) {
        List<Integer> numbers = numbersOf(gone.stream().filter(HeldPartition::hasUncommittedPosition));
        if (!numbers.isEmpty()) {
            LOG.warn(
                    "{} gives up partitions {} without having committed its position, so their latest messages are"
                            + " delivered again.",
                    who,
                    numbers);
        }
    }

    private Committer committer() {
        return Objects.requireNonNull(committer);
    }

    private static void pollBriefly(Consumer<?, ?> client) {
        try {
            client.poll(SHORT_POLL);
        } catch (WakeupException aRebalanceHasEnded) {
            // The caller looks again.
        }
    }

    private static boolean isAnyLeased(List<HeldPartition> partitions) {
        return partitions.stream().anyMatch(HeldPartition::isLeased);
    }

    private static List<Integer> numbersOf(Stream<HeldPartition> partitions) {
        return partitions.map(HeldPartition::partition).sorted().toList();
    }

    private final class Listener implements ConsumerRebalanceListener {
        private final Consumer<?, ?> client;

        Listener(Consumer<?, ?> client) {
            this.client = client;
        }

        @Override
        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
            run(() -> {
                loop.get().onAssigned(client, partitions);
                added.addAll(partitions);
                joined = true;
                assigning = !added.isEmpty();
                changed.wakeAll();
            });
        }

        @Override
        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
            run(() -> handOver(remove(partitions)));
        }

        @Override
        public void onPartitionsLost(Collection<TopicPartition> partitions) {
            run(() -> drop(remove(partitions)));
        }

        private List<HeldPartition> remove(Collection<TopicPartition> partitions) {
            assigning = true;
            added.removeAll(Set.copyOf(partitions));
            return held.stream()
                    .filter(partition -> partitions.contains(reader.partition(partition.partition())))
                    .toList();
        }

        /** A client that is being closed also calls its listener, after all has been given up. */
        private void run(Runnable work) {
            if (committer != null) {
                loop.get().inRebalance(client, work);
            }
        }
    }
}
