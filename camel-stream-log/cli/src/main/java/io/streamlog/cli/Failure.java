package io.streamlog.cli;

import io.streamlog.DiskFailedException;
import io.streamlog.DiskFullException;

/** An expected failure. Its message is all that the user sees. */
final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Failure(String message) {
        super(message);
    }

    /** Core's messages about a disk say what a running application does next, but not what a command does. */
    static String describe(Exception e) {
        boolean disk = e instanceof DiskFullException || e instanceof DiskFailedException;
        return e.getMessage() + (disk ? " A command does not wait: fix that and try again." : "");
    }
}
