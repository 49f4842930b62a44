package io.streamlog.benchmarks.growth;

import com.sun.management.UnixOperatingSystemMXBean;
import io.streamlog.Position;
import io.streamlog.StoredMessage;
import io.streamlog.StreamLog;
import io.streamlog.StreamReader;
import io.streamlog.StreamSettings;
import io.streamlog.benchmarks.fork.Disks;
import io.streamlog.benchmarks.fork.Metric;
import io.streamlog.benchmarks.fork.Request;
import io.streamlog.benchmarks.load.Payload;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.camel.CamelContext;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.builder.RouteBuilder;

/** One small message to each of many streams through {@code toD}, as a stream for each tenant would get. */
final class ManyStreams {
    private ManyStreams() {}

    static Map<String, Double> measure(Path directory, Request request) throws Exception {
        UnixOperatingSystemMXBean system = (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        byte[] body = Payload.body(request.bodyBytes());
        List<String> streams = new ArrayList<>();
        try (CamelContext camel = Probe.camelOver(directory);
                ProducerTemplate template = camel.createProducerTemplate()) {
            RouteBuilder.addRoutes(camel, routes -> routes.from("direct:in").toD("stream-log:${header.tenant}"));
            long descriptors = 0;
            long sending = 0;
            while (streams.size() < request.count() && sending < request.time().toNanos()) {
                String stream = "tenant-" + streams.size();
                long start = System.nanoTime();
                template.sendBodyAndHeader("direct:in", body, "tenant", stream);
                sending += System.nanoTime() - start;
                streams.add(stream);
                descriptors = Math.max(descriptors, system.getOpenFileDescriptorCount());
            }
            // Pools start their threads on demand, so both sizes wait for the first flush before they count.
            Thread.sleep(2 * StreamSettings.defaults().syncInterval().toMillis());
            int threads = ManagementFactory.getThreadMXBean().getPeakThreadCount();
            // Taken while the streams are open, when they hold what they have reserved.
            long largest = Collections.max(
                    Disks.usedBytes(streams.stream().map(directory::resolve).toList()));
            streams.forEach(stream -> expectOnly(body, Probe.storeOf(camel, stream).stream(stream)));
            return Map.of(
                    Metric.COUNT, (double) streams.size(),
                    Metric.CREATED, streams.size() * 1e9 / sending,
                    Metric.DESCRIPTORS, (double) descriptors,
                    Metric.THREADS, (double) threads,
                    Metric.STREAM_KIB, largest / 1024.0);
        }
    }

    private static void expectOnly(byte[] body, StreamLog log) {
        try (StreamReader reader = log.read(Position.first())) {
            StoredMessage first = reader.next();
            if (first == null || !Arrays.equals(body, (byte[]) first.body()) || reader.next() != null) {
                throw new IllegalStateException(log.name() + " does not hold the one message sent to it");
            }
        }
    }
}
