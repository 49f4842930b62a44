package io.streamlog.faults.combined;

import java.util.List;
import java.util.Random;

/**
 * The URI options of one run of the {@link OrderApplication}: those of its three streams, and of its three consumers.
 *
 * @param poisonFails whether shipping still fails the orders that {@linkplain Order#isPoison always fail}
 */
record RunOptions(
        String orders, String archive, String dead, String shipping, String relay, String mirror, boolean poisonFails) {

    /** The options that stay the same for all runs on one set of streams, since they decide what may be missing. */
    record Retention(boolean compactArchive, boolean compactOrders, boolean deleteConsumed) {
        /** Eight seeds in a row have every combination. */
        static Retention of(long seed) {
            return new Retention((seed & 1) != 0, (seed & 2) != 0, (seed & 4) != 0);
        }
    }

    static RunOptions draw(Random random, Retention retention, boolean poisonFails) {
        boolean relayBatches = random.nextBoolean();
        return new RunOptions(
                stream(random, retention.compactOrders(), 200) + "&delete-consumed=" + retention.deleteConsumed(),
                stream(random, retention.compactArchive(), 200) + "&batch=" + relayBatches,
                stream(random, false, 10),
                consumer(random, random.nextInt(3) == 0) + "&max-attempts=" + (1 + random.nextInt(2))
                        + pick(random, "&retry-later=20ms,60ms", "&retry-later=1ms,5ms,300ms"),
                consumer(random, relayBatches),
                consumer(random, random.nextInt(3) == 0),
                poisonFails);
    }

    static RunOptions parse(String[] args, int from) {
        return new RunOptions(
                args[from],
                args[from + 1],
                args[from + 2],
                args[from + 3],
                args[from + 4],
                args[from + 5],
                Boolean.parseBoolean(args[from + 6]));
    }

    List<Object> arguments() {
        return List.of(orders, archive, dead, shipping, relay, mirror, poisonFails);
    }

    /** Tombstones go as early as they may. */
    private static String stream(Random random, boolean compact, int mostMessages) {
        return "segment-messages=" + (mostMessages / 10 + random.nextInt(mostMessages))
                + pick(random, "&segment-bytes=32KiB", "&segment-bytes=256KiB")
                + pick(random, "&sync=always", "&sync=interval", "")
                + "&compress=" + (random.nextInt(compact ? 2 : 4) > 0)
                + (compact ? "&compact=true&tombstone-age=1ms" : "");
    }

    private static String consumer(Random random, boolean batches) {
        return "concurrent-consumers=" + pick(random, "1", "4")
                + (batches ? "&batch-timeout=5ms&batch-size=" + (2 + random.nextInt(20)) : "");
    }

    private static String pick(Random random, String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
