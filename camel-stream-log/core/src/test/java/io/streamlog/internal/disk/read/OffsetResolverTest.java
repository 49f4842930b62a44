package io.streamlog.internal.disk.read;

import static io.streamlog.Streams.append;
import static io.streamlog.Streams.segment;
import static io.streamlog.Streams.snapshot;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.Message;
import io.streamlog.Position;
import io.streamlog.Progress;
import io.streamlog.StoreFixture;
import io.streamlog.StreamStore;
import io.streamlog.StreamWriter;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.segment.WholeBatches;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OffsetResolverTest extends StoreFixture {
    @AfterEach
    void stopObserving() {
        Disk.observe(null);
    }

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "renames a folder that holds an open file")
    void theStartOfAnEmptyStreamPrecedesWhatIsAppendedJustAfterItsListing(@TempDir Path aside) throws IOException {
        StreamWriter writer = open("io=file").stream("orders").writer();
        Path stream = directory.resolve("orders").toRealPath();
        OffsetResolver resolver = new OffsetResolver(new StreamFolder("orders", stream), new WholeBatches());
        writer.append(Message.of("first"));

        // No disk step follows a listing, so the test hides the segment that it would not have shown yet.
        Files.move(segment(stream, 0), aside.resolve("segment"));
        long start = resolver.firstOffset();
        Files.move(aside.resolve("segment"), segment(stream, 0));

        assertThat(start).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStartIncludesAnOldestSegmentThatTheFirstListingMissed(boolean byTime, @TempDir Path other)
            throws IOException {
        Position start = byTime ? Position.timestamp(clock.instant()) : Position.first();
        append(open("io=file&sync-interval=1h&segment-messages=1").stream("orders"), 2);
        // The copy has no writer in this JVM, like the stream of another process.
        snapshot(directory.resolve("orders"), other);
        Path stream = other.resolve("orders").toRealPath();
        Path missed = Files.move(segment(stream, 0), other.resolve("missed"));
        Disk.observe(new Disk.Observer() {
            @Override
            public void before(Disk.Step step, Path path) {}

            @Override
            public void afterListing(Path folder) throws IOException {
                if (folder.equals(stream) && Files.exists(missed)) {
                    Files.move(missed, segment(stream, 0));
                }
            }
        });

        assertThat(OffsetResolver.resolve(new StreamFolder("orders", stream), start, clock)
                        .offset())
                .isZero();
    }

    @Test
    void theEndLeavesOutWhatAWriterThatOpenedMeanwhileHasNotPublished(@TempDir Path crashed) throws IOException {
        append(open("io=file&sync-interval=1h").stream("orders"), 2);
        snapshot(directory.resolve("orders"), crashed);
        Path stream = crashed.resolve("orders").toRealPath();
        OffsetResolver resolver = new OffsetResolver(new StreamFolder("orders", stream), new WholeBatches());
        List<Long> ends = new ArrayList<>();
        Disk.observe(new Disk.Observer() {
            @Override
            public void before(Disk.Step step, Path path) {}

            @Override
            public void beforeRename(Path from, Path to) throws IOException {
                if (to.equals(segment(stream, 2))) {
                    // No disk step lies between this rename and the publication, so the test makes it early.
                    Files.move(from, to);
                    ends.add(resolver.nextOffset());
                    Files.move(to, from);
                }
            }
        });

        open(builder("io=file", crashed)).stream("orders").writer().append(Message.of("third"));

        assertThat(ends).containsExactly(2L);
        assertThat(resolver.nextOffset()).isEqualTo(3);
    }

    @Test
    void describeTakesTheEndFromAWriterThatOpenedDuringItsScan(@TempDir Path crashed) throws IOException {
        append(open("io=file&sync-interval=1h&segment-messages=1").stream("orders"), 2);
        snapshot(directory.resolve("orders"), crashed);
        Path stream = crashed.resolve("orders").toRealPath();
        StreamStore store = open(builder("io=file&segment-messages=1", crashed));
        Disk.observe(new Disk.Observer() {
            @Override
            public void before(Disk.Step step, Path path) {}

            @Override
            public void afterListing(Path folder) {
                if (folder.equals(stream)) {
                    Disk.observe(null);
                    store.stream("orders").writer().append(Message.of("third"));
                }
            }
        });

        assertThat(store.admin().describe("orders").nextOffset()).isEqualTo(3);
    }

    @Test
    void theEndIncludesWhatFollowsASegmentThatWasFlushedAndRewrittenMeanwhile(@TempDir Path other) throws IOException {
        StreamStore store = open("compact=true&sync-interval=1h&tombstone-age=1s");
        StreamWriter writer = store.stream("orders").writer();
        writer.append(Message.of("kept").withKey("a"));
        writer.append(Message.of(null).withKey("b"));
        Path state = directory.resolve("orders").resolve(StreamFolder.STATE_FILE);
        byte[] beforeFlush = Files.readAllBytes(state);
        clock.advance(Duration.ofSeconds(1));
        store.admin().compact("orders", Progress.NONE);
        writer.append(Message.of("unflushed").withKey("c"));
        // The copy has no writer in this JVM, like the stream of another process.
        snapshot(directory.resolve("orders"), other);
        StreamFolder stream = new StreamFolder("orders", other.resolve("orders").toRealPath());

        Files.write(stream.stateFile(), beforeFlush);
        OffsetResolver resolver = new OffsetResolver(stream, new WholeBatches());
        Files.write(stream.stateFile(), Files.readAllBytes(state));

        assertThat(resolver.nextOffset()).isEqualTo(3);
    }
}
