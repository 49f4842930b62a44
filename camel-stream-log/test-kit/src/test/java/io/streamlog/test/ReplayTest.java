package io.streamlog.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.streamlog.Message;
import io.streamlog.Position;
import io.streamlog.camel.Acknowledgement;
import io.streamlog.camel.StreamLogConstants;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.builder.LambdaRouteBuilder;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.component.mock.InterceptSendToMockEndpointStrategy;
import org.apache.camel.test.junit5.CamelTestSupport;
import org.apache.camel.test.junit5.TestExecutionConfiguration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ReplayTest extends CamelTestSupport {
    @RegisterExtension
    final StreamLogKit streams = new StreamLogKit();

    @Override
    public void configureTest(TestExecutionConfiguration configuration) {
        configuration.withUseRouteBuilder(false);
    }

    @Test
    void aReplayRepeatsAndLeavesTheStoredPositionAlone() throws Exception {
        start(routes -> routes.from("stream-log:in?consumer-name=c&offset=next").to("stream-log:out"));
        streams.seed("in", 0, 1, 2, 3);

        streams.replay("in", 1, 3);
        streams.replay("in", 2, 2);
        streams.replay("in", 1, 2);
        assertThat(streams.bodies("out")).containsExactly(1, 2, 1);

        streams.awaitCaughtUp("in", "c");
        assertThat(streams.bodies("out")).containsExactly(1, 2, 1, 0, 1, 2, 3);
    }

    @Test
    void aReplayReachesEveryRouteOfTheStreamOrTheOneNamed() throws Exception {
        start(routes -> {
            routes.from("stream-log:in").routeId("a").to("stream-log:a");
            routes.from("stream-log:in").routeId("b").to("stream-log:b");
            routes.from("stream-log:in?consumer-name=idle").autoStartup(false).to("stream-log:idle");
        });
        streams.seed("in", 0, 1, 2);

        streams.replay("in", 0, 2);
        streams.replayThrough("b", Position.last(), Position.end());
        streams.replayThrough("a", 1, 2);

        assertThat(streams.bodies("a")).containsExactly(0, 1, 1);
        assertThat(streams.bodies("b")).containsExactly(0, 1, 2);
        assertThat(streams.bodies("idle")).containsExactly(0, 1);
    }

    @Test
    void aReplayKeepsTheRoutesOwnOptionsAndTakesTimes() throws Exception {
        start(routes -> routes.from("stream-log:in?filter.type=click&batch-size=2")
                .setBody(exchange -> exchange.getMessage().getBody(List.class).size())
                .to("stream-log:sizes"));
        Message click = Message.of("c").withHeader("type", "click");
        streams.seed("in", click);
        streams.advance(Duration.ofHours(1));
        Instant incident = streams.now();
        streams.seed("in", click, "no click", click, click);

        streams.replay("in", Position.timestamp(incident), Position.timestamp(incident.plusSeconds(60)));

        assertThat(streams.bodies("sizes")).containsExactly(2, 1);
    }

    @Test
    void aReplayWorksWhenEveryEndpointIsMocked() throws Exception {
        context.getCamelContextExtension().registerEndpointCallback(new InterceptSendToMockEndpointStrategy("*"));
        start(routes -> routes.from("stream-log:in").to("stream-log:out"));
        streams.seed("in", 0, 1);

        streams.replay("in", 1, 2);

        assertThat(getMockEndpoint("mock:stream-log:out").getReceivedCounter()).isEqualTo(1);
    }

    @Test
    void aRouteThatWouldRetryWithoutEndFailsTheReplayWithItsException() throws Exception {
        start(routes -> routes.from("stream-log:in?retry-delay=1h").throwException(new IOException("no invoice")));
        streams.seed("in", 0);

        assertThatThrownBy(() -> streams.replay("in"))
                .isInstanceOf(AssertionError.class)
                .hasRootCauseMessage("no invoice");
    }

    @Test
    void aRouteThatLimitsItsAttemptsGetsThem() throws Exception {
        AtomicInteger attempts = new AtomicInteger();
        start(routes -> routes.from("stream-log:in?max-attempts=3&retry-delay=1ms")
                .validate(exchange -> attempts.incrementAndGet() == 3)
                .to("stream-log:out"));
        streams.seed("in", 0);

        streams.replay("in");

        assertThat(streams.bodies("out")).containsExactly(0);
    }

    @Test
    void aRouteThatNeverFinishesTimesOut() throws Exception {
        Queue<Acknowledgement> unacknowledged = new ConcurrentLinkedQueue<>();
        start(routes -> routes.from("stream-log:in?consumer-name=c&ack=manual")
                .process(exchange -> unacknowledged.add(
                        exchange.getMessage().getHeader(StreamLogConstants.ACK, Acknowledgement.class))));
        streams.timeout(Duration.ofMillis(200)).seed("in", 0);

        assertThatThrownBy(() -> streams.awaitCaughtUp("in", "c"))
                .hasMessage("Consumer 'c' of stream 'in' is at offset 0 of 1 after 200 milliseconds.")
                .hasNoCause();
        assertThatThrownBy(() -> streams.awaitCaughtUp("in", "typo"))
                .hasMessageContaining("is not among its consumers [c]");
        // Or the stop would wait for it.
        await().atMost(Duration.ofMinutes(1))
                .until(unacknowledged::poll, Objects::nonNull)
                .ack();
    }

    @Test
    void aTimeoutOnAFailingRouteHasItsExceptionAsTheCause() throws Exception {
        IOException down = new IOException("down");
        start(routes -> {
            routes.from("stream-log:in?consumer-name=other&retry-delay=1h").throwException(new IOException("other"));
            routes.from("stream-log:in?consumer-name=c&max-attempts=2&retry-delay=1h")
                    .routeId("failing")
                    .throwException(down);
        });
        streams.timeout(Duration.ofMillis(200)).seed("in", 0);

        // Repeated, because on a busy machine the time can be up before the route has failed.
        await().atMost(Duration.ofMinutes(1))
                .pollInSameThread()
                .untilAsserted(() -> assertThatThrownBy(() -> streams.awaitCaughtUp("in", "c"))
                        .hasMessage("Consumer 'c' of stream 'in' is at offset 0 of 1 after 200 milliseconds."
                                + " It is failing with java.io.IOException: down")
                        .cause()
                        .isSameAs(down));
        await().atMost(Duration.ofMinutes(1))
                .pollInSameThread()
                .untilAsserted(() -> assertThatThrownBy(() -> streams.replayThrough("failing", 0, 1))
                        .hasMessageContaining("did not finish within 200 milliseconds. It is failing with")
                        .cause()
                        .isSameAs(down));
    }

    @Test
    void aConsumerThatStopsFailsTheCatchUpWithItsException() throws Exception {
        start(routes -> routes.from("stream-log:in?consumer-name=c&on-error=stop")
                .throwException(new IOException("no invoice")));
        streams.seed("in", 0);

        assertThatThrownBy(() -> streams.awaitCaughtUp("in", "c"))
                .isInstanceOf(AssertionError.class)
                .hasRootCauseMessage("no invoice");
    }

    @Test
    void aRangeOrRouteThatIsNotThereIsRefusedAtOnce() throws Exception {
        start(routes -> routes.from("stream-log:in").routeId("reader").to("stream-log:out"));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> streams.replay("in", 0, 1))
                .withMessageContaining("holds nothing");
        streams.seed("in", 0, 1);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> streams.replay("in", 1, 3))
                .withMessage("Cannot replay offsets 1 until 3: stream 'in' holds offsets 0 until 2.");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> streams.replay("in", 2, 1))
                .withMessageContaining("ends before it starts");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> streams.replay("inn"))
                .withMessageContaining("'reader' from 'in'");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> streams.replayThrough("writer", Position.first(), Position.end()))
                .withMessageContaining("'reader' from 'in'");
    }

    private void start(LambdaRouteBuilder routes) throws Exception {
        RouteBuilder.addRoutes(context, routes);
        context.start();
    }
}
