package io.streamlog.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.streamlog.Delivery;
import io.streamlog.Message;
import io.streamlog.Position;
import io.streamlog.StreamLog;
import io.streamlog.StreamSettings;
import io.streamlog.StreamStore;
import io.streamlog.StreamWriter;
import io.streamlog.Subscription;
import io.streamlog.internal.control.Application;
import io.streamlog.internal.control.ControlServer;
import io.streamlog.testbroker.SharedBroker;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** What only a real process shows: the manifest, pipes, the locale, signals, a small heap and another's lock. */
@Timeout(value = 3, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class JarIT extends CommandFixture {
    private static final Path JAR = Path.of(System.getProperty("runnable.jar"));
    private static final List<String> AS_NOBODY =
            List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups");

    private final List<Process> started = new CopyOnWriteArrayList<>();

    @AfterEach
    void endProcesses() {
        started.forEach(process -> process.destroyForcibly().onExit().join());
    }

    @Test
    void textStaysUtf8InTheCLocaleAndNothingElseIsPrinted() throws Exception {
        Process append = start("append", "orders");
        try (OutputStream in = append.getOutputStream()) {
            in.write("Zoë 😀\n".getBytes(UTF_8));
        }

        assertThat(finish(append).err()).isEmpty();
        assertThat(finish(start("cat", "orders"))).isEqualTo(new Result(0, "Zoë 😀\n", ""));
    }

    @Test
    void onlyACommandOnKafkaLoadsItsClientWhichLogsNothing() throws Exception {
        seed("orders", 2);
        Path classes = temp.resolve("classes.log");
        variables.put("JDK_JAVA_OPTIONS", "-Xlog:class+load:file=" + classes.getFileName());
        finish(start("describe", "orders")).succeeded();
        assertThat(Files.readString(classes)).contains("DescribeCommand").doesNotContain("org.apache.kafka");
        variables.remove("JDK_JAVA_OPTIONS");

        Result migrated = finish(start(
                "migrate",
                "orders",
                "--brokers",
                SharedBroker.brokers(),
                "--topic-prefix",
                SharedBroker.newTopicPrefix()));

        assertThat(unwrapped(migrated.succeeded())).contains("2 messages at offsets 0 to 1");
        assertThat(migrated.err())
                .contains("without its option segment-messages")
                .hasLineCount(1);
    }

    @Test
    void itWritesPlainlyEvenWithTheApplicationsFlagsInItsEnvironment() throws Exception {
        seed("orders", 2);
        Path classes = temp.resolve("classes.log");
        variables.put(
                "JDK_JAVA_OPTIONS",
                System.getProperty("chronicle.flags") + " -Xlog:class+load:file=" + classes.getFileName());

        finish(start("copy", "orders", "--to", "backup")).succeeded();

        assertThat(temp.resolve("backup/orders")).isDirectory();
        assertThat(Files.readString(classes)).contains("SegmentBuilder").doesNotContain("net.openhft");
    }

    @Test
    void anotherProcessSeesWhatEachConsumerIsDoing() throws Exception {
        seed("orders", 3);
        run("seek", "orders", "audit", "0").succeeded();
        try (StreamStore app = StreamStore.open(data);
                StreamStore silent = ControlServer.withoutSocket(StreamStore.open(data));
                Subscription billing = app.stream("orders")
                        .subscribe(deadLettering().withMaxAttempts(9).withConsumerName("billing"));
                Subscription ignored =
                        silent.stream("orders").subscribe(deadLettering().withConsumerName("mail"))) {
            billing.poll(Duration.ofMinutes(1)).nack(new IOException("Refusé"));

            assertThat(unwrapped(finish(start("list")).succeeded()))
                    .contains("audit absent", "billing retrying", "mail running", "java.io.IOException: Refusé");
        }
    }

    @Test
    void catEndsQuietlyWhenItsReaderLeaves() throws Exception {
        seed(
                "orders",
                Stream.generate(() -> Message.of("x".repeat(1000))).limit(2000).toArray(Message[]::new));
        Process cat = start("cat", "orders", "--follow");

        try (InputStream out = cat.getInputStream()) {
            assertThat(out.read()).isEqualTo('x');
        }

        assertThat(errors(cat)).isEmpty();
        assertThat(cat.waitFor()).isZero();
    }

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "needs SIGTERM")
    void aWaitingAppendHoldsTheStreamAndStopsCleanlyOnASignal() throws Exception {
        Process append = start("append", "orders");
        append.getOutputStream().write("one\ntwo\nthr".getBytes(UTF_8));
        append.getOutputStream().flush();
        await().atMost(Duration.ofMinutes(1)).until(() -> stored("orders").size() == 2);
        String holder = Long.toString(append.pid());
        String other = Files.createDirectory(temp.resolve("other")).toString();

        assertThat(run("describe", "orders").succeeded()).containsPattern("Writer .*" + holder);
        assertThat(runWith("x", "append", "orders").failed(1))
                .contains(holder, "no control socket", "one of its routes");
        assertThat(run("delete", "orders", "--yes").failed(1)).contains(holder, "JMX operation 'delete'");
        assertThat(run("repair", "orders").failed(1)).contains(holder, "JMX operation 'repair'");
        assertThat(run("move", "orders", "--to", other, "-d", data + "," + other)
                        .failed(1))
                .contains(holder, "JMX operation 'move'");
        run("verify", "orders").succeeded();
        assertThat(run("list").succeeded()).contains("orders");
        assertThat(run("cat", "orders").succeeded()).isEqualTo("one\ntwo\n");
        run("copy", "orders", "--to", temp.resolve("backup").toString()).succeeded();
        assertThat(temp.resolve("backup/orders")).isDirectory();
        run("trim", "orders", "--max-messages", "1", "--yes").succeeded();
        run("reclaim", "--free", "1kB", "--yes").succeeded();

        // SIGTERM takes the same path as Ctrl-C, whose SIGINT is ignored in a build that runs in the background.
        assertThat(append.toHandle().destroy()).isTrue();

        assertThat(finish(append).failed(143)).contains("Stopped before line 3. Appended 2 messages");
        assertThat(info("orders").writer()).isNull();
        assertThat(bodies("orders")).containsExactly("one", "two");
    }

    @Test
    void redriveReachesAConsumerThatRunsInAnotherProcessAndNoOther() throws Exception {
        Duration patience = Duration.ofMinutes(1);
        try (StreamStore application = StreamStore.open(data)) {
            StreamLog orders = application.stream("orders");
            Subscription shipping = orders.subscribe(deadLettering().withConsumerName("shipping"));
            Subscription billing = orders.subscribe(deadLettering().withConsumerName("billing"));
            // The application writes both streams throughout.
            application.stream("orders.dead").writer();
            StreamWriter writer = orders.writer();

            for (int round = 0; round < 2; round++) {
                writer.append(Message.of("order " + round));
                billing.poll(patience).ack();
                shipping.poll(patience).nack(new IllegalStateException("The warehouse is down"));
                await().atMost(patience).until(shipping::isCaughtUp);

                assertThat(finish(start("redrive", "orders.dead")))
                        .isEqualTo(new Result(
                                0,
                                "Handed 1 dead letter back to the consumer shipping of orders.\n"
                                        + (round == 0 ? "" : "1 dead letter had been handed back before.\n"),
                                ""));

                Delivery again = shipping.poll(patience);
                assertThat(again.message().body()).isEqualTo("order " + round);
                again.ack();
                assertThat(shipping.isCaughtUp()).isTrue();
                assertThat(billing.poll(Duration.ZERO)).isNull();
            }
        }
    }

    @Test
    void anEndlessLineIsRefusedInASmallHeap() throws Exception {
        Process append = start("append", "orders");
        byte[] block = "x".repeat(1 << 16).getBytes(UTF_8);
        try (OutputStream in = append.getOutputStream()) {
            in.write("one\n".getBytes(UTF_8));
            while (append.isAlive()) {
                in.write(block);
            }
        } catch (IOException expected) {
            // The command has stopped reading.
        }

        assertThat(finish(append).failed(1)).contains("Line 2 is longer than", "-Xmx", "Appended 1 message");
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "needs POSIX permissions and setpriv")
    void streamsOfAnotherAccountDoNotPassForAnEmptyDirectory() throws Exception {
        seed("orders", 1);
        Path jar = Files.copy(JAR, temp.resolve("stream-log.jar"));
        for (Path path : List.of(temp, data, jar)) {
            Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwxr-xr-x"));
        }
        Files.setPosixFilePermissions(data.resolve("orders"), Set.of());
        boolean isRoot = Files.isExecutable(data.resolve("orders"));
        List<String> asNobody = isRoot ? AS_NOBODY : List.of();

        for (String command : List.of("verify", "list")) {
            assertThat(finish(start(asNobody, jar, command)).failed(1))
                    .contains("No permission to read orders in " + data);
        }
    }

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "needs SIGTERM")
    void aSignalEndsAnAppendThatWaitsForRoomInTheApplication() throws Exception {
        try (StreamStore application = StreamStore.open(data)) {
            StreamLog orders = application.stream("orders");
            orders.configure(StreamSettings.defaults()
                    .with("max-messages", "2")
                    .with("on-limit", "block")
                    .with("block-timeout", "1h"));
            orders.registerConsumer("billing", Position.first());
            orders.writer();
            Process append = start("append", "orders");
            try (OutputStream in = append.getOutputStream()) {
                in.write("one\ntwo\nthree\n".getBytes(UTF_8));
            }
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> Thread.getAllStackTraces().values().stream()
                            .flatMap(Stream::of)
                            .anyMatch(frame -> frame.getMethodName().equals("awaitRetry")));

            assertThat(append.toHandle().destroy()).isTrue();

            assertThat(finish(append).failed(143)).contains("Stopped before line 3. Appended 2 messages");
            assertThat(bodies("orders")).containsExactly("one", "two");
        }
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "needs POSIX permissions and setpriv")
    void anotherAccountCannotAskTheApplicationEvenIfItMayChangeTheFiles() throws Exception {
        seed("orders", 1);
        Path jar = Files.copy(JAR, temp.resolve("stream-log.jar"));
        for (Path path : files()) {
            String mode = path.startsWith(data.resolve("orders")) ? "rwxrwxrwx" : "rwxr-xr-x";
            Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(mode));
        }
        try (StreamStore application = StreamStore.open(data)) {
            application.stream("orders").writer();
            Path folder = Application.findIn(data, () -> {}).get(0).path();
            boolean isRoot = Files.getAttribute(folder, "unix:uid").equals(0);
            if (!isRoot) {
                // No other account is within reach, so this one is shut out as another would be.
                Files.setPosixFilePermissions(folder, Set.of());
            }

            Result refused = finish(start(isRoot ? AS_NOBODY : List.of(), jar, "delete", "orders", "--yes"));

            Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx------"));
            assertThat(refused.failed(1))
                    .contains("The socket in " + folder + " belongs to the account", "as that account, or as root");
            assertThat(bodies("orders")).containsExactly("msg0");
        }
    }

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "release 0.1.0 cannot write there")
    void anApplicationOnTheLastReleaseIsNamedAndItsCommandsIgnoreTheSocket() throws Exception {
        Path release = Path.of(System.getProperty("earlier.jars"), "stream-log.jar");
        assumeTrue(Files.exists(release) || System.getenv("CI") != null, "Run .ci/build-release to build " + release);

        try (ApplicationProcess older = ApplicationProcess.onRelease(release, data)) {
            assertThat(older.send()).isZero();
            assertThat(runWith("x", "append", "orders").failed(1))
                    .contains("pid " + older.pid(), "no control socket", "Release 0.1.0 has none");
            assertThat(run("repair", "orders").failed(1)).contains("JMX operation 'repair'");
            assertThat(older.send()).isOne();
        }
        try (StreamStore newer = StreamStore.open(data)) {
            newer.stream("orders").writer();
            assertThat(finish(start(List.of(), release, "verify")))
                    .isEqualTo(new Result(0, run("verify").succeeded(), ""));
        }
    }

    private Process start(String... args) throws IOException {
        return start(List.of(), JAR, args);
    }

    private Process start(List<String> launcher, Path jar, String... args) throws IOException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        List<String> command = new ArrayList<>(launcher);
        command.addAll(List.of(java, "-Xmx32m", "-jar", jar.toString()));
        command.addAll(List.of(args));
        ProcessBuilder builder = new ProcessBuilder(command).directory(temp.toFile());
        builder.environment().keySet().removeAll(Set.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
        builder.environment().put("LC_ALL", "C");
        builder.environment().putAll(variables);
        Process process = builder.start();
        started.add(process);
        return process;
    }

    private static Result finish(Process process) throws IOException, InterruptedException {
        String out = new String(process.getInputStream().readAllBytes(), UTF_8);
        String err = errors(process);
        return new Result(process.waitFor(), out, err);
    }

    private static String errors(Process process) throws IOException {
        return new String(process.getErrorStream().readAllBytes(), UTF_8);
    }
}
