package io.streamlog.camel;

import static io.streamlog.camel.StreamLogConstants.OFFSET;
import static io.streamlog.camel.StreamLogConstants.SKIPPED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.CorruptStreamException;
import io.streamlog.GapException;
import io.streamlog.StreamLogException;
import io.streamlog.Subscription;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.camel.ServiceStatus;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReplayTest extends RouteTestSupport {
    /** Writes 0 to 9, one an hour from 08:00, two to a segment; the time is then 18:00. */
    private void sendTenAnHourApart() {
        for (int number = 0; number < 10; number++) {
            send("stream-log:s?segment-messages=2", number, number + 1);
            clock.advance(Duration.ofHours(1));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            until=end                                        | 0 | 10
            offset=3&until=7                                 | 3 | 7
            offset=LAST&until=end                            | 9 | 10
            offset=-3&until=end                              | 7 | 10
            offset=next&until=end                            | 0 | 0
            offset=7&until=3                                 | 0 | 0
            offset=2h&until=end                              | 8 | 10
            offset=2026-01-31T09:30:00Z&until=2026-01-31 12:00 | 2 | 4
            offset=2026-01-31T17:00:00+01:00&until=end       | 8 | 10
            offset=8&until=2026-01-31T17:30:00Z              | 8 | 10
            """)
    void aRangeIsReplayedAndThenItsRouteStops(String query, int from, int until) throws Exception {
        sendTenAnHourApart();

        assertThat(replay("stream-log:s?" + query)).isEqualTo(numbers(from, until));
        assertThat(status(context.getRoutes().get(0).getId())).isEqualTo(ServiceStatus.Stopped);
    }

    @Test
    void aRouteOnAnEmptyStreamSaysSoWithTheDirectoryAndASimilarName() throws Throwable {
        send("stream-log:orders", 0, 1);
        send("stream-log:mail.dead", 0, 1);

        String log = logOf(() -> start(routes -> {
            routes.from("stream-log:order?consumer-name=c").process(collect);
            routes.from("stream-log:orders").process(collect);
            routes.from("stream-log:mail").process(collect);
        }));

        assertThat(log.lines().map(line -> line.substring(line.indexOf("Stream '"))))
                .containsExactlyInAnyOrder(
                        "Stream 'order' in " + data()
                                + " has no messages yet. A stream with a similar name is there: 'orders'.",
                        "Stream 'mail' in " + data() + " has no messages yet.");
    }

    @Test
    void aStreamNotYetWrittenReadsAsEmptyAndIsNotCreated() throws Exception {
        assertThat(replay("stream-log:s?until=end")).isEmpty();
        assertThat(data()).doesNotExist();
    }

    @Test
    void theStartUpLineSaysThatATimeWithoutAZoneIsUtc() throws Throwable {
        assertThat(logOf(() -> replay("stream-log:s?offset=2026-01-30&until=end")))
                .contains("from 2026-01-30T00:00:00Z", "without a zone is UTC");
    }

    @Test
    void anOffsetNotYetWrittenIsWaitedFor() throws Exception {
        String uri = "stream-log:s?offset=3&until=5";
        start(routes -> routes.from(uri).process(collect));
        assertThatThrownBy(() -> endpoint(uri).awaitCompletion(Duration.ofMillis(1)))
                .isInstanceOf(TimeoutException.class);
        send("stream-log:s", 0, 6);

        endpoint(uri).awaitCompletion(PATIENCE);
        assertThat(nextBodies(received.size())).isEqualTo(numbers(3, 5));
    }

    @Test
    void startingACompletedRouteReplaysAgain() throws Exception {
        send("stream-log:s", 0, 3);
        String uri = "stream-log:s?until=end";
        assertThat(replay(uri)).isEqualTo(numbers(0, 3));
        send("stream-log:s", 3, 4);

        context.getRouteController().startRoute(context.getRoutes().get(0).getId());
        endpoint(uri).awaitCompletion(PATIENCE);

        assertThat(nextBodies(received.size())).isEqualTo(numbers(0, 4));
    }

    @Test
    void aReplayThatIsStoppedEarlyIsNotComplete() throws Exception {
        String uri = "stream-log:s?until=5";
        start(routes -> routes.from(uri).routeId("r").process(collect));
        context.getRouteController().stopRoute("r");

        assertThatThrownBy(() -> endpoint(uri).awaitCompletion(PATIENCE))
                .isInstanceOf(StreamLogException.class)
                .hasMessageContaining("stopped before it had completed");
    }

    @Test
    void aConsumerOvertakenByRetentionGoesToTheOldestMessageAndSaysHowManyItMissed() throws Exception {
        send("stream-log:s?segment-messages=5&max-messages=10", 0, 20);
        start(routes -> routes.from("stream-log:s?offset=2").process(collect));

        assertThat(next().getMessage().getHeaders()).containsEntry(OFFSET, 10L).containsEntry(SKIPPED, 8L);
        assertThat(next().getMessage().getHeaders()).containsEntry(OFFSET, 11L).doesNotContainKey(SKIPPED);
    }

    @Test
    void onGapStopStopsTheRouteWithTheCause() {
        send("stream-log:s?segment-messages=5&max-messages=10", 0, 20);

        assertThatThrownBy(() -> replay("stream-log:s?offset=2&until=end&on-gap=stop"))
                .isInstanceOf(GapException.class);
        assertThat(received).isEmpty();
        assertThat(component.streams().consumers()).singleElement().satisfies(view -> {
            assertThat(view.status().state()).isEqualTo(Subscription.State.FAILED);
            assertThat(view.status().failure()).isInstanceOf(GapException.class);
        });
    }

    @Test
    void aDamagedMessageStopsTheConsumerOrIsSkippedButIsNeverDelivered() throws Exception {
        context.start();
        List.of("before", "damaged", "after", "next segment")
                .forEach(body -> template.sendBody("stream-log:s?segment-messages=3", body));
        newContext();
        damage("damaged");

        assertThatThrownBy(() -> replay("stream-log:s?until=end")).isInstanceOf(CorruptStreamException.class);
        assertThat(nextBodies(received.size())).containsExactly("before");
        assertThat(replay("stream-log:s?until=end&on-corruption=skip"))
                .startsWith("before")
                .endsWith("next segment")
                .isSubsetOf("before", "after", "next segment");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            filter.event-type=a, c                          | 0 2 3 5
            filter.event-type=a&filter.even=true            | 0
            filter.Event-Type=a&filter.even=true&filterMatch=any | 0 2 3 4
            offset=-3&filter.event-type=a                   | 3
            """)
    void filtersSelectByHeaderAndThePositionMovesPastTheRest(String query, String expected) throws Exception {
        context.start();
        for (int number = 0; number < 6; number++) {
            template.sendBodyAndHeaders(
                    "stream-log:s",
                    String.valueOf(number),
                    Map.of("event-type", List.of("a", "b", "c").get(number % 3), "even", number % 2 == 0));
        }

        assertThat(replay("stream-log:s?consumer-name=c&until=end&" + query)).isEqualTo(List.of(expected.split(" ")));
        assertThat(position("s", "c")).isEqualTo(6);
    }

    private void damage(String body) throws IOException {
        try (Stream<Path> files = Files.walk(data().resolve("s/00000000000000000000"))) {
            Path queue = files.filter(file -> file.toString().endsWith(".cq4"))
                    .findFirst()
                    .orElseThrow();
            int at = new String(Files.readAllBytes(queue), java.nio.charset.StandardCharsets.ISO_8859_1).indexOf(body);
            try (RandomAccessFile file = new RandomAccessFile(queue.toFile(), "rw")) {
                file.seek(at);
                file.write('X');
            }
        }
    }
}
