package io.streamlog.benchmarks.report;

import io.streamlog.benchmarks.fork.Metric;
import java.util.List;

/** A run's results as Markdown. What was not measured is left out. */
public final class Report {
    private static final String START = "<!-- results -->";
    private static final String END = "<!-- /results -->";
    private static final double COLD = 0.25;

    private Report() {}

    /** Returns the tables, after a paragraph that says where and how they were measured. */
    public static String markdown(Results results, String conditions) {
        StringBuilder text = new StringBuilder(conditions + "\n\n");
        results.failures()
                .forEach(failure -> text.append("**Failed:** ").append(failure).append("\n\n"));
        text.append(stillCompiling(results));
        new PeerTables(results).all().forEach(text::append);
        new CostTables(results).all().forEach(text::append);
        return text.toString().stripTrailing() + "\n";
    }

    /** Returns a page with {@code section} in place of what stood between its two markers. */
    public static String replaceSection(String page, String section) {
        int start = page.indexOf(START);
        int end = page.indexOf(END, start);
        if (start < 0 || end < 0) {
            throw new IllegalArgumentException("The page needs a line " + START + " and, after it, a line " + END);
        }
        return page.substring(0, start) + START + "\n\n" + section + "\n" + page.substring(end);
    }

    /** A peer that shares its cores with the compiler looks slower than it is. */
    private static String stillCompiling(Results results) {
        List<String> cold = results.rows(Row.Rates.class)
                .filter(row -> results.sample(row, Metric.COMPILING).stream().anyMatch(share -> share.median() > COLD))
                .map(row -> row.peer().label() + " (" + row.conditions() + ")")
                .toList();
        return cold.isEmpty()
                ? ""
                : "Understated, since the JIT compiler worked for over a quarter of their rounds: "
                        + String.join("; ", cold) + ".\n\n";
    }
}
