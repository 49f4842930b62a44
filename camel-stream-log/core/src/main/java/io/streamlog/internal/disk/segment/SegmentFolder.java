package io.streamlog.internal.disk.segment;

import io.streamlog.internal.disk.chronicle.QueueLayout;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.DiskErrors;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a segment lives: one Chronicle queue and a summary, in a folder named by its first offset in 20 digits.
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
        Disk.delete(hide());
    }

    /**
     * Does the quick part of {@link #delete}, after which {@code du} no longer counts the segment's data. Closing the
     * result does the rest, and frees the blocks.
     */
    public Closeable unlink() throws IOException {
        SegmentFolder hidden = new SegmentFolder(hide(), firstOffset);
        Closeable blocks = Disk.unlink(hidden.dataFile());
        return () -> {
            blocks.close();
            Disk.delete(hidden.path());
        };
    }

    /** Takes the segment out of the stream, and returns what is left to delete. */
    private Path hide() throws IOException {
        Path hidden = Disk.hiddenIn(Disk.parentOf(path), DELETED_PREFIX);
        try {
            Disk.rename(path, hidden);
            return hidden;
        } catch (NoSuchFileException e) {
            return hidden;
        } catch (IOException e) {
            if (!DiskErrors.isFull(e, path)) {
                throw e;
            }
            // A new name can need a block. An oldest folder without its data counts as deleted too.
            Disk.delete(dataFile());
            return path;
        }
    }
}
