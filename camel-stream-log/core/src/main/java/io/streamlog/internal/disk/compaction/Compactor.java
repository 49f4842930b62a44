package io.streamlog.internal.disk.compaction;

import io.streamlog.internal.disk.segment.CompactionMark;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the newest message of each key. A pass maps the keys of the dirty messages, rewrites the segments up to the last one
 * mapped, oldest first, and merges those that have become small.
 *
 * <p>Every decision rests on the segments' own marks, each of which is true by itself. So a pass can end after any switch.
 * Each writer has one, which one thread uses at a time.
 */
public final class Compactor {
    private static final long MAX_MAP_BYTES = 256 << 20;
    private static final int LEAST_KEYS = 10_000;

    /** Each data directory has a rewriter, and each operator's command a thread, but they share the heap. */
    private static final AtomicInteger RESERVED_IN_JVM = new AtomicInteger();

    private final CompactionSchedule schedule = new CompactionSchedule();
    private final AtomicInteger reservedKeys;
    private int maxKeys;

    /** Lets the key maps of all streams take a fifth of the heap. */
    public Compactor() {
        this(
                (int) (Math.min(MAX_MAP_BYTES, Runtime.getRuntime().maxMemory() / 5) / DirtyKeys.MAX_BYTES_PER_KEY),
                RESERVED_IN_JVM);
    }

    Compactor(int maxKeys, AtomicInteger reservedKeys) {
        this.maxKeys = maxKeys;
        this.reservedKeys = reservedKeys;
    }

    /**
     * Returns the time from which a pass has work, or {@link Long#MAX_VALUE}. It is asked on the timer, outside the append
     * lock and never during a pass. A pass that ends must make the answer later, or it is repeated at every tick.
     */
    public long dueMillis(Rewrites stream) throws IOException {
        long due = CompactionSchedule.NEVER;
        for (Section section : sectionsOf(stream)) {
            due = Math.min(due, schedule.dueMillis(stream, section));
        }
        return due;
    }

    /**
     * Makes one pass. Any call on {@code stream} may throw to abandon it, and what it has switched by then stays.
     *
     * @param exhaustive whether an operator waits for all that can go now, however little that is
     * @return whether another pass would get further at once; an exhaustive run repeats until none would
     */
    public boolean pass(Rewrites stream, boolean exhaustive) throws IOException {
        schedule.passBegins(stream.nowMillis());
        boolean more = false;
        try {
            for (Section section : sectionsOf(stream)) {
                Section compacted = compactWithinBudget(stream, section);
                more |= compacted == null
                        || !merge(stream, compacted)
                        || compacted.firstDirty() < compacted.end()
                        || (exhaustive && Purge.of(stream, compacted).appliesTo(compacted.oldestPurgeable()));
            }
        } catch (OutOfMemoryError e) {
            // The application needs the heap more, and a smaller map only takes more passes.
            maxKeys = Math.min(maxKeys, Math.max(LEAST_KEYS, maxKeys / 2));
            throw e;
        }
        return more;
    }

    /** Makes do with what the other passes leave, rather than wait for one whose disk may be frozen. */
    private @Nullable Section compactWithinBudget(Rewrites stream, Section section) throws IOException {
        int wanted = (int) Math.min(maxKeys, section.end() - section.firstDirty());
        int others = reservedKeys.getAndAdd(wanted);
        int granted = Math.min(wanted, Math.max(LEAST_KEYS, maxKeys - others));
        reservedKeys.addAndGet(granted - wanted);
        try {
            return compact(stream, section, granted);
        } finally {
            reservedKeys.addAndGet(-granted);
        }
    }

    private static List<Section> sectionsOf(Rewrites stream) {
        return Section.of(stream.segments(), stream::isDamaged);
    }

    /** Returns the section as it is afterwards, or null if it has turned out to be damaged or is gone. */
    private static @Nullable Section compact(Rewrites stream, Section section, int maxKeys) throws IOException {
        Purge purge = Purge.of(stream, section);
        DirtyKeys keys = DirtyKeys.scan(stream, section, maxKeys);
        if (keys == null) {
            return null;
        }
        List<SegmentMetadata> after = new ArrayList<>();
        List<MergePlan.Candidate> candidates = keys.candidates();
        for (List<SegmentMetadata> run : MergePlan.runs(candidates, stream.settings())) {
            CompactionMark mark = run.get(0).mark();
            if (run.size() == 1 && mark.compactedUntil() >= keys.until() && !purge.appliesTo(mark)) {
                after.add(run.get(0));
                continue;
            }
            for (List<SegmentMetadata> left = run; !left.isEmpty(); ) {
                SegmentMetadata result = stream.rewrite(left, new CompactionFilter(left, keys, purge));
                if (result != null) {
                    after.add(result);
                    break;
                }
                // The pass goes on if retention has deleted some, or a stream at its limit would never finish one.
                List<SegmentMetadata> kept = new ArrayList<>(left);
                if (!kept.retainAll(Set.copyOf(stream.segments()))) {
                    return null;
                }
                left = kept;
                after.clear();
            }
        }
        after.addAll(
                section.segments().subList(candidates.size(), section.segments().size()));
        return after.isEmpty() ? null : new Section(after, section.isOldest());
    }

    /** Merges the clean segments that have shrunk more than was foreseen. Returns false if one is damaged or gone. */
    private static boolean merge(Rewrites stream, Section section) throws IOException {
        long firstDirty = section.firstDirty();
        List<MergePlan.Candidate> clean = section.segments().stream()
                .filter(segment -> segment.nextOffset() <= firstDirty)
                .map(MergePlan.Candidate::of)
                .toList();
        for (List<SegmentMetadata> run : MergePlan.runs(clean, stream.settings())) {
            if (run.size() > 1 && stream.rewrite(run, new CompactionFilter(run, null, Purge.NOTHING)) == null) {
                return false;
            }
        }
        return true;
    }
}
