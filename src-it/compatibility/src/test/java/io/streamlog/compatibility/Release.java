package io.streamlog.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;

/** The jars of release 0.1.0. */
final class Release {
    private Release() {}

    /** Returns the command line's jar, which holds core too. Without it the test is skipped, unless CI is set. */
    static Path runnableJar() {
        Path jar = Path.of(System.getProperty("compatibility.earlierJars"), "stream-log.jar");
        String missing = "Release 0.1.0 is not in " + jar.getParent() + ". Run .ci/build-release to build it.";
        if (!Files.exists(jar)) {
            // Maven's summary counts skipped tests without giving their reasons.
            System.err.println(missing);
        }
        assumeTrue(Files.exists(jar) || System.getenv("CI") != null, missing);
        assertThat(jar).as(missing).exists();
        return jar;
    }
}
