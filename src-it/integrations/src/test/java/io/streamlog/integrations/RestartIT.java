package io.streamlog.integrations;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The runnable jar's {@code --restart}, on a Camel application in another process. */
@Timeout(300)
class RestartIT {
    @TempDir
    Path directory;

    @Test
    void seekMovesARunningConsumerOnlyWithRestart() throws Exception {
        try (ServiceProcess service = new ServiceProcess(directory, "no such order")) {
            service.order(List.of("a", "b", "c"));
            service.awaitReports("shipped", 3);

            assertThat(run(1, "seek", "orders", "shipping", "0")).contains("--restart");
            assertThat(run(0, "seek", "orders", "shipping", "1", "--restart"))
                    .contains("from offset 3 to 1", "Restarted the route", "pid " + service.pid());

            service.order(List.of("d"));
            assertThat(service.awaitReports("shipped", 6)).containsExactly("0 a", "1 b", "2 c", "1 b", "2 c", "3 d");
        }
    }

    private String run(int expectedStatus, String... arguments) throws IOException, InterruptedException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        List<String> command = new ArrayList<>(List.of(java, "-jar", System.getProperty("runnable.jar")));
        command.addAll(List.of(arguments));
        command.addAll(List.of("-d", directory.resolve("data").toString()));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isEqualTo(expectedStatus);
        return output;
    }
}
