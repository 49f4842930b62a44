package io.streamlog.test.internal;

import io.streamlog.camel.StreamLogEndpoint;
import java.util.ArrayList;
import java.util.List;
import org.apache.camel.CamelContext;
import org.apache.camel.Route;
import org.apache.camel.ServiceStatus;
import org.jspecify.annotations.Nullable;

/** A route that consumes from a stream. */
record StreamRoute(CamelContext context, Route route, StreamLogEndpoint endpoint) {

    static List<StreamRoute> allOf(CamelContext context) {
        List<StreamRoute> routes = new ArrayList<>();
        for (Route route : context.getRoutes()) {
            EndpointOptions source = EndpointOptions.of(route.getEndpoint());
            if (source != null) {
                routes.add(new StreamRoute(context, route, source.endpoint()));
            }
        }
        return routes;
    }

    String id() {
        return route.getId();
    }

    String stream() {
        return endpoint.getName();
    }

    boolean startsByItself() {
        return !Boolean.FALSE.equals(route.isAutoStartup());
    }

    boolean isRunning() {
        ServiceStatus status = context.getRouteController().getRouteStatus(id());
        return status != null && (status.isStarted() || status.isSuspended());
    }

    void start() {
        try {
            context.getRouteController().startRoute(id());
        } catch (Exception e) {
            throw new IllegalStateException("Route '" + id() + "' did not start: " + e.getMessage(), e);
        }
    }

    /** Starts with a new consumer. A route that has never run still holds the one it was set up with, until it stops. */
    void startAnew() {
        stopRoute();
        start();
    }

    void stop() {
        if (isRunning()) {
            stopRoute();
        }
    }

    private void stopRoute() {
        try {
            context.getRouteController().stopRoute(id());
        } catch (Exception e) {
            throw new IllegalStateException("Route '" + id() + "' did not stop: " + e.getMessage(), e);
        }
    }

    /** Returns the value that the endpoint sets for an option, named in camelCase. */
    @Nullable
    String option(String name) {
        return new EndpointOptions(endpoint).text(name);
    }

    /** Changes an option for the consumer that the route creates at its next start. */
    void setOption(String name, @Nullable String value) {
        new EndpointOptions(endpoint).set(name, value);
    }
}
