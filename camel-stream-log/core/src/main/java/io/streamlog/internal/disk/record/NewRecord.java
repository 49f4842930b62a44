package io.streamlog.internal.disk.record;

import static io.streamlog.internal.disk.record.RecordFormat.CONTENT_AT;

import io.streamlog.Message;
import io.streamlog.internal.codec.ValueWriter;
import io.streamlog.internal.text.Sizes;
import io.streamlog.internal.text.Text;
import java.util.Arrays;
import java.util.ConcurrentModificationException;
import java.util.Locale;
import java.util.Map;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A record ready to append, but for the offset, timestamp and checksum that {@link #stamp} adds under the append lock.
 * It is a head and a tail, so that a body goes from the sender's array to the file in one copy.
 */
public final class NewRecord {
    private final byte[] head;
    private final int headLength;
    private final byte[] tail;

    private NewRecord(byte type, byte[] head, int headLength, byte[] tail) {
        this.head = head;
        this.headLength = headLength;
        this.tail = tail;
        head[RecordFormat.TYPE_AT] = type;
    }

    /**
     * Encodes a message.
     *
     * @param limitName the option that sets {@code limit}, for the error
     * @throws IllegalArgumentException if it holds a value that cannot be stored, or is larger than the limit
     */
    public static NewRecord of(Message message, long limit, String limitName) {
        // The limit is on what users count, so the few bytes of type marks and lengths around a body come on top.
        ValueWriter out = new ValueWriter(CONTENT_AT, CONTENT_AT + limit + 9);
        String header = null;
        try {
            out.writeValue(message.key());
            out.writeNumber(0);
            Map<String, @Nullable Object> headers = message.headers();
            int left = headers.size();
            out.writeNumber(left);
            for (Map.Entry<String, @Nullable Object> entry : headers.entrySet()) {
                header = entry.getKey();
                if (header == null) {
                    throw new IllegalArgumentException("A header's name is null. Give it a name or remove it.");
                }
                out.writeValue(header);
                out.writeValue(entry.getValue());
                left--;
            }
            if (left != 0) {
                throw new ConcurrentModificationException("The headers changed while the message was appended.");
            }
            header = null;
            byte[] tail = out.writeLastValue(message.body());
            if (Math.max(tail.length, out.size() + tail.length - CONTENT_AT - 9L) > limit) {
                throw tooLarge(out.size() + tail.length, limit, limitName);
            }
            return new NewRecord(RecordFormat.MESSAGE, out.array(), out.size(), tail);
        } catch (ValueWriter.TooLarge e) {
            throw tooLarge(e.leastSize(), limit, limitName);
        } catch (ValueWriter.Unstorable e) {
            throw new IllegalArgumentException(
                    (header == null ? "The body " : "The header " + Text.quote(header) + " ") + e.getMessage()
                            + ", which cannot be stored. Marshal it to a String or byte[] first, for example as JSON.",
                    e);
        }
    }

    /** Returns the record that stands for lost offsets, from the one it is stamped with up to {@code until}. */
    public static NewRecord gap(long until) {
        byte[] content = new byte[Long.BYTES];
        RecordFormat.putLong(content, 0, until);
        return of(RecordFormat.GAP, content);
    }

    public static NewRecord of(byte type, byte[] content) {
        return new NewRecord(type, new byte[CONTENT_AT], CONTENT_AT, content);
    }

    /** Returns a stored record's content, untouched, for another segment. */
    public static NewRecord copyOf(RecordView record) {
        return of(record.type(), Arrays.copyOfRange(record.bytes(), record.contentStart(), record.end()));
    }

    public void stamp(long offset, long timestamp, int salt) {
        RecordFormat.putInt(head, 0, length());
        RecordFormat.putLong(head, RecordFormat.OFFSET_AT, offset);
        RecordFormat.putLong(head, RecordFormat.TIMESTAMP_AT, timestamp);
        CRC32C crc = new CRC32C();
        crc.update(head, 0, headLength);
        crc.update(tail, 0, tail.length);
        RecordFormat.putInt(head, 0, (int) crc.getValue() ^ salt);
    }

    public int length() {
        return headLength + tail.length;
    }

    public byte[] head() {
        return head;
    }

    public int headLength() {
        return headLength;
    }

    public byte[] tail() {
        return tail;
    }

    private static IllegalArgumentException tooLarge(long recordBytes, long limit, String limitName) {
        return new IllegalArgumentException(String.format(
                Locale.ROOT,
                "The message takes at least %,d bytes, more than %s=%s. Raise %2$s or send less; nothing was stored.",
                recordBytes - CONTENT_AT,
                limitName,
                Sizes.spell(limit)));
    }
}
