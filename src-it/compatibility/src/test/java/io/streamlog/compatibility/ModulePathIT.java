package io.streamlog.compatibility;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.module.ModuleFinder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The jars as automatic modules. Not all of them are built before this module, so two of the tests read the sources. */
class ModulePathIT {
    private static final Path PUBLISHED = Application.CHECKOUT.resolve("camel-stream-log");
    private static final Pattern NAME = Pattern.compile("<module.name>(.+)</module.name>");

    @TempDir
    Path directory;

    @Test
    void everyPublishedJarKeepsItsName() throws IOException {
        Map<String, String> names = new HashMap<>();
        for (Path project : projects()) {
            Matcher name = NAME.matcher(Files.readString(project.resolve("pom.xml")));
            assertThat(name.find()).as("%s has a module.name", project).isTrue();
            names.put(project.getFileName().toString(), name.group(1));
        }

        assertThat(names)
                .containsAllEntriesOf(Map.of(
                        "core", "io.streamlog",
                        "component", "io.streamlog.camel",
                        "kafka", "io.streamlog.kafka",
                        "test-kit", "io.streamlog.test",
                        "json", "io.streamlog.json",
                        "cli", "io.streamlog.cli",
                        "runtime", "io.streamlog.quarkus",
                        "deployment", "io.streamlog.quarkus.deployment"));
        assertThat(ModuleFinder.of(Jars.own().toArray(Path[]::new)).findAll())
                .extracting(module -> module.descriptor().name())
                .contains("io.streamlog", "io.streamlog.camel", "io.streamlog.test", "io.streamlog.json");
    }

    @Test
    void noPackageIsInTwoJars() throws IOException {
        Map<Path, Path> homes = new HashMap<>();
        for (Path project : projects()) {
            Path sources = project.resolve("src/main/java");
            try (Stream<Path> files = Files.walk(sources)) {
                files.filter(Files::isRegularFile)
                        .map(file -> sources.relativize(file.getParent()))
                        .forEach(name -> assertThat(homes.computeIfAbsent(name, any -> project))
                                .as("the home of %s", name)
                                .isEqualTo(project));
            }
        }
        assertThat(homes).containsKey(Path.of("io/streamlog"));
    }

    @Test
    void aModuleThatRequiresCoreWritesAndReads() throws Exception {
        String printed = run("plain", "stream-log-core-.*|chronicle-.*|posix-.*|slf4j-api-.*");

        assertThat(printed).isEqualToIgnoringNewLines("io.streamlog read [hello, PT1M]");
    }

    @Test
    void aModuleThatRequiresTheComponentRunsARoute() throws Exception {
        String printed = run("routes", "(?!camel-stream-log-test|stream-log-json|junit|assertj|awaitility|surefire).*");

        assertThat(printed).isEqualToIgnoringNewLines("io.streamlog.camel received hello at 0");
    }

    /** Compiles and runs a module of src/modules, with the jars whose names match on the module path. */
    private String run(String module, String jarNames) throws IOException, InterruptedException {
        String modulePath = Stream.concat(Jars.own().stream(), Jars.libraries().stream())
                .filter(jar -> jar.getFileName().toString().matches(jarNames))
                .map(Path::toString)
                .collect(joining(File.pathSeparator));
        Path sources = Path.of("src/modules", module);
        Path classes = directory.resolve("classes");
        StringWriter errors = new StringWriter();
        PrintWriter out = new PrintWriter(errors, true);
        int status = ToolProvider.findFirst("javac")
                .orElseThrow()
                .run(
                        out,
                        out,
                        "--module-path=" + modulePath,
                        "-d",
                        classes.toString(),
                        sources.resolve("module-info.java").toString(),
                        sources.resolve("example/Main.java").toString());
        assertThat(status).as("javac's exit code, after%n%s", errors).isZero();

        List<String> command = List.of(
                Jdk.current().java().toString(),
                "-XX:TieredStopAtLevel=1",
                "--module-path=" + classes + File.pathSeparator + modulePath,
                "--module=example/example.Main");
        return Run.of(directory, command).succeeded().out();
    }

    private static List<Path> projects() throws IOException {
        try (Stream<Path> folders = Files.walk(PUBLISHED, 2)) {
            return folders.filter(folder -> Files.isDirectory(folder.resolve("src/main/java")))
                    .toList();
        }
    }
}
