package io.streamlog.internal.disk.dedup;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.streamlog.StreamSettings;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.DiskFile;
import io.streamlog.internal.disk.fs.NoSpaceException;
import io.streamlog.internal.disk.segment.FullDisk;
import io.streamlog.internal.disk.segment.SegmentFolder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The journal's entries as one array on the disk, cut into files that are named by the number of their first entry. No file
 * stays open. One thread at a time may read, write and reserve, and one other may force and delete.
 */
final class EntryFiles {
    static final int ENTRIES_PER_FILE = 8192;

    private static final int FILE_BYTES = ENTRIES_PER_FILE * DedupEntry.BYTES;

    private final Path folder;

    /** Guarded by its monitor. */
    private final Set<Path> unforced = new HashSet<>();

    private long reservedUntil;
    private long deletedBelow = -1;

    /** Sees entries in order. */
    interface Visitor {
        /** The entry is null if it is damaged or missing. */
        void visit(long number, @Nullable DedupEntry entry) throws IOException;
    }

    EntryFiles(Path folder) {
        this.folder = folder;
    }

    static ByteBuffer allocate(int entries) {
        return ByteBuffer.allocate(entries * DedupEntry.BYTES).order(LITTLE_ENDIAN);
    }

    Path fileOf(long number) {
        return SegmentFolder.in(folder, startOfFile(number)).path();
    }

    /** Creates no parent, so that a stream that was deleted or unmounted does not come back as an empty folder. */
    void ensureFolder() throws IOException {
        if (!Disk.exists(folder)) {
            Disk.createFolder(folder);
        }
    }

    /** Returns the first number beyond all present files. */
    long numberAfterFiles() throws IOException {
        long end = 0;
        for (String name : names()) {
            long start = SegmentFolder.offsetOf(name);
            end = start < 0 ? end : Math.max(end, startOfFile(start) + ENTRIES_PER_FILE);
        }
        return end;
    }

    /** Returns an entry, or null if it is damaged or missing. */
    @Nullable
    DedupEntry read(long number) throws IOException {
        return DedupEntry.read(readBytes(number, 1), 0, number);
    }

    void forEach(long from, long until, Visitor visitor) throws IOException {
        for (long start = from; start < until; start = endOfFile(start)) {
            int count = (int) (Math.min(until, endOfFile(start)) - start);
            ByteBuffer bytes = readBytes(start, count);
            for (int i = 0; i < count; i++) {
                visitor.visit(start + i, DedupEntry.read(bytes, i * DedupEntry.BYTES, start + i));
            }
        }
    }

    /** Writes the first {@code count} entries of a buffer. After a {@link NoSpaceException} it can be tried again. */
    void write(long from, ByteBuffer entries, int count) throws IOException {
        for (long start = from; start < from + count; start = endOfFile(start)) {
            byte[] part = new byte[(int) (Math.min(from + count, endOfFile(start)) - start) * DedupEntry.BYTES];
            entries.get((int) (start - from) * DedupEntry.BYTES, part);
            try (DiskFile out = open(start)) {
                out.write(positionOf(start), part, part.length);
            } catch (IOException e) {
                throw FullDisk.asRefusal(e, folder);
            }
            synchronized (unforced) {
                unforced.add(fileOf(start));
            }
        }
    }

    /**
     * Extends the files with zeros, so that these entries can be written although the disk fills up meanwhile. Steps start
     * small, so that a quiet stream stays small.
     *
     * @throws NoSpaceException if the disk is full, or would fall below {@code min-free-bytes}
     */
    void reserve(long from, long until, StreamSettings settings) throws IOException {
        for (long start = Math.max(from, reservedUntil); start < until; start = reservedUntil) {
            long needed = Math.min(FILE_BYTES, (until - startOfFile(start)) * DedupEntry.BYTES);
            try (DiskFile out = open(start)) {
                long size = out.size();
                if (size < needed) {
                    long target = Math.min(FILE_BYTES, Disk.wholePages(Math.max(needed, 2 * size)));
                    FullDisk.checkFreeSpace(
                            folder, Math.max(target - size, (until - start) * DedupEntry.BYTES), settings);
                    out.zero(size, target, FILE_BYTES);
                    size = target;
                }
                reservedUntil = startOfFile(start) + Math.min(size, FILE_BYTES) / DedupEntry.BYTES;
            } catch (IOException e) {
                throw FullDisk.asRefusal(e, folder);
            }
        }
    }

    /** Forces what has been written, and the files' names. */
    void force() throws IOException {
        List<Path> files;
        synchronized (unforced) {
            files = new ArrayList<>(unforced);
            unforced.clear();
        }
        for (Path file : files) {
            try {
                Disk.force(file);
            } catch (NoSuchFileException e) {
                // Its entries have expired. If a person deleted it, they are found to be missing when they are needed.
            }
        }
        if (!files.isEmpty()) {
            Disk.forceFolder(folder);
        }
    }

    /** Deletes the files that hold only earlier entries, and what a crash has left of a draft. */
    void deleteBelow(long number) throws IOException {
        long keptFrom = startOfFile(number);
        if (keptFrom == deletedBelow) {
            return;
        }
        for (String name : names()) {
            long start = SegmentFolder.offsetOf(name);
            if ((start >= 0 && start < keptFrom) || name.startsWith(Disk.DRAFT_PREFIX)) {
                FullDisk.unlessFull(folder, () -> Disk.deleteLeftover(folder.resolve(name)));
            }
        }
        deletedBelow = keptFrom;
    }

    private List<String> names() throws IOException {
        return Disk.exists(folder) ? Disk.list(folder) : List.of();
    }

    private ByteBuffer readBytes(long number, int count) throws IOException {
        try {
            return ByteBuffer.wrap(Disk.read(fileOf(number), positionOf(number), count * DedupEntry.BYTES))
                    .order(LITTLE_ENDIAN);
        } catch (NoSuchFileException e) {
            return allocate(0);
        }
    }

    private DiskFile open(long number) throws IOException {
        try {
            return Disk.openToWrite(fileOf(number));
        } catch (NoSuchFileException e) {
            ensureFolder();
            return Disk.createFile(fileOf(number));
        }
    }

    private static long positionOf(long number) {
        return number % ENTRIES_PER_FILE * DedupEntry.BYTES;
    }

    private static long startOfFile(long number) {
        return number - number % ENTRIES_PER_FILE;
    }

    private static long endOfFile(long number) {
        return startOfFile(number) + ENTRIES_PER_FILE;
    }
}
