package io.streamlog.internal.disk.admin;

import io.streamlog.StreamLogException;
import io.streamlog.internal.disk.directory.DataDirectory;
import io.streamlog.internal.disk.directory.Directories;
import io.streamlog.internal.disk.directory.Links;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.log.LogRecovery;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Deleting or moving a stream whose folder may be linked or mounted into a data directory. Someone else chose such a
 * folder and may keep other files in it, so only the stream's own files are ever deleted there.
 */
final class LinkedFolder {
    private static final List<String> OWN_NAMES =
            List.of(StreamFolder.STATE_FILE, StreamFolder.LOCK_FILE, StreamFolder.CONSUMERS_FOLDER);
    private static final List<String> OWN_PREFIXES =
            List.of(SegmentFolder.NEW_PREFIX, SegmentFolder.DELETED_PREFIX, LogRecovery.SET_ASIDE_PREFIX, ".draft-");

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
                if (Links.isMountPoint(entry.toRealPath())) {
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
     * Takes the stream out of its directory, and returns what is left to delete. A link or mount stays with its folder,
     * so that a new stream of this name is on the same disk.
     */
    Path remove() throws IOException {
        if (links.isEmpty() && mountPoints.isEmpty()) {
            return StreamRemover.hide(stream);
        }
        // Until the state goes this is a stream trimmed from its start, and deleting it again finishes the job.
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
        Disk.delete(stream.path().resolve(StreamFolder.LOCK_FILE));
        Disk.forceFolder(stream.path());
        return Disk.hiddenIn(stream.path(), SegmentFolder.DELETED_PREFIX);
    }

    /** Runs a move, which deletes the whole folder, and then removes the links that led to it. */
    void moveAway(Move move) throws IOException {
        if (!mountPoints.isEmpty()) {
            throw new StreamLogException(refusal + mountPoints.get(0)
                    + " is a mount point. Mount it in the other directory instead, or copy the stream and delete it.");
        }
        for (String name : links.isEmpty() ? List.<String>of() : Disk.list(stream.path())) {
            if (!isOwn(name)) {
                throw new StreamLogException(refusal + links.get(0) + " is a link to " + stream.path()
                        + ", which also holds " + Text.quote(name) + ". Take that out, or move the link instead.");
            }
        }
        move.run();
        for (Path link : links) {
            Disk.delete(link);
            Disk.forceFolder(Disk.parentOf(link));
        }
    }

    private static boolean isOwn(String name) {
        return OWN_NAMES.contains(name)
                || SegmentFolder.offsetOf(name) >= 0
                || OWN_PREFIXES.stream().anyMatch(name::startsWith);
    }

    interface Move {
        void run() throws IOException;
    }
}
