package io.streamlog.faults;

import static io.streamlog.faults.rig.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.CorruptStreamException;
import io.streamlog.Inspection;
import io.streamlog.OnLoss;
import io.streamlog.Position;
import io.streamlog.Progress;
import io.streamlog.ReadOptions;
import io.streamlog.StoredMessage;
import io.streamlog.StreamLog;
import io.streamlog.StreamReader;
import io.streamlog.StreamStore;
import io.streamlog.faults.rig.Folders;
import io.streamlog.faults.rig.Harm;
import io.streamlog.faults.rig.Payloads;
import io.streamlog.faults.rig.Rig;
import io.streamlog.faults.rig.Rounds;
import io.streamlog.faults.rig.Stores;
import io.streamlog.internal.disk.chronicle.QueueLayout;
import io.streamlog.internal.disk.record.RecordView;
import io.streamlog.internal.disk.segment.RecordCursor;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Damages each part of a small stream in turn. A message counts as intact if its bytes in the file are unchanged. The
 * stream has three sealed segments, an unsealed one and a consumer, and its ids are its offsets.
 */
class DamageSweepTest {
    private static final String STREAM = "orders";
    private static final String SETTINGS = "segment-messages=5&segment-bytes=64KiB&sync-interval=20ms";
    private static final int MESSAGES = 18;
    private static final int POSITION = 7;

    @RegisterExtension
    final Rig rig = new Rig();

    private final List<Frame> frames = new ArrayList<>();
    private final List<Instant> times = new ArrayList<>();
    private Path pristine;
    private Path data;

    private record Frame(long offset, Path file, int from, int to) {}

    @ParameterizedTest
    @ValueSource(strings = {"closed", "killed"})
    void damageIsReportedOrHarmlessAndARepairKeepsEveryIntactMessage(String ending) throws IOException {
        writePristine(ending.equals("killed"));
        List<Harm> all = Harm.allTo(pristine, new Random(Rounds.SEED));
        List<Harm> chosen = new ArrayList<>(Rounds.sample(
                all.stream().filter(harm -> harm.kind() != Harm.Kind.DELETE).toList(), 40));
        chosen.addAll(Rounds.sample(
                all.stream().filter(harm -> harm.kind() == Harm.Kind.DELETE).toList(), 8));
        List<AssertionError> failures = new ArrayList<>();
        int costly = 0;
        for (Harm harm : chosen) {
            for (boolean writesFirst : new boolean[] {false, true}) {
                try {
                    costly += check(harm, writesFirst) < MESSAGES ? 1 : 0;
                } catch (AssertionError | RuntimeException e) {
                    failures.add(new AssertionError(
                            harm + (writesFirst ? ", written to before the repair: " : ": ") + e, e));
                }
            }
        }
        if (!failures.isEmpty()) {
            throw new AssertionError(
                    failures.size() + " cases failed, among them "
                            + failures.stream()
                                    .limit(20)
                                    .map(Throwable::getMessage)
                                    .toList(),
                    failures.get(0));
        }
        assertThat(costly).as("cases that cost a message").isPositive();
        Rounds.report(
                2 * chosen.size() + " damage cases on a " + ending + " stream, " + costly + " of which cost messages");
    }

    private void writePristine(boolean killed) throws IOException {
        data = rig.folder().resolve("data");
        pristine = rig.folder().resolve(STREAM);
        try (StreamStore store = Stores.open(SETTINGS, data)) {
            for (long id = 0; id < MESSAGES; id++) {
                long time = store.stream(STREAM)
                        .writer()
                        .append(Payloads.of(id, 250))
                        .timestamp();
                times.add(Instant.ofEpochMilli(time));
                eventually().until(() -> System.currentTimeMillis() > time);
            }
            store.stream(STREAM).registerConsumer("billing", Position.offset(POSITION));
            if (killed) {
                StreamFolder folder = new StreamFolder(STREAM, data.resolve(STREAM));
                eventually().until(() -> folder.readState().flushedOffset() == MESSAGES);
                Folders.copy(data.resolve(STREAM), pristine);
            }
        }
        if (!killed) {
            Folders.copy(data.resolve(STREAM), pristine);
        }
        for (SegmentFolder segment : SegmentFolder.list(pristine)) {
            RecordCursor cursor =
                    new RecordCursor(segment, RecordCursor.findHeader(segment).salt());
            for (RecordView record = cursor.next(); record != null; record = cursor.next()) {
                int from = (int) cursor.position() - QueueLayout.frameBytes(record.length());
                frames.add(new Frame(
                        record.offset(),
                        pristine.relativize(segment.dataFile()),
                        from,
                        from + QueueLayout.FRAME_WORD + record.length()));
            }
        }
        assertThat(frames).hasSize(MESSAGES);
    }

    /** Returns how many messages the harm has left intact. */
    private int check(Harm harm, boolean writesFirst) throws IOException {
        Folders.delete(data);
        Folders.copy(pristine, data.resolve(STREAM));
        harm.applyTo(data.resolve(STREAM));
        List<Long> intact = intactOffsets();
        List<Long> expected = new ArrayList<>(intact);
        try (StreamStore store = Stores.open(SETTINGS, data)) {
            StreamLog log = store.stream(STREAM);
            // Removing the oldest segment by hand is allowed, and reads as a deletion.
            boolean trimmed = harm.kind() == Harm.Kind.DELETE && intact.get(0) > 0;
            checkReading(log, harm, intact, trimmed ? intact.get(0) : 0);
            Inspection found = store.admin().verify(STREAM, Progress.NONE);
            assertThat(found.messages()).as("intact messages by verify").isEqualTo(intact.size());
            if (intact.size() < MESSAGES && !trimmed) {
                assertThat(found.damage()).as("damage found by verify").isNotEmpty();
            }
            if (writesFirst) {
                try {
                    append(log, expected);
                } catch (CorruptStreamException e) {
                    assertThat(e).hasMessageContainingAll(StreamFolder.STATE_FILE, "repair");
                }
            }

            store.admin().repair(STREAM, Progress.NONE);

            assertThat(store.admin().verify(STREAM, Progress.NONE).damage())
                    .as("damage after the repair")
                    .isEmpty();
            append(log, expected);
            assertThat(readPastLosses(log)).as("offsets after the repair").isEqualTo(expected);
            if (!harm.file().startsWith(StreamFolder.CONSUMERS_FOLDER)) {
                assertThat(Stores.positionOf(store, STREAM, "billing")).isEqualTo(POSITION);
            } else if (harm.kind() != Harm.Kind.DELETE) {
                assertThat(Stores.positionOf(store, STREAM, "billing")).isIn(0L, (long) POSITION);
            }
        }
        return intact.size();
    }

    private void checkReading(StreamLog log, Harm harm, List<Long> intact, long first) {
        long next = first;
        try (StreamReader reader = log.read(ReadOptions.from(Position.first()).withOnGap(OnLoss.STOP))) {
            for (StoredMessage message = reader.next(); message != null; message = reader.next()) {
                assertThat(Payloads.idOf(message)).isEqualTo(message.offset()).isEqualTo(next++);
            }
            assertThat(next).as("end of a read that reported nothing").isEqualTo(MESSAGES);
        } catch (CorruptStreamException e) {
            assertThat(e)
                    .hasMessageContainingAll(
                            data.resolve(STREAM).resolve(harm.file()).toString(), "offset", "stream-log repair");
            if (harm.file().endsWith(StreamFolder.STATE_FILE)) {
                return;
            }
        }
        assertThat(readPastLosses(log)).as("offsets with on-corruption=skip").isEqualTo(intact);
        assertThat(log.nextOffset()).as("end of the stream").isEqualTo(MESSAGES);
        for (long start : List.of(3L, 9L, 16L)) {
            assertThat(readPastLosses(log, Position.timestamp(times.get((int) start))))
                    .as("offsets from the time of %d", start)
                    .isEqualTo(intact.stream().filter(offset -> offset >= start).toList());
            assertThat(readPastLosses(log, Position.offset(start)))
                    .as("offsets from %d", start)
                    .isEqualTo(intact.stream().filter(offset -> offset >= start).toList());
        }
    }

    private static void append(StreamLog log, List<Long> expected) {
        long offset = Math.max(MESSAGES, expected.get(expected.size() - 1) + 1);
        assertThat(log.writer().append(Payloads.of(offset, 100)).offset())
                .as("next offset")
                .isEqualTo(offset);
        expected.add(offset);
    }

    private static List<Long> readPastLosses(StreamLog log) {
        return readPastLosses(log, Position.first());
    }

    private static List<Long> readPastLosses(StreamLog log, Position start) {
        List<Long> offsets = new ArrayList<>();
        try (StreamReader reader = log.read(ReadOptions.from(start).withOnCorruption(OnLoss.SKIP))) {
            for (StoredMessage message = reader.next(); message != null; message = reader.next()) {
                assertThat(Payloads.idOf(message)).isEqualTo(message.offset());
                offsets.add(message.offset());
            }
        }
        return offsets;
    }

    private List<Long> intactOffsets() throws IOException {
        List<Long> intact = new ArrayList<>();
        for (Frame frame : frames) {
            Path file = data.resolve(STREAM).resolve(frame.file());
            byte[] now = Files.exists(file) ? Files.readAllBytes(file) : new byte[0];
            byte[] before = Files.readAllBytes(pristine.resolve(frame.file()));
            if (now.length >= frame.to()
                    && Arrays.equals(now, frame.from(), frame.to(), before, frame.from(), frame.to())) {
                intact.add(frame.offset());
            }
        }
        return intact;
    }
}
