package io.streamlog.internal.disk.offsets;

import io.streamlog.Io;
import io.streamlog.StreamLogException;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.IoSupplier;
import io.streamlog.internal.disk.fs.NoDescriptorsException;
import io.streamlog.internal.disk.state.HeldPosition;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamLocator;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.engine.OffsetLease;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Holds a consumer name by a file lock, commits to its position file, and takes both along when the stream moves. */
public final class DiskOffsetLease implements OffsetLease {
    private static final Logger LOG = LoggerFactory.getLogger(DiskOffsetLease.class);

    private final StreamLocator locator;
    private final String consumer;
    private final String who;
    private final Io io;
    private final LogPosition start;
    private final byte[] startMetadata;
    private final Set<DiskOffsetLease> open;

    /** Lets a move keep the position still. */
    private final ReentrantLock lock = new ReentrantLock();

    /** Null once the lease is lost or closed. */
    private volatile @Nullable HeldPosition held;

    private volatile boolean unflushed;

    /** Whether the log says that the position is deferred. Guarded by the lock. */
    private boolean warnedOfFullDisk;

    /** Lets a delivery, which leaves the position as it is, do without the lock. */
    private LogPosition committed;

    /** Spares each delivery a comparison of two paths. */
    private @Nullable StreamFolder foundUnmoved;

    DiskOffsetLease(
            StreamLocator locator, String consumer, String who, Io io, HeldPosition held, Set<DiskOffsetLease> open) {
        this.locator = locator;
        this.consumer = consumer;
        this.who = who;
        this.io = io;
        this.start = held.position();
        this.startMetadata = held.metadata();
        this.committed = start;
        this.held = held;
        this.open = open;
    }

    /**
     * Runs the final switch of a move while these leases on its stream commit nothing, and then has them follow. A position
     * committed after it was copied would be lost if the process died before following.
     */
    public static <T> T pauseDuring(Set<DiskOffsetLease> leases, String stream, IoSupplier<T> switchOver)
            throws IOException {
        List<DiskOffsetLease> paused = leases.stream()
                .filter(lease -> lease.locator.name().equals(stream))
                .toList();
        int locked = 0;
        try {
            for (; locked < paused.size(); locked++) {
                paused.get(locked).lock.lock();
            }
            try {
                return switchOver.get();
            } finally {
                paused.forEach(DiskOffsetLease::followOrWarn);
            }
        } finally {
            while (locked > 0) {
                paused.get(--locked).lock.unlock();
            }
        }
    }

    @Override
    public LogPosition start() {
        return start;
    }

    @Override
    public byte[] startMetadata() {
        return startMetadata;
    }

    @Override
    public void commit(LogPosition position, byte[] metadata) {
        HeldPosition last = held;
        if (last == null || (position.equals(committed) && Arrays.equals(metadata, last.metadata()))) {
            return;
        }
        lock.lock();
        try {
            HeldPosition current = held;
            if (current != null) {
                current.store(position, metadata);
                committed = position;
                if (!unflushed) {
                    unflushed = true;
                }
            }
        } catch (IOException e) {
            throw locator.failure("store a position in", e);
        } finally {
            lock.unlock();
        }
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // Only a shortcut.
    public boolean isValid() {
        HeldPosition current = held;
        StreamFolder found = locator.lastFound();
        if (current != null && (found == null || found != foundUnmoved)) {
            if (current.stream().equals(found)) {
                foundUnmoved = found;
            } else {
                // A reader can find the stream's new folder before the timer does, and there the name is free for
                // anyone.
                follow();
            }
        }
        return held != null;
    }

    @Override
    public void renew() {
        // The timer must not wait for a move, which has the lease follow by itself.
        if (lock.tryLock()) {
            try {
                follow();
            } finally {
                lock.unlock();
            }
        }
    }

    /** A position that falls back in a power cut only repeats messages, so a failure here stops nothing. */
    @Override
    public void flush() {
        HeldPosition current = held;
        if (current == null || !(unflushed || current.isDeferred())) {
            return;
        }
        unflushed = false;
        try {
            if (!current.isDeferred() || storeDeferred(current)) {
                Disk.force(current.file());
            }
        } catch (NoSuchFileException e) {
            // The stream has moved, and the position is about to follow.
        } catch (NoDescriptorsException e) {
            // The timer tries again.
            unflushed = true;
        } catch (IOException e) {
            LOG.warn("{} cannot flush its position; after a power cut it may repeat messages: {}", who, e.toString());
        } catch (RuntimeException | Error e) {
            unflushed = true;
            throw e;
        }
    }

    @Override
    public void close() {
        lock.lock();
        try {
            followOrWarn();
            flush();
            HeldPosition current = held;
            if (current != null && current.isDeferred()) {
                LOG.warn(
                        "{} stops at offset {}, which the full disk cannot store. It repeats messages when it next starts.",
                        who,
                        current.position().offset());
            }
        } finally {
            HeldPosition last = held;
            held = null;
            lock.unlock();
            open.remove(this);
            if (last != null) {
                last.close();
            }
        }
    }

    /** Returns whether the disk had room. The timer does not wait for a move. */
    private boolean storeDeferred(HeldPosition current) throws IOException {
        if (!lock.tryLock()) {
            return false;
        }
        try {
            if (!current.equals(held)) {
                return false;
            }
            boolean stored = current.storeDeferred();
            if (stored && warnedOfFullDisk) {
                LOG.info("{} stores its position again.", who);
            } else if (!stored && !warnedOfFullDisk) {
                LOG.warn(
                        "{} cannot store its position, because the disk of {} is full. It goes on delivering, and a restart"
                                + " would repeat those messages. Free or grow the disk, or trim a stream.",
                        who,
                        current.file());
            }
            warnedOfFullDisk = !stored;
            return stored;
        } finally {
            lock.unlock();
        }
    }

    private void followOrWarn() {
        try {
            follow();
        } catch (StreamLogException e) {
            LOG.warn("{} may repeat messages when it next starts: {}", who, e.getMessage());
        }
    }

    /** Takes the position along if the stream has moved. The lease is lost if another has taken the name there. */
    private void follow() {
        lock.lock();
        try {
            HeldPosition old = held;
            if (old != null && isSuperseded(old)) {
                StreamFolder stream = locator.find();
                held = stream == null ? null : old.tryHoldIn(stream, consumer, io);
                old.close();
            }
        } catch (IOException e) {
            throw locator.failure("store a position in", e);
        } finally {
            lock.unlock();
        }
    }

    /** A move that was interrupted, or that Windows refused to finish, leaves the lock file in place. Readers notice that. */
    private boolean isSuperseded(HeldPosition position) throws IOException {
        StreamFolder stream = position.stream();
        return !position.isInPlace() || (!stream.equals(locator.lastFound()) && stream.hasMoved());
    }
}
