package io.streamlog.cli;

import io.streamlog.Units;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Numbers and times for people. Counts are grouped; offsets are not, so that they can be pasted into a command. */
final class Words {
    private Words() {}

    static String number(long count) {
        return String.format(Locale.ROOT, "%,d", count);
    }

    static String abbreviate(String text, int width) {
        return text.length() > width ? text.substring(0, width - 3) + "..." : text;
    }

    /** Returns an age for a column, in the units that options take: {@code 3D 4h}. */
    static String age(@Nullable Instant time, Instant now) {
        if (time == null) {
            return "-";
        }
        Duration age = time.isAfter(now) ? Duration.ZERO : Duration.between(time, now);
        if (age.toDays() > 0) {
            return age.toDays() + "D " + age.toHoursPart() + "h";
        } else if (age.toHours() > 0) {
            return age.toHours() + "h " + age.toMinutesPart() + "m";
        }
        return age.toMinutes() > 0 ? age.toMinutes() + "m" : age.toSeconds() + "s";
    }

    static String time(@Nullable Instant time) {
        return time == null ? "-" : time.truncatedTo(ChronoUnit.SECONDS).toString();
    }

    static String timeAndAge(Instant time, Instant now) {
        String distance = Units.formatDuration(Duration.between(time, now).abs().truncatedTo(ChronoUnit.SECONDS));
        return time(time) + ", " + distance + (time.isAfter(now.plusSeconds(1)) ? " ahead of this clock" : " ago");
    }

    /** Draws a share. It is empty only at nothing and full only at all, so that a small lag still shows. */
    static String bar(long part, long whole, int width) {
        int filled;
        if (part >= whole) {
            filled = width;
        } else if (part <= 0) {
            filled = 0;
        } else {
            filled = (int) Math.max(1, Math.min(width - 1, Math.round((double) part / whole * width)));
        }
        return "[" + "#".repeat(filled) + ".".repeat(width - filled) + "]";
    }

    static int percent(long part, long whole) {
        return part >= whole ? 100 : (int) (100.0 * part / whole);
    }
}
