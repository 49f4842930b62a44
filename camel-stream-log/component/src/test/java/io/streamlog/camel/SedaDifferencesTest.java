package io.streamlog.camel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.apache.camel.Exchange;
import org.apache.camel.component.seda.SedaComponent;
import org.apache.camel.support.SynchronizationAdapter;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the manual says of transactions, hand-offs and {@code seda:}. */
class SedaDifferencesTest extends RouteTestSupport {
    private final List<String> events = new CopyOnWriteArrayList<>();

    @BeforeEach
    void letSedaStopQuickly() {
        context.getComponent("seda", SedaComponent.class).setDefaultPollTimeout(10);
    }

    @Test
    void aSendStaysStoredWhenItsExchangeIsRolledBack() throws Exception {
        start(routes -> routes.from("direct:in")
                .process(exchange -> exchange.getUnitOfWork().beginTransactedBy("transaction"))
                .to("stream-log:s")
                .rollback());

        assertThatThrownBy(() -> template.sendBody("direct:in", "x")).hasStackTraceContaining("rollback");
        assertThat(stored("s")).hasSize(1);
    }

    @Test
    void aPollEnrichInsideEnrichIsAHandOff() throws Exception {
        send("stream-log:s", 0, 1);
        start(routes -> {
            routes.from("direct:in").enrich("direct:take").throwException(new IOException());
            routes.from("direct:take").pollEnrich("stream-log:s?consumer-name=c", PATIENCE.toMillis());
        });

        assertThatThrownBy(() -> template.sendBody("direct:in", "")).hasCauseInstanceOf(IOException.class);
        assertThat(position("s", "c")).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource({"seda:s, 1", "stream-log:s,"})
    void propertiesAndVariablesAreNotCarried(String uri, Integer expected) throws Exception {
        start(routes -> {
            routes.from("direct:in")
                    .setProperty("p", routes.constant(1))
                    .setVariable("v", routes.constant(1))
                    .to(uri);
            routes.from(uri).process(collect);
        });
        template.sendBody("direct:in", "x");

        Exchange exchange = next();
        assertThat(exchange.getProperty("p")).isEqualTo(expected);
        assertThat(exchange.getVariable("v")).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"seda:s", "stream-log:s?concurrent-consumers=2"})
    void threadsRunsMessagesInParallelWithConcurrentConsumers(String uri) throws Exception {
        CountDownLatch together = new CountDownLatch(2);
        start(routes -> routes.from(uri)
                .threads(4)
                .process(exchange -> {
                    together.countDown();
                    together.await();
                })
                .process(collect));
        send(uri.replaceAll("\\?.*", ""), 0, 2);

        assertThat(nextBodies(2)).containsExactlyInAnyOrder(0, 1);
    }

    @ParameterizedTest
    @CsvSource({"seda:s, 3", "stream-log:s, 1"})
    void aStopDoesNotDrainTheBacklog(String uri, int processed) throws Exception {
        CountDownLatch stopping = new CountDownLatch(1);
        start(routes -> routes.from(uri).routeId("r").process(collect).process(exchange -> {
            if (stopping.getCount() > 0) {
                eventually(() -> assertThat(component.streams().shutdown().isStopping("r"))
                        .isTrue());
                stopping.countDown();
            }
        }));
        send(uri, 0, 3);
        eventually(() -> assertThat(received).isNotEmpty());

        context.getRouteController().stopRoute("r");

        assertThat(received).hasSize(processed);
    }

    @ParameterizedTest
    @CsvSource({"seda:s, returned consumed completed", "stream-log:s, completed returned consumed"})
    void theSendersCompletionsDoNotWaitForTheConsumer(String uri, String expected) throws Exception {
        start(routes -> {
            routes.from("direct:in")
                    .process(exchange -> exchange.getExchangeExtension().addOnCompletion(new SynchronizationAdapter() {
                        @Override
                        public void onDone(Exchange done) {
                            events.add("completed");
                        }
                    }))
                    .to(uri);
            routes.from(uri).routeId("r").autoStartup(false).process(exchange -> events.add("consumed"));
        });
        template.sendBody("direct:in", "x");
        events.add("returned");
        context.getRouteController().startRoute("r");

        eventually(() -> assertThat(String.join(" ", events)).isEqualTo(expected));
    }

    @ParameterizedTest
    @CsvSource({"seda:s, returned consumed completed", "stream-log:s, completed returned consumed"})
    void norDoesItsRoutesOnCompletion(String uri, String expected) throws Exception {
        start(routes -> {
            routes.from("direct:in")
                    .onCompletion()
                    .process(exchange -> events.add("completed"))
                    .end()
                    .to(uri);
            routes.from(uri).routeId("r").autoStartup(false).process(exchange -> events.add("consumed"));
        });
        template.sendBody("direct:in", "x");
        events.add("returned");
        context.getRouteController().startRoute("r");

        eventually(() -> assertThat(String.join(" ", events)).isEqualTo(expected));
    }
}
