package io.streamlog.internal.engine;

import io.streamlog.StreamSettings;
import io.streamlog.internal.concurrent.Scheduler;
import java.time.Clock;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;

/** What a store shares with its engine. Thread-safe. */
public final class StoreContext {
    public static final long TICK_MILLIS = 250;
    public static final int TICKS_PER_SECOND = 4;

    private final Clock clock;
    private final StreamSettings defaults;
    private final Scheduler scheduler;
    private volatile boolean allowsDeletion;
    private volatile boolean closed;

    public StoreContext(
            Clock clock, StreamSettings defaults, @Nullable ScheduledExecutorService executor, boolean deferRetention) {
        this.clock = clock;
        this.defaults = defaults;
        this.scheduler = new Scheduler(executor);
        this.allowsDeletion = !deferRetention;
    }

    public Clock clock() {
        return clock;
    }

    public StreamSettings defaults() {
        return defaults;
    }

    public Scheduler scheduler() {
        return scheduler;
    }

    /** Returns false while retention is deferred. */
    public boolean allowsDeletion() {
        return allowsDeletion;
    }

    public void allowDeletion() {
        allowsDeletion = true;
    }

    public boolean isClosed() {
        return closed;
    }

    public void markClosed() {
        closed = true;
    }

    public void requireOpen() {
        if (closed) {
            throw new IllegalStateException("The stream store is closed. Open a new one.");
        }
    }
}
