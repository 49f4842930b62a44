package io.streamlog.internal.disk.directory;

import io.streamlog.DirectoryInfo;
import io.streamlog.DirectoryInfo.State;
import io.streamlog.DiskFailedException;
import io.streamlog.StreamSettings;
import io.streamlog.internal.disk.fs.Descriptors;
import io.streamlog.internal.disk.fs.DiskErrors;
import io.streamlog.internal.disk.fs.NoDescriptorsException;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.text.Sizes;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A store's data directories, and whether each can be used. Nothing is cached, so a directory comes back as soon as
 * anyone looks. Thread-safe.
 */
public final class Directories {
    private static final Logger LOG = LoggerFactory.getLogger(Directories.class);

    private final List<DataDirectory> all = new ArrayList<>();
    private final StreamSettings defaults;
    private final Function<Path, @Nullable String> writeFailures;
    private final Map<Path, Boolean> reportedOffline = new ConcurrentHashMap<>();

    /** Takes the directories, and a way to learn that writes to one of them, given by real path, are failing. */
    public Directories(List<Path> paths, StreamSettings defaults, Function<Path, @Nullable String> writeFailures) {
        this.defaults = defaults;
        this.writeFailures = writeFailures;
        for (Path path : paths) {
            if (all.stream().noneMatch(earlier -> isSame(earlier.path(), path))) {
                all.add(new DataDirectory(path));
            }
        }
    }

    /** Returns whether two paths lead to one folder through links or mounts, or will once it is created. */
    public static boolean isSame(Path one, Path other) {
        Path first = one.toAbsolutePath().normalize();
        Path second = other.toAbsolutePath().normalize();
        Path firstBase = Links.nearestExisting(first);
        Path secondBase = Links.nearestExisting(second);
        try {
            return first.equals(second)
                    || (firstBase.relativize(first).equals(secondBase.relativize(second))
                            && Files.isSameFile(firstBase, secondBase));
        } catch (IOException e) {
            return false;
        }
    }

    public List<DataDirectory> all() {
        return all;
    }

    public SortedSet<String> streams() {
        SortedSet<String> streams = new TreeSet<>();
        for (DataDirectory directory : all) {
            try {
                streams.addAll(directory.streams());
            } catch (NoDescriptorsException e) {
                throw DiskErrors.translate(e, "list the streams", directory.path());
            } catch (IOException e) {
                report(directory, DiskErrors.describe(e));
            }
        }
        return streams;
    }

    public DirectoryInfo describe(DataDirectory directory) {
        String problem = null;
        boolean outOfDescriptors;
        try {
            problem = whyUnreadable(directory);
            outOfDescriptors = Descriptors.areExhausted();
        } catch (NoDescriptorsException e) {
            outOfDescriptors = true;
        }
        if (problem != null) {
            return new DirectoryInfo(directory.path(), State.OFFLINE, 0, 0, problem);
        }
        Path existing = Links.nearestExisting(directory.path());
        File disk = existing.toFile();
        long free = disk.getUsableSpace();
        long total = disk.getTotalSpace();
        if (!Files.isWritable(existing)) {
            return new DirectoryInfo(directory.path(), State.READ_ONLY, free, total, existing + " is not writable");
        }
        problem = whyFailing(directory);
        if (problem != null) {
            return new DirectoryInfo(directory.path(), State.OFFLINE, 0, 0, problem);
        }
        long least = defaults.minFreeBytes(total);
        // Appends stop a step short of the mark, so a disk that has stopped them must already show as full.
        if (total > 0 && free < least + Math.min(total / 50, 512 << 10)) {
            String full = Sizes.format(free) + " is free, which leaves no room above min-free-bytes ("
                    + Sizes.format(least) + ")";
            return new DirectoryInfo(directory.path(), State.FULL, free, total, full);
        }
        problem = outOfDescriptors ? DiskErrors.describeDescriptorShortage() : null;
        return new DirectoryInfo(directory.path(), State.ONLINE, free, total, problem);
    }

    /** Throws unless every directory can be read, so that a stream found in none is known not to exist. */
    void requireAllReadable(String stream) throws NoDescriptorsException {
        for (DataDirectory directory : all) {
            String problem = whyUnreadable(directory);
            if (problem != null) {
                throw offline(stream, directory, problem, null);
            }
        }
    }

    DiskFailedException offline(String stream, DataDirectory directory, String problem, @Nullable Throwable cause) {
        report(directory, problem);
        Path file = directory.fileInTheWay();
        if (file != null) {
            return new DiskFailedException(describeFile(directory, file), cause);
        }
        return new DiskFailedException(
                "Stream '" + stream + "' may be in the data directory " + directory.path() + ", which is offline: "
                        + problem + ". It is not created elsewhere meanwhile, and resumes when the directory is back."
                        + " If the disk is gone for good, stop naming the directory, or create it with an empty file "
                        + StreamFolder.DIRECTORY_MARKER + " inside.",
                cause);
    }

    private static String describeFile(DataDirectory directory, Path file) {
        return "The data directory " + directory.path() + " cannot be used: " + file
                + " is a file. Name a directory instead, or move the file away.";
    }

    /** Marks every directory that can be written, those that exist first, so that none is listed before it is marked. */
    public void markAll() {
        List<DataDirectory> marked = new ArrayList<>();
        for (DataDirectory directory : all) {
            if (isReadable(directory) && tryMark(directory, List.of(directory))) {
                marked.add(directory);
            }
        }
        if (marked.size() > 1) {
            marked.forEach(directory -> tryMark(directory, marked));
        }
    }

    private boolean isReadable(DataDirectory directory) {
        try {
            return whyUnreadable(directory) == null;
        } catch (NoDescriptorsException e) {
            throw DiskErrors.translate(e, "look for streams", directory.path());
        }
    }

    private boolean tryMark(DataDirectory directory, List<DataDirectory> together) {
        Path model = all.stream()
                .map(DataDirectory::path)
                .filter(Files::isDirectory)
                .findFirst()
                .orElse(null);
        try {
            directory.mark(together, model);
            return true;
        } catch (NoDescriptorsException e) {
            throw DiskErrors.translate(e, "write the marker file", directory.path());
        } catch (IOException fullOrReadOnly) {
            LOG.debug("Cannot mark {}", directory.path(), fullOrReadOnly);
            return false;
        }
    }

    private @Nullable String whyUnreadable(DataDirectory directory) throws NoDescriptorsException {
        String problem;
        try {
            // The second look tells a directory that is gone from one that was first used just after the first look.
            boolean vanished = !directory.isInUse()
                    && (directory.wasSeenInUse() || isListedByAnother(directory))
                    && !directory.isInUse();
            problem = vanished ? "it has been used before, but is now missing, empty or unmounted" : null;
        } catch (NoDescriptorsException e) {
            throw e;
        } catch (IOException e) {
            problem = DiskErrors.describe(e);
        }
        report(directory, problem);
        return problem;
    }

    private @Nullable String whyFailing(DataDirectory directory) {
        try {
            return writeFailures.apply(directory.path().toRealPath());
        } catch (IOException notCreatedYet) {
            return null;
        }
    }

    private boolean isListedByAnother(DataDirectory directory) throws NoDescriptorsException {
        for (DataDirectory other : all) {
            try {
                if (other.siblings().stream().anyMatch(directory::isNamedBy)) {
                    return true;
                }
            } catch (NoDescriptorsException e) {
                throw e;
            } catch (IOException e) {
                // That one is offline itself, which already keeps streams from being created.
            }
        }
        return false;
    }

    private void report(DataDirectory directory, @Nullable String problem) {
        boolean wasOffline = Boolean.TRUE.equals(reportedOffline.put(directory.path(), problem != null));
        if (problem != null && !wasOffline) {
            Path file = directory.fileInTheWay();
            if (file != null) {
                LOG.warn("{}", describeFile(directory, file));
            } else {
                LOG.warn("The data directory {} is offline: {}.", directory.path(), problem);
            }
        } else if (problem == null && wasOffline) {
            LOG.info("The data directory {} is back.", directory.path());
        }
    }
}
