package io.streamlog.internal.disk.log;

import io.streamlog.OnFull;
import io.streamlog.StreamSettings;
import io.streamlog.WriterMetrics.Cause;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides which of a stream's oldest segments go. A pure function of its arguments.
 *
 * @param maxBytes what the sealed segments may hold
 * @param maxMessages what the sealed segments may hold
 * @param oldestTimestamp a segment goes if its newest message is older
 * @param consumedOffset a segment goes if it lies wholly below this
 */
public record RetentionPolicy(long maxBytes, long maxMessages, long oldestTimestamp, long consumedOffset) {
    public static final long UNLIMITED = Long.MAX_VALUE;
    public static final long ANY_AGE = Long.MIN_VALUE;

    static RetentionPolicy of(StreamSettings settings, long now, long consumedOffset) {
        boolean drops = settings.onLimit() == OnFull.DROP_OLDEST;
        return new RetentionPolicy(
                drops ? settings.maxBytes().orElse(UNLIMITED) : UNLIMITED,
                drops ? settings.maxMessages().orElse(UNLIMITED) : UNLIMITED,
                settings.maxAge().map(age -> Math.max(0, now) - age.toMillis()).orElse(ANY_AGE),
                consumedOffset);
    }

    /**
     * Returns why each of the oldest segments goes; as many causes as segments go.
     *
     * @param sealed oldest first
     * @param nextOffset the end of the stream, which tells which segment holds the newest message
     */
    public List<Cause> select(Collection<SegmentMetadata> sealed, long nextOffset) {
        long bytes = 0;
        long messages = 0;
        for (SegmentMetadata segment : sealed) {
            bytes += segment.diskBytes();
            messages += segment.messages();
        }
        List<Cause> causes = new ArrayList<>();
        for (SegmentMetadata segment : sealed) {
            Cause cause = causeFor(segment, bytes, messages, segment.nextOffset() >= nextOffset);
            if (cause == null) {
                break;
            }
            causes.add(cause);
            bytes -= segment.diskBytes();
            messages -= segment.messages();
        }
        return causes;
    }

    private @Nullable Cause causeFor(SegmentMetadata segment, long bytes, long messages, boolean holdsNewest) {
        if (segment.nextOffset() <= consumedOffset) {
            return Cause.CONSUMED;
        } else if (segment.lastTimestamp() < oldestTimestamp) {
            return Cause.AGE;
        } else if (holdsNewest) {
            return null;
        } else if (bytes > maxBytes) {
            return Cause.BYTES;
        }
        return messages > maxMessages ? Cause.MESSAGES : null;
    }
}
