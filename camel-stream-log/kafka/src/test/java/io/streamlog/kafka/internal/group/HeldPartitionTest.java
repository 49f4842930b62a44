package io.streamlog.kafka.internal.group;

import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.internal.engine.ConsumerReport;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.engine.OffsetLease;
import io.streamlog.kafka.internal.group.CommitFormat.Commit;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** A status shares its commit with the position, and must leave that alone. */
class HeldPartitionTest {
    private static final LogPosition START = new LogPosition(new UUID(1, 2), 0, 7, 1000, true);
    private static final ConsumerReport PAUSED = new ConsumerReport(ConsumerReport.State.RUNNING, true, true, null);

    private final HeldPartition held =
            new HeldPartition(0, new Commit(START, new byte[] {1, 2}, ""), true, () -> {}, () -> {});
    private final OffsetLease lease = held.tryLease();

    @Test
    void aReportKeepsThePositionAndTheCrashMarker() {
        lease.report(ConsumerReport.RUNNING);
        assertThat(held.hasUncommitted()).isFalse();

        lease.report(PAUSED);
        Commit stored = CommitFormat.decode(CommitFormat.encode(held.latest(), false));
        assertThat(stored.position()).isEqualTo(START);
        assertThat(stored.marker()).containsExactly(1, 2);
        assertThat(stored.status()).isEqualTo("paused:running");
        assertThat(held.hasUncommitted()).isTrue();
        assertThat(held.hasUncommittedPosition()).isFalse();

        lease.commit(START.at(8), new byte[0]);
        lease.report(ConsumerReport.RUNNING);
        assertThat(held.latest().position().offset()).isEqualTo(8);
        assertThat(held.hasUncommittedPosition()).isTrue();
    }

    @Test
    void aFormerHoldersReportCommitsNothing() {
        held.end();

        lease.report(PAUSED);

        assertThat(held.hasUncommitted()).isFalse();
    }
}
