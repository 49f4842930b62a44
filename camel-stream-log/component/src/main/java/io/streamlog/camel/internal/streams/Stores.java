package io.streamlog.camel.internal.streams;

import io.streamlog.StreamSettings;
import io.streamlog.StreamStore;
import io.streamlog.camel.internal.options.Directories;
import io.streamlog.camel.internal.options.StreamOptions;
import java.nio.file.Path;
import java.time.Clock;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.camel.spi.ExecutorServiceManager;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A component's stores, one for each value of {@code directory}, and the threads that they share. Thread-safe. */
public final class Stores {
    private static final Logger LOG = LoggerFactory.getLogger(Stores.class);
    private static final String DEFAULT_DIRECTORY = "stream-log-data";
    private static final int THREADS = 3;

    private final StreamOptions defaults;
    private final Map<Directories, StreamStore> stores = new LinkedHashMap<>();
    private StreamSettings defaultsInForce = StreamSettings.defaults();
    private StreamSettings defaultsLastSeen = defaultsInForce;
    private Clock clock = Clock.systemUTC();
    private @Nullable Directories forced;
    private @Nullable ExecutorServiceManager executors;
    private @Nullable ScheduledExecutorService scheduler;
    private boolean retentionDeferred = true;

    Stores(StreamOptions defaults) {
        this.defaults = defaults;
    }

    /** Returns the stores that are open now. */
    public synchronized List<StreamStore> all() {
        return List.copyOf(stores.values());
    }

    /** Returns the open stores, and the component's own even if no endpoint has needed it yet. */
    public synchronized List<StreamStore> allWithOwn() {
        if (stores.isEmpty() || defaults.toDirectories() != null) {
            open(null);
        }
        return all();
    }

    public synchronized Clock clock() {
        return clock;
    }

    public synchronized void useClock(Clock clock) {
        this.clock = Objects.requireNonNull(clock, "clock");
    }

    public synchronized void forceDirectory(@Nullable Path directory) {
        forced = directory == null ? null : Directories.of(directory);
    }

    synchronized void start(ExecutorServiceManager executors) {
        this.executors = executors;
        resolve(null); // Fails the start if the component's directory is malformed.
        // Streams that no endpoint names any more age only while their store is open.
        if (defaultSettings().maxAge().isPresent()) {
            open(null);
        }
    }

    /** Returns the component's defaults, which the first store to open fixes until the component stops. */
    synchronized StreamSettings defaultSettings() {
        StreamSettings stated = defaults.toSettings();
        if (stores.isEmpty()) {
            defaultsInForce = stated;
        } else if (!stated.equals(defaultsLastSeen)) {
            LOG.warn(
                    "The stream-log component's options were changed while streams are in use. They apply from its next"
                            + " start; set them before the CamelContext starts.");
        }
        defaultsLastSeen = stated;
        return defaultsInForce;
    }

    /** Returns where a stream is kept if its endpoints state this. */
    synchronized Directories resolve(@Nullable Directories stated) {
        if (forced != null) {
            return forced;
        }
        Directories chosen = stated != null ? stated : defaults.toDirectories();
        return chosen != null ? chosen : Directories.parse(DEFAULT_DIRECTORY);
    }

    synchronized StreamStore open(@Nullable Directories stated) {
        Directories directories = resolve(stated);
        StreamStore store = stores.get(directories);
        if (store == null) {
            StreamStore.Builder builder = StreamStore.builder(List.copyOf(directories.paths()))
                    .defaults(defaultSettings())
                    .clock(clock)
                    .scheduler(scheduler());
            store = (retentionDeferred ? builder.deferRetention() : builder).open();
            stores.put(directories, store);
        }
        return store;
    }

    private ScheduledExecutorService scheduler() {
        if (executors == null) {
            throw new IllegalStateException("The stream-log component is not started. Start the CamelContext first.");
        }
        if (scheduler == null) {
            scheduler = executors.newScheduledThreadPool(this, "StreamLog", THREADS);
        }
        return scheduler;
    }

    void beginRetention() {
        List<StreamStore> deferred;
        synchronized (this) {
            retentionDeferred = false;
            deferred = all();
        }
        deferred.forEach(StreamStore::applyRetention);
    }

    /** Closes every store, even if the last flush of one fails. */
    void stop() {
        List<StreamStore> closing;
        ExecutorServiceManager manager;
        ScheduledExecutorService threads;
        synchronized (this) {
            closing = all();
            manager = executors;
            threads = scheduler;
            stores.clear();
            executors = null;
            scheduler = null;
            retentionDeferred = true;
        }
        Throwable failure = null;
        for (StreamStore store : closing) {
            try {
                store.close();
            } catch (RuntimeException | Error e) {
                if (failure == null) {
                    failure = e;
                } else if (!failure.equals(e)) {
                    failure.addSuppressed(e);
                }
            }
        }
        if (manager != null && threads != null) {
            manager.shutdownNow(threads);
        }
        if (failure instanceof Error error) {
            throw error;
        }
        if (failure != null) {
            throw (RuntimeException) failure;
        }
    }
}
