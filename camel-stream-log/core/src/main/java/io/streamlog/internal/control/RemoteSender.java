package io.streamlog.internal.control;

import io.streamlog.Message;
import io.streamlog.Progress;
import io.streamlog.SendResult;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Appends through an application's writer, under its options. Not thread-safe. */
final class RemoteSender implements Sender {
    /** Enough to make the round trip cheap, and few enough that Ctrl-C is prompt where each is forced to the disk. */
    private static final int BATCH_MESSAGES = 256;

    private static final int BATCH_BYTES = Operations.LARGEST_REQUEST / 2;

    private final ClientSession session;

    RemoteSender(ClientSession session) {
        this.session = session;
    }

    @Override
    public int batchSize() {
        return BATCH_MESSAGES;
    }

    @Override
    public List<SendResult> sendSome(List<Message> messages) {
        List<Fields> batch = batchOf(messages);
        byte[] request = Fields.request("send").with("messages", batch).encode();
        // Only a message that goes alone can be this large.
        long nestedValues = nestedValues(messages.get(0));
        if (AppendOperations.cost(request.length, nestedValues) > Operations.LARGEST_REQUEST) {
            session.call(
                    Fields.request("reserve").with("bytes", request.length).with("nestedValues", nestedValues),
                    Progress.NONE,
                    "The message had not been sent.");
        }
        return session.call(request, Progress.NONE, "Look at the stream's end with cat.").list("results").stream()
                .map(Wire::decodeSendResult)
                .toList();
    }

    /** A message that is large or cannot be encoded goes alone, so that its refusal is its own. */
    private static List<Fields> batchOf(List<Message> messages) {
        List<Fields> batch = new ArrayList<>();
        long bytes = 0;
        for (Message message : messages) {
            try {
                Fields encoded = Wire.encode(message);
                bytes += AppendOperations.cost(encoded.encode().length, nestedValues(message));
                if (bytes > BATCH_BYTES && !batch.isEmpty()) {
                    break;
                }
                batch.add(encoded);
            } catch (IllegalArgumentException e) {
                if (batch.isEmpty()) {
                    throw e;
                }
                break;
            }
        }
        return batch;
    }

    private static long nestedValues(Message message) {
        long count = valuesIn(message.body());
        for (Object header : message.headers().values()) {
            count += valuesIn(header);
        }
        return count;
    }

    private static long valuesIn(@Nullable Object value) {
        Object items = value instanceof Map<?, ?> map ? map.values() : value;
        long count = 0;
        if (items instanceof Collection<?> collection) {
            for (Object item : collection) {
                count += 1 + valuesIn(item);
            }
        }
        return count;
    }

    @Override
    public void flush() {
        session.call(
                Fields.request("flush"),
                Progress.NONE,
                "It had stored them, so they are lost only if its machine went down before they were flushed.");
    }

    @Override
    public void close() {
        session.close();
    }
}
