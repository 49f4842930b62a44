package io.streamlog.internal.disk.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.streamlog.Message;
import io.streamlog.StreamStore;
import io.streamlog.StreamWriter;
import io.streamlog.Streams;
import io.streamlog.TestClock;
import io.streamlog.internal.concurrent.Signal;
import io.streamlog.internal.disk.log.LocalLog;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PollBackoffTest {
    private static final long SECOND = Duration.ofSeconds(1).toNanos();

    private final List<Signal> crowd = Stream.generate(Signal::new).limit(100).toList();
    private final PollBackoff polling = new PollBackoff();

    @TempDir
    Path directory;

    @AfterEach
    void dismissTheCrowd() {
        crowd.forEach(LocalLog.WRITER_OPENED::remove);
    }

    @Test
    void theFirstAppendAfterASilenceWakesAReaderInACrowdWithoutAFlush() throws IOException {
        TestClock clock = new TestClock();
        Signal reader = new Signal();
        StreamFolder stream = new StreamFolder("orders", directory.resolve("orders"));
        try (StreamStore store = Streams.open(directory, clock, "sync-interval=1h")) {
            Streams.append(store.stream("orders"), 1);
            Files.setLastModifiedTime(stream.stateFile(), FileTime.fromMillis(1000));
            Files.setLastModifiedTime(stream.directoryMarker(), FileTime.fromMillis(1000));
            crowd.forEach(LocalLog.WRITER_OPENED::add);
            // The first look finds a time that is new to it.
            awaitWakeUp(stream, reader, 0);
            // One that stayed interrupted would spin.
            List<Thread> pollers = pollers();
            pollers.forEach(Thread::interrupt);
            Streams.eventually()
                    .untilAsserted(() -> assertThat(pollers).isNotEmpty().noneMatch(Thread::isInterrupted));
            long seen = reader.version();
            Streams.append(store.stream("orders"), 1);
            assertThat(Files.getLastModifiedTime(stream.stateFile()).toMillis()).isEqualTo(1000);

            clock.advance(Duration.ofSeconds(1));
            Streams.append(store.stream("orders"), 1);

            assertThat(Files.getLastModifiedTime(stream.directoryMarker()).toMillis())
                    .isGreaterThan(1000);
            awaitWakeUp(stream, reader, seen);
        }
        polling.stopListening();
        Streams.eventually().untilAsserted(() -> assertThat(pollers()).isEmpty());
    }

    private static List<Thread> pollers() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("stream-log-poller"))
                .toList();
    }

    @Test
    void aStreamsFirstMessageGivesTheSignAndADuplicateDoesNot() throws IOException {
        TestClock clock = new TestClock();
        Path marker = directory.resolve(StreamFolder.DIRECTORY_MARKER);
        Message message = Message.of("a").withDedupId("1");
        try (StreamStore store = Streams.open(directory, clock, "");
                StreamWriter writer = store.stream("orders").writer()) {
            Files.setLastModifiedTime(marker, FileTime.fromMillis(1000));
            writer.append(message);
            long afterFirst = Files.getLastModifiedTime(marker).toMillis();

            Files.setLastModifiedTime(marker, FileTime.fromMillis(1000));
            clock.advance(Duration.ofSeconds(1));
            writer.append(message);

            assertThat(List.of(
                            afterFirst > 1000, Files.getLastModifiedTime(marker).toMillis() > 1000))
                    .containsExactly(true, false);
        }
    }

    private void awaitWakeUp(StreamFolder stream, Signal reader, long seen) {
        Streams.eventually().until(() -> {
            polling.listen(1, stream, reader);
            return reader.version() > seen;
        });
    }

    @Test
    void inACrowdTheTimerWatchesUnlessTheWriterSeldomFlushes() {
        StreamFolder stream = new StreamFolder("orders", directory.resolve("orders"));
        try (StreamStore store = StreamStore.open(directory)) {
            Streams.append(store.stream("orders"), 1);
        }
        crowd.forEach(LocalLog.WRITER_OPENED::add);
        assertThat(polling.watch(stream)).isTrue();
        await().atMost(Duration.ofMinutes(1)).until(() -> polling.pauseNanos(1, stream) > SECOND);
        assertThat(polling.watch(stream)).isFalse();

        try (StreamStore store = Streams.open(directory, new TestClock(), "sync-interval=1h")) {
            Streams.append(store.stream("orders"), 1);
            crowd.forEach(LocalLog.WRITER_OPENED::add);
            assertThat(polling.watch(stream)).isTrue();
            assertThat(polling.pauseNanos(1, stream)).isLessThanOrEqualTo(SECOND);
        }
    }
}
