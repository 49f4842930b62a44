package io.streamlog.internal.control;

import io.streamlog.internal.codec.MessageParts;
import io.streamlog.internal.codec.ValueReader;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The content of a request or a reply: named values, of the types that a message can hold. A reader ignores names that it does
 * not know, and gets a {@link MalformedException} for a value that is missing or of another type. Not thread-safe.
 */
final class Fields {
    static final String OPERATION = "operation";

    private final Map<String, @Nullable Object> values = new LinkedHashMap<>();

    static Fields request(String operation) {
        return new Fields().with(OPERATION, operation);
    }

    /** Adds a value, which may also be a {@code Fields} or a list of them. */
    Fields with(String name, @Nullable Object value) {
        values.put(name, plain(value));
        return this;
    }

    boolean has(String name) {
        return values.get(name) != null;
    }

    String text(String name) {
        return cast(name, values.get(name), String.class);
    }

    @Nullable
    String textOrNull(String name) {
        return has(name) ? text(name) : null;
    }

    long number(String name) {
        return cast(name, values.get(name), Number.class).longValue();
    }

    boolean flag(String name) {
        return cast(name, values.get(name), Boolean.class);
    }

    byte[] bytes(String name) {
        return cast(name, values.get(name), byte[].class);
    }

    Fields fields(String name) {
        return of(name, values.get(name));
    }

    List<String> texts(String name) {
        return items(name).stream().map(item -> cast(name, item, String.class)).toList();
    }

    List<Fields> list(String name) {
        return items(name).stream().map(item -> of(name, item)).toList();
    }

    byte[] encode() {
        return MessageParts.encodeValue(values, null, Integer.MAX_VALUE - 64);
    }

    static Fields decode(byte[] bytes) {
        try {
            return of("content", MessageParts.decodeValue(bytes));
        } catch (ValueReader.Malformed e) {
            throw new MalformedException(String.valueOf(e.getMessage()), e);
        }
    }

    private List<?> items(String name) {
        return cast(name, values.get(name), List.class);
    }

    private static Fields of(String name, @Nullable Object value) {
        Map<?, ?> map = cast(name, value, Map.class);
        Fields fields = new Fields();
        map.forEach((key, item) -> fields.values.put((String) key, item));
        return fields;
    }

    private static @Nullable Object plain(@Nullable Object value) {
        if (value instanceof List<?> list) {
            List<@Nullable Object> items = new ArrayList<>();
            list.forEach(item -> items.add(plain(item)));
            return items;
        }
        return value instanceof Fields fields ? fields.values : value;
    }

    private static <T> T cast(String name, @Nullable Object value, Class<T> type) {
        if (!type.isInstance(value)) {
            throw new MalformedException("'" + name + "' is missing, or is no " + type.getSimpleName(), null);
        }
        return type.cast(value);
    }
}
