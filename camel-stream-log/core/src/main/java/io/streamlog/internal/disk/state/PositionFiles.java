package io.streamlog.internal.disk.state;

import io.streamlog.CorruptStreamException;
import io.streamlog.internal.disk.fs.Block;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.DiskFile;
import io.streamlog.internal.disk.fs.TwoSlotFile;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.engine.OffsetLease;
import io.streamlog.internal.text.Names;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The stored positions of a stream's named consumers: a {@link TwoSlotFile} file each, holding a {@link LogPosition}. */
public final class PositionFiles {
    /** Stands for a damaged position. It is below every offset, so nothing counts as read. */
    public static final long DAMAGED = -1;

    static final int BLOCK_BYTES = 64;

    /** The positions of this JVM's running consumers that a full disk cannot store, by file. */
    static final Map<Path, LogPosition> DEFERRED = new ConcurrentHashMap<>();

    private static final int CONTENT_BYTES = 49;
    private static final String SUFFIX = ".position";

    private final StreamFolder stream;
    private final Path folder;

    public PositionFiles(StreamFolder stream) {
        this.stream = stream;
        this.folder = stream.path().resolve(StreamFolder.CONSUMERS_FOLDER);
    }

    public Path fileOf(String consumer) {
        return folder.resolve(consumer + SUFFIX);
    }

    /**
     * Returns whether a consumer has a position.
     *
     * @throws IllegalArgumentException if the filesystem folds case, and the name would lead to another's position
     */
    public boolean exists(String consumer) throws IOException {
        Path file = fileOf(consumer);
        if (!Disk.exists(file)) {
            return false;
        }
        String stored = Disk.storedName(file);
        Names.checkDistinct("consumer", consumer, List.of(stored.substring(0, stored.length() - SUFFIX.length())));
        return true;
    }

    public List<String> names() throws IOException {
        try {
            return Disk.list(folder).stream()
                    .filter(file -> file.endsWith(SUFFIX))
                    .map(file -> file.substring(0, file.length() - SUFFIX.length()))
                    .filter(Names::isValid)
                    .sorted()
                    .toList();
        } catch (NoSuchFileException e) {
            return List.of();
        }
    }

    /**
     * Returns each consumer's offset as it stands in {@code state}, or {@link #DAMAGED}. A deferred position counts, or
     * nothing consumed could be deleted to make room for it.
     */
    public SortedMap<String, Long> offsets(StreamState state) throws IOException {
        SortedMap<String, Long> offsets = new TreeMap<>();
        for (String consumer : names()) {
            try {
                LogPosition deferred = DEFERRED.get(fileOf(consumer));
                LogPosition position = deferred != null ? deferred : read(consumer);
                if (position != null) {
                    offsets.put(consumer, state.translate(position).offset());
                }
            } catch (CorruptStreamException e) {
                offsets.put(consumer, DAMAGED);
            }
        }
        return offsets;
    }

    /** Returns the stored position, or null if there is none. */
    public @Nullable LogPosition read(String consumer) throws IOException {
        ByteBuffer content;
        try {
            content = TwoSlotFile.read(fileOf(consumer), CONTENT_BYTES);
        } catch (NoSuchFileException e) {
            return null;
        }
        if (content == null) {
            throw new CorruptStreamException("The position of consumer '" + consumer + "', " + fileOf(consumer)
                    + ", is damaged, so the offsets it has acknowledged are unknown. Set it with 'stream-log seek "
                    + stream.name() + " " + consumer
                    + " OFFSET', or restart it from the oldest message with a repair.");
        }
        return positionIn(content);
    }

    /**
     * Stores a position durably. An existing file is rewritten in place, which needs no room unless the disk copies on write.
     *
     * @return the sequence number of the newer slot
     */
    public long write(String consumer, LogPosition position) throws IOException {
        return write(consumer, position, new byte[0]);
    }

    /** Stores a position for a stopped consumer that has acknowledged no more and no less, and so keeps its crash marker. */
    public void rewrite(String consumer, LogPosition position) throws IOException {
        write(consumer, position, metadataOf(consumer));
    }

    /** Copies a position and its crash marker in one read, since the consumer may be running. Returns false if it is damaged. */
    public boolean copyTo(PositionFiles target, String consumer) throws IOException {
        ByteBuffer newest = TwoSlotFile.read(fileOf(consumer), CONTENT_BYTES);
        if (newest != null) {
            target.write(consumer, positionIn(newest), metadataIn(newest));
        }
        return newest != null;
    }

    long write(String consumer, LogPosition position, byte[] metadata) throws IOException {
        Path file = fileOf(consumer);
        ByteBuffer block = Block.start(Disk.PAGE);
        if (!exists(consumer)) {
            Names.checkDistinct("consumer", consumer, names());
            if (!Disk.exists(folder)) {
                Disk.createFolder(folder);
                Disk.forceFolder(stream.path());
            }
            TwoSlotFile.publish(file, encode(block, 0, position, metadata));
            return 0;
        }
        long sequence = sequenceOf(consumer);
        try (DiskFile out = Disk.openToWrite(file)) {
            for (int slot = 0; slot < 2; slot++) {
                sequence++;
                out.write(TwoSlotFile.positionOf(sequence), encode(block, sequence, position, metadata), Disk.PAGE);
            }
            out.force();
        }
        return sequence;
    }

    public boolean delete(String consumer) throws IOException {
        if (!exists(consumer)) {
            return false;
        }
        Disk.delete(fileOf(consumer));
        Disk.forceFolder(folder);
        return true;
    }

    /** Forces every position, so that none can fall back behind what is about to be deleted. */
    public void force() throws IOException {
        for (String consumer : names()) {
            Disk.force(fileOf(consumer));
        }
    }

    /** Returns the sequence number of the newer slot. */
    long sequenceOf(String consumer) throws IOException {
        ByteBuffer newest = TwoSlotFile.read(fileOf(consumer), CONTENT_BYTES);
        return newest == null ? 0 : newest.getLong(0);
    }

    /** Returns what was committed with the position. It ends the block, where release 0.1.0 skips it. */
    byte[] metadataOf(String consumer) throws IOException {
        ByteBuffer newest = Disk.exists(fileOf(consumer)) ? TwoSlotFile.read(fileOf(consumer), CONTENT_BYTES) : null;
        return newest == null ? new byte[0] : metadataIn(newest);
    }

    static byte[] encode(ByteBuffer block, long sequence, LogPosition position, byte[] metadata) {
        Block.restart(block).putLong(sequence);
        Block.putId(block, position.streamId());
        block.putLong(position.epoch()).putLong(position.offset()).putLong(position.notBefore());
        block.put((byte) (position.awaited() ? 1 : 0)).put(metadata);
        return Block.finish(block);
    }

    private static LogPosition positionIn(ByteBuffer content) {
        content.position(Long.BYTES);
        return new LogPosition(
                Block.getId(content), content.getLong(), content.getLong(), content.getLong(), content.get() != 0);
    }

    private static byte[] metadataIn(ByteBuffer content) {
        byte[] metadata = new byte[Math.min(content.limit() - CONTENT_BYTES, OffsetLease.MAX_METADATA_BYTES)];
        content.get(CONTENT_BYTES, metadata);
        return metadata;
    }
}
