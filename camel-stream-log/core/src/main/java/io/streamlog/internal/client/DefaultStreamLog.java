package io.streamlog.internal.client;

import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.RedriveResult;
import io.streamlog.StreamLockedException;
import io.streamlog.StreamLog;
import io.streamlog.StreamReader;
import io.streamlog.StreamSettings;
import io.streamlog.StreamWriter;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import io.streamlog.WriterMetrics;
import io.streamlog.internal.engine.Log;
import io.streamlog.internal.reader.PartitionRanges;
import io.streamlog.internal.subscription.InternalStreams;
import io.streamlog.internal.subscription.Redriver;
import io.streamlog.internal.subscription.SubscriptionRules;
import io.streamlog.internal.text.InternalNames;
import io.streamlog.internal.text.Names;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A stream of a {@link DefaultStreamStore}. It has no state of its own, so two for the same stream are equal.
 *
 * @param store its store
 * @param log the engine's handle
 */
public record DefaultStreamLog(DefaultStreamStore store, Log log) implements StreamLog {
    @Override
    public String name() {
        return log.name();
    }

    /** Returns the settings in force. Cheap enough to call for every message. */
    public StreamSettings settings() {
        return log.appender().settings();
    }

    /** Returns a condition that needs an operator although sends work, or null. */
    public @Nullable String warning() {
        return log.appender().warning();
    }

    /** Runs a task on the store's threads. Only those with an equal key wait for each other. */
    public void runInBackground(Object key, Runnable task) {
        runInBackground(key, task, Duration.ZERO);
    }

    /** As {@link #runInBackground(Object, Runnable)}, after a delay. */
    public void runInBackground(Object key, Runnable task, Duration delay) {
        store.context().scheduler().once(key, task, delay.toNanos());
    }

    @Override
    public Statement configure(StreamSettings settings, String origin) {
        store.context().requireOpen();
        if (settings.stated().isEmpty()) {
            return () -> {};
        }
        log.checkSupported(settings);
        store.logs().pin(log);
        Statement statement = log.config().add(settings, origin, log.appender().sharedConfigs());
        try {
            log.appender().reconfigure();
            return statement;
        } catch (RuntimeException | Error e) {
            statement.close();
            throw e;
        }
    }

    @Override
    public StreamWriter writer() {
        requireWritable();
        try {
            log.appender().open();
        } catch (StreamLockedException e) {
            log.appender().stats().countLockedOut();
            throw e;
        } finally {
            // Also after a failure, since the timer opens the writer once its disk works.
            store.onHold(log);
        }
        return new DefaultStreamWriter(log);
    }

    /** Returns a writer for a short use, which {@link io.streamlog.internal.engine.Appender#release} ends. */
    public StreamWriter borrowWriter(Object user) {
        requireWritable();
        StreamWriter writer = new DefaultStreamWriter(log);
        log.appender().retain(user);
        return writer;
    }

    private void requireWritable() {
        store.context().requireOpen();
        if (InternalNames.isInternal(name())) {
            throw new IllegalArgumentException(
                    "Stream '" + name() + "' is internal: only its consumer and a redrive write"
                            + " it. Send to the stream that the consumer reads, or redrive a dead letter.");
        }
    }

    @Override
    public StreamReader read(ReadOptions options) {
        store.context().requireOpen();
        log.checkSupported(options);
        return store.openReader(log, options);
    }

    @Override
    public Subscription subscribe(SubscriptionOptions options) {
        store.context().requireOpen();
        SubscriptionRules.check(name(), options);
        log.checkSupported(options.read());
        log.checkSupported(options);
        options.deadLetter().map(store::stream).ifPresent(StreamLog::useForDeadLetters);
        return store.openSubscription(log, options);
    }

    @Override
    public void registerConsumer(String consumerName, Position start) {
        register(consumerName, ReadOptions.from(start));
    }

    @Override
    public void registerConsumer(String consumerName, int partition, Position start) {
        register(consumerName, ReadOptions.from(start).withPartition(partition));
    }

    @Override
    public void useForDeadLetters() {
        store.context().requireOpen();
        store.logs().pin(log);
        log.config().dropDefaultLimits();
        log.appender().reconfigure();
    }

    @Override
    public long waiting(String consumerName) {
        Names.check("consumer", consumerName);
        return new InternalStreams(store.logs()::get, name(), consumerName).waiting();
    }

    @Override
    public RedriveResult redrive(ReadOptions selection, boolean dryRun) {
        store.context().requireOpen();
        log.checkSupported(selection);
        RedriveResult result =
                new Redriver(log, store.logs()::get, store.context().clock(), dryRun).run(selection);
        result.redriven().forEach(count -> store.checkRedriven(count.stream()));
        return result;
    }

    @Override
    public int partitionCount() {
        return Math.max(1, log.partitionCount());
    }

    @Override
    public long firstOffset() {
        requireOnePartition("firstOffset");
        return log.resolve(0, Position.first()).offset();
    }

    @Override
    public long firstOffset(int partition) {
        PartitionRanges.checkPartition(log, partition, log.partitionCount());
        return log.resolve(partition, Position.first()).offset();
    }

    @Override
    public long nextOffset() {
        requireOnePartition("nextOffset");
        return log.resolve(0, Position.end()).offset();
    }

    @Override
    public long nextOffset(int partition) {
        PartitionRanges.checkPartition(log, partition, log.partitionCount());
        return log.resolve(partition, Position.end()).offset();
    }

    @Override
    public WriterMetrics metrics() {
        return log.appender().metrics();
    }

    @Override
    public String toString() {
        return "stream '" + name() + "'";
    }

    private void register(String consumerName, ReadOptions from) {
        store.context().requireOpen();
        Names.check("consumer", consumerName);
        PartitionRanges.check(log, from);
        log.offsets().register(consumerName, from.start(), from.partition());
    }

    private void requireOnePartition(String method) {
        int count = log.partitionCount();
        if (count > 1) {
            throw new IllegalStateException("Stream '" + name() + "' has " + count
                    + " partitions, each with offsets of its own. Call " + method + "(partition).");
        }
    }
}
