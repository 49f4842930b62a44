package io.streamlog.faults;

import static io.streamlog.faults.rig.Rewriting.STREAM;
import static io.streamlog.faults.rig.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.Position;
import io.streamlog.Progress;
import io.streamlog.StreamLog;
import io.streamlog.StreamStore;
import io.streamlog.StreamWriter;
import io.streamlog.Trim;
import io.streamlog.faults.rig.FailingDisk;
import io.streamlog.faults.rig.Folders;
import io.streamlog.faults.rig.Harm;
import io.streamlog.faults.rig.KeyedHistory;
import io.streamlog.faults.rig.Rewriting;
import io.streamlog.faults.rig.Rounds;
import io.streamlog.faults.rig.Stores;
import io.streamlog.faults.rig.Writers;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.segment.SegmentFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Fails each disk step of a rewrite in turn, and each of the commands that work on rewritten segments. */
@Tag(Writers.ONCE)
class RewriteFailingStepTest extends FailingStepFixture {
    private static final String SEGMENTS = "segment-messages=25&segment-bytes=64KiB&sync-interval=20ms";
    private static final int MESSAGES = 90;

    private Path pristine;
    private KeyedHistory history;

    @BeforeEach
    void namePristine() throws IOException {
        pristine = rig.folder();
    }

    @Override
    void prepareCase() throws IOException {
        Folders.copy(pristine, home);
        history = new KeyedHistory();
    }

    @ParameterizedTest
    @ValueSource(strings = {Rewriting.COMPRESS, Rewriting.COMPACT, Rewriting.BOTH})
    void aCommandThatFailsHasLostNothingAndCanBeRepeated(String options) throws Exception {
        Rewriting.write(pristine, SEGMENTS, options, MESSAGES);
        int expected = options.equals(Rewriting.COMPRESS)
                ? MESSAGES
                : KeyedHistory.mapOf(0, MESSAGES).size();
        sweep("running compact with " + options, 5, planned -> {
            try (StreamStore store = Stores.open("", home)) {
                StreamLog log = store.stream(STREAM);
                history.check(log, 0, MESSAGES);
                boolean succeeded;
                try (FailingDisk ignored = failAt(planned)) {
                    succeeded = disk.attemptDurably(() -> store.admin().compact(STREAM, Progress.NONE));
                }
                assertThat(history.check(log, 0, MESSAGES)).isBetween(expected, MESSAGES);
                Rewriting.assertUndamaged(store);
                if (succeeded) {
                    assertThat(Rewriting.plainSegments(home)).isZero();
                }
                store.admin().compact(STREAM, Progress.NONE);
                assertThat(history.check(log, 0, MESSAGES)).isEqualTo(expected);
                Rewriting.assertUndamaged(store);
                Rewriting.assertNoLeftovers(store);
            }
        });
    }

    /** Only the rewriter's steps fail. It must finish by itself once the disk works, and a lack of room must fail no send. */
    @Test
    void theBackgroundRewriterGoesOnAfterAFailure() throws Exception {
        Rewriting.write(pristine, SEGMENTS, Rewriting.BOTH, MESSAGES);
        sweep("rewriting in the background", 1, planned -> {
            try (StreamStore store = Stores.open(SEGMENTS + "&" + Rewriting.BOTH, home)) {
                StreamLog log = store.stream(STREAM);
                try (FailingDisk failing = failAt(planned)) {
                    Disk.observe((step, path) -> {
                        if (Rewriting.isRewritingThread()) {
                            failing.before(step, path);
                        }
                    });
                    StreamWriter writer = log.writer();
                    eventually().until(() -> failing.hasFailed() || Rewriting.plainSegments(home) == 0);
                    boolean sent = failing.attempt(() -> KeyedHistory.send(log, writer, 3));
                    assertThat(sent || !planned.fault().isFull())
                            .as("a send while only the rewriter lacks room")
                            .isTrue();
                }
                eventually().until(() -> Rewriting.plainSegments(home) == 0);
            }
            try (StreamStore store = Stores.open("", home)) {
                assertThat(history.check(store.stream(STREAM), 0, MESSAGES)).isLessThan(MESSAGES);
                Rewriting.assertUndamaged(store);
            }
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {Rewriting.COMPRESS, Rewriting.BOTH})
    void theOldestFolderCanBeDeletedByHandBeforeAnyStep(String options) throws Exception {
        Rewriting.write(pristine, SEGMENTS, options, MESSAGES);
        int steps = compactWithADeletionAt(-1);
        List<Integer> cases = Rounds.sample(IntStream.range(0, steps).boxed().toList(), 4);
        for (int step : cases) {
            try {
                compactWithADeletionAt(step);
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("Deleted before step " + step + ": " + e, e);
            }
        }
        Rounds.report(cases.size() + " deletions by hand while running compact with " + options);
    }

    @Test
    void aCopyAppearsWholeOrNotAtAll() throws Exception {
        writeCompacted();
        sweep("copying a compacted stream", 3, planned -> {
            try (StreamStore store = Stores.open("", home)) {
                history.check(store.stream(STREAM), 0, MESSAGES);
            }
            copyAndCheck(STREAM, planned, copy -> assertWorks(copy, 0));
        });
    }

    @Test
    void aMoveOrTrimAfterAnUnfinishedMergeLeavesAWholeStream() throws Exception {
        Rewriting.write(pristine, SEGMENTS, "compact=true", MESSAGES);
        haltAfterTheFirstMerge();
        sweep("moving and trimming an unfinished merge", 4, planned -> {
            try (StreamStore store = Stores.open("", home, elsewhere)) {
                StreamLog log = store.stream(STREAM);
                long merged = store.admin().describe(STREAM).segments().get(0).nextOffset();
                try (FailingDisk ignored = failAt(planned)) {
                    disk.attempt(() -> store.admin().move(STREAM, elsewhere, Progress.NONE));
                    if (disk.attempt(() -> store.admin().trim(STREAM, Trim.before(Position.offset(merged))))) {
                        assertThat(log.firstOffset()).isEqualTo(merged);
                    }
                }
                assertThat(log.firstOffset()).isLessThanOrEqualTo(merged);
                assertWorks(store, log.firstOffset());
            }
        });
    }

    @Test
    void aRepairThatFailsHasLostNothingAndCanBeRepeated() throws Exception {
        Rewriting.write(pristine, "", Rewriting.COMPRESS, 600);
        compactPristine();
        Path stream = pristine.resolve(STREAM);
        Path file = SegmentFolder.in(stream, 0).dataFile();
        new Harm(Harm.Kind.ZERO_REGION, stream.relativize(file), (int) Files.size(file) / 2).applyTo(stream);
        sweep("repairing a compressed stream", 3, planned -> {
            try (StreamStore store = Stores.open("", home)) {
                long intact = store.admin().verify(STREAM, Progress.NONE).messages();
                assertThat(intact).isBetween(1L, 599L);
                repairAndCheck(store, STREAM, planned, intact);
            }
        });
    }

    @Test
    void aResetOfTheTimeThatFailsCanBeRepeated() throws Exception {
        writeCompacted();
        Instant past = Instant.parse("2020-01-01T00:00:00Z");
        sweep("resetting the time of a compacted stream", 3, planned -> {
            try (StreamStore store = Stores.builder("", home)
                    .clock(Clock.fixed(past, ZoneOffset.UTC))
                    .open()) {
                try (FailingDisk ignored = failAt(planned)) {
                    disk.attemptDurably(() -> store.admin().resetTime(STREAM, Progress.NONE));
                }
                new KeyedHistory().check(store.stream(STREAM), 0, MESSAGES);
                Rewriting.assertUndamaged(store);
                store.admin().resetTime(STREAM, Progress.NONE);
                assertThat(store.admin().lastTimestamp(STREAM)).contains(past);
                assertWorks(store, 0);
            }
        });
    }

    /** Returns how many steps the command took. */
    private int compactWithADeletionAt(int step) throws IOException {
        Folders.delete(root);
        prepareCase();
        Path oldest = SegmentFolder.in(home.resolve(STREAM), 0).path();
        AtomicInteger steps = new AtomicInteger();
        try (StreamStore store = Stores.open("", home)) {
            Disk.observe((next, path) -> {
                if (steps.getAndIncrement() == step) {
                    Folders.delete(oldest);
                }
            });
            store.admin().compact(STREAM, Progress.NONE);
            Disk.observe(null);
            assertThat(Files.exists(oldest))
                    .as("whether the oldest folder exists")
                    .isEqualTo(step < 0);
            assertWorks(store, store.stream(STREAM).firstOffset());
        }
        return steps.get();
    }

    /** Writes compacted segments, and plain ones after them. */
    private void writeCompacted() throws IOException {
        Rewriting.write(pristine, SEGMENTS, Rewriting.BOTH, MESSAGES - 30);
        compactPristine();
        Rewriting.write(pristine, SEGMENTS, Rewriting.BOTH, 30);
    }

    private void compactPristine() {
        try (StreamStore store = Stores.open("", pristine)) {
            store.admin().compact(STREAM, Progress.NONE);
        }
    }

    private void haltAfterTheFirstMerge() {
        Path covered = SegmentFolder.in(pristine.resolve(STREAM), 25).path();
        try (StreamStore store = Stores.open("", pristine);
                FailingDisk halted = FailingDisk.at(new FailingDisk.Case(FailingDisk.Fault.HALT, 0))) {
            Disk.observe((step, path) -> {
                if (halted.hasFailed() || (step == Disk.Step.RENAME && path.equals(covered))) {
                    halted.before(step, path);
                }
            });
            assertThat(halted.attempt(() -> store.admin().compact(STREAM, Progress.NONE)))
                    .isFalse();
            assertThat(store.admin().describe(STREAM).segments().get(0).nextOffset())
                    .isGreaterThan(25);
        }
        assertThat(covered).exists();
    }

    private void assertWorks(StreamStore store, long first) {
        StreamLog log = store.stream(STREAM);
        history.check(log, first, MESSAGES);
        history.check(log, first, KeyedHistory.send(log, log.writer(), 3));
        Rewriting.assertUndamaged(store);
    }
}
