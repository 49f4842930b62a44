package io.streamlog.internal.subscription;

import io.streamlog.DiskFailedException;
import io.streamlog.DiskFullException;
import io.streamlog.Position;
import io.streamlog.StreamLockedException;
import io.streamlog.StreamLogException;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.FileLocks;
import io.streamlog.internal.disk.read.LogReader;
import io.streamlog.internal.disk.read.OffsetResolver;
import io.streamlog.internal.disk.state.PositionFiles;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamLocator;
import io.streamlog.internal.engine.LogPosition;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives a stream's new consumers their first position. One that an offline or full disk refuses is kept in memory until
 * it can be stored: {@code delete-consumed} must count it meanwhile, and a start such as {@code next} must not drift
 * past what is appended meanwhile. Thread-safe.
 */
public final class Registrations {
    private static final Logger LOG = LoggerFactory.getLogger(Registrations.class);

    private final StreamLocator locator;
    private final Clock clock;
    private final Map<String, Pending> pending = new ConcurrentHashMap<>();

    /** A start, and where it stood when the stream could first be read; null until then. */
    private record Pending(Position start, @Nullable LogPosition place) {}

    public Registrations(StreamLocator locator, Clock clock) {
        this.locator = locator;
        this.clock = clock;
    }

    /** Returns whether a failure may end without anyone's help. */
    static boolean isPassing(StreamLogException failure) {
        return failure instanceof DiskFailedException
                || failure instanceof DiskFullException
                || failure instanceof StreamLockedException;
    }

    /** Stores where {@code start} resolves to, unless the consumer has a position. */
    public void register(String consumer, Position start) {
        try {
            StreamFolder stream = locator.findOrCreate();
            try (FileLocks.Lock ignored = stream.lockMaintenance()) {
                store(stream, consumer, start);
            }
        } catch (IOException e) {
            throw deferIfPassing(consumer, start, locator.failure("register a consumer of", e));
        } catch (StreamLogException e) {
            throw deferIfPassing(consumer, start, e);
        }
    }

    /** Tries to store the pending positions. It neither fails nor waits, and costs nothing while there are none. */
    public void retry() {
        pending.forEach((consumer, waiting) -> {
            fixPlace(consumer);
            try {
                StreamFolder stream = locator.findOrCreate();
                try (FileLocks.Lock lock = stream.tryLockMaintenance(Duration.ZERO)) {
                    if (lock != null) {
                        store(stream, consumer, waiting.start());
                    }
                }
            } catch (IllegalArgumentException e) {
                pending.remove(consumer);
                LOG.error(
                        "Consumer '{}' of stream '{}' cannot be registered. {}",
                        consumer,
                        locator.name(),
                        e.getMessage());
            } catch (IOException | StreamLogException e) {
                LOG.debug("Consumer '{}' of stream '{}' cannot be registered yet.", consumer, locator.name(), e);
            }
        });
    }

    /** Returns the offsets of the pending consumers. One whose place is unknown has read nothing. */
    public Map<String, Long> pendingOffsets() {
        Map<String, Long> offsets = new HashMap<>();
        pending.forEach((consumer, waiting) -> offsets.put(
                consumer, waiting.place() == null ? 0 : waiting.place().offset()));
        return offsets;
    }

    /** Keeps the consumer for {@link #retry} if the failure may pass, and returns that failure. */
    StreamLogException deferIfPassing(String consumer, Position start, StreamLogException failure) {
        if (isPassing(failure)) {
            pending.putIfAbsent(consumer, new Pending(start, null));
            fixPlace(consumer);
        }
        return failure;
    }

    /** Returns where a consumer that has no stored position starts. */
    LogPosition firstPlace(StreamFolder stream, String consumer, Position start) throws IOException {
        Pending waiting = pending.get(consumer);
        LogPosition place = waiting == null ? null : waiting.place();
        return place == null
                ? OffsetResolver.resolve(stream, start, clock)
                : stream.readState().translate(place);
    }

    private void store(StreamFolder stream, String consumer, Position start) throws IOException {
        PositionFiles positions = new PositionFiles(stream);
        if (!Disk.exists(positions.fileOf(consumer))) {
            positions.write(consumer, firstPlace(stream, consumer, start));
        }
        pending.remove(consumer);
    }

    private void fixPlace(String consumer) {
        Pending waiting = pending.get(consumer);
        if (waiting != null && waiting.place() == null) {
            try {
                LogPosition place = LogReader.resolve(locator, waiting.start(), clock);
                pending.replace(consumer, waiting, new Pending(waiting.start(), place));
            } catch (StreamLogException unreadable) {
                // Then it cannot be appended to either, and the writer tries again when it opens.
            }
        }
    }
}
