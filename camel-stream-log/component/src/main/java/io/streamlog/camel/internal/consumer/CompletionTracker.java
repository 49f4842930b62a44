package io.streamlog.camel.internal.consumer;

import io.streamlog.StreamLogException;
import io.streamlog.Units;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** How the latest run of an endpoint's consumers ended. Thread-safe. */
public final class CompletionTracker {
    private final String uri;
    private boolean everStarted;
    private int running;
    private @Nullable Throwable failure;

    public CompletionTracker(String uri) {
        this.uri = uri;
    }

    public synchronized void await(Duration timeout) throws InterruptedException, TimeoutException {
        long began = System.nanoTime();
        long allowed = TimeUnit.NANOSECONDS.convert(timeout);
        while (!everStarted || running > 0) {
            long left = allowed - (System.nanoTime() - began);
            if (left <= 0) {
                throw new TimeoutException(uri + " did not complete within "
                        + Units.formatDuration(timeout.isNegative() ? Duration.ZERO : timeout) + ": "
                        + (everStarted
                                ? "its consumer has not acknowledged everything before until."
                                : "no route has started to consume from it."));
            }
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
        if (failure instanceof StreamLogException known) {
            throw known;
        }
        if (failure != null) {
            throw new StreamLogException("The consumer of " + uri + " failed: " + failure, failure);
        }
    }

    synchronized void started() {
        if (running++ == 0) {
            failure = null;
        }
        everStarted = true;
    }

    synchronized void ended(@Nullable Throwable cause) {
        running--;
        if (failure == null) {
            failure = cause;
        }
        notifyAll();
    }

    void stoppedEarly() {
        ended(new StreamLogException("The consumer of " + uri + " was stopped before it had completed."));
    }
}
