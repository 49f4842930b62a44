package io.streamlog.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.DeadLetterHeaders;
import io.streamlog.Message;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Finding messages with {@code cat}, and reading dead letters. */
class CatSearchTest extends CommandFixture {
    private static final String CAUSES = """
            org.apache.camel.CamelExecutionException: Exception occurred during execution on the exchange: Exchange[A1-01]
            java.net.ConnectException: Connection \u001b[2J refused""";
    private static final String TRACE = """
            org.apache.camel.CamelExecutionException: Exception occurred
            \tat org.apache.camel.impl.engine.DefaultReactiveExecutor.schedule(DefaultReactiveExecutor.java:54)
            \tat com.acme.Routes$$Lambda$7/0x0000000800c01000.process(Unknown Source)
            \t... 20 more
            Caused by: java.net.ConnectException: Connection refused
            \tat java.base/sun.nio.ch.Net.connect0(Native Method)
            \tat java.base/java.net.Socket.connect(Socket.java:633)
            \tat app//com.acme.fulfilment.carriers.CarrierClient.bookShipment(CarrierClient.java:120)
            \t... 31 more""";

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --limit 2                        | tea a.c
            --limit 0                        | ''
            --limit 2 --follow               | tea a.c
            --limit 1 --offset -2            | {"item":"tea"}
            --key a                          | tea Tea
            --key a --key b                  | tea a.c Tea
            --key A                          | ''
            --key a --offset 1 --limit 1     | Tea
            --grep tea                       | tea {"item":"tea"}
            --grep tea --key a               | tea
            --grep .                         | a.c
            --grep eu                        | ''
            --grep ea --filter region=eu     | Tea
            --grep Timeout                   | dead
            """)
    void selects(String options, String expected) {
        seed(
                "orders",
                Message.of("tea").withKey("a"),
                Message.of("a.c").withKey("b"),
                Message.of("Tea").withKey("a").withHeader("region", "eu"),
                Message.of(null),
                Message.of(Map.of("item", "tea")),
                Message.of("dead").withHeader(DeadLetterHeaders.FAILURE, "TimeoutException"));

        assertThat(unwrapped(run(("cat orders " + options).split(" ", -1)).succeeded())
                        .strip())
                .isEqualTo(expected);
    }

    @Test
    void verboseShowsTheOffsetTimeKeyAndHeadersAboveEachBody() {
        seed("orders", Message.of("tea").withKey("c2").withHeader("region", "eu"));

        assertThat(run("cat", "orders", "--verbose").succeeded())
                .matches("offset 0  \\d{4}-\\S+Z  key c2\n  region: eu\ntea\n\n");
    }

    @Test
    void verboseTellsANullBodyFromAnEmptyOne() {
        seed("orders", Message.of(null), Message.of(""));

        assertThat(run("cat", "orders", "--verbose").succeeded())
                .matches("offset 0 .*\n\\(null body\\)\n\noffset 1 .*\n\n\n");
    }

    @Test
    void grepReadsBytesInTheirCharset() {
        seed(
                "orders",
                Message.of("cafe"),
                Message.of("café".getBytes(ISO_8859_1)).withCharset("ISO-8859-1"));

        assertThat(run("cat", "orders", "--grep", "fé", "--verbose").succeeded())
                .startsWith("offset 1 ")
                .endsWith("\ncafé\n\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-1", "ten", "", "99999999999999999999"})
    void aBadLimitIsWrongUsage(String limit) {
        assertThat(run("cat", "orders", "--limit", limit).failed(2)).contains("--limit '" + limit + "'", "--offset -N");
    }

    @Test
    void aDeadLetterFitsATerminalAndAPipeGetsAllOfIt() {
        seed(
                "orders.dead",
                Message.of("tea")
                        .withHeader(DeadLetterHeaders.FAILURE, CAUSES)
                        .withHeader(DeadLetterHeaders.FAILURE_TRACE, TRACE)
                        .withHeader(DeadLetterHeaders.FAILED_OFFSET, 2L));

        assertThat(run("cat", "orders.dead", "--verbose").succeeded())
                .contains(CAUSES.lines().findFirst().orElseThrow(), "java.net.Socket.connect", "... 31 more");

        terminals = new Console.Terminals(true, true, false);

        assertThat(run("cat", "orders.dead", "--verbose").succeeded()).endsWith("""
                  CamelStreamLogFailure:
                    org.apache.camel.CamelExecutionException: Exception occurred during
                      execution on the exchange: Exchange[A1-01]
                    java.net.ConnectException: Connection \\u001b[2J refused
                  CamelStreamLogFailureTrace: (abridged; a pipe or --json gets all of it)
                    at sun.nio.ch.Net.connect0(Native Method)
                    at c.a.f.carriers.CarrierClient.bookShipment(CarrierClient.java:120)
                    at com.acme.Routes$$Lambda$7/0x0000000800c01000.process(Unknown Source)
                  CamelStreamLogFailedOffset: 2
                tea

                """);
    }
}
