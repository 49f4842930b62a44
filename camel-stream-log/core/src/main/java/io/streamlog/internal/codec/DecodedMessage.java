package io.streamlog.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.streamlog.Attachment;
import io.streamlog.HeaderFilter;
import io.streamlog.StoredMessage;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A message decoded from the content that {@link EncodedMessage} describes. It shares no memory with its input. */
public final class DecodedMessage implements StoredMessage, Envelope.Holder {
    private static final String KEY_AS_HEADER = "CamelStreamLogKey";

    private final MessageSource source;
    private final ContentChecksum checksum;
    private final long offset;
    private final long timestamp;
    private final int size;
    private final long skipped;
    private final @Nullable String key;
    private final @Nullable Object[] namesAndValues;
    private final @Nullable Object body;
    private final TaggedFields fields;

    private DecodedMessage(
            MessageSource source,
            ContentChecksum checksum,
            long offset,
            long timestamp,
            int size,
            long skipped,
            @Nullable String key,
            @Nullable Object[] namesAndValues,
            @Nullable Object body,
            TaggedFields fields) {
        this.source = source;
        this.checksum = checksum;
        this.offset = offset;
        this.timestamp = timestamp;
        this.size = size;
        this.skipped = skipped;
        this.key = key;
        this.namesAndValues = namesAndValues;
        this.body = body;
        this.fields = fields;
    }

    /**
     * Decodes a message. Returns null, without decoding the body, if the filter rejects it.
     *
     * @param in the content
     * @param size the bytes that the engine's whole record takes
     * @throws ValueReader.Malformed if the content is not a message
     */
    public static @Nullable StoredMessage decode(
            ValueReader in,
            ContentChecksum checksum,
            HeaderNames names,
            MessageSource source,
            long offset,
            long timestamp,
            int size,
            HeaderFilter filter,
            long skipped) {
        String key = in.readOptionalString();
        ValueReader fields = in.readBlock();
        @Nullable Object[] namesAndValues = new Object[2 * in.readCount()];
        for (int i = 0; i < namesAndValues.length; i += 2) {
            namesAndValues[i] = names.read(in, i / 2);
            namesAndValues[i + 1] = in.readValue();
        }
        if (!filter.values().isEmpty() && !passes(filter, key, namesAndValues)) {
            return null;
        }
        return new DecodedMessage(
                source,
                checksum,
                offset,
                timestamp,
                size,
                skipped,
                key,
                namesAndValues,
                in.readValue(),
                TaggedFields.read(fields));
    }

    static boolean passes(HeaderFilter filter, @Nullable String key, @Nullable Object[] namesAndValues) {
        for (Map.Entry<String, List<String>> wanted : filter.values().entrySet()) {
            Object value = KEY_AS_HEADER.equalsIgnoreCase(wanted.getKey()) ? key : null;
            for (int i = 0; i < namesAndValues.length && value == null; i += 2) {
                if (wanted.getKey().equalsIgnoreCase((String) namesAndValues[i])) {
                    value = namesAndValues[i + 1];
                }
            }
            boolean matches = matches(value, wanted.getValue());
            if (matches != filter.requiresAll()) {
                return matches;
            }
        }
        return filter.requiresAll();
    }

    private static boolean matches(@Nullable Object value, List<String> accepted) {
        if (value instanceof List<?> list && list.stream().anyMatch(element -> matches(element, accepted))) {
            return true;
        }
        return value != null && accepted.contains(asText(value));
    }

    /** Kafka's headers are {@code byte[]}, and usually hold UTF-8 text. */
    private static String asText(Object value) {
        return value instanceof byte[] bytes ? new String(bytes, UTF_8) : value.toString();
    }

    @Override
    public long offset() {
        return offset;
    }

    @Override
    public int partition() {
        return source.partition();
    }

    @Override
    public String id() {
        return source.idOf(offset, checksum.value());
    }

    @Override
    public long timestamp() {
        return timestamp;
    }

    @Override
    public @Nullable String key() {
        return key;
    }

    @Override
    public Map<String, @Nullable Object> headers() {
        Map<String, @Nullable Object> headers = new LinkedHashMap<>();
        forEachHeader(headers::put);
        return Collections.unmodifiableMap(headers);
    }

    @Override
    public void forEachHeader(BiConsumer<String, @Nullable Object> visitor) {
        for (int i = 0; i < namesAndValues.length; i += 2) {
            visitor.accept((String) Objects.requireNonNull(namesAndValues[i]), namesAndValues[i + 1]);
        }
    }

    @Override
    public @Nullable Object body() {
        return body;
    }

    @Override
    public @Nullable String charset() {
        return fields.charset();
    }

    @Override
    public List<Attachment> attachments() {
        return fields.attachments();
    }

    @Override
    public @Nullable Envelope envelope() {
        return fields.envelope();
    }

    @Override
    public long skipped() {
        return skipped;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public String toString() {
        return "message at offset " + offset;
    }
}
