package io.streamlog.benchmarks;

import io.streamlog.Units;
import io.streamlog.benchmarks.fork.Fork;
import io.streamlog.benchmarks.fork.Request;
import io.streamlog.benchmarks.growth.Probe;
import io.streamlog.benchmarks.report.Results;
import io.streamlog.benchmarks.report.Row;
import io.streamlog.benchmarks.report.Row.Compress;
import io.streamlog.benchmarks.report.Row.Growth;
import io.streamlog.benchmarks.report.Row.Idle;
import io.streamlog.benchmarks.report.Row.Ids;
import io.streamlog.benchmarks.report.Row.Waiting;
import io.streamlog.benchmarks.report.Work;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The parts that measure each cost at a usual size and at ten times it. */
final class GrowthParts {
    private static final List<String> SMALL_HEAP = List.of("-Xms128m", "-Xmx128m");
    private static final List<String> COMPACTION_HEAP = List.of("-Xms256m", "-Xmx256m");
    private static final List<String> IDLE_HEAP = List.of("-Xmx1g");
    // Long enough to include the look that each consumer takes for itself every 30 seconds.
    private static final long IDLE_MILLIS = 30_000;
    private static final int BODY_BYTES = Work.USUAL.bodyBytes();
    // A million of them are twice the heap.
    private static final int WAITING_BODY_BYTES = 256;

    private final Run run;
    private final Options options;
    private final Results results;

    GrowthParts(Run run) {
        this.run = run;
        this.options = run.options();
        this.results = run.results();
    }

    void size() throws InterruptedException {
        long bytes = options.scaled(1_000_000_000);
        run.announce("size: " + Units.formatSize(bytes) + " and " + Units.formatSize(10 * bytes));
        try (Fork usual = run.fork(Probe.USUAL_SIZE, SMALL_HEAP);
                Fork tenfold = run.fork(Probe.TENFOLD_SIZE, SMALL_HEAP)) {
            results.add(Growth.USUAL_SIZE, usual.ask(fill(bytes, 15)));
            results.add(Growth.TENFOLD_SIZE, tenfold.ask(fill(10 * bytes, 60)));
            Map<Row, Fork> forks = new LinkedHashMap<>();
            forks.put(Growth.USUAL_SIZE, usual);
            forks.put(Growth.TENFOLD_SIZE, tenfold);
            alternate(forks, request(Probe.APPEND, 1100, 0));
            alternate(forks, request(Probe.SEEK, 1500, 0));
        } catch (IOException e) {
            fail(Part.SIZE, e, Growth.USUAL_SIZE, Growth.TENFOLD_SIZE);
        }
    }

    void segments() throws InterruptedException {
        long count = options.scaled(500);
        run.announce("segments: " + count + " and " + 10 * count);
        try (Fork fork = run.fork(Probe.SEGMENTS, Run.USUAL_HEAP)) {
            results.add(Growth.FULL_SEGMENT, fork.ask(request(Probe.WASTE, 0, 0)));
            results.add(Growth.USUAL_SEGMENTS, fork.ask(fill(count, 10)));
            results.add(Growth.TENFOLD_SEGMENTS, fork.ask(fill(10 * count, 30)));
            fork.ask(request(Probe.OPEN, 0, 10 * count));
            for (int i = 0; i < options.rounds(5); i++) {
                results.add(Growth.USUAL_SEGMENTS, fork.ask(request(Probe.OPEN, 0, count)));
                results.add(Growth.TENFOLD_SEGMENTS, fork.ask(request(Probe.OPEN, 0, 10 * count)));
            }
        } catch (IOException e) {
            fail(Part.SEGMENTS, e, Growth.USUAL_SEGMENTS, Growth.TENFOLD_SEGMENTS);
        }
    }

    void streams() throws InterruptedException {
        long count = options.scaled(200);
        run.announce("streams: " + count + " and " + 10 * count);
        try (Fork usual = run.fork(Probe.USUAL_STREAMS, Run.USUAL_HEAP);
                Fork tenfold = run.fork(Probe.TENFOLD_STREAMS, Run.USUAL_HEAP)) {
            results.add(Growth.USUAL_STREAMS, usual.ask(new Request(Probe.FILL, 100, 1, limit(30), count)));
            results.add(Growth.TENFOLD_STREAMS, tenfold.ask(new Request(Probe.FILL, 100, 1, limit(180), 10 * count)));
            Request laps = new Request(Probe.APPEND, 100, 1, options.scaled(3000), 0);
            // The one round of warming up that all get leaves the compiler busy here.
            for (int round = 0; round < 2; round++) {
                usual.ask(laps);
                tenfold.ask(laps);
            }
            alternate(Map.of(Growth.USUAL_STREAMS, usual, Growth.TENFOLD_STREAMS, tenfold), laps);
            Request readBack = new Request(Probe.DRAIN, 100, 1, limit(30), 0);
            results.add(Growth.USUAL_STREAMS, usual.ask(readBack));
            results.add(Growth.TENFOLD_STREAMS, tenfold.ask(readBack));
        } catch (IOException e) {
            fail(Part.STREAMS, e, Growth.USUAL_STREAMS, Growth.TENFOLD_STREAMS);
        }
    }

    void idle() throws InterruptedException {
        try (Fork beside = run.fork(Probe.IDLE_WITH_WRITER, IDLE_HEAP);
                Fork alone = run.fork(Probe.IDLE_WITHOUT_WRITER, IDLE_HEAP)) {
            Map<Row, Fork> forks = Map.of(Idle.SAME_PROCESS, beside, Idle.NO_WRITER, alone);
            together(forks, toIdleConsumers(Probe.FILL, 0));
            together(forks, toIdleConsumers(Probe.IDLE, IDLE_MILLIS)).forEach(results::add);
            // Consumers that had died would be idle too.
            alone.ask(toIdleConsumers(Probe.APPEND, 1000));
            alone.ask(toIdleConsumers(Probe.DRAIN, 0));
            results.add(Idle.SAME_PROCESS, afterSilence(beside, beside));
        } catch (IOException e) {
            fail(Part.IDLE, e, Idle.SAME_PROCESS, Idle.NO_WRITER);
        }
    }

    void silence() throws InterruptedException {
        try (Fork writer = run.fork(Probe.SILENCE_WRITER, IDLE_HEAP);
                Fork consumers = run.fork(Probe.SILENCE_CONSUMERS, IDLE_HEAP)) {
            writer.ask(toIdleConsumers(Probe.FILL, 0));
            consumers.ask(toIdleConsumers(Probe.FILL, 0));
            results.add(Idle.OTHER_PROCESS, consumers.ask(toIdleConsumers(Probe.IDLE, IDLE_MILLIS)));
            for (int round = 0; round < options.rounds(3); round++) {
                results.add(Idle.OTHER_PROCESS, afterSilence(writer, consumers));
            }
        } catch (IOException e) {
            fail(Part.SILENCE, e, Idle.OTHER_PROCESS);
        }
    }

    void waiting() throws InterruptedException {
        long count = options.scaled(1_000_000);
        run.announce("waiting: " + count + " messages");
        Request fill = new Request(Probe.FILL, WAITING_BODY_BYTES, 1, limit(300), count);
        Request drain = new Request(Probe.DRAIN, WAITING_BODY_BYTES, 1, limit(300), count);
        try (Fork noOption = run.fork(Probe.NO_OPTION, SMALL_HEAP);
                Fork noRetries = run.fork(Probe.NO_RETRIES, SMALL_HEAP);
                Fork retries = run.fork(Probe.RETRIES, SMALL_HEAP);
                Fork noneDelayed = run.fork(Probe.NONE_DELAYED, SMALL_HEAP);
                Fork delayed = run.fork(Probe.DELAYED, SMALL_HEAP)) {
            Map<Row, Fork> forks = Map.of(
                    Waiting.NO_OPTION, noOption,
                    Waiting.NO_RETRIES, noRetries,
                    Waiting.RETRIES, retries,
                    Waiting.NONE_DELAYED, noneDelayed,
                    Waiting.DELAYED, delayed);
            // All handle the same messages, so that all have run, and compiled, much the same code.
            for (Fork fork : forks.values()) {
                fork.ask(fill);
            }
            for (Fork fork : List.of(noOption, noRetries, noneDelayed)) {
                fork.ask(drain);
            }
            together(forks, request(Probe.IDLE, 10_000, 0));
            for (int round = 0; round < options.rounds(2); round++) {
                together(forks, request(Probe.IDLE, IDLE_MILLIS, 0)).forEach(results::add);
            }
            // A consumer that had died, or lost its messages, would be idle too.
            retries.ask(drain);
            delayed.ask(drain);
        } catch (IOException e) {
            fail(Part.WAITING, e, Waiting.values());
        }
    }

    void ids() throws InterruptedException {
        long count = options.scaled(1_000_000);
        run.announce("ids: " + count);
        try (Fork without = run.fork(Probe.WITHOUT_IDS, Run.USUAL_HEAP);
                Fork with = run.fork(Probe.WITH_IDS, Run.USUAL_HEAP)) {
            alternate(Map.of(Ids.WITHOUT, without, Ids.WITH, with), new Request(Probe.FILL, 100, 1, limit(120), count));
        } catch (IOException e) {
            fail(Part.IDS, e, Ids.values());
        }
    }

    void compress() throws InterruptedException {
        run.announce("compress: 50,000 sends a second");
        try (Fork off = run.fork(Probe.UNCOMPRESSED, Run.USUAL_HEAP);
                Fork on = run.fork(Probe.COMPRESSED, Run.USUAL_HEAP)) {
            results.add(Compress.OFF, off.ask(fill(0, 30)));
            results.add(Compress.ON, on.ask(fill(0, 30)));
            alternate(Map.of(Compress.OFF, off, Compress.ON, on), request(Probe.APPEND, 10_000, 0));
        } catch (IOException e) {
            fail(Part.COMPRESS, e, Compress.values());
        }
    }

    void compact() throws InterruptedException {
        long count = options.scaled(1_000_000);
        run.announce("compact: " + count + " and " + 10 * count + " messages");
        Request usual = new Request(Probe.FILL, 100, 1, limit(30), count);
        Request tenfold = new Request(Probe.FILL, 100, 1, limit(300), 10 * count);
        try (Fork small = run.fork(Probe.USUAL_KEYS, COMPACTION_HEAP);
                Fork large = run.fork(Probe.TENFOLD_KEYS, COMPACTION_HEAP)) {
            // The compiler's time counts as the process's, and would flatter the ratio.
            for (int round = 0; round < 2; round++) {
                small.ask(usual);
                large.ask(usual);
            }
            for (int round = 0; round < options.rounds(3); round++) {
                results.add(Growth.USUAL_KEYS, small.ask(usual));
                results.add(Growth.TENFOLD_KEYS, large.ask(tenfold));
            }
        } catch (IOException e) {
            fail(Part.COMPACT, e, Growth.USUAL_KEYS, Growth.TENFOLD_KEYS);
        }
    }

    /** Idle forks do not compete for the cores, so they can share one stretch of time and its noise. */
    private static Map<Row, Map<String, Double>> together(Map<Row, Fork> forks, Request request)
            throws IOException, InterruptedException {
        for (Fork fork : forks.values()) {
            fork.start(request);
        }
        Map<Row, Map<String, Double>> figures = new LinkedHashMap<>();
        for (Map.Entry<Row, Fork> fork : forks.entrySet()) {
            figures.put(fork.getKey(), fork.getValue().await(request));
        }
        return figures;
    }

    /** One round each to warm up, then the measured ones. */
    private void alternate(Map<Row, Fork> forks, Request request) throws IOException, InterruptedException {
        List<Map.Entry<Row, Fork>> order = new ArrayList<>(forks.entrySet());
        for (int round = 0; round <= options.rounds(3); round++) {
            for (Map.Entry<Row, Fork> fork : order) {
                Map<String, Double> figures = fork.getValue().ask(request);
                if (round > 0) {
                    results.add(fork.getKey(), figures);
                }
            }
            Collections.reverse(order);
        }
    }

    private Map<String, Double> afterSilence(Fork writer, Fork consumers) throws IOException, InterruptedException {
        writer.ask(toIdleConsumers(Probe.APPEND, 4000));
        return consumers.ask(toIdleConsumers(Probe.DRAIN, 0));
    }

    /** Their number does not scale, since how often they poll depends on it. */
    private Request toIdleConsumers(String action, long millis) {
        return request(action, millis, 100);
    }

    private Request request(String action, long millis, long count) {
        return new Request(action, BODY_BYTES, 1, options.scaled(millis), count);
    }

    private Request fill(long count, long limitSeconds) {
        return new Request(Probe.FILL, BODY_BYTES, 1, limit(limitSeconds), count);
    }

    /** A limit on the time that building may take. It does not shrink with the scale, as starting a JVM does not. */
    private long limit(long seconds) {
        return Math.max(1000 * seconds, options.scaled(1000 * seconds));
    }

    private void fail(Object part, IOException cause, Row... rows) {
        run.fail(part, cause, List.of(rows)::contains);
    }
}
