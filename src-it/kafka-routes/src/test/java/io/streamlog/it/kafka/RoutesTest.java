package io.streamlog.it.kafka;

import static io.streamlog.it.kafka.Application.PATIENCE;
import static io.streamlog.it.kafka.Application.eventually;
import static io.streamlog.it.kafka.Application.logOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.StreamStore;
import io.streamlog.camel.StreamLogConstants;
import io.streamlog.camel.StreamLogEndpoint;
import io.streamlog.testbroker.SharedBroker;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.management.openmbean.CompositeData;
import org.apache.camel.ConsumerTemplate;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.health.HealthCheck.State;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.api.parallel.Resources;

@Timeout(300)
@ResourceLock(Resources.SYSTEM_ERR)
class RoutesTest {
    private final String prefix = SharedBroker.newTopicPrefix();
    private final Application application = new Application(SharedBroker.brokers(), prefix);

    @AfterEach
    void stop() {
        application.close();
    }

    @Test
    void valuesKeepTheirTypesAndNothingIsWrittenToDisk() throws Exception {
        Map<String, Object> headers =
                Map.of("price", new BigDecimal("1.50"), "id", UUID.randomUUID(), Exchange.FILE_NAME, "a.txt");
        Map<String, Object> body = Map.of("at", Instant.EPOCH, "lines", List.of(1, 2L));
        application.component.setMaxAge("1D");
        application.start(routes -> routes.from("stream-log:orders?partitions=3&consumer-name=billing")
                .process(application.collect));

        Message sent = application.send("stream-log:orders", "c1", body, headers);

        Message received = application.next();
        assertThat(received.getBody()).isEqualTo(body);
        assertThat(received.getHeaders()).containsAllEntriesOf(headers).containsEntry(StreamLogConstants.KEY, "c1");
        for (String header :
                List.of(StreamLogConstants.PARTITION, StreamLogConstants.OFFSET, StreamLogConstants.TIMESTAMP)) {
            assertThat(received.getHeader(header)).as(header).isNotNull().isEqualTo(sent.getHeader(header));
        }
        assertThat(application.health("directories").getState()).isEqualTo(State.UP);
        assertThat(Path.of("stream-log-data")).doesNotExist();
    }

    @Test
    void rangesFiltersAndBatchesCoverEveryPartition() throws Exception {
        application.component.setPartitions("3");
        application.sendNumbers("stream-log:numbers", 0, 30);

        List<Object> even = new ArrayList<>();
        application
                .replay("stream-log:numbers?until=end&filter.parity=even&batch-size=4&batch-body=bodies")
                .forEach(batch -> even.addAll((List<?>) batch));
        assertThat(even)
                .containsExactlyInAnyOrderElementsOf(
                        IntStream.range(0, 15).mapToObj(half -> 2 * half).toList())
                .containsSubsequence(4, 14, 24);

        Message last = application.send("stream-log:numbers", "key-0", 30, Map.of());
        assertThat(application.replay("stream-log:numbers?until=end&offset="
                        + last.getHeader(StreamLogConstants.OFFSET) + "&partition="
                        + last.getHeader(StreamLogConstants.PARTITION)))
                .containsExactly(30);
        assertThatThrownBy(() -> application.replay("stream-log:numbers?offset=5&until=end"))
                .hasStackTraceContaining("partition");
    }

    @Test
    void twoInstancesShareTheWorkAndOneTakesOverWithoutARepeat() throws Exception {
        String uri = "stream-log:jobs?partitions=4&consumer-name=workers";
        application.start(routes -> routes.from(uri).routeId("worker").process(application.collect));
        try (Application other = new Application(SharedBroker.brokers(), prefix)) {
            other.start(routes -> routes.from(uri).process(other.collect));
            // The partitions change hands while messages flow.
            for (int from = 100; other.received.isEmpty() || application.received.isEmpty(); from += 10) {
                application.received.clear();
                other.received.clear();
                application.sendNumbers("stream-log:jobs", from, from + 10);
                eventually(() -> assertThat(application.received.size() + other.received.size())
                        .isGreaterThanOrEqualTo(10));
                assertThat(Stream.concat(application.received.stream(), other.received.stream()))
                        .extracting(exchange -> exchange.getMessage().getBody())
                        .containsExactlyInAnyOrderElementsOf(numbers(from, from + 10));
            }
        }
        application.received.clear();

        application.context.getRouteController().suspendRoute("worker");
        application.sendNumbers("stream-log:jobs", 20, 40);
        eventually(() -> assertThat(application.gauge("streamlog.consumer.lag")).isEqualTo(20));
        assertThat(application.received).isEmpty();

        application.context.getRouteController().resumeRoute("worker");
        assertThat(application.nextBodies(20)).containsExactlyInAnyOrderElementsOf(numbers(20, 40));
    }

    @Test
    void whatAPollHasLeftIsBrowsedAndMeasured() throws Exception {
        String uri = "stream-log:jobs?partitions=3&consumer-name=poller";
        application.sendNumbers("stream-log:jobs?partitions=3", 0, 10);
        List<Object> bodies = new ArrayList<>();
        try (ConsumerTemplate consumer = application.context.createConsumerTemplate()) {
            while (bodies.size() < 4) {
                bodies.add(consumer.receiveBody(uri, PATIENCE.toMillis()));
            }
        }

        application
                .context
                .getEndpoint(uri, StreamLogEndpoint.class)
                .getExchanges()
                .forEach(exchange -> bodies.add(exchange.getMessage().getBody()));

        assertThat(bodies).containsExactlyInAnyOrderElementsOf(numbers(0, 10));
        eventually(() -> assertThat(application.console()).contains("jobs: 10 messages", "jobs/poller: absent, lag 6"));
        assertThat(application.attribute("MaxLag")).isEqualTo(6L);
        assertThat((String[]) application.invoke("list")).containsExactly("jobs");
        assertThat(((CompositeData) application.invoke("describe", "jobs")).get("messages"))
                .isEqualTo(10L);
    }

    @Test
    void aFailedMessageIsRetriedLaterDiesAndIsRedriven() throws Exception {
        AtomicBoolean broken = new AtomicBoolean(true);
        application.start(routes -> {
            routes.from(
                            "stream-log:orders?partitions=3&consumer-name=shipping&retry-later=100ms&dead-letter=orders.dead")
                    .filter(exchange ->
                            broken.get() && exchange.getMessage().getBody().equals(1))
                    .throwException(new IllegalStateException("No courier"))
                    .end()
                    .process(application.collect);
        });
        application.sendNumbers("stream-log:orders", 0, 4);
        assertThat(application.nextBodies(3)).containsExactlyInAnyOrder(0, 2, 3);

        Message dead = application
                .context
                .createConsumerTemplate()
                .receive("stream-log:orders.dead", PATIENCE.toMillis())
                .getMessage();
        assertThat(dead.getBody()).isEqualTo(1);
        assertThat(dead.getHeader(StreamLogConstants.FAILURE, String.class)).contains("No courier");
        assertThat(dead.getHeader(StreamLogConstants.FAILED_ATTEMPTS)).isEqualTo(2);
        assertThat(dead.getHeader(StreamLogConstants.FAILED_PARTITION)).isIn(0, 1, 2);

        broken.set(false);
        application.invoke("redrive", "orders.dead", "", "", "", "");
        assertThat(application.nextBodies(1)).containsExactly(1);
    }

    @Test
    void aMessageKeepsItsIdThroughALaterRetryAndInAnotherInstance() throws Exception {
        application.start(routes -> routes.from(
                        "stream-log:orders?engine=kafka&consumer-name=shipping&retry-later=1ms&dead-letter=orders.dead")
                .process(application.collect)
                .validate(routes.header(StreamLogConstants.ATTEMPT).isNotNull()));
        application.sendNumbers("stream-log:orders", 0, 1);

        Object id = application.next().getHeader(StreamLogConstants.ID);

        assertThat(application.next().getHeader(StreamLogConstants.ID))
                .isNotNull()
                .isEqualTo(id);
        try (Application other = new Application(SharedBroker.brokers(), prefix)) {
            other.start(routes -> routes.from("stream-log:orders").process(other.collect));
            assertThat(other.next().getHeader(StreamLogConstants.ID)).isEqualTo(id);
            assertThat(other.component.storeOf("orders").stream("orders").partitionCount())
                    .isOne();
        }
    }

    @Test
    void anOutboxAndItsDeadLettersStayOnDiskBesideTheTopics(@TempDir Path data) throws Throwable {
        application.component.setDirectory(data.toString());
        application.component.setPartitions("2");
        application.component.setOnLimit("reject");

        String log = logOf(() -> application.start(routes -> {
            routes.from("direct:in").to("stream-log:outbox");
            routes.from("stream-log:outbox?engine=disk&consumer-name=relay&max-attempts=1&dead-letter=outbox.dead")
                    .validate(routes.body().isNotEqualTo(0))
                    .to("stream-log:events");
            routes.from("stream-log:events").process(application.collect);
        }));
        application.sendNumbers("direct:in", 0, 3);

        assertThat(application.nextBodies(2)).containsExactlyInAnyOrder(1, 2);
        assertThat(log).containsOnlyOnce("which apply only on disk: directory, on-limit=reject.");
        try (StreamStore disk = StreamStore.open(data)) {
            assertThat(disk.admin().streams()).containsExactlyInAnyOrder("outbox", "outbox.dead");
        }
    }

    @Test
    void messagesThatAreLeftOnDiskAreWarnedOf(@TempDir Path data) throws Throwable {
        try (StreamStore disk = StreamStore.open(data)) {
            disk.stream("orders").writer().append(io.streamlog.Message.of("unread"));
        }
        application.component.setDirectory(data.toString());

        assertThat(logOf(() -> application.sendNumbers("stream-log:orders", 0, 2)))
                .containsOnlyOnce("nothing reads the messages in " + data.resolve("orders"));
    }

    @Test
    void aStreamThatWasWrittenStaysOnKafkaAfterItsProducerHasGone(@TempDir Path data) {
        application.component.setDirectory(data.toString());
        application.sendNumbers("stream-log:outbox", 0, 1);
        application.template().stop();
        application.template().start();

        assertThatThrownBy(() -> application.template().sendBody("stream-log:outbox?engine=disk", "astray"))
                .rootCause()
                .hasMessageContainingAll("two values for engine", "already been written on Kafka");
        assertThat(application.console()).contains("1 appended");
        assertThat(data).isEmptyDirectory();
    }

    @Test
    void aPropertyThatBreaksAGuaranteeFailsTheStartOfAnApplicationWithoutEndpoints() {
        application.component.getKafka().put("acks", "1");

        assertThatThrownBy(application.context::start).hasStackTraceContaining("acks");
    }

    @Test
    void theFirstSendMayComeFromAThreadThatCannotSeeTheApplication() throws Exception {
        try (Application plain = new Application(new DefaultCamelContext())) {
            plain.context.setApplicationContextClassLoader(getClass().getClassLoader());
            plain.component.setTopicPrefix(prefix);
            plain.template();
            FutureTask<Message> send = new FutureTask<>(
                    () -> plain.send("stream-log:orders?brokers=" + SharedBroker.brokers(), "c1", "tea", Map.of()));
            Thread pooled = new Thread(send);
            pooled.setContextClassLoader(ClassLoader.getPlatformClassLoader());
            pooled.start();

            assertThat(send.get().getHeader(StreamLogConstants.OFFSET)).isEqualTo(0L);
        }
    }

    @Test
    void aTopicWithOtherLimitsFailsTheStartUnlessItIsManaged() throws Exception {
        application.sendNumbers("stream-log:events?max-age=1D", 0, 1);

        try (Application strict = new Application(SharedBroker.brokers(), prefix)) {
            strict.component.setMaxAge("2D");
            assertThatThrownBy(() ->
                            strict.start(routes -> routes.from("direct:in").to("stream-log:events")))
                    .hasStackTraceContaining("manage-topics");
        }
        try (Application managing = new Application(SharedBroker.brokers(), prefix)) {
            managing.component.setManageTopics("true");
            managing.start(routes -> routes.from("direct:in").to("stream-log:events?max-age=2D"));
            eventually(() -> assertThat(((CompositeData) managing.invoke("describe", "events")).get("settings"))
                    .asString()
                    .contains("max-age=2D"));
        }
    }

    private static List<Integer> numbers(int from, int until) {
        return IntStream.range(from, until).boxed().toList();
    }
}
