package io.streamlog.internal.disk.log;

import io.streamlog.StreamLogException;
import io.streamlog.internal.disk.dedup.DedupWindow;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.FileLocks;
import io.streamlog.internal.disk.fs.IoRunnable;
import io.streamlog.internal.disk.segment.ActiveSegment;
import io.streamlog.internal.disk.state.StateFile;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one writer of a stream, from taking its file lock to releasing it. It puts the parts together, and runs their periodic
 * work. {@link LogAppender} is its append path, and {@link WriterGuard} has its append lock and handles its failures.
 * Thread-safe.
 */
public final class LogWriter {
    private static final Logger LOG = LoggerFactory.getLogger(LogWriter.class);
    private static final int TICKS_BETWEEN_DELETION_CHECKS = 2;
    private static final int TICKS_BETWEEN_IDLE_FILE_CHECKS = 20;
    private static final int TICKS_UNTIL_IDLE = 2;
    private static final int TICKS_UNTIL_SEGMENT_CLOSES = 240;
    private static final long EVICTED_CONSUMED_CHECK_MILLIS = 60_000;

    private final LocalLog owner;
    private final StreamFolder stream;
    private final Object device;
    private final Object disk;
    private final FileLocks.Lock fileLock;
    private final StateFile state;
    private final LogTail tail;
    private final Flusher flusher;
    private final LogSegments segments;
    private final RetentionEnforcer retention;
    private final LogAppender appender;
    private final SegmentRewriter rewriter;
    private final DedupWindow dedup;
    private final ClockSkewWarning clockSkew;
    private final boolean skippedReflush;
    private final WriterGuard guard;
    private final AtomicBoolean flushScheduled = new AtomicBoolean();
    private volatile WriterConfig config;
    private volatile long lastTimestamp;
    private volatile int segmentDescriptors;
    private volatile long openedNanos = System.nanoTime();
    private volatile long evictedUntilMillis = Long.MIN_VALUE;

    private boolean released;
    private int idleTicks;
    private int ticks;

    /** Recovers the stream, after this JVM's last writer if any. The file lock passes to the writer if this returns. */
    LogWriter(LocalLog owner, FileLocks.Lock fileLock, WriterConfig config, @Nullable LogWriter previous)
            throws IOException {
        this.owner = owner;
        this.stream = owner.folder();
        this.guard = new WriterGuard(stream, this::closeCleanly, this::release);
        this.device = deviceOf(stream.path());
        // The device tells apart disks that are mounted on streams' own folders.
        this.disk = List.of(Disk.parentOf(stream.path()), device);
        this.fileLock = fileLock;
        this.config = config;
        this.clockSkew = new ClockSkewWarning(stream);
        this.state = new StateFile(stream);
        String movedTo = state.state().movedTo();
        if (!movedTo.isEmpty() && Disk.exists(Path.of(movedTo))) {
            throw new NoSuchFileException(stream.path().toString());
        }
        this.dedup = new DedupWindow(stream, state.state(), config.forDedup(state.state()));
        LogRecovery recovered = new LogRecovery(stream, state);
        this.skippedReflush = recovered.skippedReflush();
        // A resend of what may not be on the disk is better stored twice than not at all.
        long durableEnd = previous != null && couldNotReflushAfter(previous)
                ? Math.min(previous.flusher.flushedOffset(), state.latest().flushedOffset())
                : state.latest().flushedOffset();
        dedup.onRecovered(state.latest(), durableEnd);
        this.tail = new LogTail(stream, state.latest(), recovered.firstOffset());
        this.lastTimestamp = state.latest().lastTimestamp();
        this.flusher = new Flusher(
                stream,
                state,
                tail,
                () -> lastTimestamp,
                nanos -> owner.leases().forEach(lease -> lease.stats().countFlush(nanos)));
        SegmentPreallocator preallocator =
                new SegmentPreallocator(stream, state.latest(), this::config, task -> owner.schedule(task, 0));
        this.segments = new LogSegments(stream, recovered, tail, flusher, preallocator, dedup);
        this.retention = new RetentionEnforcer(this, segments, tail, state, flusher);
        this.appender = new LogAppender(this, state, flusher, segments, retention, dedup);
        this.rewriter = new SegmentRewriter(this, state, segments, retention);
    }

    /** Seals the active segment and flushes, after which every segment may be deleted. */
    public void sealAndFlush() {
        guard.locked("flush", segments::seal);
        guard.unlocked("flush", flusher::checkpoint);
    }

    public void noticeDeletions() {
        guard.locked("trim", retention::noticeDeletions);
    }

    /** Returns the segments, or null if the writer has closed. */
    public @Nullable SegmentList segments() {
        AtomicReference<@Nullable SegmentList> list = new AtomicReference<>();
        guard.locked("describe", () -> {
            retention.noticeDeletions();
            list.set(segments.list());
        });
        return list.get();
    }

    /** Flushes, and records the flushed offset. A failure closes the writer, and is logged rather than thrown. */
    public void checkpoint() {
        flushScheduled.set(false);
        checkpointEarly();
    }

    /** As {@link #checkpoint}, but leaves the scheduled one to come. */
    void checkpointEarly() {
        quietly(() -> guard.unlocked("flush", flusher::checkpoint));
    }

    LocalLog owner() {
        return owner;
    }

    WriterGuard guard() {
        return guard;
    }

    LogTail tail() {
        return tail;
    }

    LogAppender appender() {
        return appender;
    }

    SegmentRewriter rewriter() {
        return rewriter;
    }

    long lastTimestamp() {
        return lastTimestamp;
    }

    WriterConfig config() {
        return config;
    }

    boolean isClosed() {
        return guard.isClosed();
    }

    /** Returns whether messages that an earlier writer failed to flush are readable now, but may not be on the disk. */
    boolean couldNotReflushAfter(LogWriter earlier) {
        return skippedReflush && earlier.flusher.wasFailedByDisk();
    }

    /** Returns a key that is equal for writers which hang together, if their disk does. */
    Object disk() {
        return disk;
    }

    /** Returns a key that is equal for writers which share their free space. */
    Object device() {
        return device;
    }

    /** Reads without the locks, which is exact enough to choose among idle writers. */
    boolean isIdlerThan(@Nullable LogWriter other) {
        return other == null
                || (idleTicks != other.idleTicks ? idleTicks > other.idleTicks : openedNanos - other.openedNanos < 0);
    }

    int segmentDescriptors() {
        return segmentDescriptors;
    }

    /** Called only by the {@link WriterCache}. */
    void setSegmentDescriptors(int descriptors) {
        segmentDescriptors = descriptors;
    }

    /** Returns until when retention and rewriting can do without an evicted writer; {@link Long#MIN_VALUE} for any other. */
    long evictedUntilMillis() {
        return guard.hasFailed() ? Long.MIN_VALUE : evictedUntilMillis;
    }

    void flush() {
        try {
            flusher.flushUpTo(tail.nextOffset());
        } catch (Throwable e) {
            throw guard.failFlush(e);
        }
    }

    /** Called four times a second. */
    void tick() {
        AtomicBoolean retentionIsDue = new AtomicBoolean();
        AtomicReference<@Nullable IoRunnable> dedupCommit = new AtomicReference<>();
        guard.locked("maintain", () -> {
            idleTicks++;
            if (idleTicks <= TICKS_UNTIL_IDLE || idleTicks % TICKS_BETWEEN_IDLE_FILE_CHECKS == 0) {
                checkFilesAreInPlace();
            }
            if (++ticks % TICKS_BETWEEN_DELETION_CHECKS == 0) {
                retention.noticeDeletions();
            }
            segments.preallocator().closeDeferredSoon();
            if (idleTicks == TICKS_UNTIL_IDLE) {
                segments.preallocator().releaseAll();
            } else if (idleTicks == TICKS_UNTIL_SEGMENT_CLOSES) {
                closeSegmentLocked();
            }
            retentionIsDue.set(retention.isDue());
            dedupCommit.set(dedup.tick(tail.nextOffset()));
            if (dedupCommit.get() != null) {
                checkFilesAreInPlace();
            }
        });
        IoRunnable commit = dedupCommit.get();
        if (commit != null) {
            guard.unlocked("record the ids of", commit);
        }
        if (retentionIsDue.get()) {
            applyRetention();
        }
        if (state.state().flushedOffset() < tail.nextOffset() || state.hasDeferredChange()) {
            // In case an error ended the scheduled flush before it began, or the state found no room.
            scheduleFlush();
        }
        clockSkew.check(lastTimestamp, config.clock.millis());
        WriterCache.INSTANCE.tick();
        rewriter.tick();
    }

    /** Returns whether the settings have changed. */
    boolean configure(WriterConfig changed) {
        WriterConfig before = config;
        dedup.configure(changed.forDedup(state.latest()));
        config = changed;
        if (changed.syncIntervalNanos < before.syncIntervalNanos) {
            flushScheduled.set(false);
            scheduleFlush();
        }
        if (changed.allowsDeletion && !changed.recorded.equals(state.latest().recorded())) {
            guard.unlocked(
                    "apply the settings of", () -> state.changeOrDefer(old -> old.withRecorded(changed.recorded)));
        }
        clockSkew.check(lastTimestamp, config.clock.millis());
        return !changed.settings.equals(before.settings) || changed.allowsDeletion != before.allowsDeletion;
    }

    void applyRetention() {
        guard.unlocked("trim", () -> retention.enforce(false));
    }

    /** Schedules again what may have been lost with the threads of a store that has closed. */
    void reschedule() {
        guard.locked("maintain", segments.preallocator()::resetTasks);
        rewriter.resetTask();
        flushScheduled.set(false);
        scheduleFlush();
    }

    /** Returns what is wrong if the stream's last timestamp lies in the future, or else null. */
    @Nullable
    String clockWarning() {
        return clockSkew.describe(lastTimestamp, config.clock.millis());
    }

    /** Closes the active segment's files until the next append. The caller must not fail for this stream. */
    void closeSegment() {
        quietly(() -> guard.locked("close a segment of", this::closeSegmentLocked));
    }

    /** Closes an idle writer to free its descriptor. The caller must not fail for this stream. */
    void evict() {
        quietly(() -> guard.locked("close", () -> {
            long consumedCheck = config.settings.deleteConsumed()
                    ? config.clock.millis() + EVICTED_CONSUMED_CHECK_MILLIS
                    : Long.MAX_VALUE;
            evictedUntilMillis =
                    Math.min(Math.min(retention.ageDeadline(), consumedCheck), rewriter.deadlineAfterEviction());
            close();
        }));
    }

    void endEviction() {
        evictedUntilMillis = Long.MIN_VALUE;
    }

    /** Flushes and closes, leaving the active segment for the next writer to continue. See {@link WriterGuard#close}. */
    void close() {
        guard.close();
    }

    private static void quietly(Runnable work) {
        try {
            work.run();
        } catch (StreamLogException alreadyLogged) {
            LOG.debug("Background work of a writer failed.", alreadyLogged);
        }
    }

    /** Called under the append lock. Returns false if the append is left to a new writer. */
    boolean beginAppend() {
        if (isClosed() || (idleTicks > TICKS_UNTIL_IDLE && !isStillInPlace())) {
            return false;
        }
        idleTicks = 0;
        return true;
    }

    /** Called under the append lock, before the records are published. */
    void noteWritten(long timestamp) {
        if (segmentDescriptors != segments.descriptors()) {
            WriterCache.INSTANCE.countSegment(this, segments.descriptors());
            openedNanos = System.nanoTime();
        }
        if (timestamp != lastTimestamp) {
            lastTimestamp = timestamp;
        }
    }

    /** Called once the append lock is released. */
    void afterAppend() {
        try {
            tail.listeners().wake();
            scheduleFlush();
        } catch (RuntimeException | Error e) {
            throw guard.failAppend(e);
        }
    }

    private static Object deviceOf(Path folder) throws IOException {
        return folder.getFileSystem().supportedFileAttributeViews().contains("unix")
                ? Files.getAttribute(folder, "unix:dev")
                : String.valueOf(folder.getRoot());
    }

    /** The timer seldom checks an idle writer's files. If they are gone, the append is left to a new writer. */
    private boolean isStillInPlace() {
        try {
            checkFilesAreInPlace();
        } catch (IOException e) {
            guard.abortAppend(e);
        }
        return !isClosed();
    }

    /** Appends to a deleted or unmounted file succeed, so only this check reveals that they are being lost. */
    void checkFilesAreInPlace() throws IOException {
        if (!fileLock.isInPlace()) {
            throw new NoSuchFileException(stream.lockFile().toString());
        }
        ActiveSegment active = segments.active();
        if (active != null && !active.folder().hasData()) {
            // Recording its offsets as flushed keeps them from being reused, and makes readers report them.
            state.advance(tail.nextOffset(), lastTimestamp);
            throw new NoSuchFileException(active.folder().dataFile().toString());
        }
    }

    private void closeSegmentLocked() throws IOException {
        segments.closeFiles();
        WriterCache.INSTANCE.countSegment(this, 0);
    }

    /** The flush starts after half the interval, which leaves it the other half to finish. */
    private void scheduleFlush() {
        if (!flushScheduled.get() && !isClosed() && flushScheduled.compareAndSet(false, true)) {
            try {
                owner.schedule(this::checkpoint, config.syncIntervalNanos / 2);
            } catch (RuntimeException | Error e) {
                flushScheduled.set(false);
                throw e;
            }
        }
    }

    private void closeCleanly() throws IOException {
        flusher.checkpoint();
        flusher.stop(null);
        dedup.close(tail.nextOffset(), evictedUntilMillis != Long.MIN_VALUE);
        segments.pause();
        segments.cleanup().tryFinish();
        // A full disk may have refused the checkpoint and the summary. With the old flushed offset, the
        // summary of an earlier pause would be trusted, and the stream would end there.
        state.changeOrDefer(
                before -> before.withFlushed(tail.nextOffset(), lastTimestamp).withWriter(""));
    }

    /** Every step can be repeated. Nothing may touch the stream's files once the file lock is free. */
    private void release() {
        if (released) {
            return;
        }
        try {
            dedup.release();
            flusher.stop(guard.failureCause());
            state.close();
            rewriter.stop();
            segments.abandon();
        } catch (IOException | RuntimeException e) {
            LOG.debug("Cannot release the files of stream '{}'; recovery removes what is left.", stream.name(), e);
        } finally {
            try {
                fileLock.close();
            } finally {
                tail.close();
            }
        }
        WriterCache.INSTANCE.remove(this);
        released = true;
    }
}
