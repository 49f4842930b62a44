package io.streamlog.internal.codec;

import io.streamlog.Attachment;
import io.streamlog.Message;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The optional parts of a message. They are one block, empty for most messages, in which each field is a tag and a block
 * of its own. Readers skip tags that they do not know. These numbers never change.
 */
record TaggedFields(
        @Nullable String charset,
        List<Attachment> attachments,
        @Nullable Envelope envelope) {
    private static final TaggedFields NONE = new TaggedFields(null, List.of(), null);

    /** A string. */
    private static final int CHARSET = 1;
    /** For each attachment: name, content type, file name, header count, each header's name, count and values, bytes. */
    private static final int ATTACHMENTS = 2;
    /** The components of an {@link Envelope}, in order. */
    private static final int ENVELOPE = 3;
    /** The {@link DedupHash} of the sender's id for the message. */
    private static final int DEDUP_ID = 4;
    /** That of the sender's id for its batch. */
    private static final int BATCH_DEDUP_ID = 5;

    private static final int ID_FIELD_BYTES = 2 + DedupHash.BYTES;

    /** The ids come before the other fields, and so lie within this many bytes. */
    static final int MOST_ID_BYTES = 2 * ID_FIELD_BYTES;

    /** Returns how many bytes longer {@link #write} gets for these ids. */
    static int bytesFor(DedupIds ids, Message message, @Nullable Envelope envelope) {
        int count = (ids.message() == null ? 0 : 1) + (ids.batch() == null ? 0 : 1);
        int longerLength = count > 0 && hasNoOthers(message, envelope) ? ValueWriter.BLOCK_LENGTH_BYTES - 1 : 0;
        return count * ID_FIELD_BYTES + longerLength;
    }

    static void write(Message message, @Nullable Envelope envelope, DedupIds ids, ValueWriter out) {
        if (hasNoOthers(message, envelope) && ids.isEmpty()) {
            out.writeNumber(0);
            return;
        }
        int fields = out.beginBlock();
        writeHash(DEDUP_ID, ids.message(), out);
        writeHash(BATCH_DEDUP_ID, ids.batch(), out);
        if (message.charset() != null) {
            out.writeNumber(CHARSET);
            int field = out.beginBlock();
            out.writeValue(message.charset());
            out.endBlock(field);
        }
        if (!message.attachments().isEmpty()) {
            out.writeNumber(ATTACHMENTS);
            int field = out.beginBlock();
            message.attachments().forEach(attachment -> writeAttachment(attachment, out));
            out.endBlock(field);
        }
        if (envelope != null) {
            out.writeNumber(ENVELOPE);
            int field = out.beginBlock();
            envelope.write(out);
            out.endBlock(field);
        }
        out.endBlock(fields);
    }

    /** Decodes the block of fields, which is null if it is empty. */
    static TaggedFields read(@Nullable ValueReader fields) {
        if (fields == null) {
            return NONE;
        }
        String charset = null;
        Envelope envelope = null;
        Map<String, Attachment> attachments = new LinkedHashMap<>();
        while (fields.hasMore()) {
            long tag = fields.readNumber();
            ValueReader field = fields.readBlock();
            if (field != null && tag == CHARSET) {
                charset = field.readString();
            }
            if (field != null && tag == ENVELOPE) {
                envelope = Envelope.read(field);
            }
            while (field != null && tag == ATTACHMENTS && field.hasMore()) {
                Attachment attachment = readAttachment(field);
                if (attachments.put(attachment.name(), attachment) != null) {
                    throw new ValueReader.Malformed("two attachments have the same name");
                }
            }
        }
        return new TaggedFields(charset, List.copyOf(attachments.values()), envelope);
    }

    /** Decodes only the sender's ids from the start of the block of fields. */
    static DedupIds readDedupIds(ValueReader fields) {
        DedupHash message = null;
        DedupHash batch = null;
        while (fields.hasMore()) {
            long tag = fields.readNumber();
            if (tag == DEDUP_ID) {
                message = readHash(fields);
            } else if (tag == BATCH_DEDUP_ID) {
                batch = readHash(fields);
            } else {
                break;
            }
        }
        return new DedupIds(message, batch);
    }

    private static boolean hasNoOthers(Message message, @Nullable Envelope envelope) {
        return message.charset() == null && message.attachments().isEmpty() && envelope == null;
    }

    private static void writeHash(int tag, @Nullable DedupHash hash, ValueWriter out) {
        if (hash != null) {
            out.writeNumber(tag);
            out.writeBytes(hash.toBytes());
        }
    }

    private static DedupHash readHash(ValueReader in) {
        byte[] bytes = in.readBytes();
        if (bytes.length != DedupHash.BYTES) {
            throw new ValueReader.Malformed("an id has the wrong length");
        }
        return DedupHash.fromBytes(bytes);
    }

    private static void writeAttachment(Attachment attachment, ValueWriter out) {
        out.writeValue(attachment.name());
        out.writeValue(attachment.contentType());
        out.writeValue(attachment.fileName());
        out.writeNumber(attachment.headers().size());
        attachment.headers().forEach((name, values) -> {
            out.writeValue(name);
            out.writeNumber(values.size());
            values.forEach(out::writeValue);
        });
        out.writeBytes(attachment.content());
    }

    private static Attachment readAttachment(ValueReader in) {
        String name = in.readString();
        String contentType = in.readOptionalString();
        String fileName = in.readOptionalString();
        Map<String, List<String>> headers = new LinkedHashMap<>();
        for (int headersLeft = in.readCount(); headersLeft > 0; headersLeft--) {
            List<String> values = new ArrayList<>();
            headers.put(in.readString(), values);
            for (int left = in.readCount(); left > 0; left--) {
                values.add(in.readString());
            }
        }
        return Attachment.of(name, contentType, fileName, headers, in.readBytes());
    }
}
