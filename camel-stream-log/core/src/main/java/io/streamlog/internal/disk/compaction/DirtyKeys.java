package io.streamlog.internal.disk.compaction;

import io.streamlog.internal.disk.record.RecordView;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Knows which messages are superseded by one in a section's dirty part, or in as much of it as the map holds. Not thread-safe.
 */
final class DirtyKeys {
    private static final int FLAGS_PER_KEY = 16;

    /** For each key that a pass is allowed. */
    static final int MAX_BYTES_PER_KEY = KeyMap.MAX_BYTES_PER_KEY + FLAGS_PER_KEY / Byte.SIZE;

    /** A large map is not in the processor's cache, so this many keys are fetched at a time. */
    private static final int GROUP = 64;

    private final List<SegmentMetadata> segments;
    private final long from;
    private final KeyMap map;
    private final KeyHasher hasher = new KeyHasher();

    /** Says of the first dirty offsets whether they are superseded, so that the rewrite need not hash and look up their keys. */
    private final BitSet flags;

    private final int flagCount;

    // The messages that have yet to be put in the map.
    private final long[] highs = new long[GROUP];
    private final long[] lows = new long[GROUP];
    private final long[] offsets = new long[GROUP];
    private int grouped;

    // For each segment, what bounds its size after the pass.
    private final long[] firstOffsets;
    private final long[] superseded;
    private final int[] longest;

    private long until;

    private DirtyKeys(Section section, int maxKeys) {
        segments = section.segments();
        from = section.firstDirty();
        until = section.end();
        map = new KeyMap(maxKeys);
        flagCount = (int) Math.min(until - from, (long) maxKeys * FLAGS_PER_KEY);
        flags = new BitSet(flagCount);
        firstOffsets = segments.stream().mapToLong(SegmentMetadata::firstOffset).toArray();
        superseded = new long[segments.size()];
        longest = new int[segments.size()];
    }

    /** Returns null if a segment turns out to be damaged. */
    static @Nullable DirtyKeys scan(Rewrites stream, Section section, int maxKeys) throws IOException {
        DirtyKeys keys = new DirtyKeys(section, maxKeys);
        for (int i = 0; i < keys.segments.size() && keys.firstOffsets[i] < keys.until; i++) {
            int index = i;
            SegmentMetadata segment = keys.segments.get(i);
            try {
                if (segment.nextOffset() > keys.from && !stream.scan(segment, message -> keys.add(index, message))) {
                    return null;
                }
            } catch (UncheckedIOException e) {
                throw e.getCause();
            }
            keys.putGroup();
        }
        return keys;
    }

    /** Returns the offset up to which every dirty message is in the map. */
    long until() {
        return until;
    }

    /** Returns whether the message has a newer one with its key in the map. */
    boolean supersede(RecordView message) throws IOException {
        long offset = message.offset();
        if (offset >= from && offset - from < flagCount) {
            return flags.get((int) (offset - from));
        }
        return offset < until && hasher.hash(message) && map.get(hasher.high(), hasher.low()) > offset;
    }

    /** Returns the most that the segments which start below {@link #until} can hold after the pass. */
    List<MergePlan.Candidate> candidates() {
        List<MergePlan.Candidate> candidates = new ArrayList<>();
        for (int i = 0; i < segments.size() && firstOffsets[i] < until; i++) {
            MergePlan.Candidate whole = MergePlan.Candidate.of(segments.get(i));
            long left = whole.messages() - superseded[i];
            long bytes = longest[i] == 0 ? whole.bytes() : Math.min(whole.bytes(), left * longest[i]);
            candidates.add(new MergePlan.Candidate(whole.segment(), left, bytes));
        }
        return candidates;
    }

    private void add(int segment, RecordView message) {
        longest[segment] = Math.max(longest[segment], message.length());
        long offset = message.offset();
        try {
            if (offset < from || offset >= until || !hasher.hash(message)) {
                return;
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        highs[grouped] = hasher.high();
        lows[grouped] = hasher.low();
        offsets[grouped] = offset;
        if (++grouped == GROUP) {
            putGroup();
        }
    }

    private void putGroup() {
        map.prefetch(highs, lows, grouped);
        for (int i = 0; i < grouped && offsets[i] < until; i++) {
            long previous = map.put(highs[i], lows[i], offsets[i]);
            if (previous == KeyMap.FULL) {
                until = offsets[i];
            } else if (previous != KeyMap.ABSENT) {
                noteSuperseded(previous);
            }
        }
        grouped = 0;
    }

    private void noteSuperseded(long offset) {
        if (offset - from < flagCount) {
            flags.set((int) (offset - from));
        }
        int found = Arrays.binarySearch(firstOffsets, offset);
        superseded[found >= 0 ? found : -found - 2]++;
    }
}
