package io.streamlog.benchmarks.growth;

import io.streamlog.Position;
import io.streamlog.StoredMessage;
import io.streamlog.StreamInfo;
import io.streamlog.StreamLog;
import io.streamlog.StreamReader;
import io.streamlog.StreamStore;
import io.streamlog.benchmarks.fork.Metric;
import io.streamlog.benchmarks.fork.Request;
import io.streamlog.benchmarks.fork.Subject;
import io.streamlog.benchmarks.load.Content;
import io.streamlog.benchmarks.load.Payload;
import io.streamlog.benchmarks.load.Receiver;
import io.streamlog.benchmarks.load.Senders;
import io.streamlog.benchmarks.load.Sent;
import io.streamlog.benchmarks.report.Sample;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import org.apache.camel.CamelContext;
import org.jspecify.annotations.Nullable;

/** A stream filled through Camel to a size, where retention then holds it while it is appended to and searched. */
final class LargeStream implements Subject {
    private static final String STREAM = "large";

    private final CamelContext camel;
    private final SplittableRandom random = new SplittableRandom(1);
    private @Nullable Senders senders;

    LargeStream(Path directory) {
        camel = Probe.camelOver(directory);
    }

    @Override
    public Map<String, Double> run(Request request) throws Exception {
        return switch (request.action()) {
            case Probe.FILL -> fillAndReplay(request);
            case Probe.APPEND ->
                Map.of(Metric.SEND, send(request, Long.MAX_VALUE).perSecond());
            default -> seek(request.time());
        };
    }

    @Override
    public void stop() {
        camel.stop();
    }

    /** A disk too slow to fill the stream in time leaves it smaller, and the report gives the size reached. */
    private Map<String, Double> fillAndReplay(Request request) throws Exception {
        // Retention deletes whole segments, so the margin keeps at least the size asked for.
        long limit = request.count() + Math.min(request.count() / 4, 16 << 20) + (256 << 10);
        senders = new Senders(camel, "sender", "stream-log:" + STREAM + "?max-bytes=" + limit, 1);
        Sent sent = send(request, limit / request.bodyBytes());
        StreamStore store = Probe.storeOf(camel, STREAM);
        store.applyRetention();
        StreamInfo kept = store.admin().describe(STREAM);

        Receiver receiver = new Receiver(camel, Payload.body(request.bodyBytes()), 1);
        receiver.expect(kept.messages());
        receiver.start("stream-log:" + STREAM, message -> (Long) message.getHeader(Payload.SEQUENCE), sequence -> {});
        long nanos = receiver.finish(sent);
        return Map.of(
                Metric.GIGABYTES, kept.bytes() / 1e9,
                Metric.REPLAY, (kept.messages() - 1) * 1e9 / nanos,
                Metric.HEAP_MEGABYTES, Runtime.getRuntime().maxMemory() / (double) (1 << 20));
    }

    private Sent send(Request request, long most) throws Exception {
        StreamLog log = Probe.storeOf(camel, STREAM).stream(STREAM);
        long before = log.nextOffset();
        Sent sent = Objects.requireNonNull(senders)
                .send(Content.of(Payload.body(request.bodyBytes())), 1, request.time(), most);
        if (log.nextOffset() != before + sent.count()) {
            throw new IllegalStateException("The stream did not grow by the " + sent.count() + " messages sent");
        }
        return sent;
    }

    /**
     * Opens a reader at a random offset and reads one message, then does the same at a random message's time. Each is done
     * twice: the page cache may hold all of a small stream and little of a large one, so only the second compares the seeks.
     */
    private Map<String, Double> seek(Duration time) {
        StreamStore store = Probe.storeOf(camel, STREAM);
        store.applyRetention();
        StreamLog log = store.stream(STREAM);
        long first = log.firstOffset();
        long end = log.nextOffset();

        Map<String, List<Double>> micros = new HashMap<>();
        long deadline = System.nanoTime() + time.toNanos();
        do {
            long offset = random.nextLong(first, end);
            for (String metric : List.of(Metric.FIRST_SEEK_OFFSET, Metric.SEEK_OFFSET)) {
                check(timed(log, Position.offset(offset), metric, micros).offset() == offset, "offset " + offset);
            }
            long millis =
                    readOne(log, Position.offset(random.nextLong(first, end))).timestamp();
            Position instant = Position.timestamp(Instant.ofEpochMilli(millis));
            for (String metric : List.of(Metric.FIRST_SEEK_TIME, Metric.SEEK_TIME)) {
                check(timed(log, instant, metric, micros).timestamp() == millis, "time " + millis);
            }
        } while (System.nanoTime() - deadline < 0);
        Map<String, Double> medians = new HashMap<>();
        micros.forEach((metric, times) -> medians.put(metric, new Sample(times).median()));
        return medians;
    }

    private static StoredMessage timed(
            StreamLog log, Position position, String metric, Map<String, List<Double>> micros) {
        long start = System.nanoTime();
        StoredMessage found = readOne(log, position);
        long nanos = System.nanoTime() - start;
        micros.computeIfAbsent(metric, unused -> new ArrayList<>()).add(nanos / 1e3);
        return found;
    }

    private static StoredMessage readOne(StreamLog log, Position position) {
        try (StreamReader reader = log.read(position)) {
            return Objects.requireNonNull(reader.next(), "Nothing was found");
        }
    }

    private static void check(boolean right, String sought) {
        if (!right) {
            throw new IllegalStateException("Seeking " + sought + " found another message");
        }
    }
}
