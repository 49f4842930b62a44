package io.streamlog.integrations;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.icegreen.greenmail.util.GreenMail;
import com.icegreen.greenmail.util.ServerSetup;
import io.streamlog.camel.StreamLogComponent;
import jakarta.activation.DataHandler;
import jakarta.mail.Session;
import jakarta.mail.internet.MimeBodyPart;
import jakarta.mail.internet.MimeMessage;
import jakarta.mail.internet.MimeMultipart;
import jakarta.mail.util.ByteArrayDataSource;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Time;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.attachment.AttachmentMessage;
import org.apache.camel.builder.LambdaRouteBuilder;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.util.function.ThrowingFunction;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.Document;

/** The README's routes, fed by real components, deliver what {@code seda:} delivers. */
@Timeout(180)
class RealInputTest {
    private static final String TEXT = "Grüße aus Köln";

    @TempDir
    Path temporary;

    private final CamelContext camel = new DefaultCamelContext();
    private final BlockingQueue<Object> throughSeda = new LinkedBlockingQueue<>();
    private final BlockingQueue<Object> throughStream = new LinkedBlockingQueue<>();

    @BeforeEach
    void addComponent() {
        StreamLogComponent component = new StreamLogComponent();
        component.setDirectory(temporary.resolve("data").toString());
        camel.addComponent("stream-log", component);
    }

    @AfterEach
    void stop() {
        camel.stop();
    }

    @Test
    void aLatin1File() throws Exception {
        String uri = inbox(TEXT);
        start(
                exchange -> exchange.getMessage().getBody(String.class),
                routes -> routes.from(uri).to("direct:both"));

        assertThat(receivedByBoth(1)).containsExactly(TEXT);
    }

    @Test
    void aLatin1FileOfJsonArrivesInTheUnicodeThatParsersExpect() throws Exception {
        String json = "{\"greeting\":\"" + TEXT + "\"}";
        String uri = inbox(json);
        start(
                exchange -> exchange.getMessage().getBody(),
                routes -> routes.from(uri).to("direct:click"));

        assertThat(throughStream.poll(30, TimeUnit.SECONDS)).isEqualTo(json.getBytes(StandardCharsets.UTF_8));
    }

    @Test
    void aLatin1FileOfXmlWithoutADeclaration() throws Exception {
        String uri = inbox("<a>" + TEXT + "</a>");
        start(
                exchange -> exchange.getMessage()
                        .getBody(Document.class)
                        .getDocumentElement()
                        .getTextContent(),
                routes -> routes.from(uri).to("direct:both"));

        assertThat(receivedByBoth(1)).containsExactly(TEXT);
    }

    @Test
    void splitXml() throws Exception {
        String uri = inbox("<?xml version='1.0' encoding='ISO-8859-1'?><all xmlns:p='urn:p'><p:o id='1'>" + TEXT
                + "</p:o><o>&amp;</o></all>");
        start(
                exchange -> exchange.getMessage().getBody(String.class),
                routes ->
                        routes.from(uri).split().xpath("/all/* | /all/o/text()").to("direct:both"));

        assertThat(receivedByBoth(3))
                .satisfiesExactly(
                        first -> assertThat((String) first).contains("xmlns:p=\"urn:p\"", TEXT),
                        second -> assertThat((String) second).endsWith(">&amp;</o>"),
                        third -> assertThat(third).isEqualTo("&"));
    }

    @Test
    void jdbcRows() throws Exception {
        startQueries();
        query("select 1 id, '" + TEXT + "' note, 19.90 total, timestamp '2026-01-31 08:00:00.123456' created,"
                + " date '2026-01-31' due, time '08:00:00' cutoff, timestamp with time zone '2026-01-31 08:00:00+01' paid,"
                + " random_uuid() ref, null nothing");

        Map<?, ?> row = (Map<?, ?>) ((List<?>) receivedByBoth(1).get(0)).get(0);
        assertThat(row.get("CREATED")).isEqualTo(Timestamp.valueOf("2026-01-31 08:00:00.123456"));
        assertThat(row.get("DUE")).isInstanceOf(java.sql.Date.class);
        assertThat(row.get("CUTOFF")).isInstanceOf(Time.class);
    }

    @Test
    void aColumnThatCannotBeStoredIsNamed() throws Exception {
        startQueries();

        assertThat(query("select 1 id, array[1, 2] parts").getException())
                .hasMessageContaining("body[0].PARTS is a java.sql.Array");
    }

    @Test
    void mailWithAttachments() throws Exception {
        GreenMail server = new GreenMail(new ServerSetup(0, "127.0.0.1", ServerSetup.PROTOCOL_IMAP).dynamicPort());
        server.start();
        try {
            MimeMultipart parts = new MimeMultipart();
            parts.addBodyPart(part(null, "text/plain; charset=ISO-8859-1", TEXT.getBytes(ISO_8859_1)));
            parts.addBodyPart(part("invoice.pdf", "application/pdf", new byte[] {0, -1, 10, 13}));
            parts.addBodyPart(part("note.txt", "text/plain; charset=ISO-8859-1", TEXT.getBytes(ISO_8859_1)));
            // With an address set, JavaMail does not look up this host's name.
            Properties session = new Properties();
            session.setProperty("mail.from", "shop@localhost");
            MimeMessage mail = new MimeMessage(Session.getInstance(session));
            mail.setSubject(TEXT, "UTF-8");
            mail.setContent(parts);
            mail.saveChanges();
            server.setUser("orders@localhost", "orders", "secret").deliver(mail);
            String uri = "imap://127.0.0.1:" + server.getImap().getPort()
                    + "?username=orders&password=secret&initialDelay=0&closeFolder=false&mimeDecodeHeaders=true";
            start(RealInputTest::describeMail, routes -> routes.from(uri).to("direct:both"));

            assertThat(receivedByBoth(1).get(0).toString())
                    .contains(
                            TEXT,
                            "invoice.pdf",
                            "00ff0a0d",
                            "note.txt",
                            HexFormat.of().formatHex(TEXT.getBytes(ISO_8859_1)));
        } finally {
            camel.stop();
            server.stop();
        }
    }

    @Test
    void aMailIsRefusedRatherThanStoredWithoutOneOfItsParts() throws Exception {
        start(RealInputTest::describeMail, routes -> {});
        for (String fileName : new String[] {null, "not-among-the-attachments.html"}) {
            MimeMultipart parts =
                    new MimeMultipart(part(null, "text/plain", new byte[1]), part(fileName, "text/html", new byte[1]));
            Exchange sent = camel.createProducerTemplate()
                    .send("direct:both", exchange -> exchange.getMessage().setBody(parts));

            assertThat(sent.getException()).hasMessageContaining("convertBodyTo(String.class)");
        }
    }

    private static MimeBodyPart part(String fileName, String type, byte[] content) throws Exception {
        MimeBodyPart part = new MimeBodyPart();
        part.setDataHandler(new DataHandler(new ByteArrayDataSource(content, type)));
        if (fileName != null) {
            part.setFileName(fileName);
        }
        return part;
    }

    private static Object describeMail(Exchange exchange) throws IOException {
        AttachmentMessage message = exchange.getMessage(AttachmentMessage.class);
        List<Object> parts = new ArrayList<>(List.of(message.getHeader("Subject"), message.getBody(String.class)));
        for (var entry : message.getAttachmentObjects().entrySet()) {
            DataHandler handler = entry.getValue().getDataHandler();
            parts.addAll(List.of(entry.getKey(), handler.getName(), handler.getContentType()));
            parts.add(HexFormat.of().formatHex(handler.getInputStream().readAllBytes()));
            entry.getValue()
                    .getHeaderNames()
                    .forEach(name -> parts.add(name + entry.getValue().getHeaderAsList(name)));
        }
        return parts;
    }

    private String inbox(String content) throws IOException {
        Path inbox = Files.createDirectory(temporary.resolve("inbox"));
        Files.writeString(inbox.resolve("order"), content, ISO_8859_1);
        return "file:" + inbox + "?charset=ISO-8859-1&initialDelay=0&noop=true";
    }

    private void startQueries() throws Exception {
        JdbcDataSource database = new JdbcDataSource();
        database.setURL("jdbc:h2:mem:");
        camel.getRegistry().bind("database", database);
        start(
                exchange -> exchange.getMessage().getBody(),
                routes -> routes.from("direct:query").to("jdbc:database").to("direct:both"));
    }

    private Exchange query(String sql) {
        return camel.createProducerTemplate()
                .send("direct:query", exchange -> exchange.getMessage().setBody(sql));
    }

    /** Starts a source that sends to {@code direct:both}, and records what {@code view} sees behind each queue. */
    private void start(ThrowingFunction<Exchange, Object, Exception> view, LambdaRouteBuilder source) throws Exception {
        RouteBuilder.addRoutes(camel, routes -> {
            routes.from("direct:click").to("stream-log:activity?max-age=30D&max-bytes=10GB");
            routes.from("stream-log:activity?consumer-name=billing").to("direct:billing");
            routes.from("direct:billing").process(exchange -> throughStream.add(view.apply(exchange)));

            routes.from("direct:both").to("direct:click").to("seda:activity");
            routes.from("seda:activity").process(exchange -> throughSeda.add(view.apply(exchange)));
        });
        RouteBuilder.addRoutes(camel, source);
        camel.start();
    }

    private List<Object> receivedByBoth(int count) throws InterruptedException {
        List<Object> received = new ArrayList<>();
        while (received.size() < count) {
            Object next = throughStream.poll(30, TimeUnit.SECONDS);
            assertThat(next).isNotNull().isEqualTo(throughSeda.poll(30, TimeUnit.SECONDS));
            received.add(next);
        }
        return received;
    }
}
