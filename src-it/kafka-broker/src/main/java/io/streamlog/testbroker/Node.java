package io.streamlog.testbroker;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** One broker and controller in a JVM of its own. It keeps its addresses and its data through a restart. */
public final class Node {
    static final String SETTINGS = "server.properties";
    static final String READY = "ready";
    private static final long START_TIMEOUT_NANOS = TimeUnit.MINUTES.toNanos(4);

    private final Path folder;
    private final String clusterId;
    private final ProcessHandle owner;
    private @Nullable Process process;

    Node(Path folder, String clusterId, ProcessHandle owner, Map<String, String> settings) throws IOException {
        this.folder = Files.createDirectories(folder);
        this.clusterId = clusterId;
        this.owner = owner;
        Properties properties = new Properties();
        properties.putAll(settings);
        try (OutputStream out = Files.newOutputStream(folder.resolve(SETTINGS))) {
            properties.store(out, null);
        }
    }

    /** Starts it unless it runs, and waits until it serves clients. That takes a majority of the nodes. */
    public void start() {
        launch();
        awaitReady();
    }

    /** Ends it at once, as {@code kill -9} does. */
    public void kill() {
        if (process != null) {
            process.destroyForcibly().onExit().join();
            process = null;
        }
    }

    private Path log() {
        return folder.resolve("broker.log");
    }

    long pid() {
        return Objects.requireNonNull(process).pid();
    }

    void launch() {
        if (process != null && process.isAlive()) {
            return;
        }
        try {
            Files.deleteIfExists(folder.resolve(READY));
            ProcessBuilder builder = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "-Xmx512m",
                            "-XX:+UseSerialGC",
                            "-XX:TieredStopAtLevel=" + Integer.getInteger("stream-log.test.kafka.jit", 1),
                            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                            "-Dorg.slf4j.simpleLogger.showDateTime=true",
                            // By name, because the class cannot be loaded without Kafka's server.
                            "io.streamlog.testbroker.BrokerMain",
                            folder.toString(),
                            clusterId,
                            Long.toString(owner.pid()))
                    .redirectErrorStream(true)
                    .redirectOutput(Redirect.appendTo(log().toFile()));
            builder.environment().put("CLASSPATH", classpath());
            process = builder.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void awaitReady() {
        long start = System.nanoTime();
        while (!Files.exists(folder.resolve(READY))) {
            if (process == null || !process.isAlive() || System.nanoTime() - start > START_TIMEOUT_NANOS) {
                kill();
                try {
                    throw new IllegalStateException("The broker did not start:\n" + Files.readString(log()));
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
        }
    }

    private static String classpath() throws IOException {
        Properties build = new Properties();
        try (InputStream in = Node.class.getResourceAsStream("broker.properties")) {
            build.load(in);
        }
        return build.getProperty("classpath");
    }
}
