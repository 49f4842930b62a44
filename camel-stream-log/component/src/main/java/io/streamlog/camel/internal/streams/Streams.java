package io.streamlog.camel.internal.streams;

import io.streamlog.StreamStore;
import io.streamlog.camel.internal.options.Errors;
import io.streamlog.camel.internal.options.StreamOptions;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.apache.camel.CamelContext;
import org.apache.camel.EndpointAware;
import org.apache.camel.Route;
import org.apache.camel.Service;
import org.apache.camel.spi.LifecycleStrategy;
import org.apache.camel.support.LifecycleStrategySupport;
import org.apache.camel.support.service.ServiceHelper;
import org.jspecify.annotations.Nullable;

/** Everything that one component's endpoints share. It lasts through stops and starts of the component. Thread-safe. */
public final class Streams extends LifecycleStrategySupport {
    // The store checks names too, but none is chosen yet when an endpoint is created, and a bad name must leave no
    // entry.
    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_-][A-Za-z0-9._-]{0,199}");

    private final Stores stores;
    private final Startup startup;
    private final Shutdown shutdown = new Shutdown();
    private final DeadLetters deadLetters = new DeadLetters();
    private final HeaderWarnings headerWarnings = new HeaderWarnings();
    private final Map<String, SharedStream> byName = new ConcurrentHashMap<>();

    private final Set<ConsumerView> consumers = ConcurrentHashMap.newKeySet();
    private volatile @Nullable CamelContext context;

    public Streams(StreamOptions defaults) {
        stores = new Stores(defaults);
        startup = new Startup(stores);
    }

    public void start(CamelContext camelContext) throws Exception {
        context = camelContext;
        stores.start(camelContext.getExecutorServiceManager());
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
            byName.values().forEach(SharedStream::leaveStore);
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
        Set<String> uris = new HashSet<>();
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
        byName.values().forEach(stream -> stream.retainEndpoints(uris));
    }

    public boolean isStarted() {
        return context != null;
    }

    public StreamStore storeOf(String stream) {
        return named(stream).open().store();
    }

    /** Returns the streams that endpoints have used since the component started. */
    public List<OpenStream> inUse() {
        return byName.values().stream()
                .map(SharedStream::ifOpen)
                .filter(Objects::nonNull)
                .toList();
    }

    /** Returns the live set of started consumers, and of failed ones until their route is restarted or removed. */
    public Set<ConsumerView> consumers() {
        return consumers;
    }

    public Stores stores() {
        return stores;
    }

    public Startup startup() {
        return startup;
    }

    public Shutdown shutdown() {
        return shutdown;
    }

    public DeadLetters deadLetters() {
        return deadLetters;
    }

    public HeaderWarnings headerWarnings() {
        return headerWarnings;
    }

    SharedStream named(String name) {
        if (!NAME.matcher(name).matches()) {
            throw Errors.invalid("stream name", name, "Use 1 to 200 of A-Z a-z 0-9 . _ - and do not start with a dot.");
        }
        return byName.computeIfAbsent(name, unused -> new SharedStream(name, stores));
    }

    private List<LifecycleStrategy> listeners() {
        return List.of(startup, shutdown, deadLetters, this);
    }
}
