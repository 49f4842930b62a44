package io.streamlog.internal.disk.directory;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.text.Names;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * One data directory. Its marker file lists the directories that have been used together with it, one path a line. A
 * directory without a marker that another's marker lists is therefore an unmounted disk, not a new one. Thread-safe.
 */
public final class DataDirectory {
    private static final int LARGEST_MARKER = 64 << 10;

    private final Path path;
    private volatile boolean seenInUse;

    public DataDirectory(Path path) {
        this.path = path.toAbsolutePath().normalize();
    }

    public Path path() {
        return path;
    }

    /**
     * Returns the folder that a stream has or would have here. The directory must exist.
     *
     * @throws IllegalArgumentException if the filesystem folds case, and the name would lead to another's folder
     */
    public StreamFolder folderOf(String stream) throws IOException {
        Path folder = path.toRealPath().resolve(stream);
        Names.checkDistinct("stream", stream, List.of(Disk.storedName(folder)));
        if (Links.isBroken(folder)) {
            throw new IOException(Links.describeBroken(folder));
        }
        return new StreamFolder(stream, Links.isLink(folder) ? folder.toRealPath() : folder);
    }

    /** Returns the stream's folder, or null if it is not here. */
    public @Nullable StreamFolder find(String stream) throws IOException {
        return holds(stream) ? folderOf(stream) : null;
    }

    /** Includes broken links, since each may be a stream on a disk that is not mounted. */
    List<String> streams() throws IOException {
        List<String> streams = new ArrayList<>();
        for (String name : names()) {
            try {
                if (Names.isValid(name) && (holds(name) || Links.isBroken(path.resolve(name)))) {
                    streams.add(name);
                }
            } catch (AccessDeniedException notOurs) {
                // Such as lost+found, or a stream of another account.
            }
        }
        return streams;
    }

    private boolean holds(String stream) throws IOException {
        Path folder = path.resolve(stream);
        if (Links.isBroken(folder) || !new StreamFolder(stream, folder).holdsStream()) {
            return false;
        }
        seenInUse = true;
        return true;
    }

    List<String> names() throws IOException {
        try {
            return Disk.list(path);
        } catch (NoSuchFileException e) {
            return List.of();
        }
    }

    /** Returns whether the directory shows that it has been used. */
    boolean isInUse() throws IOException {
        for (Path above = path; above != null && !Files.exists(above); above = above.getParent()) {
            if (Links.isBroken(above)) {
                throw new IOException(Links.describeBroken(above));
            }
        }
        Path file = fileInTheWay();
        if (file != null) {
            throw new IOException(file + " is a file, not a directory");
        }
        if (Disk.exists(path) && (!Files.isDirectory(path) || !Files.isReadable(path))) {
            throw new IOException(path + (Files.isDirectory(path) ? " is not readable" : " is not a directory"));
        }
        boolean inUse = Disk.exists(path.resolve(StreamFolder.DIRECTORY_MARKER))
                || !streams().isEmpty();
        if (inUse) {
            seenInUse = true;
        }
        return inUse;
    }

    /** Returns the regular file that stands in place of this directory or of one above it, or null. */
    @Nullable
    Path fileInTheWay() {
        Path existing = Links.nearestExisting(path);
        return Files.isRegularFile(existing) ? existing : null;
    }

    boolean wasSeenInUse() {
        return seenInUse;
    }

    Set<String> siblings() throws IOException {
        try {
            String text = new String(Disk.read(path.resolve(StreamFolder.DIRECTORY_MARKER), 0, LARGEST_MARKER), UTF_8);
            return new TreeSet<>(text.lines().filter(line -> !line.isBlank()).toList());
        } catch (NoSuchFileException e) {
            return new TreeSet<>();
        }
    }

    /** Creates the directory if need be, for the owner of {@code model}, and adds these directories to its marker. */
    void mark(Collection<DataDirectory> together, @Nullable Path model) throws IOException {
        Disk.ensureFolder(path, model);
        Set<String> listed = siblings();
        if (listed.addAll(together.stream().map(DataDirectory::markerLine).toList())) {
            Disk.publish(
                    path.resolve(StreamFolder.DIRECTORY_MARKER), (String.join("\n", listed) + "\n").getBytes(UTF_8));
        }
        seenInUse = true;
    }

    /** Returns whether a line of a marker names this directory, by any path. */
    boolean isNamedBy(String line) {
        try {
            return line.equals(markerLine()) || Directories.isSame(Path.of(line), path);
        } catch (InvalidPathException damagedLine) {
            return false;
        }
    }

    private String markerLine() {
        return path.toString().replace("\n", "\\n").replace("\r", "\\r");
    }
}
