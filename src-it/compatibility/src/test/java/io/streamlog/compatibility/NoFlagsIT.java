package io.streamlog.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The application's project sets no JVM flag, so Invoker has run its kit test without any on this JDK. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "elsewhere the flags change nothing")
@Tag("application")
class NoFlagsIT {
    private static final String DENY = "--sun-misc-unsafe-memory-access=deny";

    private final Application application = Application.builtByInvoker("4.22.3");

    @TempDir
    Path directory;

    @Test
    void itRunsAndNamesTheFlagsOfTheManual() throws Exception {
        String log = application.works(Jdk.current(), List.of(), directory);

        assertThat(log).contains("It uses io=file");
        assertThat(Application.flagsIn(log))
                .isNotEmpty()
                .containsExactlyInAnyOrderElementsOf(Application.flagsIn(Files.readString(Application.MANUAL)));
        assertThat(Application.flagsIn(Files.readString(application.project().resolve("pom.xml"))))
                .isEmpty();
    }

    @Test
    void itRunsAndPassesItsKitTestWhereUnsafeIsDenied() throws Exception {
        Jdk jdk = canDenyUnsafe();

        assertThat(application.works(jdk, List.of(DENY), directory))
                .contains("It uses io=file")
                .doesNotContain("WARNING");
        Maven.run(
                application.project(),
                Path.of("target/repository").toAbsolutePath(),
                "surefire:test",
                "-Pjunit6",
                "-Dcamel.version=" + application.camel(),
                "-Djvm=" + jdk.java(),
                "-DargLine=" + DENY);
    }

    @Test
    void theFlagsDoNoHarmWhereUnsafeIsDenied() throws Exception {
        List<String> flags = new ArrayList<>(Application.flagsIn(Files.readString(Application.MANUAL)));
        flags.add(DENY);

        assertThat(application.works(canDenyUnsafe(), flags, directory))
                .containsPattern("It uses io=file, since .*--sun-misc-unsafe-memory-access=allow");
    }

    private static Jdk canDenyUnsafe() throws IOException {
        Optional<Jdk> jdk = Jdk.current().version() >= 23
                ? Optional.of(Jdk.current())
                : Jdk.other().filter(other -> other.version() >= 23);
        assumeTrue(jdk.isPresent(), "No JDK 23 or later is installed. Name one with -Dcompatibility.otherJdk=HOME.");
        return jdk.get();
    }
}
