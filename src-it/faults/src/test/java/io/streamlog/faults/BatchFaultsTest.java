package io.streamlog.faults;

import static io.streamlog.faults.child.Victim.STREAM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.DiskFullException;
import io.streamlog.Io;
import io.streamlog.Message;
import io.streamlog.Progress;
import io.streamlog.StreamFullException;
import io.streamlog.StreamLog;
import io.streamlog.StreamStore;
import io.streamlog.StreamWriter;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import io.streamlog.faults.child.BatchReader;
import io.streamlog.faults.child.BatchVictim;
import io.streamlog.faults.rig.BatchWatcher;
import io.streamlog.faults.rig.Batches;
import io.streamlog.faults.rig.Child;
import io.streamlog.faults.rig.FailingDisk;
import io.streamlog.faults.rig.Folders;
import io.streamlog.faults.rig.Jvm;
import io.streamlog.faults.rig.Ledger;
import io.streamlog.faults.rig.Payloads;
import io.streamlog.faults.rig.PowerCut;
import io.streamlog.faults.rig.Rig;
import io.streamlog.faults.rig.Rounds;
import io.streamlog.faults.rig.SmallDisk;
import io.streamlog.faults.rig.Stores;
import io.streamlog.faults.rig.Writers;
import io.streamlog.internal.disk.chronicle.QueueLayout;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.log.LogRecovery;
import io.streamlog.internal.disk.record.RecordView;
import io.streamlog.internal.disk.segment.RecordCursor;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.segment.SegmentHeader;
import io.streamlog.internal.disk.segment.SegmentSummary;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Atomic batches are stored whole or not at all, and no reader sees a part, in the writer's process or in another. */
class BatchFaultsTest {
    /** Some batches are larger than the first, and all lie among others in the second. */
    private static final List<String> SEGMENTS = List.of("segment-bytes=64KiB", "segment-bytes=1MiB");

    @RegisterExtension
    final Rig rig = new Rig();

    private final Random random = new Random(Rounds.SEED);
    private Ledger ledger = new Ledger();
    private Child otherProcess;
    private int senders;
    private long watched;

    private interface Work {
        void run(StreamLog log) throws Exception;
    }

    @Test
    void kills() throws Exception {
        Path home = rig.folder();
        int kills = Rounds.of(2, 200);
        int partial = 0;
        try (StreamStore store = Stores.open("", home);
                BatchWatcher watcher = new BatchWatcher(store, STREAM)) {
            for (int round = 0; round < kills; round++) {
                String settings = "max-bytes=4MiB&" + SEGMENTS.get(round % 3 == 1 ? 0 : 1)
                        + (random.nextInt(4) == 0 ? "&sync=always" : "&sync-interval=20ms");
                try (Child victim = Jvm.current().start(BatchVictim.class.getName(), round, settings, home)) {
                    for (int left = 1 + random.nextInt(100); left > 0; left--) {
                        acknowledge(victim.nextLine());
                    }
                    victim.kill().forEach(this::acknowledge);
                }
                partial += endsInPartialBatch(home) ? 1 : 0;
                check(store, ledger.end(), 1);
                watcher.check();
            }
            watched = watcher.finish();
        }
        assertThat(Folders.names(home.resolve(STREAM))).noneMatch(name -> name.startsWith("set-aside"));
        assertThat(partial).as("kills within a batch").isGreaterThanOrEqualTo(Rounds.of(0, 1));
        report(kills + " kills, " + partial + " of them within a batch");
    }

    @Test
    void powerCuts() throws Exception {
        SmallDisk disk = rig.disk(SmallDisk.Kind.EXT4, 12);
        int cuts = Rounds.of(3, 200);
        int partial = 0;
        for (int round = 0; round < cuts; round++) {
            boolean always = random.nextInt(3) == 0;
            String settings = "max-bytes=6MiB&" + SEGMENTS.get(random.nextInt(2))
                    + (always ? "&sync=always" : "&sync-interval=1h");
            AtomicLong flushed = new AtomicLong(ledger.end());
            AtomicLong promised = new AtomicLong();
            AtomicReference<PowerCut> cut = new AtomicReference<>();
            Disk.Observer power =
                    cutAfter(random.nextInt(Writers.CURRENT == Io.FILE ? 120 : 60), round, disk, taken -> {
                        promised.set(flushed.get());
                        cut.set(taken);
                    });
            watch(settings, disk.path(), log -> {
                StreamWriter writer = log.writer();
                Disk.observe(power);
                for (int sender = ++senders, number = 0; cut.get() == null; number++) {
                    ledger.sendBatch(writer, Batches.firstId(sender, number));
                    if (always || number % 8 == 7) {
                        if (!always) {
                            writer.flush();
                        }
                        flushed.set(ledger.end());
                    }
                }
                Disk.observe(null);
            });
            cut.get().restorePower();
            partial += endsInPartialBatch(disk.path()) ? 1 : 0;
            // Only reads, which leaves the recovery to the next round.
            watch("", disk.path(), log -> {});
            try (StreamStore store = Stores.open("", disk.path())) {
                check(store, promised.get(), 1);
            }
            for (String name : Folders.names(disk.path().resolve(STREAM))) {
                if (name.startsWith(LogRecovery.SET_ASIDE_PREFIX)) {
                    Folders.delete(disk.path().resolve(STREAM).resolve(name));
                }
            }
        }
        assertThat(partial).as("cuts within a batch").isGreaterThanOrEqualTo(Rounds.of(0, 1));
        report(cuts + " power cuts, " + partial + " of them within a batch");
    }

    @ParameterizedTest
    @MethodSource("disksToFill")
    void fullDisks(SmallDisk.Kind kind) throws Exception {
        SmallDisk disk = rig.disk(kind, 8);
        int fills = Rounds.of(1, 40);
        AtomicInteger refused = new AtomicInteger();
        for (int round = 0; round < fills; round++) {
            String settings = "min-free-bytes=0&max-bytes=2MiB&" + SEGMENTS.get((round + 1) % 2);
            watch(settings, disk.path(), log -> {
                StreamWriter writer = log.writer();
                int sender = ++senders;
                int number = 0;
                for (int left = 1 + random.nextInt(20); left > 0; left--) {
                    ledger.sendBatch(writer, Batches.firstId(sender, number++));
                }
                disk.fill();
                for (int until = refused.get() + 5; refused.get() < until; ) {
                    try {
                        ledger.sendBatch(writer, Batches.firstId(sender, number++));
                        // Or the stream could live for ever on what retention frees.
                        disk.fill();
                    } catch (DiskFullException e) {
                        refused.incrementAndGet();
                    }
                }
                disk.free();
                disk.commit();
                ledger.sendBatch(writer, Batches.firstId(sender, number));
            });
            try (StreamStore store = Stores.open("", disk.path())) {
                check(store, ledger.end(), 1);
            }
        }
        report(fills + " fills of " + kind + ", " + refused + " batches refused");
    }

    /** The check of the free space has passed by then, and the plain writer reserves nothing for a large batch. */
    @Test
    void aDiskThatFillsDuringALargeBatch() throws Exception {
        SmallDisk disk = rig.disk(SmallDisk.Kind.EXT4, 8);
        List<Message> large = Collections.nCopies(600, Payloads.of(Batches.firstId(9, 0, 200) + 1, 1000));
        for (int writesBefore : Writers.CURRENT == Io.FILE ? List.of(0, 1, 2) : List.of(0)) {
            watch("min-free-bytes=0&sync=always&segment-bytes=2MiB", disk.path(), log -> {
                StreamWriter writer = log.writer();
                int sender = ++senders;
                ledger.sendBatch(writer, Batches.firstId(sender, 0, 3));
                AtomicInteger writesLeft = new AtomicInteger(writesBefore);
                Disk.observe((step, path) -> {
                    boolean isData = path.endsWith(QueueLayout.DATA_FILE) || path.endsWith(QueueLayout.PRECREATED_FILE);
                    if (step == Disk.Step.WRITE && isData && writesLeft.getAndDecrement() == 0) {
                        disk.fill();
                        if (writesBefore == 2) {
                            // Only the free space reveals this error, and the batch gives back what it has taken.
                            throw new IOException("Auf dem Gerät ist kein Speicherplatz mehr verfügbar");
                        }
                    }
                });
                assertThatThrownBy(() -> writer.sendBatch(large, null))
                        .isInstanceOf(DiskFullException.class)
                        .hasMessageNotContaining("may have been stored");
                Disk.observe(null);
                assertThat(log.nextOffset()).isEqualTo(ledger.end());
                disk.free();
                ledger.sendBatch(writer, Batches.firstId(sender, 1, 200));
            });
            try (StreamStore store = Stores.open("", disk.path())) {
                check(store, ledger.end(), Long.MAX_VALUE);
            }
        }
    }

    @Tag(Writers.ONCE)
    @Test
    void dropOldestMakesRoomForABatchOnlyIfThatCanSucceed() throws IOException {
        SmallDisk disk = rig.disk(SmallDisk.Kind.TMPFS, 4);
        try (StreamStore store =
                Stores.open("on-disk-full=drop-oldest&min-free-bytes=0&segment-bytes=256KiB", disk.path())) {
            StreamLog log = store.stream(STREAM);
            ledger.send(log.writer(), 60, 50_000);
            Message large = Payloads.of(60, 500_000);

            assertThatThrownBy(() -> log.writer().sendBatch(Collections.nCopies(10, large), null))
                    .isInstanceOf(DiskFullException.class);
            // These would fit but for their framing.
            assertThatThrownBy(() ->
                            log.writer().sendBatch(Collections.nCopies(125_000, Message.of(new byte[2])), null))
                    .isInstanceOf(DiskFullException.class);
            ledger.checkAllIn(log);

            // Duplicates take no room, so four of these are stored.
            List<Message> repeating = IntStream.range(0, 10)
                    .mapToObj(i -> large.withDedupId("id " + i % 4))
                    .toList();
            log.writer().sendBatch(repeating, null);
            assertThat(log.nextOffset()).isEqualTo(64);
            assertThat(log.firstOffset()).isPositive();
        }
    }

    @Tag(Writers.ONCE)
    @Test
    void aQueueThatRejects() throws Exception {
        AtomicInteger refused = new AtomicInteger();
        List<Long> delivered = new ArrayList<>();
        int sends = Rounds.of(100, 2000);
        watch("max-messages=250&on-limit=reject&delete-consumed=true", rig.folder(), log -> {
            StreamWriter writer = log.writer();
            Subscription billing = log.subscribe(SubscriptionOptions.named("billing"));
            int sender = ++senders;
            for (int number = 0; number < sends; ) {
                try {
                    ledger.sendBatch(writer, Batches.firstId(sender, number));
                    number++;
                } catch (StreamFullException e) {
                    refused.incrementAndGet();
                    long waiting = ledger.end() - delivered.size();
                    Stores.consume(billing, Math.min(waiting, 1 + random.nextInt(60)))
                            .forEach(message -> delivered.add(Payloads.idOf(message)));
                }
            }
            Stores.consume(billing, ledger.end() - delivered.size())
                    .forEach(message -> delivered.add(Payloads.idOf(message)));
            assertThat(log.nextOffset()).isEqualTo(delivered.size());
        });

        Batches.assertWhole(delivered);
        assertThat(delivered).isSorted().filteredOn(Batches::isFirst).hasSize(sends);
        assertThat(refused).hasPositiveValue();
        report(sends + " batches sent again after each of " + refused + " rejections");
    }

    @Test
    void failingSteps() throws Exception {
        Path home = rig.folder().resolve("case");
        int failed = 0;
        for (FailingDisk.Case planned :
                Rounds.sample(failOneStep(home, FailingDisk.Case.NONE).cases(), 16)) {
            failed += failOneStep(home, planned).hasFailed() ? 1 : 0;
        }
        assertThat(failed).isPositive();
        report(failed + " failed steps");
    }

    /** Only btrfs can refuse a write to reserved blocks, and a mapping is unsafe there. */
    private static List<SmallDisk.Kind> disksToFill() {
        return Writers.CURRENT == Io.FILE
                ? List.of(SmallDisk.Kind.BTRFS, SmallDisk.Kind.EXT4).subList(0, Rounds.of(1, 2))
                : List.of(SmallDisk.Kind.EXT4);
    }

    private FailingDisk failOneStep(Path home, FailingDisk.Case planned) throws Exception {
        Folders.delete(home);
        ledger = new Ledger();
        String settings = "segment-bytes=64KiB&segment-messages=12&sync=always";
        AtomicReference<FailingDisk> failing = new AtomicReference<>();
        try {
            watch(settings, home, log -> {
                StreamWriter writer = log.writer();
                int[] sizes = {3, 6, 20, 2, 200, 4};
                try (FailingDisk disk = FailingDisk.at(planned)) {
                    failing.set(disk);
                    for (int number = 0; number < sizes.length; number++) {
                        long id = Batches.firstId(1, number, sizes[number]);
                        disk.attemptDurably(() -> ledger.sendBatch(writer, id));
                    }
                }
                ledger.sendBatch(writer, Batches.firstId(2, 0, 30));
            });
            try (StreamStore store = Stores.open(settings, home)) {
                check(store, ledger.end(), Long.MAX_VALUE);
            }
        } catch (AssertionError | RuntimeException e) {
            throw new AssertionError(failing + ": " + e, e);
        }
        return failing.get();
    }

    /** Does work on the stream while this process and another watch it. */
    private void watch(String settings, Path home, Work work) throws Exception {
        if (otherProcess == null) {
            otherProcess = rig.start(Jvm.current(), BatchReader.class);
        }
        try (StreamStore store = Stores.open(settings, home);
                BatchWatcher watcher = new BatchWatcher(store, STREAM)) {
            otherProcess.ask(home.toString());
            work.run(store.stream(STREAM));
            watched += Math.min(watcher.finish(), Long.parseLong(otherProcess.ask("finish")));
        }
    }

    private void check(StreamStore store, long leastEnd, long leastKept) {
        Batches.assertWhole(
                ledger.check(store.stream(STREAM), leastEnd, leastKept).values());
        assertThat(store.admin().verify(STREAM, Progress.NONE).damage()).isEmpty();
    }

    private void acknowledge(String line) {
        String[] offsetAndId = line.split(" ", -1);
        ledger.acknowledgeBatch(Long.parseLong(offsetAndId[0]), Long.parseLong(offsetAndId[1]));
    }

    private Disk.Observer cutAfter(int steps, int round, SmallDisk disk, Consumer<PowerCut> onCut) {
        AtomicInteger stepsLeft = new AtomicInteger(steps);
        return (step, path) -> {
            // Holds up the other threads' steps during the cut.
            synchronized (stepsLeft) {
                if (stepsLeft.getAndDecrement() == 0) {
                    onCut.accept(PowerCut.inRound(round, disk, random));
                }
            }
        };
    }

    /** Looks beneath the library's readers, to show that the faults really do fall within batches. */
    private static boolean endsInPartialBatch(Path home) throws IOException {
        boolean partial = false;
        for (SegmentFolder segment : SegmentFolder.list(home.resolve(STREAM))) {
            SegmentHeader header = segment.header(SegmentSummary.read(segment));
            if (header != null && segment.hasData()) {
                RecordCursor cursor = new RecordCursor(segment, header.salt());
                boolean hasNext = false;
                for (RecordView record = cursor.next(); record != null; record = cursor.next()) {
                    hasNext = record.hasNext();
                }
                partial |= hasNext;
            }
        }
        return partial;
    }

    private void report(String result) {
        assertThat(watched).as("batches that the watchers saw").isPositive();
        Rounds.report("atomic batches, " + result + "; " + watched + " batches watched");
    }
}
