package io.streamlog.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.Progress;
import io.streamlog.StreamStore;
import java.io.File;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A deploy can be rolled back: release 0.1.0 reads what this code wrote, or says that it needs a newer version. */
class RollbackIT {
    private static final List<String> JAVA = List.of(
            Jdk.current().java().toString(),
            "-XX:TieredStopAtLevel=1",
            "--add-opens=java.base/java.lang.reflect=ALL-UNNAMED",
            "--add-exports=java.base/sun.nio.ch=ALL-UNNAMED",
            "--add-exports=java.base/jdk.internal.ref=ALL-UNNAMED");

    @TempDir
    Path data;

    private Path releasedJar;

    @BeforeEach
    void findTheRelease() {
        releasedJar = Release.runnableJar();
    }

    @ParameterizedTest(name = "killed: {0}")
    @ValueSource(booleans = {false, true})
    void theReleaseTakesOverPlainDataAndHandsItBack(boolean killed) throws Exception {
        String ending = killed ? " die" : "";
        assertThat(onThisCode("append=45 consume=17" + ending)).isEqualTo(orders(0, 17));

        assertThat(releasedCommand("verify").succeeded().out()).contains("orders: ok, 45 intact messages");
        assertThat(onTheRelease("read")).isEqualTo(orders(0, 45));
        assertThat(onTheRelease("append=20 consume=33" + ending)).isEqualTo(orders(17, 50));

        assertThat(onThisCode("append=5 consume=20 read")).isEqualTo(join(orders(50, 70), orders(0, 70)));
        try (StreamStore store = StreamStore.open(data)) {
            assertThat(store.admin().verify("orders", Progress.NONE).damage()).isEmpty();
        }
    }

    @Test
    void theReleaseTakesOverAStreamWhoseTimeWasReset() throws Exception {
        onThisCode("append=25 consume=17");
        Instant now = Instant.now().minus(Duration.ofDays(365)).truncatedTo(ChronoUnit.DAYS);
        try (StreamStore store = StreamStore.builder(List.of(data))
                .clock(Clock.fixed(now, ZoneOffset.UTC))
                .open()) {
            assertThat(store.admin().resetTime("orders", Progress.NONE)).isEqualTo(25);
        }

        assertThat(releasedCommand("repair", "orders").succeeded().out()).contains("Nothing to repair", "25 messages");
        assertThat(releasedCommand("cat", "orders", "--json").succeeded().out().lines())
                .hasSize(25)
                .allMatch(line -> line.contains(now.toString().replace("Z", ".000Z")));
        assertThat(onTheRelease("append=5 consume=13 read")).isEqualTo(join(orders(17, 30), orders(0, 30)));
    }

    private List<String> onThisCode(String steps) throws Exception {
        return runProgram(System.getProperty("java.class.path"), steps);
    }

    private List<String> onTheRelease(String steps) throws Exception {
        Path program = Path.of(OrdersProgram.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        return runProgram(releasedJar + File.pathSeparator + program, steps);
    }

    private List<String> runProgram(String classPath, String steps) throws Exception {
        List<String> command = join(JAVA, List.of("-cp", classPath, OrdersProgram.class.getName(), data.toString()));
        return Run.of(data, join(command, List.of(steps.split(" "))))
                .succeeded()
                .out()
                .lines()
                .toList();
    }

    private Run releasedCommand(String... args) throws Exception {
        return Run.of(data, join(join(JAVA, List.of("-jar", releasedJar.toString(), "-d", ".")), List.of(args)));
    }

    private static List<String> orders(long from, long until) {
        return LongStream.range(from, until)
                .mapToObj(OrdersProgram::expectedLine)
                .toList();
    }

    private static List<String> join(List<String> first, List<String> second) {
        List<String> both = new ArrayList<>(first);
        both.addAll(second);
        return both;
    }
}
