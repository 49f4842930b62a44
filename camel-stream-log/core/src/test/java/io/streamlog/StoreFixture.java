package io.streamlog;

import static io.streamlog.Streams.offsets;
import static io.streamlog.Streams.storeDefaults;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.internal.engine.StoreContext;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** A directory, a clock, and stores whose timer fires only when the test says so. */
public abstract class StoreFixture {
    /** Longer than any test may take, so a wait that relies on it has been woken. */
    protected static final Duration FOREVER = Duration.ofHours(1);

    @TempDir
    protected Path directory;

    protected final TestClock clock = new TestClock();
    protected final Logs logs = new Logs();

    private final List<StreamStore> stores = new ArrayList<>();
    private final ManualTimer timer = new ManualTimer();

    @AfterEach
    protected final void closeEverything() {
        closeStores();
        timer.shutdownNow();
    }

    protected final void closeStores() {
        stores.forEach(StreamStore::close);
        stores.clear();
    }

    protected final StreamStore.Builder builder(String defaults, Path... directories) {
        return StreamStore.builder(List.of(directories))
                .clock(clock)
                .scheduler(timer)
                .defaults(storeDefaults(defaults));
    }

    protected final StoreContext context(String defaults) {
        return context(storeDefaults(defaults));
    }

    protected final StoreContext context(StreamSettings defaults) {
        return new StoreContext(clock, defaults, timer, false);
    }

    protected final StreamStore closeAfterTest(StreamStore store) {
        stores.add(store);
        return store;
    }

    protected final StreamStore open(StreamStore.Builder builder) {
        return closeAfterTest(builder.open());
    }

    protected StreamStore open(String defaults) {
        return open(builder(defaults, directory));
    }

    protected final StreamStore restart(String defaults) {
        closeStores();
        return open(defaults);
    }

    /** Fires the stores' timers as often as they would in this time. The clock stays where it is. */
    protected final void runTimersFor(Duration time) {
        timer.repeating.forEach((task, millis) -> {
            for (long passed = millis; passed <= time.toMillis(); passed += millis) {
                task.run();
            }
        });
    }

    protected final void runTimersForASecond() {
        runTimersFor(Duration.ofSeconds(1));
    }

    /** Returns the delivery that must be ready now. */
    protected static Delivery take(Subscription subscription) throws InterruptedException {
        Delivery delivery = subscription.poll(Duration.ZERO);
        assertThat(delivery).as("a delivery").isNotNull();
        return delivery;
    }

    /** Returns every delivery that is ready now, unfinished. */
    protected static List<Delivery> takeAll(Subscription subscription) throws InterruptedException {
        List<Delivery> deliveries = new ArrayList<>();
        for (Delivery next = subscription.poll(Duration.ZERO); next != null; next = subscription.poll(Duration.ZERO)) {
            deliveries.add(next);
        }
        return deliveries;
    }

    /** Finishes deliveries until none is ready, and returns their offsets. */
    protected static List<Long> drain(Subscription subscription) throws InterruptedException {
        List<Long> seen = new ArrayList<>();
        for (Delivery next = subscription.poll(Duration.ZERO); next != null; next = subscription.poll(Duration.ZERO)) {
            seen.addAll(offsets(next.messages()));
            next.ack();
        }
        return seen;
    }

    protected static List<Long> offsetsOf(List<Delivery> deliveries) {
        return offsets(deliveries.stream()
                .flatMap(delivery -> delivery.messages().stream())
                .toList());
    }

    private static final class ManualTimer extends ScheduledThreadPoolExecutor {
        final Map<Runnable, Long> repeating = new ConcurrentHashMap<>();

        ManualTimer() {
            super(3);
        }

        @Override
        public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, long first, long delay, TimeUnit unit) {
            repeating.put(task, unit.toMillis(delay));
            return schedule(() -> {}, 1, TimeUnit.DAYS);
        }
    }
}
