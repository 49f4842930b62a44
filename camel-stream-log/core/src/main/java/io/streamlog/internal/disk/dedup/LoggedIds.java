package io.streamlog.internal.disk.dedup;

import io.streamlog.internal.codec.DedupHash;
import io.streamlog.internal.codec.DedupIds;
import io.streamlog.internal.codec.ValueReader;
import io.streamlog.internal.disk.fs.IoConsumer;
import io.streamlog.internal.disk.record.RecordView;
import io.streamlog.internal.disk.record.StreamedContent;
import io.streamlog.internal.disk.segment.SegmentScan;
import io.streamlog.internal.disk.state.LogScan;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/** Reads the ids that a stream's messages hold, as the entries that their writer made of them. One instance makes one pass. */
final class LoggedIds implements SegmentScan.Visitor {
    private final long afterRank;
    private final long beforeRank;
    private final long storedAt;
    private final IoConsumer<DedupEntry> sink;
    private @Nullable DedupEntry batch;

    private LoggedIds(long afterRank, long beforeRank, long storedAt, IoConsumer<DedupEntry> sink) {
        this.afterRank = afterRank;
        this.beforeRank = beforeRank;
        this.storedAt = storedAt;
        this.sink = sink;
    }

    /** Reads in order the ids between two {@linkplain DedupEntry#rank ranks}, exclusive. Damaged messages are passed over. */
    static void read(LogScan log, long afterRank, long beforeRank, long storedAt, IoConsumer<DedupEntry> sink)
            throws IOException {
        LoggedIds ids = new LoggedIds(afterRank, beforeRank, storedAt, sink);
        for (LogScan.Segment segment : log.segments()) {
            long end = segment.metadata().nextOffset();
            if (DedupEntry.rankBelow(end) > afterRank
                    && DedupEntry.rankBelow(segment.folder().firstOffset()) < beforeRank) {
                SegmentScan.scan(segment.folder(), segment.header(), end, end, ids);
            }
        }
        ids.endBatch();
    }

    @Override
    public boolean loadsLargeMessages() {
        return false;
    }

    @Override
    public void record(RecordView record) throws IOException {
        DedupIds ids = idsOf(record);
        DedupHash batchId = ids.batch();
        DedupEntry open = batch;
        // Not by the flags of a batch, which a copy, repair or rewrite clears. It may have holes, but no gap.
        if (open != null && open.hash().equals(batchId) && open.timestamp() == record.timestamp()) {
            batch = open.withCount(Math.toIntExact(record.nextOffset() - open.offset()));
        } else {
            endBatch();
            batch = batchId == null ? null : entry(batchId, record, true);
        }
        DedupHash messageId = ids.message();
        if (messageId != null) {
            emit(entry(messageId, record, false));
        }
    }

    @Override
    public void damage(long fromOffset, long untilOffset) throws IOException {
        if (fromOffset < untilOffset) {
            endBatch();
        }
    }

    private DedupEntry entry(DedupHash hash, RecordView record, boolean isBatch) {
        return new DedupEntry(hash, record.offset(), 1, isBatch, record.timestamp(), storedAt);
    }

    private void endBatch() throws IOException {
        if (batch != null) {
            emit(batch);
            batch = null;
        }
    }

    private void emit(DedupEntry entry) throws IOException {
        if (entry.rank() > afterRank && entry.rank() < beforeRank) {
            sink.accept(entry);
        }
    }

    private static DedupIds idsOf(RecordView record) throws IOException {
        if (!record.isMessage()) {
            return DedupIds.NONE;
        }
        try (InputStream content = record.openContent()) {
            DedupIds ids;
            try {
                ids = DedupIds.read(new StreamedContent(content));
            } catch (ValueReader.Malformed reportedByItsReaders) {
                ids = DedupIds.NONE;
            }
            if (!record.isLoaded()) {
                // Only the checksum at its end reveals that a rewrite has replaced the file meanwhile.
                content.transferTo(OutputStream.nullOutputStream());
            }
            return ids;
        }
    }
}
