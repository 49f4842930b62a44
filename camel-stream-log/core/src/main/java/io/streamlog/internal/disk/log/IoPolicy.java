package io.streamlog.internal.disk.log;

import io.streamlog.Io;
import io.streamlog.StreamSettings;

/**
 * Decides which of a stream's segments {@code io=auto} maps: those that start while it takes many single sends. A mapping saves
 * each send a system call, but takes milliseconds to set up and three descriptors, and a batch is written faster without one.
 * Appends are counted under the append lock; any thread may ask.
 */
final class IoPolicy {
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
        // Each flush of a mapping also writes Chronicle's header and index, and makes the next send fault.
        boolean maps = !config.flushesAlways
                && config.segmentBytes >= MIN_SEGMENT_BYTES
                && config.segmentMessages >= SENDS
                && config.clock.millis() < hotUntilMillis;
        return maps ? config.settings : plainIfAuto(config.settings);
    }

    /** For a segment that was closed because it was idle or evicted, which may soon happen again. */
    static StreamSettings forReopening(WriterConfig config) {
        return plainIfAuto(config.settings);
    }

    private static StreamSettings plainIfAuto(StreamSettings settings) {
        return settings.io() == Io.AUTO ? settings.withIo(Io.FILE) : settings;
    }
}
