package io.streamlog.camel;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.SerializationFeature;
import io.streamlog.StoredMessage;
import io.streamlog.StreamLogException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;
import org.apache.camel.Exchange;
import org.apache.camel.component.jackson.JacksonDataFormat;
import org.apache.camel.spi.DataFormat;
import org.apache.camel.spi.DataFormatFactory;
import org.apache.camel.support.SynchronizationAdapter;
import org.apache.camel.support.service.ServiceSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DataFormatTest extends RouteTestSupport {
    private static final String JSON = "stream-log:s?data-format=jackson";
    private static final String AS_ITEM = "&body-type=" + Item.class.getName();
    private static final Item TEA = new Item("tea", 2);

    public record Item(String itemName, int count) {}

    public record Line(String itemName, long count) {}

    public record Order(Item item, OffsetDateTime placed, LocalDate due, Duration grace) {}

    public static final class Shipping {
        final List<Order> shipped = new CopyOnWriteArrayList<>();

        public void ship(Order order) {
            shipped.add(order);
        }
    }

    /** Has no option for a type, and returns a stream that fails only when it is read. */
    static final class Deflate extends ServiceSupport implements DataFormat {
        final AtomicInteger starts = new AtomicInteger();

        @Override
        public void marshal(Exchange exchange, Object body, OutputStream out) throws Exception {
            assertThat(isStarted()).isTrue();
            try (OutputStream deflating = new DeflaterOutputStream(out)) {
                exchange.getMessage().getMandatoryBody(InputStream.class).transferTo(deflating);
            }
            exchange.getMessage().setHeader("deflated", true);
        }

        @Override
        public Object unmarshal(Exchange exchange, InputStream in) throws Exception {
            assertThat(isStarted()).isTrue();
            return new InflaterInputStream(new ByteArrayInputStream(in.readAllBytes()));
        }

        @Override
        protected void doStart() {
            starts.incrementAndGet();
        }
    }

    /** Reads lines as Camel's CSV format does with lazyLoad: until its exchange is done, and then finds no more. */
    static final class LazyLines extends ServiceSupport implements DataFormat {
        @Override
        public void marshal(Exchange exchange, Object body, OutputStream out) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Object unmarshal(Exchange exchange, InputStream in) throws Exception {
            AtomicBoolean closed = new AtomicBoolean();
            exchange.getExchangeExtension().addOnCompletion(new SynchronizationAdapter() {
                @Override
                public void onDone(Exchange done) {
                    closed.set(true);
                }
            });
            return new String(in.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> !closed.get())
                    .iterator();
        }
    }

    @Test
    void aFormatThatReadsLazilyLosesNoRow() throws Exception {
        context.getRegistry().bind("lazy", new LazyLines());
        String uri = "stream-log:s?until=end&data-format=#lazy";
        context.start();
        template.sendBody("stream-log:s", "a\nb");

        start(routes -> routes.from(uri).split(routes.body()).process(collect));
        endpoint(uri).awaitCompletion(PATIENCE);

        assertThat(nextBodies(received.size())).containsExactly("a", "b");
    }

    @Test
    void aRecordWithTimesReachesATypedMethodAndTheSenderKeepsItsMessage() throws Exception {
        Shipping shipping = new Shipping();
        Order order = new Order(
                TEA, OffsetDateTime.parse("2026-01-31T09:00+01:00"), LocalDate.of(2026, 2, 1), Duration.ofHours(2));
        start(routes -> routes.from(JSON + "&bodyType=" + Order.class.getCanonicalName())
                .bean(shipping));

        Exchange sent = template.send(JSON, exchange -> {
            exchange.getMessage().setBody(order);
            exchange.getMessage().setHeader(Exchange.CONTENT_TYPE, "text/plain");
        });

        assertThat(sent.getMessage().getBody()).isSameAs(order);
        assertThat(sent.getMessage().getHeaders())
                .containsEntry(Exchange.CONTENT_TYPE, "text/plain")
                .containsOnlyKeys(
                        Exchange.CONTENT_TYPE,
                        StreamLogConstants.PARTITION,
                        StreamLogConstants.OFFSET,
                        StreamLogConstants.TIMESTAMP);
        assertThat(storedText(0)).contains("\"2026-01-31T09:00:00+01:00\"", "\"2026-02-01\"", "\"PT2H\"");
        eventually(() -> assertThat(shipping.shipped).containsExactly(order));
    }

    @Test
    void theApplicationsObjectMapperIsUsedAndLeftAsItIs() throws Exception {
        ObjectMapper mapper = new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);
        context.getRegistry().bind("mapper", mapper);
        context.start();
        template.sendBody(JSON, TEA);

        assertThat(storedText(0)).isEqualTo("{\"item_name\":\"tea\",\"count\":2}");
        assertThat(replay(JSON + AS_ITEM + "&until=end")).containsExactly(TEA);
        // Starts the endpoint's format a second time, as a restart of its route would.
        assertThat(endpoint(JSON + AS_ITEM + "&until=end").getExchanges()).hasSize(1);
        assertThat(mapper.getRegisteredModuleIds()).isEmpty();
        assertThat(mapper.isEnabled(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS))
                .isTrue();
    }

    @Test
    void aMapperThatCannotHandleTimesNamesTheMissingModule() {
        context.getRegistry().bind("mapper", new ObjectMapper());
        context.start();
        String module = "com.fasterxml.jackson.datatype:jackson-datatype-jsr310";
        assertThatThrownBy(() -> template.sendBody(JSON, new Order(TEA, null, LocalDate.of(2026, 2, 1), null)))
                .hasStackTraceContaining(module);

        template.sendBody("stream-log:s", "{\"due\":\"2026-02-01\"}");
        assertThatThrownBy(() -> replay(JSON + "&until=end&on-error=stop&body-type=" + Order.class.getName()))
                .hasStackTraceContaining(module);
    }

    @Test
    void optionsSetForEveryJacksonFormatApply() {
        ((JacksonDataFormat) context.resolveDataFormat("jackson")).setNamingStrategy("KEBAB_CASE");
        context.start();
        template.sendBody(JSON, TEA);

        assertThat(storedText(0)).contains("item-name");
    }

    @ParameterizedTest
    @ValueSource(strings = {"jackson", "Jackson", "#json", "#bean:json", "json"})
    void endpointsWithOneFormatKeepTheirOwnTypes(String format) throws Exception {
        JacksonDataFormat bean = new JacksonDataFormat();
        context.getRegistry().bind("json", bean);
        String uri = "stream-log:s?data-format=" + format;
        start(routes -> {
            routes.from(uri + AS_ITEM).process(collect);
            routes.from(uri + "&body-type=" + Line.class.getName()).process(collect);
            routes.from(uri).process(collect);
        });
        template.sendBody(uri, TEA);

        assertThat(nextBodies(3))
                .containsExactlyInAnyOrder(TEA, new Line("tea", 2), Map.of("itemName", "tea", "count", 2));
        assertThat(bean.getUnmarshalType()).isEqualTo(Object.class);
    }

    @Test
    void noStoredHeaderChoosesTheClass() throws Exception {
        JacksonDataFormat trusting = new JacksonDataFormat(Item.class);
        trusting.setAllowUnmarshallType(true);
        trusting.setAllowJmsType(true);
        context.getRegistry().bind("trusting", trusting);
        context.start();
        for (String header : List.of("CamelJacksonUnmarshalType", "JMSType")) {
            template.sendBodyAndHeader(JSON + "&keep-headers=*", TEA, header, Line.class.getName());
        }

        assertThat(stored("s").get(0).headers()).containsKey("CamelJacksonUnmarshalType");
        assertThat(replay("stream-log:s?data-format=#trusting&until=end")).containsExactly(TEA, TEA);
    }

    @Test
    void aNullBodyStaysNullAndAListIsOneMessage() throws Exception {
        context.start();
        template.sendBody(JSON, null);
        template.sendBody(JSON, List.of(TEA, TEA));

        assertThat(stored("s").get(0).body()).isNull();
        assertThat(replay(JSON + AS_ITEM + "[]&until=end")).containsExactly(null, new Item[] {TEA, TEA});
    }

    @Test
    void pollsAndBrowsingUnmarshalAndShowWhatCannotBe() {
        context.start();
        template.sendBody(JSON, TEA);
        template.sendBody("stream-log:s", "{not json");

        List<Exchange> browsed = endpoint(JSON + AS_ITEM).getExchanges();
        assertThat(browsed).extracting(each -> each.getMessage().getBody()).containsExactly(TEA, "{not json");
        assertThat(browsed.get(1).getException()).hasMessageContaining("offset 1 of stream 's' cannot be unmarshalled");

        assertThat(consumer.receiveBody(JSON + AS_ITEM, PATIENCE.toMillis())).isEqualTo(TEA);
        assertThatThrownBy(() -> consumer.receiveBody(JSON + AS_ITEM, PATIENCE.toMillis()))
                .isInstanceOf(StreamLogException.class);
    }

    @Test
    void aBodyThatWillNotUnmarshalIsAFailedDelivery() {
        context.start();
        template.sendBody("stream-log:s", "{\"itemName\":\"tea\",\"count\":2}");
        template.sendBody("stream-log:s", "{\"count\":\"many\"}");

        assertThatThrownBy(() -> replay(JSON + AS_ITEM + "&until=end&on-error=stop&consumer-name=c"))
                .hasStackTraceContaining("cannot be unmarshalled to " + Item.class.getName())
                .hasStackTraceContaining("InvalidFormatException");
        assertThat(received).extracting(each -> each.getMessage().getBody()).containsExactly(TEA);
        assertThat(position("s", "c")).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(classes = {StackOverflowError.class, OutOfMemoryError.class, InternalError.class})
    void soIsOneThatMakesTheFormatThrowAnError(Class<? extends Error> error) throws Exception {
        context.getRegistry().bind("failing", new JacksonDataFormat() {
            @Override
            public Object unmarshal(Exchange exchange, Object body) throws Exception {
                if (body.equals(0)) {
                    throw error.getConstructor().newInstance();
                }
                return body;
            }
        });
        send("stream-log:s", 0, 2);

        assertThat(replay("stream-log:s?data-format=#failing&until=end&dead-letter=dead&max-attempts=1"))
                .containsExactly(1);
        assertThat(stored("dead"))
                .extracting(dead -> dead.headers().get(StreamLogConstants.FAILURE))
                .singleElement()
                .asString()
                .endsWith(error.getName());
    }

    @Test
    void aFormatWithoutATypeOptionHasItsResultConvertedInTheSendersCharset() throws Exception {
        context.getRegistry().bind("deflate", new Deflate());
        context.start();
        String uri = "stream-log:s?data-format=#deflate";
        Map<String, Object> latin = Map.of(Exchange.CHARSET_NAME, "ISO-8859-1");
        Exchange sent = template.send(uri, exchange -> {
            exchange.getMessage().setBody(new ByteArrayInputStream("caf\u00e9".getBytes(ISO_8859_1)));
            exchange.getMessage().getHeaders().putAll(latin);
        });
        template.sendBodyAndHeaders(uri, "5 \u20ac", latin);

        assertThat(sent.getMessage().getBody(String.class)).isEqualTo("caf\u00e9");
        assertThat(sent.getMessage().getHeaders()).doesNotContainKey("deflated");
        assertThat(replay(uri + "&body-type=java.lang.String&until=end")).containsExactly("caf\u00e9", "5 \u20ac");
    }

    @Test
    void textStaysRightWhereTheCharsetHeaderIsStoredToo() throws Exception {
        context.getRegistry().bind("deflate", new Deflate());
        context.start();
        String uri = "stream-log:s?data-format=#deflate";
        template.sendBodyAndHeader(uri + "&keep-headers=*", "caf\u00e9", Exchange.CHARSET_NAME, "ISO-8859-1");
        start(routes -> routes.from(uri).process(collect));

        assertThat(next().getMessage().getBody(String.class)).isEqualTo("caf\u00e9");
    }

    @Test
    void bytesKeepTheirCharsetFromOneFormatToAnother() throws Exception {
        context.getRegistry().bind("deflate", new Deflate());
        start(routes -> {
            routes.from("stream-log:a?data-format=#deflate").to("stream-log:b?data-format=#deflate");
            routes.from("stream-log:b?data-format=#deflate&body-type=java.lang.String")
                    .to(JSON);
            routes.from(JSON).process(collect);
        });
        ByteArrayOutputStream latin = new ByteArrayOutputStream();
        latin.write("caf\u00e9".getBytes(ISO_8859_1));
        template.sendBodyAndHeader("stream-log:a?data-format=#deflate", latin, Exchange.CHARSET_NAME, "ISO-8859-1");

        assertThat(nextBodies(1)).containsExactly("caf\u00e9");
    }

    @Test
    void aBeanRunsUntilTheContextStopsAndANamedFormatWhileItIsUsed() throws Exception {
        Deflate bean = new Deflate();
        List<Deflate> created = new ArrayList<>();
        context.getRegistry().bind("bean", bean);
        context.getRegistry().bind("named", (DataFormatFactory) () -> {
            created.add(new Deflate());
            return created.get(created.size() - 1);
        });
        start(routes -> {
            routes.from("stream-log:s?data-format=#bean").routeId("bean").process(collect);
            routes.from("stream-log:s?data-format=named").routeId("named").process(collect);
        });
        context.getRouteController().stopRoute("bean");
        context.getRouteController().stopRoute("named");
        assertThat(bean.isStarted()).isTrue();
        assertThat(created).noneMatch(Deflate::isStarted);

        context.getRouteController().startRoute("bean");
        context.getRouteController().startRoute("named");
        template.sendBody("stream-log:s?data-format=named", "x");
        assertThat(nextBodies(2)).containsExactly(new byte[] {'x'}, new byte[] {'x'});

        context.stop();
        assertThat(bean.starts).hasValue(1);
        assertThat(bean.isStarted()).isFalse();
        assertThat(created).noneMatch(Deflate::isStarted);
    }

    @Test
    void whatCannotBeMarshalledOrIsTooLargeFailsTheSend() {
        context.start();
        assertThatThrownBy(() -> template.sendBody("stream-log:s", TEA))
                .hasStackTraceContaining("add an option such as data-format=jackson");
        assertThatThrownBy(() -> template.sendBody(JSON, new Object()))
                .hasStackTraceContaining("a java.lang.Object, cannot be marshalled");
        assertThatThrownBy(() -> template.sendBody(JSON + "&max-message-bytes=1KiB", "x".repeat(100_000)))
                .hasStackTraceContaining("The marshalled body is larger than the stream's max-message-bytes");
        assertThat(stored("s")).extracting(StoredMessage::body).isEmpty();
    }

    @Test
    void aMissingFormatFailsTheStartOfALazyProducerToo() {
        assertThatThrownBy(() -> start(
                        routes -> routes.from("direct:in").to("stream-log:s?data-format=gson&lazyStartProducer=true")))
                .hasStackTraceContaining("org.apache.camel:camel-gson");
    }

    @Test
    void aBeanThatIsNoDataFormatFailsTheStart() {
        context.getRegistry().bind("mapper", new ObjectMapper());
        assertThatThrownBy(() -> replay("stream-log:s?data-format=#mapper"))
                .hasStackTraceContaining("The bean must be an org.apache.camel.spi.DataFormat");
    }

    @Test
    void aRouteMarshalsABatchOfBodiesAsOneArray() throws Exception {
        send("stream-log:s", 0, 3);

        start(routes -> routes.from("stream-log:s?batch-size=3&batch-timeout=1h&batch-body=bodies")
                .marshal(new JacksonDataFormat())
                .process(collect));

        assertThat(next().getMessage().getBody(String.class)).isEqualTo("[0,1,2]");
    }

    @Test
    void aBatchOfBodiesIsAListOfObjects() throws Exception {
        context.start();
        template.sendBody(JSON, TEA);
        template.sendBody(JSON, TEA);

        assertThat(replay(JSON + AS_ITEM + "&batch-size=2&batch-timeout=1m&batch-body=bodies&until=end"))
                .containsExactly(List.of(TEA, TEA));
    }

    private String storedText(int offset) {
        return new String((byte[]) stored("s").get(offset).body(), UTF_8);
    }
}
