package io.streamlog.internal.codec;

import org.jspecify.annotations.Nullable;

/** The header names that a reader last decoded, which the next message most likely has too. Not thread-safe. */
public final class HeaderNames {
    private static final int MAX_KEPT = 32;
    private static final int MAX_BYTES = 128;

    private final @Nullable Name[] names = new Name[MAX_KEPT];

    @SuppressWarnings("ArrayRecordComponent") // Never compared or handed out.
    private record Name(String text, byte[] encoded) {}

    /** Reads the name of a message's header with this index. */
    String read(ValueReader in, int index) {
        Name last = index < MAX_KEPT ? names[index] : null;
        if (last != null && in.skipIfNext(last.encoded())) {
            return last.text();
        }
        int start = in.position();
        String text = in.readString();
        if (index < MAX_KEPT && in.position() - start <= MAX_BYTES) {
            names[index] = new Name(text, in.bytesSince(start));
        }
        return text;
    }
}
