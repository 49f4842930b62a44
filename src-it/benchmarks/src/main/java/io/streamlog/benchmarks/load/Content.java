package io.streamlog.benchmarks.load;

import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.camel.Message;

/** What a sender puts in each exchange, which has its three headers already. */
public interface Content {
    void fill(Message message, long sequence);

    static Content of(byte[] body) {
        return (message, sequence) -> message.setBody(body);
    }

    /** Adds an id of 36 characters, which no other message has, of this content or of another. */
    static Content withIds(byte[] body) {
        long prefix = ThreadLocalRandom.current().nextLong();
        return (message, sequence) -> {
            message.setBody(body);
            message.setHeader(Payload.ID, new UUID(prefix, sequence).toString());
        };
    }
}
