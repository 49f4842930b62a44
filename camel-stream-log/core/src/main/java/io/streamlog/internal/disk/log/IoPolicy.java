package io.streamlog.internal.disk.log;

import io.streamlog.Io;
import io.streamlog.StreamSettings;
import io.streamlog.Sync;
import io.streamlog.internal.disk.chronicle.IoSelector;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Decides which of a stream's segments {@code io=auto} maps: those that start while it takes many single sends. A mapping saves
 * each send a system call, but takes milliseconds to set up and three descriptors, and a batch is written faster without one.
 * Appends are counted under the append lock; any thread may ask.
 */
public final class IoPolicy {
    /** A stream is hot once it has taken this many single sends in a row within {@link #WINDOW_MILLIS}. */
    private static final int SENDS = 4096;

    private static final long WINDOW_MILLIS = 8000;
    private static final long STAYS_HOT_MILLIS = 10_000;

    /** A smaller segment is full before its mapping has paid off. */
    private static final long MIN_SEGMENT_BYTES = 1 << 20;

    private int sends;
    private long windowStartMillis;
    private volatile long hotUntilMillis = Long.MIN_VALUE;

    void countAppend(int records, WriterConfig config) {
        if (records > 1) {
            sends = 0;
            hotUntilMillis = Long.MIN_VALUE;
        } else if (++sends == 1) {
            windowStartMillis = config.clock.millis();
        } else if (sends == SENDS) {
            sends = 0;
            long now = config.clock.millis();
            if (now - windowStartMillis <= WINDOW_MILLIS) {
                hotUntilMillis = now + STAYS_HOT_MILLIS;
            }
        }
    }

    StreamSettings forNewSegment(WriterConfig config) {
        boolean maps = config.clock.millis() < hotUntilMillis && whyNeverMapped(config.settings) == null;
        return maps ? config.settings : plainIfAuto(config.settings);
    }

    /** For a segment that was closed because it was idle or evicted, which may soon happen again. */
    static StreamSettings forReopening(WriterConfig config) {
        return plainIfAuto(config.settings);
    }

    /** Says how a stream is written, and why, for its start-up line. */
    public static String describe(StreamSettings settings, Path folder) {
        IoSelector.Choice allowed = IoSelector.select(settings.io(), folder);
        if (settings.io() != Io.AUTO || !allowed.isMapped()) {
            return allowed.toString();
        }
        String reason = whyNeverMapped(settings);
        return reason == null
                ? "io=mapped while it takes many single sends, since " + allowed.reason() + ", and otherwise io=file"
                : "io=file, since that is faster " + reason + "; only its consumers' positions are mapped";
    }

    /** Returns whether {@link #describe} says the same of both, without asking the filesystem. */
    public static boolean isDescribedAlike(StreamSettings one, StreamSettings other) {
        return one.io() == other.io()
                && (one.io() != Io.AUTO || Objects.equals(whyNeverMapped(one), whyNeverMapped(other)));
    }

    /** Returns null if the stream's segments are mapped while it is hot. */
    private static @Nullable String whyNeverMapped(StreamSettings settings) {
        if (settings.sync() == Sync.ALWAYS) {
            // Each flush of a mapping also writes Chronicle's header and index, and makes the next send fault.
            return "under sync=always";
        }
        boolean small = settings.segmentBytes() < MIN_SEGMENT_BYTES
                || settings.segmentMessages().orElse(SENDS) < SENDS;
        return small ? "for small segments" : null;
    }

    private static StreamSettings plainIfAuto(StreamSettings settings) {
        return settings.io() == Io.AUTO ? settings.withIo(Io.FILE) : settings;
    }
}
