package io.streamlog.internal.disk.admin;

import io.streamlog.Inspection;
import io.streamlog.Inspection.Damage;
import io.streamlog.Progress;
import io.streamlog.StreamSettings;
import io.streamlog.internal.disk.dedup.DedupAdmin;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.FileLocks;
import io.streamlog.internal.disk.fs.IoConsumer;
import io.streamlog.internal.disk.log.LogRecovery;
import io.streamlog.internal.disk.record.RecordView;
import io.streamlog.internal.disk.segment.PackedSalvage;
import io.streamlog.internal.disk.segment.SegmentBuilder;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.segment.SegmentHeader;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import io.streamlog.internal.disk.segment.SegmentScan;
import io.streamlog.internal.disk.segment.SegmentSummary;
import io.streamlog.internal.disk.state.HeldPosition;
import io.streamlog.internal.disk.state.LogScan;
import io.streamlog.internal.disk.state.PositionFiles;
import io.streamlog.internal.disk.state.StateFile;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamState;
import io.streamlog.internal.engine.LogPosition;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Rebuilds what a {@link Verifier} finds damaged, with no writer present. Each file is replaced by one rename, and a
 * rebuilt plain segment keeps the salt in its summary, so an interrupted repair has lost nothing and can be run again.
 */
final class Repairer {
    private final StreamFolder stream;
    private final Verifier verifier;
    private final StreamState state;
    private final Path asideFolder;
    private final List<Path> setAside = new ArrayList<>();
    private long lastTimestamp;
    private boolean hasPacked;

    Repairer(StreamFolder stream) throws IOException {
        this.stream = stream;
        this.verifier = new Verifier(stream);
        this.state = verifier.state();
        this.asideFolder = Disk.hiddenIn(stream.path(), LogRecovery.SET_ASIDE_PREFIX + "repair-");
    }

    Inspection repair(Progress progress) throws IOException {
        Inspection found = verifier.inspect(progress);
        if (found.damage().isEmpty()) {
            return found;
        }
        Set<Path> damaged = found.damage().stream().map(Damage::file).collect(Collectors.toSet());
        hasPacked = verifier.hasPacked();
        // First, since a second run would no longer know which messages were damaged.
        DedupAdmin.repair(stream, markedState(), found.damage());
        LogScan scan = verifier.scan();
        List<LogScan.Segment> segments = scan.segments();
        for (int i = 0; i < segments.size(); i++) {
            long next = i + 1 < segments.size() ? segments.get(i + 1).folder().firstOffset() : scan.nextOffset();
            repair(segments.get(i), next, damaged);
        }
        repairPositions(damaged, scan.firstOffset());
        if (damaged.contains(stream.stateFile())) {
            setAside(stream.stateFile());
        }
        // A new epoch makes readers in other processes forget their places in the files that were replaced.
        StateFile.publish(stream, markedState().withEpochs(state.epochs().raise(scan.nextOffset())));
        LogSnapshot after = LogSnapshot.of(stream);
        long messages =
                after.segments().stream().mapToLong(SegmentMetadata::messages).sum();
        return new Inspection(stream.name(), found.segments(), messages, found.damage(), List.copyOf(setAside));
    }

    private StreamState markedState() {
        return hasPacked ? state.withPacked() : state;
    }

    private void repair(LogScan.Segment segment, long nextStart, Set<Path> damaged) throws IOException {
        SegmentFolder folder = segment.folder();
        long end = segment.metadata().nextOffset();
        SegmentHeader header = segment.header();
        PackedSalvage salvage =
                damaged.contains(folder.dataFile()) ? PackedSalvage.of(folder, state.id(), nextStart) : null;
        if (salvage != null) {
            rebuildPacked(folder, salvage.metadata(), salvage::scan);
            hasPacked = true;
            lastTimestamp = Math.max(lastTimestamp, salvage.metadata().lastTimestamp());
            return;
        }
        if (damaged.contains(folder.dataFile()) && header != null && header.packed()) {
            rebuildPacked(folder, segment.metadata(), visitor -> SegmentScan.scan(folder, header, end, end, visitor));
        } else if (damaged.contains(folder.dataFile())) {
            rebuild(folder, StateRebuilder.headerOf(folder, state), end);
        } else if (damaged.contains(folder.summaryFile()) && header != null) {
            setAside(folder.summaryFile());
            SegmentMetadata scanned = SegmentScan.scan(folder, header, end, end, SegmentScan.Visitor.NONE);
            SegmentSummary.sealed(header, scanned).write(folder);
            folder.force();
        }
        lastTimestamp = Math.max(lastTimestamp, segment.metadata().lastTimestamp());
        if (end < nextStart) {
            rebuild(stream.segmentAt(end), null, nextStart);
        }
    }

    /** Replaces a segment by one with its intact messages; with no header, by one gap. */
    private void rebuild(SegmentFolder folder, @Nullable SegmentHeader old, long end) throws IOException {
        SegmentHeader header = old != null ? old : SegmentHeader.create(state.id(), state.epoch());
        StreamSettings settings = StreamSettings.defaults().with("min-free-bytes", "0");
        Path scratch = Disk.hiddenIn(stream.path(), SegmentFolder.NEW_PREFIX);
        Disk.createFolder(scratch);
        try (SegmentBuilder builder = new SegmentBuilder(scratch, header, folder.firstOffset(), settings)) {
            SegmentScan.scan(folder, old, end, end, new SegmentScan.Visitor() {
                @Override
                public void record(RecordView record) throws IOException {
                    if (record.isMessage() && Verifier.isDecodable(record)) {
                        builder.add(record);
                        lastTimestamp = record.timestamp();
                    }
                }
            });
            builder.finish(end, lastTimestamp);
            install(builder.folder(), folder);
        } finally {
            Disk.deleteLeftover(scratch);
        }
    }

    /** Replaces a packed segment by one with its intact messages and holes. A damaged block's whole range becomes a gap. */
    private void rebuildPacked(SegmentFolder folder, SegmentMetadata old, IoConsumer<SegmentScan.Visitor> scan)
            throws IOException {
        Path draft = Disk.hiddenIn(stream.path(), SegmentFolder.NEW_PREFIX);
        try (PackedReplacement replacement = new PackedReplacement(folder, state.id(), old, draft)) {
            scan.accept(new SegmentScan.Visitor() {
                private long timestamp = old.firstTimestamp();
                private long epoch;

                @Override
                public void record(RecordView record) throws IOException {
                    timestamp = record.timestamp();
                    epoch = record.epoch();
                    if (!record.isMessage() || Verifier.isDecodable(record)) {
                        replacement.out().add(record);
                    } else {
                        damage(record.offset(), record.nextOffset());
                    }
                }

                @Override
                public void damage(long from, long until) throws IOException {
                    if (from < until) {
                        replacement.out().addGap(from, until, timestamp, epoch);
                    }
                }
            });
            setAside(folder.dataFile());
            replacement.install(Long.MAX_VALUE);
        }
    }

    private void install(SegmentFolder rebuilt, SegmentFolder place) throws IOException {
        if (Disk.exists(place.path())) {
            setAside(place.dataFile());
            Disk.rename(rebuilt.dataFile(), place.dataFile());
            Disk.rename(rebuilt.summaryFile(), place.summaryFile());
            Disk.forceFolder(place.path());
        } else {
            Disk.rename(rebuilt.path(), place.path());
            Disk.forceFolder(stream.path());
        }
    }

    /** A position that is lost goes back to the oldest message: repeating is safe, skipping is not. */
    private void repairPositions(Set<Path> damaged, long firstOffset) throws IOException {
        PositionFiles positions = new PositionFiles(stream);
        LogPosition oldest = new LogPosition(state.id(), state.epoch(), firstOffset, LogPosition.ANY_TIME, false);
        for (String consumer : positions.names()) {
            if (damaged.contains(positions.fileOf(consumer))) {
                try (FileLocks.Lock ignored = HeldPosition.lockStopped(stream, consumer)) {
                    LogPosition kept = StateRebuilder.readIfIntact(positions, consumer);
                    setAside(positions.fileOf(consumer));
                    positions.rewrite(consumer, Objects.requireNonNullElse(kept, oldest));
                }
            }
        }
    }

    private void setAside(Path file) throws IOException {
        if (Disk.exists(file)) {
            Path copy = asideFolder.resolve(stream.path().relativize(file));
            Disk.ensureFolder(Disk.parentOf(copy));
            FileCopy.copy(file, copy, bytes -> {});
            Disk.forceFolder(Disk.parentOf(copy));
            setAside.add(copy);
        }
    }
}
