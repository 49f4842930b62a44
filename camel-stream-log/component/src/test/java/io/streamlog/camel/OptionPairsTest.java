package io.streamlog.camel;

import static io.streamlog.camel.RouteTestSupport.PATIENCE;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.streamlog.Position;
import io.streamlog.StoredMessage;
import io.streamlog.StreamReader;
import io.streamlog.camel.internal.options.OptionCatalog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.Consumer;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.Producer;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.support.DefaultHeaderFilterStrategy;
import org.apache.camel.support.DefaultMessage;
import org.apache.camel.support.LoggingExceptionHandler;
import org.apache.camel.util.StringHelper;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.AnnotatedElementContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.io.TempDirFactory;

/**
 * Any two URI options either work together or are refused at the start, by name. To be quick, it tries the pairs in groups of
 * ten options. With {@code -Doptions.groupSize=2} each pair has a stream of its own.
 */
class OptionPairsTest {
    /** A value that differs from the default where one can, and after it the options that it needs. */
    private static final List<String> SAMPLES = List.of(
            "ack=manual",
            "autowired-enabled=false",
            "batch=true",
            "batch-body=bodies&batch-size=2&batch-timeout=1ms",
            "batch-size=2&batch-timeout=1ms",
            "batch-timeout=1ms",
            "block-timeout=1s",
            "body-type=java.lang.String&data-format=jackson",
            "bridge-error-handler=true",
            "brokers=127.0.0.1:1",
            "browse-limit=2",
            "compact=true",
            "compress=true",
            "concurrent-consumers=2",
            "consumer-name=c",
            "data-format=jackson",
            "dead-letter=DEAD&retry-delay=1ms",
            "dedup-header=number",
            "dedup-window=1h",
            "delete-consumed=true",
            "delivery-delay=1ms",
            "directory=#other",
            "drop-headers=extra",
            "engine=disk",
            "exception-handler=#handler",
            "exchange-pattern=InOut",
            "failure-texts=false&dead-letter=DEAD&retry-delay=1ms",
            "filter.number=0,2,3,4",
            "filter-match=any",
            "header-filter-strategy=#strategy",
            "io=file",
            "io=mapped",
            "keep-headers=CamelKept",
            "lazy-start-producer=true",
            "max-age=1D",
            "max-attempts=2&retry-delay=1ms",
            "max-bytes=1MB",
            "max-in-flight=1",
            "max-message-bytes=1kB",
            "max-messages=100",
            "max-retry-delay=1ms",
            "min-free-bytes=1MB",
            "offset=1",
            "on-corruption=skip",
            "on-disk-full=drop-oldest",
            "on-error=skip",
            "on-error=stop",
            "on-gap=stop",
            "on-limit=block",
            "partition=0",
            "partitions=1",
            "retry-delay=1ms",
            "retry-later=1ms&consumer-name=c&dead-letter=DEAD",
            "segment-age=1h",
            "segment-bytes=32KiB",
            "segment-messages=2",
            "sync=always",
            "sync-interval=10ms",
            "synchronous=false",
            "tombstone-age=1h",
            "until=4");

    private static final List<String> REFUSED = List.of(
            "brokers compact max-messages",
            "brokers dedup-header",
            "brokers dedup-window",
            "brokers delete-consumed",
            "brokers directory",
            "brokers engine",
            "brokers io=file",
            "brokers io=mapped",
            "brokers min-free-bytes",
            "brokers on-corruption",
            "brokers on-disk-full",
            "brokers on-limit",
            "brokers segment-messages",
            "brokers sync-interval",
            "dead-letter on-error=skip",
            "dead-letter on-error=stop",
            "failure-texts on-error=skip",
            "failure-texts on-error=stop",
            "retry-later on-error=skip",
            "retry-later on-error=stop");

    private static final List<List<String>> REFUSED_SAMPLES =
            REFUSED.stream().map(OptionPairsTest::samplesOf).toList();
    private static final int GROUP_SIZE = Integer.getInteger("options.groupSize", 10);
    private static final int MESSAGES = 5;
    private static final int FAILING = 2;

    @TempDir(factory = InMemory.class)
    Path temporary;

    private final CamelContext context = new DefaultCamelContext();
    private final StreamLogComponent component = new StreamLogComponent();
    private final Set<String> consumerOnly = new TreeSet<>(Set.of("filter.number"));
    private int streams;

    /** Spares the many streams their flushes, where the system has such a folder. */
    static final class InMemory implements TempDirFactory {
        @Override
        public Path createTempDirectory(AnnotatedElementContext element, ExtensionContext test) throws IOException {
            Path memory = Path.of("/dev/shm");
            return Files.isWritable(memory) && memory.toFile().getUsableSpace() > 256 << 20
                    ? Files.createTempDirectory(memory, "stream-log-")
                    : Files.createTempDirectory("stream-log-");
        }
    }

    @BeforeEach
    void start() {
        OptionCatalog.section("properties").forEach((name, option) -> {
            if (option.getString("group").startsWith("consumer")) {
                consumerOnly.add(StringHelper.camelCaseToDash(name));
            }
        });
        component.setDirectory(temporary.resolve("data").toString());
        // Kafka's rules apply to a stream with brokers, but nothing connects.
        component.setForceDisk("true");
        context.addComponent("stream-log", component);
        context.getRegistry().bind("other", temporary.resolve("other"));
        context.getRegistry().bind("handler", new LoggingExceptionHandler(context, getClass()));
        context.getRegistry().bind("strategy", new DefaultHeaderFilterStrategy());
        context.start();
    }

    @AfterEach
    void stop() {
        context.stop();
    }

    @Test
    void everyOptionHasASample() {
        assertThat(SAMPLES.stream().map(OptionPairsTest::nameOf)).containsAll(OptionCatalog.ENDPOINT.names());
    }

    @Test
    void theOptionsThatCannotWorkTogetherAreRefusedByName() {
        for (String options : REFUSED) {
            new Trial(samplesOf(options)).checkIsRefused();
        }
    }

    /** Takes each pair that is not yet tried, and fills its group with the samples that add most such pairs. */
    @Test
    void everyOtherPairWorks() throws Throwable {
        Set<Set<String>> tried = new HashSet<>();
        for (String one : SAMPLES) {
            for (String other : SAMPLES) {
                List<String> group = new ArrayList<>(List.of(one));
                if (fits(other, group) && !tried.contains(Set.of(one, other))) {
                    group.add(other);
                    enlarge(group, tried);
                    group.forEach(a -> group.stream().filter(b -> !a.equals(b)).forEach(b -> tried.add(Set.of(a, b))));
                    // Keeps the notice of failure-texts out of the build's output.
                    RouteTestSupport.logOf(new Trial(group)::checkWorks);
                }
            }
        }
    }

    private static void enlarge(List<String> group, Set<Set<String>> tried) {
        ToLongFunction<String> untried = sample -> group.stream()
                .filter(member -> !tried.contains(Set.of(member, sample)))
                .count();
        for (int size = group.size(); size < GROUP_SIZE; size++) {
            SAMPLES.stream()
                    .filter(sample -> fits(sample, group))
                    .max(Comparator.comparingLong(untried))
                    .ifPresent(group::add);
        }
    }

    private static boolean fits(String sample, List<String> group) {
        return group.stream().noneMatch(member -> nameOf(member).equals(nameOf(sample)))
                && REFUSED_SAMPLES.stream()
                        .noneMatch(refused ->
                                refused.stream().allMatch(each -> each.equals(sample) || group.contains(each)));
    }

    private static List<String> samplesOf(String options) {
        return Stream.of(options.split(" ", -1))
                .map(option -> SAMPLES.stream()
                        .filter(sample -> sample.startsWith(option.contains("=") ? option : option + "="))
                        .findFirst()
                        .orElseThrow())
                .toList();
    }

    private static String nameOf(String sample) {
        return sample.substring(0, sample.indexOf('='));
    }

    /** A producer and a consumer of a new stream, with the options of some samples. The producer has all that it can take. */
    private final class Trial {
        private final String stream = "s" + streams++;
        private final String dead = stream + ".dead";
        private final List<String> samples;
        private final Map<String, String> options = new LinkedHashMap<>();
        private final BlockingQueue<Object> handled = new LinkedBlockingQueue<>();
        private final AtomicBoolean hasFailed = new AtomicBoolean();

        Trial(List<String> samples) {
            this.samples = samples;
            for (String option : String.join("&", samples).replace("DEAD", dead).split("&", -1)) {
                options.put(nameOf(option), option.substring(option.indexOf('=') + 1));
            }
        }

        void checkIsRefused() {
            Throwable refusal = catchThrowable(() -> {
                consumer();
                producer();
            });
            assertThat(refusal).as("the refusal of %s", samples).isNotNull();
            while (refusal.getCause() != null) {
                refusal = refusal.getCause();
            }
            assertThat(refusal).isInstanceOf(IllegalArgumentException.class);
            // The URI that an error quotes has all options, and so explains nothing.
            String text = refusal.getMessage().replaceAll("stream-log:\\S+", "").replace("on Kafka at", "brokers");
            for (String sample : samples) {
                assertThat(text)
                        .containsAnyOf(Stream.of(sample.split("&", -1))
                                .map(OptionPairsTest::nameOf)
                                .toArray(String[]::new));
            }
        }

        void checkWorks() {
            try (Consumer consumer = consumer();
                    Producer producer = producer()) {
                send(producer, false);
                if (has("dedup-header")) {
                    send(producer, true);
                }
                consumer.start();
                checkOutcome();
                consumer.stop();
                assertThat(handled).as("handled again, or beyond until").isEmpty();
            } catch (Exception | AssertionError e) {
                throw new AssertionError(uri(name -> true) + ": " + e.getMessage(), e);
            }
        }

        private Consumer consumer() throws Exception {
            return context.getEndpoint(uri(name -> true)).createConsumer(this::handle);
        }

        private Producer producer() throws Exception {
            Producer producer = context.getEndpoint(uri(name -> !consumerOnly.contains(name)))
                    .createAsyncProducer();
            producer.start();
            return producer;
        }

        private void send(Producer producer, boolean again) throws Exception {
            int atOnce = has("batch") ? MESSAGES : 1;
            for (int first = 0; first < MESSAGES; first += atOnce) {
                Exchange exchange = producer.getEndpoint().createExchange();
                if (has("batch")) {
                    exchange.getMessage()
                            .setBody(IntStream.range(0, MESSAGES)
                                    .mapToObj(number -> fill(new DefaultMessage(context), number))
                                    .toList());
                } else {
                    fill(exchange.getMessage(), first);
                }
                producer.process(exchange);
                assertThat(exchange.getException()).isNull();
                assertThat(exchange.getMessage().getHeader(StreamLogConstants.OFFSET))
                        .isEqualTo((long) first);
                assertThat(exchange.getMessage().getHeader(StreamLogConstants.DUPLICATE, false, Boolean.class))
                        .isEqualTo(again);
            }
        }

        private Message fill(Message message, int number) {
            message.setBody(bodyOf(number));
            message.setHeaders(new LinkedHashMap<>(
                    Map.of("number", number, "extra", "x", "CamelKept", "k", StreamLogConstants.KEY, "k" + number)));
            return message;
        }

        /** Fails one message for good if it has somewhere to go, and otherwise once if it is soon retried. */
        private void handle(Exchange exchange) {
            List<?> elements = has("batch-size") ? exchange.getMessage().getBody(List.class) : List.of(exchange);
            List<Object> bodies = elements.stream()
                    .map(element -> element instanceof Exchange own ? checkedBody(own.getMessage()) : element)
                    .toList();
            boolean retried =
                    has("max-attempts") || (!has("on-error") && (has("retry-delay") || has("max-retry-delay")));
            if (bodies.contains(bodyOf(FAILING)) && (has("dead-letter") || (retried && !hasFailed.getAndSet(true)))) {
                throw new IllegalStateException("Not handled");
            }
            handled.addAll(bodies);
            if (has("ack")) {
                exchange.getMessage()
                        .getHeader(StreamLogConstants.ACK, Acknowledgement.class)
                        .ack();
            }
        }

        private Object checkedBody(Message message) {
            int number = message.getHeader("number", -1, Integer.class);
            boolean right = ("k" + number).equals(message.getHeader(StreamLogConstants.KEY))
                    && (message.getHeader("extra") == null) == has("drop-headers")
                    && (message.getHeader("CamelKept") != null || !has("keep-headers"));
            return right ? message.getBody() : "wrong headers: " + message.getHeaders();
        }

        private void checkOutcome() throws InterruptedException {
            List<Object> expected = IntStream.range(has("offset") ? 1 : 0, has("until") ? 4 : MESSAGES)
                    .filter(number -> number != 1 || !has("filter.number"))
                    .filter(number -> number != FAILING || !has("dead-letter"))
                    .<Object>mapToObj(Trial::bodyOf)
                    .toList();
            List<Object> bodies = new ArrayList<>();
            while (bodies.size() < expected.size() && !bodies.contains(null)) {
                bodies.add(handled.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS));
            }
            if (has("concurrent-consumers") || has("ack")) {
                assertThat(bodies).containsExactlyInAnyOrderElementsOf(expected);
            } else {
                assertThat(bodies).isEqualTo(expected);
            }
            if (has("dead-letter")) {
                try (StreamReader reader = component.storeOf(dead).stream(dead).read(Position.first())) {
                    StoredMessage letter = reader.next(PATIENCE);
                    assertThat(letter).as("the dead letter").isNotNull();
                    assertThat(letter.headers()).containsEntry("number", FAILING);
                }
            }
        }

        private static String bodyOf(int number) {
            return "message " + number;
        }

        private String uri(Predicate<String> names) {
            return options.entrySet().stream()
                    .filter(option -> names.test(option.getKey()))
                    .map(Object::toString)
                    .collect(joining("&", "stream-log:" + stream + "?", ""));
        }

        private boolean has(String option) {
            return options.containsKey(option);
        }
    }
}
