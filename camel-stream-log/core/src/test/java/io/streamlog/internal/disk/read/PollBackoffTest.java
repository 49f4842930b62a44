package io.streamlog.internal.disk.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.streamlog.StreamStore;
import io.streamlog.Streams;
import io.streamlog.TestClock;
import io.streamlog.internal.concurrent.Signal;
import io.streamlog.internal.disk.log.LocalLog;
import io.streamlog.internal.disk.state.StreamFolder;
import java.nio.file.Path;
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
