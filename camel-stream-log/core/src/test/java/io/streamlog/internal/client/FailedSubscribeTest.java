package io.streamlog.internal.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.StreamLog;
import io.streamlog.StreamStore;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import io.streamlog.internal.engine.Log;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FailedSubscribeTest {
    @TempDir
    Path directory;

    @Test
    void aSubscribeThatFailsAfterTakingTheNameGivesItUp() {
        try (StreamStore store = StreamStore.open(directory)) {
            StreamLog stream = store.stream("s");
            SubscriptionOptions named = SubscriptionOptions.named("c");
            DefaultStreamStore internal = (DefaultStreamStore) store;
            internal.observe(new StoreObserver() {
                @Override
                public void onHold(Log log) {
                    throw new OutOfMemoryError("test");
                }
            });

            assertThatThrownBy(() -> stream.subscribe(named)).hasMessage("test");

            internal.observe(StoreObserver.NONE);
            assertThat(stream.subscribe(named).state()).isEqualTo(Subscription.State.ACTIVE);
        }
    }
}
