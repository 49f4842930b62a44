package io.streamlog.internal.disk.fs;

import java.io.IOException;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Exclusive locks on numbered bytes of an empty file, between threads and between processes. The system frees them when
 * a process dies, so nobody waits on a stale one.
 *
 * <p>POSIX drops all of a process's locks on a file when it closes any descriptor of it. So each file is opened once,
 * and stays open while anything in this JVM has a lock on it.
 */
public final class FileLocks {
    /** Lock numbers lie below this. */
    public static final long LIMIT = 1L << 61;

    private static final Logger LOG = LoggerFactory.getLogger(FileLocks.class);
    private static final Map<Object, OpenFile> OPEN = new HashMap<>();

    private FileLocks() {}

    /** Takes a lock, creating the file if need be. Returns null if it is held. */
    public static @Nullable Lock tryLock(Path file, long number) throws IOException {
        synchronized (OPEN) {
            return tryLock(open(file), file, number);
        }
    }

    private static @Nullable Lock tryLock(OpenFile open, Path file, long number) throws IOException {
        try {
            FileLock lock = open.file.tryLock(number, 1, false);
            if (lock == null) {
                return null;
            }
            open.holders++;
            return new Lock(file, open, lock);
        } catch (OverlappingFileLockException heldInThisJvm) {
            return null;
        } finally {
            open.closeIfUnused();
        }
    }

    /** Takes a lock that others hold only briefly. Returns null if it is still held after {@code patience}. */
    public static @Nullable Lock tryLock(Path file, long number, Duration patience) throws IOException {
        long start = System.nanoTime();
        Lock lock = tryLock(file, number);
        while (lock == null && System.nanoTime() - start < patience.toNanos()) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
            lock = tryLock(file, number);
        }
        return lock;
    }

    private static OpenFile open(Path file) throws IOException {
        Object identity = Disk.identity(file);
        if (identity == null) {
            try {
                Disk.createFile(file).close();
            } catch (FileAlreadyExistsException e) {
                // Another process made it first.
            }
            identity = Disk.identity(file);
        }
        if (identity == null) {
            throw new NoSuchFileException(file.toString());
        }
        OpenFile open = OPEN.get(identity);
        if (open == null) {
            open = new OpenFile(identity, Disk.openToWrite(file));
            OPEN.put(identity, open);
        }
        return open;
    }

    /** A lock that is held. Closing twice is harmless. */
    public static final class Lock implements AutoCloseable {
        private final Path path;
        private final OpenFile open;
        private final FileLock lock;
        private @Nullable FileLock presence;
        private boolean closed;

        private Lock(Path path, OpenFile open, FileLock lock) {
            this.path = path;
            this.open = open;
            this.lock = lock;
            try {
                presence = open.file.tryLock(LIMIT + ThreadLocalRandom.current().nextLong(LIMIT), 1, true);
            } catch (IOException e) {
                LOG.debug("Cannot mark the use of {}", path, e);
            }
        }

        /** Returns false once the file has been deleted, moved or unmounted, after which the lock excludes nobody. */
        public boolean isInPlace() throws IOException {
            return open.identity.equals(Disk.identity(path));
        }

        @Override
        public void close() {
            synchronized (OPEN) {
                if (closed) {
                    return;
                }
                closed = true;
                open.holders--;
                try {
                    lock.release();
                    if (presence != null) {
                        presence.release();
                    }
                } catch (IOException e) {
                    LOG.warn("Cannot release a lock on {}: {}", path, e.toString());
                }
                open.closeIfUnused();
            }
        }
    }

    private static final class OpenFile {
        final Object identity;
        final DiskFile file;
        int holders;

        OpenFile(Object identity, DiskFile file) {
            this.identity = identity;
            this.file = file;
        }

        void closeIfUnused() {
            if (holders == 0 && !isUsedByAnotherClassLoader()) {
                OPEN.remove(identity);
                try {
                    file.close();
                } catch (IOException e) {
                    LOG.debug("Cannot close a lock file", e);
                }
            }
        }

        /**
         * Every lock comes with a shared one above {@link #LIMIT}. Shared locks never disturb another process, but the
         * JVM refuses an overlapping one, which reveals a second copy of this class whose locks a close would drop.
         */
        private boolean isUsedByAnotherClassLoader() {
            try (FileLock ignored = file.tryLock(LIMIT, LIMIT, true)) {
                return false;
            } catch (OverlappingFileLockException e) {
                return true;
            } catch (IOException e) {
                return false;
            }
        }
    }
}
