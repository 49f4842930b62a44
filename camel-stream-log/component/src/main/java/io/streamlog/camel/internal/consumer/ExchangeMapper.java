package io.streamlog.camel.internal.consumer;

import io.streamlog.Delivery;
import io.streamlog.StoredMessage;
import io.streamlog.camel.StreamLogConstants;
import io.streamlog.camel.internal.attachments.Attachments;
import io.streamlog.camel.internal.format.BodyFormat;
import io.streamlog.camel.internal.options.ConsumerConfig;
import io.streamlog.camel.internal.options.ConsumerConfig.BatchBody;
import io.streamlog.camel.internal.streams.StreamRegistry;
import io.streamlog.camel.internal.streams.StreamSpec;
import io.streamlog.internal.codec.ForeignHeaders;
import io.streamlog.internal.text.Charsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.Message;
import org.apache.camel.spi.HeaderFilterStrategy;
import org.jspecify.annotations.Nullable;

/**
 * What an endpoint reads, and how a delivery becomes an exchange.
 *
 * @param spec the stream
 * @param config the consumer options
 * @param headerFilter null to receive every stored header
 * @param foreignHeaders which of the {@code Camel*} headers that another client of Kafka wrote are received
 * @param format null to receive bodies as they are stored
 */
public record ExchangeMapper(
        StreamSpec spec,
        ConsumerConfig config,
        @Nullable HeaderFilterStrategy headerFilter,
        Predicate<String> foreignHeaders,
        @Nullable BodyFormat format) {
    // The start of every dead letter header. They are the component's own, which no filter hides.
    private static final String FAILURE_HEADERS = "CamelStreamLogFail";

    StreamRegistry streams() {
        return spec.streams();
    }

    @Nullable
    String consumerName() {
        return config.subscription().consumerName().orElse(null);
    }

    /** Starts the data format, which the {@code fill} methods need, until {@link #release}. */
    void acquire() {
        if (format != null) {
            format.acquire();
        }
    }

    void release() {
        if (format != null) {
            format.release();
        }
    }

    void fill(Exchange exchange, Delivery delivery, Endpoint endpoint) {
        if (config.batched()) {
            fillBatch(exchange, delivery, endpoint);
        } else {
            fill(exchange, delivery.message(), delivery.attempt());
        }
    }

    void fill(Exchange exchange, StoredMessage stored, int attempt) {
        Message message = exchange.getIn();
        message.setBody(stored.body());
        Map<String, Object> headers = message.getHeaders();
        stored.forEachHeader((name, value) -> {
            String foreign = ForeignHeaders.originalName(name);
            if (foreign != null) {
                if (foreignHeaders.test(foreign)) {
                    // Never in place of a header that the component wrote, such as a dead letter's.
                    headers.putIfAbsent(foreign, value);
                }
            } else if (headerFilter == null
                    || name.startsWith(FAILURE_HEADERS)
                    || !headerFilter.applyFilterToExternalHeaders(name, value, exchange)) {
                headers.put(name, value);
            }
        });
        String key = stored.key();
        if (key != null) {
            headers.put(StreamLogConstants.KEY, key);
        }
        String charset = stored.charset();
        // With a name that the JVM does not know, every conversion to text would fail, on every retry.
        if (charset != null && Charsets.find(charset) != null) {
            // Set as a property, as file: does. A header would override the charset of a later convertBodyTo.
            exchange.setProperty(ExchangePropertyKey.CHARSET_NAME, charset);
            // keep-headers may have stored the header, which Camel prefers although the body may be in another charset.
            headers.replace(Exchange.CHARSET_NAME, charset);
        }
        // Only a single message has one. A batch may hold other messages when it comes again.
        headers.put(StreamLogConstants.ID, stored.id());
        describe(headers, stored, attempt, stored.skipped());
        // Last, so that an exchange which fails here still shows the stored message.
        Attachments.add(stored, message);
        if (format != null) {
            message.setBody(format.unmarshal(spec.name(), stored));
        }
    }

    private void fillBatch(Exchange batch, Delivery delivery, Endpoint endpoint) {
        List<@Nullable Object> elements = new ArrayList<>(delivery.messages().size());
        long skipped = 0;
        for (StoredMessage stored : delivery.messages()) {
            if (config.batchBody() == BatchBody.BODIES) {
                elements.add(format == null ? stored.body() : format.unmarshal(spec.name(), stored));
            } else {
                // Never pooled: the application may keep them after the batch is done.
                Exchange exchange = endpoint.createExchange();
                fill(exchange, stored, delivery.attempt());
                elements.add(exchange);
            }
            skipped += stored.skipped();
        }
        batch.getIn().setBody(elements);
        describe(batch.getIn().getHeaders(), delivery.message(), delivery.attempt(), skipped);
    }

    private void describe(Map<String, Object> headers, StoredMessage stored, int attempt, long skipped) {
        headers.put(StreamLogConstants.OFFSET, stored.offset());
        headers.put(StreamLogConstants.PARTITION, stored.partition());
        headers.put(StreamLogConstants.NAME, spec.name());
        headers.put(StreamLogConstants.TIMESTAMP, stored.timestamp());
        if (attempt > 1) {
            headers.put(StreamLogConstants.ATTEMPT, attempt);
        }
        if (skipped > 0) {
            headers.put(StreamLogConstants.SKIPPED, skipped);
        }
    }
}
