package io.streamlog.internal.disk.record;

/** A verified record in someone else's buffer, valid until that reader moves on. */
public final class RecordView {
    private byte[] bytes = {};
    private int start;
    private int length;

    public void point(byte[] buffer, int recordStart, int recordLength) {
        bytes = buffer;
        start = recordStart;
        length = recordLength;
    }

    public long offset() {
        return RecordFormat.getLong(bytes, start + RecordFormat.OFFSET_AT);
    }

    /** Returns the offset of the record after this one. */
    public long nextOffset() {
        if (type() == RecordFormat.GAP && length >= RecordFormat.CONTENT_AT + Long.BYTES) {
            return Math.max(offset() + 1, RecordFormat.getLong(bytes, contentStart()));
        }
        return offset() + 1;
    }

    public long timestamp() {
        return RecordFormat.getLong(bytes, start + RecordFormat.TIMESTAMP_AT);
    }

    public byte type() {
        return bytes[start + RecordFormat.TYPE_AT];
    }

    public byte flags() {
        return bytes[start + RecordFormat.FLAGS_AT];
    }

    public boolean isMessage() {
        return type() == RecordFormat.MESSAGE;
    }

    public int length() {
        return length;
    }

    public byte[] bytes() {
        return bytes;
    }

    public int contentStart() {
        return start + RecordFormat.CONTENT_AT;
    }

    public int end() {
        return start + length;
    }
}
