package io.streamlog.internal.disk.admin;

import io.streamlog.Progress;

/** Counts bytes, and reports them often enough to cancel promptly but not for every record. */
final class ProgressCounter {
    private static final long REPORT_BYTES = 256 << 10;

    private final Progress progress;
    private final long estimate;
    private long done;
    private long reported;

    ProgressCounter(Progress progress, long estimate) {
        this.progress = progress;
        this.estimate = estimate;
        progress.report(0, estimate);
    }

    void add(long bytes) {
        done += bytes;
        if (done - reported >= REPORT_BYTES) {
            reported = done;
            progress.report(done, Math.max(done, estimate));
        }
    }

    void finish() {
        long total = Math.max(done, estimate);
        progress.report(total, total);
    }
}
