package io.streamlog.camel.internal.streams;

import io.streamlog.StreamWriter;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.CamelContext;
import org.apache.camel.Consumer;
import org.apache.camel.Exchange;
import org.apache.camel.NonManagedService;
import org.apache.camel.Route;
import org.apache.camel.Service;
import org.apache.camel.spi.ShutdownPrepared;
import org.apache.camel.support.ExchangeHelper;
import org.apache.camel.support.LifecycleStrategySupport;
import org.jspecify.annotations.Nullable;

/**
 * Knows when the CamelContext or a route has begun to stop, and ends the blocked sends that it would wait for.
 *
 * <p>Camel stops producers, and fires its route events, only after waiting for the exchanges in flight. Before that it
 * tells just the route's own services, so each route is given one that listens. Thread-safe.
 */
public final class ShutdownTracker extends LifecycleStrategySupport {
    private record Routes(@Nullable String first, @Nullable String current) {
        static Routes of(Exchange exchange) {
            return new Routes(exchange.getFromRouteId(), ExchangeHelper.getAtRouteId(exchange));
        }
    }

    private final Set<String> stoppingRoutes = ConcurrentHashMap.newKeySet();
    private final Map<StreamWriter, Routes> sends = new ConcurrentHashMap<>();
    private volatile boolean contextStopping;

    ShutdownTracker() {}

    /** Returns whether the context, or this route, has begun to stop. */
    public boolean isStopping(@Nullable String routeId) {
        return contextStopping || (routeId != null && stoppingRoutes.contains(routeId));
    }

    /** Returns whether a stop is waiting for this exchange. */
    public boolean awaits(Exchange exchange) {
        return awaits(Routes.of(exchange));
    }

    /** Until {@link #forget}, ends a writer's blocking once the context, or a route of the exchange, begins to stop. */
    public void watch(StreamWriter writer, @Nullable Exchange exchange) {
        Routes routes = exchange == null ? new Routes(null, null) : Routes.of(exchange);
        sends.put(writer, routes);
        if (awaits(routes)) {
            writer.stopBlocking();
        }
    }

    public void forget(StreamWriter writer) {
        sends.remove(writer);
    }

    void start(CamelContext context) {
        contextStopping = context.isStopping();
        onRoutesAdd(context.getRoutes());
    }

    @Override
    public void onContextStopping(CamelContext context) {
        contextStopping = true;
        endBlockedSends();
    }

    // Called again at each restart of a route, when Camel has rebuilt its services.
    @Override
    public void onRoutesAdd(Collection<Route> routes) {
        for (Route route : routes) {
            stoppingRoutes.remove(route.getId());
            route.addService(new RouteListener(this, route.getId()));
        }
    }

    // The only sign that a stop was aborted: Camel starts the consumer again, and none of the route's other services.
    @Override
    public void onServiceAdd(CamelContext context, Service service, @Nullable Route route) {
        if (service instanceof Consumer && route != null) {
            stoppingRoutes.remove(route.getId());
        }
    }

    private boolean awaits(Routes routes) {
        return isStopping(routes.first()) || isStopping(routes.current());
    }

    private void endBlockedSends() {
        sends.forEach((writer, routes) -> {
            if (awaits(routes)) {
                writer.stopBlocking();
            }
        });
    }

    // A record, so that a route ignores a second, equal one.
    private record RouteListener(ShutdownTracker shutdown, String routeId)
            implements Service, ShutdownPrepared, NonManagedService {
        @Override
        public void prepareShutdown(boolean suspendOnly, boolean forced) {
            if (!suspendOnly) {
                shutdown.stoppingRoutes.add(routeId);
                shutdown.endBlockedSends();
            }
        }

        @Override
        public void start() {
            shutdown.stoppingRoutes.remove(routeId);
        }

        @Override
        public void stop() {
            shutdown.stoppingRoutes.remove(routeId);
        }
    }
}
