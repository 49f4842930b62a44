package io.streamlog;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The files that this process has open, as Linux lists them. */
final class Descriptors {
    private Descriptors() {}

    static List<String> below(Path folder) throws IOException {
        Path real = folder.toRealPath();
        List<String> files = new ArrayList<>();
        try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
            for (Path descriptor : descriptors.toList()) {
                try {
                    Path file = Files.readSymbolicLink(descriptor);
                    if (file.startsWith(real)) {
                        files.add(file.toString());
                    }
                } catch (NoSuchFileException closedMeanwhile) {
                    // It is no longer open.
                }
            }
        }
        return files;
    }

    /** Returns the deleted files whose space a descriptor or a mapping still holds. */
    static List<String> deletedBelow(Path folder) throws IOException {
        List<String> inUse = new ArrayList<>(Files.readAllLines(Path.of("/proc/self/maps")));
        inUse.addAll(below(folder));
        String place = folder.toRealPath().toString();
        return inUse.stream()
                .filter(line -> line.contains(place) && line.endsWith("(deleted)"))
                .toList();
    }
}
