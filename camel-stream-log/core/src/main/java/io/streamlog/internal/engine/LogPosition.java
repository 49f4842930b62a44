package io.streamlog.internal.engine;

import java.util.UUID;

/**
 * A reader's place, with what it takes to tell whether that place still means the same.
 *
 * @param streamId the stream that it was taken in; {@link #NO_STREAM} if that did not exist yet
 * @param epoch the stream's epoch at the time
 * @param offset the next offset to read
 * @param notBefore the least timestamp wanted, for a start time that lay in the future
 * @param awaited whether the offset was asked for before it was written, so that no recovery can have undone it
 */
public record LogPosition(UUID streamId, long epoch, long offset, long notBefore, boolean awaited) {
    public static final UUID NO_STREAM = new UUID(0, 0);
    public static final long ANY_TIME = Long.MIN_VALUE;

    /** Returns this place moved to an offset that a reader has reached. */
    public LogPosition at(long reached) {
        return reached == offset ? this : new LogPosition(streamId, epoch, reached, notBefore, false);
    }
}
