package io.streamlog.examples.readings;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@code java -jar quarkus-run.jar} with none of the flags that Chronicle's appender needs. */
class PackagedJarIT {
    @TempDir
    Path folder;

    private Process application;

    @AfterEach
    void kill() throws InterruptedException {
        application.destroyForcibly().waitFor();
    }

    @Test
    void theJarNeedsNoFlagsAndTakesItsOptionsAtRunTime() throws Exception {
        start(
                Map.of(
                        "CAMEL_COMPONENT_STREAM_LOG_DIRECTORY",
                        "data",
                        "CAMEL_COMPONENT_STREAM_LOG_MAX_MESSAGES",
                        "500"),
                "-Dcamel.component.stream-log.max-age=3D");
        awaitStartOrExit();
        Matcher address = Pattern.compile("Listening on: (http://\\S+)").matcher(output());
        assertThat(address.find()).as(output()).isTrue();
        Http http = new Http(URI.create(address.group(1)));

        assertThat(http.post("34").statusCode()).isEqualTo(202);

        await().atMost(1, MINUTES).until(() -> http.get("/alerts").equals("Too warm: 34 degrees\n"));
        assertThat(folder.resolve("data/readings")).isDirectory();
        application.destroy();
        assertThat(application.waitFor(1, MINUTES)).isTrue();
        assertThat(output()).contains("keeps 3 days", "500 messages").doesNotContain(" WARN ", " ERROR ");
        if (OS.LINUX.isCurrentOs()) {
            // The flags in the manifest are what lets it map anything.
            assertThat(output()).contains("positions are mapped").doesNotContain("needs these JVM flags");
        }
    }

    @Test
    void aMistypedPropertyFailsTheStart() throws Exception {
        start(Map.of(), "-Dcamel.component.stream-log.max-aeg=3D");

        assertRefused("maxAeg");
    }

    @Test
    void aMistypedVariableFailsTheStart() throws Exception {
        start(Map.of("CAMEL_COMPONENT_STREAM_LOG_DIRECTROY", "data"));

        assertRefused("directroy");
    }

    private void assertRefused(String message) throws Exception {
        awaitStartOrExit();
        assertThat(application.isAlive()).as(output()).isFalse();
        assertThat(application.exitValue()).isEqualTo(1);
        assertThat(output()).contains(message);
        assertThat(folder.resolve("stream-log-data")).doesNotExist();
    }

    private void start(Map<String, String> variables, String... properties) throws IOException {
        List<String> words = new ArrayList<>();
        words.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        words.addAll(List.of(properties));
        words.addAll(List.of("-XX:TieredStopAtLevel=1", "-Dquarkus.http.port=0", "-jar"));
        words.add(Path.of("target/quarkus-app/quarkus-run.jar").toAbsolutePath().toString());
        ProcessBuilder command = new ProcessBuilder(words)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("output").toFile());
        command.environment().clear();
        command.environment().putAll(variables);
        application = command.start();
    }

    private void awaitStartOrExit() {
        await().atMost(3, MINUTES).until(() -> output().contains("Installed features") || !application.isAlive());
    }

    private String output() throws IOException {
        return Files.readString(folder.resolve("output"));
    }
}
