package io.streamlog;

import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.regex.Pattern;

/** A place in a stream, where reading starts or before which it stops. Immutable. */
public sealed interface Position {

    /** The oldest message kept. */
    static Position first() {
        return new First();
    }

    /** The newest message. */
    static Position last() {
        return new FromEnd(1);
    }

    /** The first of the newest {@code count} messages, or the oldest if there are fewer. */
    static Position last(long count) {
        return new FromEnd(count);
    }

    /** The end of the stream: the message that will be appended next. */
    static Position end() {
        return new FromEnd(0);
    }

    /** The message at an offset. One not yet written is waited for. */
    static Position offset(long offset) {
        return new Offset(offset);
    }

    /** The first message at or after a time. */
    static Position timestamp(Instant time) {
        return new Timestamp(time);
    }

    /** The first message at or after the time that lies {@code duration} before now. */
    static Position ago(Duration duration) {
        return new Ago(duration);
    }

    /**
     * Parses the words first, last, next and end, an offset, {@code -N}, a timestamp or a duration.
     *
     * @param option the name of the option, for the error
     * @throws IllegalArgumentException naming the option, the value and the accepted forms
     */
    static Position parse(String option, String text) {
        String value = text.strip();
        try {
            return switch (value.toLowerCase(Locale.ROOT)) {
                case "first" -> first();
                case "last" -> last();
                case "next", "end" -> end();
                default -> parseOffsetOrTime(option, value);
            };
        } catch (IllegalArgumentException e) {
            throw Units.invalid(
                    option,
                    text,
                    "Use first, last, next (or end), an offset such as 1200, -N for the last N, a timestamp such as"
                            + " 2026-01-31T08:00:00Z, or a duration such as 2h.");
        }
    }

    private static Position parseOffsetOrTime(String option, String value) {
        if (Pattern.matches("-?[0-9][0-9_]*", value)) {
            long number = Long.parseLong(value.replace("_", ""));
            return value.startsWith("-") ? last(-number) : offset(number);
        }
        return Pattern.matches("(?s)[0-9]{4}-.*", value)
                ? timestamp(Units.parseTimestamp(option, value))
                : ago(Units.parseDuration(option, value));
    }

    /** See {@link #first()}. */
    record First() implements Position {
        @Override
        public String toString() {
            return "first";
        }
    }

    /**
     * See {@link #last(long)} and {@link #end()}.
     *
     * @param count how many messages before the end
     */
    record FromEnd(long count) implements Position {
        /** Refuses a negative count. */
        public FromEnd {
            if (count < 0) {
                throw Units.invalid("count", Long.toString(count), "Use 0 or more.");
            }
        }

        @Override
        public String toString() {
            return count == 0 ? "end" : "-" + count;
        }
    }

    /**
     * See {@link #offset(long)}.
     *
     * @param value the offset
     */
    record Offset(long value) implements Position {
        /** Refuses a negative offset. */
        public Offset {
            if (value < 0) {
                throw Units.invalid("offset", Long.toString(value), "Use 0 or more, or Position.last(count).");
            }
        }

        @Override
        public String toString() {
            return Long.toString(value);
        }
    }

    /**
     * See {@link #timestamp(Instant)}.
     *
     * @param time the time
     */
    record Timestamp(Instant time) implements Position {
        @Override
        public String toString() {
            return time.toString();
        }
    }

    /**
     * See {@link #ago(Duration)}.
     *
     * @param duration how long ago
     */
    record Ago(Duration duration) implements Position {
        /** Refuses a negative duration. */
        public Ago {
            if (duration.isNegative()) {
                throw Units.invalid("duration", duration.toString(), "Use one that is not negative.");
            }
        }

        @Override
        public String toString() {
            return Units.formatDuration(duration) + " ago";
        }
    }
}
