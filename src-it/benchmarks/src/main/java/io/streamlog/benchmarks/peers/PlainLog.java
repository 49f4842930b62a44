package io.streamlog.benchmarks.peers;

import io.streamlog.benchmarks.fork.Metric;
import io.streamlog.benchmarks.fork.Request;
import io.streamlog.benchmarks.load.Batch;
import io.streamlog.benchmarks.load.Payload;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * The limit for batches: one {@code write} of the bare bodies, to files that roll, are deleted and are flushed as a
 * stream's segments are. Other threads delete and flush, and the files stay from one round to the next.
 */
final class PlainLog {
    private static final long FILE_BYTES = 8 << 20;
    private static final long KEPT_FILES = Transport.RETAINED_BYTES / FILE_BYTES;
    private static final long SYNC_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Path directory;
    private final boolean flushesEachBatch;
    private final ExecutorService deleter = Executors.newSingleThreadExecutor();
    private final ScheduledExecutorService flusher = Executors.newSingleThreadScheduledExecutor();
    private final List<Future<?>> deletions = new ArrayList<>();
    private volatile long newest = -1;
    private volatile long flushedAsOfNanos;

    /** Only the flusher's thread uses it. */
    private long oldestUnflushed;

    PlainLog(Path directory, boolean flushesEachBatch) {
        this.directory = directory;
        this.flushesEachBatch = flushesEachBatch;
    }

    Map<String, Double> round(Request request) throws Exception {
        Batch batch = new Batch(Payload.body(request.bodyBytes()));
        ByteBuffer buffer = ByteBuffer.allocateDirect(Batch.SIZE * request.bodyBytes());
        long batchesPerFile = Math.max(1, FILE_BYTES / buffer.capacity());
        long firstFile = newest + 1;
        long batches = 0;
        long start = System.nanoTime();
        flushedAsOfNanos = start;
        Future<?> flush = scheduleFlush();
        do {
            try (FileChannel file = roll()) {
                for (int i = 0; i < batchesPerFile; i++) {
                    batch.renumber(batches++);
                    buffer.clear();
                    batch.bodies().forEach(buffer::put);
                    buffer.flip();
                    while (buffer.hasRemaining()) {
                        file.write(buffer);
                    }
                    if (flushesEachBatch) {
                        file.force(false);
                    } else if (flush.isDone() || System.nanoTime() - flushedAsOfNanos > SYNC_INTERVAL_NANOS) {
                        // As in a stream, the sender waits while a write has gone unflushed for the interval.
                        flush.get();
                        flush = scheduleFlush();
                    }
                }
            }
        } while (System.nanoTime() - start < request.time().toNanos());
        long nanos = System.nanoTime() - start;

        flush.get();
        for (Future<?> deletion : deletions) {
            deletion.get();
        }
        deletions.clear();
        for (long index = Math.max(firstFile, newest - KEPT_FILES + 1); index <= newest; index++) {
            check(path(index), batchesPerFile * buffer.capacity(), (index - firstFile) * batchesPerFile * Batch.SIZE);
        }
        return Map.of(Metric.SEND, batches * Batch.SIZE * 1e9 / nanos);
    }

    private FileChannel roll() throws IOException {
        long index = newest + 1;
        FileChannel file = FileChannel.open(path(index), StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
        newest = index;
        deletions.add(deleter.submit(() -> Files.deleteIfExists(path(index - KEPT_FILES))));
        return file;
    }

    /** A stream starts a flush every half interval, to have it done within the whole. */
    private Future<?> scheduleFlush() {
        long delay = flushedAsOfNanos + SYNC_INTERVAL_NANOS / 2 - System.nanoTime();
        return flusher.schedule(this::flush, delay, TimeUnit.NANOSECONDS);
    }

    private boolean flush() throws IOException {
        if (flushesEachBatch) {
            return false;
        }
        long start = System.nanoTime();
        long last = newest;
        for (long index = oldestUnflushed; index <= last; index++) {
            try (FileChannel file = FileChannel.open(path(index), StandardOpenOption.WRITE)) {
                file.force(false);
            } catch (NoSuchFileException deleted) {
                // Retention came first.
            }
        }
        oldestUnflushed = last;
        flushedAsOfNanos = start;
        return true;
    }

    private static void check(Path file, long bytes, long firstNumber) throws IOException {
        try (InputStream content = Files.newInputStream(file)) {
            if (Files.size(file) != bytes || Batch.numberOf(content.readNBytes(Long.BYTES)) != firstNumber) {
                throw new IllegalStateException(file + " does not hold the batches written to it");
            }
        }
    }

    private Path path(long index) {
        return directory.resolve(index + ".log");
    }
}
