package io.streamlog.internal.disk.log;

import io.streamlog.DiskFailedException;
import io.streamlog.DiskFullException;
import io.streamlog.StreamFullException;
import io.streamlog.StreamLockedException;
import io.streamlog.StreamLog;
import io.streamlog.StreamLogException;
import io.streamlog.StreamSettings;
import io.streamlog.StreamWriter;
import io.streamlog.WriterMetrics;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamLocator;
import io.streamlog.internal.subscription.Registrations;
import io.streamlog.internal.text.Text;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A store's way to write one stream. A {@link LogWriter} closes when its disk fails, its stream moves or it has long
 * been idle; the slot outlasts it, and opens the next one at an append or on the timer. Thread-safe.
 */
public final class WriterSlot {
    private static final Logger LOG = LoggerFactory.getLogger(WriterSlot.class);
    private static final int OPEN_ATTEMPTS = 5;
    private static final long WARNING_GAP_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final StreamLocator locator;
    private final Registrations registrations;
    private final Owner owner;
    private final ReentrantLock opening = new ReentrantLock();
    private final LongAdder appended = new LongAdder();
    private final LongAdder rejected = new LongAdder();
    private final AtomicBoolean warnedOfNoRoom = new AtomicBoolean();
    private volatile long nextWarningNanos = System.nanoTime();

    private volatile @Nullable LogWriter writer;
    private volatile @Nullable StreamLogException failure;
    private volatile @Nullable StreamLogException lastLoss;
    /** Whether the timer keeps a writer open. */
    private volatile boolean wanted;

    private volatile boolean closed;

    public WriterSlot(StreamLocator locator, Owner.Host host, Registrations registrations) {
        this.locator = locator;
        this.registrations = registrations;
        this.owner = new Owner(host, locator.name(), registrations::pendingOffsets);
    }

    public StreamLog.Statement configure(StreamSettings settings, String origin) {
        opening.lock();
        try {
            LogWriter current = writer;
            if (current != null && !current.isClosed()) {
                current.checkAgreesWith(settings, origin);
            }
            StreamLog.Statement statement = owner.statements().add(settings, origin);
            if (current != null && !current.policy().includes(settings)) {
                applyRetention();
            }
            return statement;
        } finally {
            opening.unlock();
        }
    }

    public StreamWriter newHandle() {
        writer();
        return new WriterHandle(this);
    }

    /** Applies the present settings, and retention under them. A failure shows in the metrics and the log. */
    public void applyRetention() {
        LogWriter current = writer;
        try {
            if (current != null) {
                current.applyOwnersSettings();
            }
        } catch (StreamLogException e) {
            failure = e;
        }
    }

    /** Called four times a second. */
    public void tick() {
        LogWriter current = writer;
        try {
            if (current != null && !current.isClosed()) {
                current.tick();
            } else if (wanted && (current == null || isDueAgain(current))) {
                current = reopen(current == null);
            }
            if (failure != null && current != null && current.hasRoom()) {
                clearFailure();
            }
        } catch (StreamLogException e) {
            failure = e;
        }
    }

    public WriterMetrics metrics() {
        return new WriterMetrics(
                wanted && writer != null && !closed,
                appended.sum(),
                rejected.sum(),
                owner.flushes(),
                owner.flushTime(),
                owner.deletedMessages(),
                failure());
    }

    /** Returns why this stream cannot be written, if it lies in {@code directory} and its disk is failing. */
    public @Nullable String diskFailureIn(Path directory) {
        LogWriter last = writer;
        boolean failing = wanted
                && last != null
                && last.failure() instanceof DiskFailedException
                && directory.equals(last.stream().path().getParent());
        return failing && failure() instanceof DiskFailedException cause ? cause.getMessage() : null;
    }

    public void close() {
        opening.lock();
        try {
            boolean wasOpen = !closed;
            closed = true;
            LogWriter last = writer;
            if (wasOpen && last != null) {
                if (wanted && last.failure() != null) {
                    // Acknowledged messages may be unflushed, and only a recovery can flush them now.
                    last = attach(false);
                }
                if (last != null) {
                    Writers.detach(last, owner);
                }
            }
        } finally {
            wanted = false;
            opening.unlock();
        }
    }

    /** Returns the open writer, opening it if need be. */
    LogWriter writer() {
        LogWriter current = writer;
        while (current == null || current.isClosed() || closed) {
            if (closed) {
                throw new IllegalStateException("The store of stream '" + locator.name() + "' is closed.");
            }
            current = reopen(true);
        }
        return current;
    }

    /** Returns the latest failure that cost messages which had been appended but not flushed. */
    @Nullable
    StreamLogException lastLoss() {
        return lastLoss;
    }

    String stream() {
        return locator.name();
    }

    void countAppended(int messages) {
        appended.add(messages);
        if (failure != null) {
            clearFailure();
        }
    }

    void countRejected(StreamLogException cause) {
        boolean noRoom = cause instanceof DiskFullException || cause instanceof StreamFullException;
        if (noRoom || cause instanceof DiskFailedException) {
            rejected.increment();
        }
        // A stream at its capacity fills and drains many times a second.
        long now = System.nanoTime();
        if (noRoom && now - nextWarningNanos >= 0 && warnedOfNoRoom.compareAndSet(false, true)) {
            nextWarningNanos = now + WARNING_GAP_NANOS;
            LOG.warn("{}", cause.getMessage());
        }
        failure = cause;
    }

    private void clearFailure() {
        failure = null;
        if (warnedOfNoRoom.compareAndSet(true, false)) {
            LOG.info("Stream '{}' has room again.", locator.name());
        }
    }

    private @Nullable StreamLogException failure() {
        LogWriter last = writer;
        return failure != null || last == null || !wanted ? failure : last.failure();
    }

    private boolean isDueAgain(LogWriter last) {
        return owner.host().clock().millis() > last.dormantUntil() && !Writers.isBusy(last.stream());
    }

    private @Nullable LogWriter reopen(boolean create) {
        opening.lock();
        try {
            LogWriter current = writer;
            if (closed || (current != null && !current.isClosed())) {
                return current;
            }
            LogWriter opened = attach(create);
            wanted = opened != null;
            failure = opened == null ? null : failure;
            return opened;
        } catch (DiskFailedException | DiskFullException e) {
            wanted = true;
            failure = e;
            throw e;
        } catch (StreamLockedException | IllegalArgumentException e) {
            wanted = false;
            throw e;
        } finally {
            opening.unlock();
        }
    }

    private @Nullable LogWriter attach(boolean create) {
        try {
            for (int attempt = 1; ; attempt++) {
                StreamFolder folder = create ? locator.findOrCreate() : locator.find();
                try {
                    return folder == null ? null : adopt(Writers.attach(folder, owner));
                } catch (NoSuchFileException e) {
                    if (attempt == OPEN_ATTEMPTS) {
                        throw StreamLocator.explainMissing(folder, e);
                    }
                }
            }
        } catch (IOException e) {
            throw locator.failure("write", e);
        }
    }

    private LogWriter adopt(LogWriter opened) {
        LogWriter failed = writer;
        if (failed != null && failed.failure() != null) {
            if (opened.nextOffset() < failed.nextOffset()) {
                lastLoss = failed.failure();
                LOG.error(
                        "Stream '{}' can be written again, but the disk lost {}, which had not been flushed. They are"
                                + " given out again.",
                        locator.name(),
                        Text.offsets(opened.nextOffset(), failed.nextOffset()));
            } else {
                LOG.info("Stream '{}' can be written again, at offset {}.", locator.name(), opened.nextOffset());
            }
        }
        // Before the first append, which a pending consumer that starts at the end must receive.
        registrations.retry();
        writer = opened;
        return opened;
    }
}
