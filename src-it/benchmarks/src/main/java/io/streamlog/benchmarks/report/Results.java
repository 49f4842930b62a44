package io.streamlog.benchmarks.report;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Every figure of a run, and what failed. */
public final class Results {
    private final Map<Row, Map<String, List<Double>>> figures = new LinkedHashMap<>();
    private final List<String> failures = new ArrayList<>();

    /** Adds the figures of one round. */
    public void add(Row row, Map<String, Double> round) {
        Map<String, List<Double>> metrics = figures.computeIfAbsent(row, unused -> new HashMap<>());
        round.forEach((metric, value) ->
                metrics.computeIfAbsent(metric, unused -> new ArrayList<>()).add(value));
    }

    /** Records a failure, and drops the figures that it puts in doubt. */
    public void fail(String what, Predicate<Row> doubtful) {
        failures.add(what);
        figures.keySet().removeIf(doubtful);
    }

    public List<String> failures() {
        return List.copyOf(failures);
    }

    public Optional<Sample> sample(Row row, String metric) {
        return Optional.ofNullable(figures.getOrDefault(row, Map.of()).get(metric))
                .map(Sample::new);
    }

    /** Returns a figure for a table, which is blank if it was not measured. */
    String cell(Row row, String metric) {
        return sample(row, metric).map(Sample::toString).orElse(Table.BLANK);
    }

    /** Returns one row's median over another's, for a table. It is blank for a row and itself. */
    String ratio(Row dividend, Row divisor, String metric) {
        return sample(dividend, metric)
                .flatMap(value -> sample(divisor, metric).map(other -> value.median() / other.median()))
                .filter(ratio -> Double.isFinite(ratio) && !dividend.equals(divisor))
                .map(ratio -> Sample.format(ratio) + "×")
                .orElse(Table.BLANK);
    }

    /** Returns the rows of one kind, in the order they first ran. */
    <R extends Row> Stream<R> rows(Class<R> kind) {
        return figures.keySet().stream().filter(kind::isInstance).map(kind::cast);
    }
}
