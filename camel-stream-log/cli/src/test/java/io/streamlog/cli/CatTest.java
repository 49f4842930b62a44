package io.streamlog.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.streamlog.Attachment;
import io.streamlog.Message;
import io.streamlog.StreamSettings;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.sql.Date;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CatTest extends CommandFixture {
    private static final String HOSTILE = "a\u001b[2Jb\u009b\r\n" + (char) 0x202e;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --offset 9 --until 12                                        | msg9 msg10 msg11
            --offset -2                                                  | msg23 msg24
            --offset LAST                                                | msg24
            --offset next                                                | ''
            --offset 23 --until 1000                                     | msg23 msg24
            --offset 22 --until 2999-01-01                               | msg22 msg23 msg24
            --offset 1000                                                | ''
            --offset 2026-01-31T09:00Z --until 22                        | msg20 msg21
            --offset 23h --until 22                                      | msg20 msg21
            --offset 18 --until 2026-01-31T09:00Z                        | msg18 msg19
            --offset 20 --filter Region=eu                               | msg20 msg22 msg24
            --filter n=3,4 --filter N=5                                  | msg3 msg4 msg5
            --filter n=3,4 --filter region=us                            | msg3
            --until 4 --filter n=0 --filter region=us --filter-match any | msg0 msg1 msg3
            """)
    void optionsPickTheMessages(String options, String expected) {
        seed("orders", 20);
        seed("orders", 5, START.plus(Duration.ofHours(2)), StreamSettings.defaults());

        assertThat(run(("cat orders " + options).split(" ", -1))
                        .succeeded()
                        .strip()
                        .replace('\n', ' '))
                .isEqualTo(expected);
    }

    @Test
    void aPipeGetsBodiesByteForByte() {
        seed("raw", Message.of(new byte[] {0, -1}), Message.of("é\t"), Message.of(null), Message.of(Map.of("a", 1L)));
        ByteArrayOutputStream out = new ByteArrayOutputStream();

        runWith(InputStream.nullInputStream(), out, "cat", "raw").succeeded();

        assertThat(out.toString(ISO_8859_1)).isEqualTo("\0ÿ\nÃ©\t\n\n{\"a\":1}\n");
    }

    @Test
    void aTerminalGetsTextInItsCharsetAndJsonCarriesEveryPart() {
        seed(
                "mail",
                Message.of("Köln".getBytes(ISO_8859_1))
                        .withCharset("latin1")
                        .withAttachments(List.of(Attachment.of("a", "image/png", new byte[] {-1}))),
                Message.of(Date.valueOf("2026-01-31")));
        runWith(run("cat", "mail", "--json").succeeded(), "append", "again", "--json")
                .succeeded();
        terminals = new Console.Terminals(true, true, false);

        assertThat(run("cat", "again").succeeded()).isEqualTo("Köln\n2026-01-31\n");
        assertThat(stored("again").get(0).attachments())
                .usingRecursiveComparison()
                .isEqualTo(stored("mail").get(0).attachments());
    }

    @Test
    void controlCharactersNeverReachATerminal() {
        seed("raw", Message.of(HOSTILE), Message.of(HOSTILE, Map.of(HOSTILE, HOSTILE), HOSTILE.getBytes(UTF_8)));
        terminals = new Console.Terminals(true, true, false);

        assertThat(run("cat", "raw").succeeded()).isEqualTo("a\\u001b[2Jb\\u009b\\r\\n\\u202e\n".repeat(2));
        assertThat(run("cat", "raw", "--json").succeeded()).matches("([ -~]+\n){2}");
        assertThat(run("cat", "raw", "--filter", HOSTILE).failed(2)).matches("[ -~\n]+");
    }

    @Test
    void jsonCarriesMessagesToAnotherStreamUnchanged() {
        Map<String, Object> headers = Map.of("id", new UUID(1, 2), "price", new BigDecimal("19.90"), "n", 5L);
        seed("from", Message.of("key", headers, new byte[] {0, -1}), Message.of(HOSTILE), Message.of(null));

        runWith(run("cat", "from", "--json").succeeded(), "append", "to", "--json")
                .succeeded();

        assertThat(bodies("to")).containsExactly(new byte[] {0, -1}, HOSTILE, null);
        assertThat(stored("to").get(0).headers()).isEqualTo(headers);
        assertThat(stored("to").get(0).key()).isEqualTo("key");
    }

    @Test
    void aGapIsOnePlainWarning() {
        seed("orders", 12);
        run("trim", "orders", "--before", "10", "--yes").succeeded();

        Result result = run("cat", "orders", "--offset", "3");

        assertThat(result.succeeded()).isEqualTo("msg10\nmsg11\n");
        assertThat(result.err()).startsWith("warning: ").hasLineCount(1);
        assertThat(run("cat", "orders", "--offset", "3", "--on-gap", "stop").failed(1))
                .startsWith("error: ");
    }

    @Test
    void damageStopsItAfterTheIntactMessagesUnlessSkipped() throws IOException {
        seed("orders", 25);
        damage("orders", "msg15");

        Result stopped = run("cat", "orders", "--offset", "13");

        assertThat(stopped.failed(1)).contains("repair");
        assertThat(stopped.out()).isEqualTo("msg13\nmsg14\n");
        assertThat(run("cat", "orders", "--on-corruption", "skip").succeeded())
                .contains("msg14\n", "msg24\n")
                .doesNotContain("15");
    }

    @Test
    void followWaitsForAStreamAndShowsEachMessageAsItArrives() {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        CompletableFuture<Result> cat = CompletableFuture.supplyAsync(
                () -> runWith(InputStream.nullInputStream(), out, "cat", "orders", "--follow", "--until", "3"));
        try {
            seed("orders", 2);
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> out.toString(UTF_8).equals("msg0\nmsg1\n"));
            seed("orders", 2);

            assertThat(cat.orTimeout(1, TimeUnit.MINUTES).join().succeeded()).isEqualTo("msg0\nmsg1\nmsg2\n");
        } finally {
            cancellation.request();
        }
    }

    @Test
    void outputThatCannotBeWrittenIsAFailure() {
        seed("orders", 1);
        OutputStream full = new OutputStream() {
            @Override
            public void write(int b) throws IOException {
                throw new IOException("No space left on device");
            }
        };

        assertThat(runWith(InputStream.nullInputStream(), full, "cat", "orders").failed(1))
                .contains("incomplete: No space left on device");
    }
}
