package io.streamlog.internal.disk.log;

import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.DiskFile;
import io.streamlog.internal.disk.fs.IoSupplier;
import io.streamlog.internal.disk.fs.NoSpaceException;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.text.Platform;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The extra space of one rewrite: its new file until the switch, and the old files after it. Any thread can take that
 * space away, which a sender does when the disk is full, and the writer when it closes. Thread-safe.
 */
final class RewriteDraft implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(RewriteDraft.class);
    private static final Set<RewriteDraft> OPEN = ConcurrentHashMap.newKeySet();
    private static final AtomicLong CLOSED = new AtomicLong();

    private final Path path;
    private final Object device;
    private final SwitchCleanup cleanup;
    private volatile boolean closed;
    private long length;
    private boolean inPlace;
    private @Nullable DiskFile replaced;

    RewriteDraft(Path stream, Object device, SwitchCleanup cleanup) {
        this.path = Disk.hiddenIn(stream, SegmentFolder.NEW_PREFIX);
        this.device = device;
        this.cleanup = cleanup;
        OPEN.add(this);
    }

    /** Returns a number that changes whenever a draft of any stream gives up its space. */
    static long generation() {
        return CLOSED.get();
    }

    /**
     * Frees the space of every draft on a device. The caller holds no writer's lock.
     *
     * @return whether any draft has given up its space since {@link #generation} returned {@code since}
     */
    static boolean freeSpaceOn(Object device, long since) {
        for (RewriteDraft draft : OPEN) {
            if (draft.device.equals(device)) {
                draft.close();
            }
        }
        return CLOSED.get() != since;
    }

    Path path() {
        return path;
    }

    /** Called by the rewriter before each write. Returns how much longer that makes the file. */
    long growTo(long newLength) throws NoSpaceException {
        requireOpen();
        long growth = newLength - length;
        length = newLength;
        return growth;
    }

    private void requireOpen() throws NoSpaceException {
        if (closed) {
            throw new NoSpaceException("No space left beside the sends");
        }
    }

    /** Runs a step that {@link #close} waits for, and after which it refuses all others. */
    synchronized <T> T whileOpen(IoSupplier<T> step) throws IOException {
        requireOpen();
        return step.get();
    }

    /** Keeps the blocks of the file that is to be replaced, since freeing them in the rename would hold up the senders. */
    synchronized void hold(SegmentFolder segment) throws IOException {
        requireOpen();
        // Windows replaces no open file.
        replaced = Platform.WINDOWS ? null : Disk.openToRead(segment.dataFile());
    }

    /** Renames the file over a segment's, and has that recorded before anyone can close the draft. */
    synchronized void replace(SegmentFolder segment, Runnable record) throws IOException {
        requireOpen();
        Disk.rename(path, segment.dataFile(), false);
        inPlace = true;
        record.run();
    }

    /** Can be repeated. What it cannot delete is left to a later step or a recovery. */
    @Override
    public synchronized void close() {
        closed = true;
        try (DiskFile ignored = replaced) {
            if (inPlace) {
                cleanup.finish();
            } else {
                delete();
            }
        } catch (IOException e) {
            LOG.debug("Cannot free the space of {}.", path, e);
        } finally {
            // In this order, or a sender could miss both.
            if (OPEN.contains(this)) {
                CLOSED.incrementAndGet();
                OPEN.remove(this);
            }
        }
    }

    /** The rewriter may have the file open, and a deletion alone would then free nothing. */
    private void delete() throws IOException {
        try (DiskFile file = Disk.openToWrite(path)) {
            file.truncate(0);
        } catch (NoSuchFileException gone) {
            // It was never created, or is deleted already.
        } finally {
            if (Disk.exists(path)) {
                Disk.deleteLeftover(path);
            }
        }
    }
}
