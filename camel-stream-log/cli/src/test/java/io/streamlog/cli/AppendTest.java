package io.streamlog.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.StreamSettings;
import io.streamlog.internal.disk.fs.Disk;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AppendTest extends CommandFixture {
    @Test
    void aFileFromWindowsGivesItsLines() throws IOException {
        Path file = Files.writeString(temp.resolve("my orders.txt"), "\ufeffZoë\r\n\r\n two \r\nlast", UTF_16LE);

        assertThat(run("append", "orders", file.toString()).succeeded())
                .isEqualTo("Created the stream orders.\nAppended 3 messages to orders, at offsets 0 to 2.\n");
        assertThat(bodies("orders")).containsExactly("Zoë", " two ", "last");
    }

    /** A script that took a refused close for a failure would append every line again. */
    @Test
    void linesThatAreFlushedCountAsAppendedAlsoIfTheCloseFails() {
        runWith("old", "append", "orders").succeeded();
        Disk.observe((step, path) -> {
            if (step == Disk.Step.FORCE
                    && Stream.of(new Throwable().getStackTrace())
                            .anyMatch(frame -> frame.getMethodName().equals("closeCleanly"))) {
                throw new IOException("No space left on device");
            }
        });
        Result append;
        try {
            append = runWith("one\ntwo", "append", "orders");
        } finally {
            Disk.observe(null);
        }

        assertThat(append.succeeded()).contains("Appended 2 messages");
        assertThat(append.err()).contains("No space left", "could not be closed");
        assertThat(bodies("orders")).containsExactly("old", "one", "two");
    }

    @Test
    void anotherEncodingIsRefusedUntilItIsNamed() {
        byte[] input = "Zoë\n".getBytes(ISO_8859_1);

        assertThat(runWith(input, "append", "orders").failed(1)).contains("Line 1 is not valid UTF-8", "--encoding");
        runWith(input, "append", "orders", "--encoding", "windows-1252").succeeded();
        assertThat(bodies("orders")).containsExactly("Zoë");
    }

    @Test
    void anImportThatIsRunAgainSkipsWhatHasAnIdAndCountsIt() throws IOException {
        String first = "{\"headers\":{\"orderId\":1},\"body\":\"a\"}\n";
        String all = first + "{\"headers\":{\"ORDERID\":\"2\"},\"body\":\"b\"}\n{\"body\":\"c\"}\n";
        runWith(first, "append", "orders", "--json", "--dedup-header", "orderid")
                .succeeded();

        Result again = runWith(all, "append", "orders", "--json", "--dedup-header", "orderId");

        assertThat(again.out()).contains("\"messages\":2,\"duplicates\":1,\"firstOffset\":1,\"lastOffset\":2");
        assertThat(again.err()).contains("1 message had no id in the header 'orderId'");
        assertThat(runWith(first + "{", "append", "orders", "--json", "--dedup-header", "orderId")
                        .failed(1))
                .contains("Appended 0 messages before it. Skipped 1 duplicate.");
        assertThat(bodies("orders")).containsExactly("a", "b", "c");
    }

    @Test
    void theIdsThatCatWritesMakeAPipeIntoAnotherStreamRepeatable() {
        for (String lines : List.of("same\nsame", "new")) {
            runWith(lines, "append", "orders").succeeded();
            String json = run("cat", "orders", "--json").succeeded();
            runWith(json, "append", "archive", "--json", "--dedup-header", "CamelStreamLogId")
                    .succeeded();
        }

        assertThat(bodies("archive")).containsExactly("same", "same", "new");
    }

    @Test
    void aScriptThatRemovesTheOffsetAndKnowsNothingOfIdsStillWorks() {
        runWith("a", "append", "orders").succeeded();
        String edited = run("cat", "orders", "--json").succeeded().replace("\"offset\":0,", "");
        assertThat(edited).contains("\"id\"").doesNotContain("offset");

        runWith(edited, "append", "archive", "--json").succeeded();

        assertThat(bodies("archive")).containsExactly("a");
    }

    @Test
    void anIdThatCannotBeReadIsRefused() {
        assertThat(runWith("a", "append", "orders", "--dedup-header", "id").failed(2))
                .contains("--dedup-header needs --json");
        assertThat(runWith(
                                "{\"headers\":{\"id\":[1,2]},\"body\":1}",
                                "append",
                                "orders",
                                "--json",
                                "--dedup-header",
                                "id")
                        .failed(1))
                .contains("Line 1 has an invalid id", "holds 2 values");
    }

    @Test
    void aBadLineIsNamedWithWhatWasAppendedBeforeIt() {
        Result result =
                runWith("{\"body\":\"a\"}\n\n{\"body\":2}\n{\"bdy\":3}\n{\"body\":4}", "append", "orders", "--json");

        assertThat(result.failed(1))
                .contains("Line 4 has the unknown field \"bdy\"", "Appended 2 messages")
                .doesNotContain("--json");
        assertThat(result.out()).isEmpty();
        assertThat(bodies("orders")).containsExactly("a", 2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"{\"id\":1,\"total\":2}", "{\"key\":\"a\"}", "{\"body\":\"hi\",\"to\":\"b\"}", "[1]"})
    void plainEventsAreToBeAppendedWithoutJson(String event) {
        assertThat(runWith(event, "append", "orders", "--json").failed(1)).contains("Line 1", "leave --json out");

        runWith(event, "append", "orders").succeeded();
        assertThat(bodies("orders")).containsExactly(event);
    }

    @ParameterizedTest
    @CsvSource({
        "gzip, 1f8b0800000000000003",
        "zstd, 28b52ffd045811000061",
        "xz, fd377a585a000004e6d6",
        "bzip2, 425a6839314159265359",
        "lz4, 04224d186440a7020000",
        "zip, 504b03040a0000000000",
        "7-Zip, 377abcaf271c00040a0b"
    })
    void compressedInputIsCalledCompressed(String form, String start) {
        byte[] input = HexFormat.of().parseHex(start);
        InputStream byteByByte = new ByteArrayInputStream(input) {
            @Override
            public synchronized int read(byte[] into, int offset, int length) {
                return super.read(into, offset, 1);
            }
        };

        for (Result result : List.of(
                runWith(input, "append", "orders", "--json"),
                runWith(input, "append", "orders", "--encoding", "latin1"),
                runWith(byteByByte, new ByteArrayOutputStream(), "append", "orders"))) {
            assertThat(result.failed(1)).contains("compressed with " + form).doesNotContain("UTF-8", "--json");
        }
        assertThat(data).doesNotExist();
    }

    @ParameterizedTest
    @ValueSource(strings = {"BZh9 is text", "BZh", "PK", "7z", "("})
    void textThatStartsLikeACompressedFileIsText(String line) {
        runWith(line, "append", "orders").succeeded();

        assertThat(bodies("orders")).containsExactly(line);
    }

    @Test
    void inputWithoutAMessageCreatesNothing() {
        assertThat(runWith("\n", "append", "orders").succeeded()).contains("Appended 0 messages");
        assertThat(runWith("text", "append", "orders", "--json").failed(1)).contains("Line 1");
        assertThat(run("append", "orders", "missing.txt").failed(1)).contains("Cannot read missing.txt");
        assertThat(run("append", "orders", temp.toString()).failed(1)).contains("Cannot read");
        assertThat(data).doesNotExist();
    }

    @Test
    void itAppliesNoRetentionAndLeavesTheRecordedLimits() {
        seed("orders", 35, START, StreamSettings.defaults().with("max-age", "1h"));
        StreamSettings recorded = info("orders").settings();

        runWith("line\n".repeat(30), "append", "orders").succeeded();

        assertThat(info("orders").messages()).isEqualTo(65);
        assertThat(info("orders").settings()).isEqualTo(recorded);
        assertThat(recorded.maxAge()).hasValue(Duration.ofHours(1));
    }

    @Test
    void aNewDataDirectoryIsNamedOnlyOnATerminal() throws IOException {
        String scripted = temp.resolve("scripted").toString();
        assertThat(runWith("a", "append", "orders", "-d", scripted).err()).isEmpty();

        terminals = new Console.Terminals(false, true, false);
        assertThat(unwrapped(runWith("a", "append", "orders").err()))
                .contains("The stream is in " + data + ", a new data directory.");
        assertThat(runWith("a", "append", "prices").err()).doesNotContain("data directory");

        Path other = temp.resolve("other");
        Result json = runWith("{\"body\":1}", "append", "orders", "--json", "-d", other + "/../other");
        assertThat(json.json()).containsEntry("/created", "true");
        assertThat(unwrapped(json.err())).contains(other + ", a new data directory.");
    }

    @Test
    void creatingAStreamWithANearNameSaysSo() {
        seed("orders", 1);

        assertThat(runWith("a", "append", "ordres").succeeded())
                .contains("Created the stream ordres. Did you mean 'orders'?");
        assertThat(runWith("a", "append", "Orders").failed(2)).contains("letter case");
    }

    @Test
    void aLastLineCutShortByCtrlCIsNotAppended() {
        InputStream interrupted = new ByteArrayInputStream(new byte[0]) {
            @Override
            public synchronized int read(byte[] into, int offset, int length) {
                cancellation.request();
                return -1;
            }
        };
        InputStream input = new SequenceInputStream(new ByteArrayInputStream("one\ntw".getBytes(UTF_8)), interrupted);

        assertThat(runWith(input, new ByteArrayOutputStream(), "append", "orders")
                        .failed(130))
                .contains("Stopped before line 2. Appended 1 message");
        assertThat(bodies("orders")).containsExactly("one");
    }

    @Test
    void progressShowsOnlyOnATerminal() throws IOException {
        String file = Files.writeString(temp.resolve("big.txt"), ("x".repeat(999) + "\n").repeat(400))
                .toString();

        assertThat(run("append", "orders", file).err()).isEmpty();
        terminals = new Console.Terminals(false, true, false);
        assertThat(run("append", "orders", file).err())
                .contains("\rAppending [#", "of 400.0 kB")
                .endsWith("\r\u001b[K");
    }
}
