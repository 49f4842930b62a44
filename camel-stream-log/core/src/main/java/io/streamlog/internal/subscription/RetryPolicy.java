package io.streamlog.internal.subscription;

import io.streamlog.OnError;
import io.streamlog.StreamLogException;
import io.streamlog.SubscriptionOptions;
import io.streamlog.Units;
import io.streamlog.internal.text.Durations;
import io.streamlog.internal.text.Text;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides what becomes of a delivery that failed. It logs only the failure's type, whose text may quote a body. */
final class RetryPolicy {
    private static final Logger LOG = LoggerFactory.getLogger(RetryPolicy.class);

    private final SubscriptionOptions options;
    private final String who;
    private long skipped;

    RetryPolicy(SubscriptionOptions options, String who) {
        this.options = options;
        this.who = who;
    }

    long skipped() {
        return skipped;
    }

    /** Retries or skips the unit, or returns the failure that stops the subscription. */
    @Nullable
    StreamLogException apply(Fetcher feed, InFlightBatch unit, Throwable cause) {
        InFlightTracker window = feed.window();
        window.countFailure(unit);
        String failed = who + " failed at " + Text.offsets(unit.firstOffset, unit.nextOffset) + " with "
                + cause.getClass().getName();
        if (options.onError() == OnError.SKIP) {
            LOG.warn("{}, and skips it (on-error=skip).", failed);
            skipped += unit.count;
            window.finish(unit);
            return null;
        }
        if (options.onError() == OnError.STOP || unit.failures >= options.maxAttempts()) {
            window.recall(unit);
            String rule = options.onError() == OnError.STOP ? "on-error=stop" : "max-attempts=" + unit.failures;
            return new StreamLogException(
                    failed + ", and has stopped (" + rule + "). Its position holds: fix the cause and start it again,"
                            + " or seek past the message.",
                    cause);
        }
        long delay = delayNanos(unit.failures);
        LOG.warn(
                "{} (attempt {}), and tries again in {}.",
                failed,
                unit.failures,
                Units.formatDuration(Duration.ofNanos(delay)));
        window.putBack(unit, feed.nowNanos() + delay);
        return null;
    }

    private long delayNanos(int failures) {
        long first = Durations.toNanos(options.retryDelay());
        long longest = Math.max(first, Durations.toNanos(options.maxRetryDelay()));
        int doublings = Math.min(failures - 1, Long.numberOfLeadingZeros(first) - 2);
        return Math.min(longest, first << doublings);
    }
}
