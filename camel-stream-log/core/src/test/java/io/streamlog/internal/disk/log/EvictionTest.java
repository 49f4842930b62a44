package io.streamlog.internal.disk.log;

import static io.streamlog.Streams.append;
import static io.streamlog.Streams.bodies;
import static io.streamlog.Streams.bodiesOf;
import static io.streamlog.Streams.eventually;
import static io.streamlog.Streams.settings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.Position;
import io.streamlog.StoreFixture;
import io.streamlog.StreamFullException;
import io.streamlog.StreamLog;
import io.streamlog.StreamStore;
import io.streamlog.internal.client.DefaultStreamLog;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.engine.Log;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.AnnotatedElementContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.io.TempDirFactory;

/** More streams than a JVM keeps writers open for. */
class EvictionTest extends StoreFixture {
    private static final int MAX_OPEN = 20;

    private final int usualLimit = WriterCache.INSTANCE.limitWriters(MAX_OPEN);

    @AfterEach
    void restoreTheLimit() {
        WriterCache.INSTANCE.limitWriters(usualLimit);
    }

    /** Creating a stream takes several flushes, which cost nothing in memory. */
    static final class InMemory implements TempDirFactory {
        @Override
        public Path createTempDirectory(AnnotatedElementContext element, ExtensionContext extension)
                throws IOException {
            Path memory = Path.of("/dev/shm");
            return Files.isWritable(memory)
                    ? Files.createTempDirectory(memory, "stream-log-")
                    : Files.createTempDirectory("stream-log-");
        }
    }

    @Test
    void idleWritersCloseAndAreOpenedAgainByASendOrWhenTheirMessagesExpire(
            @TempDir(factory = InMemory.class) Path data) {
        StreamStore store = open(builder("", data));
        StreamLog aging = store.stream("aging");
        aging.configure(settings("max-age=1h"));
        StreamLog resumed = store.stream("resumed");
        append(aging, 1);
        StreamLog shared = store.stream("shared");
        shared.configure(settings("max-messages=2"));
        StreamLog careful = open(builder("on-limit=reject", data)).stream("shared");
        append(careful, 2);
        shared.writer().close();
        StreamLog limitedLater = store.stream("limited-later");
        append(limitedLater, 1);
        append(resumed, 1);
        append(store.stream("forgotten"), 1);
        WeakReference<Log> forgotten = new WeakReference<>(((DefaultStreamLog) store.stream("forgotten")).log());
        runTimersForASecond();

        // So many that each of those is among the candidates at some time.
        IntStream.range(0, 15 * MAX_OPEN)
                .forEach(i -> store.stream("tenant-" + i).writer().close());
        runTimersFor(Duration.ofMillis(250));

        assertThat(List.of("aging", "resumed", "forgotten", "shared", "limited-later"))
                .allSatisfy(name ->
                        assertThat(store.admin().describe(name).writer()).isNull());
        eventually().until(() -> {
            System.gc();
            return forgotten.get() == null;
        });
        append(resumed, 1);
        assertThat(bodies(resumed, Position.first())).isEqualTo(bodiesOf(0, 2));
        assertThatThrownBy(() -> append(shared, 1)).isInstanceOf(StreamFullException.class);
        limitedLater.configure(settings("max-age=1h"));
        clock.advance(Duration.ofHours(2));
        runTimersFor(Duration.ofMillis(250));
        assertThat(aging.firstOffset()).isEqualTo(1);
        assertThat(limitedLater.firstOffset()).isEqualTo(1);
    }

    @Test
    void withOneStreamTooManyMostSendsInTurnStillFindTheirWriterOpen(@TempDir(factory = InMemory.class) Path data)
            throws IOException {
        StreamStore store = open(builder("io=file", data));
        int laps = 20;
        int closed = 0;
        for (int lap = 0; lap < laps; lap++) {
            for (int i = 0; i <= MAX_OPEN; i++) {
                String name = "tenant-" + i;
                closed += LocalLog.writerOf(
                                        new StreamFolder(name, data.toRealPath().resolve(name)))
                                == null
                        ? 1
                        : 0;
                append(store.stream(name), 1);
            }
        }

        assertThat(closed).isBetween(MAX_OPEN + laps, laps * MAX_OPEN / 2);
        assertThat(bodies(store.stream("tenant-0"), Position.first())).isEqualTo(bodiesOf(0, laps));
    }
}
