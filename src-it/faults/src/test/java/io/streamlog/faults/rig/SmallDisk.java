package io.streamlog.faults.rig;

import static io.streamlog.faults.rig.Waiting.eventually;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** A real filesystem of a few megabytes: a tmpfs, or ext4 or btrfs on a loop device. */
public final class SmallDisk implements AutoCloseable {
    /** The filesystems. */
    public enum Kind {
        TMPFS,
        EXT4,
        /** Keeps data and metadata apart, as is usual. Its data can fill while names can still change. */
        BTRFS,
        /** Has one pool for both, so that even a rename or a truncation can fail. */
        BTRFS_MIXED
    }

    private static final int JOURNAL_MIB = 4;

    /** The least that mkfs.btrfs accepts, with some room. */
    private static final int BTRFS_MIB = 48;

    private static final int BTRFS_MIXED_MIB = 16;

    private final Kind kind;
    private final Path path;
    private final Path image;
    private boolean mounted;

    SmallDisk(Kind kind, Path path, int mebibytes) throws IOException {
        this.kind = kind;
        this.path = path;
        this.image = path.resolveSibling(path.getFileName() + ".img");
        Shell.requireMountRights();
        if (kind == Kind.TMPFS) {
            Shell.run("mount", "-t", "tmpfs", "-o", "size=" + mebibytes + "m", "tmpfs", path);
            mounted = true;
        } else if (kind != Kind.EXT4) {
            sizeImage(mebibytes + (kind == Kind.BTRFS ? BTRFS_MIB : BTRFS_MIXED_MIB));
            Shell.runOrSkip("mkfs.btrfs", "--version");
            Shell.runOrSkip("losetup", "--find");
            Shell.run("mkfs.btrfs", "-q", "-f", kind == Kind.BTRFS ? "--metadata=single" : "--mixed", image);
            mountImage();
            // The padding leaves about the size that was asked for.
            Files.write(path.resolve("padding"), new byte[(int) path.toFile().getUsableSpace() - (mebibytes << 20)]);
            commit();
        } else {
            sizeImage(mebibytes + JOURNAL_MIB + 2);
            Shell.runOrSkip("mkfs.ext4", "-V");
            Shell.runOrSkip("losetup", "--find");
            Shell.run(
                    "mkfs.ext4",
                    "-q",
                    "-F",
                    "-b",
                    4096,
                    "-m",
                    0,
                    "-N",
                    2048,
                    "-J",
                    "size=" + JOURNAL_MIB,
                    "-E",
                    "lazy_itable_init=0,lazy_journal_init=0",
                    image);
            mountImage();
        }
    }

    public Path path() {
        return path;
    }

    /** Returns what the device holds now, without what the filesystem has only in memory. */
    public byte[] deviceContent() throws IOException {
        // A copy is of one moment only if nothing was written while it was made.
        byte[] earlier;
        byte[] later = Files.readAllBytes(image);
        do {
            earlier = later;
            later = Files.readAllBytes(image);
        } while (!Arrays.equals(earlier, later));
        return later;
    }

    /** Mounts a device with this content in place of the present one, which nothing may hold open. */
    public void restartWith(byte[] content) throws IOException {
        eventually().ignoreException(IOException.class).untilAsserted(() -> Shell.run("umount", path));
        mounted = false;
        replaceWith(content);
    }

    /** Has another writer take the last block. btrfs frees blocks at a commit, so this repeats until one frees none. */
    public void fill() throws IOException {
        Path ballast = path.resolve("ballast");
        long before;
        do {
            before = ballast.toFile().length();
            commit();
            // A mixed btrfs reports its reserve for metadata as free, and that varies.
            Folders.fillDisk(ballast, kind != Kind.BTRFS_MIXED);
        } while (ballast.toFile().length() > before);
    }

    /** Flushes everything, which on btrfs also frees what was deleted. */
    public void commit() throws IOException {
        Shell.run("sync", "--file-system", path);
    }

    /** Deletes what {@link #fill} wrote. */
    public void free() throws IOException {
        Files.deleteIfExists(path.resolve("ballast"));
    }

    /** Makes ext4 give up as it does on a dying device: writes and flushes fail. */
    public void fail() throws IOException {
        Shell.run("mount", "-o", "remount,abort", path);
    }

    /** Mounts a device with this content, whether or not files of the present one are still open. */
    public void replaceWith(byte[] content) throws IOException {
        close();
        Files.delete(image);
        Files.write(image, content);
        mountImage();
    }

    @Override
    public void close() throws IOException {
        if (mounted) {
            Shell.run("umount", "--lazy", path);
            mounted = false;
        }
    }

    private void mountImage() throws IOException {
        // With so long a commit interval, only a flush makes anything durable.
        Shell.run("mount", "-t", kind == Kind.EXT4 ? "ext4" : "btrfs", "-o", "loop,commit=600,noatime", image, path);
        mounted = true;
    }

    private void sizeImage(int mebibytes) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(image.toFile(), "rw")) {
            file.setLength((long) mebibytes << 20);
        }
    }
}
