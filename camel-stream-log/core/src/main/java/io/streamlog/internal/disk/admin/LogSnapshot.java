package io.streamlog.internal.disk.admin;

import io.streamlog.RewriteInfo;
import io.streamlog.StreamInfo;
import io.streamlog.internal.disk.log.LocalLog;
import io.streamlog.internal.disk.log.LogWriter;
import io.streamlog.internal.disk.log.RewriteBacklog;
import io.streamlog.internal.disk.log.SegmentList;
import io.streamlog.internal.disk.read.Holes;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import io.streamlog.internal.disk.state.LogScan;
import io.streamlog.internal.disk.state.PositionFiles;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamState;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/**
 * A stream at one moment, from its writer's memory if that is in this JVM and otherwise from the disk.
 *
 * @param stream where it is
 * @param state its state
 * @param segments its segments, oldest first
 * @param lastIsOpen whether the last of them is unsealed
 * @param nextOffset its end
 * @param consumers the position of each named consumer
 */
record LogSnapshot(
        StreamFolder stream,
        StreamState state,
        List<SegmentMetadata> segments,
        boolean lastIsOpen,
        long nextOffset,
        SortedMap<String, Long> consumers) {

    static LogSnapshot of(StreamFolder stream) throws IOException {
        StreamState state = stream.readState();
        SortedMap<String, Long> consumers = new PositionFiles(stream).offsets(state);
        SegmentList live = liveSegments(stream);
        if (live != null) {
            return new LogSnapshot(stream, state, live.segments(), live.lastIsOpen(), live.nextOffset(), consumers);
        }
        LogScan scan = LogScan.of(stream, state);
        if (liveSegments(stream) != null) {
            // A writer that has opened meanwhile may have written more than it has published to readers.
            return of(stream);
        }
        List<LogScan.Segment> scanned = scan.segments();
        boolean lastIsOpen =
                !scanned.isEmpty() && !scanned.get(scanned.size() - 1).sealed();
        List<SegmentMetadata> segments =
                scanned.stream().map(LogScan.Segment::metadata).toList();
        return new LogSnapshot(stream, state, segments, lastIsOpen, scan.nextOffset(), consumers);
    }

    private static @Nullable SegmentList liveSegments(StreamFolder stream) {
        LogWriter writer = LocalLog.writerOf(stream);
        return writer == null ? null : writer.segments();
    }

    long firstOffset() {
        return segments.isEmpty() ? nextOffset : segments.get(0).firstOffset();
    }

    List<SegmentMetadata> sealed() {
        return lastIsOpen ? segments.subList(0, segments.size() - 1) : segments;
    }

    long bytes() {
        return segments.stream().mapToLong(SegmentMetadata::diskBytes).sum();
    }

    /** Returns the consumers that have not read everything below an offset. */
    List<String> behind(long offset) {
        return consumers.entrySet().stream()
                .filter(consumer -> consumer.getValue() < offset)
                .map(Map.Entry::getKey)
                .toList();
    }

    RewriteInfo toRewriteInfo() {
        List<SegmentMetadata> packed =
                segments.stream().filter(SegmentMetadata::isPacked).toList();
        return new RewriteInfo(
                packed.size(),
                packed.stream().mapToLong(SegmentMetadata::originalBytes).sum(),
                packed.stream().mapToLong(SegmentMetadata::diskBytes).sum(),
                RewriteBacklog.bytesOf(sealed(), state.recorded().settings()));
    }

    private long lagAt(long position) throws IOException {
        long lag = nextOffset - Math.max(position, firstOffset());
        for (SegmentMetadata segment : segments) {
            lag -= Holes.in(stream, segment, position, nextOffset);
        }
        return Math.max(0, lag);
    }

    StreamInfo toInfo() throws IOException {
        List<StreamInfo.Segment> described = new ArrayList<>();
        for (SegmentMetadata metadata : segments) {
            boolean timed = metadata.messages() > 0;
            described.add(new StreamInfo.Segment(
                    metadata.firstOffset(),
                    metadata.nextOffset(),
                    metadata.messages(),
                    metadata.diskBytes(),
                    timed ? Instant.ofEpochMilli(metadata.firstTimestamp()) : null,
                    timed ? Instant.ofEpochMilli(metadata.lastTimestamp()) : null,
                    !lastIsOpen || described.size() < segments.size() - 1));
        }
        List<StreamInfo.Consumer> named = new ArrayList<>();
        for (Map.Entry<String, Long> consumer : consumers.entrySet()) {
            named.add(new StreamInfo.Consumer(consumer.getKey(), consumer.getValue(), lagAt(consumer.getValue())));
        }
        return new StreamInfo(
                stream.name(),
                stream.path(),
                firstOffset(),
                nextOffset,
                segments.stream().mapToLong(SegmentMetadata::messages).sum(),
                bytes(),
                state.recorded().settings(),
                state.isClean() ? null : state.writer(),
                List.copyOf(described),
                List.copyOf(named));
    }
}
