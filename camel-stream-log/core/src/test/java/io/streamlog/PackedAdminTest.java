package io.streamlog;

import static io.streamlog.Streams.dataFile;
import static io.streamlog.Streams.flipBit;
import static io.streamlog.Streams.offsets;
import static io.streamlog.Streams.range;
import static io.streamlog.Streams.segment;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The operator's commands on compressed and compacted streams, also when a rewrite overtakes them. */
class PackedAdminTest extends StoreFixture {
    private static final String SMALL = "segment-messages=5&sync-interval=1h";
    private static final String COMPACT = SMALL + "&compact=true&tombstone-age=1h";
    private static final String COMPRESS = "compress=true&sync-interval=1h";
    private static final int DEDUP_ENTRY_BYTES = 48;

    @TempDir
    Path elsewhere;

    private Path prices;
    private StreamStore store;
    private StreamLog log;

    @BeforeEach
    void nameFolder() {
        prices = directory.resolve("prices");
    }

    @Test
    void aCopyOfACompressedStreamIsAsSmallAndKeepsItsIds() throws IOException {
        start(COMPRESS);
        sendLarge(100);
        compact();
        send("a b");

        StreamInfo copy = copy(Position.first(), Position.end(), Progress.NONE);

        assertThat(partsOf(openCopy())).hasSize(102).isEqualTo(partsOf(log));
        assertThat(copy.bytes()).isLessThan(2 * store.admin().describe("prices").bytes());
        assertThat(isMarkedAsPacked(elsewhere)).isTrue();
    }

    @Test
    void aCopyOfPlainSegmentsIsLeftForTheFirstReleaseToRead() throws IOException {
        start(COMPRESS);
        send("a b");
        compact();
        send("c d");

        copy(Position.offset(2), Position.end(), Progress.NONE);

        assertThat(offsetsIn(openCopy())).containsExactly(2L, 3L);
        assertThat(isMarkedAsPacked(elsewhere)).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"0, 14", "1, 14", "0, 3", "1, 3", "4, 8", "9, 12", "10, 12", "11, 14"})
    void aCopyOfARangeKeepsItsHolesWhichAreNoGaps(long from, long until) {
        start(COMPACT);
        send("a a a b a c a d a e f -f");
        clock.advance(Duration.ofHours(2));
        compact();
        send("g g");
        assertThat(offsetsIn(log)).containsExactly(3L, 5L, 7L, 8L, 9L, 12L, 13L);

        StreamInfo copy = copy(Position.offset(from), Position.offset(until), Progress.NONE);

        assertThat(List.of(copy.firstOffset(), copy.nextOffset())).containsExactly(from, until);
        StreamStore copied = open(builder("", elsewhere));
        assertThat(offsetsIn(copied.stream("prices")))
                .isEqualTo(offsetsIn(log).stream()
                        .filter(offset -> offset >= from && offset < until)
                        .toList());
        assertThat(copied.admin().verify("prices", Progress.NONE).damage()).isEmpty();
        assertThat(copied.stream("prices").writer().append(Message.of("new")).offset())
                .isEqualTo(until);
    }

    @Test
    void aCopyGoesOnUntilItHasTheMessagesThatSupersededItsOwn() {
        start(COMPACT);
        send("a b c d e f");

        copy(Position.first(), Position.end(), once(() -> {
            send("b x");
            compact();
            send("y");
        }));

        assertThat(offsetsIn(openCopy())).containsExactly(0L, 2L, 3L, 4L, 5L, 6L, 7L);
    }

    @Test
    void aCopyThatHasMissedADeletionFails() {
        start(COMPACT + "&segment-bytes=1MiB");
        sendLarge(100);
        send("-key-0 a");
        AtomicBoolean done = new AtomicBoolean();

        assertThatThrownBy(() -> copy(Position.first(), Position.end(), (copied, total) -> {
                    if (copied > 0 && !done.getAndSet(true)) {
                        clock.advance(Duration.ofHours(2));
                        compact();
                    }
                }))
                .hasMessageContainingAll("tombstone-age", "copy it again");
        assertThat(elsewhere.resolve("prices")).doesNotExist();

        copy(Position.first(), Position.end(), Progress.NONE);
        assertThat(partsOf(openCopy())).hasSize(100).isEqualTo(partsOf(log));
    }

    @Test
    void aCopyRemembersTheIdsOfMessagesThatAreCompactedAwayMeanwhile() {
        start(COMPACT);
        List<SendResult> first = log.writer().sendBatch(List.of(withId("a", "1"), withId("a", "2")), null);

        copy(Position.first(), Position.end(), once(this::compact));

        StreamLog copy = openCopy();
        assertThat(offsetsIn(copy)).containsExactly(1L);
        assertThat(copy.writer().send(withId("a", "1"))).isEqualTo(Ids.duplicateOf(first.get(0)));
    }

    @Test
    void aCopyFollowsAStreamThatMovesMeanwhile(@TempDir Path second) {
        store = open(builder(COMPACT, directory, second));
        log = store.stream("prices");
        SendResult first = log.writer().send(withId("a", "1"));
        compact();
        Path other = Files.exists(prices) ? second : directory;

        copy(Position.first(), Position.end(), once(() -> store.admin().move("prices", other, Progress.NONE)));

        assertThat(openCopy().writer().send(withId("a", "1"))).isEqualTo(Ids.duplicateOf(first));
    }

    @Test
    void aBatchWithHolesKeepsOneIdWhenTheJournalIsRepaired() throws IOException {
        start(COMPACT);
        log.writer().sendBatch(messages("a b c"), "first");
        log.writer().sendBatch(messages("d e"), "second");
        send("b e");
        compact();
        closeStores();
        flipBit(prices.resolve("dedup/00000000000000000000"), DEDUP_ENTRY_BYTES / 2);
        start(COMPACT);

        store.admin().repair("prices", Progress.NONE);

        assertThat(Ids.spell(log.writer().sendBatch(messages("a b c"), "first")))
                .isEqualTo("0* 1* 2*");
        assertThat(Ids.spell(log.writer().sendBatch(messages("d e"), "second"))).isEqualTo("3* 4*");
    }

    @Test
    void aMoveCopiesAgainWhatAnotherProcessRewroteMeanwhile(@TempDir Path twin) {
        start(COMPACT);
        send("a a a a a a a a a a a b");
        closeStores();
        Streams.snapshot(prices, twin);
        open(builder("", twin)).admin().compact("prices", Progress.NONE);
        closeStores();
        StreamStore both = open(builder("", directory, elsewhere));

        both.admin().move("prices", elsewhere, (done, total) -> {
            if (done > 0 && Files.exists(segment(prices, 5))) {
                replaceFiles(twin.resolve("prices"));
            }
        });

        assertThat(offsetsIn(both.stream("prices"))).containsExactly(10L, 11L);
        assertThat(both.admin().verify("prices", Progress.NONE).damage()).isEmpty();
    }

    @Test
    void noRewriteStartsDuringAMove() {
        start(COMPACT);
        send("a a a a a a");
        StreamStore both = open(builder(COMPACT, directory, elsewhere));

        both.admin().move("prices", elsewhere, (done, total) -> {
            if (done > 0) {
                assertThatThrownBy(this::compact).isInstanceOf(StreamLockedException.class);
            }
        });

        assertThat(both.admin().compact("prices", Progress.NONE).removedMessages())
                .isEqualTo(5);
    }

    @Test
    void aPowerCutThatTookTheSegmentAfterAnUnfinishedMergeEndsTheStreamThere(@TempDir Path crashed) throws IOException {
        start(COMPACT);
        send("a a a a a a a a a a a b");
        Streams.snapshot(segment(prices, 10), elsewhere);
        compact();
        send("c d e f g h");
        Streams.snapshot(prices, crashed);
        Streams.snapshot(segment(elsewhere, 10), crashed.resolve("prices"));
        Streams.deleteTree(segment(crashed.resolve("prices"), 12));

        StreamLog recovered = open(builder(COMPACT, crashed)).stream("prices");

        assertThat(recovered.writer().append(Message.of("value").withKey("c")).offset())
                .isEqualTo(12);
        assertThat(offsetsIn(recovered)).containsExactly(10L, 11L, 12L);
    }

    @Test
    void aTrimTakesTheFoldersThatAnUnfinishedMergeLeft() {
        leaveAnUnfinishedMerge();

        TrimResult result = store.admin().trim("prices", Trim.before(Position.offset(12)));

        assertThat(List.of(result.firstOffset(), result.messages())).containsExactly(12L, 2L);
        assertThat(offsetsIn(log)).containsExactly(12L);
        assertThat(log.firstOffset()).isEqualTo(12);
    }

    @Test
    void reclaimingCountsWhatPackedSegmentsTake() {
        start(COMPRESS);
        sendLarge(100);
        compact();
        long bytes = store.admin().describe("prices").bytes();
        send("a");

        assertThat(store.admin().reclaim(Long.MAX_VALUE))
                .extracting(result -> List.of(result.messages(), result.bytes()))
                .containsExactly(List.of(100L, bytes));
        assertThat(bytes).isLessThan(100_000);
    }

    @ParameterizedTest
    @ValueSource(strings = {COMPACT, SMALL + "&compress=true"})
    void anInspectionThatARewriteOvertakesFindsNoDamageAndCountsEachMessageOnce(String settings) {
        start(settings);
        sendLarge(40);
        sendLarge(40);
        AtomicBoolean done = new AtomicBoolean();

        Inspection found = store.admin().verify("prices", (read, total) -> {
            if (read > 0 && !done.getAndSet(true)) {
                compact();
            }
        });

        assertThat(found.damage()).isEmpty();
        // Those that it had read before they were removed count too.
        assertThat(found.messages()).isBetween((long) offsetsIn(log).size(), 80L);
        assertThat(done).isTrue();
    }

    @Test
    void aRepairTurnsOneDamagedBlockIntoAGapAndKeepsTheHoles() throws IOException {
        start("compact=true&compress=true&sync-interval=1h");
        sendLarge(40);
        send("key-0 key-39");
        compact();
        List<List<Object>> before = partsOf(log);
        flipBit(dataFile(prices, 0), (int) Files.size(dataFile(prices, 0)) / 2);

        Inspection repaired = store.admin().repair("prices", Progress.NONE);

        Inspection.Damage damage = repaired.damage().get(0);
        long lost = damage.untilOffset() - damage.fromOffset();
        assertThat(lost).isBetween(1L, 7L);
        assertThat(repaired.setAside()).hasSize(1);
        assertThat(store.admin().verify("prices", Progress.NONE).damage()).isEmpty();
        List<StoredMessage> after = Streams.read(log, ReadOptions.from(Position.first()));
        assertThat(after.stream().map(PackedAdminTest::partsOf))
                .hasSize(40 - (int) lost)
                .isSubsetOf(before);
        assertThat(after.stream().filter(message -> message.skipped() > 0))
                .extracting(message -> List.of(message.offset(), message.skipped()))
                .containsExactly(List.of(damage.untilOffset(), lost));

        copy(Position.first(), Position.end(), Progress.NONE);
        assertThatThrownBy(() -> offsetsIn(openCopy())).isInstanceOf(GapException.class);
    }

    @Test
    void aRepairRestoresADamagedCopyOfTheHeaderAndLosesNothing() throws IOException {
        start(COMPACT);
        send("a a b");
        compact();
        flipBit(dataFile(prices, 0), 20);

        assertThat(store.admin().repair("prices", Progress.NONE).damage())
                .extracting(Inspection.Damage::problem)
                .containsExactly("a copy of the header or the index is damaged");

        assertThat(store.admin().verify("prices", Progress.NONE).damage()).isEmpty();
        assertThat(offsetsIn(log)).containsExactly(1L, 2L);
    }

    @Test
    void aRebuiltStateKeepsTheEndOfAHoleAndTheMarkOfPackedSegments() throws IOException {
        start(COMPACT);
        send("a b c d e f g -g");
        clock.advance(Duration.ofHours(2));
        compact();
        closeStores();
        Files.delete(prices.resolve("state"));
        start(COMPACT);

        store.admin().repair("prices", Progress.NONE);

        assertThat(isMarkedAsPacked(directory)).isTrue();
        send("h");
        assertThat(offsetsIn(log)).containsExactly(0L, 1L, 2L, 3L, 4L, 5L, 8L);
    }

    /** A backup of the files of a live stream can take each of them before or after its first rewrite. */
    @ParameterizedTest
    @ValueSource(strings = {"state", "state 00000000000000000000/summary"})
    @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void aStateFromBeforeTheFirstRewriteIsReportedAndRepaired(String olderFiles) throws IOException {
        start(COMPACT);
        send("a a a a a a a a a b");
        closeStores();
        Streams.snapshot(prices, elsewhere);
        start(COMPACT);
        compact();
        closeStores();
        for (String file : olderFiles.split(" ", -1)) {
            Files.copy(elsewhere.resolve("prices").resolve(file), prices.resolve(file), REPLACE_EXISTING);
        }
        start(COMPACT);

        assertThat(store.admin().verify("prices", Progress.NONE).damage())
                .extracting(Inspection.Damage::file)
                .containsExactly(prices.resolve("state"));
        store.admin().repair("prices", Progress.NONE);

        assertThat(isMarkedAsPacked(directory)).isTrue();
        assertThat(store.admin().verify("prices", Progress.NONE).damage()).isEmpty();
        assertThat(offsetsIn(log)).containsExactly(8L, 9L);
    }

    @Test
    void aStateThatIsLostTogetherWithAPackedHeaderIsMarkedAgain() throws IOException {
        start(COMPRESS);
        sendLarge(40);
        compact();
        send("a");
        List<List<Object>> before = partsOf(log);
        closeStores();
        flipBit(dataFile(prices, 0), 20);
        flipBit(dataFile(prices, 0), (int) Files.size(dataFile(prices, 0)) - 170);
        Files.delete(prices.resolve("state"));
        start(COMPRESS);

        store.admin().repair("prices", Progress.NONE);

        assertThat(partsOf(log)).isEqualTo(before);
        assertThat(isMarkedAsPacked(directory)).isTrue();
    }

    @Test
    void aResetOfTheTimeLowersPackedMessagesAndLetsTheirTombstonesAge() {
        start(COMPACT + "&compress=true");
        send("a");
        long now = clock.millis();
        clock.advance(Duration.ofDays(400));
        send("b b c -c");
        compact();
        List<String> ids = Streams.read(log, ReadOptions.from(Position.first())).stream()
                .map(StoredMessage::id)
                .toList();
        clock.advance(Duration.ofDays(-400).plusSeconds(1));

        assertThat(store.admin().resetTime("prices", Progress.NONE)).isEqualTo(2);

        List<StoredMessage> after = Streams.read(log, ReadOptions.from(Position.first()));
        assertThat(after).extracting(StoredMessage::timestamp).containsExactly(now, now + 1000, now + 1000);
        assertThat(after).extracting(StoredMessage::id).isEqualTo(ids);
        assertThat(store.admin().verify("prices", Progress.NONE).damage()).isEmpty();
        clock.advance(Duration.ofHours(2));
        compact();
        assertThat(offsetsIn(log)).containsExactly(0L, 2L);
    }

    @Test
    void aResetOfTheTimeLeavesADamagedPackedSegmentAsItIs() throws IOException {
        start(COMPRESS);
        clock.advance(Duration.ofDays(1));
        sendLarge(40);
        compact();
        flipBit(dataFile(prices, 0), (int) Files.size(dataFile(prices, 0)) / 2);
        byte[] damaged = Files.readAllBytes(dataFile(prices, 0));
        clock.advance(Duration.ofDays(-1));

        assertThatThrownBy(() -> store.admin().resetTime("prices", Progress.NONE))
                .isInstanceOf(CorruptStreamException.class)
                .hasMessageContaining("repair");

        assertThat(dataFile(prices, 0)).hasBinaryContent(damaged);
        assertThat(prices).isDirectoryNotContaining("glob:**/.new-*");
    }

    /** Offsets 0 to 11 are merged into one segment, whose second and third folder are still there. */
    private void leaveAnUnfinishedMerge() {
        start(COMPACT);
        send("a a a a a a a a a a a b");
        closeStores();
        Streams.snapshot(prices, elsewhere);
        start(COMPACT);
        compact();
        send("c");
        closeStores();
        for (long covered : List.of(5L, 10L)) {
            assertThat(segment(prices, covered)).doesNotExist();
            Streams.snapshot(segment(elsewhere.resolve("prices"), covered), prices);
        }
        start(COMPACT);
        assertThat(offsetsIn(log)).isEqualTo(range(10, 13));
    }

    private void replaceFiles(Path with) {
        try {
            for (long first : List.of(0L, 5L, 10L)) {
                Streams.deleteTree(segment(prices, first));
            }
            Streams.snapshot(segment(with, 0), prices);
            Files.write(prices.resolve("state"), Files.readAllBytes(with.resolve("state")));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void start(String settings) {
        store = open(settings);
        log = store.stream("prices");
    }

    private void compact() {
        store.admin().compact("prices", Progress.NONE);
    }

    private StreamInfo copy(Position start, Position until, Progress progress) {
        return store.admin().copy("prices", elsewhere, start, until, progress);
    }

    private StreamLog openCopy() {
        return open(builder("", elsewhere)).stream("prices");
    }

    private void send(String keys) {
        log.writer().append(messages(keys));
    }

    /** Sends 10 KB that compress well, for each of {@code key-0} and the following. */
    private void sendLarge(int keys) {
        StreamWriter writer = log.writer();
        for (int n = 0; n < keys; n++) {
            writer.append(Message.of(("price " + n % 10 + ", ").repeat(1100)).withKey("key-" + n));
        }
    }

    /** A key with a minus before it is deleted. */
    private static List<Message> messages(String keys) {
        return Stream.of(keys.split(" ", -1))
                .map(key -> key.startsWith("-")
                        ? Message.of(null).withKey(key.substring(1))
                        : Message.of("value").withKey(key))
                .toList();
    }

    private static Message withId(String key, String id) {
        return Message.of("value").withKey(key).withDedupId(id);
    }

    private static Progress once(Runnable action) {
        AtomicBoolean done = new AtomicBoolean();
        return (bytes, total) -> {
            if (!done.getAndSet(true)) {
                action.run();
            }
        };
    }

    private static List<StoredMessage> readWithoutGaps(StreamLog log) {
        return Streams.read(log, ReadOptions.from(Position.first()).withOnGap(OnLoss.STOP));
    }

    private static List<Long> offsetsIn(StreamLog log) {
        return offsets(readWithoutGaps(log));
    }

    private static List<List<Object>> partsOf(StreamLog log) {
        return readWithoutGaps(log).stream().map(PackedAdminTest::partsOf).toList();
    }

    private static List<Object> partsOf(StoredMessage message) {
        return Arrays.asList(message.id(), message.offset(), message.timestamp(), message.key(), message.body());
    }

    private static boolean isMarkedAsPacked(Path directory) throws IOException {
        return new StreamFolder("prices", directory.resolve("prices"))
                .readState()
                .packed();
    }
}
