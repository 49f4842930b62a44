package io.streamlog;

import static io.streamlog.Streams.range;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Messages that wait for a delay or a later retry take no heap, and no limit deletes the latter. */
class WaitingMessagesTest extends StoreFixture {
    private static final Duration HOUR = Duration.ofHours(1);

    @Test
    void aHundredTimesAsManyDelayedMessagesTakeNoMoreHeap() throws InterruptedException {
        StreamStore store = open("");
        // The first run also loads classes.
        allocatedWhileWaiting(store.stream("first"), 2_000);

        long few = allocatedWhileWaiting(store.stream("few"), 2_000);
        long many = allocatedWhileWaiting(store.stream("many"), 200_000);

        assertThat(many - few).as("further bytes").isLessThan(198_000);
    }

    @ParameterizedTest
    @ValueSource(strings = {"max-messages=2", "max-bytes=256KiB", "delete-consumed=true&segment-messages=1"})
    void retriesOutliveALimitThatDeletesTheirOriginals(String limit) throws InterruptedException {
        StreamStore store = open(limit);
        StreamLog orders = store.stream("orders");
        Subscription shipping = orders.subscribe(
                SubscriptionOptions.named("shipping").withDeadLetter("dead").withRetryLater(List.of(HOUR)));
        for (int i = 0; i < 8; i++) {
            orders.writer().append(Message.of(new byte[100_000]));
            take(shipping).nack(new IOException("down"));
        }

        clock.advance(HOUR);
        store.applyRetention();

        assertThat(orders.firstOffset()).isPositive();
        assertThat(drain(shipping)).isEqualTo(range(0, 8));
    }

    /** A subscription has no thread, so all that it keeps is allocated by its caller. */
    private static long allocatedWhileWaiting(StreamLog log, int messages) throws InterruptedException {
        log.writer().sendBatch(Collections.nCopies(messages, Message.of(1)), null);
        log.writer().flush();
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        try (Subscription waiting = log.subscribe(
                SubscriptionOptions.named("mail").withDeliveryDelay(HOUR).withMaxInFlight(messages))) {
            assertThat(waiting.poll(Duration.ZERO)).isNull();
            assertThat(waiting.status().lag()).isEqualTo(messages);
            return threads.getCurrentThreadAllocatedBytes() - before;
        }
    }
}
