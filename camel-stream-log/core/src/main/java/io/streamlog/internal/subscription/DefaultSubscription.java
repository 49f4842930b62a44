package io.streamlog.internal.subscription;

import io.streamlog.Delivery;
import io.streamlog.StreamLogException;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import io.streamlog.internal.concurrent.Signal;
import io.streamlog.internal.engine.ConsumerReport;
import io.streamlog.internal.engine.Log;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.engine.OffsetLease;
import io.streamlog.internal.text.Durations;
import java.time.Clock;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Drives a {@link DeliveryCoordinator} and a {@link WorkQueue} from the application's threads and the timer. A thread
 * that leaves {@link #poll} wakes the next, so work never waits while a thread sleeps.
 */
public final class DefaultSubscription implements Subscription {
    private final DeliveryCoordinator coordinator;
    private final WorkQueue queue;
    private final @Nullable String consumerName;
    private final ReentrantLock lock;
    private final Signal signal;
    private final Consumer<DefaultSubscription> onClose;
    private final Runnable closeCoordinator = this::closeCoordinator;
    private volatile boolean paused;
    private volatile boolean closed;
    private volatile boolean lockIsStuck;

    /** Subscribes to {@code log}, and finds any other stream that it needs in {@code logs}. */
    public DefaultSubscription(
            Log log,
            Function<String, Log> logs,
            SubscriptionOptions options,
            Clock clock,
            Consumer<DefaultSubscription> onClose) {
        SubscriptionContext context = SubscriptionContext.of(log, logs, options, clock);
        this.coordinator = new DeliveryCoordinator(context);
        this.queue = new WorkQueue(context, coordinator);
        this.lock = coordinator.lock;
        this.signal = coordinator.signal;
        this.onClose = onClose;
        this.consumerName = options.consumerName().orElse(null);
    }

    public @Nullable String consumerName() {
        return consumerName;
    }

    /** Takes the consumer name if it is free. If this throws, the caller must close the subscription. */
    public void start() {
        lock.lock();
        try {
            if (!closed) {
                coordinator.open();
            }
        } catch (StreamLogException e) {
            coordinator.onFailure(e);
        } finally {
            lock.unlock();
        }
    }

    @Override
    public @Nullable Delivery poll(Duration timeout) throws InterruptedException {
        long deadline = 0;
        try {
            for (boolean first = true; ; first = false) {
                long seen = signal.version();
                long wait;
                boolean write;
                lock.lock();
                try {
                    long backoff = coordinator.backoffNanos();
                    if (isDelivering() && backoff <= 0 && !queue.mustWriteFirst()) {
                        Delivery delivery = coordinator.tryDeliver(queue);
                        if (delivery != null) {
                            return delivery;
                        }
                    }
                    if (!closed) {
                        coordinator.throwIfFailed();
                    }
                    if (!isDelivering()) {
                        return null;
                    }
                    write = queue.hasToWrite();
                    wait = write ? coordinator.writer.backoffNanos() : backoff > 0 ? backoff : coordinator.listen();
                } finally {
                    lock.unlock();
                }
                deadline = first ? System.nanoTime() + Durations.toNanos(timeout) : deadline;
                if (write && wait == 0) {
                    queue.writeFailed();
                    continue;
                }
                long left = deadline - System.nanoTime();
                if (left <= 0 && wait != SubscribedStreams.NO_WAIT) {
                    return null;
                }
                signal.await(seen, Math.min(left, wait));
            }
        } finally {
            signal.wakeNext();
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
        return coordinator.state();
    }

    /** Does without the lock if that stays taken: its holder may wait for a frozen disk, and a health check must not. */
    @Override
    public Status status() {
        SubscribedPartition[] partitions = coordinator.streams.source().partitions();
        long[] ends = coordinator.backlog.endsOf(partitions);
        boolean locked = lockUnlessStuck();
        Status status;
        long[] positions;
        try {
            status = coordinator.status(partitions);
            positions = Backlog.positionsOf(partitions, ends);
        } finally {
            if (locked) {
                lock.unlock();
            }
        }
        return new Status(
                status.state(),
                status.position(),
                coordinator.backlog.lag(partitions, positions, ends),
                status.inFlight(),
                status.retries(),
                status.skipped(),
                status.failure());
    }

    /** Says what it is doing, without any I/O. Like {@link #status}, it does without a lock that stays taken. */
    public ConsumerReport report() {
        boolean locked = state() == State.RETRYING && lockUnlessStuck();
        try {
            return coordinator.report(paused);
        } finally {
            if (locked) {
                lock.unlock();
            }
        }
    }

    @Override
    public Map<Integer, Long> positions() {
        Map<Integer, Long> offsets = new TreeMap<>();
        coordinator.positions().forEach((partition, position) -> offsets.put(partition, position.offset()));
        return Collections.unmodifiableMap(offsets);
    }

    @Override
    public QueueStatus queueStatus() {
        return queue.status();
    }

    @Override
    public boolean isCaughtUp() {
        Map<Integer, LogPosition> held;
        lock.lock();
        try {
            held = coordinator.positions();
        } finally {
            lock.unlock();
        }
        return state() == State.COMPLETED || (!held.isEmpty() && !coordinator.backlog.hasDue(held));
    }

    /** Called about once a second: renews the leases, gives up on deleted deliveries, and flushes the position. */
    public void maintain() {
        if (!coordinator.lockBriefly()) {
            return;
        }
        boolean closing = closed;
        try {
            if (!closing && coordinator.needsTimer()) {
                coordinator.maintain(paused);
            }
        } finally {
            lock.unlock();
        }
        if (closing && !coordinator.writer.lock.isLocked()) {
            // An error interrupted the closing. If that was in start(), nobody else can finish it.
            close();
        } else {
            flush(coordinator.streams.source());
        }
    }

    /** Returns whether {@link #maintainQueue} has anything to do. */
    public boolean hasQueue() {
        return queue.needsTimer() || coordinator.streams.isLeaving();
    }

    /** Called about once a second, apart from {@link #maintain}, since it touches streams that may be on other disks. */
    public void maintainQueue() {
        queue.maintain();
        for (SubscribedStream stream : coordinator.streams.all()) {
            if (stream.isInternal()) {
                flush(stream);
            }
        }
        coordinator.streams.leave();
    }

    /** Notices a jump of the clock now, and deletes what is due from the streams that only this subscription writes. */
    public void applyRetention() {
        signal.wakeOne();
        if (queue.needsTimer()) {
            queue.applyRetention();
        }
    }

    /** Notices redriven messages now, rather than on the timer. */
    public void checkRedriven() {
        queue.checkRedriven(true);
    }

    @Override
    public void close() {
        closed = true;
        try {
            queue.close(closeCoordinator);
        } finally {
            coordinator.streams.leave();
        }
        onClose.accept(this);
    }

    private boolean lockUnlessStuck() {
        boolean locked = lock.tryLock() || (!lockIsStuck && coordinator.lockBriefly());
        lockIsStuck = !locked;
        return locked;
    }

    private void closeCoordinator() {
        lock.lock();
        try {
            coordinator.close();
        } finally {
            lock.unlock();
            signal.wakeAll();
        }
    }

    private static void flush(SubscribedStream stream) {
        for (SubscribedPartition partition : stream.partitions()) {
            OffsetLease held = partition.lease();
            if (held != null) {
                held.flush();
            }
        }
    }

    private boolean isDelivering() {
        return !paused && !coordinator.isOver();
    }
}
