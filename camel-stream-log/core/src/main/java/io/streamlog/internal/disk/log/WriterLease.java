package io.streamlog.internal.disk.log;

import io.streamlog.DiskFailedException;
import io.streamlog.DiskFullException;
import io.streamlog.Message;
import io.streamlog.OnFull;
import io.streamlog.SendResult;
import io.streamlog.StreamLockedException;
import io.streamlog.StreamLogException;
import io.streamlog.StreamSettings;
import io.streamlog.WriterMetrics;
import io.streamlog.internal.disk.fs.DiskErrors;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamLocator;
import io.streamlog.internal.engine.Appender;
import io.streamlog.internal.engine.ConfigOverrides;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.engine.StoreContext;
import io.streamlog.internal.engine.WriterStats;
import io.streamlog.internal.text.Text;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One store's reference to the {@link LocalLog} of a stream. A {@link LogWriter} closes when it fails, when its stream
 * moves, and when it is evicted; the lease then finds the stream again, at the next append or on the timer. Thread-safe.
 */
public final class WriterLease implements Appender {
    private static final Logger LOG = LoggerFactory.getLogger(WriterLease.class);

    private final StreamLocator locator;
    private final ConfigOverrides config;
    private final StoreContext context;
    private final Callbacks callbacks;
    private final WriterStats stats;

    /** Guards attaching and detaching. */
    private final ReentrantLock lock = new ReentrantLock();

    private volatile @Nullable LocalLog local;

    /** The writer that this store last used, which may have closed. */
    private volatile @Nullable LogWriter writer;

    private volatile @Nullable StreamLogException lastLoss;

    /** Whether this store is the stream's writer, or wants to be as soon as the disk allows. */
    private volatile boolean keepOpen;

    /** Whether {@link #open} was called, so that the end of a short use leaves the writer open. */
    private volatile boolean permanent;

    /** Those who make a short use of the writer. Guarded by the lock. */
    private final Set<Object> users = new HashSet<>();

    private volatile boolean closed;

    /** What a lease needs from the layers above it. */
    public interface Callbacks {
        /** Has {@link #tick} called for as long as the lease {@link #needsTicks}. */
        void startTicking();

        /** Called before the first append to each new writer. */
        void writerOpened();

        /** Returns the offsets of the named consumers whose first position is not stored yet. */
        Map<String, Long> pendingConsumers();

        void settingsApplied(StreamFolder stream, StreamSettings settings);

        /** Called when the stream has moved away from this folder or has been deleted. */
        void streamGone(StreamFolder stream);
    }

    public WriterLease(StreamLocator locator, ConfigOverrides config, StoreContext context, Callbacks callbacks) {
        this.locator = locator;
        this.config = config;
        this.context = context;
        this.callbacks = callbacks;
        this.stats = new WriterStats(locator.name());
    }

    @Override
    public void open() {
        if (permanent) {
            writer();
            return;
        }
        lock.lock();
        try {
            writer();
        } finally {
            permanent = keepOpen;
            lock.unlock();
        }
    }

    @Override
    public boolean isOpened() {
        return permanent && !closed;
    }

    @Override
    public void retain(Object user) {
        lock.lock();
        try {
            users.add(user);
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void release(Object user) {
        lock.lock();
        try {
            users.remove(user);
            if (users.isEmpty() && !permanent) {
                keepOpen = false;
                writer = null;
                stats.clearFailure();
                detach();
            }
        } finally {
            lock.unlock();
        }
    }

    @Override
    public Append newAppend(List<Message> messages, List<SendResult> results) {
        return new DiskAppend(this, messages, false, null, results);
    }

    @Override
    public Append newBatch(List<Message> messages, @Nullable String dedupId, List<SendResult> results) {
        return new DiskAppend(this, messages, true, dedupId, results);
    }

    @Override
    public @Nullable StreamLogException tryFlush() {
        LogWriter current = writer();
        if (current == null) {
            return suspended();
        }
        current.flush();
        return null;
    }

    @Override
    public @Nullable StreamLogException lastLoss() {
        return lastLoss;
    }

    @Override
    public StreamSettings settings() {
        LogWriter current = writer;
        return current == null || current.isClosed() ? config.settings() : current.config().settings;
    }

    @Override
    public List<ConfigOverrides> sharedConfigs() {
        LocalLog current = local;
        return current == null
                ? List.of()
                : current.leases().stream().map(WriterLease::config).toList();
    }

    @Override
    public void reconfigure() {
        reconfigure(false);
        LogWriter last = writer;
        if (last != null && isEvicted(last)) {
            // Retention may fall due sooner under the new settings.
            last.endEviction();
            callbacks.startTicking();
        }
    }

    @Override
    public void applyRetention() {
        reconfigure(true);
    }

    @Override
    public WriterStats stats() {
        return stats;
    }

    @Override
    public WriterMetrics metrics() {
        return stats.toMetrics(keepOpen && writer != null && !closed, failure());
    }

    @Override
    public @Nullable String warning() {
        LogWriter current = writer;
        return current == null || current.isClosed() ? null : current.clockWarning();
    }

    @Override
    public void close() {
        closed = true;
        LogWriter toFlush = null;
        lock.lock();
        try {
            LogWriter last = keepOpen ? writer : null;
            if (last != null && last.guard().hasFailed()) {
                recoverBeforeClosing(last);
            } else {
                toFlush = last;
            }
        } finally {
            try {
                keepOpen = false;
                detach();
            } finally {
                lock.unlock();
            }
        }
        // Detaching has flushed, unless another store keeps the writer open or another thread was closing it.
        if (toFlush != null) {
            toFlush.flush();
        }
    }

    /** Called four times a second. Waits for no administrative operation. */
    public void tick() {
        LogWriter current = writer;
        try {
            if (current != null && !current.isClosed()) {
                current.tick();
            } else if (keepOpen && lock.tryLock()) {
                try {
                    current = tickWithoutWriter();
                } finally {
                    lock.unlock();
                }
            }
            if (stats.failure() != null && current != null && current.appender().hasRoom()) {
                stats.clearFailure();
            }
        } catch (StreamLogException e) {
            stats.setFailure(e);
        }
    }

    public boolean needsTicks() {
        LogWriter last = writer;
        return keepOpen && (last == null || !isEvicted(last) || hasSharedWriter());
    }

    /** Returns when an evicted writer must be opened again for retention's sake, or {@link Long#MAX_VALUE}. */
    public long retentionDueMillis() {
        LogWriter last = writer;
        return keepOpen && last != null && isEvicted(last) ? last.evictedUntilMillis() : Long.MAX_VALUE;
    }

    /** Returns why this stream cannot be written, if it lies in {@code directory} and its disk is failing. */
    public @Nullable String diskFailureIn(Path directory) {
        LogWriter last = writer;
        boolean failing = keepOpen
                && last != null
                && last.guard().failure() instanceof DiskFailedException
                && directory.equals(last.owner().folder().path().getParent());
        return failing && failure() instanceof DiskFailedException cause && !DiskErrors.isOutOfDescriptors(cause)
                ? cause.getMessage()
                : null;
    }

    ConfigOverrides config() {
        return config;
    }

    StoreContext context() {
        return context;
    }

    Callbacks callbacks() {
        return callbacks;
    }

    boolean isClosed() {
        return closed;
    }

    /** Acknowledged messages may be unflushed, and only a recovery can flush them now. */
    private void recoverBeforeClosing(LogWriter failed) {
        try {
            StreamLogException lossBefore = lastLoss;
            if (attach(false) == null && isSuspended()) {
                throw Objects.requireNonNull(failed.guard().failure());
            }
            StreamLogException loss = lastLoss;
            if (loss != null && !loss.equals(lossBefore)) {
                throw new DiskFailedException(
                        "Messages appended to stream '" + locator.name() + "' since the last flush may be lost. "
                                + loss.getMessage(),
                        loss);
            }
        } catch (StreamLockedException recoveredByItsNewWriter) {
            LOG.debug("Stream '{}' has passed to another process.", locator.name());
        }
    }

    StreamLockedException suspended() {
        return new StreamLockedException(
                "Stream '" + locator.name()
                        + "' is being repaired, moved or deleted, and takes sends again afterwards.",
                null);
    }

    private boolean hasSharedWriter() {
        LocalLog current = local;
        return current != null && current.currentWriter() != null;
    }

    private boolean isSuspended() {
        LocalLog current = local;
        return current != null && current.isSuspended();
    }

    /** After a failure of the disk it no longer counts as evicted, since only opening it can show that the failure is over. */
    private boolean isEvicted(LogWriter last) {
        StreamLogException latest = stats.failure();
        if (latest instanceof DiskFailedException || latest instanceof DiskFullException) {
            return false;
        }
        return last.evictedUntilMillis() != Long.MIN_VALUE && context.clock().millis() <= last.evictedUntilMillis();
    }

    private @Nullable StreamLogException failure() {
        LogWriter last = writer;
        StreamLogException latest = stats.failure();
        return latest != null || last == null || !keepOpen
                ? latest
                : last.guard().failure();
    }

    private void reconfigure(boolean alwaysApplyRetention) {
        // Under the lock, so that a writer that is being opened cannot miss the change.
        lock.lock();
        try {
            LocalLog current = local;
            if (current != null) {
                current.reconfigure(alwaysApplyRetention);
            }
        } catch (StreamLogException e) {
            stats.setFailure(e);
        } finally {
            lock.unlock();
        }
    }

    /** Returns the open writer, opening it if need be; or null while an administrative operation keeps it closed. */
    @Nullable
    LogWriter writer() {
        LogWriter current = writer;
        if (current != null && !current.isClosed() && !closed) {
            return current;
        }
        lock.lock();
        try {
            if (closed) {
                throw new IllegalStateException("The store of stream '" + locator.name() + "' is closed.");
            }
            return reopen(true);
        } finally {
            lock.unlock();
        }
    }

    private @Nullable LogWriter tickWithoutWriter() {
        LogWriter last = writer;
        LocalLog current = local;
        if (last != null && isEvicted(last) && !hasSharedWriter()) {
            // Settings that bind other stores stay attached, so that a limit of theirs cannot start deleting.
            if (current != null
                    && current.leases().size() <= 1
                    && config.settings().equals(context.defaults())
                    && config.settings().onLimit() == OnFull.DROP_OLDEST) {
                detach();
            }
            return null;
        }
        // A stream that was deleted is created again only by an append.
        return closed || !keepOpen ? null : reopen(last == null);
    }

    private @Nullable LogWriter reopen(boolean create) {
        LogWriter current = writer;
        if ((current != null && !current.isClosed()) || isSuspended()) {
            return current == null || current.isClosed() ? null : current;
        }
        try {
            LogWriter opened = attach(create);
            keepOpen = opened != null || local != null;
            if (!keepOpen) {
                stats.clearFailure();
            }
            return opened;
        } catch (DiskFailedException | DiskFullException e) {
            keepOpen = true;
            stats.setFailure(e);
            throw e;
        } catch (IllegalArgumentException e) {
            keepOpen = false;
            throw e;
        } finally {
            if (keepOpen) {
                callbacks.startTicking();
            } else {
                detach();
            }
        }
    }

    /** Returns null, detached, if the stream does not exist; and null, attached, while it is suspended. */
    private @Nullable LogWriter attach(boolean create) {
        return locator.withFolder("write", create, folder -> {
                    LocalLog previous = local;
                    if (previous != null
                            && (folder == null
                                    || !folder.path().equals(previous.folder().path()))) {
                        callbacks.streamGone(previous.folder());
                        follow(previous, folder);
                    } else if (previous == null && folder != null) {
                        local = LocalLog.retain(folder);
                    }
                    LocalLog current = local;
                    LogWriter opened = current == null ? null : current.attach(this);
                    if (opened != null) {
                        adopt(opened);
                    }
                    return Optional.ofNullable(opened);
                })
                .orElse(null);
    }

    /** Joins the new folder before it leaves the old, so that this store's settings count in one of them at all times. */
    private void follow(LocalLog previous, @Nullable StreamFolder folder) {
        LocalLog next = folder == null ? null : LocalLog.retain(folder);
        try {
            if (next != null) {
                next.join(this);
                next.expectLeasesOf(previous);
            }
            detach();
        } catch (Throwable e) {
            if (next != null) {
                try {
                    next.detach(this);
                } finally {
                    next.release();
                }
            }
            throw e;
        }
        local = next;
    }

    private void adopt(LogWriter opened) {
        LogWriter previous = writer;
        if (previous != null && previous.guard().hasFailed()) {
            // By epochs and not by the present end, since others may have appended past the old end meanwhile.
            LogPosition end = previous.tail().end();
            long survived = opened.tail().stateAtOpen().translate(end).offset();
            if (survived < end.offset()) {
                lastLoss = previous.guard().failure();
                LOG.error(
                        "Stream '{}' can be written again, but the disk lost {}, which had not been flushed. Those"
                                + " offsets are reused.",
                        locator.name(),
                        Text.offsets(survived, end.offset()));
            } else if (opened.couldNotReflushAfter(previous)) {
                lastLoss = previous.guard().failure();
                LOG.error(
                        "Stream '{}' failed to flush, and its disk is too full to write those messages again. The last"
                                + " ones before offset {} may be lost, and would then be reported as damage.",
                        locator.name(),
                        end.offset());
            } else {
                LOG.info(
                        "Stream '{}' can be written again, at offset {}.",
                        locator.name(),
                        opened.tail().nextOffset());
            }
        }
        callbacks.writerOpened();
        // A writer that senders can see must be on the timer.
        keepOpen = true;
        callbacks.startTicking();
        writer = opened;
    }

    /** Keeps the reference after an unexpected error, so that a second call can finish the job. */
    private void detach() {
        LocalLog current = local;
        if (current == null) {
            return;
        }
        StreamLogException failed = null;
        try {
            current.detach(this);
        } catch (StreamLogException lastFlush) {
            failed = lastFlush;
        }
        local = null;
        current.release();
        if (failed != null) {
            throw failed;
        }
    }
}
