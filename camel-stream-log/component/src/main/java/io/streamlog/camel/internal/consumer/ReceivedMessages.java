package io.streamlog.camel.internal.consumer;

import io.streamlog.StoredMessage;
import io.streamlog.camel.StreamLogConstants;
import io.streamlog.camel.internal.attachments.Attachments;
import io.streamlog.internal.text.Charsets;
import java.util.Map;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.Message;
import org.apache.camel.spi.HeaderFilterStrategy;
import org.jspecify.annotations.Nullable;

/** Copies the content of a stored message into an exchange. */
final class ReceivedMessages {
    private ReceivedMessages() {}

    static void fill(Exchange exchange, StoredMessage stored, @Nullable HeaderFilterStrategy filter) {
        Message message = exchange.getIn();
        message.setBody(stored.body());
        Map<String, Object> headers = message.getHeaders();
        if (filter == null) {
            stored.forEachHeader(headers::put);
        } else {
            stored.forEachHeader((name, value) -> {
                if (!filter.applyFilterToExternalHeaders(name, value, exchange)) {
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
    }
}
