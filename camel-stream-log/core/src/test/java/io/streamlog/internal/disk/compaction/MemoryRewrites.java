package io.streamlog.internal.disk.compaction;

import io.streamlog.HeaderFilter;
import io.streamlog.Message;
import io.streamlog.StoredMessage;
import io.streamlog.StreamSettings;
import io.streamlog.Streams;
import io.streamlog.internal.codec.DedupIds;
import io.streamlog.internal.codec.EncodedMessage;
import io.streamlog.internal.disk.record.NewRecord;
import io.streamlog.internal.disk.record.RecordFormat;
import io.streamlog.internal.disk.record.RecordView;
import io.streamlog.internal.disk.segment.Packing;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Sealed segments in memory, so that a test can count a policy's work and interfere between its steps. */
final class MemoryRewrites implements Rewrites {
    interface Hook {
        void run() throws IOException;
    }

    private record Segment(SegmentMetadata metadata, List<RecordView> records) {}

    long now = 1_000_000;
    long leastPosition = Long.MAX_VALUE;
    long messagesRead;
    Hook beforeRewrite = () -> {};

    private final TreeMap<Long, Segment> segments = new TreeMap<>();
    private final Set<Long> damaged = new HashSet<>();
    private final Set<Long> foundDamaged = new HashSet<>();
    private final StreamFolder folder;
    private final StreamSettings settings;
    private long end;

    MemoryRewrites(Path folder, String options) {
        this.folder = new StreamFolder("state", folder);
        this.settings = Streams.settings(options);
    }

    void seal(List<Message> messages) {
        long first = end;
        List<RecordView> records = new ArrayList<>();
        for (Message message : messages) {
            NewRecord record = NewRecord.of(
                    EncodedMessage.of(message, DedupIds.NONE, null, RecordFormat.CONTENT_AT, Integer.MAX_VALUE, ""));
            record.stamp(end++, now, 0);
            byte[] bytes = Arrays.copyOf(record.head(), record.length());
            System.arraycopy(record.tail(), 0, bytes, record.headLength(), record.tail().length);
            RecordView view = new RecordView();
            view.point(bytes, 0, bytes.length);
            records.add(view);
        }
        segments.put(
                first,
                new Segment(new SegmentMetadata(first, end, records.size(), now, now, bytesOf(records)), records));
    }

    /** Hides a segment's messages from the policy, until {@link #repair} brings all of them back. */
    void damage(int index) {
        damaged.add(segments().get(index).firstOffset());
    }

    void repair() {
        damaged.clear();
        foundDamaged.clear();
    }

    void deleteOldest() {
        segments.pollFirstEntry();
    }

    List<StoredMessage> messages() {
        return segments.values().stream()
                .flatMap(segment -> segment.records().stream())
                .map(record -> record.decode(HeaderFilter.all(Map.of()), 0))
                .toList();
    }

    @Override
    public StreamFolder folder() {
        return folder;
    }

    @Override
    public StreamSettings settings() {
        return settings;
    }

    @Override
    public long nowMillis() {
        return now;
    }

    @Override
    public List<SegmentMetadata> segments() {
        return segments.values().stream().map(Segment::metadata).toList();
    }

    @Override
    public boolean isDamaged(SegmentMetadata segment) {
        return foundDamaged.contains(segment.firstOffset());
    }

    @Override
    public long leastPosition(boolean durable) {
        return leastPosition;
    }

    @Override
    public boolean scan(SegmentMetadata segment, Consumer<RecordView> visitor) {
        if (damaged.contains(segment.firstOffset())) {
            foundDamaged.add(segment.firstOffset());
            return false;
        }
        messagesRead += segment.messages();
        segments.get(segment.firstOffset()).records().forEach(visitor);
        return true;
    }

    @Override
    public SegmentMetadata rewrite(List<SegmentMetadata> run, RecordFilter filter) throws IOException {
        beforeRewrite.run();
        List<RecordView> all = new ArrayList<>();
        for (SegmentMetadata segment : run) {
            if (!segments.containsKey(segment.firstOffset()) || !scan(segment, all::add)) {
                return null;
            }
        }
        List<RecordView> kept = new ArrayList<>();
        for (RecordView record : all) {
            if (filter.keeps(record)) {
                kept.add(record);
            }
        }
        SegmentMetadata first = run.get(0);
        SegmentMetadata last = run.get(run.size() - 1);
        SegmentMetadata packed = new SegmentMetadata(
                first.firstOffset(),
                last.nextOffset(),
                kept.size(),
                first.firstTimestamp(),
                last.lastTimestamp(),
                bytesOf(kept),
                new Packing(false, 0, filter.mark()));
        run.forEach(segment -> segments.remove(segment.firstOffset()));
        segments.put(packed.firstOffset(), new Segment(packed, kept));
        return packed;
    }

    private static long bytesOf(List<RecordView> records) {
        return records.stream().mapToLong(RecordView::length).sum();
    }
}
