package io.streamlog.benchmarks;

import io.streamlog.Units;
import io.streamlog.benchmarks.peers.Peer;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The command line. */
final class Options {
    @Option(
            names = "--parts",
            split = ",",
            paramLabel = "PART",
            description = "Of ${COMPLETION-CANDIDATES}; growth is all that follow it. Default: all.")
    List<Part> parts = List.of(Part.values());

    @Option(
            names = "--peers",
            split = ",",
            paramLabel = "PEER",
            description = "Of ${COMPLETION-CANDIDATES}. Default: all.")
    List<Peer> peers = List.of(Peer.values());

    @Option(
            names = "--sizes",
            split = ",",
            paramLabel = "SIZE",
            description = "Body sizes, for every peer. Default: 1KiB, and on some peers also 100 and 64KiB.")
    List<String> sizes = List.of();

    @Option(names = "--senders", split = ",", paramLabel = "N", description = "Sending threads. Default: 1,16.")
    List<Integer> senders = List.of(1, 16);

    @Option(
            names = "--rounds",
            paramLabel = "N",
            description = "Measured rounds. Default: 5, or 3 for slow peers and most other work.")
    @Nullable
    Integer rounds;

    @Option(names = "--scale", paramLabel = "X", description = "Multiplies every duration and amount. Default: 1.")
    double scale = 1;

    @Option(
            names = {"-J", "--jvm-flag"},
            paramLabel = "FLAG",
            description = "A flag for the forked JVMs, in which {name} becomes the fork's name. Can repeat.")
    List<String> jvmFlags = List.of();

    @Option(
            names = "--directory",
            paramLabel = "DIR",
            description = "Where the data goes, in a new folder that is deleted afterwards. Default: beside the jar.")
    @Nullable
    Path directory;

    @Option(
            names = "--update-docs",
            description = "Rewrite the results in docs/performance.md, and docs/performance.svg.")
    boolean updateDocs;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    /** Refuses values that no run could use. */
    void check() {
        require(scale >= 0.001 && scale <= 1000, "--scale", scale, "0.001 to 1000");
        require(rounds(1) >= 1, "--rounds", rounds(1), "1 or more");
        senders.forEach(count -> require(count >= 1 && count <= 1024, "--senders", count, "1 to 1024"));
        for (String size : sizes) {
            long bytes = Units.parseSize("--sizes", size);
            require(bytes <= 512 << 10, "--sizes", size, "at most 512KiB");
            require(
                    !parts.contains(Part.BATCHES) || (bytes >= Long.BYTES && bytes <= 64 << 10),
                    "--sizes",
                    size,
                    "8 to 64KiB, or leave out the part batches");
        }
    }

    List<Integer> bodySizes() {
        return sizes.stream()
                .map(size -> (int) Units.parseSize("--sizes", size))
                .distinct()
                .toList();
    }

    int rounds(int byDefault) {
        return rounds == null ? byDefault : rounds;
    }

    long scaled(long amount) {
        return Math.max(1, Math.round(amount * scale));
    }

    private static void require(boolean valid, String option, Object value, String accepted) {
        if (!valid) {
            throw new IllegalArgumentException("Invalid " + option + " '" + value + "'. Use " + accepted + ".");
        }
    }
}
