package io.streamlog.benchmarks.peers;

import io.streamlog.benchmarks.fork.Metric;
import io.streamlog.benchmarks.fork.Request;
import io.streamlog.benchmarks.fork.Subject;
import io.streamlog.benchmarks.load.Batch;
import io.streamlog.benchmarks.load.Content;
import io.streamlog.benchmarks.load.Payload;
import io.streamlog.benchmarks.load.Receiver;
import io.streamlog.benchmarks.load.Senders;
import io.streamlog.benchmarks.load.Sent;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.HdrHistogram.Histogram;
import org.apache.camel.CamelContext;
import org.apache.camel.impl.DefaultCamelContext;
import org.jspecify.annotations.Nullable;

/** The rounds of a peer that runs through Camel. */
final class RouteRounds implements Subject {
    /** 10,000 messages a second. */
    private static final long PERIOD_NANOS = 100_000;

    /** The most that a consumer may fall behind, which keeps it ahead of retention. */
    private static final long LAP_BYTES = Transport.RETAINED_BYTES / 2;

    private final Transport transport;
    private final CamelContext camel = new DefaultCamelContext();
    private final Senders senders;
    private @Nullable Senders batchSenders;
    private boolean namedFirst;

    RouteRounds(Transport transport) throws Exception {
        this.transport = transport;
        transport.configure(camel);
        camel.start();
        senders = new Senders(camel, "sender", transport.sendUri(), transport.window());
    }

    @Override
    public Map<String, Double> run(Request request) throws Exception {
        return switch (request.action()) {
            case Request.LATENCY -> latency(request);
            case Request.END_TO_END -> endToEnd(request);
            case Request.BATCHES -> batches(request);
            case Request.WITH_IDS -> withIds(request);
            default -> throughput(request);
        };
    }

    @Override
    public void stop() throws Exception {
        camel.stop();
        transport.stop();
    }

    /** Sends for the round's time, stopping the clock to receive whenever the peer is full, and at the end. */
    private Map<String, Double> throughput(Request request) throws Exception {
        byte[] body = Payload.body(request.bodyBytes());
        Rates rates = new Rates();
        // Without this, a peer that receives slowly would stretch the round.
        long deadline = System.nanoTime() + 2 * request.time().toNanos();
        Duration left = request.time();
        do {
            Sent sent = senders.send(Content.of(body), request.senders(), left, transport.capacity(body.length));
            rates.add(Metric.SEND, sent.count(), sent.nanos());
            left = left.minusNanos(sent.nanos());
            long count = transport.receivable(sent.count(), body.length);
            if (count > 0) {
                replay(body, sent, count, rates);
            }
        } while (!left.isNegative() && System.nanoTime() - deadline < 0);
        return rates.perSecond();
    }

    private Map<String, Double> batches(Request request) throws Exception {
        if (batchSenders == null) {
            batchSenders = new Senders(camel, "batches", transport.batchSendUri(), transport.batchWindow());
        }
        byte[] body = Payload.body(request.bodyBytes());
        Batch batch = new Batch(body);
        List<?> list = transport.listOf(batch.bodies(), camel);
        Content content = (message, index) -> {
            batch.renumber(index);
            message.setBody(list);
        };
        Sent sent =
                batchSenders.send(content, 1, request.time(), Long.MAX_VALUE).times(Batch.SIZE);
        Rates rates = new Rates();
        rates.add(Metric.SEND, sent.count(), sent.nanos());
        // A last list that is not full would wait for its timeout.
        long count = transport.receivable(sent.count(), body.length) / Batch.SIZE * Batch.SIZE;
        // What retention keeps can be read in a tenth of a second, which is too short to time alone.
        long deadline = System.nanoTime() + request.time().toNanos() / 4;
        do {
            Receiver receiver = new Receiver(camel, body, 1);
            receiver.expect(count);
            receiver.startOnLists(transport.batchReceiveUri(count));
            long nanos = receiver.finish(sent);
            rates.add(Metric.REPLAY, receiver.timed(), nanos);
        } while (System.nanoTime() - deadline < 0);
        return rates.perSecond();
    }

    private Map<String, Double> withIds(Request request) throws Exception {
        byte[] body = Payload.body(request.bodyBytes());
        Content content = Content.withIds(body);
        Sent sent = senders.send(content, 1, request.time(), Long.MAX_VALUE);
        Rates rates = new Rates();
        rates.add(Metric.SEND, sent.count(), sent.nanos());
        replay(body, sent, transport.receivable(sent.count(), body.length), rates);
        // The first id again, since a stream that ignored the ids would be fast too.
        senders.send(content, 1, request.time(), 1);
        transport.receivable(transport.deduplicates() ? 0 : 1, body.length);
        return rates.perSecond();
    }

    private void replay(byte[] body, Sent sent, long count, Rates rates) throws Exception {
        Map<String, String> uris = new HashMap<>(Map.of(Metric.REPLAY, transport.receiveUri(count)));
        if (sent.bySender().size() == 1) {
            transport.namedReceiveUri(count).ifPresent(uri -> uris.put(Metric.NAMED_REPLAY, uri));
        }
        // The first to read may warm the caches for the second, so the two take turns.
        namedFirst = !namedFirst;
        List<String> order =
                namedFirst ? List.of(Metric.NAMED_REPLAY, Metric.REPLAY) : List.of(Metric.REPLAY, Metric.NAMED_REPLAY);
        for (String metric : order) {
            String uri = uris.get(metric);
            if (uri != null) {
                Receiver receiver = new Receiver(camel, body, sent.bySender().size());
                receiver.expect(count);
                receiver.start(uri, transport::sequenceOf, sequence -> {});
                long nanos = receiver.finish(sent);
                rates.add(metric, receiver.timed(), nanos);
            }
        }
    }

    /** Sends while a consumer receives, and counts the time from the first send to the last arrival. */
    private Map<String, Double> endToEnd(Request request) throws Exception {
        byte[] body = Payload.body(request.bodyBytes());
        Rates rates = new Rates();
        Duration left = request.time();
        do {
            Receiver receiver = new Receiver(camel, body, 1);
            receiver.start(transport.receiveUri(0), transport::sequenceOf, sequence -> {});
            long start = System.nanoTime();
            Sent sent = senders.send(Content.of(body), 1, left, LAP_BYTES / body.length);
            receiver.expect(sent.count());
            receiver.await();
            long nanos = System.nanoTime() - start;
            receiver.finish(sent);
            rates.add(Metric.SEND, sent.count(), nanos);
            left = left.minusNanos(nanos);
        } while (!left.isNegative());
        return rates.perSecond();
    }

    /** Times each message from when it was due, so that a stalled sender counts against all that it holds up. */
    private Map<String, Double> latency(Request request) throws Exception {
        byte[] body = Payload.body(request.bodyBytes());
        long count = Math.max(1, request.time().toNanos() / PERIOD_NANOS);
        Histogram delays = new Histogram(TimeUnit.MINUTES.toNanos(5), 3);
        AtomicLong start = new AtomicLong();
        Receiver receiver = new Receiver(camel, body, 1);
        receiver.expect(count);
        receiver.start(
                transport.receiveUri(0),
                transport::sequenceOf,
                number -> delays.recordValue(System.nanoTime() - start.get() - number * PERIOD_NANOS));
        // The consumer's thread gets time to start waiting.
        start.set(System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(50));
        receiver.finish(senders.sendOnSchedule(body, count, start.get(), PERIOD_NANOS));
        return Map.of(
                Metric.P50, delays.getValueAtPercentile(50) / 1e3,
                Metric.P99, delays.getValueAtPercentile(99) / 1e3,
                Metric.P999, delays.getValueAtPercentile(99.9) / 1e3,
                Metric.LONGEST, delays.getMaxValue() / 1e3);
    }

    private static final class Rates {
        private final Map<String, Long> messages = new HashMap<>();
        private final Map<String, Long> nanos = new HashMap<>();

        void add(String metric, long count, long elapsed) {
            messages.merge(metric, count, Long::sum);
            nanos.merge(metric, elapsed, Long::sum);
        }

        Map<String, Double> perSecond() {
            Map<String, Double> rates = new HashMap<>();
            messages.forEach((metric, count) -> {
                if (count > 0) {
                    rates.put(metric, count * 1e9 / nanos.getOrDefault(metric, 0L));
                }
            });
            return rates;
        }
    }
}
