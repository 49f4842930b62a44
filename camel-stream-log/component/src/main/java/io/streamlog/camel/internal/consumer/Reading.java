package io.streamlog.camel.internal.consumer;

import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.Subscription;
import io.streamlog.camel.internal.streams.Claim;
import io.streamlog.camel.internal.streams.ConsumerView;
import io.streamlog.camel.internal.streams.OpenStream;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A subscription with its claim on the stream, listed for monitoring while it is open or failed. Thread-safe. */
final class Reading implements ConsumerView {
    private static final Logger LOG = LoggerFactory.getLogger(Reading.class);

    private final ExchangeMapper source;
    private final @Nullable String routeId;
    private final Claim claim;
    private final Subscription subscription;
    private volatile Subscription.@Nullable Status lastStatus;

    private Reading(ExchangeMapper source, @Nullable String routeId, Claim claim, Subscription subscription) {
        this.source = source;
        this.routeId = routeId;
        this.claim = claim;
        this.subscription = subscription;
    }

    static Reading open(ExchangeMapper source, @Nullable String routeId) {
        Claim claim = source.reference().use();
        Reading reading;
        try {
            OpenStream stream = claim.open();
            reading = new Reading(
                    source, routeId, claim, stream.log().subscribe(source.plan().subscription()));
        } catch (RuntimeException e) {
            claim.close();
            throw e;
        }
        source.streams().deadLetters().expectConsumer();
        if (routeId != null) {
            forgetFailed(source, routeId);
        }
        source.streams().consumers().add(reading);
        reading.logStart();
        return reading;
    }

    /** Stops listing the earlier consumer of a route. */
    static void forgetFailed(ExchangeMapper source, String routeId) {
        source.streams().consumers().removeIf(consumer -> routeId.equals(consumer.routeId()));
    }

    Subscription subscription() {
        return subscription;
    }

    /** Frees the consumer name. A failure is kept for monitoring. */
    synchronized void close(@Nullable Throwable failure) {
        if (lastStatus != null) {
            return;
        }
        try (claim;
                subscription) {
            lastStatus = finalStatus(subscription.status(), failure);
        } finally {
            if (failure == null || routeId == null) {
                source.streams().consumers().remove(this);
            }
        }
    }

    @Override
    public String stream() {
        return source.reference().name();
    }

    @Override
    public @Nullable String consumerName() {
        return source.consumerName();
    }

    @Override
    public @Nullable String routeId() {
        return routeId;
    }

    @Override
    public Subscription.Status status() {
        return Objects.requireNonNullElseGet(lastStatus, subscription::status);
    }

    private static Subscription.Status finalStatus(Subscription.Status last, @Nullable Throwable failure) {
        Subscription.State unfailed =
                last.state() == Subscription.State.COMPLETED ? last.state() : Subscription.State.CLOSED;
        return new Subscription.Status(
                failure != null ? Subscription.State.FAILED : unfailed,
                last.position(),
                last.lag(),
                0,
                last.retries(),
                last.skipped(),
                failure);
    }

    private void logStart() {
        ReadOptions read = source.plan().subscription().read();
        if (read.start() instanceof Position.Timestamp || read.until().orElse(null) instanceof Position.Timestamp) {
            LOG.info(
                    "Reading stream '{}' from {}{} (a time without a zone is UTC).",
                    stream(),
                    read.start(),
                    read.until().map(until -> " until " + until).orElse(""));
        }
    }
}
