package io.streamlog.camel;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.camel.AggregationStrategy;
import org.apache.camel.Processor;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.model.RouteDefinition;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The error handler of a calling route repeats all of a route that has none, and so its polls. */
class RepeatedRouteTest extends RouteTestSupport {
    private static final String NAMED = "stream-log:s?consumer-name=c";
    private static final long TIMEOUT = PATIENCE.toMillis();

    private final List<Object> seen = new ArrayList<>();
    private final Processor see = exchange -> seen.add(exchange.getMessage().getBody());
    private final AggregationStrategy seeAndKeepHeaders = (polling, polled) -> {
        seen.add(polled.getMessage().getBody());
        return polling;
    };

    @BeforeEach
    void fill() {
        send("stream-log:s", 0, 10);
    }

    @Test
    void everyAttemptGetsTheSameMessageAlthoughThatReplacesCamelsCounter() throws Exception {
        start(routes -> {
            caller(routes).to("direct:whole");
            whole(routes)
                    .pollEnrich(NAMED, TIMEOUT, (polling, polled) -> polled)
                    .process(see)
                    .process(failing(3));
        });

        run();

        assertThat(seen).containsExactly(0, 0, 0, 0);
        assertThat(position("s", "c")).isEqualTo(1);
    }

    @Test
    void theMessageIsRepeatedAlthoughAStepHasCopiedTheExchange() throws Exception {
        start(routes -> {
            caller(routes).to("direct:whole");
            whole(routes)
                    .pollEnrich(NAMED, TIMEOUT)
                    .split(routes.body())
                    .process(see)
                    .process(failing(1));
        });

        run();

        assertThat(seen).containsExactly(0, 0);
        assertThat(position("s", "c")).isEqualTo(1);
    }

    @Test
    void allItsPollsAreRepeatedInOrder() throws Exception {
        send("stream-log:other", 100, 110);
        start(routes -> {
            caller(routes).to("direct:whole");
            whole(routes).loop(2).to("direct:take").end().process(failing(1));
            routes.from("direct:take")
                    .pollEnrich(NAMED, TIMEOUT)
                    .process(see)
                    .pollEnrich("stream-log:other?consumer-name=c", TIMEOUT)
                    .process(see);
        });

        run();

        assertThat(seen).containsExactly(0, 100, 1, 101, 0, 100, 1, 101);
        assertThat(position("s", "c")).isEqualTo(2);
        assertThat(position("other", "c")).isEqualTo(2);
    }

    @Test
    void theMessageIsRepeatedAlthoughAnEnrichingRouteHasPolledToo() throws Exception {
        send("stream-log:other", 100, 110);
        start(routes -> {
            caller(routes).to("direct:whole");
            whole(routes)
                    .pollEnrich(NAMED, TIMEOUT)
                    .process(see)
                    .enrich("direct:other")
                    .process(failing(1));
            routes.from("direct:other").pollEnrich("stream-log:other", TIMEOUT);
        });

        run();

        assertThat(seen).containsExactly(0, 0);
    }

    @Test
    void aRepeatedPollWhoseAggregationFailsKeepsItsMessage() throws Exception {
        start(routes -> {
            caller(routes).to("direct:whole");
            whole(routes).loop(2).to("direct:take").end().process(failing(1));
            routes.from("direct:take").pollEnrich(NAMED, TIMEOUT, (polling, polled) -> {
                seeAndKeepHeaders.aggregate(polling, polled);
                if (seen.size() == 3) {
                    throw new IllegalStateException("not yet");
                }
                return polling;
            });
        });

        run();

        assertThat(seen).containsExactly(0, 1, 0, 0, 1);
    }

    @Test
    void pollsBeforeAndAfterTheRepeatedCallAreTheirOwn() throws Exception {
        Processor once = failing(1);
        start(routes -> {
            caller(routes).pollEnrich(NAMED, TIMEOUT, seeAndKeepHeaders).loop(3).to("direct:whole");
            whole(routes).pollEnrich(NAMED, TIMEOUT, seeAndKeepHeaders).process(exchange -> {
                if (seen.contains(2)) {
                    once.process(exchange);
                }
            });
        });

        run();

        assertThat(seen).containsExactly(0, 1, 2, 2, 3);
        assertThat(position("s", "c")).isEqualTo(4);
    }

    @Test
    void aFailureThatTheCallerCatchesRepeatsNothing() throws Exception {
        start(routes -> {
            caller(routes)
                    .process(failing(1))
                    .loop(3)
                    .doTry()
                    .to("direct:whole")
                    .doCatch(IOException.class)
                    .process(exchange -> {});
            whole(routes).pollEnrich(NAMED, TIMEOUT, seeAndKeepHeaders).process(failing(3));
        });

        run();

        assertThat(seen).containsExactly(0, 1, 2);
    }

    @Test
    void aFailureThatTheCallerContinuesFromRepeatsNothing() throws Exception {
        start(routes -> {
            routes.onException(IOException.class).maximumRedeliveries(0).continued(true);
            routes.from("direct:in").loop(3).to("direct:whole");
            whole(routes).pollEnrich(NAMED, TIMEOUT, seeAndKeepHeaders).process(failing(3));
        });

        run();

        assertThat(seen).containsExactly(0, 1, 2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"direct:call", "seda:call?waitForTaskToComplete=Always"})
    void theMessageIsRepeatedAlthoughAQueueHasAcknowledgedIt(String call) throws Exception {
        start(routes -> {
            caller(routes).to(call);
            routes.from(call).to("direct:whole");
            whole(routes)
                    .pollEnrich(NAMED, TIMEOUT)
                    .process(see)
                    .to("seda:work")
                    .process(exchange -> awaitPosition("s", "c", 1))
                    .process(failing(1));
            routes.from("seda:work").process(exchange -> {});
        });

        run();

        assertThat(seen).containsExactly(0, 0);
    }

    @Test
    void aLoopThatFeedsAQueueDoesNotKeepWhatThatHasAcknowledged() throws Exception {
        for (int number = 0; number < 10; number++) {
            template.sendBody("stream-log:texts", "text " + number);
        }
        List<WeakReference<Object>> bodies = new ArrayList<>();
        start(routes -> {
            routes.from("direct:in")
                    .loop(10)
                    .pollEnrich("stream-log:texts?consumer-name=c", TIMEOUT)
                    .process(exchange ->
                            bodies.add(new WeakReference<>(exchange.getMessage().getBody())))
                    .to("seda:work")
                    .process(exchange -> awaitPosition("texts", "c", bodies.size()))
                    .end()
                    .process(exchange -> eventually(() -> {
                        System.gc();
                        assertThat(bodies.subList(0, 5)).allMatch(body -> body.refersTo(null));
                    }));
            routes.from("seda:work").process(exchange -> {});
        });

        run();
    }

    @Test
    void parallelPartsThatShareAUnitOfWorkCanAllPoll() throws Exception {
        int parts = 900;
        int rounds = 10;
        int total = rounds * (parts + 1);
        template.sendBody("stream-log:many?batch=true", numbers(0, total));
        Queue<Object> polled = new ConcurrentLinkedQueue<>();
        start(routes -> {
            routes.from("direct:in")
                    .to("direct:take")
                    .split(routes.constant(numbers(0, parts)))
                    .parallelProcessing()
                    .shareUnitOfWork()
                    .pollEnrich("stream-log:many?consumer-name=c", TIMEOUT)
                    .process(exchange -> polled.add(exchange.getMessage().getBody()));
            routes.from("direct:take")
                    .pollEnrich("stream-log:many?consumer-name=c", TIMEOUT)
                    .process(exchange -> polled.add(exchange.getMessage().getBody()));
        });

        for (int round = 0; round < rounds; round++) {
            run();
        }

        assertThat(polled).hasSize(total).doesNotHaveDuplicates();
        assertThat(position("many", "c")).isEqualTo(total);
    }

    @Test
    void aParallelPartThatSharesAUnitOfWorkGetsItsOwnMessageAgain() throws Exception {
        Queue<String> polled = new ConcurrentLinkedQueue<>();
        Processor once = failing(1);
        start(routes -> {
            caller(routes)
                    .split(routes.constant(List.of("a", "b")))
                    .parallelProcessing()
                    .shareUnitOfWork()
                    .setProperty("part", routes.body())
                    .process(exchange -> {
                        if (exchange.getProperty("part").equals("b")) {
                            eventually(() -> assertThat(polled).hasSize(1));
                        }
                    })
                    .to("direct:whole");
            whole(routes).pollEnrich(NAMED, TIMEOUT).process(exchange -> {
                String part = exchange.getProperty("part", String.class);
                polled.add(part + exchange.getMessage().getBody());
                if (part.equals("a")) {
                    eventually(() -> assertThat(polled).hasSizeGreaterThan(1));
                    once.process(exchange);
                } else {
                    eventually(() -> assertThat(polled).hasSize(3));
                }
            });
        });

        run();

        assertThat(polled).containsExactly("a0", "b1", "a0");
    }

    private void run() {
        template.sendBody("direct:in", "");
    }

    private static RouteDefinition caller(RouteBuilder routes) {
        routes.errorHandler(routes.defaultErrorHandler().maximumRedeliveries(5).redeliveryDelay(0));
        return routes.from("direct:in");
    }

    private static RouteDefinition whole(RouteBuilder routes) {
        return routes.from("direct:whole").errorHandler(routes.noErrorHandler());
    }

    private static Processor failing(int times) {
        int[] left = {times};
        return exchange -> {
            if (left[0]-- > 0) {
                throw new IOException("not yet");
            }
        };
    }
}
