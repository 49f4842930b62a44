package io.streamlog.internal.subscription;

import io.streamlog.StoredMessage;
import io.streamlog.SubscriptionOptions;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The units that are read and unfinished, in offset order, and which of them may go out next. Finished ones leave no
 * trace, so one stuck message costs no memory however far the others run ahead. Not thread-safe.
 */
final class InFlightTracker {
    private final SubscriptionOptions options;
    private final Queue<InFlightBatch> ready = new ArrayDeque<>();
    private final Queue<InFlightBatch> returned = new PriorityQueue<>(
            Comparator.<InFlightBatch>comparingLong(unit -> unit.dueNanos).thenComparingLong(unit -> unit.firstOffset));
    private final Map<String, Queue<InFlightBatch>> byKey = new HashMap<>();
    private @Nullable InFlightBatch oldest;
    private @Nullable InFlightBatch newest;
    private int messages;
    private long bytes;
    private int messagesOut;
    private int failedUnits;

    InFlightTracker(SubscriptionOptions options) {
        this.options = options;
    }

    @Nullable
    InFlightBatch oldest() {
        return oldest;
    }

    int messagesOut() {
        return messagesOut;
    }

    boolean hasFailures() {
        return failedUnits > 0;
    }

    boolean hasUndelivered() {
        return messages > messagesOut;
    }

    long bytesLeft() {
        return options.maxInFlightBytes() - bytes;
    }

    boolean isFull() {
        return messages > 0 && ((long) messages + options.batchSize() > options.maxInFlight() || bytesLeft() <= 0);
    }

    /** Returns whether to read on. Without keys to keep the order, nothing overtakes a retry. */
    boolean admitsMore() {
        return !isFull() && (options.orderedByKey() || returned.isEmpty());
    }

    void add(List<StoredMessage> read, long size) {
        InFlightBatch unit = new InFlightBatch(read, size);
        unit.older = newest;
        if (newest == null) {
            oldest = unit;
        } else {
            newest.newer = unit;
        }
        newest = unit;
        messages += unit.count;
        bytes += size;
        if (options.orderedByKey()) {
            queueByKey(unit, read);
        }
        if (unit.blockedKeys == 0) {
            ready.add(unit);
        }
    }

    /** Returns when the next retry is due, or {@link Long#MAX_VALUE}. */
    long nextDueNanos() {
        InFlightBatch first = returned.peek();
        return first == null ? Long.MAX_VALUE : first.dueNanos;
    }

    /** Removes the unit whose retry is due first. It must then be handed out, put back or finished. */
    InFlightBatch takeReturned() {
        return returned.remove();
    }

    @Nullable
    InFlightBatch takeReady() {
        return ready.poll();
    }

    void handOut(InFlightBatch unit, Object owner) {
        unit.owner = owner;
        unit.messages = null;
        messagesOut += unit.count;
    }

    void putBack(InFlightBatch unit, long dueNanos) {
        recall(unit);
        unit.dueNanos = dueNanos;
        returned.add(unit);
    }

    void countFailure(InFlightBatch unit) {
        failedUnits += unit.failures++ == 0 ? 1 : 0;
    }

    /** Ends a delivery but leaves its unit unfinished. */
    void recall(InFlightBatch unit) {
        if (unit.owner != null) {
            unit.owner = null;
            messagesOut -= unit.count;
        }
    }

    /** Finishes a unit that is handed out or was taken. */
    void finish(InFlightBatch unit) {
        recall(unit);
        if (unit.older == null) {
            oldest = unit.newer;
        } else {
            unit.older.newer = unit.newer;
        }
        if (unit.newer == null) {
            newest = unit.older;
        } else {
            unit.newer.older = unit.older;
        }
        unit.older = null;
        unit.newer = null;
        messages -= unit.count;
        bytes -= unit.bytes;
        failedUnits -= unit.failures > 0 ? 1 : 0;
        for (String key : unit.keys) {
            unblock(key);
        }
    }

    /** Voids every delivery that is out. The window is not used afterwards. */
    void abandon() {
        for (InFlightBatch unit = oldest; unit != null; unit = unit.newer) {
            recall(unit);
        }
    }

    private void queueByKey(InFlightBatch unit, List<StoredMessage> read) {
        unit.keys = read.stream()
                .map(StoredMessage::key)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        for (String key : unit.keys) {
            Queue<InFlightBatch> queue = byKey.computeIfAbsent(key, absent -> new ArrayDeque<>(2));
            unit.blockedKeys += queue.isEmpty() ? 0 : 1;
            queue.add(unit);
        }
    }

    private void unblock(String key) {
        Queue<InFlightBatch> queue = Objects.requireNonNull(byKey.get(key));
        queue.remove();
        InFlightBatch next = queue.peek();
        if (next == null) {
            byKey.remove(key);
        } else if (--next.blockedKeys == 0) {
            ready.add(next);
        }
    }
}
