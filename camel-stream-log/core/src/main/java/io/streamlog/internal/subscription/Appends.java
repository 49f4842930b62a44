package io.streamlog.internal.subscription;

import io.streamlog.Message;
import io.streamlog.StreamLogException;
import io.streamlog.internal.engine.Appender;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes of the work queue's own streams. Unlike a sender's, they throw a refusal instead of waiting for it to end. */
final class Appends {
    private Appends() {}

    static void append(Appender appender, List<Message> messages) {
        StreamLogException refusal =
                appender.newAppend(messages, new ArrayList<>(messages.size())).attempt();
        if (refusal != null) {
            throw refusal;
        }
    }

    /** Throws unless everything appended since {@code lossBefore} was current is durable. */
    static void flush(Appender appender, @Nullable StreamLogException lossBefore) {
        StreamLogException refusal = appender.tryFlush();
        if (refusal != null) {
            throw refusal;
        }
        StreamLogException loss = appender.lastLoss();
        if (loss != null && !loss.equals(lossBefore)) {
            throw loss;
        }
    }
}
