package io.streamlog.suite;

import static io.streamlog.Streams.settings;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.streamlog.StoreFixture;
import io.streamlog.StreamStore;
import io.streamlog.Subscription;
import io.streamlog.internal.client.DefaultStreamStore;
import io.streamlog.internal.engine.Engine;
import io.streamlog.internal.engine.StoreContext;
import java.nio.file.Path;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;

/** Opens stores on the engine under test. */
abstract class EngineFixture extends StoreFixture {
    /** Options that only make an engine with segments work harder. No case's result depends on them. */
    private static final String SEGMENT_OPTIONS = "(segment-messages|sync-interval|delete-consumed)=[^&]*";

    /** For engines whose cases run concurrently: while a suspect of a crash runs, the JVM's other work queues wait. */
    static final String CRASH_ISOLATOR = "crash isolator";

    protected TestEngine engine;

    abstract TestEngine newEngine(Path scratch);

    @BeforeEach
    final void createEngine() {
        engine = newEngine(directory);
        engine = engine.isRemote() ? new RemoteAdapter(engine, clock) : engine;
    }

    /** Skips the case unless the engine has all of these. */
    final void requires(Capability... capabilities) {
        for (Capability capability : capabilities) {
            assumeTrue(engine.has(capability), "The engine lacks " + capability + ".");
        }
    }

    @Override
    protected final StreamStore open(String defaults) {
        return open(defaults, engine::open);
    }

    /** Opens a store in which a remote engine fetches, assigns and commits in the background, as it does in production. */
    final StreamStore openAsynchronous(String defaults) {
        return open(defaults, engine instanceof RemoteAdapter adapter ? adapter::openAsynchronous : engine::open);
    }

    /** A remote engine counts what it does not hold itself on the timer, once it has been asked. */
    final Subscription.QueueStatus queueStatusOf(Subscription subscription) {
        if (engine.isRemote()) {
            subscription.queueStatus();
            runTimersForASecond();
        }
        return subscription.queueStatus();
    }

    private StreamStore open(String defaults, Function<StoreContext, Engine> opener) {
        StoreContext context = engine.has(Capability.SEGMENTS)
                ? context(defaults)
                : context(settings(defaults.replaceAll(SEGMENT_OPTIONS, "")));
        return closeAfterTest(new DefaultStreamStore(context, opener.apply(context)));
    }
}
