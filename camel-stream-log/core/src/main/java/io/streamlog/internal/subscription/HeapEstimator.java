package io.streamlog.internal.subscription;

import io.streamlog.StoredMessage;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Estimates the heap that a message takes while it is in flight. A small message takes many times its stored size: each
 * header and element becomes objects, and the application wraps the message, for example in a Camel exchange.
 */
final class HeapEstimator {
    private static final long PER_MESSAGE = 1024;
    private static final long PER_ENTRY = 192;
    private static final long PER_ELEMENT = 64;

    private long bytes;

    private HeapEstimator() {}

    static long of(StoredMessage message) {
        HeapEstimator estimate = new HeapEstimator();
        message.forEachHeader(estimate::addEntry);
        estimate.add(message.body());
        return estimate.bytes + message.size() + PER_MESSAGE;
    }

    private void addEntry(Object name, @Nullable Object value) {
        bytes += PER_ENTRY;
        add(value);
    }

    private void add(@Nullable Object value) {
        if (value instanceof String || value instanceof Number || value instanceof byte[]) {
            // The usual values, for which the two tests below are slow: an interface has to be searched for.
            return;
        }
        if (value instanceof List<?> list) {
            bytes += PER_ELEMENT * (1 + list.size());
            list.forEach(this::add);
        } else if (value instanceof Map<?, ?> map) {
            bytes += PER_ENTRY;
            map.forEach(this::addEntry);
        }
    }
}
