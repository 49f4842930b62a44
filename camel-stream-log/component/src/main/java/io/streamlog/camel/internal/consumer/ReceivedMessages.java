package io.streamlog.camel.internal.consumer;

import io.streamlog.StoredMessage;
import io.streamlog.camel.StreamLogConstants;
import java.util.Map;
import org.apache.camel.Exchange;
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
    }
}
