package io.streamlog.internal.disk.fs;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens files in a process that may have used up its file descriptors. It then gives up a small reserve, has idle streams
 * evicted, and tries again. The reserve is needed because flushing a stream and evicting it both open files. Thread-safe.
 */
public final class Descriptors {
    private static final Logger LOG = LoggerFactory.getLogger(Descriptors.class);
    private static final long LONGEST_WAIT_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

    /** Only the lack of a descriptor keeps it from opening. Windows has neither it nor such a limit. */
    private static final File NULL_DEVICE = new File("/dev/null");

    private static final boolean LIMITED = File.separatorChar == '/' && NULL_DEVICE.canRead();
    private static final @Nullable FileInputStream[] RESERVE = new FileInputStream[LIMITED ? 8 : 0];

    private static final AtomicInteger PINNED = new AtomicInteger();

    private static volatile int reserved;
    private static volatile @Nullable BooleanSupplier evictor;

    private Descriptors() {}

    /** Sets what starts to free descriptors. It must not block, and returns whether some are about to be freed. */
    public static void onShortage(BooleanSupplier newEvictor) {
        evictor = newEvictor;
    }

    /** Repeats {@code opener} as needed. Throws {@link NoDescriptorsException} if no descriptor can be freed within a second. */
    public static <T> T open(IoSupplier<T> opener) throws IOException {
        long start = System.nanoTime();
        for (boolean last = false; ; ) {
            try {
                return opener.get();
            } catch (NoDescriptorsException alreadyRetried) {
                throw alreadyRetried;
            } catch (IOException e) {
                if (!isShortage(e)) {
                    throw e;
                }
                if (last) {
                    throw new NoDescriptorsException(e);
                }
            }
            boolean released = releaseReserve();
            BooleanSupplier current = evictor;
            boolean evicting = current != null && current.getAsBoolean();
            last = !(released || evicting) || System.nanoTime() - start > LONGEST_WAIT_NANOS;
            if (evicting && !released) {
                LockSupport.parkNanos(PAUSE_NANOS);
            }
        }
    }

    /** Returns a failure that {@link #open} takes for a lack of descriptors, for code that has swallowed the system's own. */
    public static IOException shortage(Path file, Throwable consequence) {
        IOException failure = new FileSystemException(file.toString(), null, "Too many open files");
        failure.initCause(consequence);
        return failure;
    }

    /** Returns whether the process could not open a file just now. */
    public static boolean areExhausted() {
        if (!LIMITED) {
            return false;
        }
        try {
            new FileInputStream(NULL_DEVICE).close();
            return false;
        } catch (IOException e) {
            return true;
        }
    }

    /** Throws unless the process could open this many more files just now. It evicts nothing. */
    public static void requireSpare(int count) throws IOException {
        if (LIMITED && count > 0) {
            try (FileInputStream ignored = new FileInputStream(NULL_DEVICE)) {
                requireSpare(count - 1);
            } catch (FileNotFoundException e) {
                throw new NoDescriptorsException(e);
            }
        }
    }

    /** Counts descriptors that stay open and cannot be evicted, or with a negative number their closing. */
    public static void countPinned(int change) {
        PINNED.addAndGet(change);
    }

    public static int pinned() {
        return PINNED.get();
    }

    /** Takes as much of the reserve as the process can spare. */
    public static void fillReserve() {
        if (reserved < RESERVE.length) {
            synchronized (RESERVE) {
                try {
                    for (int i = reserved; i < RESERVE.length; reserved = ++i) {
                        RESERVE[i] = new FileInputStream(NULL_DEVICE);
                    }
                } catch (FileNotFoundException noneToSpare) {
                    // The timer tries again.
                }
            }
        }
    }

    /** Returns whether there was anything to release. */
    public static boolean releaseReserve() {
        synchronized (RESERVE) {
            boolean any = reserved > 0;
            for (int i = reserved - 1; i >= 0; reserved = i--) {
                try {
                    FileInputStream spare = RESERVE[i];
                    if (spare != null) {
                        spare.close();
                    }
                } catch (IOException e) {
                    LOG.debug("Cannot close {}", NULL_DEVICE, e);
                }
            }
            return any;
        }
    }

    /**
     * Java gives the system's error number only as its text, which follows the locale, so a trial decides wherever that text
     * is not recognised. Only the text reveals a shortage that has ended since.
     */
    private static boolean isShortage(IOException failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            // The subclasses stand for other error numbers.
            if (cause.getClass() == FileSystemException.class) {
                return isShortage("(" + ((FileSystemException) cause).getReason() + ")");
            } else if (cause instanceof FileNotFoundException) {
                return isShortage(String.valueOf(cause.getMessage()));
            }
        }
        return false;
    }

    /** EMFILE and ENFILE, as glibc, macOS and musl spell them. */
    private static boolean isShortage(String text) {
        return text.endsWith("(Too many open files)")
                || text.endsWith("(Too many open files in system)")
                || text.endsWith("(No file descriptors available)")
                || areExhausted();
    }
}
