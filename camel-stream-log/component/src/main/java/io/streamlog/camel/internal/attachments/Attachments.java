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
    private static final boolean HAS_LIBRARY =
            ObjectHelper.loadClass("org.apache.camel.attachment.AttachmentMessage", Attachments.class.getClassLoader())
                    != null;

    private Attachments() {}

    /** Returns a message's attachments. If they hold more than {@code limit} bytes they are cut short, and must be refused. */
    public static List<Attachment> read(Message message, int limit) throws IOException {
        return message.hasTrait(MessageTrait.ATTACHMENTS) ? AttachmentMapper.read(message, limit) : List.of();
    }

    /** Gives a message the stored attachments. It fails rather than let a route receive the message without them. */
    public static void add(StoredMessage stored, Message message) {
        if (stored.attachments().isEmpty()) {
            return;
        }
        if (!HAS_LIBRARY) {
            throw new StreamLogException("The message at offset " + stored.offset()
                    + " has attachments, which need org.apache.camel:camel-attachments. Add that dependency.");
        }
        AttachmentMapper.add(stored.attachments(), message);
    }
}
