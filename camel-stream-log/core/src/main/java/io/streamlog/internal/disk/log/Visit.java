package io.streamlog.internal.disk.log;

import io.streamlog.StreamSettings;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.time.Clock;
import java.util.Map;
import java.util.function.Consumer;

/** A short spell as the writer of a stream, for maintenance. It appends nothing, and leaves the recorded settings. */
public final class Visit implements Owner.Host {
    private final Clock clock;
    private final StreamSettings limits;

    private Visit(Clock clock, StreamSettings limits) {
        this.clock = clock;
        this.limits = limits;
    }

    /**
     * Opens the writer, which recovers the stream and applies {@code limits}, does some work and lets go.
     *
     * @throws io.streamlog.StreamLockedException if another process writes the stream
     */
    public static void pay(StreamFolder stream, Clock clock, StreamSettings limits, Consumer<LogWriter> work)
            throws IOException {
        Owner visitor = new Owner(new Visit(clock, limits), stream.name(), Map::of);
        LogWriter writer = Writers.attach(stream, visitor);
        try {
            work.accept(writer);
        } finally {
            Writers.detach(writer, visitor);
        }
    }

    @Override
    public Clock clock() {
        return clock;
    }

    @Override
    public StreamSettings defaults() {
        return limits;
    }

    @Override
    public boolean allowsDeletion() {
        return true;
    }

    @Override
    public void schedule(Runnable task, long delayNanos) {
        // Leaving flushes, or has the remaining owners do so.
    }

    @Override
    public boolean announce(StreamFolder stream, StreamSettings settings) {
        return false;
    }
}
