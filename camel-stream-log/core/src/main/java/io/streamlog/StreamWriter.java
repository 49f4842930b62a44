package io.streamlog;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Appends to a stream. Thread-safe. An interrupt ends a blocked append and harms nothing else. */
public interface StreamWriter extends AutoCloseable {

    /**
     * Appends one message. On return it survives the death of the process, and with {@code sync=always} a power cut.
     *
     * @throws IllegalArgumentException if the message is too large or holds a value that cannot be stored
     * @throws StreamFullException if the stream is at its capacity
     * @throws DiskFullException if the disk is full; the message is not stored, unless the exception says that it may be
     * @throws DiskFailedException if the disk failed or is offline; the message may or may not be stored
     */
    Receipt append(Message message);

    /**
     * Appends messages in order, sharing one flush. If one is invalid, or they exceed the capacity, none is stored. A
     * full or failed disk, or a crash, may leave the first few stored. Fails as {@link #append(Message)} does.
     */
    List<Receipt> append(List<Message> messages);

    /** Appends one message as {@link #append(Message)} does, and also reports its partition and whether it was a duplicate. */
    default SendResult send(Message message) {
        Receipt receipt = append(message);
        return new SendResult(0, receipt.offset(), receipt.timestamp(), false);
    }

    /**
     * Appends messages with consecutive offsets. All are stored or none, also across a crash, a power cut or a full disk,
     * and no reader sees a part. Fails as {@link #append(Message)} does.
     *
     * @param dedupId the sender's id for the whole batch, or null
     * @return a result for each message
     * @throws IllegalArgumentException also if the batch could never fit: on disk, if it has over 1,000,000 messages or
     *     256 MiB, or exceeds {@code max-messages} or {@code max-bytes}
     */
    default List<SendResult> sendBatch(List<Message> messages, @Nullable String dedupId) {
        throw new UnsupportedOperationException(getClass().getName() + " cannot append atomically.");
    }

    /**
     * Forces everything appended so far to the disk.
     *
     * @throws DiskFailedException if the disk refused
     * @throws DiskFullException if the flush found no room, as can happen on a copy-on-write disk
     */
    void flush();

    /** Fails this writer's blocked appends now, and later ones instead of blocking. For use at shutdown. */
    void stopBlocking();

    /** Fails blocked appends and refuses new ones. The stream's lock is released when the store closes. */
    @Override
    void close();
}
