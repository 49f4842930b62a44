package io.streamlog.quarkus.deployment;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.quarkus.test.QuarkusDevModeTest;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.StoredMessage;
import io.streamlog.StreamReader;
import io.streamlog.StreamStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jboss.shrinkwrap.api.asset.StringAsset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;

@EnabledOnOs(value = OS.LINUX, disabledReason = "Counts descriptors and mappings in /proc")
class DevModeReloadTest {
    private static final int RELOADS = 4;
    private static final Path DATA =
            Path.of("target", "streams-" + UUID.randomUUID()).toAbsolutePath();

    @RegisterExtension
    static final QuarkusDevModeTest APPLICATION = new QuarkusDevModeTest()
            .withApplicationRoot(jar -> jar.addClass(ReloadedRoutes.class)
                    .addAsResource(
                            new StringAsset(
                                    "camel.component.stream-log.io=mapped\ncamel.component.stream-log.directory="
                                            + DATA),
                            "application.properties"));

    @Test
    void reloadsTakeOverTheStreamsAndLeaveNothingBehind() throws IOException {
        awaitCopiesUpTo(0);
        assertThat(descriptors()).isNotEmpty();
        assertThat(mappings()).isNotEmpty();
        int descriptorsOfOneRun = descriptors().size();
        int mappingsOfOneRun = mappings().size();

        for (int version = 1; version <= RELOADS; version++) {
            List<Thread> earlierThreads = threads();
            assertThat(earlierThreads).isNotEmpty();
            String from = "version " + (version - 1);
            String to = "version " + version;

            APPLICATION.modifySourceFile(ReloadedRoutes.class, source -> source.replace(from, to));

            awaitCopiesUpTo(version);
            await().atMost(1, MINUTES).untilAsserted(() -> {
                assertThat(earlierThreads).noneMatch(Thread::isAlive);
                assertThat(descriptors()).hasSizeLessThanOrEqualTo(descriptorsOfOneRun);
                assertThat(mappings()).hasSizeLessThanOrEqualTo(mappingsOfOneRun);
            });
        }
    }

    /** Each start is copied once and in order only if every run got the locks, and the position of the run before. */
    private static void awaitCopiesUpTo(int version) {
        List<String> expected =
                IntStream.rangeClosed(0, version).mapToObj(n -> "version " + n).toList();
        await().atMost(2, MINUTES).untilAsserted(() -> assertThat(copies()).isEqualTo(expected));
    }

    private static List<Object> copies() {
        List<Object> bodies = new ArrayList<>();
        try (StreamStore store = StreamStore.builder(List.of(DATA)).open();
                StreamReader reader = store.stream("copies").read(ReadOptions.from(Position.first()))) {
            for (StoredMessage message = reader.next(); message != null; message = reader.next()) {
                bodies.add(message.body());
            }
        }
        return bodies;
    }

    private static List<Thread> threads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith("Camel ")
                        || thread.getName().toLowerCase(Locale.ROOT).matches(".*stream-?log.*"))
                .toList();
    }

    private static List<Path> descriptors() throws IOException {
        List<Path> files = new ArrayList<>();
        try (Stream<Path> links = Files.list(Path.of("/proc/self/fd"))) {
            for (Path link : links.toList()) {
                try {
                    files.add(Files.readSymbolicLink(link));
                } catch (NoSuchFileException e) {
                    // Closed since it was listed.
                }
            }
        }
        Path data = DATA.toRealPath();
        return files.stream().filter(file -> file.startsWith(data)).toList();
    }

    private static List<String> mappings() throws IOException {
        String data = DATA.toRealPath().toString();
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains(data))
                .toList();
    }
}
