package io.streamlog.internal.engine;

import io.streamlog.Position;

/** One store's handle on a stream. A stream that does not exist yet reads as empty. Thread-safe. */
public interface Log {
    String name();

    ConfigOverrides config();

    Appender appender();

    OffsetStore offsets();

    LogPosition resolve(Position position);

    /** Opens a cursor, without any I/O. Its warnings start with {@code who}. */
    Cursor open(LogPosition start, String who);
}
