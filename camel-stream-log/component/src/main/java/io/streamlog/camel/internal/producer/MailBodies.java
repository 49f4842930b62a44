package io.streamlog.camel.internal.producer;

import jakarta.mail.MessagingException;
import jakarta.mail.Multipart;
import jakarta.mail.Part;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.camel.Message;
import org.apache.camel.trait.message.MessageTrait;
import org.jspecify.annotations.Nullable;

/** Reads the body that camel-mail gives a mail with attachments. Loaded only if the application has Jakarta Mail. */
final class MailBodies {
    private MailBodies() {}

    static boolean isMultipart(Object body) {
        return body instanceof Multipart;
    }

    /** Returns the mail's text, or null if it has none, provided that every other part is among the attachments. */
    static @Nullable String text(Message message) throws IOException {
        try {
            List<Part> unnamed = new ArrayList<>();
            int files = collect((Multipart) message.getBody(), unnamed);
            int attachments =
                    message.getPayloadForTrait(MessageTrait.ATTACHMENTS) instanceof Map<?, ?> map ? map.size() : 0;
            if (files <= attachments && unnamed.isEmpty()) {
                return null;
            } else if (files <= attachments
                    && unnamed.size() == 1
                    && unnamed.get(0).getContent() instanceof String text) {
                return text;
            }
        } catch (MessagingException e) {
            throw new IOException("Cannot read the parts of the mail in the body.", e);
        }
        throw new IllegalArgumentException("The body, a jakarta.mail.Multipart, has parts other than one text and the"
                + " message's attachments, such as an HTML alternative. Use convertBodyTo(String.class) to keep only"
                + " the first text, or convert the parts that you need.");
    }

    /** Collects the parts that have no file name, and returns how many have one. */
    private static int collect(Multipart multipart, List<Part> unnamed) throws IOException, MessagingException {
        int files = 0;
        for (int i = 0; i < multipart.getCount(); i++) {
            Part part = multipart.getBodyPart(i);
            if (part.isMimeType("multipart/*") && part.getContent() instanceof Multipart inner) {
                files += collect(inner, unnamed);
            } else if (part.getFileName() != null) {
                files++;
            } else {
                unnamed.add(part);
            }
        }
        return files;
    }
}
