package io.streamlog.benchmarks.peers;

import io.streamlog.benchmarks.load.Payload;
import java.util.List;
import java.util.Optional;
import org.apache.camel.CamelContext;
import org.apache.camel.Message;

/** All that differs between the peers that run through Camel. */
interface Transport {
    /** What the logs keep. A fast sender's files are deleted before they reach the disk unless this is raised. */
    long RETAINED_BYTES = Long.getLong("benchmark.retainedMiB", 512) << 20;

    /** Adds its component to a context that has not started. */
    default void configure(CamelContext camel) throws Exception {}

    String sendUri();

    /** Returns how many of a sender's messages may await their acknowledgement. */
    default int window() {
        return 1;
    }

    /** Returns how many messages may be sent before they have to be received. */
    default long capacity(int bodyBytes) {
        return Long.MAX_VALUE;
    }

    /** Checks, where the peer can tell, that it took this many more messages, and returns how many to receive. */
    default long receivable(long sent, int bodyBytes) throws Exception {
        return sent;
    }

    /** Returns an endpoint that delivers the newest {@code count} messages, and those that follow. */
    String receiveUri(long count) throws Exception;

    /** As {@link #receiveUri}, with a stored position, where that is a choice. */
    default Optional<String> namedReceiveUri(long count) {
        return Optional.empty();
    }

    /** Returns an endpoint that stores each element of a list as a message. */
    default String batchSendUri() {
        throw new UnsupportedOperationException("This peer takes no batches");
    }

    /** Returns how many batches may await their acknowledgement. */
    default int batchWindow() {
        return 1;
    }

    /** Returns the list that is sent for a batch's bodies. */
    default List<?> listOf(List<byte[]> bodies, CamelContext camel) {
        return bodies;
    }

    /** As {@link #receiveUri}, in lists of a batch's size. */
    default String batchReceiveUri(long count) throws Exception {
        throw new UnsupportedOperationException("This peer gives no batches");
    }

    /** Returns whether a send whose id was sent before stores nothing. */
    default boolean deduplicates() {
        return false;
    }

    default long sequenceOf(Message message) {
        return (Long) message.getHeader(Payload.SEQUENCE);
    }

    /** Runs after the context has stopped. */
    default void stop() throws Exception {}

    /** Checks that a log's offsets moved by what was sent, and returns how much of that retention is sure to keep. */
    static long newestOfLog(long sent, long appended, int bodyBytes) {
        if (appended != sent) {
            throw new IllegalStateException(sent + " sends were acknowledged, and the log grew by " + appended);
        }
        return Math.min(Math.min(sent, 500_000), RETAINED_BYTES * 3 / 4 / (bodyBytes + 128));
    }
}
