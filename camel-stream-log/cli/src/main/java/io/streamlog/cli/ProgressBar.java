package io.streamlog.cli;

import io.streamlog.Progress;
import io.streamlog.Units;
import java.time.Duration;

/** Shows how far an operation is, on a terminal, and is where it notices Ctrl-C. */
final class ProgressBar implements Progress {
    private static final long REDRAW_NANOS = Duration.ofMillis(200).toNanos();
    private static final int LONGEST_ACTIVITY = 28;

    private final String activity;
    private final Console console;
    private final Cancellation cancellation;
    private long drawnAt = System.nanoTime() - REDRAW_NANOS;

    ProgressBar(String activity, Console console, Cancellation cancellation) {
        this.activity = Words.abbreviate(activity, LONGEST_ACTIVITY);
        this.console = console;
        this.cancellation = cancellation;
    }

    /** A total of 0 means that it is unknown, as for a pipe. */
    @Override
    public void report(long doneBytes, long totalBytes) {
        cancellation.check();
        if (!console.terminals().err() || System.nanoTime() - drawnAt < REDRAW_NANOS) {
            return;
        }
        drawnAt = System.nanoTime();
        String done = Units.formatSize(doneBytes);
        console.status(
                totalBytes <= 0
                        ? activity + " " + done
                        : activity + " " + Words.bar(doneBytes, totalBytes, 20) + " "
                                + Words.percent(doneBytes, totalBytes) + "% " + done + " of "
                                + Units.formatSize(totalBytes));
    }
}
