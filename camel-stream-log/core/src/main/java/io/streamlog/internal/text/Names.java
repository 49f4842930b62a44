package io.streamlog.internal.text;

import java.util.regex.Pattern;

/** The rule for stream and consumer names, which become the names of files and topics. */
public final class Names {
    private static final Pattern VALID = Pattern.compile("[A-Za-z0-9_-][A-Za-z0-9._-]{0,199}");
    private static final Pattern WINDOWS_DEVICE = Pattern.compile("(?i)(con|prn|aux|nul|com[1-9]|lpt[1-9])(\\..*)?");

    /** The length leaves room for the name of any internal stream. */
    private static final Pattern TOPIC_PREFIX = Pattern.compile("(?!__)[\\w.-]{0,100}");

    private Names() {}

    public static boolean isValid(String name) {
        return VALID.matcher(name).matches();
    }

    public static void check(String kind, String name) {
        if (!isValid(name)) {
            throw new IllegalArgumentException("Invalid " + kind + " name " + Text.quote(name)
                    + ". Use 1 to 200 of A-Z a-z 0-9 . _ - and do not start with a dot.");
        }
        if (Platform.WINDOWS && WINDOWS_DEVICE.matcher(name).matches()) {
            throw new IllegalArgumentException(
                    "Invalid " + kind + " name '" + name + "' on Windows, which reserves con,"
                            + " prn, aux, nul, com1 to com9 and lpt1 to lpt9 for devices, also before a dot. Use another name.");
        }
        // A consumer's file has a suffix, so its name may end in a dot.
        if (Platform.WINDOWS && kind.equals("stream") && name.endsWith(".")) {
            throw new IllegalArgumentException("Invalid stream name '" + name
                    + "' on Windows, which drops a dot from the end of a folder's name. Use another name.");
        }
    }

    public static void checkTopicPrefix(String prefix) {
        if (!TOPIC_PREFIX.matcher(prefix.strip()).matches()) {
            throw new IllegalArgumentException("Invalid topic-prefix " + Text.quote(prefix)
                    + ". Use up to 100 of A-Z a-z 0-9 . _ - and do not start with __.");
        }
    }

    /** Refuses a new name that a case-insensitive filesystem would confuse with an existing one. */
    public static void checkDistinct(String kind, String name, Iterable<String> existing) {
        for (String other : existing) {
            if (other.equalsIgnoreCase(name) && !other.equals(name)) {
                throw new IllegalArgumentException("The " + kind + " name '" + name + "' differs from the existing '"
                        + other + "' only by letter case. Use '" + other + "' or another name.");
            }
        }
    }

    public static boolean isProtected(String stream) {
        return stream.startsWith("_");
    }
}
