package io.streamlog.kafka.internal.topic;

import io.streamlog.StreamLogException;
import io.streamlog.StreamSettings;
import io.streamlog.internal.text.InternalNames;
import io.streamlog.internal.text.Text;
import io.streamlog.kafka.internal.cluster.KafkaCluster;
import io.streamlog.kafka.internal.cluster.KafkaErrors;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates a stream's topic, or brings an existing one in line with its settings. One thread at a time may {@link #run}. */
final class TopicSetup {
    private static final Logger LOG = LoggerFactory.getLogger(TopicSetup.class);
    private static final long PROPAGATION_NANOS = TimeUnit.SECONDS.toNanos(20);

    private final KafkaCluster cluster;
    private final Topic topic;
    private final StreamSettings defaults;
    private final Set<String> warnings = new HashSet<>();

    /** The result of the last run that succeeded. */
    private volatile @Nullable TopicState last;

    /** The topic that this store created, and what it has given it. */
    private @Nullable UUID ownId;

    private Map<String, String> ownConfigs = Map.of();

    TopicSetup(KafkaCluster cluster, Topic topic, StreamSettings defaults) {
        this.cluster = cluster;
        this.topic = topic;
        this.defaults = defaults;
    }

    /** @param provisional whether more options may follow, so that nothing may be deleted yet */
    TopicState run(StreamSettings settings, boolean provisional) {
        TopicState before = last;
        TopicInfo info = topic.describe();
        if (info == null) {
            info = create(settings);
        }
        TopicConfigs configs = describeConfigs();
        boolean replaced = before != null && !before.info().id().equals(info.id());
        if (replaced) {
            warn("The " + topic + " was deleted with its messages, and exists anew with the id " + info.id() + ".");
        }
        // No option reaches an internal topic, so nobody could have its retention lifted by one.
        boolean internal = InternalNames.isInternal(topic.stream());
        if ((replaced || (internal && before == null)) && configs != null && configs.allDefaults()) {
            configs = adopt(info, configs, settings);
        }
        boolean own = info.id().equals(ownId);
        // What an operator changes while the stream is written is not undone, and fails no send.
        if (before == null || replaced || !before.settings().equals(settings) || before.provisional() != provisional) {
            Map<String, String> changes =
                    compare(settings, provisional).changes(info, configs, own ? ownConfigs : null);
            checkRights(settings);
            if (!changes.isEmpty()) {
                warnIfCompactionStarts(info, configs, changes);
                alter(changes);
                configs = configs == null ? null : configs.with(changes);
                LOG.info("Altered {}: {}", topic, changes);
            }
            ownConfigs = new TopicSettings(settings, info.partitions()).forNewTopic();
        }
        if (configs == null) {
            warn("The account may not read the configs of " + topic + ", so its limits and retention are unverified."
                    + " By default Kafka deletes messages after 7 days. Grant DescribeConfigs on the topic.");
        } else if (!provisional) {
            configs.warnings(settings, internal).forEach(warning -> warn("The " + topic + " " + warning));
        }
        if (before == null || replaced || before.info().partitions() != info.partitions()) {
            awaitLeaders(info);
        }
        TopicState state = new TopicState(info, configs, own ? ownConfigs : null, settings, provisional);
        last = state;
        return state;
    }

    /** Throws what {@link #run} would for these settings, as far as that is known without I/O. */
    void check(StreamSettings settings, boolean provisional) {
        TopicState known = last;
        if (known != null) {
            compare(settings, provisional).changes(known.info(), known.configs, known.ownConfigs);
        }
    }

    private TopicComparison compare(StreamSettings settings, boolean provisional) {
        return new TopicComparison(
                topic, settings, defaults, provisional, cluster.options().manageTopics());
    }

    private TopicInfo create(StreamSettings settings) {
        int partitions = TopicSettings.statedPartitions(settings).orElse(1);
        Map<String, String> configs = new TopicSettings(settings, partitions).forNewTopic();
        NewTopic request = new NewTopic(topic.name(), Optional.of(partitions), Optional.empty()).configs(configs);
        String action = "create " + topic;
        TopicNames.checkDistinct(
                topic.name(), cluster.call(action, admin -> admin.listTopics().names()));
        try {
            ownId = TopicInfo.toUuid(cluster.call(
                    action, admin -> admin.createTopics(List.of(request)).topicId(topic.name())));
            ownConfigs = configs;
            LOG.info("Created {} with {}. It {}.", topic, Text.count(partitions, "partition"), settings);
        } catch (StreamLogException e) {
            if (KafkaErrors.is(e, AuthorizationException.class)) {
                throw new StreamLogException(
                        "There is no " + topic + ", and the Kafka account may not create it. Grant it Create, or have"
                                + " the topic created with " + configs + ".",
                        e.getCause());
            }
            if (!KafkaErrors.is(e, TopicExistsException.class)) {
                throw e;
            }
        }
        return awaitPropagation(topic::describe);
    }

    /**
     * Anyone may have just created the partitions. A leader that is not ready refuses a producer's first batch, and may then
     * store the next ones, since it takes any sequence number from a producer that it does not know.
     */
    private void awaitLeaders(TopicInfo info) {
        // A partition with no leader is offline, not new, and must not hold up sends to the others.
        if (info.leastInSync() > 0) {
            // Only a leader answers this, and the client asks until it does. For the latest offset, a leader that was
            // just elected would wait for its followers too.
            awaitPropagation(() -> topic.offsets(info.partitions(), OffsetSpec.earliest()));
        }
    }

    /** A send to a deleted topic has the broker create it with no config of its own, so with seven days' retention. */
    private TopicConfigs adopt(TopicInfo info, TopicConfigs configs, StreamSettings settings) {
        Map<String, String> wanted = new TopicSettings(settings, info.partitions()).forNewTopic();
        try {
            alter(wanted);
        } catch (StreamLogException e) {
            if (!KafkaErrors.is(e, AuthorizationException.class)) {
                throw e;
            }
            warn(e.getMessage() + " It has the broker's defaults.");
            return configs;
        }
        ownId = info.id();
        ownConfigs = wanted;
        warn("The " + topic + " had the broker's defaults, and now " + settings + ". Set"
                + " auto.create.topics.enable=false on the brokers, so that a send cannot create a topic.");
        return configs.with(wanted);
    }

    /** Returns null if the account may not. */
    @Nullable
    TopicConfigs describeConfigs() {
        try {
            return TopicConfigs.of(awaitPropagation(() -> cluster.call(
                    "read the configs of " + topic,
                    admin -> admin.describeConfigs(List.of(resource())).values().get(resource()))));
        } catch (StreamLogException e) {
            if (KafkaErrors.is(e, AuthorizationException.class)) {
                return null;
            }
            throw e;
        }
    }

    /** On disk such messages are kept. Only reading the whole topic could tell whether it has any. */
    private void warnIfCompactionStarts(TopicInfo info, @Nullable TopicConfigs configs, Map<String, String> changes) {
        if (configs != null
                && !configs.isCompacted()
                && configs.with(changes).isCompacted()
                && topic.offsets(info.partitions(), OffsetSpec.latest()).stream()
                        .anyMatch(end -> end > 0)) {
            warn("The " + topic + " is compacted from now on, so the brokers delete any message without a key that it"
                    + " holds.");
        }
    }

    private void checkRights(StreamSettings settings) {
        if (settings.maxMessages().isEmpty()) {
            return;
        }
        DescribeTopicsOptions withRights = new DescribeTopicsOptions().includeAuthorizedOperations(true);
        Set<AclOperation> rights = awaitPropagation(() -> cluster.call(
                        "describe " + topic,
                        admin -> admin.describeTopics(List.of(topic.name()), withRights)
                                .topicNameValues()
                                .get(topic.name())))
                .authorizedOperations();
        if (rights != null && !rights.contains(AclOperation.DELETE)) {
            throw new IllegalArgumentException("Stream '" + topic.stream() + "' has max-messages, but the Kafka account"
                    + " may not delete records of " + topic + ". Grant it Delete, or use max-age or max-bytes.");
        }
    }

    void alter(Map<String, String> configs) {
        List<AlterConfigOp> changes = configs.entrySet().stream()
                .map(config -> new AlterConfigOp(
                        new ConfigEntry(config.getKey(), config.getValue()), AlterConfigOp.OpType.SET))
                .toList();
        cluster.call(
                "alter " + topic,
                admin -> admin.incrementalAlterConfigs(Map.of(resource(), changes))
                        .all());
        // Until a broker has the change, it would refuse a message that the new size allows.
        awaitPropagation(() -> {
            TopicConfigs now = describeConfigs();
            return now == null || now.values().entrySet().containsAll(configs.entrySet()) ? configs : null;
        });
    }

    /** The controller has made a change, of which the broker that is asked may not have heard yet. */
    <T> T awaitPropagation(Supplier<@Nullable T> question) {
        for (long start = System.nanoTime(); System.nanoTime() - start < PROPAGATION_NANOS; ) {
            try {
                T answer = question.get();
                if (answer != null) {
                    return answer;
                }
            } catch (StreamLogException e) {
                if (!KafkaErrors.is(e, UnknownTopicOrPartitionException.class)) {
                    throw e;
                }
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
        }
        throw cluster.translate(new TimeoutException("The brokers do not show the change."), "set up " + topic);
    }

    private ConfigResource resource() {
        return new ConfigResource(ConfigResource.Type.TOPIC, topic.name());
    }

    private void warn(String warning) {
        if (warnings.add(warning)) {
            LOG.warn("{}", warning);
        }
    }
}
