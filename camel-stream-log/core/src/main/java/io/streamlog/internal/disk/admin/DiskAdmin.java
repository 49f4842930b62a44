package io.streamlog.internal.disk.admin;

import io.streamlog.CompactResult;
import io.streamlog.DirectoryInfo;
import io.streamlog.DiskFailedException;
import io.streamlog.Inspection;
import io.streamlog.NoSuchStreamException;
import io.streamlog.Position;
import io.streamlog.Progress;
import io.streamlog.RewriteInfo;
import io.streamlog.StreamAdmin;
import io.streamlog.StreamInfo;
import io.streamlog.StreamSettings;
import io.streamlog.Trim;
import io.streamlog.TrimMode;
import io.streamlog.TrimResult;
import io.streamlog.internal.disk.directory.DataDirectory;
import io.streamlog.internal.disk.directory.Directories;
import io.streamlog.internal.disk.directory.DirectoryLocator;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.DiskErrors;
import io.streamlog.internal.disk.fs.FileLocks;
import io.streamlog.internal.disk.fs.IoFunction;
import io.streamlog.internal.disk.fs.IoSupplier;
import io.streamlog.internal.disk.log.LocalLog;
import io.streamlog.internal.disk.log.RewriteCommand;
import io.streamlog.internal.disk.offsets.DiskOffsetLease;
import io.streamlog.internal.disk.read.OffsetResolver;
import io.streamlog.internal.disk.state.HeldPosition;
import io.streamlog.internal.disk.state.PositionFiles;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.engine.StoreContext;
import io.streamlog.internal.text.Names;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** Finds the stream that an operation names, hands it to the class that does the work, and translates its I/O failures. */
public final class DiskAdmin implements StreamAdmin {
    private final Directories directories;
    private final Clock clock;
    private final StreamSettings defaults;
    private final StoreContext context;
    private final Set<DiskOffsetLease> leases;

    public DiskAdmin(Directories directories, StoreContext context, Set<DiskOffsetLease> leases) {
        this.directories = directories;
        this.clock = context.clock();
        this.defaults = context.defaults();
        this.context = context;
        this.leases = leases;
    }

    @Override
    public List<String> streams() {
        return List.copyOf(directories.streams());
    }

    @Override
    public List<DirectoryInfo> directories() {
        return directories.all().stream().map(directories::describe).toList();
    }

    @Override
    public StreamInfo describe(String stream) {
        return onUnmoved(stream, "describe", folder -> LogSnapshot.of(folder).toInfo());
    }

    @Override
    public RewriteInfo describeRewrites(String stream) {
        return onUnmoved(stream, "describe", folder -> LogSnapshot.of(folder).toRewriteInfo());
    }

    @Override
    public TrimResult trim(String stream, Trim trim, TrimMode... modes) {
        return on(stream, "trim", folder -> new Trimmer(clock, modes).trim(folder, trim));
    }

    @Override
    public List<TrimResult> reclaim(long freeBytes, TrimMode... modes) {
        context.requireOpen();
        try {
            return new Reclaimer(directories, new Trimmer(clock, modes)).reclaim(freeBytes);
        } catch (IOException e) {
            throw DiskErrors.translate(
                    e, "reclaim space", directories.all().get(0).path());
        }
    }

    @Override
    public CompactResult compact(String stream, Progress progress) {
        long estimate = on(stream, "compact", folder -> {
            // Compaction reads a segment once for its keys, and once to rewrite it.
            int readings = RewriteCommand.settingsOf(folder).compact() ? 2 : 1;
            return readings * LogSnapshot.of(folder).bytes();
        });
        ProgressCounter counter = new ProgressCounter(progress, estimate);
        RewriteCommand command = new RewriteCommand(clock, bytes -> {
            context.requireOpen();
            counter.add(bytes);
        });
        CompactResult result = on(stream, "compact", command::run);
        counter.finish();
        return result;
    }

    @Override
    public StreamInfo copy(String stream, Path directory, Position start, Position until, Progress progress) {
        return copy(stream, directory, start, until, progress, () -> {});
    }

    StreamInfo copy(
            String stream,
            Path directory,
            Position start,
            Position until,
            Progress progress,
            Runnable beforePublishing) {
        Path target = directory.toAbsolutePath().normalize();
        if (own(target).isPresent()) {
            throw new IllegalArgumentException("Cannot copy stream '" + stream + "' to " + target
                    + ": that is a data directory, and a name may be in only one. Move it, or copy it elsewhere.");
        }
        DirectoryLocator locator = new DirectoryLocator(directories, stream);
        Copier copier = onUnmoved(stream, "copy", folder -> new Copier(locator, folder, start, until, clock));
        try {
            return LogSnapshot.of(copier.copyTo(target, progress, beforePublishing))
                    .toInfo();
        } catch (IOException e) {
            throw DiskErrors.translate(e, "make a copy of stream '" + stream + "'", target);
        }
    }

    @Override
    public void move(String stream, Path directory, Progress progress) {
        DataDirectory target = own(directory)
                .orElseThrow(() -> new IllegalArgumentException("Cannot move stream '" + stream + "' to " + directory
                        + ": it would not be found there. Name it as one of the data directories, which are "
                        + directoryNames() + "."));
        StreamFolder source = on(stream, "move", folder -> folder);
        DirectoryInfo state = directories.describe(target);
        if (state.state() == DirectoryInfo.State.OFFLINE || state.state() == DirectoryInfo.State.READ_ONLY) {
            throw new DiskFailedException(
                    "Cannot move stream '" + stream + "' to " + target.path() + ": " + state.problem() + ".", null);
        }
        try {
            Disk.ensureFolder(target.path(), source.path());
            directories.markAll();
            StreamRemover.removeLeftovers(directories, source);
            StreamFolder destination = target.folderOf(stream);
            if (!destination.equals(source)) {
                new Mover(directories, source, destination).move(defaults, progress, leases);
            }
        } catch (IOException e) {
            throw DiskErrors.translate(e, "give stream '" + stream + "' its new place", target.path());
        }
    }

    @Override
    public Inspection verify(String stream, Progress progress) {
        return onUnmoved(stream, "verify", folder -> new Verifier(folder).inspect(progress));
    }

    @Override
    public Inspection repair(String stream, Progress progress) {
        return onExclusive(stream, "repair", folder -> new Repairer(folder).repair(progress));
    }

    @Override
    public long resetTime(String stream, Progress progress) {
        return onExclusive(
                stream, "reset the time of", folder -> new TimestampResetter(folder, clock.millis()).reset(progress));
    }

    @Override
    public Optional<Instant> lastTimestamp(String stream) {
        return onUnmoved(stream, "describe", TimestampResetter::lastTimestamp);
    }

    @Override
    public void delete(String stream) {
        on(stream, "delete", folder -> {
            StreamRemover.removeLeftovers(directories, folder);
            try (FileLocks.Lock ignored = folder.lockMove()) {
                return withoutConsumers(folder, () -> {
                    LinkedFolder linked = new LinkedFolder(directories, folder, "delete");
                    for (Path hidden : LocalLog.withoutWriter(folder, linked::remove)) {
                        Disk.deleteLeftover(hidden);
                    }
                    return folder;
                });
            }
        });
    }

    @Override
    public long seek(String stream, String consumerName, Position position) {
        return onStopped(stream, consumerName, folder -> {
            LogPosition resolved = OffsetResolver.resolve(folder, position, clock);
            new PositionFiles(folder).write(consumerName, resolved);
            return resolved.offset();
        });
    }

    @Override
    public boolean forget(String stream, String consumerName) {
        return onStopped(stream, consumerName, folder -> new PositionFiles(folder).delete(consumerName));
    }

    /** See {@link CascadingAdmin#whileStopped}. */
    <T> T whileStopped(String stream, Supplier<T> task) {
        // The maintenance lock keeps out a new consumer.
        return onExclusive(stream, "lock", folder -> withoutConsumers(folder, task::get));
    }

    /** Runs an operation while no process can write, trim or move the stream. */
    private <T> T onExclusive(String stream, String verb, IoFunction<StreamFolder, T> operation) {
        return on(stream, verb, folder -> {
            try (FileLocks.Lock ignored = folder.lockMove()) {
                return LocalLog.withoutWriter(folder, () -> {
                    try (FileLocks.Lock alsoIgnored = folder.lockMaintenance()) {
                        return operation.apply(folder);
                    }
                });
            }
        });
    }

    /** Runs an operation while it holds the name of each consumer that has a position. */
    private static <T> T withoutConsumers(StreamFolder folder, IoSupplier<T> operation) throws IOException {
        List<FileLocks.Lock> locks = new ArrayList<>();
        try {
            for (String consumer : new PositionFiles(folder).names()) {
                locks.add(HeldPosition.lockStopped(folder, consumer));
            }
            return operation.get();
        } finally {
            locks.forEach(FileLocks.Lock::close);
        }
    }

    private <T> T onStopped(String stream, String consumer, IoFunction<StreamFolder, T> operation) {
        Names.check("consumer", consumer);
        return on(stream, "change a position of", folder -> {
            try (FileLocks.Lock ignored = HeldPosition.lockStopped(folder, consumer);
                    FileLocks.Lock alsoIgnored = folder.lockMaintenance()) {
                return operation.apply(folder);
            }
        });
    }

    /** Repeats a read-only operation if the stream moved meanwhile, since its files then seemed deleted or damaged. */
    private <T> T onUnmoved(String stream, String verb, IoFunction<StreamFolder, T> operation) {
        return on(stream, verb, folder -> unlessMoved(folder, operation));
    }

    /** Throws {@link NoSuchFileException}, on which a locator looks again, if the stream moved during the operation. */
    static <T> T unlessMoved(StreamFolder folder, IoFunction<StreamFolder, T> operation) throws IOException {
        Object before = Disk.identity(folder.path());
        T result = operation.apply(folder);
        if (before == null || !before.equals(Disk.identity(folder.path())) || folder.isLeftBehind()) {
            throw new NoSuchFileException(folder.path().toString());
        }
        return result;
    }

    private <T> T on(String stream, String verb, IoFunction<StreamFolder, T> operation) {
        context.requireOpen();
        return new DirectoryLocator(directories, stream).withFolder(verb, folder -> {
            if (folder == null) {
                throw new NoSuchStreamException(
                        "There is no stream '" + stream + "' in " + directoryNames() + ".", null);
            }
            return operation.apply(folder);
        });
    }

    private Optional<DataDirectory> own(Path directory) {
        return directories.all().stream()
                .filter(own -> Directories.isSame(own.path(), directory))
                .findFirst();
    }

    private String directoryNames() {
        return String.join(
                ", ",
                directories.all().stream().map(own -> own.path().toString()).toList());
    }
}
