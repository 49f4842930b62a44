package io.streamlog.faults.inject;

import static io.streamlog.faults.rig.Waiting.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.DiskFailedException;
import io.streamlog.Message;
import io.streamlog.StreamLog;
import io.streamlog.StreamStore;
import io.streamlog.StreamWriter;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import io.streamlog.faults.rig.Stores;
import io.streamlog.internal.disk.fs.Disk;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * A static initialiser that runs out of heap makes its class unusable for good, so the sweep cannot throw in one. This
 * checks instead that none is left for a failure or a recovery to run.
 */
public final class Initialisers {
    private static final List<String> RUN = new CopyOnWriteArrayList<>();

    private Initialisers() {}

    /** Called by each static initialiser of the instrumented library. */
    public static void announce(String className) {
        RUN.add(className);
    }

    /** Must be called on the copy of this class that a new {@link InjectingLoader} has loaded. */
    public static void run(Path directory) throws InterruptedException {
        try (StreamStore store = Stores.open("", directory)) {
            StreamLog log = store.stream("orders");
            StreamWriter writer = log.writer();
            Subscription subscription = log.subscribe(SubscriptionOptions.named("billing"));
            writer.append(Message.of("first"));
            subscription.poll(PATIENCE).ack();
            assertThat(RUN).contains("LogWriter");
            RUN.clear();

            Disk.observe((step, path) -> {
                throw new IOException("Input/output error");
            });
            assertThatThrownBy(() -> writer.append(Message.of(new byte[1 << 20])))
                    .isInstanceOf(DiskFailedException.class);
            Disk.observe(null);
            writer.append(Message.of("second"));
            subscription.poll(PATIENCE).nack(new Exception("The handler failed."));
            assertThat(subscription.poll(Duration.ZERO)).isNull();
        }
        assertThat(RUN).as("classes initialised after the first delivery").isEmpty();
    }
}
