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
 * silence. It then sets that of the directory's marker too, so while all is silent one thread looks at one file. A directory
 * has its own, since its disk may hang, and only while readers wait there. Thread-safe.
 */
final class StatePoller {
    static final long PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(80);

    /** Beyond this many readers the period grows, which bounds the cost beside streams whose state files keep changing. */
    private static final int READERS_PER_PERIOD = 500;

    /** Its monitor keeps a reader from joining a poller that is ending. */
    private static final Map<Path, StatePoller> BY_DIRECTORY = new HashMap<>();

    private final Path directory;
    private final File marker;
    private final Set<Watch> watches = ConcurrentHashMap.newKeySet();
    private final Runnable poll = this::poll;
    private long markerMillis;
    private boolean markerHadChanged;

    /** One reader's interest in one stream. */
    static final class Watch {
        final StreamFolder stream;
        final Signal signal;
        private final File state;
        private volatile long untilNanos;

        /** Whether it may have missed a change of the marker. */
        private volatile boolean joined;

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
            joined = true;
            add(this);
        }

        void cancel() {
            untilNanos = System.nanoTime();
        }

        private void check() {
            joined = false;
            long modified = state.lastModified();
            if (modified != seenMillis) {
                seenMillis = modified;
                signal.wakeOne();
            }
        }
    }

    private StatePoller(Path directory, Path marker) {
        this.directory = directory;
        this.marker = marker.toFile();
    }

    private static void add(Watch watch) {
        Path directory = Disk.parentOf(watch.stream.path());
        synchronized (BY_DIRECTORY) {
            StatePoller poller = BY_DIRECTORY.get(directory);
            if (poller == null) {
                poller = new StatePoller(directory, watch.stream.directoryMarker());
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
            // While an interrupt is pending, parking would return at once.
            Thread.interrupted();
            LockSupport.parkNanos(PERIOD_NANOS * Math.max(READERS_PER_PERIOD, watches.size()) / READERS_PER_PERIOD);
            Scheduler.runLogged(poll);
        } while (!endIfUnused());
    }

    private void poll() {
        long now = System.nanoTime();
        long marked = marker.lastModified();
        boolean changed = marked != markerMillis || marked == 0;
        for (Watch watch : watches) {
            if (now - watch.untilNanos >= 0) {
                removeIfOver(watch, now);
            } else if (changed || markerHadChanged || watch.joined) {
                watch.check();
            }
        }
        markerMillis = marked;
        // A second change within the same millisecond leaves the marker's time as it is.
        markerHadChanged = changed;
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
