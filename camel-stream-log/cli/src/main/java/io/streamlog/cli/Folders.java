package io.streamlog.cli;

import io.streamlog.DirectoryInfo;
import io.streamlog.StreamInfo;
import io.streamlog.internal.disk.directory.Directories;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Where streams are, given that a stream's folder may be a link or a mount point. */
final class Folders {
    private Folders() {}

    /** Returns the data directory that leads to a stream; the first, if the stream has gone meanwhile. */
    static Path directoryOf(StreamInfo stream, List<DirectoryInfo> directories) {
        return directories.stream()
                .map(DirectoryInfo::path)
                .filter(directory -> Directories.isSame(directory.resolve(stream.name()), stream.folder()))
                .findFirst()
                .orElse(directories.get(0).path());
    }

    /** Returns a value that is equal for paths on one disk. Each bind mount of it is a {@code FileStore} of its own. */
    static Object diskOf(Path path) {
        try {
            return path.getFileSystem().supportedFileAttributeViews().contains("unix")
                    ? Files.getAttribute(path, "unix:dev")
                    : Files.getFileStore(path);
        } catch (IOException e) {
            return path;
        }
    }
}
