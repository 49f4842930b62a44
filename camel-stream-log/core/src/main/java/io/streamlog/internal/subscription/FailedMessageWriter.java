package io.streamlog.internal.subscription;

import io.streamlog.Message;
import io.streamlog.StreamLockedException;
import io.streamlog.StreamLogException;
import io.streamlog.Units;
import io.streamlog.internal.concurrent.HeapHeadroom;
import io.streamlog.internal.engine.Appender;
import io.streamlog.internal.engine.Log;
import io.streamlog.internal.reader.RangeReader;
import io.streamlog.internal.text.Text;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Appends a subscription's later retries and dead letters, and remembers why it cannot. It is a stream's writer only until
 * the next {@link #releaseWriters}, so that other processes can be too.
 *
 * <p>The getters are thread-safe. The other methods need {@link #lock}, and are called without the subscription's.
 */
final class FailedMessageWriter {
    private static final Logger LOG = LoggerFactory.getLogger(FailedMessageWriter.class);
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    // Processes that share a dead letter stream take turns: one pauses for longer than the others wait between tries.
    private static final long CONTENDED_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(30);
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(80);
    private static final long USUAL_CONTENTION_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** Comes before the subscription's lock. */
    final ReentrantLock lock = new ReentrantLock();

    private final SubscriptionContext context;
    private final Map<Integer, Log> retained = new HashMap<>();
    private long pauseEndNanos = System.nanoTime();
    private boolean hasWritten;
    private long failingSinceNanos;
    private volatile long retryAtNanos;
    private volatile @Nullable Throwable failure;
    private volatile boolean stalled;
    private volatile long deadLetters;

    FailedMessageWriter(SubscriptionContext context) {
        this.context = context;
    }

    /** Returns why the last write failed, or null. */
    @Nullable
    Throwable failure() {
        return failure;
    }

    /** Returns whether the failure is more than a short wait for another process. */
    boolean isStalled() {
        return stalled;
    }

    /** Returns how long to wait before the next write. */
    long backoffNanos() {
        return failure == null ? 0 : Math.max(0, retryAtNanos - System.nanoTime());
    }

    long deadLetters() {
        return deadLetters;
    }

    /** Appends and flushes as many as it can, and marks those as stored. A failure shows in {@link #failure}. */
    void write(List<FailedMessage> messages) {
        try {
            if (!hasWritten) {
                // The message may have failed for want of heap, and a class that fails to load now never would.
                HeapHeadroom.require();
            }
            for (FailedMessage failed : messages) {
                if (!failed.stored) {
                    writeStage(failed.stage, messages);
                    hasWritten = true;
                }
            }
            failure = null;
            stalled = false;
        } catch (RuntimeException | Error e) {
            noteFailure(e);
        }
    }

    /** Lets other processes write. Called every second. */
    void releaseWriters() {
        for (Iterator<Map.Entry<Integer, Log>> each = retained.entrySet().iterator(); each.hasNext(); ) {
            Map.Entry<Integer, Log> stage = each.next();
            try {
                stage.getValue().appender().release(this);
            } catch (StreamLogException allWasFlushedBefore) {
                LOG.warn("{}", allWasFlushedBefore.getMessage());
            }
            if (stage.getKey() == FailedMessage.DEAD_LETTER
                    && failure == null
                    && !stage.getValue().isRemote()) {
                pauseEndNanos = System.nanoTime() + PAUSE_NANOS;
            }
            each.remove();
        }
    }

    private void writeStage(int stage, List<FailedMessage> messages) {
        Appender appender = retain(stage).appender();
        List<FailedMessage> appended = new ArrayList<>(messages.size());
        StreamLogException lossBefore = appender.lastLoss();
        try {
            for (FailedMessage failed : messages) {
                if (failed.stage == stage && !failed.stored) {
                    Message message = failed.toMessage(
                            context.options().failureTexts(), context.log().isRemote());
                    Appends.append(appender, List.of(message));
                    appender.stats().countAppended(1);
                    appended.add(failed);
                }
            }
        } finally {
            // Also after a refusal, or those that fitted would be appended again.
            if (!appended.isEmpty()) {
                Appends.flush(appender, lossBefore);
                for (int i = 0; i < appended.size(); i++) {
                    appended.get(i).stored = true;
                }
                count(stage, appended);
            }
        }
    }

    private Log retain(int stage) {
        Log log = retained.get(stage);
        if (log == null && stage == FailedMessage.DEAD_LETTER) {
            log = context.logs().apply(context.options().deadLetter().orElseThrow());
            LockSupport.parkNanos(pauseEndNanos - System.nanoTime());
        } else if (log == null) {
            log = context.internalStreams().stage(stage);
            if (!log.isRemote()) {
                context.internalStreams().register(log);
            }
        }
        retained.put(stage, log);
        log.appender().retain(this);
        return log;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the holder of the lock writes it.
    private void count(int stage, List<FailedMessage> stored) {
        deadLetters += stage == FailedMessage.DEAD_LETTER ? stored.size() : 0;
        for (FailedMessage failed : stored) {
            LOG.warn(
                    "{} failed at offset {} {} after {}, and {}.",
                    context.log().isRemote()
                            ? RangeReader.inPartition(context.who(), failed.envelope.partition())
                            : context.who(),
                    failed.envelope.offset(),
                    describe(failed.cause),
                    Text.count(failed.envelope.attempts(), "attempt"),
                    stage == FailedMessage.DEAD_LETTER
                            ? "put it in the dead letter stream '"
                                    + context.options().deadLetter().orElseThrow() + "'"
                            : "tries it again in "
                                    + Units.formatDuration(
                                            context.options().retryLater().get(stage - 1)));
        }
    }

    private static String describe(@Nullable Throwable cause) {
        return cause == null ? "(the process ended while handling it)" : "with " + FailureText.typesOf(cause);
    }

    private void noteFailure(Throwable cause) {
        long now = System.nanoTime();
        failingSinceNanos = failure == null ? now : failingSinceNanos;
        boolean contended = cause instanceof StreamLockedException && now - failingSinceNanos < USUAL_CONTENTION_NANOS;
        boolean wasStalled = stalled;
        retryAtNanos = now + (contended ? CONTENDED_RETRY_NANOS : RETRY_NANOS);
        stalled = !contended;
        failure = cause;
        if (stalled && !wasStalled) {
            LOG.warn(
                    "{} cannot put a failed message aside. Its position holds, and it resumes by itself. {}",
                    context.who(),
                    cause.toString());
        }
    }
}
