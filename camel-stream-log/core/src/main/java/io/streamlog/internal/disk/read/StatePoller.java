package io.streamlog.internal.disk.read;

import io.streamlog.internal.concurrent.Scheduler;
import io.streamlog.internal.concurrent.Signal;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.File;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Wakes idle readers when the time of their stream's state file changes, which a writer sees to with its first append after a
 * silence. One thread that looks at a hundred files costs far less than a hundred that each wake to read. A directory has its
 * own, since its disk may hang, and only while readers wait there. Thread-safe.
 */
final class StatePoller {
    static final long PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(80);

    /** Beyond this many readers the period grows, so that the cost does not. */
    private static final int READERS_PER_PERIOD = 100;

    /** Its monitor keeps a reader from joining a poller that is ending. */
    private static final Map<Path, StatePoller> BY_DIRECTORY = new HashMap<>();

    private final Path directory;
    private final Set<Watch> watches = ConcurrentHashMap.newKeySet();
    private final Runnable poll = this::poll;

    /** One reader's interest in one stream. */
    static final class Watch {
        final StreamFolder stream;
        final Signal signal;
        private final File state;
        private volatile long untilNanos;

        /** Changed only just before the reader is woken, so it has read whatever was appended before this time. */
        private volatile long seenMillis;

        Watch(StreamFolder stream, Signal signal) {
            this.stream = stream;
            this.signal = signal;
            this.state = stream.stateFile().toFile();
        }

        /** Has the signal woken by the next change within this time, or by one that it has not been woken for yet. */
        void keepFor(long nanos) {
            untilNanos = System.nanoTime() + nanos;
            add(this);
        }

        void cancel() {
            untilNanos = System.nanoTime();
        }
    }

    private StatePoller(Path directory) {
        this.directory = directory;
    }

    private static void add(Watch watch) {
        Path directory = Disk.parentOf(watch.stream.path());
        synchronized (BY_DIRECTORY) {
            StatePoller poller = BY_DIRECTORY.get(directory);
            if (poller == null) {
                poller = new StatePoller(directory);
                Thread thread = new Thread(null, poller::run, "stream-log-poller", 0, false);
                thread.setDaemon(true);
                try {
                    thread.start();
                } catch (OutOfMemoryError noThread) {
                    // The reader looks for itself, and asks again then.
                    return;
                }
                BY_DIRECTORY.put(directory, poller);
            }
            poller.watches.add(watch);
        }
    }

    private void run() {
        do {
            LockSupport.parkNanos(PERIOD_NANOS * Math.max(READERS_PER_PERIOD, watches.size()) / READERS_PER_PERIOD);
            Scheduler.runLogged(poll);
        } while (!endIfUnused());
    }

    private void poll() {
        long now = System.nanoTime();
        for (Watch watch : watches) {
            if (now - watch.untilNanos >= 0) {
                removeIfOver(watch, now);
                continue;
            }
            long modified = watch.state.lastModified();
            if (modified != watch.seenMillis) {
                watch.seenMillis = modified;
                watch.signal.wakeOne();
            }
        }
    }

    private void removeIfOver(Watch watch, long now) {
        synchronized (BY_DIRECTORY) {
            if (now - watch.untilNanos >= 0) {
                watches.remove(watch);
            }
        }
    }

    private boolean endIfUnused() {
        synchronized (BY_DIRECTORY) {
            if (!watches.isEmpty()) {
                return false;
            }
            BY_DIRECTORY.remove(directory, this);
            return true;
        }
    }
}
