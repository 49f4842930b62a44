package io.streamlog.camel.internal.options;

import io.streamlog.KafkaOptions;
import io.streamlog.internal.text.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.Supplier;
import org.apache.camel.CamelContext;
import org.jspecify.annotations.Nullable;

/** The options of a component that concern only Kafka, as they are set. They apply to every cluster that it uses. */
public final class ClusterOptions {
    private final BinaryOperator<String> resolver;
    private final KafkaProperties properties;
    private @Nullable String topicPrefix;
    private @Nullable String manageTopics;
    private @Nullable String forceDisk;

    /** Takes a resolver as {@link StreamOptions} does. */
    public ClusterOptions(BinaryOperator<String> resolver, Supplier<@Nullable CamelContext> context) {
        this.resolver = resolver;
        this.properties = new KafkaProperties(context);
    }

    /** Throws {@link IllegalArgumentException} for the first bad value. */
    public KafkaOptions toOptions(Brokers brokers) {
        KafkaOptions options = KafkaOptions.of(brokers.toString())
                .withTopicPrefix(topicPrefix == null ? "" : resolver.apply("topic-prefix", topicPrefix))
                .withManageTopics(isOn("manage-topics", manageTopics));
        for (Map.Entry<String, Object> property : properties.entrySet()) {
            Object value = property.getValue();
            options = options.withProperty(
                    property.getKey(), value instanceof Class<?> type ? type.getName() : value.toString());
        }
        return options;
    }

    /** Checks what can be checked without a cluster. */
    public void check() {
        if (topicPrefix != null) {
            Names.checkTopicPrefix(resolver.apply("topic-prefix", topicPrefix));
        }
        isOn("manage-topics", manageTopics);
        forcesDisk();
        // Ignoring it would keep on disk what was meant for the cluster.
        if (properties.containsKey("bootstrap.servers")) {
            throw new IllegalArgumentException(
                    "The option kafka.bootstrap.servers is not used. Name the servers in the option brokers.");
        }
    }

    public boolean forcesDisk() {
        return isOn("force-disk", forceDisk);
    }

    /** Returns the kebab-case names of the options that only a stream on Kafka would use. */
    public List<String> namesSet() {
        List<String> names = new ArrayList<>();
        if (topicPrefix != null) {
            names.add("topic-prefix");
        }
        if (manageTopics != null) {
            names.add("manage-topics");
        }
        properties.keySet().forEach(name -> names.add(KafkaProperties.PREFIX + name));
        return names;
    }

    private boolean isOn(String option, @Nullable String text) {
        return text != null && Switch.isOn(option, resolver.apply(option, text));
    }

    public Map<String, Object> getProperties() {
        return properties;
    }

    public @Nullable String getTopicPrefix() {
        return topicPrefix;
    }

    public void setTopicPrefix(@Nullable String topicPrefix) {
        this.topicPrefix = topicPrefix;
    }

    public @Nullable String getManageTopics() {
        return manageTopics;
    }

    public void setManageTopics(@Nullable String manageTopics) {
        this.manageTopics = manageTopics;
    }

    public @Nullable String getForceDisk() {
        return forceDisk;
    }

    public void setForceDisk(@Nullable String forceDisk) {
        this.forceDisk = forceDisk;
    }
}
