package io.streamlog.internal.disk.log;

import io.streamlog.StreamSettings;
import io.streamlog.WriterMetrics.Cause;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** The stores that share one writer. The first lends it a clock and threads, and all are told its figures. Thread-safe. */
final class Owners {
    private final List<Owner> all = new CopyOnWriteArrayList<>();

    /** Returns false if it was an owner already. */
    boolean add(Owner owner) {
        if (all.contains(owner)) {
            return false;
        }
        all.forEach(other -> other.statements().checkAgreesWith(owner.statements()));
        return all.add(owner);
    }

    /** Returns false, and keeps it for the writer's last flush, if no other owner is left. */
    boolean removeUnlessLast(Owner owner) {
        if (all.stream().allMatch(owner::equals)) {
            return false;
        }
        all.remove(owner);
        return true;
    }

    Owner.@Nullable Host host() {
        return all.stream().findFirst().map(Owner::host).orElse(null);
    }

    WriterConfig policy() {
        return new WriterConfig(all);
    }

    Map<String, Long> pendingConsumers() {
        Map<String, Long> offsets = new HashMap<>();
        all.forEach(owner -> offsets.putAll(owner.pendingConsumers()));
        return offsets;
    }

    void checkAgreeWith(StreamSettings settings, String origin) {
        all.forEach(owner -> owner.statements().checkAgreesWith(settings, origin));
    }

    void schedule(Runnable task, long delayNanos) {
        Owner.Host host = host();
        if (host != null) {
            host.schedule(task, delayNanos);
        }
    }

    void countFlush(long nanos) {
        all.forEach(owner -> owner.countFlush(nanos));
    }

    void countDeleted(Cause cause, long messages) {
        all.forEach(owner -> owner.countDeleted(cause, messages));
    }
}
