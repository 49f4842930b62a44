package io.streamlog.internal.concurrent;

import java.util.function.BooleanSupplier;

/** Waits on monitors, which unlike the JDK's locks and conditions need no heap. */
public final class Monitors {
    private Monitors() {}

    /** Waits on a monitor that the caller holds, for as long as a condition is true. An interrupt is kept for later. */
    public static void waitWhile(Object monitor, BooleanSupplier condition) {
        boolean interrupted = Thread.interrupted();
        while (condition.getAsBoolean()) {
            try {
                monitor.wait();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
