package io.streamlog.benchmarks.growth;

import com.sun.management.OperatingSystemMXBean;
import io.streamlog.Message;
import io.streamlog.StreamStore;
import io.streamlog.benchmarks.fork.Metric;
import io.streamlog.benchmarks.fork.Request;
import io.streamlog.benchmarks.load.Payload;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.camel.CamelContext;
import org.apache.camel.builder.RouteBuilder;

/** The processor time of a whole JVM whose named consumers, one to a stream, have read everything and wait. */
final class IdleConsumers {
    private IdleConsumers() {}

    /** @param withWriter whether this process holds the streams; if not, consumers must watch the files for another */
    static Map<String, Double> measure(Path directory, Request request, boolean withWriter) throws Exception {
        List<String> streams = IntStream.range(0, (int) request.count())
                .mapToObj(i -> "idle-" + i)
                .toList();
        Message message = Payload.message(request.bodyBytes());
        try (StreamStore earlier = StreamStore.open(directory)) {
            streams.forEach(stream -> earlier.stream(stream).writer().append(message));
        }
        Semaphore arrivals = new Semaphore(0);
        try (CamelContext camel = Probe.camelOver(directory)) {
            if (withWriter) {
                streams.forEach(stream ->
                        Probe.storeOf(camel, stream).stream(stream).writer().close());
            }
            RouteBuilder.addRoutes(
                    camel,
                    routes -> streams.forEach(stream -> routes.from("stream-log:" + stream + "?consumer-name=idle")
                            .process(exchange -> arrivals.release())));
            await(arrivals, streams.size());
            settle(request.millis() / 6);

            OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
            long cpuBefore = system.getProcessCpuTime();
            long start = System.nanoTime();
            Thread.sleep(request.millis());
            double share = (system.getProcessCpuTime() - cpuBefore) / (double) (System.nanoTime() - start);

            // Consumers that had died would be idle too.
            streams.forEach(stream ->
                    Probe.storeOf(camel, stream).stream(stream).writer().append(message));
            await(arrivals, streams.size());
            return Map.of(Metric.CPU_PERCENT, 100 * share, Metric.COUNT, (double) streams.size());
        }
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

    private static void await(Semaphore arrivals, int count) throws InterruptedException {
        if (!arrivals.tryAcquire(count, 30, TimeUnit.SECONDS)) {
            throw new IllegalStateException(arrivals.availablePermits() + " of " + count + " consumers got a message");
        }
    }
}
