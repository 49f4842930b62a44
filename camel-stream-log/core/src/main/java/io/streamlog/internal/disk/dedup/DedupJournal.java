package io.streamlog.internal.disk.dedup;

import io.streamlog.StreamSettings;
import io.streamlog.internal.disk.fs.IoRunnable;
import io.streamlog.internal.disk.fs.NoSpaceException;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The ids of a stream's window, oldest first, in the folder {@code dedup} beside its segments. Entries are numbered, added at
 * the end and expire from the front. Changes last only once a commit has stored them.
 *
 * <p>It belongs to the holder of the stream's writer lock. Not thread-safe, except for running a commit and for {@link #close}.
 */
final class DedupJournal {
    private static final int FIRST_BUFFER_ENTRIES = 16;
    private static final int WRITE_AT_ENTRIES = 1024;

    private final UUID streamId;
    private final EntryFiles files;
    private final CheckpointFile checkpoints;
    private long first;
    private long next;
    private long rankBeforeFirst;
    private long time;
    private long tickets;

    /** The newest entries, which are not written yet. */
    private ByteBuffer buffer = EntryFiles.allocate(0);

    private int buffered;

    /** No entry was stored earlier, which spares most expiries a read. */
    private long leastStoredAt = Long.MIN_VALUE;

    /** An entry cannot be read until {@link JournalRepair} has replaced it. */
    static final class DamagedException extends IOException {
        private static final long serialVersionUID = 1L;

        DamagedException(Path file) {
            super(file + " is damaged or missing");
        }
    }

    /** Reads the checkpoint. Without one of this stream, the journal is empty. */
    DedupJournal(StreamFolder stream, UUID streamId) throws IOException {
        this.streamId = streamId;
        this.files = new EntryFiles(stream.dedupFolder());
        this.checkpoints = new CheckpointFile(stream.dedupFolder(), files);
        Checkpoint stored = stored();
        if (stored != null) {
            first = stored.first();
            next = stored.next();
            rankBeforeFirst = stored.rankBeforeFirst();
            time = stored.time();
        } else {
            first = files.numberAfterFiles();
            next = first;
        }
    }

    /** Returns the last checkpoint that was stored, or null. */
    @Nullable
    Checkpoint stored() {
        Checkpoint stored = checkpoints.stored();
        return stored != null && stored.streamId().equals(streamId) ? stored : null;
    }

    /** Returns whether there are files, but no intact checkpoint of this stream. */
    boolean hasLostCheckpoint() throws IOException {
        return stored() == null && (checkpoints.stored() != null || checkpoints.isLost());
    }

    boolean hasDamagedCheckpointCopy() throws IOException {
        return checkpoints.hasDamagedCopy();
    }

    Path checkpointFile() {
        return checkpoints.path();
    }

    Path fileOf(long number) {
        return files.fileOf(number);
    }

    /** Returns a value that is equal for two journals only if they hold the same ids under the same numbers. */
    Object version() {
        return List.of(streamId, checkpoints.sequence(), first, next, time);
    }

    long first() {
        return first;
    }

    long next() {
        return next;
    }

    long size() {
        return next - first;
    }

    long rankBeforeFirst() {
        return rankBeforeFirst;
    }

    long time() {
        return time;
    }

    void advanceTime(long millis) {
        time += millis;
    }

    /** Returns whether it has other entries than its last checkpoint. */
    boolean hasChanged() {
        Checkpoint stored = stored();
        return stored == null ? size() > 0 : stored.next() != next || stored.first() != first;
    }

    boolean hasOnlyUnusedFiles() throws IOException {
        return stored() != null && size() == 0 && files.numberAfterFiles() > 0;
    }

    /** Tells an empty journal where its ids will begin, which bounds a search of the log for them. */
    void startAt(long offset) {
        if (size() == 0) {
            rankBeforeFirst = DedupEntry.rankBelow(offset);
        }
    }

    /** See {@link EntryFiles#reserve}. */
    void reserve(int entries, StreamSettings settings) throws IOException {
        files.reserve(next - buffered, next + entries, settings);
    }

    /** Adds an entry, and returns its number. On a full disk it waits in memory. */
    long add(DedupEntry entry) throws IOException {
        if (buffered * DedupEntry.BYTES == buffer.capacity()) {
            makeRoomInBuffer();
        }
        entry.write(buffer, buffered * DedupEntry.BYTES, next);
        buffered++;
        return next++;
    }

    DedupEntry get(long number) throws IOException {
        DedupEntry entry = getIfIntact(number);
        if (entry == null) {
            throw new DamagedException(files.fileOf(number));
        }
        return entry;
    }

    void forEach(EntryFiles.Visitor visitor) throws IOException {
        long written = next - buffered;
        files.forEach(first, written, visitor);
        for (long number = Math.max(first, written); number < next; number++) {
            visitor.visit(number, getIfIntact(number));
        }
    }

    /** Overwrites entries, from one number on. */
    void replace(long from, List<DedupEntry> entries) throws IOException {
        writeBuffer();
        ByteBuffer bytes = EntryFiles.allocate(entries.size());
        for (int i = 0; i < entries.size(); i++) {
            entries.get(i).write(bytes, i * DedupEntry.BYTES, from + i);
        }
        files.write(from, bytes, entries.size());
    }

    /** Drops the entries that were stored before a time. Returns whether there were any. */
    boolean expireBefore(long storedAt) throws IOException {
        if (size() == 0 || leastStoredAt >= storedAt) {
            return false;
        }
        long low = first;
        long high = next;
        long rank = rankBeforeFirst;
        long least = storedAt;
        // The oldest first, since often nothing has expired.
        for (long probe = low; low < high; probe = (low + high) >>> 1) {
            DedupEntry entry = get(probe);
            if (entry.storedAt() < storedAt) {
                low = probe + 1;
                rank = entry.rank();
            } else {
                high = probe;
                least = entry.storedAt();
            }
        }
        boolean expired = low > first;
        first = low;
        rankBeforeFirst = rank;
        leastStoredAt = least;
        return expired;
    }

    /**
     * Drops the entries of the messages from an offset on. Returns false if damaged entries had to go too, since nothing tells
     * whose they were.
     */
    boolean dropFrom(long offset) throws IOException {
        boolean intact = true;
        while (size() > 0) {
            DedupEntry last = getIfIntact(next - 1);
            if (last != null && last.end() <= offset) {
                break;
            }
            intact &= last != null;
            buffered = Math.max(0, buffered - 1);
            next--;
        }
        rankBeforeFirst = Math.min(rankBeforeFirst, DedupEntry.rankBelow(offset));
        return intact;
    }

    /** Has an empty journal go on in a new file, so that the next commit deletes all present ones. */
    void abandonFiles() throws IOException {
        buffered = 0;
        first = Math.max(next, files.numberAfterFiles());
        next = first;
    }

    /**
     * Writes the entries without forcing them, and returns the commit, which makes the journal durable as it is now.
     *
     * @param offset the ids of all messages below it have been added
     * @param open whether later messages may get ids before the next commit
     * @throws NoSpaceException if the disk is full, as the commit can too; a later one can succeed
     */
    IoRunnable prepare(long epoch, long offset, boolean open) throws IOException {
        writeBuffer();
        buffer = EntryFiles.allocate(0);
        Checkpoint checkpoint = new Checkpoint(streamId, epoch, offset, open, first, next, rankBeforeFirst, time);
        long ticket = ++tickets;
        return () -> checkpoints.store(checkpoint, ticket);
    }

    /** Commits, unless the disk is full. The last checkpoint then stands, and the next writer repeats the work. */
    boolean commitUnlessFull(long epoch, long offset, boolean open) throws IOException {
        try {
            prepare(epoch, offset, open).run();
            return true;
        } catch (NoSpaceException e) {
            return false;
        }
    }

    void close() {
        checkpoints.close();
    }

    private @Nullable DedupEntry getIfIntact(long number) throws IOException {
        long written = next - buffered;
        return number < written
                ? files.read(number)
                : DedupEntry.read(buffer, (int) (number - written) * DedupEntry.BYTES, number);
    }

    private void makeRoomInBuffer() throws IOException {
        if (buffered >= WRITE_AT_ENTRIES) {
            try {
                writeBuffer();
                return;
            } catch (NoSpaceException e) {
                // Their messages are stored, so they cannot be refused now.
            }
        }
        buffer = EntryFiles.allocate(Math.max(FIRST_BUFFER_ENTRIES, 2 * buffered))
                .put(0, buffer, 0, buffered * DedupEntry.BYTES);
    }

    private void writeBuffer() throws IOException {
        files.write(next - buffered, buffer, buffered);
        buffered = 0;
    }
}
