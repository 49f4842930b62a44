package io.streamlog.benchmarks.growth;

import com.sun.management.UnixOperatingSystemMXBean;
import io.streamlog.Position;
import io.streamlog.StoredMessage;
import io.streamlog.StreamReader;
import io.streamlog.StreamSettings;
import io.streamlog.benchmarks.fork.Disks;
import io.streamlog.benchmarks.fork.Metric;
import io.streamlog.benchmarks.fork.Request;
import io.streamlog.benchmarks.fork.Subject;
import io.streamlog.benchmarks.load.Content;
import io.streamlog.benchmarks.load.Payload;
import io.streamlog.benchmarks.load.Senders;
import io.streamlog.benchmarks.load.Sent;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.camel.CamelContext;
import org.apache.camel.ProducerTemplate;

/** Small messages to each of many streams in turn through {@code toD}, as a stream for each tenant would get. */
final class ManyStreams implements Subject {
    private static final Duration SYNC_INTERVAL = StreamSettings.defaults().syncInterval();

    private final UnixOperatingSystemMXBean system =
            (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    private final Path directory;
    private final CamelContext camel;
    private final Senders senders;
    private final List<String> streams = new ArrayList<>();
    private long descriptors;

    /** Send {@code n} goes to stream {@code n % streams.size()}, and has {@code n} as its sequence. */
    private long sends;

    ManyStreams(Path directory) throws Exception {
        this.directory = directory;
        camel = Probe.camelOver(directory);
        senders = new Senders(camel, "in", route -> route.toD("stream-log:${header." + Payload.TENANT + "}"), 1);
    }

    @Override
    public Map<String, Double> run(Request request) throws Exception {
        byte[] body = Payload.body(request.bodyBytes());
        return switch (request.action()) {
            case Probe.FILL -> create(body, request);
            case Probe.APPEND -> writeInTurn(body, request.time());
            default -> readBack(body);
        };
    }

    @Override
    public void stop() {
        camel.stop();
    }

    private Map<String, Double> create(byte[] body, Request request) throws Exception {
        long sending = 0;
        try (ProducerTemplate template = camel.createProducerTemplate()) {
            while (streams.size() < request.count() && sending < request.time().toNanos()) {
                String stream = "tenant-" + streams.size();
                long start = System.nanoTime();
                template.sendBodyAndHeaders(
                        "direct:in", body, Map.of(Payload.TENANT, stream, Payload.SEQUENCE, sends++));
                sending += System.nanoTime() - start;
                streams.add(stream);
                countDescriptors();
            }
        }
        Thread.sleep(SYNC_INTERVAL.toMillis());
        // Taken while the streams are open, when they hold what they have reserved.
        long largest = Collections.max(
                Disks.usedBytes(streams.stream().map(directory::resolve).toList()));
        return Map.of(
                Metric.COUNT, (double) streams.size(),
                Metric.CREATED, streams.size() * 1e9 / sending,
                Metric.STREAM_KIB, largest / 1024.0);
    }

    private Map<String, Double> writeInTurn(byte[] body, Duration time) throws Exception {
        Content next = (message, unused) -> {
            message.setBody(body);
            message.setHeader(Payload.TENANT, streams.get((int) (sends % streams.size())));
            message.setHeader(Payload.SEQUENCE, sends++);
        };
        // The clock starts once flushes are under way, and a sender would be held back if they were late.
        senders.send(next, 1, SYNC_INTERVAL, Long.MAX_VALUE);
        Sent sent = senders.send(next, 1, time, Long.MAX_VALUE);
        countDescriptors();
        // Or the other JVM's round would share the disk with the last flushes.
        Thread.sleep(SYNC_INTERVAL.toMillis());
        return Map.of(Metric.SEND, sent.perSecond());
    }

    private Map<String, Double> readBack(byte[] body) {
        int threads = ManagementFactory.getThreadMXBean().getPeakThreadCount();
        for (int i = 0; i < streams.size(); i++) {
            expect(body, streams.get(i), i);
        }
        return Map.of(Metric.DESCRIPTORS, (double) descriptors, Metric.THREADS, (double) threads);
    }

    private void expect(byte[] body, String stream, long firstSend) {
        try (StreamReader reader = Probe.storeOf(camel, stream).stream(stream).read(Position.first())) {
            for (long send = firstSend; send < sends; send += streams.size()) {
                StoredMessage found = reader.next();
                if (found == null
                        || !Arrays.equals(body, (byte[]) found.body())
                        || !Long.valueOf(send).equals(found.headers().get(Payload.SEQUENCE))) {
                    throw new IllegalStateException(stream + " does not hold send " + send);
                }
            }
            if (reader.next() != null) {
                throw new IllegalStateException(stream + " holds more than was sent to it");
            }
        }
    }

    private void countDescriptors() {
        descriptors = Math.max(descriptors, system.getOpenFileDescriptorCount());
    }
}
