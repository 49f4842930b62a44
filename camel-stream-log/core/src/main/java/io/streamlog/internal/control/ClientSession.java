package io.streamlog.internal.control;

import io.streamlog.Progress;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The client's end of a connection: makes one request at a time, and passes progress and cancellation on. Not thread-safe. */
final class ClientSession implements AutoCloseable {
    private static final int LARGEST_REPLY = 16 << 20;

    private static final Duration CHECK_INTERVAL = Duration.ofMillis(100);

    /** Longer than Camel waits for a route to stop, and shorter than the command line waits after Ctrl-C. */
    private static final Duration WAIT_AFTER_CANCEL = Duration.ofSeconds(50);

    private final Connection connection;
    private final Runnable checkCancelled;

    ClientSession(Connection connection, Runnable checkCancelled) {
        this.connection = connection;
        this.checkCancelled = checkCancelled;
    }

    Fields call(Fields request, Progress progress, String inDoubt) {
        return call(request.encode(), progress, inDoubt);
    }

    /**
     * Returns the result, or throws the operation's failure. When the caller cancels by throwing, the application is told and its
     * answer awaited. The caller's exception is thrown only if the operation was in fact cancelled.
     *
     * @param inDoubt tells the user what may have happened, if no answer comes
     */
    Fields call(byte[] request, Progress progress, String inDoubt) {
        RuntimeException cancelled = null;
        long deadline = 0;
        try {
            Fields reply = send(request);
            for (; reply == null || !isFinal(reply); reply = connection.receive(LARGEST_REPLY, CHECK_INTERVAL)) {
                if (cancelled == null) {
                    cancelled = tryReport(reply, progress);
                    if (cancelled != null) {
                        deadline = System.nanoTime() + WAIT_AFTER_CANCEL.toNanos();
                        connection.offer(Fields.request(Session.CANCEL));
                    }
                } else if (System.nanoTime() - deadline > 0) {
                    throw new IOException("it does not answer");
                }
            }
            if (reply.has(Failures.FAILURE)) {
                throw cancelled != null && reply.has(Session.CANCEL) ? cancelled : Failures.decode(reply);
            }
            return reply.fields("result");
        } catch (IOException e) {
            connection.close();
            String cause = e.getMessage() == null ? "" : " (" + e.getMessage() + ")";
            throw new InDoubtException("The connection to the application was lost" + cause + ". " + inDoubt, e);
        }
    }

    /** Returns the final reply to a request that changes nothing, or null if none comes in time. */
    @Nullable
    Fields query(Fields request, Duration timeout) throws IOException {
        long deadline = System.nanoTime() + timeout.toNanos();
        Fields reply = send(request.encode());
        while (reply == null && System.nanoTime() - deadline < 0) {
            checkCancelled.run();
            reply = connection.receive(LARGEST_REPLY, CHECK_INTERVAL);
        }
        return reply;
    }

    @Override
    public void close() {
        connection.close();
    }

    /** Returns the refusal of an application that hung up without reading the request, and otherwise null. */
    private @Nullable Fields send(byte[] request) throws IOException {
        try {
            connection.send(request);
            return null;
        } catch (IOException e) {
            Fields refusal = connection.receive(LARGEST_REPLY, Duration.ZERO);
            if (refusal == null) {
                throw e;
            }
            return refusal;
        }
    }

    private static boolean isFinal(Fields reply) {
        return !reply.has("done");
    }

    private @Nullable RuntimeException tryReport(@Nullable Fields reply, Progress progress) {
        try {
            checkCancelled.run();
            if (reply != null) {
                progress.report(reply.number("done"), reply.number("total"));
            }
            return null;
        } catch (RuntimeException e) {
            return e;
        }
    }
}
