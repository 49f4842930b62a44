package io.streamlog.benchmarks;

import java.util.List;
import java.util.Locale;

/** The parts of a run, in the order they run. */
enum Part {
    THROUGHPUT,
    SYNC,
    BATCHES,
    IO,
    DEDUP,
    END_TO_END,
    LATENCY,
    CORE,
    ON_KAFKA,
    /** Stands for all that follow. */
    GROWTH,
    SIZE,
    SEGMENTS,
    STREAMS,
    IDLE,
    SILENCE,
    WAITING,
    IDS,
    COMPRESS,
    COMPACT;

    boolean isIn(List<Part> chosen) {
        return chosen.contains(this) || (compareTo(GROWTH) > 0 && chosen.contains(GROWTH));
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
