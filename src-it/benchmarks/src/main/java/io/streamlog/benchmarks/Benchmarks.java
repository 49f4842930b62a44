package io.streamlog.benchmarks;

import io.streamlog.benchmarks.fork.Disks;
import io.streamlog.benchmarks.report.Chart;
import io.streamlog.benchmarks.report.Report;
import io.streamlog.benchmarks.report.Results;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Runs the benchmarks and reports. docs/performance.md gives the method. */
@Command(
        name = "benchmarks",
        sortOptions = false,
        description = "Runs the same work on stream-log and its peers, and prints medians, spread and ratios.")
public final class Benchmarks implements Callable<Integer> {
    private static final Path PAGE = Path.of("docs", "performance.md");
    private static final String CHART = "performance.svg";

    @Mixin
    private final Options options = new Options();

    private Benchmarks() {}

    /** Exits with 1 if a measurement failed and 2 for wrong usage. */
    public static void main(String[] args) {
        System.exit(new CommandLine(new Benchmarks())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(args));
    }

    @Override
    public Integer call() throws Exception {
        try {
            checkUsage();
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage());
            return CommandLine.ExitCode.USAGE;
        }
        Path output = Path.of(Benchmarks.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toURI())
                .resolveSibling("results");
        Files.createDirectories(output);
        Path parent = Files.createDirectories(options.directory == null ? output : options.directory);
        Path data = Files.createTempDirectory(parent.toAbsolutePath(), "data-");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> cleanUp(data)));

        Run run = new Run(options, data, new Results());
        measureAll(run, output);
        report(run);
        return run.results().failures().isEmpty() ? 0 : 1;
    }

    static void measureAll(Run run, Path output) throws IOException, InterruptedException {
        List<Part> parts = Stream.of(Part.values())
                .filter(part -> part != Part.GROWTH && part.isIn(run.options().parts))
                .toList();
        run.announce("with the default options, these parts take about "
                + Run.clock(parts.stream().mapToLong(Part::seconds).sum()) + " on two idle cores");
        for (Part part : parts) {
            measureOrFail(part, run);
            // After each part, so that the figures so far outlast Ctrl-C or a crash.
            Files.writeString(output.resolve("results.md"), tables(run));
            Files.writeString(output.resolve(CHART), Chart.svg(run.results()));
        }
        run.announce("done; the tables and the chart are in " + output);
    }

    private void checkUsage() throws IOException {
        options.check();
        if (options.updateDocs) {
            if (!Files.isRegularFile(PAGE)) {
                throw new IllegalArgumentException(
                        "--update-docs finds no " + PAGE + ". Run it in the project's root.");
            }
            // Better to learn of a missing marker before the run than after it.
            Report.replaceSection(Files.readString(PAGE), "");
        }
    }

    @SuppressWarnings("CatchAndPrintStackTrace") // Standard error is this program's log.
    private static void measureOrFail(Part part, Run run) throws InterruptedException {
        run.announce(part + " starts, sized for " + Run.clock(part.seconds()));
        long start = System.nanoTime();
        try {
            measure(part, run);
        } catch (IOException | RuntimeException | Error e) {
            e.printStackTrace();
            run.fail(part, e, row -> false);
        }
        run.announce(part + " took " + Run.clock(TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start)));
    }

    private static void measure(Part part, Run run) throws IOException, InterruptedException {
        switch (part) {
            case THROUGHPUT -> new PeerParts(run).throughput();
            case SYNC -> new PeerParts(run).sync();
            case BATCHES -> new PeerParts(run).batches();
            case IO -> new PeerParts(run).io();
            case DEDUP -> new PeerParts(run).dedup();
            case END_TO_END -> new PeerParts(run).endToEnd();
            case LATENCY -> new PeerParts(run).latency();
            case CORE -> CorePart.measure(run);
            case ON_KAFKA -> new PeerParts(run).onKafka();
            case GROWTH -> {}
            case SIZE -> new GrowthParts(run).size();
            case SEGMENTS -> new GrowthParts(run).segments();
            case STREAMS -> new GrowthParts(run).streams();
            case IDLE -> new GrowthParts(run).idle();
            case SILENCE -> new GrowthParts(run).silence();
            case WAITING -> new GrowthParts(run).waiting();
            case IDS -> new GrowthParts(run).ids();
            case COMPRESS -> new GrowthParts(run).compress();
            case COMPACT -> new GrowthParts(run).compact();
        }
    }

    private static String tables(Run run) throws IOException {
        Options options = run.options();
        String conditions = Machine.describe(run.data())
                + (options.scale == 1 ? "" : "\nDurations and amounts were scaled by " + options.scale + ".")
                + (options.jvmFlags.isEmpty()
                        ? ""
                        : "\nExtra JVM flags: `" + String.join(" ", options.jvmFlags) + "`.");
        return Report.markdown(run.results(), conditions);
    }

    private void report(Run run) throws IOException {
        String tables = tables(run);
        System.out.writeBytes(("\n" + tables).getBytes(StandardCharsets.UTF_8));
        System.out.flush();
        if (options.updateDocs) {
            String section = "![Messages a second on stream-log and its peers](" + CHART + ")\n\n" + tables;
            Files.writeString(PAGE, Report.replaceSection(Files.readString(PAGE), section));
            Files.writeString(PAGE.resolveSibling(CHART), Chart.svg(run.results()));
        }
    }

    /** Also runs after Ctrl-C, when forks may still be writing. */
    private static void cleanUp(Path data) {
        ProcessHandle.current().children().forEach(fork -> {
            fork.destroyForcibly();
            fork.onExit().join();
        });
        try {
            Disks.delete(data);
        } catch (IOException | UncheckedIOException e) {
            System.err.println("Could not delete " + data + ": " + e);
        }
    }
}
