package io.streamlog.test.internal;

import io.streamlog.Position;
import io.streamlog.StreamLog;
import io.streamlog.StreamLogException;
import io.streamlog.StreamReader;
import io.streamlog.Units;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Runs a range through a route by restarting it with other options on its endpoint. Replacing the route, as AdviceWith
 * does, would discard the mock endpoints that the test already holds.
 */
public final class Replay {
    private record Range(long from, long until) {
        @Override
        public String toString() {
            return "offsets " + from + " until " + until;
        }
    }

    private final Application application;
    private final Duration timeout;

    public Replay(Application application, Duration timeout) {
        this.application = application;
        this.timeout = timeout;
    }

    public void ofStream(String stream, Position from, Position until) {
        List<StreamRoute> routes = application.routesOf(stream);
        if (routes.isEmpty()) {
            throw new IllegalArgumentException("No route consumes from stream '" + stream + "'. " + choices());
        }
        run(routes, resolve(stream, from, until));
    }

    public void throughRoute(String routeId, Position from, Position until) {
        StreamRoute route = application.routes().stream()
                .filter(candidate -> candidate.id().equals(routeId))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(
                        "No route with the id '" + routeId + "' consumes from a stream. " + choices()));
        run(List.of(route), resolve(route.stream(), from, until));
    }

    private void run(List<StreamRoute> routes, Range range) {
        // Routes with the same URI share an endpoint, which reports completion only when none of them is running.
        for (StreamRoute other : application.routes()) {
            if (routes.stream().anyMatch(route -> route.endpoint().equals(other.endpoint()))) {
                application.hold(other);
            }
        }
        routes.forEach(route -> run(route, range));
    }

    private void run(StreamRoute route, Range range) {
        Map<String, @Nullable String> replaced = new HashMap<>();
        optionsFor(route, range).forEach((name, value) -> {
            replaced.put(name, route.option(name));
            route.setOption(name, value);
        });
        String replay =
                "The replay of " + range + " of stream '" + route.stream() + "' through route '" + route.id() + "'";
        try {
            route.startAnew();
            route.endpoint().awaitCompletion(timeout);
        } catch (StreamLogException e) {
            throw new AssertionError(replay + " failed. " + e.getMessage(), e);
        } catch (TimeoutException e) {
            String late = replay + " did not finish within " + Units.formatDuration(timeout) + ".";
            Throwable failure = RouteFailures.of(application.consumers(route));
            if (failure != null) {
                throw RouteFailures.timeout(late, failure);
            }
            throw new AssertionError(
                    late + " Look for a step that blocks or a missing ack, or raise the kit's timeout.", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new AssertionError(replay + " was interrupted.", e);
        } finally {
            replaced.forEach(route::setOption);
            route.stop();
        }
    }

    private static Map<String, @Nullable String> optionsFor(StreamRoute route, Range range) {
        Map<String, @Nullable String> options = new HashMap<>();
        options.put("offset", Long.toString(range.from()));
        options.put("until", Long.toString(range.until()));
        options.put("consumerName", null);
        // The kit's clock stands still during a replay, so whatever waited for it would never come.
        options.put("deliveryDelay", null);
        options.put("retryLater", null);
        if (route.option("retryLater") != null && route.option("maxAttempts") == null) {
            options.put("maxAttempts", "1");
        }
        if (route.option("deadLetter") == null
                && isUnsetOr("retry", route.option("onError"))
                && isUnsetOr("unlimited", route.option("maxAttempts"))) {
            options.put("onError", "stop");
        }
        return options;
    }

    private static boolean isUnsetOr(String expected, @Nullable String value) {
        return value == null || value.equalsIgnoreCase(expected);
    }

    // A consumer would skip what is deleted and wait for what is unwritten. In a test either is a mistake.
    private Range resolve(String stream, Position from, Position until) {
        StreamLog log = application.log(stream);
        Range held = new Range(log.firstOffset(), log.nextOffset());
        Range range = new Range(offsetOf(log, from), offsetOf(log, until));
        if (range.from() > range.until()) {
            throw new IllegalArgumentException("Cannot replay " + range + ": the range ends before it starts.");
        }
        if (range.from() < held.from() || range.until() > held.until()) {
            throw new IllegalArgumentException("Cannot replay " + range + ": stream '" + stream + "' holds "
                    + (held.from() == held.until() ? "nothing. Seed it first." : held + "."));
        }
        return range;
    }

    private static long offsetOf(StreamLog log, Position position) {
        if (position instanceof Position.Offset offset) {
            return offset.value();
        }
        try (StreamReader reader = log.read(position)) {
            return reader.position();
        }
    }

    private String choices() {
        List<String> routes = application.routes().stream()
                .map(route -> "'" + route.id() + "' from '" + route.stream() + "'")
                .toList();
        return routes.isEmpty()
                ? "Add a route that starts with from(\"stream-log:...\")."
                : "The routes that consume from streams are " + String.join(", ", routes) + ".";
    }
}
