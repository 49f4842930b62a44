package io.streamlog.faults;

import static io.streamlog.faults.rig.Waiting.PATIENCE;
import static io.streamlog.faults.rig.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.streamlog.Delivery;
import io.streamlog.DiskFullException;
import io.streamlog.Position;
import io.streamlog.Progress;
import io.streamlog.StreamLog;
import io.streamlog.StreamStore;
import io.streamlog.StreamWriter;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import io.streamlog.Trim;
import io.streamlog.TrimMode;
import io.streamlog.faults.rig.Batches;
import io.streamlog.faults.rig.FailingDisk;
import io.streamlog.faults.rig.Folders;
import io.streamlog.faults.rig.Ledger;
import io.streamlog.faults.rig.ManualClock;
import io.streamlog.faults.rig.Stores;
import io.streamlog.faults.rig.Writers;
import io.streamlog.internal.disk.chronicle.QueueLayout;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.log.LocalLog;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Fails each create, write, truncate, flush, rename and delete of an operation in turn: as a disk does, with an {@link
 * Error}, and with a {@link RuntimeException}.
 */
class FailingStepTest extends FailingStepFixture {
    private static final String STREAM = "orders";
    private static final String SETTINGS = "segment-messages=5&segment-bytes=64KiB";
    private static final int MESSAGES = 13;

    private Ledger ledger = new Ledger();

    @Override
    void prepareCase() {
        ledger = new Ledger();
    }

    @ParameterizedTest
    @ValueSource(strings = {"always", "interval"})
    void aSendIsEitherRefusedOrKeptAndWritingResumes(String sync) throws Exception {
        String settings = SETTINGS + "&max-messages=10&sync=" + sync;
        sweep("writing with sync=" + sync, 30, planned -> {
            try (FailingDisk ignored = failAt(planned)) {
                writeOneLifetime(settings);
                writeOneLifetime(settings);
            }
            try (StreamStore store = Stores.open(settings, home)) {
                ledger.check(store.stream(STREAM), ledger.end(), 5);
                assertWorks(store, 5);
            }
        });
    }

    @Test
    void aFailureInTheBackgroundWorkOfABusyStreamCostsNothing() throws Exception {
        String settings = "max-bytes=2MiB&segment-bytes=1MiB";
        sweep("writing a busy stream", 10, planned -> {
            StreamStore busy = Stores.open(settings, home);
            StreamWriter writer = busy.stream(STREAM).writer();
            try (FailingDisk ignored = failAt(planned)) {
                for (int i = 0; i < 100; i++) {
                    disk.attempt(() -> ledger.send(writer, 1, 50_000));
                }
                disk.attemptToClose(busy);
            }
            try (StreamStore store = Stores.open(settings, home)) {
                assertWorks(store, 15);
            }
            assertThat(Folders.names(home.resolve(STREAM))).noneMatch(name -> name.startsWith("."));
        });
    }

    /** Single sends have the second segment mapped, and batches the third written plainly again. */
    @Tag(Writers.ONCE)
    @Test
    void aFailureWhileAutoChangesTheWriterCostsNothing() throws Exception {
        int hot = 4096;
        String settings = "io=auto&sync-interval=1h&segment-messages=" + hot;
        sweep("changing the writer", 4, planned -> {
            StreamStore store =
                    Stores.builder(settings, home).clock(new ManualClock()).open();
            StreamWriter writer = store.stream(STREAM).writer();
            ledger.send(writer, hot, 100);
            try (FailingDisk ignored = failAt(planned)) {
                disk.attempt(() -> ledger.send(writer, hot - 3, 100));
                for (int batch = 0; batch < 2; batch++) {
                    long firstId = Batches.firstId(1, batch, 3);
                    disk.attempt(() -> ledger.sendBatch(writer, firstId));
                }
                disk.attemptToClose(store);
            }
            if (!disk.hasFailed()) {
                assertThat(SegmentFolder.list(home.resolve(STREAM)))
                        .extracting(SegmentFolder::hasTable)
                        .containsExactly(false, true, false);
            }
            try (StreamStore reopened = Stores.open(settings, home)) {
                assertWorks(reopened, Long.MAX_VALUE);
            }
        });
    }

    /** The plain writer takes several writes for each, and a smaller message then goes where a refused one had begun. */
    @Test
    void aLargeMessageThatFailsHalfwayLeavesNothingBehind() throws Exception {
        sweep("writing large messages", 10, planned -> {
            try (StreamStore store = Stores.open("", home)) {
                StreamWriter writer = store.stream(STREAM).writer();
                try (FailingDisk ignored = failAt(planned)) {
                    for (int size : new int[] {300_000, 100, 300_000, 100}) {
                        disk.attempt(() -> ledger.send(writer, 1, size));
                    }
                }
                assertWorks(store, Long.MAX_VALUE);
            }
            assertThat(Folders.names(home.resolve(STREAM))).noneMatch(name -> name.startsWith("set-aside"));
        });
    }

    @Test
    void aPositionThatCannotBeStoredNeverPassesAnUnacknowledgedMessage() throws Exception {
        sweep("consuming", 10, planned -> {
            seed();
            AtomicLong acknowledged = new AtomicLong(7);
            try (StreamStore store = Stores.open(SETTINGS, home)) {
                StreamLog log = store.stream(STREAM);
                SubscriptionOptions billing =
                        SubscriptionOptions.named("billing").withRetryDelay(Duration.ofMillis(1));
                AtomicReference<Subscription> subscription = new AtomicReference<>();
                try (FailingDisk ignored = failAt(planned)) {
                    disk.attempt(() -> subscription.set(log.subscribe(billing)));
                    for (int i = 0; i < 3 && subscription.get() != null; i++) {
                        disk.attempt(() -> acknowledgeNext(subscription.get(), acknowledged));
                    }
                }
                assertThat(Stores.positionOf(store, STREAM, "billing")).isBetween(7L, acknowledged.get());

                Subscription resumed = subscription.get() != null ? subscription.get() : log.subscribe(billing);
                eventually().until(() -> {
                    acknowledgeNext(resumed, acknowledged);
                    return resumed.status().position() == MESSAGES;
                });
            }
            try (StreamStore store = Stores.open(SETTINGS, home)) {
                assertThat(acknowledged).hasValue(MESSAGES);
                assertThat(Stores.positionOf(store, STREAM, "billing")).isEqualTo(MESSAGES);
                assertWorks(store, Long.MAX_VALUE);
            }
        });
    }

    /** Otherwise a consumer that had passed the lost offsets would skip the messages that reuse them. */
    @Test
    void noOffsetIsReusedUntilAFullDiskHasRecordedTheRecovery() throws Exception {
        try (StreamStore store = Stores.open(SETTINGS + "&sync-interval=1h", elsewhere)) {
            StreamLog log = store.stream(STREAM);
            ledger.send(log.writer(), 3, 100);
            Folders.copy(elsewhere, home);
            ledger.send(log.writer(), 2, 100);
            log.registerConsumer("billing", Position.end());
            Folders.copy(elsewhere.resolve("orders/consumers"), home.resolve("orders/consumers"));
        }
        try (StreamStore store = Stores.open(SETTINGS + "&sync-interval=1h", home)) {
            Disk.observe((step, path) -> {
                if (step == Disk.Step.WRITE && path.endsWith(StreamFolder.STATE_FILE)) {
                    throw new IOException("No space left on device");
                }
            });
            StreamLog log = store.stream(STREAM);
            StreamWriter writer = log.writer();
            assertThatThrownBy(() -> ledger.send(writer)).isInstanceOf(DiskFullException.class);
            assertThat(ledger.check(log, 3, 3)).hasSize(3);
            Disk.observe(null);
            ledger.send(writer, 4, 100);
            Folders.copy(home, root.resolve("killed"));
        }
        try (StreamStore store = Stores.open(SETTINGS, root.resolve("killed"))) {
            assertThat(Stores.positionOf(store, STREAM, "billing")).isEqualTo(3);
            ledger.checkAllIn(store.stream(STREAM));
        }
    }

    /** Closing gives back the reserved blocks, so its last step may be the first to find room. */
    @Test
    void aSummaryThatAFullDiskLeftOutOfDateIsNotTrusted() {
        try (StreamStore store = Stores.open("", home)) {
            ledger.send(store.stream(STREAM).writer(), 3, 100);
        }
        AtomicBoolean full = new AtomicBoolean(true);
        try (StreamStore store = Stores.open("sync=always&sync-interval=1h", home)) {
            ledger.send(store.stream(STREAM).writer(), 2, 100);
            Disk.observe((step, path) -> {
                if (step == Disk.Step.WRITE
                        && (path.endsWith(StreamFolder.STATE_FILE)
                                ? full.get()
                                : path.endsWith("summary") && full.getAndSet(false))) {
                    throw new IOException("No space left on device");
                }
            });
        }
        assertThat(full).isFalse();

        try (StreamStore store = Stores.open("", home)) {
            assertWorks(store, Long.MAX_VALUE);
        }
    }

    /** The kernel reports a lost write once, so a second flush proves nothing unless the messages were written again. */
    @Test
    void aFailedFlushIsNotTakenAsMendedByARecoveryThatCouldNotWriteAgain() {
        try (StreamStore store = Stores.open("sync-interval=1h", home)) {
            StreamWriter writer = store.stream(STREAM).writer();
            StreamWriter other = store.stream(STREAM).writer();
            ledger.send(other, 3, 100);
            AtomicBoolean flushFails = new AtomicBoolean(true);
            Disk.observe((step, path) -> {
                if (step == Disk.Step.WRITE || (step == Disk.Step.FORCE && flushFails.getAndSet(false))) {
                    throw new IOException("No space left on device");
                }
            });
            assertThatThrownBy(writer::flush).isInstanceOf(DiskFullException.class);

            assertThatThrownBy(other::flush).hasMessageContaining("Append them again");

            Disk.observe(null);
            assertWorks(store, Long.MAX_VALUE);
            other.flush();
        }
    }

    /** A full btrfs can refuse any of them, though seldom. */
    @Test
    void aCloseWhoseFlushFindsNoRoomSaysSoAndReleasesTheStream() throws IOException {
        StreamFolder folder = new StreamFolder(STREAM, home.resolve(STREAM));
        for (int flush = 0; ; flush++) {
            Folders.delete(root);
            prepareCase();
            StreamStore store = Stores.open("sync-interval=1h", home);
            ledger.send(store.stream(STREAM).writer(), 3, 100);
            assertThat(LocalLog.isInUse(folder)).isTrue();
            AtomicInteger flushesLeft = new AtomicInteger(flush);
            Disk.observe((step, path) -> {
                if (step == Disk.Step.FORCE
                        && path.startsWith(home.resolve(STREAM))
                        && flushesLeft.getAndDecrement() == 0) {
                    throw new IOException("No space left on device");
                }
            });

            Throwable thrown = catchThrowable(store::close);

            Disk.observe(null);
            if (flushesLeft.get() >= 0) {
                assertThat(flush).as("flushes of a close").isPositive();
                assertThat(thrown).isNull();
                return;
            }
            assertThat(thrown).as("flush %d", flush).isInstanceOf(DiskFullException.class);
            assertThat(LocalLog.isInUse(folder)).isFalse();
            try (StreamStore reopened = Stores.open("", home)) {
                assertWorks(reopened, Long.MAX_VALUE);
            }
        }
    }

    @Test
    void aRecoveryThatFailsCanBeRepeated() throws Exception {
        sweep("recovering", 10, planned -> {
            try (StreamStore store = Stores.open(SETTINGS + "&sync-interval=1h", elsewhere)) {
                ledger.send(store.stream(STREAM).writer(), MESSAGES, 2000);
                // A copy of an open stream is what a killed process leaves.
                Folders.copy(elsewhere, home);
            }
            try (StreamStore store = Stores.open(SETTINGS, home)) {
                try (FailingDisk ignored = failAt(planned)) {
                    disk.attempt(store.stream(STREAM)::writer);
                }
                assertWorks(store, Long.MAX_VALUE);
            }
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anInterruptedMoveLeavesOneUsableCopyAndARerunFinishes(boolean live) throws Exception {
        sweep(live ? "moving a live stream" : "moving", 25, planned -> {
            seed();
            try (StreamStore store = Stores.open(SETTINGS, home, elsewhere)) {
                if (live) {
                    ledger.send(store.stream(STREAM).writer());
                }
                try (FailingDisk ignored = failAt(planned)) {
                    if (disk.attempt(() -> store.admin().move(STREAM, elsewhere, Progress.NONE))) {
                        assertThat(home.resolve(STREAM)).doesNotExist();
                    }
                }
                ledger.checkAllIn(store.stream(STREAM));
                if (planned.step() % 2 == 0) {
                    assertWorks(store, Long.MAX_VALUE);
                }

                store.admin().move(STREAM, elsewhere, Progress.NONE);

                assertWorks(store, Long.MAX_VALUE);
                assertThat(Stores.positionOf(store, STREAM, "billing")).isEqualTo(7);
                assertThat(Folders.names(home)).allMatch(name -> !name.matches(".*orders|\\.deleted.*"));
                assertThat(Folders.names(elsewhere)).contains(STREAM).noneMatch(name -> name.startsWith(".moving"));
            }
        });
    }

    @Test
    void deletingAStreamAlsoDeletesTheCopyThatAnInterruptedMoveLeft() {
        seed();
        try (StreamStore store = Stores.open(SETTINGS, home, elsewhere)) {
            try (FailingDisk ignored = failAt(new FailingDisk.Case(FailingDisk.Fault.HALT, 30))) {
                disk.attempt(() -> store.admin().move(STREAM, elsewhere, Progress.NONE));
            }
            assertThat(elsewhere.resolve(".moving-orders")).exists();

            store.admin().delete(STREAM);

            assertThat(elsewhere.resolve(".moving-orders")).doesNotExist();
        }
    }

    @Test
    void whatAConsumerFinishesDuringTheSwitchOfAMoveIsStoredWhereARestartLooks() throws Exception {
        seed();
        try (StreamStore store = Stores.open(SETTINGS, home, elsewhere)) {
            Delivery delivery = store.stream(STREAM)
                    .subscribe(SubscriptionOptions.named("billing"))
                    .poll(PATIENCE);
            FutureTask<Long> storedAfterAck = new FutureTask<>(() -> {
                delivery.ack();
                return Stores.positionOf(store, STREAM, "billing");
            });
            Thread consumer = new Thread(storedAfterAck);
            Disk.observe((step, path) -> {
                // The copy is in place, and the source is about to go.
                if (step == Disk.Step.RENAME && path.equals(home.resolve(STREAM))) {
                    consumer.start();
                    eventually().until(() -> storedAfterAck.isDone() || consumer.getState() == Thread.State.WAITING);
                }
            });

            store.admin().move(STREAM, elsewhere, Progress.NONE);

            assertThat(storedAfterAck).succeedsWithin(PATIENCE).isEqualTo(8L);
        }
    }

    @Test
    void aCopyAppearsWholeOrNotAtAll() throws Exception {
        sweep("copying", 10, planned -> {
            seed();
            copyAndCheck(STREAM, planned, copy -> assertWorks(copy, Long.MAX_VALUE));
        });
    }

    @Test
    void aTrimThatFailsNeverCostsTheOffsets() throws Exception {
        sweep("trimming", 10, planned -> {
            seed();
            try (StreamStore store = Stores.open(SETTINGS, home)) {
                try (FailingDisk ignored = failAt(planned)) {
                    AtomicLong reported = new AtomicLong();
                    if (disk.attempt(() -> reported.set(store.admin()
                            .trim(STREAM, Trim.before(Position.end()), TrimMode.FORCE)
                            .firstOffset()))) {
                        // A full disk can refuse to seal the newest segment, which starts at 10.
                        long least = planned.fault().isFull() ? 10 : MESSAGES;
                        assertThat(store.stream(STREAM).firstOffset())
                                .isEqualTo(reported.get())
                                .isGreaterThanOrEqualTo(least);
                    }
                }
                assertWorks(store, 0);
            }
        });
    }

    @Test
    void aRepairThatFailsHasLostNothingAndCanBeRepeated() throws Exception {
        sweep("repairing", 10, planned -> {
            seed();
            try (RandomAccessFile file = new RandomAccessFile(
                    SegmentFolder.in(home.resolve(STREAM), 5).dataFile().toFile(), "rw")) {
                // The middle of the third of the segment's five messages.
                file.seek(QueueLayout.OPENING_BYTES + 5200);
                file.writeLong(0);
            }
            try (StreamStore store = Stores.open(SETTINGS, home)) {
                repairAndCheck(store, STREAM, planned, MESSAGES - 1);
            }
        });
    }

    private void seed() {
        try (StreamStore store = Stores.open(SETTINGS, home)) {
            ledger.send(store.stream(STREAM).writer(), MESSAGES, 2000);
            store.stream(STREAM).registerConsumer("billing", Position.offset(7));
        }
    }

    /** Creates or reopens the stream, rolls, deletes, flushes and closes, going on after each failure. */
    private void writeOneLifetime(String settings) {
        StreamStore store = Stores.open(settings, home);
        StreamLog log = store.stream(STREAM);
        disk.attempt(() -> log.registerConsumer("billing", Position.first()));
        AtomicReference<StreamWriter> writer = new AtomicReference<>();
        for (int i = 0; i < MESSAGES; i++) {
            if (disk.attempt(() -> writer.set(log.writer()))) {
                disk.attemptDurably(() -> ledger.send(writer.get(), 1, 4000));
                if (i % 4 == 3) {
                    disk.attemptDurably(writer.get()::flush);
                }
            }
        }
        disk.attemptToClose(store);
    }

    private static void acknowledgeNext(Subscription subscription, AtomicLong acknowledged) {
        try {
            Delivery delivery = subscription.poll(Duration.ZERO);
            if (delivery != null) {
                long offset = delivery.message().offset();
                assertThat(offset).as("offset delivered").isLessThanOrEqualTo(acknowledged.get());
                acknowledged.accumulateAndGet(offset + 1, Math::max);
                delivery.ack();
            }
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    private void assertWorks(StreamStore store, long leastKept) {
        StreamLog log = store.stream(STREAM);
        ledger.check(log, ledger.end(), leastKept);
        ledger.send(log.writer());
        ledger.check(log, ledger.end(), Math.max(1, leastKept));
        assertThat(store.admin().verify(STREAM, Progress.NONE).damage()).isEmpty();
    }
}
