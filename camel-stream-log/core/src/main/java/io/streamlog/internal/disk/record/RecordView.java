package io.streamlog.internal.disk.record;

import io.streamlog.HeaderFilter;
import io.streamlog.StoredMessage;
import io.streamlog.internal.codec.ContentChecksum;
import io.streamlog.internal.codec.DecodedMessage;
import io.streamlog.internal.codec.HeaderNames;
import io.streamlog.internal.codec.MessageSource;
import io.streamlog.internal.codec.ValueReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/** A verified record in a cursor's buffer, valid until that cursor moves. */
public final class RecordView {
    private static final byte[] EMPTY = {};

    private final HeaderNames names = new HeaderNames();
    private byte[] bytes = EMPTY;
    private int contentStart;
    private int end;
    private int contentLength;
    private long offset;
    private long timestamp;
    private long epoch;
    private byte type;
    private byte flags;
    private @Nullable StoredContent onDisk;
    private boolean hasChecksums;
    private int prefixChecksum;
    private int wholeChecksum;

    /** The content of a large message that was verified but not loaded. */
    public interface StoredContent {
        InputStream open() throws IOException;
    }

    /** Points at a record in {@link RecordFormat}. */
    public void point(byte[] buffer, int recordStart, int recordLength) {
        point(
                RecordFormat.getLong(buffer, recordStart + RecordFormat.OFFSET_AT),
                RecordFormat.getLong(buffer, recordStart + RecordFormat.TIMESTAMP_AT),
                buffer[recordStart + RecordFormat.TYPE_AT],
                buffer[recordStart + RecordFormat.FLAGS_AT],
                buffer,
                recordStart + RecordFormat.CONTENT_AT,
                recordStart + recordLength);
    }

    /** Points at a record of which the buffer holds only the content. */
    public void point(long offset, long timestamp, byte type, byte flags, byte[] buffer, int contentStart, int end) {
        this.offset = offset;
        this.timestamp = timestamp;
        this.type = type;
        this.flags = flags;
        this.bytes = buffer;
        this.contentStart = contentStart;
        this.end = end;
        this.contentLength = end - contentStart;
        this.onDisk = null;
        this.hasChecksums = false;
    }

    /** Gives the record's checksum as it stood before the content and after it. See {@link ContentChecksum}. */
    public void setChecksums(int prefix, int whole) {
        prefixChecksum = prefix;
        wholeChecksum = whole;
        hasChecksums = true;
    }

    /** Says where the content is that the last {@code point} left out. */
    public void leaveOnDisk(int length, StoredContent content) {
        contentLength = length;
        onDisk = content;
    }

    /** Lets go of the buffer. */
    public void clear() {
        point(0, 0, (byte) 0, (byte) 0, EMPTY, 0, 0);
    }

    /** Sets the epoch of this record and the following ones. */
    public void setEpoch(long newEpoch) {
        epoch = newEpoch;
    }

    /** Returns the epoch in which the record was written, which is part of its message's id. */
    public long epoch() {
        return epoch;
    }

    public long offset() {
        return offset;
    }

    /** Returns the offset after this record. */
    public long nextOffset() {
        if (type == RecordFormat.GAP && end - contentStart >= Long.BYTES) {
            return Math.max(offset + 1, RecordFormat.getLong(bytes, contentStart));
        }
        return offset + 1;
    }

    public long timestamp() {
        return timestamp;
    }

    public byte type() {
        return type;
    }

    public byte flags() {
        return flags;
    }

    /** Returns whether the next record belongs to the same atomic batch. */
    public boolean hasNext() {
        return (flags() & RecordFormat.HAS_NEXT) != 0;
    }

    /** Returns whether the record before belongs to the same atomic batch. */
    public boolean hasPrevious() {
        return (flags() & RecordFormat.HAS_PREVIOUS) != 0;
    }

    public boolean isMessage() {
        return type() == RecordFormat.MESSAGE;
    }

    /**
     * Decodes this record's message. Returns null, without decoding the body, if the filter rejects it.
     *
     * @throws ValueReader.Malformed if the content is not a message
     */
    public @Nullable StoredMessage decode(MessageSource source, HeaderFilter filter, long skipped) {
        ValueReader content = new ValueReader(bytes, contentStart(), end());
        ContentChecksum checksum = hasChecksums
                ? new ContentChecksum(wholeChecksum, prefixChecksum, contentLength)
                : ContentChecksum.of(bytes, contentStart, end);
        return DecodedMessage.decode(
                content, checksum, names, source, offset(), timestamp(), length(), filter, skipped);
    }

    /** Decodes a message that is not to be delivered, and so needs no id. */
    public @Nullable StoredMessage decode(HeaderFilter filter, long skipped) {
        return decode(MessageSource.NONE, filter, skipped);
    }

    /** Returns the record's length in {@link RecordFormat}, however it is stored. */
    public int length() {
        return RecordFormat.CONTENT_AT + contentLength;
    }

    public int contentLength() {
        return contentLength;
    }

    /** Returns whether {@link #bytes} hold the content. If not, they hold none of it. */
    public boolean isLoaded() {
        return onDisk == null;
    }

    /** Streams the content, loaded or not. If it has changed on disk since it was verified, reading it to its end throws. */
    public InputStream openContent() throws IOException {
        return onDisk != null ? onDisk.open() : new ByteArrayInputStream(bytes, contentStart, contentLength);
    }

    public byte[] bytes() {
        return bytes;
    }

    public int contentStart() {
        return contentStart;
    }

    public int end() {
        return end;
    }
}
