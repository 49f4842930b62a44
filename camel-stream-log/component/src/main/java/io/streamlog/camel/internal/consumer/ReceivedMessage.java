package io.streamlog.camel.internal.consumer;

import java.util.Map;
import java.util.function.Supplier;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.support.DefaultMessage;
import org.jspecify.annotations.Nullable;

/**
 * A message that builds its map of headers, which costs a quarter of a delivery, only once the route changes, lists or copies
 * them. Until then it looks each one up. Its copies are plain messages. As with those, several threads may read it at once.
 */
final class ReceivedMessage extends DefaultMessage {
    /** Null once they are in the map, or replaced. */
    private @Nullable ReceivedHeaders pending;

    /** Kept so that two threads which ask at once get the same. */
    private @Nullable Map<String, Object> created;

    ReceivedMessage(Exchange exchange, ReceivedHeaders headers) {
        super(exchange);
        this.pending = headers;
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // A sentinel.
    public @Nullable Object getHeader(String name) {
        ReceivedHeaders headers = pending;
        Object value = headers == null ? ReceivedHeaders.UNKNOWN : headers.find(name);
        return value == ReceivedHeaders.UNKNOWN ? super.getHeader(name) : value;
    }

    // Before Camel 4.22, each of the next four goes straight to the map.

    @Override
    public @Nullable Object getHeader(String name, @Nullable Object defaultValue) {
        Object value = getHeader(name);
        return value != null ? value : defaultValue;
    }

    @Override
    public @Nullable Object getHeader(String name, Supplier<Object> defaultValue) {
        Object value = getHeader(name);
        return value != null ? value : defaultValue.get();
    }

    @Override
    public <T> @Nullable T getHeader(String name, Class<T> type) {
        return getHeader(name, (Object) null, type);
    }

    @Override
    @SuppressWarnings("unchecked")
    public <T> @Nullable T getHeader(String name, @Nullable Object defaultValue, Class<T> type) {
        Object value = getHeader(name, defaultValue);
        if (value == null) {
            return type == boolean.class ? (T) (Object) false : null;
        }
        return type.isInstance(value) ? (T) value : typeConverter.convertTo(type, getExchange(), value);
    }

    @Override
    public void setHeaders(Map<String, Object> headers) {
        super.setHeaders(headers);
        forget();
    }

    @Override
    public void copyFromWithNewBody(Message that, @Nullable Object newBody) {
        // The other may be a view of this one. And Camel 4.22 drops the map if the other has none, and then asks for a
        // new one.
        getHeaders();
        forget();
        super.copyFromWithNewBody(that, newBody);
    }

    @Override
    public void reset() {
        super.reset();
        forget();
    }

    @Override
    protected synchronized Map<String, Object> createHeaders() {
        if (created == null) {
            Map<String, Object> map = super.createHeaders();
            if (pending != null) {
                pending.putAll(map, getExchange());
                pending.mapper().noteHeaderMapNeeded();
            }
            created = map;
            pending = null;
        }
        return created;
    }

    @SuppressWarnings("MissingOverride") // Camel 4.14 has no such method, and always asks for the map.
    protected boolean isPopulateHeadersSupported() {
        return true;
    }

    private void forget() {
        pending = null;
        created = null;
    }
}
