package io.streamlog.internal.disk.read;

import io.streamlog.StreamLogException;
import io.streamlog.internal.concurrent.Signal;
import io.streamlog.internal.disk.log.LocalLog;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * How often a reader looks for another process's appends, which go through a mapping and so raise no file event. The
 * pause grows with the silence, and with the number of readers that are idle. Where there are many, waking each costs too
 * much: the {@link StatePoller} wakes the one whose writer has ended its silence. A writer of release 0.1.0 touches no
 * file for that, but it too rewrites the state file when it opens and when it flushes, which the timer watches. Not thread-safe.
 */
final class PollBackoff {
    private static final int MANY_READERS = 20;
    private static final long SHORTEST = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long USUAL_BOUND = TimeUnit.MILLISECONDS.toNanos(50);
    private static final long BOUND_PER_READER = TimeUnit.MILLISECONDS.toNanos(10);
    private static final long LONGEST = TimeUnit.SECONDS.toNanos(1);
    /** File times are coarse, so even a watched reader looks for itself now and then. */
    private static final long WHILE_WATCHED = TimeUnit.SECONDS.toNanos(30);

    private static final Duration PROMPT_FLUSH = Duration.ofSeconds(2);

    private long idleSince = System.nanoTime();
    private long idlePosition = -1;
    private @Nullable FileTime stateChanged;
    private boolean watched;
    private StatePoller.@Nullable Watch watch;

    /** Returns how long to pause, and has {@code signal} end a long pause when the writer touches the state file. */
    long listen(long position, @Nullable StreamFolder stream, Signal signal) {
        long pause = pauseNanos(position, stream);
        if (stream == null || pause <= StatePoller.PERIOD_NANOS) {
            stopListening();
            return pause;
        }
        if (watch == null || !watch.stream.equals(stream) || !watch.signal.equals(signal)) {
            stopListening();
            watch = new StatePoller.Watch(stream, signal);
        }
        watch.keepFor(pause);
        return pause;
    }

    void stopListening() {
        StatePoller.Watch current = watch;
        if (current != null) {
            current.cancel();
        }
    }

    long pauseNanos(long position, @Nullable StreamFolder stream) {
        long now = System.nanoTime();
        if (idlePosition != position) {
            idlePosition = position;
            idleSince = now;
        }
        int readers = LocalLog.WRITER_OPENED.size();
        if (watched && stream != null && readers > MANY_READERS && now - idleSince > LONGEST) {
            return WHILE_WATCHED;
        }
        long bound = Math.min(LONGEST, Math.max(USUAL_BOUND, readers * BOUND_PER_READER));
        return Math.max(SHORTEST, Math.min(bound, (now - idleSince) / 2));
    }

    /** Returns whether the stream may have changed since the last call. */
    boolean watch(@Nullable StreamFolder stream) {
        if (stream == null) {
            return false;
        }
        try {
            FileTime changed = Files.getLastModifiedTime(stream.stateFile());
            if (changed.equals(stateChanged)) {
                return false;
            }
            stateChanged = changed;
            StreamState state = stream.readState();
            watched = state.isClean()
                    || state.recorded().settings().syncInterval().compareTo(PROMPT_FLUSH) <= 0;
        } catch (IOException | StreamLogException forTheReaderToReport) {
            stateChanged = null;
            watched = false;
        }
        return true;
    }
}
