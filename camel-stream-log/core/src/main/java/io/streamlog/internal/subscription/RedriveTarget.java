package io.streamlog.internal.subscription;

import io.streamlog.CorruptStreamException;
import io.streamlog.Message;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.StoredMessage;
import io.streamlog.StreamLockedException;
import io.streamlog.StreamLogException;
import io.streamlog.internal.codec.Envelope;
import io.streamlog.internal.concurrent.Signal;
import io.streamlog.internal.engine.Appender;
import io.streamlog.internal.engine.Log;
import io.streamlog.internal.engine.OffsetLease;
import io.streamlog.internal.engine.OffsetStore;
import io.streamlog.internal.reader.PartitionedReader;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.time.Clock;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Hands dead letters to one consumer, each once.
 *
 * <p>Before a group of them is appended to the consumer's inbox, an intent is flushed to its ledger: the inbox's end, and
 * each letter's offset and id. Only the holder of the ledger's lease appends to the inbox, so the end in the next intent,
 * or else the present one, tells how many of the group arrived, wherever a run was killed. Ids are random, so a reused
 * offset is never taken for an earlier letter.
 *
 * <p>A remote inbox's end tells nothing: a send that failed can arrive later, and a list can lose its middle. There the entry
 * follows its group, so a run that fails in between hands that group over twice. Not thread-safe.
 */
final class RedriveTarget {
    static final long LOCK_WAIT_NANOS = TimeUnit.SECONDS.toNanos(10);

    private static final long LOCK_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /** The ledger is read once for each run of this many offsets, which bounds the ids in memory. */
    private static final long WINDOW_OFFSETS = 1 << 18;

    /** Stands in an entry in place of the inbox's end, if the whole group had arrived before it was written. */
    private static final long ARRIVED = -1;

    /** Bounds what a failed run on a remote engine hands over twice. */
    private static final int MAX_REMOTE_GROUP = 500;

    private final InternalStreams streams;
    private final Clock clock;
    private final Log ledger;
    private final Log inbox;
    private final String who;
    private final List<Message> group = new ArrayList<>();
    private LongStream.Builder offsetsAndIds = LongStream.builder();
    private OffsetStore.@Nullable Member member;
    private @Nullable OffsetLease lease;

    /** Whether only the inbox can tell what became of the ledger's last intent. */
    private boolean lastIntentIsOpen;

    private long window = -1;
    private long[] idsInWindow = {};

    RedriveTarget(InternalStreams streams, Clock clock) {
        this.streams = streams;
        this.clock = clock;
        this.ledger = streams.ledger();
        this.inbox = streams.stage(0);
        this.who = "The redrive ledger of consumer '" + streams.consumer() + "' of stream '" + streams.stream() + "'";
    }

    /**
     * Keeps out other redrives, and becomes the writer of the ledger and the inbox, which recovers both from an earlier
     * kill. Being their writer would not be enough: an idle writer can be closed to free its descriptors.
     */
    void acquire() {
        long deadline = System.nanoTime() + LOCK_WAIT_NANOS;
        if (ledger.isRemote()) {
            // No lease is granted on a stream that does not exist.
            streams.register(ledger);
        }
        member = ledger.offsets().join(streams.consumer(), Position.first(), OptionalInt.empty(), who, new Signal());
        while ((lease = member.tryAcquire()) == null) {
            pause(deadline, null);
        }
        if (ledger.isRemote()) {
            return;
        }
        streams.register(inbox);
        becomeWriter(ledger.appender(), deadline);
        becomeWriter(inbox.appender(), deadline);
    }

    /** Returns whether an earlier run has handed over the dead letter with this offset and id. */
    boolean has(long offset, long id) {
        if (offset / WINDOW_OFFSETS != window) {
            window = offset / WINDOW_OFFSETS;
            idsInWindow = readIds();
        }
        return Arrays.binarySearch(idsInWindow, id) >= 0;
    }

    void add(StoredMessage deadLetter, Envelope envelope) {
        group.add(Envelopes.redriven(deadLetter, envelope));
        offsetsAndIds.add(deadLetter.offset()).add(envelope.deadLetterId());
        if (inbox.isRemote() && group.size() == MAX_REMOTE_GROUP) {
            write();
        }
    }

    /** Hands over what was added. */
    void write() {
        if (group.isEmpty()) {
            return;
        }
        if (inbox.isRemote()) {
            requireLease();
            append(inbox, group);
            writeEntry(ARRIVED);
        } else {
            writeEntry(InternalStreams.endOf(inbox));
            append(inbox, group);
        }
        group.clear();
    }

    /** Ends with an empty intent, so that the ledger stays right if the inbox is deleted. */
    void finish() {
        write();
        if (lastIntentIsOpen) {
            writeEntry(InternalStreams.endOf(inbox));
        }
    }

    /** Can be repeated. */
    void release() {
        try {
            inbox.appender().release(this);
        } finally {
            try {
                ledger.appender().release(this);
            } finally {
                if (lease != null) {
                    lease.close();
                }
                if (member != null) {
                    member.close();
                }
            }
        }
    }

    private void becomeWriter(Appender appender, long deadline) {
        appender.retain(this);
        while (true) {
            try {
                Appends.flush(appender, appender.lastLoss());
                return;
            } catch (StreamLockedException e) {
                pause(deadline, e);
            }
        }
    }

    private void pause(long deadline, @Nullable StreamLockedException cause) {
        if (System.nanoTime() - deadline >= 0 || Thread.currentThread().isInterrupted()) {
            throw new StreamLockedException(
                    who + " is in use. Try again later. "
                            + (cause == null ? "Another redrive is running." : cause.getMessage()),
                    cause);
        }
        LockSupport.parkNanos(LOCK_RETRY_NANOS);
    }

    private void requireLease() {
        if (lease == null || !lease.isValid() || lease.isRevoked()) {
            throw new StreamLockedException(
                    who + " has gone to another redrive, or the brokers were out of reach. Run the redrive again.",
                    null);
        }
    }

    private void writeEntry(long inboxEnd) {
        long[] pairs = offsetsAndIds.build().toArray();
        offsetsAndIds = LongStream.builder();
        byte[] intent = new byte[Long.BYTES * (1 + pairs.length)];
        ByteBuffer.wrap(intent).asLongBuffer().put(inboxEnd).put(pairs);
        append(ledger, List.of(Message.of(intent)));
        lastIntentIsOpen = pairs.length > 0 && inboxEnd != ARRIVED;
    }

    private static void append(Log log, List<Message> messages) {
        Appender appender = log.appender();
        StreamLogException lossBefore = appender.lastLoss();
        Appends.append(appender, messages);
        Appends.flush(appender, lossBefore);
    }

    private long[] readIds() {
        try (PartitionedReader reader = new PartitionedReader(ledger, ReadOptions.from(Position.first()), clock, who)) {
            return readIds(reader);
        }
    }

    private long[] readIds(PartitionedReader reader) {
        LongStream.Builder ids = LongStream.builder();
        LongBuffer intent = LongBuffer.wrap(new long[1]);
        for (StoredMessage next; (next = reader.nextWritten()) != null || !reader.isCaughtUp(); ) {
            if (next != null) {
                LongBuffer following = intentOf(next);
                // After a gap, what arrived may belong to a lost intent. Handing over twice is the lesser harm.
                if (next.skipped() == 0) {
                    addArrived(intent, following.get(0), ids);
                }
                intent = following;
            }
        }
        if (reader.unreportedSkips() == 0) {
            addArrived(intent, InternalStreams.endOf(inbox), ids);
        }
        lastIntentIsOpen = intent.limit() > 1 && intent.get(0) != ARRIVED;
        return ids.build().sorted().toArray();
    }

    private LongBuffer intentOf(StoredMessage entry) {
        if (entry.body() instanceof byte[] bytes && bytes.length % (2 * Long.BYTES) == Long.BYTES) {
            return ByteBuffer.wrap(bytes).asLongBuffer();
        }
        throw new CorruptStreamException(who + " holds a message at offset " + entry.offset()
                + " that no redrive of this version wrote. Use a newer version, or delete the stream '" + ledger.name()
                + "', after which dead letters can be handed back a second time.");
    }

    private void addArrived(LongBuffer intent, long inboxEndAfter, LongStream.Builder ids) {
        long inboxEndBefore = intent.get();
        for (long left = inboxEndBefore == ARRIVED ? Long.MAX_VALUE : inboxEndAfter - inboxEndBefore;
                left > 0 && intent.hasRemaining();
                left--) {
            long offset = intent.get();
            long id = intent.get();
            if (offset / WINDOW_OFFSETS == window) {
                ids.add(id);
            }
        }
    }
}
