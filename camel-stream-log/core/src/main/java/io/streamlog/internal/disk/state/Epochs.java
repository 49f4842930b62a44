package io.streamlog.internal.disk.state;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Where each recovery found the end of the log. Offsets lost in a power cut are reused, so a position taken
 * before a recovery is only good up to where that recovery began.
 *
 * @param starts oldest first; offsets never fall
 */
public record Epochs(List<Start> starts) {
    public static final Epochs NONE = new Epochs(List.of());

    private static final int MAX_KEPT = 100;

    /**
     * One recovery.
     *
     * @param epoch the epoch that it began
     * @param offset the first offset of that epoch
     */
    public record Start(long epoch, long offset) {}

    public long current() {
        return starts.isEmpty() ? 0 : starts.get(starts.size() - 1).epoch();
    }

    /** Returns the epoch in which an offset was written, or a later one if its start has been merged away. */
    public long at(long offset) {
        long epoch = 0;
        for (Start start : starts) {
            epoch = start.offset() <= offset ? start.epoch() : epoch;
        }
        return epoch;
    }

    /** Begins the next epoch. */
    public Epochs raise(long offset) {
        return raiseTo(current() + 1, offset);
    }

    public Epochs raiseTo(long epoch, long offset) {
        List<Start> more = new ArrayList<>();
        for (Start start : starts) {
            if (start.offset() < offset) {
                more.add(start);
            }
        }
        more.add(new Start(epoch, offset));
        if (more.size() > MAX_KEPT) {
            // Merging errs towards delivering again, never towards skipping.
            Start oldest = more.remove(0);
            more.set(0, new Start(more.get(0).epoch(), oldest.offset()));
        }
        return new Epochs(List.copyOf(more));
    }

    /** Returns where a position taken in {@code epoch} stands now. */
    public long pullBack(long epoch, long offset) {
        for (Start start : starts) {
            if (start.epoch() > epoch) {
                return Math.min(offset, start.offset());
            }
        }
        return offset;
    }

    void put(ByteBuffer block) {
        block.putInt(starts.size());
        starts.forEach(start -> block.putLong(start.epoch()).putLong(start.offset()));
    }

    static Epochs get(ByteBuffer content) {
        List<Start> starts = new ArrayList<>();
        for (int left = content.getInt(); left > 0; left--) {
            starts.add(new Start(content.getLong(), content.getLong()));
        }
        return new Epochs(List.copyOf(starts));
    }
}
