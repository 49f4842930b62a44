package io.streamlog.internal.disk.log;

import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.state.LogTail;
import io.streamlog.internal.disk.state.StateFile;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Forces a stream's appends to the disk, outside the append lock. One thread flushes at a time, for everything appended
 * before it began, so concurrent senders share a flush. Chronicle's own {@code sync()} is not used: it is asynchronous
 * and swallows errors.
 *
 * <p>The page cache takes appends faster than a disk does. So that a power cut costs no more than {@code sync-interval}
 * of them, senders are held back while an older one is unflushed.
 *
 * <p>A failure is final. The kernel reports a lost write once, so a second attempt would succeed with nothing written.
 */
final class Flusher {
    /** Made once, since filling in a stack trace for every flush costs as much as an append. */
    @SuppressWarnings("StaticAssignmentOfThrowable")
    private static final IOException ENDED_ABRUPTLY = new IOException("a flush ended abruptly");

    /** A store's clock may be one that stands still. */
    private static final int MOST_APPENDS_BETWEEN_LOOKS = 32;

    private final StreamFolder stream;
    private final StateFile state;
    private final LogTail tail;
    private final LongSupplier lastTimestamp;
    private final LongConsumer onFlush;

    private final GroupCommit turns;

    /** LogSegments that were created or sealed since the last flush, whose names and summaries need forcing too. */
    private final Set<SegmentFolder> changed = new LinkedHashSet<>();

    private volatile @Nullable SegmentFolder active;

    // No unflushed append is older than the later of these two.
    private volatile long lastFlushStartNanos = System.nanoTime();
    private volatile long lastCleanNanos = lastFlushStartNanos;

    // Guarded by the writer's lock.
    private long lastLookMillis;
    private int appendsUntilLook;

    Flusher(StreamFolder stream, StateFile state, LogTail tail, LongSupplier lastTimestamp, LongConsumer onFlush) {
        this.stream = stream;
        this.state = state;
        this.tail = tail;
        this.lastTimestamp = lastTimestamp;
        this.onFlush = onFlush;
        this.turns = new GroupCommit(tail.nextOffset(), System::nanoTime);
    }

    /** Notes a segment that takes appends from now on, before the first of them. */
    void segmentOpened(SegmentFolder segment) {
        note(segment, segment);
    }

    void segmentSealed(SegmentFolder segment) {
        note(segment, null);
    }

    /** Returns once everything below {@code offset} is on the disk. */
    void flushUpTo(long offset) throws IOException {
        takeTurn(offset, false);
    }

    /**
     * Called under the writer's lock before each append. Returns whether its sender has to {@link #catchUp}.
     *
     * @param nowMillis the append's time, which spares most appends within a millisecond a look at a second clock
     */
    boolean isLate(long nowMillis, long intervalNanos) {
        if (turns.flushedOffset() >= tail.nextOffset()) {
            lastCleanNanos = System.nanoTime();
            return false;
        }
        if (nowMillis == lastLookMillis && --appendsUntilLook > 0) {
            return false;
        }
        boolean late = unflushedNanos() > intervalNanos;
        lastLookMillis = nowMillis;
        appendsUntilLook = late ? 0 : MOST_APPENDS_BETWEEN_LOOKS;
        return late;
    }

    /** Returns once nothing below {@code offset} has been unflushed for longer than the interval. */
    void catchUp(long offset, long intervalNanos) throws IOException {
        long flushed = turns.flushedOffset();
        while (flushed < offset && unflushedNanos() > intervalNanos) {
            flushUpTo(flushed + 1);
            flushed = turns.flushedOffset();
        }
    }

    /** Flushes everything, and records in the stream's state how far that is. */
    void checkpoint() throws IOException {
        takeTurn(Long.MAX_VALUE, true);
    }

    /** Waits for a flush in progress and refuses later ones, so that none outlives the writer's lock. */
    void stop(IOException reason) {
        try {
            turns.await(Long.MAX_VALUE, false);
            turns.end(0, reason);
        } catch (IOException stoppedAlready) {
            // The first failure stands.
        }
    }

    private long unflushedNanos() {
        long now = System.nanoTime();
        return Math.min(now - lastFlushStartNanos, now - lastCleanNanos);
    }

    private void note(SegmentFolder segment, @Nullable SegmentFolder nowActive) {
        synchronized (changed) {
            changed.add(segment);
            active = nowActive;
        }
    }

    private void takeTurn(long offset, boolean record) throws IOException {
        if (!turns.await(offset, !record)) {
            return;
        }
        long start = System.nanoTime();
        // Read first: every segment that holds these offsets has been noted by now.
        long upTo = tail.nextOffset();
        IOException failed = ENDED_ABRUPTLY;
        try {
            List<SegmentFolder> segments;
            SegmentFolder appending;
            synchronized (changed) {
                segments = List.copyOf(changed);
                appending = upTo > turns.flushedOffset() ? active : null;
                changed.clear();
            }
            force(segments, appending);
            if (record) {
                state.advance(upTo, lastTimestamp.getAsLong());
            }
            lastFlushStartNanos = start;
            failed = null;
        } catch (IOException e) {
            failed = e;
            throw e;
        } finally {
            turns.end(upTo, failed);
        }
    }

    private void force(List<SegmentFolder> segments, @Nullable SegmentFolder appending) throws IOException {
        if (segments.isEmpty() && appending == null) {
            return;
        }
        long start = System.nanoTime();
        for (SegmentFolder segment : segments) {
            try {
                segment.force();
            } catch (NoSuchFileException e) {
                requireSealed(segment, e);
            }
        }
        if (appending != null && !segments.contains(appending)) {
            try {
                Disk.force(appending.dataFile());
            } catch (NoSuchFileException e) {
                requireSealed(appending, e);
            }
        }
        if (!segments.isEmpty()) {
            Disk.forceFolder(stream.path());
        }
        onFlush.accept(System.nanoTime() - start);
    }

    /** A sealed segment may be deleted at any time. Appends to one that has vanished are being lost. */
    private void requireSealed(SegmentFolder segment, NoSuchFileException missing) throws NoSuchFileException {
        if (segment.equals(active)) {
            throw missing;
        }
    }
}
