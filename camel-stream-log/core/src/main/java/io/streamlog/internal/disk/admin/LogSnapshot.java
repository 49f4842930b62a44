package io.streamlog.internal.disk.admin;

import io.streamlog.StreamInfo;
import io.streamlog.internal.disk.log.LocalLog;
import io.streamlog.internal.disk.log.LogWriter;
import io.streamlog.internal.disk.log.SegmentList;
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

/**
 * A stream at one moment, from its writer's memory if that is in this JVM and otherwise from the disk.
 *
 * @param stream where it is
 * @param state its state
 * @param extents its segments, oldest first
 * @param lastIsOpen whether the last of them is unsealed
 * @param nextOffset its end
 * @param consumers the position of each named consumer
 */
record LogSnapshot(
        StreamFolder stream,
        StreamState state,
        List<SegmentMetadata> extents,
        boolean lastIsOpen,
        long nextOffset,
        SortedMap<String, Long> consumers) {

    static LogSnapshot of(StreamFolder stream) throws IOException {
        StreamState state = stream.readState();
        SortedMap<String, Long> consumers = new PositionFiles(stream).offsets(state);
        LogWriter writer = LocalLog.writerOf(stream);
        SegmentList live = writer == null ? null : writer.segments();
        if (live != null) {
            return new LogSnapshot(stream, state, live.extents(), live.lastIsOpen(), live.nextOffset(), consumers);
        }
        LogScan survey = LogScan.of(stream, state);
        List<LogScan.Segment> segments = survey.segments();
        boolean lastIsOpen =
                !segments.isEmpty() && !segments.get(segments.size() - 1).sealed();
        List<SegmentMetadata> extents =
                segments.stream().map(LogScan.Segment::extent).toList();
        return new LogSnapshot(stream, state, extents, lastIsOpen, survey.nextOffset(), consumers);
    }

    long firstOffset() {
        return extents.isEmpty() ? nextOffset : extents.get(0).firstOffset();
    }

    List<SegmentMetadata> sealed() {
        return lastIsOpen ? extents.subList(0, extents.size() - 1) : extents;
    }

    long bytes() {
        return extents.stream().mapToLong(SegmentMetadata::diskBytes).sum();
    }

    /** Returns the consumers that have not read everything below an offset. */
    List<String> behind(long offset) {
        return consumers.entrySet().stream()
                .filter(consumer -> consumer.getValue() < offset)
                .map(Map.Entry::getKey)
                .toList();
    }

    StreamInfo toInfo() {
        List<StreamInfo.Segment> segments = new ArrayList<>();
        for (SegmentMetadata extent : extents) {
            boolean timed = extent.messages() > 0;
            segments.add(new StreamInfo.Segment(
                    extent.firstOffset(),
                    extent.nextOffset(),
                    extent.messages(),
                    extent.diskBytes(),
                    timed ? Instant.ofEpochMilli(extent.firstTimestamp()) : null,
                    timed ? Instant.ofEpochMilli(extent.lastTimestamp()) : null,
                    !lastIsOpen || segments.size() < extents.size() - 1));
        }
        List<StreamInfo.Consumer> named = new ArrayList<>();
        consumers.forEach((name, position) -> named.add(
                new StreamInfo.Consumer(name, position, Math.max(0, nextOffset - Math.max(position, firstOffset())))));
        return new StreamInfo(
                stream.name(),
                stream.path(),
                firstOffset(),
                nextOffset,
                extents.stream().mapToLong(SegmentMetadata::messages).sum(),
                bytes(),
                state.recorded().settings(),
                state.isClean() ? null : state.writer(),
                List.copyOf(segments),
                List.copyOf(named));
    }
}
