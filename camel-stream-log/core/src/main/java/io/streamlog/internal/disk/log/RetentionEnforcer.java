package io.streamlog.internal.disk.log;

import io.streamlog.WriterMetrics.Cause;
import io.streamlog.internal.disk.fs.FileLocks;
import io.streamlog.internal.disk.segment.ActiveSegment;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import io.streamlog.internal.disk.state.PositionFiles;
import io.streamlog.internal.disk.state.StateFile;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.text.Text;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes what {@link RetentionPolicy} selects, and warns of what was unread.
 *
 * <p>Deleting by age, size or count needs no file lock, because a trim in another process also deletes oldest first and by
 * renaming. So a suspended process cannot stop it. Deleting what is consumed needs the maintenance lock, so that no position
 * is created or moved back meanwhile. That lock and all flushes come before the append lock.
 */
final class RetentionEnforcer {
    private static final Logger LOG = LoggerFactory.getLogger(RetentionEnforcer.class);
    private static final Duration MAINTENANCE_LOCK_WAIT = Duration.ofMillis(50);
    private static final long BLOCKED_WARNING_NANOS = TimeUnit.SECONDS.toNanos(2);
    private static final long WARNING_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final long KEYS_WARNING_INTERVAL_NANOS = TimeUnit.MINUTES.toNanos(1);
    private static final long NOTHING_CONSUMED = -1;

    private final LogWriter writer;
    private final WriterGuard guard;
    private final StreamFolder stream;
    private final LogSegments segments;
    private final LogTail tail;
    private final StateFile state;
    private final Flusher flusher;
    private final PositionFiles positions;

    /** Makes a sender that needs room wait for a deletion in progress, rather than be refused. */
    private final ReentrantLock enforcing = new ReentrantLock();

    // Guarded by enforcing.
    private List<Cause> due = List.of();
    private boolean dueEmptiesLog;
    private @Nullable Long blockedSinceNanos;
    private boolean warnedOfBlocking;

    // Guarded by the append lock.
    private final Map<String, Long> lastWarningNanos = new HashMap<>();
    private long nextKeysWarningNanos = System.nanoTime();
    private boolean postponed;

    RetentionEnforcer(LogWriter writer, LogSegments segments, LogTail tail, StateFile state, Flusher flusher) {
        this.writer = writer;
        this.guard = writer.guard();
        this.stream = writer.owner().folder();
        this.segments = segments;
        this.tail = tail;
        this.state = state;
        this.flusher = flusher;
        this.positions = new PositionFiles(stream);
    }

    // The methods from here to onRoll are called without the append lock.

    /**
     * Seals and deletes what is due.
     *
     * @param sealConsumed whether to seal an active segment that every consumer has passed, so that it can go too
     */
    void enforce(boolean sealConsumed) throws IOException {
        enforcing.lock();
        try {
            if (!writer.config().allowsDeletion) {
                return;
            }
            long consumed = consumedOffset();
            due = List.of();
            guard.locked("trim", () -> plan(consumed, sealConsumed));
            if (!due.contains(Cause.CONSUMED)) {
                blockedSinceNanos = null;
            }
            if (due.isEmpty()) {
                return;
            }
            if (dueEmptiesLog) {
                // The state is about to be the only record of the next offset.
                flusher.checkpoint();
            }
            try (FileLocks.Lock lock = due.contains(Cause.CONSUMED) ? tryLockMaintenance() : null) {
                // Read again under the lock, since a position may have been created or moved back.
                long confirmed = lock == null ? NOTHING_CONSUMED : consumedOffset();
                if (lock != null) {
                    positions.force();
                }
                guard.locked("trim", () -> deleteDue(confirmed));
            }
        } finally {
            enforcing.unlock();
        }
    }

    /** Returns the least position of a named consumer, or {@link Long#MAX_VALUE}; if asked, one that is on the disk. */
    long leastPosition(boolean durable) throws IOException {
        Map<String, Long> consumers = consumers();
        if (durable) {
            positions.force();
        }
        return consumers.isEmpty() ? Long.MAX_VALUE : Collections.min(consumers.values());
    }

    /** Returns the lock that keeps {@link #enforce} waiting. */
    Lock lock() {
        return enforcing;
    }

    // The methods from here on are called under the append lock.

    /** Applies the limits after a roll. Deleting what is consumed needs a file lock and a flush, and is left to the timer. */
    void onRoll() throws IOException {
        deleteDue(NOTHING_CONSUMED);
        segments.freeCoveredBeyond(writer.config());
        writer.rewriter().onRoll();
    }

    /** Returns whether {@link #enforce} may have something to do. It costs no I/O. */
    boolean isDue() {
        WriterConfig config = writer.config();
        boolean mayBeConsumed = config.settings.deleteConsumed() && segments.oldestSealed() != null;
        return segments.takeRolled() || postponed || mayBeConsumed || config.clock.millis() > ageDeadline();
    }

    /** Returns the time after which age has something to seal or delete, or {@link Long#MAX_VALUE}. */
    long ageDeadline() {
        WriterConfig config = writer.config();
        SegmentMetadata oldest = segments.oldestSealed();
        ActiveSegment active = segments.active();
        long deadline = oldest == null ? Long.MAX_VALUE : after(oldest.lastTimestamp(), config.maxAgeMillis);
        if (active != null) {
            deadline = Math.min(deadline, after(active.firstTimestamp(), config.segmentAgeMillis - 1));
            deadline = Math.min(deadline, after(active.metadata().lastTimestamp(), config.maxAgeMillis));
        }
        return deadline;
    }

    /** Forgets the oldest segments if a trim or a person has deleted them. */
    void noticeDeletions() throws IOException {
        SegmentMetadata oldest = segments.oldestSealed();
        while (oldest != null && !stream.segmentAt(oldest.firstOffset()).hasData()) {
            // Fails on an unmounted disk, whose segments are only missing for now.
            stream.readState();
            countDeleted(Cause.OPERATOR, segments.removeOldest());
            oldest = segments.oldestSealed();
        }
    }

    private void plan(long consumed, boolean sealConsumed) throws IOException {
        if (sealConsumed && consumed >= tail.nextOffset()) {
            segments.seal();
        }
        segments.sealIfDue(writer.config().clock.millis(), writer.config());
        postponed = false;
        due = select(consumed);
        dueEmptiesLog = emptiesLog(due);
    }

    private void deleteDue(long consumed) throws IOException {
        if (select(consumed).isEmpty()) {
            return;
        }
        noticeDeletions();
        List<Cause> causes = select(consumed);
        // The last segment is the only record of the next offset until the state has caught up with it.
        postponed = emptiesLog(causes) && state.state().flushedOffset() < tail.nextOffset();
        delete(postponed ? causes.subList(0, causes.size() - 1) : causes);
    }

    private List<Cause> select(long consumed) {
        WriterConfig config = writer.config();
        if (!config.allowsDeletion) {
            return List.of();
        }
        return RetentionPolicy.of(
                        config.settings,
                        config.clock.millis(),
                        config.settings.deleteConsumed() ? consumed : NOTHING_CONSUMED)
                .select(segments.sealed(), tail.nextOffset());
    }

    private boolean emptiesLog(List<Cause> causes) {
        return !causes.isEmpty() && causes.size() == segments.sealed().size() && segments.active() == null;
    }

    /** Deletes one of the oldest segments for each cause. */
    void delete(List<Cause> causes) throws IOException {
        Map<String, Long> consumers = consumers();
        lastWarningNanos.keySet().retainAll(consumers.keySet());
        for (Cause cause : causes) {
            SegmentMetadata oldest = segments.deleteOldest();
            if (oldest == null) {
                postponed = true;
                return;
            }
            countDeleted(cause, oldest);
            consumers.forEach((consumer, position) -> warnIfUnread(consumer, position, oldest, cause));
            warnIfKeysAreLost(oldest, cause);
        }
    }

    private void warnIfKeysAreLost(SegmentMetadata deleted, Cause cause) {
        long now = System.nanoTime();
        if (!writer.config().settings.compact()
                || cause == Cause.CONSUMED
                || deleted.messages() == 0
                || now - nextKeysWarningNanos < 0) {
            return;
        }
        nextKeysWarningNanos = now + KEYS_WARNING_INTERVAL_NANOS;
        String remedy = "set on-limit=block, which has sends wait for compaction to make room";
        if (cause == Cause.AGE) {
            remedy = "set max-age=unlimited";
        } else if (cause == Cause.DISK_FULL) {
            remedy = "set on-disk-full=block or reject";
        }
        LOG.warn(
                "Stream '{}' has compact=true, but has deleted {} ({}), and so every key that was last written there. To"
                        + " keep all keys, {}. This is logged at most once a minute.",
                stream.name(),
                Text.offsets(deleted.firstOffset(), deleted.nextOffset()),
                optionOf(cause),
                remedy);
    }

    private static String optionOf(Cause cause) {
        return cause == Cause.DISK_FULL ? "on-disk-full" : "max-" + Text.kebab(cause);
    }

    private void countDeleted(Cause cause, SegmentMetadata segment) {
        writer.owner().leases().forEach(lease -> lease.stats().countDeleted(cause, segment.messages()));
    }

    private void warnIfUnread(String consumer, long position, SegmentMetadata deleted, Cause cause) {
        long now = System.nanoTime();
        Long last = lastWarningNanos.get(consumer);
        if (position < deleted.nextOffset() && (last == null || now - last > WARNING_INTERVAL_NANOS)) {
            lastWarningNanos.put(consumer, now);
            LOG.warn(
                    "Stream '{}' has deleted {} ({}), which consumer '{}' has not read. Raise the limit, or use"
                            + " delete-consumed=true to keep what is unread.",
                    stream.name(),
                    Text.offsets(Math.max(0, position), deleted.nextOffset()),
                    optionOf(cause),
                    consumer);
        }
    }

    private FileLocks.@Nullable Lock tryLockMaintenance() throws IOException {
        long now = System.nanoTime();
        // Only the first attempt waits, or the waits of many senders would add up and stall the timer.
        Duration wait = blockedSinceNanos == null ? MAINTENANCE_LOCK_WAIT : Duration.ZERO;
        long since = Objects.requireNonNullElse(blockedSinceNanos, now);
        blockedSinceNanos = since;
        FileLocks.Lock lock = stream.tryLockMaintenance(wait);
        if (lock != null) {
            blockedSinceNanos = null;
            warnedOfBlocking = false;
        } else if (!warnedOfBlocking && now - since > BLOCKED_WARNING_NANOS) {
            warnedOfBlocking = true;
            LOG.warn(
                    "Stream '{}' in {} cannot apply delete-consumed while another process trims it or moves one of its"
                            + " positions. If that process is suspended, resume or stop it.",
                    stream.name(),
                    stream.path());
        }
        return lock;
    }

    private Map<String, Long> consumers() throws IOException {
        Map<String, Long> consumers = new HashMap<>();
        // In this order, since a consumer stops being pending only once its position is stored.
        writer.owner()
                .leases()
                .forEach(lease -> consumers.putAll(lease.callbacks().pendingConsumers()));
        consumers.putAll(positions.offsets(tail.stateAtOpen()));
        return consumers;
    }

    private long consumedOffset() throws IOException {
        Map<String, Long> consumers = writer.config().settings.deleteConsumed() ? consumers() : Map.of();
        return consumers.isEmpty() ? NOTHING_CONSUMED : Collections.min(consumers.values());
    }

    private static long after(long time, long millis) {
        return millis >= Long.MAX_VALUE - Math.max(1, time) ? Long.MAX_VALUE : time + millis;
    }
}
