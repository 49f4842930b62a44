package io.streamlog.faults.combined;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.streamlog.camel.StreamLogComponent;
import io.streamlog.camel.StreamLogConstants;
import io.streamlog.faults.rig.Writers;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.Producer;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.support.DefaultMessage;

/**
 * The Camel application of {@link CombinedFeaturesTest}. Senders write {@code orders}; one route ships them, with later retries
 * and dead letters; one relays them to {@code archive}; and one mirrors that. It prints each {@link Event}.
 *
 * <p>It takes the commands "send SENDER FROM UNTIL" and "spike SEED", and stops cleanly at the end of its input.
 */
final class OrderApplication {
    static final String ORDERS = "orders";
    static final String ARCHIVE = "archive";
    static final String DEAD = "orders.dead";
    static final String SHIPPING = "shipping";
    static final String RELAY = "relay";
    static final String MIRROR = "mirror";

    private static final String SEND_ID = "sendId";
    /** Unbuffered, so that a line reaches the test whole or not at all, whatever is killed or thrown. */
    private static final FileOutputStream OUT = new FileOutputStream(FileDescriptor.out);

    private final CamelContext camel = new DefaultCamelContext();
    private final List<Thread> senders = new ArrayList<>();
    private final Producer single;
    private final Producer batch;
    private volatile boolean stopped;

    private OrderApplication(String directories, RunOptions options) throws Exception {
        StreamLogComponent component = camel.getComponent("stream-log", StreamLogComponent.class);
        component.setDirectory(directories);
        component.setIo(Writers.CURRENT.name());
        component.setSyncInterval("50ms");
        camel.getEndpoint("stream-log:" + DEAD + "?" + options.dead());
        RouteBuilder.addRoutes(camel, routes -> {
            routes.from(consumer(ORDERS, SHIPPING, options.shipping()) + "&dead-letter=" + DEAD)
                    .process(exchange -> ship(exchange, options.poisonFails()));
            routes.from(consumer(ORDERS, RELAY, options.relay() + "&" + options.orders()))
                    .process(exchange -> report(Event.RELAYING, exchange))
                    .to("stream-log:" + ARCHIVE + "?dedup-header=CamelStreamLogId&" + options.archive())
                    .process(OrderApplication::reportIfDuplicate);
            routes.from(consumer(ARCHIVE, MIRROR, options.mirror()))
                    .process(exchange -> report(Event.MIRRORED, exchange));
        });
        camel.start();
        single = producer("batch=false");
        batch = producer("batch=true");
    }

    /** The arguments are the directories, and those of {@link RunOptions#arguments}. */
    public static void main(String[] args) throws Exception {
        System.setProperty("org.slf4j.simpleLogger.log.org.apache.camel", "warn");
        // The stack traces of the orders that fail on purpose would push all else out of the log's end.
        System.setProperty("org.slf4j.simpleLogger.log.org.apache.camel.processor.errorhandler", "off");
        OrderApplication application = new OrderApplication(args[0], RunOptions.parse(args, 1));
        print(Event.STARTED);
        BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line; (line = commands.readLine()) != null; ) {
            String[] words = line.split(" ", -1);
            int first = Integer.parseInt(words[1]);
            if (words[0].equals("spike")) {
                exhaustHeap(new Random(first));
                print(Event.SURVIVED);
            } else {
                application.startSender(first, Integer.parseInt(words[2]), Integer.parseInt(words[3]));
            }
        }
        application.stop();
    }

    private static String consumer(String stream, String name, String options) {
        return "stream-log:" + stream + "?consumer-name=" + name + "&retry-delay=5ms&max-retry-delay=100ms&" + options;
    }

    /** Not a template, which waits for ever if Camel's own code meets an OutOfMemoryError. */
    private Producer producer(String options) throws Exception {
        Producer producer = camel.getEndpoint("stream-log:" + ORDERS + "?dedup-header=" + SEND_ID + "&" + options)
                .createProducer();
        camel.addService(producer);
        return producer;
    }

    private void startSender(int sender, int from, int until) {
        Thread thread = new Thread(() -> sendAll(sender, from, until), "sender-" + sender);
        senders.add(thread);
        thread.start();
    }

    private void sendAll(int sender, int from, int until) {
        Throwable unlogged = null;
        for (int send = from; !stopped; ) {
            try {
                if (unlogged != null) {
                    System.err.println("A send failed: " + unlogged);
                    unlogged = null;
                }
                if (send == until) {
                    print(Event.FINISHED);
                    return;
                }
                send(Order.ofSend(sender, send));
                send++;
            } catch (Exception | Error e) {
                unlogged = e;
            }
            LockSupport.parkNanos(MILLISECONDS.toNanos(send % 12));
        }
    }

    /** Every other batch has one id as a whole, and the rest one for each element. */
    private void send(List<Order> orders) throws Exception {
        Order first = orders.get(0);
        Producer producer = orders.size() == 1 ? single : batch;
        Exchange exchange = producer.getEndpoint().createExchange();
        boolean ownIds = orders.size() > 1 && first.send() % 2 == 0;
        if (orders.size() == 1) {
            fill(exchange.getMessage(), first, false);
        } else {
            exchange.getMessage()
                    .setBody(orders.stream()
                            .map(order -> fill(new DefaultMessage(camel), order, ownIds))
                            .toList());
        }
        if (!ownIds) {
            exchange.getMessage().setHeader(SEND_ID, first.number());
        }
        producer.process(exchange);
        if (exchange.getException() != null) {
            throw exchange.getException();
        }
        Object offset = exchange.getMessage().getHeader(StreamLogConstants.OFFSET);
        print(isDuplicate(exchange) ? Event.RESENT : Event.SENT, first.number(), offset, null);
    }

    private static Message fill(Message message, Order order, boolean withId) {
        message.setBody(order.body());
        message.setHeader(Order.HEADER, order.number());
        message.setHeader(StreamLogConstants.KEY, order.key());
        if (withId) {
            message.setHeader(SEND_ID, order.number());
        }
        return message;
    }

    private static void ship(Exchange exchange, boolean poisonFails) throws IOException {
        int attempt = exchange.getMessage().getHeader(StreamLogConstants.ATTEMPT, 1, Integer.class);
        for (Message message : messagesOf(exchange)) {
            Order order = orderOf(message);
            if (attempt < order.firstGoodAttempt() || (poisonFails && order.isPoison())) {
                throw new IllegalStateException("Not shipped");
            }
        }
        report(attempt == 1 ? Event.SHIPPED : Event.SHIPPED_LATE, exchange);
    }

    private static void report(Event event, Exchange exchange) throws IOException {
        for (Message message : messagesOf(exchange)) {
            Order order = orderOf(message);
            Event seen = !order.matches(message.getHeader(StreamLogConstants.KEY), message.getBody())
                    ? Event.GARBLED
                    : message.getHeader(StreamLogConstants.SKIPPED) != null ? Event.SKIPPED : event;
            Object offset = message.getHeader(StreamLogConstants.OFFSET);
            print(seen, order.number(), offset, message.getHeader(StreamLogConstants.ID));
        }
    }

    private static void reportIfDuplicate(Exchange sent) throws IOException {
        if (isDuplicate(sent)) {
            print(Event.RELAYED_AGAIN);
        }
    }

    private static boolean isDuplicate(Exchange sent) {
        return (Boolean) sent.getMessage().getHeader(StreamLogConstants.DUPLICATE);
    }

    private static List<Message> messagesOf(Exchange exchange) {
        return exchange.getMessage().getBody() instanceof List<?> elements
                ? elements.stream().map(each -> ((Exchange) each).getMessage()).toList()
                : List.of(exchange.getMessage());
    }

    private static Order orderOf(Message message) {
        return new Order((Long) message.getHeader(Order.HEADER));
    }

    private static void print(Event event) throws IOException {
        print(event, 0, 0, null);
    }

    private static void print(Event event, long order, Object offset, Object id) throws IOException {
        OUT.write((event + " " + order + " " + offset + " " + id + "\n").getBytes(UTF_8));
    }

    /** Takes the whole heap, and gives it back in growing steps, so that calls fail at any depth. */
    private static void exhaustHeap(Random random) {
        List<byte[]> ballast = new ArrayList<>(200_000);
        for (int size = 1 << 16; size >= 16; ) {
            try {
                ballast.add(new byte[size]);
            } catch (OutOfMemoryError full) {
                size >>= 6;
            }
        }
        for (int step = 1 + random.nextInt(4); step > 0; step--) {
            LockSupport.parkNanos(MILLISECONDS.toNanos(random.nextInt(60)));
            for (int piece = random.nextInt(100); piece > 0 && !ballast.isEmpty(); piece--) {
                ballast.remove(ballast.size() - 1);
            }
        }
        ballast.clear();
    }

    private void stop() throws InterruptedException {
        stopped = true;
        for (Thread sender : senders) {
            sender.join();
        }
        camel.stop();
    }
}
