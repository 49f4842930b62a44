package io.streamlog.camel;

import static io.streamlog.camel.StreamLogConstants.ATTEMPT;
import static io.streamlog.camel.StreamLogConstants.OFFSET;
import static io.streamlog.camel.StreamLogConstants.SKIPPED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.StoredMessage;
import io.streamlog.StreamLogException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.ServiceStatus;
import org.apache.camel.builder.LambdaRouteBuilder;
import org.apache.camel.impl.engine.PooledExchangeFactory;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.support.ProcessorEndpoint;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FailuresTest extends RouteTestSupport {
    private static final String QUICK = "stream-log:s?consumer-name=c&until=end&retry-delay=1ms";

    private final IllegalStateException failure = new IllegalStateException("out of order");
    private final Processor failOnOne = exchange -> {
        if (exchange.getMessage().getBody().equals(1)) {
            throw failure;
        }
    };

    @BeforeEach
    void sendThree() {
        send("stream-log:s", 0, 3);
    }

    @Test
    void aFailedMessageIsRetriedBeforeTheNextAndCarriesItsAttempt() throws Exception {
        start(routes -> routes.from(QUICK)
                .process(collect)
                .filter(routes.header(ATTEMPT).isNotEqualTo(3))
                .process(failOnOne));
        endpoint(QUICK).awaitCompletion(PATIENCE);

        assertThat(received)
                .extracting(exchange -> exchange.getMessage().getBody() + "/"
                        + exchange.getMessage().getHeader(ATTEMPT))
                .containsExactly("0/null", "1/null", "1/2", "1/3", "2/null");
    }

    @Test
    void onErrorSkipMovesOn() throws Exception {
        String uri = QUICK + "&on-error=skip";
        start(routes -> routes.from(uri).process(collect).process(failOnOne));
        endpoint(uri).awaitCompletion(PATIENCE);

        assertThat(nextBodies(received.size())).containsExactly(0, 1, 2);
        assertThat(position("s", "c")).isEqualTo(3);
    }

    @Test
    void onErrorSkipUsesUpMaxAttemptsFirst() throws Exception {
        String uri = QUICK + "&on-error=skip&max-attempts=5";
        start(routes -> routes.from(uri).process(collect).process(failOnOne));
        endpoint(uri).awaitCompletion(PATIENCE);

        assertThat(nextBodies(received.size())).containsExactly(0, 1, 1, 1, 1, 1, 2);
    }

    @ParameterizedTest
    @CsvSource({"on-error=stop, 2", "on-error=stop&max-attempts=3, 4", "max-attempts=3, 4"})
    void aConsumerThatGivesUpStopsItsRouteAndHoldsThePosition(String option, int deliveries) throws Exception {
        String uri = QUICK + "&" + option;
        start(routes -> routes.from(uri).routeId("r").process(collect).process(failOnOne));

        assertThatThrownBy(() -> endpoint(uri).awaitCompletion(PATIENCE))
                .isInstanceOf(StreamLogException.class)
                .hasCause(failure);
        assertThat(received).hasSize(deliveries);
        assertThat(status("r")).isEqualTo(ServiceStatus.Stopped);
        assertThat(position("s", "c")).isEqualTo(1);

        assertThat(component.streams().consumers()).hasSize(1);
        context.removeRoute("r");
        assertThat(component.streams().consumers()).isEmpty();
    }

    @Test
    void aRollbackOnlyExchangeIsUnacknowledged() throws Exception {
        assertStopsAtOne(uri ->
                routes -> routes.from(uri).filter(routes.body().isEqualTo(1)).markRollbackOnly());
    }

    @Test
    void markRollbackOnlyLastOutsideATransactionIsAFailure() throws Exception {
        assertStopsAtOne(uri ->
                routes -> routes.from(uri).filter(routes.body().isEqualTo(1)).markRollbackOnlyLast());
    }

    @Test
    void anErrorFailsTheExchange() throws Exception {
        assertStopsAtOne(uri ->
                routes -> routes.from(uri).filter(routes.body().isEqualTo(1)).process(exchange -> {
                    throw new StackOverflowError();
                }));
    }

    @ParameterizedTest
    @ValueSource(strings = {"multicast", "enrich", "recipientList", "loop", "split"})
    void anErrorInACopyOfTheExchangeFailsItToo(String step) throws Exception {
        assertStopsAtOne(uri -> routes -> {
            routes.from("direct:step").process(FailuresTest::throwErrorOnOne);
            RouteDefinition route = routes.from(uri);
            switch (step) {
                case "multicast" -> route.multicast().to("direct:step");
                case "enrich" -> route.enrich("direct:step");
                case "recipientList" -> route.recipientList(routes.constant("direct:step"));
                case "loop" -> route.loop(1).copy().to("direct:step");
                default -> route.split(routes.body()).to("direct:step");
            }
        });
    }

    @Test
    void aManualAckAfterAnErrorInACopyDoesNotCount() throws Exception {
        assertStopsAtOne(
                "&ack=manual&max-in-flight=1",
                uri -> routes -> routes.from(uri)
                        .multicast()
                        .process(FailuresTest::throwErrorOnOne)
                        .end()
                        .process(exchange -> exchange.getMessage()
                                .getHeader(StreamLogConstants.ACK, Acknowledgement.class)
                                .ack()));
    }

    @Test
    void aLateManualAckIgnoresTheErrorOfTheNextMessageInAPooledExchange() throws Exception {
        newContext();
        context.getCamelContextExtension().setExchangeFactory(new PooledExchangeFactory());
        String uri = QUICK + "&ack=manual&max-in-flight=3";
        List<Acknowledgement> handles = new CopyOnWriteArrayList<>();
        start(routes -> routes.from(uri)
                .process(collect)
                .process(exchange ->
                        handles.add(exchange.getMessage().getHeader(StreamLogConstants.ACK, Acknowledgement.class)))
                .filter(exchange -> handles.size() > 1)
                .multicast()
                .process(exchange -> {
                    if (handles.size() == 2) {
                        throwErrorOnOne(exchange);
                    }
                })
                .end()
                .process(exchange -> handles.forEach(Acknowledgement::ack)));
        endpoint(uri).awaitCompletion(PATIENCE);

        assertThat(nextBodies(received.size())).containsExactlyInAnyOrder(0, 1, 1, 2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anErrorInACopyLeavesAPolledMessageUnacknowledged(boolean manual) throws Exception {
        send("stream-log:polled", 1, 2);
        assertStopsAtOne(uri -> routes -> routes.from(uri)
                .filter(routes.body().isEqualTo(1))
                .pollEnrich(
                        "stream-log:polled?consumer-name=p&retry-delay=1ms" + (manual ? "&ack=manual" : ""),
                        PATIENCE.toMillis())
                .multicast()
                .process(FailuresTest::throwErrorOnOne)
                .end()
                .filter(routes.header(StreamLogConstants.ACK).isNotNull())
                .process(exchange -> exchange.getMessage()
                        .getHeader(StreamLogConstants.ACK, Acknowledgement.class)
                        .ack()));

        assertThat(position("polled", "p")).isZero();
    }

    @ParameterizedTest
    @CsvSource({"direct:dead, false", "direct:dead, true", "sync, false", "sync, true"})
    void anErrorInADeadLetterSendFailsTheExchange(String channel, boolean errorInRoute) throws Exception {
        assertStopsAtOne(uri -> routes -> {
            Processor error = FailuresTest::throwErrorOnOne;
            context.addEndpoint("sync", new ProcessorEndpoint("sync", context, error));
            routes.errorHandler(routes.deadLetterChannel(channel));
            routes.from("direct:dead").errorHandler(routes.noErrorHandler()).process(error);
            routes.from("direct:step").errorHandler(routes.noErrorHandler()).process(errorInRoute ? error : failOnOne);
            routes.from(uri).to("direct:step");
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"deadLetter", "doCatch"})
    void anErrorThatTheRouteHandlesIsAcknowledged(String handler) throws Exception {
        String uri = QUICK + "&on-error=stop";
        start(routes -> {
            routes.from("direct:step").errorHandler(routes.noErrorHandler()).process(FailuresTest::throwErrorOnOne);
            routes.from("direct:handle").process(collect);
            RouteDefinition route = routes.from(uri);
            if (handler.equals("deadLetter")) {
                route.errorHandler(routes.deadLetterChannel("direct:handle")).to("direct:step");
            } else {
                route.doTry().to("direct:step").doCatch(Throwable.class).to("direct:handle");
            }
        });
        endpoint(uri).awaitCompletion(PATIENCE);

        assertThat(nextBodies(received.size())).containsExactly(1);
    }

    private static void throwErrorOnOne(Exchange exchange) {
        if (exchange.getMessage().getBody(Integer.class) == 1) {
            throw new StackOverflowError();
        }
    }

    @Test
    void aFailureAfterTheRouteWentAsynchronousCounts() throws Exception {
        assertStopsAtOne(uri -> routes -> routes.from(uri).threads(2).process(failOnOne));
    }

    @Test
    void aFailedDeadLetterSendFailsTheExchange() throws Exception {
        assertStopsAtOne(uri -> routes -> {
            routes.errorHandler(routes.deadLetterChannel(offlineStream()));
            routes.from(uri).process(failOnOne);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"*", "Camel*"})
    void aFailedDeadLetterSendCountsWhateverPropertiesTheRouteRemoves(String pattern) throws Exception {
        assertStopsAtOne(uri -> routes -> {
            routes.errorHandler(routes.deadLetterChannel("direct:dead"));
            routes.from("direct:dead")
                    .errorHandler(routes.noErrorHandler())
                    .removeProperties(pattern)
                    .to(offlineStream());
            routes.from(uri)
                    .removeProperties(pattern)
                    .multicast()
                    .pipeline()
                    .removeProperties(pattern)
                    .process(failOnOne);
        });
    }

    @Test
    void aDeadLetterSendThatFailsWithTheSameExceptionIsUnacknowledged() throws Exception {
        assertStopsAtOne(uri -> routes -> {
            routes.from("direct:dead").errorHandler(routes.noErrorHandler()).throwException(failure);
            routes.from(uri)
                    .errorHandler(routes.deadLetterChannel("direct:dead"))
                    .process(failOnOne);
        });
    }

    @Test
    void aFailedDeadLetterSendOfAPartOfASplitInAnotherRouteIsUnacknowledged() throws Exception {
        assertStopsAtOne(uri -> routes -> {
            routes.from("direct:parts")
                    .errorHandler(routes.deadLetterChannel(offlineStream()))
                    .process(exchange -> exchange.getMessage()
                            .setBody(List.of(exchange.getMessage().getBody(), 7)))
                    .split(routes.body())
                    .process(failOnOne);
            routes.from(uri).to("direct:parts");
        });
    }

    @Test
    void aDeadLetteredMessageIsAcknowledgedEvenAfterFailedSendsAndRedeliveries() throws Exception {
        failure.addSuppressed(new IOException("while closing"));
        start(routes -> {
            routes.from("direct:work").errorHandler(routes.noErrorHandler()).process(failOnOne);
            routes.from(QUICK)
                    .errorHandler(routes.deadLetterChannel("stream-log:dead")
                            .maximumRedeliveries(2)
                            .redeliveryDelay(0))
                    .to("direct:work");
        });
        endpoint(QUICK).awaitCompletion(PATIENCE);

        assertThat(stored("dead")).extracting(StoredMessage::body).containsExactly(1);
    }

    @Test
    void aHandledExceptionAcknowledgesTheMessage() throws Exception {
        start(routes -> {
            routes.onException(IllegalStateException.class).handled(true).process(collect);
            routes.from(QUICK).process(failOnOne);
        });
        endpoint(QUICK).awaitCompletion(PATIENCE);

        assertThat(nextBodies(received.size())).containsExactly(1);
    }

    @Test
    void aFailureWhileHandlingLeavesTheMessageUnacknowledged() throws Exception {
        assertStopsAtOne(uri -> routes -> {
            routes.onException(IllegalStateException.class).handled(true).to(offlineStream());
            routes.from(uri).process(failOnOne);
        });
    }

    @Test
    void bridgeErrorHandlerSendsTheConsumersOwnFailureToTheRoute() throws Exception {
        String uri = QUICK + "&on-error=stop&bridgeErrorHandler=true";
        start(routes -> {
            routes.onException(StreamLogException.class).handled(true).process(collect);
            routes.from(uri).filter(routes.body().isEqualTo(1)).markRollbackOnly();
        });

        assertThatThrownBy(() -> endpoint(uri).awaitCompletion(PATIENCE)).isInstanceOf(StreamLogException.class);
        assertThat(received)
                .singleElement()
                .satisfies(exchange -> assertThat(exchange.getProperty(Exchange.EXCEPTION_CAUGHT))
                        .isInstanceOf(StreamLogException.class));
    }

    @Test
    void anExceptionHandlerHearsOfEachFailedExchange() throws Exception {
        List<Throwable> heard = new CopyOnWriteArrayList<>();
        context.getRegistry()
                .bind("handler", new org.apache.camel.support.LoggingExceptionHandler(context, getClass()) {
                    @Override
                    public void handleException(String message, Exchange exchange, Throwable exception) {
                        heard.add(exception);
                    }
                });
        String uri = QUICK + "&on-error=skip&exceptionHandler=#handler";
        start(routes -> routes.from(uri).process(failOnOne));
        endpoint(uri).awaitCompletion(PATIENCE);

        assertThat(heard).containsExactly(failure);
    }

    @Test
    void aStepThatLeavesTheInterruptFlagSetDoesNotEndTheConsumer() throws Exception {
        start(routes -> routes.from(QUICK)
                .process(collect)
                .process(exchange -> Thread.currentThread().interrupt()));
        endpoint(QUICK).awaitCompletion(PATIENCE);

        assertThat(nextBodies(received.size())).containsExactly(0, 1, 2);
    }

    @Test
    void aMessageThatRetentionDeletesWhileItIsRetriedBecomesAGap() throws Exception {
        start(routes -> routes.from("stream-log:t?consumer-name=c&retry-delay=1ms&max-retry-delay=5ms")
                .process(failOnOne)
                .process(collect));
        send("stream-log:t?segment-messages=2&max-messages=2", 0, 2);
        assertThat(nextBodies(1)).containsExactly(0);
        eventually(() -> assertThat(component
                        .streams()
                        .consumers()
                        .iterator()
                        .next()
                        .status()
                        .retries())
                .isPositive());

        send("stream-log:t", 2, 4);
        assertThat(next().getMessage().getHeaders()).containsEntry(OFFSET, 2L).containsEntry(SKIPPED, 1L);
    }

    @Test
    void aDirectoryThatIsAFileOrBelowOneIsCalledAFile() throws Throwable {
        Path file = Files.createFile(temporary.resolve("orders.txt"));
        context.start();

        for (Path directory : List.of(file, file.resolve("below"))) {
            String uri = "stream-log:" + directory.getFileName() + "?directory=" + directory;
            String text = "The data directory " + directory + " cannot be used: " + file + " is a file.";
            String log = logOf(() ->
                    assertThat(template.send(uri, any -> {}).getException()).hasMessageStartingWith(text));

            assertThat(log).contains(text).doesNotContain("offline");
        }
    }

    private String offlineStream() throws IOException {
        return "stream-log:dead?directory=" + Files.createFile(temporary.resolve("not a directory"));
    }

    private void assertStopsAtOne(Function<String, LambdaRouteBuilder> routes) throws Exception {
        assertStopsAtOne("", routes);
    }

    private void assertStopsAtOne(String options, Function<String, LambdaRouteBuilder> routes) throws Exception {
        String uri = QUICK + "&max-attempts=2" + options;
        restart(routes.apply(uri));

        assertThatThrownBy(() -> endpoint(uri).awaitCompletion(PATIENCE)).isInstanceOf(StreamLogException.class);
        assertThat(position("s", "c")).isEqualTo(1);
        assertThat(context.getInflightRepository().size()).isZero();
    }
}
