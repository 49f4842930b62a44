package io.streamlog.faults.rig;

import io.streamlog.internal.disk.chronicle.QueueLayout;
import io.streamlog.internal.disk.fs.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/**
 * One kind of damage to one place in a stream.
 *
 * @param kind what happens
 * @param file the file or folder, relative to the stream's folder
 * @param at where in the file
 */
public record Harm(Kind kind, Path file, int at) {
    private static final int REGION = 32;

    /** The kinds of damage. */
    public enum Kind {
        FLIP_BIT,
        ZERO_REGION,
        ZERO_PAGE,
        TRUNCATE,
        DELETE
    }

    /** Returns damage to every region, page, file and folder of a stream. */
    public static List<Harm> allTo(Path stream, Random random) throws IOException {
        List<Harm> all = new ArrayList<>();
        for (Path path : Folders.walk(stream)) {
            Path file = stream.relativize(path);
            if (!path.equals(stream)) {
                all.add(new Harm(Kind.DELETE, file, 0));
            }
            byte[] bytes = Files.isRegularFile(path) ? Files.readAllBytes(path) : new byte[0];
            for (int at = 0; at < bytes.length; at += REGION) {
                int end = Math.min(bytes.length, at + REGION);
                boolean blank = Arrays.equals(bytes, at, end, new byte[REGION], 0, end - at);
                // Chronicle's table is a hole beyond its first page, and other padding is sampled twice a kilobyte.
                if (blank && (at % 512 != 0 || (at > Disk.PAGE && path.endsWith(QueueLayout.METADATA_FILE)))) {
                    continue;
                }
                all.add(new Harm(Kind.FLIP_BIT, file, at + random.nextInt(end - at)));
                all.add(new Harm(Kind.TRUNCATE, file, at));
                if (!blank) {
                    all.add(new Harm(Kind.ZERO_REGION, file, at));
                }
                if (at % Disk.PAGE == 0) {
                    all.add(new Harm(Kind.ZERO_PAGE, file, at));
                }
            }
        }
        return all;
    }

    public void applyTo(Path stream) throws IOException {
        Path path = stream.resolve(file);
        if (kind == Kind.DELETE) {
            Folders.delete(path);
            return;
        }
        byte[] bytes = Files.readAllBytes(path);
        if (kind == Kind.FLIP_BIT) {
            bytes[at] ^= (byte) (1 << (at / REGION % 8));
        } else if (kind == Kind.TRUNCATE) {
            bytes = Arrays.copyOf(bytes, at);
        } else {
            Arrays.fill(
                    bytes, at, Math.min(bytes.length, at + (kind == Kind.ZERO_PAGE ? Disk.PAGE : REGION)), (byte) 0);
        }
        Files.write(path, bytes);
    }
}
