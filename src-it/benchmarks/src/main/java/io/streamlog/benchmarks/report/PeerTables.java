package io.streamlog.benchmarks.report;

import io.streamlog.benchmarks.fork.Metric;
import io.streamlog.benchmarks.load.Batch;
import io.streamlog.benchmarks.peers.Peer;
import io.streamlog.benchmarks.report.Row.Alone;
import io.streamlog.benchmarks.report.Row.Batches;
import io.streamlog.benchmarks.report.Row.OnKafka;
import io.streamlog.benchmarks.report.Row.Throughput;
import io.streamlog.benchmarks.report.Row.WithOption;
import java.util.List;
import java.util.function.Function;

/** The tables of speed: stream-log against its peers, and against itself with another option. */
final class PeerTables {
    private final Results results;

    PeerTables(Results results) {
        this.results = results;
    }

    List<Object> all() {
        List<Work> works =
                results.rows(Throughput.class).map(Throughput::work).distinct().toList();
        Table others = ratesTable("Other sizes and senders, messages a second", "");
        Table flushed = ratesTable("A flush for every send, messages a second", "");
        for (Work work : works) {
            if (!work.equals(Work.USUAL)) {
                addRates(
                        others,
                        Peer.STREAM_LOG,
                        peer -> work + ": " + peer.label(),
                        peer -> new Throughput(peer, work));
            }
            addRates(flushed, Peer.SYNC_ALWAYS, peer -> work + ": " + peer.label(), peer -> new Throughput(peer, work));
        }
        return List.of(usual(), batches(), others, flushed, live(), io(), dedup(), onKafka(), alone());
    }

    private Table usual() {
        Table table = ratesTable("Messages a second", Work.USUAL.toString());
        addRates(table, Peer.STREAM_LOG, Peer::label, peer -> new Throughput(peer, Work.USUAL));
        return table;
    }

    private Table batches() {
        Table table = ratesTable("In batches of " + Batch.SIZE + ", messages a second", "1 sender");
        List<Work> works =
                results.rows(Batches.class).map(Batches::work).distinct().toList();
        for (Peer reference : List.of(Peer.STREAM_LOG, Peer.SYNC_ALWAYS)) {
            for (Work work : works) {
                addRates(
                        table,
                        reference,
                        peer -> work.size() + ": " + peer.label() + (peer == Peer.SEDA ? " one by one" : ""),
                        peer -> new Batches(peer, work));
            }
        }
        return table;
    }

    private static Table ratesTable(String title, String corner) {
        return new Table(title, corner, "send", "stream-log ÷ this", "replay", "stream-log ÷ this");
    }

    /** Adds the peers that flush as the reference does. */
    private void addRates(Table table, Peer reference, Function<Peer, String> name, Function<Peer, Row> rowOf) {
        Row base = rowOf.apply(reference);
        for (Peer peer : Peer.values()) {
            if (peer.flushesEachSend() != reference.flushesEachSend()) {
                continue;
            }
            Row row = rowOf.apply(peer);
            table.add(
                    name.apply(peer),
                    results.cell(row, Metric.SEND),
                    results.ratio(base, row, Metric.SEND),
                    results.cell(row, Metric.REPLAY),
                    results.ratio(base, row, Metric.REPLAY));
            if (row.equals(new Throughput(Peer.STREAM_LOG, Work.USUAL))) {
                String named = results.cell(row, Metric.NAMED_REPLAY);
                table.add("stream-log, named consumer", Table.BLANK, Table.BLANK, named, Table.BLANK);
            }
        }
    }

    private Comparison live() {
        return compare("With a consumer running", Peer.SEDA, Peer.STREAM_LOG, Row.EndToEnd::new)
                .line("end to end, messages a second", Metric.SEND)
                .of(new Row.Latency(Peer.SEDA), new Row.Latency(Peer.STREAM_LOG))
                .line("from send to receipt at 10,000/s, p50, µs", Metric.P50)
                .line("- p99, µs", Metric.P99)
                .line("- p99.9, µs", Metric.P999)
                .line("- longest, µs", Metric.LONGEST);
    }

    private Comparison io() {
        return compare("The two ways to write", Peer.IO_MAPPED, Peer.IO_FILE, WithOption::new)
                .line("sends a second", Metric.SEND)
                .line("a named consumer's replay, a second", Metric.NAMED_REPLAY);
    }

    private Comparison dedup() {
        return compare("With an id on each send", Peer.STREAM_LOG, Peer.DEDUP, WithOption::new)
                .line("sends a second", Metric.SEND);
    }

    /** A waiting sender sends too few messages in a round to time their replay. */
    private Comparison onKafka() {
        return new Comparison(
                        results,
                        "On one Kafka broker, messages a second",
                        Work.USUAL.toString(),
                        "camel-kafka",
                        new OnKafka(Peer.CAMEL_KAFKA),
                        "stream-log",
                        new OnKafka(Peer.ON_KAFKA))
                .line("replay", Metric.REPLAY)
                .line("send, pipelined", Metric.SEND)
                .of(new OnKafka(Peer.CAMEL_KAFKA_WAITING), new OnKafka(Peer.ON_KAFKA_WAITING))
                .line("send, one at a time", Metric.SEND);
    }

    private Comparison alone() {
        String title = "Without Camel (JMH), messages a second";
        return new Comparison(results, title, "1 KiB", "bare Chronicle", Alone.CHRONICLE, "core", Alone.CORE)
                .line("append", Metric.SEND)
                .line("read", Metric.REPLAY);
    }

    private Comparison compare(String title, Peer base, Peer other, Function<Peer, Row> rowOf) {
        return new Comparison(
                results,
                title,
                Work.USUAL.toString(),
                base.label(),
                rowOf.apply(base),
                other.label(),
                rowOf.apply(other));
    }
}
