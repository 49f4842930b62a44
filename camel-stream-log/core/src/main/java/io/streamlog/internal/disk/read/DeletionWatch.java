package io.streamlog.internal.disk.read;

import io.streamlog.internal.disk.segment.PackedCursor;
import io.streamlog.internal.disk.segment.RecordCursor;
import io.streamlog.internal.disk.segment.SegmentCursor;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.segment.SegmentHeader;
import io.streamlog.internal.disk.segment.SegmentSummary;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Notices when a reader passes the hole of a tombstone whose key it may have seen. A tombstone goes only once every file before it
 * is compacted beyond it, so that takes a message from a file that was not. The cursors of one reader share it. Not thread-safe.
 */
public final class DeletionWatch {
    /** No message that was read has a newer one with its key below this offset. */
    private long currentUntil = Long.MAX_VALUE;

    /** The files that have lowered {@link #currentUntil}. */
    private final List<FileRead> filesRead = new ArrayList<>();

    /** The tombstones below this offset have done no harm, or the reader has been told. */
    private long settledUntil;

    private long missedUntil;

    /** The file whose holes were last found harmless. That settles no offset, since a repair guesses {@code purgedUntil}. */
    private @Nullable SegmentHeader harmless;

    /** Notes a message, with the file that it came from and that file's mark. */
    void onRead(long offset, SegmentCursor file, long compactedUntil) {
        if (compactedUntil < currentUntil) {
            filesRead.add(new FileRead(file.segment().firstOffset(), file.header(), compactedUntil));
            // This message says nothing about the holes before it, which a retry passes again.
            settledUntil = Math.max(settledUntil, Math.min(offset, currentUntil));
            currentUntil = compactedUntil;
        }
    }

    /** Notes a hole that starts at an offset. */
    void onHole(StreamFolder stream, long offset, PackedCursor file) throws IOException {
        long purgedUntil = file.metadata().mark().purgedUntil();
        if (purgedUntil > Math.max(offset, Math.max(currentUntil, settledUntil))
                && !file.header().equals(harmless)) {
            if (wasPurgedBeforeReading(stream, purgedUntil)) {
                harmless = file.header();
            } else {
                missedUntil = Math.max(missedUntil, purgedUntil);
            }
        }
    }

    boolean hasMissed() {
        return missedUntil > settledUntil;
    }

    void accept() {
        settledUntil = Math.max(settledUntil, missedUntil);
    }

    /** Starts over, in a stream that has replaced the one that was read. */
    void reset() {
        currentUntil = Long.MAX_VALUE;
        filesRead.clear();
        settledUntil = 0;
        missedUntil = 0;
    }

    /**
     * No tombstone can go while a file before it is not compacted that far. So if all such files that were read are still in
     * place, a repair has lost a mark, and the tombstones had gone before.
     */
    private boolean wasPurgedBeforeReading(StreamFolder stream, long purgedUntil) throws IOException {
        for (FileRead file : filesRead) {
            if (file.compactedUntil() < purgedUntil && !(file.firstOffset() < purgedUntil && file.isInPlace(stream))) {
                return false;
            }
        }
        return true;
    }

    private record FileRead(long firstOffset, SegmentHeader header, long compactedUntil) {
        boolean isInPlace(StreamFolder stream) throws IOException {
            SegmentFolder segment = stream.segmentAt(firstOffset);
            SegmentSummary now = SegmentSummary.readChecked(segment);
            if (now == null || !now.header().equals(header)) {
                return false;
            }
            // A plain header outlives a rewrite in the summary, and a repair gives it to the gap for a lost packed
            // file.
            return header.packed()
                    || (header.equals(RecordCursor.findHeader(segment))
                            && now.metadata().messages() > 0);
        }
    }
}
