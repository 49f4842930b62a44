package io.streamlog.internal.disk.read;

import io.streamlog.HeaderFilter;
import io.streamlog.internal.codec.ValueReader;
import io.streamlog.internal.concurrent.Signal;
import io.streamlog.internal.disk.log.LocalLog;
import io.streamlog.internal.disk.log.LogTail;
import io.streamlog.internal.disk.record.RecordView;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import io.streamlog.internal.disk.segment.WholeBatches;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamLocator;
import io.streamlog.internal.engine.Cursor;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.engine.ReadResult;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Decodes what a {@link LogCursor} finds, and knows how to wait for more. */
public final class DiskCursor implements Cursor {
    /** The buffer of a longer record is not kept while its message is being processed. */
    private static final int LARGE_RECORD = 1 << 20;

    private static final long RETRY_NANOS = 1000;

    private final StreamLocator locator;
    private final LogCursor records;
    private final PollBackoff backoff = new PollBackoff();

    public DiskCursor(
            StreamLocator locator, LogPosition start, String who, WholeBatches wholeBatches, DeletionWatch deletions) {
        this.locator = locator;
        this.records = new LogCursor(locator, start, who, wholeBatches, deletions);
    }

    @Override
    public ReadResult read(HeaderFilter filter, long skipped, long untilTime) {
        RecordView record;
        try {
            record = records.peek();
        } catch (IOException e) {
            throw locator.failure("read", e);
        }
        if (records.missedDeletions()) {
            return ReadResult.Missed.DELETIONS;
        }
        if (record == null) {
            Loss loss = records.loss();
            return loss == null ? ReadResult.End.OF_LOG : lost(loss.until(), loss.damagedFile());
        }
        try {
            return new ReadResult.Item(
                    record.offset(),
                    record.timestamp(),
                    record.timestamp() < untilTime ? record.decode(records.source(), filter, skipped) : null);
        } catch (ValueReader.Malformed e) {
            return lost(record.offset() + 1, records.dataFile());
        } finally {
            if (record.length() > LARGE_RECORD) {
                records.releaseBuffer();
            }
        }
    }

    @Override
    public void endAt(long untilOffset, long untilTime) {
        records.endAt(untilOffset, untilTime);
    }

    @Override
    public void acceptMissedDeletions() {
        records.acceptMissedDeletions();
    }

    @Override
    public void advanceTo(long offset) {
        records.advanceTo(offset);
    }

    @Override
    public long offset() {
        return records.offset();
    }

    @Override
    public LogPosition positionAt(long offset) {
        return records.positionAt(offset);
    }

    @Override
    public boolean wasTruncated() {
        return records.wasTruncated();
    }

    @Override
    public long listen(Signal signal) {
        LogTail tail = records.tail();
        if (tail != null) {
            backoff.stopListening();
            tail.listeners().add(signal);
            return !tail.isOpen() || tail.nextOffset() > offset() ? RETRY_NANOS : Long.MAX_VALUE;
        }
        LocalLog.WRITER_OPENED.add(signal);
        return backoff.listen(offset(), records.stream(), signal);
    }

    @Override
    public void stopListening(Signal signal) {
        LocalLog.WRITER_OPENED.remove(signal);
        backoff.stopListening();
        LogTail tail = records.tail();
        if (tail != null) {
            tail.listeners().remove(signal);
        }
    }

    @Override
    public boolean checkForChanges() {
        return records.tail() == null && backoff.watch(records.stream());
    }

    private ReadResult lost(long until, @Nullable Path damagedFile) {
        StreamFolder stream = records.stream();
        String advice = stream == null ? "" : stream.repairAdvice();
        SegmentMetadata packed = records.packedSegment();
        if (packed != null && packed.messages() < packed.nextOffset() - packed.firstOffset()) {
            advice = "The number includes any that compaction had removed. " + advice;
        }
        return new ReadResult.Lost(
                until, damagedFile == null ? null : damagedFile + " is damaged or missing. " + advice);
    }
}
