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
    void aTargetIsJudgedOnTheRatioOfMedians() {
        sends(Peer.STREAM_LOG, 100, 400, 9000);
        sends(Peer.KAFKA, 100);
        sends(Peer.SEDA, 500);

        assertThat(report())
                .contains("| send, against pipelined Kafka | ≥ 4× | 4× | met |")
                .contains("| send, against seda: | ≥ 1× | 0.8× | **missed** |")
                .contains("| seda: | 500 | 0.8× |");
    }

    @Test
    void aCeilingIsMissedFromAbove() {
        results.add(new Row.Latency(Peer.STREAM_LOG), Map.of(Metric.P99, 50.0));
        results.add(new Row.Latency(Peer.SEDA), Map.of(Metric.P99, 20.0));

        assertThat(report()).contains("| ≤ 2× | 2.5× | **missed** |");
    }

    @Test
    void aTargetSetForASizeIsNotMetAtASmallerOne() {
        results.add(Growth.TENFOLD_STREAMS, Map.of(Metric.COUNT, 1200.0, Metric.DESCRIPTORS, 900.0));
        results.add(Growth.IDLE_WITH_WRITER, Map.of(Metric.COUNT, 100.0, Metric.CPU_PERCENT, 0.2));

        assertThat(report())
                .contains("| < 4,096 | 900 | not judged: run too small |")
                .contains("| < 1% | 0.2% | met |");
    }

    @Test
    void aPeerThatFailedIsNamedAndGivesNoFigureOrVerdict() {
        sends(Peer.STREAM_LOG, 400);
        sends(Peer.KAFKA, 1);
        results.fail("kafka: lost a message", new Row.Throughput(Peer.KAFKA, Work.USUAL)::equals);

        assertThat(report()).contains("**Failed:** kafka: lost a message").doesNotContain("Kafka", "Targets");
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
