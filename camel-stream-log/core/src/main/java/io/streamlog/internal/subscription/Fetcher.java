package io.streamlog.internal.subscription;

import io.streamlog.BrokerUnavailableException;
import io.streamlog.Delivery;
import io.streamlog.GapException;
import io.streamlog.OnLoss;
import io.streamlog.StoredMessage;
import io.streamlog.StreamLogException;
import io.streamlog.SubscriptionOptions;
import io.streamlog.internal.concurrent.Signal;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.engine.OffsetLease;
import io.streamlog.internal.engine.OffsetStore;
import io.streamlog.internal.reader.RangeReader;
import io.streamlog.internal.text.Durations;
import io.streamlog.internal.text.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Fills an {@link InFlightTracker} from a reader, in batches, and reads batches again for their retries and to put them
 * aside.
 *
 * <p>An unexpected exception or error leaves it usable only if it came from a read, which {@link #failedWhileReading}
 * tells. Otherwise it must be replaced by one that starts at the last known position. Not thread-safe.
 */
final class Fetcher {
    private static final Logger LOG = LoggerFactory.getLogger(Fetcher.class);
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

    private final SubscribedPartition partition;
    private final SubscribedStream stream;
    private final InFlightWindow window;
    private final SubscriptionOptions options;
    private final CrashCounter crashes;
    private final RangeReader reader;
    private final InFlightTracker tracker;
    private final long originNanos = System.nanoTime();
    private List<StoredMessage> filling = new ArrayList<>();
    private long fillingBytes;
    private long fillingDueNanos;
    private @Nullable InFlightBatch next;

    /** The reader of the last retry. In an outage, the next message to fail is usually the one after it. */
    private @Nullable RangeReader rereader;

    private long skippedAfterReading;
    private boolean reading;
    private @Nullable StreamLogException readFailure;
    private @Nullable BrokerUnavailableException outage;

    /** Whether an internal stream on disk is read to its end. It is then neither read nor polled until {@link #noteAppend}. */
    private boolean atEnd;

    Fetcher(
            SubscribedPartition partition,
            RangeReader reader,
            SubscriptionOptions options,
            InFlightWindow window,
            CrashCounter crashes) {
        this.partition = partition;
        this.stream = partition.stream();
        this.window = window;
        this.options = options;
        this.crashes = crashes;
        this.reader = reader;
        this.tracker = new InFlightTracker(options, window, stream.log().isRemote());
    }

    SubscribedPartition partition() {
        return partition;
    }

    /** Returns whether its deliveries still count: it has not been replaced, and its partition is not lost. */
    boolean isCurrent() {
        OffsetLease lease = partition.lease();
        return equals(partition.fetcher()) && lease != null && (!stream.log().isRemote() || lease.isValid());
    }

    /** Returns why the last read could not reach the brokers, or null. */
    @Nullable
    BrokerUnavailableException outage() {
        return outage;
    }

    /** Notices that an outage has ended, which no read does while the window is full or nothing polls. */
    void recheckOutage() {
        try {
            if (outage != null) {
                reader.cursor().read(stream.selection().filter(), 0, Long.MIN_VALUE);
                outage = null;
            }
        } catch (BrokerUnavailableException e) {
            outage = e;
        }
    }

    SubscribedStream stream() {
        return stream;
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

    /** Returns the position of the first message that is neither acknowledged nor stored aside. */
    LogPosition position() {
        long first = Math.min(
                tracker.firstOffset(),
                filling.isEmpty() ? Long.MAX_VALUE : filling.get(0).offset());
        // After a truncation the cursor can be behind what is in flight.
        return reader.positionAt(Math.min(first, reader.cursor().offset()));
    }

    long skipped() {
        return reader.skipped() + skippedAfterReading;
    }

    boolean isComplete() {
        return (atEnd || reader.isFinished()) && tracker.firstOffset() == Long.MAX_VALUE && filling.isEmpty();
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
            takeRetry(tracker.firstRetry());
        }
        while (next == null) {
            InFlightBatch ready = tracker.takeReady();
            if (ready != null) {
                take(ready);
            } else if (readFailure != null || !tracker.acceptsMore() || !readBatch()) {
                break;
            }
        }
        // What was read before a gap or damage is delivered before that stops the subscription.
        if (next == null && readFailure != null && !tracker.hasUndelivered()) {
            throw readFailure;
        }
        return next;
    }

    /** Returns what {@link #peek} last returned, unless it has been delivered. */
    @Nullable
    InFlightBatch peeked() {
        return next;
    }

    void deliver(InFlightBatch batch, Delivery delivery) {
        tracker.startDelivery(batch, delivery);
        next = null;
    }

    /** Puts aside a batch's current part, as it was stored. It is read like a retry, and ahead of those that wait. */
    void putAside(InFlightBatch batch, Throwable failure) {
        batch.lastFailure = failure;
        tracker.scheduleRetry(batch, -1);
        while (tracker.nextDueNanos() < 0) {
            takeRetry(tracker.firstRetry());
        }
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
            wait = atEnd ? wait : reader.listen(signal);
            // A cursor that has failed asks to be read at once, and would only fail again.
            wait = outage == null ? wait : SubscribedStreams.TAKEOVER_NANOS;
            due = filling.isEmpty() ? due : Math.min(due, fillingDueNanos);
        }
        return due == Long.MAX_VALUE ? wait : Math.min(wait, due - nowNanos());
    }

    void noteAppend() {
        atEnd = false;
    }

    /** Returns whether a thread that waits should look again. Called every second. */
    boolean checkForChanges() {
        return !atEnd && reader.checkForChanges();
    }

    /** Gives up on deliveries that await their ack although retention has deleted them. Returns whether there were any. */
    boolean abandonBelow(long firstOffset) {
        long before = skippedAfterReading;
        InFlightBatch batch = tracker.oldest();
        while (batch != null && batch.nextOffset <= firstOffset) {
            InFlightBatch newer = batch.newer;
            if (batch.delivery != null) {
                String loss = partition.who() + " still awaited the ack of "
                        + Text.offsets(batch.firstOffset, batch.nextOffset) + ", which retention has deleted.";
                if (options.read().onGap() == OnLoss.STOP) {
                    throw new GapException(loss + " Raise the stream's limits, or set on-gap=skip.", null);
                }
                LOG.warn("{} It counts as missed.", loss);
                skippedAfterReading += batch.count;
                reader.reportSkipped(batch.count);
                crashes.ended(batch);
                tracker.complete(batch);
            }
            batch = newer;
        }
        return skippedAfterReading > before;
    }

    /** Frees its share of the window, when its partition is given up while the subscription goes on. */
    void discard() {
        tracker.discard();
        window.fillingBytes -= fillingBytes;
        crashes.endAll();
    }

    /** Reads until a batch is complete, and returns whether one was added. */
    private boolean readBatch() {
        while (true) {
            StoredMessage message;
            try {
                message = atEnd ? null : read(reader);
                outage = null;
            } catch (BrokerUnavailableException e) {
                // Not thrown, since the other partitions may have their leaders.
                outage = e;
                message = null;
            } catch (StreamLogException e) {
                if (OffsetStore.isTransient(e)) {
                    throw e;
                }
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
                        partition,
                        message == null ? position : position.at(Math.min(position.offset(), message.offset())));
            }
            if (message == null) {
                // Other holders append to a remote one, and its cursor tells of that.
                atEnd = stream.isInternal()
                        && !stream.log().isRemote()
                        && readFailure == null
                        && reader.isCaughtUp()
                        && !reader.isDelayed();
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
            long bytes = HeapEstimator.of(message);
            fillingBytes += bytes;
            window.fillingBytes += bytes;
            if (filling.size() == options.batchSize() || window.fillingBytes >= tracker.bytesLeft()) {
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
        window.fillingBytes -= fillingBytes;
        fillingBytes = 0;
        return true;
    }

    /** Takes a batch whose retry is due, unless it has been deleted or compacted away, or cannot be read yet. */
    private void takeRetry(InFlightBatch batch) {
        long skippedBefore = skippedAfterReading;
        List<StoredMessage> messages = readAgain(batch);
        tracker.removeFirstRetry();
        if (messages == null) {
            tracker.scheduleRetry(batch, nowNanos() + SECOND);
        } else if (messages.isEmpty()) {
            if (batch.failures > 0 && skippedAfterReading == skippedBefore) {
                LOG.warn(
                        "{} gives up on {}: compaction has replaced what failed there by a newer message with its key.",
                        partition.who(),
                        Text.offsets(batch.firstOffset, batch.partEnd));
            }
            // After a split this still counts the later parts, which must stay in the window.
            batch.partCount = 0;
            tracker.completePart(batch);
        } else if (batch.lastFailure != null) {
            addFailed(batch, messages.get(0));
        } else {
            batch.setPart(List.copyOf(messages));
            take(batch);
        }
    }

    /** Without a last failure it was a crash, which gets no later retry. */
    private void addFailed(InFlightBatch batch, StoredMessage message) {
        boolean retries = batch.lastFailure != null
                && stream.stage() < options.retryLater().size();
        tracker.addFailed(new FailedMessage(
                tracker,
                message,
                stream.originOf(message),
                batch.attempts(),
                retries ? stream.stage() + 1 : FailedMessage.DEAD_LETTER,
                batch.lastFailure));
        tracker.completePart(batch);
    }

    /** Makes a batch the next one. A suspect of a crash goes alone, or aside if it has had its last attempt. */
    private void take(InFlightBatch batch) {
        batch.attemptsAtCrash = 0;
        if (crashes.hasSuspects()) {
            List<StoredMessage> messages = Objects.requireNonNull(batch.messages);
            int length = 0;
            while (length < messages.size() && crashes.attemptsOf(messages.get(length)) == 0) {
                length++;
            }
            length = Math.max(1, length);
            StoredMessage last = messages.get(length - 1);
            batch.split(last.offset() + 1);
            batch.setPart(List.copyOf(messages.subList(0, length)));
            batch.attemptsAtCrash = crashes.attemptsOf(last);
            if (batch.attemptsAtCrash >= options.maxAttempts() && crashes.ranAlone(last)) {
                addFailed(batch, last);
                return;
            }
            if (batch.attemptsAtCrash > 0 && batch.failures == 0) {
                LOG.info(
                        "{} may have been handling offset {} when the process ended (attempt {}), and delivers it alone.",
                        partition.who(),
                        stream.originOf(last).offset(),
                        batch.attemptsAtCrash);
            }
        }
        next = batch;
    }

    /** Returns what is left of a batch's current part, up to its first suspect; or null if it cannot be read yet. */
    private @Nullable List<StoredMessage> readAgain(InFlightBatch batch) {
        RangeReader again = rereader;
        if (again != null && again.cursor().offset() == batch.firstOffset) {
            again.continueUntil(batch.partEnd);
        } else {
            again = partition.rereader(batch, reader.positionAt(batch.firstOffset));
            rereader = batch.retained == null ? again : null;
        }
        again.reportSkipped(batch.skippedBefore);
        List<StoredMessage> messages = new ArrayList<>();
        boolean foundSuspect = false;
        StoredMessage message;
        do {
            message = read(again);
            if (message != null) {
                messages.add(message);
                foundSuspect = crashes.attemptsOf(message) > 0;
            }
        } while (!foundSuspect && (message != null || !again.isCaughtUp()));
        if (again.cursor().wasTruncated()) {
            throw new Truncated(partition, position());
        }
        if (!foundSuspect && !again.isFinished()) {
            return null;
        }
        skippedAfterReading += again.skipped();
        reader.reportSkipped(again.unreportedSkips());
        return messages;
    }

    /** The log has lost its end, so the offsets in flight may now mean other messages. A new fetcher must take over. */
    static final class Truncated extends RuntimeException {
        private static final long serialVersionUID = 1L;

        final transient SubscribedPartition partition;
        final transient LogPosition resumeAt;

        Truncated(SubscribedPartition partition, LogPosition resumeAt) {
            super(null, null, false, false);
            this.partition = partition;
            this.resumeAt = resumeAt;
        }
    }
}
