package io.streamlog.camel.internal.attachments;

import io.streamlog.Attachment;
import io.streamlog.StoredMessage;
import io.streamlog.StreamLogException;
import java.io.IOException;
import java.util.List;
import org.apache.camel.Message;
import org.apache.camel.trait.message.MessageTrait;
import org.apache.camel.util.ObjectHelper;

/** Keeps camel-attachments optional: {@link AttachmentMapper} is loaded only for a message that has attachments. */
public final class Attachments {
    private Attachments() {}

    /** Returns a message's attachments. If they hold more than {@code limit} bytes they are cut short, and must be refused. */
    public static List<Attachment> read(Message message, int limit) throws IOException {
        if (!message.hasTrait(MessageTrait.ATTACHMENTS)) {
            return List.of();
        }
        requireLibrary("The message");
        return AttachmentMapper.read(message, limit);
    }

    /** Gives a message the stored attachments. It fails rather than let a route receive the message without them. */
    public static void add(StoredMessage stored, Message message) {
        if (!stored.attachments().isEmpty()) {
            requireLibrary("The message at offset " + stored.offset());
            AttachmentMapper.add(stored.attachments(), message);
        }
    }

    private static void requireLibrary(String subject) {
        if (!Library.PRESENT) {
            throw new StreamLogException(
                    subject + " has attachments, which need org.apache.camel:camel-attachments. Add that dependency.",
                    null);
        }
    }

    private static final class Library {
        static final boolean PRESENT =
                ObjectHelper.loadClass("org.apache.camel.attachment.AttachmentMessage", Library.class.getClassLoader())
                        != null;
    }
}
