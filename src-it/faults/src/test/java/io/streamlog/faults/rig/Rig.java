package io.streamlog.faults.rig;

import io.streamlog.faults.child.Agent;
import io.streamlog.internal.disk.fs.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Gives a test folders, disks and processes, and takes them all down afterwards, whatever the outcome. */
public final class Rig implements BeforeEachCallback, AfterEachCallback {
    private static final Path MEMORY = Path.of("/dev/shm");

    private final Deque<AutoCloseable> resources = new ConcurrentLinkedDeque<>();
    private final Deque<Path> folders = new ConcurrentLinkedDeque<>();
    private final Thread onInterruptedBuild = new Thread(this::takeDown);

    /** Returns a new folder that every account can enter; in memory if possible, where a flush costs nothing. */
    public Path folder() throws IOException {
        boolean roomy = Files.isWritable(MEMORY) && MEMORY.toFile().getUsableSpace() > 256 << 20;
        Path parent = roomy ? MEMORY : Path.of(System.getProperty("java.io.tmpdir"));
        Path folder = Files.createTempDirectory(parent, "stream-log-faults-").toRealPath();
        resources.push(() -> Folders.delete(folder));
        folders.push(folder);
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
        return folder;
    }

    /** Returns a new folder for what a copy or a repair writes, which is plain under either writer. */
    public Path folderForCopies() throws IOException {
        Path folder = folder();
        folders.remove(folder);
        return folder;
    }

    /** Returns a new folder that belongs to the account of {@link Jvm#unprivileged}. */
    public Path unprivilegedFolder() throws IOException {
        Path folder = folder();
        Shell.runOrSkip("chown", Jvm.NOBODY + ":" + Jvm.NOBODY, folder);
        return folder;
    }

    public SmallDisk disk(SmallDisk.Kind kind, int mebibytes) throws IOException {
        return closing(new SmallDisk(kind, Files.createDirectory(folder().resolve("disk")), mebibytes));
    }

    /** Mounts one folder on another, with the option {@code ro} or {@code rw}. */
    public Mount bind(Path source, Path target, String option) throws IOException {
        Shell.requireMountRights();
        Shell.run("mount", "--bind", "-o", option, source, target);
        return closing(new Mount(target));
    }

    public Child start(Jvm jvm, Class<?> main, Object... arguments) throws IOException {
        return closing(jvm.start(main.getName(), arguments));
    }

    /** Starts an application that takes the commands of {@link Agent}. */
    public Child app(Jvm jvm, String settings, Path... directories) throws IOException {
        return start(
                jvm,
                Agent.class,
                Stream.concat(Stream.of(settings), Stream.of(directories)).toArray());
    }

    public <T extends AutoCloseable> T closing(T resource) {
        resources.push(resource);
        return resource;
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        Runtime.getRuntime().addShutdownHook(onInterruptedBuild);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        Runtime.getRuntime().removeShutdownHook(onInterruptedBuild);
        try {
            if (!context.getTags().contains(Writers.ONCE)) {
                folders.forEach(folder -> Writers.assertUsed(Writers.CURRENT, folder));
            }
        } finally {
            takeDown();
        }
    }

    private void takeDown() {
        Disk.observe(null);
        AssertionError failure = new AssertionError("Cleaning up failed.");
        while (!resources.isEmpty()) {
            try {
                resources.pop().close();
            } catch (Exception | AssertionError e) {
                failure.addSuppressed(e);
            }
        }
        if (failure.getSuppressed().length > 0) {
            throw failure;
        }
    }

    /** A folder mounted on another. */
    public static final class Mount implements AutoCloseable {
        private final Path target;
        private boolean mounted = true;

        private Mount(Path target) {
            this.target = target;
        }

        /** Unmounts it, even from under open files. */
        @Override
        public void close() throws IOException {
            if (mounted) {
                Shell.run("umount", "--lazy", target);
                mounted = false;
            }
        }
    }
}
