package io.streamlog;

import static io.streamlog.Streams.append;
import static io.streamlog.Streams.bodies;
import static io.streamlog.Streams.bodiesOf;
import static io.streamlog.Streams.deleteTree;
import static io.streamlog.Streams.range;
import static io.streamlog.Streams.snapshot;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.internal.disk.fs.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DirectoriesTest extends StoreFixture {
    private Path one;
    private Path other;

    @BeforeEach
    void nameDirectories() {
        one = directory.resolve("one");
        other = directory.resolve("other");
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "needs /dev/shm as a second disk")
    void aNewStreamGoesToTheDirectoryWithMostFreeSpace() throws IOException {
        Path inMemory = Files.createTempDirectory(Path.of("/dev/shm"), "stream-log");
        try {
            boolean memoryIsRoomier =
                    inMemory.toFile().getUsableSpace() > directory.toFile().getUsableSpace();
            Path roomier = memoryIsRoomier ? inMemory : one;
            append(open(builder("", one, inMemory)).stream("first"), 1);
            append(open(builder("", inMemory, one)).stream("second"), 1);
            assertThat(List.of(roomier.resolve("first"), roomier.resolve("second")))
                    .allMatch(Files::isDirectory);
        } finally {
            closeStores();
            deleteTree(inMemory);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"missing", "an empty mount point", "a file"})
    void anOfflineDirectoryStopsOnlyItsOwnStreamsAndNewOnesAndComesBackByItself(String kind) throws Exception {
        placeOneStreamInEach();
        Path away = Files.move(other, directory.resolve("away"));
        if (kind.equals("a file")) {
            Files.createFile(other);
        } else if (!kind.equals("missing")) {
            Files.createDirectory(other);
        }
        StreamStore store = openBoth();
        assertThat(store.admin().directories())
                .extracting(DirectoryInfo::state)
                .containsExactly(DirectoryInfo.State.ONLINE, DirectoryInfo.State.OFFLINE);
        append(store.stream("here"), 1);
        for (String name : List.of("there", "new")) {
            assertThatThrownBy(store.stream(name)::writer)
                    .isInstanceOf(DiskFailedException.class)
                    .hasMessageContaining(other.toString());
            assertThatThrownBy(() -> bodies(store.stream(name), Position.first()))
                    .isInstanceOf(DiskFailedException.class);
        }
        Subscription waiting = store.stream("there").subscribe(SubscriptionOptions.named("billing"));
        assertThat(drain(waiting)).isEmpty();
        assertThat(waiting.state()).isEqualTo(Subscription.State.OFFLINE);
        assertThat(store.admin().streams()).containsExactly("here");

        Files.deleteIfExists(other);
        Files.move(away, other);
        append(store.stream("there"), 1);
        append(store.stream("new"), 1);
        assertThat(drain(waiting)).isEqualTo(range(0, 6));
        assertThat(waiting.state()).isEqualTo(Subscription.State.ACTIVE);
        assertThat(store.admin().directories())
                .extracting(DirectoryInfo::state)
                .containsOnly(DirectoryInfo.State.ONLINE);
    }

    @ParameterizedTest
    @CsvSource({"next, false", "next, true", "last, false", "1m, false"})
    void aConsumerThatStartsWhileItsDirectoryIsOfflineGetsAllThatIsSentAfterwards(String start, boolean named)
            throws Exception {
        placeOneStreamInEach();
        Path away = Files.move(other, directory.resolve("away"));
        clock.advance(Duration.ofHours(1));
        StreamLog log = openBoth().stream("there");
        SubscriptionOptions options = SubscriptionOptions.of(ReadOptions.from(Position.parse("offset", start)));
        Subscription subscription = log.subscribe(named ? options.withConsumerName("billing") : options);
        assertThat(subscription.state()).isEqualTo(Subscription.State.OFFLINE);

        Files.move(away, other);
        append(log, 3);
        clock.advance(Duration.ofHours(1));

        assertThat(drain(subscription)).isEqualTo(range(5, 8));
    }

    @Test
    void aDirectoryThatVanishesWhileInUseLosesNothingAndNeverRestartsAtZero() throws Exception {
        StreamStore store = open(builder("sync-interval=1h", one));
        StreamLog log = store.stream("orders");
        StreamWriter writer = log.writer();
        append(log, 5);
        Subscription subscription = log.subscribe(SubscriptionOptions.named("billing"));
        take(subscription).ack();

        Path away = Files.move(one, directory.resolve("away"));
        runTimersForASecond();
        assertThatThrownBy(() -> writer.append(Message.of("refused"))).isInstanceOf(DiskFailedException.class);
        assertThat(subscription.state()).isEqualTo(Subscription.State.OFFLINE);
        assertThat(drain(subscription)).isEmpty();
        assertThat(one).doesNotExist();

        Files.move(away, one);
        runTimersForASecond();
        assertThat(log.metrics().failure()).isNull();
        assertThat(writer.append(Message.of("message 5")).offset()).isEqualTo(5);
        assertThat(drain(subscription)).isEqualTo(range(1, 6));
    }

    @Test
    void aDirectoryThatIsAddedLaterIsNewRatherThanOffline() {
        append(open(builder("", one)).stream("old"), 1);
        closeStores();
        StreamStore store = openBoth();
        append(store.stream("new"), 1);
        assertThat(store.admin().streams()).containsExactly("new", "old");
    }

    @Test
    void aDirectoryNeverSeemsOfflineWhileAnotherStoreFirstUsesIt() throws Exception {
        for (int round = 0; round < 25; round++) {
            Path fresh = Files.createDirectory(directory.resolve("fresh-" + round));
            StreamLog watched = open(builder("", fresh)).stream("orders");
            StreamLog written = open(builder("", fresh)).stream("orders");
            Background<StreamWriter> creation = new Background<>(written::writer);
            while (!creation.isDone()) {
                assertThat(watched.nextOffset()).isZero();
            }
            creation.result().close();
        }
    }

    @Test
    void aNameInTwoDirectoriesIsRefusedWithBothPaths() {
        placeOneStreamInEach();
        snapshot(one.resolve("here"), other);
        StreamStore store = openBoth();
        List<ThrowingCallable> uses = List.of(
                store.stream("here")::writer,
                store.stream("here")::nextOffset,
                () -> store.admin().delete("here"));
        uses.forEach(use -> assertThatThrownBy(use)
                .isInstanceOf(StreamLogException.class)
                .hasMessageContainingAll(
                        one.resolve("here").toString(), other.resolve("here").toString()));
        append(store.stream("there"), 1);
    }

    @Test
    void letterCaseIsComparedAcrossDirectories() {
        placeOneStreamInEach();
        StreamStore store = openBoth();
        for (String name : List.of("Here", "THERE")) {
            assertThatIllegalArgumentException()
                    .isThrownBy(store.stream(name)::writer)
                    .withMessageContaining("letter case");
        }
    }

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "symbolic links need a privilege there")
    void oneDirectoryUnderTwoNamesCountsOnce() throws IOException {
        Files.createSymbolicLink(other, Files.createDirectory(one));
        StreamStore store = open(builder("", one, other, one.resolve("../one")));
        append(store.stream("orders"), 1);
        assertThat(store.admin().directories()).hasSize(1);
    }

    @Test
    void aLiveStreamMovesBackAndForthWhileItsSenderAndConsumersRun() throws Exception {
        StreamStore store = open(builder("segment-messages=200", one, other));
        StreamLog log = store.stream("orders");
        StreamWriter writer = log.writer();
        Subscription named = log.subscribe(SubscriptionOptions.named("billing"));
        StreamReader reader = log.read(Position.first());
        Semaphore allowed = new Semaphore(0);
        int moves = 6;
        int total = 500 * moves;
        Background<Receipt> sender = new Background<>(() -> {
            Receipt last = null;
            for (int i = 0; i < total; i++) {
                allowed.acquire();
                last = writer.append(Message.of("message " + i));
            }
            return last;
        });
        Background<List<Object>> consumed = new Background<>(() -> collect(total, () -> {
            Delivery delivery = named.poll(FOREVER);
            delivery.ack();
            return delivery.message();
        }));
        Background<List<Object>> followed = new Background<>(() -> collect(total, () -> reader.next(FOREVER)));
        for (int move = 0; move < moves; move++) {
            Path source = store.admin().describe("orders").folder();
            Path target = source.startsWith(one) ? other : one;
            allowed.release(250);
            // The last report comes just before the switch, so these sends race it.
            AtomicBoolean released = new AtomicBoolean();
            store.admin()
                    .move(
                            "orders",
                            target,
                            (done, all) -> allowed.release(done == all && !released.getAndSet(true) ? 250 : 0));
            assertThat(source).doesNotExist();
            assertThat(store.admin().describe("orders").folder()).isEqualTo(target.resolve("orders"));
        }
        assertThat(sender.result().offset()).isEqualTo(total - 1);
        assertThat(consumed.result()).isEqualTo(bodiesOf(0, total));
        assertThat(followed.result()).isEqualTo(bodiesOf(0, total));
        named.close();
        assertThat(store.admin().describe("orders").consumers())
                .containsExactly(new StreamInfo.Consumer("billing", total, 0));
        assertThat(store.admin().verify("orders", Progress.NONE).damage()).isEmpty();
    }

    @Test
    void aRunningConsumerKeepsItsNameAndItsDeliveriesThroughAMove() throws InterruptedException {
        placeOneStreamInEach();
        StreamStore store = openBoth();
        Subscription holder = store.stream("here")
                .subscribe(SubscriptionOptions.named("billing").withMaxInFlight(5));
        Subscription standby = store.stream("here").subscribe(SubscriptionOptions.named("billing"));
        List<Delivery> inFlight = takeAll(holder);
        store.admin().move("here", other, Progress.NONE);
        assertThatThrownBy(() -> store.admin().forget("here", "billing")).isInstanceOf(StreamLockedException.class);
        inFlight.forEach(Delivery::ack);
        assertThat(drain(standby)).isEmpty();
        runTimersForASecond();
        assertThat(store.admin().describe("here").consumers())
                .containsExactly(new StreamInfo.Consumer("billing", 5, 0));
        holder.close();
        append(store.stream("here"), 1);
        assertThat(standby.poll(FOREVER).message().offset()).isEqualTo(5);
    }

    /** A kill leaves it so, and on Windows a program that has the lock file open. */
    @Test
    void aRunningConsumerFollowsAMoveThatLeftTheOldFolderInPlace() throws InterruptedException {
        placeOneStreamInEach();
        StreamStore store = openBoth();
        Subscription billing = store.stream("here").subscribe(SubscriptionOptions.named("billing"));
        assertThat(drain(billing)).isEqualTo(range(0, 5));
        NtfsRules.alsoBeforeEachStep((step, path) -> {
            if (step == Disk.Step.RENAME && Files.exists(other.resolve("here"))) {
                throw new IOException("stopped");
            }
        });
        try {
            assertThatThrownBy(() -> store.admin().move("here", other, Progress.NONE))
                    .hasMessageContaining("stopped");
        } finally {
            NtfsRules.alsoBeforeEachStep((step, path) -> {});
        }
        append(store.stream("here"), 2);

        assertThat(drain(billing)).isEqualTo(range(5, 7));
        assertThat(store.admin().describe("here").consumers())
                .containsExactly(new StreamInfo.Consumer("billing", 7, 0));
        assertThatThrownBy(() -> store.admin().forget("here", "billing")).isInstanceOf(StreamLockedException.class);
    }

    @Test
    void aCancelledMoveLeavesTheSourceInUseAndCanBeRunAgain() {
        placeOneStreamInEach();
        StreamStore store = openBoth();
        RuntimeException cancel = new IllegalStateException("cancelled");
        assertThatThrownBy(() -> store.admin().move("here", other, (done, total) -> {
                    if (done > 0) {
                        throw cancel;
                    }
                }))
                .isSameAs(cancel);
        assertThat(other.toFile().list()).noneMatch(name -> name.equals("here") || name.startsWith(".moving-"));
        append(store.stream("here"), 1);
        store.admin().move("here", other, Progress.NONE);
        assertThat(bodies(store.stream("here"), Position.first())).isEqualTo(bodiesOf(0, 6));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> store.admin().move("here", directory.resolve("elsewhere"), Progress.NONE))
                .withMessageContaining("data directories");
    }

    private static List<Object> collect(int count, Callable<StoredMessage> next) throws Exception {
        List<Object> seen = new ArrayList<>();
        while (seen.size() < count) {
            seen.add(next.call().body());
        }
        return seen;
    }

    private StreamStore openBoth() {
        return open(builder("segment-messages=2", one, other));
    }

    private void placeOneStreamInEach() {
        StreamStore store = openBoth();
        Map.of("here", one, "there", other).forEach((name, place) -> {
            append(store.stream(name), 5);
            store.admin().move(name, place, Progress.NONE);
        });
        closeStores();
    }
}
