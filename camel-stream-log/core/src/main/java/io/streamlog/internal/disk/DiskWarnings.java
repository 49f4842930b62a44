package io.streamlog.internal.disk;

import io.streamlog.Io;
import io.streamlog.StreamSettings;
import io.streamlog.internal.disk.chronicle.IoSelector;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.log.IoPolicy;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.text.InternalNames;
import io.streamlog.internal.text.Sizes;
import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.DoubleAdder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs each stream's limits and way of writing once, and warns of disks that cannot keep what those limits promise. Thread-safe. */
final class DiskWarnings {
    private static final Logger LOG = LoggerFactory.getLogger(DiskWarnings.class);
    private static final Set<String> NETWORK =
            Set.of("nfs", "nfs4", "cifs", "smb3", "smbfs", "9p", "ceph", "lustre", "fuse.sshfs", "fuse.glusterfs");

    // No lock is held during I/O, so that a disk that hangs keeps no writer from opening on another.
    private final Map<Path, StreamSettings> announced = new ConcurrentHashMap<>();
    private final Map<Path, Budget> budgetsByDirectory = new ConcurrentHashMap<>();
    private final Map<FileStore, Budget> budgetsByDisk = new ConcurrentHashMap<>();

    void announce(StreamFolder stream, StreamSettings settings) {
        StreamSettings before = announced.put(stream.path(), settings);
        if (settings.equals(before) || InternalNames.isInternal(stream.name())) {
            return;
        }
        Path directory = Disk.parentOf(stream.path());
        if (before == null
                || !before.toString().equals(settings.toString())
                || !IoPolicy.isDescribedAlike(before, settings)) {
            String io = IoSelector.withFlagsOnce(IoPolicy.describe(settings, stream.path()));
            LOG.info("Stream '{}' in {} {}. It uses {}", stream.name(), stream.path(), settings, io);
            if (settings.io() == Io.MAPPED) {
                warnIfUnsafeToMap(stream, IoSelector.select(Io.AUTO, stream.path()));
            }
        }
        if (!budgetsByDirectory.containsKey(directory)) {
            budgetsByDirectory.putIfAbsent(directory, inspect(directory));
        }
        Budget budget = Objects.requireNonNull(budgetsByDirectory.get(directory));
        budget.promised.add((double) settings.maxBytes().orElse(0)
                - (before == null ? 0 : before.maxBytes().orElse(0)));
        long size = directory.toFile().getTotalSpace();
        if (size > 0 && budget.promised.sum() > size && !budget.warned.getAndSet(true)) {
            LOG.warn(
                    "The max-bytes of the streams on the disk of {} add up to {}, but it holds {}. It will fill before"
                            + " they are reached: lower them, or grow the disk.",
                    directory,
                    Sizes.format(budget.promised.longValue()),
                    Sizes.format(size));
        }
    }

    void forget(StreamFolder stream) {
        StreamSettings before = announced.remove(stream.path());
        Budget budget = budgetsByDirectory.get(Disk.parentOf(stream.path()));
        if (before != null && budget != null) {
            budget.promised.add(-(double) before.maxBytes().orElse(0));
        }
    }

    private static void warnIfUnsafeToMap(StreamFolder stream, IoSelector.Choice automatic) {
        if (!automatic.isMapped()) {
            LOG.warn(
                    "Stream '{}' has io=mapped, but {}. If that filesystem copies on write, a full disk can end the JVM."
                            + " Use io=auto, or set min-free-bytes generously.",
                    stream.name(),
                    automatic.reason());
        }
    }

    private Budget inspect(Path directory) {
        try {
            FileStore disk = Files.getFileStore(directory);
            String type = disk.type().toLowerCase(Locale.ROOT);
            if (NETWORK.contains(type)) {
                LOG.warn(
                        "{} is on {}, a network filesystem, whose locks and flushes cannot be relied on. Use a local disk.",
                        directory,
                        type);
            }
            return budgetsByDisk.computeIfAbsent(disk, first -> new Budget());
        } catch (IOException unknownMount) {
            return new Budget();
        }
    }

    private static final class Budget {
        /** A sum of limits can exceed a long. */
        final DoubleAdder promised = new DoubleAdder();

        final AtomicBoolean warned = new AtomicBoolean();
    }
}
