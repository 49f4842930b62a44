package io.streamlog.cli;

import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Lets Ctrl-C, or a {@code kill}, ask the running command to stop, and holds the JVM up until it has. Thread-safe. */
final class Cancellation {
    /** Thrown from wherever a command notices the request. */
    static final class Cancelled extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    private final CountDownLatch finished = new CountDownLatch(1);
    private volatile boolean requested;
    private volatile Duration gracePeriod = Duration.ofMinutes(1);
    private volatile @Nullable Closeable input;

    boolean isRequested() {
        return requested;
    }

    void check() {
        if (requested) {
            throw new Cancelled();
        }
    }

    /** Closes this input on a request, which wakes a thread that is blocked reading its channel. */
    void wakeReaderOf(Closeable input) {
        this.input = input;
        check();
    }

    /** For a command that has nothing to put in order, and may be stuck writing to a pager. */
    void waitOnlyBriefly() {
        gracePeriod = Duration.ofSeconds(1);
    }

    void request() {
        requested = true;
        Closeable blocking = input;
        try {
            if (blocking != null) {
                blocking.close();
            }
        } catch (IOException ignored) {
            // The reader stays blocked, and the JVM ends after the grace period.
        }
    }

    /** Gives up in the end, which is safe: every operation survives {@code kill -9}. */
    void requestAndWait() {
        if (finished.getCount() == 0) {
            return;
        }
        request();
        try {
            finished.await(gracePeriod.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    void finished() {
        finished.countDown();
    }
}
