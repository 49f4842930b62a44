package io.streamlog.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.jar.JarFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The one installed jar, in the application that Invoker has built for each version of Camel. */
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "runs the shell script mvn")
@Tag("application")
class CamelVersionsIT {
    @TempDir
    Path directory;

    static List<String> camels() {
        return List.of("4.14.0", "4.18.0", "4.22.3");
    }

    @ParameterizedTest
    @MethodSource("camels")
    void javaAndYamlRoutesWorkOnThisJdk(String camel) throws Exception {
        Application.builtByInvoker(camel).worksWithTheDocumentedFlags(Jdk.current(), directory);
    }

    @ParameterizedTest
    @MethodSource("camels")
    void javaAndYamlRoutesWorkOnASecondJdk(String camel) throws Exception {
        Optional<Jdk> other = Jdk.other();
        assumeTrue(other.isPresent(), "No second JDK is installed. Name one with -Dcompatibility.otherJdk=HOME.");

        Application.builtByInvoker(camel).worksWithTheDocumentedFlags(other.get(), directory);
    }

    @ParameterizedTest
    @MethodSource("camels")
    void theDependencyBringsNoCamelOfItsOwnAndNothingOptional(String camel) throws Exception {
        List<String> jars;
        try (JarFile jar = new JarFile(Application.builtByInvoker(camel).jar().toFile())) {
            jars = List.of(
                    jar.getManifest().getMainAttributes().getValue("Class-Path").split(" "));
        }

        assertThat(jars)
                .filteredOn(jar -> jar.contains("/org/apache/camel/"))
                .isNotEmpty()
                .allMatch(jar -> jar.endsWith("-" + camel + ".jar"));
        assertThat(jars)
                .noneMatch(jar -> jar.matches(".*/(chronicle-analytics|micrometer|opentelemetry|springframework)/.*"));
    }
}
