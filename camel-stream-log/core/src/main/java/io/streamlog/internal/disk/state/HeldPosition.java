package io.streamlog.internal.disk.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.streamlog.Io;
import io.streamlog.StreamLockedException;
import io.streamlog.internal.disk.chronicle.IoSelector;
import io.streamlog.internal.disk.chronicle.SmallMapping;
import io.streamlog.internal.disk.fs.Block;
import io.streamlog.internal.disk.fs.Descriptors;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.DiskErrors;
import io.streamlog.internal.disk.fs.FileLocks;
import io.streamlog.internal.disk.fs.IoSupplier;
import io.streamlog.internal.disk.fs.PositionalWriter;
import io.streamlog.internal.disk.fs.TwoSlotFile;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.engine.OffsetLease;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The lock on a consumer name, and its open position file. Mapped, a commit needs no system call. Unmapped, it can find a
 * copy-on-write disk full, and the position is then <em>deferred</em>: kept in memory until {@link #storeDeferred} finds room.
 * Not thread-safe.
 */
public final class HeldPosition implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HeldPosition.class);

    /** Where the holder's pid and host stand, as text for errors, behind the first slot's block. */
    private static final int HOLDER_AT = 1024;

    private static final int HOLDER_BYTES = 320;

    /** Outlasts a {@link StreamFolder#isConsumerHeld} in another process, which would pass for a running consumer. */
    private static final Duration PROBE_WAIT = Duration.ofMillis(100);

    private final StreamFolder stream;
    private final Path file;
    private final FileLocks.Lock lock;
    private final PositionalWriter writer;
    private final ByteBuffer block = Block.start(PositionFiles.BLOCK_BYTES + OffsetLease.MAX_METADATA_BYTES);
    private final boolean mapped;
    private int descriptors;
    private long sequence;
    private LogPosition position;
    private byte[] metadata;
    private volatile boolean deferred;

    private HeldPosition(
            StreamFolder stream,
            String consumer,
            FileLocks.Lock lock,
            LogPosition start,
            byte[] metadata,
            boolean mapped)
            throws IOException {
        PositionFiles positions = new PositionFiles(stream);
        this.stream = stream;
        this.file = positions.fileOf(consumer);
        this.lock = lock;
        this.position = start;
        this.metadata = metadata;
        this.mapped = mapped;
        try {
            // Also gives both pages real blocks, without which the mapping could fault.
            this.sequence = positions.write(consumer, start, metadata);
        } catch (IOException e) {
            if (!canDefer(e) || !Disk.exists(file)) {
                throw e;
            }
            this.sequence = positions.sequenceOf(consumer);
        }
        this.writer = mapped
                ? Descriptors.open(() -> new SmallMapping(file, TwoSlotFile.FILE_BYTES))
                : Disk.openToWrite(file);
        // The lock, and the file unless it is mapped.
        this.descriptors = mapped ? 1 : 2;
        Descriptors.countPinned(descriptors);
    }

    /** Takes a consumer name and only then asks for the position to start from. Returns null if the name is held. */
    public static @Nullable HeldPosition tryHold(
            StreamFolder stream, String consumer, Io io, IoSupplier<LogPosition> start) throws IOException {
        return tryHold(stream, consumer, io, start, null);
    }

    /** Takes the name in the stream's new folder too, and stores this position and its metadata there. Returns null if it is held. */
    public @Nullable HeldPosition tryHoldIn(StreamFolder moved, String consumer, Io io) throws IOException {
        return tryHold(moved, consumer, io, this::position, metadata);
    }

    private static @Nullable HeldPosition tryHold(
            StreamFolder stream, String consumer, Io io, IoSupplier<LogPosition> start, byte @Nullable [] newMetadata)
            throws IOException {
        FileLocks.Lock lock = stream.tryLockConsumer(consumer, Duration.ZERO);
        if (lock == null) {
            return null;
        }
        HeldPosition held = null;
        try {
            boolean mapped = IoSelector.select(io, stream.path()).isMapped();
            LogPosition position = start.get();
            byte[] metadata = newMetadata != null ? newMetadata : new PositionFiles(stream).metadataOf(consumer);
            held = new HeldPosition(stream, consumer, lock, position, metadata, mapped);
            if (!held.tryWrite(held.position, held.metadata, true)) {
                held.defer(held.position);
            }
            return held;
        } catch (Throwable e) {
            if (held != null) {
                held.close();
            } else {
                lock.close();
            }
            throw e;
        }
    }

    /** Takes a consumer name in order to change its position from outside. */
    public static FileLocks.Lock lockStopped(StreamFolder stream, String consumer) throws IOException {
        FileLocks.Lock lock = stream.tryLockConsumer(consumer, PROBE_WAIT);
        if (lock == null) {
            throw new StreamLockedException(
                    "Consumer '" + consumer + "' of stream '" + stream.name() + "' is running in "
                            + holderOf(stream, consumer) + ". Stop it first.",
                    null);
        }
        return lock;
    }

    public static String holderOf(StreamFolder stream, String consumer) throws IOException {
        try {
            byte[] text = Disk.read(new PositionFiles(stream).fileOf(consumer), HOLDER_AT, HOLDER_BYTES);
            String holder = new String(text, UTF_8).replaceAll("\\p{Cc}", "");
            return holder.isEmpty() ? "another process" : holder;
        } catch (NoSuchFileException e) {
            return "another process";
        }
    }

    public StreamFolder stream() {
        return stream;
    }

    public Path file() {
        return file;
    }

    /** Returns the latest position, which may be deferred. */
    public LogPosition position() {
        return position;
    }

    /** Returns what was stored with the latest position. */
    public byte[] metadata() {
        return metadata;
    }

    public boolean isDeferred() {
        return deferred;
    }

    /** Stores a position so that it survives the process, though not yet a power cut; or defers it. */
    public void store(LogPosition next, byte[] nextMetadata) throws IOException {
        // A write to a full disk is slow to fail, so not every commit tries.
        if (deferred || !tryWrite(next, nextMetadata, false)) {
            defer(next);
        }
        position = next;
        metadata = nextMetadata;
    }

    /** Tries to store a deferred position, and returns whether there was room. */
    public boolean storeDeferred() throws IOException {
        if (tryWrite(position, metadata, true)) {
            PositionFiles.DEFERRED.remove(file, position);
            deferred = false;
        }
        return !deferred;
    }

    /** Returns false once the stream's folder has moved or gone. */
    public boolean isInPlace() throws IOException {
        return lock.isInPlace();
    }

    /** Frees the name, without forcing the position. */
    @Override
    public void close() {
        try (writer) {
            if (deferred) {
                PositionFiles.DEFERRED.remove(file, position);
            }
        } catch (IOException e) {
            LOG.warn("Cannot close {}: {}", file, e.toString());
        } finally {
            lock.close();
            Descriptors.countPinned(-descriptors);
            descriptors = 0;
        }
    }

    private boolean tryWrite(LogPosition written, byte[] writtenMetadata, boolean withHolder) throws IOException {
        try {
            if (withHolder) {
                writer.write(HOLDER_AT, Arrays.copyOf(ProcessName.NAME.getBytes(UTF_8), HOLDER_BYTES), HOLDER_BYTES);
            }
            // The sequence moves only afterwards, so that a failed write is repeated in the same slot, sparing the
            // other.
            long next = sequence + 1;
            writer.write(
                    TwoSlotFile.positionOf(next),
                    PositionFiles.encode(block, next, written, writtenMetadata),
                    PositionFiles.BLOCK_BYTES + writtenMetadata.length);
            sequence = next;
            return true;
        } catch (IOException e) {
            if (!canDefer(e)) {
                throw e;
            }
            return false;
        }
    }

    private boolean canDefer(IOException failure) {
        return !mapped && DiskErrors.isFull(failure, file);
    }

    private void defer(LogPosition next) {
        deferred = true;
        PositionFiles.DEFERRED.put(file, next);
    }
}
