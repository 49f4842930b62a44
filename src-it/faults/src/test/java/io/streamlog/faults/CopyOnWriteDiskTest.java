package io.streamlog.faults;

import static io.streamlog.faults.rig.Waiting.PATIENCE;
import static io.streamlog.faults.rig.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.DiskFailedException;
import io.streamlog.DiskFullException;
import io.streamlog.Io;
import io.streamlog.Position;
import io.streamlog.Progress;
import io.streamlog.StreamLog;
import io.streamlog.StreamStore;
import io.streamlog.StreamWriter;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import io.streamlog.Trim;
import io.streamlog.TrimMode;
import io.streamlog.faults.rig.Child;
import io.streamlog.faults.rig.Folders;
import io.streamlog.faults.rig.Jvm;
import io.streamlog.faults.rig.Ledger;
import io.streamlog.faults.rig.Rig;
import io.streamlog.faults.rig.Rounds;
import io.streamlog.faults.rig.SmallDisk;
import io.streamlog.faults.rig.Stores;
import io.streamlog.faults.rig.Writers;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A full btrfs, where even overwriting fails. Every JVM here has Chronicle's flags, so only the disk decides io=auto. */
@Tag(Writers.ONCE)
class CopyOnWriteDiskTest {
    private static final String STREAM = "orders";
    private static final String SETTINGS = "io=auto&segment-bytes=128KiB&min-free-bytes=0";
    private static final int SIZE = 5000;

    @RegisterExtension
    final Rig rig = new Rig();

    private final Random random = new Random(Rounds.SEED);
    private Ledger ledger = new Ledger();
    private SmallDisk disk;
    private Path data;

    @ParameterizedTest
    @EnumSource(names = {"BTRFS", "BTRFS_MIXED"})
    void aDiskThatFillsLosesNothingAndWritingResumes(SmallDisk.Kind kind) throws Exception {
        mount(kind);
        int fills = Rounds.of(2, 50);
        for (int round = 0; round < fills; round++) {
            String settings = "io=auto"
                    + pick("&min-free-bytes=0", "&min-free-bytes=0", "&min-free-bytes=256KiB")
                    + pick("&sync=always", "&sync-interval=10ms", "")
                    // Smaller than the disk, since a stream of one segment cannot free anything there.
                    + pick("&segment-bytes=64KiB", "&segment-bytes=1MiB", "&segment-bytes=256KiB");
            int largest = Integer.parseInt(pick("8000", "30000", "300000"));
            try {
                fill(kind, settings, largest, round % 2 == 0);
                // A mixed btrfs wants about 2 MiB free for a rename, which is more than a trim can free there.
                restartAndResume(kind, settings, largest, round % 2 == 0 && kind == SmallDisk.Kind.BTRFS);
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("Fill " + round + " with " + settings + ", below " + largest + ": " + e, e);
            }
            Folders.delete(data);
            disk.free();
            disk.commit();
            ledger = new Ledger();
        }
        Rounds.report("io=auto", fills + " fills of " + kind + ", " + (fills + 1) / 2 + " by the log");
    }

    @Test
    void aConsumerGoesOnWithAWarningAndItsPositionIsStoredOnceThereIsRoom() throws IOException {
        mount(SmallDisk.Kind.BTRFS);
        Child app = rig.app(Jvm.current(), SETTINGS, data);
        assertThat(app.ask("append orders 100")).isEqualTo("end 100");
        assertThat(app.ask("consume orders billing 10")).isEqualTo("offsets 0 to 9");
        assertThat(app.log()).containsPattern("io=file, since .* btrfs");
        StreamStore observer = open("");
        eventually().until(() -> Stores.flushedOffset(data, STREAM) == 100);
        disk.fill();

        assertThat(app.ask("consume orders billing 50")).isEqualTo("offsets 10 to 59");

        assertThat(app.ask("state orders billing")).isEqualTo("ACTIVE");
        eventually().untilAsserted(() -> assertThat(app.log()).containsPattern("WARN.*cannot store its position"));
        assertThat(Stores.positionOf(observer, STREAM, "billing")).isLessThan(60);
        disk.free();
        eventually().until(() -> Stores.positionOf(observer, STREAM, "billing") == 60);
        app.finish();
    }

    @Test
    void aKilledApplicationRestartsAndFreesTheDiskByConsuming() throws IOException {
        mount(SmallDisk.Kind.BTRFS);
        String settings = SETTINGS + "&delete-consumed=true";
        Child app = rig.app(Jvm.current(), settings + "&sync-interval=1h", data);
        assertThat(app.ask("state orders billing")).isEqualTo("ACTIVE");
        assertThat(app.ask("append orders 2000")).isEqualTo("end 2000");
        assertThat(app.ask("consume orders billing 10")).isEqualTo("offsets 0 to 9");
        disk.fill();
        assertThat(app.ask("consume orders billing 10")).isEqualTo("offsets 10 to 19");
        app.kill();
        disk.fill();

        Child restarted = rig.app(Jvm.current(), settings, data);

        assertThat(restarted.ask("append orders 1")).startsWith("DiskFullException");
        assertThat(restarted.ask("consume orders billing 1990"))
                .as("all since the last position that could be stored")
                .isEqualTo("offsets 10 to 1999");
        eventually().until(() -> restarted.ask("append orders 1").equals("end 2001"));
        assertThat(restarted.ask("verify orders")).isEqualTo("damage []");
        restarted.finish();
        assertThat(Stores.positionOf(open(""), STREAM, "billing")).isEqualTo(2000);
    }

    @Test
    void aBlockedSendGoesThroughOnceAConsumerHasMadeRoom() throws Exception {
        mount(SmallDisk.Kind.BTRFS);
        StreamLog log = open(SETTINGS + "&delete-consumed=true&on-disk-full=block&block-timeout=10m").stream(STREAM);
        Subscription subscription = log.subscribe(SubscriptionOptions.named("billing"));
        StreamWriter writer = log.writer();
        ledger.send(writer, 210, SIZE);
        disk.fill();
        FutureTask<Void> send = new FutureTask<>(() -> ledger.send(writer, 50, SIZE), null);
        Thread sender = new Thread(send);
        sender.start();
        eventually().until(() -> sender.getState() == Thread.State.TIMED_WAITING || send.isDone());
        assertThat(send).isNotDone();

        Stores.consume(subscription, 210);

        assertThat(send).succeedsWithin(PATIENCE);
        ledger.check(log, 260, 50);
    }

    /** Also under min-free-bytes, where the late count of free space would have it drop every segment. */
    @Test
    void dropOldestKeepsWritingAndDropsNoMoreThanItMust() throws IOException {
        mount(SmallDisk.Kind.BTRFS);
        for (String least : new String[] {"0", "512KiB"}) {
            try (StreamStore store =
                    Stores.open(SETTINGS + "&on-disk-full=drop-oldest&min-free-bytes=" + least, data)) {
                StreamLog log = store.stream(STREAM);
                StreamWriter writer = log.writer();
                for (int batch = 0; batch < 100; batch++) {
                    ledger.send(writer, 10, SIZE);
                    assertThat(log.nextOffset() - log.firstOffset())
                            .isGreaterThanOrEqualTo(Math.min(100, ledger.end()));
                }
                assertThat(log.firstOffset()).isPositive();
                ledger.check(log, ledger.end(), 100);
            }
        }
    }

    @Test
    void reclaimDeletesNoMoreThanItMustAndAMoveThenWorks() throws IOException {
        mount(SmallDisk.Kind.BTRFS);
        try (StreamStore app = Stores.open(SETTINGS, data)) {
            ledger.send(app.stream(STREAM).writer(), 400, SIZE);
        }
        Path roomy = rig.folder();
        StreamStore store = rig.closing(Stores.open(SETTINGS, data, roomy));
        store.stream(STREAM).registerConsumer("billing", Position.end());
        disk.fill();
        assertThatThrownBy(() -> store.admin().move(STREAM, roomy, Progress.NONE))
                .isInstanceOf(DiskFullException.class);
        assertThatThrownBy(() -> store.admin().seek(STREAM, "billing", Position.first()))
                .isInstanceOf(DiskFullException.class);
        ledger.checkAllIn(store.stream(STREAM));

        store.admin().reclaim(400_000);

        assertThat(data.toFile().getUsableSpace()).isBetween(400_000L, 700_000L);
        store.admin().move(STREAM, roomy, Progress.NONE);
        ledger.check(store.stream(STREAM), 400, 280);
    }

    @Test
    void insistingOnAMappingIsWarnedOf() throws IOException {
        mount(SmallDisk.Kind.BTRFS);
        Child app = rig.app(Jvm.current(), "io=mapped", data);

        assertThat(app.ask("append orders 1")).isEqualTo("end 1");

        assertThat(app.log()).containsPattern("WARN.*io=mapped.*btrfs.*io=auto");
        Writers.assertUsed(Io.MAPPED, data);
    }

    private void fill(SmallDisk.Kind kind, String settings, int largest, boolean byTheLog) throws Exception {
        try (StreamStore store = Stores.open(settings, data)) {
            StreamLog log = store.stream(STREAM);
            StreamWriter writer = log.writer();
            ledger.send(writer, 3, 100);
            Subscription subscription = log.subscribe(SubscriptionOptions.named("billing"));
            Stores.consume(subscription, 1);
            FutureTask<Void> rival = new FutureTask<>(() -> {
                disk.fill();
                return null;
            });
            if (byTheLog) {
                sendUntilFull(writer, largest);
            }
            new Thread(rival).start();
            sendUntilFull(writer, largest);
            rival.get();
            sendUntilFull(writer, 100);

            ledger.checkAllIn(log);
            Stores.consume(subscription, 1);
            tryToFlush(kind, writer::flush);
            tryToFlush(kind, store::close);
        }
        Writers.assertUsed(Io.FILE, data);
    }

    /**
     * Returns false if the fsync itself found no room, as happens now and then on a mixed btrfs. Every message must be found
     * all the same.
     */
    private static boolean tryToFlush(SmallDisk.Kind kind, Runnable flush) {
        try {
            flush.run();
            return true;
        } catch (DiskFullException | DiskFailedException e) {
            // The latter reports an earlier flush.
            if (kind != SmallDisk.Kind.BTRFS_MIXED || !e.getMessage().contains("No space left")) {
                throw e;
            }
            return false;
        }
    }

    private void restartAndResume(SmallDisk.Kind kind, String settings, int largest, boolean byTrimming)
            throws Exception {
        disk.fill();
        try (StreamStore store = Stores.open(settings, data)) {
            StreamLog log = store.stream(STREAM);
            AtomicReference<StreamWriter> opened = new AtomicReference<>();
            eventually("a recovery").until(() -> tryToFlush(kind, () -> opened.set(log.writer())));
            StreamWriter writer = opened.get();
            ledger.checkAllIn(log);
            Subscription subscription = log.subscribe(SubscriptionOptions.named("billing"));
            long resumed = subscription.status().position();
            assertThat(resumed).isBetween(1L, 2L);
            assertThat(Stores.consume(subscription, ledger.end() - resumed)).hasSize((int) (ledger.end() - resumed));
            sendUntilFull(writer, largest);
            assertThat(store.admin().verify(STREAM, Progress.NONE).damage()).isEmpty();
            ledger.checkAllIn(log);

            // The last segment can go only once the state has room, so a trim needs an older one.
            if (byTrimming && store.admin().describe(STREAM).segments().size() > 1) {
                store.admin().trim(STREAM, Trim.before(Position.end()), TrimMode.FORCE);
            } else {
                disk.free();
                // The log may have taken most of the disk.
                store.admin().reclaim(data.toFile().getTotalSpace(), TrimMode.FORCE);
            }
            eventually().ignoreException(DiskFullException.class).untilAsserted(() -> ledger.send(writer, 1, 1000));
            ledger.check(log, ledger.end(), 1);
            assertThat(store.admin().verify(STREAM, Progress.NONE).damage()).isEmpty();
        }
    }

    private void sendUntilFull(StreamWriter writer, int largest) {
        assertThatThrownBy(() -> {
                    while (true) {
                        ledger.send(writer, 1, random.nextInt(largest));
                    }
                })
                .isInstanceOf(DiskFullException.class)
                .hasMessageContaining("No space left");
    }

    private void mount(SmallDisk.Kind kind) throws IOException {
        disk = rig.disk(kind, kind == SmallDisk.Kind.BTRFS ? 4 : 6);
        data = disk.path().resolve("data");
    }

    private StreamStore open(String settings) {
        return rig.closing(Stores.open(settings, data));
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
