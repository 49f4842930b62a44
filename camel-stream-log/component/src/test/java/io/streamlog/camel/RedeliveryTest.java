package io.streamlog.camel;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.StoredMessage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.SequenceInputStream;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import javax.xml.transform.stream.StreamSource;
import org.apache.camel.Exchange;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Camel's error handler repeats a failed step with the body that the step first had, even if that is used up. */
class RedeliveryTest extends RouteTestSupport {
    private static final String NAMED = "stream-log:s?consumer-name=c";

    @BeforeEach
    void leaveStreamsUncached() {
        context.setStreamCaching(false);
    }

    static Stream<Arguments> singleUseBodies() {
        return Stream.of(
                Arguments.of(false, stream("a"), List.of("a")),
                Arguments.of(false, new StringReader("a"), List.of("a")),
                Arguments.of(true, once(List.<Object>of("a", "b").iterator()), List.of("a", "b")),
                Arguments.of(true, List.of(stream("a"), "b", new StringReader("c")), List.of("a", "b", "c")));
    }

    @ParameterizedTest
    @MethodSource("singleUseBodies")
    void aRepeatedSendStoresWhatTheRefusedOneHadRead(boolean batch, Object body, List<String> expected)
            throws Exception {
        AtomicInteger redeliveries = new AtomicInteger();
        start(routes -> {
            routes.errorHandler(routes.defaultErrorHandler()
                    .maximumRedeliveries(2)
                    .redeliveryDelay(0)
                    .onRedelivery(exchange -> {
                        if (redeliveries.incrementAndGet() == 2) {
                            exchange.getMessage().setHeader(StreamLogConstants.KEY, "k");
                        }
                    }));
            // A compacted stream refuses a message without a key, after its body has been read.
            routes.from("direct:in").to("stream-log:s?compact=true&batch=" + batch);
        });

        assertThat(failureOfSending(body)).isNull();

        assertThat(storedTexts("s")).containsExactlyElementsOf(expected);
    }

    static Stream<Arguments> bodiesThatFailHalfway() {
        Iterator<Integer> rows = List.of(1, 0, 1).iterator();
        Iterable<Object> parsed = once(new Iterator<>() {
            @Override
            public boolean hasNext() {
                return rows.hasNext();
            }

            @Override
            public Object next() {
                return 1 / rows.next();
            }
        });
        return Stream.of(
                Arguments.of(false, interruptedStream()),
                Arguments.of(false, new InputStreamReader(interruptedStream(), UTF_8)),
                Arguments.of(false, new StreamSource(interruptedStream())),
                Arguments.of(true, List.of("a", interruptedStream())),
                Arguments.of(true, parsed));
    }

    @ParameterizedTest
    @MethodSource("bodiesThatFailHalfway")
    void theRestOfABodyThatFailedHalfwayIsNotTakenForAllOfIt(boolean batch, Object body) throws Exception {
        start(routes -> {
            routes.errorHandler(routes.defaultErrorHandler()
                    .maximumRedeliveries(2)
                    .redeliveryDelay(0)
                    .logExhausted(false));
            routes.from("direct:in").to("stream-log:s?batch=" + batch);
        });

        assertThat(failureOfSending(body)).hasMessageContaining("was read only in part");
        assertThat(stored("s")).isEmpty();
    }

    @Test
    void anIterableThatIsRefilledAfterARepeatedSendIsReadAgain() throws Exception {
        List<Object> page = new ArrayList<>();
        AtomicInteger next = new AtomicInteger();
        Iterable<Object> view = () -> List.copyOf(page).iterator();
        start(routes -> {
            routes.errorHandler(routes.defaultErrorHandler()
                    .maximumRedeliveries(1)
                    .redeliveryDelay(0)
                    .onRedelivery(exchange -> exchange.getMessage().setHeader(StreamLogConstants.KEY, "k")));
            routes.from("direct:in")
                    .loop(2)
                    .process(exchange -> {
                        page.clear();
                        page.add(next.getAndIncrement());
                        exchange.getMessage().setBody(view);
                    })
                    .to("stream-log:s?compact=true&batch=true");
        });

        assertThat(failureOfSending("")).isNull();
        assertThat(stored("s")).map(StoredMessage::body).containsExactly(0, 1);
    }

    @Test
    void anIterableThatIsRefilledAfterARefusedSendIsReadAgain() throws Exception {
        List<Object> page = new ArrayList<>();
        Iterable<Object> view = () -> List.copyOf(page).iterator();
        start(routes -> {
            routes.errorHandler(
                    routes.defaultErrorHandler().maximumRedeliveries(1).redeliveryDelay(0));
            routes.from("direct:in")
                    .process(RedeliveryTest::failUnlessRedelivered)
                    .loop(2)
                    .process(exchange -> {
                        Integer index = exchange.getProperty(Exchange.LOOP_INDEX, Integer.class);
                        page.clear();
                        page.add(index);
                        exchange.getMessage().setBody(view);
                        exchange.getMessage().setHeader(StreamLogConstants.KEY, index == 0 ? null : "k");
                    })
                    .doTry()
                    .to("stream-log:s?compact=true&batch=true")
                    .doCatch(IllegalArgumentException.class)
                    .process(exchange -> {});
        });

        assertThat(failureOfSending("")).isNull();
        assertThat(stored("s")).map(StoredMessage::body).containsExactly(1);
    }

    static Stream<Object> streamAndReader() {
        return Stream.of(stream("a"), new StringReader("a"));
    }

    @ParameterizedTest
    @MethodSource("streamAndReader")
    void aRouteThatIsRepeatedAsAWholeSendsTheSameContentAgain(Object body) throws Exception {
        start(routes -> {
            routes.errorHandler(routes.defaultErrorHandler()
                    .maximumRedeliveries(1)
                    .redeliveryDelay(0)
                    .onRedelivery(exchange -> exchange.getMessage().setHeader(StreamLogConstants.KEY, "k")));
            routes.from("direct:in").to("direct:whole");
            routes.from("direct:whole")
                    .errorHandler(routes.noErrorHandler())
                    .to("stream-log:first")
                    .to("stream-log:s?compact=true");
        });

        assertThat(failureOfSending(body)).isNull();
        assertThat(storedTexts("s")).containsExactly("a");
        assertThat(storedTexts("first")).containsExactly("a", "a");
    }

    @ParameterizedTest
    @MethodSource("streamAndReader")
    void theOriginalMessageOfARefusedSendIsDeadLetteredWithItsContent(Object body) throws Exception {
        start(routes -> {
            routes.errorHandler(routes.deadLetterChannel("stream-log:dead").useOriginalMessage());
            routes.from("direct:in").to("stream-log:s?compact=true");
        });

        assertThat(failureOfSending(body)).isNull();
        assertThat(storedTexts("dead")).containsExactly("a");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStreamThatOutlivesItsCloseIsReadAgain(boolean failsInBetween) throws Exception {
        AtomicInteger next = new AtomicInteger('a');
        // As an archive's stream does, which ends after each entry.
        ByteArrayInputStream entries = new ByteArrayInputStream(new byte[1]) {
            @Override
            public synchronized void reset() {
                buf[0] = (byte) next.getAndIncrement();
                super.reset();
            }
        };
        start(routes -> {
            routes.errorHandler(
                    routes.defaultErrorHandler().maximumRedeliveries(1).redeliveryDelay(0));
            routes.from("direct:in")
                    .process(RedeliveryTest::failUnlessRedelivered)
                    .loop(2)
                    .process(exchange -> {
                        entries.reset();
                        exchange.getMessage().setBody(entries);
                    })
                    .to("stream-log:s")
                    .doTry()
                    .process(exchange -> {
                        if (failsInBetween) {
                            throw new IOException("caught");
                        }
                    })
                    .doCatch(IOException.class)
                    .process(exchange -> {});
        });

        assertThat(failureOfSending("")).isNull();
        assertThat(storedTexts("s")).containsExactly("a", "b");
    }

    @Test
    void anIteratorIsNotGivenToADataFormat() throws Exception {
        start(routes -> routes.from("direct:in").to("stream-log:s?data-format=jackson"));

        assertThat(failureOfSending(List.of(1).iterator())).hasMessageContainingAll("is an Iterator", "List");
        assertThat(stored("s")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPollEnrichWhoseAggregationIsRepeatedGetsTheSameMessageAgain(boolean thrown) throws Exception {
        send("stream-log:s", 0, 5);
        List<Object> offered = new ArrayList<>();
        start(routes -> {
            routes.errorHandler(
                    routes.defaultErrorHandler().maximumRedeliveries(2).redeliveryDelay(0));
            routes.from("direct:in")
                    .pollEnrich(NAMED, PATIENCE.toMillis(), (polling, polled) -> {
                        offered.add(polled.getMessage().getBody());
                        if (offered.size() >= 3) {
                            return polled;
                        } else if (thrown) {
                            throw new IllegalStateException("not yet");
                        }
                        // As Camel does with what a bean's aggregation method throws.
                        polling.setException(new IllegalStateException("not yet"));
                        return polling;
                    })
                    .removeHeaders("CamelRedeliver*")
                    .process(RedeliveryTest::failUnlessRedelivered)
                    .pollEnrich(NAMED, PATIENCE.toMillis());
        });

        assertThat(template.requestBody("direct:in", "")).isEqualTo(1);
        assertThat(offered).containsExactly(0, 0, 0);
        assertThat(position("s", "c")).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPollIsRepeatedEvenIfItsAggregationAndTheErrorHandlerCopyTheExchange(boolean returnsCopy) throws Exception {
        send("stream-log:s", 0, 5);
        List<Object> offered = new ArrayList<>();
        start(routes -> {
            routes.errorHandler(routes.defaultErrorHandler()
                    .maximumRedeliveries(2)
                    .redeliveryDelay(0)
                    .onExceptionOccurred(Exchange::copy)
                    .onRedelivery(Exchange::copy));
            routes.from("direct:in").pollEnrich(NAMED, PATIENCE.toMillis(), (polling, polled) -> {
                offered.add(polled.getMessage().getBody());
                Exchange copy = polling.copy();
                Exchange result = returnsCopy ? copy : polling;
                if (offered.size() < 3) {
                    result.setException(new IllegalStateException("not yet"));
                }
                return result;
            });
        });

        assertThat(failureOfSending("")).isNull();
        assertThat(offered).containsExactly(0, 0, 0);
        assertThat(position("s", "c")).isEqualTo(1);
    }

    @Test
    void aPollIsRepeatedEvenIfTheChoiceOfItsExceptionPolicyCopiesTheExchange() throws Exception {
        send("stream-log:s", 0, 5);
        List<Object> offered = new ArrayList<>();
        start(routes -> {
            routes.onException(IllegalStateException.class)
                    .onWhen(exchange -> exchange.copy().isFailed())
                    .maximumRedeliveries(2)
                    .redeliveryDelay(0);
            routes.from("direct:in").pollEnrich(NAMED, PATIENCE.toMillis(), (polling, polled) -> {
                offered.add(polled.getMessage().getBody());
                if (offered.size() < 3) {
                    polling.setException(new IllegalStateException("not yet"));
                }
                return polling;
            });
        });

        assertThat(failureOfSending("")).isNull();
        assertThat(offered).containsExactly(0, 0, 0);
    }

    @Test
    void aPollInAFailureHandlerTakesTheNextMessage() throws Exception {
        send("stream-log:s", 0, 5);
        start(routes -> {
            routes.onException(IOException.class).handled(true).pollEnrich(NAMED, PATIENCE.toMillis());
            routes.from("direct:in").pollEnrich(NAMED, PATIENCE.toMillis()).throwException(new IOException("failed"));
        });

        assertThat(template.requestBody("direct:in", "")).isEqualTo(1);
    }

    private static void failUnlessRedelivered(Exchange exchange) throws IOException {
        if (exchange.getMessage().getHeader(Exchange.REDELIVERY_COUNTER) == null) {
            throw new IOException("another step, which is repeated too");
        }
    }

    private List<Object> storedTexts(String stream) {
        return stored(stream).stream()
                .map(message -> message.body() instanceof byte[] bytes ? new String(bytes, UTF_8) : message.body())
                .toList();
    }

    private Exception failureOfSending(Object body) {
        return template.send("direct:in", exchange -> exchange.getMessage().setBody(body))
                .getException();
    }

    private static Iterable<Object> once(Iterator<Object> elements) {
        return () -> elements;
    }

    private static InputStream stream(String text) {
        return new ByteArrayInputStream(text.getBytes(UTF_8));
    }

    /** Fails once between its two parts, as a socket does at a timeout. */
    private static InputStream interruptedStream() {
        InputStream timeout = new InputStream() {
            private boolean failed;

            @Override
            public int read() throws IOException {
                return read(new byte[1], 0, 1);
            }

            @Override
            public int read(byte[] target, int from, int length) throws IOException {
                if (failed) {
                    return -1;
                }
                failed = true;
                throw new IOException("Read timed out");
            }
        };
        return new SequenceInputStream(stream("<a/>"), new SequenceInputStream(timeout, stream("<b/>")));
    }
}
