package io.streamlog.internal.subscription;

import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.StoredMessage;
import io.streamlog.internal.concurrent.Signal;
import io.streamlog.internal.engine.Log;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.engine.OffsetLease;
import io.streamlog.internal.engine.ReadSession;
import io.streamlog.internal.reader.RangeReader;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One partition of a {@link SubscribedStream}, with its lease, position and {@link Fetcher}. Not thread-safe. */
final class SubscribedPartition {
    private static final Logger LOG = LoggerFactory.getLogger(SubscribedPartition.class);
    private static final byte[] NO_METADATA = {};

    /**
     * How many deliveries under a new lease wait until their crash marker is committed. A later crash may go uncounted, but
     * the position has then advanced by this many, so a message that crashes every time soon lies among them.
     */
    private static final int CONFIRMED_DELIVERIES = 500;

    private final SubscriptionContext context;
    private final SubscribedStream stream;
    private final int index;
    private final String who;

    private volatile @Nullable OffsetLease lease;
    private @Nullable Fetcher fetcher;
    private CrashCounter crashes = new CrashCounter();
    private int deliveriesToConfirm;

    /** What the next fetcher reads. Its end is resolved once for each lease. */
    private volatile ReadOptions range;

    /** Everything before it is acknowledged. Null until the lease is opened. */
    private @Nullable LogPosition position;

    SubscribedPartition(SubscriptionContext context, SubscribedStream stream, int index, String who) {
        this.context = context;
        this.stream = stream;
        this.index = index;
        this.who = who;
        this.range = stream.selection();
    }

    SubscribedStream stream() {
        return stream;
    }

    int index() {
        return index;
    }

    String who() {
        return who;
    }

    @Nullable
    OffsetLease lease() {
        return lease;
    }

    @Nullable
    Fetcher fetcher() {
        return fetcher;
    }

    @Nullable
    LogPosition position() {
        return position;
    }

    ReadOptions range() {
        return range;
    }

    CrashCounter crashes() {
        return crashes;
    }

    /** Takes a new lease. Allocates nothing. */
    void hold(OffsetLease granted) {
        lease = granted;
        position = null;
        deliveriesToConfirm = CONFIRMED_DELIVERIES;
    }

    /** Opens a fetcher, if there is a lease and none is open. */
    void open(ReadSession session, InFlightWindow window) {
        OffsetLease held = lease;
        if (held == null || fetcher != null) {
            return;
        }
        if (position == null) {
            crashes = context.countsCrashes() ? new CrashCounter(held.startMetadata()) : crashes;
            range = stream.ranges().rangeOf(index);
            position = held.start();
            if (position.awaited()) {
                LOG.warn("{} starts at offset {}, which is not written yet, and waits for it.", who, position.offset());
            }
        }
        RangeReader reader = new RangeReader(stream.log(), session, index, position, range, context.clock(), who);
        try {
            reader.delayBy(stream.delay());
            range = reader.resolvedOptions();
            fetcher = new Fetcher(this, reader, context.options(), window, crashes);
        } catch (RuntimeException | Error e) {
            reader.cursor().close();
            throw e;
        }
    }

    /** Returns a reader of a batch's current part, whose messages are due already. */
    RangeReader rereader(InFlightBatch batch, LogPosition start) {
        Log log = stream.log();
        List<StoredMessage> retained = batch.retained;
        ReadSession session = retained == null
                ? stream.session()
                : (partition, from) -> new RetainedCursor(retained, from, log.knownFirst(partition));
        ReadOptions part = stream.selection().withUntil(Position.offset(batch.partEnd));
        return new RangeReader(log, session, index, start, part, context.clock(), who);
    }

    /** Returns whether the partition is to go to another member, or has gone. */
    boolean isLeaving() {
        OffsetLease held = lease;
        return held == null || held.isRevoked() || !held.isValid();
    }

    /** Returns whether a delivery is unsettled, or a failed message not yet stored aside. */
    boolean isBusy() {
        return fetcher != null && fetcher.tracker().isBusy();
    }

    /**
     * Commits that a batch has {@linkplain CrashCounter#started started}, and returns whether it may be handed out. A
     * suspect and a retry always wait for that commit, since the position does not advance past them.
     */
    boolean confirmStart(InFlightBatch batch) {
        if (deliveriesToConfirm == 0 && batch.attempts() == 0) {
            return true;
        }
        commit();
        if (!Objects.requireNonNull(lease).isCommitted()) {
            return false;
        }
        deliveriesToConfirm = Math.max(0, deliveriesToConfirm - 1);
        return true;
    }

    void commit() {
        if (fetcher != null) {
            OffsetLease held = Objects.requireNonNull(lease);
            position = fetcher.position();
            commit(held, position);
            // Until then, a crash that another delivery causes would be blamed on the suspect.
            if (crashes.hasEndedSuspects() && held.isCommitted()) {
                crashes.endPermits();
            }
        }
    }

    /** Has the next fetcher start here, after the log has lost its end. */
    void rewind(LogPosition resumeAt) {
        position = resumeAt;
        range = stream.selection();
    }

    void stopListening(Signal signal) {
        if (fetcher != null) {
            fetcher.reader().cursor().stopListening(signal);
        }
    }

    /** Voids the deliveries in flight, and returns how many messages the fetcher had skipped. Allocates nothing. */
    long dropFetcher() {
        Fetcher dropped = fetcher;
        fetcher = null;
        crashes.voidDeliveries();
        if (dropped == null) {
            return 0;
        }
        dropped.reader().cursor().close();
        return dropped.skipped();
    }

    /** Call after {@link #dropFetcher}, so that what was in flight does not look like a crash. */
    void dropLease() {
        OffsetLease held = lease;
        if (held == null) {
            return;
        }
        try {
            if (context.countsCrashes() && position != null) {
                commit(held, position);
            }
        } catch (RuntimeException e) {
            LOG.warn("{} cannot record that it stopped, so what was in flight counts as one attempt.", who, e);
        } finally {
            held.close();
            lease = null;
        }
    }

    private void commit(OffsetLease held, LogPosition reached) {
        held.commit(
                reached, context.countsCrashes() ? crashes.encode(reached.offset(), held.isRevoked()) : NO_METADATA);
    }
}
