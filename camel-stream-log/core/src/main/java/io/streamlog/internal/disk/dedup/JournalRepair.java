package io.streamlog.internal.disk.dedup;

import io.streamlog.internal.disk.state.LogScan;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamState;
import io.streamlog.internal.text.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Overwrites a journal's entries in place. A write that is torn leaves damage, which {@link #replaceDamaged} then repairs. The
 * caller commits the journal afterwards.
 */
final class JournalRepair {
    private static final Logger LOG = LoggerFactory.getLogger(JournalRepair.class);

    private final StreamFolder stream;
    private final DedupJournal journal;
    private final List<DedupEntry> run = new ArrayList<>();
    private long runStart;

    private @Nullable LogScan log;
    private long damagedFrom = -1;
    private long lastRank;
    private long toSkip;
    private long found;
    private long forgotten;

    JournalRepair(StreamFolder stream, DedupJournal journal) {
        this.stream = stream;
        this.journal = journal;
    }

    /** Changes the intact entries, without changing their order. */
    void change(UnaryOperator<DedupEntry> change) throws IOException {
        journal.forEach((number, entry) -> {
            DedupEntry changed = entry == null ? null : change.apply(entry);
            if (changed != null && !changed.equals(entry)) {
                put(number, changed);
            }
        });
        writeRun();
    }

    /** Replaces damaged entries by the ids that the log holds between their neighbours, or else by tombstones, and warns. */
    void replaceDamaged(StreamState state) throws IOException {
        lastRank = journal.rankBeforeFirst();
        journal.forEach((number, entry) -> {
            if (entry == null) {
                damagedFrom = damagedFrom < 0 ? number : damagedFrom;
            } else {
                replaceUpTo(number, entry, state);
                lastRank = entry.rank();
            }
        });
        replaceUpTo(journal.next(), null, state);
        writeRun();
        if (log != null) {
            LOG.warn(
                    "The ids of stream '{}' in {} were damaged. It has read {} from its messages again{}.",
                    stream.name(),
                    stream.dedupFolder(),
                    Text.count(found, "id"),
                    forgotten == 0
                            ? ", which is all of them"
                            : ", and forgotten " + Text.count(forgotten, "id")
                                    + " of deleted messages. A send that repeats one of those is stored again");
        }
    }

    private void replaceUpTo(long until, @Nullable DedupEntry next, StreamState state) throws IOException {
        if (damagedFrom < 0) {
            return;
        }
        long nextRank = next == null ? Long.MAX_VALUE : next.rank();
        long storedAt = next == null ? journal.time() : next.storedAt();
        // A batch whose last messages were compacted away ranks below its own entry.
        Predicate<DedupEntry> isMissing =
                entry -> next == null || !entry.isBatch() || !next.isBatch() || entry.offset() < next.offset();
        LogScan scanned = log != null ? log : LogScan.of(stream, state);
        log = scanned;
        // Counted first and not kept, since all of a large window may be damaged.
        toSkip = damagedFrom - until;
        LoggedIds.read(scanned, lastRank, nextRank, storedAt, entry -> toSkip += isMissing.test(entry) ? 1 : 0);
        // The oldest messages are the ones that may have been deleted.
        for (; toSkip < 0; toSkip++) {
            put(damagedFrom++, DedupEntry.tombstone(lastRank, storedAt));
            forgotten++;
        }
        LoggedIds.read(scanned, lastRank, nextRank, storedAt, entry -> {
            if (isMissing.test(entry) && toSkip-- <= 0 && damagedFrom < until) {
                put(damagedFrom++, entry);
                lastRank = entry.rank();
                found++;
            }
        });
        // A trim may have deleted more between the two passes.
        for (; damagedFrom < until; forgotten++) {
            put(damagedFrom++, DedupEntry.tombstone(lastRank, storedAt));
        }
        damagedFrom = -1;
    }

    private void put(long number, DedupEntry entry) throws IOException {
        if (number != runStart + run.size() || run.size() == EntryFiles.ENTRIES_PER_FILE) {
            writeRun();
            runStart = number;
        }
        run.add(entry);
    }

    private void writeRun() throws IOException {
        if (!run.isEmpty()) {
            journal.replace(runStart, run);
            run.clear();
        }
    }
}
