package io.streamlog.benchmarks;

import java.util.List;
import java.util.Locale;

/** The parts of a run, in the order they run. */
enum Part {
    THROUGHPUT(240),
    SYNC(100),
    BATCHES(200),
    IO(50),
    DEDUP(50),
    END_TO_END(35),
    LATENCY(45),
    CORE(45),
    ON_KAFKA(160),
    /** Stands for all that follow. */
    GROWTH(0),
    SIZE(130),
    SEGMENTS(40),
    STREAMS(90),
    IDLE(50),
    SILENCE(60),
    WAITING(120),
    IDS(20),
    COMPRESS(120),
    COMPACT(60);

    private final int seconds;

    Part(int seconds) {
        this.seconds = seconds;
    }

    /** Returns about how long it takes on two idle cores, with the default options. */
    int seconds() {
        return seconds;
    }

    boolean isIn(List<Part> chosen) {
        return chosen.contains(this) || (compareTo(GROWTH) > 0 && chosen.contains(GROWTH));
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
