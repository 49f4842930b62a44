package io.streamlog.internal.disk.segment;

import io.streamlog.internal.disk.fs.Block;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The small file that describes a segment, so that opening a stream opens no segment's data. A scan can rebuild it. It
 * exists from the segment's creation and is rewritten in place, so sealing needs no free space.
 *
 * @param header a copy of the segment's header
 * @param stage whether the metadata is final
 * @param metadata what the segment holds
 * @param dataChecksum of a paused segment, the CRC32C of its whole data file
 */
public record SegmentSummary(SegmentHeader header, Stage stage, SegmentMetadata metadata, int dataChecksum) {
    private static final int FILE_BYTES = 128;
    private static final int CONTENT_BYTES = SegmentHeader.BYTES + 1 + 6 * Long.BYTES + Integer.BYTES;

    /** The stages of a segment's life. */
    public enum Stage {
        /** Being written: the metadata says nothing. */
        OPEN('O'),
        /** Left unsealed by a clean close, for the next writer to continue. */
        PAUSED('P'),
        /** Never written again. */
        SEALED('S');

        private final byte mark;

        Stage(char mark) {
            this.mark = (byte) mark;
        }
    }

    /** Returns the summary, or null if it is missing, damaged, or that of another segment. */
    public static @Nullable SegmentSummary read(SegmentFolder segment) throws IOException {
        Path file = segment.summaryFile();
        ByteBuffer content;
        try {
            content = Block.open(Disk.read(file, 0, 512), 0, CONTENT_BYTES, file);
        } catch (NoSuchFileException e) {
            return null;
        }
        if (content == null) {
            return null;
        }
        SegmentHeader header = SegmentHeader.get(content, file);
        byte mark = content.get();
        SegmentMetadata metadata = new SegmentMetadata(
                content.getLong(),
                content.getLong(),
                content.getLong(),
                content.getLong(),
                content.getLong(),
                content.getLong());
        for (Stage stage : Stage.values()) {
            if (stage.mark == mark && (stage == Stage.OPEN || metadata.firstOffset() == segment.firstOffset())) {
                return new SegmentSummary(header, stage, metadata, content.getInt());
            }
        }
        return null;
    }

    public static SegmentSummary sealed(SegmentHeader header, SegmentMetadata metadata) {
        return new SegmentSummary(header, Stage.SEALED, metadata, 0);
    }

    public boolean isSealed() {
        return stage == Stage.SEALED;
    }

    /** Writes the file, without forcing it. */
    public void write(SegmentFolder segment) throws IOException {
        ByteBuffer block = Block.start(FILE_BYTES);
        header.put(block);
        block.put(stage.mark)
                .putLong(metadata.firstOffset())
                .putLong(metadata.nextOffset())
                .putLong(metadata.messages())
                .putLong(metadata.firstTimestamp())
                .putLong(metadata.lastTimestamp())
                .putLong(metadata.dataEnd())
                .putInt(dataChecksum);
        Path file = segment.summaryFile();
        try (DiskFile out = Disk.exists(file) ? Disk.openToWrite(file) : Disk.createFile(file)) {
            out.write(0, Block.finish(block), FILE_BYTES);
        }
    }
}
