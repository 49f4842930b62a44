package io.streamlog.internal.disk.log;

import io.streamlog.internal.disk.chronicle.QueueLayout;
import io.streamlog.internal.disk.dedup.DedupWindow;
import io.streamlog.internal.disk.fs.FileInUseException;
import io.streamlog.internal.disk.fs.NoSpaceException;
import io.streamlog.internal.disk.record.RecordFormat;
import io.streamlog.internal.disk.segment.ActiveSegment;
import io.streamlog.internal.disk.segment.FullDisk;
import io.streamlog.internal.disk.segment.RecordBatch;
import io.streamlog.internal.disk.segment.SegmentFile;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A writer's segments: the sealed ones, oldest first, and at most one that takes appends. The next is created only by
 * the append that needs it. Guarded by the append lock.
 */
final class LogSegments {
    private static final Logger LOG = LoggerFactory.getLogger(LogSegments.class);

    private final StreamFolder stream;
    private final LogTail tail;
    private final Flusher flusher;
    private final SegmentPreallocator preallocator;
    private final DedupWindow dedup;
    private final SwitchCleanup cleanup;
    private final Deque<SegmentMetadata> sealed = new ArrayDeque<>();
    private @Nullable ActiveSegment active;
    private long sealedBytes;
    private long sealedMessages;
    /** What the folders that the last switch has covered take until they are deleted. */
    private long coveredBytes;

    private boolean rolled;
    private boolean oldestIsInUse;

    /** Whether the last segment was sealed because a batch found no room halfway, as under a quota. */
    private boolean sealedByRefusal;

    LogSegments(
            StreamFolder stream,
            LogRecovery recovered,
            LogTail tail,
            Flusher flusher,
            SegmentPreallocator preallocator,
            DedupWindow dedup) {
        this.stream = stream;
        this.tail = tail;
        this.flusher = flusher;
        this.preallocator = preallocator;
        this.dedup = dedup;
        this.cleanup = recovered.cleanup();
        recovered.sealed().forEach(this::addSealed);
        active = recovered.paused();
        if (active != null) {
            flusher.segmentOpened(active.folder());
        }
        publishStarts();
    }

    Collection<SegmentMetadata> sealed() {
        return sealed;
    }

    @Nullable
    SegmentMetadata oldestSealed() {
        return sealed.peekFirst();
    }

    @Nullable
    ActiveSegment active() {
        return active;
    }

    SegmentList list() {
        List<SegmentMetadata> segments = new ArrayList<>(sealed);
        if (active != null) {
            segments.add(active.metadata());
        }
        return new SegmentList(segments, active != null, tail.nextOffset());
    }

    boolean hasOpenFile() {
        return active != null && active.isOpen();
    }

    int descriptors() {
        SegmentFile file = active == null ? null : active.file();
        return file == null ? 0 : file.descriptors();
    }

    long messages() {
        return sealedMessages + (active == null ? 0 : active.messages());
    }

    /** Returns the disk space that the stream would take with this many more bytes of records. */
    long bytesWith(long records) {
        long open = active == null ? SegmentMetadata.diskBytes(QueueLayout.OPENING_BYTES) : active.diskBytesWith(0);
        return sealedBytes + open + records;
    }

    /** Returns whether a segment was sealed or started since the last call. */
    boolean takeRolled() {
        boolean was = rolled;
        rolled = false;
        return was;
    }

    /** Seals the active segment if the batch belongs in the next, and returns whether it did. */
    boolean sealBefore(RecordBatch batch, long now, WriterConfig config) throws IOException {
        boolean seals = active != null && (isDue(active, now, config) || !accepts(active, batch, config));
        if (seals) {
            seal();
        }
        return seals;
    }

    /**
     * Reserves for a batch, after {@link #sealBefore}. A new segment takes it whatever the {@code segment-} options say. If this
     * fails for lack of space, it can be tried again.
     *
     * @return the new segment that the batch is to start, or null if it fits in the active one
     */
    @Nullable
    SegmentFile makeRoom(RecordBatch batch, WriterConfig config) throws IOException {
        if (active == null) {
            return preallocator.nextSegment(batch.length());
        }
        active.makeRoomFor(batch.length(), active.isOpen() ? config.settings : IoPolicy.forReopening(config));
        return null;
    }

    /**
     * Writes a batch, in the segment that {@link #makeRoom} returned if any. A {@link NoSpaceException} has stored nothing.
     * Otherwise {@link #publish} must follow.
     */
    void write(RecordBatch batch, long timestamp, @Nullable SegmentFile next) throws IOException {
        if (next == null) {
            ActiveSegment segment = Objects.requireNonNull(active);
            try {
                segment.append(batch, timestamp);
            } catch (NoSpaceException e) {
                if (segment.endsInPartialBatch()) {
                    sealedByRefusal = true;
                    // Gives back the space that the batch took.
                    seal();
                }
                throw e;
            }
            return;
        }
        active = ActiveSegment.start(next, tail.nextOffset(), batch, timestamp);
        if (sealedByRefusal) {
            // Otherwise each further attempt would seal a segment, however little that holds.
            next.alwaysReserve();
            sealedByRefusal = false;
        }
        flusher.segmentOpened(active.folder());
        publishStarts();
        // The segment before may have been kept only because it held the newest message.
        rolled = true;
    }

    /** Shows readers the batch just written, all at once, and seals its segment if that is now full. */
    void publish(RecordBatch batch, WriterConfig config) throws IOException {
        ActiveSegment segment = Objects.requireNonNull(active);
        tail.setNextOffset(tail.nextOffset() + batch.size());
        // After a roll, retention has yet to make room.
        if (preallocator.countAppend(batch, config) && !rolled) {
            preallocator.preallocate(segment, batch.meanLength());
        }
        if (segment.messages() >= config.segmentMessages
                || segment.diskBytesWith(RecordFormat.CONTENT_AT) > config.segmentBytes) {
            seal();
        }
    }

    /** Seals the active segment if a {@code segment-} option is reached, or all of it is past {@code max-age}. */
    void sealIfDue(long now, WriterConfig config) throws IOException {
        if (active != null
                && (isDue(active, now, config) || now - active.metadata().lastTimestamp() > config.maxAgeMillis)) {
            seal();
        }
    }

    void seal() throws IOException {
        ActiveSegment segment = active;
        if (segment != null) {
            dedup.beforeSeal(tail.nextOffset());
            addSealed(segment.seal(preallocator::closeLater));
            active = null;
            rolled = true;
            flusher.segmentSealed(segment.folder());
        }
    }

    /**
     * Deletes the oldest sealed segment. A busy stream's space comes back a moment later.
     *
     * @return null if another program keeps it from being deleted, which only the first attempt waits for
     */
    @Nullable
    SegmentMetadata deleteOldest() throws IOException {
        SegmentFolder hidden;
        try {
            cleanup.hideCovered();
            hidden = stream.segmentAt(sealed.getFirst().firstOffset()).hide(!oldestIsInUse);
        } catch (FileInUseException e) {
            if (!oldestIsInUse) {
                LOG.warn(
                        "Stream '{}' cannot delete its oldest segment, and keeps trying: {}.",
                        stream.name(),
                        e.getMessage());
            }
            oldestIsInUse = true;
            return null;
        }
        SegmentMetadata oldest = removeOldest();
        preallocator.closeLater(hidden.unlink());
        return oldest;
    }

    /** Counts a packed segment in place of the run of sealed ones whose first data file it has just replaced. */
    void replace(List<SegmentMetadata> run, SegmentMetadata packed) {
        List<SegmentFolder> folders = run.stream()
                .map(segment -> stream.segmentAt(segment.firstOffset()))
                .toList();
        cleanup.add(folders.subList(0, 1), folders.subList(1, folders.size()));
        coveredBytes =
                run.stream().skip(1).mapToLong(SegmentMetadata::diskBytes).sum();
        Deque<SegmentMetadata> later = new ArrayDeque<>();
        while (!sealed.isEmpty() && sealed.getLast().firstOffset() >= packed.firstOffset()) {
            SegmentMetadata last = sealed.removeLast();
            sealedBytes -= last.diskBytes();
            sealedMessages -= last.messages();
            if (last.firstOffset() >= packed.nextOffset()) {
                later.addFirst(last);
            }
        }
        addSealed(packed);
        later.forEach(this::addSealed);
        if (run.size() > 1) {
            publishStarts();
        }
    }

    /**
     * A merge makes room at its rename, but frees the space only afterwards. This frees it now if the senders have meanwhile
     * taken more than {@code max-bytes} and the one segment that a rewrite may add.
     */
    void freeCoveredBeyond(WriterConfig config) throws IOException {
        long beyond = sealedBytes + coveredBytes - config.segmentBytes;
        if (cleanup.holdsSpace() && beyond > config.settings.maxBytes().orElse(Long.MAX_VALUE)) {
            FullDisk.unlessFull(stream.path(), cleanup::tryFinish);
        }
    }

    SwitchCleanup cleanup() {
        return cleanup;
    }

    /** Called after the deletions of a roll, which make room on the disk for the new segment. */
    void preallocate(int record) {
        if (active != null) {
            preallocator.preallocate(active, record);
        }
    }

    SegmentPreallocator preallocator() {
        return preallocator;
    }

    /** Closes the files until the next append. */
    void closeFiles() throws IOException {
        if (active != null) {
            active.closeFile();
        }
        preallocator.releaseAll();
    }

    /** Closes the files durably, for a later writer to continue. */
    void pause() throws IOException {
        if (active != null) {
            active.pause();
        }
        preallocator.releaseAll();
    }

    /** Releases the files after a failure, leaving the rest to recovery. */
    void abandon() throws IOException {
        try {
            if (active != null) {
                active.abandon();
            }
        } finally {
            preallocator.releaseAll();
        }
    }

    /** Forgets the oldest sealed segment, which readers then count as deleted. */
    SegmentMetadata removeOldest() {
        SegmentMetadata oldest = sealed.removeFirst();
        oldestIsInUse = false;
        sealedBytes -= oldest.diskBytes();
        sealedMessages -= oldest.messages();
        // If a later segment is missing, the offsets up to the next are damage, and must not pass for deleted.
        tail.setFirstOffset(oldest.nextOffset());
        tail.removeOldestSegment();
        return oldest;
    }

    private static boolean isDue(ActiveSegment segment, long now, WriterConfig config) {
        return segment.messages() >= config.segmentMessages
                || now - segment.firstTimestamp() >= config.segmentAgeMillis;
    }

    private static boolean accepts(ActiveSegment segment, RecordBatch batch, WriterConfig config) throws IOException {
        return segment.messages() + batch.size() <= Math.min(config.segmentMessages, QueueLayout.MAX_RECORDS)
                && segment.accepts(batch.length(), config.segmentBytes);
    }

    private void publishStarts() {
        tail.setSegments(list().segments().stream()
                .mapToLong(SegmentMetadata::firstOffset)
                .toArray());
    }

    private void addSealed(SegmentMetadata metadata) {
        sealed.addLast(metadata);
        sealedBytes += metadata.diskBytes();
        sealedMessages += metadata.messages();
    }
}
