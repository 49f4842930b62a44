package io.streamlog.internal.engine;

/** Bounds the heap and the timer's work that streams take, however many descriptors the process may have. */
public final class OpenStreamLimit {
    private static final long HEAP_PER_STREAM = 64 << 10;

    /** The most streams that stay open for writing in this JVM. */
    public static final int MAX = (int) Math.min(8192, Runtime.getRuntime().maxMemory() / HEAP_PER_STREAM);

    private OpenStreamLimit() {}
}
