package io.streamlog.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;

/** Japicmp accepts a new component if the old constructor is kept, although that breaks record patterns. */
class ReleasedRecordsIT {
    @Test
    void everyRecordOfThePublicApiKeepsItsComponents() throws Exception {
        Path jar = Release.runnableJar();
        List<Class<?>> records = new ArrayList<>();
        try (ZipFile zip = new ZipFile(jar.toFile());
                URLClassLoader release =
                        new URLClassLoader(new URL[] {jar.toUri().toURL()}, ClassLoader.getPlatformClassLoader())) {
            for (String entry : zip.stream().map(ZipEntry::getName).toList()) {
                if (entry.matches("io/streamlog/[A-Z][^/]*\\.class")) {
                    Class<?> type =
                            release.loadClass(entry.replace(".class", "").replace('/', '.'));
                    if (type.isRecord() && Modifier.isPublic(type.getModifiers())) {
                        records.add(type);
                    }
                }
            }

            assertThat(records).isNotEmpty();
            for (Class<?> released : records) {
                assertThat(components(Class.forName(released.getName())))
                        .as(released.getName())
                        .isEqualTo(components(released));
            }
        }
    }

    private static List<String> components(Class<?> type) {
        return Arrays.stream(type.getRecordComponents())
                .map(component -> component.getGenericType().getTypeName() + " " + component.getName())
                .toList();
    }
}
