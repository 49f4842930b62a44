package io.streamlog.faults.inject;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.Message;
import io.streamlog.Progress;
import io.streamlog.StreamLog;
import io.streamlog.StreamStore;
import io.streamlog.StreamWriter;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import io.streamlog.faults.rig.Ledger;
import io.streamlog.faults.rig.ManualClock;
import io.streamlog.faults.rig.Payloads;
import io.streamlog.faults.rig.Stores;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/** One run of a scenario: its folder, ledger, clock and timer, and the checks that end every scenario. */
final class Trial implements AutoCloseable {
    static final String STREAM = "orders";
    static final String CONSUMER = "billing";

    private static final long MAINTENANCE_LOCK = 1;

    final Injector faults;
    final Path home;
    final Ledger ledger = new Ledger();
    final ManualClock clock = new ManualClock();

    private final AtomicLong nextId = new AtomicLong();
    private final List<Runnable> timers = new CopyOnWriteArrayList<>();

    /** Runs background tasks as usual, but leaves the timer to {@link #tick}, so that no case waits for it. */
    private final ScheduledThreadPoolExecutor scheduler = new ScheduledThreadPoolExecutor(3) {
        @Override
        public ScheduledFuture<?> scheduleWithFixedDelay(Runnable timer, long first, long delay, TimeUnit unit) {
            timers.add(timer);
            return schedule(() -> {}, 1, TimeUnit.DAYS);
        }
    };

    Trial(Injector faults, Path folder) {
        this.faults = faults;
        this.home = folder.resolve("home");
    }

    StreamStore open(String settings) {
        return Stores.builder(settings, home).clock(clock).scheduler(scheduler).open();
    }

    /** Runs the stores' timers once. One that throws would never be run again by an executor. */
    void tick() throws Exception {
        for (Runnable timer : timers) {
            assertThat(faults.attempt(timer::run)).as("the timer goes on").isTrue();
        }
    }

    void tickUntil(BooleanSupplier done) throws Exception {
        while (!done.getAsBoolean()) {
            tick();
            TimeUnit.MILLISECONDS.sleep(1);
        }
    }

    /** Runs a task on another of the application's threads. */
    Future<?> start(Injector.Action task) {
        FutureTask<Void> future = new FutureTask<>(() -> {
            faults.enrol();
            task.run();
            return null;
        });
        Thread thread = new Thread(future, "application");
        thread.setDaemon(true);
        thread.start();
        return future;
    }

    long nextId() {
        return nextId.getAndIncrement();
    }

    /** Sends until {@code count} messages are acknowledged. A failed one is not sent again, since it may be stored. */
    void send(StreamWriter writer, int count, int size) throws Exception {
        for (int i = 0; i < count; i++) {
            faults.repeat(() -> sendOnce(writer, nextId(), size));
        }
    }

    void sendOnce(StreamWriter writer, long id, int size) {
        Message message = Payloads.of(id, size);
        ledger.acknowledge(writer.append(message).offset(), id);
    }

    /** Ends the faults, and checks that the store still works, and then that it lets go of a sound stream. */
    void finish(StreamStore store, long leastKept) throws Exception {
        faults.disarm();
        tick();
        assertNotLocked(STREAM + "/lock", MAINTENANCE_LOCK, 1);
        StreamLog log = store.stream(STREAM);
        StreamWriter writer = faults.get(log::writer);
        send(writer, 1, 100);
        faults.repeat(writer::flush);
        ledger.check(log, ledger.end(), leastKept);
        faults.repeat(store::close);
        checkAfterClose(leastKept);
    }

    void checkAfterClose(long leastKept) throws Exception {
        checkReleasedAndSound();
        try (StreamStore another = open("")) {
            ledger.check(another.stream(STREAM), ledger.end(), leastKept);
        }
    }

    /** Checks that another store can write the stream and take the consumer name, and finds no damage. */
    void checkReleasedAndSound() throws Exception {
        faults.disarm();
        assertNotLocked(".stream-log.lock", 0, Long.MAX_VALUE);
        assertNotLocked(STREAM + "/lock", 0, Long.MAX_VALUE);
        try (StreamStore another = open("segment-bytes=64KiB")) {
            StreamLog log = another.stream(STREAM);
            sendOnce(log.writer(), nextId(), 100);
            assertThat(log.subscribe(SubscriptionOptions.named(CONSUMER)).state())
                    .isEqualTo(Subscription.State.ACTIVE);
            assertThat(another.admin().verify(STREAM, Progress.NONE).damage()).isEmpty();
        }
    }

    /** Stores of one JVM share a writer, so only another process, or a look at the file, would notice a lock left behind. */
    private void assertNotLocked(String file, long first, long count) throws IOException {
        try (FileChannel channel = FileChannel.open(home.resolve(file), WRITE, CREATE)) {
            assertThat(channel.tryLock(first, count, false)).isNotNull();
        } catch (OverlappingFileLockException e) {
            throw new AssertionError("This process still holds a lock on " + file);
        }
    }

    @Override
    public void close() {
        faults.disarm();
        scheduler.shutdownNow();
    }
}
