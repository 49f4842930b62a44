package io.streamlog.internal.concurrent;

import java.lang.ref.Reference;

/**
 * Keeps the way back from a failure from starting while the heap is still exhausted. That code may be running for the first
 * time, and the JVM refuses a class or lambda for good if it runs out of heap while linking it.
 */
public final class HeapHeadroom {
    private static final int BYTES = 2 << 20;

    private HeapHeadroom() {}

    /** Throws {@link OutOfMemoryError} unless the heap has some room. */
    @SuppressWarnings("ReachabilityFenceUsage") // It only keeps the compiler from removing the allocation.
    public static void require() {
        Reference.reachabilityFence(new byte[BYTES]);
    }
}
