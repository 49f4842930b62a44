package io.streamlog.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.streamlog.Message;
import io.streamlog.internal.text.Charsets;
import io.streamlog.internal.text.Sizes;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.ConcurrentModificationException;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A message's content as bytes: key, tagged fields, header count, header names and values, body. The bytes are split
 * into a head and a tail, so that a {@code byte[]} body is not copied. {@link DecodedMessage} is the inverse.
 */
public final class EncodedMessage {
    /** Enough for the type and length of a body that goes in the tail. */
    private static final int BODY_PREFIX_BYTES = 1 + ValueWriter.BLOCK_LENGTH_BYTES;

    /** How much of a body is decoded at once, since all of it would take several times its size in heap. */
    private static final int SLICE_BYTES = 8 << 10;

    private final Front front;
    private final byte[] head;
    private final int headLength;
    private final byte[] tail;
    private final boolean extended;

    /** All that comes before the body, in the first {@code length} bytes of an array, and what it was made from. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Front(Message message, DedupIds ids, byte[] bytes, int length, boolean extended) {
        /** Compares by identity, since comparing by value would cost as much as encoding. */
        @SuppressWarnings("ReferenceEquality")
        boolean fits(Message other, DedupIds otherIds) {
            return other.headers() == message.headers()
                    && other.key() == message.key()
                    && other.charset() == message.charset()
                    && other.attachments() == message.attachments()
                    && otherIds.message() == ids.message()
                    && otherIds.batch() == ids.batch()
                    && !(other.body() instanceof Envelope.Body || message.body() instanceof Envelope.Body);
        }
    }

    private EncodedMessage(Front front, byte[] head, int headLength, byte[] tail, boolean extended) {
        this.front = front;
        this.head = head;
        this.headLength = headLength;
        this.tail = tail;
        this.extended = extended;
    }

    /**
     * Encodes a message. Its ids do not count toward the limit.
     *
     * @param previous the message before it in a send, encoded with the same start and limit. If the two differ only in
     *     their bodies, the rest is copied from it.
     * @param start how many bytes to leave free at the front of the head, for the engine's own fields
     * @param limitName the option that sets {@code limit}, for the error
     * @throws IllegalArgumentException if it holds a value that cannot be stored, or is larger than the limit
     */
    public static EncodedMessage of(
            Message message, DedupIds ids, @Nullable EncodedMessage previous, int start, long limit, String limitName) {
        Object body = message.body();
        Envelope envelope = null;
        long allowed = limit;
        if (body instanceof Envelope.Body wrapped) {
            body = wrapped.value();
            envelope = wrapped.envelope();
            allowed += Envelope.EXTRA_BYTES;
        }
        // A body of exactly the limit must fit, so the type bytes and lengths around it are not counted.
        int uncounted = start + TaggedFields.bytesFor(ids, message, envelope);
        long most = uncounted + allowed + 9;
        try {
            ValueWriter out;
            Front front;
            if (previous != null && previous.front.fits(message, ids)) {
                front = previous.front;
                out = new ValueWriter(
                        Arrays.copyOf(front.bytes(), front.length() + BODY_PREFIX_BYTES), front.length(), most);
            } else {
                out = new ValueWriter(start, most);
                front = writeFront(message, envelope, ids, out);
            }
            byte[] tail = out.writeLastValue(body);
            if (Math.max(tail.length, out.size() + tail.length - uncounted - 9L) > allowed) {
                throw tooLarge(out.size() + tail.length - uncounted, limit, limitName);
            }
            boolean extended = front.extended() || out.usedExtendedType() || needsItsCharset(message, body);
            return new EncodedMessage(front, out.array(), out.size(), tail, extended);
        } catch (ValueWriter.TooLarge e) {
            throw tooLarge(e.leastSize() - uncounted, limit, limitName);
        } catch (ValueWriter.Unstorable e) {
            throw unstorable(e, null);
        }
    }

    public DedupIds dedupIds() {
        return front.ids();
    }

    /**
     * Returns whether release 0.1.0 would misread the content: it calls newer value types damage, and skips attachments
     * and the charset. An engine must then mark the record, so that 0.1.0 refuses it instead.
     */
    public boolean isExtended() {
        return extended;
    }

    /** Returns the array whose first {@link #headLength} bytes are the free space and the start of the content. */
    public byte[] head() {
        return head;
    }

    public int headLength() {
        return headLength;
    }

    /** Returns the rest of the content, which may be the sender's own array. */
    public byte[] tail() {
        return tail;
    }

    private static Front writeFront(Message message, @Nullable Envelope envelope, DedupIds ids, ValueWriter out) {
        out.writeValue(message.key());
        TaggedFields.write(message, envelope, ids, out);
        Map<String, @Nullable Object> headers = message.headers();
        int left = headers.size();
        out.writeNumber(left);
        for (Map.Entry<String, @Nullable Object> entry : headers.entrySet()) {
            String header = entry.getKey();
            if (header == null) {
                throw new IllegalArgumentException("A header's name is null. Give it a name or remove it.");
            }
            out.writeValue(header);
            try {
                out.writeValue(entry.getValue());
            } catch (ValueWriter.Unstorable e) {
                throw unstorable(e, header);
            }
            left--;
        }
        if (left != 0) {
            throw new ConcurrentModificationException("The headers changed while the message was appended.");
        }
        boolean extended = out.usedExtendedType() || !message.attachments().isEmpty();
        return new Front(message, ids, out.array(), out.size(), extended);
    }

    /** Returns whether a reader that assumes UTF-8 would get other text from the body. */
    private static boolean needsItsCharset(Message message, @Nullable Object value) {
        Charset charset = Charsets.find(message.charset());
        if (charset == null || charset.equals(UTF_8) || !(value instanceof byte[] body)) {
            return false;
        }
        for (int at = 0; at < body.length; at += SLICE_BYTES) {
            // The slices overlap, so that each character of UTF-8 is whole in one of them.
            int length = Math.min(body.length - at, SLICE_BYTES + 3);
            if (!new String(body, at, length, charset).equals(new String(body, at, length, UTF_8))) {
                return true;
            }
        }
        return false;
    }

    /** Names the value by its path from a header, or else from the body. */
    static IllegalArgumentException unstorable(ValueWriter.Unstorable e, @Nullable String header) {
        String path = header == null
                ? "body" + e.path()
                : "headers" + e.underKey(header).path();
        return new IllegalArgumentException(
                "The message cannot be stored: " + path + " " + e.getMessage()
                        + ". Marshal it first, for example as JSON, or convert it to a String or byte[].",
                e);
    }

    private static IllegalArgumentException tooLarge(long bytes, long limit, String limitName) {
        return new IllegalArgumentException(String.format(
                Locale.ROOT,
                "The message takes at least %,d bytes, more than %s=%s. Raise %2$s or send less; nothing was stored.",
                bytes,
                limitName,
                Sizes.spell(limit)));
    }
}
