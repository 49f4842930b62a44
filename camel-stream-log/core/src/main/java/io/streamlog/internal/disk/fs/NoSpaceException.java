package io.streamlog.internal.disk.fs;

import java.io.IOException;

/** A write that the library refuses itself, because it would leave less free space than {@code min-free-bytes}. */
public final class NoSpaceException extends IOException {
    private static final long serialVersionUID = 1L;

    public NoSpaceException(String message) {
        super(message);
    }
}
