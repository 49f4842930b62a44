package io.streamlog.internal.engine;

import io.streamlog.OnFull;
import io.streamlog.StreamLog;
import io.streamlog.StreamSettings;
import io.streamlog.internal.text.InternalNames;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The options set for one stream through one store, over that store's defaults. This is the only place where settings are
 * merged.
 *
 * <p>A value stays in force after its statement is closed: if stopping a route withdrew its {@code on-limit=reject}, the
 * limits set elsewhere would start deleting. Thread-safe.
 */
public final class ConfigOverrides {
    private static final AtomicLong SEQUENCE = new AtomicLong();

    /** The defaults that every stream inherits, because they can neither delete a message nor refuse one by its size. */
    private static final Set<String> ALWAYS_INHERITED =
            Set.of("sync", "sync-interval", "min-free-bytes", "block-timeout", "io", "dedup-window", "compress");

    private static final StreamSettings ANY_SIZE = StreamSettings.defaults().with("max-message-bytes", "512MiB");

    /** The age lets the last segment go too, once it is consumed. */
    private static final StreamSettings UNTIL_CONSUMED =
            StreamSettings.defaults().withDeleteConsumed(true).with("segment-age", "10m");

    private final String stream;
    private final StreamSettings defaults;
    private final List<OpenStatement> open = new CopyOnWriteArrayList<>();
    private final Map<String, Value> latest = new ConcurrentHashMap<>();
    private volatile StreamSettings settings;
    private volatile boolean inheritsLimits = true;

    /** The value of one option. The sequence number orders it among those of all stores. */
    private record Value(String option, String text, long sequence) {}

    /**
     * The result of a merge.
     *
     * @param settings the overrides over the defaults
     * @param agesByDefault whether its {@code max-age} comes from the defaults
     */
    public record Merged(StreamSettings settings, boolean agesByDefault) {}

    public ConfigOverrides(String stream, StreamSettings defaults) {
        this.stream = stream;
        this.defaults =
                InternalNames.isInternal(stream) ? withoutLimits(defaults).with(UNTIL_CONSUMED) : defaults;
        this.settings = this.defaults;
    }

    /**
     * Merges the configurations of stores that share a writer. An open statement wins over a closed one, a later over an
     * earlier, and any over a default; among defaults, the first store's win.
     */
    public static Merged merge(List<ConfigOverrides> stores) {
        List<Value> values = stores.stream()
                .flatMap(store -> store.latest.values().stream())
                .sorted(Comparator.comparingLong(Value::sequence))
                .toList();
        StreamSettings overrides = StreamSettings.defaults();
        for (Value value : values) {
            overrides = overrides.with(value.option(), value.text());
        }
        StreamSettings defaults = StreamSettings.defaults();
        for (ConfigOverrides store : stores) {
            defaults = store.defaults.with(defaults);
            for (OpenStatement statement : store.open) {
                overrides = overrides.with(statement.options);
            }
        }
        if (!stores.stream().allMatch(store -> store.inheritsLimits)) {
            defaults = withoutLimits(defaults);
        }
        StreamSettings merged = defaults.with(overrides);
        return new Merged(
                merged, merged.maxAge().isPresent() && overrides.maxAge().isEmpty());
    }

    /** Returns the settings in force while no other store shares the stream. */
    public StreamSettings settings() {
        return settings;
    }

    /** Stops inheriting the default limits, of this store and of any that shares the stream. */
    public synchronized void dropDefaultLimits() {
        inheritsLimits = false;
        settings = merge(List.of(this)).settings();
    }

    /** Sets options, unless an open statement here or in {@code others} gives one of them another value. */
    public synchronized StreamLog.Statement add(StreamSettings options, String origin, List<ConfigOverrides> others) {
        if (InternalNames.isInternal(stream) && deletesUnread(settings.with(options))) {
            throw new IllegalArgumentException(
                    "Stream '" + stream + "' is internal, and " + options.stated() + ", set by " + origin
                            + ", could delete what its consumer still needs. Set that on other streams only.");
        }
        OpenStatement statement = new OpenStatement(options, origin);
        checkAgreesWith(statement);
        others.forEach(other -> other.checkAgreesWith(statement));
        long sequence = SEQUENCE.incrementAndGet();
        options.stated().forEach((option, text) -> latest.put(option, new Value(option, text, sequence)));
        settings = settings.with(options);
        open.add(statement);
        return statement;
    }

    /** Throws {@link IllegalArgumentException} if open statements here and there give an option different values. */
    public void checkAgreesWith(ConfigOverrides other) {
        other.open.forEach(this::checkAgreesWith);
    }

    /** Kafka drops the oldest at any limit, so a limit counts unless {@code on-limit} is set too, which Kafka refuses. */
    private static boolean deletesUnread(StreamSettings settings) {
        boolean limited =
                settings.maxBytes().isPresent() || settings.maxMessages().isPresent();
        boolean dropsOldest =
                settings.stated().containsKey("on-limit") ? settings.onLimit() == OnFull.DROP_OLDEST : limited;
        return dropsOldest || settings.maxAge().isPresent() || settings.compact();
    }

    private static StreamSettings withoutLimits(StreamSettings defaults) {
        StreamSettings kept = ANY_SIZE;
        for (Map.Entry<String, String> option : defaults.stated().entrySet()) {
            if (ALWAYS_INHERITED.contains(option.getKey())) {
                kept = kept.with(option.getKey(), option.getValue());
            }
        }
        return kept;
    }

    private void checkAgreesWith(OpenStatement later) {
        for (OpenStatement earlier : open) {
            Map<String, String> theirs = earlier.options.stated();
            later.options.stated().forEach((option, value) -> {
                String other = theirs.getOrDefault(option, value);
                if (!other.equals(value)) {
                    throw new IllegalArgumentException("Stream '" + stream + "' is given two values for " + option
                            + ": " + other + " by " + earlier.origin + " and " + value + " by " + later.origin
                            + ". Make them agree, or set the option once.");
                }
            });
        }
    }

    private final class OpenStatement implements StreamLog.Statement {
        final StreamSettings options;
        final String origin;

        OpenStatement(StreamSettings options, String origin) {
            this.options = options;
            this.origin = origin;
        }

        @Override
        public void close() {
            open.remove(this);
        }
    }
}
