package io.streamlog.internal.subscription;

import io.streamlog.Position;
import io.streamlog.StreamLogException;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.read.LogCursor;
import io.streamlog.internal.disk.read.LogReader;
import io.streamlog.internal.disk.state.MappedPosition;
import io.streamlog.internal.disk.state.StreamFolder;
import io.streamlog.internal.disk.state.StreamLocator;
import io.streamlog.internal.engine.LogPosition;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Clock;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A subscription's right to deliver, and the place where its position is kept. Without a consumer name the right is
 * always there, and nothing is kept. Not thread-safe.
 */
final class Tenure {
    private static final Logger LOG = LoggerFactory.getLogger(Tenure.class);
    /** A holder looks for its stream's new place once a second. */
    private static final long FOLLOWING_NANOS = TimeUnit.SECONDS.toNanos(3);

    private final StreamLocator locator;
    private final Registrations registrations;
    private final @Nullable String consumer;
    private final Position start;
    private final Clock clock;
    private final String who;
    private @Nullable MappedPosition held;
    private boolean unforced;
    private @Nullable StreamFolder standingByAt;
    private long patientUntilNanos = System.nanoTime();

    Tenure(
            StreamLocator locator,
            Registrations registrations,
            @Nullable String consumer,
            Position start,
            Clock clock,
            String who) {
        this.locator = locator;
        this.registrations = registrations;
        this.consumer = consumer;
        this.start = start;
        this.clock = clock;
        this.who = who;
    }

    /** Returns where to start, or null if another holds the name. */
    @Nullable
    LogPosition acquire() {
        LogPosition position = consumer == null ? LogReader.resolve(locator, start, clock) : acquire(consumer);
        if (position != null && position.awaited()) {
            LOG.warn("{} starts at offset {}, which is not written yet, and waits for it.", who, position.offset());
        }
        return position;
    }

    private @Nullable LogPosition acquire(String name) {
        StreamFolder stream = null;
        try {
            try {
                StreamFolder found = locator.findOrCreate();
                stream = found;
                if (holderMayBeFollowing(found)) {
                    return null;
                }
                held = MappedPosition.tryHold(found, name, stored -> startingPoint(found, name, stored));
            } catch (NoSuchFileException e) {
                throw StreamLocator.explainMissing(stream, e);
            }
            if (held == null && standingByAt == null) {
                LOG.info("{} is held by {}; standing by to take over.", who, MappedPosition.holderOf(stream, name));
            }
            standingByAt = held == null ? stream : null;
            return held == null ? null : held.stored();
        } catch (IOException e) {
            throw registrations.deferIfPassing(name, start, locator.failure("start a consumer of", e));
        } catch (StreamLogException e) {
            throw registrations.deferIfPassing(name, start, e);
        }
    }

    /** A move leaves the name free in the new folder, and a standby must not take it from a holder still at work. */
    private boolean holderMayBeFollowing(StreamFolder stream) {
        if (standingByAt != null && !standingByAt.equals(stream)) {
            standingByAt = stream;
            patientUntilNanos = System.nanoTime() + FOLLOWING_NANOS;
        }
        return System.nanoTime() - patientUntilNanos < 0;
    }

    private LogPosition startingPoint(StreamFolder stream, String name, @Nullable LogPosition stored)
            throws IOException {
        if (stored == null) {
            LogPosition resolved = registrations.firstPlace(stream, name, start);
            LOG.info("{} is new, and starts at offset {} ({}).", who, resolved.offset(), start);
            return resolved;
        }
        // Not left to the reader, which would find a position from before a power cut to be past its until.
        LogPosition resumed = LogCursor.carryOver(stored, stream.readState(), who);
        LOG.info("{} resumes at its stored position, {}, which wins over offset={}.", who, resumed.offset(), start);
        return resumed;
    }

    void store(LogPosition position) {
        if (held != null && !position.equals(held.stored())) {
            try {
                held.store(position);
                unforced = true;
            } catch (IOException e) {
                throw locator.failure("store a position in", e);
            }
        }
    }

    /** Returns whether a reader has found the stream somewhere else than where the position is. */
    boolean isLeftBehindBy(@Nullable StreamFolder readersFolder) {
        return held != null && readersFolder != null && !readersFolder.equals(held.stream());
    }

    /** Takes the position along if the stream has moved. Returns false if the name was lost on the way. */
    boolean follow() {
        MappedPosition old = held;
        try {
            if (old == null || consumer == null || old.isInPlace()) {
                return true;
            }
            StreamFolder stream = locator.find();
            held = stream == null ? null : MappedPosition.tryHold(stream, consumer, copied -> old.stored());
            old.close();
            return held != null;
        } catch (IOException e) {
            throw locator.failure("store a position in", e);
        }
    }

    /** Returns the file to force if the position has moved since the last call, so that this can be done unlocked. */
    @Nullable
    Path takeUnforced() {
        boolean moved = unforced;
        unforced = false;
        return moved && held != null ? held.file() : null;
    }

    /** A position that falls back in a power cut only repeats messages, so a failure here stops nothing. */
    void force(@Nullable Path file) {
        try {
            if (file != null) {
                Disk.force(file);
            }
        } catch (NoSuchFileException e) {
            // The stream has moved, and the position is about to follow.
        } catch (IOException e) {
            LOG.warn("{} cannot flush its position; after a power cut it may repeat messages: {}", who, e.toString());
        }
    }

    void release() {
        force(takeUnforced());
        MappedPosition old = held;
        held = null;
        try {
            if (old != null) {
                old.close();
            }
        } catch (IOException e) {
            LOG.warn("{} cannot unmap its position: {}", who, e.toString());
        }
    }
}
