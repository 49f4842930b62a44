package io.streamlog;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Named bytes that a message carries beside its body. The content is not copied: leave it unchanged until the append
 * returns. Apart from that it is immutable.
 */
public final class Attachment {
    private final String name;
    private final @Nullable String contentType;
    private final @Nullable String fileName;
    private final Map<String, List<String>> headers;
    private final byte[] content;

    private Attachment(
            String name,
            @Nullable String contentType,
            @Nullable String fileName,
            Map<String, List<String>> headers,
            byte[] content) {
        Map<String, List<String>> copy = new LinkedHashMap<>();
        headers.forEach((header, values) -> copy.put(Objects.requireNonNull(header, "header"), List.copyOf(values)));
        this.name = Objects.requireNonNull(name, "name");
        this.contentType = contentType;
        this.fileName = fileName;
        this.headers = Collections.unmodifiableMap(copy);
        this.content = Objects.requireNonNull(content, "content");
    }

    /** Returns an attachment with no file name and no headers. */
    public static Attachment of(String name, @Nullable String contentType, byte[] content) {
        return new Attachment(name, contentType, null, Map.of(), content);
    }

    /** Returns an attachment with all its parts. */
    public static Attachment of(
            String name,
            @Nullable String contentType,
            @Nullable String fileName,
            Map<String, List<String>> headers,
            byte[] content) {
        return new Attachment(name, contentType, fileName, headers, content);
    }

    /** Returns the name that identifies it within its message. */
    public String name() {
        return name;
    }

    /** Returns the MIME type, or null. */
    public @Nullable String contentType() {
        return contentType;
    }

    /** Returns the name of the file that it came from, or null. */
    public @Nullable String fileName() {
        return fileName;
    }

    /** Returns its own headers, such as {@code Content-ID}, unmodifiable. */
    public Map<String, List<String>> headers() {
        return headers;
    }

    /** Returns the bytes. */
    public byte[] content() {
        return content;
    }
}
