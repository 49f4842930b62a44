package io.streamlog.internal.subscription;

import io.streamlog.internal.text.Text;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A failure as a dead letter records it. Each exception gets a share of the space, so that the root cause is never cut off;
 * together they stay within what an envelope may add to a message.
 *
 * @param summary a line for each exception
 * @param trace the same with stack frames
 */
record FailureText(String summary, String trace) {
    private static final String CRASH = "The process ended while it was handling this message.";
    private static final int MAX_CAUSES = 12;
    private static final int MAX_CAUSES_FOLLOWED = 10_000;
    private static final int MAX_FRAMES = 60;
    private static final int SUMMARY_LINE_CHARS = 2000;
    private static final int TRACE_LINE_CHARS = 200;

    /** Describes a failure, or a crash if it is null. */
    static FailureText of(@Nullable Throwable failure, boolean withTexts) {
        if (failure == null) {
            return new FailureText(CRASH, CRASH);
        }
        List<Throwable> chain = chainOf(failure);
        StringJoiner summary = new StringJoiner("\n");
        StringJoiner trace = new StringJoiner("\nCaused by: ");
        for (Throwable cause : chain) {
            String text = withTexts ? orNull(cause::getMessage) : null;
            String line = Text.clip(cause.getClass().getName() + (text == null ? "" : ": " + text), SUMMARY_LINE_CHARS)
                    .replaceAll("\\R", " ");
            summary.add(line);
            trace.add(Text.clip(line, TRACE_LINE_CHARS) + framesOf(cause, MAX_FRAMES / chain.size()));
        }
        return new FailureText(summary.toString(), trace.toString());
    }

    /** Names a failure and its root cause for the log. Only types, since a text may quote a body. */
    static String typesOf(Throwable failure) {
        List<Throwable> chain = chainOf(failure);
        String root = chain.get(chain.size() - 1).getClass().getName();
        return failure.getClass().getName() + (chain.size() == 1 ? "" : " (caused by " + root + ")");
    }

    /** Leaves out the middle of a long chain. */
    private static List<Throwable> chainOf(Throwable failure) {
        Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        List<Throwable> chain = new ArrayList<>();
        for (Throwable cause = failure;
                cause != null && seen.size() < MAX_CAUSES_FOLLOWED && seen.add(cause);
                cause = orNull(cause::getCause)) {
            if (chain.size() == MAX_CAUSES) {
                chain.remove(MAX_CAUSES / 2);
            }
            chain.add(cause);
        }
        return chain;
    }

    private static String framesOf(Throwable cause, int most) {
        StackTraceElement[] frames = orNull(cause::getStackTrace);
        int count = frames == null ? 0 : frames.length;
        StringBuilder lines = new StringBuilder();
        for (int i = 0; frames != null && i < Math.min(most, count); i++) {
            lines.append("\n\tat ").append(Text.clip(String.valueOf(frames[i]), TRACE_LINE_CHARS));
        }
        return count > most ? lines + "\n\t... " + (count - most) + " more" : lines.toString();
    }

    /** An application's exception can override these methods, and one that always throws must not hold the position. */
    private static <T> @Nullable T orNull(Supplier<@Nullable T> getter) {
        try {
            return getter.get();
        } catch (Throwable broken) {
            return null;
        }
    }
}
