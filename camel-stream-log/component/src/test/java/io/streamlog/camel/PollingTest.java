package io.streamlog.camel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import org.apache.camel.DynamicPollingConsumer;
import org.apache.camel.Exchange;
import org.junit.jupiter.api.Test;

class PollingTest extends RouteTestSupport {
    private static final String NAMED = "stream-log:s?consumer-name=c&retry-delay=1ms";

    @Test
    void eachPollTakesOneMessageAndAStopLosesNone() throws Exception {
        send("stream-log:s", 0, 4);
        assertThat(consumer.receiveBodyNoWait(NAMED)).isEqualTo(0);
        assertThat(consumer.receiveBody(NAMED)).isEqualTo(1);
        assertThat(consumer.receive(NAMED, PATIENCE.toMillis()).getMessage().getBody())
                .isEqualTo(2);
        newContext();

        assertThat(replay(NAMED + "&until=end")).containsExactly(2, 3);
    }

    @Test
    void aTemplatesExchangesAreAcknowledgedByDoneUoW() {
        send("stream-log:s", 0, 2);
        Exchange first = consumer.receive(NAMED);
        Exchange second = consumer.receive(NAMED);
        consumer.doneUoW(second);
        assertThat(position("s", "c")).isZero();

        consumer.doneUoW(first);
        assertThat(position("s", "c")).isEqualTo(2);
    }

    @Test
    void aPollReturnsNothingWhenTheTimeIsUpOrTheRangeIsRead() {
        send("stream-log:s", 0, 1);

        assertThat(consumer.receive("stream-log:s?offset=next", 20)).isNull();
        assertThat(consumer.receiveBody("stream-log:s?until=end")).isEqualTo(0);
        assertThat(consumer.receive("stream-log:s?until=end")).isNull();
    }

    @Test
    void pollEnrichAcknowledgesTheMessageWithThePollingExchange() throws Exception {
        send("stream-log:s", 0, 2);
        start(routes -> {
            routes.from("direct:fail").pollEnrich(NAMED, PATIENCE.toMillis()).throwException(new IOException());
            routes.from("direct:badMerge").pollEnrich(NAMED, PATIENCE.toMillis(), (polling, polled) -> {
                throw new IllegalStateException();
            });
            routes.from("direct:take").pollEnrich(NAMED, PATIENCE.toMillis());
        });

        assertThatThrownBy(() -> template.sendBody("direct:fail", "")).hasCauseInstanceOf(IOException.class);
        assertThatThrownBy(() -> template.sendBody("direct:badMerge", ""))
                .hasRootCauseInstanceOf(IllegalStateException.class);
        assertThat(position("s", "c")).isZero();

        assertThat(template.requestBody("direct:take", "")).isEqualTo(0);
        assertThat(consumer.receiveBody(NAMED)).isEqualTo(1);
        assertThat(position("s", "c")).isEqualTo(2);
    }

    @Test
    void aWaitingPollDoesNotHoldUpAStop() throws Exception {
        start(routes -> routes.from("direct:take").routeId("r").process(collect).pollEnrich(NAMED));
        CompletableFuture<Exchange> waiting = template.asyncSend("direct:take", exchange -> {});
        next();

        context.getRouteController().stopRoute("r");

        assertThat(waiting.get().getException()).hasRootCauseInstanceOf(RejectedExecutionException.class);
        assertThat(context.getShutdownStrategy().isTimeoutOccurred()).isFalse();
    }

    @Test
    void aPollRefusesBatches() {
        context.start();
        assertThatThrownBy(() -> consumer.receiveNoWait("stream-log:s?batch-size=5"))
                .hasStackTraceContaining("A poll takes one message, so it cannot use batch-size");
    }

    @Test
    void browsingShowsWhatAConsumerWouldReceiveAndMovesNothing() throws Exception {
        context.start();
        assertThat(endpoint(NAMED).getExchanges()).isEmpty();
        send("stream-log:s", 0, 150);
        replay(NAMED + "&until=147");

        assertThat(endpoint("stream-log:s").getExchanges()).hasSize(100);
        assertThat(bodies(endpoint("stream-log:s?offset=5&browse-limit=2").getExchanges()))
                .containsExactly(5, 6);
        assertThat(bodies(endpoint(NAMED).getExchanges())).containsExactly(147, 148, 149);
        java.util.function.Predicate<Exchange> late =
                exchange -> exchange.getMessage().getBody(int.class) > 120;
        assertThat(bodies(endpoint("stream-log:s").getExchanges(2, late))).containsExactly(121, 122);
        assertThat(endpoint(NAMED).getBrowseStatus(10).firstTimestamp()).isEqualTo(BEGINNING.toEpochMilli());
        assertThat(position("s", "c")).isEqualTo(147);
    }

    @Test
    void aPollingConsumerThatIsEvictedBeforeItsExchangeIsDoneStillAcknowledgesTheMessage() throws Exception {
        send("stream-log:s", 0, 2);
        start(routes -> routes.from("direct:take").process(exchange -> {
            DynamicPollingConsumer polling =
                    (DynamicPollingConsumer) endpoint(NAMED).createPollingConsumer();
            polling.start();
            exchange.getMessage()
                    .setBody(polling.receive(exchange, PATIENCE.toMillis())
                            .getMessage()
                            .getBody());
            polling.stop();
        }));

        assertThat(template.requestBody("direct:take", "")).isEqualTo(0);
        assertThat(template.requestBody("direct:take", "")).isEqualTo(1);
        assertThat(position("s", "c")).isEqualTo(2);
    }

    private static List<Object> bodies(List<Exchange> exchanges) {
        return exchanges.stream()
                .map(exchange -> exchange.getMessage().getBody())
                .toList();
    }
}
