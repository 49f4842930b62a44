package io.streamlog.faults.rig;

import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.segment.SegmentFolder;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/**
 * What a power cut leaves of an ext4 disk: the content of its device, without the page cache. The kernel may write
 * unflushed names and pages at any time and in any order, so a cut can also keep a random choice of those.
 */
public final class PowerCut {
    private final SmallDisk disk;
    private final Random random;
    private final byte[] device;
    private final Map<Path, Cached> cache = new TreeMap<>();

    private record Cached(Object inode, ByteBuffer content) {}

    private PowerCut(SmallDisk disk, Random random, boolean keepsNames, boolean keepsPages) throws IOException {
        this.disk = disk;
        this.random = random;
        if (keepsNames) {
            // Flushing any new file commits the journal, and with it every name, but not the other files' data.
            Path bystander = disk.path().resolve("bystander");
            Files.deleteIfExists(bystander);
            try (FileOutputStream out = new FileOutputStream(bystander.toFile())) {
                out.getFD().sync();
            }
        }
        this.device = disk.deviceContent();
        for (Path file : keepsPages ? Folders.files(disk.path()) : List.<Path>of()) {
            try {
                // Names are compared later, and one that is being built is never the same file again.
                if (!file.toString().contains(SegmentFolder.NEW_PREFIX)) {
                    cache.put(file, new Cached(inodeOf(file), ByteBuffer.wrap(Files.readAllBytes(file))));
                }
            } catch (NoSuchFileException deletedMeanwhile) {
                // The device's version of it stands.
            }
        }
    }

    /** Takes a cut that keeps only what was flushed. */
    public static PowerCut bare(SmallDisk disk) throws IOException {
        return new PowerCut(disk, new Random(0), false, false);
    }

    /** Takes a cut of one of four sorts, in turn by round. The library's disk steps must be held up meanwhile. */
    public static PowerCut inRound(int round, SmallDisk disk, Random random) throws IOException {
        return new PowerCut(disk, random, round % 2 == 0, round % 4 < 2);
    }

    /** Mounts what the cut left, in the disk's place. Returns how many unflushed pages survived. */
    public int restorePower() throws IOException {
        disk.restartWith(device);
        int survivors = 0;
        for (Map.Entry<Path, Cached> entry : cache.entrySet()) {
            Path file = entry.getKey();
            if (Files.exists(file) && inodeOf(file).equals(entry.getValue().inode())) {
                survivors += keepSomePages(file, entry.getValue().content().array());
            }
        }
        // What has survived is on the device, and the next cut cannot take it.
        Shell.run("sync", "--file-system", disk.path());
        return survivors;
    }

    private int keepSomePages(Path file, byte[] cached) throws IOException {
        byte[] durable = Arrays.copyOf(Files.readAllBytes(file), cached.length);
        int kept = 0;
        try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
            for (int from = 0; from < cached.length; from += Disk.PAGE) {
                int to = Math.min(cached.length, from + Disk.PAGE);
                if (!Arrays.equals(cached, from, to, durable, from, to) && random.nextInt(3) > 0) {
                    out.seek(from);
                    out.write(cached, from, to - from);
                    kept++;
                }
            }
        }
        return kept;
    }

    private static Object inodeOf(Path file) throws IOException {
        return Files.getAttribute(file, "unix:ino");
    }
}
