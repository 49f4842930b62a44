package io.streamlog.internal.disk.segment;

import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.DiskFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.zip.CRC32C;

/**
 * A buffered view of part of a file. The file is open only during a load, so an idle reader costs no descriptor and
 * never keeps a deleted segment's space in use. Loads grow while the file is read in sequence. Not thread-safe.
 */
final class ReadBuffer {
    private static final byte[] EMPTY = {};
    private static final int SMALLEST_LOAD = 4 << 10;
    private static final int LARGEST_LOAD = 128 << 10;

    private final Path file;
    private byte[] bytes = EMPTY;
    private long start;
    private int length;
    private int nextLoad = SMALLEST_LOAD;

    ReadBuffer(Path file) {
        this.file = file;
    }

    byte[] bytes() {
        return bytes;
    }

    int indexOf(long position) {
        return (int) (position - start);
    }

    boolean holds(long position, int count) {
        return position >= start && position + count <= start + length;
    }

    /** Makes these bytes available, and returns false if the file ends before them. */
    boolean cover(long position, int count) throws IOException {
        if (holds(position, count)) {
            return true;
        }
        if (position < start || position > start + length + SMALLEST_LOAD) {
            // A jump, such as a seek's probe, wants one record and not what follows it.
            nextLoad = SMALLEST_LOAD;
        }
        int wanted = Math.max(count, nextLoad);
        nextLoad = Math.min(LARGEST_LOAD, 2 * nextLoad);
        length = 0;
        try (DiskFile in = Disk.openToRead(file)) {
            if (wanted > LARGEST_LOAD && position + count > in.size()) {
                return false;
            }
            if (bytes.length < wanted || bytes.length > Math.max(wanted, LARGEST_LOAD)) {
                bytes = new byte[wanted];
            }
            start = position;
            length = in.read(position, bytes, 0, wanted);
        }
        return length >= count;
    }

    /** Drops what was loaded, because the file may have been written since. Near the end little is left to read. */
    void invalidate() {
        length = 0;
        nextLoad = SMALLEST_LOAD;
        if (bytes.length > LARGEST_LOAD) {
            bytes = EMPTY;
        }
    }

    /** Adds a stretch of the file to a checksum without holding it all. Returns false if the file ends before it does. */
    boolean digest(CRC32C crc, long position, long count) throws IOException {
        nextLoad = LARGEST_LOAD;
        for (long done = 0; done < count; done += LARGEST_LOAD) {
            int part = (int) Math.min(LARGEST_LOAD, count - done);
            if (!cover(position + done, part)) {
                return false;
            }
            crc.update(bytes, indexOf(position + done), part);
        }
        return true;
    }
}
