package io.streamlog.benchmarks.report;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Locale;

/** The figures that the rounds of one measurement gave. */
public record Sample(List<Double> values) {
    public Sample {
        if (values.isEmpty()) {
            throw new IllegalArgumentException("A sample needs at least one value");
        }
        values = values.stream().sorted().toList();
    }

    public double median() {
        return (values.get((values.size() - 1) / 2) + values.get(values.size() / 2)) / 2;
    }

    public double min() {
        return values.get(0);
    }

    public double max() {
        return values.get(values.size() - 1);
    }

    /** Returns half the range, as a share of the median. */
    public double spread() {
        return median() == 0 ? 0 : (max() - min()) / 2 / median();
    }

    /** Gives the median, and the spread if the rounds differ. */
    @Override
    public String toString() {
        return format(median()) + (min() == max() ? "" : " ±" + Math.round(100 * spread()) + "%");
    }

    /** Gives three significant digits, which is more than any figure here can claim; counts below 10,000 are exact. */
    static String format(double value) {
        boolean count = value == Math.rint(value) && Math.abs(value) < 10_000;
        BigDecimal rounded =
                BigDecimal.valueOf(value).round(new MathContext(count ? 4 : 3)).stripTrailingZeros();
        return String.format(Locale.ROOT, "%,." + Math.max(0, rounded.scale()) + "f", rounded);
    }
}
