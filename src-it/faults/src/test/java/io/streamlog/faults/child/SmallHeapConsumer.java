package io.streamlog.faults.child;

import io.streamlog.Delivery;
import io.streamlog.StoredMessage;
import io.streamlog.StreamLog;
import io.streamlog.StreamStore;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Consumes a stream to its end, or until it has run out of heap a few times, and prints how far it came. It fails unless
 * each offset comes once and in order. Its arguments are the directory, batch-size and max-in-flight.
 */
public final class SmallHeapConsumer {
    private static final int MOST_ERRORS = 4;

    private SmallHeapConsumer() {}

    public static void main(String[] arguments) throws InterruptedException {
        try (StreamStore store = StreamStore.open(Path.of(arguments[0]))) {
            StreamLog log = store.stream("orders");
            Subscription subscription = log.subscribe(SubscriptionOptions.named("billing")
                    .withBatchSize(Integer.parseInt(arguments[1]))
                    .withMaxInFlight(Integer.parseInt(arguments[2]))
                    .withRetryDelay(Duration.ofMillis(50)));
            long first = subscription.status().position();
            long next = first;
            int errors = 0;
            List<Delivery> held = new ArrayList<>();
            while (subscription.status().position() < log.nextOffset() && errors < MOST_ERRORS) {
                Delivery delivery = null;
                try {
                    delivery = subscription.poll(Duration.ofMillis(1));
                } catch (OutOfMemoryError e) {
                    errors++;
                }
                if (delivery != null) {
                    next = requireInOrder(delivery, next);
                    held.add(delivery);
                } else {
                    // Only now, so that deliveries are in flight when a read fails.
                    held.forEach(Delivery::ack);
                    held.clear();
                }
            }
            System.out.println(
                    "delivered " + first + " until " + next + (errors == 0 ? "" : ", then " + subscription.state()));
        }
    }

    private static long requireInOrder(Delivery delivery, long first) {
        // As a route's exchanges do, these take more heap than the messages.
        List<Map<String, Object>> rows = new ArrayList<>();
        for (StoredMessage message : delivery.messages()) {
            long next = first + rows.size();
            if (message.offset() != next) {
                throw new AssertionError("Offset " + message.offset() + " came in place of " + next);
            }
            rows.add(message.headers());
        }
        return first + rows.size();
    }
}
