package io.streamlog.camel.internal.tracing;

import io.streamlog.Delivery;
import io.streamlog.Message;
import io.streamlog.StoredMessage;
import io.streamlog.camel.StreamLogComponent;
import io.streamlog.camel.StreamLogConstants;
import io.streamlog.camel.internal.producer.ForwardingEndpoint;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.telemetry.Op;
import org.apache.camel.telemetry.Span;
import org.apache.camel.telemetry.decorators.AbstractMessagingSpanDecorator;
import org.apache.camel.util.ObjectHelper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Names and describes spans by OpenTelemetry's conventions for messaging. Only camel-telemetry loads this class, as a
 * service, and it may do so for a tracer other than OpenTelemetry's. Thread-safe.
 */
public final class StreamLogSpanDecorator extends AbstractMessagingSpanDecorator {
    static final String SEND = "send";
    static final String PROCESS = "process";

    private static final Logger LOG = LoggerFactory.getLogger(StreamLogSpanDecorator.class);
    private static final String SYSTEM = "stream-log";
    private static final String PARTITION = "messaging.destination.partition.id";
    private static final String MESSAGE_COUNT = "messaging.batch.message_count";
    private static final String OFFSET = "messaging.stream_log.offset";
    private static final String KEY = "messaging.stream_log.message.key";

    private static volatile boolean usesOpenTelemetry = ObjectHelper.loadClass(
                    "org.apache.camel.opentelemetry2.OpenTelemetryTracer",
                    StreamLogSpanDecorator.class.getClassLoader())
            != null;

    public StreamLogSpanDecorator() {
        TracedDelivery.enable();
    }

    @Override
    public String getComponent() {
        return SYSTEM;
    }

    @Override
    public String getComponentClassName() {
        return StreamLogComponent.class.getName();
    }

    @Override
    public String getOperationName(Exchange exchange, Endpoint endpoint) {
        // The only call that comes before the span is created.
        withOpenTelemetry(() -> {
            SpanKindTracer.installIfNeeded(exchange.getContext());
            return true;
        });
        String operation = TracedDelivery.awaitingSpan(exchange, endpoint) != null ? PROCESS : SEND;
        return operation + " " + getDestination(exchange, ForwardingEndpoint.targetOf(exchange, endpoint));
    }

    /** Overrides a method that {@code SpanDecorator} gained after Camel 4.18.0. Until then, see {@link SpanKindTracer}. */
    public String getSpanKind(String operation) {
        return Op.EVENT_RECEIVED.name().equals(operation) ? "CONSUMER" : "PRODUCER";
    }

    @Override
    public void beforeTracingEvent(Span span, Exchange exchange, Endpoint endpoint) {
        super.beforeTracingEvent(span, exchange, ForwardingEndpoint.targetOf(exchange, endpoint));
        TracedDelivery traced = TracedDelivery.awaitingSpan(exchange, endpoint);
        String operation = traced != null ? PROCESS : SEND;
        span.setTag("messaging.system", SYSTEM);
        span.setTag("messaging.operation.name", operation);
        span.setTag("messaging.operation.type", operation);
        if (traced != null) {
            describeDelivery(span, traced);
        } else {
            TracedSend.begin(exchange);
        }
    }

    @Override
    public void afterTracingEvent(Span span, Exchange exchange) {
        super.afterTracingEvent(span, exchange);
        Exception failure = exchange.getException();
        if (failure != null) {
            span.setTag("error.type", failure.getClass().getName());
        }
        if (!TracedDelivery.isProcessSpan(span, exchange)) {
            describeSend(span, exchange);
        } else if (failure == null && (exchange.isRollbackOnly() || exchange.isRollbackOnlyLast())) {
            // The consumer counts it as a failed attempt.
            span.setError(true);
            span.setTag("error.type", "rollback");
        }
    }

    private static void describeDelivery(Span span, TracedDelivery traced) {
        Delivery delivery = traced.begin(span);
        StoredMessage first = delivery.message();
        set(span, "messaging.consumer.group.name", traced.consumerName());
        set(span, PARTITION, Integer.toString(first.partition()));
        set(span, OFFSET, first.offset());
        set(span, "messaging.stream_log.attempt", delivery.attempt());
        if (traced.isBatched()) {
            set(span, MESSAGE_COUNT, delivery.messages().size());
        } else {
            set(span, "messaging.message.id", first.id());
            set(span, KEY, first.key());
        }
        link(span, delivery.messages().stream().map(StoredMessage::headers));
    }

    private static void describeSend(Span span, Exchange exchange) {
        org.apache.camel.Message sent = exchange.getMessage();
        List<Message> batch = TracedSend.takeBatch(exchange);
        if (batch != null) {
            set(span, MESSAGE_COUNT, batch.size());
            Object own = sent.getHeader(TraceHeaders.PARENT);
            link(
                    span,
                    batch.stream()
                            .map(Message::headers)
                            .filter(headers -> !Objects.equals(own, TraceHeaders.get(headers, TraceHeaders.PARENT))));
        }
        // After a failure, these headers are still those of the delivery or of an earlier send.
        if (exchange.getException() == null) {
            set(span, PARTITION, sent.getHeader(StreamLogConstants.PARTITION, String.class));
            set(span, OFFSET, sent.getHeader(StreamLogConstants.OFFSET));
            set(span, "messaging.stream_log.duplicate", sent.getHeader(StreamLogConstants.DUPLICATE));
        }
    }

    private static void set(Span span, String name, @Nullable Object value) {
        if (value != null && !withOpenTelemetry(() -> OpenTelemetrySpans.setTyped(span, name, value))) {
            span.setTag(name, value.toString());
        }
    }

    private static void link(Span span, Stream<Map<String, @Nullable Object>> headersOfMessages) {
        withOpenTelemetry(() -> {
            OpenTelemetrySpans.link(span, headersOfMessages);
            return true;
        });
    }

    /** Returns false if the step cannot run. Camel ignores a decorator's exceptions, but an error fails the delivery. */
    private static boolean withOpenTelemetry(BooleanSupplier step) {
        if (usesOpenTelemetry) {
            try {
                return step.getAsBoolean();
            } catch (LinkageError e) {
                usesOpenTelemetry = false;
                LOG.warn(
                        "The spans of stream-log go without links and typed attributes, since this OpenTelemetry does"
                                + " not match. Use the version that camel-opentelemetry2 asks for.",
                        e);
            }
        }
        return false;
    }
}
