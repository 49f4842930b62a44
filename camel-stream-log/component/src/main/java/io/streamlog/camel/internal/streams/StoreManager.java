package io.streamlog.camel.internal.streams;

import io.streamlog.StreamSettings;
import io.streamlog.StreamStore;
import io.streamlog.camel.internal.options.DataDirectories;
import io.streamlog.camel.internal.options.StreamOptions;
import io.streamlog.internal.client.DefaultStreamLog;
import io.streamlog.internal.concurrent.Closer;
import io.streamlog.internal.concurrent.TimerPool;
import java.nio.file.Path;
import java.time.Clock;
import java.util.ArrayList;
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
public final class StoreManager {
    private static final Logger LOG = LoggerFactory.getLogger(StoreManager.class);
    private static final String DEFAULT_DIRECTORY = "stream-log-data";

    private final StreamOptions defaults;
    private final Map<DataDirectories, StreamStore> stores = new LinkedHashMap<>();
    private StreamSettings defaultsInForce = StreamSettings.defaults();
    private StreamSettings defaultsLastSeen = defaultsInForce;
    private Clock clock = Clock.systemUTC();
    private @Nullable DataDirectories forced;
    private @Nullable ExecutorServiceManager executors;
    private @Nullable ScheduledExecutorService scheduler;
    private boolean retentionDeferred = true;

    StoreManager(StreamOptions defaults) {
        this.defaults = defaults;
    }

    /** Returns the stores that are open now. */
    public synchronized List<StreamStore> all() {
        return List.copyOf(stores.values());
    }

    /** Returns the open stores, and the component's own even if no endpoint has needed it yet. */
    public synchronized List<StreamStore> allIncludingDefault() {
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
        forced = directory == null ? null : DataDirectories.of(directory);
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
    private StreamSettings defaultSettings() {
        StreamSettings configured = defaults.toSettings();
        if (stores.isEmpty()) {
            defaultsInForce = configured;
        } else if (!configured.equals(defaultsLastSeen)) {
            LOG.warn(
                    "The stream-log component's options were changed while streams are in use. They apply from its next"
                            + " start; set them before the CamelContext starts.");
        }
        defaultsLastSeen = configured;
        return defaultsInForce;
    }

    /** Returns where a stream is kept if its endpoints set this. */
    synchronized DataDirectories resolve(@Nullable DataDirectories configured) {
        if (forced != null) {
            return forced;
        }
        DataDirectories chosen = configured != null ? configured : defaults.toDirectories();
        return chosen != null ? chosen : DataDirectories.parse(DEFAULT_DIRECTORY);
    }

    synchronized DefaultStreamLog openStream(String name, @Nullable DataDirectories configured) {
        defaultSettings(); // Warns if they were changed too late to apply.
        return (DefaultStreamLog) open(configured).stream(name);
    }

    private StreamStore open(@Nullable DataDirectories configured) {
        DataDirectories directories = resolve(configured);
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
        ExecutorServiceManager threads = executors;
        if (threads == null) {
            throw new IllegalStateException("The stream-log component is not started. Start the CamelContext first.");
        }
        if (scheduler == null) {
            scheduler = new TimerPool(task -> threads.newThread("StreamLog", task));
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
        List<Runnable> steps = new ArrayList<>();
        synchronized (this) {
            stores.values().forEach(store -> steps.add(store::close));
            if (scheduler != null) {
                steps.add(scheduler::shutdownNow);
            }
            stores.clear();
            executors = null;
            scheduler = null;
            retentionDeferred = true;
        }
        Closer closer = new Closer();
        steps.forEach(closer::run);
        closer.throwIfFailed();
    }
}
