package io.streamlog.camel.internal.consumer;

import io.streamlog.Delivery;
import io.streamlog.StoredMessage;
import io.streamlog.camel.internal.attachments.Attachments;
import io.streamlog.camel.internal.format.BodyFormat;
import io.streamlog.camel.internal.options.ConsumerConfig;
import io.streamlog.camel.internal.options.ConsumerConfig.BatchBody;
import io.streamlog.camel.internal.streams.StreamRegistry;
import io.streamlog.camel.internal.streams.StreamSpec;
import io.streamlog.internal.text.Charsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.Message;
import org.apache.camel.spi.HeaderFilterStrategy;
import org.apache.camel.spi.HeadersMapFactory;
import org.jspecify.annotations.Nullable;

/**
 * What an endpoint reads, and how a delivery becomes an exchange.
 *
 * @param spec the stream
 * @param config the consumer options
 * @param headerFilter null to receive every stored header
 * @param foreignHeaders which of the {@code Camel*} headers that another client of Kafka wrote are received
 * @param format null to receive bodies as they are stored
 * @param plainMessagesLeft see {@link #noteHeaderMapNeeded}
 */
public record ExchangeMapper(
        StreamSpec spec,
        ConsumerConfig config,
        @Nullable HeaderFilterStrategy headerFilter,
        Predicate<String> foreignHeaders,
        @Nullable BodyFormat format,
        AtomicInteger plainMessagesLeft) {
    private static final int PLAIN_MESSAGES = 64;

    public ExchangeMapper(
            StreamSpec spec,
            ConsumerConfig config,
            @Nullable HeaderFilterStrategy headerFilter,
            Predicate<String> foreignHeaders,
            @Nullable BodyFormat format) {
        this(spec, config, headerFilter, foreignHeaders, format, new AtomicInteger());
    }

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
        ReceivedHeaders headers = new ReceivedHeaders(this, stored, attempt, stored.skipped());
        // A filter is the application's code, which expects to see each header once, before the route.
        boolean onDemand = headerFilter == null && !takePlainMessage() && ignoresCase(exchange);
        if (onDemand) {
            exchange.setIn(new ReceivedMessage(exchange, headers));
        }
        Message message = exchange.getIn();
        message.setBody(stored.body());
        if (!onDemand) {
            headers.putAll(message.getHeaders(), exchange);
        }
        String charset = stored.charset();
        // With a name that the JVM does not know, every conversion to text would fail, on every retry.
        if (charset != null && Charsets.find(charset) != null) {
            // Set as a property, as file: does. A header would override the charset of a later convertBodyTo.
            exchange.setProperty(ExchangePropertyKey.CHARSET_NAME, charset);
            // keep-headers may have stored the header, which Camel prefers although the body may be in another charset.
            if (message.getHeader(Exchange.CHARSET_NAME) != null) {
                message.setHeader(Exchange.CHARSET_NAME, charset);
            }
        }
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
        new ReceivedHeaders(this, delivery.message(), delivery.attempt(), skipped)
                .putForBatch(batch.getIn().getHeaders());
    }

    /**
     * Has the next messages be plain ones. A route that needs the map gains nothing from a {@link ReceivedMessage}, and loses a
     * sixth if it has a step such as {@code setBody}, which copies any other kind of message to a plain one.
     */
    void noteHeaderMapNeeded() {
        plainMessagesLeft.set(PLAIN_MESSAGES);
    }

    private boolean takePlainMessage() {
        return plainMessagesLeft.get() > 0 && plainMessagesLeft.getAndDecrement() > 0;
    }

    private static boolean ignoresCase(Exchange exchange) {
        HeadersMapFactory maps =
                exchange.getContext().getCamelContextExtension().getHeadersMapFactory();
        return maps != null && maps.isCaseInsensitive();
    }
}
