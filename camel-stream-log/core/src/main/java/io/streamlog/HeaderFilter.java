package io.streamlog;

import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Selects messages by header, before their bodies are decoded. A header passes if its value, as text, equals one of
 * those given for it; a list passes if any element does. Names match in any letter case, as Camel's do; values match
 * exactly. The name {@code CamelStreamLogKey} stands for the message's key. Immutable.
 */
public final class HeaderFilter {
    private final Map<String, List<String>> values;
    private final boolean requiresAll;

    private HeaderFilter(Map<String, ? extends Collection<String>> values, boolean requiresAll) {
        Map<String, List<String>> copy = new LinkedHashMap<>();
        values.forEach((header, accepted) -> copy.put(header, List.copyOf(accepted)));
        this.values = Collections.unmodifiableMap(copy);
        this.requiresAll = requiresAll;
    }

    /** Selects messages in which this header has one of these values. */
    public static HeaderFilter of(String header, String... values) {
        return all(Map.of(header, List.of(values)));
    }

    /** Selects messages in which every one of these headers passes. With no headers, it selects all. */
    public static HeaderFilter all(Map<String, ? extends Collection<String>> valuesByHeader) {
        return new HeaderFilter(valuesByHeader, true);
    }

    /** Selects messages in which at least one of these headers passes. With no headers, it selects all. */
    public static HeaderFilter any(Map<String, ? extends Collection<String>> valuesByHeader) {
        return new HeaderFilter(valuesByHeader, false);
    }

    /** Returns the accepted values by header name. */
    public Map<String, List<String>> values() {
        return values;
    }

    /** Returns whether every header must pass, rather than one. */
    public boolean requiresAll() {
        return requiresAll;
    }
}
