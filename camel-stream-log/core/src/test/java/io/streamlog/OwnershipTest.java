package io.streamlog;

import static io.streamlog.Streams.append;
import static io.streamlog.Streams.bodies;
import static io.streamlog.Streams.bodiesOf;
import static io.streamlog.Streams.dataFile;
import static io.streamlog.Streams.eventually;
import static io.streamlog.Streams.settings;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.internal.client.DefaultStreamLog;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.FileLocks;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.engine.Log;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Stores that share a stream, and what a slow operation on one stream may hold up. */
class OwnershipTest extends StoreFixture {
    private static final SubscriptionOptions BILLING = SubscriptionOptions.named("billing");

    private final CompletableFuture<Void> reached = new CompletableFuture<>();
    private final CompletableFuture<Void> released = new CompletableFuture<>();

    @AfterEach
    void release() {
        released.complete(null);
        Disk.observe(null);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 5})
    void aFlushReportsALossEvenAfterAnotherStoreHasAppendedPastIt(int appendedSince) throws IOException {
        StreamLog log = open("sync-interval=1h").stream("orders");
        StreamWriter first = log.writer();
        StreamWriter second = open("sync-interval=1h").stream("orders").writer();
        first.append(Message.of("kept"));
        first.flush();
        first.append(Message.of("never reaches the disk"));
        failAFlushOf(second);
        Path file = dataFile(directory.resolve("orders"), 0);
        try (RandomAccessFile data = new RandomAccessFile(file.toFile(), "rw")) {
            data.seek(Files.readString(file, ISO_8859_1).indexOf("never reaches"));
            data.writeLong(0);
        }
        for (int i = 0; i < appendedSince; i++) {
            second.append(Message.of("later"));
        }

        assertThatThrownBy(first::flush).isInstanceOf(DiskFailedException.class).hasMessageContaining("were lost");
        assertThatThrownBy(second::flush).hasMessageContaining("were lost");

        first.flush();
        assertThat(bodies(log, Position.first())).hasSize(1 + appendedSince).doesNotContain("never reaches the disk");
    }

    @Test
    void aWriterThatOneStoreReopensStillKeepsTheCapacityThatAnotherSet() {
        StreamLog careful = open("sync-interval=1h").stream("orders");
        careful.configure(settings("on-limit=reject"));
        careful.writer().close();
        StreamLog other = open("sync-interval=1h&max-messages=10").stream("orders");
        append(other, 10);
        failAFlushOf(other.writer());

        assertThatThrownBy(() -> append(other, 1)).isInstanceOf(StreamFullException.class);

        assertThat(bodies(other, Position.first())).isEqualTo(bodiesOf(0, 10));
    }

    @Test
    void aMoveKeepsTheCapacityThatAnotherStoreSet() {
        Path[] both = {directory.resolve("a"), directory.resolve("b")};
        StreamLog careful = open(builder("", both)).stream("orders");
        careful.configure(settings("on-limit=reject"));
        careful.writer().close();
        StreamStore store = open(builder("max-messages=10", both));
        StreamLog other = store.stream("orders");
        append(other, 10);

        store.admin().move("orders", both[Files.exists(both[0].resolve("orders")) ? 1 : 0], Progress.NONE);

        assertThatThrownBy(() -> append(other, 1)).isInstanceOf(StreamFullException.class);
        assertThat(bodies(other, Position.first())).isEqualTo(bodiesOf(0, 10));
    }

    @Test
    void aFailedWriterIsOpenedAgainOnceAnotherHolderHasLeftItsLock() throws IOException {
        StreamLog log = open("max-age=1h&sync-interval=1h").stream("orders");
        append(log, 1);
        failAFlushOf(log.writer());
        try (FileLocks.Lock ignored = new StreamFolder("orders", directory.resolve("orders")).lockWriter()) {
            runTimersForASecond();
            assertThat(log.metrics().failure()).isInstanceOf(StreamLockedException.class);
        }

        clock.advance(Duration.ofHours(2));
        runTimersForASecond();

        assertThat(log.firstOffset()).isEqualTo(1);
        assertThat(log.metrics().failure()).isNull();
    }

    @Test
    void aShorterSyncIntervalAppliesToWhatIsUnflushed() {
        StreamLog log = open("sync-interval=1h").stream("orders");
        append(log, 1);

        log.configure(settings("sync-interval=10ms"));

        eventually().until(() -> log.metrics().flushes() == 1);
    }

    @Test
    void aSubscriptionThatIsClosedDuringAMoveDoesNotStallTheTimer() throws Exception {
        Path[] both = {directory.resolve("a"), directory.resolve("b")};
        StreamStore store = open(builder("", both));
        append(store.stream("orders"), 1);
        Subscription subscription = store.stream("orders").subscribe(BILLING);
        Path target = both[Files.exists(both[0].resolve("orders")) ? 1 : 0];
        hangAt(Disk.Step.RENAME, ".moving-orders");
        Background<Void> move = inBackground(() -> store.admin().move("orders", target, Progress.NONE));
        eventually().until(reached::isDone);
        Background<Void> closing = inBackground(subscription::close);
        eventually().until(() -> subscription.state() == Subscription.State.CLOSED);

        inBackground(this::runTimersForASecond).result();

        assertThat(closing.isDone()).isFalse();
        released.complete(null);
        move.result();
        closing.result();
    }

    @Test
    void anInterruptEndsTheWaitOfARegistrationDuringARepair() throws Exception {
        StreamStore store = open("");
        append(store.stream("orders"), 1);
        Background<Inspection> repair = startLongRepair(store);

        Background<Boolean> registration = new Background<>(() -> {
            Thread.currentThread().interrupt();
            assertThatThrownBy(() -> store.stream("orders").registerConsumer("new", Position.first()))
                    .isInstanceOf(StreamLockedException.class);
            return Thread.interrupted();
        });

        eventually().atMost(StreamFolder.LOCK_WAIT.minusSeconds(5)).until(registration::isDone);
        assertThat(registration.result()).isTrue();
        released.complete(null);
        repair.result();
    }

    @Test
    void aRepairHoldsUpNeitherConsumersNorTheTimer() throws Exception {
        StreamStore store = open("");
        StreamLog log = store.stream("orders");
        append(log, 1);
        StreamLog other = store.stream("other");
        other.configure(settings("max-age=1s"));
        append(other, 1);
        Subscription holder = log.subscribe(BILLING);
        Subscription standby = log.subscribe(BILLING);
        Background<Inspection> repair = startLongRepair(store);

        Background<Subscription> bystander = new Background<>(() -> {
            holder.close();
            assertThat(take(standby).message().offset()).isZero();
            Subscription newcomer = log.subscribe(SubscriptionOptions.named("new"));
            assertThat(newcomer.poll(Duration.ZERO)).isNull();
            clock.advance(Duration.ofSeconds(2));
            runTimersForASecond();
            return newcomer;
        });

        Subscription newcomer = bystander.result();
        assertThat(other.firstOffset()).isEqualTo(1);
        assertThat(repair.isDone()).isFalse();
        released.complete(null);
        repair.result();
        assertThat(drain(newcomer)).containsExactly(0L);
    }

    @Test
    void aSendThatWaitsForARepairCanBeInterruptedOrStoppedAndOtherwiseGoesOn() throws Exception {
        StreamStore store = open("");
        StreamLog log = store.stream("orders");
        append(log, 1);
        Background<Inspection> repair = startLongRepair(store);
        StreamWriter stopping = new Background<>(log::writer).result();
        Background<Receipt> interrupted =
                Background.blockedIn(() -> log.writer().append(Message.of("interrupted")));
        Background<Receipt> stopped = Background.blockedIn(() -> stopping.append(Message.of("stopped")));
        Background<Receipt> patient = Background.blockedIn(() -> log.writer().append(Message.of("message 1")));

        interrupted.interrupt();
        stopping.stopBlocking();

        assertThatThrownBy(interrupted::result)
                .isInstanceOf(StreamLockedException.class)
                .hasMessageContainingAll("being repaired", "interrupted");
        assertThatThrownBy(stopped::result)
                .isInstanceOf(StreamLockedException.class)
                .hasMessageContaining("stopping");
        released.complete(null);
        repair.result();
        assertThat(patient.result().offset()).isEqualTo(1);
        assertThat(bodies(log, Position.first())).isEqualTo(bodiesOf(0, 2));
    }

    @ParameterizedTest
    @ValueSource(strings = {".position", "state"})
    void aSendDoesNotWaitForTheFlushesOfRetention(String slowFile) throws Exception {
        StreamStore store = open("segment-messages=2&delete-consumed=true&sync-interval=1h");
        StreamLog log = store.stream("orders");
        StreamWriter writer = log.writer();
        append(log, 2);
        drain(log.subscribe(BILLING));
        hangAt(Disk.Step.FORCE, slowFile);
        Background<Void> retention = inBackground(store::applyRetention);
        eventually().until(reached::isDone);

        assertThat(new Background<>(() -> writer.append(Message.of("message 2")))
                        .result()
                        .offset())
                .isEqualTo(2);

        released.complete(null);
        retention.result();
        assertThat(bodies(log, Position.first())).isEqualTo(bodiesOf(2, 3));
    }

    @Test
    void aTrimThatHoldsTheMaintenanceLockStopsOnlyDeleteConsumedAndIsWarnedOf() throws Exception {
        StreamStore store = open("segment-messages=5&max-messages=10&on-limit=drop-oldest&delete-consumed=true");
        StreamLog log = store.stream("orders");
        log.registerConsumer("billing", Position.first());
        append(log, 10);
        hangAt(Disk.Step.FORCE, ".position");
        Background<TrimResult> trim =
                new Background<>(() -> store.admin().trim("orders", Trim.before(Position.offset(5)), TrimMode.FORCE));
        eventually().until(reached::isDone);
        Disk.observe(null);

        append(log, 90);
        assertThat(log.firstOffset()).isEqualTo(90);
        assertThat(drain(log.subscribe(BILLING))).hasSize(10);
        eventually().untilAsserted(() -> {
            runTimersForASecond();
            assertThat(logs.warnings()).contains("cannot apply delete-consumed", "suspended");
        });
        assertThat(log.firstOffset()).isEqualTo(90);

        released.complete(null);
        trim.result();
        runTimersForASecond();
        assertThat(log.firstOffset()).isEqualTo(100);
    }

    @Test
    void aDiskThatHangsOnALockFileHoldsUpNoOther() throws Exception {
        StreamLog sick = open(builder("", directory.resolve("sick"))).stream("orders");
        StreamLog healthy = open(builder("", directory.resolve("healthy"))).stream("orders");
        hangAt(Disk.Step.CREATE, "sick/orders/lock");
        Background<StreamWriter> hanging = new Background<>(sick::writer);
        eventually().until(reached::isDone);

        assertThat(new Background<>(() -> healthy.writer().append(Message.of("tea")))
                        .result()
                        .offset())
                .isZero();

        released.complete(null);
        hanging.result();
    }

    @Test
    void aStreamThatNothingUsesIsForgottenButItsOptionsAndItsWriterAreNot() throws InterruptedException {
        StreamStore store = open("max-age=1D");
        store.stream("configured").configure(settings("max-messages=5"));
        append(store.stream("written"), 3);
        append(store.stream("deleted"), 1);
        store.admin().delete("deleted");
        assertThat(bodies(store.stream("read"), Position.first())).isEmpty();
        List<WeakReference<Log>> unused = Stream.of("deleted", "read")
                .map(name -> new WeakReference<>(((DefaultStreamLog) store.stream(name)).log()))
                .toList();

        runTimersForASecond();

        eventually().until(() -> {
            System.gc();
            return unused.stream().allMatch(log -> log.get() == null);
        });
        assertThat(store.stream("written").metrics().appended()).isEqualTo(3);
        append(store.stream("configured"), 8);
        assertThat(store.stream("configured").firstOffset()).isEqualTo(3);
    }

    private static void failAFlushOf(StreamWriter writer) {
        Disk.observe((step, path) -> {
            if (step == Disk.Step.FORCE) {
                throw new IOException("Input/output error");
            }
        });
        assertThatThrownBy(writer::flush).isInstanceOf(DiskFailedException.class);
        Disk.observe(null);
    }

    private void hangAt(Disk.Step slowStep, String pathEnding) {
        Disk.observe((step, path) -> {
            if (step == slowStep && path.toString().replace('\\', '/').endsWith(pathEnding)) {
                hang();
            }
        });
    }

    private void hang() {
        reached.complete(null);
        released.join();
    }

    private Background<Inspection> startLongRepair(StreamStore store) {
        Background<Inspection> repair = new Background<>(() -> store.admin().repair("orders", (done, total) -> hang()));
        eventually().until(reached::isDone);
        return repair;
    }

    private static Background<Void> inBackground(Runnable work) {
        return new Background<>(() -> {
            work.run();
            return null;
        });
    }
}
