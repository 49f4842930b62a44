package io.streamlog.internal.disk.admin;

import io.streamlog.CorruptStreamException;
import io.streamlog.internal.disk.directory.DataDirectory;
import io.streamlog.internal.disk.directory.Directories;
import io.streamlog.internal.disk.directory.DirectoryLocator;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.DiskErrors;
import io.streamlog.internal.disk.fs.FileLocks;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Removes whole stream folders, so that each vanishes at once and an interrupted removal is finished by the next. */
final class StreamRemover {
    private static final String PREFIX = ".deleted-";

    private StreamRemover() {}

    /** Takes the folder out of its directory, and returns what is left to delete. */
    static Path hide(StreamFolder stream) throws IOException {
        Path directory = Disk.parentOf(stream.path());
        Path hidden = Disk.hiddenIn(directory, PREFIX);
        try {
            Disk.rename(stream.path(), hidden);
        } catch (IOException e) {
            if (!DiskErrors.isFull(e, directory)) {
                throw e;
            }
            // The new name needs a block, and the segments have some to give.
            for (SegmentFolder segment : stream.segments()) {
                segment.delete();
            }
            Disk.rename(stream.path(), hidden);
        }
        Disk.forceFolder(directory);
        return hidden;
    }

    /** Deletes what interrupted moves of this stream, and interrupted removals of any, have left behind. */
    static void removeLeftovers(Directories directories, StreamFolder current) throws IOException {
        for (DataDirectory directory : directories.all()) {
            if (!Files.isDirectory(directory.path()) || !Files.isWritable(directory.path())) {
                continue;
            }
            StreamFolder other = directory.find(current.name());
            if (other != null && !other.equals(current) && isMarkedAsMoved(other)) {
                hide(other);
            }
            Path abandoned = directory.path().resolve(DirectoryLocator.MOVING_PREFIX + current.name());
            if (Disk.exists(abandoned)) {
                try (FileLocks.Lock ignored = current.lockMove()) {
                    // Beside a mark, the copy is what says that the source still counts.
                    if (!isMarkedAsMoved(current)) {
                        Disk.delete(abandoned);
                    }
                }
            }
            for (String name : Disk.list(directory.path())) {
                if (name.matches("\\" + PREFIX + "[0-9a-f]{1,16}")) {
                    Disk.delete(directory.path().resolve(name));
                }
            }
        }
    }

    private static boolean isMarkedAsMoved(StreamFolder stream) throws IOException {
        try {
            return !stream.readState().movedTo().isEmpty();
        } catch (CorruptStreamException | NoSuchFileException e) {
            return false;
        }
    }
}
