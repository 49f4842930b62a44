package io.streamlog.internal.disk.fs;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.streamlog.internal.text.Platform;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystemException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Every change that the library makes to the filesystem, apart from Chronicle's writes through its mappings. */
public final class Disk {
    public static final int PAGE = 4096;

    /** Starts the name of a small file until {@link #publish} has written all of it. */
    public static final String DRAFT_PREFIX = ".draft-";

    private static final Logger LOG = LoggerFactory.getLogger(Disk.class);
    private static final boolean POSIX = !Platform.WINDOWS
            && FileSystems.getDefault().supportedFileAttributeViews().contains("posix");
    private static final boolean ROOT = POSIX && "root".equals(System.getProperty("user.name"));
    // The umask then decides about the group; other accounts get nothing whatever it says.
    private static final FileAttribute<?>[] FILE_MODE = mode("rw-rw----");
    private static final FileAttribute<?>[] FOLDER_MODE = mode("rwxrwx---");

    private static volatile @Nullable Observer observer;

    /** A kind of change. */
    public enum Step {
        CREATE,
        WRITE,
        TRUNCATE,
        FORCE,
        RENAME,
        DELETE
    }

    /** Sees each change before it is made, and may fail it. No real disk fails at a chosen step, so tests use this. */
    public interface Observer {
        void before(Step step, Path path) throws IOException;

        default void beforeRename(Path from, Path to) throws IOException {
            before(Step.RENAME, from);
        }

        default void afterListing(Path folder) throws IOException {}
    }

    private Disk() {}

    public static void observe(@Nullable Observer newObserver) {
        observer = newObserver;
    }

    public static DiskFile openToRead(Path file) throws IOException {
        return new DiskFile(file, Set.of(READ));
    }

    public static DiskFile openToWrite(Path file) throws IOException {
        return new DiskFile(file, Set.of(READ, WRITE, NOFOLLOW_LINKS));
    }

    /** Creates a file that must not exist. */
    public static DiskFile createFile(Path file) throws IOException {
        announce(Step.CREATE, file);
        DiskFile created = new DiskFile(file, Set.of(READ, WRITE, CREATE_NEW), FILE_MODE);
        takeOwner(file, parentOf(file));
        return created;
    }

    /** Creates a folder that must not exist, in one that must. */
    public static void createFolder(Path folder) throws IOException {
        announce(Step.CREATE, folder);
        Files.createDirectory(folder, FOLDER_MODE);
        takeOwner(folder, parentOf(folder));
    }

    /** Creates a folder and its missing parents, durably. */
    public static void ensureFolder(Path folder) throws IOException {
        ensureFolder(folder, null);
    }

    /** As {@link #ensureFolder(Path)}. What root creates takes the owner of {@code model}, who has to get through it. */
    public static void ensureFolder(Path folder, @Nullable Path model) throws IOException {
        if (Files.isDirectory(folder)) {
            return;
        }
        if (folder.toAbsolutePath().getParent() == null) {
            // A drive letter or network share that is not connected.
            throw new NoSuchFileException(folder.toString());
        }
        ensureFolder(parentOf(folder), model);
        try {
            createFolder(folder);
            if (model != null) {
                takeOwner(folder, model);
            }
        } catch (IOException e) {
            if (!Files.isDirectory(folder)) {
                throw e;
            }
        }
        forceFolder(parentOf(folder));
    }

    /** Creates or replaces a small file durably, so that it is seen whole or not at all. */
    public static void publish(Path file, byte[] content) throws IOException {
        Path draft = hiddenIn(parentOf(file), DRAFT_PREFIX);
        try {
            try (DiskFile out = createFile(draft)) {
                out.write(0, content, content.length);
                out.force();
            }
            rename(draft, file);
        } catch (Throwable e) {
            discard(draft, e);
            throw e;
        }
        forceFolder(parentOf(file));
    }

    /** Reads at most {@code length} bytes; fewer at the end of the file. */
    public static byte[] read(Path file, long position, int length) throws IOException {
        try (DiskFile in = openToRead(file)) {
            byte[] bytes = new byte[length];
            int count = in.read(position, bytes, 0, length);
            return count == length ? bytes : Arrays.copyOf(bytes, count);
        }
    }

    public static void force(Path file) throws IOException {
        try (DiskFile open = POSIX ? openToRead(file) : openToWrite(file)) {
            open.force();
        }
    }

    /** Makes the names in a folder durable. Windows has no such call. */
    public static void forceFolder(Path folder) throws IOException {
        if (POSIX) {
            force(folder);
        }
    }

    public static void rename(Path from, Path to) throws IOException {
        rename(from, to, true);
    }

    /**
     * Renames a file or folder, replacing a file.
     *
     * @param wait whether to wait a few seconds on Windows for an open file to be closed
     * @throws FileInUseException if it is still open then
     */
    public static void rename(Path from, Path to, boolean wait) throws IOException {
        long deadline = Sharing.deadlineIn(wait ? Sharing.WAIT_NANOS : 0);
        while (true) {
            try {
                Observer current = observer;
                if (current != null) {
                    current.beforeRename(from, to);
                }
                Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
                return;
            } catch (FileSystemException e) {
                if (!Sharing.pauseAfter(e, from, deadline)) {
                    throw Sharing.explain(e, Platform.WINDOWS && Files.exists(to) ? to : from);
                }
            }
        }
    }

    /** Deletes a file, or a folder with all it holds, following no links. What is already gone is no failure. */
    public static void delete(Path path) throws IOException {
        try {
            if (Files.isDirectory(path, NOFOLLOW_LINKS) && !isJunction(path)) {
                for (String name : list(path)) {
                    delete(path.resolve(name));
                }
            }
            deleteEntry(path);
        } catch (NoSuchFileException e) {
            // Another process was deleting it too.
        }
    }

    /** Deletes what no longer counts, and is deleted again later. So another program that keeps it open fails nothing. */
    public static void deleteLeftover(Path path) throws IOException {
        try {
            delete(path);
        } catch (FileInUseException e) {
            LOG.warn("Cannot delete {} yet, which is no longer needed: {}.", path, e.getMessage());
        }
    }

    /**
     * Deletes a file that this library may have open, so that Windows lets its folder be renamed or deleted. It is first moved
     * to {@code aside}, because a deleted file can keep its name there until it is closed.
     */
    public static void deleteOpenFile(Path file, Path aside, boolean wait) throws IOException {
        try {
            rename(file, aside, wait);
        } catch (NoSuchFileException gone) {
            return;
        }
        deleteLeftover(aside);
    }

    /** Deletes a file's name now. Freeing its blocks takes far longer, and happens when the result is closed. */
    public static Closeable unlink(Path file) throws IOException {
        Closeable held;
        try {
            held = openToRead(file);
        } catch (IOException goneOrUnreadable) {
            held = () -> {};
        }
        try {
            deleteLeftover(file);
        } catch (Throwable e) {
            held.close();
            throw e;
        }
        return held;
    }

    /** Cleans up after a failure without hiding it. */
    public static void discard(Path path, Throwable failure) {
        try {
            delete(path);
        } catch (IOException e) {
            failure.addSuppressed(e);
        }
    }

    @SuppressWarnings("StreamResourceLeak") // The lambda hands it straight to the try.
    public static List<String> list(Path folder) throws IOException {
        List<String> names = new ArrayList<>();
        try (DirectoryStream<Path> entries = Descriptors.open(() -> Files.newDirectoryStream(folder))) {
            entries.forEach(entry -> names.add(entry.getFileName().toString()));
        } catch (DirectoryIteratorException e) {
            throw new IOException(e.getCause());
        }
        Observer current = observer;
        if (current != null) {
            current.afterListing(folder);
        }
        return names;
    }

    /** Unlike {@link Files#exists}, does not mistake a failing or forbidden disk for a missing file. */
    public static boolean exists(Path path) throws IOException {
        return attributesOf(path) != null;
    }

    /**
     * Returns what tells a folder, or a file that is never written, from a later one of the same name; null if there is none.
     * Windows gives no file key, and hands a deleted file's creation time on to its successor. There the time of the last
     * change tells files apart, and nothing tells folders apart.
     */
    public static @Nullable Object identity(Path path) throws IOException {
        BasicFileAttributes attributes = attributesOf(path);
        if (attributes == null) {
            return null;
        }
        Object key = Platform.WINDOWS ? null : attributes.fileKey();
        if (key != null) {
            return key;
        }
        return attributes.isDirectory() ? path : List.of(path, attributes.lastModifiedTime());
    }

    /** Returns whether a path is a junction or a mounted volume of Windows, which Java does not count as links. */
    public static boolean isJunction(Path path) {
        try {
            // Folders that a cloud drive keeps are "other" too, but lead nowhere else.
            return Platform.WINDOWS
                    && Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS)
                            .isOther()
                    && (!Files.exists(path)
                            || !path.toRealPath()
                                    .equals(parentOf(path).toRealPath().resolve(path.getFileName())));
        } catch (IOException gone) {
            return false;
        }
    }

    /** Returns the name under which a path is stored, which differs from its own only where the filesystem folds case. */
    public static String storedName(Path path) throws IOException {
        String name = path.getFileName().toString();
        String upper = name.toUpperCase(Locale.ROOT);
        String otherCase = upper.equals(name) ? name.toLowerCase(Locale.ROOT) : upper;
        if (otherCase.equals(name) || !Files.exists(path.resolveSibling(otherCase), NOFOLLOW_LINKS)) {
            return name;
        }
        if (Platform.WINDOWS) {
            // Spares the listing.
            return path.toRealPath(NOFOLLOW_LINKS).getFileName().toString();
        }
        List<String> names = list(parentOf(path));
        for (String stored : names.contains(name) ? List.<String>of() : names) {
            if (stored.equalsIgnoreCase(name) && Files.exists(path, NOFOLLOW_LINKS)) {
                return stored;
            }
        }
        return name;
    }

    /** When running as root, gives a new file the owner of {@code model}, so that the application can still use it. */
    public static void takeOwner(Path path, Path model) {
        if (!ROOT) {
            return;
        }
        try {
            PosixFileAttributes wanted = Files.readAttributes(model, PosixFileAttributes.class);
            if (!wanted.owner().getName().equals("root")) {
                PosixFileAttributeView view =
                        Files.getFileAttributeView(path, PosixFileAttributeView.class, NOFOLLOW_LINKS);
                view.setOwner(wanted.owner());
                view.setGroup(wanted.group());
            }
        } catch (IOException e) {
            // Root in a container may lack the right to give files away. They are usable by this process all the same.
        }
    }

    /** Returns an unused name that starts with {@code prefix}. */
    public static Path hiddenIn(Path folder, String prefix) {
        return folder.resolve(
                prefix + Long.toHexString(ThreadLocalRandom.current().nextLong()));
    }

    public static Path parentOf(Path path) {
        return Objects.requireNonNullElse(path.toAbsolutePath().getParent(), path);
    }

    public static long wholePages(long bytes) {
        return (bytes + PAGE - 1) / PAGE * PAGE;
    }

    static void announce(Step step, Path path) throws IOException {
        Observer current = observer;
        if (current != null) {
            current.before(step, path);
        }
    }

    private static void deleteEntry(Path path) throws IOException {
        long deadline = Sharing.deadlineIn(Sharing.WAIT_NANOS);
        while (true) {
            try {
                announce(Step.DELETE, path);
                Files.delete(path);
                return;
            } catch (FileSystemException e) {
                if (!Sharing.pauseAfter(e, path, deadline)) {
                    throw Sharing.explain(e, path);
                }
            }
        }
    }

    private static @Nullable BasicFileAttributes attributesOf(Path path) throws IOException {
        long deadline = Sharing.deadlineIn(Sharing.BRIEF_WAIT_NANOS);
        while (true) {
            try {
                return Files.readAttributes(path, BasicFileAttributes.class);
            } catch (NoSuchFileException e) {
                return null;
            } catch (IOException e) {
                if (Files.isRegularFile(parentOf(path))) {
                    return null;
                } else if (!Sharing.pauseAfter(e, path, deadline)) {
                    throw e;
                }
            }
        }
    }

    private static FileAttribute<?>[] mode(String permissions) {
        return POSIX
                ? new FileAttribute<?>[] {
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions))
                }
                : new FileAttribute<?>[0];
    }
}
