package io.streamlog.internal.disk.log;

import io.streamlog.StreamSettings;
import io.streamlog.WriterMetrics.Cause;
import io.streamlog.internal.disk.state.StreamFolder;
import java.time.Clock;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;

/** One store's stake in a stream's writer, which all stores of a JVM share: its settings and its figures. Thread-safe. */
public final class Owner {
    private final Host host;
    private final ConfigOverrides statements;
    private final Supplier<Map<String, Long>> pendingConsumers;
    private final LongAdder flushes = new LongAdder();
    private final LongAdder flushNanos = new LongAdder();
    private final AtomicLongArray deleted = new AtomicLongArray(Cause.values().length);

    /** What a store lends to its writers. */
    public interface Host {
        Clock clock();

        StreamSettings defaults();

        boolean allowsDeletion();

        /** Runs a task later, on a shared thread. */
        void schedule(Runnable task, long delayNanos);

        /** Told when a stream comes under new settings. Returns false if they are not to be recorded with it. */
        boolean announce(StreamFolder stream, StreamSettings settings);
    }

    Owner(Host host, String stream, Supplier<Map<String, Long>> pendingConsumers) {
        this.host = host;
        this.pendingConsumers = pendingConsumers;
        this.statements = new ConfigOverrides(stream);
    }

    Host host() {
        return host;
    }

    ConfigOverrides statements() {
        return statements;
    }

    /** Returns the offsets of the store's named consumers whose first position is not stored yet. */
    Map<String, Long> pendingConsumers() {
        return pendingConsumers.get();
    }

    StreamSettings defaults() {
        return host.defaults();
    }

    boolean allowsDeletion() {
        return host.allowsDeletion();
    }

    void countFlush(long nanos) {
        flushes.increment();
        flushNanos.add(nanos);
    }

    @SuppressWarnings("EnumOrdinal") // Only an index in memory.
    void countDeleted(Cause cause, long messages) {
        deleted.addAndGet(cause.ordinal(), messages);
    }

    long flushes() {
        return flushes.sum();
    }

    Duration flushTime() {
        return Duration.ofNanos(flushNanos.sum());
    }

    Map<Cause, Long> deletedMessages() {
        Map<Cause, Long> counts = new EnumMap<>(Cause.class);
        Cause[] causes = Cause.values();
        for (int i = 0; i < causes.length; i++) {
            counts.put(causes[i], deleted.get(i));
        }
        return Collections.unmodifiableMap(counts);
    }
}
