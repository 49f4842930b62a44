package io.streamlog.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Turns a header's value into a sender's id or a key, in the same way for routes and the command line. */
public final class HeaderValues {
    private HeaderValues() {}

    /**
     * Returns the id as text, or null if there is none. A blank value is none, since all messages would share it.
     *
     * @throws IllegalArgumentException if the value is of a type whose text may not tell two values apart
     */
    public static @Nullable String toDedupId(String header, @Nullable Object value) {
        String id;
        if (value == null) {
            return null;
        } else if (value instanceof CharSequence
                || value instanceof Number
                || value instanceof UUID
                || value instanceof URI
                || value instanceof Character) {
            id = value.toString();
        } else if (value instanceof Enum<?> constant) {
            id = constant.name();
        } else if (value instanceof byte[] bytes) {
            id = toText(bytes);
        } else if (value instanceof List<?> values && values.size() <= 1) {
            // Some HTTP components give every header as a list.
            return values.isEmpty() ? null : toDedupId(header, values.get(0));
        } else {
            String found = value instanceof List<?> values
                    ? values.size() + " values"
                    : "a " + value.getClass().getName();
            throw new IllegalArgumentException("The dedup-header " + Text.quote(header) + " holds " + found
                    + ", which cannot be an id. Set it to one text, number or UUID.");
        }
        return id.isBlank() ? null : id;
    }

    /** Returns UTF-8 bytes as their text, and any others as Base64. */
    public static String toText(byte[] bytes) {
        String text = new String(bytes, UTF_8);
        // Decoding replaces whatever is not UTF-8 with U+FFFD, which would give different bytes the same text.
        return Arrays.equals(text.getBytes(UTF_8), bytes)
                ? text
                : Base64.getEncoder().encodeToString(bytes);
    }
}
