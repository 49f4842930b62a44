package io.streamlog.internal.disk.chronicle;

import io.streamlog.internal.disk.record.NewRecord;
import java.io.IOException;
import java.util.List;

/**
 * Appends to one queue file. The caller must have filled with zeros every byte that an append can touch, except for
 * {@link FileAppender#appendLeading}. Not thread-safe, apart from {@link #touch}, but tied to no thread.
 */
public interface QueueAppender extends AutoCloseable {
    /** Appends a stamped record, and returns the file position at which its frame ends. */
    long append(NewRecord record) throws IOException;

    /**
     * Appends all but the last of a batch's stamped records, at least one, and returns where they end. After a failure any of them
     * may be in the file, and nothing more may be appended.
     */
    default long appendLeading(List<NewRecord> records) throws IOException {
        long end = 0;
        for (NewRecord record : records) {
            end = append(record);
        }
        return end;
    }

    /**
     * Makes a stretch of zeros quicker to append to. Any thread may call it, provided that no append reaches the stretch
     * and the appender is not closed meanwhile.
     */
    default void touch(long from, long until) throws IOException {}

    /** Brings the file's header and index up to date, so that any appender can continue it. Can be repeated. */
    default void writeIndex() throws IOException {}

    /** Releases what the appender holds, writing nothing. */
    @Override
    default void close() {}
}
