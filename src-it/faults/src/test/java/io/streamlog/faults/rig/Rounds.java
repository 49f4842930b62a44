package io.streamlog.faults.rig;

import io.streamlog.Io;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** How much the tests do: a short round of each, or the full counts under the soak profile. */
public final class Rounds {
    /** Fixes the choices that the tests make. The timing of threads and kills still varies. */
    public static final long SEED = Long.getLong("faults.seed", 1);

    private static final boolean SOAK = Boolean.getBoolean("faults.soak");

    private Rounds() {}

    public static int of(int brief, int soak) {
        return SOAK ? soak : brief;
    }

    /** Returns every case in a soak, and otherwise a seeded sample. */
    public static <T> List<T> sample(List<T> cases, int brief) {
        List<T> shuffled = new ArrayList<>(cases);
        Collections.shuffle(shuffled, new Random(SEED));
        return shuffled.subList(0, Math.min(cases.size(), of(sampleSize(brief), cases.size())));
    }

    /** Halves a sample in the suite's second run, since most of the code is the same under both writers. */
    public static int sampleSize(int brief) {
        return Writers.CURRENT == Io.FILE ? brief / 2 : brief;
    }

    /** Prints what a test has really done, which is the source of the figures in docs/fault-tests.md. */
    public static void report(String result) {
        report(Writers.option(Writers.CURRENT), result);
    }

    /** As {@link #report(String)}, for a test that chooses its writers itself. */
    public static void report(String writers, String result) {
        System.out.println("[faults] " + writers + ": " + result);
    }
}
