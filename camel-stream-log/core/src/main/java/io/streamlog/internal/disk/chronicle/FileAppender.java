package io.streamlog.internal.disk.chronicle;

import static io.streamlog.internal.disk.chronicle.QueueLayout.FRAME_WORD;
import static io.streamlog.internal.disk.chronicle.QueueLayout.INDEX_SPACING;
import static io.streamlog.internal.disk.chronicle.QueueLayout.RECORDS_PER_INDEX;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.DiskFile;
import io.streamlog.internal.disk.record.NewRecord;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * Writes a queue file with plain writes, to the same bytes as Chronicle's appender. Most appends are one write. The header
 * and the index are only hints to a reader, so they lag behind the records until {@link #writeIndex}.
 *
 * <p>A single append that throws an {@link IOException} leaves no whole record, and another may follow it.
 */
@SuppressWarnings("ByteBufferBackingArray") // Every buffer here comes from allocate().
public final class FileAppender implements QueueAppender {
    /** How far the index may lag, which is how much more a seek may have to read. */
    private static final int MAX_INDEX_LAG = 64 << 10;

    /** A larger body is written from the sender's array, rather than copied behind its head. */
    private static final int LARGEST_COPY = 64 << 10;

    /** Bounds the heap that writing a batch takes. */
    private static final int LARGEST_GATHER = 256 << 10;

    private final DiskFile file;
    private final QueueIndex index;
    private long records;
    private long dataEnd;

    /** Where the next record goes: after the last, or after an index that follows it. */
    private long end;

    private long indexedEnd;

    /** A failed append may have written up to here. */
    private long dirtyEnd;

    /** Weak, so that an idle stream holds no heap. */
    private WeakReference<ByteBuffer> lastBuffer = new WeakReference<>(null);

    private FileAppender(DiskFile file, QueueIndex index, long records, long dataEnd) {
        this.file = file;
        this.index = index;
        this.records = records;
        this.dataEnd = dataEnd;
        this.end = Math.max(dataEnd, index.end());
        this.indexedEnd = end;
    }

    /** Starts a queue in a file of zeros, which stays the caller's to close. */
    public static FileAppender create(DiskFile file) {
        return new FileAppender(file, QueueIndex.empty(), 0, 0);
    }

    /** Continues a queue whose index is up to date, and whose last record ends at {@code dataEnd}. */
    public static FileAppender resume(DiskFile file, long records, long dataEnd) throws IOException {
        return new FileAppender(file, QueueIndex.read(file, records), records, dataEnd);
    }

    @Override
    public long append(NewRecord record) throws IOException {
        long frameEnd = end + QueueLayout.frameBytes(record.length());
        requireLength(frameEnd);
        beginWrite(frameEnd);
        writeFrame(record);
        endWrite(record);
        return dataEnd;
    }

    /** Gathers the records into few writes. Unlike a single one, they may run past the end of the file. */
    @Override
    public long appendLeading(List<NewRecord> leading) throws IOException {
        ByteBuffer frames = bufferFor(leading);
        for (int next = 0; next < leading.size(); ) {
            int gathered = gather(leading, next, frames.clear());
            requireLength(dataEnd);
            if (gathered > 0) {
                beginWrite(end + frames.position());
                file.write(end, frames.array(), frames.position());
            } else {
                NewRecord large = leading.get(next);
                long frameEnd = end + QueueLayout.frameBytes(large.length());
                beginWrite(frameEnd);
                writeFrame(large);
                file.zero(end + FRAME_WORD + large.length(), frameEnd, Disk.PAGE);
            }
            for (int until = next + Math.max(1, gathered); next < until; next++) {
                endWrite(leading.get(next));
            }
        }
        return dataEnd;
    }

    @Override
    public void writeIndex() throws IOException {
        clearFailedAppend();
        if (indexedEnd < end || records == 0) {
            index.write(file);
            indexedEnd = end;
        }
    }

    /** A write beyond a cut would succeed, but behind a hole, at which a recovery would end the stream. */
    private void requireLength(long length) throws IOException {
        if (!file.reaches(length)) {
            throw new IOException("another program has cut its newest segment to " + file.size() + " bytes");
        }
    }

    private void beginWrite(long writeEnd) throws IOException {
        // Before the record, so that an append that fails has not stored it.
        if (isBesideNewIndex(records) || end - indexedEnd >= MAX_INDEX_LAG) {
            writeIndex();
        }
        clearFailedAppend();
        dirtyEnd = writeEnd;
    }

    private void endWrite(NewRecord record) {
        dirtyEnd = 0;
        dataEnd = end + QueueLayout.frameBytes(record.length());
        if (records % RECORDS_PER_INDEX == 0 && records > 0) {
            index.startNext(records, dataEnd);
        }
        if (records % INDEX_SPACING == 0) {
            index.add(records, end);
        }
        index.setLast(records++, end);
        end = Math.max(dataEnd, index.end());
    }

    /** A new index follows the first record that it covers: the old one is written before that record, and the new one before the next. */
    private static boolean isBesideNewIndex(long number) {
        return number % RECORDS_PER_INDEX <= 1;
    }

    private ByteBuffer bufferFor(List<NewRecord> leading) {
        long bytes = 0;
        for (int i = 0; i < leading.size() && bytes < LARGEST_GATHER; i++) {
            bytes += QueueLayout.frameBytes(leading.get(i).length());
        }
        int capacity = (int) Math.min(bytes, LARGEST_GATHER);
        ByteBuffer buffer = lastBuffer.get();
        if (buffer == null || buffer.capacity() < capacity) {
            buffer = ByteBuffer.allocate(capacity).order(LITTLE_ENDIAN);
            lastBuffer = new WeakReference<>(buffer);
        }
        return buffer;
    }

    /** Copies frames until the buffer is full or an index has to be written, and returns how many. */
    private int gather(List<NewRecord> leading, int from, ByteBuffer frames) {
        int count = 0;
        do {
            NewRecord record = leading.get(from + count);
            if (QueueLayout.frameBytes(record.length()) > frames.remaining()) {
                break;
            }
            frames.putInt(record.length())
                    .put(record.head(), 0, record.headLength())
                    .put(record.tail());
            while (frames.position() % FRAME_WORD != 0) {
                frames.put((byte) 0);
            }
            count++;
        } while (from + count < leading.size() && !isBesideNewIndex(records + count));
        return count;
    }

    /** Chronicle takes whatever is not zero behind the last record for a frame. */
    private void clearFailedAppend() throws IOException {
        if (dirtyEnd > end) {
            file.zero(end, dirtyEnd, Disk.PAGE);
            dirtyEnd = 0;
        }
    }

    private void writeFrame(NewRecord record) throws IOException {
        byte[] tail = record.tail();
        int copied = tail.length <= LARGEST_COPY ? tail.length : 0;
        byte[] frame = ByteBuffer.allocate(FRAME_WORD + record.headLength() + copied)
                .order(LITTLE_ENDIAN)
                .putInt(record.length())
                .put(record.head(), 0, record.headLength())
                .put(tail, 0, copied)
                .array();
        if (copied < tail.length) {
            // First, so that no reader finds the frame before it is whole.
            file.write(end + frame.length, tail, tail.length);
        }
        if (frame[frame.length - 1] == 0 && end % Disk.PAGE + frame.length > Disk.PAGE) {
            // A write can fail between two pages. If only zeros are then missing, the record would be whole.
            byte[] word = Arrays.copyOf(frame, FRAME_WORD);
            Arrays.fill(frame, 0, FRAME_WORD, (byte) 0);
            file.write(end, frame, frame.length);
            file.write(end, word, FRAME_WORD);
        } else {
            file.write(end, frame, frame.length);
        }
    }
}
