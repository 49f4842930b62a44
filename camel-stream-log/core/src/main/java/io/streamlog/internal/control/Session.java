package io.streamlog.internal.control;

import io.streamlog.DiskFullException;
import io.streamlog.Progress;
import io.streamlog.StreamFullException;
import io.streamlog.StreamLockedException;
import io.streamlog.StreamLogException;
import io.streamlog.internal.concurrent.Scheduler;
import io.streamlog.internal.disk.fs.DiskErrors;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers one client's requests in turn, on a thread of its own. A client sends nothing while it waits but a request to cancel,
 * so any input then, or the end of it, cancels the operation. No operation ever waits for the client.
 */
final class Session implements Progress {
    static final String CANCEL = "cancel";

    private static final Logger LOG = LoggerFactory.getLogger(Session.class);
    private static final long PROGRESS_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final Connection connection;
    private final Operations operations;
    private final Consumer<Session> onEnd;
    private volatile @Nullable Thread thread;
    private volatile boolean ending;
    private long nextProgress;

    /** Whether an operation is under way, so that another thread may look at the input. Guarded by this. */
    private boolean busy;

    private boolean unblocked;

    Session(Connection connection, Operations operations, Consumer<Session> onEnd) {
        this.connection = connection;
        this.operations = operations;
        this.onEnd = onEnd;
    }

    void start() {
        thread = Threads.start("stream-log-command", () -> Scheduler.runLogged(this::run));
    }

    /** A send that waits for room reports no progress, so the timer has to notice that its client has given up. */
    synchronized void unblockIfCancelled() {
        if (busy && connection.hasInput()) {
            unblocked = true;
            operations.unblock();
        }
    }

    void end() {
        ending = true;
        operations.unblock();
        connection.wake();
    }

    void awaitEnd(long deadline) {
        Thread running = thread;
        if (running != null) {
            Threads.join(running, deadline);
        }
    }

    @Override
    public synchronized void report(long doneBytes, long totalBytes) {
        if (ending) {
            throw new CancelledException("Cancelled, because the application is stopping. Run the command again.");
        }
        boolean gone = connection.hasInput();
        if (!gone && System.nanoTime() - nextProgress >= 0) {
            nextProgress = System.nanoTime() + PROGRESS_NANOS;
            try {
                connection.offer(new Fields().with("done", doneBytes).with("total", totalBytes));
            } catch (IOException e) {
                gone = true;
            }
        }
        if (gone) {
            throw new CancelledException("Cancelled by the command line.");
        }
    }

    private void run() {
        try (connection) {
            try {
                while (answerNext()) {
                    // In a method of its own, so that no variable keeps a large request while the client is idle.
                }
            } catch (MalformedException e) {
                LOG.warn("A request on the control socket was refused. {}", e.getMessage());
                connection.send(Failures.encode(e));
            }
        } catch (IOException e) {
            LOG.debug("A connection to the control socket has ended: {}", e.toString());
        } finally {
            try {
                operations.close();
            } finally {
                onEnd.accept(this);
            }
        }
    }

    /** Returns false once no further request will be taken. */
    private boolean answerNext() throws IOException {
        Fields request = ending ? null : connection.receive(operations.largestRequest(), operations.idleTimeout());
        // One that crossed its operation's reply has nothing left to cancel.
        if (request != null && !request.text(Fields.OPERATION).equals(CANCEL)) {
            connection.send(answer(request));
        }
        return request != null;
    }

    private Fields answer(Fields request) {
        nextProgress = System.nanoTime();
        setBusy(true);
        try {
            return new Fields().with("result", operations.run(request, this));
        } catch (MalformedException e) {
            throw e;
        } catch (CancelledException e) {
            LOG.info("The command line's '{}' did not finish. {}", request.text(Fields.OPERATION), e.getMessage());
            return Failures.encode(e).with(CANCEL, true);
        } catch (StreamFullException | DiskFullException | StreamLockedException e) {
            boolean gaveUp =
                    request.text(Fields.OPERATION).equals("send") && wasUnblocked() && !DiskErrors.mayBeStored(e);
            return Failures.encode(e).with(CANCEL, gaveUp ? true : null);
        } catch (StreamLogException | IllegalArgumentException | IllegalStateException e) {
            return Failures.encode(e);
        } catch (RuntimeException | Error e) {
            LOG.warn("A request of the command line failed.", e);
            return Failures.encode(new InDoubtException("The application failed with " + e + "; see its log.", null));
        } finally {
            setBusy(false);
        }
    }

    private synchronized boolean wasUnblocked() {
        return unblocked;
    }

    private synchronized void setBusy(boolean value) {
        busy = value;
    }

    /** Not a {@link StreamLogException}, which an operation could take for a failure of its stream. */
    private static final class CancelledException extends RuntimeException {
        private static final long serialVersionUID = 1L;

        CancelledException(String message) {
            super(message);
        }
    }
}
