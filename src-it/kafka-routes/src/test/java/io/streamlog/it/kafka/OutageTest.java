package io.streamlog.it.kafka;

import static io.streamlog.it.kafka.Application.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.BrokerUnavailableException;
import io.streamlog.KafkaOptions;
import io.streamlog.Message;
import io.streamlog.StreamStore;
import io.streamlog.testbroker.BrokerProxy;
import io.streamlog.testbroker.SharedBroker;
import org.apache.camel.health.HealthCheck.State;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Timeout(300)
@Execution(ExecutionMode.CONCURRENT)
class OutageTest {
    private final BrokerProxy proxy = new BrokerProxy(SharedBroker.brokers());
    private final String prefix = SharedBroker.newTopicPrefix();
    private final Application application = new Application(proxy.brokers(), prefix);

    @AfterEach
    void stop() {
        try (proxy) {
            application.close();
        }
    }

    @Test
    void anOutageAtTheStartOrLaterShowsInMonitoringAndEndsByItself() throws Exception {
        proxy.cut();
        application.component.setBlockTimeout("1s");
        application.start(routes -> {
            routes.from("direct:in").to("stream-log:orders?partitions=2");
            routes.from("stream-log:orders?consumer-name=billing").process(application.collect);
            routes.from("stream-log:orders?consumer-name=audit")
                    .autoStartup(false)
                    .process(application.collect);
        });

        assertOutageShows();
        assertThatThrownBy(() -> application.template().sendBody("direct:in", "refused"))
                .cause()
                .isInstanceOfSatisfying(
                        BrokerUnavailableException.class,
                        outage -> assertThat(outage.mayBeStored()).isFalse());
        restore();
        assertDelivers("first");
        eventually(() -> assertThat(application.console()).contains("orders/audit: absent"));

        proxy.cut();
        assertOutageShows();
        restore();
        assertDelivers("second");
    }

    @Test
    void aStoppedRouteThatStartsAtNextGetsWhatWasSentDuringAnOutageAtTheStart() throws Exception {
        proxy.cut();
        application.start(routes -> routes.from("stream-log:orders?consumer-name=audit&offset=next")
                .routeId("audit")
                .autoStartup(false)
                .process(application.collect));

        try (StreamStore other = StreamStore.onKafka(
                        KafkaOptions.of(SharedBroker.brokers()).withTopicPrefix(prefix))
                .open()) {
            other.stream("orders").writer().append(Message.of("meanwhile"));
            proxy.restore();
            eventually(() ->
                    assertThat(other.admin().describe("orders").consumers()).hasSize(1));
        }
        application.context.getRouteController().startRoute("audit");

        assertThat(application.nextBodies(1)).containsExactly("meanwhile");
    }

    private void assertOutageShows() {
        eventually(() -> {
            assertThat(application.health("producers").getState()).isEqualTo(State.DOWN);
            assertThat(application.health("consumers").getState()).isEqualTo(State.DOWN);
            assertThat(application.health("consumers").getMessage().orElseThrow())
                    .contains("'billing'", proxy.brokers());
            assertThat(application.gauge("streamlog.cluster.offline")).isEqualTo(1);
            assertThat(application.attribute("OfflineClusters")).isEqualTo(1);
            assertThat(application.console()).contains(proxy.brokers() + ": offline", "orders/billing: offline");
        });
    }

    private void restore() {
        proxy.restore();
        eventually(() -> {
            assertThat(application.health("producers").getState()).isEqualTo(State.UP);
            assertThat(application.health("consumers").getState()).isEqualTo(State.UP);
            assertThat(application.gauge("streamlog.cluster.offline")).isZero();
        });
    }

    /** On a busy machine a send can outlast the short block-timeout, and its repeat is then delivered too. */
    private void assertDelivers(String body) {
        eventually(() -> application.template().sendBody("direct:in", body));
        eventually(() -> assertThat(application.received)
                .extracting(exchange -> exchange.getMessage().getBody())
                .contains(body)
                .doesNotContain("refused"));
    }
}
