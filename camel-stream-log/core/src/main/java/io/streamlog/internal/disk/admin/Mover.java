package io.streamlog.internal.disk.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.streamlog.DiskFullException;
import io.streamlog.Progress;
import io.streamlog.StreamLogException;
import io.streamlog.StreamSettings;
import io.streamlog.internal.disk.dedup.DedupAdmin;
import io.streamlog.internal.disk.directory.Directories;
import io.streamlog.internal.disk.directory.DirectoryLocator;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.FileInUseException;
import io.streamlog.internal.disk.fs.FileLocks;
import io.streamlog.internal.disk.log.LocalLog;
import io.streamlog.internal.disk.log.LogWriter;
import io.streamlog.internal.disk.offsets.DiskOffsetLease;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.segment.SegmentSummary;
import io.streamlog.internal.disk.state.PositionFiles;
import io.streamlog.internal.disk.state.StateFile;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.text.Sizes;
import java.io.File;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves a stream to another directory: it copies to a hidden name, marks the source, renames the copy into place, and
 * deletes the source. Until the rename the source counts, and after it the copy, so a move can stop anywhere. Sealed
 * segments are copied while the stream is written; the writer is closed only for the rest. One instance makes one move.
 */
final class Mover {
    private static final Logger LOG = LoggerFactory.getLogger(Mover.class);

    /** Rounds of catching up with the writer, which may be faster than the copy. */
    private static final int MAX_ROUNDS = 10;
    /** The mark must fit in the state's page. */
    private static final int LONGEST_PATH = 1024;

    private final Directories directories;
    private final StreamFolder source;
    private final StreamFolder target;
    private final StreamFolder draft;
    /** The summary that each segment had before it was copied, by its folder's name. */
    private final Map<String, SegmentSummary> copied = new HashMap<>();

    private boolean marked;

    Mover(Directories directories, StreamFolder source, StreamFolder target) {
        this.directories = directories;
        this.source = source;
        this.target = target;
        this.draft = new StreamFolder(
                source.name(), target.path().resolveSibling(DirectoryLocator.MOVING_PREFIX + source.name()));
    }

    void move(StreamSettings defaults, Progress progress, Set<DiskOffsetLease> leases) throws IOException {
        LinkedFolder oldFolder = new LinkedFolder(directories, source, "move");
        oldFolder.requireMovable();
        try (FileLocks.Lock ignored = source.lockMove()) {
            if (LocalLog.writerOf(source) == null) {
                // Refuses a stream that another process writes before anything is copied. A mark left by an earlier
                // move must go before that move's copy does, since together they say that the source still counts.
                LocalLog.withoutWriter(source, this::unmark);
            }
            Disk.delete(draft.path());
            long bytes = LogSnapshot.of(source).bytes();
            requireRoom(bytes + DedupAdmin.bytes(source), defaults);
            try {
                Disk.createFolder(draft.path());
                Disk.takeOwner(draft.path(), source.path());
                ProgressCounter counter = new ProgressCounter(progress, bytes);
                LocalLog.withoutRewrites(source, () -> {
                    for (int round = 0; round < MAX_ROUNDS && copySealed(counter) > 1; round++) {
                        // Each round has less to copy.
                    }
                    counter.finish();
                    DiskOffsetLease.pauseDuring(
                            leases, source.name(), () -> LocalLog.withoutWriter(source, () -> switchOver(oldFolder)));
                    return target;
                });
            } catch (Throwable e) {
                if (!marked) {
                    Disk.discard(draft.path(), e);
                }
                throw e;
            }
        }
        StreamRemover.deleteHidden(directories, source.name());
    }

    private boolean unmark() throws IOException {
        StateFile state = new StateFile(source);
        boolean wasMarked = !state.state().movedTo().isEmpty();
        if (wasMarked) {
            state.change(before -> before.withMovedTo(""));
        }
        return wasMarked;
    }

    private void requireRoom(long bytes, StreamSettings defaults) throws IOException {
        String refusal = "Cannot move stream '" + source.name() + "' to " + target.path() + ": ";
        if (Disk.exists(target.path())) {
            throw new StreamLogException(refusal + "that name is taken. Remove or rename what is there.");
        }
        if (target.path().toString().getBytes(UTF_8).length > LONGEST_PATH) {
            throw new StreamLogException(refusal + "the path is over " + LONGEST_PATH + " bytes. Use a shorter one.");
        }
        File disk = Disk.parentOf(target.path()).toFile();
        long spare = disk.getUsableSpace() - defaults.minFreeBytes(disk.getTotalSpace());
        if (spare < bytes) {
            throw new DiskFullException(
                    refusal + "it takes " + Sizes.format(bytes) + ", and " + Sizes.format(Math.max(0, spare))
                            + " is free there above min-free-bytes. Trim it first, or choose another directory.",
                    null);
        }
    }

    /** Copies the segments that only a rewrite can change, and returns how many those were. */
    private int copySealed(ProgressCounter counter) throws IOException {
        LogWriter writer = LocalLog.writerOf(source);
        if (writer != null) {
            writer.checkpoint();
        }
        dropOutdated();
        long flushed = source.readState().flushedOffset();
        int count = 0;
        for (SegmentFolder segment : source.segments()) {
            String name = segment.path().getFileName().toString();
            SegmentSummary summary = copied.containsKey(name) ? null : SegmentSummary.read(segment);
            if (summary != null && summary.isSealed() && summary.metadata().nextOffset() <= flushed) {
                Path copy = draft.path().resolve(name);
                try {
                    FileCopy.copy(segment.path(), copy, counter::add);
                    copied.put(name, summary);
                    count++;
                } catch (NoSuchFileException deletedMeanwhile) {
                    Disk.delete(copy);
                }
            }
        }
        return count;
    }

    /** Rewrites are paused only in this JVM, and another process may have been the writer for a while. */
    private void dropOutdated() throws IOException {
        for (String name : List.copyOf(copied.keySet())) {
            SegmentFolder segment = source.segmentAt(SegmentFolder.offsetOf(name));
            if (!segment.hasData() || !Objects.equals(copied.get(name), SegmentSummary.read(segment))) {
                Disk.delete(draft.path().resolve(name));
                copied.remove(name);
            }
        }
    }

    private StreamFolder switchOver(LinkedFolder oldFolder) throws IOException {
        try (FileLocks.Lock ignored = source.lockMaintenance()) {
            dropOutdated();
            for (String name : Disk.list(source.path())) {
                // Opening the lock file would drop this process's locks on it.
                boolean skipped = name.equals(StreamFolder.LOCK_FILE)
                        || name.equals(StreamFolder.CONSUMERS_FOLDER)
                        || name.startsWith(SegmentFolder.NEW_PREFIX)
                        || name.startsWith(SegmentFolder.DELETED_PREFIX);
                if (!skipped && !copied.containsKey(name)) {
                    FileCopy.copy(source.path().resolve(name), draft.path().resolve(name), bytes -> {});
                }
            }
            copyPositions();
            Path directory = Disk.parentOf(target.path());
            Disk.forceFolder(draft.path());
            Disk.forceFolder(directory);
            marked = true;
            new StateFile(source)
                    .change(before -> before.withMovedTo(target.path().toString()));
            Disk.rename(draft.path(), target.path());
            Disk.forceFolder(directory);
            try {
                oldFolder.hideMoved();
            } catch (FileInUseException e) {
                LOG.warn(
                        "Stream '{}' has moved to {}, but its old folder remains: {}. Run the move again to remove it.",
                        source.name(),
                        target.path(),
                        e.getMessage());
            }
            return target;
        }
    }

    /** Consumers are running, so a plain copy could catch both slots of a position in the middle of a write. */
    private void copyPositions() throws IOException {
        PositionFiles from = new PositionFiles(source);
        PositionFiles to = new PositionFiles(draft);
        for (String consumer : from.names()) {
            if (!from.copyTo(to, consumer)) {
                Disk.ensureFolder(Disk.parentOf(to.fileOf(consumer)));
                FileCopy.copy(from.fileOf(consumer), to.fileOf(consumer), bytes -> {});
            }
        }
    }
}
