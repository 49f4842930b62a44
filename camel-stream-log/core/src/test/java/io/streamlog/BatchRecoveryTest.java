package io.streamlog;

import static io.streamlog.Streams.append;
import static io.streamlog.Streams.bodies;
import static io.streamlog.Streams.bodiesOf;
import static io.streamlog.Streams.offsets;
import static io.streamlog.Streams.range;
import static io.streamlog.Streams.read;
import static io.streamlog.Streams.snapshot;
import static io.streamlog.Streams.walk;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.tuple;

import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.segment.SegmentHeader;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import io.streamlog.internal.disk.segment.SegmentSummary;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Atomic batches that are incomplete or damaged. A stream's copy is read as another process would read it. */
class BatchRecoveryTest extends BatchFixture {
    private static final String NO_FLUSHES = "sync-interval=1h";

    /** The last batch holds the offsets from here up to the end. */
    private static final int START = 25;

    private static final int END = 425;

    @TempDir
    Path elsewhere;

    private Path copy;

    @BeforeEach
    void nameTheCopy() {
        copy = elsewhere.resolve("orders");
    }

    @AfterEach
    void mendTheDisk() {
        Disk.observe(null);
    }

    @ParameterizedTest
    @ValueSource(ints = {START, START + 1, 200, END - 1})
    void aBatchThatAKillCutShortIsNeverSeenAndIsDroppedQuietly(int cut) throws IOException {
        StreamStore store = killAfterUnflushedBatches();
        cutAt(copy, cut);

        assertEndsAt(store, START);

        assertRecovers(store);
        assertThat(walk(copy)).noneMatch(path -> path.toString().contains("set-aside"));
    }

    @ParameterizedTest
    @ValueSource(ints = {START, START + 1, 200, END - 2})
    void aBatchInWhichAPowerCutLeftAHoleIsNeverSeen(int hole) throws IOException {
        StreamStore store = killAfterUnflushedBatches();
        flip(copy, hole);

        assertEndsAt(store, START);

        assertRecovers(store);
        assertThat(logs.warnings()).contains("ends at offset " + START, "set-aside-");
    }

    /** A full copy-on-write disk can keep a recovery from changing the segment's files, which are put back here. */
    @Test
    void aSummaryThatARecoveryLeftStaleDoesNotVouchForABatchWithAHole() throws IOException {
        StreamLog live = open(NO_FLUSHES).stream("orders");
        sendBatches(live);
        snapshot(directory.resolve("orders"), elsewhere);
        closeStores();
        flip(copy, 200);
        SegmentFolder segment = new StreamFolder("orders", copy).segmentAt(0);
        byte[] data = Files.readAllBytes(segment.dataFile());
        SegmentHeader header = SegmentSummary.read(segment).header();
        List<Message> later = Collections.nCopies(END, Message.of("new"));
        open(builder("", elsewhere)).stream("orders").writer().sendBatch(later, null);
        closeStores();
        Files.write(segment.dataFile(), data);
        SegmentSummary.sealed(header, new SegmentMetadata(0, END, END, 0, 0, data.length))
                .write(segment);

        assertThat(bodies(open(builder("", elsewhere)).stream("orders"), Position.first()))
                .hasSize(START + END)
                .startsWith(bodiesOf(0, START).toArray())
                .endsWith(Collections.nCopies(END, "new").toArray());
    }

    @Test
    void aConsumerThatWasWithinABatchWhichAPowerCutUndidResumesAtTheFirstNewMessage() throws Exception {
        StreamLog live = open(NO_FLUSHES).stream("orders");
        sendBatches(live);
        Subscription billing = live.subscribe(SubscriptionOptions.named("billing"));
        for (int offset = 0; offset < 100; offset++) {
            take(billing).ack();
        }
        snapshot(directory.resolve("orders"), elsewhere);
        closeStores();
        flip(copy, 200);
        StreamLog log = open(builder("", elsewhere)).stream("orders");
        billing = log.subscribe(SubscriptionOptions.named("billing"));
        assertThat(drain(billing)).isEmpty();

        sendBatch(log, 300);

        assertThat(drain(billing)).isEqualTo(range(START, START + 300));
        assertThat(logs.warnings()).contains("resumes at " + START);
    }

    @Test
    void aWholeBatchIsReadFromAnyOffsetBeforeItIsFlushedAndSurvivesTheRecovery() {
        StreamStore store = killAfterUnflushedBatches();

        for (int offset = 0; offset <= END; offset += offset < 70 ? 1 : 71) {
            // A new store each time, which has yet to find the batch whole.
            try (StreamStore reader = builder("", elsewhere).open()) {
                assertThat(bodies(reader.stream("orders"), Position.offset(offset)))
                        .isEqualTo(bodiesOf(offset, END));
            }
        }
        assertEndsAt(store, END);
        append(store.stream("orders"), 1);
        assertSound(store, END + 1);
    }

    /** A record that has been checked is spoilt afterwards, which only a second check would notice. */
    @Test
    void neitherPollsNorSeeksCheckABatchTwice() throws IOException {
        StreamLog log = killAfterUnflushedBatches().stream("orders");
        flip(copy, END - 1);
        try (StreamReader reader = log.read(Position.offset(START))) {
            assertThat(reader.next()).isNull();
            flip(copy, 300);
            flip(copy, END - 1);

            assertThat(reader.next().offset()).isEqualTo(START);
        }
        try (StreamReader reader = log.read(Position.offset(100))) {
            assertThat(reader.next().offset()).isEqualTo(100);
        }
        assertThat(log.nextOffset()).isEqualTo(END);
    }

    @Test
    void aRepairOfALostStateLeavesOutABatchThatLacksItsEnd() throws IOException {
        StreamStore store = killAfterUnflushedBatches();
        cutAt(copy, 200);
        Files.write(copy.resolve("state"), new byte[8192]);

        store.admin().repair("orders", Progress.NONE);

        assertEndsAt(store, START);
        assertRecovers(store);
    }

    @Test
    void aCopyAMoveAndATimeResetLeaveAPartialBatchUnseen(@TempDir Path backup, @TempDir Path target)
            throws IOException {
        killAfterUnflushedBatches().close();
        cutAt(copy, 200);
        clock.advance(Duration.ofDays(-1));
        StreamStore store = open(builder("", elsewhere, target));

        assertThat(store.admin()
                        .copy("orders", backup, Position.first(), Position.end(), Progress.NONE)
                        .nextOffset())
                .isEqualTo(START);
        assertThat(store.admin().resetTime("orders", Progress.NONE)).isEqualTo(START);
        store.admin().move("orders", target, Progress.NONE);

        assertEndsAt(store, START);
        assertRecovers(store);
    }

    /**
     * If the disk stays full, as one that copies on write, the first records remain in the file, under offsets that are reused. A
     * small batch takes three writes: zeros, its leading records and the last. The large one takes twelve, of which the last
     * two are the zeros behind its leading records, and the last record.
     */
    @ParameterizedTest
    @CsvSource({
        "7, 1, false",
        "7, 2, false",
        "7, 2, true",
        "2000, 0, false",
        "2000, 1, true",
        "2000, 3, false",
        "2000, 6, true",
        "2000, 10, false",
        "2000, 11, false",
        "2000, 11, true"
    })
    void aBatchThatAFullDiskStopsHalfwayIsRefusedAndNeverSeen(int bodyBytes, int writes, boolean staysFull) {
        StreamStore store = open(NO_FLUSHES + "&io=file");
        StreamLog log = store.stream("orders");
        append(log, START);
        List<Message> refused = new ArrayList<>();
        messages(START, END).forEach(message -> refused.add(Message.of("x".repeat(bodyBytes))));
        AtomicInteger writesLeft = new AtomicInteger(writes);
        Disk.observe((step, path) -> {
            int left = step == Disk.Step.WRITE ? writesLeft.getAndDecrement() : writesLeft.get();
            if (step == Disk.Step.WRITE ? left == 0 || (staysFull && left < 0) : staysFull && left < 0) {
                throw new IOException("No space left on device");
            }
        });
        try (StreamReader follower = log.read(Position.offset(START))) {
            assertThatThrownBy(() -> log.writer().sendBatch(refused, null))
                    .isInstanceOf(DiskFullException.class)
                    .hasMessageNotContaining("may have been stored");
            Disk.observe(null);
            assertThat(follower.next()).isNull();
            assertEndsAt(store, START);

            clock.advance(Duration.ofSeconds(1));
            sendBatch(log, END - START);

            assertThat(follower.next().body()).isEqualTo("message " + START);
        }
        log.writer().flush();
        snapshot(directory.resolve("orders"), elsewhere);
        Instant second = clock.instant();
        for (StreamStore each : List.of(store, open(builder("", elsewhere)))) {
            assertThat(segmentStarts(each)).containsExactly(0L, (long) START);
            assertEndsAt(each, END);
            assertThat(bodies(each.stream("orders"), Position.timestamp(second)))
                    .isEqualTo(bodiesOf(START, END));
        }
        assertEndsAt(restart(""), END);
    }

    /** The file's index of indexes then points to indexes that were cut off with the batch. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBatchOfSeveralIndexesCanBeRefusedAtEachOfItsWrites(boolean staysFull) {
        StreamStore store = open(NO_FLUSHES + "&io=file");
        int refusals = 0;
        for (; ; refusals++) {
            StreamLog log = store.stream("orders-" + refusals);
            append(log, START);
            AtomicInteger writesLeft = new AtomicInteger(refusals);
            Disk.observe((step, path) -> {
                boolean fills = step == Disk.Step.WRITE && writesLeft.getAndDecrement() == 0;
                if (fills || (staysFull && writesLeft.get() < 0)) {
                    throw new IOException("No space left on device");
                }
            });
            Throwable refusal = catchThrowable(() -> sendBatch(log, 8300));
            Disk.observe(null);
            if (refusal == null) {
                break;
            }
            assertThat(refusal).isInstanceOf(DiskFullException.class).hasMessageNotContaining("may have been stored");
            append(log, 2);
            assertThat(bodies(log, Position.offset(START - 1))).isEqualTo(bodiesOf(START - 1, START + 2));
            assertThat(store.admin().verify("orders-" + refusals, Progress.NONE).damage())
                    .isEmpty();
        }
        assertThat(refusals).isGreaterThan(10);
    }

    /** The zeros behind a large batch extend the file too, and a power cut can take them alone. */
    @Test
    void aWholeBatchAtTheVeryEndOfItsFileIsKept() throws IOException {
        killAfterUnflushedBatches().close();
        Path file = Streams.dataFile(copy, 0);
        String last = "message " + (END - 1);
        int end = Files.readString(file, ISO_8859_1).indexOf(last) + last.length();
        try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
            out.setLength((end + 3L) / 4 * 4);
        }

        StreamStore store = open(builder("", elsewhere));
        append(store.stream("orders"), 1);

        assertEndsAt(store, END + 1);
        assertSound(store, END + 1);
    }

    /** The free space does not show a quota, so only a write meets it. */
    @Test
    void aLargeBatchThatAQuotaKeepsRefusingDoesNotGiveEachOtherSendASegment() {
        StreamStore store = open(NO_FLUSHES + "&io=file");
        StreamLog log = store.stream("orders");
        List<Message> large = Collections.nCopies(600, Message.of(new byte[1000]));
        for (int i = 0; i < 10; i++) {
            append(log, 1);
            List<Long> starts = segmentStarts(store);
            Path newest = Streams.dataFile(directory.resolve("orders"), starts.get(starts.size() - 1));
            Disk.observe((step, path) -> {
                if (step == Disk.Step.WRITE && Files.size(newest) > 200_000) {
                    throw new IOException("Disk quota exceeded");
                }
            });
            assertThatThrownBy(() -> log.writer().sendBatch(large, null)).isInstanceOf(DiskFullException.class);
            Disk.observe(null);
        }
        log.writer().sendBatch(large, null);

        assertThat(segmentStarts(store)).containsExactly(0L, 1L);
        assertSound(store, 610);
    }

    @ParameterizedTest
    @ValueSource(ints = {START, 200, END - 1})
    void damageToASealedBatchIsReportedWhereItLies(int damaged) throws IOException {
        StreamLog log = open("segment-messages=" + END).stream("orders");
        sendBatches(log);
        sendBatch(log, 2);
        flip(directory.resolve("orders"), damaged);
        List<Long> intact = new ArrayList<>(range(0, END + 2));
        intact.remove(damaged);

        assertThatThrownBy(() -> read(log, ReadOptions.from(Position.first())))
                .isInstanceOf(CorruptStreamException.class)
                .hasMessageContaining("offset " + damaged);
        assertThat(offsets(read(log, ReadOptions.from(Position.first()).withOnCorruption(OnLoss.SKIP))))
                .isEqualTo(intact);
    }

    @ParameterizedTest
    @ValueSource(ints = {START, 200, END - 1})
    void damageToAFlushedBatchIsReportedWhereItLiesAndARepairKeepsTheRest(int damaged) throws IOException {
        sendBatches(open("").stream("orders"));
        closeStores();
        flip(directory.resolve("orders"), damaged);
        StreamStore store = open("");
        StreamLog log = store.stream("orders");
        List<Long> intact = new ArrayList<>(range(0, END));
        intact.remove(damaged);

        try (StreamReader reader = log.read(Position.first())) {
            for (int offset = 0; offset < damaged; offset++) {
                assertThat(reader.next().offset()).isEqualTo(offset);
            }
            assertThatThrownBy(reader::next).isInstanceOf(CorruptStreamException.class);
        }
        assertThat(offsets(read(log, ReadOptions.from(Position.first()).withOnCorruption(OnLoss.SKIP))))
                .isEqualTo(intact);
        assertThat(store.admin().repair("orders", Progress.NONE).damage())
                .extracting(Inspection.Damage::fromOffset, Inspection.Damage::untilOffset, Inspection.Damage::problem)
                .containsExactly(tuple(
                        (long) damaged,
                        damaged + 1L,
                        "records are damaged or missing, which leaves an atomic batch incomplete"));

        sendBatch(log, 2);
        intact.addAll(range(END, END + 2));
        assertThat(offsets(read(log, ReadOptions.from(Position.first())))).isEqualTo(intact);
        assertSound(store, END + 1);
    }

    @Test
    void damageBetweenBatchesIsNotBlamedOnThem() throws IOException {
        StreamLog log = open("").stream("orders");
        sendBatch(log, 2);
        append(log, 1);
        sendBatch(log, 2);
        closeStores();
        flip(directory.resolve("orders"), 2);

        assertThat(open("").admin().verify("orders", Progress.NONE).damage())
                .extracting(Inspection.Damage::problem)
                .containsExactly("records are damaged or missing");
    }

    @Test
    void aRecoveryKeepsAFlushedBatchWhoseLastRecordIsDamaged() throws IOException {
        StreamLog live = open(NO_FLUSHES).stream("orders");
        sendBatches(live);
        closeStores();
        open(NO_FLUSHES).stream("orders").writer();
        snapshot(directory.resolve("orders"), elsewhere);
        flip(copy, END - 1);
        StreamLog log = open(builder("", elsewhere)).stream("orders");

        assertThat(sendBatch(log, 2).get(0).offset()).isEqualTo(END);

        assertThat(read(log, ReadOptions.from(Position.first()).withOnCorruption(OnLoss.SKIP)))
                .hasSize(END + 1);
    }

    @Test
    void aCopyCanStartAndEndWithinABatch() {
        StreamStore store = open("segment-messages=50");
        sendBatches(store.stream("orders"));

        store.admin().copy("orders", elsewhere, Position.offset(100), Position.offset(300), Progress.NONE);

        StreamStore backup = open(builder("", elsewhere));
        append(backup.stream("orders"), 1);
        assertThat(bodies(backup.stream("orders"), Position.first())).isEqualTo(bodiesOf(100, 301));
        assertSound(backup, 201);
    }

    @Test
    void aTimeResetKeepsAnUnflushedBatchAtomic() throws IOException {
        StreamStore store = killAfterUnflushedBatches();
        clock.advance(Duration.ofDays(-1));

        assertThat(store.admin().resetTime("orders", Progress.NONE)).isEqualTo(END);

        assertEndsAt(store, END);
        cutAt(copy, 200);
        assertEndsAt(open(builder("", elsewhere)), START);
    }

    private void sendBatches(StreamLog log) {
        append(log, 3);
        sendBatch(log, 2);
        sendBatch(log, START - 5);
        clock.advance(Duration.ofSeconds(1));
        sendBatch(log, END - START);
    }

    private StreamStore killAfterUnflushedBatches() {
        sendBatches(open(NO_FLUSHES).stream("orders"));
        snapshot(directory.resolve("orders"), elsewhere);
        closeStores();
        return open(builder("", elsewhere));
    }

    /** Asks in every way there is. */
    private void assertEndsAt(StreamStore store, long end) {
        StreamLog log = store.stream("orders");
        assertThat(bodies(log, Position.first())).isEqualTo(bodiesOf(0, end));
        assertThat(log.nextOffset()).isEqualTo(end);
        assertThat(bodies(log, Position.last())).isEqualTo(bodiesOf(end - 1, end));
        assertThat(bodies(log, Position.last(3))).isEqualTo(bodiesOf(end - 3, end));
        assertThat(read(log, ReadOptions.from(Position.first()).withUntil(Position.end())))
                .hasSize((int) end);
        for (long offset : new long[] {START, START + 1, 199, 201, 300, END - 1}) {
            assertThat(bodies(log, Position.offset(offset))).isEqualTo(bodiesOf(offset, end));
        }
        Position future = Position.timestamp(clock.instant().plusSeconds(1));
        log.registerConsumer("timed", Position.first());
        assertThat(store.admin().seek("orders", "timed", future)).isEqualTo(end);
        store.admin().seek("orders", "timed", Position.first());
        StreamInfo info = store.admin().describe("orders");
        assertThat(List.of(
                        info.nextOffset(),
                        info.messages(),
                        info.consumers().get(0).lag()))
                .containsOnly(end);
        assertSound(store, end);
    }

    private void assertRecovers(StreamStore store) {
        StreamLog log = store.stream("orders");
        try (StreamReader waiting = log.read(Position.offset(START))) {
            assertThat(waiting.next()).isNull();

            log.writer().sendBatch(List.of(Message.of("new"), Message.of("newer")), null);

            assertThat(waiting.next().body()).isEqualTo("new");
        }
        assertThat(bodies(log, Position.offset(START - 1))).containsExactly("message " + (START - 1), "new", "newer");
        assertSound(store, START + 2);
    }
}
