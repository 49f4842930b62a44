package io.streamlog.internal.disk.fs;

import java.io.IOException;

/** A {@link Runnable} that may throw an {@link IOException}. */
public interface IoRunnable {
    void run() throws IOException;
}
