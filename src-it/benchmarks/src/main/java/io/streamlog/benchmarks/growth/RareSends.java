package io.streamlog.benchmarks.growth;

import io.streamlog.Message;
import io.streamlog.StreamStore;
import io.streamlog.benchmarks.fork.Request;
import io.streamlog.benchmarks.fork.Subject;
import io.streamlog.benchmarks.load.Payload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;

/** The writer for {@link IdleConsumers}: a round sends one message to each stream. */
final class RareSends implements Subject {
    /** The header with {@code System.nanoTime()} before the send. On Linux all processes share that clock. */
    static final String SENT_AT = "sent-at";

    private static final Duration SILENCE = Duration.ofSeconds(2);

    private final StreamStore store;
    private final Random random = new Random(1);

    RareSends(StreamStore store) {
        this.store = store;
    }

    static List<String> streams(Request request) {
        return LongStream.range(0, request.count()).mapToObj(i -> "idle-" + i).toList();
    }

    /** {@link Probe#APPEND} keeps silent first. The gaps are random, so that no poll keeps step with them. */
    @Override
    public Map<String, Double> run(Request request) throws InterruptedException {
        boolean timed = request.action().equals(Probe.APPEND);
        byte[] body = Payload.body(request.bodyBytes());
        List<String> streams = new ArrayList<>(streams(request));
        Collections.shuffle(streams, random);
        if (timed) {
            Thread.sleep(SILENCE.toMillis());
        }
        for (String stream : streams) {
            if (timed) {
                TimeUnit.NANOSECONDS.sleep(random.nextLong(2 * request.time().toNanos() / streams.size()));
            }
            Message message = Message.of(null, Map.of(SENT_AT, System.nanoTime()), body);
            store.stream(stream).writer().append(message);
        }
        return Map.of();
    }

    @Override
    public void stop() {
        store.close();
    }
}
