package io.streamlog.internal.disk.log;

import io.streamlog.internal.concurrent.Listeners;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamState;
import io.streamlog.internal.engine.LogPosition;
import java.io.IOException;
import java.util.AbstractList;
import java.util.Arrays;
import java.util.List;

/**
 * What a writer tells the readers in its JVM, so that they neither poll nor ask the disk where the stream ends. One
 * thread at a time changes it.
 */
public final class LogTail {
    private final StreamFolder folder;
    private final StreamState stateAtOpen;
    private final Listeners listeners = new Listeners();
    private volatile long firstOffset;
    private volatile long nextOffset;
    private volatile long[] segmentStarts = {};
    private volatile boolean open = true;

    LogTail(StreamFolder folder, StreamState stateAtOpen, long firstOffset) {
        this.folder = folder;
        this.stateAtOpen = stateAtOpen;
        this.firstOffset = firstOffset;
        this.nextOffset = stateAtOpen.flushedOffset();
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

    void setNextOffset(long offset) {
        nextOffset = offset;
    }

    LogPosition end() {
        return new LogPosition(stateAtOpen.id(), stateAtOpen.epoch(), nextOffset, LogPosition.ANY_TIME, false);
    }

    /** Takes the first offset of each segment, oldest first. The array is never changed afterwards. */
    void setSegments(long[] firstOffsets) {
        segmentStarts = firstOffsets;
    }

    void removeOldestSegment() {
        long[] starts = segmentStarts;
        setSegments(Arrays.copyOfRange(starts, 1, starts.length));
    }

    /**
     * Returns the stream's segments without listing its folder, which takes as long as the stream is. If the oldest has
     * been deleted without the writer's knowledge, the folder is listed after all.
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

    void setFirstOffset(long offset) {
        firstOffset = offset;
    }

    void close() {
        open = false;

        listeners.wake();
    }
}
