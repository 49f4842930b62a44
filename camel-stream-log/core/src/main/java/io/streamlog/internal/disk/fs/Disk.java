package io.streamlog.internal.disk.fs;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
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
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Every change that the library makes to the filesystem, apart from Chronicle's writes through its mappings. */
public final class Disk {
    public static final int PAGE = 4096;

    private static final boolean POSIX =
            FileSystems.getDefault().supportedFileAttributeViews().contains("posix");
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
        Path draft = hiddenIn(parentOf(file), ".draft-");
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
        announce(Step.RENAME, from);
        Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
    }

    /** Deletes a file, or a folder with all it holds, following no links. What is already gone is no failure. */
    public static void delete(Path path) throws IOException {
        try {
            if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
                for (String name : list(path)) {
                    delete(path.resolve(name));
                }
            }
            announce(Step.DELETE, path);
            Files.delete(path);
        } catch (NoSuchFileException e) {
            // Another process was deleting it too.
        }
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
            delete(file);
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

    public static List<String> list(Path folder) throws IOException {
        List<String> names = new ArrayList<>();
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
            entries.forEach(entry -> names.add(entry.getFileName().toString()));
        } catch (DirectoryIteratorException e) {
            throw new IOException(e.getCause());
        }
        return names;
    }

    /** Unlike {@link Files#exists}, does not mistake a failing or forbidden disk for a missing file. */
    public static boolean exists(Path path) throws IOException {
        return identity(path) != null;
    }

    /** Returns what tells this file from a later one of the same name, or null if there is none. */
    public static @Nullable Object identity(Path path) throws IOException {
        try {
            Object key = Files.readAttributes(path, BasicFileAttributes.class).fileKey();
            return key == null ? path : key;
        } catch (NoSuchFileException e) {
            return null;
        } catch (IOException e) {
            if (Files.isRegularFile(parentOf(path))) {
                return null;
            }
            throw e;
        }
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

    private static FileAttribute<?>[] mode(String permissions) {
        return POSIX
                ? new FileAttribute<?>[] {
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions))
                }
                : new FileAttribute<?>[0];
    }
}
