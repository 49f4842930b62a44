package io.streamlog.benchmarks.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.streamlog.benchmarks.fork.Metric;
import io.streamlog.benchmarks.peers.Peer;
import io.streamlog.benchmarks.report.Row.Growth;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ReportTest {
    private final Results results = new Results();

    @Test
    void aRatioIsOfMedians() {
        sends(Peer.STREAM_LOG, 100, 400, 9000);
        sends(Peer.KAFKA, 100);
        sends(Peer.SEDA, 500);

        assertThat(report()).contains("| Kafka, pipelined | 100 | 4× |").contains("| seda: | 500 | 0.8× |");
    }

    @Test
    void batchesAreComparedWithPeersThatFlushAlike() {
        Map.of(Peer.STREAM_LOG, 800.0, Peer.WRITES, 1000.0, Peer.SYNC_ALWAYS, 100.0, Peer.FDATASYNC, 200.0)
                .forEach((peer, rate) -> results.add(new Row.Batches(peer, Work.USUAL), Map.of(Metric.SEND, rate)));

        assertThat(report())
                .contains("| 1 KiB: limit: plain sequential writes | 1,000 | 0.8× |")
                .contains("| 1 KiB: limit: fdatasync loop | 200 | 0.5× |");
    }

    @Test
    void aComparisonHasOnlyTheLinesThatWereMeasured() {
        results.add(Growth.USUAL_STREAMS, Map.of(Metric.SEND, 400.0));
        results.add(Growth.TENFOLD_STREAMS, Map.of(Metric.SEND, 100.0));

        assertThat(report())
                .contains("| - written in turn, sends a second | 400 | 100 | 0.25× |")
                .doesNotContain("segments", "Compression");
    }

    @Test
    void aPeerThatFailedIsNamedAndGivesNoFigure() {
        sends(Peer.STREAM_LOG, 400);
        sends(Peer.KAFKA, 1);
        results.fail("kafka: lost a message", new Row.Throughput(Peer.KAFKA, Work.USUAL)::equals);

        assertThat(report()).contains("**Failed:** kafka: lost a message").doesNotContain("Kafka");
    }

    @Test
    void aPeerThatWasStillCompilingIsNamedAsUnderstated() {
        results.add(new Row.Throughput(Peer.STREAM_LOG, Work.USUAL), Map.of(Metric.SEND, 400.0, Metric.COMPILING, 0.1));
        assertThat(report()).doesNotContain("Understated");

        results.add(new Row.Throughput(Peer.KAFKA, Work.USUAL), Map.of(Metric.SEND, 100.0, Metric.COMPILING, 0.9));
        assertThat(report()).contains("of their rounds: Kafka, pipelined (1 KiB, 1 sender).");
    }

    @Test
    void onlyTheMarkedSectionOfAPageIsRewritten() {
        String page = "before\n<!-- results -->\nold\n<!-- /results -->\nafter\n";

        assertThat(Report.replaceSection(Report.replaceSection(page, "first\n"), "$1 new\n"))
                .isEqualTo("before\n<!-- results -->\n\n$1 new\n\n<!-- /results -->\nafter\n");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Report.replaceSection("<!-- /results --><!-- results -->", ""))
                .withMessageContaining("<!-- /results -->");
    }

    private void sends(Peer peer, double... rates) {
        for (double rate : rates) {
            results.add(new Row.Throughput(peer, Work.USUAL), Map.of(Metric.SEND, rate));
        }
    }

    private String report() {
        return Report.markdown(results, "A machine.").replaceAll(" +", " ");
    }
}
