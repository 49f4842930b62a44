package io.streamlog.internal.disk.dedup;

import io.streamlog.Inspection.Damage;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.IoConsumer;
import io.streamlog.internal.disk.segment.SegmentReplacedException;
import io.streamlog.internal.disk.state.LogScan;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamState;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What verifying, repairing, copying and resetting the time do to a stream's ids. A move copies their folder as it is. */
public final class DedupAdmin {
    private static final Logger LOG = LoggerFactory.getLogger(DedupAdmin.class);

    private DedupAdmin() {}

    /** Returns about how much disk space the ids take. */
    public static long bytes(StreamFolder stream) throws IOException {
        return new DedupJournal(stream, stream.readState().id()).size() * DedupEntry.BYTES;
    }

    /** Lists the damaged files, beside a writer in any process. */
    public static List<Damage> verify(StreamFolder stream, StreamState state) throws IOException {
        DedupJournal journal = new DedupJournal(stream, state.id());
        List<Damage> damage = new ArrayList<>();
        // Asked twice, since a writer may have been creating the journal.
        if (journal.hasLostCheckpoint() && new DedupJournal(stream, state.id()).hasLostCheckpoint()) {
            damage.add(new Damage(journal.checkpointFile(), 0, 0, "the checkpoint of the ids is damaged or missing"));
        } else if (journal.hasDamagedCheckpointCopy()) {
            damage.add(new Damage(
                    journal.checkpointFile(), 0, 0, "one of the two copies of the checkpoint of the ids is damaged"));
        }
        for (Path file : read(stream, state, journal, entry -> {})) {
            damage.add(new Damage(file, 0, 0, "ids are damaged or missing"));
        }
        return damage;
    }

    /** Repairs the journal, and forgets the ids of damaged messages, so that they can be sent again. No writer is present. */
    public static void repair(StreamFolder stream, StreamState state, List<Damage> damage) throws IOException {
        NavigableMap<Long, Long> lostUntil = new TreeMap<>();
        damage.stream()
                .filter(each -> each.fromOffset() < each.untilOffset())
                .forEach(each -> lostUntil.merge(each.fromOffset(), each.untilOffset(), Math::max));
        change(stream, state, entry -> {
            Map.Entry<Long, Long> lost = lostUntil.lowerEntry(entry.end());
            return lost != null && lost.getValue() > entry.offset()
                    ? DedupEntry.tombstone(entry.rank(), entry.storedAt())
                    : entry;
        });
    }

    /** Lowers the timestamps that duplicates report, as a reset lowers those of the messages. No writer is present. */
    public static void lowerTimestamps(StreamFolder stream, StreamState state, long now) throws IOException {
        change(stream, state, entry -> entry.withTimestamp(Math.min(now, entry.timestamp())));
    }

    /**
     * Gives a copy, whose messages are complete, the ids of its range. The source may have a writer in any process.
     *
     * @param from the offset from which on ids are copied, including those of messages that have been deleted
     */
    public static void copy(StreamFolder source, StreamFolder copy, long from) throws IOException {
        while (!tryCopy(source, copy, from)) {
            Disk.delete(copy.dedupFolder());
        }
    }

    /** Returns false if a rewrite may have taken ids from the messages. The journal has got them before that. */
    private static boolean tryCopy(StreamFolder source, StreamFolder copy, long from) throws IOException {
        DedupJournal original = new DedupJournal(source, source.readState().id());
        // Read again, so that it is not older than the checkpoint.
        StreamState sourceState = source.readState();
        Checkpoint stored = original.stored();
        if (stored == null) {
            if (original.hasLostCheckpoint()) {
                warnOfCopy(source, original.checkpointFile());
            }
            return true;
        }
        StreamState state = copy.readState();
        long until = sourceState.epochs().pullBack(stored.epoch(), state.flushedOffset());
        DedupJournal journal = new DedupJournal(copy, state.id());
        journal.advanceTime(stored.time());
        journal.startAt(Math.min(until, Math.max(from, (stored.rankBeforeFirst() >> 1) - 1)));
        // The id of a batch goes only with all of it.
        IoConsumer<DedupEntry> inRange = entry -> {
            if (!entry.isTombstone() && entry.offset() >= from && entry.end() <= until) {
                journal.add(entry);
            }
        };
        read(source, sourceState, original, inRange).forEach(file -> warnOfCopy(source, file));
        if ((stored.open() || original.hasDamagedCheckpointCopy()) && stored.offset() < until) {
            long afterRank = DedupEntry.rankBelow(stored.offset());
            try {
                // As if packed, or a summary from before a rewrite could fail every try.
                LoggedIds.read(
                        LogScan.of(source, sourceState.withPacked()),
                        afterRank,
                        DedupEntry.rankBelow(until) + 1,
                        stored.time(),
                        inRange);
            } catch (SegmentReplacedException e) {
                return false;
            }
            if (source.readState().packed() && hasAdvanced(source, stored)) {
                return false;
            }
            if (LogScan.of(source, sourceState).firstOffset() > stored.offset()) {
                LOG.warn(
                        "The copy of stream '{}' may lack the ids from offset {} on, whose messages were deleted meanwhile.",
                        source.name(),
                        stored.offset());
            }
        }
        if (journal.size() > 0) {
            journal.prepare(state.epoch(), state.flushedOffset(), false).run();
        }
        return true;
    }

    private static boolean hasAdvanced(StreamFolder stream, Checkpoint earlier) throws IOException {
        Checkpoint now = new DedupJournal(stream, stream.readState().id()).stored();
        return now != null && now.offset() > earlier.offset();
    }

    private static void warnOfCopy(StreamFolder source, Path file) {
        LOG.warn(
                "The copy of stream '{}' lacks the ids in {}, which is damaged or missing. A send to the copy that repeats"
                        + " one is stored again. {}",
                source.name(),
                file,
                source.repairAdvice());
    }

    /** Passes on the intact entries, and returns the files in which any that count are not. */
    private static List<Path> read(
            StreamFolder stream, StreamState state, DedupJournal journal, IoConsumer<DedupEntry> sink)
            throws IOException {
        Map<Path, Long> lastDamaged = new TreeMap<>();
        journal.forEach((number, entry) -> {
            if (entry != null) {
                sink.accept(entry);
            } else {
                lastDamaged.put(journal.fileOf(number), number);
            }
        });
        if (!lastDamaged.isEmpty()) {
            // A writer deletes the files of entries that have expired meanwhile.
            long first = new DedupJournal(stream, state.id()).first();
            lastDamaged.values().removeIf(number -> number < first);
        }
        return List.copyOf(lastDamaged.keySet());
    }

    private static void change(StreamFolder stream, StreamState state, UnaryOperator<DedupEntry> change)
            throws IOException {
        DedupJournal journal = new DedupJournal(stream, state.id());
        if (journal.stored() == null && !journal.hasLostCheckpoint()) {
            return;
        }
        JournalRecovery recovery = new JournalRecovery(stream, journal);
        recovery.catchUp(state);
        // First, so that an index which is cached for the journal as it was is not used again, wherever this stops.
        journal.prepare(state.epoch(), recovery.offset(), false).run();
        JournalRepair repair = new JournalRepair(stream, journal);
        repair.replaceDamaged(state);
        repair.change(change);
        journal.prepare(state.epoch(), recovery.offset(), false).run();
    }
}
