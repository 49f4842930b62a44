package io.streamlog.camel;

import static io.streamlog.camel.StreamLogConstants.ACK;
import static io.streamlog.camel.StreamLogConstants.ATTEMPT;
import static io.streamlog.camel.StreamLogConstants.FAILED_ATTEMPTS;
import static io.streamlog.camel.StreamLogConstants.FAILED_CONSUMER;
import static io.streamlog.camel.StreamLogConstants.FAILED_OFFSET;
import static io.streamlog.camel.StreamLogConstants.FAILED_STREAM;
import static io.streamlog.camel.StreamLogConstants.FAILURE;
import static io.streamlog.camel.StreamLogConstants.FAILURE_TRACE;
import static io.streamlog.camel.StreamLogConstants.KEY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.acme.Order;
import io.streamlog.StoredMessage;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.builder.LambdaRouteBuilder;
import org.apache.camel.support.DefaultHeaderFilterStrategy;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the component adds to the core's dead letters, later retries and delays. */
class WorkQueueTest extends RouteTestSupport {
    private static final String QUEUE = "stream-log:s?consumer-name=c&dead-letter=dead&retry-delay=1ms";
    private static final String CHAIN = "java.lang.IllegalStateException: not shipped\njava.io.IOException: no courier";

    private final Processor failOnOne = exchange -> {
        Object body = exchange.getMessage().getBody();
        if (body instanceof List<?> batch ? batch.contains(1) : body.equals(1)) {
            throw failure();
        }
    };

    @Test
    void aRouteOnTheDeadLetterStreamSeesTheStoredMessageAndWhyItFailed() throws Exception {
        DefaultHeaderFilterStrategy noCamelHeaders = new DefaultHeaderFilterStrategy();
        noCamelHeaders.setInFilterStartsWith("Camel");
        context.getRegistry().bind("noCamelHeaders", noCamelHeaders);
        start(routes -> {
            routes.from(QUEUE).setHeader("region", routes.constant("changed")).process(failOnOne);
            routes.from("stream-log:dead?header-filter-strategy=#noCamelHeaders")
                    .process(collect);
        });
        template.sendBody("stream-log:s", 0);
        template.sendBodyAndHeaders("stream-log:s", 1, Map.of(KEY, "k", "region", "eu"));

        Exchange dead = next();
        assertThat(dead.getMessage().getBody()).isEqualTo(1);
        assertThat(dead.getMessage().getHeaders())
                .containsAllEntriesOf(Map.of(KEY, "k", "region", "eu", FAILURE, CHAIN))
                .containsAllEntriesOf(
                        Map.of(FAILED_STREAM, "s", FAILED_OFFSET, 1L, FAILED_CONSUMER, "c", FAILED_ATTEMPTS, 3));
        assertThat(dead.getMessage().getHeader(FAILURE_TRACE, String.class)).contains("WorkQueueTest.failure");
        awaitPosition("s", "c", 2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"concurrent-consumers=4", "batch-size=8&batch-body=bodies", "ack=manual"})
    void onlyTheFailingMessageDies(String options) throws Exception {
        send("stream-log:s", 0, 20);
        start(routes -> routes.from(QUEUE + "&" + options)
                .process(failOnOne)
                .process(exchange -> {
                    if (exchange.getMessage().getHeader(ACK) instanceof Acknowledgement handle) {
                        handle.ack();
                    }
                })
                .split(routes.body())
                .process(collect));

        awaitPosition("s", "c", 20);
        assertThat(stored("dead")).extracting(StoredMessage::body).containsExactly(1);
        List<Object> others = new ArrayList<>(numbers(0, 20));
        others.remove(1);
        assertThat(nextBodies(19)).containsExactlyInAnyOrderElementsOf(others);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void retriesNameTheRootCauseAndWorkWhetherOrNotCamelLogsExhaustion(boolean logExhausted) throws Throwable {
        String log = logOf(() -> {
            start(routes -> {
                // A logger of its own, since the tests turn Camel's off.
                routes.errorHandler(routes.defaultErrorHandler().log("errorHandler"));
                routes.onException(Exception.class).logExhausted(logExhausted);
                routes.from(QUEUE + "&max-attempts=2&retry-later=1m")
                        .process(collect)
                        .process(failOnOne);
            });
            send("stream-log:s", 1, 3);
            assertThat(nextBodies(3)).containsExactly(1, 1, 2);
            assertThat(afterAdvancing(Duration.ofMinutes(1))).containsExactly("1 attempt 3");
        });

        assertThat(failures()).containsExactly(CHAIN);
        assertThat(log.contains("Exhausted")).isEqualTo(logExhausted);
        assertThat(log.contains("no courier")).isEqualTo(logExhausted);
        assertThat(log)
                .contains(
                        "at offset 0 with java.lang.IllegalStateException (caused by java.io.IOException) (attempt 1)");
    }

    @Test
    void aNackFromAnotherThreadIsRecorded() throws Exception {
        start(routes -> routes.from(QUEUE + "&ack=manual&max-attempts=1").process(collect));
        send("stream-log:s", 1, 2);
        next().getMessage().getHeader(ACK, Acknowledgement.class).nack(failure());

        awaitPosition("s", "c", 1);
        assertThat(failures()).containsExactly(CHAIN);
    }

    @Test
    void aPolledMessageDiesWithTheExchangesThatPolledIt() throws Exception {
        start(routes -> routes.from("direct:poll")
                .pollEnrich(QUEUE, PATIENCE.toMillis())
                .process(failOnOne));
        send("stream-log:s", 1, 3);
        for (int attempt = 1; attempt <= 4; attempt++) {
            template.send("direct:poll", exchange -> {});
        }

        awaitPosition("s", "c", 2);
        assertThat(failures()).containsExactly(CHAIN);
    }

    @ParameterizedTest
    @ValueSource(strings = {"exchanges", "bodies"})
    void aBodyThatWillNotUnmarshalDiesAloneInItsBatch(String batchBody) throws Exception {
        context.start();
        for (int id = 0; id < 8; id++) {
            template.sendBody("stream-log:s", id == 5 ? "{broken" : "{\"id\":" + id + ",\"item\":\"tea\"}");
        }
        start(routes -> routes.from(
                        QUEUE + "&data-format=jackson&body-type=com.acme.Order&batch-size=8&batch-body=" + batchBody)
                .split(routes.body())
                .process(collect));

        awaitPosition("s", "c", 8);
        assertThat(nextBodies(received.size()))
                .map(each -> each instanceof Exchange exchange
                        ? exchange.getMessage().getBody()
                        : each)
                .isEqualTo(IntStream.range(0, 8)
                        .filter(id -> id != 5)
                        .mapToObj(id -> new Order(id, "tea"))
                        .toList());
        assertThat(stored("dead")).extracting(StoredMessage::body).containsExactly("{broken");
        assertThat(failures().get(0)).contains("cannot be unmarshalled to com.acme.Order", "JsonParseException");
    }

    @Test
    void aRollbackOnlyExchangeRecordsTheExceptionThatWasHandled() throws Exception {
        start(routes -> {
            routes.onException(IllegalStateException.class).handled(true).markRollbackOnly();
            routes.from(QUEUE).process(failOnOne);
        });
        send("stream-log:s", 1, 2);

        awaitPosition("s", "c", 1);
        assertThat(failures()).singleElement().asString().endsWith(CHAIN);
    }

    @Test
    void soDoesOneThatWasCaught() throws Exception {
        start(routes -> routes.from(QUEUE)
                .doTry()
                .process(failOnOne)
                .doCatch(IllegalStateException.class)
                .markRollbackOnly());
        send("stream-log:s", 1, 2);

        awaitPosition("s", "c", 1);
        assertThat(failures()).singleElement().asString().endsWith(CHAIN);
    }

    @Test
    void camelsRedeliveriesComeWithinEachAttempt() throws Exception {
        start(routes -> {
            routes.errorHandler(
                    routes.defaultErrorHandler().maximumRedeliveries(1).redeliveryDelay(0));
            routes.from(QUEUE).process(exchange -> {
                collect.process(exchange);
                throw failure();
            });
        });
        send("stream-log:s", 1, 2);

        awaitPosition("s", "c", 1);
        assertThat(received).hasSize(6);
        assertThat(failures()).containsExactly(CHAIN);
    }

    @Test
    void aFailureDuringAStopUsesNoAttempt() throws Exception {
        start(routes -> routes.from(QUEUE + "&max-attempts=1").routeId("r").process(exchange -> {
            collect.process(exchange);
            if (received.size() == 1) {
                eventually(() -> assertThat(component.streams().shutdown().isStopping("r"))
                        .isTrue());
                throw failure();
            }
        }));
        send("stream-log:s", 1, 2);
        eventually(() -> assertThat(received).hasSize(1));
        context.getRouteController().stopRoute("r");
        context.getRouteController().startRoute("r");

        awaitPosition("s", "c", 1);
        assertThat(received).hasSize(2);
        assertThat(failures()).isEmpty();
    }

    @Test
    void aDeadLetterChannelComesFirstUnlessItsSendFails() throws Exception {
        start(routes -> {
            routes.errorHandler(routes.deadLetterChannel("direct:channel"));
            routes.from(QUEUE).throwException(new IOException("unshippable"));
        });
        start(routes -> routes.from("direct:channel")
                .errorHandler(routes.noErrorHandler())
                .process(failOnOne)
                .process(collect));
        send("stream-log:s", 0, 2);

        awaitPosition("s", "c", 2);
        assertThat(nextBodies(1)).containsExactly(0);
        assertThat(stored("dead")).extracting(StoredMessage::body).containsExactly(1);
        assertThat(failures()).containsExactly(CHAIN);
    }

    @Test
    void aLaterRetryAndADelayFollowTheComponentsClock() throws Exception {
        start(routes -> routes.from(QUEUE + "&retryLater=1m, 10m&deliveryDelay=1h")
                .process(collect)
                .process(failOnOne));
        send("stream-log:s", 1, 3);
        assertThat(afterAdvancing(Duration.ofMinutes(59))).isEmpty();
        assertThat(afterAdvancing(Duration.ofMinutes(1))).containsExactly("1 attempt 1", "2 attempt 1");
        assertThat(afterAdvancing(Duration.ofMinutes(1))).containsExactly("1 attempt 2");
        assertThat(afterAdvancing(Duration.ofMinutes(9))).isEmpty();
        assertThat(afterAdvancing(Duration.ofMinutes(1))).containsExactly("1 attempt 3");
        assertThat(failures()).containsExactly(CHAIN);
    }

    @Test
    void maxAttemptsCountsTheTriesInPlaceAndEachLaterRetryIsOneMore() throws Exception {
        start(routes -> routes.from(QUEUE + "&max-attempts=2&retry-later=1m,1m")
                .process(collect)
                .process(failOnOne));

        send("stream-log:s", 1, 3);

        assertThat(nextBodies(3)).containsExactly(1, 1, 2);
        assertThat(afterAdvancing(Duration.ofMinutes(1))).containsExactly("1 attempt 3");
        assertThat(afterAdvancing(Duration.ofMinutes(1))).containsExactly("1 attempt 4");
        assertThat(stored("dead").get(0).headers()).containsEntry(FAILED_ATTEMPTS, 4);
    }

    @Test
    void theIdHeaderStaysThroughARetryInPlaceARestartAndALaterRetry() throws Exception {
        LambdaRouteBuilder application = routes -> routes.from(QUEUE + "&max-attempts=2&retry-later=1m")
                .process(collect)
                .process(failOnOne);
        start(application);
        send("stream-log:s", 1, 2);
        awaitPosition("s", "c", 1);

        clock.advance(Duration.ofMinutes(1));
        restart(application);

        assertThat(List.of(next(), next(), next()))
                .extracting(exchange -> exchange.getMessage().getHeader(StreamLogConstants.ID))
                .containsOnly(stored("s").get(0).id());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aDeadLetterStreamInheritsNoLimitWhateverTheOrderOfTheRoutes(boolean consumerStarts) throws Exception {
        component.setMaxAge("1D");
        send("stream-log:dead", 0, 1);
        send("stream-log:other", 0, 1);
        newContext();
        component.setMaxAge("1D");
        clock.advance(Duration.ofDays(2));
        start(routes -> {
            routes.from("direct:dead").to("stream-log:dead");
            routes.from("direct:other").to("stream-log:other");
            routes.from(QUEUE).autoStartup(consumerStarts).process(collect);
        });
        component.storeOf("dead").applyRetention();

        assertThat(stored("other")).isEmpty();
        assertThat(stored("dead")).hasSize(1);
    }

    @Test
    void aLimitOnAnEndpointOfTheDeadLetterStreamApplies() throws Exception {
        component.setMaxAge("1D");
        start(routes -> {
            routes.from(QUEUE).process(failOnOne);
            routes.from("stream-log:dead?max-age=30D").process(collect);
        });
        send("stream-log:s", 1, 2);
        awaitPosition("s", "c", 1);

        afterAdvancing(Duration.ofDays(29));
        assertThat(stored("dead")).hasSize(1);
        afterAdvancing(Duration.ofDays(2));
        eventually(() -> assertThat(stored("dead")).isEmpty());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void deadLettersStayBesideASourceThatHasItsOwnDirectory(boolean alreadyRunning) throws Exception {
        Path own = temporary.resolve("own");
        LambdaRouteBuilder application = routes -> {
            routes.from("stream-log:dead").process(collect);
            routes.from(QUEUE).autoStartup(!alreadyRunning).process(failOnOne);
            routes.from("direct:in").to("stream-log:s?directory=" + own);
        };
        if (alreadyRunning) {
            // Routes that are added later start one by one, so the directory has to come first.
            send("stream-log:s?directory=" + own, 0, 1);
            start(routes -> routes.from(QUEUE).process(failOnOne));
        }
        start(application);
        send("direct:in", 1, 2);

        assertThat(nextBodies(1)).containsExactly(1);
        assertThat(own.resolve("dead")).isDirectory();
        assertThat(data().resolve("dead")).doesNotExist();
    }

    @Test
    void aDeadLetterStreamInAnotherDirectoryFailsTheStart() {
        assertThatThrownBy(() -> start(routes -> {
                    routes.from(QUEUE).process(failOnOne);
                    routes.from("stream-log:dead?directory=" + temporary.resolve("elsewhere"))
                            .process(collect);
                }))
                .hasStackTraceContaining("but stream 'dead' is in " + temporary.resolve("elsewhere"))
                .hasStackTraceContaining("Give both the same directory");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anApplicationsOwnFormatKeepsTextsOutUnlessAsked(boolean asked) throws Throwable {
        context.getRegistry().bind("own", new DataFormatTest.Deflate());
        String uri = QUEUE + "&data-format=#own" + (asked ? "&failure-texts=true" : "");
        String log = logOf(() -> start(routes -> routes.from(uri).throwException(failure())));
        assertThat(log.contains("not their texts")).as(log).isEqualTo(!asked);
        template.sendBody("stream-log:s?data-format=#own", "x");

        awaitPosition("s", "c", 1);
        assertThat(failures()).containsExactly(asked ? CHAIN : "java.lang.IllegalStateException\njava.io.IOException");
    }

    /** Returns the deliveries that fall due. */
    private List<String> afterAdvancing(Duration duration) {
        received.clear();
        clock.advance(duration);
        component.storeOf("s").applyRetention();
        eventually(() -> assertThat(component.streams().consumers()).allMatch(each -> each.isCaughtUp()));
        return received.stream()
                .map(Exchange::getMessage)
                .map(message -> message.getBody() + " attempt " + message.getHeader(ATTEMPT, 1))
                .toList();
    }

    private List<String> failures() {
        return stored("dead").stream()
                .map(dead -> (String) dead.headers().get(FAILURE))
                .toList();
    }

    private static RuntimeException failure() {
        return new IllegalStateException("not shipped", new IOException("no courier"));
    }
}
