package io.streamlog.camel;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.Attachment;
import io.streamlog.Message;
import io.streamlog.StreamLogException;
import io.streamlog.StreamWriter;
import jakarta.activation.DataHandler;
import jakarta.activation.FileDataSource;
import java.io.File;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.camel.Exchange;
import org.apache.camel.attachment.AttachmentMessage;
import org.apache.camel.attachment.DefaultAttachment;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Test;

class AttachmentsTest extends RouteTestSupport {
    private static final byte[] BINARY = {0, -1, 2};

    @Test
    void namesTypesHeadersAndBytesSurviveARelayAndAPoll() throws Exception {
        Path file = Files.write(temporary.resolve("logo.gif"), BINARY);
        start(routes -> {
            routes.from("stream-log:a").to("stream-log:b");
            routes.from("direct:poll").pollEnrich("stream-log:b", PATIENCE.toMillis());
        });
        template.send("stream-log:a", exchange -> {
            DefaultAttachment logo = new DefaultAttachment(new FileDataSource(file.toFile()));
            logo.addHeader("X-Tag", "a");
            logo.addHeader("X-Tag", "b");
            attachmentsOf(exchange).addAttachmentObject("logo", logo);
            attachmentsOf(exchange).addAttachment("note", new DataHandler("hello", "text/plain"));
        });

        AttachmentMessage polled = attachmentsOf(template.send("direct:poll", exchange -> {}));
        assertThat(polled.getAttachmentNames()).containsExactly("logo", "note");
        assertThat(polled.getAttachment("logo").getName()).isEqualTo("logo.gif");
        assertThat(polled.getAttachment("logo").getInputStream()).hasBinaryContent(BINARY);
        assertThat(polled.getAttachmentObject("logo").getHeaderAsList("x-tag")).containsExactly("a", "b");
        assertThat(polled.getAttachment("note").getContentType()).isEqualTo("text/plain");
        assertThat(polled.getAttachment("note").getInputStream()).hasBinaryContent("hello".getBytes(UTF_8));
    }

    @Test
    void attachmentsCountTowardTheLimitAloneAndWithTheBody() {
        context.start();
        for (int size : new int[] {600, 100_000}) {
            Exchange refused = template.send("stream-log:s?max-message-bytes=1kB", exchange -> {
                exchange.getMessage().setBody(new byte[600]);
                attachmentsOf(exchange).addAttachment("a", new DataHandler(new byte[size], "application/pdf"));
            });
            assertThat(refused.getException())
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("max-message-bytes");
        }
        assertThat(log("s").nextOffset()).isZero();
    }

    @Test
    void anAttachmentThatCannotBeReadFailsTheSend() {
        context.start();
        FileDataSource gone = new FileDataSource(temporary.resolve("gone").toFile());
        Exchange refused = template.send(
                "stream-log:s", exchange -> attachmentsOf(exchange).addAttachment("a", new DataHandler(gone)));

        assertThat(refused.getException()).hasMessageContaining("attachment 'a'");
        assertThat(log("s").nextOffset()).isZero();
    }

    @Test
    void withoutTheOptionalLibrariesOtherMessagesFlowAndOneWithAttachmentsFails() throws Exception {
        List<String> entries = new ArrayList<>(List.of(ChildJvm.CLASS_PATH.split(File.pathSeparator)));
        assertThat(entries.removeIf(entry -> new File(entry)
                        .getName()
                        .matches("(camel-(attachments|file|xml-jaxp)-|jakarta.(activation|mail)).*")))
                .isTrue();

        String output = ChildJvm.outputOf(
                ChildJvm.command(String.join(File.pathSeparator, entries), Application.class.getName()), temporary);

        assertThat(output)
                .contains(
                        "received hello",
                        "body[0] is a java.lang.Object",
                        "failed: The message at offset 1 has attachments",
                        "camel-attachments")
                .doesNotContain("NoClassDefFound");
    }

    private static AttachmentMessage attachmentsOf(Exchange exchange) {
        return exchange.getMessage(AttachmentMessage.class);
    }

    static final class Application {
        private Application() {}

        public static void main(String[] arguments) throws Exception {
            try (DefaultCamelContext context = new DefaultCamelContext()) {
                StreamLogComponent component = new StreamLogComponent();
                context.addComponent("stream-log", component);
                context.start();
                context.createProducerTemplate().sendBody("stream-log:s", new StringReader("hello"));
                var row = context.createProducerTemplate()
                        .send("stream-log:s", sent -> sent.getMessage().setBody(List.of(new Object())));
                System.out.println(row.getException());
                try (StreamWriter writer = component.storeOf("s").stream("s").writer()) {
                    writer.append(Message.of("x").withAttachments(List.of(Attachment.of("a", null, new byte[1]))));
                }
                var consumer = context.createConsumerTemplate();
                System.out.println("received " + consumer.receiveBody("stream-log:s", String.class));
                try {
                    consumer.receiveBody("stream-log:s");
                } catch (StreamLogException e) {
                    System.out.println("failed: " + e.getMessage());
                }
            }
        }
    }
}
