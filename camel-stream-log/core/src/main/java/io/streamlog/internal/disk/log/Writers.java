package io.streamlog.internal.disk.log;

import io.streamlog.StreamLogException;
import io.streamlog.internal.disk.fs.FileLocks;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The writers of this JVM, by real path, so that every store and CamelContext shares a stream's one. It also bounds
 * their descriptors: three for each mapped segment, and one for each lock.
 */
public final class Writers {
    private static final int MOST_MAPPED = 256;
    private static final int MOST_OPEN = 2048;

    private static final Map<Path, LogWriter> OPEN = new ConcurrentHashMap<>();
    private static final Set<LogWriter> MAPPED = new LinkedHashSet<>();

    /** The streams whose writer is being opened, closed or kept out. */
    private static final Set<Path> BUSY = new HashSet<>();

    private static final ReentrantLock BUSY_LOCK = new ReentrantLock();
    private static final Condition FREED = BUSY_LOCK.newCondition();

    /** Work on a stream. */
    public interface Operation<T> {
        T run() throws IOException;
    }

    private Writers() {}

    public static @Nullable LogWriter find(StreamFolder stream) {
        return OPEN.get(stream.path());
    }

    /** Returns the stream's writer, opening it if need be, with {@code owner} among its owners. */
    public static LogWriter attach(StreamFolder stream, Owner owner) throws IOException {
        closeIdlestIfTooMany();
        return alone(stream, () -> {
            LogWriter writer = find(stream);
            if (writer == null || !writer.addOwner(owner)) {
                writer = open(stream);
                writer.addOwner(owner);
            }
            return writer;
        });
    }

    /** Closes the writer if this was its last owner. */
    public static void detach(LogWriter writer, Owner owner) {
        enter(writer.stream());
        try {
            if (!writer.removeOwner(owner)) {
                writer.close();
            }
        } finally {
            leave(writer.stream());
        }
    }

    /** Runs an operation with no writer in any process. Appends in this JVM wait, and then open a new writer. */
    public static <T> T withoutWriter(StreamFolder stream, Operation<T> operation) throws IOException {
        return alone(stream, () -> {
            LogWriter writer = find(stream);
            if (writer != null) {
                writer.close();
            }
            try (FileLocks.Lock ignored = stream.lockWriter()) {
                return operation.run();
            }
        });
    }

    static boolean isBusy(StreamFolder stream) {
        BUSY_LOCK.lock();
        try {
            return BUSY.contains(stream.path());
        } finally {
            BUSY_LOCK.unlock();
        }
    }

    static void noteMapped(LogWriter writer) {
        LogWriter idlest = null;
        synchronized (MAPPED) {
            if (!writer.isClosed() && MAPPED.add(writer) && MAPPED.size() > MOST_MAPPED) {
                idlest = MAPPED.stream()
                        .max(Comparator.comparingInt(LogWriter::idleTicks))
                        .orElseThrow();
                // Now, or other senders would choose the same one and the bound would creep up.
                MAPPED.remove(idlest);
            }
        }
        if (idlest != null) {
            idlest.unmap();
        }
    }

    static void noteUnmapped(LogWriter writer) {
        synchronized (MAPPED) {
            MAPPED.remove(writer);
        }
    }

    static void noteClosed(LogWriter writer) {
        noteUnmapped(writer);
        OPEN.remove(writer.stream().path(), writer);
    }

    private static LogWriter open(StreamFolder stream) throws IOException {
        FileLocks.Lock lock = stream.lockWriter();
        try {
            LogWriter writer = new LogWriter(stream, lock);
            OPEN.put(stream.path(), writer);
            return writer;
        } catch (IOException | RuntimeException e) {
            lock.close();
            throw e;
        }
    }

    private static void closeIdlestIfTooMany() {
        while (OPEN.size() >= MOST_OPEN) {
            OPEN.values().stream()
                    .max(Comparator.comparingInt(LogWriter::idleTicks))
                    .ifPresent(Writers::retire);
        }
    }

    private static void retire(LogWriter writer) {
        enter(writer.stream());
        try {
            writer.retire();
        } catch (StreamLogException logged) {
            // The caller is opening another stream, and must not fail for this one.
        } finally {
            leave(writer.stream());
        }
    }

    private static <T> T alone(StreamFolder stream, Operation<T> operation) throws IOException {
        enter(stream);
        try {
            return operation.run();
        } finally {
            leave(stream);
        }
    }

    private static void enter(StreamFolder stream) {
        BUSY_LOCK.lock();
        try {
            while (!BUSY.add(stream.path())) {
                FREED.awaitUninterruptibly();
            }
        } finally {
            BUSY_LOCK.unlock();
        }
    }

    private static void leave(StreamFolder stream) {
        BUSY_LOCK.lock();
        try {
            BUSY.remove(stream.path());
            FREED.signalAll();
        } finally {
            BUSY_LOCK.unlock();
        }
    }
}
