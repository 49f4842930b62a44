package io.streamlog.internal.control;

import io.streamlog.Progress;
import io.streamlog.SendResult;
import io.streamlog.StreamWriter;
import io.streamlog.internal.client.DefaultStreamLog;
import io.streamlog.internal.text.Sizes;
import io.streamlog.internal.text.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The application's end of a {@link RemoteSender}. A large request must be announced, and waits for its share of one budget, so
 * that all commands together cannot exhaust the heap. One thread uses it; others may call {@link #unblock}.
 */
final class AppendOperations implements AutoCloseable {
    /** A message is held as a frame, as its parts, decoded and as a record, beside whatever the application needs. */
    static final int BUDGET_BYTES = (int) Math.min(Runtime.getRuntime().maxMemory() / 16, 1 << 30);

    private static final Logger LOG = LoggerFactory.getLogger(AppendOperations.class);

    /** A value in a list or map can take two bytes in a frame, and a hundred as an object. */
    private static final int BYTES_PER_NESTED_VALUE = 32;

    private static final long WAIT_SLICE_MILLIS = 100;

    /** Static, because the stores of a JVM share its heap. */
    private static final Semaphore BUDGET = new Semaphore(BUDGET_BYTES, true);

    private final DefaultStreamLog stream;
    private final StreamWriter writer;
    private int reservedBytes;
    private long appended;
    private @Nullable RuntimeException unreported;

    AppendOperations(DefaultStreamLog stream) {
        this.stream = stream;
        this.writer = stream.borrowWriter(this);
    }

    /** Returns what a request counts against the budget. */
    static long cost(long bytes, long nestedValues) {
        return bytes + BYTES_PER_NESTED_VALUE * nestedValues;
    }

    /** Returns the size that the next request may have, or 0 if none is announced. */
    int reservedBytes() {
        return reservedBytes;
    }

    /** Refuses the next send, or waits until there is room for it. */
    Fields reserve(Fields request, Progress progress) {
        long bytes = request.number("bytes");
        long nestedValues = request.number("nestedValues");
        if (reservedBytes > 0
                || bytes != (int) bytes
                || nestedValues != (int) nestedValues
                || bytes <= 0
                || nestedValues < 0) {
            throw new MalformedException("a reservation is out of range, or follows another", null);
        }
        int cost = checkSize(bytes, nestedValues);
        try {
            while (!BUDGET.tryAcquire(cost, WAIT_SLICE_MILLIS, TimeUnit.MILLISECONDS)) {
                progress.report(0, cost);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("The application was interrupted. Run the command again.", e);
        }
        reservedBytes = cost;
        return new Fields();
    }

    /** Stops at the first failure. If that follows a success, it answers the next request, which starts with the same message. */
    Fields send(Fields request) {
        List<Fields> results = new ArrayList<>();
        try {
            RuntimeException earlier = unreported;
            unreported = null;
            if (earlier != null) {
                throw earlier;
            }
            for (Fields message : request.list("messages")) {
                SendResult result = writer.send(Wire.decodeMessage(message));
                appended += result.duplicate() ? 0 : 1;
                results.add(Wire.encode(result));
            }
        } catch (RuntimeException e) {
            if (results.isEmpty()) {
                throw e;
            }
            unreported = e;
        } finally {
            release();
        }
        return new Fields().with("results", results);
    }

    Fields flush() {
        writer.flush();
        return new Fields();
    }

    /** Fails a send that waits for room in the stream. */
    void unblock() {
        writer.stopBlocking();
    }

    @Override
    public void close() {
        release();
        stream.log().appender().release(this);
        if (appended > 0) {
            LOG.info(
                    "The command line has appended {} to stream '{}'.", Text.count(appended, "message"), stream.name());
        }
    }

    private int checkSize(long bytes, long nestedValues) {
        String takes = "The message takes about " + Sizes.format(bytes);
        long limit = stream.settings().maxMessageBytes();
        // Generous, so that the stream itself words the refusal of a message that is just too large.
        if (bytes > 2 * limit + Operations.LARGEST_REQUEST) {
            throw new IllegalArgumentException(takes + ", more than the application's max-message-bytes="
                    + Sizes.spell(limit) + ". Raise that, or send less.");
        }
        long cost = cost(bytes, nestedValues);
        if (cost > BUDGET_BYTES) {
            String values = bytes > BUDGET_BYTES
                    ? ""
                    : " and counts as " + Sizes.format(cost) + " for the " + Text.count(nestedValues, "value")
                            + " in its lists and maps";
            throw new IllegalArgumentException(takes + values + ", more than the " + Sizes.format(BUDGET_BYTES)
                    + " that the application takes from a command with its present heap. Raise its -Xmx, or append"
                    + " while it is stopped.");
        }
        return (int) cost;
    }

    private void release() {
        BUDGET.release(reservedBytes);
        reservedBytes = 0;
    }
}
