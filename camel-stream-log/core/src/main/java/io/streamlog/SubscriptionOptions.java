package io.streamlog;

import io.streamlog.internal.text.Durations;
import io.streamlog.internal.text.InternalNames;
import io.streamlog.internal.text.Names;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * How a {@link Subscription} delivers. Immutable. Every {@code with} method throws {@link IllegalArgumentException} for a
 * value out of range.
 */
public final class SubscriptionOptions {
    private final ReadOptions read;
    private final Values values;

    private SubscriptionOptions(ReadOptions read, Values values) {
        this.read = read;
        this.values = values;
    }

    /** Delivers what {@code read} selects, one message at a time, retrying without end and storing no position. */
    public static SubscriptionOptions of(ReadOptions read) {
        return new SubscriptionOptions(read, new Values());
    }

    /** Delivers to a named consumer, from its stored position or else from the oldest message. */
    public static SubscriptionOptions named(String consumerName) {
        return of(ReadOptions.from(Position.first())).withConsumerName(consumerName);
    }

    /** Stores the position under this name. A stored position wins over the start. */
    public SubscriptionOptions withConsumerName(String consumerName) {
        Names.check("consumer", consumerName);
        return change(copy -> copy.consumerName = consumerName);
    }

    /** Sets what {@link Delivery#nack} leads to. */
    public SubscriptionOptions withOnError(OnError onError) {
        return change(copy -> copy.onError = onError);
    }

    /** Sets the first delay before a retry; 1 second by default. It doubles with each attempt. */
    public SubscriptionOptions withRetryDelay(Duration retryDelay) {
        requirePositive("retry-delay", Durations.toMillis(retryDelay));
        return change(copy -> copy.retryDelay = retryDelay);
    }

    /** Sets the delay at which doubling ends; 30 seconds by default. */
    public SubscriptionOptions withMaxRetryDelay(Duration maxRetryDelay) {
        requirePositive("max-retry-delay", Durations.toMillis(maxRetryDelay));
        return change(copy -> copy.maxRetryDelay = maxRetryDelay);
    }

    /**
     * Sets how often a delivery is tried. It is then skipped under {@link OnError#SKIP}, and otherwise fails the
     * subscription. Without this, {@link OnError#RETRY} tries without end, and the others once. With {@link
     * #withDeadLetter} the message is put aside instead, by default after 3 attempts, or 1 with {@link #withRetryLater}.
     */
    public SubscriptionOptions withMaxAttempts(int maxAttempts) {
        requirePositive("max-attempts", maxAttempts);
        return change(copy -> copy.maxAttempts = maxAttempts);
    }

    /** Sets how many messages may be unacknowledged at once; 1 by default. One batch always may. */
    public SubscriptionOptions withMaxInFlight(int maxInFlight) {
        requirePositive("max-in-flight", maxInFlight);
        return change(copy -> copy.maxInFlight = maxInFlight);
    }

    /**
     * Stops reading while unacknowledged messages take about this much heap, which for small messages is far more than
     * their stored size. By default a sixteenth of the heap, and at most 64 MiB.
     */
    public SubscriptionOptions withMaxInFlightBytes(long maxInFlightBytes) {
        requirePositive("max-in-flight-bytes", maxInFlightBytes);
        return change(copy -> copy.maxInFlightBytes = maxInFlightBytes);
    }

    /**
     * Holds a message back until earlier ones with its key are acknowledged, and lets other keys pass a retry.
     * Otherwise nothing new is handed out while a retry is waiting.
     */
    public SubscriptionOptions withOrderedByKey(boolean orderedByKey) {
        return change(copy -> copy.orderedByKey = orderedByKey);
    }

    /**
     * Sets whether a delivery that awaits its ack counts as a gap once retention deletes it, as it does by default, so
     * that a lost ack cannot hold the subscription for ever.
     */
    public SubscriptionOptions withAbandonsDeleted(boolean abandonsDeleted) {
        return change(copy -> copy.abandonsDeleted = abandonsDeleted);
    }

    /** Delivers up to this many messages together. */
    public SubscriptionOptions withBatchSize(int batchSize) {
        requirePositive("batch-size", batchSize);
        return change(copy -> copy.batchSize = batchSize);
    }

    /** Sets how long a batch waits to fill, from its first message; 100 ms by default. */
    public SubscriptionOptions withBatchTimeout(Duration batchTimeout) {
        requirePositive("batch-timeout", Durations.toMillis(batchTimeout));
        return change(copy -> copy.batchTimeout = batchTimeout);
    }

    /**
     * After its last attempt, appends a message to this stream with the {@link DeadLetterHeaders}, and goes on. A failed
     * batch is narrowed down to the messages that fail alone. With a consumer name, an attempt that ended in a crash
     * counts too.
     */
    public SubscriptionOptions withDeadLetter(String stream) {
        Names.check("dead letter stream", stream);
        if (InternalNames.isInternal(stream)) {
            throw Units.invalid("dead-letter", stream, "That name is reserved for waiting messages. Choose another.");
        }
        return change(copy -> copy.deadLetter = stream);
    }

    /**
     * After its attempts in place, stores a message aside and delivers it once more after each of these delays, by the
     * store's clock, while later messages flow. Needs a consumer name and {@link #withDeadLetter}.
     */
    public SubscriptionOptions withRetryLater(List<Duration> delays) {
        List<Duration> checked = List.copyOf(delays);
        checked.forEach(delay -> requirePositive("retry-later", Durations.toMillis(delay)));
        return change(copy -> copy.retryLater = checked);
    }

    /** Delivers no message before it is this old by the store's clock. Zero, the default, delays nothing. */
    public SubscriptionOptions withDeliveryDelay(Duration delay) {
        if (!delay.isZero()) {
            requirePositive("delivery-delay", Durations.toMillis(delay));
        }
        return change(copy -> copy.deliveryDelay = delay);
    }

    /**
     * Sets whether a dead letter holds the texts of its exceptions, as it does by default, or only their classes and stack
     * frames. A text may quote a body that is stored encrypted.
     */
    public SubscriptionOptions withFailureTexts(boolean failureTexts) {
        return change(copy -> copy.failureTexts = failureTexts);
    }

    /** Returns which messages are read. */
    public ReadOptions read() {
        return read;
    }

    /** Returns the name under which the position is stored; empty if it is not. */
    public Optional<String> consumerName() {
        return Optional.ofNullable(values.consumerName);
    }

    /** See {@link #withOnError}. */
    public OnError onError() {
        return values.onError;
    }

    /** See {@link #withRetryDelay}. */
    public Duration retryDelay() {
        return values.retryDelay;
    }

    /** See {@link #withMaxRetryDelay}. */
    public Duration maxRetryDelay() {
        return values.maxRetryDelay;
    }

    /** See {@link #withMaxAttempts}. */
    public int maxAttempts() {
        if (values.maxAttempts == Integer.MAX_VALUE && values.deadLetter != null) {
            return values.retryLater.isEmpty() ? 3 : 1;
        }
        return values.maxAttempts;
    }

    /** See {@link #withMaxInFlight}. */
    public int maxInFlight() {
        return values.maxInFlight;
    }

    /** See {@link #withMaxInFlightBytes}. */
    public long maxInFlightBytes() {
        return values.maxInFlightBytes;
    }

    /** See {@link #withOrderedByKey}. */
    public boolean orderedByKey() {
        return values.orderedByKey;
    }

    /** See {@link #withAbandonsDeleted}. */
    public boolean abandonsDeleted() {
        return values.abandonsDeleted;
    }

    /** See {@link #withBatchSize}. */
    public int batchSize() {
        return values.batchSize;
    }

    /** See {@link #withBatchTimeout}. */
    public Duration batchTimeout() {
        return values.batchTimeout;
    }

    /** See {@link #withDeadLetter}. */
    public Optional<String> deadLetter() {
        return Optional.ofNullable(values.deadLetter);
    }

    /** See {@link #withRetryLater}. */
    public List<Duration> retryLater() {
        return values.retryLater;
    }

    /** See {@link #withDeliveryDelay}. */
    public Duration deliveryDelay() {
        return values.deliveryDelay;
    }

    /** See {@link #withFailureTexts}. */
    public boolean failureTexts() {
        return values.failureTexts;
    }

    private SubscriptionOptions change(Consumer<Values> change) {
        Values copy = values.copy();
        change.accept(copy);
        return new SubscriptionOptions(read, copy);
    }

    private static void requirePositive(String option, long value) {
        if (value <= 0) {
            throw Units.invalid(option, Long.toString(value), "Use a positive value.");
        }
    }

    private static final class Values {
        @Nullable
        String consumerName;

        OnError onError = OnError.RETRY;
        Duration retryDelay = Duration.ofSeconds(1);
        Duration maxRetryDelay = Duration.ofSeconds(30);
        int maxAttempts = Integer.MAX_VALUE;
        int maxInFlight = 1;
        long maxInFlightBytes = Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 16);
        boolean orderedByKey;
        boolean abandonsDeleted = true;
        int batchSize = 1;
        Duration batchTimeout = Duration.ofMillis(100);

        @Nullable
        String deadLetter;

        List<Duration> retryLater = List.of();
        Duration deliveryDelay = Duration.ZERO;
        boolean failureTexts = true;

        Values copy() {
            Values copy = new Values();
            copy.consumerName = consumerName;
            copy.onError = onError;
            copy.retryDelay = retryDelay;
            copy.maxRetryDelay = maxRetryDelay;
            copy.maxAttempts = maxAttempts;
            copy.maxInFlight = maxInFlight;
            copy.maxInFlightBytes = maxInFlightBytes;
            copy.orderedByKey = orderedByKey;
            copy.abandonsDeleted = abandonsDeleted;
            copy.batchSize = batchSize;
            copy.batchTimeout = batchTimeout;
            copy.deadLetter = deadLetter;
            copy.retryLater = retryLater;
            copy.deliveryDelay = deliveryDelay;
            copy.failureTexts = failureTexts;
            return copy;
        }
    }
}
