package io.streamlog.kafka.internal.group;

import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.internal.engine.ConsumerFailure;
import io.streamlog.internal.engine.ConsumerReport;
import io.streamlog.internal.engine.LogPosition;
import java.util.UUID;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CommitFormatTest {
    private static final String ID = "01234567-89ab-cdef-0123-456789abcdef";

    @Test
    void theFormatIsPinnedAndLaterWordsAreIgnored() {
        LogPosition position = new LogPosition(UUID.fromString(ID), 0, 7, -5, true);
        String metadata = "stream-log " + ID + " -5 awaited AQL/";

        assertThat(CommitFormat.encode(new CommitFormat.Commit(position, new byte[] {1, 2, -1}, ""), false))
                .isEqualTo(new OffsetAndMetadata(7, metadata));
        CommitFormat.Commit read = CommitFormat.decode(new OffsetAndMetadata(7, metadata + " more words"));
        assertThat(read.position()).isEqualTo(position);
        assertThat(read.marker()).containsExactly(1, 2, -1);
    }

    @Test
    void aStatusFollowsEvenAnEmptyMarkerAndHasNoText() {
        LogPosition position = new LogPosition(UUID.fromString(ID), 0, 7, LogPosition.ANY_TIME, false);
        ConsumerReport report = new ConsumerReport(
                ConsumerReport.State.RETRYING, true, true, new ConsumerFailure(2, 7, 3, "a.B$C", "a body"));

        OffsetAndMetadata stored =
                CommitFormat.encode(new CommitFormat.Commit(position, new byte[0], StatusWord.of(report)), false);

        assertThat(stored.metadata()).isEqualTo("stream-log " + ID + " - -  paused:retrying:2:7:3:a.B$C");
        assertThat(CommitFormat.position(stored)).isEqualTo(position);
        assertThat(StatusWord.parse(CommitFormat.decode(stored).status(), true))
                .isEqualTo(new ConsumerReport(report.state(), true, true, new ConsumerFailure(2, 7, 3, "a.B$C", null)));
        assertThat(StatusWord.of(ConsumerReport.RUNNING)).isEmpty();
        assertThat(StatusWord.parse("failed:in:a:later:format", true)).isEqualTo(ConsumerReport.RUNNING);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "paused"})
    void aStatedPartitionIsNotedAfterEvenAnEmptyStatus(String status) {
        LogPosition position = new LogPosition(UUID.fromString(ID), 0, 7, LogPosition.ANY_TIME, false);
        CommitFormat.Commit commit = new CommitFormat.Commit(position, new byte[0], status);

        OffsetAndMetadata stored = CommitFormat.encode(commit, true);

        assertThat(stored.metadata()).isEqualTo("stream-log " + ID + " - -  " + status + " fixed");
        assertThat(CommitFormat.decode(stored).status()).isEqualTo(status);
        assertThat(CommitFormat.isFixed(stored)).isTrue();
        assertThat(CommitFormat.isFixed(CommitFormat.encode(commit, false))).isFalse();
    }

    @Test
    void theNamesThatTwoReleasesInOneGroupMustShareAreKept() {
        assertThat(GroupIds.of("shop.orders", "billing")).isEqualTo("shop.orders:billing");
        assertThat(new FixedPartitionAssignor().name()).isEqualTo("stream-log-fixed-partition");
    }

    @Test
    void aPlainPositionComesBack() {
        LogPosition position = new LogPosition(UUID.fromString(ID), 0, 7, LogPosition.ANY_TIME, false);

        assertThat(CommitFormat.position(CommitFormat.encode(new CommitFormat.Commit(position), false)))
                .isEqualTo(position);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "by an operator",
                "stream-log " + ID + " 9999999999999999999 - ",
                "stream-log " + ID + " - - A"
            })
    void ofOtherMetadataOnlyTheOffsetCounts(String metadata) {
        CommitFormat.Commit read = CommitFormat.decode(new OffsetAndMetadata(7, metadata));

        assertThat(read.position())
                .isEqualTo(new LogPosition(LogPosition.NO_STREAM, 0, 7, LogPosition.ANY_TIME, false));
        assertThat(read.marker()).isEmpty();
    }
}
