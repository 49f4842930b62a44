package io.streamlog.internal.disk.log;

import io.streamlog.StreamSettings;
import io.streamlog.internal.disk.compaction.RecordFilter;
import io.streamlog.internal.disk.compaction.Rewrites;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.IoConsumer;
import io.streamlog.internal.disk.record.RecordView;
import io.streamlog.internal.disk.segment.CompactionMark;
import io.streamlog.internal.disk.segment.FullDisk;
import io.streamlog.internal.disk.segment.PackedWriter;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.segment.SegmentHeader;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import io.streamlog.internal.disk.segment.SegmentScan;
import io.streamlog.internal.disk.segment.SegmentSummary;
import io.streamlog.internal.disk.state.StateFile;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamState;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Scans and rewrites segments under one set of options, until anything overtakes it. Not thread-safe. */
final class RewritePass implements Rewrites {
    /** Short, because the other streams of the disk wait meanwhile. */
    private static final Duration BACKGROUND_WAIT = Duration.ofSeconds(3);
    /** A draft leaves a quarter of its segment, and at most this much, to the senders of other processes, which cannot take its space away. */
    private static final long MAX_HEADROOM = 1 << 20;
    /** Takes a fraction of a millisecond to compress. */
    private static final long YIELD_BYTES = 32 << 10;

    private final SegmentRewriter rewriter;
    private final LogWriter writer;
    private final StreamFolder stream;
    private final StateFile state;
    private final StreamState.Recorded recorded;
    private final StreamSettings settings;
    private final @Nullable RewriteCommand command;

    private enum Outcome {
        WHOLE,
        DELETED,
        DAMAGED
    }

    /** Takes the operator's command that it works for, if any. */
    RewritePass(
            SegmentRewriter rewriter,
            LogWriter writer,
            StateFile state,
            StreamState.Recorded recorded,
            StreamSettings settings,
            @Nullable RewriteCommand command) {
        this.rewriter = rewriter;
        this.writer = writer;
        this.stream = writer.owner().folder();
        this.state = state;
        this.recorded = recorded;
        this.settings = settings;
        this.command = command;
    }

    @Override
    public StreamFolder folder() {
        return stream;
    }

    @Override
    public StreamSettings settings() {
        return settings;
    }

    @Override
    public long nowMillis() {
        return writer.config().clock.millis();
    }

    @Override
    public List<SegmentMetadata> segments() {
        long flushed = state.state().flushedOffset();
        long until = command == null ? Long.MAX_VALUE : command.until();
        return rewriter.sealed().stream()
                .takeWhile(segment -> segment.nextOffset() <= flushed && segment.firstOffset() < until)
                .toList();
    }

    @Override
    public boolean isDamaged(SegmentMetadata segment) {
        return rewriter.isDamaged(segment);
    }

    @Override
    public long leastPosition(boolean durable) throws IOException {
        return rewriter.leastPosition(durable);
    }

    @Override
    public boolean scan(SegmentMetadata segment, Consumer<RecordView> visitor) throws IOException {
        Outcome outcome = read(segment, record -> {
            if (record.isMessage()) {
                visitor.accept(record);
            }
        });
        return outcome != Outcome.DAMAGED;
    }

    @Override
    public @Nullable SegmentMetadata rewrite(List<SegmentMetadata> run, RecordFilter filter) throws IOException {
        for (int i = 1; i < run.size(); i++) {
            if (run.get(i).firstOffset() != run.get(i - 1).nextOffset()) {
                throw new IllegalArgumentException("A merge would pass lost offsets off as compacted: " + run);
            }
        }
        SegmentMetadata packed;
        try (RewriteDraft draft = rewriter.newDraft()) {
            // After the draft is known to the writer, which discards it if it closes from now on.
            requireWanted();
            rewriter.segmentSwitch().finish();
            packed = write(run, filter, draft);
            Duration wait = command == null ? BACKGROUND_WAIT : StreamFolder.LOCK_WAIT;
            if (packed == null || !rewriter.segmentSwitch().replace(run, packed, draft, wait, this::requireWanted)) {
                return null;
            }
        }
        if (command != null) {
            command.countRewrite(run, packed);
        }
        return packed;
    }

    /**
     * Rewrites a segment with all its messages.
     *
     * @param yields whether to keep offering the core to other threads. With no core idle, they would otherwise wait for the
     *     end of its time slice, or take a sender's.
     */
    void compress(SegmentMetadata segment, boolean yields) throws IOException {
        RecordFilter all = new RecordFilter() {
            private long bytesSinceYield;

            @Override
            @SuppressWarnings("ThreadPriorityCheck") // Linux ignores the priorities of Java's threads.
            public boolean keeps(RecordView message) {
                bytesSinceYield += message.length();
                if (yields && bytesSinceYield >= YIELD_BYTES) {
                    bytesSinceYield = 0;
                    Thread.yield();
                }
                return true;
            }

            @Override
            public CompactionMark mark() {
                return segment.mark();
            }
        };
        rewrite(List.of(segment), all);
    }

    private @Nullable SegmentMetadata write(List<SegmentMetadata> run, RecordFilter filter, RewriteDraft draft)
            throws IOException {
        SegmentMetadata first = run.get(0);
        SegmentMetadata last = run.get(run.size() - 1);
        // What is compressed stays so, or it could grow to many times a segment.
        boolean compress = settings.compress() || run.stream().anyMatch(SegmentMetadata::isCompressed);
        long headroom = Math.min(MAX_HEADROOM, first.diskBytes() / 4);
        FullDisk.checkFreeSpace(stream.path(), Disk.PAGE + headroom, settings);
        PackedWriter.Guard guard = length -> {
            requireWanted();
            FullDisk.checkFreeSpace(stream.path(), Disk.wholePages(draft.growTo(length)) + headroom, settings);
        };
        try (PackedWriter out = draft.whileOpen(
                () -> new PackedWriter(draft.path(), state.state().id(), first.firstOffset(), compress, guard))) {
            for (SegmentMetadata segment : run) {
                Outcome outcome = read(segment, record -> {
                    if (!record.isMessage() || filter.keeps(record)) {
                        out.add(record);
                    }
                });
                if (outcome != Outcome.WHOLE) {
                    return null;
                }
            }
            long originalBytes =
                    run.stream().mapToLong(SegmentMetadata::originalBytes).sum();
            return out.finish(
                    last.nextOffset(), first.firstTimestamp(), last.lastTimestamp(), originalBytes, filter.mark());
        }
    }

    private Outcome read(SegmentMetadata segment, IoConsumer<RecordView> sink) throws IOException {
        requireWanted();
        if (isDamaged(segment)) {
            return Outcome.DAMAGED;
        }
        SegmentFolder folder = stream.segmentAt(segment.firstOffset());
        SegmentHeader header = folder.header(SegmentSummary.readChecked(folder));
        Reader reader = new Reader(sink);
        if (header != null && header.streamId().equals(state.state().id())) {
            long end = segment.nextOffset();
            SegmentMetadata found = SegmentScan.scan(folder, header, end, end, reader);
            if (!reader.damaged && found.messages() == segment.messages()) {
                return Outcome.WHOLE;
            }
        }
        writer.noticeDeletions();
        boolean deleted = !rewriter.sealed().contains(segment);
        // A repair or a move may have begun.
        requireWanted();
        if (deleted) {
            return Outcome.DELETED;
        }
        rewriter.markDamaged(segment);
        return Outcome.DAMAGED;
    }

    /** Called for each record, and so costs a few reads of memory. */
    private void requireWanted() throws RewriteAbandonedException {
        if (writer.isClosed()) {
            throw new RewriteAbandonedException("the writer has closed");
        } else if (writer.owner().areRewritesPaused()) {
            throw new RewriteAbandonedException("the stream is being moved");
        } else if (!recorded.equals(state.latest().recorded())) {
            throw new RewriteAbandonedException("the options have changed");
        } else if (command == null && rewriter.isCommandWaiting()) {
            throw new RewriteAbandonedException("an operator's command takes over");
        }
    }

    private final class Reader implements SegmentScan.Visitor {
        private final IoConsumer<RecordView> sink;
        private boolean damaged;

        Reader(IoConsumer<RecordView> sink) {
            this.sink = sink;
        }

        @Override
        public boolean loadsLargeMessages() {
            return false;
        }

        @Override
        public void record(RecordView record) throws IOException {
            requireWanted();
            if (command != null) {
                command.countRead(record.length());
            }
            if (!damaged) {
                sink.accept(record);
            }
        }

        @Override
        public void damage(long fromOffset, long untilOffset) {
            damaged = true;
        }
    }
}
