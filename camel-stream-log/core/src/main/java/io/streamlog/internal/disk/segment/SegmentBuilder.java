package io.streamlog.internal.disk.segment;

import io.streamlog.Io;
import io.streamlog.StreamSettings;
import io.streamlog.internal.disk.chronicle.QueueLayout;
import io.streamlog.internal.disk.fs.NoSpaceException;
import io.streamlog.internal.disk.record.NewRecord;
import io.streamlog.internal.disk.record.RecordView;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Writes one sealed, plain segment from records that keep their offsets and timestamps. Offsets left out become gaps. It
 * gathers the records into large writes, which are faster than a mapping. After a failure it is good only for closing.
 */
public final class SegmentBuilder implements Closeable {
    private static final int BUFFER_BYTES = 256 << 10;

    private final SegmentFolder folder;
    private final StreamSettings settings;
    private final SegmentFile file;
    private final List<NewRecord> buffered = new ArrayList<>();
    private long bufferedBytes;
    private long nextOffset;
    private long messages;
    private long gaps;
    private long firstTimestamp;
    private long lastTimestamp;

    /** Starts a segment in a folder that nobody reads yet. */
    public SegmentBuilder(Path parent, SegmentHeader header, long firstOffset, StreamSettings settings)
            throws IOException {
        this.folder = SegmentFolder.in(parent, firstOffset);
        this.settings = settings.withIo(Io.FILE);
        this.nextOffset = firstOffset;
        this.file = SegmentFile.prepare(parent, header, 0, this.settings);
        try {
            file.renameTo(folder.path());
        } catch (Throwable e) {
            file.discardAfter(e);
            throw e;
        }
    }

    public SegmentFolder folder() {
        return folder;
    }

    /** Returns false if one more message belongs in the next segment. */
    public boolean accepts(RecordView message) throws IOException {
        if (messages >= settings.segmentMessages().orElse(Long.MAX_VALUE)
                || messages + gaps >= QueueLayout.MAX_RECORDS) {
            return false;
        }
        // Only writing them shows how many indexes lie among the buffered records.
        long indexes = buffered.size() / QueueLayout.RECORDS_PER_INDEX + 2L;
        if (fitsAt(file.dataEnd() + bufferedBytes + indexes * QueueLayout.LARGEST_METADATA, message)) {
            return true;
        }
        writeBuffered();
        return fitsAt(file.dataEnd(), message);
    }

    /** Takes the message out of its batch, of which the segment may get only a part. All of it is flushed before it is read. */
    public void add(RecordView message) throws IOException {
        skipTo(message.offset(), message.timestamp());
        NewRecord copy = NewRecord.copyOf(message);
        copy.link(false, false);
        buffer(copy, nextOffset + 1, message.timestamp());
        messages++;
    }

    /** Seals and forces the segment, which ends at {@code untilOffset}. A closing gap gets {@code timestamp}. */
    public void finish(long untilOffset, long timestamp) throws IOException {
        skipTo(untilOffset, timestamp);
        writeBuffered();
        SegmentMetadata metadata = new SegmentMetadata(
                folder.firstOffset(), nextOffset, messages, firstTimestamp, lastTimestamp, file.dataEnd());
        if (!file.endAt(metadata.fileLength())) {
            throw new NoSpaceException("No space left to seal " + folder.path());
        }
        SegmentSummary.sealed(file.header(), metadata).write(folder);
        folder.force();
    }

    @Override
    public void close() throws IOException {
        file.abandon();
    }

    private boolean fitsAt(long position, RecordView message) {
        return SegmentFile.diskBytesWith(position, message.length()) <= settings.segmentBytes();
    }

    private void skipTo(long offset, long timestamp) throws IOException {
        if (offset > nextOffset) {
            buffer(NewRecord.gap(offset), offset, timestamp);
            gaps++;
        }
    }

    private void buffer(NewRecord record, long offsetAfter, long timestamp) throws IOException {
        record.stamp(nextOffset, timestamp, file.header().salt());
        buffered.add(record);
        bufferedBytes += QueueLayout.frameBytes(record.length());
        firstTimestamp = nextOffset == folder.firstOffset() ? timestamp : firstTimestamp;
        lastTimestamp = timestamp;
        nextOffset = offsetAfter;
        if (bufferedBytes >= BUFFER_BYTES) {
            writeBuffered();
        }
    }

    private void writeBuffered() throws IOException {
        if (!buffered.isEmpty()) {
            RecordBatch records = RecordBatch.unlinked(buffered);
            file.reserveFor(records.length(), settings);
            file.append(records);
            buffered.clear();
            bufferedBytes = 0;
        }
    }
}
