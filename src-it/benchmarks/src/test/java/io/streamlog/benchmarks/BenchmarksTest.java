package io.streamlog.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.benchmarks.peers.Peer;
import io.streamlog.benchmarks.report.Results;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class BenchmarksTest {
    @Test
    void whatFailsIsNamedAndLaterPartsStillRun(@TempDir Path directory) throws Exception {
        Options options = new Options();
        options.parts = List.of(Part.THROUGHPUT, Part.ON_KAFKA, Part.SEGMENTS, Part.IDS);
        options.peers = List.of(Peer.WRITES);
        options.scale = 0.001;
        options.rounds = 1;
        // A fork whose file of flags is missing ends at once.
        options.jvmFlags = List.of("@" + directory.resolve("{name}.flags"));
        for (String fork : List.of("without-ids", "with-ids")) {
            Files.writeString(directory.resolve(fork + ".flags"), "-Xms32m -XX:TieredStopAtLevel=1");
        }
        // With a file in place of the broker's folder, the part itself throws.
        Path data = Files.createDirectory(directory.resolve("data"));
        Files.createFile(data.resolve("broker"));
        Run run = new Run(options, data, new Results());

        Benchmarks.measureAll(run, directory);

        assertThat(run.results().failures())
                .map(failure -> failure.substring(0, failure.indexOf(':')))
                .containsExactly("writes", "on-kafka", "segments");
        assertThat(directory.resolve("results.md"))
                .content(StandardCharsets.UTF_8)
                .contains("**Failed:** writes", "**Failed:** on-kafka", "**Failed:** segments", "duplicates a second");
    }
}
