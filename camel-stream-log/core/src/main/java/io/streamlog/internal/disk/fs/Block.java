package io.streamlog.internal.disk.fs;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.streamlog.UnsupportedFormatException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.UUID;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The envelope of the small files: a little-endian CRC32C of the rest, the content's length, the format version, and
 * the content. A later format may add fields at the end of a content without raising the version.
 */
public final class Block {
    private static final int FORMAT_VERSION = 1;

    private static final int LENGTH_AT = 4;
    private static final int VERSION_AT = 8;
    private static final int CONTENT_AT = 12;

    private Block() {}

    /** Returns a buffer to put the content in. */
    public static ByteBuffer start(int capacity) {
        return ByteBuffer.allocate(capacity).order(LITTLE_ENDIAN).position(CONTENT_AT);
    }

    /** Makes a buffer ready for new content. */
    public static ByteBuffer restart(ByteBuffer block) {
        return block.position(CONTENT_AT);
    }

    /** Completes the envelope, and returns the whole buffer's bytes. */
    @SuppressWarnings("ByteBufferBackingArray") // The buffer came from start(), which allocates it.
    public static byte[] finish(ByteBuffer block) {
        int length = block.position();
        block.putInt(LENGTH_AT, length - CONTENT_AT).putInt(VERSION_AT, FORMAT_VERSION);
        block.putInt(0, checksum(block.array(), 0, length));
        return block.array();
    }

    /**
     * Returns the content of the block at {@code start}, or null unless it is intact.
     *
     * @throws UnsupportedFormatException if it is intact and of a later format
     */
    public static @Nullable ByteBuffer open(byte[] bytes, int start, int leastContent, Path file) {
        if (bytes.length - start < CONTENT_AT) {
            return null;
        }
        ByteBuffer block = ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN);
        int length = block.getInt(start + LENGTH_AT);
        if (length < 0
                || length > bytes.length - start - CONTENT_AT
                || block.getInt(start) != checksum(bytes, start, CONTENT_AT + length)) {
            return null;
        }
        int version = block.getInt(start + VERSION_AT);
        if (version > FORMAT_VERSION) {
            throw needsNewerVersion(file, "format " + version);
        }
        return length < leastContent
                ? null
                : block.slice(start + CONTENT_AT, length).order(LITTLE_ENDIAN);
    }

    public static UnsupportedFormatException needsNewerVersion(Path file, String feature) {
        return new UnsupportedFormatException(
                file + " needs a newer version of stream-log: it uses " + feature
                        + ", which this version does not know. Upgrade to open it; nothing was changed.",
                null);
    }

    public static void putId(ByteBuffer block, UUID id) {
        block.putLong(id.getMostSignificantBits()).putLong(id.getLeastSignificantBits());
    }

    public static UUID getId(ByteBuffer content) {
        return new UUID(content.getLong(), content.getLong());
    }

    public static void putText(ByteBuffer block, String text) {
        byte[] bytes = text.getBytes(UTF_8);
        block.putChar((char) bytes.length).put(bytes);
    }

    public static String getText(ByteBuffer content) {
        byte[] bytes = new byte[content.getChar()];
        content.get(bytes);
        return new String(bytes, UTF_8);
    }

    private static int checksum(byte[] bytes, int start, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, start + LENGTH_AT, length - LENGTH_AT);
        return (int) crc.getValue();
    }
}
