package io.streamlog.internal.disk.state;

import io.streamlog.internal.concurrent.Listeners;
import io.streamlog.internal.disk.segment.SegmentFolder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.AbstractList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * What a writer tells the readers in its JVM, so that they neither poll nor ask the disk where the stream ends. One
 * thread at a time changes it.
 */
public final class LogTail {
    /** Woken when any stream gains a writer. */
    public static final Listeners WRITER_OPENED = new Listeners();

    private static final Map<Path, LogTail> OPEN = new ConcurrentHashMap<>();

    private final StreamFolder folder;
    private final StreamState stateAtOpen;
    private final Listeners listeners = new Listeners();
    private volatile long firstOffset;
    private volatile long nextOffset;
    private volatile long[] segmentStarts = {};
    private volatile boolean open = true;

    public LogTail(StreamFolder folder, StreamState stateAtOpen, long firstOffset) {
        this.folder = folder;
        this.stateAtOpen = stateAtOpen;
        this.firstOffset = firstOffset;
        this.nextOffset = stateAtOpen.flushedOffset();
    }

    public static @Nullable LogTail of(StreamFolder folder) {
        return OPEN.get(folder.path());
    }

    public void publish() {
        OPEN.put(folder.path(), this);
        WRITER_OPENED.wake();
    }

    /** Returns the state as the writer opened it. Its id and epoch hold while the tail is open. */
    public StreamState stateAtOpen() {
        return stateAtOpen;
    }

    public long firstOffset() {
        return firstOffset;
    }

    public long nextOffset() {
        return nextOffset;
    }

    public boolean isOpen() {
        return open;
    }

    /** Woken by an append, and when the writer closes. */
    public Listeners listeners() {
        return listeners;
    }

    public void appendedUpTo(long offset) {
        nextOffset = offset;
    }

    /** Kept apart from {@link #appendedUpTo} so that the system call falls outside the append lock. Thread-safe. */
    public void wakeReaders() {
        listeners.wake();
    }

    /** Takes the first offset of each segment, oldest first. The array is never changed afterwards. */
    public void segmentsAre(long[] firstOffsets) {
        segmentStarts = firstOffsets;
    }

    public void oldestSegmentIsGone() {
        long[] starts = segmentStarts;
        segmentsAre(Arrays.copyOfRange(starts, 1, starts.length));
    }

    /**
     * Returns the stream's segments without listing its folder, which takes as long as the stream is. If the oldest has
     * been deleted behind the writer's back, the folder is listed after all.
     */
    public List<SegmentFolder> segments() throws IOException {
        long[] starts = segmentStarts;
        if (starts.length == 0 || !folder.segmentAt(starts[0]).hasData()) {
            return folder.segments();
        }
        return new AbstractList<>() {
            @Override
            public SegmentFolder get(int index) {
                return folder.segmentAt(starts[index]);
            }

            @Override
            public int size() {
                return starts.length;
            }
        };
    }

    public void deletedUpTo(long offset) {
        firstOffset = offset;
    }

    public void close() {
        open = false;
        OPEN.remove(folder.path(), this);
        listeners.wake();
    }
}
