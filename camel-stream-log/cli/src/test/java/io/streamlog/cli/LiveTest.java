package io.streamlog.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.streamlog.Attachment;
import io.streamlog.Message;
import io.streamlog.StoredMessage;
import io.streamlog.StreamLog;
import io.streamlog.StreamSettings;
import io.streamlog.StreamStore;
import io.streamlog.internal.control.Application;
import io.streamlog.internal.control.Sender;
import io.streamlog.internal.disk.fs.Disk;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Commands beside the application that writes the stream. */
@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LiveTest extends CommandFixture {
    @RegisterExtension
    final Mounts mounts = new Mounts();

    @Test
    void everyCommandThatNeedsTheWriterWorksAndTheApplicationGoesOn() throws Exception {
        seed("orders", 35, Instant.now().plus(Duration.ofDays(400)), StreamSettings.defaults());
        damage("orders", "msg15");
        Path other = Files.createDirectory(temp.resolve("other"));
        variables.put("STREAM_LOG_DIRECTORY", data + "," + other);

        try (ApplicationProcess application = ApplicationProcess.start("compact=true", data, other)) {
            assertThat(run("repair", "orders", "--reset-time", "--json").json())
                    .containsEntry("/messages", "34")
                    .containsEntry("/damage/0/fromOffset", "15")
                    .containsEntry("/timestampsReset", "34")
                    .containsKey("/setAside/0");
            assertThat(application.send()).isEqualTo(35);

            assertThat(runWith("{\"key\":\"own\",\"body\":\"new\"}", "append", "orders", "--json")
                            .json())
                    .containsEntry("/firstOffset", "36");
            assertThat(run("compact", "orders", "--json").json()).containsEntry("/removedMessages", "1");
            assertThat(application.send()).isEqualTo(37);

            terminals = new Console.Terminals(false, true, false);
            Result moved = run("move", "orders", "--to", other.toString());
            terminals = new Console.Terminals(false, false, false);
            assertThat(moved.succeeded()).contains(other.resolve("orders").toString());
            assertThat(moved.err()).containsPattern("Moving orders \\[.{20}] +[0-9]+%");
            assertThat(data.resolve("orders")).doesNotExist();

            run("seek", "orders", "billing", "3").succeeded();
            run("forget", "orders", "billing", "--yes").succeeded();
            assertThat(run("trim", "orders", "--before", "next", "--yes", "--json")
                            .json())
                    .as("the open segment goes too")
                    .containsEntry("/firstOffset", "38");
            assertThat(application.send()).isEqualTo(38);
            run("verify").succeeded();

            assertThat(unwrapped(run("delete", "orders", "--dry-run").succeeded()))
                    .contains("next send starts a new stream")
                    .doesNotContain("cannot be deleted");
            run("delete", "orders", "--yes").succeeded();
            assertThat(application.send()).isZero();
        }
    }

    @Test
    void anAppendWhoseApplicationDiesSaysWhatIsInDoubtAndTheNextOneWorksAlone() throws Exception {
        try (ApplicationProcess application = ApplicationProcess.start("segment-messages=10", data)) {
            assertThat(runWith("x".repeat(5 << 20), "append", "orders").failed(1))
                    .contains("Line 1 was not appended", "with its present heap", "-Xmx");

            Result cut = runWith(
                    lines("one\n\n \n", application::kill, "two\nthree\n"),
                    new ByteArrayOutputStream(),
                    "append",
                    "orders");

            assertThat(cut.failed(1))
                    .contains(
                            "Lines 4 to 5 may not have been appended. The connection to the application was lost",
                            "The 1 message at offset 0 could not be flushed");
        }
        runWith("three", "append", "orders").succeeded();
        assertThat(bodies("orders")).containsExactly("one", "three");

        try (ApplicationProcess withoutSocket = ApplicationProcess.startWithoutSocket(data)) {
            assertThat(run("repair", "orders").failed(1))
                    .contains(
                            "pid " + withoutSocket.pid(),
                            "no control socket",
                            "Nobody listens on the socket in " + data);
            assertThat(withoutSocket.send()).isEqualTo(2);
        }
    }

    @Test
    void aMessageIsRefusedIfItsValuesWouldFillTheApplicationsHeapOnceDecoded() throws Exception {
        String line = "{\"body\":[" + "{},".repeat(1_200_000) + "{}]}";
        try (ApplicationProcess application = ApplicationProcess.start("sync=always", data)) {
            assertThat(runWith(line, "append", "orders", "--json").failed(1))
                    .contains("Line 1 was not appended", "1,200,001 values", "with its present heap");
            assertThat(application.send()).isZero();
        }
    }

    @Test
    void largeAppendsTogetherTakeNoMoreOfTheApplicationsHeapThanOneMay() throws Exception {
        List<Message> large = List.of(Message.of(new byte[3_500_000]));
        int commands = 16;
        CyclicBarrier together = new CyclicBarrier(commands);
        ExecutorService threads = Executors.newFixedThreadPool(commands);
        try (ApplicationProcess application = ApplicationProcess.start("sync=always", data)) {
            Callable<Long> append = () -> {
                try (Sender sender = Application.findIn(data, () -> {}).get(0).sender("orders")) {
                    together.await();
                    try {
                        return sender.sendSome(large).get(0).offset();
                    } finally {
                        // An idle command must not keep its last message on the application's heap.
                        together.await();
                    }
                }
            };

            assertThat(threads.invokeAll(Collections.nCopies(commands, append)))
                    .map(Future::get)
                    .doesNotHaveDuplicates();
            assertThat(application.send()).isEqualTo(commands);
        } finally {
            threads.shutdownNow();
        }
    }

    @Test
    void anAppendKeepsEveryTypeAndObeysTheApplicationsOptions() throws Exception {
        Object deepest = "end";
        for (int depth = 0; depth < 32; depth++) {
            deepest = List.of(deepest);
        }
        seed(
                "source",
                Message.of("k", Collections.singletonMap("none", null), null),
                Message.of(deepest).withHeader("at", LocalTime.NOON).withHeader("map", Map.of("n", 1L)),
                Message.of(new byte[] {0, -1})
                        .withCharset("ISO-8859-1")
                        .withAttachments(List.of(Attachment.of("a.bin", "image/png", new byte[] {1}))),
                Message.of("ü".repeat(100_000)));
        String lines = run("cat", "source", "--json").succeeded();
        try (StreamStore application = StreamStore.open(data)) {
            StreamLog orders = application.stream("orders");
            orders.configure(StreamSettings.defaults().with("max-message-bytes", "300kB"));
            orders.writer();

            String[] append = {"append", "orders", "--json", "--dedup-header", "CamelStreamLogId"};
            assertThat(runWith(lines, append).json()).containsEntry("/messages", "4");
            assertThat(runWith(lines, append).json()).containsEntry("/duplicates", "4");
            for (int size : new int[] {300_001, 2_000_000}) {
                assertThat(runWith("small\n" + "x".repeat(size), "append", "orders")
                                .failed(1))
                        .contains("Line 2 was not appended", "max-message-bytes=300kB", "Appended 1 message");
            }

            assertThat(orders.metrics().appended()).isEqualTo(6);
            assertThat(stored("orders").subList(0, 4).stream()
                            .map(LiveTest::content)
                            .toList())
                    .usingRecursiveComparison()
                    .isEqualTo(stored("source").stream().map(LiveTest::content).toList());
        }
    }

    @Test
    void anAppendOfManyLinesStopsAtExactlyTheOneThatIsRefused() {
        List<String> bodies = IntStream.range(0, 700).mapToObj(n -> "m" + n).toList();
        String good = "{\"body\":\"" + String.join("\"}\r\n{\"body\":\"", bodies) + "\"}\n\n";
        String refusedByTheStream = "{\"body\":\"" + "x".repeat(2000) + "\"}\n";
        String tooLargeToSend = "{\"body\":\"" + "x".repeat(100_000) + "\"}\n";
        List<String> endings = List.of(refusedByTheStream, refusedByTheStream + "{\n", tooLargeToSend, "{\n");
        try (StreamStore application = StreamStore.open(data)) {
            for (int index = 0; index < endings.size(); index++) {
                StreamLog log = application.stream("s" + index);
                log.configure(StreamSettings.defaults().with("max-message-bytes", "1kB"));
                log.writer();

                assertThat(runWith(good + endings.get(index) + good, "append", log.name(), "--json")
                                .failed(1))
                        .contains("Line 702 ", "Appended 700 messages before it, at offsets 0 to 699.");
                assertThat(bodies(log.name())).isEqualTo(bodies);
                assertThat(log.metrics().appended()).isEqualTo(700);
            }
        }
    }

    @Test
    void ctrlCEndsAnAppendThatWaitsForRoomInTheMiddleOfABatch() throws Exception {
        try (StreamStore application = StreamStore.open(data)) {
            StreamLog orders = application.stream("orders");
            orders.configure(StreamSettings.defaults()
                    .with("max-messages", "10")
                    .with("on-limit", "block")
                    .with("block-timeout", "1h"));
            orders.writer();
            FutureTask<Result> append = new FutureTask<>(() -> runWith("x\n".repeat(50), "append", "orders"));
            new Thread(append).start();
            await().atMost(Duration.ofMinutes(1)).until(() -> orders.nextOffset() == 10);

            cancellation.request();

            assertThat(append.get().failed(130)).contains("Stopped before line 11. Appended 10 messages");
            assertThat(bodies("orders")).hasSize(10);
        }
    }

    @Test
    void aLineWhoseFlushFindsNoRoomIsInDoubt() {
        try (StreamStore application = StreamStore.open(data)) {
            StreamLog orders = application.stream("orders");
            orders.configure(StreamSettings.defaults().with("sync", "always").with("sync-interval", "1h"));
            orders.writer().append(Message.of("old"));
            AtomicBoolean full = new AtomicBoolean(true);
            Disk.observe((step, path) -> {
                if (step == Disk.Step.FORCE && orders.nextOffset() == 3 && full.getAndSet(false)) {
                    throw new IOException("No space left on device");
                }
            });

            assertThat(runWith("one\ntwo\nthree\n", "append", "orders").failed(1))
                    .contains("Line 2 may not have been appended", "No space left", "Appended 1 message");
        } finally {
            Disk.observe(null);
        }
        assertThat(bodies("orders")).containsExactly("old", "one", "two");
    }

    @Test
    void anAppendSharesTheStreamWithTheApplicationAlsoAfterADeletion() throws Exception {
        try (StreamStore application = StreamStore.open(data)) {
            StreamLog orders = application.stream("orders");
            orders.writer().append(Message.of("old"));
            run("delete", "orders", "--yes").succeeded();
            InputStream in = lines("one\n", () -> orders.writer().append(Message.of("own")), "two\n");

            assertThat(unwrapped(runWith(in, new ByteArrayOutputStream(), "append", "orders")
                            .succeeded()))
                    .contains("Appended 2 messages to orders, at offsets 0 to 2, among others.");
            assertThat(orders.metrics().appended()).isEqualTo(4);
            assertThat(bodies("orders")).containsExactly("one", "own", "two");
        }
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "needs GNU cp and a bind mount")
    void aBackupOrAReadOnlyMountDoesNotLeadToTheApplicationsStream() throws Exception {
        seed("orders", 3);
        try (ApplicationProcess application = ApplicationProcess.start("segment-messages=10", data)) {
            String copied = copy("-r");
            run("delete", "orders", "--yes", "-d", copied).succeeded();
            assertThat(application.send()).isEqualTo(3);

            assertThat(run("delete", "orders", "--yes", "-d", copy("-al")).failed(1))
                    .contains("is a hard link");
            assertThat(application.send()).isEqualTo(4);

            Path readOnly = mounts.bindReadOnly(data, temp.resolve("view"));
            assertThat(run("delete", "orders", "--yes", "-d", readOnly.toString())
                            .failed(1))
                    .containsIgnoringCase("read-only");
            assertThat(application.send()).isEqualTo(5);
        }
    }

    @Test
    void aMoveNeedsADirectoryThatBothKnow() throws IOException {
        Path other = Files.createDirectory(temp.resolve("other"));
        seed("orders", 1);
        try (StreamStore application = StreamStore.open(data)) {
            application.stream("orders").writer();

            assertThat(run("move", "orders", "--to", other.toString(), "-d", data + "," + other)
                            .failed(1))
                    .contains("The application that writes stream 'orders' would not find it in " + other);
        }
        try (StreamStore application = StreamStore.open(data, other)) {
            application.stream("orders").writer();

            assertThat(run("move", "orders", "--to", other.toString()).failed(2))
                    .contains("Name it as one of the data directories");
        }
        assertThat(data.resolve("orders")).isDirectory();
    }

    private String copy(String flags) throws Exception {
        String target = temp.resolve("copy" + flags).toString();
        assertThat(new ProcessBuilder("cp", flags, data.toString(), target)
                        .start()
                        .waitFor())
                .isZero();
        return target;
    }

    private static List<Object> content(StoredMessage message) {
        return Arrays.asList(
                message.key(), message.headers(), message.body(), message.charset(), message.attachments());
    }

    /** Returns input that has something happen once its first part has been used. */
    private static InputStream lines(String first, Runnable between, String second) {
        InputStream rest = new ByteArrayInputStream(second.getBytes(UTF_8)) {
            @Override
            public synchronized int read(byte[] bytes, int offset, int length) {
                if (pos == 0) {
                    between.run();
                }
                return super.read(bytes, offset, length);
            }
        };
        return new SequenceInputStream(new ByteArrayInputStream(first.getBytes(UTF_8)), rest);
    }
}
