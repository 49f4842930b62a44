package io.streamlog.camel;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SmallHeapTest {
    private static final int MESSAGES = 1000;
    private static final int MESSAGE_BYTES = 128 << 10;
    private static final List<String> OPTIONS =
            List.of("ack=manual", "ack=manual&concurrent-consumers=4", "ack=manual&batch-size=1000&max-in-flight=2000");

    @Test
    void aThousandLargeMessagesThatMayAllBeInFlightPassThroughAHeapOfHalfTheirSize(@TempDir Path temporary)
            throws Exception {
        String output = ChildJvm.outputOf(
                ChildJvm.command(
                        ChildJvm.CLASS_PATH, "-Xmx64m", "-XX:+ExitOnOutOfMemoryError", Application.class.getName()),
                temporary);

        assertThat(OPTIONS)
                .allSatisfy(options ->
                        assertThat(output).contains(options + " received " + MESSAGES * MESSAGE_BYTES + " bytes"));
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
            }
        }

        /** Keeps every message, unacknowledged, for as long as more keep coming. */
        private static long hoard(CamelContext context, String options) throws Exception {
            String uri = "stream-log:large?until=end&" + options;
            BlockingQueue<Message> arrivals = new LinkedBlockingQueue<>();
            RouteBuilder.addRoutes(
                    context, routes -> routes.from(uri).process(exchange -> arrivals.add(exchange.getMessage())));
            long patience = options.contains("concurrent") ? 1 : 50;
            List<Message> held = new ArrayList<>();
            long bytes = 0;
            while (bytes < (long) MESSAGES * MESSAGE_BYTES || !held.isEmpty()) {
                Message message = arrivals.poll(patience, TimeUnit.MILLISECONDS);
                if (message != null) {
                    held.add(message);
                    bytes += sizeOf(message);
                } else {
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
