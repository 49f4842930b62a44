package io.streamlog.benchmarks.report;

/** A table of figures that two rows both have, and the second's ratio to the first's. */
final class Comparison {
    private final Results results;
    private final Table table;
    private final Row base;
    private final Row other;

    private Comparison(Results results, Table table, Row base, Row other) {
        this.results = results;
        this.table = table;
        this.base = base;
        this.other = other;
    }

    Comparison(Results results, String title, String corner, String baseName, Row base, String otherName, Row other) {
        this(results, new Table(title, corner, baseName, otherName, "ratio"), base, other);
    }

    /** Goes on in the same table with two other rows. */
    Comparison of(Row nextBase, Row nextOther) {
        return new Comparison(results, table, nextBase, nextOther);
    }

    Comparison line(String name, String metric) {
        table.add(name, results.cell(base, metric), results.cell(other, metric), results.ratio(other, base, metric));
        return this;
    }

    @Override
    public String toString() {
        return table.toString();
    }
}
