package io.streamlog.internal.disk.segment;

import io.streamlog.internal.disk.chronicle.QueueLayout;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.DiskErrors;
import io.streamlog.internal.disk.fs.FileInUseException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Where a segment lives: a data file and a summary, in a folder named by its first offset in 20 digits. The data file is a
 * Chronicle queue until a rewrite replaces it by a packed file of the same name.
 *
 * @param path the folder
 * @param firstOffset the segment's first offset
 */
public record SegmentFolder(Path path, long firstOffset) {
    /** Starts the name of a segment that is being built. */
    public static final String NEW_PREFIX = ".new-";
    /** Starts the name of a segment that is being deleted. */
    public static final String DELETED_PREFIX = ".deleted-";

    private static final int DIGITS = 20;

    public static SegmentFolder in(Path stream, long firstOffset) {
        String digits = Long.toString(firstOffset);
        return new SegmentFolder(stream.resolve("0".repeat(DIGITS - digits.length()) + digits), firstOffset);
    }

    /** Lists a stream's segments, oldest first, leaving out the oldest while they are half deleted. */
    public static List<SegmentFolder> list(Path stream) throws IOException {
        List<SegmentFolder> segments = new ArrayList<>();
        for (String name : Disk.list(stream)) {
            long offset = offsetOf(name);
            if (offset >= 0) {
                segments.add(new SegmentFolder(stream.resolve(name), offset));
            }
        }
        segments.sort(Comparator.comparingLong(SegmentFolder::firstOffset));
        int gone = 0;
        while (gone < segments.size() && !segments.get(gone).hasData()) {
            gone++;
        }
        return segments.subList(gone, segments.size());
    }

    /** Returns the offset that a folder name stands for, or -1 for a stray name. */
    public static long offsetOf(String name) {
        if (name.length() != DIGITS) {
            return -1;
        }
        // No lambda: this can first run while the heap is exhausted, and a failed link is never tried again.
        for (int i = 0; i < DIGITS; i++) {
            if (name.charAt(i) < '0' || name.charAt(i) > '9') {
                return -1;
            }
        }
        try {
            return Long.parseLong(name);
        } catch (NumberFormatException tooLarge) {
            return -1;
        }
    }

    public Path dataFile() {
        return path.resolve(QueueLayout.DATA_FILE);
    }

    public Path summaryFile() {
        return path.resolve("summary");
    }

    public boolean hasData() throws IOException {
        return Disk.exists(dataFile());
    }

    /** Returns the header from whichever of its copies is intact, or null. */
    public @Nullable SegmentHeader header(@Nullable SegmentSummary summary) throws IOException {
        return summary != null ? summary.header() : RecordCursor.findHeader(this);
    }

    /** Returns whether a rewrite has replaced the data file that had this header. */
    public boolean isReplaced(SegmentHeader header) throws IOException {
        PackedHeader now = PackedHeader.read(this);
        return now != null
                && now.header().salt() != header.salt()
                && now.header().streamId().equals(header.streamId());
    }

    /**
     * Returns the earlier segment that this one has been merged into, or null. This folder may be left over, or gone.
     *
     * @param streamId if given, the segments of other streams are passed over
     */
    public @Nullable SegmentFolder covering(@Nullable UUID streamId) throws IOException {
        List<SegmentFolder> segments;
        try {
            segments = list(Disk.parentOf(path));
        } catch (NoSuchFileException streamIsGone) {
            return null;
        }
        for (int i = segments.size() - 1; i >= 0; i--) {
            SegmentFolder earlier = segments.get(i);
            PackedHeader packed = earlier.firstOffset < firstOffset ? PackedHeader.read(earlier) : null;
            if (packed != null
                    && packed.metadata().nextOffset() > firstOffset
                    && (streamId == null || streamId.equals(packed.header().streamId()))) {
                return earlier;
            }
        }
        return null;
    }

    /**
     * Makes it safe to rename a packed file over the data file: from now on the summary counts only while the data file is plain.
     * Nothing else changes, so the rename need not follow.
     *
     * @param metadata what the segment holds now
     */
    public void prepareSwitch(SegmentMetadata metadata) throws IOException {
        SegmentSummary.markReplaceable(this, metadata);
    }

    /** Returns whether it has Chronicle's table, which a packed segment does until {@link #finishSwitch}. */
    public boolean hasTable() throws IOException {
        return Disk.exists(path.resolve(QueueLayout.METADATA_FILE));
    }

    /** Makes that rename durable, which must precede the deletion of the segments that the new file covers. */
    public void finishSwitch() throws IOException {
        Disk.forceFolder(path);
        Disk.deleteLeftover(path.resolve(QueueLayout.METADATA_FILE));
    }

    /** Forces the files and their names. */
    public void force() throws IOException {
        Disk.force(dataFile());
        try {
            Disk.force(summaryFile());
        } catch (NoSuchFileException e) {
            // A scan can stand in for it.
        }
        Disk.forceFolder(path);
    }

    /** Deletes the segment. Renaming it first makes it vanish for readers, and across a crash, all at once. */
    public void delete() throws IOException {
        Disk.deleteLeftover(hide(true).path());
    }

    /**
     * Takes the segment out of the stream, and returns what is left to delete.
     *
     * @param wait whether to wait a few seconds for another program that keeps the data file from being deleted
     * @throws FileInUseException if that program still does; the segment is then as it was
     */
    public SegmentFolder hide(boolean wait) throws IOException {
        SegmentFolder hidden = new SegmentFolder(Disk.hiddenIn(Disk.parentOf(path), DELETED_PREFIX), firstOffset);
        try {
            Disk.rename(path, hidden.path(), false);
            return hidden;
        } catch (NoSuchFileException e) {
            return hidden;
        } catch (FileInUseException e) {
            // Readers keep the folder from being renamed, but not the file. An oldest folder without its data counts as
            // deleted too.
            Disk.deleteOpenFile(dataFile(), hidden.path(), wait);
            return this;
        } catch (IOException e) {
            if (!DiskErrors.isFull(e, path)) {
                throw e;
            }
            // A new name can need a block.
            Disk.delete(dataFile());
            return this;
        }
    }

    /**
     * Does the quick part of deleting what {@link #hide} returned, after which {@code du} no longer counts its data. Closing
     * the result does the rest, and frees the blocks.
     */
    public Closeable unlink() throws IOException {
        Closeable blocks = Disk.unlink(dataFile());
        return () -> {
            blocks.close();
            Disk.deleteLeftover(path);
        };
    }
}
