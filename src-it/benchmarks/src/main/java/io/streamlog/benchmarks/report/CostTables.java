package io.streamlog.benchmarks.report;

import io.streamlog.benchmarks.fork.Metric;
import io.streamlog.benchmarks.report.Row.Compress;
import io.streamlog.benchmarks.report.Row.Growth;
import io.streamlog.benchmarks.report.Row.Idle;
import io.streamlog.benchmarks.report.Row.Ids;
import io.streamlog.benchmarks.report.Row.Waiting;
import java.util.List;

/** The tables of what growing data, idle consumers and the options cost. */
final class CostTables {
    private final Results results;

    CostTables(Results results) {
        this.results = results;
    }

    List<Object> all() {
        return List.of(growth(), segments(), idle(), waiting(), ids(), compression(), compaction());
    }

    private Comparison growth() {
        return tenfold("Cost as the data grows", "", Growth.USUAL_SIZE, Growth.TENFOLD_SIZE)
                .line("size of the stream, GB", Metric.GIGABYTES)
                .line("- the JVM's heap, MiB", Metric.HEAP_MEGABYTES)
                .line("- sends a second", Metric.SEND)
                .line("- replay of all of it, a second", Metric.REPLAY)
                .line("- first seek to an offset, µs", Metric.FIRST_SEEK_OFFSET)
                .line("- the same again, cached, µs", Metric.SEEK_OFFSET)
                .line("- first seek to a time, µs", Metric.FIRST_SEEK_TIME)
                .line("- the same again, cached, µs", Metric.SEEK_TIME)
                .of(Growth.USUAL_SEGMENTS, Growth.TENFOLD_SEGMENTS)
                .line("segments", Metric.COUNT)
                .line("- opening, ms", Metric.OPEN_MILLIS)
                .line("- older ones whose data that reads", Metric.DATA_FILES_READ)
                .of(Growth.USUAL_STREAMS, Growth.TENFOLD_STREAMS)
                .line("streams through toD", Metric.COUNT)
                .line("- created a second", Metric.CREATED)
                .line("- written in turn, sends a second", Metric.SEND)
                .line("- most descriptors", Metric.DESCRIPTORS)
                .line("- most threads", Metric.THREADS)
                .line("- on disk with one message, KiB", Metric.STREAM_KIB);
    }

    private Table segments() {
        Table table = new Table("Disk beyond the records", "1 KiB", "io=mapped, %", "io=file, %");
        table.add(
                "a full default segment",
                results.cell(Growth.FULL_SEGMENT, Metric.MAPPED_WASTE_PERCENT),
                results.cell(Growth.FULL_SEGMENT, Metric.FILE_WASTE_PERCENT));
        return table;
    }

    private Table idle() {
        Table table = new Table(
                "100 idle consumers",
                "the streams' writer",
                "% of a core",
                "first message after a silence, p50, ms",
                "p99, ms",
                "longest, ms");
        addIdle(table, "in their process", Idle.SAME_PROCESS);
        addIdle(table, "in another process", Idle.OTHER_PROCESS);
        addIdle(table, "none", Idle.NO_WRITER);
        return table;
    }

    private void addIdle(Table table, String writer, Row row) {
        table.add(
                writer,
                results.cell(row, Metric.CPU_PERCENT),
                results.cell(row, Metric.WAKE_P50),
                results.cell(row, Metric.WAKE_P99),
                results.cell(row, Metric.WAKE_LONGEST));
    }

    private Table waiting() {
        Table table = new Table(
                "An idle consumer with messages waiting",
                "option",
                "waiting",
                "live heap, MiB",
                "% of a core",
                "÷ none waiting",
                "÷ no option");
        addWaiting(table, "none", Waiting.NO_OPTION, Waiting.NO_OPTION);
        addWaiting(table, "retry-later", Waiting.NO_RETRIES, Waiting.NO_RETRIES);
        addWaiting(table, "retry-later", Waiting.RETRIES, Waiting.NO_RETRIES);
        addWaiting(table, "delivery-delay", Waiting.NONE_DELAYED, Waiting.NONE_DELAYED);
        addWaiting(table, "delivery-delay", Waiting.DELAYED, Waiting.NONE_DELAYED);
        return table;
    }

    private void addWaiting(Table table, String option, Row row, Row noneWaiting) {
        table.add(
                option,
                results.cell(row, Metric.COUNT),
                results.cell(row, Metric.LIVE_HEAP_MEGABYTES),
                results.cell(row, Metric.CPU_PERCENT),
                results.ratio(row, noneWaiting, Metric.CPU_PERCENT),
                results.ratio(row, Waiting.NO_OPTION, Metric.CPU_PERCENT));
    }

    private Comparison ids() {
        String title = "Ids in the dedup window";
        return new Comparison(results, title, "100 B, without Camel", "without ids", Ids.WITHOUT, "with ids", Ids.WITH)
                .line("ids", Metric.COUNT)
                .line("sends a second", Metric.SEND)
                .line("duplicates a second", Metric.DUPLICATES)
                .line("live heap, MiB", Metric.LIVE_HEAP_MEGABYTES)
                .line("opening and a first send, ms", Metric.OPEN_MILLIS);
    }

    private Comparison compression() {
        return new Comparison(
                        results, "Compression", "JSON", "compress=false", Compress.OFF, "compress=true", Compress.ON)
                .line("the quickstart's clicks on disk, KiB", Metric.STREAM_KIB)
                .line("an event of 1 KiB on disk, bytes", Metric.BYTES_PER_MESSAGE)
                .line("- sends a second, as scheduled", Metric.SEND)
                .line("- p50 of a send, µs", Metric.P50)
                .line("- p99 of a send, µs", Metric.P99)
                .line("- least backlog, MiB", Metric.LEAST_BACKLOG_MEGABYTES)
                .line("- most backlog, MiB", Metric.MOST_BACKLOG_MEGABYTES)
                .line("- replay, a second", Metric.REPLAY)
                .line("- a seek, µs", Metric.SEEK_OFFSET)
                .line("- read for a seek, KiB", Metric.SEEK_KIB)
                .line("random bodies: read for a seek, blocks", Metric.SEEK_BLOCKS);
    }

    private Comparison compaction() {
        return tenfold("Compaction", "100 B, ten messages a key", Growth.USUAL_KEYS, Growth.TENFOLD_KEYS)
                .line("messages", Metric.COUNT)
                .line("the JVM's heap, MiB", Metric.HEAP_MEGABYTES)
                .line("size before, GB", Metric.GIGABYTES)
                .line("size after, % of that", Metric.KEPT_PERCENT)
                .line("read, GB", Metric.GIGABYTES_READ)
                .line("seconds", Metric.SECONDS)
                .line("processor seconds", Metric.CPU_SECONDS);
    }

    private Comparison tenfold(String title, String corner, Row usual, Row tenfold) {
        return new Comparison(results, title, corner, "usual", usual, "ten times", tenfold);
    }
}
