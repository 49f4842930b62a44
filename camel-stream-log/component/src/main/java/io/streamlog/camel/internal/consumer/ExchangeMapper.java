package io.streamlog.camel.internal.consumer;

import io.streamlog.Delivery;
import io.streamlog.StoredMessage;
import io.streamlog.camel.StreamLogConstants;
import io.streamlog.camel.internal.attachments.Attachments;
import io.streamlog.camel.internal.options.ConsumerConfig;
import io.streamlog.camel.internal.streams.StreamRegistry;
import io.streamlog.camel.internal.streams.StreamSpec;
import io.streamlog.internal.text.Charsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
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
 */
public record ExchangeMapper(
        StreamSpec spec, ConsumerConfig config, @Nullable HeaderFilterStrategy headerFilter) {

    StreamRegistry streams() {
        return spec.streams();
    }

    @Nullable
    String consumerName() {
        return config.subscription().consumerName().orElse(null);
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
        if (headerFilter == null) {
            stored.forEachHeader(headers::put);
        } else {
            stored.forEachHeader((name, value) -> {
                if (!headerFilter.applyFilterToExternalHeaders(name, value, exchange)) {
                    headers.put(name, value);
                }
            });
        }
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
        Attachments.add(stored, message);
        describe(headers, stored, attempt, stored.skipped());
    }

    private void fillBatch(Exchange batch, Delivery delivery, Endpoint endpoint) {
        List<Exchange> exchanges = new ArrayList<>(delivery.messages().size());
        long skipped = 0;
        for (StoredMessage stored : delivery.messages()) {
            // Never pooled: the application may keep them after the batch is done.
            Exchange exchange = endpoint.createExchange();
            fill(exchange, stored, delivery.attempt());
            exchanges.add(exchange);
            skipped += stored.skipped();
        }
        batch.getIn().setBody(exchanges);
        describe(batch.getIn().getHeaders(), delivery.message(), delivery.attempt(), skipped);
    }

    private void describe(Map<String, Object> headers, StoredMessage stored, int attempt, long skipped) {
        headers.put(StreamLogConstants.OFFSET, stored.offset());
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
