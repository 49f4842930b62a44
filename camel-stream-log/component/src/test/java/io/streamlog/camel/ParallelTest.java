package io.streamlog.camel;

import static io.streamlog.camel.StreamLogConstants.ACK;
import static io.streamlog.camel.StreamLogConstants.ATTEMPT;
import static io.streamlog.camel.StreamLogConstants.ID;
import static io.streamlog.camel.StreamLogConstants.KEY;
import static io.streamlog.camel.StreamLogConstants.NAME;
import static io.streamlog.camel.StreamLogConstants.OFFSET;
import static io.streamlog.camel.StreamLogConstants.PARTITION;
import static io.streamlog.camel.StreamLogConstants.SKIPPED;
import static io.streamlog.camel.StreamLogConstants.TIMESTAMP;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.activation.DataHandler;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.apache.camel.attachment.AttachmentMessage;
import org.apache.camel.impl.engine.PooledExchangeFactory;
import org.junit.jupiter.api.Test;

class ParallelTest extends RouteTestSupport {
    private static Acknowledgement handle(Exchange exchange) {
        return exchange.getMessage().getHeader(ACK, Acknowledgement.class);
    }

    private static List<Object> bodiesOfBatch(Exchange batch) {
        List<?> exchanges = batch.getMessage().getBody(List.class);
        return exchanges.stream()
                .map(part -> ((Exchange) part).getMessage().getBody())
                .toList();
    }

    @Test
    void withFiveInFlightAndThreeAcknowledgedARestartResumesAtTheFourth() throws Exception {
        send("stream-log:s", 0, 5);
        start(routes -> routes.from("stream-log:s?consumer-name=c&ack=manual").process(collect));
        List<Exchange> five = List.of(next(), next(), next(), next(), next());
        Stream.of(2, 0, 4, 1).forEach(index -> handle(five.get(index)).ack());

        context.stop();
        assertThat(context.getShutdownStrategy().isTimeoutOccurred()).isFalse();
        handle(five.get(3)).ack();
        newContext();

        assertThat(replay("stream-log:s?consumer-name=c&until=end")).containsExactly(3, 4);
    }

    @Test
    void aStopWaitsForAnAckThatIsOnItsWay() throws Exception {
        send("stream-log:s", 0, 1);
        start(routes -> routes.from("stream-log:s?consumer-name=c&ack=manual")
                .routeId("r")
                .process(collect));
        Exchange exchange = next();
        CompletableFuture<Void> acked = CompletableFuture.runAsync(() -> {
            eventually(() ->
                    assertThat(component.streams().shutdown().isStopping("r")).isTrue());
            handle(exchange).ack();
        });

        context.getRouteController().stopRoute("r");

        acked.get();
        assertThat(position("s", "c")).isEqualTo(1);
    }

    @Test
    void maxInFlightHoldsBackAndANackBringsTheMessageAgain() throws Exception {
        send("stream-log:s", 0, 3);
        start(routes -> routes.from("stream-log:s?ack=manual&max-in-flight=1&retry-delay=1ms")
                .process(collect));

        handle(next()).nack(new IOException("later"));
        Exchange again = next();
        assertThat(again.getMessage().getHeaders()).containsEntry(OFFSET, 0L).containsEntry(ATTEMPT, 2);
        assertThat(received).isEmpty();
        handle(again).ack();
        handle(next()).ack();
        Exchange last = next();
        handle(last).ack();
        assertThat(last.getMessage().getBody()).isEqualTo(2);
    }

    @Test
    void aMessageThatRetentionDeletesWhileItAwaitsItsAckBecomesAGap() throws Exception {
        start(routes -> routes.from("stream-log:s?ack=manual&max-in-flight=1").process(collect));
        send("stream-log:s?segment-messages=1&max-messages=1", 0, 1);
        assertThat(nextBodies(1)).containsExactly(0);
        send("stream-log:s", 1, 2);

        Exchange after = next();
        handle(after).ack();
        assertThat(after.getMessage().getHeaders()).containsEntry(OFFSET, 1L).containsEntry(SKIPPED, 1L);
    }

    @Test
    void concurrentConsumersRunInParallelAndKeepEachKeyInOrderThroughFailures() throws Exception {
        context.start();
        IntStream.range(0, 400)
                .forEach(number -> template.sendBodyAndHeader("stream-log:s", number, KEY, "k" + number % 4));
        CyclicBarrier together = new CyclicBarrier(4);
        String uri = "stream-log:s?consumer-name=c&concurrent-consumers=4&until=end&retry-delay=1ms";
        start(routes -> routes.from(uri)
                .process(exchange -> {
                    int number = exchange.getMessage().getBody(int.class);
                    if (number < 4) {
                        together.await(PATIENCE.toSeconds(), TimeUnit.SECONDS);
                    } else if (number % 37 == 0 && exchange.getMessage().getHeader(ATTEMPT) == null) {
                        throw new IOException("once");
                    }
                })
                .threads(3)
                .process(collect));
        endpoint(uri).awaitCompletion(PATIENCE);

        Map<Object, List<Integer>> byKey = received.stream()
                .map(Exchange::getMessage)
                .collect(Collectors.groupingBy(
                        message -> message.getHeader(KEY),
                        Collectors.mapping(message -> message.getBody(int.class), Collectors.toList())));
        assertThat(byKey)
                .hasSize(4)
                .allSatisfy((key, bodies) -> assertThat(bodies).hasSize(100).isSorted());
        assertThat(position("s", "c")).isEqualTo(400);
    }

    @Test
    void aRouteThatGoesAsynchronousStaysInOrder() throws Exception {
        send("stream-log:s", 0, 200);
        String uri = "stream-log:s?until=end";
        start(routes -> routes.from(uri).threads(4).process(collect));
        endpoint(uri).awaitCompletion(PATIENCE);

        assertThat(nextBodies(received.size())).isEqualTo(numbers(0, 200));
    }

    @Test
    void batchesAreListsOfExchangesAndOneThatTimesOutSkipsNothing() throws Exception {
        send("stream-log:s", 0, 5);
        start(routes -> routes.from("stream-log:s?consumer-name=c&batch-size=3&batch-timeout=100ms")
                .process(collect));

        assertThat(bodiesOfBatch(next())).containsExactly(0, 1, 2);
        Exchange partial = next();
        assertThat(bodiesOfBatch(partial)).containsExactly(3, 4);
        assertThat(partial.getMessage().getHeaders()).containsEntry(OFFSET, 3L).containsEntry(NAME, "s");
        send("stream-log:s", 5, 6);
        assertThat(bodiesOfBatch(next())).containsExactly(5);
        awaitPosition("s", "c", 6);
    }

    @Test
    void aBatchIsRetriedAsAWhole() throws Exception {
        send("stream-log:s", 0, 2);
        start(routes -> routes.from("stream-log:s?batch-size=2&batch-timeout=1h&ack=manual&retry-delay=1ms")
                .process(collect));

        handle(next()).nack(new IOException("later"));
        Exchange again = next();
        handle(again).ack();
        assertThat(bodiesOfBatch(again)).containsExactly(0, 1);
        assertThat(again.getMessage().getHeader(ATTEMPT)).isEqualTo(2);
    }

    @Test
    void stoppingInMidBatchSkipsNothing() throws Exception {
        send("stream-log:s", 0, 5);
        start(routes -> routes.from("stream-log:s?consumer-name=c&batch-size=3&batch-timeout=1h")
                .process(collect));
        assertThat(bodiesOfBatch(next())).containsExactly(0, 1, 2);
        newContext();

        assertThat(replay("stream-log:s?consumer-name=c&until=end")).containsExactly(3, 4);
    }

    @Test
    void pooledExchangesAreReusedAndCarryNothingOver() throws Exception {
        context.start();
        template.send("stream-log:s", first -> {
            first.getMessage().setBody(new byte[1]);
            first.getMessage().setHeaders(Map.of("only", "first", KEY, "k", Exchange.CHARSET_NAME, "UTF-16"));
            first.getMessage(AttachmentMessage.class).addAttachment("a", new DataHandler("text", "text/plain"));
        });
        send("stream-log:s", 1, 50);
        newContext();
        context.getCamelContextExtension().setExchangeFactory(new PooledExchangeFactory());
        Set<Exchange> instances = Collections.newSetFromMap(new java.util.IdentityHashMap<>());
        String uri = "stream-log:s?until=end";
        start(routes -> routes.from(uri).process(instances::add).process(collect));
        endpoint(uri).awaitCompletion(PATIENCE);

        assertThat(instances).hasSize(1);
        assertThat(next().getMessage().getHeaders()).containsKeys("only", KEY);
        Exchange second = next();
        assertThat(second.getMessage().getHeaders()).containsOnlyKeys(ID, PARTITION, OFFSET, TIMESTAMP, NAME);
        assertThat(second.getProperty(Exchange.CHARSET_NAME)).isNull();
        assertThat(second.getMessage(AttachmentMessage.class).hasAttachments()).isFalse();
        assertThat(nextBodies(received.size())).isEqualTo(numbers(2, 50));
    }
}
