package io.streamlog.internal.text;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations as users spell them, to the millisecond. */
public final class Durations {
    private static final long SECOND = 1000;
    private static final long MINUTE = 60 * SECOND;
    private static final long HOUR = 60 * MINUTE;
    private static final long DAY = 24 * HOUR;

    private static final Pattern TERM = Pattern.compile("\\s*(" + Sizes.NUMBER + ")\\s*([A-Za-z]+)");
    private static final Pattern ISO = Pattern.compile("P((?:[0-9.]++[YMWD]){0,4})(?:T((?:[0-9.]++[HMS]){1,3}))?");

    private record Unit(long millis, String symbol, String word) {}

    private static final List<Unit> UNITS = List.of(
            new Unit(DAY, "D", "day"),
            new Unit(HOUR, "h", "hour"),
            new Unit(MINUTE, "m", "minute"),
            new Unit(SECOND, "s", "second"),
            new Unit(1, "ms", "millisecond"));

    private Durations() {}

    /** Returns the duration, or empty unless it is well spelt, at least a millisecond and within range. */
    public static Optional<Duration> parse(String text) {
        String terms = withoutIsoMarks(text.strip());
        Matcher term = TERM.matcher(terms);
        BigDecimal millis = BigDecimal.ZERO;
        for (int at = 0; at < terms.length(); at = term.end()) {
            long unit = term.region(at, terms.length()).lookingAt() ? millisOf(term.group(2)) : 0;
            if (unit == 0) {
                return Optional.empty();
            }
            millis = millis.add(Sizes.scale(term.group(1), unit));
        }
        return Sizes.positiveLong(millis).stream().mapToObj(Duration::ofMillis).findAny();
    }

    /** Returns the shortest exact spelling with one unit. */
    public static String spell(Duration duration) {
        long millis = toMillis(duration);
        Unit unit = UNITS.stream()
                .filter(each -> millis % each.millis() == 0)
                .findFirst()
                .orElseThrow();
        return millis / unit.millis() + unit.symbol();
    }

    public static String format(Duration duration) {
        long rest = Math.max(0, toMillis(duration));
        List<String> parts = new ArrayList<>();
        int unitsSeen = 0;
        for (Unit unit : UNITS) {
            if (rest >= unit.millis()) {
                parts.add(Text.count(rest / unit.millis(), unit.word()));
                rest %= unit.millis();
            }
            if (!parts.isEmpty() && ++unitsSeen == 2) {
                break;
            }
        }
        return parts.isEmpty() ? "0 seconds" : String.join(" ", parts);
    }

    /** Returns nanoseconds, capped so that adding them to {@link System#nanoTime()} still compares correctly. */
    public static long toNanos(Duration duration) {
        if (duration.isNegative()) {
            return 0;
        }
        return duration.toSeconds() >= Integer.MAX_VALUE ? Long.MAX_VALUE / 4 : duration.toNanos();
    }

    /** Returns milliseconds, capped at the range of a {@code long}. */
    public static long toMillis(Duration duration) {
        if (duration.toSeconds() <= Long.MIN_VALUE / 1000) {
            return Long.MIN_VALUE;
        }
        return duration.toSeconds() >= Long.MAX_VALUE / 1000 ? Long.MAX_VALUE : duration.toMillis();
    }

    /** Turns {@code P1MT5M} into {@code 1M5m}: ISO-8601 tells months from minutes by the T, not by case. */
    private static String withoutIsoMarks(String text) {
        Matcher iso = ISO.matcher(text.toUpperCase(Locale.ROOT));
        if (!iso.matches()) {
            return text;
        }
        return iso.group(1) + (iso.group(2) == null ? "" : iso.group(2).toLowerCase(Locale.ROOT));
    }

    private static long millisOf(String unit) {
        return switch (unit.equals("M") ? "month" : unit.toLowerCase(Locale.ROOT)) {
            case "y", "year", "years" -> 365 * DAY;
            case "month", "months" -> 30 * DAY;
            case "w", "week", "weeks" -> 7 * DAY;
            case "d", "day", "days" -> DAY;
            case "h", "hr", "hrs", "hour", "hours" -> HOUR;
            case "m", "min", "mins", "minute", "minutes" -> MINUTE;
            case "s", "sec", "secs", "second", "seconds" -> SECOND;
            case "ms", "millis", "millisecond", "milliseconds" -> 1;
            default -> 0;
        };
    }
}
