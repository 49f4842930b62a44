package io.streamlog.internal.disk.dedup;

import io.streamlog.internal.disk.fs.IoConsumer;
import io.streamlog.internal.disk.state.LogScan;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamState;
import io.streamlog.internal.text.Text;
import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes a journal agree with its log, under the writer's lock: it drops the ids of messages that a recovery found lost, and
 * adds those that only the log holds. Every step can be repeated, and it needs no free space.
 */
final class JournalRecovery {
    private static final Logger LOG = LoggerFactory.getLogger(JournalRecovery.class);

    private final StreamFolder stream;
    private final DedupJournal journal;

    /** The ids of all messages below it are in the journal, which has none of later ones. */
    private long offset;

    JournalRecovery(StreamFolder stream, DedupJournal journal) {
        this.stream = stream;
        this.journal = journal;
    }

    long offset() {
        return offset;
    }

    /** Runs before the log's own recovery, which seals the last segment and so lets any process delete it. */
    void catchUp(StreamState state) throws IOException {
        Checkpoint stored = journal.stored();
        if (stored == null) {
            if (journal.hasLostCheckpoint()) {
                rebuild(state);
            }
            return;
        }
        // A writer that knows no ids, as of release 0.1.0, may have recovered the stream and gone on.
        long endOfEpoch = state.epochs().pullBack(stored.epoch(), Long.MAX_VALUE);
        offset = stored.offset();
        pullBack(endOfEpoch);
        if (journal.hasDamagedCheckpointCopy()) {
            LOG.warn(
                    "One of the two copies in {} is damaged. Stream '{}' goes on with the other, and reads later ids"
                            + " from its messages.",
                    journal.checkpointFile(),
                    stream.name());
            addFromLog(LogScan.of(stream, state), Long.MAX_VALUE);
        } else if (stored.open()) {
            addFromLog(LogScan.of(stream, state), endOfEpoch);
        } else {
            return;
        }
        journal.commitUnlessFull(state.epoch(), offset, false);
    }

    /**
     * Runs after the log's recovery.
     *
     * @param durableEnd the offset below which the messages are certainly on the disk
     */
    void finish(StreamState recovered, long durableEnd) throws IOException {
        pullBack(durableEnd);
        Checkpoint stored = journal.stored();
        // The epoch is kept current, because the state merges its oldest epochs and then pulls them back too far.
        if (stored != null && (journal.hasChanged() || (journal.size() > 0 && stored.epoch() != recovered.epoch()))) {
            journal.commitUnlessFull(recovered.epoch(), recovered.flushedOffset(), false);
        }
    }

    private void pullBack(long end) throws IOException {
        if (end >= offset) {
            return;
        }
        offset = end;
        if (!journal.dropFrom(end)) {
            LOG.warn(
                    "The newest ids of stream '{}' are damaged in {}. A send that repeats one is stored again.",
                    stream.name(),
                    journal.fileOf(journal.next()));
        }
    }

    private void addFromLog(LogScan log, long until) throws IOException {
        long end = Math.min(until, log.nextOffset());
        long deletedUntil = Math.min(end, log.firstOffset());
        if (offset < deletedUntil) {
            LOG.warn(
                    "Stream '{}' was not closed cleanly, and has lost {} before it had recorded the ids. A send that"
                            + " repeats one of those is stored again.",
                    stream.name(),
                    Text.offsets(offset, deletedUntil));
        }
        if (offset < end) {
            // Not a lambda, which a failed writer's recovery would be the first to link, when the heap may be short.
            IoConsumer<DedupEntry> add = new IoConsumer<>() {
                @Override
                public void accept(DedupEntry entry) throws IOException {
                    journal.add(entry);
                }
            };
            LoggedIds.read(log, DedupEntry.rankBelow(offset), DedupEntry.rankBelow(end) + 1, journal.time(), add);
            offset = end;
        }
    }

    /** The entries are of no use without their checkpoint, since some may be of messages that a power cut lost. */
    private void rebuild(StreamState state) throws IOException {
        LogScan log = LogScan.of(stream, state);
        long newest = state.lastTimestamp();
        for (LogScan.Segment segment : log.segments()) {
            newest = Math.max(newest, segment.metadata().lastTimestamp());
        }
        long oldest =
                Math.max(0, newest) - state.recorded().settings().dedupWindow().toMillis();
        long from = log.segments().stream()
                .filter(segment -> segment.metadata().lastTimestamp() >= oldest)
                .mapToLong(segment -> segment.folder().firstOffset())
                .findFirst()
                .orElse(log.nextOffset());
        journal.startAt(from);
        LoggedIds.read(log, DedupEntry.rankBelow(from), Long.MAX_VALUE, journal.time(), entry -> {
            if (entry.timestamp() >= oldest) {
                journal.add(entry);
            }
        });
        offset = log.nextOffset();
        LOG.warn(
                "{} is damaged, missing or of another stream. Stream '{}' has read {} from the messages of its last"
                        + " dedup-window. A send that repeats the id of a deleted or older message is stored again.",
                journal.checkpointFile(),
                stream.name(),
                Text.count(journal.size(), "id"));
        journal.commitUnlessFull(state.epoch(), offset, false);
    }
}
