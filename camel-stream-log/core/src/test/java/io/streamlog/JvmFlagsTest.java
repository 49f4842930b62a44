package io.streamlog;

import static io.streamlog.Streams.append;
import static io.streamlog.Streams.bodies;
import static io.streamlog.Streams.settings;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(value = OS.LINUX, disabledReason = "needs a filesystem that is safe to map, and /proc")
class JvmFlagsTest {
    private static final List<String> FLAGS = List.of(
            "--add-opens=java.base/java.lang.reflect=ALL-UNNAMED",
            "--add-exports=java.base/sun.nio.ch=ALL-UNNAMED",
            "--add-exports=java.base/jdk.internal.ref=ALL-UNNAMED");
    private static final String PLAIN = "mapped: false false, Chronicle: false";
    private static final String MAPPED = "mapped: true true, Chronicle: true";

    @TempDir
    Path directory;

    @Test
    void withoutFlagsItWritesPlainlyAndNamesTheMissingOnesOnce() throws Exception {
        assertThat(run("", "", List.of()))
                .contains(PLAIN)
                .containsOnlyOnce(FLAGS.get(0))
                .containsPattern("Stream 'hot' .* It uses io=file, since .* needs the JVM flags logged earlier\n")
                .containsPattern(
                        "It uses io=file, since .* needs these JVM flags.*: " + String.join(" ", FLAGS) + "\n");
    }

    @Test
    void withTheFlagsItUsesChronicleWhichPrintsNoBanner() throws Exception {
        String output = run("", "", FLAGS);
        assertThat(output).contains("It uses io=mapped while it takes many single sends, since the JVM and ");
        // Two lines have no switch: where Chronicle was loaded from, and from Java 24 the JVM's warning about Unsafe.
        assertThat(output.lines()
                        .filter(line -> !line.contains(" io.streamlog.") && !line.startsWith("WARNING: "))
                        .filter(line -> !line.contains("Chronicle core loaded from")))
                .containsExactly(MAPPED);
    }

    @Test
    void ioFileMapsNothingAndLoadsNoChronicleClassDespiteTheFlags() throws Exception {
        assertThat(run("", "io=file", FLAGS)).contains(PLAIN, "It uses io=file, since that is set");
    }

    @Test
    void ioMappedWithoutFlagsIsRefusedBeforeAnythingIsWritten() throws Exception {
        assertThat(run("io=mapped", "", List.of()))
                .startsWith("Use io=auto or io=file")
                .endsWith(String.join(" ", FLAGS) + "\n");
        assertThat(run("", "io=mapped", FLAGS.subList(0, 1)))
                .contains("io=mapped cannot work here", FLAGS.get(1))
                .doesNotContain(FLAGS.get(0));
        assertThat(directory.resolve("data/activity")).doesNotExist();
    }

    private String run(String defaults, String options, List<String> flags) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-Xlog:class+load:file=classes.log",
                "-Dorg.slf4j.simpleLogger.logFile=System.err",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=info",
                "-Dorg.slf4j.simpleLogger.showShortLogName=false",
                "-cp",
                System.getProperty("java.class.path")));
        command.addAll(flags);
        command.addAll(List.of(Application.class.getName(), defaults, options));
        ProcessBuilder builder =
                new ProcessBuilder(command).directory(directory.toFile()).redirectErrorStream(true);
        builder.environment().keySet().removeAll(List.of("JDK_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"));
        Process process = builder.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }

    /** Uses everything that writes a segment or a position, and prints what was mapped and loaded. */
    static final class Application {
        private Application() {}

        public static void main(String[] args) throws IOException, InterruptedException {
            String maps;
            try (StreamStore store = StreamStore.builder(List.of(Path.of("data")))
                    .clock(new TestClock())
                    .defaults(settings(args[0]))
                    .open()) {
                StreamLog log = store.stream("activity");
                log.configure(settings(args[1] + "&segment-messages=10"));
                append(log, 25);
                log.subscribe(SubscriptionOptions.named("billing"))
                        .poll(Duration.ofMinutes(1))
                        .ack();
                StreamLog hot = store.stream("hot");
                hot.configure(settings(args[1] + "&segment-messages=" + Deployment.HOT));
                append(hot, Deployment.HOT + 1);
                maps = Files.readString(Path.of("/proc/self/maps"));
                store.admin().copy("activity", Path.of("copy"), Position.first(), Position.end(), Progress.NONE);
                try (RandomAccessFile file = new RandomAccessFile(
                        Streams.dataFile(Path.of("data/activity"), 0).toFile(), "rw")) {
                    file.seek(4500);
                    file.writeLong(-1);
                }
                assertThat(store.admin().repair("activity", Progress.NONE).damage())
                        .isNotEmpty();
                assertThat(bodies(log, Position.offset(10))).hasSize(15);
            } catch (StreamLogException e) {
                System.out.println(e.getMessage());
                return;
            }
            try (Stream<String> loaded = Files.lines(Path.of("classes.log"))) {
                System.out.printf(
                        "mapped: %s %s, Chronicle: %s%n",
                        maps.contains(".cq4"),
                        maps.contains(".position"),
                        loaded.anyMatch(line -> line.contains("] net.openhft.")));
            }
        }
    }
}
