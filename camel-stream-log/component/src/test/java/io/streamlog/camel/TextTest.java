package io.streamlog.camel;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.StoredMessage;
import java.io.ByteArrayInputStream;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import javax.xml.stream.XMLInputFactory;
import javax.xml.transform.dom.DOMSource;
import javax.xml.transform.sax.SAXSource;
import javax.xml.transform.stax.StAXSource;
import javax.xml.transform.stream.StreamSource;
import org.apache.camel.Exchange;
import org.apache.camel.component.seda.SedaComponent;
import org.apache.camel.util.xml.BytesSource;
import org.apache.camel.util.xml.StringSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.w3c.dom.Document;
import org.w3c.dom.Element;
import org.xml.sax.InputSource;

/** Text and XML arrive as they do through {@code seda:}. */
class TextTest extends RouteTestSupport {
    private static final String TEXT = "Grüße aus Köln";
    private static final byte[] LATIN = TEXT.getBytes(ISO_8859_1);
    private static final String ELEMENT = "<a>" + TEXT + "</a>";
    private static final List<String> QUEUES = List.of("seda:q", "stream-log:q");

    /** A stop waits for seda's poll to time out. */
    @BeforeEach
    void shortenSedasPoll() {
        context.getComponent("seda", SedaComponent.class).setDefaultPollTimeout(10);
    }

    @ParameterizedTest
    @CsvSource({"true, true", "true, false", "false, true", "false, false"})
    void theCharsetThatTheExchangeNamesIsCarried(boolean asHeader, boolean streamCaching) throws Exception {
        Path file = Files.write(temporary.resolve("body"), LATIN);
        context.setStreamCaching(streamCaching);
        start(routes -> {
            routes.from("direct:in").toD("${header.queue}");
            QUEUES.forEach(
                    queue -> routes.from(queue).convertBodyTo(String.class).process(collect));
        });
        List<Supplier<Object>> bodies = List.of(
                () -> LATIN,
                () -> new ByteArrayInputStream(LATIN),
                () -> new StringReader(TEXT),
                file::toFile,
                () -> file);

        for (String queue : QUEUES) {
            for (Supplier<Object> body : bodies) {
                template.send("direct:in", exchange -> {
                    exchange.getMessage().setBody(body.get());
                    exchange.getMessage().setHeader("queue", queue);
                    if (asHeader) {
                        exchange.getMessage().setHeader(Exchange.CHARSET_NAME, "ISO-8859-1");
                    } else {
                        exchange.setProperty(Exchange.CHARSET_NAME, "ISO-8859-1");
                    }
                });
                assertThat(next().getMessage().getBody())
                        .as("%s through %s", body.get().getClass(), queue)
                        .isEqualTo(TEXT);
            }
        }
        assertThat(stored("q")).extracting(StoredMessage::body).containsOnly((Object) LATIN);
    }

    @ParameterizedTest
    @ValueSource(strings = {"bytes", "stream", "file"})
    void aBodyInTheExchangesCharsetIsParsedAndWritten(String kind) throws Exception {
        String xml = "<?xml version='1.0' encoding='ISO-8859-1'?>" + ELEMENT;
        byte[] bytes = xml.getBytes(ISO_8859_1);
        Path file = Files.write(temporary.resolve("body"), bytes);
        Map<String, Object> bodies =
                Map.of("bytes", bytes, "stream", new ByteArrayInputStream(bytes), "file", file.toFile());
        start(routes -> routes.from("stream-log:s")
                .to("file:" + temporary + "?fileName=same")
                .to("file:" + temporary + "?fileName=utf8&charset=UTF-8")
                .setBody()
                .xpath("/a/text()", String.class)
                .process(collect));

        template.sendBodyAndProperty("stream-log:s", bodies.get(kind), Exchange.CHARSET_NAME, "ISO-8859-1");

        assertThat(next().getMessage().getBody()).isEqualTo(TEXT);
        assertThat(temporary.resolve("same")).hasBinaryContent(bytes);
        assertThat(temporary.resolve("utf8")).hasBinaryContent(xml.getBytes(UTF_8));
    }

    @ParameterizedTest
    @ValueSource(strings = {"ISO-8859-1", "UTF-16", "UTF-8"})
    void aFileWithACharsetIsReadParsedAndWrittenAsThroughSeda(String charset) throws Exception {
        String xml = "<?xml version='1.0' encoding='" + charset + "'?>" + ELEMENT;
        byte[] bytes = xml.getBytes(Charset.forName(charset));
        Files.write(Files.createDirectory(temporary.resolve("in")).resolve("a.xml"), bytes);
        start(routes -> {
            // The file's own charset counts, although the exchange no longer names it.
            routes.from("file:" + temporary + "/in?initialDelay=0&noop=true&charset=" + charset)
                    .removeProperties("*")
                    .to(QUEUES.toArray(String[]::new));
            QUEUES.forEach(queue -> routes.from(queue)
                    .to("file:" + temporary + "/" + folderOf(queue) + "?fileName=same")
                    .to("file:" + temporary + "/" + folderOf(queue) + "?fileName=utf8&charset=UTF-8")
                    .setHeader("parsed")
                    .xpath("/a/text()", String.class)
                    .convertBodyTo(String.class)
                    .process(collect));
        });

        for (Exchange exchange : List.of(next(), next())) {
            assertThat(exchange.getMessage().getBody()).isEqualTo(xml);
            assertThat(exchange.getMessage().getHeader("parsed")).isEqualTo(TEXT);
        }
        for (String queue : QUEUES) {
            assertThat(temporary.resolve(folderOf(queue) + "/same")).hasBinaryContent(bytes);
            assertThat(temporary.resolve(folderOf(queue) + "/utf8")).hasBinaryContent(xml.getBytes(UTF_8));
        }
    }

    @Test
    void theCharsetSurvivesARelayAndBelongsToEachMessageOfABatchOrPoll() throws Exception {
        start(routes -> {
            routes.from("stream-log:a").to("stream-log:b");
            routes.from("stream-log:b?batch-size=2&batch-timeout=1h").process(collect);
            routes.from("direct:poll").pollEnrich("stream-log:b?consumer-name=poller", PATIENCE.toMillis());
        });
        template.sendBodyAndHeader("stream-log:a", ByteBuffer.wrap(LATIN), Exchange.CHARSET_NAME, "ISO-8859-1");
        template.sendBody("stream-log:a", TEXT.getBytes(UTF_8));

        assertThat(next().getMessage().getBody(Exchange[].class))
                .extracting(each -> each.getMessage().getBody(String.class))
                .containsExactly(TEXT, TEXT);
        for (int i = 0; i < 2; i++) {
            assertThat(template.send("direct:poll", exchange -> {}).getMessage().getBody(String.class))
                    .isEqualTo(TEXT);
        }
        assertThat(stored("b")).extracting(StoredMessage::charset).containsExactly("ISO-8859-1", null);
    }

    @Test
    void aBatchOfBodiesHasTheCharsetThatItsBytesShare() throws Exception {
        context.start();
        template.sendBody("stream-log:s", TEXT);
        template.sendBodyAndHeader("stream-log:s", LATIN, Exchange.CHARSET_NAME, "ISO-8859-1");
        template.sendBodyAndHeader("stream-log:s", LATIN, Exchange.CHARSET_NAME, "latin1");
        template.sendBody("stream-log:s", TEXT.getBytes(UTF_8));

        start(routes -> routes.from("stream-log:s?until=end&batch-size=3&batch-body=bodies")
                .split(routes.body())
                .convertBodyTo(String.class)
                .process(collect));

        assertThat(nextBodies(4)).containsOnly(TEXT);
    }

    @Test
    void aBatchOfBodiesInSeveralCharsetsIsWarnedOfOnce() throws Throwable {
        context.start();
        template.sendBodyAndHeader("stream-log:s", TEXT.getBytes(UTF_8), Exchange.CHARSET_NAME, "UTF-8");
        template.sendBody("stream-log:s", TEXT.getBytes(UTF_8));
        for (int i = 0; i < 2; i++) {
            template.sendBodyAndHeader("stream-log:s", LATIN, Exchange.CHARSET_NAME, "ISO-8859-1");
            template.sendBody("stream-log:s", TEXT.getBytes(UTF_8));
        }

        String log = logOf(() -> replay("stream-log:s?until=end&batch-size=2&batch-body=bodies"));

        assertThat(log)
                .containsOnlyOnce("Use batch-body=exchanges")
                .contains("in ISO-8859-1 at offset 2 and in UTF-8 at offset 3");
    }

    @Test
    void aReaderLosesNoCharacterThatTheNamedCharsetLacks() throws Exception {
        start(routes -> routes.from("stream-log:s").process(collect));
        template.sendBodyAndHeader(
                "stream-log:s?keep-headers=Camel*", new StringReader("5 €"), Exchange.CHARSET_NAME, "ISO-8859-1");

        assertThat(next().getMessage().getBody(String.class)).isEqualTo("5 €");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void nodesAndSourcesAreStoredAsTextAndStayReadable(boolean streamCaching) throws Exception {
        byte[] declared = ("<?xml version='1.0' encoding='ISO-8859-1'?>" + ELEMENT).getBytes(ISO_8859_1);
        context.setStreamCaching(streamCaching);
        start(routes -> routes.from("direct:in")
                .to("stream-log:s")
                .setBody()
                .xpath("/a/text()", String.class)
                .process(collect));
        Document document = context.getTypeConverter().convertTo(Document.class, declared);
        List<Object> bodies = List.of(
                document,
                new DOMSource(document),
                new StringSource(ELEMENT),
                new StreamSource(new ByteArrayInputStream(declared)),
                new StreamSource(new StringReader(ELEMENT)),
                new SAXSource(new InputSource(new StringReader(ELEMENT))));

        bodies.forEach(body -> template.sendBody("direct:in", body));
        template.sendBody("stream-log:s", new BytesSource(declared));

        assertThat(nextBodies(bodies.size())).containsOnly(TEXT);
        assertThat(stored("s"))
                .hasSize(bodies.size() + 1)
                .extracting(StoredMessage::body)
                .containsOnly(ELEMENT);
    }

    @Test
    void soAreTheNodesWithinADocumentAndAPullParsersSource() throws Exception {
        context.start();
        String xml = "<a id=\"7\">" + TEXT + "</a>";
        Element element =
                context.getTypeConverter().convertTo(Document.class, xml).getDocumentElement();
        StAXSource pulled = new StAXSource(XMLInputFactory.newFactory().createXMLStreamReader(new StringReader(xml)));

        for (Object body : List.of(element, element.getFirstChild(), element.getAttributeNode("id"), pulled)) {
            template.sendBody("stream-log:s", body);
        }

        assertThat(stored("s")).extracting(StoredMessage::body).containsExactly(xml, TEXT, "7", xml);
    }

    @Test
    void nodesInHeadersAndCollectionsAreStoredAsText() {
        context.start();
        Document document = context.getTypeConverter().convertTo(Document.class, ELEMENT);
        template.sendBodyAndHeader(
                "stream-log:s", Map.of("all", List.of(document, 1)), "found", document.getElementsByTagName("a"));

        assertThat(stored("s").get(0).body()).isEqualTo(Map.of("all", List.of(ELEMENT, 1)));
        assertThat(stored("s").get(0).headers()).isEqualTo(Map.of("found", ELEMENT));
    }

    @ParameterizedTest
    @ValueSource(strings = {"binary", ""})
    void aCharsetThatTheJvmDoesNotKnowDoesNotBlockTheConsumer(String charset) throws Exception {
        start(routes -> routes.from("stream-log:s").convertBodyTo(String.class).process(collect));
        template.sendBodyAndHeader("stream-log:s", TEXT.getBytes(UTF_8), Exchange.CHARSET_NAME, charset);

        assertThat(next().getMessage().getBody()).isEqualTo(TEXT);
    }

    @Test
    void aSourceThatCamelCannotParseIsStoredAsItsBytes() throws Exception {
        String xml = "<!DOCTYPE a SYSTEM 'a.dtd'>" + ELEMENT;
        start(routes -> {
            routes.from("direct:in").to("stream-log:s");
            routes.from("stream-log:s").process(collect);
        });
        StreamSource source = new StreamSource(new ByteArrayInputStream(xml.getBytes(ISO_8859_1)));
        template.sendBodyAndHeader("direct:in", source, Exchange.CHARSET_NAME, "ISO-8859-1");

        assertThat(next().getMessage().getBody(String.class)).isEqualTo(xml);
    }

    @Test
    void aHeaderThatCamelCannotConvertDoesNotFailTheSend() throws Exception {
        start(routes ->
                routes.from("direct:in").setHeader("found").xpath("/a/text()").to("stream-log:s"));
        template.sendBody("direct:in", "<a>text<b/></a>");

        assertThat(stored("s")).extracting(StoredMessage::body).containsExactly("<a>text<b/></a>");
    }

    @Test
    void aCollectionThatContainsItselfIsRefused() {
        context.start();
        List<Object> cycle = new ArrayList<>();
        cycle.add(cycle);
        cycle.add(cycle);

        assertThat(template.send(
                                "stream-log:s",
                                exchange -> exchange.getMessage().setBody(cycle))
                        .getException())
                .hasMessageContaining("32 deep");
    }

    private static String folderOf(String queue) {
        return queue.replace(':', '-');
    }
}
