package io.streamlog.camel.internal.streams;

import io.streamlog.BrokerUnavailableException;
import io.streamlog.DiskFailedException;
import io.streamlog.DiskFullException;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.StreamLockedException;
import io.streamlog.camel.internal.streams.StreamReference.Lease;
import io.streamlog.internal.client.DefaultStreamLog;
import io.streamlog.internal.engine.LogPosition;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.apache.camel.CamelContext;
import org.apache.camel.StartupListener;
import org.apache.camel.support.LifecycleStrategySupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds back what must wait for the CamelContext to start: deliveries, and then, once every route's named consumer has a
 * stored position, retention. Thread-safe.
 */
public final class StartupCoordinator extends LifecycleStrategySupport implements StartupListener {
    private static final Logger LOG = LoggerFactory.getLogger(StartupCoordinator.class);
    private static final Duration RETRY_DELAY = Duration.ofSeconds(1);

    private record NamedConsumer(StreamSpec stream, String name, ReadOptions read, boolean autoStartup) {}

    private final StoreManager stores;
    private final Runnable beforeRetention;
    private final Set<NamedConsumer> expected = new LinkedHashSet<>();
    private final List<Runnable> waiting = new ArrayList<>();
    private boolean componentStarted;
    private boolean contextStarted;
    private boolean retentionBegun;

    StartupCoordinator(StoreManager stores, Runnable beforeRetention) {
        this.stores = stores;
        this.beforeRetention = beforeRetention;
    }

    /**
     * Makes retention know of a route's named consumer.
     *
     * @param autoStartup whether the route is about to start, and so stores its own position
     */
    public void expect(StreamSpec stream, String consumerName, ReadOptions read, boolean autoStartup) {
        NamedConsumer consumer = new NamedConsumer(stream, consumerName, read, autoStartup);
        synchronized (this) {
            if (!retentionBegun) {
                expected.add(consumer);
                return;
            }
        }
        if (!autoStartup) {
            register(consumer);
        }
    }

    /** Runs an action once the CamelContext has started, which may be now. It must be quick. */
    public void whenStarted(Runnable action) {
        synchronized (this) {
            if (!contextStarted) {
                waiting.add(action);
                return;
            }
        }
        action.run();
    }

    void start(CamelContext context) throws Exception {
        synchronized (this) {
            componentStarted = true;
        }
        if (!isRunning(context)) {
            context.addStartupListener(this);
        }
        // Asked again, since a route's own thread may create the component just as the start ends.
        if (isRunning(context)) {
            onContextStarted(context);
            onCamelContextFullyStarted(context, true);
        }
    }

    synchronized void stop() {
        componentStarted = false;
        contextStarted = false;
        retentionBegun = false;
        expected.clear();
        waiting.clear();
    }

    @Override
    public void onContextStarted(CamelContext context) {
        List<Runnable> actions;
        synchronized (this) {
            contextStarted = true;
            actions = List.copyOf(waiting);
            waiting.clear();
        }
        actions.forEach(Runnable::run);
    }

    @Override
    public void onCamelContextStarted(CamelContext context, boolean alreadyStarted) {
        // Despite its name this comes before the routes' consumers start, which is too early for either.
    }

    @Override
    public void onCamelContextFullyStarted(CamelContext context, boolean alreadyStarted) {
        List<NamedConsumer> consumers;
        synchronized (this) {
            // Camel never removes its startup listeners, not even those of a component that it has discarded.
            if (!componentStarted || retentionBegun) {
                return;
            }
            retentionBegun = true;
            consumers = List.copyOf(expected);
            expected.clear();
        }
        consumers.forEach(StartupCoordinator::register);
        beforeRetention.run();
        stores.beginRetention();
    }

    private static boolean isRunning(CamelContext context) {
        return context.isStarted() || context.isSuspended();
    }

    private static void register(NamedConsumer consumer) {
        String stream = consumer.stream().name();
        try (Lease lease = consumer.stream().acquire()) {
            DefaultStreamLog log = lease.open();
            if (!log.log().isRemote()) {
                storePosition(log, consumer, consumer.read().start());
            } else if (!consumer.autoStartup()) {
                // A consumer that runs stores its own position, which nobody else can set while it does.
                registerOnKafka(log, consumer, consumer.read().start(), true);
            }
        } catch (DiskFailedException | DiskFullException | StreamLockedException e) {
            LOG.warn(
                    "The position of consumer '{}' of stream '{}' is kept in memory until it can be stored. {}",
                    consumer.name(),
                    stream,
                    e.getMessage());
        } catch (RuntimeException e) {
            LOG.error("Consumer '{}' of stream '{}' cannot be registered. {}", consumer.name(), stream, e.getMessage());
        }
    }

    /** Outlasts an outage, or a stopped route with {@code offset=next} would miss all that is sent until it starts. */
    private static void registerOnKafka(
            DefaultStreamLog log, NamedConsumer consumer, Position start, boolean firstAttempt) {
        // A later attempt must not pass over what is sent meanwhile. The brokers' timestamps follow the system's clock.
        Clock clock = Clock.systemUTC();
        Position fixed =
                start.equals(Position.end()) ? Position.timestamp(clock.instant()) : LogPosition.fixTime(start, clock);
        try {
            storePosition(log, consumer, start);
        } catch (BrokerUnavailableException e) {
            if (firstAttempt) {
                LOG.warn(
                        "The position of consumer '{}' of stream '{}' is stored once Kafka answers. {}",
                        consumer.name(),
                        log.name(),
                        e.getMessage());
            }
            log.runInBackground(
                    StartupCoordinator.class, () -> registerOnKafka(log, consumer, fixed, false), RETRY_DELAY);
        } catch (StreamLockedException | IllegalStateException runningElsewhereOrStopped) {
            // The instance that runs the consumer stores the position, or else the next start does.
        }
    }

    private static void storePosition(DefaultStreamLog log, NamedConsumer consumer, Position start) {
        ReadOptions read = consumer.read();
        if (read.partition().isPresent()) {
            log.registerConsumer(consumer.name(), read.partition().getAsInt(), start);
        } else {
            log.registerConsumer(consumer.name(), start);
        }
    }
}
