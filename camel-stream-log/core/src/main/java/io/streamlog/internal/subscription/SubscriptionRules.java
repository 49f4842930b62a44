package io.streamlog.internal.subscription;

import io.streamlog.OnError;
import io.streamlog.SubscriptionOptions;
import io.streamlog.internal.text.Text;

/** The subscription options that cannot work together. An endpoint checks them before it has a store. */
public final class SubscriptionRules {
    private SubscriptionRules() {}

    /** Throws {@link IllegalArgumentException}, with the remedy, unless the options can work on this stream. */
    public static void check(String stream, SubscriptionOptions options) {
        String deadLetter = options.deadLetter().orElse(null);
        if (stream.equalsIgnoreCase(deadLetter)) {
            throw new IllegalArgumentException("dead-letter=" + deadLetter + " names the stream that is consumed, so a"
                    + " failed message would come again for ever. Name another stream, such as " + stream + ".dead.");
        }
        if (deadLetter != null && options.onError() != OnError.RETRY) {
            throw new IllegalArgumentException("dead-letter and on-error=" + Text.kebab(options.onError())
                    + " both say what follows the last attempt. Remove one of them.");
        }
        if (!options.retryLater().isEmpty() && options.consumerName().isEmpty()) {
            throw new IllegalArgumentException(
                    "retry-later needs consumer-name, under which the waiting messages are stored. Add a name.");
        }
        if (!options.retryLater().isEmpty() && deadLetter == null) {
            throw new IllegalArgumentException("retry-later needs dead-letter, for the messages that fail their last"
                    + " retry. Add one, such as dead-letter=" + stream + ".dead.");
        }
    }
}
