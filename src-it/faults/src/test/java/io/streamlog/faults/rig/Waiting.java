package io.streamlog.faults.rig;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Waits for conditions, patiently enough for a loaded machine. */
public final class Waiting {
    public static final Duration PATIENCE = Duration.ofSeconds(90);

    private Waiting() {}

    public static ConditionFactory eventually() {
        return eventually(null);
    }

    /** As {@link #eventually()}, naming what a timeout was waiting for. */
    public static ConditionFactory eventually(String what) {
        return Awaitility.await(what)
                .atMost(PATIENCE)
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20))
                .dontCatchUncaughtExceptions();
    }
}
