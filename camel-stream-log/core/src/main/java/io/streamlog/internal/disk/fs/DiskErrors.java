package io.streamlog.internal.disk.fs;

import io.streamlog.DiskFailedException;
import io.streamlog.DiskFullException;
import io.streamlog.StreamLogException;
import java.io.File;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Turns an {@link IOException} into the exception that tells users what to do. */
public final class DiskErrors {
    private static final long NEXT_TO_NOTHING = 16 * Disk.PAGE;
    private static final String NO_SPACE = "No space left on device";
    private static final String MAY_BE_STORED = " The message may have been stored all the same.";

    // ENOSPC, EDQUOT and their like on Windows; EROFS and EIO. Compared whole, so that no word in a path can pass for
    // one.
    private static final Set<String> ERRORS_OF_A_FULL_DISK = Set.of(
            NO_SPACE,
            "Disk quota exceeded",
            "Disc quota exceeded",
            "There is not enough space on the disk",
            "The disk is full");
    private static final Set<String> ERRORS_OF_A_FAILED_DISK = Set.of("Read-only file system", "Input/output error");

    private DiskErrors() {}

    /**
     * Returns the exception for a full disk, or for a failed one. A lack of descriptors takes the latter type, since callers
     * must try again and delete nothing; {@link #isOutOfDescriptors} tells it apart.
     *
     * @param action what could not be done, such as "append to stream 'orders'"
     * @param place a file or folder on the disk concerned
     */
    public static StreamLogException translate(IOException failure, String action, Path place) {
        if (isOutOfDescriptors(failure)) {
            return new DiskFailedException(
                    "Cannot " + action + " in " + place + ": " + describeDescriptorShortage() + ".", failure);
        }
        String start = "Cannot " + action + " in " + place + ": " + describe(failure) + ". ";
        if (isOutOfInodes(failure)) {
            return new DiskFullException(
                    start + "The disk has free space but is out of inodes, which df -i shows. Delete files or trim a"
                            + " stream; a running application then resumes. Larger segments take fewer inodes.",
                    failure);
        }
        if (isFull(failure, place)) {
            return new DiskFullException(
                    start + "Free or grow the disk, or trim a stream; a running application then resumes.", failure);
        }
        return new DiskFailedException(
                start + "Check the disk, its mount and its permissions; a running application resumes once they work.",
                failure);
    }

    /** A full disk usually refuses a send. One that closes the writer may come after the message is in the file. */
    public static RuntimeException markMayBeStored(RuntimeException failure) {
        return failure instanceof DiskFullException
                ? new DiskFullException(failure.getMessage() + MAY_BE_STORED, failure.getCause())
                : failure;
    }

    /** Returns whether the disk may have stored a send that failed. The mark is text, so it crosses the control socket. */
    public static boolean mayBeStored(RuntimeException failure) {
        return failure instanceof DiskFailedException
                || (failure instanceof DiskFullException
                        && String.valueOf(failure.getMessage()).endsWith(MAY_BE_STORED));
    }

    /**
     * Returns whether a failure means a full disk. Java gives the system's error number only as its text, which follows the
     * locale, so the free space decides wherever that text is not recognised. Only the text reveals a full quota or inode table.
     */
    public static boolean isFull(IOException failure, Path place) {
        if (failure instanceof NoSpaceException) {
            return true;
        }
        if (failure instanceof NoSuchFileException
                || failure instanceof AccessDeniedException
                || isOutOfDescriptors(failure)) {
            return false;
        }
        String systemError =
                String.valueOf(failure instanceof FileSystemException named ? named.getReason() : failure.getMessage());
        if (ERRORS_OF_A_FULL_DISK.contains(systemError)) {
            return true;
        }
        File disk = place.toFile();
        return !ERRORS_OF_A_FAILED_DISK.contains(systemError)
                && disk.getTotalSpace() > 0
                && disk.getUsableSpace() < NEXT_TO_NOTHING;
    }

    /** Java cannot count inodes. Their lack shows as "no space" for a new name, on a disk that has space. */
    public static boolean isOutOfInodes(IOException failure) {
        if (!(failure instanceof FileSystemException named)
                || named.getFile() == null
                || !NO_SPACE.equals(named.getReason())) {
            return false;
        }
        File existing = new File(named.getFile());
        while (existing != null && !existing.exists()) {
            existing = existing.getParentFile();
        }
        return existing != null && existing.getUsableSpace() >= NEXT_TO_NOTHING;
    }

    public static boolean isOutOfDescriptors(@Nullable Throwable failure) {
        return failure != null && (failure instanceof NoDescriptorsException || isOutOfDescriptors(failure.getCause()));
    }

    /** Returns the cause and the remedy, as a clause and a sentence without its full stop. */
    public static String describeDescriptorShortage() {
        String limit =
                DescriptorLimit.VALUE == Integer.MAX_VALUE ? "" : " (its limit is " + DescriptorLimit.VALUE + ")";
        return "this process is out of file descriptors" + limit + ". Raise the limit (ulimit -n, or LimitNOFILE under"
                + " systemd), or look for a leak; streams resume by themselves once files can be opened";
    }

    public static String describe(IOException failure) {
        if (failure instanceof NoSuchFileException) {
            return failure.getMessage() + " is missing";
        } else if (failure instanceof AccessDeniedException) {
            return "no permission for " + failure.getMessage();
        } else if (failure instanceof FileAlreadyExistsException) {
            return failure.getMessage() + " is in the way";
        }
        return failure.getMessage() == null ? failure.toString() : failure.getMessage();
    }
}
