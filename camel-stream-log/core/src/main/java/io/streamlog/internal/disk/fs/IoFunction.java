package io.streamlog.internal.disk.fs;

import java.io.IOException;

/** A {@link java.util.function.Function} that may throw an {@link IOException}. */
public interface IoFunction<T, R> {
    R apply(T value) throws IOException;
}
