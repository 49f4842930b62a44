package io.streamlog.camel.internal.monitoring;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Metrics;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.streamlog.DirectoryInfo;
import io.streamlog.OnFull;
import io.streamlog.StreamSettings;
import io.streamlog.StreamStore;
import io.streamlog.WriterMetrics;
import io.streamlog.WriterMetrics.Cause;
import io.streamlog.camel.internal.streams.ConsumerView;
import io.streamlog.camel.internal.streams.OpenStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.camel.CamelContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps Micrometer's meters in step with the directories, streams and consumers that there are. A timer does that from
 * memory, once a second; the values come from the {@link Sampler} when a registry reads them. Thread-safe.
 */
final class Meters {
    private static final Logger LOG = LoggerFactory.getLogger(Meters.class);

    private record Subject(String kind, String name) {}

    private final List<MeterRegistry> registries;
    private final Tags common;
    private final Sampler sampler;
    private final Set<StreamStore> knownStores = new HashSet<>();
    private final Map<Subject, MeterGroup<?>> groups = new HashMap<>();
    private boolean closed;
    private boolean warned;

    private Meters(List<MeterRegistry> registries, Tags common, Sampler sampler) {
        this.registries = registries;
        this.common = common;
        this.sampler = sampler;
    }

    /** Returns what removes them again. */
    static Runnable register(CamelContext context, String component, Sampler sampler) {
        Tags common = Tags.of("camelContext", context.getName(), "component", component);
        Meters meters = new Meters(registriesOf(context), common, sampler);
        meters.update();
        ScheduledExecutorService timer =
                context.getExecutorServiceManager().newSingleThreadScheduledExecutor(meters, "StreamLogMeters");
        ScheduledFuture<?> updates = timer.scheduleWithFixedDelay(meters::update, 1, 1, TimeUnit.SECONDS);
        return () -> {
            updates.cancel(false);
            meters.close();
            context.getExecutorServiceManager().shutdownNow(timer);
        };
    }

    /** Frameworks offer a composite and its members as beans, and a meter must reach each member once. */
    private static List<MeterRegistry> registriesOf(CamelContext context) {
        Set<MeterRegistry> beans = context.getRegistry().findByType(MeterRegistry.class);
        List<MeterRegistry> roots = new ArrayList<>(beans);
        for (MeterRegistry bean : beans) {
            if (bean instanceof CompositeMeterRegistry composite) {
                roots.removeAll(composite.getRegistries());
            }
        }
        return roots.isEmpty() ? List.of(Metrics.globalRegistry) : roots;
    }

    private synchronized void update() {
        if (closed || registries.stream().allMatch(Meters::leadsNowhere)) {
            return;
        }
        try {
            addDirectories();
            List<OpenStream> inUse = sampler.streams().inUse();
            inUse.forEach(this::addStream);
            updateConsumers(inUse);
        } catch (RuntimeException | Error e) {
            if (!warned) {
                warned = true;
                LOG.warn("The meters of stream-log are incomplete; trying again every second.", e);
            }
        }
    }

    private synchronized void close() {
        closed = true;
        groups.values().forEach(MeterGroup::remove);
        groups.clear();
    }

    private static boolean leadsNowhere(MeterRegistry registry) {
        return registry instanceof CompositeMeterRegistry composite
                && composite.getRegistries().isEmpty();
    }

    private void addDirectories() {
        for (StreamStore store : sampler.streams().stores().allWithOwn()) {
            if (!knownStores.contains(store)) {
                store.admin().directories().stream()
                        .map(DirectoryInfo::path)
                        .forEach(path -> addDirectory(path.toString()));
                knownStores.add(store);
            }
        }
    }

    private void addDirectory(String path) {
        Tags tags = Tags.of("directory", path);
        add(new Subject("directory", path), tags, all -> all.directories().get(path), MeterCatalog::directory);
    }

    private void addStream(OpenStream stream) {
        String name = stream.log().name();
        Tags tags = Tags.of("stream", name);
        Function<Figures, Figures.@Nullable Stream> select =
                all -> all.streams().get(name);
        add(new Subject("stream", name), tags, select, MeterCatalog::stream);
        WriterMetrics metrics = stream.log().metrics();
        if (!metrics.writing() && metrics.failure() == null && metrics.appended() == 0) {
            return;
        }
        add(new Subject("writer", name), tags, select, MeterCatalog::writer);
        // Six causes for every stream would nearly double the series, most of them zero for ever.
        metrics.deletedMessages().forEach((cause, count) -> {
            if (count > 0 || isExpected(cause, stream.settings())) {
                add(
                        new Subject(cause.name(), name),
                        tags.and("cause", Words.of(cause)),
                        select,
                        group -> MeterCatalog.deletions(group, cause));
            }
        });
    }

    private static boolean isExpected(Cause cause, StreamSettings settings) {
        return switch (cause) {
            case AGE -> settings.maxAge().isPresent();
            case BYTES -> settings.maxBytes().isPresent();
            case MESSAGES -> settings.maxMessages().isPresent();
            case CONSUMED -> settings.deleteConsumed();
            case DISK_FULL -> settings.onDiskFull() == OnFull.DROP_OLDEST;
            case OPERATOR -> false;
        };
    }

    private void updateConsumers(List<OpenStream> inUse) {
        Set<Subject> present = new HashSet<>();
        for (ConsumerView consumer : sampler.streams().consumers()) {
            present.add(addConsumer(consumer.stream(), Words.labelOf(consumer)));
        }
        for (OpenStream stream : inUse) {
            String name = stream.log().name();
            sampler.storedConsumers(name).forEach(stored -> present.add(addConsumer(name, stored.name())));
        }
        groups.entrySet().removeIf(entry -> {
            boolean gone = entry.getKey().kind().equals("consumer") && !present.contains(entry.getKey());
            if (gone) {
                entry.getValue().remove();
            }
            return gone;
        });
    }

    private Subject addConsumer(String stream, String consumer) {
        String key = Sampler.keyOf(stream, consumer);
        Subject subject = new Subject("consumer", key);
        Tags tags = Tags.of("stream", stream, "consumer", consumer);
        add(subject, tags, all -> all.consumers().get(key), MeterCatalog::consumer);
        return subject;
    }

    private <T> void add(
            Subject subject, Tags tags, Function<Figures, @Nullable T> select, Consumer<MeterGroup<T>> definition) {
        if (!groups.containsKey(subject)) {
            MeterGroup<T> group = new MeterGroup<>(registries, common.and(tags), () -> select.apply(sampler.figures()));
            groups.put(subject, group);
            definition.accept(group);
        }
    }
}
