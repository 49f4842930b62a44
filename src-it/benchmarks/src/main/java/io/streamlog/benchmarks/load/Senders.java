package io.streamlog.benchmarks.load;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.apache.camel.AsyncProcessor;
import org.apache.camel.CamelContext;
import org.apache.camel.Consumer;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.support.AsyncProcessorConverterHelper;
import org.apache.camel.util.function.ThrowingConsumer;
import org.jspecify.annotations.Nullable;

/** The sender loop, the same for every peer. It feeds a route the way one of Camel's own consumers would. */
public final class Senders {
    private final Consumer entrance;
    private final int window;
    private final AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
    private volatile boolean stopping;

    /**
     * Adds a route to a started context, from a {@code direct:} endpoint to {@code uri}.
     *
     * @param window how many of a sender's messages may await their acknowledgement
     */
    public Senders(CamelContext camel, String routeId, String uri, int window) throws Exception {
        this(camel, routeId, route -> route.to(uri), window);
    }

    /** As the other constructor, with any steps in the route. */
    public Senders(CamelContext camel, String routeId, ThrowingConsumer<RouteDefinition, Exception> steps, int window)
            throws Exception {
        RouteBuilder.addRoutes(
                camel, routes -> steps.accept(routes.from("direct:" + routeId).routeId(routeId)));
        this.entrance = camel.getRoute(routeId).getConsumer();
        this.window = window;
    }

    /** Sends flat out until the time is up or {@code most} exchanges are sent. */
    public Sent send(Content content, int senders, Duration time, long most) throws Exception {
        stopping = false;
        CountDownLatch ready = new CountDownLatch(senders);
        CountDownLatch go = new CountDownLatch(1);
        ExecutorService threads = Executors.newFixedThreadPool(senders);
        List<Future<Long>> counts = new ArrayList<>();
        for (int i = 0; i < senders; i++) {
            int id = i;
            counts.add(threads.submit(() -> {
                Sender sender = new Sender(id, content);
                ready.countDown();
                go.await();
                return sender.flatOut(Math.max(1, most / senders));
            }));
        }
        threads.shutdown();
        ready.await();
        long start = System.nanoTime();
        go.countDown();
        stopping = !threads.awaitTermination(time.toNanos(), TimeUnit.NANOSECONDS);
        List<Long> bySender = new ArrayList<>();
        for (Future<Long> count : counts) {
            bySender.add(count.get());
        }
        return checked(new Sent(bySender, System.nanoTime() - start));
    }

    /** Sends message {@code n} at {@code startNanos + n * periodNanos}, or at once if that time has passed. */
    public Sent sendOnSchedule(byte[] body, long count, long startNanos, long periodNanos) {
        Sender sender = new Sender(0, Content.of(body));
        for (long n = 0; n < count; n++) {
            // Parking would add the timer's slack, some 50 microseconds, to every figure.
            while (System.nanoTime() - (startNanos + n * periodNanos) < 0) {
                Thread.onSpinWait();
            }
            sender.sendOne();
        }
        sender.awaitInFlight(0);
        return checked(new Sent(List.of(count), System.nanoTime() - startNanos));
    }

    private Sent checked(Sent sent) {
        Exception cause = failure.get();
        if (cause != null) {
            throw new IllegalStateException("A send failed", cause);
        }
        return sent;
    }

    private final class Sender {
        private final int id;
        private final Content content;
        private final Thread thread = Thread.currentThread();
        private final AsyncProcessor route = AsyncProcessorConverterHelper.convert(entrance.getProcessor());
        private final AtomicLong acknowledged = new AtomicLong();
        private volatile long wakeAt;
        private long sent;

        Sender(int id, Content content) {
            this.id = id;
            this.content = content;
        }

        long flatOut(long most) {
            do {
                sendOne();
            } while (sent < most && !stopping);
            awaitInFlight(0);
            return sent;
        }

        void sendOne() {
            Exchange exchange = entrance.createExchange(false);
            Message message = exchange.getIn();
            long sequence = Payload.sequence(id, sent++);
            message.setHeader(Payload.TYPE, Payload.TYPE_VALUE);
            message.setHeader(Payload.TENANT, Payload.TENANT_VALUE);
            message.setHeader(Payload.SEQUENCE, sequence);
            content.fill(message, sequence);
            route.process(exchange, sameThread -> acknowledge(exchange));
            if (sent - acknowledged.get() >= window) {
                awaitInFlight(window / 2);
            }
        }

        private void acknowledge(Exchange exchange) {
            if (exchange.getException() != null) {
                failure.compareAndSet(null, exchange.getException());
                stopping = true;
            }
            entrance.releaseExchange(exchange, false);
            if (acknowledged.incrementAndGet() == wakeAt) {
                LockSupport.unpark(thread);
            }
        }

        void awaitInFlight(int most) {
            wakeAt = sent - most;
            while (acknowledged.get() < wakeAt) {
                LockSupport.park();
            }
        }
    }
}
