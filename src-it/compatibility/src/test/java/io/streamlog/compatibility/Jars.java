package io.streamlog.compatibility;

import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The jars on the tests' class path. */
final class Jars {
    private Jars() {}

    /** Returns those of core, the component, the test kit and its JSON module. */
    static List<Path> own() {
        return all().filter(Jars::isOwn).toList();
    }

    static List<Path> libraries() {
        return all().filter(jar -> !isOwn(jar)).toList();
    }

    private static Stream<Path> all() {
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> entry.endsWith(".jar"))
                .map(Path::of);
    }

    private static boolean isOwn(Path jar) {
        return jar.getFileName().toString().contains("stream-log");
    }
}
