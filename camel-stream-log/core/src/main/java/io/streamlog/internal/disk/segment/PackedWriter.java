package io.streamlog.internal.disk.segment;

import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.DiskFile;
import io.streamlog.internal.disk.record.RecordFormat;
import io.streamlog.internal.disk.record.RecordView;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.UUID;
import java.util.zip.CRC32C;
import java.util.zip.Deflater;
import org.jspecify.annotations.Nullable;

/**
 * Writes a packed file from records in the order of their offsets. The offsets between them become holes. Content is copied as
 * it is, with its epoch, so message ids stay the same. After a failure it is good only for closing, and the caller deletes the
 * file. Not thread-safe.
 */
public final class PackedWriter implements Closeable {
    /** The most that the records of a block take, unless it has only one. */
    static final int BLOCK_BYTES = 64 << 10;

    private final DiskFile out;
    private final UUID streamId;
    private final int salt;
    private final long firstOffset;
    private final Guard guard;
    private final @Nullable Deflater deflater;
    private final ByteArrayOutputStream index = new ByteArrayOutputStream();

    /** The block being filled, after room for its header. */
    private byte[] block = new byte[BlockHeader.BYTES + BLOCK_BYTES];

    private byte[] deflated = new byte[block.length];
    private int filled = BlockHeader.BYTES;
    private BlockIndex.Start start;
    private long length = PackedHeader.BYTES;
    private long nextOffset;
    private long messages;
    private long timestamp;
    private long epoch;
    private long highestEpoch;

    /** Sees each write before it is made, and may abandon the file by throwing. */
    public interface Guard {
        Guard NONE = length -> {};

        /** Takes the length that the file will have. */
        void beforeWrite(long length) throws IOException;
    }

    /** Creates a file that must not exist, for the range that starts at {@code firstOffset}. */
    public PackedWriter(Path file, UUID streamId, long firstOffset, boolean compress, Guard guard) throws IOException {
        this.streamId = streamId;
        this.salt = SegmentHeader.create(streamId, 0).salt();
        this.firstOffset = firstOffset;
        this.nextOffset = firstOffset;
        this.guard = guard;
        this.start = new BlockIndex.Start(firstOffset, 0, 0);
        this.deflater = compress ? new Deflater(Deflater.BEST_SPEED, true) : null;
        try {
            this.out = Disk.createFile(file);
        } catch (Throwable e) {
            endDeflater();
            throw e;
        }
    }

    /** Adds a message or a gap, whose content need not be loaded. */
    public void add(RecordView record) throws IOException {
        add(record, record.timestamp());
    }

    /** As {@link #add(RecordView)}, with another time. */
    public void add(RecordView record, long newTimestamp) throws IOException {
        if (record.offset() < nextOffset) {
            throw new IllegalArgumentException(
                    "Offset " + record.offset() + " is out of order: the least is " + nextOffset + ".");
        }
        int most = BlockRecords.LARGEST_FRAME + record.contentLength();
        if (!isBlockEmpty() && (record.epoch() != epoch || filled - BlockHeader.BYTES + most > BLOCK_BYTES)) {
            writeBlock();
        }
        if (isBlockEmpty()) {
            start = new BlockIndex.Start(nextOffset, newTimestamp, messages);
            timestamp = newTimestamp;
            epoch = record.epoch();
            highestEpoch = Math.max(highestEpoch, epoch);
        }
        filled = BlockRecords.putFrame(block, filled, record, record.offset() - nextOffset, newTimestamp - timestamp);
        nextOffset = record.nextOffset();
        timestamp = newTimestamp;
        messages += record.isMessage() ? 1 : 0;
        if (filled - BlockHeader.BYTES + record.contentLength() > BlockHeader.LARGEST_LOADED) {
            streamBlock(record);
        } else {
            append(record);
        }
    }

    /** Adds a gap, which readers report as lost messages. */
    public void addGap(long fromOffset, long untilOffset, long gapTimestamp, long gapEpoch) throws IOException {
        byte[] content = new byte[Long.BYTES];
        RecordFormat.putLong(content, 0, untilOffset);
        RecordView gap = new RecordView();
        gap.point(fromOffset, gapTimestamp, RecordFormat.GAP, (byte) 0, content, 0, content.length);
        gap.setEpoch(gapEpoch);
        add(gap);
    }

    /**
     * Completes the file and forces it. The timestamps bound the whole range, the messages that are gone included, so that a
     * segment which has none left still has an age.
     *
     * @param untilOffset where the range ends
     * @param originalBytes see {@link Packing#originalBytes}
     */
    public SegmentMetadata finish(
            long untilOffset, long firstTimestamp, long lastTimestamp, long originalBytes, CompactionMark mark)
            throws IOException {
        if (untilOffset < nextOffset || untilOffset == firstOffset) {
            throw new IllegalArgumentException("A range from " + firstOffset + " with records up to " + nextOffset
                    + " cannot end at " + untilOffset + ".");
        }
        if (!isBlockEmpty() || nextOffset < untilOffset) {
            if (isBlockEmpty()) {
                start = new BlockIndex.Start(nextOffset, lastTimestamp, messages);
            }
            nextOffset = untilOffset;
            writeBlock();
        }
        int blocks = index.size() / BlockIndex.ENTRY_BYTES;
        CRC32C crc = new CRC32C();
        crc.update(index.toByteArray());
        SegmentMetadata metadata = new SegmentMetadata(
                firstOffset,
                untilOffset,
                messages,
                firstTimestamp,
                lastTimestamp,
                length + index.size() + PackedHeader.BYTES,
                new Packing(deflater != null, originalBytes, mark));
        byte[] header = new PackedHeader(
                        new SegmentHeader(streamId, highestEpoch, salt, true), metadata, blocks, (int) crc.getValue())
                .toBytes();
        index.writeBytes(header);
        write(length, index.toByteArray(), index.size());
        write(0, header, header.length);
        out.force();
        return metadata;
    }

    @Override
    public void close() throws IOException {
        try {
            out.close();
        } finally {
            endDeflater();
        }
    }

    private boolean isBlockEmpty() {
        return filled == BlockHeader.BYTES;
    }

    private void append(RecordView record) throws IOException {
        int count = record.contentLength();
        if (filled + count > block.length) {
            block = Arrays.copyOf(block, filled + count);
            deflated = new byte[block.length];
        }
        if (record.isLoaded()) {
            System.arraycopy(record.bytes(), record.contentStart(), block, filled, count);
        } else {
            try (InputStream content = record.openContent()) {
                requireLength(record, content.readNBytes(block, filled, count) + (content.read() < 0 ? 0 : 1));
            }
        }
        filled += count;
    }

    private void writeBlock() throws IOException {
        int recordBytes = filled - BlockHeader.BYTES;
        int deflatedBytes = deflate(recordBytes);
        boolean shrank = deflatedBytes < recordBytes;
        byte[] bytes = shrank ? deflated : block;
        int stored = Math.min(deflatedBytes, recordBytes);
        CRC32C crc = new CRC32C();
        crc.update(bytes, BlockHeader.BYTES, stored);
        headerOf(stored, recordBytes, shrank, crc).put(bytes, salt);
        endBlock(length, bytes, BlockHeader.BYTES + stored);
    }

    /** Returns the deflated length, or {@code recordBytes} if that would be no less. */
    private int deflate(int recordBytes) {
        if (deflater == null) {
            return recordBytes;
        }
        deflater.reset();
        deflater.setInput(block, BlockHeader.BYTES, recordBytes);
        deflater.finish();
        int count = 0;
        while (!deflater.finished() && count < recordBytes) {
            count += deflater.deflate(deflated, BlockHeader.BYTES + count, recordBytes - count);
        }
        return count;
    }

    /** Writes a block of one large record, whose frame is in the buffer, a part at a time. Its header comes last. */
    private void streamBlock(RecordView record) throws IOException {
        long position = length;
        length += BlockHeader.BYTES;
        CRC32C crc = new CRC32C();
        int frameBytes = filled - BlockHeader.BYTES;
        System.arraycopy(block, BlockHeader.BYTES, block, 0, frameBytes);
        if (deflater != null) {
            deflater.reset();
        }
        long copied = 0;
        try (InputStream content = record.openContent()) {
            for (int count = frameBytes; count > 0; copied += count) {
                streamPart(count, crc);
                count = content.readNBytes(block, 0, block.length);
            }
        }
        requireLength(record, copied);
        if (deflater != null) {
            deflater.finish();
            while (!deflater.finished()) {
                writeStored(deflated, deflater.deflate(deflated), crc);
            }
        }
        int stored = (int) (length - position - BlockHeader.BYTES);
        headerOf(stored, frameBytes + record.contentLength(), deflater != null, crc)
                .put(block, salt);
        endBlock(position, block, BlockHeader.BYTES);
    }

    private void streamPart(int count, CRC32C crc) throws IOException {
        if (deflater == null) {
            writeStored(block, count, crc);
            return;
        }
        deflater.setInput(block, 0, count);
        while (!deflater.needsInput()) {
            writeStored(deflated, deflater.deflate(deflated), crc);
        }
    }

    private void writeStored(byte[] bytes, int count, CRC32C crc) throws IOException {
        crc.update(bytes, 0, count);
        write(length, bytes, count);
    }

    private BlockHeader headerOf(int stored, int recordBytes, boolean isDeflated, CRC32C crc) {
        byte codec = isDeflated ? BlockHeader.DEFLATED : BlockHeader.STORED;
        return new BlockHeader(start, nextOffset, epoch, stored, recordBytes, codec, (int) crc.getValue());
    }

    private void endBlock(long position, byte[] bytes, int count) throws IOException {
        write(position, bytes, count);
        index.writeBytes(BlockIndex.entry(start, position));
        filled = BlockHeader.BYTES;
    }

    private void write(long position, byte[] bytes, int count) throws IOException {
        long reached = Math.max(length, position + count);
        guard.beforeWrite(reached);
        out.write(position, bytes, count);
        length = reached;
    }

    private void endDeflater() {
        if (deflater != null) {
            deflater.end();
        }
    }

    private static void requireLength(RecordView record, long copied) throws IOException {
        if (copied != record.contentLength()) {
            throw new IOException("the message at offset " + record.offset() + " changed while it was being copied");
        }
    }
}
