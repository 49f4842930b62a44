package io.streamlog.internal.disk.read;

import io.streamlog.CorruptStreamException;
import io.streamlog.GapException;
import io.streamlog.OnLoss;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.StoredMessage;
import io.streamlog.internal.codec.ValueReader;
import io.streamlog.internal.concurrent.Signal;
import io.streamlog.internal.disk.record.RecordView;
import io.streamlog.internal.disk.state.LogTail;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamLocator;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.text.Text;
import java.io.IOException;
import java.time.Clock;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies {@link ReadOptions} to a stream's records: the range, the filter, and what a loss leads to. Not thread-safe. */
public final class LogReader {
    private static final Logger LOG = LoggerFactory.getLogger(LogReader.class);
    private static final long NEVER = Long.MAX_VALUE;
    /** Bounds one call, so that a filter which refuses everything cannot keep its caller from stopping. */
    private static final int MOST_PASSED_OVER = 4096;

    private static final long MILLISECOND = TimeUnit.MILLISECONDS.toNanos(1);

    private final StreamLocator locator;
    private final ReadOptions options;
    private final Clock clock;
    private final String who;
    private final LogCursor source;
    private final PollBackoff polling = new PollBackoff();
    private final long notBefore;
    private final long untilTime;
    private long untilOffset;

    private long skipped;
    private long unreportedSkips;
    private boolean pausedAtBound;

    /** Starts at a position, and resolves the options' {@code until} now. Warnings start with {@code who}. */
    public LogReader(StreamLocator locator, LogPosition start, ReadOptions options, Clock clock, String who) {
        this.locator = locator;
        this.options = options;
        this.clock = clock;
        this.who = who;
        this.source = new LogCursor(locator, start, who);
        this.notBefore = start.notBefore();
        Position until = options.until().orElse(Position.offset(NEVER));
        OptionalLong time = OffsetResolver.timeOf(until, clock);
        this.untilTime = time.orElse(NEVER);
        if (until instanceof Position.Offset exact) {
            this.untilOffset = exact.value();
        } else {
            this.untilOffset =
                    time.isPresent() ? NEVER : resolve(locator, until, clock).offset();
        }
    }

    public static LogPosition resolve(StreamLocator locator, Position position, Clock clock) {
        return locator.withFolder("read", folder -> OffsetResolver.resolve(folder, position, clock));
    }

    /** Returns the next message, or null if there is none now. Unless {@link #isCaughtUp}, ask again at once. */
    public @Nullable StoredMessage next() {
        pausedAtBound = false;
        try {
            for (int passed = 0; passed < MOST_PASSED_OVER; passed++) {
                if (isFinished()) {
                    return null;
                }
                boolean timeIsUp = untilTime != NEVER && clock.millis() >= untilTime;
                RecordView record = source.next();
                Loss loss = source.loss();
                if (record != null) {
                    StoredMessage message = select(record);
                    if (message != null) {
                        return message;
                    }
                } else if (loss != null) {
                    handle(loss);
                } else {
                    untilOffset = timeIsUp ? source.position() : untilOffset;
                    return null;
                }
            }
        } catch (IOException e) {
            throw locator.failure("read", e);
        }
        pausedAtBound = true;
        return null;
    }

    public boolean isCaughtUp() {
        return !pausedAtBound;
    }

    public boolean isFinished() {
        return source.position() >= untilOffset;
    }

    public LogCursor source() {
        return source;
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

    /** Arranges for {@code signal} to be woken by news, and returns how long to wait for that before asking anyway. */
    public long listen(Signal signal) {
        long longest = untilTime == NEVER ? Long.MAX_VALUE : 100 * MILLISECOND;
        LogTail tail = source.tail();
        if (tail != null) {
            tail.listeners().add(signal);
            return !tail.isOpen() || tail.nextOffset() > source.position() ? MILLISECOND / 1000 : longest;
        }
        LogTail.WRITER_OPENED.add(signal);
        return Math.min(longest, polling.pauseNanos(source.position(), source.stream()));
    }

    /** Lets a timer that calls this every second stand in for polling. Returns whether the reader should look again. */
    public boolean watchForNews() {
        return source.tail() == null && polling.watch(source.stream());
    }

    public void stopListening(Signal signal) {
        LogTail.WRITER_OPENED.remove(signal);
        LogTail tail = source.tail();
        if (tail != null) {
            tail.listeners().remove(signal);
        }
    }

    private @Nullable StoredMessage select(RecordView record) {
        if (record.timestamp() >= untilTime) {
            untilOffset = record.offset();
            source.skipTo(untilOffset);
            return null;
        }
        if (record.timestamp() < notBefore) {
            return null;
        }
        try {
            StoredMessage message = record.decode(options.filter(), unreportedSkips);
            unreportedSkips = message == null ? unreportedSkips : 0;
            return message;
        } catch (ValueReader.Malformed e) {
            source.rejectLast();
            return null;
        }
    }

    private void handle(Loss loss) {
        long until = Math.min(loss.until(), untilOffset);
        String messages = Text.count(until - loss.from(), "message") + " (" + Text.offsets(loss.from(), until) + ")";
        if (loss.damagedFile() == null) {
            if (options.onGap() == OnLoss.STOP) {
                throw new GapException(
                        who + " needs " + messages + " that the stream no longer holds. Start at " + loss.until()
                                + " or later, or set on-gap=skip; raise the stream's limits to keep more.",
                        null);
            }
            LOG.warn("{} missed {} that the stream no longer holds, and goes on at {}.", who, messages, until);
        } else {
            StreamFolder stream = source.stream();
            String damage = who + " cannot read " + messages + ": " + loss.damagedFile() + " is damaged or missing. "
                    + (stream == null ? "" : stream.repairAdvice());
            if (options.onCorruption() == OnLoss.STOP) {
                throw new CorruptStreamException(damage + " To read past the damage instead, set on-corruption=skip.");
            }
            LOG.warn("{} Going on at {}.", damage, until);
        }
        skipped += until - loss.from();
        unreportedSkips += until - loss.from();
        source.skipTo(until);
    }
}
