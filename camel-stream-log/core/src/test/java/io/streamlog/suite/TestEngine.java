package io.streamlog.suite;

import io.streamlog.internal.engine.Engine;
import io.streamlog.internal.engine.Log;
import io.streamlog.internal.engine.StoreContext;

/** An engine's storage for the length of one test of the {@link EngineSuite}. */
public interface TestEngine {
    /** The resource lock of tests that redrive: a JVM runs one redrive at a time, and the next waits only so long. */
    String REDRIVE = "redrive";

    /** Returns an engine for a new store. All of them see the same streams. */
    Engine open(StoreContext context);

    boolean has(Capability capability);

    /** Returns whether its logs are {@linkplain Log#isRemote remote}, so that the cases need a {@link RemoteAdapter}. */
    default boolean isRemote() {
        return false;
    }

    /** Makes the engines opened from now on see the streams as a process killed at this moment would leave them. */
    void kill();

    /** Returns the position that the storage holds for the first partition. */
    long committedOffset(String stream, String consumer);
}
