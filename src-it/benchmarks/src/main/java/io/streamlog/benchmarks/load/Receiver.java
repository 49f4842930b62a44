package io.streamlog.benchmarks.load;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.function.ToLongFunction;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.builder.RouteBuilder;
import org.jspecify.annotations.Nullable;

/** A route that receives and checks messages, the same for every peer. */
public final class Receiver {
    private static final Duration STALL = Duration.ofSeconds(30);

    private final CamelContext camel;
    private final String routeId;
    private final Tally tally;
    private final AtomicLong arrived = new AtomicLong();
    private volatile @Nullable RuntimeException failure;
    private volatile long expected = Long.MAX_VALUE;
    private final CountDownLatch complete = new CountDownLatch(1);
    private long firstCount;
    private long firstArrival;
    private long lastArrival;

    public Receiver(CamelContext camel, byte[] body, int senders) {
        this.camel = camel;
        this.routeId = "receiver-" + camel.getRoutesSize();
        this.tally = new Tally(body, senders);
    }

    /** Says how many messages will come. Said before the start, it makes the time that {@link #finish} gives exact. */
    public void expect(long count) {
        expected = count;
    }

    /** Starts the route, which must have one consuming thread. {@code onArrival} gets each message's sequence. */
    public void start(String uri, ToLongFunction<Message> sequenceOf, LongConsumer onArrival) throws Exception {
        start(uri, message -> {
            long sequence = sequenceOf.applyAsLong(message);
            onArrival.accept(sequence);
            return tally.add(sequence, message.getBody(byte[].class));
        });
    }

    /** Starts a route that gets the bodies of {@link Batch}es in lists, bare or each in an exchange. */
    public void startOnLists(String uri) throws Exception {
        start(uri, message -> {
            long total = 0;
            for (Object element : (List<?>) message.getBody()) {
                total = tally.addNumbered(
                        (byte[]) (element instanceof Exchange own ? own.getIn().getBody() : element));
            }
            return total;
        });
    }

    private void start(String uri, ToLongFunction<Message> addToTally) throws Exception {
        RouteBuilder.addRoutes(
                camel,
                routes -> routes.from(uri).routeId(routeId).process(exchange -> {
                    try {
                        count(addToTally.applyAsLong(exchange.getIn()));
                    } catch (RuntimeException e) {
                        failure = e;
                        complete.countDown();
                    }
                }));
    }

    /** Waits for the expected messages. */
    public void await() throws InterruptedException {
        long seen = arrived.get();
        long seenAt = System.nanoTime();
        // The last message may have come before it was expected, so the latch alone is not enough.
        while (seen < expected && !complete.await(10, TimeUnit.MILLISECONDS)) {
            if (arrived.get() > seen) {
                seen = arrived.get();
                seenAt = System.nanoTime();
            } else if (System.nanoTime() - seenAt > STALL.toNanos()) {
                throw new IllegalStateException("Only " + seen + " of " + expected + " messages arrived");
            }
        }
        if (failure != null) {
            throw new IllegalStateException("A message arrived altered", failure);
        }
    }

    /**
     * Waits for the expected messages, stops the route and checks them. The route stays, since removing it would take a
     * {@code seda:} queue with it.
     *
     * @return the time from the first arrival to the last, which leaves out connecting and joining a group
     */
    public long finish(Sent sent) throws Exception {
        await();
        // Stopping a route with an exchange in flight sleeps for a second.
        while (camel.getInflightRepository().size(routeId) > 0) {
            Thread.sleep(1);
        }
        camel.getRouteController().stopRoute(routeId);
        tally.verify(sent, expected);
        return lastArrival - firstArrival;
    }

    /** Returns how many messages came in the time that {@link #finish} gave: all but those of the first arrival. */
    public long timed() {
        return expected - firstCount;
    }

    private void count(long total) {
        if (firstCount == 0) {
            firstCount = total;
            firstArrival = System.nanoTime();
        }
        boolean last = total == expected;
        if (last) {
            lastArrival = System.nanoTime();
        }
        arrived.lazySet(total);
        if (last) {
            complete.countDown();
        }
    }
}
