package io.streamlog.suite;

import io.streamlog.StoreFixture;
import io.streamlog.StreamStore;
import io.streamlog.internal.client.DefaultStreamStore;
import io.streamlog.internal.engine.StoreContext;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;

/** Opens stores on the engine under test. */
abstract class EngineFixture extends StoreFixture {
    protected TestEngine engine;

    abstract TestEngine newEngine(Path scratch);

    @BeforeEach
    final void createEngine() {
        engine = newEngine(directory);
    }

    @Override
    protected final StreamStore open(String defaults) {
        StoreContext context = context(defaults);
        return closeAfterTest(new DefaultStreamStore(context, engine.open(context)));
    }
}
