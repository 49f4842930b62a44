package io.streamlog.internal.disk.log;

import io.streamlog.internal.disk.fs.DiskErrors;
import io.streamlog.internal.disk.fs.FileInUseException;
import io.streamlog.internal.disk.fs.FileLocks;
import io.streamlog.internal.disk.fs.IoRunnable;
import io.streamlog.internal.disk.fs.NoSpaceException;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import io.streamlog.internal.disk.state.StateFile;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamState;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Puts a finished draft in the place of a run of segments, by one rename over the first one's data file. Only that rename happens
 * under the append lock. It also takes the maintenance lock, because a trim chooses folders under that lock and would otherwise
 * delete a merged segment for the sake of its first part.
 *
 * <p>A failure of the disk in here closes the writer, since memory and files may then disagree. One thread at a time uses it.
 */
final class SegmentSwitch {
    private static final String VERB = "rewrite a segment of";
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

    private final LogWriter writer;
    private final WriterGuard guard;
    private final StreamFolder stream;
    private final StateFile state;
    private final LogSegments segments;
    private final RetentionEnforcer retention;

    private boolean switched;
    /** What kept the latest step from being made, although the writer can go on. */
    private @Nullable IOException refusal;

    SegmentSwitch(LogWriter writer, StateFile state, LogSegments segments, RetentionEnforcer retention) {
        this.writer = writer;
        this.guard = writer.guard();
        this.stream = writer.owner().folder();
        this.state = state;
        this.segments = segments;
        this.retention = retention;
    }

    /**
     * Makes the switch, and returns once it is durable and the old files are gone.
     *
     * @param wait how long to wait for a trim, or on Windows for readers
     * @param check throws if the switch is no longer wanted
     * @return false if some of the run has been deleted, and nothing was switched
     */
    boolean replace(
            List<SegmentMetadata> run, SegmentMetadata packed, RewriteDraft draft, Duration wait, IoRunnable check)
            throws IOException {
        // Release 0.1.0 must refuse the stream before it could meet a packed file.
        if (!state.state().packed()) {
            unlessRefused(() -> state.change(StreamState::withPacked));
        }
        // The old file may still be mapped.
        segments.preallocator().closeDeferred();
        SegmentFolder first = stream.segmentAt(packed.firstOffset());
        try {
            draft.whileOpen(() -> {
                first.prepareSwitch(run.get(0));
                draft.hold(first);
                return first;
            });
        } catch (NoSuchFileException e) {
            if (first.hasData()) {
                throw e;
            }
            return false;
        }
        long start = System.nanoTime();
        while (true) {
            check.run();
            boolean last = System.nanoTime() - start >= wait.toNanos();
            try {
                if (tryReplace(run, packed, draft, check)) {
                    break;
                } else if (last) {
                    throw stream.maintenanceIsLocked();
                }
            } catch (FileInUseException e) {
                if (last || switched) {
                    throw e;
                }
            }
            LockSupport.parkNanos(RETRY_NANOS);
        }
        finish();
        return switched;
    }

    /** Does what is left of earlier switches, or throws. */
    void finish() throws IOException {
        unlessRefused(segments.cleanup()::finish);
    }

    /** Returns false if the maintenance lock is held. */
    private boolean tryReplace(List<SegmentMetadata> run, SegmentMetadata packed, RewriteDraft draft, IoRunnable check)
            throws IOException {
        switched = false;
        // A sender that needs what is consumed deleted then waits for the switch, rather than be refused for the file
        // lock.
        Lock enforcing = writer.config().settings.deleteConsumed() ? retention.lock() : null;
        if (enforcing != null) {
            enforcing.lock();
        }
        try (FileLocks.Lock maintenance = stream.tryLockMaintenance(Duration.ZERO)) {
            if (maintenance == null) {
                return false;
            }
            refusal = null;
            guard.locked(
                    VERB,
                    () -> noteRefusal(() -> {
                        check.run();
                        rename(run, packed, draft);
                    }));
            throwIfRefused();
            unlessRefused(segments.cleanup()::hideCovered);
            return true;
        } finally {
            if (enforcing != null) {
                enforcing.unlock();
            }
        }
    }

    /** Called under the append lock, and so against retention. A person can delete the folder at any moment. */
    private void rename(List<SegmentMetadata> run, SegmentMetadata packed, RewriteDraft draft) throws IOException {
        SegmentFolder first = stream.segmentAt(packed.firstOffset());
        writer.checkFilesAreInPlace();
        retention.noticeDeletions();
        if (!segments.sealed().contains(run.get(0)) || !first.hasData()) {
            return;
        }
        try {
            draft.replace(first, () -> segments.replace(run, packed));
        } catch (NoSuchFileException e) {
            if (first.hasData()) {
                throw e;
            }
            return;
        }
        switched = true;
    }

    private void unlessRefused(IoRunnable step) throws IOException {
        refusal = null;
        guard.unlocked(VERB, () -> noteRefusal(step));
        throwIfRefused();
    }

    private void noteRefusal(IoRunnable step) throws IOException {
        try {
            step.run();
        } catch (RewriteAbandonedException | FileInUseException | NoSpaceException e) {
            refusal = e;
        } catch (IOException e) {
            if (!DiskErrors.isFull(e, stream.path())) {
                throw e;
            }
            refusal = e;
        }
    }

    private void throwIfRefused() throws IOException {
        if (guard.isClosed()) {
            throw new RewriteAbandonedException("the writer has closed");
        } else if (refusal != null) {
            throw refusal;
        }
    }
}
