package io.streamlog.internal.disk;

import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.StreamLog;
import io.streamlog.StreamReader;
import io.streamlog.StreamSettings;
import io.streamlog.StreamWriter;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import io.streamlog.WriterMetrics;
import io.streamlog.internal.disk.log.Owner;
import io.streamlog.internal.disk.log.WriterSlot;
import io.streamlog.internal.disk.read.BlockingReader;
import io.streamlog.internal.disk.read.LogReader;
import io.streamlog.internal.disk.state.StreamLocator;
import io.streamlog.internal.subscription.LogSubscription;
import io.streamlog.internal.subscription.Registrations;
import io.streamlog.internal.text.Names;

/** A stream of a {@link DiskStore}. */
final class DiskStream implements StreamLog {
    private final DiskStore store;
    private final StreamLocator locator;
    private final Registrations registrations;
    private final WriterSlot slot;

    DiskStream(DiskStore store, StreamLocator locator, Owner.Host host) {
        this.store = store;
        this.locator = locator;
        this.registrations = new Registrations(locator, store.clock());
        this.slot = new WriterSlot(locator, host, registrations);
    }

    Registrations registrations() {
        return registrations;
    }

    WriterSlot slot() {
        return slot;
    }

    @Override
    public String name() {
        return locator.name();
    }

    @Override
    public Statement configure(StreamSettings settings, String origin) {
        store.requireOpen();
        return slot.configure(settings, origin);
    }

    @Override
    public StreamWriter writer() {
        store.requireOpen();
        return slot.newHandle();
    }

    @Override
    public StreamReader read(ReadOptions options) {
        store.requireOpen();
        return store.track(new BlockingReader(locator, options, store.clock(), store::untrack));
    }

    @Override
    public Subscription subscribe(SubscriptionOptions options) {
        store.requireOpen();
        return store.track(new LogSubscription(locator, registrations, options, store.clock(), store::untrack));
    }

    @Override
    public void registerConsumer(String consumerName, Position start) {
        store.requireOpen();
        Names.check("consumer", consumerName);
        registrations.register(consumerName, start);
    }

    @Override
    public long firstOffset() {
        return LogReader.resolve(locator, Position.first(), store.clock()).offset();
    }

    @Override
    public long nextOffset() {
        return LogReader.resolve(locator, Position.end(), store.clock()).offset();
    }

    @Override
    public WriterMetrics metrics() {
        return slot.metrics();
    }
}
