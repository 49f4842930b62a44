package io.streamlog;

import java.util.List;

/**
 * A message, or a batch, handed out by a {@link Subscription} and acknowledged as a whole. Any thread may settle it; only
 * the first of {@link #ack}, {@link #nack} and {@link #release} counts, and none does once the subscription is closed.
 */
public interface Delivery {

    /** Returns the messages: one, unless the options ask for batches. */
    List<StoredMessage> messages();

    /** Returns the first message. */
    default StoredMessage message() {
        return messages().get(0);
    }

    /** Returns 1 the first time, and one more after each failure. */
    int attempt();

    /** Acknowledges the delivery. */
    void ack();

    /** Reports a failure, which is retried, skipped or stops the subscription, as the options say. */
    void nack(Throwable cause);

    /** Gives the delivery back untried: it is handed out again at once, and no attempt is counted. */
    void release();
}
