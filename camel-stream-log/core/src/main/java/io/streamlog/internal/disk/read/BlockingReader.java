package io.streamlog.internal.disk.read;

import io.streamlog.ReadOptions;
import io.streamlog.StoredMessage;
import io.streamlog.StreamReader;
import io.streamlog.internal.concurrent.Signal;
import io.streamlog.internal.disk.state.StreamLocator;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.text.Durations;
import java.time.Clock;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A {@link LogReader} that can wait, and that another thread can close. */
public final class BlockingReader implements StreamReader {
    private final LogReader reader;
    private final Consumer<StreamReader> onClose;
    private final Signal signal = new Signal();
    private volatile boolean closed;

    public BlockingReader(StreamLocator locator, ReadOptions options, Clock clock, Consumer<StreamReader> onClose) {
        LogPosition start = LogReader.resolve(locator, options.start(), clock);
        this.reader = new LogReader(locator, start, options, clock, "A reader of stream '" + locator.name() + "'");
        this.onClose = onClose;
    }

    @Override
    public @Nullable StoredMessage next() {
        while (!closed) {
            StoredMessage message = reader.next();
            if (message != null || reader.isCaughtUp()) {
                return message;
            }
        }
        return null;
    }

    @Override
    public @Nullable StoredMessage next(Duration timeout) throws InterruptedException {
        StoredMessage message = next();
        if (message != null) {
            return message;
        }
        long deadline = System.nanoTime() + Durations.toNanos(timeout);
        try {
            while (message == null && !reader.isFinished()) {
                long seen = signal.version();
                long left = deadline - System.nanoTime();
                if (closed || left <= 0) {
                    break;
                }
                signal.await(seen, Math.min(left, reader.listen(signal)));
                message = next();
            }
            return message;
        } finally {
            reader.stopListening(signal);
        }
    }

    @Override
    public long position() {
        return reader.source().position();
    }

    @Override
    public boolean isFinished() {
        return reader.isFinished();
    }

    @Override
    public long skipped() {
        return reader.skipped();
    }

    @Override
    public void close() {
        closed = true;
        signal.wakeAll();
        onClose.accept(this);
    }
}
