package io.streamlog;

import static io.streamlog.Streams.dataFile;
import static io.streamlog.Streams.flipBit;
import static io.streamlog.Streams.offsets;
import static io.streamlog.Streams.read;
import static io.streamlog.Streams.segment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Readers of a compacted stream in which damage has taken the mark of a segment. */
class LostMarkTest extends CompactionFixture {
    /** Gets a block of its own, and a repair needs two. */
    private static final String LARGE = "=" + "1".repeat(70_000);

    private Instant afterTheDeletion;

    @ParameterizedTest
    @CsvSource({"0, false", "0, true", "4, false", "4, true"})
    void aReaderIsToldOfADeletionWhicheverSegmentWasRepaired(long damaged, boolean compactedAgain) throws IOException {
        writeAKeyAndItsDeletion();
        StreamReader reader = readerAfter(4, ALL);
        purge();

        loseHeadersAndRepair(damaged);
        if (compactedAgain) {
            compact();
        }

        assertIsTold(reader);
    }

    @ParameterizedTest
    @ValueSource(strings = {"not repaired", "turned into a gap"})
    void itIsToldIfTheSegmentThatItHasReadIsLost(String fate) throws IOException {
        writeAKeyAndItsDeletion();
        StreamReader reader = readerAfter(4, ALL);
        purge();

        Files.write(dataFile(folder(), 0), new byte[1000]);
        if (fate.equals("turned into a gap")) {
            store.admin().repair("state", Progress.NONE);
        }

        assertIsTold(reader);
    }

    @Test
    void itIsToldAlsoIfItHasReadFromTheRepairedSegmentSince() throws IOException {
        start("segment-messages=3");
        send("a=1", "b=1", "c=1");
        compact();
        StreamReader reader = readerAfter(3, ALL);
        send("d" + LARGE, "e" + LARGE, "a");
        purge();

        loseHeadersAndRepair(3);

        assertThat(reader.next().key()).isEqualTo("d");
        assertThat(reader.next().key()).isEqualTo("e");
        assertIsTold(reader);
    }

    @Test
    void aRangeIsToldWithinARepairedSegmentThatHasNoSummary() throws IOException {
        start("");
        // More than a reader buffers.
        send("a=" + "1".repeat(300_000), "a");
        clock.advance(Duration.ofSeconds(1));
        Position end = Position.timestamp(clock.instant());
        send("b" + LARGE, "c" + LARGE);
        StreamReader reader = readerAfter(1, ALL.withUntil(end));
        purge();

        Files.delete(segment(folder(), 0).resolve("summary"));
        loseHeadersAndRepair(0);

        assertIsTold(reader);
    }

    @Test
    void aRangeIsToldAlthoughTheRepairedSegmentHasNoMessageBeforeItsEndTime() throws IOException {
        writeAKeyAndItsDeletion();
        StreamReader reader = readerAfter(4, ALL.withUntil(Position.timestamp(afterTheDeletion)));
        purge();

        loseHeadersAndRepair(4);

        assertIsTold(reader);
    }

    /** The limit that the manual states: nothing is left that dates the holes before the segment's first message. */
    @ParameterizedTest
    @CsvSource({"0, false", "1, true"})
    void withoutTheSummaryARangeIsToldOnlyIfItEndsAfterTheFirstMessageLeft(long millisAfter, boolean told)
            throws IOException {
        writeAKeyAndItsDeletion();
        StreamReader reader =
                readerAfter(4, ALL.withUntil(Position.timestamp(afterTheDeletion.plusMillis(millisAfter))));
        purge();

        Files.delete(segment(folder(), 4).resolve("summary"));
        loseHeadersAndRepair(4);

        if (told) {
            assertIsTold(reader);
        } else {
            assertThat(reader.next()).isNull();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"0", "4", "0 4"})
    void aReaderThatStartsAfterTheRepairIsNotTold(String damaged) throws IOException {
        writeAKeyAndItsDeletion();
        purge();

        for (String first : damaged.split(" ", -1)) {
            loseHeadersAndRepair(Long.parseLong(first));
        }

        assertThat(offsets(read(log, ALL))).containsExactly(1L, 2L, 3L, 5L, 6L, 7L);
        compact();
        assertThat(offsets(read(log, ALL))).containsExactly(1L, 2L, 3L, 5L, 6L, 7L);
    }

    @Test
    void itIsToldOfADeletionThatGoesLaterFromTheRepairedSegment() throws IOException {
        start("segment-messages=6");
        send("a=1", "b" + LARGE, "c" + LARGE, "d=1", "e=1", "f=1");
        compact();
        // Compaction leaves a damaged segment alone, so a=1 stays beside its tombstone.
        loseHeaders(0);
        send("x=1", "x=2", "y=" + "1".repeat(300_000), "a", "z=1", "z=2");
        compact();
        store.admin().repair("state", Progress.NONE);
        loseHeadersAndRepair(6);
        StreamReader reader = readerAfter(6, ALL);
        assertThat(reader.next().offset()).isEqualTo(7);
        assertThat(reader.next().offset()).isEqualTo(8);

        purge();

        assertIsTold(reader);
    }

    /** Writes two segments that are too full to merge. The second starts with the deletion of the first key. */
    private void writeAKeyAndItsDeletion() {
        start("segment-messages=4");
        send("a=1", "b" + LARGE, "c" + LARGE, "d=1", "a");
        clock.advance(Duration.ofSeconds(1));
        afterTheDeletion = clock.instant();
        send("e" + LARGE, "f" + LARGE, "g=1");
    }

    private StreamReader readerAfter(int messages, ReadOptions options) {
        StreamReader reader = log.read(options);
        for (int offset = 0; offset < messages; offset++) {
            assertThat(reader.next().offset()).isEqualTo(offset);
        }
        return reader;
    }

    private void purge() {
        clock.advance(TOMBSTONE_AGE);
        compact();
    }

    private void loseHeaders(long firstOffset) throws IOException {
        Path file = dataFile(folder(), firstOffset);
        flipBit(file, 20);
        flipBit(file, (int) Files.size(file) - 170);
    }

    private void loseHeadersAndRepair(long firstOffset) throws IOException {
        loseHeaders(firstOffset);
        assertThat(store.admin().repair("state", Progress.NONE).damage())
                .extracting(Inspection.Damage::problem)
                .singleElement()
                .asString()
                .startsWith("both copies of the header");
    }

    private Path folder() {
        return directory.resolve("state");
    }

    private static void assertIsTold(StreamReader reader) {
        assertThatThrownBy(reader::next).isInstanceOf(GapException.class).hasMessageContaining("tombstone-age");
    }
}
