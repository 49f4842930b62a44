package io.streamlog.camel;

import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.StreamWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.impl.engine.DefaultHeadersMapFactory;
import org.apache.camel.impl.engine.PooledExchangeFactory;
import org.apache.camel.support.DefaultMessage;
import org.junit.jupiter.api.Test;

/** A received message builds its map of headers late, and must behave like a plain one until then too. */
class ReceivedHeadersTest extends RouteTestSupport {
    private static final List<String> NAMES = List.of(
            "type",
            "count",
            "empty",
            "absent",
            "CamelFileName",
            "stream-log-foreign.CamelFileName",
            StreamLogConstants.KEY,
            StreamLogConstants.ID,
            StreamLogConstants.OFFSET,
            StreamLogConstants.PARTITION,
            StreamLogConstants.NAME,
            StreamLogConstants.TIMESTAMP,
            StreamLogConstants.ATTEMPT,
            StreamLogConstants.SKIPPED);

    @Test
    void everyWayToReadOneHeaderAgreesWithTheMap() throws Exception {
        Map<String, Object> headers = new LinkedHashMap<>();
        headers.put("Type", "earlier");
        headers.put("type", "click");
        headers.put("count", "7");
        headers.put("empty", null);
        headers.put(StreamLogConstants.OFFSET, "stored");
        headers.put(StreamLogConstants.SKIPPED, "stored");
        store("k", headers, 1);
        headers.put("stream-log-foreign.CamelFileName", "a.txt");
        store(null, headers, 1);

        for (Message message : untouched(2)) {
            List<Object> lookedUp = readEach(message);
            Message plain = new DefaultMessage(message.getExchange());
            plain.setHeaders(new HashMap<>(message.getHeaders()));

            assertThat(lookedUp).isEqualTo(readEach(plain)).isEqualTo(readEach(message));
            assertThat(plain.getHeader("TYPE")).isEqualTo("click");
            assertThat(plain.getHeader(StreamLogConstants.OFFSET)).isInstanceOf(Long.class);
        }
    }

    @Test
    void everyFirstChangeOrCopyHasTheEffectThatItHasOnAPlainMessage() throws Exception {
        List<Function<Message, Object>> steps = List.of(
                Message::hasHeaders,
                message -> message.removeHeader("TYPE"),
                message -> message.removeHeaders("Camel*"),
                message -> message.removeHeaders("*"),
                message -> message.getHeaders().put("type", "view"),
                message -> message.copy().getHeaders(),
                message -> message.getExchange().copy().getIn().getHeaders(),
                change(message -> message.copy().setHeader("type", "view")),
                change(message -> message.setHeader("TYPE", null)),
                change(message -> message.setHeaders(new HashMap<>(Map.of("other", 1)))),
                change(message -> message.copyFrom(message)),
                change(message -> message.copyFrom(new DefaultMessage(context))),
                change(message -> {
                    message.getHeaders();
                    message.copyFrom(new DefaultMessage(context));
                }),
                change(message -> {
                    message.copy();
                    message.reset();
                }),
                change(Message::reset));
        store("k", Map.of("type", "click", "count", "7"), steps.size());
        List<Message> messages = untouched(steps.size());
        List<Message> twins = untouched(steps.size());

        for (int i = 0; i < steps.size(); i++) {
            Message plain = twins.get(i).getExchange().copy().getIn();
            Message message = messages.get(i);
            assertThat(plain).isExactlyInstanceOf(DefaultMessage.class);

            assertThat(steps.get(i).apply(message))
                    .as("step " + i)
                    .isEqualTo(steps.get(i).apply(plain));
            assertThat(readEach(message)).as("step " + i).isEqualTo(readEach(plain));
            assertThat(message.getHeaders()).as("step " + i).isEqualTo(plain.getHeaders());
        }
    }

    @Test
    void aThreadThatAsksWhileAnotherBuildsTheMapGetsTheSameOne() throws Exception {
        CountDownLatch building = new CountDownLatch(1);
        CompletableFuture<Void> proceed = new CompletableFuture<>();
        context.getCamelContextExtension().setHeadersMapFactory(new DefaultHeadersMapFactory() {
            @Override
            public Map<String, Object> newMap() {
                if (Thread.currentThread().getName().equals("first")) {
                    building.countDown();
                    proceed.join();
                }
                return super.newMap();
            }
        });
        store(null, Map.of("type", "click"), 1);
        Message message = untouched(1).get(0);
        BlockingQueue<Map<String, Object>> maps = new LinkedBlockingQueue<>();
        Thread second = new Thread(() -> maps.add(message.getHeaders()));

        try {
            new Thread(() -> maps.add(message.getHeaders()), "first").start();
            building.await();
            second.start();
            eventually(() -> assertThat(second.getState()).isNotEqualTo(Thread.State.RUNNABLE));
        } finally {
            proceed.complete(null);
        }

        assertThat(maps.take()).isSameAs(maps.take()).containsEntry("type", "click");
    }

    @Test
    void aContextWhoseHeadersMindLetterCaseStillDoes() throws Exception {
        context.getCamelContextExtension().setHeadersMapFactory(new DefaultHeadersMapFactory() {
            @Override
            public Map<String, Object> newMap() {
                return new HashMap<>();
            }

            @Override
            public boolean isCaseInsensitive() {
                return false;
            }
        });
        store(null, Map.of("type", "click"), 1);

        Message message = untouched(1).get(0);

        assertThat(message.getHeader("TYPE")).isNull();
        assertThat(message.getHeader("type")).isEqualTo("click");
    }

    @Test
    void aPooledExchangeKeepsNoHeaderOfTheMessageBefore() throws Exception {
        newContext();
        context.getCamelContextExtension().setExchangeFactory(new PooledExchangeFactory());
        for (int i = 0; i < 4; i++) {
            store(null, Map.of("h" + i, i), 1);
        }
        BlockingQueue<List<String>> seen = new LinkedBlockingQueue<>();

        start(routes -> routes.from("stream-log:events?offset=first").process(exchange -> {
            Message message = exchange.getIn();
            seen.add(List.of("h0", "h1", "h2", "h3", "set").stream()
                    .filter(name -> message.getHeader(name) != null)
                    .toList());
            if (message.getHeader("h1") != null) {
                message.setHeader("set", true);
            }
        }));

        for (int i = 0; i < 4; i++) {
            assertThat(seen.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS)).containsExactly("h" + i);
        }
    }

    @Test
    void aRouteThatNeedsTheMapGetsPlainMessagesUntilItHasStoppedNeedingIt() throws Exception {
        store(null, Map.of("type", "click"), 100);

        start(routes -> routes.from("stream-log:events?offset=first").process(exchange -> {
            if (exchange.getIn().getHeader(StreamLogConstants.OFFSET, long.class) == 1) {
                exchange.getIn().setHeader("set", true);
            }
            received.add(exchange);
        }));

        for (int offset = 0; offset < 100; offset++) {
            Message message = next().getIn();
            assertThat(message.getClass() == DefaultMessage.class).isEqualTo(offset >= 2 && offset < 66);
            assertThat(message.getHeader("type")).isEqualTo("click");
        }
    }

    private void store(String key, Map<String, Object> headers, int count) {
        context.start();
        try (StreamWriter writer = log("events").writer()) {
            for (int i = 0; i < count; i++) {
                writer.append(io.streamlog.Message.of(key, headers, "body"));
            }
        }
    }

    /** Returns the first messages as a route gets them, before anything has asked for a header. */
    private List<Message> untouched(int count) throws Exception {
        start(routes -> routes.from(
                        "stream-log:events?offset=first&until=" + count + "&consumer-name=c" + context.getRoutesSize())
                .process(received::add));
        List<Message> messages = new ArrayList<>();
        while (messages.size() < count) {
            messages.add(next().getIn());
        }
        return messages;
    }

    private static Function<Message, Object> change(Consumer<Message> change) {
        return message -> {
            change.accept(message);
            return "done";
        };
    }

    private static List<Object> readEach(Message message) {
        Supplier<Object> supplier = () -> 5;
        List<Object> values = new ArrayList<>();
        for (String name : NAMES) {
            values.add(message.getHeader(name));
            values.add(message.getHeader(name.toUpperCase(Locale.ROOT)));
            values.add(message.getHeader(name, "default"));
            values.add(message.getHeader(name, supplier));
            values.add(message.getHeader(name, String.class));
            values.add(message.getHeader(name, 5, String.class));
            values.add(message.getHeader(name, supplier, String.class));
        }
        values.add(message.getHeader("count", int.class));
        values.add(message.getHeader("absent", boolean.class));
        values.add(message.getHeader(Exchange.MESSAGE_TIMESTAMP, -1L, long.class));
        return values;
    }
}
