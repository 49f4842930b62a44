package io.streamlog.camel.internal.attachments;

import io.streamlog.Attachment;
import io.streamlog.internal.text.Text;
import jakarta.activation.DataHandler;
import jakarta.activation.DataSource;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.camel.Message;
import org.apache.camel.attachment.AttachmentConverter;
import org.apache.camel.attachment.AttachmentMessage;
import org.apache.camel.attachment.DefaultAttachment;
import org.jspecify.annotations.Nullable;

/** Converts between Camel's attachments and stored ones. */
final class AttachmentMapper {
    private AttachmentMapper() {}

    static List<Attachment> read(Message message, int limit) throws IOException {
        List<Attachment> attachments = new ArrayList<>();
        int room = limit;
        for (var entry : AttachmentConverter.toAttachmentMessage(message)
                .getAttachmentObjects()
                .entrySet()) {
            Attachment attachment = read(entry.getKey(), entry.getValue(), room);
            attachments.add(attachment);
            room -= attachment.content().length;
            if (room < 0) {
                break;
            }
        }
        return attachments;
    }

    static void add(List<Attachment> attachments, Message message) {
        AttachmentMessage target = AttachmentConverter.toAttachmentMessage(message);
        for (Attachment stored : attachments) {
            DefaultAttachment attachment = new DefaultAttachment(new StoredDataSource(stored));
            stored.headers().forEach((name, values) -> values.forEach(value -> attachment.addHeader(name, value)));
            target.addAttachmentObject(stored.name(), attachment);
        }
    }

    private static Attachment read(
            @Nullable String name, org.apache.camel.attachment.@Nullable Attachment attachment, int limit)
            throws IOException {
        DataHandler handler = attachment == null ? null : attachment.getDataHandler();
        if (name == null || attachment == null || handler == null) {
            throw new IllegalArgumentException("The attachment " + Text.quote(String.valueOf(name))
                    + " lacks a name or content. Complete it or remove it.");
        }
        Map<String, List<String>> headers = new LinkedHashMap<>();
        for (String header : attachment.getHeaderNames()) {
            headers.put(header, Objects.requireNonNullElse(attachment.getHeaderAsList(header), List.of()));
        }
        try {
            // Unlike getInputStream, writeTo also works for a handler made from a String or byte[].
            byte[] content = BoundedBuffer.collect(limit + 1, handler::writeTo);
            return Attachment.of(name, handler.getContentType(), handler.getName(), headers, content);
        } catch (IOException e) {
            throw new IOException("Cannot read the attachment " + Text.quote(name) + ".", e);
        }
    }

    private record StoredDataSource(Attachment stored) implements DataSource {
        @Override
        public InputStream getInputStream() {
            return new ByteArrayInputStream(stored.content());
        }

        @Override
        public OutputStream getOutputStream() throws IOException {
            throw new IOException("A stored attachment is read-only.");
        }

        @Override
        public String getContentType() {
            // DataSource forbids null, and names this default.
            return Objects.requireNonNullElse(stored.contentType(), "application/octet-stream");
        }

        @Override
        public @Nullable String getName() {
            return stored.fileName();
        }
    }
}
