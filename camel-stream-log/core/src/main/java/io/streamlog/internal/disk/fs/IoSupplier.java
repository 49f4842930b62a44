package io.streamlog.internal.disk.fs;

import java.io.IOException;

/** A {@link java.util.function.Supplier} that may throw an {@link IOException}. */
public interface IoSupplier<T> {
    T get() throws IOException;
}
