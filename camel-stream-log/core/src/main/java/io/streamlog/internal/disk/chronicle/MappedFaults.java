package io.streamlog.internal.disk.chronicle;

/**
 * The JVM skips a write to a mapped page that the disk cannot back, and throws an {@link InternalError} later. Java 17
 * waits for the thread's next call into the JVM's runtime, which can come after the write has been acknowledged, and in
 * the application's own code.
 */
public final class MappedFaults {
    /** From this version on, the error comes at the latest when the faulting method returns. */
    private static final int FIRST_PROMPT_JAVA = 21;

    private static final boolean COME_LATE = Runtime.version().feature() < FIRST_PROMPT_JAVA;

    /** Always 0. Not final, so that no compiler can know that. */
    @SuppressWarnings("FieldCanBeFinal")
    private static int rows = 0;

    private MappedFaults() {}

    /** Throws the error for a fault in this thread's writes so far, if there was one. */
    static void raisePending() {
        // Allocating an array of arrays of unknown size is the cheapest call into the runtime.
        if (COME_LATE && new byte[rows][0].length != 0) {
            throw new AssertionError();
        }
    }
}
