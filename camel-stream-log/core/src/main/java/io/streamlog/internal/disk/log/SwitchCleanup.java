package io.streamlog.internal.disk.log;

import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.FileInUseException;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * What is left to do after the rename of a switch: to make it durable, and only then to delete the folders that a merge has
 * covered. Whoever relies on that does it first: the rewriter, retention, a closing writer or a recovery. Every step can be
 * repeated. Thread-safe.
 */
final class SwitchCleanup {
    private final StreamFolder stream;
    private final Deque<SegmentFolder> unforced = new ArrayDeque<>();
    private final Deque<SegmentFolder> covered = new ArrayDeque<>();
    private final Deque<SegmentFolder> hidden = new ArrayDeque<>();
    private volatile boolean hasCovered;
    private volatile boolean hasHidden;
    private boolean stopped;

    SwitchCleanup(StreamFolder stream) {
        this.stream = stream;
    }

    /** Notes segments whose file has been replaced, and the folders that they cover, oldest first. */
    synchronized void add(List<SegmentFolder> switched, List<SegmentFolder> coveredFolders) {
        unforced.addAll(switched);
        covered.addAll(coveredFolders);
        hasCovered = !covered.isEmpty();
    }

    /**
     * Takes covered folders out of the stream. Once the segment that covers them was deleted, they would pass for its oldest.
     * Without any, this waits for nothing.
     *
     * @throws FileInUseException if another program keeps one
     */
    void hideCovered() throws IOException {
        if (!hasCovered) {
            return;
        }
        synchronized (this) {
            force();
            while (!stopped && !covered.isEmpty()) {
                hidden.add(covered.getFirst().hide(false));
                hasHidden = true;
                covered.removeFirst();
            }
            hasCovered = !covered.isEmpty();
        }
    }

    /** Returns whether covered folders still take space, without waiting for their deletion. */
    boolean holdsSpace() {
        return hasCovered || hasHidden;
    }

    /** Does all that is left. */
    synchronized void finish() throws IOException {
        force();
        hideCovered();
        if (!stopped && !hidden.isEmpty()) {
            Disk.forceFolder(stream.path());
            while (!hidden.isEmpty()) {
                Disk.deleteLeftover(hidden.getFirst().path());
                hidden.removeFirst();
            }
            hasHidden = false;
        }
    }

    /** As {@link #finish}, but leaves what another program keeps open for later. */
    void tryFinish() throws IOException {
        try {
            finish();
        } catch (FileInUseException e) {
            // The next switch, deletion or recovery tries again.
        }
    }

    /** Waits for a step in progress and skips later ones, so that none outlives the writer's lock. */
    synchronized void stop() {
        stopped = true;
    }

    private void force() throws IOException {
        while (!stopped && !unforced.isEmpty()) {
            try {
                unforced.getFirst().finishSwitch();
            } catch (NoSuchFileException e) {
                // Deleted meanwhile, which the writer notices like any other deletion.
            }
            unforced.removeFirst();
        }
    }
}
