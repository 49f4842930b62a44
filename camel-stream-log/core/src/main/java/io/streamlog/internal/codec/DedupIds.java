package io.streamlog.internal.codec;

import io.streamlog.Message;
import org.jspecify.annotations.Nullable;

/**
 * The sender's ids that are stored with a message. Readers never see them, so a message that is appended elsewhere cannot
 * take them along.
 *
 * @param message its own id
 * @param batch the id of its batch. Every message of the batch has it, since any of them may be left out as a duplicate.
 */
public record DedupIds(
        @Nullable DedupHash message, @Nullable DedupHash batch) {
    public static final DedupIds NONE = new DedupIds(null, null);

    public static DedupIds of(Message message, @Nullable DedupHash batch) {
        String id = message.dedupId();
        return id == null && batch == null ? NONE : new DedupIds(id == null ? null : DedupHash.ofMessage(id), batch);
    }

    /**
     * Reads them from the start of a message's content. It loads neither the key nor the other fields, which may be large.
     *
     * @throws ValueReader.Malformed if the content is not a message
     */
    public static <E extends Exception> DedupIds read(ByteSource<E> content) throws E {
        skipKey(content);
        byte[] fields = content.read(Math.min(readCount(content), TaggedFields.MOST_ID_BYTES));
        return TaggedFields.readDedupIds(new ValueReader(fields, 0, fields.length));
    }

    public boolean isEmpty() {
        return message == null && batch == null;
    }

    private static <E extends Exception> void skipKey(ByteSource<E> content) throws E {
        int type = content.read();
        if (type == Values.UTF8) {
            content.skip(readCount(content));
        } else if (type == Values.UTF16) {
            for (int left = readCount(content); left > 0; left--) {
                readCount(content);
            }
        } else if (type != Values.NULL) {
            throw new ValueReader.Malformed("the key is not a string");
        }
    }

    /** Reads a zigzag varint that is not negative. */
    private static <E extends Exception> int readCount(ByteSource<E> content) throws E {
        int zigzag = 0;
        for (int shift = 0; shift < Integer.SIZE; shift += 7) {
            int next = content.read();
            zigzag |= (next & 0x7F) << shift;
            if (next >= 0 && next < 0x80) {
                return zigzag >>> 1;
            }
        }
        throw new ValueReader.Malformed("a number does not end");
    }
}
