package io.streamlog;

/** How a stream's files are written. The files are the same, so either way continues a stream that the other wrote. */
public enum Io {
    /** {@link #MAPPED} for many single sends where the JVM and filesystem allow it safely, otherwise {@link #FILE}. */
    AUTO,
    /** With Chronicle's appender, through a memory mapping. It is faster for small messages, and needs JVM flags. */
    MAPPED,
    /** With plain writes. It needs no JVM flags, maps nothing and loads no class of Chronicle. */
    FILE
}
