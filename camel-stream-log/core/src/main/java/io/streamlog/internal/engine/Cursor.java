package io.streamlog.internal.engine;

import io.streamlog.HeaderFilter;
import io.streamlog.internal.concurrent.Signal;

/**
 * Reads a {@link Log} in order. Reading does not move it past a message or a loss: the caller does that with {@link
 * #advanceTo} once it has dealt with the result, so an exception at any step skips nothing. Not thread-safe.
 */
public interface Cursor {
    /**
     * Returns what comes next. Offsets that never held a message, as in a compacted log, are passed over silently.
     *
     * @param skipped what the message is to report as {@link io.streamlog.StoredMessage#skipped()}
     * @param untilTime a message from this time on is not wanted, and need not be decoded
     */
    ReadResult read(HeaderFilter filter, long skipped, long untilTime);

    /** Moves forward. Never throws. */
    void advanceTo(long offset);

    /** Returns the offset that is read next. */
    long offset();

    /** Returns an offset as a position that another cursor or a lease can take. */
    LogPosition positionAt(long offset);

    /** Returns whether the cursor has ever moved back, because the log lost its end or was replaced. */
    boolean wasTruncated();

    /** Has {@code signal} woken by the next append, and returns the nanoseconds to wait before reading anyway. */
    long listen(Signal signal);

    void stopListening(Signal signal);

    /**
     * Returns whether a reader that waits should read again. A cursor on which this is called every second may have
     * {@link #listen} return longer waits.
     */
    boolean checkForChanges();
}
