package io.streamlog.kafka.internal.read;

import io.streamlog.StreamLogException;
import io.streamlog.internal.text.InternalNames;
import io.streamlog.kafka.internal.cluster.KafkaCluster;
import io.streamlog.kafka.internal.cluster.KafkaErrors;
import io.streamlog.kafka.internal.topic.Topic;
import io.streamlog.kafka.internal.topic.TopicInfo;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a topic's {@link TopicOffsets} up to date for as long as anyone asks, with no thread of its own. It uses the admin
 * client, because a consumer's requests wait behind its fetch, and a consumer never tells of a new topic id. Thread-safe.
 */
public final class TopicWatch {
    private static final Logger LOG = LoggerFactory.getLogger(TopicWatch.class);
    private static final long INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** The broker logs each denial. */
    private static final long DENIED_INTERVAL_NANOS = TimeUnit.MINUTES.toNanos(1);

    private static final int TIMEOUT_MILLIS = 15_000;

    private final KafkaCluster cluster;
    private final Topic topic;
    private final String action;
    private final Set<Runnable> listeners = ConcurrentHashMap.newKeySet();
    private final AtomicLong requests = new AtomicLong();

    private volatile long dueNanos = System.nanoTime();
    private volatile @Nullable TopicOffsets last;
    private volatile @Nullable StreamLogException failure;
    private long newestAnswered;

    TopicWatch(KafkaCluster cluster, Topic topic) {
        this.cluster = cluster;
        this.topic = topic;
        this.action = "read " + topic;
    }

    /** Asks the cluster, and waits for its answer. */
    public TopicOffsets fetch() {
        return cluster.call(action, this::request);
    }

    /** Returns the latest answer, or null before the first. If that is old, it asks again, and does not wait. */
    @SuppressWarnings("FutureReturnValueIgnored") // The request records its own outcome.
    public @Nullable TopicOffsets recent() {
        if (System.nanoTime() - dueNanos >= 0 && cluster.failure() == null && !cluster.isClosed()) {
            request(cluster.admin());
        }
        return last;
    }

    /** Returns whether the latest answer was that there is no such topic. */
    public boolean isMissing() {
        TopicOffsets topic = last;
        return topic != null && !topic.exists();
    }

    /** Returns the latest answer, or null before the first. */
    @Nullable
    TopicOffsets last() {
        return last;
    }

    /** Returns why the cluster or the topic did not answer when it was last asked, or null. */
    @Nullable
    StreamLogException failure() {
        StreamLogException outage = cluster.failure();
        return outage != null ? outage : failure;
    }

    /** The listener runs on the admin client's thread after each change, and must not wait. */
    void addListener(Runnable listener) {
        listeners.add(listener);
    }

    void removeListener(Runnable listener) {
        listeners.remove(listener);
    }

    private CompletableFuture<TopicOffsets> request(Admin admin) {
        dueNanos = System.nanoTime() + INTERVAL_NANOS;
        long request = requests.incrementAndGet();
        CompletableFuture<TopicOffsets> answer = new CompletableFuture<>();
        var unused = admin.describeTopics(List.of(topic.name()), new DescribeTopicsOptions().timeoutMs(TIMEOUT_MILLIS))
                .allTopicNames()
                .toCompletionStage()
                .thenCompose(topics -> offsetsOf(admin, TopicInfo.of(Objects.requireNonNull(topics.get(topic.name())))))
                .whenComplete((found, error) -> {
                    if (error == null || meansMissing(error)) {
                        TopicOffsets offsets = error == null ? found : TopicOffsets.MISSING;
                        record(request, offsets, null);
                        answer.complete(offsets);
                    } else {
                        record(request, null, ReadErrors.translate(cluster, error, action));
                        answer.completeExceptionally(error);
                    }
                });
        return answer;
    }

    /**
     * Every named consumer looks for its internal streams, and the broker denies a topic whether or not it exists. One that has
     * none must work with rights on its own topic alone.
     */
    private boolean meansMissing(Throwable error) {
        TopicOffsets before = last;
        if (!InternalNames.isInternal(topic.stream())
                || !KafkaErrors.is(error, TopicAuthorizationException.class)
                || (before != null && before.exists())) {
            return KafkaErrors.is(error, UnknownTopicOrPartitionException.class);
        }
        dueNanos = System.nanoTime() + DENIED_INTERVAL_NANOS;
        if (before == null) {
            LOG.warn(
                    "The Kafka account may not describe topic '{}', so any later retries or redriven messages in it are not"
                            + " delivered. A consumer that has never had dead-letter has none. Otherwise grant it the topics"
                            + " that start with topic-prefix and then _.",
                    topic.name());
        }
        return true;
    }

    private CompletionStage<TopicOffsets> offsetsOf(Admin admin, TopicInfo info) {
        return list(admin, info.partitions(), OffsetSpec.earliest())
                .thenCombine(
                        list(admin, info.partitions(), OffsetSpec.latest()),
                        (firsts, ends) -> new TopicOffsets(info.id(), firsts, ends));
    }

    private CompletionStage<List<Long>> list(Admin admin, int count, OffsetSpec which) {
        ListOffsetsOptions committed = new ListOffsetsOptions(IsolationLevel.READ_COMMITTED).timeoutMs(TIMEOUT_MILLIS);
        return topic.listOffsets(admin, count, which, committed)
                .toCompletionStage()
                .thenApply(found ->
                        found.stream().map(ListOffsetsResultInfo::offset).toList());
    }

    private void record(long request, @Nullable TopicOffsets offsets, @Nullable StreamLogException problem) {
        boolean changed;
        synchronized (this) {
            if (request < newestAnswered) {
                return;
            }
            newestAnswered = request;
            changed = problem != null || failure != null || !Objects.equals(offsets, last);
            last = offsets != null ? offsets : last;
            failure = problem;
        }
        if (changed) {
            listeners.forEach(Runnable::run);
        }
    }
}
