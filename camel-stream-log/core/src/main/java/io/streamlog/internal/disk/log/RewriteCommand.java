package io.streamlog.internal.disk.log;

import io.streamlog.CompactResult;
import io.streamlog.StreamLockedException;
import io.streamlog.StreamLogException;
import io.streamlog.StreamSettings;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.time.Clock;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongConsumer;

/**
 * An operator's order to rewrite all that a stream holds now, on the calling thread. It goes on with a new writer if the one that
 * it uses is closed under it. Not thread-safe.
 */
public final class RewriteCommand {
    private final Clock clock;
    private final LongConsumer onRead;
    /** What this command has written, which does not count again if a later pass rewrites it. */
    private final Set<SegmentMetadata> written = new HashSet<>();

    private long until = -1;
    private int segments;
    private long removedMessages;
    private long bytesBefore;
    private long bytesAfter;

    /** Takes what is told the bytes of each record that is read. It may throw to cancel. */
    public RewriteCommand(Clock clock, LongConsumer onRead) {
        this.clock = clock;
        this.onRead = onRead;
    }

    /** Returns the options that a stream is rewritten under, or throws if they ask for no rewrite. */
    public static StreamSettings settingsOf(StreamFolder stream) throws IOException {
        StreamSettings settings = stream.readState().recorded().settings();
        if (!settings.compact() && !settings.compress()) {
            throw new IllegalStateException("Stream '" + stream.name() + "' was last written with neither compact nor"
                    + " compress, so there is nothing to do. Set compact=true or compress=true in the application that"
                    + " writes it, and start that once.");
        }
        return settings;
    }

    /** Runs the command, or the rest of it if the stream has moved from under an earlier call. */
    public CompactResult run(StreamFolder stream) throws IOException {
        boolean done = false;
        while (!done) {
            WriterConfig config = new WriterConfig(settingsOf(stream), false, false, clock);
            done = LocalLog.borrowWriter(stream, config, this::runWith);
        }
        return new CompactResult(stream.name(), segments, removedMessages, bytesBefore, bytesAfter);
    }

    /** Returns the end of the stream when the command began. */
    long until() {
        return until;
    }

    void countRead(long bytes) {
        onRead.accept(bytes);
    }

    void countRewrite(List<SegmentMetadata> run, SegmentMetadata packed) {
        for (SegmentMetadata segment : run) {
            if (written.remove(segment)) {
                bytesAfter -= segment.diskBytes();
            } else {
                segments++;
                bytesBefore += segment.diskBytes();
            }
            removedMessages += segment.messages();
        }
        written.add(packed);
        bytesAfter += packed.diskBytes();
        removedMessages -= packed.messages();
    }

    /** Returns false if it has to start again. */
    private boolean runWith(LogWriter writer) throws IOException {
        countRead(0);
        if (writer.owner().areRewritesPaused()) {
            throw new StreamLockedException(
                    "Stream '" + writer.owner().folder().name() + "' is being moved or copied. Compact it when that has"
                            + " finished.",
                    null);
        }
        try {
            if (until < 0) {
                long end = writer.tail().nextOffset();
                writer.sealAndFlush();
                until = writer.isClosed() ? -1 : end;
            }
            writer.rewriter().runToCompletion(this);
            return true;
        } catch (RewriteAbandonedException e) {
            StreamLogException failure = writer.guard().failure();
            if (failure != null) {
                throw failure;
            }
            return false;
        }
    }
}
