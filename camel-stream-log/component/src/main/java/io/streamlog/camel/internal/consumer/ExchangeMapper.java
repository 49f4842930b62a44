package io.streamlog.camel.internal.consumer;

import io.streamlog.Delivery;
import io.streamlog.StoredMessage;
import io.streamlog.camel.StreamLogConstants;
import io.streamlog.camel.internal.options.ConsumerConfig;
import io.streamlog.camel.internal.streams.StreamRegistry;
import io.streamlog.camel.internal.streams.StreamSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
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
        ReceivedMessages.fill(exchange, stored, headerFilter);
        describe(exchange.getIn().getHeaders(), stored, attempt, stored.skipped());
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
