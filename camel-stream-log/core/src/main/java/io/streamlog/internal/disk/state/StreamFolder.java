package io.streamlog.internal.disk.state;

import io.streamlog.CorruptStreamException;
import io.streamlog.StreamLockedException;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.FileLocks;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.text.Platform;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stream's folder: its files and its locks.
 *
 * @param name the stream's name
 * @param path the folder's real path, which identifies the stream within the JVM
 */
public record StreamFolder(String name, Path path) {
    public static final String STATE_FILE = "state";
    public static final String DIRECTORY_MARKER = ".stream-log";
    public static final String LOCK_FILE = "lock";
    public static final String CONSUMERS_FOLDER = "consumers";
    public static final String DEDUP_FOLDER = "dedup";

    /** How long an administrative operation waits for the maintenance lock. */
    public static final Duration LOCK_WAIT = Duration.ofSeconds(30);

    private static final String WRITTEN_BY = " is being written by ";
    private static final long WRITER_LOCK = 0;
    private static final long MAINTENANCE_LOCK = 1;
    private static final long MOVE_LOCK = 2;
    private static final long FIRST_CONSUMER_LOCK = 1024;

    public Path stateFile() {
        return path.resolve(STATE_FILE);
    }

    /** Returns the marker of the directory that holds it. A folder that is reached through a link may have none. */
    public Path directoryMarker() {
        return path.resolveSibling(DIRECTORY_MARKER);
    }

    /** Returns the folder of the senders' ids, which only a stream that has had one has. */
    public Path dedupFolder() {
        return path.resolve(DEDUP_FOLDER);
    }

    /** Sets the times that idle readers in other processes watch. If that is refused, they notice the next flush. */
    public void touch() {
        long now = System.currentTimeMillis();
        stateFile().toFile().setLastModified(now);
        directoryMarker().toFile().setLastModified(now);
    }

    public StreamState readState() throws IOException {
        return StreamState.get(StateFile.newestSlot(this), stateFile());
    }

    public List<SegmentFolder> segments() throws IOException {
        return SegmentFolder.list(path);
    }

    public SegmentFolder segmentAt(long firstOffset) {
        return SegmentFolder.in(path, firstOffset);
    }

    /** Returns whether a segment lacks its data file although an older one is kept, which no deletion leads to. */
    public boolean hasLostDataOf(SegmentFolder segment) throws IOException {
        return !segment.hasData() && segments().contains(segment) && !segment.hasData();
    }

    /** Returns whether the folder holds a stream, be it one that has lost its state. */
    public boolean holdsStream() throws IOException {
        try {
            return Disk.exists(stateFile())
                    || (Files.isDirectory(path) && !segments().isEmpty());
        } catch (NoSuchFileException e) {
            return false;
        }
    }

    /** Takes the lock that makes a process the stream's one writer. */
    public FileLocks.Lock lockWriter() throws IOException {
        FileLocks.Lock lock = tryLock(WRITER_LOCK, Duration.ZERO);
        if (lock == null) {
            String writer = readState().writer();
            throw new StreamLockedException(
                    "Stream '" + name + "' in " + path + WRITTEN_BY
                            + (writer.isEmpty() ? "another process" : writer)
                            + ", and only one process may write a stream. Stop that process, or do this through it.",
                    null);
        }
        return lock;
    }

    /** Returns whether it was {@link #lockWriter} that refused, and not one of the other locks. */
    public static boolean isAboutTheWriter(StreamLockedException refusal) {
        return String.valueOf(refusal.getMessage()).contains(WRITTEN_BY);
    }

    /** Takes the lock under which positions are created or moved back, and under which a deletion relies on them. */
    public FileLocks.Lock lockMaintenance() throws IOException {
        return lockMaintenance(LOCK_WAIT);
    }

    public FileLocks.Lock lockMaintenance(Duration timeout) throws IOException {
        FileLocks.Lock lock = tryLockMaintenance(timeout);
        if (lock == null) {
            throw maintenanceIsLocked();
        }
        return lock;
    }

    public StreamLockedException maintenanceIsLocked() {
        return new StreamLockedException(
                "Stream '" + name + "' in " + path + " is being trimmed, repaired or moved, or one of its"
                        + " positions is being changed. Try again; if the process doing that is suspended, resume or stop it.",
                null);
    }

    public FileLocks.@Nullable Lock tryLockMaintenance(Duration timeout) throws IOException {
        return tryLock(MAINTENANCE_LOCK, timeout);
    }

    /** Takes the lock that keeps two moves of one stream apart. */
    public FileLocks.Lock lockMove() throws IOException {
        FileLocks.Lock lock = tryLock(MOVE_LOCK, Duration.ZERO);
        if (lock == null) {
            throw new StreamLockedException(
                    "Stream '" + name + "' in " + path + " is already being moved. Wait for that to finish.", null);
        }
        return lock;
    }

    /** Takes a consumer name, or returns null if it is still held after {@code timeout}. */
    FileLocks.@Nullable Lock tryLockConsumer(String consumer, Duration timeout) throws IOException {
        return tryLock(lockOf(consumer), timeout);
    }

    public boolean isConsumerHeld(String consumer) throws IOException {
        return FileLocks.isHeld(lockFile(), lockOf(consumer));
    }

    public String repairAdvice() {
        return "Run '" + repairCommand() + "', or the repair operation over JMX, which keeps every intact message.";
    }

    /** Names the real folder, since a stream that is reached through a link may have another name there. */
    public String repairCommand() {
        return "stream-log repair " + path.getFileName() + " -d " + Disk.parentOf(path);
    }

    public Path lockFile() {
        return path.resolve(LOCK_FILE);
    }

    /**
     * Returns whether this is the folder that a move on Windows has yet to remove. There it loses its lock file and positions
     * first, and stays for as long as another program has a file in it open. Elsewhere it vanishes in one step.
     */
    public boolean isLeftBehind() throws IOException {
        return Platform.WINDOWS && hasMoved();
    }

    /** Returns whether a move has put its copy in place, after which this folder no longer counts. */
    public boolean hasMoved() throws IOException {
        try {
            String movedTo = readState().movedTo();
            return !movedTo.isEmpty() && Disk.exists(Path.of(movedTo));
        } catch (NoSuchFileException | CorruptStreamException e) {
            return false;
        }
    }

    /** The lock's number is the name's FNV-1a hash. */
    private static long lockOf(String consumer) {
        long hash = 0xcbf29ce484222325L;
        for (int i = 0; i < consumer.length(); i++) {
            hash = (hash ^ consumer.charAt(i)) * 0x100000001b3L;
        }
        return FIRST_CONSUMER_LOCK + Math.floorMod(hash, FileLocks.LIMIT - FIRST_CONSUMER_LOCK);
    }

    private FileLocks.@Nullable Lock tryLock(long number, Duration timeout) throws IOException {
        FileLocks.Lock lock = FileLocks.tryLock(lockFile(), number, timeout);
        try {
            if (lock != null && isLeftBehind()) {
                throw new NoSuchFileException(path.toString());
            }
            return lock;
        } catch (Throwable e) {
            if (lock != null) {
                lock.close();
            }
            throw e;
        }
    }
}
