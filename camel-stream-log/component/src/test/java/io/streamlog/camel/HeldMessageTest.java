package io.streamlog.camel;

import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.StreamWriter;
import org.apache.camel.Message;
import org.apache.camel.ProducerTemplate;
import org.junit.jupiter.api.Test;

/** Steps such as setBody replace a message of any subclass of DefaultMessage, and detach the one that a processor holds. */
class HeldMessageTest extends RouteTestSupport {
    @Test
    void aMessageThatAProcessorHoldsStaysThatOfItsExchange() throws Exception {
        context.start();
        try (StreamWriter writer = log("events").writer()) {
            writer.append(io.streamlog.Message.of("stored"));
        }
        ProducerTemplate caller = context.createProducerTemplate();

        start(routes -> {
            routes.from("direct:change").setBody(routes.constant("changed"));
            routes.from("stream-log:events?offset=first").process(exchange -> {
                Message held = exchange.getIn();
                caller.send("direct:change", exchange);
                held.setHeader("seen", held.getBody());
                received.add(exchange);
            });
        });

        assertThat(next().getIn().getHeader("seen")).isEqualTo("changed");
    }
}
