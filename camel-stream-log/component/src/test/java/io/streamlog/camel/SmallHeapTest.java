package io.streamlog.camel;

import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.camel.internal.producer.StreamLogProducer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SmallHeapTest {
    private static final int MESSAGES = 1000;
    private static final int MESSAGE_BYTES = 128 << 10;
    private static final List<String> OPTIONS =
            List.of("ack=manual", "ack=manual&concurrent-consumers=4", "ack=manual&batch-size=1000&max-in-flight=2000");

    private static final int HEAP_MIB = 64;
    private static final int PRODUCERS_PER_MIB = 16;
    private static final int URIS = HEAP_MIB * PRODUCERS_PER_MIB + 200;

    private static String output;

    @BeforeAll
    static void runApplication(@TempDir Path temporary) throws Exception {
        output = ChildJvm.outputOf(
                ChildJvm.command(
                        ChildJvm.CLASS_PATH,
                        "-Xmx" + HEAP_MIB + "m",
                        "-XX:+ExitOnOutOfMemoryError",
                        Application.class.getName()),
                temporary);
    }

    @Test
    void aThousandLargeMessagesThatMayAllBeInFlightPassThroughAHeapOfHalfTheirSize() {
        assertThat(OPTIONS)
                .allSatisfy(options ->
                        assertThat(output).contains(options + " received " + MESSAGES * MESSAGE_BYTES + " bytes"));
    }

    @Test
    void aToDStopsTheProducersThatTheHeapHasNoRoomFor() {
        Matcher counts =
                Pattern.compile("toD stored (\\d+) and kept (\\d+) producers").matcher(output);

        assertThat(counts.find()).as(output).isTrue();
        assertThat(Integer.parseInt(counts.group(1))).isEqualTo(URIS);
        assertThat(Integer.parseInt(counts.group(2))).isBetween(URIS / 2, HEAP_MIB * PRODUCERS_PER_MIB);
    }

    static final class Application {
        private Application() {}

        public static void main(String[] arguments) throws Exception {
            try (CamelContext context = new DefaultCamelContext()) {
                context.start();
                ProducerTemplate template = context.createProducerTemplate();
                for (int i = 0; i < MESSAGES; i++) {
                    // Each half shares a key, so that concurrent consumers read far ahead of what they may deliver.
                    template.sendBodyAndHeader(
                            "stream-log:large", new byte[MESSAGE_BYTES], StreamLogConstants.KEY, 2 * i / MESSAGES);
                }
                for (String options : OPTIONS) {
                    System.out.println(options + " received " + hoard(context, options) + " bytes");
                }
                sendThroughManyUris(context, template);
            }
        }

        /** Each URI has a producer, which holds its stream. That they all name one saves creating the others. */
        private static void sendThroughManyUris(CamelContext context, ProducerTemplate template) throws Exception {
            context.getGlobalOptions().put(Exchange.MAXIMUM_CACHE_POOL_SIZE, "2");
            RouteBuilder.addRoutes(
                    context, routes -> routes.from("direct:in").toD("stream-log:small?drop-headers=h${body}"));
            for (int i = 0; i < URIS; i++) {
                template.sendBody("direct:in", i);
            }
            long stored = context.getComponent("stream-log", StreamLogComponent.class).storeOf("small").stream("small")
                    .nextOffset();
            System.out.println("toD stored " + stored + " and kept "
                    + context.hasServices(StreamLogProducer.class).size() + " producers");
        }

        /** Keeps every message, unacknowledged, for as long as more keep coming. */
        private static long hoard(CamelContext context, String options) throws Exception {
            String uri = "stream-log:large?until=end&" + options;
            BlockingQueue<Message> arrivals = new LinkedBlockingQueue<>();
            RouteBuilder.addRoutes(
                    context, routes -> routes.from(uri).process(exchange -> arrivals.add(exchange.getMessage())));
            List<Message> held = new ArrayList<>();
            long bytes = 0;
            // Any one pause shows whether the consumer stops in time, so only a few are long.
            long longPauseAt = 0;
            while (bytes < (long) MESSAGES * MESSAGE_BYTES || !held.isEmpty()) {
                boolean longPause = bytes >= longPauseAt;
                Message message = arrivals.poll(longPause ? 150 : 1, TimeUnit.MILLISECONDS);
                if (message != null) {
                    held.add(message);
                    bytes += sizeOf(message);
                } else if (!held.isEmpty()) {
                    longPauseAt += longPause ? (long) MESSAGES * MESSAGE_BYTES / 3 + 1 : 0;
                    held.forEach(each -> each.getHeader(StreamLogConstants.ACK, Acknowledgement.class)
                            .ack());
                    held.clear();
                }
            }
            context.getEndpoint(uri, StreamLogEndpoint.class).awaitCompletion(Duration.ofMinutes(1));
            return bytes;
        }

        private static long sizeOf(Message message) {
            return message.getBody() instanceof List<?> batch
                    ? batch.stream()
                            .mapToLong(part -> sizeOf(((Exchange) part).getMessage()))
                            .sum()
                    : message.getBody(byte[].class).length;
        }
    }
}
