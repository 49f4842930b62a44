package io.streamlog.internal.subscription;

import io.streamlog.Delivery;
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
import io.streamlog.internal.engine.Log;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.reader.RangeReader;
import io.streamlog.internal.text.Durations;
import io.streamlog.internal.text.Text;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Fills an {@link InFlightTracker} from a reader, in batches, and reads batches again for their retries.
 *
 * <p>An unexpected exception or error leaves it usable only if it came from a read, which {@link #failedWhileReading}
 * tells. Otherwise it must be replaced by one that starts at the last known position. Not thread-safe.
 */
final class Fetcher {
    private static final Logger LOG = LoggerFactory.getLogger(Fetcher.class);
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

    private final Log log;
    private final SubscriptionOptions options;
    private final Clock clock;
    private final String who;
    private final RangeReader reader;
    private final InFlightTracker tracker;
    private final long originNanos = System.nanoTime();
    private List<StoredMessage> filling = new ArrayList<>();
    private long fillingBytes;
    private long fillingDueNanos;
    private @Nullable InFlightBatch next;
    private long skippedAfterReading;
    private boolean reading;
    private @Nullable StreamLogException readFailure;

    Fetcher(Log log, LogPosition start, ReadOptions range, SubscriptionOptions options, Clock clock, String who) {
        this.log = log;
        this.options = options;
        this.clock = clock;
        this.who = who;
        this.reader = new RangeReader(log, start, range, clock, who);
        this.tracker = new InFlightTracker(options);
    }

    InFlightTracker tracker() {
        return tracker;
    }

    RangeReader reader() {
        return reader;
    }

    /** Returns the time on the scale of the tracker's due times, which starts at zero. */
    long nowNanos() {
        return System.nanoTime() - originNanos;
    }

    /** Returns the position of the first unacknowledged message. */
    LogPosition position() {
        InFlightBatch oldest = tracker.oldest();
        long firstUnacknowledged = oldest != null
                ? oldest.firstOffset
                : filling.isEmpty() ? Long.MAX_VALUE : filling.get(0).offset();
        // After a truncation the cursor can be behind what is in flight.
        return reader.positionAt(Math.min(firstUnacknowledged, reader.cursor().offset()));
    }

    long skipped() {
        return reader.skipped() + skippedAfterReading;
    }

    boolean isComplete() {
        return reader.isFinished() && tracker.oldest() == null && filling.isEmpty();
    }

    /** Returns whether the latest exception or error came from a read, which changes nothing. Ask once for each. */
    boolean failedWhileReading() {
        boolean was = reading;
        reading = false;
        return was;
    }

    /** Returns the batch to deliver next, with its messages, or null. It stays the next one until {@link #deliver}. */
    @Nullable
    InFlightBatch peek() {
        while (next == null && tracker.nextDueNanos() != Long.MAX_VALUE && tracker.nextDueNanos() <= nowNanos()) {
            readAgain(tracker.firstRetry());
        }
        next = next != null ? next : tracker.takeReady();
        while (next == null && readFailure == null && tracker.acceptsMore() && readBatch()) {
            next = tracker.takeReady();
        }
        // What was read before a gap or damage is delivered before that stops the subscription.
        if (next == null && readFailure != null && !tracker.hasUndelivered()) {
            throw readFailure;
        }
        return next;
    }

    void deliver(InFlightBatch batch, Delivery delivery) {
        tracker.startDelivery(batch, delivery);
        next = null;
    }

    /** Returns whether {@link #peek} stopped reading only to release the subscription's lock for a moment. */
    boolean hasMoreToRead() {
        return !reader.isCaughtUp() && readFailure == null && tracker.acceptsMore();
    }

    /** Has {@code signal} woken by the next append, and returns how long until something else falls due. */
    long listen(Signal signal) {
        long due = tracker.nextDueNanos();
        long wait = Long.MAX_VALUE;
        if (tracker.acceptsMore() && readFailure == null && !reader.isFinished()) {
            wait = reader.listen(signal);
            due = filling.isEmpty() ? due : Math.min(due, fillingDueNanos);
        }
        return due == Long.MAX_VALUE ? wait : Math.min(wait, due - nowNanos());
    }

    /** Gives up on deliveries that await their ack although retention has deleted them. Returns whether there were any. */
    boolean abandonBelow(long firstOffset) {
        long before = skippedAfterReading;
        InFlightBatch batch = tracker.oldest();
        while (batch != null && batch.nextOffset <= firstOffset) {
            InFlightBatch newer = batch.newer;
            if (batch.delivery != null) {
                String loss = who + " still awaited the ack of " + Text.offsets(batch.firstOffset, batch.nextOffset)
                        + ", which retention has deleted.";
                if (options.read().onGap() == OnLoss.STOP) {
                    throw new GapException(loss + " Raise the stream's limits, or set on-gap=skip.", null);
                }
                LOG.warn("{} It counts as missed.", loss);
                skippedAfterReading += batch.count;
                reader.reportSkipped(batch.count);
                tracker.complete(batch);
            }
            batch = newer;
        }
        return skippedAfterReading > before;
    }

    /** Reads until a batch is complete, and returns whether one was added. */
    private boolean readBatch() {
        while (true) {
            StoredMessage message;
            try {
                message = read(reader);
            } catch (DiskFailedException | DiskFullException transientFailure) {
                throw transientFailure;
            } catch (StreamLogException e) {
                readFailure = e;
                message = null;
            } catch (OutOfMemoryError e) {
                // Delivering what has been read makes room, and a message that never fits must not hold it back.
                if (filling.isEmpty() || reader.cursor().wasTruncated()) {
                    throw e;
                }
                reading = false;
                return closeBatch();
            }
            if (reader.cursor().wasTruncated()) {
                LogPosition position = position();
                throw new Truncated(
                        message == null ? position : position.at(Math.min(position.offset(), message.offset())));
            }
            if (message == null) {
                boolean due = reader.isFinished() || readFailure != null;
                return !filling.isEmpty() && (due || fillingDueNanos <= nowNanos()) && closeBatch();
            }
            if (options.batchSize() == 1) {
                tracker.add(List.of(message), options.maxInFlight() == 1 ? 0 : HeapEstimator.of(message));
                return true;
            }
            if (filling.isEmpty()) {
                fillingDueNanos = nowNanos() + Durations.toNanos(options.batchTimeout());
            }
            filling.add(message);
            fillingBytes += HeapEstimator.of(message);
            if (filling.size() == options.batchSize() || fillingBytes >= tracker.bytesLeft()) {
                return closeBatch();
            }
        }
    }

    private @Nullable StoredMessage read(RangeReader from) {
        reading = true;
        try {
            StoredMessage message = from.next();
            reading = false;
            return message;
        } catch (StreamLogException expected) {
            reading = false;
            throw expected;
        }
    }

    private boolean closeBatch() {
        tracker.add(List.copyOf(filling), fillingBytes);
        filling = new ArrayList<>();
        fillingBytes = 0;
        return true;
    }

    /** Makes a batch whose retry is due the next one, unless it has been deleted or cannot be read yet. */
    private void readAgain(InFlightBatch batch) {
        ReadOptions range = options.read().withUntil(Position.offset(batch.nextOffset));
        RangeReader again = new RangeReader(log, reader.positionAt(batch.firstOffset), range, clock, who);
        again.reportSkipped(batch.skippedBefore);
        List<StoredMessage> messages = new ArrayList<>();
        StoredMessage message;
        do {
            message = read(again);
            if (message != null) {
                messages.add(message);
            }
        } while (message != null || !again.isCaughtUp());
        if (again.cursor().wasTruncated()) {
            throw new Truncated(position());
        }
        tracker.removeFirstRetry();
        if (!again.isFinished()) {
            tracker.scheduleRetry(batch, nowNanos() + SECOND);
            return;
        }
        skippedAfterReading += again.skipped();
        reader.reportSkipped(again.unreportedSkips());
        if (messages.isEmpty()) {
            tracker.complete(batch);
        } else {
            batch.messages = List.copyOf(messages);
            next = batch;
        }
    }

    /** The log has lost its end, so the offsets in flight may now mean other messages. A new fetcher must take over. */
    static final class Truncated extends RuntimeException {
        private static final long serialVersionUID = 1L;

        final transient LogPosition resumeAt;

        Truncated(LogPosition resumeAt) {
            super(null, null, false, false);
            this.resumeAt = resumeAt;
        }
    }
}
