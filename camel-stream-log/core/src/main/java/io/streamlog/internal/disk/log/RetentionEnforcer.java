package io.streamlog.internal.disk.log;

import io.streamlog.OnFull;
import io.streamlog.StreamFullException;
import io.streamlog.StreamSettings;
import io.streamlog.WriterMetrics.Cause;
import io.streamlog.internal.disk.chronicle.QueueAppender;
import io.streamlog.internal.disk.fs.FileLocks;
import io.streamlog.internal.disk.record.NewRecord;
import io.streamlog.internal.disk.segment.ActiveSegment;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import io.streamlog.internal.disk.state.LogTail;
import io.streamlog.internal.disk.state.PositionFiles;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.text.Names;
import io.streamlog.internal.text.Text;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Deletes what {@link RetentionPolicy} selects, and finds room when the stream or its disk is full. Guarded by the writer's lock. */
final class RetentionEnforcer {
    private static final Logger LOG = LoggerFactory.getLogger(RetentionEnforcer.class);
    /** A suspended command must not stop appends, so a busy maintenance lock only puts deletion off to the timer. */
    private static final Duration PATIENCE = Duration.ofMillis(50);

    private static final long WARNING_GAP_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final long NOTHING_CONSUMED = -1;

    private final StreamFolder stream;
    private final LogSegments segments;
    private final LogTail tail;
    private final Flusher flusher;
    private final Owners owners;
    private final PositionFiles positions;
    private final Map<String, Long> lastWarnings = new HashMap<>();
    private boolean postponed;

    RetentionEnforcer(StreamFolder stream, LogSegments segments, LogTail tail, Flusher flusher, Owners owners) {
        this.stream = stream;
        this.segments = segments;
        this.tail = tail;
        this.flusher = flusher;
        this.owners = owners;
        this.positions = new PositionFiles(stream);
    }

    /** Returns the time after which age has something to seal or delete, or {@link Long#MAX_VALUE}. */
    long ageDeadline(WriterConfig policy) {
        SegmentMetadata oldest = segments.oldestSealed();
        ActiveSegment active = segments.active();
        long deadline = oldest == null ? Long.MAX_VALUE : after(oldest.lastTimestamp(), policy.maxAgeMillis);
        if (active != null) {
            deadline = Math.min(deadline, after(active.firstTimestamp(), policy.segmentAgeMillis - 1));
            deadline = Math.min(deadline, after(active.extent().lastTimestamp(), policy.maxAgeMillis));
        }
        return deadline;
    }

    /** The timer's share, which costs next to nothing while nothing is due. */
    void onTimer(WriterConfig policy, long now) throws IOException {
        boolean mayBeConsumed = policy.settings.deleteConsumed() && segments.oldestSealed() != null;
        if (segments.takeRolled() || postponed || mayBeConsumed || now > ageDeadline(policy)) {
            applyAll(policy, now);
        }
    }

    /** The share of the append that rolled. Reading and forcing positions is left to the timer. */
    void onRoll(WriterConfig policy, long now) throws IOException {
        apply(policy, now, false);
    }

    void applyAll(WriterConfig policy, long now) throws IOException {
        if (policy.retains) {
            segments.sealIfDue(now, policy);
            apply(policy, now, policy.settings.deleteConsumed());
        }
    }

    /** Catches up with oldest segments that a trim or a person has deleted. */
    void noticeDeletions() throws IOException {
        SegmentMetadata oldest = segments.oldestSealed();
        while (oldest != null && !stream.segmentAt(oldest.firstOffset()).hasData()) {
            // An unmounted disk has lost its segments too, but not for good.
            stream.readState();
            owners.countDeleted(Cause.OPERATOR, segments.removeOldest().messages());
            oldest = segments.oldestSealed();
        }
    }

    void requireCapacity(List<NewRecord> records, WriterConfig policy, long now) throws IOException {
        long bytes = 0;
        for (NewRecord record : records) {
            bytes += record.length();
        }
        StreamFullException full = checkCapacity(records.size(), bytes, policy, now);
        if (full != null) {
            throw full;
        }
    }

    /** Returns why these records exceed the capacity even after deleting what may go, or null if they fit. */
    @Nullable
    StreamFullException checkCapacity(int count, long bytes, WriterConfig policy, long now) throws IOException {
        if (exceeded(count, bytes, policy.settings) == null) {
            return null;
        }
        freeWhatIsDue(policy, now);
        String limit = exceeded(count, bytes, policy.settings);
        if (limit == null) {
            return null;
        }
        String remedy = policy.settings.deleteConsumed()
                ? "Room comes back as its named consumers catch up; or trim it, or raise the limit."
                : "Trim it, raise the limit, or set delete-consumed=true or on-limit=drop-oldest.";
        return new StreamFullException(
                "Stream '" + stream.name() + "' is full: it holds " + Text.count(segments.messages(), "message")
                        + ", and " + count + " more would exceed " + limit + "="
                        + policy.settings.stated().get(limit) + ". " + remedy,
                null);
    }

    /** Frees or deletes something for a full disk's sake, and returns false if nothing may go. */
    boolean relieveDisk(WriterConfig policy, long now) throws IOException {
        if (segments.rest()) {
            QueueAppender.awaitUnmapping();
            return true;
        }
        long firstBefore = tail.firstOffset();
        freeWhatIsDue(policy, now);
        SegmentMetadata oldest = segments.oldestSealed();
        if (tail.firstOffset() == firstBefore
                && policy.retains
                && policy.settings.onDiskFull() == OnFull.DROP_OLDEST
                && !Names.isProtected(stream.name())
                && oldest != null
                && oldest.nextOffset() < tail.nextOffset()) {
            try (FileLocks.Lock lock = stream.tryLockMaintenance(PATIENCE)) {
                if (lock != null) {
                    delete(List.of(Cause.DISK_FULL), consumers());
                }
            }
        }
        if (tail.firstOffset() == firstBefore) {
            return false;
        }
        QueueAppender.awaitUnmapping();
        return true;
    }

    private void freeWhatIsDue(WriterConfig policy, long now) throws IOException {
        noticeDeletions();
        if (policy.retains && policy.settings.deleteConsumed() && consumedOffset(consumers()) >= tail.nextOffset()) {
            segments.seal();
        }
        applyAll(policy, now);
    }

    private @Nullable String exceeded(int count, long bytes, StreamSettings settings) {
        if (segments.messages() + count > settings.maxMessages().orElse(Long.MAX_VALUE)) {
            return "max-messages";
        }
        // A message just under max-bytes is legal, and would otherwise never fit beside a segment's overhead.
        boolean alone = count == 1 && segments.messages() == 0;
        return !alone && segments.bytesWith(bytes) > settings.maxBytes().orElse(Long.MAX_VALUE) ? "max-bytes" : null;
    }

    private void apply(WriterConfig policy, long now, boolean deleteConsumed) throws IOException {
        postponed = false;
        if (!policy.retains
                || select(policy, now, deleteConsumed ? consumers() : Map.of()).isEmpty()) {
            return;
        }
        try (FileLocks.Lock lock = stream.tryLockMaintenance(PATIENCE)) {
            postponed = lock == null;
            if (lock != null) {
                // Decided again under the lock, since a position may have been created or moved back.
                noticeDeletions();
                Map<String, Long> consumers = consumers();
                delete(select(policy, now, deleteConsumed ? consumers : Map.of()), consumers);
            }
        }
    }

    private List<Cause> select(WriterConfig policy, long now, Map<String, Long> consumers) {
        return RetentionPolicy.of(policy.settings, now, consumedOffset(consumers))
                .select(segments.sealed(), tail.nextOffset());
    }

    private void delete(List<Cause> causes, Map<String, Long> consumers) throws IOException {
        if (causes.contains(Cause.CONSUMED)) {
            positions.force();
        }
        if (!causes.isEmpty() && causes.size() == segments.sealed().size() && segments.active() == null) {
            // The state is about to be the only record of the next offset.
            flusher.checkpoint();
        }
        for (Cause cause : causes) {
            SegmentMetadata oldest = segments.deleteOldest();
            owners.countDeleted(cause, oldest.messages());
            consumers.forEach((consumer, position) -> warnIfUnread(consumer, position, oldest, cause));
        }
    }

    private void warnIfUnread(String consumer, long position, SegmentMetadata deleted, Cause cause) {
        long now = System.nanoTime();
        Long last = lastWarnings.get(consumer);
        if (position < deleted.nextOffset() && (last == null || now - last > WARNING_GAP_NANOS)) {
            lastWarnings.put(consumer, now);
            LOG.warn(
                    "Stream '{}' has deleted {} ({}), which consumer '{}' has not read. Raise the limit, or use"
                            + " delete-consumed=true to keep what is unread.",
                    stream.name(),
                    Text.offsets(Math.max(0, position), deleted.nextOffset()),
                    cause == Cause.DISK_FULL ? "on-disk-full" : "max-" + Text.kebab(cause),
                    consumer);
        }
    }

    private Map<String, Long> consumers() throws IOException {
        // In this order, since a consumer stops being pending only once its position is stored.
        Map<String, Long> consumers = owners.pendingConsumers();
        consumers.putAll(positions.offsets(tail.stateAtOpen()));
        return consumers;
    }

    private static long consumedOffset(Map<String, Long> consumers) {
        return consumers.isEmpty() ? NOTHING_CONSUMED : Collections.min(consumers.values());
    }

    private static long after(long time, long millis) {
        return millis >= Long.MAX_VALUE - Math.max(1, time) ? Long.MAX_VALUE : time + millis;
    }
}
