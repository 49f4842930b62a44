package io.streamlog.internal.text;

import java.util.Locale;

/** Small pieces of wording shared by errors and log lines. */
public final class Text {
    private static final int LONGEST_QUOTE = 250;

    private Text() {}

    /** Quotes a user's value so that it can neither forge a log line nor drive a terminal. */
    public static String quote(String value) {
        StringBuilder quoted = new StringBuilder("'");
        value.codePoints().limit(LONGEST_QUOTE).forEach(point -> {
            if (Character.isISOControl(point) || Character.getType(point) == Character.FORMAT) {
                quoted.append(String.format(Locale.ROOT, "\\u%04x", point));
            } else {
                quoted.appendCodePoint(point);
            }
        });
        return quoted.append(value.codePointCount(0, value.length()) > LONGEST_QUOTE ? "...'" : "'")
                .toString();
    }

    /** Shortens a text to this many characters and an ellipsis, without splitting a surrogate pair. */
    public static String clip(String text, int chars) {
        if (text.length() <= chars) {
            return text;
        }
        return text.substring(0, Character.isHighSurrogate(text.charAt(chars - 1)) ? chars - 1 : chars) + "...";
    }

    /** Reduces a name to what its kebab-case, camelCase and constant spellings share. */
    public static String fold(String name) {
        return name.strip().replace("-", "").replace("_", "").toLowerCase(Locale.ROOT);
    }

    public static String kebab(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    public static String count(long count, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", count, noun, count == 1 ? "" : "s");
    }

    /** Names the offsets from {@code from} up to but excluding {@code until}. */
    public static String offsets(long from, long until) {
        return until - from <= 1 ? "offset " + from : "offsets " + from + " to " + (until - 1);
    }
}
