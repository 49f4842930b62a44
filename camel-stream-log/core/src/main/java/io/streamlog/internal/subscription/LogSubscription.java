package io.streamlog.internal.subscription;

import io.streamlog.Delivery;
import io.streamlog.Position;
import io.streamlog.StoredMessage;
import io.streamlog.StreamLogException;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import io.streamlog.internal.concurrent.Signal;
import io.streamlog.internal.disk.read.LogReader;
import io.streamlog.internal.disk.state.StreamLocator;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.text.Durations;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A subscription's life and its threads: one lock guards the {@link Fetcher} and the {@link Tenure}, and the position is
 * stored before that lock is released. A thread that leaves {@link #poll} wakes the next, so work never waits while a
 * thread sleeps.
 */
public final class LogSubscription implements Subscription {
    private static final Logger LOG = LoggerFactory.getLogger(LogSubscription.class);
    private static final long TAKEOVER_NANOS = TimeUnit.MILLISECONDS.toNanos(200);
    private static final int STUCK_CHECKS = 30;

    private final StreamLocator locator;
    private final SubscriptionOptions options;
    private final Clock clock;
    private final Consumer<LogSubscription> onClose;
    private final String who;
    private final Tenure tenure;
    private final RetryPolicy failurePolicy;
    private final ReentrantLock lock = new ReentrantLock();
    private final Signal signal = new Signal();

    private volatile State state = State.STANDBY;
    private volatile boolean paused;
    private @Nullable Fetcher feed;
    private @Nullable Throwable cause;
    private boolean closed;
    private long position = -1;
    private long retries;
    private long skippedEarlier;
    private int checksWithoutProgress;

    public LogSubscription(
            StreamLocator locator,
            Registrations registrations,
            SubscriptionOptions options,
            Clock clock,
            Consumer<LogSubscription> onClose) {
        this.locator = locator;
        this.options = options;
        this.clock = clock;
        this.onClose = onClose;
        this.who = options.consumerName().map(name -> "Consumer '" + name + "'").orElse("A consumer") + " of stream '"
                + locator.name() + "'";
        this.tenure = new Tenure(
                locator,
                registrations,
                options.consumerName().orElse(null),
                options.read().start(),
                clock,
                who);
        this.failurePolicy = new RetryPolicy(options, who);
        try {
            start();
        } catch (StreamLogException e) {
            onFailure(e);
        }
    }

    @Override
    public @Nullable Delivery poll(Duration timeout) throws InterruptedException {
        long deadline = 0;
        try {
            for (boolean first = true; ; first = false) {
                long seen = signal.version();
                long wait;
                lock.lock();
                try {
                    Delivery delivery = isDelivering() ? tryDeliver() : null;
                    if (delivery != null) {
                        return delivery;
                    }
                    if (state == State.FAILED && !closed) {
                        throw (StreamLogException) Objects.requireNonNull(cause);
                    }
                    if (!isDelivering()) {
                        return null;
                    }
                    wait = feed == null || state == State.OFFLINE
                            ? TAKEOVER_NANOS
                            : feed.hasMoreToRead() ? Long.MIN_VALUE : feed.listen(signal);
                } finally {
                    lock.unlock();
                }
                deadline = first ? System.nanoTime() + Durations.toNanos(timeout) : deadline;
                long left = deadline - System.nanoTime();
                if (left <= 0 && wait != Long.MIN_VALUE) {
                    return null;
                }
                signal.await(seen, Math.min(left, wait));
            }
        } finally {
            signal.passOn();
        }
    }

    @Override
    public void pause() {
        paused = true;
        signal.wakeAll();
    }

    @Override
    public void resume() {
        paused = false;
    }

    @Override
    public State state() {
        return state;
    }

    @Override
    public Status status() {
        long end = offsetOf(Position.end());
        lock.lock();
        try {
            return new Status(
                    state,
                    position,
                    position < 0 ? 0 : Math.max(0, end - position),
                    feed == null ? 0 : feed.window().messagesOut(),
                    retries,
                    skippedEarlier + failurePolicy.skipped() + (feed == null ? 0 : feed.skipped()),
                    cause);
        } finally {
            lock.unlock();
        }
    }

    /** Called about once a second: follows a move, gives up on deleted deliveries, and flushes the position. */
    public void maintain() {
        Path unforced;
        lock.lock();
        try {
            if (feed == null) {
                return;
            }
            try {
                follow();
                if (feed != null && !isOver()) {
                    watchWindow(feed);
                    if (feed.reader().watchForNews()) {
                        signal.wakeOne();
                    }
                }
            } catch (StreamLogException e) {
                onFailure(e);
            }
            unforced = tenure.takeUnforced();
        } finally {
            lock.unlock();
        }
        tenure.force(unforced);
    }

    public String stream() {
        return locator.name();
    }

    /** Keeps the position still until this thread calls {@link #followAndGoOn}. */
    public void hold() {
        lock.lock();
    }

    public void followAndGoOn() {
        try {
            maintain();
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void close() {
        lock.lock();
        try {
            if (!closed) {
                closed = true;
                state = isOver() ? state : State.CLOSED;
                dropFeed();
                tenure.follow();
            }
        } catch (StreamLogException e) {
            LOG.warn("{} may repeat messages when it next starts: {}", who, e.getMessage());
        } finally {
            tenure.release();
            lock.unlock();
            signal.wakeAll();
            onClose.accept(this);
        }
    }

    private boolean isOver() {
        return state == State.COMPLETED || state == State.FAILED || state == State.CLOSED;
    }

    private boolean isDelivering() {
        return !paused && !isOver();
    }

    private void start() {
        LogPosition start = tenure.acquire();
        if (start == null) {
            state = State.STANDBY;
            cause = null;
        } else {
            startAt(start);
        }
    }

    private void startAt(LogPosition start) {
        try {
            feed = new Fetcher(locator, start, options, clock, who);
        } catch (RuntimeException e) {
            tenure.release();
            throw e;
        }
        settle(feed);
    }

    private @Nullable Delivery tryDeliver() {
        try {
            if (feed == null) {
                start();
            }
            Fetcher current = feed;
            if (current == null || isOver()) {
                return null;
            }
            InFlightBatch unit;
            try {
                unit = current.take();
            } catch (Fetcher.Rewound rewound) {
                dropFeed();
                startAt(rewound.resumeAt);
                return tryDeliver();
            }
            HandedOut delivery = unit == null ? null : new HandedOut(current, unit);
            try {
                if (tenure.isLeftBehindBy(current.reader().source().stream()) && !follow()) {
                    return null;
                }
                settle(current);
            } catch (StreamLogException e) {
                if (unit != null) {
                    current.window().putBack(unit, 0);
                }
                throw e;
            }
            return delivery;
        } catch (StreamLogException e) {
            onFailure(e);
            return null;
        }
    }

    /** Stores the position and derives the state, after anything has changed in the feed. */
    private void settle(Fetcher current) {
        position = current.position();
        tenure.store(current.logPosition());
        if (isOver()) {
            return;
        }
        State now = current.window().hasFailures() ? State.RETRYING : State.ACTIVE;
        if (current.isComplete()) {
            now = State.COMPLETED;
        }
        if (state != now) {
            if (state == State.OFFLINE) {
                LOG.info("{} is delivering again.", who);
            }
            cause = now == State.RETRYING ? cause : null;
            state = now;
            signal.wakeAll();
        }
    }

    private void onFailure(StreamLogException failure) {
        if (isOver()) {
            return;
        }
        boolean passes = Registrations.isPassing(failure);
        if (!passes) {
            LOG.error("{}", failure.getMessage());
        } else if (state != State.OFFLINE) {
            LOG.warn("{} is waiting. {}", who, failure.getMessage());
        }
        cause = failure;
        state = passes ? State.OFFLINE : State.FAILED;
        if (!passes) {
            signal.wakeAll();
        }
    }

    /** Returns false if the consumer name was lost, which makes this subscription a standby. */
    private boolean follow() {
        if (tenure.follow()) {
            return true;
        }
        dropFeed();
        state = isOver() ? state : State.STANDBY;
        signal.wakeAll();
        return false;
    }

    private void dropFeed() {
        if (feed != null) {
            skippedEarlier += feed.skipped();
            feed.window().abandon();
            feed.reader().stopListening(signal);
            feed = null;
        }
    }

    private void watchWindow(Fetcher current) {
        InFlightBatch oldest = current.window().oldest();
        if (oldest != null && options.abandonsDeleted()) {
            current.abandonBelow(offsetOf(Position.first()));
            if (current.position() != position) {
                settle(current);
                signal.wakeOne();
            }
        }
        boolean stuck = current.window().isFull() && options.maxInFlight() > 1;
        checksWithoutProgress = stuck ? checksWithoutProgress + 1 : 0;
        if (checksWithoutProgress == STUCK_CHECKS) {
            LOG.warn(
                    "{} has been stuck at max-in-flight ({} messages or {} bytes) for {} seconds, with offset {} the"
                            + " oldest unfinished. Check that every message is acknowledged.",
                    who,
                    options.maxInFlight(),
                    options.maxInFlightBytes(),
                    STUCK_CHECKS,
                    position);
        }
    }

    /** Returns 0 while the stream cannot be read, which delivery reports for itself. */
    private long offsetOf(Position place) {
        try {
            return LogReader.resolve(locator, place, clock).offset();
        } catch (StreamLogException e) {
            return 0;
        }
    }

    private final class HandedOut implements Delivery {
        private final Fetcher source;
        private final InFlightBatch unit;
        private final List<StoredMessage> messages;
        private final int attempt;

        HandedOut(Fetcher source, InFlightBatch unit) {
            this.source = source;
            this.unit = unit;
            this.messages = Objects.requireNonNull(unit.messages);
            this.attempt = unit.failures + 1;
            retries += unit.failures > 0 ? 1 : 0;
            source.window().handOut(unit, this);
        }

        @Override
        public List<StoredMessage> messages() {
            return messages;
        }

        @Override
        public int attempt() {
            return attempt;
        }

        @Override
        public void ack() {
            end(() -> source.window().finish(unit));
        }

        @Override
        public void nack(Throwable failure) {
            Objects.requireNonNull(failure, "nack needs the failure; to give a delivery back without one, release it");
            end(() -> {
                StreamLogException fatal = failurePolicy.apply(source, unit, failure);
                if (fatal != null) {
                    onFailure(fatal);
                } else if (!isOver() && source.window().hasFailures()) {
                    cause = failure;
                }
            });
        }

        @Override
        public void release() {
            end(() -> source.window().putBack(unit, 0));
        }

        private void end(Runnable outcome) {
            lock.lock();
            try {
                if (equals(unit.owner)) {
                    outcome.run();
                    checksWithoutProgress = 0;
                    settle(source);
                }
            } catch (StreamLogException e) {
                onFailure(e);
            } finally {
                lock.unlock();
            }
            signal.wakeOne();
        }
    }
}
