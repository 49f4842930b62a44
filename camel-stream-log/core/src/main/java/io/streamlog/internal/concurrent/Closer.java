package io.streamlog.internal.concurrent;

import org.jspecify.annotations.Nullable;

/** Runs closing steps so that one that fails does not keep the others from running. Not thread-safe. */
public final class Closer {
    private @Nullable Throwable failure;

    public void run(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException | Error e) {
            if (failure == null) {
                failure = e;
            } else if (!failure.equals(e)) {
                failure.addSuppressed(e);
            }
        }
    }

    /** Throws the first failure, with the later ones suppressed. */
    public void throwIfFailed() {
        if (failure instanceof Error error) {
            throw error;
        } else if (failure != null) {
            throw (RuntimeException) failure;
        }
    }
}
