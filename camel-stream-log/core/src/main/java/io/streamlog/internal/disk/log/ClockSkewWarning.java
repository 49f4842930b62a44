package io.streamlog.internal.disk.log;

import io.streamlog.Units;
import io.streamlog.internal.disk.state.StreamFolder;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Warns of a stream whose last timestamp lies in the future. Thread-safe. */
final class ClockSkewWarning {
    private static final Logger LOG = LoggerFactory.getLogger(ClockSkewWarning.class);

    /** Clocks are stepped by seconds all the time, which harms nothing. */
    private static final long TOLERANCE_MILLIS = 60_000;

    private final StreamFolder stream;
    private volatile boolean logged;

    ClockSkewWarning(StreamFolder stream) {
        this.stream = stream;
    }

    /** Returns what is wrong and the remedy, or null if the timestamp is not ahead. */
    @Nullable
    String describe(long lastTimestamp, long now) {
        if (lastTimestamp <= now + TOLERANCE_MILLIS) {
            return null;
        }
        return "The last timestamp of stream '" + stream.name() + "', " + Instant.ofEpochMilli(lastTimestamp) + ", is "
                + Units.formatDuration(Duration.ofMillis(lastTimestamp - now))
                + " ahead of the clock. Timestamps never fall, so new messages get it too, and max-age and seeks by"
                + " time do not work until then. If the clock is right now, run '" + stream.repairCommand()
                + " --reset-time', or the resetTime operation over JMX.";
    }

    /** Logs the warning once each time that it arises. */
    void check(long lastTimestamp, long now) {
        boolean ahead = lastTimestamp > now + TOLERANCE_MILLIS;
        if (ahead && !logged) {
            LOG.warn("{}", describe(lastTimestamp, now));
        }
        logged = ahead;
    }
}
