package io.streamlog.camel.internal.monitoring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Metrics;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.streamlog.Message;
import io.streamlog.StreamFullException;
import io.streamlog.StreamSettings;
import io.streamlog.StreamStore;
import io.streamlog.StreamWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class MetersTest extends MonitoringTestSupport {
    private final MeterRegistry registry = new SimpleMeterRegistry();

    @Test
    void theNamesUnitsAndTagsAreKeptForGood() throws Exception {
        bind();
        start(routes -> {
            routes.from("direct:in").to("stream-log:orders?max-age=1D");
            routes.from("stream-log:orders?consumer-name=billing").to("mock:out");
        });

        assertThat(registry.getMeters())
                .extracting(MetersTest::signatureOf)
                .contains(
                        "streamlog.directory.offline GAUGE null camelContext,component,directory",
                        "streamlog.directory.full GAUGE null camelContext,component,directory",
                        "streamlog.directory.free GAUGE bytes camelContext,component,directory",
                        "streamlog.directory.capacity GAUGE bytes camelContext,component,directory",
                        "streamlog.stream.size GAUGE bytes camelContext,component,stream",
                        "streamlog.stream.messages GAUGE null camelContext,component,stream",
                        "streamlog.stream.oldest.age GAUGE seconds camelContext,component,stream",
                        "streamlog.stream.appended COUNTER null camelContext,component,stream",
                        "streamlog.stream.rejected COUNTER null camelContext,component,stream",
                        "streamlog.stream.deleted COUNTER null camelContext,cause,component,stream",
                        "streamlog.stream.flush TIMER seconds camelContext,component,stream",
                        "streamlog.consumer.lag GAUGE null camelContext,component,consumer,stream",
                        "streamlog.consumer.inflight GAUGE null camelContext,component,consumer,stream",
                        "streamlog.consumer.failed GAUGE null camelContext,component,consumer,stream",
                        "streamlog.consumer.blocked GAUGE null camelContext,component,consumer,stream",
                        "streamlog.consumer.waiting GAUGE null camelContext,component,consumer,stream",
                        "streamlog.consumer.waiting.size GAUGE bytes camelContext,component,consumer,stream",
                        "streamlog.consumer.dead.letters COUNTER null camelContext,component,consumer,stream",
                        "streamlog.consumer.retries COUNTER null camelContext,component,consumer,stream",
                        "streamlog.consumer.skipped COUNTER null camelContext,component,consumer,stream");

        context.stop();
        assertThat(registry.getMeters()).isEmpty();
    }

    @Test
    void streamsFirstUsedLaterGetTheirMetersToo() {
        Clock anHourAgo = Clock.offset(Clock.systemUTC(), Duration.ofHours(-1));
        try (StreamStore store =
                        StreamStore.builder(List.of(data())).clock(anHourAgo).open();
                StreamWriter writer = store.stream("buffer").writer()) {
            writer.append(Message.of("old"));
        }
        bind();
        start();

        send("stream-log:orders?max-messages=4&segment-messages=2&sync=always", 6);
        assertThatThrownBy(() -> send("stream-log:buffer?max-messages=2&on-limit=reject", 2))
                .hasCauseInstanceOf(StreamFullException.class);
        System.gc();

        eventually(() -> {
            assertThat(value("stream.messages", "stream", "orders")).isEqualTo(4);
            assertThat(value("stream.appended", "stream", "orders")).isEqualTo(6);
            assertThat(value("stream.deleted", "stream", "orders", "cause", "messages"))
                    .isEqualTo(2);
            assertThat(value("stream.size", "stream", "orders")).isEqualTo((double)
                    component.storeOf("orders").admin().describe("orders").bytes());
            assertThat(value("stream.flush", "stream", "orders")).isGreaterThanOrEqualTo(6);
            assertThat(value("stream.rejected", "stream", "buffer")).isEqualTo(1);
            assertThat(value("stream.oldest.age", "stream", "buffer")).isBetween(3600.0, 3800.0);
        });
        assertThat(registry.get("streamlog.stream.flush")
                        .tag("stream", "orders")
                        .functionTimer()
                        .totalTime(TimeUnit.NANOSECONDS))
                .isPositive();
        assertThat(value("directory.free", "directory", data().toString()))
                .isPositive()
                .isLessThanOrEqualTo(value("directory.capacity"));
    }

    @Test
    void theBacklogIsWhatWaitsForARewriteAndTheSizeFollowsWithoutASend() {
        // Nothing is rewritten before it is flushed.
        component.setSyncInterval("1h");
        bind();
        start();
        send("stream-log:orders?compress=true&segment-messages=100", 150);
        StreamStore store = component.storeOf("orders");

        eventually(() -> assertThat(value("stream.rewrite.backlog", "stream", "orders"))
                .isEqualTo((double)
                        store.admin().describe("orders").segments().get(0).bytes()));
        double before = value("stream.size", "stream", "orders");
        assertThat(signatureOf(registry.get("streamlog.stream.rewrite.backlog").meter()))
                .isEqualTo("streamlog.stream.rewrite.backlog GAUGE bytes camelContext,component,stream");

        store.stream("orders").configure(StreamSettings.defaults().with("sync-interval", "10ms"), "the test");

        eventually(() -> {
            assertThat(value("stream.rewrite.backlog", "stream", "orders")).isZero();
            assertThat(value("stream.size", "stream", "orders")).isLessThan(before);
        });
    }

    @Test
    void aStoppedConsumersLagKeepsRisingAndItsCountersNeverFall() throws Exception {
        AtomicInteger failures = new AtomicInteger(2);
        bind();
        start(routes -> {
            routes.from("stream-log:orders?consumer-name=billing&retry-delay=1ms")
                    .routeId("billing")
                    .process(exchange -> {
                        if (failures.getAndDecrement() > 0) {
                            throw new IllegalStateException("Not yet");
                        }
                    });
            routes.from("stream-log:orders?on-error=skip")
                    .routeId("audit")
                    .throwException(new IllegalStateException("Never"));
        });
        send("stream-log:orders", 1);
        eventually(() -> {
            assertThat(value("consumer.retries", "consumer", "billing")).isEqualTo(2);
            assertThat(value("consumer.lag", "consumer", "billing")).isZero();
            assertThat(value("consumer.skipped", "consumer", "route:audit")).isEqualTo(1);
        });

        context.getRouteController().stopRoute("billing");
        context.getRouteController().stopRoute("audit");
        send("stream-log:orders", 3);

        eventually(() -> {
            assertThat(value("consumer.lag", "consumer", "billing")).isEqualTo(3);
            assertThat(registry.find("streamlog.consumer.lag").gauges()).hasSize(1);
        });
        assertThat(value("consumer.retries", "consumer", "billing")).isEqualTo(2);
    }

    @Test
    void deadLettersAndWaitingRetriesAreCountedAlsoOnceTheirConsumerHasStopped() throws Exception {
        bind();
        start(routes -> {
            routes.from("stream-log:orders?consumer-name=billing&max-attempts=1&dead-letter=orders.dead")
                    .throwException(new IllegalStateException("Never"));
            routes.from("stream-log:orders?consumer-name=shipping&retry-later=1h&dead-letter=orders.dead")
                    .throwException(new IllegalStateException("Not yet"));
        });
        send("stream-log:orders", 3);
        eventually(() -> {
            assertThat(value("consumer.dead.letters", "consumer", "billing")).isEqualTo(3);
            assertThat(value("consumer.waiting", "consumer", "billing")).isZero();
            assertThat(value("consumer.dead.letters", "consumer", "shipping")).isZero();
            assertThat(value("consumer.waiting", "consumer", "shipping")).isEqualTo(3);
            assertThat(value("consumer.waiting.size", "consumer", "shipping")).isPositive();
            assertThat(value("consumer.lag", "consumer", "shipping")).isZero();
            assertThat(value("stream.messages", "stream", "orders.dead")).isEqualTo(3);
        });
        assertThat(registry.get("streamlog.stream.size").gauges())
                .extracting(gauge -> gauge.getId().getTag("stream"))
                .containsExactlyInAnyOrder("orders", "orders.dead");

        context.getRouteController().stopAllRoutes();
        send("stream-log:orders", 1);

        eventually(
                () -> assertThat(value("consumer.lag", "consumer", "shipping")).isEqualTo(1));
        assertThat(value("consumer.waiting", "consumer", "shipping")).isEqualTo(3);
        assertThat(value("consumer.dead.letters", "consumer", "billing")).isEqualTo(3);
    }

    @Test
    void aStreamOnAnOfflineDirectoryHasNoSizeRatherThanZero() throws Exception {
        Path second = Files.createDirectory(temporary.resolve("second"));
        try (StreamStore store = StreamStore.open(Files.createDirectory(data()), second);
                StreamWriter writer = store.stream("orders").writer()) {
            writer.append(Message.of("kept"));
        }
        Path holder = Files.exists(second.resolve("orders")) ? second : data();
        Files.move(holder, temporary.resolve("away"));
        component.setDirectory(data() + "," + second);
        bind();

        start(routes -> routes.from("stream-log:orders").to("mock:out"));

        assertThat(value("directory.offline", "directory", holder.toString())).isEqualTo(1);
        assertThat(value("stream.messages")).isNaN();
    }

    @Test
    void theGlobalRegistryServesAnApplicationThatBindsNone() {
        Metrics.addRegistry(registry);
        try {
            start();
            assertThat(value("directory.offline", "camelContext", "shop")).isZero();
            context.stop();
            assertThat(registry.getMeters()).isEmpty();
        } finally {
            Metrics.removeRegistry(registry);
        }
    }

    /** As Spring Boot and Quarkus do. */
    private void bind() {
        context.getRegistry().bind("member", registry);
        context.getRegistry().bind("composite", new CompositeMeterRegistry().add(registry));
    }

    private double value(String name, String... tags) {
        return registry.get("streamlog." + name)
                .tags(tags)
                .meter()
                .measure()
                .iterator()
                .next()
                .getValue();
    }

    private static String signatureOf(Meter meter) {
        Meter.Id id = meter.getId();
        String tags = id.getTags().stream().map(Tag::getKey).collect(Collectors.joining(","));
        return id.getName() + " " + id.getType() + " " + id.getBaseUnit() + " " + tags;
    }
}
