package io.streamlog.camel.internal.options;

import io.streamlog.internal.text.Text;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.apache.camel.util.PropertiesHelper;
import org.apache.camel.util.StringHelper;

/** Checks the names in a URI's query, which Camel alone would let repeat, or override the stream's name. */
public final class OptionNames {
    static final String FILTER_PREFIX = "filter.";

    private OptionNames() {}

    /** Respells every option in camelCase, and refuses one that is unknown or given twice. */
    public static void normalise(Map<String, Object> parameters) {
        Map<String, Object> given = new LinkedHashMap<>();
        parameters.forEach((name, value) -> {
            if (name.equals("filter") && value instanceof Map<?, ?> filters) {
                filters.forEach((header, values) -> given.put(FILTER_PREFIX + header, values));
            } else {
                given.put(name, value);
            }
        });
        parameters.clear();
        Map<String, String> seen = new HashMap<>();
        given.forEach((spelling, value) -> {
            String name = canonical(spelling.strip());
            String earlier = seen.put(name.toLowerCase(Locale.ROOT), spelling + "=" + value);
            if (earlier != null) {
                throw givenTwice(name, earlier + " and " + spelling + "=" + value);
            }
            // Camel collects the values of a repeated name in a list.
            if (value instanceof Collection<?>) {
                throw givenTwice(name, value.toString());
            }
            parameters.put(name.startsWith(FILTER_PREFIX) ? name : StringHelper.dashToCamelCase(name), value);
        });
    }

    /** Removes the filters from normalised parameters, and returns their values by header name. */
    public static Map<String, Object> takeFilters(Map<String, Object> parameters) {
        return PropertiesHelper.extractProperties(parameters, FILTER_PREFIX);
    }

    static boolean isFilter(String name) {
        return name.length() > FILTER_PREFIX.length()
                && name.regionMatches(true, 0, FILTER_PREFIX, 0, FILTER_PREFIX.length());
    }

    private static String canonical(String spelling) {
        if (isFilter(spelling)) {
            return FILTER_PREFIX + spelling.substring(FILTER_PREFIX.length());
        }
        return OptionCatalog.ENDPOINT
                .find(spelling)
                .orElseThrow(() -> new IllegalArgumentException("Unknown option " + Text.quote(spelling) + ". "
                        + MigrationHints.adviceFor(spelling)
                                .orElseGet(() -> OptionCatalog.ENDPOINT.suggest(spelling))));
    }

    private static IllegalArgumentException givenTwice(String name, String values) {
        return new IllegalArgumentException("The option " + Text.quote(name) + " is given twice: "
                + Text.quote(values) + ". Give it once"
                + (name.startsWith(FILTER_PREFIX) ? ", with its values separated by commas." : "."));
    }
}
