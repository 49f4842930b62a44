package io.streamlog.benchmarks.load;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.List;
import java.util.stream.Stream;

/**
 * The bodies of one sender's batch. Each starts with its number, since a replay of bodies has no headers. They are
 * used again for the next batch: every peer has copied them by the time that the call to send returns.
 */
public final class Batch {
    public static final int SIZE = 500;

    private static final VarHandle NUMBER = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    private final List<byte[]> bodies;

    public Batch(byte[] body) {
        bodies = Stream.generate(body::clone).limit(SIZE).toList();
    }

    public List<byte[]> bodies() {
        return bodies;
    }

    /** Makes it the batch with this index, counted from 0. */
    public void renumber(long index) {
        long number = index * SIZE;
        for (byte[] body : bodies) {
            NUMBER.set(body, 0, number++);
        }
    }

    public static long numberOf(byte[] body) {
        return (long) NUMBER.get(body, 0);
    }
}
