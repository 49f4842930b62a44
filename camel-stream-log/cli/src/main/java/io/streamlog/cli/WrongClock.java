package io.streamlog.cli;

import io.streamlog.StreamAdmin;
import io.streamlog.StreamLogException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** The warning about a stream whose last timestamp is in the future. */
final class WrongClock {
    private static final Duration TOLERANCE = Duration.ofMinutes(1);

    private WrongClock() {}

    static void warnIfAhead(String stream, StreamAdmin admin, Clock clock, Console console) {
        Optional<Instant> last;
        try {
            last = admin.lastTimestamp(stream);
        } catch (StreamLogException damagedOrDeleted) {
            // The command's own report says so.
            return;
        }
        Instant now = clock.instant();
        last.filter(time -> time.isAfter(now.plus(TOLERANCE)))
                .ifPresent(time -> console.notice("warning: The last timestamp of " + stream + " is "
                        + Words.timeAndAge(time, now) + ", which holds up max-age and time seeks. If this clock is"
                        + " right, run 'stream-log repair " + stream + " --reset-time' with the same -d."));
    }
}
