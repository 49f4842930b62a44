package io.streamlog;

import java.util.Objects;

/**
 * One named stream: appending, reading and positions. A stream not yet written reads as empty. Whatever looks at the
 * disk throws {@link DiskFailedException} while the stream's directory is offline, unless it says otherwise. Thread-safe.
 */
public interface StreamLog {

    /** Returns the stream's name. */
    String name();

    /**
     * Sets the options that {@code settings} holds, and leaves the others as they are. They apply while this process
     * writes the stream, until the store closes or a later call replaces them.
     *
     * @throws IllegalArgumentException if an open {@link Statement}, such as an endpoint's, gives one another value
     */
    default void configure(StreamSettings settings) {
        configure(settings, "StreamLog.configure").close();
    }

    /**
     * Sets options for this stream. Statements merge, over the store's defaults, and apply while this process writes
     * the stream. A value stays in force until the store closes or a later statement replaces it.
     *
     * @param origin who sets them, such as a URI, for the error that a contradiction raises
     * @return the statement; until it is closed, no other may give one of its options a different value
     * @throws IllegalArgumentException if an open statement gives an option another value; both origins are named. Also if
     *     the stream is {@linkplain StreamInfo#isInternal internal}, and the options could delete what waits in it.
     */
    Statement configure(StreamSettings settings, String origin);

    /**
     * Makes this process the stream's writer, creating the stream or recovering it from a crash as needed. The process
     * stays the writer, and applies retention, until the store closes. Further writers of one stream are cheap.
     *
     * @throws IllegalArgumentException if it is an {@linkplain StreamInfo#isInternal internal} stream
     * @throws StreamLockedException if another process writes the stream
     * @throws DiskFailedException if its directory is offline or read-only, or the stream is new and any is offline
     * @throws DiskFullException if the stream is new and there is no room for it
     */
    StreamWriter writer();

    /**
     * Opens a reader that keeps no position. The start, and an {@code until} of the end, are resolved now.
     */
    StreamReader read(ReadOptions options);

    /** Opens a reader from {@code start} that follows the stream without end. */
    default StreamReader read(Position start) {
        return read(ReadOptions.from(start));
    }

    /**
     * Starts at-least-once delivery. If another subscription, in any process, holds the consumer name, this one is a
     * standby and takes over when the name is free. While the directory is offline or too full for a new position it
     * waits likewise, registered as by {@link #registerConsumer}. Other failures of the stream are thrown by {@link
     * Subscription#poll}.
     *
     * @throws IllegalArgumentException if the consumer name differs from an existing one only by letter case, or the
     *     options cannot work together on this stream
     */
    Subscription subscribe(SubscriptionOptions options);

    /**
     * Stores where {@code start} resolves to as the consumer's position, unless it has one, so that retention knows of
     * a consumer that has not subscribed yet. After any of the failures below, the store keeps the position in memory,
     * where its own retention counts it, and stores it as soon as it can.
     *
     * @throws DiskFailedException if the stream's directory is offline or read-only
     * @throws DiskFullException if there is no room for a new position
     * @throws StreamLockedException if a suspended process holds the stream's positions
     */
    void registerConsumer(String consumerName, Position start);

    /** As {@link #registerConsumer(String, Position)}, in one partition. */
    default void registerConsumer(String consumerName, int partition, Position start) {
        Objects.checkIndex(partition, 1);
        registerConsumer(consumerName, start);
    }

    /**
     * Declares this a dead letter stream, which inherits none of the store's default limits; those given to {@link
     * #configure} apply. Subscribing with {@link SubscriptionOptions#withDeadLetter} does this too, so it is needed only
     * where retention could run before that. It lasts until the store closes, and creates nothing.
     */
    default void useForDeadLetters() {
        throw new UnsupportedOperationException(getClass().getName() + " cannot hold dead letters.");
    }

    /**
     * Returns how many of this stream's messages wait for a later retry by a consumer, or were redriven to it, and are
     * not acknowledged yet. The consumer may be stopped, or running in any process.
     */
    default long waiting(String consumerName) {
        return 0;
    }

    /**
     * Hands dead letters of this stream back, each to the consumer that failed it and to no other. They stay in this
     * stream, and no later call hands them back again. The consumer may be stopped, or running in any process. If the
     * call fails or is killed, another finishes the job; on Kafka that may hand some back a second time.
     *
     * @param selection the range and filter; the range ends at the stream's present end at the latest
     * @param dryRun whether only to count, changing nothing
     * @throws StreamLockedException if another redrive, in this process or to one of the consumers, does not end within 10
     *     seconds
     */
    default RedriveResult redrive(ReadOptions selection, boolean dryRun) {
        throw new UnsupportedOperationException(getClass().getName() + " cannot redrive.");
    }

    /** Returns the number of partitions: always 1 on disk, and on Kafka 1 until the stream exists. */
    default int partitionCount() {
        return 1;
    }

    /**
     * Returns the offset of the oldest message kept, or {@link #nextOffset()} if there is none.
     *
     * @throws IllegalStateException if the stream has several partitions
     */
    long firstOffset();

    /** As {@link #firstOffset()}, in one partition. */
    default long firstOffset(int partition) {
        Objects.checkIndex(partition, 1);
        return firstOffset();
    }

    /**
     * Returns the offset that the next message will get.
     *
     * @throws IllegalStateException if the stream has several partitions
     */
    long nextOffset();

    /** As {@link #nextOffset()}, in one partition. */
    default long nextOffset(int partition) {
        Objects.checkIndex(partition, 1);
        return nextOffset();
    }

    /** Returns what this process has done as the stream's writer; all zero if it is not. Touches no disk. */
    WriterMetrics metrics();

    /** Options set by {@link #configure(StreamSettings, String)}. */
    interface Statement extends AutoCloseable {
        /** Lets later statements replace these values. */
        @Override
        void close();
    }
}
