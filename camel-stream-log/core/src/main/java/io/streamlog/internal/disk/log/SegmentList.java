package io.streamlog.internal.disk.log;

import io.streamlog.internal.disk.segment.SegmentMetadata;
import java.util.List;

/**
 * A writer's segments at one moment.
 *
 * @param segments oldest first
 * @param lastIsOpen whether the last is unsealed
 * @param nextOffset the end of the stream
 */
public record SegmentList(List<SegmentMetadata> segments, boolean lastIsOpen, long nextOffset) {}
