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
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * A static initialiser or the linking of a lambda that runs out of heap fails for good, so the sweep cannot throw there. This
 * checks instead that no initialiser is left for a failure or a recovery to run, and no lambda for a writer's recovery to link.
 */
public final class Initialisers {
    static final String INITIALISER = "the initialiser of ";
    static final String LAMBDA = "a lambda in ";

    private static final Set<String> SEEN = ConcurrentHashMap.newKeySet();
    private static final List<String> RUN = new CopyOnWriteArrayList<>();
    private static final ThreadLocal<List<String>> RUN_BY_THREAD = ThreadLocal.withInitial(ArrayList::new);

    private Initialisers() {}

    /** Called by the instrumented library in each static initialiser, and before each lambda. */
    public static void announce(String what) {
        if (SEEN.add(what)) {
            RUN.add(what);
            RUN_BY_THREAD.get().add(what);
        }
    }

    /** Must be called on the copy of this class that a new {@link InjectingLoader} has loaded. */
    public static void run(Path directory, Boolean withIds) throws InterruptedException {
        try (StreamStore store = Stores.open("", directory)) {
            StreamLog log = store.stream("orders");
            StreamWriter writer = log.writer();
            Subscription subscription = log.subscribe(SubscriptionOptions.named("billing"));
            writer.append(Message.of("first").withDedupId(withIds ? "first" : null));
            subscription.poll(PATIENCE).ack();
            assertThat(RUN).contains(INITIALISER + "LogWriter").anyMatch(each -> each.startsWith(LAMBDA));
            RUN.clear();

            Disk.observe((step, path) -> {
                throw new IOException("Input/output error");
            });
            assertThatThrownBy(() -> writer.append(Message.of(new byte[1 << 20])))
                    .isInstanceOf(DiskFailedException.class);
            Disk.observe(null);
            RUN_BY_THREAD.remove();
            writer.append(Message.of("second").withDedupId(withIds ? "second" : null));
            assertThat(RUN_BY_THREAD.get()).as("first run by the recovery").isEmpty();
            subscription.poll(PATIENCE).nack(new Exception("The handler failed."));
            assertThat(subscription.poll(Duration.ZERO)).isNull();
        }
        assertThat(RUN).as("first run after the first delivery").noneMatch(each -> each.startsWith(INITIALISER));
    }
}
