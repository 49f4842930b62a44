package io.streamlog.internal.disk.segment;

import io.streamlog.StreamSettings;
import io.streamlog.Sync;
import io.streamlog.internal.concurrent.Monitors;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.DiskFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.BooleanSupplier;

/**
 * Keeps a data file longer than Chronicle's write position, with real zeros, so that a full disk is an exception here
 * and never a fault in the mapping. The file has no holes: the kernel may fault in many pages as one, and would then
 * need blocks for all of them. A plain writer can also {@link #extendWith extend it with records}. Thread-safe, so that
 * it can run ahead of the appender.
 */
final class BlockReservation implements Closeable {
    private static final int SMALLEST_STEP = 2 * Disk.PAGE;
    private static final int LARGEST_STEP = 256 << 10;

    private final DiskFile file;
    private final Path stream;

    @SuppressWarnings("UnnecessaryLambda") // Created once, so that closing allocates nothing.
    private final BooleanSupplier isStepping = () -> this.stepping;

    private volatile long length;
    private volatile boolean closed;
    private boolean stepping;

    /** Work on a stretch of fresh zeros, which no append reaches and no closing cuts until it is done. */
    interface Preparation {
        void prepare(long from, long until) throws IOException;
    }

    /** Writes up to and beyond the end of the file, leaving no hole, and returns how far. */
    interface Content {
        long write() throws IOException;
    }

    BlockReservation(DiskFile file, Path stream, long length) {
        this.file = file;
        this.stream = stream;
        this.length = length;
    }

    static long largestStep(StreamSettings settings) {
        return Math.min(LARGEST_STEP, settings.segmentBytes() / 8);
    }

    DiskFile file() {
        return file;
    }

    long length() {
        return length;
    }

    /**
     * Reserves up to {@code needed}, and at least a step. Steps start small, so that a quiet stream stays small.
     *
     * @return false if the file has been closed
     */
    boolean extend(long needed, StreamSettings settings) throws IOException {
        return extend(needed, settings, (from, until) -> {});
    }

    boolean extend(long needed, StreamSettings settings, Preparation preparation) throws IOException {
        if (!beginStep(needed)) {
            return !closed;
        }
        try {
            step(needed, settings, preparation);
            return true;
        } finally {
            endStep();
        }
    }

    /** Throws what a full disk would, unless the file can grow to this length without going below {@code min-free-bytes}. */
    void checkFreeSpaceUpTo(long needed, StreamSettings settings) throws IOException {
        FullDisk.checkFreeSpace(stream, Disk.wholePages(needed) - length, settings);
    }

    /**
     * Reserves up to {@code needed} with plain writes of content, and with zeros only behind it. The caller has checked the free
     * space.
     *
     * @return false, having written nothing, if that much is reserved already
     */
    boolean extendWith(long needed, Content content) throws IOException {
        if (!beginStep(needed)) {
            return false;
        }
        try {
            requireLength(length);
            long target = Disk.wholePages(needed);
            try {
                long filled = Math.max(length, content.write());
                requireLength(filled);
                file.zero(filled, target, LARGEST_STEP);
            } catch (IOException e) {
                throw giveBack(e);
            }
            length = target;
            return true;
        } finally {
            endStep();
        }
    }

    /** Removes the sparse tail that Chronicle adds when it maps the file. Nothing touches those pages. */
    void cutBack() throws IOException {
        file.truncate(length);
    }

    /** Gives back what lies beyond {@code used}. Nothing may be appended afterwards. */
    void closeAt(long used) throws IOException {
        refuseSteps();
        try (file) {
            file.truncate(used);
        }
    }

    @Override
    public void close() throws IOException {
        refuseSteps();
        file.close();
    }

    private void step(long needed, StreamSettings settings, Preparation preparation) throws IOException {
        long step = Math.max(SMALLEST_STEP, Math.min(length, largestStep(settings)));
        long target = Disk.wholePages(Math.max(needed, Math.min(length + step, settings.segmentBytes())));
        requireLength(length);
        FullDisk.checkFreeSpace(stream, target - length, settings);
        try {
            // The kernel sizes its pages by the write. Small ones make each flush cheaper, large ones each append.
            file.zero(length, target, settings.sync() == Sync.ALWAYS ? Disk.PAGE : LARGEST_STEP);
            preparation.prepare(length, target);
        } catch (IOException e) {
            throw giveBack(e);
        }
        length = target;
    }

    /** Writing beyond a cut would leave a hole, and hide that appends may have been lost with it. */
    private void requireLength(long expected) throws IOException {
        if (!file.reaches(expected)) {
            throw new IOException(
                    "another program has cut its newest segment from " + expected + " to " + file.size() + " bytes");
        }
    }

    /** The step itself runs unlocked, so that the appender goes on after one step, however many follow it. */
    private synchronized boolean beginStep(long needed) {
        Monitors.waitWhile(this, () -> stepping && needed > length);
        if (closed || needed <= length) {
            return false;
        }
        stepping = true;
        return true;
    }

    /** Waits for a step in progress, and refuses later ones. */
    synchronized void refuseSteps() {
        closed = true;
        Monitors.waitWhile(this, isStepping);
    }

    private synchronized void endStep() {
        stepping = false;
        notifyAll();
    }

    /** Returns the failure to throw. */
    private IOException giveBack(IOException cause) {
        // First, since only the free space reveals a full disk in another locale.
        IOException failure = FullDisk.asRefusal(cause, stream);
        try {
            cutBack();
        } catch (IOException e) {
            failure.addSuppressed(e);
        }
        return failure;
    }
}
