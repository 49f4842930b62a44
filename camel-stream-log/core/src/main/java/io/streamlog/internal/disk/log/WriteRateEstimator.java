package io.streamlog.internal.disk.log;

import java.util.concurrent.TimeUnit;

/** How fast a stream is being written, measured once in a stride of bytes. Not thread-safe. */
final class WriteRateEstimator {
    private static final long STRIDE = 256 << 10;
    /** A stream is busy while it writes a stride in less than this. */
    private static final long BUSY_NANOS = TimeUnit.MILLISECONDS.toNanos(125);

    private long bytesInStride;
    private long strideStartNanos = System.nanoTime() - BUSY_NANOS;
    private long bytesWhileBusy;
    private long lastStrideBytes;
    private long lastStrideNanos = BUSY_NANOS;

    /** Counts an append, and returns whether it ends a stride. */
    boolean count(int bytes) {
        bytesInStride += bytes;
        if (bytesInStride < STRIDE) {
            return false;
        }
        long now = System.nanoTime();
        lastStrideBytes = bytesInStride;
        lastStrideNanos = Math.max(1, now - strideStartNanos);
        bytesWhileBusy = lastStrideNanos < BUSY_NANOS ? bytesWhileBusy + bytesInStride : 0;
        bytesInStride = 0;
        strideStartNanos = now;
        return true;
    }

    boolean isBusy() {
        return lastStrideNanos < BUSY_NANOS && System.nanoTime() - strideStartNanos < BUSY_NANOS;
    }

    /**
     * Returns how much the stream may be expected to write in this time: at the pace of its last stride, but no more than
     * it has written since it became busy, because a short burst is as fast as a long one.
     */
    long bytesIn(long nanos) {
        return Math.min(bytesWhileBusy, lastStrideBytes * nanos / lastStrideNanos);
    }

    /** Makes the stream count as not busy until it has written another stride. */
    void forget() {
        lastStrideNanos = BUSY_NANOS;
        bytesWhileBusy = 0;
    }
}
