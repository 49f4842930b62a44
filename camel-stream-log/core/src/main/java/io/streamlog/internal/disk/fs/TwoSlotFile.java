package io.streamlog.internal.disk.fs;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A file of two {@link Block}s, a page each, written in turn. It is rewritten in place, so it works on a full disk, and
 * a torn write leaves the other slot. Each content starts with a sequence number, whose parity gives its slot.
 */
public final class TwoSlotFile {
    public static final int FILE_BYTES = 2 * Disk.PAGE;

    /** A busy writer can tear both slots within one read. */
    private static final int READ_ATTEMPTS = 50;

    private TwoSlotFile() {}

    public static int positionOf(long sequence) {
        return (int) (sequence & 1) * Disk.PAGE;
    }

    /** Returns the content of the newer intact slot, or null if neither is intact. */
    public static @Nullable ByteBuffer read(Path file, int leastContent) throws IOException {
        for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
            byte[] bytes = Disk.read(file, 0, FILE_BYTES);
            ByteBuffer even = Block.open(bytes, 0, leastContent, file);
            ByteBuffer odd = Block.open(bytes, Disk.PAGE, leastContent, file);
            if (even != null || odd != null) {
                return even == null || (odd != null && odd.getLong(0) > even.getLong(0)) ? odd : even;
            }
        }
        return null;
    }

    public static boolean areBothIntact(Path file) throws IOException {
        boolean even = false;
        boolean odd = false;
        for (int attempt = 0; attempt < READ_ATTEMPTS && !(even && odd); attempt++) {
            byte[] bytes = Disk.read(file, 0, FILE_BYTES);
            even |= Block.open(bytes, 0, Long.BYTES, file) != null;
            odd |= Block.open(bytes, Disk.PAGE, Long.BYTES, file) != null;
        }
        return even && odd;
    }

    /** Creates or replaces the file, with the finished block in both slots. */
    public static void publish(Path file, byte[] block) throws IOException {
        byte[] bytes = new byte[FILE_BYTES];
        System.arraycopy(block, 0, bytes, 0, block.length);
        System.arraycopy(block, 0, bytes, Disk.PAGE, block.length);
        Disk.publish(file, bytes);
    }
}
