package io.streamlog.internal.disk.fs;

import io.streamlog.DiskFailedException;
import io.streamlog.DiskFullException;
import io.streamlog.StreamLogException;
import java.io.File;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Turns an {@link IOException} into the exception that tells users what to do. */
public final class DiskErrors {
    private static final long NEXT_TO_NOTHING = 16 * Disk.PAGE;

    private DiskErrors() {}

    /**
     * Returns the exception for a full disk, or for a failed one.
     *
     * @param action what could not be done, such as "append to stream 'orders'"
     * @param place a file or folder on the disk concerned
     */
    public static StreamLogException translate(IOException failure, String action, Path place) {
        String start = "Cannot " + action + " in " + place + ": " + describe(failure) + ". ";
        if (isFull(failure, place)) {
            return new DiskFullException(
                    start + "Free or grow the disk, or trim a stream; writing then resumes by itself.", failure);
        }
        return new DiskFailedException(
                start + "Check the disk, its mount and its permissions; the stream resumes by itself once they work.",
                failure);
    }

    /** Java has no error codes and the system's wording follows the locale, so the free space is consulted too. */
    public static boolean isFull(IOException failure, Path place) {
        String message = String.valueOf(failure.getMessage());
        if (message.contains("No space left") || message.contains("quota exceeded")) {
            return true;
        }
        if (failure instanceof NoSuchFileException
                || failure instanceof AccessDeniedException
                || message.contains("Read-only")
                || message.contains("Input/output error")) {
            return false;
        }
        File disk = place.toFile();
        return disk.getTotalSpace() > 0 && disk.getUsableSpace() < NEXT_TO_NOTHING;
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
