package io.streamlog.camel.internal.options;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.camel.util.PropertiesHelper;
import org.apache.camel.util.StringHelper;

/** Checks the names in a URI's query, which Camel alone would let repeat, or override the stream's name. */
public final class OptionNames {
    static final String FILTER_PREFIX = "filter.";

    private static final List<String> NAMES = allNames();
    private static final Map<String, String> BY_FOLDED_NAME =
            NAMES.stream().collect(Collectors.toUnmodifiableMap(OptionNames::fold, name -> name));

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

    /** Reduces a name to what its kebab-case and camelCase spellings share. */
    static String fold(String name) {
        return name.replace("-", "").replace("_", "").toLowerCase(Locale.ROOT);
    }

    static boolean isFilter(String name) {
        return name.length() > FILTER_PREFIX.length()
                && name.regionMatches(true, 0, FILTER_PREFIX, 0, FILTER_PREFIX.length());
    }

    private static String canonical(String spelling) {
        if (isFilter(spelling)) {
            return FILTER_PREFIX + spelling.substring(FILTER_PREFIX.length());
        }
        String name = BY_FOLDED_NAME.get(fold(spelling));
        if (name == null) {
            throw new IllegalArgumentException("Unknown option " + Errors.quote(spelling) + ". "
                    + ForeignOptions.adviceFor(spelling)
                            .or(() -> nearest(spelling).map(near -> "Did you mean " + near + "?"))
                            .orElseGet(() -> "Use one of " + String.join(", ", NAMES) + ", filter.<header>."));
        }
        return name;
    }

    private static IllegalArgumentException givenTwice(String name, String values) {
        return new IllegalArgumentException("The option " + Errors.quote(name) + " is given twice: "
                + Errors.quote(values) + ". Give it once"
                + (name.startsWith(FILTER_PREFIX) ? ", with its values separated by commas." : "."));
    }

    private static Optional<String> nearest(String spelling) {
        String folded = fold(spelling);
        int tolerated = folded.length() <= 4 ? 1 : folded.length() <= 10 ? 2 : 3;
        return NAMES.stream()
                .min(Comparator.comparingInt(name -> editDistance(folded, fold(name))))
                .filter(name -> editDistance(folded, fold(name)) <= tolerated);
    }

    private static int editDistance(String from, String to) {
        int[] row = new int[to.length() + 1];
        for (int j = 0; j < row.length; j++) {
            row[j] = j;
        }
        for (int i = 1; i <= from.length(); i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j < row.length; j++) {
                int replaced = diagonal + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[to.length()];
    }

    private static List<String> allNames() {
        List<String> names = new ArrayList<>(List.of("directory"));
        names.addAll(new StreamOptions().settingsByName().keySet());
        names.addAll(new ConsumerOptions().byName().keySet());
        names.addAll(List.of("keep-headers", "drop-headers", "header-filter-strategy", "browse-limit"));
        names.addAll(List.of(
                "lazy-start-producer",
                "bridge-error-handler",
                "exception-handler",
                "exchange-pattern",
                "autowired-enabled"));
        return List.copyOf(names);
    }
}
