package io.streamlog.compatibility;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/**
 * Code that was written against a release keeps compiling: nothing public goes or changes, a record keeps its components, and an
 * interface gains only default methods. Japicmp alone would accept a new component beside the old constructor, although that
 * breaks record patterns.
 */
class PublicApiIT {
    private static final Path PINNED = Path.of("src/test/resources/public-api.txt");

    /** A release copies this file over the pinned one. */
    private static final Path CURRENT = Path.of("target/public-api.txt");

    @Test
    void thePinnedApiIsKept() throws Exception {
        Files.write(CURRENT, current());

        assertKept(Files.readAllLines(PINNED));
    }

    @Test
    void theApiOfTheFirstReleaseIsKept() throws Exception {
        Path folder = Release.runnableJar().getParent();
        List<Path> jars = List.of(
                folder.resolve("stream-log-core-0.1.0.jar"),
                folder.resolve("camel-stream-log-0.1.0.jar"),
                folder.resolve("camel-stream-log-test-0.1.0.jar"));
        List<Path> classPath = new ArrayList<>(jars);
        classPath.addAll(Jars.libraries());
        List<URL> urls = new ArrayList<>();
        for (Path jar : classPath) {
            urls.add(jar.toUri().toURL());
        }

        try (URLClassLoader release =
                new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            assertKept(PublicApi.of(jars, release));
        }
    }

    private static void assertKept(List<String> released) throws Exception {
        List<String> current = current();
        Set<String> offered = current.stream().map(PublicApiIT::asCalled).collect(toSet());
        Set<String> types = released.stream().map(PublicApiIT::typeOf).collect(toSet());

        assertThat(types).contains("StreamStore", "camel.StreamLogComponent", "test.StreamLogKit");
        assertThat(released.stream().filter(line -> !offered.contains(asCalled(line))))
                .as("removed or changed")
                .isEmpty();
        assertThat(current.stream()
                        .filter(line -> line.contains(": abstract ") && types.contains(typeOf(line)))
                        .filter(line -> !released.contains(line)))
                .as("methods that users' implementations lack")
                .isEmpty();
    }

    private static List<String> current() throws Exception {
        return PublicApi.of(Jars.own(), PublicApiIT.class.getClassLoader());
    }

    /** An abstract method may become a default one. */
    private static String asCalled(String line) {
        return line.replace(": abstract ", ": ");
    }

    private static String typeOf(String line) {
        return line.substring(0, line.indexOf(':'));
    }
}
