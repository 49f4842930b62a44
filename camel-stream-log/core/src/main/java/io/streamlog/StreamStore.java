package io.streamlog;

import io.streamlog.internal.client.DefaultStreamStore;
import io.streamlog.internal.control.ControlServer;
import io.streamlog.internal.disk.DiskEngine;
import io.streamlog.internal.engine.Engine;
import io.streamlog.internal.engine.KafkaEngineFactory;
import io.streamlog.internal.engine.StoreContext;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The streams in one or more data directories. Opening a store creates nothing on disk.
 *
 * <p>Thread-safe. Stores of one JVM that name the same directory share its writers.
 */
public interface StreamStore extends AutoCloseable {

    /** Opens a store with the system clock and default settings. See {@link Builder#open()}. */
    static StreamStore open(Path... directories) {
        return builder(List.of(directories)).open();
    }

    /** Starts describing a store over one or more data directories. */
    static Builder builder(List<Path> directories) {
        if (directories.isEmpty()) {
            throw new IllegalArgumentException("A store needs at least one data directory.");
        }
        List<Path> copy = List.copyOf(directories);
        return new Builder(context -> new DiskEngine(copy, context), copy);
    }

    /**
     * Starts describing a store whose streams are topics of a Kafka cluster.
     *
     * @throws StreamLogException if {@code io.streamlog:stream-log-kafka} is not on the classpath
     */
    static Builder onKafka(KafkaOptions options) {
        KafkaEngineFactory factory = KafkaEngineFactory.load();
        return new Builder(context -> factory.open(options, context), List.of());
    }

    /**
     * Returns the stream of this name, written yet or not, without touching the disk.
     *
     * @throws IllegalArgumentException if the name is not 1 to 200 of {@code A-Z a-z 0-9 . _ -} or starts with a dot
     */
    StreamLog stream(String name);

    /** Returns the operations on directories, segments and stored positions. */
    StreamAdmin admin();

    /**
     * Rolls and deletes what is due now, without waiting for the timer, and ends {@link Builder#deferRetention()}.
     */
    void applyRetention();

    /**
     * Closes this store's readers, subscriptions and writers, flushes, and releases its locks. Closing twice is harmless.
     *
     * @throws DiskFailedException if the last flush failed, or its messages may be lost; everything is released all the same
     * @throws DiskFullException if the last flush found no room; everything is released all the same
     */
    @Override
    void close();

    /** Describes a store. Not thread-safe. */
    final class Builder {
        private final Function<StoreContext, Engine> engine;
        private final List<Path> socketDirectories;
        private Clock clock = Clock.systemUTC();
        private StreamSettings defaults = StreamSettings.defaults();
        private @Nullable ScheduledExecutorService scheduler;
        private boolean deferRetention;

        private Builder(Function<StoreContext, Engine> engine, List<Path> directories) {
            this.engine = engine;
            this.socketDirectories = directories;
        }

        /** Sets the source of timestamps and ages. Timeouts, retry delays and flushes follow real time. */
        public Builder clock(Clock clock) {
            this.clock = clock;
            return this;
        }

        /**
         * Sets what applies where {@code configure} sets nothing. A {@code max-age} here also ages the
         * streams that were last written under such a default and that {@link StreamStore#stream} was not asked for.
         */
        public Builder defaults(StreamSettings defaults) {
            this.defaults = defaults;
            return this;
        }

        /**
         * Runs timers and flushes on this executor, which needs three threads, may serve several stores, and must
         * outlive them. A disk that hangs then holds up to four of its threads for each directory of a store, and
         * stops that store's timer. Without one the store starts its own daemon threads, and keeps its disks apart.
         */
        public Builder scheduler(ScheduledExecutorService scheduler) {
            this.scheduler = scheduler;
            return this;
        }

        /** Deletes nothing until {@link StreamStore#applyRetention()}, so that consumers can be registered first. */
        public Builder deferRetention() {
            this.deferRetention = true;
            return this;
        }

        /**
         * Opens the store. A directory that is offline is no failure, nor is a cluster that does not answer.
         *
         * @throws StreamLogException if the defaults set {@link Io#MAPPED} and the JVM lacks its flags; the message lists them
         * @throws IllegalArgumentException if the engine cannot honour a default
         */
        public StreamStore open() {
            StoreContext context = new StoreContext(clock, defaults, scheduler, deferRetention);
            DefaultStreamStore store = new DefaultStreamStore(context, engine.apply(context));
            if (!socketDirectories.isEmpty()) {
                store.observe(new ControlServer(store, socketDirectories, context.scheduler()));
            }
            return store;
        }
    }
}
