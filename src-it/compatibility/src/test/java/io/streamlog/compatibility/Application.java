package io.streamlog.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * A build of src/it/application.
 *
 * @param project the copy of the project that was built
 * @param camel the version of Camel that it was built with
 */
record Application(Path project, String camel) {
    static final Path CHECKOUT = Path.of("../..").toAbsolutePath().normalize();
    static final Path MANUAL = CHECKOUT.resolve("docs/platforms.md");
    private static final Pattern FLAG = Pattern.compile("--add-(opens|exports)=[\\w./]+=ALL-UNNAMED");

    static Application builtByInvoker(String camel) {
        return new Application(Path.of("target/it/application").toAbsolutePath(), camel);
    }

    static List<String> flagsIn(String text) {
        return FLAG.matcher(text).results().map(MatchResult::group).distinct().toList();
    }

    Path jar() {
        return project.resolve("target/camel-" + camel + "/application.jar");
    }

    Run run(Jdk jdk, List<String> flags, Path directory) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(jdk.java().toString(), "-XX:TieredStopAtLevel=1"));
        command.addAll(flags);
        command.addAll(List.of("-jar", jar().toString()));
        return Run.of(directory, command);
    }

    void worksWithTheDocumentedFlags(Jdk jdk, Path directory) throws IOException, InterruptedException {
        assertThat(works(jdk, flagsIn(Files.readString(MANUAL)), directory)).doesNotContain("needs these JVM flags");
    }

    /** Checks what the application prints, and returns its log. */
    String works(Jdk jdk, List<String> flags, Path directory) throws IOException, InterruptedException {
        Run run = run(jdk, flags, directory).succeeded();

        assertThat(run.out().lines())
                .containsExactly(
                        "Camel " + camel + " on Java " + jdk.version(),
                        "billed [0@0, 1@1, 2@2, 3@3, 4@4, 5@5, 6@6, 7@7]",
                        "shipped [3@0, 7@1]",
                        "polled [2@2, 4@3, 5@4, 6@5]",
                        "orders holds 8 under {max-age=30D, max-bytes=1GB}",
                        "region.eu holds 2 under {max-age=30D, max-messages=4, segment-messages=2}",
                        "region.us holds 4 under {max-age=30D, max-messages=4, segment-messages=2}",
                        "shipments holds 2 under {max-age=30D, max-bytes=1GB}",
                        "shipments.eu holds 2 under {max-age=30D}",
                        "stream-log-consumers UP",
                        "stream-log-directories UP",
                        "stream-log-producers UP",
                        "offline directories 0");
        assertThat(run.err()).doesNotContain(" WARN ", " ERROR ");
        assertThat(directory.resolve("shop-data/orders")).isDirectory();
        return run.err();
    }
}
