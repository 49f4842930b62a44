package io.streamlog.camel.internal.streams;

import io.streamlog.StreamSettings;
import io.streamlog.StreamStore;
import io.streamlog.camel.internal.options.ClusterOptions;
import io.streamlog.camel.internal.options.Placement;
import io.streamlog.camel.internal.options.StreamOptions;
import io.streamlog.camel.internal.streams.StreamReference.Lease;
import io.streamlog.internal.client.DefaultStreamLog;
import io.streamlog.internal.text.Names;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.apache.camel.CamelContext;
import org.apache.camel.EndpointAware;
import org.apache.camel.Route;
import org.apache.camel.Service;
import org.apache.camel.spi.LifecycleStrategy;
import org.apache.camel.support.LifecycleStrategySupport;
import org.apache.camel.support.service.ServiceHelper;
import org.jspecify.annotations.Nullable;

/** Everything that one component's endpoints share. It lasts through stops and starts of the component. Thread-safe. */
public final class StreamRegistry extends LifecycleStrategySupport {
    private static final String STORE_OF = "StreamLogComponent.storeOf";

    private final StoreManager stores;
    private final StartupCoordinator startup;
    private final AwaitedWriters awaitedWriters;
    private final ShutdownTracker shutdown = new ShutdownTracker();
    private final Continuations continuations = new Continuations();
    private final DeadLetterTracker deadLetters = new DeadLetterTracker();
    private final HeaderWarnings headerWarnings = new HeaderWarnings();
    private final RecentRelays recentRelays = new RecentRelays();
    private final RecentSplitParts recentSplitParts = new RecentSplitParts();
    private final EmptyStreamNotices emptyStreamNotices = new EmptyStreamNotices();
    private final Map<String, StreamReference> byName = new ConcurrentHashMap<>();
    // The application never says when it is done with a stream that it got from storeOf.
    private final Map<String, Lease> storeLeases = new ConcurrentHashMap<>();
    private final Set<MonitoredConsumer> consumers = ConcurrentHashMap.newKeySet();
    private volatile @Nullable CamelContext context;

    public StreamRegistry(StreamOptions defaults, ClusterOptions cluster, BooleanSupplier writerCheck) {
        awaitedWriters = new AwaitedWriters(writerCheck);
        stores = new StoreManager(defaults, cluster, store -> new RouteHost(this, store));
        startup = new StartupCoordinator(stores, this::declareDeadLetterStreams);
    }

    public void start(CamelContext camelContext) throws Exception {
        context = camelContext;
        stores.start(camelContext);
        listeners().forEach(camelContext::addLifecycleStrategy);
        shutdown.start(camelContext);
        deadLetters.start(camelContext);
        startup.start(camelContext);
    }

    public void stop() {
        CamelContext camelContext = context;
        if (camelContext == null) {
            return;
        }
        context = null;
        camelContext.getLifecycleStrategies().removeAll(listeners());
        deadLetters.stop();
        startup.stop();
        try {
            stores.stop();
        } finally {
            byName.values().forEach(StreamReference::detach);
            storeLeases.values().forEach(Lease::close);
            storeLeases.clear();
            byName.values().forEach(StreamReference::evictIfUnused);
        }
    }

    // Camel never stops the endpoint of a removed route's dead letter channel or toD, whose options would then
    // contradict those of the route that replaces it.
    @Override
    public void onRoutesRemove(Collection<Route> removed) {
        CamelContext camelContext = context;
        if (camelContext == null || camelContext.isStopping()) {
            return;
        }
        Set<String> uris = new HashSet<>(Set.of(STORE_OF));
        for (Route route : camelContext.getRoutes()) {
            if (!removed.contains(route)) {
                uris.add(route.getEndpoint().toString());
                for (Service service : route.getServices()) {
                    for (Service child : ServiceHelper.getChildServices(service, true)) {
                        if (child instanceof EndpointAware user) {
                            uris.add(String.valueOf(user.getEndpoint()));
                        }
                    }
                }
            }
        }
        byName.values().stream()
                .flatMap(reference -> reference.leases().stream())
                .filter(lease -> !lease.active && !uris.contains(lease.spec.uri()))
                .forEach(Lease::close);
    }

    public boolean isStarted() {
        return context != null;
    }

    public StreamStore storeOf(String stream) {
        StreamSpec spec =
                new StreamSpec(this, stream, STORE_OF, Placement.UNSET, StreamSettings.defaults(), Map.of(), null);
        return storeLeases
                .computeIfAbsent(stream, name -> spec.declare())
                .open()
                .store();
    }

    /** Returns the streams that are in use, and the existing ones that have been since the component started. */
    public List<DefaultStreamLog> inUse() {
        return byName.values().stream()
                .map(StreamReference::logIfOpen)
                .filter(Objects::nonNull)
                .toList();
    }

    /** Returns the live set of started consumers, and of failed ones until their route is restarted or removed. */
    public Set<MonitoredConsumer> consumers() {
        return consumers;
    }

    public StoreManager stores() {
        return stores;
    }

    public StartupCoordinator startup() {
        return startup;
    }

    public AwaitedWriters awaitedWriters() {
        return awaitedWriters;
    }

    public ShutdownTracker shutdown() {
        return shutdown;
    }

    public Continuations continuations() {
        return continuations;
    }

    public DeadLetterTracker deadLetters() {
        return deadLetters;
    }

    public HeaderWarnings headerWarnings() {
        return headerWarnings;
    }

    public RecentRelays recentRelays() {
        return recentRelays;
    }

    public RecentSplitParts recentSplitParts() {
        return recentSplitParts;
    }

    public EmptyStreamNotices emptyStreamNotices() {
        return emptyStreamNotices;
    }

    /** Returns how many names are remembered, whether their streams are open or not. */
    public int size() {
        return byName.size();
    }

    /** Returns null while the component is stopped. */
    @Nullable
    CamelContext context() {
        return context;
    }

    Lease lease(StreamSpec spec, boolean active) {
        // The store checks names too, but none is chosen yet when an endpoint is created.
        Names.check("stream", spec.name());
        Lease lease = null;
        while (lease == null) {
            StreamReference reference = byName.computeIfAbsent(
                    spec.name(),
                    name -> new StreamReference(name, stores, byName::get, evicted -> byName.remove(name, evicted)));
            try {
                lease = reference.tryLease(spec, active);
            } finally {
                reference.evictIfUnused();
            }
        }
        return lease;
    }

    /** Opens them, also for routes that do not start, so that retention never applies the default limits to one. */
    private void declareDeadLetterStreams() {
        byName.values().stream()
                .flatMap(reference -> reference.leases().stream())
                .filter(lease -> lease.spec.deadLettersOf() != null)
                .forEach(Lease::open);
    }

    private List<LifecycleStrategy> listeners() {
        return List.of(startup, shutdown, deadLetters, this);
    }
}
