package io.streamlog.internal.disk.segment;

import io.streamlog.internal.disk.chronicle.QueueLayout;
import io.streamlog.internal.disk.record.NewRecord;
import java.util.List;

/** Records that are stored all or none, in one segment and with one timestamp. A single record is a batch of one. */
public final class RecordBatch {
    /** Within what the index of one segment covers. */
    public static final int MAX_MESSAGES = 1_000_000;

    /** With the largest segment and its framing, this stays within what one mapping covers and a repair can rebuild. */
    public static final long MAX_BYTES = 256 << 20;

    // The last stands apart, so that a single append makes no list.
    private final List<NewRecord> leading;
    private final NewRecord last;
    private final int size;
    private final int length;

    private RecordBatch(List<NewRecord> leading, NewRecord last, int length) {
        this.leading = leading;
        this.last = last;
        this.size = leading.size() + 1;
        this.length = length;
    }

    public static RecordBatch of(NewRecord record) {
        return new RecordBatch(List.of(), record, record.length());
    }

    /** Links at least one record into a batch. The caller has checked the bounds. */
    public static RecordBatch of(List<NewRecord> records) {
        for (int i = 0; i < records.size(); i++) {
            records.get(i).link(i > 0, i < records.size() - 1);
        }
        return unlinked(records);
    }

    /** Groups at least one record only so that they are written together. Readers take each by itself. */
    static RecordBatch unlinked(List<NewRecord> records) {
        int last = records.size() - 1;
        long length = records.get(last).length();
        for (int i = 0; i < last; i++) {
            length += QueueLayout.frameBytes(records.get(i).length());
        }
        // Room for any one record includes an index on each side, so only those between are added.
        long indexes = (long) last / QueueLayout.RECORDS_PER_INDEX * QueueLayout.LARGEST_METADATA;
        return new RecordBatch(records.subList(0, last), records.get(last), Math.toIntExact(length + indexes));
    }

    public int size() {
        return size;
    }

    NewRecord get(int index) {
        return index == size - 1 ? last : leading.get(index);
    }

    /** Returns all but the last record, without which they count for nothing. */
    List<NewRecord> leading() {
        return leading;
    }

    /** Returns the length of a single record that would need as much room in a segment. */
    public int length() {
        return length;
    }

    /** Returns the mean length of the records, as a guess at those to come. */
    public int meanLength() {
        return length / size;
    }
}
