package io.streamlog;

import io.streamlog.internal.text.Names;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The Kafka cluster that holds a store's streams. Immutable. */
public final class KafkaOptions {
    /** Kafka also accepts, and ignores, the name of a listener in front. */
    private static final Pattern SERVER =
            Pattern.compile("(?:[\\w-]+://)?(?:[\\w.-]+|\\[[\\w:.%]+]):([1-9][0-9]{0,4})");

    private final String brokers;
    private final String topicPrefix;
    private final boolean manageTopics;
    private final Map<String, String> properties;

    private KafkaOptions(String brokers, String topicPrefix, boolean manageTopics, Map<String, String> properties) {
        this.brokers = brokers;
        this.topicPrefix = topicPrefix;
        this.manageTopics = manageTopics;
        this.properties = Map.copyOf(properties);
    }

    /**
     * Names a cluster by its bootstrap servers: {@code host:port}, separated by commas.
     *
     * @throws IllegalArgumentException if they have another form
     */
    public static KafkaOptions of(String brokers) {
        if (brokers.contains("@")) {
            // Not quoted, because what precedes the @ is probably a password.
            throw new IllegalArgumentException(
                    "The option brokers holds an @. Give only host:port there, and the login as kafka.sasl.jaas.config.");
        }
        List<String> servers = Arrays.stream(brokers.split("[,\\s]"))
                .filter(server -> !server.isEmpty())
                .toList();
        if (servers.isEmpty() || !servers.stream().allMatch(KafkaOptions::isServer)) {
            throw Units.invalid("brokers", brokers, "Use host:port, separated by commas.");
        }
        return new KafkaOptions(String.join(",", servers), "", false, Map.of());
    }

    /**
     * Sets what is put before a stream's name to make its topic's.
     *
     * @throws IllegalArgumentException if no topic can start with it
     */
    public KafkaOptions withTopicPrefix(String topicPrefix) {
        Names.checkTopicPrefix(topicPrefix);
        return new KafkaOptions(brokers, topicPrefix.strip(), manageTopics, properties);
    }

    /** Sets whether an existing topic is altered to match the options set for its stream. Otherwise a difference fails. */
    public KafkaOptions withManageTopics(boolean manageTopics) {
        return new KafkaOptions(brokers, topicPrefix, manageTopics, properties);
    }

    /**
     * Adds a property for Kafka's clients, such as {@code security.protocol}. One that would weaken a guarantee, such as
     * {@code acks=1}, is refused when the store opens.
     */
    public KafkaOptions withProperty(String name, String value) {
        Map<String, String> more = new HashMap<>(properties);
        more.put(name.strip(), Objects.requireNonNull(value, () -> "The Kafka property " + name + " has no value."));
        return new KafkaOptions(brokers, topicPrefix, manageTopics, more);
    }

    /** Returns the bootstrap servers. */
    public String brokers() {
        return brokers;
    }

    /** Returns the topic prefix, which may be empty. */
    public String topicPrefix() {
        return topicPrefix;
    }

    /** Returns whether existing topics are altered. */
    public boolean manageTopics() {
        return manageTopics;
    }

    /** Returns the clients' properties, unmodifiable. They may hold secrets. */
    public Map<String, String> properties() {
        return properties;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof KafkaOptions that
                && brokers.equals(that.brokers)
                && topicPrefix.equals(that.topicPrefix)
                && manageTopics == that.manageTopics
                && properties.equals(that.properties);
    }

    @Override
    public int hashCode() {
        return Objects.hash(brokers, topicPrefix, manageTopics, properties.keySet());
    }

    /** Names the cluster, and none of the properties. */
    @Override
    public String toString() {
        return "Kafka at " + brokers;
    }

    private static boolean isServer(String text) {
        Matcher server = SERVER.matcher(text);
        return server.matches() && Integer.parseInt(server.group(1)) <= 0xFFFF;
    }
}
