package io.streamlog.internal.codec;

/** Bytes that an engine reads on demand, and how that can fail. */
public interface ByteSource<E extends Exception> {
    /** Returns the next byte, or -1 at the end. */
    int read() throws E;

    /** Returns the next bytes, or fewer at the end. */
    byte[] read(int count) throws E;

    /** Skips bytes, or fewer at the end. */
    void skip(int count) throws E;
}
