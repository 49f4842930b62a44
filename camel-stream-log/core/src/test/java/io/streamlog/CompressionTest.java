package io.streamlog;

import static io.streamlog.Streams.dataFile;
import static io.streamlog.Streams.deleteTree;
import static io.streamlog.Streams.diskUsage;
import static io.streamlog.Streams.eventually;
import static io.streamlog.Streams.fingerprint;
import static io.streamlog.Streams.segment;
import static io.streamlog.Streams.settings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.internal.disk.fs.FileLocks;
import io.streamlog.internal.disk.log.LocalLog;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CompressionTest extends RewriteFixture {
    @Test
    void sealedSegmentsShrinkInTheBackgroundAndReadAsBefore() throws Exception {
        StreamStore store = open(COMPRESS);
        send(store, 350);
        List<String> before = contents(store);
        List<StreamInfo.Segment> plain = store.admin().describe("clicks").segments();
        long plainBytes =
                plain.stream().limit(3).mapToLong(StreamInfo.Segment::bytes).sum();
        assertThat(rewrites(store)).isEqualTo(new RewriteInfo(0, 0, 0, plainBytes));

        catchUp(store);

        assertThat(contents(store)).isEqualTo(before);
        RewriteInfo done = rewrites(store);
        assertThat(done.segments()).isEqualTo(3);
        assertThat(done.originalBytes()).isEqualTo(plainBytes);
        assertThat(done.bytes()).isLessThan(plainBytes / 4);
        assertThat(store.admin().describe("clicks").segments()).last().isEqualTo(plain.get(3));
        assertThat(hiddenFiles()).isEmpty();
        assertThat(Descriptors.below(folder())).noneMatch(file -> file.contains("(deleted)"));

        store = restart("");
        assertThat(rewrites(store)).isEqualTo(done);
        assertThat(contents(store)).isEqualTo(before);
        assertThat(logs.warnings()).isEmpty();
    }

    @Test
    void aStreamWithoutTheOptionsGetsNoThreadAndNoFeatureBit() throws IOException {
        StreamStore store = open(PLAIN);
        send(store, 250);
        awaitFlushOf(250);

        runTimersForASecond();

        assertThat(isRewriterRunning()).isFalse();
        assertThat(rewrites(store)).isEqualTo(new RewriteInfo(0, 0, 0, 0));
        assertThat(stream().readState().packed()).isFalse();
    }

    @Test
    void theOptionCanBeTurnedOnAndOffWhileTheStreamIsWritten() throws IOException {
        StreamStore store = open(PLAIN);
        send(store, 200);
        List<String> before = contents(store);

        StreamLog.Statement compress = store.stream("clicks").configure(settings("compress=true"), "the test");
        catchUp(store);
        compress.close();
        store.stream("clicks").configure(settings("compress=false"), "the test");
        send(store, 200);
        awaitFlushOf(400);
        runTimersForASecond();
        awaitRewriter();

        assertThat(rewrites(store).segments()).isEqualTo(2);
        assertThat(rewrites(store).backlogBytes()).isZero();
        store = restart(PLAIN);
        send(store, 1);
        assertThat(contents(store)).hasSize(401).startsWith(before.toArray(String[]::new));
        assertThat(stream().readState().packed()).isTrue();
    }

    @Test
    void nothingIsRewrittenBeforeItIsFlushedOrWhileRetentionIsDeferred() throws IOException {
        StreamStore store = open("segment-messages=100&compress=true&sync-interval=1h");
        send(store, 100);
        runTimersForASecond();
        awaitRewriter();
        assertThat(rewrites(store).segments()).isZero();

        closeStores();
        store = open(builder(COMPRESS, directory).deferRetention());
        send(store, 1);
        runTimersForASecond();
        awaitRewriter();
        assertThat(rewrites(store).segments()).isZero();
        assertThat(stream().readState().packed()).isFalse();

        store.applyRetention();
        catchUp(store);
    }

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "runs du")
    void maxBytesCountsWhatTheSegmentsThenTakeAndBoundsTheDiskUsage() throws Exception {
        StreamStore store = open("max-bytes=256KiB&segment-bytes=128KiB&compress=true&sync-interval=10ms");
        long plainBytes = 0;
        while (store.stream("clicks").firstOffset() == 0) {
            send(store, 200);
            plainBytes += 200L * click(0).length();
            assertThat(diskUsage(folder())).isLessThan((256 + 2 * 128) << 10);
            catchUp(store);
        }

        assertThat(plainBytes).isGreaterThan(4 * (256 << 10));
    }

    @Test
    void aCompressedSegmentExpiresWhenItsMessagesDo() {
        StreamStore store = open(COMPRESS + "&max-age=1h");
        send(store, 100);
        clock.advance(Duration.ofMinutes(59));
        catchUp(store);
        send(store, 1);
        assertThat(store.stream("clicks").firstOffset()).isZero();

        clock.advance(Duration.ofMinutes(2));
        runTimersForASecond();

        assertThat(store.stream("clicks").firstOffset()).isEqualTo(100);
    }

    @Test
    void whatCannotShrinkIsRewrittenOnceAndDoesNotGrow() {
        StreamStore store = open(COMPRESS);
        Random random = new Random(1);
        for (int i = 0; i < 100; i++) {
            byte[] noise = new byte[2000];
            random.nextBytes(noise);
            store.stream("clicks").writer().append(Message.of(noise));
        }

        catchUp(store);

        assertThat(rewrites(store).bytes()).isLessThanOrEqualTo(rewrites(store).originalBytes());
        assertThat(store.admin().compact("clicks", Progress.NONE).segments()).isZero();
    }

    @Test
    void sendsAndTheTimerGoOnWhileTheRewriterIsBehind() throws IOException {
        StreamStore store = open(COMPRESS);
        send(store, 100);
        holdRewriter();
        long backlog = rewrites(store).backlogBytes();

        send(store, 200);
        awaitFlushOf(300);
        runTimersForASecond();

        assertThat(rewrites(store).backlogBytes()).isEqualTo(3 * backlog);
        resume();
        assertThat(rewrites(store).backlogBytes()).isZero();
    }

    @Test
    void closingWaitsForNoRewriteAndNothingChangesAfterIt() throws IOException {
        StreamStore store = open(COMPRESS);
        send(store, 100);
        holdRewriter();

        closeStores();
        assertThat(hiddenFiles()).isEmpty();
        Map<Path, Long> closed = fingerprint(folder());
        resume();

        assertThat(fingerprint(folder())).isEqualTo(closed);
        assertThat(logs.warnings()).isEmpty();
        store = open(COMPRESS);
        send(store, 1);
        catchUp(store);
    }

    @ParameterizedTest
    @ValueSource(strings = {"retention", "trim", "hand"})
    void aSegmentThatIsDeletedDuringItsRewriteStaysDeleted(String by) throws IOException {
        StreamStore store = open(COMPRESS);
        send(store, 101);
        holdRewriter();

        switch (by) {
            case "retention" -> {
                store.stream("clicks").configure(settings("max-messages=150"), "the test");
                send(store, 100);
            }
            case "trim" -> store.admin().trim("clicks", Trim.before(Position.offset(100)));
            default -> deleteTree(segment(folder(), 0));
        }
        resume();

        assertThat(segment(folder(), 0)).doesNotExist();
        assertThat(store.admin().describe("clicks").firstOffset()).isEqualTo(100);
        // The background may just be at work on a later segment.
        eventually().untilAsserted(() -> assertThat(hiddenFiles()).isEmpty());
        assertThat(logs.warnings()).isEmpty();
    }

    @Test
    void aSwitchWaitsForATrim() throws Exception {
        StreamStore store = open(COMPRESS);
        send(store, 100);
        Background<CompactResult> compact;
        try (FileLocks.Lock ignored = stream().lockMaintenance()) {
            compact = Background.blockedIn(() -> store.admin().compact("clicks", Progress.NONE));
            eventually().until(() -> stream().readState().packed());
            send(store, 1);
            assertThat(rewrites(store).segments()).isZero();
        }
        assertThat(compact.result().segments()).isEqualTo(1);
    }

    @Test
    @EnabledIfSystemProperty(named = "ntfs.rules", matches = "true")
    void onWindowsASwitchWaitsForWhoeverHasTheOldFileOpenAndSendsDoNot() throws Exception {
        StreamStore store = open(COMPRESS);
        send(store, 100);
        Background<CompactResult> compact;
        try (InputStream ignored = Files.newInputStream(dataFile(folder(), 0))) {
            compact = Background.blockedIn(() -> store.admin().compact("clicks", Progress.NONE));
            eventually().until(() -> stream().readState().packed());
            send(store, 1);
            assertThat(rewrites(store).segments()).isZero();
        }
        assertThat(compact.result().segments()).isEqualTo(1);
    }

    @Test
    void nothingIsSwitchedWhileRewritesArePaused() throws IOException {
        StreamStore store = open(COMPRESS);
        send(store, 100);
        holdRewriter();

        LocalLog.withoutRewrites(stream(), () -> {
            resume();
            runTimersForASecond();
            awaitRewriter();
            assertThat(rewrites(store).segments()).isZero();
            assertThatThrownBy(() -> store.admin().compact("clicks", Progress.NONE))
                    .isInstanceOf(StreamLockedException.class)
                    .hasMessageContaining("being moved");
            return store;
        });

        catchUp(store);
    }

    @ParameterizedTest
    @ValueSource(strings = {"flipped byte", "missing file", "missing folder"})
    void aDamagedSegmentIsLeftForARepairWithOneWarning(String damage) throws IOException {
        StreamStore store = open(COMPRESS);
        send(store, 300);
        awaitFlushOf(300);
        Path file = dataFile(folder(), 100);
        byte[] bytes = Files.readAllBytes(file);
        bytes[bytes.length / 2] ^= 1;
        switch (damage) {
            case "flipped byte" -> Files.write(file, bytes);
            case "missing file" -> Files.delete(file);
            default -> deleteTree(file.getParent());
        }

        tickUntil(() -> rewrites(store).segments() == 2 && !isRewriterRunning());
        assertThat(store.admin().compact("clicks", Progress.NONE).segments()).isZero();

        assertThat(logs.warnings()).hasLineCount(1).contains("100", "199", "stream-log repair");
        assertThat(rewrites(store).backlogBytes()).isPositive();
        if (Files.exists(file)) {
            assertThat(file).hasBinaryContent(bytes);
        }

        store.admin().repair("clicks", Progress.NONE);
        List<Inspection.Damage> repaired =
                store.admin().verify("clicks", Progress.NONE).damage();
        List<String> intact = contents(store);
        send(store, 1);
        catchUp(store);
        assertThat(contents(store)).startsWith(intact.toArray(String[]::new));
        assertThat(store.admin().verify("clicks", Progress.NONE).damage()).isEqualTo(repaired);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theCommandIncludesTheOpenSegmentAndGoesByTheRecordedOptions(boolean writerIsOpen) {
        StreamStore store = open(COMPRESS + "&max-age=1h");
        send(store, 250);
        List<String> before = contents(store);
        StreamInfo plain = store.admin().describe("clicks");
        if (!writerIsOpen) {
            closeStores();
            // The command is no reason to delete anything.
            clock.advance(Duration.ofDays(1));
            store = open(builder("", directory).deferRetention());
        }

        CompactResult result = store.admin().compact("clicks", Progress.NONE);

        StreamInfo packed = store.admin().describe("clicks");
        assertThat(result).isEqualTo(new CompactResult("clicks", 3, 0, plain.bytes(), packed.bytes()));
        assertThat(packed.settings()).isEqualTo(plain.settings());
        assertThat(packed.writer() != null).isEqualTo(writerIsOpen);
        assertThat(contents(store)).isEqualTo(before);
        assertThat(store.admin().compact("clicks", Progress.NONE)).isEqualTo(new CompactResult("clicks", 0, 0, 0, 0));
        send(store, 1);
        assertThat(store.stream("clicks").nextOffset()).isEqualTo(251);
    }

    @Test
    void theBackgroundGivesWayToTheCommand() throws Exception {
        StreamStore store = open(COMPRESS);
        send(store, 300);
        holdRewriter();
        Background<CompactResult> compact = new Background<>(() -> store.admin().compact("clicks", Progress.NONE));
        eventually().until(() -> compact.isIn("runToCompletion") && compact.isIn("LockSupport.park"));

        resume();

        assertThat(compact.result().segments()).isEqualTo(3);
        assertThat(logs.warnings()).isEmpty();
    }

    @Test
    void theCommandRefusesAStreamWithoutTheOptionsOrWithAnotherWriter() throws IOException {
        send(open(PLAIN), 1);
        StreamAdmin admin = restart("").admin();
        Map<Path, Long> before = fingerprint(folder());
        assertThatThrownBy(() -> admin.compact("clicks", Progress.NONE))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContainingAll("'clicks'", "compress=true");
        assertThat(fingerprint(folder())).isEqualTo(before);
        assertThatThrownBy(() -> admin.compact("other", Progress.NONE)).isInstanceOf(NoSuchStreamException.class);

        send(open(COMPRESS), 1);
        StreamAdmin later = restart("").admin();
        try (FileLocks.Lock ignored = stream().lockWriter()) {
            assertThatThrownBy(() -> later.compact("clicks", Progress.NONE)).isInstanceOf(StreamLockedException.class);
        }
    }

    @Test
    void aCancelledCommandKeepsWhatItHasDoneAndLeavesTheWriterOpen() throws IOException {
        StreamStore store = open(COMPRESS);
        send(store, 700);

        assertThatThrownBy(() -> store.admin().compact("clicks", (done, total) -> {
                    if (done > 0) {
                        throw new CancellationException();
                    }
                }))
                .isInstanceOf(CancellationException.class);

        assertThat(rewrites(store).segments()).isBetween(1, 6);
        assertThat(hiddenFiles()).isEmpty();
        assertThat(LocalLog.writerOf(stream())).isNotNull();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theCommandGoesOnWhileAnApplicationStartsAndStops(boolean stops) throws IOException {
        send(open(COMPRESS), 700);
        StreamStore operator = restart("");
        StreamStore application = open(COMPRESS);
        AtomicBoolean first = new AtomicBoolean(true);

        CompactResult result = operator.admin().compact("clicks", (done, total) -> {
            if (done > 0 && first.getAndSet(false)) {
                send(application, 100);
                if (stops) {
                    application.close();
                }
            }
        });

        assertThat(result.segments()).isEqualTo(7);
        assertThat(contents(operator)).hasSize(800);
        assertThat(stream().readState().isClean()).isEqualTo(stops);
    }

    private StreamFolder stream() throws IOException {
        return new StreamFolder("clicks", folder().toRealPath());
    }

    private void awaitFlushOf(long offset) {
        eventually().until(() -> stream().readState().flushedOffset() >= offset);
    }
}
