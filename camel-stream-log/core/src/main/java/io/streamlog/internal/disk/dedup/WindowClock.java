package io.streamlog.internal.disk.dedup;

import java.time.Clock;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * Measures the time that passes while a writer is open, by which ids expire.
 *
 * <p>The system clock can be set, so the JVM's monotonic time stands in for it. A writer reads that four times a second; a
 * long silence means that the process was suspended, and counts as a short one. Any other clock is followed forwards, since
 * a test moves it in order to let time pass, and a step back counts as nothing. Not thread-safe.
 */
final class WindowClock {
    private static final long LONGEST_SYSTEM_STEP_MILLIS = 2000;

    private final Clock clock;
    private final LongSupplier millis;
    private final long longestStep;
    private long last;

    WindowClock(Clock clock, LongSupplier nanoTime) {
        boolean isSystem = clock.getClass().equals(Clock.systemUTC().getClass());
        this.clock = clock;
        this.millis = isSystem ? () -> TimeUnit.NANOSECONDS.toMillis(nanoTime.getAsLong()) : clock::millis;
        this.longestStep = isSystem ? LONGEST_SYSTEM_STEP_MILLIS : Long.MAX_VALUE;
        this.last = millis.getAsLong();
    }

    boolean follows(Clock other) {
        return clock.equals(other);
    }

    /** Returns the milliseconds that have passed since the last call. */
    long step() {
        long now = millis.getAsLong();
        long passed = Math.max(0, Math.min(longestStep, now - last));
        last = now;
        return passed;
    }
}
