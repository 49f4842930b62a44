package io.streamlog.camel.internal.monitoring;

import io.streamlog.camel.internal.streams.StreamRegistry;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Supplier;
import org.apache.camel.CamelContext;
import org.apache.camel.Component;
import org.apache.camel.console.DevConsoleRegistry;
import org.apache.camel.health.HealthCheckRegistry;
import org.apache.camel.impl.engine.AbstractCamelContext;
import org.apache.camel.spi.LifecycleStrategy;
import org.apache.camel.support.LifecycleStrategySupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Shows a started component to each kind of monitoring that the application has. This class names no type of an optional
 * library, and the classes that do are loaded only if it is there. Thread-safe.
 */
public final class Monitoring {
    private static final Logger LOG = LoggerFactory.getLogger(Monitoring.class);

    private final StreamRegistry streams;
    private final Deque<Runnable> cleanups = new ArrayDeque<>();
    private boolean started;

    public Monitoring(StreamRegistry streams) {
        this.streams = streams;
    }

    /** Everything is named after the component, since an application may add several under names of its own. */
    public synchronized void start(Component component) {
        started = true;
        CamelContext context = component.getCamelContext();
        for (String name : context.getComponentNames()) {
            if (component.equals(context.hasComponent(name))) {
                registerAll(context, name);
                return;
            }
        }
        // A running CamelContext starts a new component before it gives it a name.
        LifecycleStrategy naming = new LifecycleStrategySupport() {
            @Override
            public void onComponentAdd(String name, Component added) {
                if (component.equals(added) && context.getLifecycleStrategies().remove(this)) {
                    registerAll(context, name);
                }
            }
        };
        context.addLifecycleStrategy(naming);
        cleanups.push(() -> context.getLifecycleStrategies().remove(naming));
    }

    private synchronized void registerAll(CamelContext context, String name) {
        MetricsSampler sampler = new MetricsSampler(streams);
        if (HealthCheckRegistry.get(context) != null) {
            tryRegister("health checks", () -> ReadinessCheck.register(context, name, streams));
        }
        if (DevConsoleRegistry.get(context) != null) {
            tryRegister("dev console", () -> StreamDevConsole.register(context, name, sampler));
        }
        if (!(context instanceof AbstractCamelContext engine && engine.isJMXDisabled())) {
            tryRegister("MBean", () -> MBeanRegistration.register(context.getName(), name, streams, sampler));
        }
        if (hasMicrometer()) {
            // Services that start after the components can still bind a MeterRegistry.
            streams.startup()
                    .whenStarted(() ->
                            tryRegister("meters", () -> MicrometerBinder.register(context, name, streams, sampler)));
        }
    }

    public synchronized void stop() {
        started = false;
        while (!cleanups.isEmpty()) {
            try {
                cleanups.pop().run();
            } catch (RuntimeException e) {
                LOG.warn("Part of the monitoring of stream-log could not be removed.", e);
            }
        }
    }

    /** Messages must flow even if a monitoring library refuses, or is of a version that does not fit. */
    private synchronized void tryRegister(String what, Supplier<Runnable> registration) {
        try {
            if (started) {
                cleanups.push(registration.get());
            }
        } catch (RuntimeException | LinkageError e) {
            LOG.warn("stream-log runs without its {}, which could not be registered.", what, e);
        }
    }

    private static boolean hasMicrometer() {
        try {
            Class.forName("io.micrometer.core.instrument.MeterRegistry", false, Monitoring.class.getClassLoader());
            return true;
        } catch (ClassNotFoundException e) {
            return false;
        }
    }
}
