package io.streamlog.internal.subscription;

import io.streamlog.Delivery;
import io.streamlog.StoredMessage;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One or more messages, from when they are read until they are acknowledged. The batch drops its messages at each delivery;
 * a retry reads them again, so that it never sees what a failed attempt did to a body.
 */
final class InFlightBatch {
    final long firstOffset;
    final long nextOffset;
    final int count;
    final long bytes;
    final long skippedBefore;

    @Nullable
    List<StoredMessage> messages;

    List<String> keys = List.of();
    /** How many of its keys an earlier unacknowledged batch has too. */
    int blockedKeys;

    int failures;
    long dueNanos;
    /** The delivery that may settle it; null while there is none. */
    @Nullable
    Delivery delivery;

    @Nullable
    InFlightBatch older;

    @Nullable
    InFlightBatch newer;

    InFlightBatch(List<StoredMessage> messages, long bytes) {
        this.messages = messages;
        this.firstOffset = messages.get(0).offset();
        this.nextOffset = messages.get(messages.size() - 1).offset() + 1;
        this.count = messages.size();
        this.bytes = bytes;
        this.skippedBefore = messages.get(0).skipped();
    }
}
