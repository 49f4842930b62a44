package io.streamlog.benchmarks.growth;

import com.sun.management.OperatingSystemMXBean;
import io.streamlog.StreamStore;
import io.streamlog.benchmarks.fork.Metric;
import io.streamlog.benchmarks.fork.Request;
import io.streamlog.benchmarks.fork.Subject;
import io.streamlog.benchmarks.load.Payload;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;
import org.apache.camel.CamelContext;
import org.apache.camel.Message;
import org.apache.camel.builder.RouteBuilder;

/**
 * Named consumers, one to a stream, that have read everything and wait: the processor time of their whole JVM, and how
 * long the next message takes to reach one.
 */
final class IdleConsumers implements Subject {
    /** Where the streams' writer is. Unless it is here, consumers must watch the files. */
    enum Writer {
        HERE,
        ELSEWHERE,
        NONE
    }

    private record Arrival(String stream, long nanos, boolean intact) {}

    private final Path directory;
    private final Writer writer;
    private final CamelContext camel;
    private final BlockingQueue<Arrival> arrivals = new LinkedBlockingQueue<>();

    IdleConsumers(Path directory, Writer writer) {
        this.directory = directory;
        this.writer = writer;
        camel = Probe.camelOver(directory);
    }

    @Override
    public Map<String, Double> run(Request request) throws Exception {
        return switch (request.action()) {
            case Probe.FILL -> start(request);
            case Probe.IDLE -> idle(request);
            case Probe.DRAIN -> receive(request);
            default -> sendHere(request);
        };
    }

    @Override
    public void stop() {
        camel.stop();
    }

    private Map<String, Double> start(Request request) throws Exception {
        if (writer == Writer.HERE) {
            sendHere(request);
        } else if (writer == Writer.NONE) {
            try (StreamStore earlier = StreamStore.open(directory)) {
                new RareSends(earlier).run(request);
            }
        }
        byte[] body = Payload.body(request.bodyBytes());
        List<String> streams = RareSends.streams(request);
        RouteBuilder.addRoutes(
                camel,
                routes -> streams.forEach(stream -> routes.from("stream-log:" + stream + "?consumer-name=idle")
                        .process(exchange -> arrive(stream, exchange.getIn(), body))));
        receive(request);
        return Map.of();
    }

    private Map<String, Double> sendHere(Request request) throws InterruptedException {
        return new RareSends(Probe.storeOf(camel, RareSends.streams(request).get(0))).run(request);
    }

    private void arrive(String stream, Message message, byte[] body) {
        long nanos = System.nanoTime() - (Long) message.getHeader(RareSends.SENT_AT);
        arrivals.add(new Arrival(stream, nanos, Arrays.equals(body, message.getBody(byte[].class))));
    }

    /** Awaits one message on each stream, and gives the times from their sends to their arrivals. */
    private Map<String, Double> receive(Request request) throws InterruptedException {
        Set<String> awaited = new HashSet<>(RareSends.streams(request));
        Histogram delays = new Histogram(3);
        while (!awaited.isEmpty()) {
            Arrival arrival = arrivals.poll(30, TimeUnit.SECONDS);
            if (arrival == null) {
                throw new IllegalStateException(awaited.size() + " of " + request.count() + " consumers got nothing");
            }
            if (!awaited.remove(arrival.stream()) || !arrival.intact()) {
                throw new IllegalStateException(arrival.stream() + " gave a message twice, or another one");
            }
            delays.recordValue(arrival.nanos());
        }
        return Map.of(
                Metric.WAKE_P50, delays.getValueAtPercentile(50) / 1e6,
                Metric.WAKE_P99, delays.getValueAtPercentile(99) / 1e6,
                Metric.WAKE_LONGEST, delays.getMaxValue() / 1e6);
    }

    private static Map<String, Double> idle(Request request) throws InterruptedException {
        settle(request.millis() / 6);
        OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        long cpuBefore = system.getProcessCpuTime();
        long start = System.nanoTime();
        Thread.sleep(request.millis());
        double share = (system.getProcessCpuTime() - cpuBefore) / (double) (System.nanoTime() - start);
        return Map.of(Metric.CPU_PERCENT, 100 * share);
    }

    /** Lets the positions be flushed and the compiler finish with what starting the routes gave it. */
    private static void settle(long mostMillis) throws InterruptedException {
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        for (int step = 0; step < 4; step++) {
            long before = compiler.getTotalCompilationTime();
            Thread.sleep(mostMillis / 4);
            if (compiler.getTotalCompilationTime() - before < 10) {
                return;
            }
        }
    }
}
