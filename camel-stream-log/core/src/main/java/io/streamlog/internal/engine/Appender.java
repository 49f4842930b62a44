package io.streamlog.internal.engine;

import io.streamlog.Message;
import io.streamlog.SendResult;
import io.streamlog.StreamLogException;
import io.streamlog.StreamSettings;
import io.streamlog.WriterMetrics;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The write side of a {@link Log}. It never waits for room or for an administrative operation: it returns the reason as a
 * <em>refusal</em>, and the caller decides whether to try again. Thread-safe.
 */
public interface Appender {
    /** Makes this process the stream's writer until {@link #close}, creating the stream if need be. */
    void open();

    /** Returns whether {@link #open} has succeeded, so that this process writes the stream again after it is deleted. */
    default boolean isOpened() {
        return false;
    }

    /** Announces a short use, in place of {@link #open}. The first append or flush makes this process the writer. */
    default void retain(Object user) {}

    /** Ends a short use. After the last, another process may write, unless {@link #open} was called. Can be repeated. */
    default void release(Object user) {}

    /** Starts appending messages, which adds their results to a list. If one is invalid, none is stored. */
    Append newAppend(List<Message> messages, List<SendResult> results);

    /** Starts appending messages of which all are stored or none. See {@link io.streamlog.StreamWriter#sendBatch}. */
    Append newBatch(List<Message> messages, @Nullable String dedupId, List<SendResult> results);

    /**
     * Starts sending a message to a remote stream, after those that this thread has sent before.
     *
     * @return what waits for the result on any thread, or fails as {@link Append#attempt} does; or null if the send could not
     *     start at once, and nothing was sent
     */
    default @Nullable Supplier<SendResult> startSend(Message message) {
        return null;
    }

    /** Makes everything appended so far durable, or returns a refusal as {@link Append#attempt} does. */
    @Nullable
    StreamLogException tryFlush();

    /** Returns the latest failure that lost acknowledged messages. A new loss is a new object. */
    @Nullable
    StreamLogException lastLoss();

    /** Returns the settings in force, without any I/O. */
    StreamSettings settings();

    /** Returns the configurations of all stores that share this stream's writer. */
    List<ConfigOverrides> sharedConfigs();

    /** Applies the log's configuration if it has changed. A failure shows in the metrics. */
    void reconfigure();

    /** Applies the log's configuration, and deletes what is due. A failure shows in the metrics. */
    void applyRetention();

    WriterStats stats();

    /** Returns the metrics, without any I/O. */
    WriterMetrics metrics();

    /** Returns a condition that needs an operator although appends work, or null. */
    @Nullable
    String warning();

    /** Flushes and stops writing. If this throws, calling it again finishes the job. */
    void close();

    /** An append that can be attempted again after a refusal. Not thread-safe. */
    interface Append {
        /**
         * Appends the messages that have no result yet.
         *
         * @return null once all are as durable as {@code sync} demands; or else the refusal, after which the remaining
         *     messages are certainly not stored: a {@link io.streamlog.StreamFullException}, a {@link
         *     io.streamlog.DiskFullException}, a {@link io.streamlog.BrokerUnavailableException}, or a {@link
         *     io.streamlog.StreamLockedException} during a repair or move
         * @throws StreamLogException if the messages may or may not be stored
         */
        @Nullable
        StreamLogException attempt();
    }
}
