package io.streamlog.internal.disk.segment;

import io.streamlog.StreamSettings;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.DiskErrors;
import io.streamlog.internal.disk.fs.IoRunnable;
import io.streamlog.internal.disk.fs.NoSpaceException;
import io.streamlog.internal.text.Sizes;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/**
 * Checks the free space before a write, and handles a write that finds none. On a disk that copies on write even overwriting
 * needs a block, so no reservation holds.
 */
public final class FullDisk {
    private FullDisk() {}

    /** Runs a step that the stream is sound without. Returns false if the disk had no room for it. */
    public static boolean unlessFull(Path place, IoRunnable step) throws IOException {
        try {
            step.run();
            return true;
        } catch (IOException e) {
            throwUnlessFull(e, place);
            return false;
        }
    }

    public static void throwUnlessFull(IOException failure, Path place) throws IOException {
        if (!DiskErrors.isFull(failure, place)) {
            throw failure;
        }
    }

    /** Throws {@link NoSpaceException} unless {@code bytes} can be taken without going below {@code min-free-bytes}. */
    public static void checkFreeSpace(Path place, long bytes, StreamSettings settings) throws IOException {
        File disk = place.toFile();
        long total = disk.getTotalSpace();
        if (total == 0 && !Disk.exists(place)) {
            throw new NoSuchFileException(place.toString());
        }
        long free = disk.getUsableSpace();
        long least = settings.minFreeBytes(total);
        if (total > 0 && free - bytes < least) {
            throw new NoSpaceException("No space left above min-free-bytes (" + Sizes.format(least) + "): "
                    + Sizes.format(free) + " is free and " + Sizes.format(bytes) + " is needed");
        }
    }

    /** Returns whether {@link #checkFreeSpace} would pass. */
    public static boolean hasRoomFor(Path place, long bytes, StreamSettings settings) {
        try {
            checkFreeSpace(place, bytes, settings);
            return true;
        } catch (IOException full) {
            return false;
        }
    }

    /** Returns a failure that has stored nothing: as a {@link NoSpaceException} if the disk is full, or else as it is. */
    public static IOException asRefusal(IOException failure, Path place) {
        if (failure instanceof NoSpaceException || !DiskErrors.isFull(failure, place)) {
            return failure;
        }
        NoSpaceException refusal = new NoSpaceException(DiskErrors.describe(failure));
        refusal.initCause(failure);
        return refusal;
    }

    /**
     * Brings the reported free space up to date, and returns whether that has grown. btrfs counts deleted data as free only
     * after its next commit, up to 30 seconds later, and whoever deletes until there is room would delete everything.
     */
    public static boolean refreshFreeSpace(Path stream) {
        long before = stream.toFile().getUsableSpace();
        try {
            if (!Files.getFileStore(stream).type().equals("btrfs")) {
                return false;
            }
            // Java has no syncfs, but btrfs commits in order to flush a folder that has moved to another parent.
            Path scratch = Disk.hiddenIn(stream, SegmentFolder.DELETED_PREFIX);
            Disk.createFolder(scratch);
            try {
                Disk.createFolder(scratch.resolve("a"));
                Disk.createFolder(scratch.resolve("b"));
                Disk.rename(scratch.resolve("a"), scratch.resolve("b/a"));
                Disk.forceFolder(scratch.resolve("b/a"));
            } finally {
                Disk.delete(scratch);
            }
        } catch (IOException e) {
            // The next commit does it.
        }
        return stream.toFile().getUsableSpace() > before;
    }
}
