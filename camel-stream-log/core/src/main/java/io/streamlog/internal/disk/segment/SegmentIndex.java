package io.streamlog.internal.disk.segment;

import static io.streamlog.internal.disk.chronicle.QueueLayout.FRAME_WORD;
import static io.streamlog.internal.disk.chronicle.QueueLayout.INDEX_ENTRIES;

import io.streamlog.internal.disk.chronicle.QueueLayout;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.record.RecordFormat;
import io.streamlog.internal.disk.record.RecordView;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.Predicate;

/**
 * Seeks through the two-level index that Chronicle keeps in the queue file. The index has no checksum, so an entry is
 * only a hint at where to look for a record: a damaged one makes a seek slower, never wrong. Recovery runs this code, so
 * it has no lambdas.
 */
public final class SegmentIndex {
    /** Far beyond any segment, and far from overflowing. */
    static final long FARTHEST_POSITION = 1L << 40;

    private SegmentIndex() {}

    /** Moves a new cursor to the last indexed record that passes a test which all earlier records pass too. */
    public static void approach(RecordCursor cursor, Predicate<RecordView> isEarlyEnough) throws IOException {
        Path file = cursor.segment().dataFile();
        byte[] first = Disk.read(file, 0, FRAME_WORD);
        if (first.length < FRAME_WORD || !QueueLayout.isMetadata(RecordFormat.getInt(first, 0))) {
            return;
        }
        int afterQueueHeader = QueueLayout.frameBytes(RecordFormat.getInt(first, 0) - QueueLayout.METADATA_BIT);
        long[] indexes = entriesAt(file, afterQueueHeader);
        int low = BinarySearch.lastPassing(indexes.length, new BinarySearch.Probe() {
            @Override
            public boolean passes(int i) throws IOException {
                long[] entries = entriesAt(file, indexes[i]);
                return entries.length > 0 && passesAt(cursor, entries[0], isEarlyEnough);
            }
        });
        if (indexes.length > 0) {
            approachWithin(entriesAt(file, indexes[low]), cursor, isEarlyEnough);
        }
    }

    private static void approachWithin(long[] entries, RecordCursor cursor, Predicate<RecordView> isEarlyEnough)
            throws IOException {
        int low = BinarySearch.lastPassing(entries.length, new BinarySearch.Probe() {
            @Override
            public boolean passes(int i) throws IOException {
                return passesAt(cursor, entries[i], isEarlyEnough);
            }
        });
        if (entries.length > 0 && passesAt(cursor, entries[low], isEarlyEnough)) {
            cursor.moveTo(entries[low]);
        }
    }

    private static boolean passesAt(RecordCursor cursor, long position, Predicate<RecordView> test) throws IOException {
        RecordView record = cursor.peek(position);
        return record != null && test.test(record);
    }

    /** Returns the entries in use in the index at a file position; none if it does not look like one. */
    private static long[] entriesAt(Path file, long position) throws IOException {
        byte[] frame = Disk.read(file, position, FRAME_WORD + QueueLayout.LARGEST_METADATA);
        int word = frame.length < FRAME_WORD ? 0 : RecordFormat.getInt(frame, 0);
        int end = FRAME_WORD + word - QueueLayout.METADATA_BIT;
        int start = end - INDEX_ENTRIES * Long.BYTES;
        if (!QueueLayout.isMetadata(word) || start < 0 || end > frame.length) {
            return new long[0];
        }
        long[] entries = new long[INDEX_ENTRIES];
        int count = 0;
        for (int i = 0; i < INDEX_ENTRIES; i++) {
            long entry = RecordFormat.getLong(frame, start + i * Long.BYTES);
            if (entry > 0 && entry < FARTHEST_POSITION) {
                entries[count++] = entry;
            }
        }
        return Arrays.copyOf(entries, count);
    }
}
