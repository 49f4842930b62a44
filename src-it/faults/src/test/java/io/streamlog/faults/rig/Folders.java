package io.streamlog.faults.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Whole folders, handled without the library, so that the tests' own work is never taken for one of its steps. */
public final class Folders {
    private Folders() {}

    /** Returns a folder and all beneath it, parents first. What vanishes meanwhile is left out. */
    public static List<Path> walk(Path root) {
        List<Path> found = new ArrayList<>(List.of(root));
        for (String name : names(root)) {
            found.addAll(walk(root.resolve(name)));
        }
        return found;
    }

    public static List<String> names(Path folder) {
        String[] names = folder.toFile().list();
        return names == null ? List.of() : Stream.of(names).sorted().toList();
    }

    /** Leaves out lock files, since opening one would drop this process's locks on it. */
    public static List<Path> files(Path root) {
        return walk(root).stream()
                .filter(path -> Files.isRegularFile(path) && !path.toString().endsWith("lock"))
                .toList();
    }

    public static void copy(Path from, Path to) throws IOException {
        for (Path file : files(from)) {
            Path copy = to.resolve(from.relativize(file));
            Files.createDirectories(copy.getParent());
            try {
                Files.copy(file, copy);
            } catch (NoSuchFileException renamedMeanwhile) {
                // Only what a writer is still building changes its name.
            }
        }
    }

    public static void delete(Path root) throws IOException {
        List<Path> paths = walk(root);
        for (int i = paths.size() - 1; i >= 0; i--) {
            Files.deleteIfExists(paths.get(i));
        }
    }

    /** Writes to {@code file} until its disk, which must be one of the tests' small ones, has no block left. */
    public static void fillDisk(Path file) {
        fillDisk(file, true);
    }

    static void fillDisk(Path file, boolean reportsFreeSpace) {
        assertThat(file.getParent().toFile().getTotalSpace())
                .as("size of the disk to fill")
                .isBetween(1L, 128L << 20);
        // A filesystem can refuse a large write and still take small ones, and frees its estimates at a flush.
        for (int size : new int[] {64 << 10, 4096, 512}) {
            byte[] block = new byte[size];
            try (FileOutputStream out = new FileOutputStream(file.toFile(), true)) {
                out.getFD().sync();
                while (true) {
                    out.write(block);
                }
            } catch (IOException full) {
                if (reportsFreeSpace) {
                    assertThat(file.getParent().toFile().getUsableSpace())
                            .as(full.toString())
                            .isLessThan(1 << 20);
                } else {
                    assertThat(full).hasMessageMatching(".*No space left.*|sync failed");
                }
            }
        }
    }
}
