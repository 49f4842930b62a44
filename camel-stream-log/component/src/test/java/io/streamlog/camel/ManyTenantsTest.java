package io.streamlog.camel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.StoredMessage;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.IntStream;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.ResolveEndpointFailedException;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.processor.SendDynamicProcessor;
import org.apache.camel.spi.CamelEvent;
import org.apache.camel.support.EventNotifierSupport;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A {@code toD} with more streams than Camel caches producers for. */
class ManyTenantsTest extends RouteTestSupport {
    private static final int TENANTS = 8;

    @BeforeEach
    void shrinkCamelsCache() {
        context.getGlobalOptions().put(Exchange.MAXIMUM_CACHE_POOL_SIZE, "2");
    }

    @Test
    void eachMessageReachesItsStreamThroughAnEndpointThatIsKept() throws Exception {
        start(routes -> routes.from("direct:in").toD("stream-log:t${header.tenant}?max-messages=1000"));
        sendLaps(2);
        List<Endpoint> endpoints = List.copyOf(context.getEndpoints());
        sendLaps(1);
        Exchange sent =
                template.send("direct:in", exchange -> exchange.getMessage().setHeader("tenant", 5));

        assertThat(endpoints)
                .hasSizeGreaterThan(TENANTS)
                .allMatch(kept -> kept == context.hasEndpoint(kept.getEndpointUri()));
        assertThat(sent.getMessage().getHeader(StreamLogConstants.OFFSET)).isEqualTo(3L);
        assertThat(sent.getProperty(Exchange.TO_ENDPOINT)).isEqualTo("stream-log://t5?max-messages=1000");
        assertThat(sent.getProperties()).doesNotContainKey("CamelStreamLogTarget");
        assertThat(stored("t7")).extracting(StoredMessage::body).containsExactly(7, 7, 7);
    }

    @Test
    void aBadNameIsRefusedAsBefore() throws Exception {
        start(routes -> routes.from("direct:in").toD("stream-log:${header.tenant}"));
        sendLaps(1);

        assertThatThrownBy(() -> template.sendBodyAndHeader("direct:in", 1, "tenant", "a,b"))
                .hasCauseInstanceOf(ResolveEndpointFailedException.class);
        assertThatThrownBy(() -> template.sendBodyAndHeader("direct:in", 1, "tenant", "(toD)"))
                .rootCause()
                .hasMessageContaining("Invalid stream name '(toD)'");
    }

    @ParameterizedTest
    @CsvSource({"stream-log:*, 16", "stream-log:t7, 2"})
    void anInterceptorSeesEachOfItsSendsOnce(String pattern, int expected) throws Exception {
        List<Object> seen = new CopyOnWriteArrayList<>();
        start(routes -> {
            routes.interceptSendToEndpoint(pattern)
                    .process(exchange -> seen.add(exchange.getMessage().getBody()));
            routes.from("direct:in").toD("stream-log:t${header.tenant}");
        });
        sendLaps(2);

        assertThat(seen).hasSize(expected);
        assertThat(stored("t7")).hasSize(2);
    }

    @Test
    void aRouteThatReplacesItMaySetOtherOptions() throws Exception {
        start(routes -> routes.from("direct:in").routeId("in").toD("stream-log:t${header.tenant}?max-messages=1000"));
        sendLaps(1);
        context.getRouteController().stopRoute("in");
        context.removeRoute("in");
        RouteBuilder.addRoutes(
                context, routes -> routes.from("direct:in").toD("stream-log:t${header.tenant}?max-messages=2000"));
        sendLaps(1);

        assertThat(stored("t7")).hasSize(2);
    }

    @Test
    void eachSendIsAnnouncedOnce() throws Exception {
        List<String> events = new CopyOnWriteArrayList<>();
        context.getManagementStrategy().addEventNotifier(new EventNotifierSupport() {
            @Override
            public void notify(CamelEvent event) {
                if (event instanceof CamelEvent.ExchangeSendingEvent sending) {
                    events.add("sending " + sending.getEndpoint());
                } else if (event instanceof CamelEvent.ExchangeSentEvent sent) {
                    events.add("sent " + sent.getEndpoint());
                }
            }
        });
        start(routes -> routes.from("direct:in").toD("stream-log:t${header.tenant}"));
        sendLaps(1);
        events.clear();
        template.sendBodyAndHeader("direct:in", 1, "tenant", 5);

        assertThat(events)
                .containsExactly(
                        "sending direct://in",
                        "sending stream-log://(toD)",
                        "sent stream-log://(toD)",
                        "sent direct://in");
    }

    /** Camel 4.18 expands it, and 4.22 does not, so that a sender cannot read the application's properties. */
    @Test
    void aPlaceholderInANameIsTreatedAsCamelTreatsIt() throws Exception {
        context.getPropertiesComponent().addInitialProperty("secret", "expanded");
        start(routes -> routes.from("direct:in").toD("stream-log:${header.tenant}"));
        Processor placeholder = exchange -> exchange.getMessage().setHeader("tenant", "{{secret}}");
        Exchange byCamel = template.send("direct:in", placeholder);
        sendLaps(1);
        Exchange forwarded = template.send("direct:in", placeholder);

        assertThat(forwarded.getProperty(Exchange.TO_ENDPOINT)).isEqualTo(byCamel.getProperty(Exchange.TO_ENDPOINT));
        assertThat(String.valueOf(forwarded.getException())).isEqualTo(String.valueOf(byCamel.getException()));
    }

    @Test
    void aSendThatAStopOvertakesFails() throws Exception {
        start(routes ->
                routes.from("direct:in").toD("stream-log:t${header.tenant}").id("send"));
        sendLaps(1);
        context.getCamelContextExtension().registerEndpointCallback((uri, endpoint) -> {
            if (uri.endsWith("late")) {
                context.getProcessor("send", SendDynamicProcessor.class)
                        .getDynamicAware()
                        .stop();
            }
            return endpoint;
        });

        assertThatThrownBy(() -> template.sendBodyAndHeader("direct:in", 1, "tenant", "late"))
                .hasCauseInstanceOf(RejectedExecutionException.class);
    }

    private void sendLaps(int laps) {
        IntStream.range(0, laps * TENANTS)
                .forEach(i -> template.sendBodyAndHeader("direct:in", i % TENANTS, "tenant", i % TENANTS));
    }
}
