package io.streamlog.internal.client;

import io.streamlog.ReadOptions;
import io.streamlog.StreamAdmin;
import io.streamlog.StreamLog;
import io.streamlog.StreamLogException;
import io.streamlog.StreamReader;
import io.streamlog.StreamStore;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import io.streamlog.internal.concurrent.Closer;
import io.streamlog.internal.concurrent.Scheduler;
import io.streamlog.internal.engine.ConfigOverrides;
import io.streamlog.internal.engine.Engine;
import io.streamlog.internal.engine.Log;
import io.streamlog.internal.engine.StoreContext;
import io.streamlog.internal.subscription.DefaultSubscription;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** A store over any {@link Engine}. It drives the timer, and closes what it has handed out. */
public final class DefaultStreamStore implements StreamStore {
    private final StoreContext context;
    private final Engine engine;
    private final LogCache logs;
    private final Set<StreamReader> readers = ConcurrentHashMap.newKeySet();
    private final Map<DefaultSubscription, Log> subscriptions = new ConcurrentHashMap<>();
    private final FailedConsumers failed = new FailedConsumers();

    /** Keeps a tick from touching the storage once {@link #close} has returned. */
    private final ReentrantLock timerLock = new ReentrantLock();

    private volatile StoreObserver observer = StoreObserver.NONE;
    private volatile ConsumerHost host = ConsumerHost.NONE;
    private int ticks;

    public DefaultStreamStore(StoreContext context, Engine engine) {
        this.context = context;
        this.engine = engine;
        this.logs = new LogCache(name -> engine.log(name, new ConfigOverrides(name, context.defaults())));
        context.scheduler().repeat(this::tick, StoreContext.TICK_MILLIS);
    }

    @Override
    public StreamLog stream(String name) {
        context.requireOpen();
        return new DefaultStreamLog(this, logs.get(name));
    }

    @Override
    public StreamAdmin admin() {
        return engine.admin();
    }

    @Override
    public void applyRetention() {
        context.requireOpen();
        context.allowDeletion();
        logs.all().forEach(log -> log.appender().applyRetention());
        engine.applyRetention();
        subscriptions.keySet().forEach(DefaultSubscription::applyRetention);
    }

    /** Every step can be repeated, so that a second call finishes what an error interrupted. */
    @Override
    public void close() {
        Closer closer = new Closer();
        closer.run(observer::close);
        timerLock.lock();
        try {
            context.markClosed();
            context.scheduler().endVisits();
            readers.forEach(reader -> closer.run(reader::close));
            subscriptions.keySet().forEach(subscription -> closer.run(subscription::close));
            logs.all().forEach(log -> closer.run(log.appender()::close));
            closer.run(engine::close);
            closer.run(context.scheduler()::stop);
            closer.throwIfFailed();
        } finally {
            timerLock.unlock();
        }
    }

    /** As {@link Engine#failure}. */
    public @Nullable StreamLogException failure() {
        return engine.failure();
    }

    public void observe(StoreObserver newObserver) {
        observer = newObserver;
    }

    public ConsumerHost host() {
        return host;
    }

    public void useHost(ConsumerHost newHost) {
        host = newHost;
    }

    /** Returns a live view of the open subscriptions, with their streams. */
    public Map<DefaultSubscription, Log> subscriptions() {
        return Collections.unmodifiableMap(subscriptions);
    }

    /** Returns the streams that have been asked for and not forgotten since. */
    public List<Log> knownLogs() {
        return logs.all();
    }

    /** Returns one of {@link #knownLogs}, or null. */
    public @Nullable Log knownLog(String name) {
        return logs.find(name);
    }

    void onHold(Log log) {
        observer.onHold(log);
    }

    /** Says what each named subscription is doing, or why it has failed. Does no I/O. */
    public List<NamedReport> consumerReports() {
        List<NamedReport> reports = new ArrayList<>(failed.all());
        subscriptions.forEach((subscription, log) -> {
            String name = subscription.consumerName();
            if (name != null && subscription.state() != Subscription.State.CLOSED) {
                reports.add(new NamedReport(log.name(), name, subscription.report()));
            }
        });
        return reports;
    }

    StoreContext context() {
        return context;
    }

    LogCache logs() {
        return logs;
    }

    StreamReader openReader(Log log, ReadOptions options) {
        StreamReader reader = new DefaultStreamReader(log, options, context.clock(), readers::remove);
        readers.add(reader);
        if (context.isClosed()) {
            reader.close();
        }
        return reader;
    }

    Subscription openSubscription(Log log, SubscriptionOptions options) {
        DefaultSubscription subscription =
                new DefaultSubscription(log, logs::get, options, context.clock(), this::onClosed);
        try {
            if (options.consumerName().isPresent()) {
                failed.remove(log.name(), options.consumerName().get());
            }
            subscriptions.put(subscription, log);
            if (context.isClosed()) {
                subscription.close();
            }
            subscription.start();
            if (options.consumerName().isPresent() || options.deadLetter().isPresent()) {
                onHold(log);
            }
            return subscription;
        } catch (RuntimeException | Error e) {
            // The caller gets nothing to close, so the name would stay taken.
            subscription.close();
            throw e;
        }
    }

    /** Has this store's subscriptions to a stream look for redriven messages now. */
    void checkRedriven(String stream) {
        subscriptions.forEach((subscription, log) -> {
            if (log.name().equals(stream)) {
                subscription.checkRedriven();
            }
        });
    }

    private void onClosed(DefaultSubscription subscription) {
        Log log = subscriptions.remove(subscription);
        String name = subscription.consumerName();
        if (log != null && name != null && subscription.state() == Subscription.State.FAILED) {
            failed.add(log.name(), name, subscription.report());
        }
    }

    private void tick() {
        // A close can wait for a disk, and this thread may serve other stores too.
        if (!timerLock.tryLock()) {
            return;
        }
        try {
            if (context.isClosed()) {
                return;
            }
            Scheduler.runLogged(engine::tick);
            Scheduler.runLogged(observer::tick);
            if (++ticks % StoreContext.TICKS_PER_SECOND == 0) {
                subscriptions.forEach(this::maintain);
            }
        } finally {
            timerLock.unlock();
        }
    }

    private void maintain(DefaultSubscription subscription, Log log) {
        context.scheduler().visit(log.directory(), subscription, subscription::maintain);
        if (subscription.hasQueue()) {
            // Under a key of its own, so that a wait for another disk does not hold up this directory's streams.
            context.scheduler().visit(List.of("queues", log.directory()), subscription, subscription::maintainQueue);
        }
    }
}
