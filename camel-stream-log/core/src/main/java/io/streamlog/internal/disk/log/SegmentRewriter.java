package io.streamlog.internal.disk.log;

import io.streamlog.StreamLockedException;
import io.streamlog.StreamSettings;
import io.streamlog.internal.concurrent.HeapHeadroom;
import io.streamlog.internal.disk.compaction.Compactor;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.DiskErrors;
import io.streamlog.internal.disk.fs.NoSpaceException;
import io.streamlog.internal.disk.segment.FullDisk;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import io.streamlog.internal.disk.state.StateFile;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamState;
import io.streamlog.internal.text.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides when a writer's sealed segments are compressed or compacted. The timer or a roll finds the work, and a {@link
 * RewriteQueue} of the disk does it. Nothing depends on it: after a failure the stream is as it was, and the rewriter tries again later.
 * Thread-safe.
 */
final class SegmentRewriter implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(SegmentRewriter.class);
    private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final int BACKOFF_FACTOR = 10;
    private static final long MAX_BACKOFF_NANOS = TimeUnit.SECONDS.toNanos(8);
    /** A disk that stays nearly full refuses one rewrite and allows the next. */
    private static final long WARNING_INTERVAL_NANOS = TimeUnit.MINUTES.toNanos(1);
    /** Keeps evicted writers that have work from displacing the busy ones at every tick. */
    private static final long EVICTED_WAIT_MILLIS = 10_000;

    // Beyond either, a pass of compaction counts as long. Below both, its key map is small too.
    private static final long SHORT_PASS_MESSAGES = 100_000;
    private static final long SHORT_PASS_BYTES = 64 << 20;

    private final LogWriter writer;
    private final StreamFolder stream;
    private final StateFile state;
    private final LogSegments segments;
    private final RetentionEnforcer retention;
    private final SegmentSwitch segmentSwitch;
    private final CoalescingTask flushAndLook;
    private final Compactor compactor = new Compactor();
    private final Set<Long> damaged = ConcurrentHashMap.newKeySet();
    /** Held for a whole pass. Only an operator's command waits for it, and the background then gives way. */
    private final ReentrantLock working = new ReentrantLock();

    private volatile @Nullable RewriteDraft draft;
    /** When there is work again, as far as the timer last saw, and the end of the segments that it saw. */
    private volatile long dueMillis = Long.MIN_VALUE;

    private volatile long examinedUntil;

    // Guarded by working.
    private long ticksToSkip;
    private boolean warned;
    private long nextWarningNanos = System.nanoTime();

    SegmentRewriter(LogWriter writer, StateFile state, LogSegments segments, RetentionEnforcer retention) {
        this.writer = writer;
        this.stream = writer.owner().folder();
        this.state = state;
        this.segments = segments;
        this.retention = retention;
        this.segmentSwitch = new SegmentSwitch(writer, state, segments, retention);
        this.flushAndLook = new CoalescingTask(task -> writer.owner().schedule(task, 0), () -> {
            writer.checkpointEarly();
            lookForWork(0);
        });
    }

    /** Called four times a second, outside the append lock. */
    void tick() {
        lookForWork(1);
    }

    /** A stream can reach its limit before the next flush and tick, and would then drop or refuse what a rewrite has room for. */
    void onRoll() {
        WriterConfig config = writer.config();
        if (isEnabled(config) && config.hasSizeLimit) {
            flushAndLook.request();
        }
    }

    void resetTask() {
        flushAndLook.reset();
    }

    private void lookForWork(int ticksPassed) {
        WriterConfig config = writer.config();
        if (!isEnabled(config) || !working.tryLock()) {
            return;
        }
        boolean due = false;
        long start = System.nanoTime();
        try {
            if (ticksToSkip > 0) {
                ticksToSkip -= ticksPassed;
            } else {
                due = examine(newPass(config));
            }
        } catch (IOException | RuntimeException e) {
            backOff(e, start);
        } finally {
            working.unlock();
        }
        if (due) {
            queueTurn(config);
        }
    }

    /** Long compactions have a queue of their own, so that they hold up only each other and need one key map at a time. */
    private void queueTurn(WriterConfig config) {
        List<SegmentMetadata> sealed = config.settings.compact() ? sealed() : List.of();
        boolean isLong = sealed.stream().mapToLong(SegmentMetadata::messages).sum() > SHORT_PASS_MESSAGES
                || sealed.stream().mapToLong(SegmentMetadata::diskBytes).sum() > SHORT_PASS_BYTES;
        RewriteQueue.submit(List.of(writer.disk(), isLong), this);
    }

    /** Takes one turn: a pass of compaction if that is due, and the compression of one segment. */
    @Override
    public void run() {
        WriterConfig config = writer.config();
        if (!isEnabled(config) || !working.tryLock()) {
            return;
        }
        boolean more = false;
        long start = System.nanoTime();
        try {
            more = ticksToSkip == 0 && takeTurn(newPass(config));
        } catch (IOException | RuntimeException | Error e) {
            backOff(e, start);
        } finally {
            working.unlock();
        }
        if (more) {
            queueTurn(config);
        }
    }

    /** Does all that can be done to the segments that a command covers, under the recorded options. */
    void runToCompletion(RewriteCommand command) throws IOException {
        working.lock();
        try {
            StreamState.Recorded recorded = state.latest().recorded();
            RewritePass pass = new RewritePass(this, writer, state, recorded, recorded.settings(), command);
            if (state.state().flushedOffset()
                    < Math.min(command.until(), writer.tail().nextOffset())) {
                // The command has flushed, so only a full disk that copies on write leads here.
                throw new NoSpaceException("No space left to record the flush");
            }
            while (pass.settings().compact() && compactor.pass(pass, true)) {
                // Each pass gets further.
            }
            for (SegmentMetadata segment : pass.segments()) {
                if (needsCompression(segment, pass.settings())) {
                    pass.compress(segment, false);
                }
            }
            if (writer.isClosed()) {
                // It may have shown no segments for that reason.
                throw new RewriteAbandonedException("the writer has closed");
            }
        } catch (IOException e) {
            throw explain(e);
        } finally {
            working.unlock();
        }
    }

    boolean isWorking() {
        return working.isLocked();
    }

    /** Returns until when rewriting can do without the writer, which is being evicted. Called under the append lock. */
    long deadlineAfterEviction() {
        WriterConfig config = writer.config();
        if (!config.rewrites || segments.oldestSealed() == null) {
            return Long.MAX_VALUE;
        }
        long due = examinedUntil == endOf(sealed()) ? dueMillis : Long.MIN_VALUE;
        return Math.max(due, config.clock.millis() + EVICTED_WAIT_MILLIS);
    }

    /** Called once the writer counts as closed. When this returns, the rewriter changes no file of the stream any more. */
    void stop() {
        segments.cleanup().stop();
        RewriteDraft current = draft;
        if (current != null) {
            current.close();
        }
    }

    void finishSwitch() throws IOException {
        segments.cleanup().tryFinish();
    }

    // The methods from here to markDamaged serve a pass.

    /** Returns the sealed segments, or none if the writer has closed. */
    List<SegmentMetadata> sealed() {
        List<SegmentMetadata> sealed = new ArrayList<>();
        // Not through locked(), since running out of heap here need not close the writer.
        writer.guard().lock();
        try {
            if (!writer.isClosed()) {
                sealed.addAll(segments.sealed());
            }
        } finally {
            writer.guard().unlock(true);
        }
        return sealed;
    }

    boolean isCommandWaiting() {
        return working.hasQueuedThreads();
    }

    RewriteDraft newDraft() {
        RewriteDraft created = new RewriteDraft(stream.path(), writer.device(), segments.cleanup());
        draft = created;
        return created;
    }

    SegmentSwitch segmentSwitch() {
        return segmentSwitch;
    }

    long leastPosition(boolean durable) throws IOException {
        return retention.leastPosition(durable);
    }

    boolean isDamaged(SegmentMetadata segment) {
        return !damaged.isEmpty() && damaged.contains(segment.firstOffset());
    }

    /** A repair closes the writer, and the next one tries the segment again. */
    void markDamaged(SegmentMetadata segment) {
        if (damaged.add(segment.firstOffset())) {
            LOG.warn(
                    "Stream '{}' has damage in the segment of {}, which is therefore neither compressed nor compacted. {}",
                    stream.name(),
                    Text.offsets(segment.firstOffset(), segment.nextOffset()),
                    stream.repairAdvice());
        }
    }

    /** Until {@code deferRetention} ends, a consumer may yet be declared, or a longer {@code tombstone-age}. */
    private boolean isEnabled(WriterConfig config) {
        return config.rewrites
                && config.allowsDeletion
                && !writer.isClosed()
                && !writer.owner().areRewritesPaused();
    }

    private RewritePass newPass(WriterConfig config) {
        return new RewritePass(this, writer, state, config.recorded, config.settings, null);
    }

    /** Returns whether there is work now. */
    private boolean examine(RewritePass pass) throws IOException {
        List<SegmentMetadata> ready = pass.segments();
        if (!toCompress(ready, pass.settings()).isEmpty()) {
            dueMillis = Long.MIN_VALUE;
        } else {
            dueMillis = pass.settings().compact() ? compactor.dueMillis(pass) : Long.MAX_VALUE;
        }
        examinedUntil = endOf(ready);
        return dueMillis <= pass.nowMillis();
    }

    /** Returns whether another turn may find work at once. */
    private boolean takeTurn(RewritePass pass) throws IOException {
        if (warned) {
            HeapHeadroom.require();
        }
        long endBefore = endOf(pass.segments());
        boolean more = false;
        if (pass.settings().compact() && compactor.dueMillis(pass) <= pass.nowMillis()) {
            // Before the pass reads all that is new, only to find no room.
            FullDisk.checkFreeSpace(stream.path(), Disk.PAGE, pass.settings());
            more = compactor.pass(pass, false);
        }
        List<SegmentMetadata> plain = toCompress(pass.segments(), pass.settings());
        if (!plain.isEmpty()) {
            // A rewriter that is behind takes the newest, since retention may be about to delete the oldest.
            // It does not yield, which on a busy machine would cost it most of its share.
            pass.compress(plain.get(plain.size() - 1), plain.size() == 1);
            more = true;
        }
        if (warned) {
            warned = false;
            LOG.info("Stream '{}' rewrites its segments again.", stream.name());
        }
        return more || endOf(pass.segments()) > endBefore;
    }

    private List<SegmentMetadata> toCompress(List<SegmentMetadata> ready, StreamSettings settings) {
        return ready.stream()
                .filter(segment -> needsCompression(segment, settings))
                .toList();
    }

    private boolean needsCompression(SegmentMetadata segment, StreamSettings settings) {
        return RewriteBacklog.awaitsCompression(segment, settings) && !isDamaged(segment);
    }

    /** Waits in proportion to the work that was lost, so a cheap attempt is repeated as soon as the disk may have room. */
    private void backOff(Throwable failure, long startNanos) {
        if (failure instanceof RewriteAbandonedException || writer.isClosed()) {
            LOG.debug("Stream '{}' abandons a rewrite.", stream.name(), failure);
            return;
        }
        long took = System.nanoTime() - startNanos;
        ticksToSkip = Math.max(took, Math.min(BACKOFF_FACTOR * took, MAX_BACKOFF_NANOS)) / TICK_NANOS;
        if (warned || System.nanoTime() - nextWarningNanos < 0) {
            LOG.debug("Stream '{}' still cannot rewrite a segment.", stream.name(), failure);
            return;
        }
        warned = true;
        nextWarningNanos = System.nanoTime() + WARNING_INTERVAL_NANOS;
        if (failure instanceof IOException || failure instanceof StreamLockedException) {
            LOG.warn(
                    "Stream '{}' cannot compress or compact a segment for now, and keeps trying. Sends go on. The cause: {}",
                    stream.name(),
                    failure instanceof IOException io ? DiskErrors.describe(io) + "." : failure.getMessage());
        } else {
            LOG.error("Stream '{}' failed to compress or compact a segment, and keeps trying.", stream.name(), failure);
        }
    }

    /** Once the writer has closed, files may be replaced or moved, and a failure to use them means nothing. */
    private IOException explain(IOException failure) {
        return writer.isClosed() ? new RewriteAbandonedException("the writer has closed") : failure;
    }

    private static long endOf(List<SegmentMetadata> segments) {
        return segments.isEmpty() ? 0 : segments.get(segments.size() - 1).nextOffset();
    }
}
