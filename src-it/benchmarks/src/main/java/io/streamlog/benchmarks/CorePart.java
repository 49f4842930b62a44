package io.streamlog.benchmarks;

import io.streamlog.benchmarks.fork.Metric;
import io.streamlog.benchmarks.jmh.CoreBenchmark;
import io.streamlog.benchmarks.report.Row;
import io.streamlog.benchmarks.report.Row.Alone;
import java.util.List;
import java.util.Map;
import org.openjdk.jmh.results.BenchmarkResult;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs {@link CoreBenchmark} in JMH, and takes each iteration as a round. */
final class CorePart {
    private CorePart() {}

    static void measure(Run run) {
        run.announce("core and bare Chronicle, in JMH");
        measure(run, "coreAppend", Alone.CORE, Metric.SEND, 1100);
        measure(run, "chronicleAppend", Alone.CHRONICLE, Metric.SEND, 1100);
        measure(run, "coreRead", Alone.CORE, Metric.REPLAY, 300);
        measure(run, "chronicleRead", Alone.CHRONICLE, Metric.REPLAY, 300);
    }

    private static void measure(Run run, String method, Row row, String metric, long millis) {
        List<String> flags = run.jvmFlags(method, Run.USUAL_HEAP);
        flags.add("-D" + CoreBenchmark.DIRECTORY + "=" + run.data());
        TimeValue time = TimeValue.milliseconds(run.options().scaled(millis));
        Runner runner = new Runner(new OptionsBuilder()
                .include(CoreBenchmark.class.getName() + "." + method + "$")
                .forks(1)
                .jvmArgs(flags.toArray(String[]::new))
                .warmupIterations(6)
                .warmupTime(time)
                .measurementIterations(run.options().rounds(metric.equals(Metric.SEND) ? 5 : 3))
                .measurementTime(time)
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT)
                .build());
        try {
            for (BenchmarkResult fork : runner.runSingle().getBenchmarkResults()) {
                for (IterationResult iteration : fork.getIterationResults()) {
                    run.results()
                            .add(
                                    row,
                                    Map.of(metric, iteration.getPrimaryResult().getScore()));
                }
            }
        } catch (RunnerException e) {
            // JMH is silent, so this is the only trace of the cause.
            e.printStackTrace(System.err);
            run.fail(method, e, row::equals);
        }
    }
}
