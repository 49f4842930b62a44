package io.streamlog.internal.disk.log;

import java.util.concurrent.TimeUnit;

/** How fast a stream is being written, measured over samples of a fixed number of bytes. Not thread-safe. */
final class WriteRateEstimator {
    private static final long SAMPLE_BYTES = 256 << 10;
    /** A stream is busy while it writes a sample in less than this. */
    private static final long BUSY_NANOS = TimeUnit.MILLISECONDS.toNanos(125);

    private long bytesInSample;
    private long sampleStartNanos = System.nanoTime() - BUSY_NANOS;
    private long bytesWhileBusy;
    private long lastSampleBytes;
    private long lastSampleNanos = BUSY_NANOS;

    /** Counts an append, and returns whether it ends a sample. */
    boolean count(int bytes) {
        bytesInSample += bytes;
        if (bytesInSample < SAMPLE_BYTES) {
            return false;
        }
        long now = System.nanoTime();
        lastSampleBytes = bytesInSample;
        lastSampleNanos = Math.max(1, now - sampleStartNanos);
        bytesWhileBusy = lastSampleNanos < BUSY_NANOS ? bytesWhileBusy + bytesInSample : 0;
        bytesInSample = 0;
        sampleStartNanos = now;
        return true;
    }

    boolean isBusy() {
        return lastSampleNanos < BUSY_NANOS && System.nanoTime() - sampleStartNanos < BUSY_NANOS;
    }

    /**
     * Returns how much the stream may be expected to write in this time: at the rate of its last sample, but no more than
     * it has written since it became busy, because a short burst is as fast as a long one.
     */
    long bytesIn(long nanos) {
        return Math.min(bytesWhileBusy, lastSampleBytes * nanos / lastSampleNanos);
    }

    /** Makes the stream count as not busy until it has written another sample. */
    void reset() {
        lastSampleNanos = BUSY_NANOS;
        bytesWhileBusy = 0;
    }
}
