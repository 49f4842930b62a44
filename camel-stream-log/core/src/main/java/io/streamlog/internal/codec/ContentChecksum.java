package io.streamlog.internal.codec;

import java.util.zip.CRC32C;

/**
 * The CRC32C of a message's content, which only its id needs. It follows from a checksum that was verified over a prefix and
 * the content, so it can be worked out on demand, when the content is long gone.
 *
 * @param whole the CRC32C of the prefix and the content
 * @param prefix the CRC32C of the prefix alone
 * @param length the content's bytes, at least four
 */
public record ContentChecksum(int whole, int prefix, int length) {
    private static final byte[] ZEROS = new byte[4096];

    /** For content that no checksum covers together with a prefix. */
    public static ContentChecksum of(byte[] bytes, int start, int end) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, start, end - start);
        return new ContentChecksum((int) crc.getValue(), 0, end - start);
    }

    /** A CRC is linear: the prefix adds to the whole what its own checksum becomes after as many zeros as the content has bytes. */
    int value() {
        if (prefix == 0) {
            return whole;
        }
        // CRC32C starts from all ones and inverts its result. Both are undone, and the first four zeros bring in the
        // prefix.
        CRC32C crc = new CRC32C();
        for (int shift = 0; shift < Integer.SIZE; shift += Byte.SIZE) {
            crc.update(~prefix >>> shift);
        }
        for (int left = length - Integer.BYTES; left > 0; left -= ZEROS.length) {
            crc.update(ZEROS, 0, Math.min(left, ZEROS.length));
        }
        return whole ^ ~(int) crc.getValue();
    }
}
