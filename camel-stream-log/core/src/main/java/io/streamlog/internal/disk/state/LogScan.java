package io.streamlog.internal.disk.state;

import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.segment.SegmentHeader;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import io.streamlog.internal.disk.segment.SegmentReplacedException;
import io.streamlog.internal.disk.segment.SegmentScan;
import io.streamlog.internal.disk.segment.SegmentSummary;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a stream holds, learnt without changing it. Summaries stand in for their segments only up to the flushed offset,
 * since a summary can reach the disk before the records it counts; the other segments are scanned. A packed segment
 * was whole before it got its name, so what it says of itself always counts.
 *
 * @param state the state that it rests on
 * @param segments the log, oldest first
 * @param beyondEnd segments behind the point where a power cut broke the log
 * @param covered segments that have been merged into an earlier one and are yet to be deleted, oldest first
 */
public record LogScan(
        StreamState state, List<Segment> segments, List<SegmentFolder> beyondEnd, List<SegmentFolder> covered) {
    /** Each further attempt takes another rewrite at just the wrong moment. */
    private static final int MAX_ATTEMPTS = 100;

    /**
     * One segment.
     *
     * @param folder where it is
     * @param metadata what it holds
     * @param header null if both copies are lost, or are of another stream
     * @param summary null unless it is trusted
     * @param sealed whether its writer is done with it
     */
    public record Segment(
            SegmentFolder folder,
            SegmentMetadata metadata,
            @Nullable SegmentHeader header,
            @Nullable SegmentSummary summary,
            boolean sealed) {}

    public static LogScan of(StreamFolder stream, StreamState state) throws IOException {
        for (int attempt = 1; ; attempt++) {
            try {
                return of(stream, state, state.packed() || attempt > 1);
            } catch (SegmentReplacedException e) {
                if (attempt == MAX_ATTEMPTS) {
                    throw e;
                }
            }
        }
    }

    private static LogScan of(StreamFolder stream, StreamState state, boolean checked) throws IOException {
        List<SegmentFolder> folders = stream.segments();
        List<Segment> segments = new ArrayList<>();
        List<SegmentFolder> covered = new ArrayList<>();
        long end = 0;
        for (int i = 0; i < folders.size(); i++) {
            SegmentFolder folder = folders.get(i);
            if (folder.firstOffset() < end
                    && segments.get(segments.size() - 1).metadata().isPacked()) {
                covered.add(folder);
                continue;
            }
            if (!segments.isEmpty() && end < folder.firstOffset() && end >= state.flushedOffset()) {
                return new LogScan(state, segments, folders.subList(i, folders.size()), covered);
            }
            long limit = i + 1 < folders.size() ? folders.get(i + 1).firstOffset() : Long.MAX_VALUE;
            Segment segment = examine(folder, state, limit, checked);
            if (segment.summary() == null && isDeleted(folders, i)) {
                segments.clear();
                end = 0;
                continue;
            }
            segments.add(segment);
            end = segment.metadata().nextOffset();
        }
        // A writer that has deleted all that was listed may have made new segments meanwhile.
        return segments.isEmpty() && !folders.isEmpty()
                ? of(stream, state, checked)
                : new LogScan(state, segments, List.of(), covered);
    }

    public long firstOffset() {
        return segments.isEmpty() ? nextOffset() : segments.get(0).folder().firstOffset();
    }

    public long nextOffset() {
        long end = segments.isEmpty()
                ? 0
                : segments.get(segments.size() - 1).metadata().nextOffset();
        return Math.max(end, state.flushedOffset());
    }

    /** Retention goes oldest first, so a segment without data was deleted meanwhile only if the oldest is gone too. */
    private static boolean isDeleted(List<SegmentFolder> folders, int index) throws IOException {
        return !folders.get(index).hasData() && !folders.get(0).hasData();
    }

    private static Segment examine(SegmentFolder folder, StreamState state, long limit, boolean checked)
            throws IOException {
        SegmentSummary summary = checked ? SegmentSummary.readChecked(folder) : SegmentSummary.read(folder);
        SegmentHeader header = folder.header(summary);
        if (header != null && !header.streamId().equals(state.id())) {
            header = null;
            summary = null;
        }
        boolean sealed = limit != Long.MAX_VALUE || (summary != null && summary.isSealed());
        // An unsealed segment that has lost its data must not be continued.
        if (summary != null && isTrusted(summary, state, limit) && (summary.isSealed() || folder.hasData())) {
            return new Segment(folder, summary.metadata(), header, summary, sealed);
        }
        // A sealed segment ends where it says, even if the one that followed it is missing.
        long end = summary != null && summary.isSealed()
                ? Math.min(limit, summary.metadata().nextOffset())
                : limit;
        SegmentMetadata scanned =
                SegmentScan.scan(folder, header, state.flushedOffset(), end, SegmentScan.Visitor.NONE);
        return new Segment(folder, scanned, header, null, sealed);
    }

    private static boolean isTrusted(SegmentSummary summary, StreamState state, long limit) {
        if (summary.metadata().isPacked()) {
            return true;
        }
        long end = summary.metadata().nextOffset();
        // Not a switch, whose hidden class would be initialised by the first recovery, when the heap may be exhausted.
        if (summary.stage() == SegmentSummary.Stage.PAUSED) {
            return state.isClean() && end == state.flushedOffset() && limit == Long.MAX_VALUE;
        }
        return summary.isSealed() && end <= state.flushedOffset() && end <= limit;
    }
}
