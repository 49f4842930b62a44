package io.streamlog.camel.internal.producer;

import io.streamlog.Attachment;
import io.streamlog.Message;
import io.streamlog.StreamSettings;
import io.streamlog.camel.StreamLogConstants;
import io.streamlog.camel.internal.attachments.Attachments;
import io.streamlog.camel.internal.format.BodyFormat;
import io.streamlog.camel.internal.streams.HeaderWarnings;
import io.streamlog.internal.text.HeaderValues;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.camel.Exchange;
import org.apache.camel.InvalidPayloadException;
import org.apache.camel.TypeConversionException;
import org.jspecify.annotations.Nullable;

/** Builds the message to append from an exchange. Thread-safe. */
final class MessageMapper {
    private final String stream;
    private final StoredHeaderFilter rule;
    private final HeaderWarnings warnings;
    private final @Nullable BodyFormat format;

    MessageMapper(String stream, StoredHeaderFilter rule, HeaderWarnings warnings, @Nullable BodyFormat format) {
        this.stream = stream;
        this.rule = rule;
        this.warnings = warnings;
        this.format = format;
    }

    Message toMessage(Exchange exchange, StreamSettings settings) throws IOException, InvalidPayloadException {
        Bodies.Body body =
                format == null ? Bodies.storable(exchange, settings) : Bodies.marshalled(exchange, settings, format);
        Message message = withKeyAndHeaders(body.value(), exchange);
        if (body.charset() != null) {
            message = message.withCharset(body.charset());
        }
        List<Attachment> attachments = Attachments.read(exchange.getMessage(), Bodies.limit(settings));
        if (attachments.isEmpty()) {
            return message;
        }
        long bytes =
                attachments.stream().mapToLong(each -> each.content().length).sum();
        Bodies.checkSize("The attachments are", bytes, settings);
        return message.withAttachments(attachments);
    }

    private Message withKeyAndHeaders(@Nullable Object body, Exchange exchange) {
        if (!exchange.getMessage().hasHeaders()) {
            return Message.of(body);
        }
        Map<String, Object> headers = exchange.getMessage().getHeaders();
        // The map is copied only once a header is left out or converted. The key is always left out.
        Map<String, Object> stored = null;
        Object key = null;
        int seen = 0;
        for (Map.Entry<String, Object> header : headers.entrySet()) {
            String name = header.getKey();
            Object value = header.getValue();
            if (!rule.stores(name, value, exchange)) {
                stored = stored != null ? stored : first(seen, headers);
                key = StreamLogConstants.KEY.equalsIgnoreCase(name) ? value : key;
            } else if (!Message.isStorable(value)) {
                stored = stored != null ? stored : first(seen, headers);
                putConverted(name, value, exchange, stored);
            } else if (stored != null) {
                stored.put(name, value);
            }
            seen++;
        }
        return Message.of(keyText(key), stored != null ? stored : headers, body);
    }

    private void putConverted(String name, Object value, Exchange exchange, Map<String, Object> stored) {
        try {
            Object converted = XmlValues.withDomAsText(value, exchange);
            if (Message.isStorable(converted)) {
                stored.put(name, converted);
                return;
            }
        } catch (TypeConversionException e) {
            // Camel cannot convert some nodes, such as text that an element follows. A header never fails the send.
        }
        warnings.leftOut(stream, name, value.getClass());
    }

    private static Map<String, Object> first(int count, Map<String, Object> headers) {
        Map<String, Object> copy = new LinkedHashMap<>();
        for (Map.Entry<String, Object> header : headers.entrySet()) {
            if (copy.size() == count) {
                break;
            }
            copy.put(header.getKey(), header.getValue());
        }
        return copy;
    }

    private static @Nullable String keyText(@Nullable Object key) {
        if (key == null) {
            return null;
        }
        if (key instanceof CharSequence || key instanceof Number || key instanceof UUID || key instanceof Boolean) {
            return key.toString();
        }
        if (key instanceof Enum<?> constant) {
            return constant.name();
        }
        if (key instanceof byte[] bytes) {
            return HeaderValues.toText(bytes);
        }
        throw new IllegalArgumentException("The header " + StreamLogConstants.KEY + " holds a "
                + key.getClass().getName() + ", which cannot be a key. Set it to a String.");
    }
}
