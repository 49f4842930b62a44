package io.streamlog.internal.disk.compaction;

/**
 * A bounded map from the 128-bit hash of a key to the newest offset with that key. It is many small tables with linear
 * probing, so that memory follows the number of keys and no growth needs a large array. Not thread-safe.
 */
final class KeyMap {
    static final long ABSENT = -1;
    static final long FULL = -2;

    /** Three longs, in a table that has just grown by a quarter from being four fifths full. */
    static final int MAX_BYTES_PER_KEY = 38;

    private static final int TABLE_BITS = 8;
    private static final int FIRST_SLOTS = 4;
    private static final int LONGS_PER_CACHE_LINE = 8;

    /** The high half of the hash, the low half, and the offset plus one, which is 0 in a free slot. */
    private static final int SLOT = 3;

    private final long[][] tables = new long[1 << TABLE_BITS][FIRST_SLOTS * SLOT];
    private final int[] sizes = new int[1 << TABLE_BITS];
    private final int maxKeys;
    private int keys;

    /** Keeps the compiler from dropping the reads of {@link #prefetch}. */
    @SuppressWarnings("UnusedVariable")
    private long prefetched;

    KeyMap(int maxKeys) {
        this.maxKeys = maxKeys;
    }

    /** Returns the key's offset, or {@link #ABSENT}. */
    long get(long high, long low) {
        long[] table = tables[tableOf(high)];
        return table[find(table, high, low) + 2] - 1;
    }

    /** Returns the offset that this one replaces, or {@link #ABSENT}; or {@link #FULL}, having changed nothing. */
    long put(long high, long low, long offset) {
        int index = tableOf(high);
        long[] table = tables[index];
        int at = find(table, high, low);
        long previous = table[at + 2] - 1;
        if (previous == ABSENT) {
            if (keys == maxKeys) {
                return FULL;
            }
            if ((sizes[index] + 1) * 5L > table.length / SLOT * 4L) {
                table = grown(table);
                tables[index] = table;
                at = find(table, high, low);
            }
            sizes[index]++;
            keys++;
        }
        table[at] = high;
        table[at + 1] = low;
        table[at + 2] = offset + 1;
        return previous;
    }

    /**
     * Reads the slots of the first {@code count} hashes into the processor's cache. Nothing here branches on what is read, so
     * the misses overlap, which those of {@link #put} cannot.
     */
    void prefetch(long[] highs, long[] lows, int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) {
            long[] table = tables[tableOf(highs[i])];
            int at = homeOf(table, lows[i]);
            // Probing often runs into the next line.
            sum += table[at] + table[Math.min(at + LONGS_PER_CACHE_LINE, table.length - 1)];
        }
        prefetched = sum;
    }

    long heapBytes() {
        long longs = 0;
        for (long[] table : tables) {
            longs += table.length;
        }
        return longs * Long.BYTES;
    }

    private static int tableOf(long high) {
        return (int) (high >>> (Long.SIZE - TABLE_BITS));
    }

    private static int homeOf(long[] table, long low) {
        return (int) (((low >>> Integer.SIZE) * (table.length / SLOT)) >>> Integer.SIZE) * SLOT;
    }

    /** Returns where the hash is, or else the free slot where it belongs. */
    private static int find(long[] table, long high, long low) {
        int at = homeOf(table, low);
        while (table[at + 2] != 0 && (table[at] != high || table[at + 1] != low)) {
            at = at + SLOT == table.length ? 0 : at + SLOT;
        }
        return at;
    }

    private static long[] grown(long[] table) {
        int slots = table.length / SLOT;
        long[] larger = new long[(slots + slots / 4) * SLOT];
        for (int from = 0; from < table.length; from += SLOT) {
            if (table[from + 2] != 0) {
                System.arraycopy(table, from, larger, find(larger, table[from], table[from + 1]), SLOT);
            }
        }
        return larger;
    }
}
