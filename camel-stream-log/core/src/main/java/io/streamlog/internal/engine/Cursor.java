package io.streamlog.internal.engine;

import io.streamlog.HeaderFilter;
import io.streamlog.internal.concurrent.Signal;

/**
 * Reads a partition of a {@link Log} in order. Reading does not move it past a message or a loss: the caller does that with {@link
 * #advanceTo} once it has dealt with the result, so an exception at any step skips nothing. Not thread-safe.
 */
public interface Cursor {
    /**
     * Returns what comes next, without waiting for the network. Offsets that hold no message, as in a compacted log, are
     * passed over silently. If no message follows them, the cursor moves past them by itself.
     *
     * @param skipped what the message is to report as {@link io.streamlog.StoredMessage#skipped()}
     * @param untilTime a message from this time on is not wanted, and need not be decoded
     */
    ReadResult read(HeaderFilter filter, long skipped, long untilTime);

    /**
     * Waits until {@link #read} has a message or a loss, or the cursor has reached the partition's end as of this call.
     *
     * @throws io.streamlog.BrokerUnavailableException if that takes too long
     */
    default void awaitFetch() {}

    /** Goes on at the start of the new stream, after {@link ReadResult.Replaced}. It then {@link #wasTruncated}. */
    default void restart() {
        throw new UnsupportedOperationException("This cursor follows a replaced stream by itself.");
    }

    /** Says where the range ends, for now, so that deletions beyond it need not be reported as {@link ReadResult.Missed}. */
    default void endAt(long untilOffset, long untilTime) {}

    /** Goes on after {@link ReadResult.Missed}. */
    default void acceptMissedDeletions() {}

    /** Moves forward. Never throws. */
    void advanceTo(long offset);

    /** Returns the offset that is read next. */
    long offset();

    /** Returns an offset as a position that another cursor or a lease can take. */
    LogPosition positionAt(long offset);

    /** Returns whether the cursor has ever moved back, because the log lost its end or was replaced. */
    boolean wasTruncated();

    /** Has {@code signal} woken by the next append or fetch, and returns the nanoseconds to wait before reading anyway. */
    long listen(Signal signal);

    void stopListening(Signal signal);

    /**
     * Returns whether a reader that waits should read again. A cursor on which this is called every second may have
     * {@link #listen} return longer waits.
     */
    boolean checkForChanges();

    /** Frees what was fetched. Never throws, and closing twice is harmless. */
    default void close() {}
}
