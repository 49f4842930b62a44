package io.streamlog.internal.disk.segment;

import java.io.IOException;

/** The binary search behind every seek, among segments and within their indexes. */
public final class BinarySearch {

    /** A test that holds up to some index and for none after it. */
    public interface Probe {
        boolean passes(int index) throws IOException;
    }

    private BinarySearch() {}

    /** Returns the last index below {@code size} that passes, or else 0, which is never probed. */
    public static int lastPassing(int size, Probe probe) throws IOException {
        int low = 0;
        int high = size - 1;
        while (low < high) {
            int middle = (low + high + 1) >>> 1;
            if (probe.passes(middle)) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }
}
