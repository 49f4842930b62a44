package io.streamlog.examples.orders;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.BYTE_ARRAY;
import static org.awaitility.Awaitility.await;

import io.streamlog.Position;
import io.streamlog.StreamReader;
import io.streamlog.StreamStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@code java -jar} with no JVM flags. */
class PackagedJarIT {
    @TempDir
    Path folder;

    private Process application;

    @AfterEach
    void kill() throws InterruptedException {
        application.destroyForcibly().waitFor();
    }

    @Test
    void theJarNeedsNoFlagsAndTakesItsDirectoryFromTheEnvironment() throws Exception {
        start("CAMEL_COMPONENT_STREAM_LOG_DIRECTORY");
        await().atMost(3, MINUTES)
                .until(() -> output().contains("Started OrdersApplication") || !application.isAlive());
        assertThat(output()).contains("Started OrdersApplication");
        Matcher port = Pattern.compile("started on port (\\d+)").matcher(output());
        assertThat(port.find()).isTrue();
        Http http = new Http(Integer.parseInt(port.group(1)));

        assertThat(http.order("c1", "tea").statusCode()).isEqualTo(202);

        try (StreamStore store = StreamStore.open(folder.resolve("data"));
                StreamReader shipments = store.stream("shipments").read(Position.first())) {
            assertThat(shipments.next(Duration.ofMinutes(1)).body())
                    .asInstanceOf(BYTE_ARRAY)
                    .asString(UTF_8)
                    .contains("2 x tea for c1");
        }
        application.destroy();
        assertThat(application.waitFor(1, MINUTES)).isTrue();
        if (OS.LINUX.isCurrentOs()) {
            // The flags in the manifest are what lets it map anything.
            assertThat(output()).contains("positions are mapped").doesNotContain("needs these JVM flags");
        }
        assertThat(output()).doesNotContain(" WARN ", " ERROR ");
    }

    @Test
    void aMistypedVariableFailsTheStart() throws Exception {
        start("CAMEL_COMPONENT_STREAM_LOG_DIRECTROY");

        assertThat(application.waitFor(3, MINUTES)).isTrue();
        assertThat(application.exitValue()).isEqualTo(1);
        assertThat(output()).contains("CAMEL_COMPONENT_STREAM_LOG_DIRECTROY", "Did you mean directory?");
        assertThat(folder.resolve("stream-log-data")).doesNotExist();
    }

    private void start(String directoryVariable) throws IOException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        String jar = Path.of("target/orders.jar").toAbsolutePath().toString();
        ProcessBuilder command = new ProcessBuilder(java, "-XX:TieredStopAtLevel=1", "-jar", jar, "--server.port=0")
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("output").toFile());
        command.environment().clear();
        command.environment().put(directoryVariable, folder.resolve("data").toString());
        application = command.start();
    }

    private String output() throws IOException {
        return Files.readString(folder.resolve("output"));
    }
}
