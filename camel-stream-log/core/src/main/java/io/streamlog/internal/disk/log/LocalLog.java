package io.streamlog.internal.disk.log;

import io.streamlog.StreamSettings;
import io.streamlog.internal.concurrent.HeapHeadroom;
import io.streamlog.internal.concurrent.Listeners;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.FileLocks;
import io.streamlog.internal.disk.fs.IoFunction;
import io.streamlog.internal.disk.fs.IoSupplier;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.engine.ConfigOverrides;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The one owner of a stream's folder in this JVM, shared by all stores that name its real path. It opens and closes the
 * {@link LogWriter}, configures it from the {@link WriterLease}s, and keeps it closed during a repair, move or deletion. It
 * outlives a writer's failure, and leaves the registry with its last reference. Thread-safe.
 *
 * <p>Its monitor is held while a writer opens or closes, and never during a long operation.
 */
public final class LocalLog {
    /** Woken when any stream gains a writer in this JVM. */
    public static final Listeners WRITER_OPENED = new Listeners();

    /** Its monitor guards the reference counts, and is never held during I/O. Readers do without it. */
    private static final Map<Path, LocalLog> REGISTRY = new ConcurrentHashMap<>();

    private final StreamFolder folder;
    private final List<WriterLease> leases = new CopyOnWriteArrayList<>();
    private final ReentrantLock adminLock = new ReentrantLock();
    private final AtomicInteger rewritePauses = new AtomicInteger();
    private int references;
    /** A writer that was opened for a command, until a lease takes it over. Guarded by the monitor. */
    private @Nullable LogWriter borrowed;

    /** The leases on the folder that the stream has moved from. Their settings count here until they have followed. */
    private volatile List<WriterLease> following = List.of();

    /** The latest writer, which may have closed or failed. */
    private volatile @Nullable LogWriter writer;

    private LocalLog(StreamFolder folder) {
        this.folder = folder;
    }

    /** Returns the stream's writer, if one is open in this JVM. */
    public static @Nullable LogWriter writerOf(StreamFolder folder) {
        LocalLog log = REGISTRY.get(folder.path());
        return log == null ? null : log.currentWriter();
    }

    /** Returns the end of the log as its writer publishes it, if one is open in this JVM. */
    public static @Nullable LogTail tailOf(StreamFolder folder) {
        LogWriter open = writerOf(folder);
        return open == null ? null : open.tail();
    }

    /** Returns whether anything in this JVM writes or administers the stream. */
    public static boolean isInUse(StreamFolder folder) {
        return REGISTRY.containsKey(folder.path());
    }

    /** Runs an operation with no writer in any process. Appends in this JVM are refused meanwhile. */
    public static <T> T withoutWriter(StreamFolder folder, IoSupplier<T> operation) throws IOException {
        return administer(folder, log -> {
            log.closeWriter();
            try (FileLocks.Lock ignored = folder.lockWriter()) {
                return operation.get();
            }
        });
    }

    /**
     * Does some work with the stream's writer. If none is open, one is opened for the purpose: it recovers the stream and
     * applies {@code limits}, without recording them.
     *
     * @throws io.streamlog.StreamLockedException if another process writes the stream
     */
    public static void withWriter(StreamFolder folder, Clock clock, StreamSettings limits, Consumer<LogWriter> work)
            throws IOException {
        administer(folder, log -> {
            log.runWithWriter(new WriterConfig(limits, false, true, clock), work);
            return folder;
        });
    }

    /** Runs an operation during which this JVM replaces no segment of the stream. A rewrite in progress is abandoned. */
    public static <T> T withoutRewrites(StreamFolder folder, IoSupplier<T> operation) throws IOException {
        LocalLog log = retain(folder);
        log.rewritePauses.incrementAndGet();
        try {
            LogWriter current = log.currentWriter();
            if (current != null) {
                // Waits for a switch that has passed its last check.
                current.guard().locked("pause the rewriting of", () -> {});
                current.guard().unlocked("pause the rewriting of", current.rewriter()::finishSwitch);
            }
            return operation.get();
        } finally {
            log.rewritePauses.decrementAndGet();
            log.release();
        }
    }

    /**
     * As {@link #withWriter}, for work that takes long. It holds no lock, so senders share the writer meanwhile, and anyone may
     * close it.
     */
    static <T> T borrowWriter(StreamFolder folder, WriterConfig ifNoneIsOpen, IoFunction<LogWriter, T> work)
            throws IOException {
        LocalLog log = retain(folder);
        try {
            LogWriter writer = administer(folder, same -> same.lend(ifNoneIsOpen));
            try {
                return work.apply(writer);
            } finally {
                log.takeBack(writer);
            }
        } finally {
            log.release();
        }
    }

    static LocalLog retain(StreamFolder folder) {
        synchronized (REGISTRY) {
            LocalLog log = REGISTRY.computeIfAbsent(folder.path(), path -> new LocalLog(folder));
            log.references++;
            return log;
        }
    }

    void release() {
        synchronized (REGISTRY) {
            if (--references == 0) {
                REGISTRY.remove(folder.path());
            }
        }
    }

    void expectLeasesOf(LocalLog previous) {
        following = previous.leases;
    }

    StreamFolder folder() {
        return folder;
    }

    List<WriterLease> leases() {
        return leases;
    }

    @Nullable
    LogWriter currentWriter() {
        LogWriter latest = writer;
        return latest == null || latest.isClosed() ? null : latest;
    }

    /** Returns whether an administrative operation keeps the writer closed. */
    boolean isSuspended() {
        return adminLock.isLocked() && currentWriter() == null;
    }

    boolean areRewritesPaused() {
        return rewritePauses.get() > 0;
    }

    /** Has a lease's settings count from now on, unless they contradict another's. */
    synchronized void join(WriterLease lease) {
        // A lease stays behind if an error interrupted the closing of its store.
        leases.removeIf(other -> other.isClosed() && !other.equals(lease));
        if (!leases.contains(lease)) {
            leases.forEach(other -> other.config().checkAgreesWith(lease.config()));
            leases.add(lease);
        }
    }

    /** Adds a lease, and returns the writer, opening it if need be. Returns null while {@link #isSuspended}. */
    @Nullable
    LogWriter attach(WriterLease lease) throws IOException {
        LogWriter attached;
        synchronized (this) {
            join(lease);
            attached = currentWriter();
            if (attached == null && adminLock.isLocked()) {
                return null;
            }
            if (attached == null) {
                attached = openWriter(mergedConfig());
                // A store whose writer was evicted has left the timer.
                leases.forEach(each -> each.callbacks().startTicking());
            }
            borrowed = null;
            configure(attached);
        }
        WriterCache.INSTANCE.makeRoomFor(attached);
        attached.applyRetention();
        return attached;
    }

    /** Removes a lease, and closes the writer if no other is left. Can be repeated. */
    void detach(WriterLease lease) {
        synchronized (this) {
            if (leases.stream().allMatch(other -> other.equals(lease) || other.isClosed())) {
                if (leases.contains(lease)) {
                    closeWriter();
                }
                leases.clear();
                return;
            }
            leases.remove(lease);
        }
        LogWriter shared = currentWriter();
        if (shared != null) {
            // That store's timer may have been the only one to visit the writer, and what it scheduled may be lost.
            leases.forEach(other -> other.callbacks().startTicking());
            shared.reschedule();
            reconfigure(false);
        }
    }

    /** Applies the leases' present settings, and then retention if they have changed or if asked to. */
    void reconfigure(boolean alwaysApplyRetention) {
        LogWriter current;
        boolean changed;
        synchronized (this) {
            current = leases.isEmpty() ? null : currentWriter();
            changed = current != null && configure(current);
        }
        if (current != null && (changed || alwaysApplyRetention)) {
            current.applyRetention();
        }
    }

    /** Runs a task on the threads of the first store. A writer that has none flushes when it closes. */
    void schedule(Runnable task, long delayNanos) {
        leases.stream()
                .findFirst()
                .ifPresent(lease -> lease.context().scheduler().once(Disk.parentOf(folder.path()), task, delayNanos));
    }

    /** Closes an idle writer of this stream for the {@link WriterCache}. */
    synchronized void evict(LogWriter idle) {
        try {
            idle.evict();
        } finally {
            if (idle.guard().hasFailed()) {
                // Its stores may have left the timer meanwhile, and only a recovery can flush the stream now.
                leases.forEach(each -> each.callbacks().startTicking());
            }
        }
    }

    private static <T> T administer(StreamFolder folder, IoFunction<LocalLog, T> operation) throws IOException {
        LocalLog log = retain(folder);
        try {
            log.adminLock.lock();
            try {
                return operation.apply(log);
            } finally {
                log.adminLock.unlock();
            }
        } finally {
            log.release();
        }
    }

    private synchronized void runWithWriter(WriterConfig ifNoneIsOpen, Consumer<LogWriter> work) throws IOException {
        LogWriter shared = currentWriter();
        if (shared != null) {
            work.accept(shared);
            return;
        }
        LogWriter temporary = openWriter(ifNoneIsOpen);
        try {
            temporary.applyRetention();
            work.accept(temporary);

        } finally {
            closeWriter();
        }
    }

    private synchronized LogWriter lend(WriterConfig ifNoneIsOpen) throws IOException {
        LogWriter shared = currentWriter();
        if (shared != null) {
            return shared;
        }
        LogWriter opened = openWriter(ifNoneIsOpen);
        borrowed = opened;
        return opened;
    }

    private synchronized void takeBack(LogWriter lent) {
        if (lent.equals(borrowed)) {
            borrowed = null;
            lent.close();
        }
    }

    private LogWriter openWriter(WriterConfig config) throws IOException {
        closeWriter();
        LogWriter previous = writer;
        if (previous != null && previous.guard().hasFailed()) {
            HeapHeadroom.require();
        }
        FileLocks.Lock lock = folder.lockWriter();
        LogWriter opened;
        try {
            opened = new LogWriter(this, lock, config, previous);
        } catch (Throwable e) {
            lock.close();
            throw e;
        }
        writer = opened;
        try {
            WriterCache.INSTANCE.add(opened);
            WRITER_OPENED.wake();
        } catch (RuntimeException | Error e) {
            closeWriter();
            throw e;
        }
        return opened;
    }

    private synchronized void closeWriter() {
        LogWriter latest = writer;
        if (latest != null) {
            latest.close();
        }
    }

    private WriterConfig mergedConfig() {
        List<WriterLease> all = Stream.concat(
                        leases.stream(), following.stream().filter(lease -> !lease.isClosed()))
                .toList();
        ConfigOverrides.Merged merged =
                ConfigOverrides.merge(all.stream().map(WriterLease::config).toList());
        return new WriterConfig(
                merged.settings(),
                merged.agesByDefault(),
                all.stream().allMatch(lease -> lease.context().allowsDeletion()),
                leases.get(0).context().clock());
    }

    /** Returns whether the writer's configuration has changed. */
    private boolean configure(LogWriter current) {
        WriterConfig config = mergedConfig();
        if (config.allowsDeletion) {
            leases.get(0).callbacks().settingsApplied(folder, config.settings);
        }
        return current.configure(config);
    }
}
