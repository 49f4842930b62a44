package io.streamlog.camel.internal.monitoring;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.camel.console.DevConsole;
import org.apache.camel.console.DevConsole.MediaType;
import org.apache.camel.console.DevConsoleRegistry;
import org.apache.camel.util.json.JsonObject;
import org.apache.camel.util.json.Jsoner;
import org.junit.jupiter.api.Test;

class StreamDevConsoleTest extends MonitoringTestSupport {

    @Test
    void theConsoleCountsWaitingRetriesAndDeadLetters() throws Exception {
        start(routes -> {
            routes.from("stream-log:orders?consumer-name=billing&max-attempts=1&dead-letter=orders.dead")
                    .throwException(new IllegalStateException("Never"));
            routes.from("stream-log:orders?consumer-name=shipping&retry-later=1h&dead-letter=orders.dead")
                    .throwException(new IllegalStateException("Not yet"));
        });
        send("stream-log:orders", 2);
        DevConsole console = DevConsoleRegistry.get(context).resolveById("stream-log");

        eventually(() -> assertThat((String) console.call(MediaType.TEXT))
                .containsPattern("orders/billing: .* 0 waiting, 2 dead letters")
                .containsPattern("orders/shipping: .* 2 waiting, 0 dead letters"));
        assertThat(((JsonObject) console.call(MediaType.JSON)).toJson()).contains("\"waiting\":2", "\"deadLetters\":2");
    }

    @Test
    void theConsoleShowsTheMetricsAsJsonAndAsTextThatIsSafeInATerminal() throws Exception {
        String problem = "The \"ledger\"\u001b[2J is closed";
        start(routes -> routes.from("stream-log:orders?consumer-name=billing&retry-delay=1h&max-retry-delay=1h")
                .throwException(new IllegalStateException(problem)));
        send("stream-log:orders", 3);
        DevConsole console = DevConsoleRegistry.get(context).resolveById("stream-log");

        eventually(() -> assertThat((String) console.call(MediaType.TEXT))
                .contains(data() + ": online", "orders: 3 messages", "orders/billing: retrying, lag 3")
                .doesNotContain("\u001b"));
        JsonObject json = (JsonObject) Jsoner.deserialize(((JsonObject) console.call(MediaType.JSON)).toJson());
        assertThat(json).containsKeys("directories", "clusters", "streams", "consumers");
        JsonObject consumer =
                (JsonObject) json.getCollection("consumers").iterator().next();
        assertThat(consumer.getLong("lag")).isEqualTo(3);
        assertThat(consumer.getString("problem")).contains(problem);

        component.stop();
        assertThat(DevConsoleRegistry.get(context).getConsole("stream-log")).isEmpty();
    }
}
