package io.streamlog;

import io.streamlog.internal.codec.DedupHash;
import io.streamlog.internal.codec.Values;
import io.streamlog.internal.text.Text;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A message to append: a body, headers, and optionally a key, a charset and attachments.
 *
 * <p>The body and header values come back with their type. They may be null, {@code String}, {@code byte[]}, {@code
 * Boolean}, {@code Character}, the boxed numbers, {@code BigDecimal}, {@code BigInteger}, {@code UUID}, {@code URI},
 * {@code Instant}, {@code Duration}, {@code LocalDate}, {@code LocalTime}, {@code LocalDateTime}, {@code
 * OffsetDateTime}, {@code ZonedDateTime}, {@code java.util.Date}, the {@code Timestamp}, {@code Date} and {@code Time}
 * of {@code java.sql}, and lists and string-keyed maps of these, 32 deep at most. Any other {@code CharSequence} comes
 * back as a {@code String}, an enum as its name, and a {@code Set} or an array of objects as a {@code List}. A value of
 * another type is refused by the append, not here.
 *
 * <p>Nothing is copied: leave arrays and collections unchanged until the append returns. Apart from those it is
 * immutable.
 */
public final class Message {
    private final @Nullable String key;
    private final Map<String, ? extends @Nullable Object> headers;
    private final @Nullable Object body;
    private final @Nullable String charset;
    private final List<Attachment> attachments;
    private final @Nullable String dedupId;

    private Message(
            @Nullable String key,
            Map<String, ? extends @Nullable Object> headers,
            @Nullable Object body,
            @Nullable String charset,
            List<Attachment> attachments,
            @Nullable String dedupId) {
        this.key = key;
        this.headers = headers;
        this.body = body;
        this.charset = charset;
        this.attachments = attachments;
        this.dedupId = dedupId;
    }

    /** Returns a message with only a body. */
    public static Message of(@Nullable Object body) {
        return new Message(null, Map.of(), body, null, List.of(), null);
    }

    /** Returns a message with a key, headers and a body. */
    public static Message of(
            @Nullable String key, Map<String, ? extends @Nullable Object> headers, @Nullable Object body) {
        return new Message(key, headers, body, null, List.of(), null);
    }

    /** Returns whether a value can be a body or a header value. */
    public static boolean isStorable(@Nullable Object value) {
        return Values.isStorable(value);
    }

    /** Returns this message with a key. Parallel consumers keep the messages of one key in order. */
    public Message withKey(@Nullable String key) {
        return new Message(key, headers, body, charset, attachments, dedupId);
    }

    /** Returns this message with one more header. */
    public Message withHeader(String name, @Nullable Object value) {
        Map<String, @Nullable Object> more = new LinkedHashMap<>(headers);
        more.put(name, value);
        return new Message(key, more, body, charset, attachments, dedupId);
    }

    /** Returns this message with the name of the charset that its {@code byte[]} body is in. The bytes are not converted. */
    public Message withCharset(@Nullable String charset) {
        return new Message(key, headers, body, charset, attachments, dedupId);
    }

    /**
     * Returns this message with these attachments instead of any others. They count toward {@code max-message-bytes}.
     *
     * @throws IllegalArgumentException if two have the same name
     */
    public Message withAttachments(List<Attachment> attachments) {
        Set<String> names = new HashSet<>();
        for (Attachment attachment : attachments) {
            if (!names.add(attachment.name())) {
                throw new IllegalArgumentException(
                        "Two attachments are named " + Text.quote(attachment.name()) + ". Rename one.");
            }
        }
        return new Message(key, headers, body, charset, List.copyOf(attachments), dedupId);
    }

    /**
     * Returns this message with the sender's id for it. If that id was stored within the stream's {@code dedup-window}, an
     * append stores nothing, and reports the first message's offset and timestamp. Ids are compared as they are, letter case
     * and spaces included. Readers do not get the id; put it in a header too if they need it.
     *
     * @throws IllegalArgumentException if it is blank
     */
    public Message withDedupId(@Nullable String dedupId) {
        if (dedupId != null) {
            DedupHash.checkId(dedupId);
        }
        return new Message(key, headers, body, charset, attachments, dedupId);
    }

    /** Returns the key, or null. */
    public @Nullable String key() {
        return key;
    }

    /** Returns the headers, unmodifiable. */
    public Map<String, @Nullable Object> headers() {
        // Such a view is not wrapped again, which lets the encoder see that messages share their headers.
        return Collections.unmodifiableMap(headers);
    }

    /** Returns the body. */
    public @Nullable Object body() {
        return body;
    }

    /** Returns the name of the body's charset, or null. */
    public @Nullable String charset() {
        return charset;
    }

    /** Returns the attachments, unmodifiable. */
    public List<Attachment> attachments() {
        return attachments;
    }

    /** Returns the sender's id for it, or null. */
    public @Nullable String dedupId() {
        return dedupId;
    }
}
