package io.streamlog.faults.child;

import io.streamlog.camel.StreamLogComponent;
import io.streamlog.camel.StreamLogConstants;
import io.streamlog.faults.rig.Writers;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;

/**
 * Sends rising numbers to the stream {@code a}, and relays them to {@code b} on four threads, until it is killed. It prints
 * "sent N" for each acknowledged number, and "relayed" or "duplicate" for each send to {@code b}.
 */
public final class Relay {
    public static final String SOURCE = "stream-log:a?consumer-name=relay&concurrent-consumers=4";
    public static final String TARGET = "stream-log:b?dedup-header=CamelStreamLogId";
    private static final int KEYS = 7;
    private static final int SENDS_AHEAD = 40;

    private Relay() {}

    /**
     * The arguments are the directory, the options of {@code a} and of {@code b}, the first number, whether to relay in batches,
     * and the send to {@code b} after which its thread hangs without acknowledging, or 0.
     */
    public static void main(String[] args) throws Exception {
        boolean batches = Boolean.parseBoolean(args[4]);
        int hangAfter = Integer.parseInt(args[5]);
        AtomicInteger sends = new AtomicInteger();
        // Keeps the relay near the end of its source, where a power cut takes messages that it has passed.
        Semaphore ahead = new Semaphore(SENDS_AHEAD);
        CamelContext camel = start(
                Path.of(args[0]),
                SOURCE + args[1] + (batches ? "&batch-size=5&batch-timeout=5ms" : ""),
                TARGET + args[2] + (batches ? "&batch=true" : ""),
                exchange -> {
                    System.out.println(isDuplicate(exchange) ? "duplicate" : "relayed");
                    ahead.release(exchange.getMessage().getBody() instanceof List<?> batch ? batch.size() : 1);
                    if (sends.incrementAndGet() == hangAfter) {
                        new CountDownLatch(1).await();
                    }
                });
        ProducerTemplate template = camel.createProducerTemplate();
        for (long number = Long.parseLong(args[3]); ; number++) {
            ahead.acquire();
            template.sendBodyAndHeader("stream-log:a", number, StreamLogConstants.KEY, keyOf(number));
            System.out.println("sent " + number);
        }
    }

    public static CamelContext start(Path directory, String from, String to, Processor afterSend) throws Exception {
        CamelContext camel = new DefaultCamelContext();
        StreamLogComponent component = camel.getComponent("stream-log", StreamLogComponent.class);
        component.setDirectory(directory.toString());
        component.setIo(Writers.CURRENT.name());
        RouteBuilder.addRoutes(camel, routes -> routes.from(from).to(to).process(afterSend));
        camel.start();
        return camel;
    }

    public static boolean isDuplicate(Exchange sent) {
        return sent.getMessage().getHeader(StreamLogConstants.DUPLICATE, Boolean.class);
    }

    public static String keyOf(long number) {
        return "key " + number % KEYS;
    }
}
