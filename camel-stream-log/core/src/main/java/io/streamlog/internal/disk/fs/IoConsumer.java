package io.streamlog.internal.disk.fs;

import java.io.IOException;

/** A {@link java.util.function.Consumer} that may throw an {@link IOException}. */
public interface IoConsumer<T> {
    void accept(T value) throws IOException;
}
