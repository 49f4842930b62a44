package io.streamlog.cli;

import io.streamlog.DiskFailedException;
import io.streamlog.DiskFullException;

/** An expected failure. Its message is all that the user sees. */
final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Failure(String message) {
        super(message);
    }

    /** Core's messages about a disk say that the stream resumes by itself, which is true only in an application. */
    static String describe(Exception e) {
        boolean disk = e instanceof DiskFullException || e instanceof DiskFailedException;
        return e.getMessage() + (disk ? " A command does not wait: fix that and try again." : "");
    }
}
