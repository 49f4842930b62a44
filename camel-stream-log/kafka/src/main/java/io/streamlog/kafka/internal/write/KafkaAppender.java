package io.streamlog.kafka.internal.write;

import io.streamlog.BrokerUnavailableException;
import io.streamlog.Message;
import io.streamlog.SendResult;
import io.streamlog.StreamLogException;
import io.streamlog.StreamSettings;
import io.streamlog.WriterMetrics;
import io.streamlog.internal.engine.Appender;
import io.streamlog.internal.engine.ConfigOverrides;
import io.streamlog.internal.engine.StoreContext;
import io.streamlog.internal.engine.WriterStats;
import io.streamlog.kafka.internal.cluster.KafkaCluster;
import io.streamlog.kafka.internal.cluster.KafkaErrors;
import io.streamlog.kafka.internal.topic.Topic;
import io.streamlog.kafka.internal.topic.TopicInfo;
import io.streamlog.kafka.internal.topic.TopicState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.errors.AuthenticationException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The write side of a topic. A send is durable once it is acknowledged, so there is nothing to flush, and nothing to own. */
public final class KafkaAppender implements Appender {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaAppender.class);
    private static final long SETUP_NANOS = TimeUnit.SECONDS.toNanos(30);

    final Topic topic;
    final KafkaCluster cluster;
    final Producers producers;
    private final Writers writers;
    private final StoreContext context;
    private final ConfigOverrides config;
    private final WriterStats stats;
    private final Object trimming = new Object();

    private volatile boolean writing;
    /** Whether it was opened and its topic has not been prepared since, which is then done in the background. */
    private volatile boolean opening;

    private volatile @Nullable IllegalArgumentException misconfiguration;
    private volatile @Nullable String trimFailure;

    public KafkaAppender(Writers writers, StoreContext context, Topic topic, ConfigOverrides config) {
        this.writers = writers;
        this.cluster = writers.cluster;
        this.producers = writers.producers;
        this.context = context;
        this.topic = topic;
        this.config = config;
        this.stats = new WriterStats(topic.stream());
    }

    /** An outage does not fail this: the topic is then prepared when the cluster is back. */
    @Override
    public void open() {
        try {
            // Made now, so that the first send does not spend its block-timeout on that.
            producers.shared(Producers.Limits.of(prepare(SETUP_NANOS)));
        } catch (BrokerUnavailableException outage) {
            throwIfLoginRefused(outage);
            opening = true;
        }
        startWriting();
    }

    @Override
    public Append newAppend(List<Message> messages, List<SendResult> results) {
        return new PlainAppend(this, messages, results);
    }

    @Override
    public Append newBatch(List<Message> messages, @Nullable String dedupId, List<SendResult> results) {
        KafkaAppend.refuseDedupId(dedupId);
        return new TransactionalAppend(this, messages, results);
    }

    @Override
    public @Nullable Supplier<SendResult> startSend(Message message) {
        TopicState state = topic.prepared();
        return state == null || cluster.failure() != null
                ? null
                : new PlainAppend(this, List.of(message), new ArrayList<>(1)).start(state);
    }

    @Override
    public @Nullable StreamLogException tryFlush() {
        return null;
    }

    @Override
    public @Nullable StreamLogException lastLoss() {
        return null;
    }

    @Override
    public StreamSettings settings() {
        return config.settings();
    }

    @Override
    public List<ConfigOverrides> sharedConfigs() {
        return List.of();
    }

    /** Throws {@link IllegalArgumentException} if the topic differs from the new options, and may not be altered. */
    @Override
    public void reconfigure() {
        if (writing) {
            try {
                prepare(SETUP_NANOS);
            } catch (StreamLogException e) {
                stats.setFailure(e);
            }
        }
    }

    @Override
    public void applyRetention() {
        if (writing) {
            try {
                trim(prepare(SETUP_NANOS));
            } catch (StreamLogException e) {
                stats.setFailure(e);
            } catch (IllegalArgumentException e) {
                LOG.debug("The engine throws this, once all streams have had their turn.", e);
            }
        }
    }

    @Override
    public WriterStats stats() {
        return stats;
    }

    @Override
    public WriterMetrics metrics() {
        StreamLogException outage = writing ? cluster.failure() : null;
        return stats.toMetrics(writing, outage != null ? outage : stats.failure());
    }

    @Override
    public @Nullable String warning() {
        return trimFailure;
    }

    @Override
    public void close() {
        writing = false;
        writers.unwatch(this);
    }

    /** Returns the topic, once it exists and agrees with the stream's settings. */
    TopicState prepare(long timeoutNanos) {
        context.requireOpen();
        TopicState known = topic.prepared();
        TopicState state = known != null ? known : awaitPreparation(timeoutNanos);
        if (known == null || opening || misconfiguration != null) {
            opening = false;
            misconfiguration = null;
            stats.clearFailure();
        }
        return state;
    }

    private TopicState awaitPreparation(long timeoutNanos) {
        String action = "write to " + topic;
        cluster.requireAvailable(action);
        try {
            return cluster.await(topic.prepare(), action, timeoutNanos);
        } catch (IllegalArgumentException e) {
            misconfiguration = e;
            stats.setFailure(new StreamLogException(String.valueOf(e.getMessage()), e));
            throw e;
        }
    }

    /** A wrong password fails a start or a send at once, where an outage is waited for. */
    static void throwIfLoginRefused(BrokerUnavailableException outage) {
        if (KafkaErrors.is(outage, AuthenticationException.class)) {
            throw new StreamLogException(String.valueOf(outage.getMessage()), outage.getCause());
        }
    }

    void startWriting() {
        if (!writing) {
            writers.watch(this);
            writing = true;
        }
    }

    void throwIfMisconfigured() {
        IllegalArgumentException known = misconfiguration;
        if (known != null) {
            throw new IllegalArgumentException(known.getMessage(), known);
        }
    }

    /** Does the periodic work, given the topic as it is now; null if there is none. */
    void maintain(@Nullable TopicInfo info) {
        TopicState before = topic.prepared();
        if (before != null
                && (info == null
                        || !info.id().equals(before.info().id())
                        || info.partitions() != before.info().partitions())) {
            topic.invalidate();
        }
        try {
            if (info == null && !opening) {
                // Someone deleted it on purpose. The next send creates it.
                clearOutage();
                return;
            }
            TopicState state = prepare(SETUP_NANOS);
            if (info != null && info.leastInSync() >= Math.max(1, state.minInSync())) {
                clearOutage();
            }
            trim(state);
        } catch (StreamLogException e) {
            stats.setFailure(e);
        } catch (IllegalArgumentException | IllegalStateException e) {
            LOG.debug("The metrics and the next send report this, unless the store has closed.", e);
        }
    }

    /** An application that is not ready gets no messages to send, so health must not wait for a send to succeed. */
    private void clearOutage() {
        StreamLogException failure = stats.failure();
        if (failure instanceof BrokerUnavailableException
                || (failure != null && KafkaErrors.is(failure, AuthenticationException.class))) {
            stats.clearFailure();
        }
    }

    /** Applies {@code max-messages}, for which Kafka has no config. */
    private void trim(TopicState state) {
        if (state.settings().maxMessages().isEmpty() || state.provisional()) {
            return;
        }
        int partitions = state.info().partitions();
        long kept = (state.settings().maxMessages().getAsLong() - 1) / partitions + 1;
        synchronized (trimming) {
            try {
                List<Long> firsts = topic.offsets(partitions, OffsetSpec.earliest());
                List<Long> ends = topic.offsets(partitions, OffsetSpec.latest());
                Map<Integer, Long> newFirsts = new HashMap<>();
                for (int partition = 0; partition < partitions; partition++) {
                    if (ends.get(partition) - kept > firsts.get(partition)) {
                        newFirsts.put(partition, ends.get(partition) - kept);
                    }
                }
                if (!newFirsts.isEmpty()) {
                    topic.deleteBefore(newFirsts);
                    newFirsts.forEach((partition, first) ->
                            stats.countDeleted(WriterMetrics.Cause.MESSAGES, first - firsts.get(partition)));
                }
                trimFailure = null;
            } catch (BrokerUnavailableException e) {
                LOG.debug("The next run applies max-messages.", e);
            } catch (StreamLogException e) {
                String warning = "max-messages is not applied. " + e.getMessage();
                if (trimFailure == null) {
                    LOG.warn("{}", warning);
                }
                trimFailure = warning;
            }
        }
    }
}
