package io.streamlog.camel.internal.options;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.streamlog.internal.text.Text;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.camel.util.StringHelper;
import org.apache.camel.util.URISupport;
import org.apache.camel.util.UnsafeUriCharactersEncoder;

/** Parses a URI's query as Camel does, but keeps the plus signs that Camel turns into spaces, even from {@code %2B}. */
public final class UriQuery {
    // Each plus sign doubles a value's readings. Those beyond this many are read in the same way as the last.
    private static final int MAX_INDEPENDENT_PLUS_SIGNS = 4;

    private UriQuery() {}

    /** Returns the URI as Camel gives it to a component that does not ask for the raw one. */
    public static String normalize(String rawUri) throws URISyntaxException {
        return UnsafeUriCharactersEncoder.encode(URISupport.normalizeUri(rawUri));
    }

    /** Returns the options of a URI as it was typed. Values in {@code RAW()} are left in it. */
    public static Map<String, Object> parse(String rawUri) throws URISyntaxException {
        String normalized = normalize(rawUri);
        Map<String, Object> options = URISupport.parseParameters(new URI(normalized));
        URISupport.parseQuery(StringHelper.after(rawUri, "?", ""), true, true).forEach((name, value) -> {
            if (value instanceof String typed && hasPlus(typed) && options.get(name) instanceof String decoded) {
                if (OptionNames.isFilter(name.strip())) {
                    options.put(name, "RAW(" + filterValues(typed) + ")");
                } else if (Text.fold(name).equals("directory") && !rawUri.equals(normalized)) {
                    refuseNewDirectory(typed, decoded);
                }
            }
        });
        return options;
    }

    private static boolean hasPlus(String typed) {
        return (typed.contains("+") || typed.toUpperCase(Locale.ROOT).contains("%2B"))
                && !typed.startsWith("RAW(")
                && !typed.startsWith("RAW{");
    }

    /** A directory that already exists under the name with spaces may hold streams, and so stays in use. */
    private static void refuseNewDirectory(String typed, String decoded) {
        if (!DataDirectories.parse(decoded).paths().stream().allMatch(Files::exists)) {
            throw OptionErrors.invalid(
                    "directory", typed, "In a URI, Camel reads a plus sign as a space. Write directory=RAW(...).");
        }
    }

    /**
     * A {@code +} inside a value may be an encoded space, so both readings are accepted. At either end it is a plus sign,
     * unless the commas are encoded: that is how pollEnrich passes on a list with spaces around its commas.
     */
    private static String filterValues(String typed) {
        int margin = typed.toUpperCase(Locale.ROOT).contains("%2C") ? 0 : 1;
        Set<String> values = new LinkedHashSet<>();
        for (String listed : typed.replaceAll("%(?!\\p{XDigit}{2})", "%25").split("(?i),|%2C", -1)) {
            String value = listed.strip();
            for (int spaces = 0; spaces < (1 << MAX_INDEPENDENT_PLUS_SIGNS); spaces++) {
                char[] reading = value.toCharArray();
                for (int i = margin, seen = 0; i < reading.length - margin; i++) {
                    if (reading[i] == '+' && ((spaces >> Math.min(seen++, MAX_INDEPENDENT_PLUS_SIGNS - 1)) & 1) == 1) {
                        reading[i] = ' ';
                    }
                }
                values.add(URLDecoder.decode(new String(reading).replace("+", "%2B"), UTF_8));
            }
        }
        return String.join(",", values);
    }
}
