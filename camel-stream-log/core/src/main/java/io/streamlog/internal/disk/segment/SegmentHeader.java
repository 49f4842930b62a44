package io.streamlog.internal.disk.segment;

import io.streamlog.internal.disk.fs.Block;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;

/**
 * What is fixed when a segment is created. It is stored twice: as the queue's first record, and in the summary.
 *
 * @param streamId the stream it belongs to
 * @param epoch the stream's epoch when it was created
 * @param salt mixed into the checksum of each of its records
 */
public record SegmentHeader(UUID streamId, long epoch, int salt) {
    static final int BYTES = 29;
    private static final byte NO_CODEC = 0;

    public static SegmentHeader create(UUID streamId, long epoch) {
        return new SegmentHeader(streamId, epoch, ThreadLocalRandom.current().nextInt() | 1);
    }

    static SegmentHeader get(ByteBuffer content, Path file) {
        SegmentHeader header = new SegmentHeader(Block.getId(content), content.getLong(), content.getInt());
        byte codec = content.get();
        if (codec != NO_CODEC) {
            throw Block.needsNewerVersion(file, "codec " + codec);
        }
        return header;
    }

    void put(ByteBuffer block) {
        Block.putId(block, streamId);
        block.putLong(epoch).putInt(salt).put(NO_CODEC);
    }

    byte[] toBlock() {
        ByteBuffer block = Block.start(44);
        put(block);
        return Block.finish(block);
    }
}
