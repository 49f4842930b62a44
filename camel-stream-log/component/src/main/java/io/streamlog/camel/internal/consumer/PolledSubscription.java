package io.streamlog.camel.internal.consumer;

import io.streamlog.Subscription;
import org.jspecify.annotations.Nullable;

/**
 * The subscription that all polls of one endpoint share. Camel creates a polling consumer for each template and each
 * {@code pollEnrich}, and with a subscription each, all but one would be standbys. Thread-safe.
 */
public final class PolledSubscription {
    private int users;
    private @Nullable Reading reading;

    synchronized void join() {
        users++;
    }

    synchronized void leave() {
        if (--users == 0) {
            close();
        }
    }

    /** Returns the subscription, which is a new one if a restart of the component has closed the last. */
    synchronized Reading get(ExchangeMapper source) {
        if (users == 0) {
            throw new IllegalStateException(
                    "The polling consumer of " + source.reference().uri() + " is not started.");
        }
        if (reading != null && reading.subscription().state() == Subscription.State.CLOSED) {
            close();
        }
        if (reading == null) {
            reading = Reading.open(source, null);
        }
        return reading;
    }

    private void close() {
        Reading closing = reading;
        reading = null;
        if (closing != null) {
            closing.close(null);
        }
    }
}
