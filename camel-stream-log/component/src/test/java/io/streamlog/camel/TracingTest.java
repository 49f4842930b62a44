package io.streamlog.camel;

import static io.opentelemetry.api.common.AttributeKey.booleanKey;
import static io.opentelemetry.api.common.AttributeKey.longKey;
import static io.opentelemetry.api.common.AttributeKey.stringKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.propagation.ContextPropagators;
import io.opentelemetry.sdk.testing.exporter.InMemorySpanExporter;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import io.streamlog.Message;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.StreamWriter;
import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.camel.Exchange;
import org.apache.camel.builder.LambdaRouteBuilder;
import org.apache.camel.component.mock.InterceptSendToMockEndpointStrategy;
import org.apache.camel.opentelemetry2.OpenTelemetryTracer;
import org.apache.camel.support.DefaultExchange;
import org.apache.camel.support.DefaultMessage;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TracingTest extends RouteTestSupport {
    private static final AttributeKey<Long> OFFSET = longKey("messaging.stream_log.offset");
    private static final AttributeKey<Long> ATTEMPT = longKey("messaging.stream_log.attempt");
    private static final AttributeKey<Long> COUNT = longKey("messaging.batch.message_count");
    private static final AttributeKey<String> ID = stringKey("messaging.message.id");
    private static final AttributeKey<String> ERROR = stringKey("error.type");
    private static final String OTHER_TRACE = "0123456789abcdef0123456789abcdef";
    private static final String OTHER_SPAN = "0123456789abcdef";
    private static final String OTHER_CONTEXT = "00-" + OTHER_TRACE + "-" + OTHER_SPAN + "-01";

    private final InMemorySpanExporter exporter = InMemorySpanExporter.create();
    private OpenTelemetryTracer tracer;

    @BeforeEach
    void trace() {
        SdkTracerProvider provider = SdkTracerProvider.builder()
                .addSpanProcessor(SimpleSpanProcessor.create(exporter))
                .build();
        context.getRegistry().bind("tracer", provider.get("test"));
        context.getRegistry().bind("propagators", ContextPropagators.create(W3CTraceContextPropagator.getInstance()));
        tracer = new OpenTelemetryTracer();
        tracer.setCamelContext(context);
        tracer.init(context);
    }

    @Test
    void aSendIsAProducerSpanAndItsDeliveryAConsumerSpanBelowIt() throws Exception {
        start(routes -> {
            routes.from("direct:order").to("stream-log:orders?max-age=30D");
            routes.from("stream-log:orders?consumer-name=billing&offset=1").process(collect);
        });
        append("orders", Message.of("earlier"));
        template.sendBodyAndHeader("direct:order", "tea", StreamLogConstants.KEY, "ann");

        SpanData send = span("send orders");
        SpanData process = span("process orders");
        assertThat(send.getKind()).isEqualTo(SpanKind.PRODUCER);
        assertThat(send.getAttributes().asMap())
                .contains(
                        entry(stringKey("messaging.system"), "stream-log"),
                        entry(stringKey("messaging.operation.name"), "send"),
                        entry(stringKey("messaging.operation.type"), "send"),
                        entry(stringKey("messaging.destination.name"), "orders"),
                        entry(stringKey("messaging.destination.partition.id"), "0"),
                        entry(OFFSET, 1L))
                .doesNotContainKeys(COUNT, ERROR);
        assertThat(process.getKind()).isEqualTo(SpanKind.CONSUMER);
        assertThat(process.getAttributes().asMap())
                .contains(
                        entry(stringKey("messaging.system"), "stream-log"),
                        entry(stringKey("messaging.operation.name"), "process"),
                        entry(stringKey("messaging.operation.type"), "process"),
                        entry(stringKey("messaging.destination.name"), "orders"),
                        entry(stringKey("messaging.destination.partition.id"), "0"),
                        entry(stringKey("messaging.consumer.group.name"), "billing"),
                        entry(stringKey("messaging.stream_log.message.key"), "ann"),
                        entry(ID, next().getMessage().getHeader(StreamLogConstants.ID)),
                        entry(OFFSET, 1L),
                        entry(ATTEMPT, 1L))
                .doesNotContainKeys(COUNT, ERROR);
        assertChild(process, send);
        assertThat(links(process)).containsExactly(send.getSpanId());
        assertThat(spans("order", 2)).allMatch(direct -> direct.getKind() == SpanKind.INTERNAL);
    }

    @Test
    void aToDWithMoreStreamsThanCamelCachesStillNamesEach() throws Exception {
        context.getGlobalOptions().put("CamelMaximumCachePoolSize", "2");
        start(routes -> routes.from("direct:in").toD("stream-log:${body}"));
        List.of("a", "b", "c", "d").forEach(stream -> template.sendBody("direct:in", stream));

        assertThat(span("send d").getAttributes().get(stringKey("messaging.destination.name")))
                .isEqualTo("d");
    }

    @Test
    void theTraceCarriesOnThroughRetriesARestartADeadLetterAndARedrive() throws Exception {
        AtomicBoolean down = new AtomicBoolean(true);
        LambdaRouteBuilder shipping = routes -> routes.from("stream-log:orders?consumer-name=shipping"
                        + "&max-attempts=2&retry-delay=1ms&retry-later=1m&dead-letter=orders.dead")
                .process(exchange -> {
                    if (down.get()) {
                        throw new IOException("no courier");
                    }
                });
        start(shipping);
        template.sendBody("stream-log:orders", "tea");
        awaitPosition("orders", "shipping", 1);

        newContext();
        trace();
        clock.advance(Duration.ofMinutes(1));
        start(routes -> {
            shipping.accept(routes);
            routes.from("stream-log:orders.dead").process(collect);
        });
        SpanData dead = span("process orders.dead");
        int failures = next().getMessage().getHeader(StreamLogConstants.FAILED_ATTEMPTS, Integer.class);
        down.set(false);
        log("orders.dead").redrive(ReadOptions.from(Position.first()), false);

        SpanData send = span("send orders");
        List<SpanData> attempts = spans("process orders", failures + 1);
        assertThat(failures).isGreaterThan(2);
        assertChild(dead, send);
        assertThat(attempts).allSatisfy(attempt -> {
            assertChild(attempt, send);
            assertThat(attempt.getKind()).isEqualTo(SpanKind.CONSUMER);
            assertThat(attempt.getAttributes().get(ID))
                    .isEqualTo(stored("orders").get(0).id());
        });
        for (int i = 0; i < failures; i++) {
            assertThat(attempts.get(i).getStatus().getStatusCode()).isEqualTo(StatusCode.ERROR);
            assertThat(attempts.get(i).getAttributes().asMap())
                    .contains(entry(ERROR, "java.io.IOException"), entry(ATTEMPT, i + 1L));
        }
        assertThat(attempts.get(failures).getStatus().getStatusCode()).isEqualTo(StatusCode.UNSET);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRouteThatSendsToItsOwnEndpointHasASpanOfEachKind(boolean mocked) throws Exception {
        if (mocked) {
            context.getCamelContextExtension()
                    .registerEndpointCallback(new InterceptSendToMockEndpointStrategy("stream-log:*"));
        }
        start(routes -> routes.from("stream-log:loop")
                .filter(routes.body().isEqualTo("first"))
                .setBody(routes.constant("second"))
                .to("stream-log:loop"));
        template.sendBody("stream-log:loop", "first");

        List<SpanData> processes = spans("process loop", 2);
        List<SpanData> sends = spans("send loop", 2);
        assertChild(processes.get(0), sends.get(0));
        assertChild(sends.get(1), processes.get(0));
        assertChild(processes.get(1), sends.get(1));
        assertThat(processes)
                .extracting(span -> span.getAttributes().get(OFFSET))
                .containsExactly(0L, 1L);
        assertThat(sends).extracting(span -> span.getAttributes().get(OFFSET)).containsExactly(0L, 1L);
    }

    @Test
    void parallelAndAsynchronousDeliveriesEachStayInTheirTrace() throws Exception {
        start(routes -> routes.from("stream-log:in?concurrent-consumers=4")
                .threads(2)
                .multicast()
                .parallelProcessing()
                .to("stream-log:out?synchronous=false", "stream-log:copy"));
        send("stream-log:in", 0, 20);

        List<SpanData> sends = spans("send in", 20);
        List<SpanData> relays = spans("send out", 20);
        assertThat(sends).extracting(SpanData::getTraceId).doesNotHaveDuplicates();
        assertThat(relays).allMatch(span -> span.getKind() == SpanKind.PRODUCER);
        assertThat(spans("process in", 20)).allSatisfy(process -> {
            assertChild(process, sends.get(process.getAttributes().get(OFFSET).intValue()));
            assertThat(relays)
                    .filteredOn(relay -> relay.getParentSpanId().equals(process.getSpanId()))
                    .hasSize(1);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"exchanges", "bodies"})
    void aBatchIsLinkedToTheSendOfEachMessage(String batchBody) throws Exception {
        send("stream-log:orders", 0, 2);
        append("orders", Message.of("from HTTP").withHeader("Traceparent", OTHER_CONTEXT));
        append("orders", Message.of("malformed").withHeader("traceparent", "00-nonsense"));
        append("orders", Message.of("untraced"));
        replay("stream-log:orders?until=end&batch-size=5&batch-timeout=1h&batch-body=" + batchBody);

        List<SpanData> sends = spans("send orders", 2);
        SpanData process = span("process orders");
        assertThat(process.getKind()).isEqualTo(SpanKind.CONSUMER);
        assertThat(process.getParentSpanContext().isValid()).isFalse();
        assertThat(links(process))
                .containsExactly(sends.get(0).getSpanId(), sends.get(1).getSpanId(), OTHER_SPAN);
        assertThat(process.getAttributes().asMap()).contains(entry(COUNT, 5L)).doesNotContainKey(ID);
    }

    @Test
    void theElementsOfASentBatchKeepTheirTraceOrJoinThatOfTheSend() throws Exception {
        start(routes -> routes.from("stream-log:orders").process(collect));
        DefaultMessage message = new DefaultMessage(context);
        message.setBody("message");
        Exchange exchange = new DefaultExchange(context);
        exchange.getMessage().setBody("exchange");
        Exchange traced = new DefaultExchange(context);
        traced.getMessage().setBody("traced");
        traced.getMessage().setHeader("traceparent", OTHER_CONTEXT);
        template.sendBody("stream-log:orders?batch=true", List.of("body", message, exchange, traced));

        SpanData send = span("send orders");
        List<SpanData> processes = spans("process orders", 4);
        assertThat(nextBodies(4)).containsExactly("body", "message", "exchange", "traced");
        assertThat(send.getAttributes().asMap()).contains(entry(COUNT, 4L), entry(OFFSET, 0L));
        assertThat(links(send)).containsExactly(OTHER_SPAN);
        processes.subList(0, 3).forEach(process -> assertChild(process, send));
        assertThat(processes.get(3).getTraceId()).isEqualTo(OTHER_TRACE);
        assertThat(message.getHeaders()).isEmpty();
        assertThat(exchange.getMessage().getHeaders()).isEmpty();
    }

    @Test
    void aFailedSendHasAnErrorAndNotTheOffsetOfItsDelivery() throws Exception {
        start(routes -> routes.from("stream-log:in?on-error=skip")
                .setBody(exchange -> new Object())
                .to("stream-log:out"));
        template.sendBody("stream-log:in", "tea");

        SpanData send = span("send out");
        assertThat(send.getStatus().getStatusCode()).isEqualTo(StatusCode.ERROR);
        assertThat(send.getAttributes().asMap())
                .contains(entry(ERROR, "java.lang.IllegalArgumentException"))
                .doesNotContainKey(OFFSET);
    }

    @Test
    void aRollbackIsAnError() throws Exception {
        start(routes -> routes.from("stream-log:in?on-error=skip").markRollbackOnly());
        template.sendBody("stream-log:in", "tea");

        SpanData process = span("process in");
        assertThat(process.getStatus().getStatusCode()).isEqualTo(StatusCode.ERROR);
        assertThat(process.getAttributes().get(ERROR)).isEqualTo("rollback");
    }

    @Test
    void aDuplicateIsMarked() {
        context.start();
        template.sendBodyAndHeaders("stream-log:orders?dedup-header=id", "tea", Map.of("id", "1"));
        template.sendBodyAndHeaders("stream-log:orders?dedup-header=id", "tea", Map.of("id", "1"));

        assertThat(spans("send orders", 2))
                .extracting(span -> span.getAttributes().get(booleanKey("messaging.stream_log.duplicate")))
                .containsExactly(false, true);
    }

    @Test
    void aSendFromAnExcludedRouteIsStillASend() throws Exception {
        tracer.setExcludePatterns("stream-log:in");
        start(routes -> routes.from("stream-log:in").to("stream-log:out"));
        template.sendBody("stream-log:in", "tea");

        assertThat(span("send out").getKind()).isEqualTo(SpanKind.PRODUCER);
        assertThat(exporter.getFinishedSpanItems()).hasSize(1);
    }

    @Test
    void aComponentWithAnotherNameIsTracedAlike() throws Exception {
        StreamLogComponent audit = new StreamLogComponent();
        audit.setDirectory(temporary.resolve("audit").toString());
        context.addComponent("audit", audit);
        start(routes -> routes.from("audit:logins").process(collect));
        template.sendBody("audit:logins", "ann");

        assertChild(span("process logins"), span("send logins"));
    }

    private void append(String stream, Message message) {
        try (StreamWriter writer = log(stream).writer()) {
            writer.send(message);
        }
    }

    private SpanData span(String name) {
        return spans(name, 1).get(0);
    }

    /** Waits for exactly that many spans to have ended, and returns them in the order of their starts. */
    private List<SpanData> spans(String name, int count) {
        eventually(() -> assertThat(exporter.getFinishedSpanItems())
                .extracting(SpanData::getName)
                .filteredOn(name::equals)
                .hasSize(count));
        return exporter.getFinishedSpanItems().stream()
                .filter(span -> span.getName().equals(name))
                .sorted(Comparator.comparingLong(SpanData::getStartEpochNanos))
                .toList();
    }

    private static List<String> links(SpanData span) {
        return span.getLinks().stream()
                .map(link -> link.getSpanContext().getSpanId())
                .toList();
    }

    private static void assertChild(SpanData child, SpanData parent) {
        assertThat(child.getTraceId()).isEqualTo(parent.getTraceId());
        assertThat(child.getParentSpanId()).isEqualTo(parent.getSpanId());
    }
}
