package io.streamlog.internal.disk.fs;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.streamlog.internal.text.Platform;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.channels.FileLock;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.util.List;
import java.util.Set;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * An open file with positional reads and writes that an interrupt cannot close. A {@code FileChannel} closes when any
 * thread using it is interrupted, which would fail other threads' appends and drop locks; an asynchronous channel does
 * not, and with an executor that runs tasks on the calling thread it is just as direct. Windows reports the end of every
 * transfer on another thread, and would start one for each file that has an executor, so there the JDK's shared threads serve.
 * Thread-safe.
 */
public final class DiskFile implements PositionalWriter {
    /** The JDK keeps a direct buffer per thread as large as the largest transfer. */
    private static final int LARGEST_TRANSFER = 256 << 10;

    private static final ByteBuffer ZEROS = ByteBuffer.allocateDirect(LARGEST_TRANSFER);
    private static final CallingThread CALLING_THREAD = new CallingThread();

    private volatile Path path;
    private volatile AsynchronousFileChannel channel;

    DiskFile(Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes) throws IOException {
        this.path = path;
        this.channel = Descriptors.open(() -> open(path, options, attributes));
    }

    /**
     * Renames the folder of a file that is open for writing and not in use. Windows renames no folder that holds an open file,
     * so there the file is closed meanwhile. After a failure it is good only for closing.
     */
    public void renameFolder(Path to) throws IOException {
        Path from = Disk.parentOf(path);
        if (!Platform.WINDOWS) {
            Disk.rename(from, to);
            return;
        }
        channel.close();
        Disk.rename(from, to);
        path = to.resolve(path.getFileName());
        channel = open(path, Set.of(READ, WRITE, NOFOLLOW_LINKS));
    }

    /** Reads until {@code length} bytes or the end of the file, and returns how many it got. */
    public int read(long position, byte[] target, int start, int length) throws IOException {
        int done = 0;
        while (done < length) {
            ByteBuffer part = ByteBuffer.wrap(target, start + done, Math.min(length - done, LARGEST_TRANSFER));
            int count = result(channel.read(part, position + done));
            if (count < 0) {
                break;
            }
            done += count;
        }
        return done;
    }

    @Override
    public void write(long position, byte[] source, int length) throws IOException {
        for (int done = 0; done < length; done += LARGEST_TRANSFER) {
            write(position + done, ByteBuffer.wrap(source, done, Math.min(length - done, LARGEST_TRANSFER)));
        }
    }

    /** Writes real zeros, which makes the filesystem find the blocks now, in writes of at most {@code step} bytes. */
    public void zero(long from, long until, int step) throws IOException {
        int most = Math.min(step, LARGEST_TRANSFER);
        for (long at = from; at < until; at += most) {
            write(at, ZEROS.slice(0, (int) Math.min(most, until - at)));
        }
    }

    public long size() throws IOException {
        return channel.size();
    }

    /**
     * Returns whether the file is at least this long. Between writes, reading a byte is cheaper than {@link #size}: once Linux has
     * reported a file's times, the next write has to update its inode.
     */
    public boolean reaches(long length) throws IOException {
        return length == 0 || (Platform.WINDOWS ? size() >= length : read(length - 1, new byte[1], 0, 1) == 1);
    }

    public void truncate(long size) throws IOException {
        Disk.announce(Disk.Step.TRUNCATE, path);
        channel.truncate(size);
    }

    /** Forces the data to the disk, pages written through a mapping included. */
    public void force() throws IOException {
        Disk.announce(Disk.Step.FORCE, path);
        channel.force(false);
    }

    @Nullable
    FileLock tryLock(long position, long length, boolean shared) throws IOException {
        return channel.tryLock(position, length, shared);
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    private void write(long position, ByteBuffer source) throws IOException {
        Disk.announce(Disk.Step.WRITE, path);
        long at = position;
        while (source.hasRemaining()) {
            at += result(channel.write(source, at));
        }
    }

    private static AsynchronousFileChannel open(
            Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes) throws IOException {
        long deadline = Sharing.deadlineIn(Sharing.WAIT_NANOS);
        while (true) {
            try {
                return AsynchronousFileChannel.open(
                        path, options, Platform.WINDOWS ? null : CALLING_THREAD, attributes);
            } catch (IOException e) {
                if (!Sharing.pauseAfter(e, path, deadline)) {
                    throw e;
                }
            }
        }
    }

    /** An interrupt is kept for the caller, since the transfer goes on regardless. */
    private static int result(Future<Integer> transfer) throws IOException {
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return transfer.get();
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private static final class CallingThread extends AbstractExecutorService {
        @Override
        public void execute(Runnable task) {
            task.run();
        }

        @Override
        public void shutdown() {}

        @Override
        public List<Runnable> shutdownNow() {
            return List.of();
        }

        @Override
        public boolean isShutdown() {
            return false;
        }

        @Override
        public boolean isTerminated() {
            return false;
        }

        @Override
        public boolean awaitTermination(long timeout, TimeUnit unit) {
            return false;
        }
    }
}
