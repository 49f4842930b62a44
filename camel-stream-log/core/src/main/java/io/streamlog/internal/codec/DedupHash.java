package io.streamlog.internal.codec;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/**
 * What a sender's id is stored and compared as: the first 128 bits of the SHA-256 of a kind byte and the id's UTF-16 code
 * units, big-endian. The kind keeps a batch's id apart from a message's with the same text. UTF-8 would merge ids that differ
 * only in an unpaired surrogate. This is part of the disk format.
 */
public record DedupHash(long high, long low) {
    static final int BYTES = 2 * Long.BYTES;

    private static final byte MESSAGE = 0;
    private static final byte BATCH = 1;
    private static final int CHARS_AT_ONCE = 1024;

    /** Making a digest costs as much as hashing an id. */
    private static final ThreadLocal<MessageDigest> DIGESTS = ThreadLocal.withInitial(DedupHash::newDigest);

    public static DedupHash ofMessage(String id) {
        return of(MESSAGE, id);
    }

    public static DedupHash ofBatch(String id) {
        return of(BATCH, id);
    }

    /** Refuses a blank id. It usually stands for a missing one, and would make all such sends duplicates of the first. */
    public static void checkId(String id) {
        if (id.isBlank()) {
            throw new IllegalArgumentException(
                    "The id of a send is blank, so it would be a duplicate of every other send"
                            + " with a blank id. Give each send an id of its own, or none; nothing was stored.");
        }
    }

    // Written out, since the generated methods are linked at their first use, and for good fail if the heap is
    // exhausted then.
    @Override
    public boolean equals(Object other) {
        return other instanceof DedupHash hash && high == hash.high && low == hash.low;
    }

    @Override
    public int hashCode() {
        return (int) low;
    }

    static DedupHash fromBytes(byte[] bytes) {
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        return new DedupHash(buffer.getLong(), buffer.getLong());
    }

    byte[] toBytes() {
        return ByteBuffer.allocate(BYTES).putLong(high).putLong(low).array();
    }

    private static DedupHash of(byte kind, String id) {
        checkId(id);
        MessageDigest digest = DIGESTS.get();
        // An earlier use may have been cut short.
        digest.reset();
        digest.update(kind);
        byte[] part = new byte[Character.BYTES * Math.min(id.length(), CHARS_AT_ONCE)];
        for (int start = 0, count; start < id.length(); start += count) {
            count = Math.min(CHARS_AT_ONCE, id.length() - start);
            for (int i = 0; i < count; i++) {
                char next = id.charAt(start + i);
                part[2 * i] = (byte) (next >> 8);
                part[2 * i + 1] = (byte) next;
            }
            digest.update(part, 0, Character.BYTES * count);
        }
        return fromBytes(digest.digest());
    }

    private static MessageDigest newDigest() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JVM must have SHA-256.", e);
        }
    }
}
