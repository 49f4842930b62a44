package io.streamlog.kafka.internal.group;

import io.streamlog.BrokerUnavailableException;
import io.streamlog.internal.concurrent.Signal;
import io.streamlog.internal.engine.OffsetLease;
import io.streamlog.internal.engine.OffsetStore;
import io.streamlog.kafka.internal.read.KafkaSession;
import io.streamlog.kafka.internal.read.TopicReader;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A subscription's view of its {@link GroupAssignment}. One client holds the partitions, fetches them and commits. */
final class GroupMember implements OffsetStore.Member {
    private static final Duration CLOSE_TIMEOUT = GroupAssignment.COMMIT_TIMEOUT.plusSeconds(5);

    private final TopicReader reader;
    private final StartPositions starts;
    private final GroupAssignment assignment;
    private final KafkaSession session;
    private boolean started;
    private @Nullable MissingTopicLease missingTopicLease;

    GroupMember(TopicReader reader, StartPositions starts, String who, Signal changed) {
        this.reader = reader;
        this.starts = starts;
        this.assignment = new GroupAssignment(
                reader, starts, who, changed, () -> session().loop());
        this.session = new KafkaSession(reader, assignment, who, changed);
    }

    @Override
    public @Nullable OffsetLease tryAcquire() {
        if (!started) {
            start();
        }
        session.throwIfFailed();
        if (missingTopicLease == null && !starts.isFixed() && reader.watch().isMissing()) {
            missingTopicLease =
                    new MissingTopicLease(reader.watch(), starts.partition().orElse(0));
            return missingTopicLease;
        }
        return awaitsTopic() ? null : assignment.tryLease();
    }

    @Override
    public boolean isAssigning() {
        return !awaitsTopic() && assignment.isAssigning();
    }

    @Override
    public KafkaSession session() {
        return session;
    }

    @Override
    public void close() {
        session.close();
        session.loop().awaitEnd(CLOSE_TIMEOUT);
    }

    private void start() {
        try {
            // Before subscribe() returns, so that with offset=next a message that is sent then is received.
            starts.fix();
        } catch (BrokerUnavailableException e) {
            // The loop tries again, so that polls need not wait for the network.
            startLoop();
            throw e;
        }
        startLoop();
    }

    private void startLoop() {
        session.loop().start();
        started = true;
    }

    private boolean awaitsTopic() {
        return missingTopicLease != null && missingTopicLease.isValid();
    }
}
