package io.streamlog.internal.disk.log;

import io.streamlog.StreamLog;
import io.streamlog.StreamSettings;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The settings stated for one stream through one store. A value outlives its statement: if stopping a route withdrew
 * its {@code on-limit=reject}, the limits stated elsewhere would start deleting. Thread-safe.
 */
final class ConfigOverrides {
    private static final AtomicLong SEQUENCE = new AtomicLong();

    private final String stream;
    private final List<Open> open = new CopyOnWriteArrayList<>();
    private final Map<String, Value> latest = new ConcurrentHashMap<>();

    /** The value of one option, and the place of its statement among all that this JVM has seen. */
    private record Value(String option, String text, long sequence) {}

    ConfigOverrides(String stream) {
        this.stream = stream;
    }

    /** Merges what several stores have stated. An open statement wins over a closed one, and otherwise the later. */
    static StreamSettings merge(List<ConfigOverrides> stores) {
        List<Value> values = stores.stream()
                .flatMap(store -> store.latest.values().stream())
                .sorted(Comparator.comparingLong(Value::sequence))
                .toList();
        StreamSettings merged = StreamSettings.defaults();
        for (Value value : values) {
            merged = merged.with(value.option(), value.text());
        }
        for (ConfigOverrides store : stores) {
            for (Open statement : store.open) {
                merged = merged.with(statement.settings);
            }
        }
        return merged;
    }

    synchronized StreamLog.Statement add(StreamSettings settings, String origin) {
        if (settings.stated().isEmpty()) {
            return () -> {};
        }
        checkAgreesWith(settings, origin);
        Open statement = new Open(settings, origin);
        open.add(statement);
        long sequence = SEQUENCE.incrementAndGet();
        settings.stated().forEach((option, text) -> latest.put(option, new Value(option, text, sequence)));
        return statement;
    }

    void checkAgreesWith(ConfigOverrides other) {
        other.open.forEach(statement -> checkAgreesWith(statement.settings, statement.origin));
    }

    void checkAgreesWith(StreamSettings settings, String origin) {
        for (Open earlier : open) {
            Map<String, String> theirs = earlier.settings.stated();
            settings.stated().forEach((option, value) -> {
                String other = theirs.getOrDefault(option, value);
                if (!other.equals(value)) {
                    throw new IllegalArgumentException("Stream '" + stream + "' is given two values for " + option
                            + ": " + other + " by " + earlier.origin + " and " + value + " by " + origin
                            + ". Make them agree, or state the option once.");
                }
            });
        }
    }

    private final class Open implements StreamLog.Statement {
        final StreamSettings settings;
        final String origin;

        Open(StreamSettings settings, String origin) {
            this.settings = settings;
            this.origin = origin;
        }

        @Override
        public void close() {
            open.remove(this);
        }
    }
}
