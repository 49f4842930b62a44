package io.streamlog.faults.combined;

import static io.streamlog.faults.combined.Soak.Ending.KILL;
import static io.streamlog.faults.combined.Soak.Ending.KILL_WHILE_STARTING;
import static io.streamlog.faults.combined.Soak.Ending.SPIKE_AND_KILL;
import static io.streamlog.faults.combined.Soak.Ending.STOP;

import io.streamlog.faults.combined.Soak.Ending;
import io.streamlog.faults.rig.Rig;
import io.streamlog.faults.rig.Rounds;
import io.streamlog.faults.rig.Writers;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Batches, deduplication, a relay, later retries, dead letters, compaction and compression, all in one Camel application,
 * which is killed and runs out of heap while its streams are moved, trimmed, compacted and redriven.
 */
@Tag(Writers.ONCE)
class CombinedFeaturesTest {
    private static final Map<String, Long> COUNTS = new ConcurrentSkipListMap<>();

    @RegisterExtension
    final Rig rig = new Rig();

    /** The property {@code faults.seeds} says how many, from {@code faults.seed} on. */
    static LongStream seeds() {
        return LongStream.range(Rounds.SEED, Rounds.SEED + Integer.getInteger("faults.seeds", Rounds.of(1, 8)));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void everyAcknowledgedMessageIsStoredOnceAndHandled(long seed) throws IOException {
        List<Ending> endings = new ArrayList<>(
                List.of(KILL, SPIKE_AND_KILL, KILL, KILL, KILL, SPIKE_AND_KILL, KILL_WHILE_STARTING, STOP)
                        .subList(0, Rounds.of(2, 8)));
        Collections.shuffle(endings, new Random(seed));

        new Soak(rig, rig.folder(), seed, COUNTS).run(endings);

        COUNTS.merge("seeds passed", 1L, Long::sum);
    }

    @AfterAll
    static void report() {
        Rounds.report(Writers.ALTERNATING, "all features together: " + COUNTS);
    }
}
