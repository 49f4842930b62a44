package io.streamlog.benchmarks.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;

class SampleTest {
    @Test
    void theMedianIgnoresOrderAndOutliers() {
        assertThat(new Sample(List.of(900.0, 1.0, 5.0)).median()).isEqualTo(5);
        assertThat(new Sample(List.of(4.0, 1.0, 900.0, 2.0)).median()).isEqualTo(3);
    }

    @Test
    void theSpreadIsHalfTheRangeOverTheMedian() {
        assertThat(new Sample(List.of(90_000.0, 100_000.0, 130_000.0))).hasToString("100,000 ±20%");
        assertThat(new Sample(List.of(0.0, 0.0))).hasToString("0");
    }

    @Test
    void oneRoundClaimsNoSpread() {
        assertThat(new Sample(List.of(12.5))).hasToString("12.5");
    }

    @Test
    void figuresHaveThreeDigitsAndSmallCountsAreExact() {
        assertThat(DoubleStream.of(307_449.2, 0.62849, 999.7, 4095, 1.0).mapToObj(Sample::format))
                .containsExactly("307,000", "0.628", "1,000", "4,095", "1");
    }

    @Test
    void anEmptySampleIsRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> new Sample(List.of()));
    }
}
