package io.streamlog.internal.disk.chronicle;

import net.openhft.chronicle.core.io.BackgroundResourceReleaser;
import org.jspecify.annotations.Nullable;

/**
 * Chronicle unmaps closed queues on one thread, which heap exhaustion can end and which is never replaced. Deleted
 * segments would then keep their disk space, so the timer does that thread's work.
 */
public final class ReleaserWatchdog {
    private static volatile boolean watching;
    private static volatile @Nullable Thread releaser;

    private ReleaserWatchdog() {}

    /** Has the thread make itself known, since Chronicle does not expose it. */
    static void watch() {
        if (!watching) {
            BackgroundResourceReleaser.run(() -> {
                if (BackgroundResourceReleaser.isOnBackgroundResourceReleaserThread()) {
                    releaser = Thread.currentThread();
                }
            });
            watching = true;
        }
    }

    /** Unmaps what is waiting, unless Chronicle's thread is known to be alive. */
    public static void check() {
        Thread known = releaser;
        if (watching && (known == null || !known.isAlive())) {
            QueueAppender.awaitUnmapping();
        }
    }
}
