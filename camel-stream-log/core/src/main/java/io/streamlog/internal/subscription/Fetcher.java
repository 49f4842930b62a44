package io.streamlog.internal.subscription;

import io.streamlog.DiskFailedException;
import io.streamlog.DiskFullException;
import io.streamlog.GapException;
import io.streamlog.OnLoss;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.StoredMessage;
import io.streamlog.StreamLogException;
import io.streamlog.SubscriptionOptions;
import io.streamlog.internal.concurrent.Signal;
import io.streamlog.internal.disk.read.LogReader;
import io.streamlog.internal.disk.state.StreamLocator;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.text.Durations;
import io.streamlog.internal.text.Text;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Fills a {@link InFlightTracker} from a reader, in batches, and reads units again for their retries. Not thread-safe. */
final class Fetcher {
    private static final Logger LOG = LoggerFactory.getLogger(Fetcher.class);
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

    private final StreamLocator locator;
    private final SubscriptionOptions options;
    private final Clock clock;
    private final String who;
    private final LogReader reader;
    private final long originNanos = System.nanoTime();

    private final InFlightTracker window;
    private List<StoredMessage> batch = new ArrayList<>();
    private long batchBytes;
    private long batchDueNanos;
    private long skippedLater;
    private @Nullable StreamLogException readFailure;

    Fetcher(StreamLocator locator, LogPosition start, SubscriptionOptions options, Clock clock, String who) {
        this.locator = locator;
        this.options = options;
        this.clock = clock;
        this.who = who;
        this.reader = new LogReader(locator, start, options.read(), clock, who);
        this.window = new InFlightTracker(options);
    }

    InFlightTracker window() {
        return window;
    }

    LogReader reader() {
        return reader;
    }

    /** Returns the time on the scale of the window's due times, which starts at zero. */
    long nowNanos() {
        return System.nanoTime() - originNanos;
    }

    /** Returns the offset of the first unfinished message. */
    long position() {
        InFlightBatch oldest = window.oldest();
        if (oldest != null) {
            return oldest.firstOffset;
        }
        return batch.isEmpty() ? reader.source().position() : batch.get(0).offset();
    }

    LogPosition logPosition() {
        return reader.source().positionAt(position());
    }

    long skipped() {
        return reader.skipped() + skippedLater;
    }

    boolean isComplete() {
        return reader.isFinished() && window.oldest() == null && batch.isEmpty();
    }

    /** Returns the unit to hand out next, with its messages, or null. */
    @Nullable
    InFlightBatch take() {
        while (window.nextDueNanos() != Long.MAX_VALUE && window.nextDueNanos() <= nowNanos()) {
            InFlightBatch unit = window.takeReturned();
            if (readAgain(unit)) {
                return unit;
            }
        }
        InFlightBatch unit = window.takeReady();
        while (unit == null && readFailure == null && window.admitsMore() && readUnit()) {
            unit = window.takeReady();
        }
        // What was read before a gap or damage is delivered before that stops the subscription.
        if (unit == null && readFailure != null && !window.hasUndelivered()) {
            throw readFailure;
        }
        return unit;
    }

    /** Returns whether {@link #take} stopped reading only to let others have a turn. */
    boolean hasMoreToRead() {
        return !reader.isCaughtUp() && readFailure == null && window.admitsMore();
    }

    /** Arranges for {@code signal} to be woken by news, and returns how long until something else falls due. */
    long listen(Signal signal) {
        long due = window.nextDueNanos();
        long wait = Long.MAX_VALUE;
        if (window.admitsMore() && readFailure == null && !reader.isFinished()) {
            wait = reader.listen(signal);
            due = batch.isEmpty() ? due : Math.min(due, batchDueNanos);
        }
        return due == Long.MAX_VALUE ? wait : Math.min(wait, due - nowNanos());
    }

    /** Gives up on deliveries that await their ack although retention has deleted them. */
    void abandonBelow(long firstOffset) {
        InFlightBatch unit = window.oldest();
        while (unit != null && unit.nextOffset <= firstOffset) {
            InFlightBatch newer = unit.newer;
            if (unit.owner != null) {
                String loss = who + " still awaited the ack of " + Text.offsets(unit.firstOffset, unit.nextOffset)
                        + ", which retention has deleted.";
                if (options.read().onGap() == OnLoss.STOP) {
                    throw new GapException(loss + " Raise the stream's limits, or set on-gap=skip.", null);
                }
                LOG.warn("{} It counts as missed.", loss);
                skippedLater += unit.count;
                reader.reportSkipped(unit.count);
                window.finish(unit);
            }
            unit = newer;
        }
    }

    /** Reads until a unit is complete, and returns whether one was added. */
    private boolean readUnit() {
        while (true) {
            StoredMessage message = nextMessage();
            if (message == null) {
                boolean due = reader.isFinished() || readFailure != null;
                return !batch.isEmpty() && (due || batchDueNanos <= nowNanos()) && closeBatch();
            }
            if (options.batchSize() == 1) {
                window.add(List.of(message), message.size());
                return true;
            }
            if (batch.isEmpty()) {
                batchDueNanos = nowNanos() + Durations.toNanos(options.batchTimeout());
            }
            batch.add(message);
            batchBytes += message.size();
            if (batch.size() == options.batchSize() || batchBytes >= window.bytesLeft()) {
                return closeBatch();
            }
        }
    }

    private @Nullable StoredMessage nextMessage() {
        StoredMessage message = null;
        try {
            message = reader.next();
        } catch (DiskFailedException | DiskFullException passing) {
            throw passing;
        } catch (StreamLogException e) {
            readFailure = e;
        }
        if (reader.source().rewinds() > 0) {
            throw rewound(message == null ? reader.source().position() : message.offset());
        }
        return message;
    }

    private boolean closeBatch() {
        window.add(List.copyOf(batch), batchBytes);
        batch = new ArrayList<>();
        batchBytes = 0;
        return true;
    }

    /** Returns false if the unit cannot go out: it is then finished as a gap, or due again later. */
    private boolean readAgain(InFlightBatch unit) {
        ReadOptions range = options.read().withUntil(Position.offset(unit.nextOffset));
        LogReader again = new LogReader(locator, reader.source().positionAt(unit.firstOffset), range, clock, who);
        again.reportSkipped(unit.skippedBefore);
        List<StoredMessage> messages = new ArrayList<>();
        try {
            StoredMessage message;
            do {
                message = again.next();
                if (message != null) {
                    messages.add(message);
                }
            } while (message != null || !again.isCaughtUp());
        } catch (StreamLogException e) {
            window.putBack(unit, 0);
            throw e;
        }
        if (again.source().rewinds() > 0) {
            throw rewound(reader.source().position());
        }
        if (!again.isFinished()) {
            window.putBack(unit, nowNanos() + SECOND);
            return false;
        }
        skippedLater += again.skipped();
        reader.reportSkipped(again.unreportedSkips());
        if (messages.isEmpty()) {
            window.finish(unit);
            return false;
        }
        unit.messages = List.copyOf(messages);
        return true;
    }

    private Rewound rewound(long readerPosition) {
        return new Rewound(reader.source().positionAt(Math.min(position(), readerPosition)));
    }

    /** The offsets in flight may no longer mean what they did, so delivery must start over with a new feed. */
    static final class Rewound extends RuntimeException {
        private static final long serialVersionUID = 1L;
        final transient LogPosition resumeAt;

        Rewound(LogPosition resumeAt) {
            super(null, null, false, false);
            this.resumeAt = resumeAt;
        }
    }
}
