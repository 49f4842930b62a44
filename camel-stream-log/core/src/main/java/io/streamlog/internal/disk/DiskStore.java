package io.streamlog.internal.disk;

import io.streamlog.StreamAdmin;
import io.streamlog.StreamLog;
import io.streamlog.StreamReader;
import io.streamlog.StreamSettings;
import io.streamlog.StreamStore;
import io.streamlog.Subscription;
import io.streamlog.internal.disk.admin.DiskAdmin;
import io.streamlog.internal.disk.chronicle.ChronicleRuntime;
import io.streamlog.internal.disk.chronicle.QueueAppender;
import io.streamlog.internal.disk.directory.Directories;
import io.streamlog.internal.disk.directory.DirectoryLocator;
import io.streamlog.internal.disk.log.Owner;
import io.streamlog.internal.disk.log.Writers;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.subscription.LogSubscription;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Wires a store together, drives its timer, and closes what it has handed out. */
public final class DiskStore implements StreamStore {
    private static final long TICK_MILLIS = 250;
    private static final int TICKS_PER_SECOND = 4;

    private final Clock clock;
    private final StreamSettings defaults;
    private final Directories directories;
    private final StreamAdmin admin;
    private final Timers timers;
    private final @Nullable IdleStreamCleaner idleStreams;
    private final Host host = new Host();
    private final DiskWarnings advice = new DiskWarnings();
    private final Map<String, DiskStream> streams = new ConcurrentHashMap<>();
    private final Set<StreamReader> readers = ConcurrentHashMap.newKeySet();
    private final Set<LogSubscription> subscriptions = ConcurrentHashMap.newKeySet();
    /** Keeps a tick from touching the disk once {@link #close} has returned. */
    private final ReentrantLock ticking = new ReentrantLock();

    private volatile boolean allowsDeletion;
    private volatile boolean closed;
    private int ticks;

    public DiskStore(
            List<Path> paths,
            Clock clock,
            StreamSettings defaults,
            @Nullable ScheduledExecutorService scheduler,
            boolean deferRetention) {
        ChronicleRuntime.prepare();
        this.clock = clock;
        this.defaults = defaults;
        this.allowsDeletion = !deferRetention;
        this.directories = new Directories(paths, defaults, this::writeFailureIn);
        this.admin = new DiskAdmin(directories, clock, defaults, this::requireOpen, this::holdConsumersDuring);
        this.idleStreams = defaults.maxAge()
                .map(age -> new IdleStreamCleaner(directories, clock, age, streams::containsKey))
                .orElse(null);
        this.timers = new Timers(scheduler);
        timers.repeat(this::tick, TICK_MILLIS);
    }

    @Override
    public StreamLog stream(String name) {
        requireOpen();
        return streams.computeIfAbsent(
                name, absent -> new DiskStream(this, new DirectoryLocator(directories, name), host));
    }

    @Override
    public StreamAdmin admin() {
        return admin;
    }

    @Override
    public void applyRetention() {
        requireOpen();
        allowsDeletion = true;
        streams.values().forEach(stream -> stream.slot().applyRetention());
        if (idleStreams != null) {
            idleStreams.sweep();
        }
    }

    @Override
    public void close() {
        ticking.lock();
        try {
            if (!closed) {
                closed = true;
                readers.forEach(StreamReader::close);
                subscriptions.forEach(Subscription::close);
                closeWriters();
            }
        } finally {
            timers.stop();
            ticking.unlock();
        }
    }

    Clock clock() {
        return clock;
    }

    void requireOpen() {
        if (closed) {
            throw new IllegalStateException(
                    "The store of " + directories.all().get(0).path() + " is closed.");
        }
    }

    StreamReader track(StreamReader reader) {
        readers.add(reader);
        if (closed) {
            reader.close();
        }
        return reader;
    }

    Subscription track(LogSubscription subscription) {
        subscriptions.add(subscription);
        if (closed) {
            subscription.close();
        }
        return subscription;
    }

    void untrack(StreamReader reader) {
        readers.remove(reader);
    }

    void untrack(LogSubscription subscription) {
        subscriptions.remove(subscription);
    }

    private void closeWriters() {
        RuntimeException failure = null;
        boolean wrote = false;
        for (DiskStream stream : streams.values()) {
            try {
                wrote |= stream.metrics().appended() > 0;
                stream.slot().close();
            } catch (RuntimeException e) {
                if (failure == null) {
                    failure = e;
                } else {
                    failure.addSuppressed(e);
                }
            }
        }
        if (wrote) {
            QueueAppender.awaitUnmapping();
        }
        if (failure != null) {
            throw failure;
        }
    }

    private void tick() {
        ticking.lock();
        try {
            if (closed) {
                return;
            }
            streams.values().forEach(stream -> Timers.guarded(stream.slot()::tick));
            if (++ticks % TICKS_PER_SECOND == 0) {
                streams.values().forEach(stream -> Timers.guarded(stream.registrations()::retry));
                subscriptions.forEach(subscription -> Timers.guarded(subscription::maintain));
            }
            if (idleStreams != null && allowsDeletion) {
                idleStreams.sweepIfDue();
            }
        } finally {
            ticking.unlock();
        }
    }

    private Path holdConsumersDuring(String stream, Writers.Operation<Path> switchOver) throws IOException {
        List<LogSubscription> held = subscriptions.stream()
                .filter(subscription -> subscription.stream().equals(stream))
                .toList();
        held.forEach(LogSubscription::hold);
        try {
            return switchOver.run();
        } finally {
            held.forEach(subscription -> Timers.guarded(subscription::followAndGoOn));
        }
    }

    private @Nullable String writeFailureIn(Path directory) {
        return streams.values().stream()
                .map(stream -> stream.slot().diskFailureIn(directory))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    private final class Host implements Owner.Host {
        @Override
        public Clock clock() {
            return clock;
        }

        @Override
        public StreamSettings defaults() {
            return defaults;
        }

        @Override
        public boolean allowsDeletion() {
            return allowsDeletion;
        }

        @Override
        public void schedule(Runnable task, long delayNanos) {
            timers.once(task, delayNanos);
        }

        @Override
        public boolean announce(StreamFolder stream, StreamSettings settings) {
            advice.announce(stream, settings);
            return true;
        }
    }
}
