package io.streamlog.kafka.internal.topic;

import io.streamlog.StreamLogException;
import io.streamlog.StreamSettings;
import io.streamlog.internal.engine.ConfigOverrides;
import io.streamlog.internal.engine.StoreContext;
import io.streamlog.kafka.internal.cluster.KafkaCluster;
import io.streamlog.kafka.internal.cluster.KafkaErrors;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/** The topic of one stream. Thread-safe. */
public final class Topic {
    private final KafkaCluster cluster;
    private final StoreContext context;
    private final String stream;
    private final String name;
    private final ConfigOverrides config;
    private final TopicSetup setup;
    private volatile @Nullable TopicState state;
    private @Nullable CompletableFuture<TopicState> preparation;

    /** Does no I/O. Throws {@link IllegalArgumentException} if the stream's name makes no topic's. */
    public Topic(KafkaCluster cluster, StoreContext context, String stream, ConfigOverrides config) {
        this.cluster = cluster;
        this.context = context;
        this.stream = stream;
        this.name = TopicNames.topicOf(cluster.options().topicPrefix(), stream);
        this.config = config;
        this.setup = new TopicSetup(cluster, this, context.defaults());
    }

    public String stream() {
        return stream;
    }

    public String name() {
        return name;
    }

    /** Asks the cluster. Returns null if there is no such topic. */
    public @Nullable TopicInfo describe() {
        try {
            return TopicInfo.of(cluster.call(
                    "describe " + this,
                    admin -> admin.describeTopics(List.of(name))
                            .topicNameValues()
                            .get(name)));
        } catch (StreamLogException e) {
            if (KafkaErrors.is(e, UnknownTopicOrPartitionException.class)) {
                return null;
            }
            throw e;
        }
    }

    /** Returns the topic as it is now, and first creates it with the stream's settings if there is none. */
    public TopicInfo createIfAbsent() {
        TopicInfo info = describe();
        if (info != null) {
            return info;
        }
        invalidate();
        return cluster.await(prepare(), "create " + this).info();
    }

    /** Returns what {@link #prepare} found, or null if that is to be done, or done again. Does no I/O. */
    @SuppressWarnings("ReferenceEquality") // It is asked at each send, and settings are replaced when they change.
    public @Nullable TopicState prepared() {
        TopicState known = state;
        return known != null && known.settings() == config.settings() && known.provisional() != context.allowsDeletion()
                ? known
                : null;
    }

    /**
     * Creates the topic, or checks it against the stream's settings, in the background. It fails with an {@link
     * IllegalArgumentException} if they differ and the topic may not be altered.
     */
    public synchronized CompletableFuture<TopicState> prepare() {
        if (preparation == null || preparation.isDone()) {
            preparation = cluster.inBackground(() -> {
                TopicState known = prepared();
                while (known == null) {
                    state = setup.run(config.settings(), !context.allowsDeletion());
                    known = prepared();
                }
                return known;
            });
        }
        return preparation;
    }

    /** Has the next send prepare the topic again. */
    public void invalidate() {
        state = null;
    }

    /**
     * Throws {@link IllegalArgumentException} if options that are about to be set do not fit each other, or the topic as it
     * was last prepared. Once set they would stay in force, and fail every send. Does no I/O.
     */
    public void check(StreamSettings added) {
        new TopicSettings(added, TopicSettings.statedPartitions(added).orElse(1));
        if (state != null) {
            setup.check(config.settings().with(added), !context.allowsDeletion());
        }
    }

    /** Returns an offset of each of the first partitions, counting the records of open transactions too. */
    public List<Long> offsets(int partitions, OffsetSpec which) {
        return cluster
                .call(
                        "read the offsets of " + this,
                        admin -> listOffsets(admin, partitions, which, new ListOffsetsOptions()))
                .stream()
                .map(ListOffsetsResultInfo::offset)
                .toList();
    }

    /** Asks for an offset of each of the first partitions, and does not wait. */
    public KafkaFuture<List<ListOffsetsResultInfo>> listOffsets(
            Admin admin, int partitions, OffsetSpec which, ListOffsetsOptions options) {
        Map<TopicPartition, OffsetSpec> request = new LinkedHashMap<>();
        for (int partition = 0; partition < partitions; partition++) {
            request.put(new TopicPartition(name, partition), which);
        }
        return admin.listOffsets(request, options)
                .all()
                .thenApply(found -> request.keySet().stream()
                        .map(partition -> Objects.requireNonNull(found.get(partition)))
                        .toList());
    }

    /** Deletes the records before an offset, in each of some partitions. */
    public void deleteBefore(Map<Integer, Long> offsets) {
        Map<TopicPartition, RecordsToDelete> request = new HashMap<>();
        offsets.forEach((partition, offset) ->
                request.put(new TopicPartition(name, partition), RecordsToDelete.beforeOffset(offset)));
        cluster.call(
                "delete records of " + this,
                admin -> admin.deleteRecords(request).all());
    }

    /** Returns the configs of a topic that exists, or null if the account may not read them. */
    public @Nullable TopicConfigs describeConfigs() {
        return setup.describeConfigs();
    }

    /** Sets some configs, and waits until the brokers show them. */
    public void alter(Map<String, String> configs) {
        setup.alter(configs);
    }

    /** Deletes the topic, and waits until the brokers no longer show it. */
    public void delete() {
        TopicInfo before = describe();
        cluster.call(
                "delete " + this, admin -> admin.deleteTopics(List.of(name)).all());
        setup.awaitPropagation(() -> {
            TopicInfo now = describe();
            return now != null && before != null && now.id().equals(before.id()) ? null : name;
        });
    }

    @Override
    public String toString() {
        return "topic '" + name + "'";
    }
}
