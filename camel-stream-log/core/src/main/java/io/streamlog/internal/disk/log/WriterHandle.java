package io.streamlog.internal.disk.log;

import io.streamlog.DiskFailedException;
import io.streamlog.DiskFullException;
import io.streamlog.Message;
import io.streamlog.OnFull;
import io.streamlog.Receipt;
import io.streamlog.StreamFullException;
import io.streamlog.StreamLogException;
import io.streamlog.StreamSettings;
import io.streamlog.StreamWriter;
import io.streamlog.Units;
import io.streamlog.internal.concurrent.Signal;
import io.streamlog.internal.disk.record.NewRecord;
import io.streamlog.internal.text.Durations;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The sender's side of an append: encoding before the lock, and blocking while there is no room. */
final class WriterHandle implements StreamWriter {
    private static final long SHORTEST_PAUSE = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long LONGEST_PAUSE = TimeUnit.MILLISECONDS.toNanos(100);

    private final WriterSlot slot;
    private final Signal unblocked = new Signal();
    private final AtomicReference<@Nullable StreamLogException> knownLoss;
    private volatile boolean blocking = true;
    private volatile boolean closed;

    WriterHandle(WriterSlot slot) {
        this.slot = slot;
        this.knownLoss = new AtomicReference<>(slot.lastLoss());
    }

    @Override
    public Receipt append(Message message) {
        return append(List.of(message)).get(0);
    }

    @Override
    public List<Receipt> append(List<Message> messages) {
        if (closed) {
            throw new IllegalStateException("This writer of stream '" + slot.stream() + "' is closed.");
        }
        List<Receipt> receipts = new ArrayList<>(messages.size());
        try {
            WriterConfig policy = slot.writer().policy();
            List<NewRecord> records = new ArrayList<>(messages.size());
            for (Message message : messages) {
                records.add(NewRecord.of(message, policy.messageLimit, policy.messageLimitName));
            }
            if (!records.isEmpty()) {
                appendAll(records, receipts);
            }
        } catch (StreamLogException e) {
            slot.countRejected(e);
            throw e;
        }
        slot.countAppended(receipts.size());
        return receipts;
    }

    @Override
    public void flush() {
        LogWriter writer = slot.writer();
        writer.flushUpTo(writer.nextOffset());
        StreamLogException loss = slot.lastLoss();
        if (loss != null && !loss.equals(knownLoss.getAndSet(loss))) {
            throw new DiskFailedException(
                    "Messages appended to stream '" + slot.stream() + "' since the last flush were lost. Append them"
                            + " again. " + loss.getMessage(),
                    loss);
        }
    }

    @Override
    public void stopBlocking() {
        blocking = false;
        unblocked.wakeAll();
    }

    @Override
    public void close() {
        closed = true;
        stopBlocking();
    }

    private void appendAll(List<NewRecord> records, List<Receipt> receipts) {
        long blockedSince = 0;
        LogWriter previous = null;
        while (true) {
            LogWriter writer = slot.writer();
            if (!receipts.isEmpty() && previous != null && previous.failure() != null) {
                // The first few went to a writer that has failed since, and may not have survived it.
                throw previous.failure();
            }
            previous = writer;
            try {
                if (writer.append(records, receipts)) {
                    return;
                }
            } catch (StreamFullException | DiskFullException full) {
                if (writer.isClosed()) {
                    // The messages may be stored, so sending them again is not for the library to decide.
                    throw full;
                }
                blockedSince = blockedSince == 0 ? System.nanoTime() : blockedSince;
                waitForRoom(full, writer.policy().settings, System.nanoTime() - blockedSince);
            }
        }
    }

    /** Room can come from another process, or from a disk that grows, so there is no event to wait for. */
    private void waitForRoom(StreamLogException full, StreamSettings settings, long waited) {
        OnFull action = full instanceof DiskFullException ? settings.onDiskFull() : settings.onLimit();
        if (action != OnFull.BLOCK) {
            throw full;
        }
        long seen = unblocked.version();
        long left = Durations.toNanos(settings.blockTimeout()) - waited;
        if (!blocking) {
            throw restate(full, "The send was not held back, because its sender is stopping.");
        }
        if (left <= 0) {
            throw restate(
                    full, "The send waited for block-timeout, " + Units.formatDuration(settings.blockTimeout()) + ".");
        }
        try {
            unblocked.await(seen, Math.min(left, Math.max(SHORTEST_PAUSE, Math.min(LONGEST_PAUSE, waited / 2))));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw restate(full, "The send was interrupted while it waited.");
        }
    }

    private static StreamLogException restate(StreamLogException full, String ending) {
        String message = full.getMessage() + " " + ending;
        return full instanceof DiskFullException
                ? new DiskFullException(message, full.getCause())
                : new StreamFullException(message, null);
    }
}
