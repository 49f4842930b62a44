package io.streamlog.camel.internal.consumer;

import io.streamlog.Subscription;
import org.jspecify.annotations.Nullable;

/**
 * The subscription that all polls of one endpoint share. Camel creates a polling consumer for each template and each
 * {@code pollEnrich}, and with a subscription each, all but one would be standbys. Thread-safe.
 */
public final class SharedPollingSession {
    private int users;
    private @Nullable ConsumerSession session;

    synchronized void join() {
        users++;
    }

    synchronized void leave() {
        if (--users == 0) {
            close();
        }
    }

    /** Returns the subscription, which is a new one if a restart of the component has closed the last. */
    synchronized ConsumerSession get(ExchangeMapper mapper) {
        if (users == 0) {
            throw new IllegalStateException(
                    "The polling consumer of " + mapper.spec().uri() + " is not started.");
        }
        if (session != null && session.subscription().state() == Subscription.State.CLOSED) {
            close();
        }
        if (session == null) {
            session = ConsumerSession.open(mapper, null);
        }
        return session;
    }

    private void close() {
        ConsumerSession closing = session;
        session = null;
        if (closing != null) {
            closing.close(null);
        }
    }
}
