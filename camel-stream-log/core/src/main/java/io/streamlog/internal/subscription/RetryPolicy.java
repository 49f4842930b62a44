package io.streamlog.internal.subscription;

import io.streamlog.OnError;
import io.streamlog.StoredMessage;
import io.streamlog.StreamLogException;
import io.streamlog.SubscriptionOptions;
import io.streamlog.Units;
import io.streamlog.internal.text.Durations;
import io.streamlog.internal.text.Text;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides what becomes of a delivery that failed. It logs only the failure's type, whose text may quote a body. */
final class RetryPolicy {
    private static final Logger LOG = LoggerFactory.getLogger(RetryPolicy.class);

    private final SubscriptionOptions options;
    private final String who;
    private final int maxAttempts;
    private long skipped;

    RetryPolicy(SubscriptionOptions options, String who) {
        this.options = options;
        this.who = who;
        // With unlimited attempts, skip and stop would never happen.
        boolean once = options.maxAttempts() == Integer.MAX_VALUE && options.onError() != OnError.RETRY;
        this.maxAttempts = once ? 1 : options.maxAttempts();
    }

    long skipped() {
        return skipped;
    }

    /** Retries, splits, skips or puts aside the batch, or returns the failure that stops the subscription. */
    @Nullable
    StreamLogException apply(Fetcher fetcher, InFlightBatch batch, List<StoredMessage> delivered, Throwable cause) {
        InFlightTracker tracker = fetcher.tracker();
        long first = delivered.get(0).offset();
        // The originals of retried messages may lie anywhere.
        String offsets = fetcher.stream().isInternal() && delivered.size() > 1
                ? "offset " + first + " and " + Text.count(delivered.size() - 1, "other")
                : Text.offsets(first, delivered.get(delivered.size() - 1).offset() + 1);
        String failed =
                (fetcher.stream().isInternal() ? who : fetcher.partition().who()) + " failed at " + offsets + " with "
                        + FailureText.typesOf(cause);
        boolean putsAside = options.deadLetter().isPresent();
        if (putsAside && delivered.size() > 1) {
            // At once and at no message's expense. Only one that fails alone is retried, which also paces an outage.
            if (!batch.isSplit()) {
                LOG.warn("{}, and splits the batch to find the messages that fail alone.", failed);
            }
            batch.split(batch.partMiddle);
            tracker.scheduleRetry(batch, 0);
            return null;
        }
        tracker.countFailure(batch);
        if (putsAside && (fetcher.stream().stage() > 0 || batch.attempts() >= maxAttempts)) {
            fetcher.putAside(batch, cause);
            return null;
        }
        if (batch.failures < maxAttempts) {
            long delay = delayNanos(batch.failures);
            LOG.warn(
                    "{} (attempt {}), and tries again in {}.",
                    failed,
                    batch.attempts(),
                    Units.formatDuration(Duration.ofNanos(delay)));
            tracker.scheduleRetry(batch, fetcher.nowNanos() + delay);
            return null;
        }
        if (options.onError() == OnError.SKIP) {
            LOG.warn("{}, and skips it (on-error=skip).", failed);
            skipped += delivered.size();
            tracker.complete(batch);
            return null;
        }
        tracker.endDelivery(batch);
        String rule = options.onError() == OnError.STOP ? "on-error=stop" : "max-attempts=" + batch.failures;
        return new StreamLogException(
                failed + ", and has stopped (" + rule + "). Its position holds: fix the cause and start it again,"
                        + " or seek past the message.",
                cause);
    }

    /** Returns the delay after this many failures in a row. */
    long delayNanos(int failures) {
        long first = Durations.toNanos(options.retryDelay());
        long longest = Math.max(first, Durations.toNanos(options.maxRetryDelay()));
        int doublings = Math.min(failures - 1, Long.numberOfLeadingZeros(first) - 2);
        return Math.min(longest, first << doublings);
    }
}
