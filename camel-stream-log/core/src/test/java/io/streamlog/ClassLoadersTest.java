package io.streamlog;

import static io.streamlog.Streams.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.internal.disk.chronicle.QueueLayout;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** A Chronicle that is missing or different, and class loaders that are closed. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "needs a filesystem that is safe to map")
class ClassLoadersTest {
    private static final String REMEDY = "use the version of net.openhft:chronicle-queue that stream-log-core declares";

    @TempDir
    Path directory;

    @Test
    void withoutChronicleAutoWritesPlainlyAndMappedIsRefusedWithTheCause() throws Exception {
        try (Deployment app = new Deployment() {
            @Override
            byte[] alter(String name, byte[] code) throws ClassNotFoundException {
                throw new ClassNotFoundException(name);
            }
        }) {
            String cause = "Chronicle Queue cannot start (java.lang.ClassNotFoundException: net.openhft.";
            assertThat(app.run(directory, "auto")).contains("io=file, since " + cause, REMEDY);
            assertThat(app.run(directory, "mapped")).contains("io=mapped cannot work here, since " + cause, REMEDY);
        }
        assertThat(chroniclesTable()).doesNotExist();
    }

    @Test
    void aChronicleThatWritesAnotherHeaderIsNeverUsed() throws Exception {
        try (Deployment app = new Deployment() {
            @Override
            byte[] alter(String name, byte[] code) {
                return new String(code, ISO_8859_1)
                        .replace("dataFormat", "dataLayout")
                        .getBytes(ISO_8859_1);
            }
        }) {
            assertThat(app.run(directory, "auto")).contains("io=file", "lays out its files differently", REMEDY);
        }
        assertThat(chroniclesTable()).doesNotExist();
    }

    @Test
    void runningOutOfHeapDuringTheTrialDecidesNothing() throws Exception {
        AtomicBoolean exhausted = new AtomicBoolean(true);
        try (Deployment app = new Deployment() {
            @Override
            byte[] alter(String name, byte[] code) {
                if (name.endsWith(".SingleChronicleQueueBuilder") && exhausted.get()) {
                    throw new OutOfMemoryError("in the trial");
                }
                return code;
            }
        }) {
            assertThatThrownBy(() -> app.run(directory, "auto")).hasRootCauseInstanceOf(OutOfMemoryError.class);
            exhausted.set(false);
            assertThat(app.run(directory, "auto")).startsWith("io=mapped");
        }
        assertThat(chroniclesTable()).exists();
    }

    /** In a JVM of its own, where soft references do not outlast a collection. */
    @Test
    void closedLoadersAreCollectedUnderBothWriters() throws Exception {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of(
                "-XX:SoftRefLRUPolicyMSPerMB=0",
                "-cp",
                System.getProperty("java.class.path"),
                Server.class.getName(),
                directory.toString()));
        Process server = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(server.getInputStream().readAllBytes(), UTF_8);

        assertThat(server.waitFor()).as(output).isZero();
        assertThat(output).contains("collected io=mapped", "collected io=file");
    }

    private Path chroniclesTable() {
        return Streams.dataFile(directory.resolve("orders"), Deployment.HOT).resolveSibling(QueueLayout.METADATA_FILE);
    }

    static final class Server {
        private record Before(String io) {}

        private record After(String io) {}

        private Server() {}

        public static void main(String[] arguments) throws Exception {
            // Java 17 holds on to the last record whose methods it linked, whoever's that is.
            undeploy(Path.of(arguments[0]), "mapped", new Before("mapped"), new Before("file"));
            undeploy(Path.of(arguments[0]), "file", new After("mapped"), new After("file"));
        }

        private static void undeploy(Path directory, String io, Record unrelated, Record other) throws Exception {
            WeakReference<ClassLoader> closed = runAndClose(directory, io);
            System.out.println(List.of(unrelated.toString(), unrelated.hashCode(), unrelated.equals(other)));
            eventually().until(() -> {
                System.gc();
                return closed.get() == null;
            });
            assertThat(System.getProperty("background.releaser")).isNull();
            System.out.println("collected io=" + io);
        }

        private static WeakReference<ClassLoader> runAndClose(Path directory, String io) throws Exception {
            try (Deployment app = new Deployment()) {
                assertThat(app.run(directory, io)).startsWith("io=" + io);
                return new WeakReference<>(app);
            }
        }
    }
}
