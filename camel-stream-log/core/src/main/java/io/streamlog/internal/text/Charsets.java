package io.streamlog.internal.text;

import java.nio.charset.Charset;
import org.jspecify.annotations.Nullable;

/** Looks up the charset that a message names. */
public final class Charsets {
    private Charsets() {}

    /** Returns the charset, or null if this JVM has none of that name. Senders also give names such as "binary". */
    public static @Nullable Charset find(@Nullable String name) {
        try {
            return name == null ? null : Charset.forName(name);
        } catch (IllegalArgumentException unknown) {
            return null;
        }
    }
}
