package io.streamlog.internal.disk.state;

import io.streamlog.CorruptStreamException;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.DiskFile;
import io.streamlog.internal.disk.fs.NoSpaceException;
import io.streamlog.internal.disk.fs.TwoSlotFile;
import io.streamlog.internal.disk.segment.FullDisk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Changes a stream's state durably, on behalf of the holder of the writer's lock. Thread-safe. */
public final class StateFile {
    private final Path file;
    private long sequence;
    private boolean closed;
    private volatile StreamState state;

    /** What is to be written as soon as the disk has room. */
    private volatile @Nullable StreamState deferred;

    public StateFile(StreamFolder folder) throws IOException {
        this.file = folder.stateFile();
        ByteBuffer content = newestSlot(folder);
        this.sequence = content.getLong(0);
        this.state = StreamState.get(content, file);
    }

    /** Creates or replaces the file. */
    public static void publish(StreamFolder folder, StreamState state) throws IOException {
        TwoSlotFile.publish(folder.stateFile(), state.toBlock(0));
    }

    static ByteBuffer newestSlot(StreamFolder folder) throws IOException {
        ByteBuffer content = TwoSlotFile.read(folder.stateFile(), StreamState.LEAST_BYTES);
        if (content == null) {
            throw damaged(folder, "is damaged");
        }
        return content;
    }

    static CorruptStreamException damaged(StreamFolder folder, String problem) {
        return new CorruptStreamException("The state of stream '" + folder.name() + "', " + folder.stateFile() + ", "
                + problem + ", so none of its offsets can be read or written. " + folder.repairAdvice());
    }

    /** Returns the state on the disk. */
    public StreamState state() {
        return state;
    }

    /** Returns the state with any change that is waiting for room. */
    public StreamState latest() {
        StreamState waiting = deferred;
        return waiting != null ? waiting : state;
    }

    public boolean hasDeferredChange() {
        return deferred != null;
    }

    /** Writes one slot, for progress that is harmless to lose: the older slot only claims less. A full disk loses it. */
    public synchronized void advance(long flushedOffset, long lastTimestamp) throws IOException {
        try {
            storeDeferredChange();
            if (flushedOffset > state.flushedOffset()) {
                write(state.withFlushed(flushedOffset, lastTimestamp), 1);
            }
        } catch (NoSpaceException e) {
            // The writer's timer tries again.
        }
    }

    /** Writes both slots, so that damage to one cannot bring back the state before. */
    public synchronized void change(UnaryOperator<StreamState> change) throws IOException {
        write(change.apply(latest()), 2);
    }

    /** As {@link #change}, but a full disk defers it. A writer that closed for that could never delete to make room. */
    public synchronized void changeOrDefer(UnaryOperator<StreamState> change) throws IOException {
        StreamState changed = change.apply(latest());
        try {
            write(changed, 2);
        } catch (NoSpaceException e) {
            deferred = changed;
        }
    }

    /** Throws {@link NoSpaceException} if a deferred change still finds no room. */
    public synchronized void storeDeferredChange() throws IOException {
        StreamState waiting = deferred;
        if (waiting != null) {
            write(waiting, 2);
        }
    }

    /** Waits for a change in progress and refuses later ones, so that none outlives the writer's lock. */
    public synchronized void close() {
        closed = true;
    }

    private void write(StreamState changed, int slots) throws IOException {
        if (closed) {
            throw new IOException("the writer has closed");
        }
        try (DiskFile out = Disk.openToWrite(file)) {
            for (int i = 0; i < slots; i++) {
                try {
                    out.write(TwoSlotFile.positionOf(sequence + 1), changed.toBlock(sequence + 1), Disk.PAGE);
                } catch (IOException e) {
                    throw FullDisk.asRefusal(e, file);
                }
                out.force();
                sequence++;
            }
        }
        state = changed;
        deferred = null;
    }
}
