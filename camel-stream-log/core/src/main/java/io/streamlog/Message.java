package io.streamlog;

import io.streamlog.internal.codec.Values;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A message to append: a body, headers and an optional key.
 *
 * <p>The body and header values come back with their type. They may be null, {@code String}, {@code byte[]}, {@code
 * Boolean}, the boxed numbers, {@code BigDecimal}, {@code BigInteger}, {@code UUID}, {@code Instant}, {@code Date},
 * {@code LocalDate}, {@code LocalDateTime}, {@code OffsetDateTime}, and lists and string-keyed maps of these, 32 deep at
 * most. Nothing is copied: leave arrays and collections unchanged until the append returns.
 * Apart from those it is immutable. A value of another type is refused by the append, not here.
 */
public final class Message {
    private final @Nullable String key;
    private final Map<String, ? extends @Nullable Object> headers;
    private final @Nullable Object body;

    private Message(@Nullable String key, Map<String, ? extends @Nullable Object> headers, @Nullable Object body) {
        this.key = key;
        this.headers = headers;
        this.body = body;
    }

    /** Returns a message with only a body. */
    public static Message of(@Nullable Object body) {
        return new Message(null, Map.of(), body);
    }

    /** Returns a message with all its parts. */
    public static Message of(
            @Nullable String key, Map<String, ? extends @Nullable Object> headers, @Nullable Object body) {
        return new Message(key, headers, body);
    }

    /** Returns whether a value can be a body or a header value. */
    public static boolean isStorable(@Nullable Object value) {
        return Values.isStorable(value);
    }

    /** Returns this message with a key. Parallel consumers keep the messages of one key in order. */
    public Message withKey(@Nullable String key) {
        return new Message(key, headers, body);
    }

    /** Returns this message with one more header. */
    public Message withHeader(String name, @Nullable Object value) {
        Map<String, @Nullable Object> more = new LinkedHashMap<>(headers);
        more.put(name, value);
        return new Message(key, more, body);
    }

    /** Returns the key, or null. */
    public @Nullable String key() {
        return key;
    }

    /** Returns the headers, unmodifiable. */
    public Map<String, @Nullable Object> headers() {
        return Collections.unmodifiableMap(headers);
    }

    /** Returns the body. */
    public @Nullable Object body() {
        return body;
    }
}
