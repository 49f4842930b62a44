package io.streamlog.benchmarks;

import io.streamlog.benchmarks.fork.Fork;
import io.streamlog.benchmarks.report.Results;
import io.streamlog.benchmarks.report.Row;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Predicate;

/** What the parts of one run share. */
record Run(Options options, Path data, Results results) {
    /** Touched beforehand, so that no round pays for the heap's page faults. */
    static final List<String> USUAL_HEAP = List.of("-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch");

    private static final List<String> CHRONICLE_FLAGS = List.of(
            "--add-opens=java.base/java.lang.reflect=ALL-UNNAMED",
            "--add-exports=java.base/sun.nio.ch=ALL-UNNAMED",
            "--add-exports=java.base/jdk.internal.ref=ALL-UNNAMED",
            // stream-log sets these itself, but bare Chronicle would not.
            "-Dchronicle.analytics.disable=true",
            "-Dchronicle.announcer.disable=true",
            "-Dchronicle.disk.monitor.disable=true",
            "-Ddisable.perf.info=true");

    Fork fork(Enum<?> subject, List<String> heap) throws IOException {
        String name = nameOf(subject);
        return new Fork(subject.getDeclaringClass(), subject.name(), data.resolve(name), jvmFlags(name, heap));
    }

    static String nameOf(Enum<?> subject) {
        return subject.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    List<String> jvmFlags(String name, List<String> heap) {
        List<String> flags = new ArrayList<>(CHRONICLE_FLAGS);
        flags.addAll(heap);
        options.jvmFlags.forEach(flag -> flags.add(flag.replace("{name}", name)));
        return flags;
    }

    void announce(String step) {
        System.err.println(clock(ManagementFactory.getRuntimeMXBean().getUptime() / 1000) + " " + step);
    }

    static String clock(long seconds) {
        return String.format(Locale.ROOT, "%d:%02d", seconds / 60, seconds % 60);
    }

    /** Notes a failure and lets the run go on, since the other figures are still of use. */
    void fail(Object subject, Throwable cause, Predicate<Row> doubtful) {
        String reason = Objects.requireNonNullElse(cause.getMessage(), cause.toString());
        announce(subject + " failed: " + reason);
        results.fail(subject + ": " + reason, doubtful);
    }
}
