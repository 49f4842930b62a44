package io.streamlog.internal.disk.compaction;

import io.streamlog.internal.codec.EncodedKeys;
import io.streamlog.internal.codec.ValueReader;
import io.streamlog.internal.disk.record.RecordView;
import io.streamlog.internal.disk.segment.CompactionMark;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Leaves out of one run the messages that have a newer one with their key, and the tombstones that are due. */
final class CompactionFilter implements RecordFilter {
    private final @Nullable DirtyKeys newer;
    private final Purge purge;
    private long compactedUntil = Long.MAX_VALUE;
    private long purgedUntil;
    private long contentBytes;
    private long tombstoneOffset = CompactionMark.NONE.tombstoneOffset();
    private long tombstoneTimestamp = CompactionMark.NONE.tombstoneTimestamp();

    /** Takes the dirty keys of the run's section, or null for a mere merge. */
    CompactionFilter(List<SegmentMetadata> run, @Nullable DirtyKeys newer, Purge purge) {
        this.newer = newer;
        this.purge = purge;
        long mappedUntil = newer == null ? 0 : newer.until();
        for (SegmentMetadata segment : run) {
            compactedUntil = Math.min(
                    compactedUntil, Math.max(mappedUntil, segment.mark().compactedUntil()));
            purgedUntil = Math.max(purgedUntil, segment.mark().purgedUntil());
        }
    }

    @Override
    public boolean keeps(RecordView message) throws IOException {
        boolean kept = isLive(message);
        contentBytes += kept ? message.length() : 0;
        return kept;
    }

    @Override
    public CompactionMark mark() {
        return new CompactionMark(compactedUntil, purgedUntil, tombstoneOffset, tombstoneTimestamp, contentBytes);
    }

    private boolean isLive(RecordView message) throws IOException {
        if (newer != null && newer.supersede(message)) {
            return false;
        }
        if (!isTombstone(message)) {
            return true;
        }
        long offset = message.offset();
        if (purge.removes(offset, message.timestamp())) {
            purgedUntil = Math.max(purgedUntil, offset + 1);
            return false;
        }
        if (offset < tombstoneOffset) {
            tombstoneOffset = offset;
            tombstoneTimestamp = message.timestamp();
        }
        return true;
    }

    /** A tombstone that is too large to load still deletes its key, but stays like any other message. */
    private static boolean isTombstone(RecordView message) {
        try {
            return message.isLoaded()
                    && EncodedKeys.hasNullBody(message.bytes(), message.contentStart(), message.end())
                    && EncodedKeys.keyLength(message.bytes(), message.contentStart(), message.end()) > 0;
        } catch (ValueReader.Malformed e) {
            return false;
        }
    }
}
