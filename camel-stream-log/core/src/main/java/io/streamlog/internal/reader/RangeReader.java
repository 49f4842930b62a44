package io.streamlog.internal.reader;

import io.streamlog.CorruptStreamException;
import io.streamlog.GapException;
import io.streamlog.OnLoss;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.StoredMessage;
import io.streamlog.internal.concurrent.Signal;
import io.streamlog.internal.engine.Cursor;
import io.streamlog.internal.engine.Log;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.engine.ReadResult;
import io.streamlog.internal.engine.ReadSession;
import io.streamlog.internal.text.Durations;
import io.streamlog.internal.text.Text;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies {@link ReadOptions} to the {@link Cursor} of one partition: the range, the filter, and what a loss leads to. If {@link #next} throws
 * anything at all, it has passed no message, and can be called again. Not thread-safe.
 */
public final class RangeReader {
    private static final Logger LOG = LoggerFactory.getLogger(RangeReader.class);
    private static final long NEVER = Long.MAX_VALUE;
    private static final long END_TIME_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** Bounds one call, so that a filter which rejects everything cannot keep its caller from stopping. */
    private static final int MAX_RESULTS_PER_CALL = 4096;

    /** A delayed message is read again this often, since a reset of the stream's time may have made it due. */
    private static final int CHECKS_PER_REREAD = 30;

    private static final long NOT_DELAYED = Long.MIN_VALUE;

    private final Log log;
    private final int partition;
    private final ReadOptions options;
    private final Clock clock;
    private final String who;
    private final Cursor cursor;

    private final long untilTime;
    private long notBefore;
    private long untilOffset;
    private long skipped;
    private long unreportedSkips;
    private boolean caughtUp = true;
    private long delayMillis;

    /** When the next message falls due, if it has been found too young. */
    private long dueMillis = NOT_DELAYED;

    private int checks;

    /** Starts at {@code start}, and resolves the options' {@code until} now. Warnings start with {@code who}. */
    public RangeReader(
            Log log,
            ReadSession session,
            int partition,
            LogPosition start,
            ReadOptions options,
            Clock clock,
            String who) {
        this.log = log;
        this.partition = partition;
        this.options = options;
        this.clock = clock;
        this.who = who;
        this.notBefore = start.notBefore();
        Position until = options.until().orElse(Position.offset(NEVER));
        OptionalLong time = LogPosition.timeOf(until, clock);
        this.untilTime = time.orElse(NEVER);
        if (until instanceof Position.Offset exact) {
            this.untilOffset = exact.value();
        } else {
            this.untilOffset =
                    time.isPresent() ? NEVER : log.resolve(partition, until).offset();
        }
        this.cursor = session.open(partition, start);
        cursor.endAt(untilOffset, untilTime);
    }

    /** Returns how warnings start that are about one of several partitions. */
    public static String inPartition(String who, int partition) {
        return who + " (partition " + partition + ")";
    }

    public int partition() {
        return partition;
    }

    /** Holds each message back until it is this old. Timestamps never fall, so only the next one is ever looked at. */
    public void delayBy(Duration delay) {
        delayMillis = Math.min(Durations.toMillis(delay), Long.MAX_VALUE / 4);
    }

    /** Goes on to a later end, with nothing counted as skipped. That spares a new reader its seek. */
    public void continueUntil(long offset) {
        untilOffset = offset;
        cursor.endAt(offset, untilTime);
        skipped = 0;
        unreportedSkips = 0;
    }

    /** Returns the options, with a relative {@code until} replaced by what it has resolved to. */
    public ReadOptions resolvedOptions() {
        return options.withUntil(
                untilTime == NEVER
                        ? Position.offset(untilOffset)
                        : Position.timestamp(Instant.ofEpochMilli(untilTime)));
    }

    /** Returns the next message, or null if none is at hand. Unless {@link #isCaughtUp}, ask again at once. */
    public @Nullable StoredMessage next() {
        caughtUp = true;
        // Messages from this time on are too young.
        long young = NEVER;
        if (delayMillis > 0) {
            long now = clock.millis();
            if (now < dueMillis) {
                return null;
            }
            dueMillis = NOT_DELAYED;
            young = now - delayMillis + 1;
        }
        for (int results = 0; results < MAX_RESULTS_PER_CALL; results++) {
            if (isFinished()) {
                return null;
            }
            // Before the read, so that a message appended just before the end time is not missed.
            boolean timeIsUp = untilTime != NEVER && clock.millis() >= untilTime;
            ReadResult result = cursor.read(options.filter(), unreportedSkips, Math.min(untilTime, young));
            if (result instanceof ReadResult.Item item) {
                if (item.timestamp() >= young && isInRange(item)) {
                    dueMillis = item.timestamp() + delayMillis;
                    return null;
                }
                StoredMessage message = select(item);
                if (message != null) {
                    return message;
                }
            } else if (result instanceof ReadResult.Lost lost) {
                skip(lost);
            } else if (result instanceof ReadResult.Missed) {
                skipDeletions();
            } else if (result instanceof ReadResult.Replaced) {
                restart();
            } else {
                if (timeIsUp && !log.isRemote()) {
                    untilOffset = cursor.offset();
                } else if (timeIsUp && untilOffset == NEVER) {
                    // The cursor may not have fetched all that was appended in time.
                    untilOffset = end();
                }
                return null;
            }
        }
        caughtUp = false;
        return null;
    }

    /** As {@link #next}, but waits for a remote engine to fetch what was appended before this call. */
    public @Nullable StoredMessage nextWritten() {
        StoredMessage message = next();
        if (message != null || !log.isRemote() || !needsFetch()) {
            return message;
        }
        long end = end();
        for (long before = -1;
                message == null && needsFetch() && before != cursor.offset() && cursor.offset() < end; ) {
            before = cursor.offset();
            cursor.awaitFetch();
            message = next();
        }
        return message;
    }

    public boolean isCaughtUp() {
        return caughtUp;
    }

    /** Returns whether there is a next message, which was too young. */
    public boolean isDelayed() {
        return dueMillis != NOT_DELAYED;
    }

    public boolean isFinished() {
        return cursor.offset() >= untilOffset;
    }

    public Cursor cursor() {
        return cursor;
    }

    /** Returns an offset that this reader has reached as a position, from which another would read the same. */
    public LogPosition positionAt(long offset) {
        LogPosition position = cursor.positionAt(offset);
        return position.notBefore() == notBefore
                ? position
                : new LogPosition(position.streamId(), position.epoch(), offset, notBefore, position.awaited());
    }

    public long skipped() {
        return skipped;
    }

    /** Has the next message report these as missed, besides what this reader skips itself. */
    public void reportSkipped(long count) {
        unreportedSkips += count;
    }

    /** Returns the skips that no message has reported. */
    public long unreportedSkips() {
        return unreportedSkips;
    }

    /** As {@link Cursor#listen}, but also wakes in time to notice the range's end time or the end of a delay. */
    public long listen(Signal signal) {
        if (isDelayed()) {
            return TimeUnit.MILLISECONDS.toNanos(Math.max(0, dueMillis - clock.millis()));
        }
        return Math.min(cursor.listen(signal), untilTime == NEVER ? Long.MAX_VALUE : END_TIME_CHECK_NANOS);
    }

    /** As {@link Cursor#checkForChanges}, but also notices a clock that has jumped past the end of a delay. */
    public boolean checkForChanges() {
        if (!isDelayed()) {
            return cursor.checkForChanges();
        }
        if (++checks % CHECKS_PER_REREAD == 0) {
            dueMillis = NOT_DELAYED;
        }
        return clock.millis() >= dueMillis;
    }

    private boolean needsFetch() {
        return caughtUp && !isFinished() && !isDelayed();
    }

    private long end() {
        return log.resolve(partition, Position.end()).offset();
    }

    private void restart() {
        String replaced = who + " finds that the stream was deleted and created again, and may have missed messages.";
        if (options.onGap() == OnLoss.STOP) {
            throw new GapException(replaced + " Start it at first, or set on-gap=skip.", null);
        }
        LOG.warn("{} It goes on at the start of the new one.", replaced);
        cursor.restart();
    }

    private void skipDeletions() {
        String missed = who + " has missed one or more deletions, which compaction removed after tombstone-age, so it"
                + " may hold keys that are deleted. Read again from first; to prevent this, raise tombstone-age or use a"
                + " consumer-name.";
        if (options.onGap() == OnLoss.STOP) {
            throw new GapException(missed + " To go on regardless, set on-gap=skip.", null);
        }
        LOG.warn("{}", missed);
        // How many is not known.
        skipped++;
        unreportedSkips++;
        cursor.acceptMissedDeletions();
    }

    private boolean isInRange(ReadResult.Item item) {
        return item.timestamp() < untilTime && item.offset() < untilOffset;
    }

    private @Nullable StoredMessage select(ReadResult.Item item) {
        if (!isInRange(item)) {
            untilOffset = Math.min(untilOffset, item.offset());
            cursor.advanceTo(untilOffset);
            return null;
        }
        if (item.timestamp() >= notBefore) {
            // The start time is reached for good, even if a reset of the stream's time lowers later timestamps.
            notBefore = LogPosition.ANY_TIME;
        }
        StoredMessage message = item.timestamp() < notBefore ? null : item.message();
        unreportedSkips = message == null ? unreportedSkips : 0;
        cursor.advanceTo(item.offset() + 1);
        return message;
    }

    private void skip(ReadResult.Lost lost) {
        long from = cursor.offset();
        long until = Math.min(lost.until(), untilOffset);
        if (until <= from) {
            // The cursor has passed a hole in which the range ends.
            return;
        }
        String messages = Text.count(until - from, "message") + " (" + Text.offsets(from, until) + ")";
        if (lost.damage() == null) {
            if (options.onGap() == OnLoss.STOP) {
                throw new GapException(
                        who + " needs " + messages + " that the stream no longer holds. Start at " + lost.until()
                                + " or later, or set on-gap=skip; raise the stream's limits to keep more.",
                        null);
            }
            LOG.warn("{} missed {} that the stream no longer holds, and goes on at {}.", who, messages, until);
        } else {
            String damage = who + " cannot read " + messages + ": " + lost.damage();
            if (options.onCorruption() == OnLoss.STOP) {
                throw new CorruptStreamException(damage + " To read past the damage instead, set on-corruption=skip.");
            }
            LOG.warn("{} Going on at {}.", damage, until);
        }
        skipped += until - from;
        unreportedSkips += until - from;
        cursor.advanceTo(until);
    }
}
