package io.streamlog.camel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.model.RouteDefinition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReloadTest extends RouteTestSupport {
    @ParameterizedTest
    @CsvSource({
        "deadLetter, true",
        "deadLetter, false",
        "toD, true",
        "toD, false",
        "onException, true",
        "wireTap, true",
        "recipientList, true",
        "enrich, true",
        "pollEnrich, true",
        "to, false"
    })
    void anEditedLimitApplies(String step, boolean removeAllRoutes) throws Exception {
        context.start();
        int sent = 0;
        for (int days : new int[] {1, 2, 1}) {
            if (removeAllRoutes) {
                // As Camel's reload strategy does, which forgets the endpoints without stopping them.
                context.getRouteController().removeAllRoutes();
                context.getEndpointRegistry().clear();
            }
            routes(step, "stream-log:s?max-age=" + days + "D").updateRoutesToCamelContext(context);
            context.createProducerTemplate().sendBody("direct:in", days);

            int expected = ++sent;
            eventually(() -> assertThat(stored("s")).hasSize(expected));
            eventually(() -> assertThat(component
                            .storeOf("s")
                            .admin()
                            .describe("s")
                            .settings()
                            .maxAge())
                    .contains(Duration.ofDays(days)));
        }
    }

    @Test
    void theRoutesThatRemainStillRefuseAnotherValue() throws Exception {
        start(routes -> {
            routes.from("direct:lazy").to("stream-log:s?max-age=1D&lazyStartProducer=true");
            routes.from("stream-log:s?max-messages=10").autoStartup(false).stop();
            routes.from("direct:other").routeId("other").stop();
        });
        context.getRouteController().stopRoute("other");
        context.removeRoute("other");

        assertThatThrownBy(() -> send("stream-log:s?max-age=2D", 0, 1)).hasStackTraceContaining("two values");
        assertThatThrownBy(() -> send("stream-log:s?max-messages=5", 0, 1)).hasStackTraceContaining("two values");
    }

    private static RouteBuilder routes(String step, String uri) {
        return new RouteBuilder() {
            @Override
            public void configure() {
                RouteDefinition route = from("direct:in").routeId("r");
                switch (step) {
                    case "deadLetter" ->
                        route.errorHandler(deadLetterChannel(uri)).throwException(new Exception());
                    case "onException" ->
                        route.onException(Exception.class)
                                .handled(true)
                                .to(uri)
                                .end()
                                .throwException(new Exception());
                    case "toD" -> route.toD(uri);
                    case "wireTap" -> route.wireTap(uri);
                    case "recipientList" -> route.recipientList(constant(uri));
                    case "enrich" -> route.enrich(uri);
                    case "pollEnrich" -> route.to("stream-log:s").pollEnrich(uri, 0);
                    default -> route.to(uri);
                }
            }
        };
    }
}
