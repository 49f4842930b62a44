package io.streamlog.camel;

import static io.streamlog.camel.StreamLogConstants.DUPLICATE;
import static io.streamlog.camel.StreamLogConstants.ID;
import static io.streamlog.camel.StreamLogConstants.KEY;
import static io.streamlog.camel.StreamLogConstants.OFFSET;
import static io.streamlog.camel.StreamLogConstants.TIMESTAMP;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.Attachment;
import io.streamlog.StoredMessage;
import io.streamlog.StreamFullException;
import jakarta.activation.DataHandler;
import jakarta.mail.util.ByteArrayDataSource;
import java.io.ByteArrayInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.attachment.AttachmentMessage;
import org.apache.camel.builder.AggregationStrategies;
import org.apache.camel.support.DefaultExchange;
import org.apache.camel.support.DefaultMessage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExactlyOnceTest extends RouteTestSupport {
    private static final String DEDUP = "stream-log:b?dedup-header=Order-Id";
    private static final String BATCH = DEDUP + "&batch=true";
    private static final String RELAY = "stream-log:b?dedup-header=CamelStreamLogId";

    @Test
    void aRepeatedIdStoresNothingAndReportsTheFirstSendWhateverItsTypeOrTheHeadersCase() {
        send("stream-log:b", 0, 1);
        assertThat(answer(DEDUP, "first", Map.of("Order-Id", "42"))).containsEntry(DUPLICATE, false);
        clock.advance(Duration.ofSeconds(5));

        for (Object same : List.of("42", 42, 42L, "42".getBytes(UTF_8), List.of("42"))) {
            assertThat(answer(DEDUP, "again", Map.of("ORDER-ID", same)))
                    .containsEntry(DUPLICATE, true)
                    .containsEntry(OFFSET, 1L)
                    .containsEntry(TIMESTAMP, BEGINNING.toEpochMilli());
        }
        assertThat(bodies()).containsExactly(0, "first");
    }

    @Test
    void aMissingOrBlankIdIsStoredEachTimeAndAnUnusableOneIsRefused() {
        for (int round = 0; round < 2; round++) {
            assertThat(answer(DEDUP, "none", Map.of())).containsEntry(DUPLICATE, false);
            assertThat(answer(DEDUP, "blank", Map.of("Order-Id", " "))).containsEntry(DUPLICATE, false);
        }
        assertThat(request(DEDUP, "two", Map.of("Order-Id", List.of("a", "b"))).getException())
                .hasMessageContaining("The dedup-header 'Order-Id' holds 2 values");
        assertThat(request(DEDUP, "odd", Map.of("Order-Id", new Object())).getException())
                .hasMessageContaining("holds a java.lang.Object");
        assertThat(bodies()).containsExactly("none", "blank", "none", "blank");
    }

    @Test
    void aMisspeltDedupHeaderIsWarnedOfOnceForEachProducer() throws Throwable {
        String log = logOf(() -> {
            for (int round = 0; round < 2; round++) {
                answer(DEDUP, "a", Map.of("OrderId", 1));
                answer(BATCH, List.of("b"), Map.of("OrderId", 2));
            }
        });

        assertThat(log.lines())
                .hasSize(2)
                .allMatch(line -> line.contains("stream 'b' has no value in its dedup-header 'Order-Id'"));
        assertThat(bodies()).containsExactly("a", "b", "a", "b");
    }

    @ParameterizedTest
    @ValueSource(strings = {DEDUP, BATCH})
    void partsOfASplitThatShareTheSendersIdAreWarnedOfButARerunIsNot(String uri) throws Throwable {
        start(routes -> routes.from("direct:rows")
                .split(routes.body())
                .setHeader("Order-Id", routes.body())
                .setBody(row -> List.of(row.getMessage().getBody()))
                .to(uri, uri));

        assertThat(logOf(() -> {
                    answer("direct:rows", List.of("Aa", "BB"), Map.of());
                    answer("direct:rows", List.of("Aa", "BB"), Map.of());
                    answer("direct:rows", List.of("c", "BB", "Aa"), Map.of());
                }))
                .isEmpty();
        String log = logOf(() -> answer("direct:rows", List.of("d", "e", "d", "d"), Map.of()));

        // Once for each of the route's two producers.
        assertThat(log.lines())
                .hasSize(2)
                .allSatisfy(line -> assertThat(line)
                        .contains("dropped a part of a split", "'Order-Id'", "batch=true", "CamelSplitIndex"));
        assertThat(bodies()).hasSize(5);
    }

    @Test
    void whatAnEarlierHopSaidMisleadsNobody() throws Exception {
        Map<String, Object> stale = Map.of(DUPLICATE, true, ID, "earlier");

        assertThat(answer("stream-log:b?keep-headers=Camel*", "a", stale)).doesNotContainKey(DUPLICATE);
        assertThat(request(DEDUP, new Object(), stale).getMessage().getHeaders())
                .doesNotContainKey(DUPLICATE);

        start(routes -> routes.from("stream-log:b").process(collect));
        assertThat(next().getMessage().getHeaders())
                .containsEntry(ID, stored("b").get(0).id())
                .doesNotContainKey(DUPLICATE);
    }

    @Test
    void aRelayThatStartsAgainFromTheBeginningAddsOnlyWhatIsNewHoweverItIsBatched() throws Exception {
        send("stream-log:a", 0, 3);
        relay("stream-log:a?until=end", RELAY);
        send("stream-log:a", 3, 6);
        relay("stream-log:a?until=end&batch-size=4", RELAY + "&batch=true");
        send("stream-log:a", 6, 9);
        relay("stream-log:a?until=end&batch-size=7", RELAY + "&batch=true");
        relay("stream-log:a?until=end", RELAY);

        assertThat(bodies()).isEqualTo(numbers(0, 9));
    }

    @Test
    void aRelayWhoseMessagesHaveNoIdIsWarnedOf() throws Throwable {
        send("stream-log:a", 0, 4);

        String log = logOf(() -> relay("stream-log:a?until=end&batch-size=2&batch-body=bodies", RELAY + "&batch=true"));

        assertThat(log).containsOnlyOnce("A message for stream 'b' has no CamelStreamLogId");
        assertThat(bodies()).isEqualTo(numbers(0, 4));
    }

    @Test
    void aRelayedMessageIsFlushedBeforeItsRouteGoesOnUnlessTheEndpointStatesSync() throws Exception {
        component.setSyncInterval("1h");
        send("stream-log:a", 0, 1);
        Map<String, Long> flushes = new ConcurrentHashMap<>();
        start(routes -> routes.from("stream-log:a")
                .to("stream-log:stated?dedup-header=CamelStreamLogId&sync=interval", "stream-log:plain", RELAY)
                .setHeader("own", routes.header(ID))
                .removeHeaders("Camel*")
                .to("stream-log:own?dedup-header=own")
                .process(any ->
                        Stream.of("stated", "plain", "b", "own").forEach(name -> flushes.put(name, flushesOf(name))))
                .process(collect));
        next();
        answer("stream-log:direct?dedup-header=own", "a", Map.of("own", 1));

        assertThat(flushes).isEqualTo(Map.of("stated", 0L, "plain", 0L, "b", 1L, "own", 1L));
        assertThat(flushesOf("direct")).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"twice", "loop", "multicast", "recipients", "batches"})
    void aSecondMessageWithTheSameIdFailsEveryDeliveryAndEveryRedelivery(String route) throws Exception {
        send("stream-log:a", 0, 1);
        AtomicInteger counter = new AtomicInteger();
        start(routes -> {
            routes.onException(IllegalArgumentException.class)
                    .maximumRedeliveries(1)
                    .redeliveryDelay(0)
                    .process(collect);
            routes.from("direct:one")
                    .setBody(any -> counter.getAndIncrement() % 2)
                    .to(RELAY);
            routes.from("direct:twice").to("direct:one", "direct:one");
            routes.from("direct:loop").loop(2).copy().to("direct:one");
            routes.from("direct:multicast").multicast().parallelProcessing().to("direct:one", "direct:one");
            routes.from("direct:recipients").recipientList(routes.constant("direct:one,direct:one"));
            routes.from("direct:batches")
                    .loop(2)
                    .setBody(any -> List.of(counter.getAndIncrement() % 2))
                    .to(RELAY + "&batch=true");
            routes.from("stream-log:a?retry-delay=1ms").to("direct:" + route);
        });

        for (int attempt = 1; attempt <= 2; attempt++) {
            eventually(() -> {
                clock.advance(Duration.ofSeconds(1));
                assertThat(received).isNotEmpty();
            });
            assertThat(next().getProperty(Exchange.EXCEPTION_CAUGHT, Exception.class))
                    .hasMessageContaining("Two different messages for stream 'b' share the CamelStreamLogId");
        }
    }

    @Test
    void aRepeatOfTheSameMessageOrASendToAnotherStreamIsNoConflict() throws Throwable {
        send("stream-log:a", 0, 2);
        String log = logOf(() -> {
            start(routes -> routes.from("stream-log:a")
                    .to(RELAY, RELAY)
                    .setBody(routes.constant("other"))
                    .to("stream-log:c?dedup-header=CamelStreamLogId")
                    .process(collect));
            nextBodies(2);
        });

        assertThat(bodies()).containsExactly(0, 1);
        assertThat(log).doesNotContain("WARN");
    }

    @Test
    void twoRoutesOrAnAggregateThatShareAnIdAreWarnedOf() throws Throwable {
        send("stream-log:a", 0, 2);
        String log = logOf(() -> {
            start(routes -> {
                routes.from("stream-log:a?consumer-name=one").to(RELAY).process(collect);
                routes.from("stream-log:a?consumer-name=two")
                        .aggregate(routes.constant(1), AggregationStrategies.string("+"))
                        .completionSize(2)
                        .to(RELAY)
                        .process(collect);
            });
            nextBodies(3);
        });

        assertThat(log)
                .containsOnlyOnce("took a message for a duplicate of a different one")
                .containsOnlyOnce("An aggregate for stream 'b'");
    }

    @Test
    void thePartsOfASplitAreRefusedRatherThanDroppedAndBothRemediesWork() throws Exception {
        start(routes -> {
            routes.from("direct:shared").split(routes.body()).to(RELAY);
            routes.from("direct:numbered")
                    .split(routes.body())
                    .setHeader(
                            "Order-Id", routes.simple("${header.CamelStreamLogId}-${exchangeProperty.CamelSplitIndex}"))
                    .to(DEDUP);
            routes.from("direct:joined")
                    .split(routes.body(), AggregationStrategies.string("+"))
                    .log("part")
                    .end()
                    .to(RELAY);
        });

        assertThat(request("direct:shared", List.of("x", "y"), Map.of(ID, "m1")).getException())
                .hasMessageContainingAll("The parts of a split share", "batch=true");
        for (int round = 0; round < 2; round++) {
            answer("direct:numbered", List.of("a", "b"), Map.of(ID, "m2"));
            answer(RELAY + "&batch=true", List.of("c", "d"), Map.of(ID, "m3"));
            answer("direct:joined", List.of("e", "f"), Map.of(ID, "m4"));
        }
        assertThat(bodies()).containsExactly("a", "b", "c", "d", "e+f");
    }

    @Test
    void plainBodiesShareTheHeadersAndKeyWhileMessagesAndExchangesBringTheirOwn() {
        send("stream-log:b", 0, 1);
        Exchange exchange = new DefaultExchange(context);
        exchange.setMessage(message("exchange", Map.of(KEY, "e")));
        List<Object> elements = Arrays.asList("plain", null, message("message", Map.of("own", 1)), exchange);

        assertThat(answer(BATCH, elements, Map.of(KEY, "k", "region", "eu"))).containsEntry(OFFSET, 1L);
        answer(BATCH, new String[] {"array"}, Map.of());
        answer(BATCH, new int[] {7}, Map.of());

        assertThat(bodies()).containsExactly(0, "plain", null, "message", "exchange", "array", 7);
        List<StoredMessage> batch = stored("b").subList(1, 5);
        assertThat(batch).map(StoredMessage::key).containsExactly("k", "k", null, "e");
        assertThat(batch)
                .map(StoredMessage::headers)
                .containsExactly(Map.of("region", "eu"), Map.of("region", "eu"), Map.of("own", 1), Map.of());
    }

    @Test
    void eachOfSeveralPlainBodiesIsStoredAsIfItWereSentAlone() {
        byte[] latin = {(byte) 0xE9};
        Map<String, Object> headers = Map.of(KEY, "k", "region", "eu", Exchange.CHARSET_NAME, "ISO-8859-1");
        Supplier<List<Object>> elements = () ->
                Arrays.asList(latin, new byte[300], "a", "b", latin, stream("c"), stream("d"), null, null, 1, 2, latin);
        context.start();

        assertThat(sendWithAttachment(BATCH, elements.get(), headers)).isNull();
        elements.get().forEach(element -> sendWithAttachment("stream-log:alone", element, headers));

        assertThat(partsOf("b")).hasSize(12).usingRecursiveComparison().isEqualTo(partsOf("alone"));
    }

    @Test
    void aNullElementStaysNullInARouteThatReadsFiles() throws Exception {
        Path inbox = Files.createDirectory(temporary.resolve("inbox"));
        Files.writeString(inbox.resolve("rows.txt"), "the whole file");
        start(routes -> routes.from("file:" + inbox + "?initialDelay=0&noop=true")
                .process(file -> file.getMessage().setBody(Arrays.asList("a", null)))
                .to(BATCH)
                .process(collect));
        next();

        assertThat(bodies()).containsExactly("a", null);
    }

    @Test
    void attachmentsGoWithTheMessageThatHasThem() {
        context.start();
        Exchange other = new DefaultExchange(context);
        attach("own", other);

        Exchange sent = template.send(BATCH, exchange -> {
            attach("shared", exchange);
            exchange.getMessage().setBody(List.of("plain", other.getMessage(), message("bare", Map.of())));
        });

        assertThat(sent.getException()).isNull();
        assertThat(stored("b"))
                .map(message ->
                        message.attachments().stream().map(Attachment::name).toList())
                .containsExactly(List.of("shared"), List.of("own"), List.of());
    }

    @Test
    void anIdOnTheExchangeStandsForTheBatchAndOneOnAnElementForThatElement() {
        assertThat(answer(BATCH, List.of("a", "b"), Map.of("Order-Id", "file"))).containsEntry(DUPLICATE, false);
        assertThat(answer(BATCH, List.of("a", "b"), Map.of("Order-Id", "file")))
                .containsEntry(DUPLICATE, true)
                .containsEntry(OFFSET, 0L);

        answer(BATCH, orders("c", "d"), Map.of());
        assertThat(answer(BATCH, orders("d", "e"), Map.of())).containsEntry(DUPLICATE, false);
        assertThat(answer(BATCH, orders("c", "e"), Map.of())).containsEntry(DUPLICATE, true);

        assertThat(bodies()).containsExactly("a", "b", "c", "d", "e");
    }

    @Test
    void anIdThatCamelCopiedBetweenTheBatchAndItsElementsDropsNothing() {
        Map<String, Object> whole = Map.of("Order-Id", "file");
        for (int round = 0; round < 2; round++) {
            answer(BATCH, List.of(message("a", whole), message("b", whole)), whole);
        }
        answer(BATCH, orders("c", "d"), Map.of("Order-Id", "c"));
        answer(BATCH, orders("c", "d", "e"), Map.of("Order-Id", "c"));
        List<Message> parts = List.of(message("x", Map.of(ID, "m")), message("y", Map.of(ID, "m")));

        assertThat(request(RELAY + "&batch=true", parts, Map.of()).getException())
                .hasMessageContaining("Elements of the batch share");
        assertThat(bodies()).containsExactly("a", "b", "c", "d", "e");
    }

    @Test
    void anEmptyBatchStoresNothingAndReportsNoOffset() {
        assertThat(answer(BATCH, List.of(), Map.of(OFFSET, 9L))).isEqualTo(Map.of(DUPLICATE, false));
        assertThat(bodies()).isEmpty();
    }

    @Test
    void aBodyThatIsNoBatchOrHasABadElementStoresNothing() {
        for (Object body : Arrays.asList("a,b", new byte[2], Path.of("a/b"), Map.of("a", 1), null)) {
            assertThat(request(BATCH, body, Map.of()).getException())
                    .hasMessageContaining("With batch=true the body must be an Iterable or an array");
        }
        Iterable<String> endless = () -> Stream.generate(() -> "a").iterator();
        assertThat(request(BATCH, endless, Map.of()).getException()).hasMessageContaining("more than 1,000,000");
        assertThat(request(BATCH, List.of("a", new Object()), Map.of()).getException())
                .hasMessageContainingAll("java.lang.Object", "data-format=jackson");
        assertThat(request(BATCH, List.of("a", message("b", Map.of(KEY, Map.of()))), Map.of())
                        .getException())
                .hasMessageContaining("Element 1 of the batch");
        assertThat(bodies()).isEmpty();
    }

    @Test
    void aDataFormatMarshalsEachElement() throws Exception {
        List<Object> rows = List.of(Map.of("n", 1), message(Map.of("n", 2), Map.of()));

        assertThat(request(BATCH + "&data-format=jackson", rows, Map.of())
                        .getMessage()
                        .getBody())
                .isSameAs(rows);

        assertThat(replay("stream-log:b?until=end&data-format=jackson"))
                .containsExactly(Map.of("n", 1), Map.of("n", 2));
    }

    @Test
    void whatCanBeReadOnlyOnceIsStillThereForARetry() {
        Iterator<Object> once =
                List.of(stream("a"), message(stream("b"), Map.of())).iterator();
        send("stream-log:full?max-messages=2&on-limit=reject", 0, 1);

        Exchange refused = request("stream-log:full?batch=true", (Iterable<Object>) () -> once, Map.of());
        assertThat(refused.getException()).isInstanceOf(StreamFullException.class);
        answer(BATCH, refused.getMessage().getBody(), Map.of());

        assertThat(bodies()).containsExactly("a".getBytes(UTF_8), "b".getBytes(UTF_8));
    }

    @Test
    void aFileOfFiveRowsThatANearlyFullQueueKeepsRefusingDeliversFiveRows() throws Exception {
        Path inbox = Files.createDirectory(temporary.resolve("inbox"));
        Files.writeString(inbox.resolve("rows.txt"), "r1\nr2\nr3\nr4\nr5\n");
        String queue = "stream-log:b?max-messages=6&segment-messages=1&on-limit=reject&delete-consumed=true";
        send(queue, 0, 4);
        AtomicInteger refusals = new AtomicInteger();
        start(routes -> {
            routes.onException(StreamFullException.class)
                    .logExhausted(false)
                    .process(any -> refusals.incrementAndGet());
            routes.from("file:" + inbox + "?initialDelay=0&delay=10")
                    .setBody(file ->
                            file.getMessage().getBody(String.class).lines().toList())
                    .to(queue + "&batch=true");
        });
        eventually(() -> assertThat(refusals).hasValueGreaterThan(3));
        assertThat(bodies()).isEqualTo(numbers(0, 4));

        start(routes -> routes.from("stream-log:b?consumer-name=worker").process(collect));

        assertThat(nextBodies(9)).containsExactly(0, 1, 2, 3, "r1", "r2", "r3", "r4", "r5");
        eventually(() -> assertThat(inbox.resolve("rows.txt")).doesNotExist());
        assertThat(log("b").nextOffset()).isEqualTo(9);
    }

    private void relay(String from, String to) throws Exception {
        restart(routes -> routes.from(from).to(to));
        endpoint(from).awaitCompletion(PATIENCE);
    }

    private long flushesOf(String stream) {
        return log(stream).metrics().flushes();
    }

    private List<Object> bodies() {
        return stored("b").stream().map(StoredMessage::body).toList();
    }

    private Exchange request(String uri, Object body, Map<String, Object> headers) {
        context.start();
        return template.send(uri, exchange -> {
            exchange.getMessage().setBody(body);
            exchange.getMessage().getHeaders().putAll(headers);
        });
    }

    /** Returns the headers after a send that must succeed. */
    private Map<String, Object> answer(String uri, Object body, Map<String, Object> headers) {
        Exchange exchange = request(uri, body, headers);
        assertThat(exchange.getException()).isNull();
        return exchange.getMessage().getHeaders();
    }

    private Message message(Object body, Map<String, Object> headers) {
        Message message = new DefaultMessage(context);
        message.setBody(body);
        message.getHeaders().putAll(headers);
        return message;
    }

    private List<Message> orders(String... ids) {
        List<Message> orders = new ArrayList<>();
        for (String id : ids) {
            orders.add(message(id, Map.of("order-id", id)));
        }
        return orders;
    }

    private Exception sendWithAttachment(String uri, Object body, Map<String, Object> headers) {
        return template.send(uri, exchange -> {
                    attach("shared", exchange);
                    exchange.getMessage().getHeaders().putAll(headers);
                    exchange.getMessage().setBody(body);
                })
                .getException();
    }

    private List<List<Object>> partsOf(String stream) {
        return stored(stream).stream()
                .map(message -> Arrays.asList(
                        message.key(), message.headers(), message.body(), message.charset(), message.attachments()))
                .toList();
    }

    private static void attach(String name, Exchange exchange) {
        exchange.getMessage(AttachmentMessage.class)
                .addAttachment(name, new DataHandler(new ByteArrayDataSource(new byte[1], "image/png")));
    }

    private static Object stream(String text) {
        return new ByteArrayInputStream(text.getBytes(UTF_8));
    }
}
