package io.streamlog.internal.disk.compaction;

import io.streamlog.StreamSettings;
import io.streamlog.internal.disk.record.RecordView;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What the rewriter offers the {@link Compactor}. A method throws an {@link IOException} to abandon the pass: if the writer
 * has closed, the options have changed, or the disk is full. Retention may delete the oldest segments during a pass.
 */
public interface Rewrites {
    StreamFolder folder();

    /** Returns the settings, which stay the same during a pass. */
    StreamSettings settings();

    long nowMillis();

    /**
     * Returns the segments that are now sealed and flushed, oldest first. One may end before the next begins, where a segment
     * has been lost.
     */
    List<SegmentMetadata> segments();

    /** Returns whether a scan or rewrite has found damage in the segment, which is then left for a repair. */
    boolean isDamaged(SegmentMetadata segment);

    /**
     * Returns the least position of any named consumer, pending ones included, or {@link Long#MAX_VALUE} if there is none.
     *
     * @param durable whether to force the positions first, so that no power cut can take them back below the result
     */
    long leastPosition(boolean durable) throws IOException;

    /**
     * Shows the visitor a segment's messages in order, a large one without loading it. It may see only some of a segment that is
     * damaged or deleted.
     *
     * @return false if the segment is damaged
     */
    boolean scan(SegmentMetadata segment, Consumer<RecordView> visitor) throws IOException;

    /**
     * Replaces adjacent segments by one that holds what the filter keeps. When this returns, the change is durable and the old
     * files are gone. The caller bounds the extra space, by choosing a run whose result fits {@code segment-bytes}.
     *
     * @return the new segment, or null if one of the run is damaged or deleted and nothing has changed
     */
    @Nullable
    SegmentMetadata rewrite(List<SegmentMetadata> run, RecordFilter filter) throws IOException;
}
