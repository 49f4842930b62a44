package io.streamlog.internal.disk.segment;

import io.streamlog.internal.disk.record.RecordView;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HashSet;
import java.util.Set;
import java.util.UUID;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** A packed file that has lost both copies of its header, described anew from its blocks so that a repair can keep them. */
public final class PackedSalvage {
    private final SegmentFolder segment;
    private final PackedHeader file;

    private PackedSalvage(SegmentFolder segment, PackedHeader file) {
        this.segment = segment;
        this.file = file;
    }

    /**
     * Works out the salt from two blocks that agree on it. Returns null if none do, or the data file is anything else.
     *
     * @param untilOffset where the next segment starts
     */
    public static @Nullable PackedSalvage of(SegmentFolder segment, UUID streamId, long untilOffset)
            throws IOException {
        // A plain file can hold a packed one in a message.
        if (!segment.hasData()
                || PackedHeader.read(segment) != null
                || RecordCursor.findHeader(segment) != null
                || RecordCursor.deduceSalt(segment).isPresent()) {
            return null;
        }
        ReadBuffer buffer = new ReadBuffer(segment.dataFile());
        Set<Integer> seen = new HashSet<>();
        Set<Integer> agreed = new HashSet<>();
        boolean compressed = false;
        for (long at = PackedHeader.BYTES; buffer.cover(at, BlockHeader.BYTES); at++) {
            BlockHeader block = BlockHeader.readUnverified(buffer, at, segment.firstOffset(), untilOffset);
            if (block == null) {
                continue;
            }
            int salt = BlockHeader.saltAt(buffer, at);
            // Without stored bytes nothing tells a header from noise, such as the index.
            if (block.storedLength() > 0 && hasItsBytes(buffer, at, block)) {
                if (!seen.add(salt)) {
                    agreed.add(salt);
                }
                compressed |= block.codec() != BlockHeader.STORED;
                at += BlockHeader.BYTES + block.storedLength() - 1L;
            }
        }
        // A second salt is that of a packed file within a damaged block, and nothing says which is which.
        if (agreed.size() != 1) {
            return null;
        }
        SegmentHeader header = new SegmentHeader(streamId, 0, agreed.iterator().next(), true);
        long length = Files.size(segment.dataFile());
        long diskBytes = SegmentMetadata.diskBytes(length);
        Packing packing = new Packing(compressed, diskBytes, CompactionMark.NONE);
        SegmentMetadata range = new SegmentMetadata(segment.firstOffset(), untilOffset, 0, 0, 0, length, packing);
        RecordBounds bounds = new RecordBounds(segment.firstOffset());
        long messages = SegmentScan.scanBlocks(segment, new PackedHeader(header, range, 0, 0), untilOffset, bounds)
                .messages();
        // The summary from before the first rewrite has the time of a first message that compaction has removed.
        SegmentSummary summary = SegmentSummary.read(segment);
        long firstTimestamp = summary != null && summary.isSealed()
                ? Math.min(bounds.first, summary.metadata().firstTimestamp())
                : bounds.first;
        CompactionMark mark = CompactionMark.lost(bounds.next < untilOffset ? untilOffset : bounds.holesUntil);
        SegmentMetadata metadata = new SegmentMetadata(
                segment.firstOffset(),
                untilOffset,
                messages,
                firstTimestamp,
                bounds.last,
                length,
                new Packing(compressed, diskBytes, mark));
        return new PackedSalvage(segment, new PackedHeader(header, metadata, 0, 0));
    }

    /** Returns what the blocks say of the segment. Its mark is {@linkplain CompactionMark#lost lost}. */
    public SegmentMetadata metadata() {
        return file.metadata();
    }

    public void scan(SegmentScan.Visitor visitor) throws IOException {
        SegmentScan.scanBlocks(segment, file, metadata().nextOffset(), visitor);
    }

    private static boolean hasItsBytes(ReadBuffer buffer, long at, BlockHeader block) throws IOException {
        CRC32C crc = new CRC32C();
        return buffer.digest(crc, at + BlockHeader.BYTES, block.storedLength())
                && (int) crc.getValue() == block.checksum();
    }

    private static final class RecordBounds implements SegmentScan.Visitor {
        private long first = Long.MAX_VALUE;
        private long last = Long.MIN_VALUE;
        private long next;
        private long holesUntil;

        RecordBounds(long firstOffset) {
            next = firstOffset;
        }

        @Override
        public boolean loadsLargeMessages() {
            return false;
        }

        @Override
        public void record(RecordView record) {
            first = Math.min(first, record.timestamp());
            last = Math.max(last, record.timestamp());
            holesUntil = record.offset() > next ? record.offset() : holesUntil;
            next = record.nextOffset();
        }
    }
}
