package io.streamlog.internal.disk.log;

import io.streamlog.DiskFullException;
import io.streamlog.Receipt;
import io.streamlog.StreamLogException;
import io.streamlog.StreamSettings;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.DiskErrors;
import io.streamlog.internal.disk.fs.FileLocks;
import io.streamlog.internal.disk.record.NewRecord;
import io.streamlog.internal.disk.segment.ActiveSegment;
import io.streamlog.internal.disk.segment.SegmentFile;
import io.streamlog.internal.disk.state.LogTail;
import io.streamlog.internal.disk.state.StateFile;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one writer of a stream, from taking its file lock to releasing it. One lock orders appends, rolls and deletions.
 *
 * <p>A full disk fails only the append. Any other disk failure closes the writer without tidying up, exactly as a crash
 * would, and a new writer recovers the stream; so there is one way back from every failure. Thread-safe.
 */
public final class LogWriter {
    private static final Logger LOG = LoggerFactory.getLogger(LogWriter.class);
    private static final int TICKS_BETWEEN_LOOKS = 2;
    private static final int TICKS_BETWEEN_IDLE_LOOKS = 20;
    private static final int TICKS_UNTIL_RESTING = 2;
    private static final int TICKS_UNTIL_UNMAPPED = 240;
    private static final long DORMANT_MILLIS = 60_000;

    private final StreamFolder stream;
    private final FileLocks.Lock fileLock;
    private final StateFile state;
    private final LogTail tail;
    private final Flusher flusher;
    private final LogSegments segments;
    private final RetentionEnforcer reaper;
    private final ReentrantLock lock = new ReentrantLock();
    private final Owners owners = new Owners();
    private final AtomicBoolean flushScheduled = new AtomicBoolean();

    private volatile WriterConfig policy = owners.policy();
    private volatile long lastTimestamp;
    private volatile boolean closed;
    private volatile @Nullable StreamLogException failure;
    private volatile long dormantUntil = Long.MIN_VALUE;
    private Clock clock = Clock.systemUTC();
    private int idleTicks;
    private int ticks;

    /** Recovers the stream. The lock passes to the writer if this returns. */
    LogWriter(StreamFolder stream, FileLocks.Lock fileLock) throws IOException {
        this.stream = stream;
        this.fileLock = fileLock;
        this.state = new StateFile(stream);
        String movedTo = state.state().movedTo();
        if (!movedTo.isEmpty() && Disk.exists(Path.of(movedTo))) {
            throw new NoSuchFileException(stream.path().toString());
        }
        LogRecovery recovered = new LogRecovery(stream, state);
        this.tail = new LogTail(stream, state.state(), recovered.firstOffset());
        this.lastTimestamp = state.state().lastTimestamp();
        this.flusher = new Flusher(stream, state, tail, () -> lastTimestamp, owners::countFlush);
        SegmentPreallocator groundwork =
                new SegmentPreallocator(stream, state.state(), () -> policy, task -> owners.schedule(task, 0));
        this.segments = new LogSegments(stream, recovered, tail, flusher, groundwork);
        this.reaper = new RetentionEnforcer(stream, segments, tail, flusher, owners);
        tail.publish();
    }

    public StreamFolder stream() {
        return stream;
    }

    /** Seals the active segment and flushes, after which every segment may be deleted. */
    public void sealAndFlush() {
        locked("flush", () -> {
            segments.seal();
            flusher.checkpoint();
        });
    }

    public void noticeDeletions() {
        locked("trim", reaper::noticeDeletions);
    }

    /** Returns the segments, or null if the writer has closed. */
    public @Nullable Snapshot snapshot() {
        lock.lock();
        try {
            noticeDeletions();
            return closed ? null : segments.snapshot();
        } finally {
            lock.unlock();
        }
    }

    WriterConfig policy() {
        return policy;
    }

    boolean isClosed() {
        return closed;
    }

    /** Returns what closed the writer; null if it is open or was closed cleanly. */
    @Nullable
    StreamLogException failure() {
        return failure;
    }

    long nextOffset() {
        return tail.nextOffset();
    }

    /** Read without the lock, to choose among idle writers. */
    int idleTicks() {
        return idleTicks;
    }

    /** Returns the time until which a closed writer need not be opened again for retention's sake. */
    long dormantUntil() {
        return dormantUntil;
    }

    /**
     * Appends the records that have no receipt yet, adds theirs, and waits for as much flushing as {@code sync} demands.
     * Returns false, having appended none, if the writer has closed.
     */
    boolean append(List<NewRecord> records, List<Receipt> receipts) {
        boolean newlyMapped;
        boolean flushIsLate;
        lock.lock();
        try {
            if (closed || (idleTicks > TICKS_UNTIL_RESTING && !isStillInPlace())) {
                return false;
            }
            newlyMapped = !segments.isMapped();
            idleTicks = 0;
            long now = clock.millis();
            if (policy.hasCapacity) {
                reaper.requireCapacity(records.subList(receipts.size(), records.size()), policy, now);
            }
            flushIsLate = flusher.isLate(now, policy.syncIntervalNanos);
            while (receipts.size() < records.size()) {
                receipts.add(appendOne(records.get(receipts.size()), now));
            }
        } catch (IOException e) {
            throw fail("append to", e);
        } finally {
            lock.unlock();
            tail.wakeReaders();
            scheduleFlush();
        }
        if (newlyMapped) {
            Writers.noteMapped(this);
        }
        long end = receipts.get(receipts.size() - 1).offset() + 1;
        if (policy.flushesAlways) {
            flushUpTo(end);
        } else if (flushIsLate) {
            flushing(() -> flusher.catchUp(end, policy.syncIntervalNanos));
        }
        return true;
    }

    void flushUpTo(long offset) {
        flushing(() -> flusher.flushUpTo(offset));
    }

    /** Returns whether a small append would find room, in the stream and on its disk. */
    boolean hasRoom() {
        AtomicBoolean room = new AtomicBoolean();
        locked(
                "check",
                () -> room.set(
                        (!policy.hasCapacity || reaper.checkCapacity(1, Disk.PAGE, policy, clock.millis()) == null)
                                && SegmentFile.hasRoom(stream.path(), policy.settings)));
        return room.get();
    }

    /** Called four times a second. */
    void tick() {
        locked("maintain", () -> {
            idleTicks++;
            if (idleTicks <= TICKS_UNTIL_RESTING || idleTicks % TICKS_BETWEEN_IDLE_LOOKS == 0) {
                checkFilesAreInPlace();
            }
            if (++ticks % TICKS_BETWEEN_LOOKS == 0) {
                reaper.noticeDeletions();
            }
            reaper.onTimer(policy, clock.millis());
            segments.releaseSoon();
            if (idleTicks == TICKS_UNTIL_RESTING) {
                segments.rest();
            } else if (idleTicks == TICKS_UNTIL_UNMAPPED) {
                unmapLocked();
            }
        });
    }

    /** Closes the active segment's files until the next append. */
    void unmap() {
        try {
            locked("close a segment of", this::unmapLocked);
        } catch (StreamLogException logged) {
            // The caller is appending to another stream, and must not fail for this one.
        }
    }

    /** Returns false if the writer has closed. */
    boolean addOwner(Owner owner) {
        lock.lock();
        try {
            if (!closed && owners.add(owner)) {
                applyOwnersSettings();
            }
            return !closed;
        } finally {
            lock.unlock();
        }
    }

    /** Returns whether any owner is left. */
    boolean removeOwner(Owner owner) {
        lock.lock();
        try {
            if (!owners.removeUnlessLast(owner)) {
                return false;
            }
            applyOwnersSettings();
            // The flush and the chores that were scheduled may have been lost with that owner's threads.
            segments.forgetRequests();
            flushScheduled.set(false);
            scheduleFlush();
            return true;
        } finally {
            lock.unlock();
        }
    }

    void checkAgreesWith(StreamSettings settings, String origin) {
        owners.checkAgreeWith(settings, origin);
    }

    /** Takes up the owners' present settings, and applies retention under them. */
    void applyOwnersSettings() {
        locked("apply the settings of", () -> {
            Owner.Host host = owners.host();
            if (host == null) {
                return;
            }
            WriterConfig merged = owners.policy();
            policy = merged;
            clock = host.clock();
            if (merged.retains
                    && host.announce(stream, merged.settings)
                    && !merged.recorded().equals(state.state().recorded())) {
                state.change(before -> before.withRecorded(merged.recorded()));
            }
            reaper.applyAll(merged, clock.millis());
        });
    }

    /** Flushes and closes, leaving the active segment for the next writer to continue. */
    void close() {
        locked("close", () -> {
            flusher.checkpoint();
            flusher.stop(new IOException("the writer has closed"));
            segments.pause();
            state.change(before -> before.withWriter(""));
            release();
        });
    }

    /** Closes an idle writer to free its descriptor. */
    void retire() {
        locked("close", () -> {
            long consumedCheck = policy.settings.deleteConsumed() ? clock.millis() + DORMANT_MILLIS : Long.MAX_VALUE;
            dormantUntil = Math.min(reaper.ageDeadline(policy), consumedCheck);
            close();
        });
    }

    private Receipt appendOne(NewRecord record, long now) throws IOException {
        WriterConfig current = policy;
        makeRoom(record.length(), now, current);
        Receipt receipt = new Receipt(tail.nextOffset(), Math.max(now, lastTimestamp));
        if (receipt.timestamp() != lastTimestamp) {
            lastTimestamp = receipt.timestamp();
        }
        segments.append(record, receipt.timestamp(), current);
        if (segments.takeRolled()) {
            reaper.onRoll(current, now);
            segments.workAhead(record.length());
        }
        return receipt;
    }

    private void makeRoom(int length, long now, WriterConfig current) throws IOException {
        if (!segments.isMapped()) {
            // A segment must not be started or mapped in a folder that is no longer the stream's.
            checkFilesAreInPlace();
        }
        while (true) {
            try {
                segments.makeRoom(length, now, current);
                return;
            } catch (IOException e) {
                if (!(translate("append to", e) instanceof DiskFullException full)) {
                    throw e;
                }
                if (!reaper.relieveDisk(current, now)) {
                    throw full;
                }
            }
        }
    }

    /** The timer seldom looks at an idle writer's files. If they are gone, the append is left to a new writer. */
    private boolean isStillInPlace() {
        try {
            checkFilesAreInPlace();
        } catch (IOException e) {
            fail("append to", e);
        }
        return !closed;
    }

    /** Appends to a deleted or unmounted file succeed, so this is how their loss comes to light. */
    private void checkFilesAreInPlace() throws IOException {
        if (!fileLock.isInPlace()) {
            throw new NoSuchFileException(
                    stream.path().resolve(StreamFolder.LOCK_FILE).toString());
        }
        ActiveSegment active = segments.active();
        if (active != null && !active.folder().hasData()) {
            // Claiming its offsets as flushed keeps them from being given out again, and makes readers report them.
            state.advance(tail.nextOffset(), lastTimestamp);
            throw new NoSuchFileException(active.folder().dataFile().toString());
        }
    }

    private void unmapLocked() throws IOException {
        segments.unmap();
        Writers.noteUnmapped(this);
    }

    /** The flush starts after half the interval, which leaves it the other half to finish. */
    private void scheduleFlush() {
        if (!flushScheduled.get() && !closed && flushScheduled.compareAndSet(false, true)) {
            owners.schedule(this::checkpoint, policy.syncIntervalNanos / 2);
        }
    }

    /** Flushes and records the flushed offset. A failure closes the writer, and is logged rather than thrown. */
    public void checkpoint() {
        flushScheduled.set(false);
        try {
            flusher.checkpoint();
        } catch (IOException e) {
            fail("flush", e);
        }
    }

    private void flushing(Work work) {
        try {
            work.run();
        } catch (IOException e) {
            throw fail("flush", e);
        }
    }

    private void locked(String verb, Work work) {
        lock.lock();
        try {
            if (!closed) {
                work.run();
            }
        } catch (IOException e) {
            throw fail(verb, e);
        } finally {
            lock.unlock();
        }
    }

    private StreamLogException fail(String verb, IOException cause) {
        StreamLogException translated = translate(verb, cause);
        lock.lock();
        try {
            if (!closed) {
                failure = translated;
                LOG.error("{}", translated.getMessage());
                flusher.stop(cause);
                abandonActiveSegment(cause);
                release();
            }
        } finally {
            lock.unlock();
        }
        return translated;
    }

    private void abandonActiveSegment(IOException cause) {
        try {
            segments.abandon();
        } catch (IOException | RuntimeException e) {
            cause.addSuppressed(e);
        }
    }

    private void release() {
        tail.close();
        fileLock.close();
        closed = true;
        Writers.noteClosed(this);
    }

    private StreamLogException translate(String verb, IOException cause) {
        return DiskErrors.translate(cause, verb + " stream '" + stream.name() + "'", stream.path());
    }

    private interface Work {
        void run() throws IOException;
    }
}
