package io.streamlog.internal.disk.log;

import io.streamlog.StreamLogException;
import io.streamlog.internal.disk.fs.DiskErrors;
import io.streamlog.internal.disk.fs.IoRunnable;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the steps of a {@link LogWriter}, and closes it when one fails. It owns the <em>append lock</em>, which orders appends,
 * rolls and deletions; no flush of messages happens under it, except the last.
 *
 * <p>A full stream or disk fails only the append. Anything else that is thrown, {@link OutOfMemoryError} included, may have
 * left memory and files in disagreement. It closes the writer without tidying up, exactly as a crash would, and a new writer
 * recovers the stream; so there is one way back from every failure. Thread-safe.
 */
final class WriterGuard {
    private static final Logger LOG = LoggerFactory.getLogger(WriterGuard.class);

    @SuppressWarnings("StaticAssignmentOfThrowable") // Made in advance, since it stands in when the heap is exhausted.
    private static final Throwable UNHANDLED = new OutOfMemoryError("while handling an earlier failure");

    // For exception handlers. Not constants, which the JVM would allocate at their first use, before the writer is
    // closed.
    private static final String APPEND = "append to".intern();
    private static final String FLUSH = "flush".intern();
    private static final String CLOSE = "close".intern();

    private final StreamFolder stream;
    private final IoRunnable closeCleanly;
    private final Runnable release;
    private final ReentrantLock lock = new ReentrantLock();
    private volatile boolean closed;
    private volatile @Nullable Throwable failureCause;
    private volatile @Nullable StreamLogException failure;

    /**
     * Both steps run under the append lock, once the writer counts as closed.
     *
     * @param closeCleanly runs once, unless the writer has failed
     * @param release runs at every close, and so must be repeatable
     */
    WriterGuard(StreamFolder stream, IoRunnable closeCleanly, Runnable release) {
        this.stream = stream;
        this.closeCleanly = closeCleanly;
        this.release = release;
    }

    boolean isClosed() {
        return closed;
    }

    boolean hasFailed() {
        return failureCause != null;
    }

    @Nullable
    Throwable failureCause() {
        return failureCause;
    }

    /** Returns what closed the writer; null if it is open or was closed cleanly. */
    @Nullable
    StreamLogException failure() {
        Throwable cause = failureCause;
        if (failure == null && cause != null) {
            failure = describe("write", cause);
        }
        return failure;
    }

    boolean isLocked() {
        return lock.isLocked();
    }

    /** Runs a step under the append lock, unless the writer has closed. */
    void locked(String verb, IoRunnable step) {
        boolean handled = false;
        lock.lock();
        try {
            if (!closed) {
                step.run();
            }
            handled = true;
        } catch (Throwable e) {
            RuntimeException thrown = fail(verb, e);
            handled = true;
            throw thrown;
        } finally {
            unlock(handled);
        }
    }

    /** Takes the append lock, for a caller that handles failures as {@link #locked} does. */
    @SuppressWarnings("LockNotBeforeTry")
    void lock() {
        lock.lock();
    }

    /**
     * Releases the append lock. A handler can itself run out of heap before it has closed the writer, if only by loading a
     * class. The next append would then reuse the offset of a record that is already in the file.
     */
    void unlock(boolean handled) {
        if (!handled && !closed) {
            failureCause = UNHANDLED;
            closed = true;
        }
        lock.unlock();
    }

    /** Runs maintenance outside the append lock. A close can overtake it, and its I/O failures then mean nothing. */
    void unlocked(String verb, IoRunnable step) {
        try {
            if (!closed) {
                step.run();
            }
        } catch (Throwable e) {
            if (!(closed && e instanceof IOException)) {
                throw fail(verb, e);
            }
        }
    }

    /** On a writer that has closed or failed, it releases whatever an error kept from being released. */
    void close() {
        lock.lock();
        try {
            if (!closed) {
                closed = true;
                try {
                    closeCleanly.run();
                } catch (Throwable e) {
                    recordFailure(CLOSE, e);
                    throw toUnchecked("close", e);
                }
            }
        } finally {
            try {
                release.run();
            } finally {
                lock.unlock();
            }
        }
    }

    /** Closes the writer, unless this is one of the library's own refusals, and returns what the caller is to throw. */
    RuntimeException fail(String verb, Throwable cause) {
        if (!(cause instanceof StreamLogException)) {
            abort(verb, cause);
        }
        return toUnchecked(verb, cause);
    }

    RuntimeException failAppend(Throwable cause) {
        return fail(APPEND, cause);
    }

    /** Closes the writer before an append, which a new writer can still make. */
    void abortAppend(IOException cause) {
        abort(APPEND, cause);
    }

    RuntimeException failFlush(Throwable cause) {
        return fail(FLUSH, cause);
    }

    StreamLogException describe(String verb, Throwable cause) {
        String action = verb + " stream '" + stream.name() + "'";
        return cause instanceof IOException io
                ? DiskErrors.translate(io, action, stream.path())
                : new StreamLogException(
                        "Cannot " + action + ": " + cause + ". The stream is recovered as after a crash, and then takes"
                                + " sends again.",
                        cause);
    }

    /** Closes the writer before anything is allocated, so that no append can follow the failure. */
    private void abort(String verb, Throwable cause) {
        if (!closed) {
            try {
                recordFailure(verb, cause);
            } finally {
                close();
            }
        }
    }

    private void recordFailure(String verb, Throwable cause) {
        failureCause = cause;
        closed = true;
        StreamLogException described = describe(verb, cause);
        failure = described;
        LOG.error("{}", described.getMessage(), cause instanceof IOException ? null : cause);
    }

    private RuntimeException toUnchecked(String verb, Throwable cause) {
        if (cause instanceof Error error) {
            throw error;
        }
        return cause instanceof RuntimeException unchecked ? unchecked : describe(verb, cause);
    }
}
