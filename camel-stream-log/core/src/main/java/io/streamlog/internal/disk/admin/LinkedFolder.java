package io.streamlog.internal.disk.admin;

import io.streamlog.StreamLogException;
import io.streamlog.internal.disk.directory.DataDirectory;
import io.streamlog.internal.disk.directory.Directories;
import io.streamlog.internal.disk.directory.Links;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.log.LogRecovery;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.state.PositionFiles;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.text.Platform;
import io.streamlog.internal.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Deleting or moving a stream whose folder may be linked or mounted into a data directory. Someone else chose such a
 * folder and may keep other files in it, so only the stream's own files are ever deleted there.
 */
final class LinkedFolder {
    private static final List<String> OWN_NAMES = List.of(
            StreamFolder.STATE_FILE, StreamFolder.LOCK_FILE, StreamFolder.CONSUMERS_FOLDER, StreamFolder.DEDUP_FOLDER);
    private static final List<String> OWN_PREFIXES = List.of(
            SegmentFolder.NEW_PREFIX, SegmentFolder.DELETED_PREFIX, LogRecovery.SET_ASIDE_PREFIX, Disk.DRAFT_PREFIX);

    /** Starts the name that a linked folder has between its move and its deletion. */
    private static final String MOVED_PREFIX = ".moved-";

    private final StreamFolder stream;
    private final String refusal;
    private final List<Path> links = new ArrayList<>();
    private final List<Path> mountPoints = new ArrayList<>();

    /**
     * Looks at how the data directories lead to a stream.
     *
     * @param verb what is about to be done to it, for errors
     * @throws StreamLogException if the stream has another name too, whose users would lose it
     */
    LinkedFolder(Directories directories, StreamFolder stream, String verb) throws IOException {
        this.stream = stream;
        this.refusal = "Cannot " + verb + " stream '" + stream.name() + "': ";
        for (DataDirectory directory : directories.all()) {
            Path entry = directory.path().resolve(stream.name());
            if (Directories.isSame(entry, stream.path())) {
                if (Files.isSymbolicLink(entry)) {
                    links.add(entry);
                }
                if (Disk.isJunction(entry)) {
                    mountPoints.add(entry);
                } else if (Links.isMountPoint(entry.toRealPath())) {
                    mountPoints.add(entry.toRealPath());
                }
            }
        }
        for (String name : directories.streams()) {
            for (DataDirectory directory : directories.all()) {
                Path entry = directory.path().resolve(name);
                if (!name.equalsIgnoreCase(stream.name()) && Directories.isSame(entry, stream.path())) {
                    throw new StreamLogException(refusal + entry + " is the same folder, so stream '" + name
                            + "' would go too. Remove the link or mount that gives it a second name.");
                }
            }
        }
    }

    /**
     * Takes the stream out of its directory, and returns the hidden folder that is left to delete, if any. A link or
     * mount stays with its folder, so that a new stream of this name is on the same disk.
     */
    List<Path> remove() throws IOException {
        if (links.isEmpty() && mountPoints.isEmpty()) {
            return List.of(StreamRemover.hide(stream));
        }
        // The state file goes last, so that an interrupted delete still finds the stream when it is run again.
        for (SegmentFolder segment : stream.segments()) {
            segment.delete();
        }
        for (String name : Disk.list(stream.path())) {
            if (isOwn(name) && !name.equals(StreamFolder.STATE_FILE) && !name.equals(StreamFolder.LOCK_FILE)) {
                Disk.delete(stream.path().resolve(name));
            }
        }
        Disk.forceFolder(stream.path());
        Disk.delete(stream.stateFile());
        Disk.delete(stream.lockFile());
        Disk.forceFolder(stream.path());
        return List.of();
    }

    /** Refuses a move that could not delete the whole folder, or would delete other files with it. */
    void requireMovable() throws IOException {
        if (!mountPoints.isEmpty()) {
            throw new StreamLogException(refusal + mountPoints.get(0)
                    + " is a mount point. Mount it in the other directory instead, or copy the stream and delete it.");
        }
        if (links.isEmpty()) {
            return;
        }
        String linked = refusal + links.get(0) + " is a link to " + stream.path();
        for (Path removed :
                Stream.concat(Stream.of(stream.path()), links.stream()).toList()) {
            if (!Files.isWritable(Disk.parentOf(removed))) {
                throw new StreamLogException(linked + ", and this account may not remove anything from "
                        + Disk.parentOf(removed) + ". Fix the permissions, or move the link instead.");
            }
        }
        for (String name : Disk.list(stream.path())) {
            if (!isOwn(name)) {
                throw new StreamLogException(linked + ", which also holds " + Text.quote(name)
                        + ". Take that out, or move the link instead.");
            }
        }
    }

    /** Hides the folder that a move has copied, for {@link StreamRemover#deleteHidden} to delete. */
    void hideMoved() throws IOException {
        try {
            String aside = links.isEmpty() ? StreamRemover.PREFIX : asidePrefixOf(hiddenNameOf(stream.path()));
            // Running consumers keep these open until they have followed, and know their positions without them.
            PositionFiles positions = new PositionFiles(stream);
            for (String consumer : Platform.WINDOWS ? positions.names() : List.<String>of()) {
                StreamRemover.takeOut(stream, positions.fileOf(consumer), aside);
            }
            if (links.isEmpty()) {
                StreamRemover.hide(stream);
            } else {
                StreamRemover.hide(stream, hiddenNameOf(stream.path()), aside);
            }
        } catch (NoSuchFileException e) {
            // A second move has found the folder marked as moved, and has removed it.
        }
    }

    private static Path hiddenNameOf(Path folder) {
        return folder.resolveSibling(MOVED_PREFIX + folder.getFileName());
    }

    private static String asidePrefixOf(Path hidden) {
        return hidden.getFileName() + StreamRemover.PREFIX;
    }

    /** Deletes the linked folder that a move of this stream has hidden, and the links that led to it. */
    static void deleteMoved(Directories directories, String stream) throws IOException {
        Map<Path, Path> hiddenByLink = new LinkedHashMap<>();
        for (DataDirectory directory : directories.all()) {
            Path link = directory.path().resolve(stream);
            if (Links.isBroken(link)) {
                Path hidden = hiddenNameOf(Links.targetOf(link));
                if (Files.isDirectory(hidden)) {
                    hiddenByLink.put(link, hidden.toRealPath());
                }
            }
        }
        // The order lets a second run finish: only a link leads to the hidden folder, and only that folder tells this
        // link from one to an unmounted disk.
        for (Map.Entry<Path, Path> entry : hiddenByLink.entrySet()) {
            for (String name : Disk.list(entry.getValue())) {
                Disk.delete(entry.getValue().resolve(name));
            }
            for (String name : Platform.WINDOWS ? Disk.list(Disk.parentOf(entry.getValue())) : List.<String>of()) {
                if (name.startsWith(asidePrefixOf(entry.getValue()))) {
                    Disk.deleteLeftover(entry.getValue().resolveSibling(name));
                }
            }
            Disk.delete(entry.getKey());
            Disk.forceFolder(Disk.parentOf(entry.getKey()));
        }
        for (Path hidden : hiddenByLink.values()) {
            Disk.delete(hidden);
        }
    }

    private static boolean isOwn(String name) {
        return OWN_NAMES.contains(name)
                || SegmentFolder.offsetOf(name) >= 0
                || OWN_PREFIXES.stream().anyMatch(name::startsWith);
    }
}
