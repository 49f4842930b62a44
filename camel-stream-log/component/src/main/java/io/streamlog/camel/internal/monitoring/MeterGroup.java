package io.streamlog.camel.internal.monitoring;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** The meters of one directory, stream or consumer. Micrometer holds the group weakly, so its owner must keep it. */
final class MeterGroup<T> {
    private final List<MeterRegistry> registries;
    private final Tags tags;
    private final Supplier<@Nullable T> source;
    private final List<Runnable> removals = new ArrayList<>();
    private volatile boolean removed;

    MeterGroup(List<MeterRegistry> registries, Tags tags, Supplier<@Nullable T> source) {
        this.registries = registries;
        this.tags = tags;
        this.source = source;
    }

    void gauge(String name, @Nullable String unit, String description, Function<T, @Nullable Number> metric) {
        register(Gauge.builder(name, this, group -> group.valueOf(metric))
                .baseUnit(unit)
                .description(description)
                .tags(tags)::register);
    }

    void flag(String name, String description, Predicate<T> condition) {
        gauge(name, null, description, now -> condition.test(now) ? 1 : 0);
    }

    void counter(String name, String description, ToLongFunction<T> metric) {
        MonotonicCounter total = new MonotonicCounter(metric);
        register(FunctionCounter.builder(name, this, group -> (double) total.read())
                .description(description)
                .tags(tags)::register);
    }

    void timer(String name, String description, ToLongFunction<T> count, ToLongFunction<T> nanos) {
        MonotonicCounter times = new MonotonicCounter(count);
        MonotonicCounter time = new MonotonicCounter(nanos);
        register(FunctionTimer.builder(
                        name, this, group -> times.read(), group -> (double) time.read(), TimeUnit.NANOSECONDS)
                .description(description)
                .tags(tags)::register);
    }

    void remove() {
        removed = true;
        removals.forEach(Runnable::run);
    }

    private void register(Function<MeterRegistry, Meter> builder) {
        for (MeterRegistry registry : registries) {
            Meter meter = builder.apply(registry);
            removals.add(() -> registry.remove(meter));
        }
    }

    private double valueOf(Function<T, @Nullable Number> metric) {
        T now = current();
        Number value = now == null ? null : metric.apply(now);
        return value == null ? Double.NaN : value.doubleValue();
    }

    private @Nullable T current() {
        try {
            return source.get();
        } catch (IllegalStateException e) {
            // A scrape that began before the component stopped finds its stores closed.
            if (removed) {
                return null;
            }
            throw e;
        }
    }

    /** A counter must never fall, but a consumer counts from zero each time its route starts. */
    private final class MonotonicCounter {
        private final ToLongFunction<T> metric;
        private long earlierRuns;
        private long thisRun;

        MonotonicCounter(ToLongFunction<T> metric) {
            this.metric = metric;
        }

        synchronized long read() {
            T now = current();
            if (now != null) {
                long count = metric.applyAsLong(now);
                earlierRuns += count < thisRun ? thisRun : 0;
                thisRun = count;
            }
            return earlierRuns + thisRun;
        }
    }
}
