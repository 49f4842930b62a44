package io.streamlog.internal.disk.dedup;

import io.streamlog.DiskFullException;
import io.streamlog.StreamFullException;
import io.streamlog.StreamSettings;
import io.streamlog.Units;
import io.streamlog.internal.codec.DedupHash;
import io.streamlog.internal.disk.fs.DiskErrors;
import io.streamlog.internal.disk.fs.IoRunnable;
import io.streamlog.internal.disk.fs.NoSpaceException;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamState;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The ids that one writer of a stream remembers: a {@link DedupJournal} on the disk, and a {@link HashIndex} of it that is built
 * by the first send with an id. Two rules keep every stored id on the disk, whoever deletes segments and whenever:
 *
 * <ul>
 *   <li>An id is stored only under an <em>open</em> checkpoint, which tells the next writer to search the log for later ids.
 *   <li>A segment is sealed, and so can be deleted, only after its ids have been committed to the journal.
 * </ul>
 *
 * <p>Guarded by the append lock, except for {@link #configure} and for running what {@link #tick} returns. As in the writer, a
 * {@link DiskFullException} or {@link StreamFullException} only refuses a send, and after any other failure it must be released.
 */
public final class DedupWindow {
    private static final Logger LOG = LoggerFactory.getLogger(DedupWindow.class);
    private static final IndexCache EVICTED = new IndexCache();

    // A crash lengthens the window by the time since the last commit.
    private static final int COMMITS_PER_WINDOW = 60;
    private static final long SHORTEST_COMMIT_MILLIS = 1000;
    private static final long LONGEST_COMMIT_MILLIS_WHILE_BUSY = 10_000;

    private final StreamFolder stream;
    private final DedupJournal journal;
    private final JournalRecovery recovery;
    private final IdQuota quota = new IdQuota();
    private volatile Config config;
    private StreamState state;
    private WindowClock clock;
    private @Nullable HashIndex index;
    private boolean open;
    private boolean addedSinceSeal;

    /** The window by which ids last expired, under this writer or the one before. */
    private long appliedWindowMillis;

    /** Whether a full disk or a crash has left a commit unfinished. */
    private volatile boolean commitIsOverdue;

    /** How many ids the append in progress has yet to add. */
    private int expected;

    /** Whether the last send with an id exceeded the quota. */
    private boolean refused;

    /** What a window needs of its writer's configuration. */
    public record Config(StreamSettings settings, long windowMillis, Clock clock) {}

    /** Opens the journal, before the log's recovery. {@link #onRecovered} must follow that. */
    public DedupWindow(StreamFolder stream, StreamState state, Config config) throws IOException {
        this.stream = stream;
        this.state = state;
        this.config = config;
        this.clock = new WindowClock(config.clock(), System::nanoTime);
        this.appliedWindowMillis = state.recorded().settings().dedupWindow().toMillis();
        this.journal = new DedupJournal(stream, state.id());
        this.recovery = new JournalRecovery(stream, journal);
        recovery.catchUp(state);
    }

    /**
     * Forgets the ids of the messages that the recovery found lost.
     *
     * @param durableEnd the offset below which the messages are certainly on the disk
     */
    public void onRecovered(StreamState recovered, long durableEnd) throws IOException {
        state = recovered;
        recovery.finish(recovered, durableEnd);
        commitIsOverdue = journal.hasChanged() || journal.hasOnlyUnusedFiles();
        // Its share of the quota is taken by the first tick or send, so that a writer that fails to open holds none.
        index = journal.size() == 0 ? null : EVICTED.take(stream.path(), journal.version());
        clock.step();
    }

    public void configure(Config changed) {
        config = changed;
    }

    /** Called before the look-ups of a send. */
    void advanceTime() {
        journal.advanceTime(clock.step());
        if (!clock.follows(config.clock())) {
            clock = new WindowClock(config.clock(), System::nanoTime);
        }
    }

    /** Returns the entry of an id that was stored within the window, or null. */
    @Nullable
    DedupEntry find(DedupHash id) throws IOException {
        try {
            try {
                return lookUp(id);
            } catch (DedupJournal.DamagedException e) {
                repair();
                return lookUp(id);
            }
        } catch (NoSpaceException e) {
            throw diskFull(e);
        }
    }

    /** Makes room for new ids, in memory and on the disk, before their messages are written from {@code nextOffset} on. */
    void reserve(int ids, long nextOffset) throws IOException {
        try {
            if (!tryGrowBy(ids)) {
                expire();
                // A repair while expiring drops the index.
                index();
                if (!tryGrowBy(ids)) {
                    throw refuse(ids);
                }
            }
            if (!open) {
                journal.startAt(nextOffset);
                journal.prepare(state.epoch(), nextOffset, true).run();
                open = true;
            }
            journal.reserve(ids, config.settings());
        } catch (NoSpaceException e) {
            throw diskFull(e);
        }
        if (journal.size() == 0) {
            appliedWindowMillis = config.windowMillis();
        }
        expected = ids;
        refused = false;
    }

    /** Remembers an id that was reserved, once its messages are written and before their segment is sealed. */
    void add(DedupHash id, long offset, int count, boolean isBatch, long timestamp) throws IOException {
        long number = journal.add(new DedupEntry(id, offset, count, isBatch, timestamp, journal.time()));
        Objects.requireNonNull(index).add(id, number);
        expected--;
        addedSinceSeal = true;
    }

    /** Returns false while a send like the last would be refused for its ids. */
    public boolean hasRoom() {
        return !refused || quota.allowsGrowthTo(journal.size() + 1);
    }

    /** Called before the segment that ends at an offset is sealed. On a disk that copies on write, it may find no room. */
    public void beforeSeal(long nextOffset) throws IOException {
        if (open || journal.hasChanged()) {
            // Closing spares the next segments this step, if they hold no ids either.
            open &= addedSinceSeal || expected > 0;
            addedSinceSeal = false;
            // The caller may take a failed flush for a full disk, and go on. The timer's commit then closes the writer.
            commitIsOverdue = true;
            commitIsOverdue = !journal.commitUnlessFull(state.epoch(), nextOffset, open);
        }
    }

    /** Lets ids expire. Returns the commit that is due, if any, to be run outside the append lock. */
    public @Nullable IoRunnable tick(long nextOffset) throws IOException {
        expected = 0;
        advanceTime();
        if (journal.size() == 0 && !open && !commitIsOverdue && !journal.hasChanged()) {
            index = null;
            quota.lowerTo(0);
            return null;
        }
        IoRunnable commit;
        try {
            expire();
            // Taken before a send needs it, or other streams could use it up and so have even its duplicates refused.
            if (!quota.tryRaiseTo(journal.size())) {
                index = null;
            }
            if (journal.size() == 0) {
                open = false;
                index = null;
                journal.abandonFiles();
            } else if (!commitIsOverdue && !isCommitDue()) {
                return null;
            }
            commit = journal.prepare(state.epoch(), nextOffset, open);
        } catch (NoSpaceException e) {
            return null;
        }
        return () -> {
            try {
                commit.run();
                commitIsOverdue = false;
            } catch (NoSpaceException e) {
                commitIsOverdue = true;
            }
        };
    }

    /**
     * Commits the journal of a writer that has flushed and is closing.
     *
     * @param evicted whether it closes only to free descriptors, and so is likely to be opened again
     */
    public void close(long nextOffset, boolean evicted) throws IOException {
        advanceTime();
        if (open || journal.hasChanged() || (journal.size() > 0 && millisSinceCommit() > 0)) {
            open = false;
            journal.commitUnlessFull(state.epoch(), nextOffset, false);
        }
        if (evicted && index != null && journal.size() > 0) {
            EVICTED.put(stream.path(), journal.version(), index);
        }
    }

    /** Frees the memory, and waits for a commit in progress. Allocates nothing, and can be repeated. */
    public void release() {
        index = null;
        quota.lowerTo(0);
        journal.close();
    }

    private @Nullable DedupEntry lookUp(DedupHash id) throws IOException {
        DedupEntry entry = index().find(id, journal::get);
        if (entry != null && entry.storedAt() < journal.time() - config.windowMillis()) {
            // Or an id that is reused faster than the timer ticks would gather entries that each look-up has to read.
            expireIntact();
            return null;
        }
        return entry;
    }

    private HashIndex index() throws IOException {
        if (index != null && quota.tryRaiseTo(journal.size())) {
            return index;
        }
        index = null;
        expire();
        if (!quota.tryRaiseTo(journal.size())) {
            throw refuse(0);
        }
        HashIndex loaded = load();
        if (loaded == null) {
            repair();
            loaded = load();
        }
        if (loaded == null) {
            throw new IOException(stream.dedupFolder() + " does not read back as it was written");
        }
        index = loaded;
        return loaded;
    }

    /** Returns null if the journal is damaged. */
    private @Nullable HashIndex load() throws IOException {
        HashIndex loaded = new HashIndex(journal.first(), journal.size());
        boolean[] damaged = {false};
        journal.forEach((number, entry) -> {
            if (entry == null) {
                damaged[0] = true;
            } else if (!entry.isTombstone()) {
                loaded.add(entry.hash(), number);
            }
        });
        return damaged[0] ? null : loaded;
    }

    private void expire() throws IOException {
        try {
            expireIntact();
        } catch (DedupJournal.DamagedException e) {
            repair();
            expireIntact();
        }
    }

    private void expireIntact() throws IOException {
        long windowMillis = config.windowMillis();
        if (windowMillis < appliedWindowMillis && journal.size() > 0) {
            LOG.warn(
                    "The dedup-window of stream '{}' is now {}, and was {}. Older ids are forgotten, and a send that"
                            + " repeats one is stored again. If that is not meant, set dedup-window wherever the"
                            + " stream is written.",
                    stream.name(),
                    format(windowMillis),
                    format(appliedWindowMillis));
        }
        appliedWindowMillis = windowMillis;
        if (journal.expireBefore(journal.time() - windowMillis) && index != null) {
            index.expireBelow(journal.first());
        }
        quota.lowerTo(journal.size());
    }

    private void repair() throws IOException {
        index = null;
        new JournalRepair(stream, journal).replaceDamaged(state);
    }

    private boolean isCommitDue() {
        long interval = Math.max(SHORTEST_COMMIT_MILLIS, config.windowMillis() / COMMITS_PER_WINDOW);
        return millisSinceCommit()
                >= (journal.hasChanged() ? Math.min(interval, LONGEST_COMMIT_MILLIS_WHILE_BUSY) : interval);
    }

    private long millisSinceCommit() {
        Checkpoint stored = journal.stored();
        return stored == null ? Long.MAX_VALUE : journal.time() - stored.time();
    }

    private boolean tryGrowBy(int ids) {
        return quota.allowsGrowthTo(journal.size() + ids) && quota.tryRaiseTo(journal.size() + ids);
    }

    private StreamFullException refuse(int ids) {
        refused = true;
        boolean ownLimit = journal.size() + ids > IdQuota.STREAM_LIMIT;
        String limit = ownLimit
                ? String.format(Locale.ROOT, "A stream remembers at most %,d", IdQuota.STREAM_LIMIT)
                : String.format(
                        Locale.ROOT,
                        "This JVM remembers at most %,d, one for each %d bytes of its heap. Other streams have %,d,"
                                + " and one stream gets nine tenths of the rest",
                        IdQuota.JVM_LIMIT,
                        IdQuota.HEAP_BYTES_PER_ID,
                        quota.heldByOthers());
        return new StreamFullException(
                String.format(
                        Locale.ROOT,
                        "Stream '%s' has no room for more ids: its dedup-window of %s holds %,d, and nothing was stored."
                                + " %s. Room comes back as ids expire; or shorten dedup-window, or %s.",
                        stream.name(),
                        format(config.windowMillis()),
                        journal.size(),
                        limit,
                        ownLimit ? "spread the sends over several streams" : "raise -Xmx"),
                null);
    }

    private static String format(long millis) {
        return Units.formatDuration(Duration.ofMillis(millis));
    }

    private RuntimeException diskFull(NoSpaceException refusal) {
        IOException cause = refusal.getCause() instanceof IOException original ? original : refusal;
        return DiskErrors.translate(
                DiskErrors.isOutOfInodes(cause) ? cause : refusal,
                "record the ids of stream '" + stream.name() + "'",
                stream.path());
    }
}
