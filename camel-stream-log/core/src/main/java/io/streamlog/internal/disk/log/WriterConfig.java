package io.streamlog.internal.disk.log;

import io.streamlog.OnFull;
import io.streamlog.StreamSettings;
import io.streamlog.Sync;
import io.streamlog.internal.disk.state.StreamState;
import io.streamlog.internal.text.Durations;
import java.time.Duration;
import java.util.List;

/** The settings in force for a writer, merged from its owners, with what each append asks worked out once. Immutable. */
final class WriterConfig {
    final StreamSettings settings;
    /** Whether every owner has allowed deletion. */
    final boolean retains;

    final boolean flushesAlways;
    final long syncIntervalNanos;
    final boolean hasCapacity;
    final long segmentBytes;
    final long segmentMessages;
    final long segmentAgeMillis;
    final long maxAgeMillis;
    final long messageLimit;
    final String messageLimitName;

    private final StreamSettings stated;
    private final boolean agesByDefault;

    WriterConfig(List<Owner> owners) {
        StreamSettings defaults = StreamSettings.defaults();
        for (Owner owner : owners) {
            defaults = owner.defaults().with(defaults);
        }
        stated = ConfigOverrides.merge(owners.stream().map(Owner::statements).toList());
        settings = defaults.with(stated);
        retains = !owners.isEmpty() && owners.stream().allMatch(Owner::allowsDeletion);
        agesByDefault = settings.maxAge().isPresent() && stated.maxAge().isEmpty();
        flushesAlways = settings.sync() == Sync.ALWAYS;
        syncIntervalNanos = Durations.toNanos(settings.syncInterval());
        hasCapacity = settings.onLimit() != OnFull.DROP_OLDEST
                && (settings.maxBytes().isPresent() || settings.maxMessages().isPresent());
        segmentBytes = settings.segmentBytes();
        segmentMessages = settings.segmentMessages().orElse(Long.MAX_VALUE);
        segmentAgeMillis = settings.segmentAge().map(Duration::toMillis).orElse(Long.MAX_VALUE);
        maxAgeMillis = settings.maxAge().map(Duration::toMillis).orElse(Long.MAX_VALUE);
        long maxBytes = settings.maxBytes().orElse(Long.MAX_VALUE);
        messageLimit = Math.min(maxBytes, settings.maxMessageBytes());
        messageLimitName = maxBytes < settings.maxMessageBytes() ? "max-bytes" : "max-message-bytes";
    }

    /** Returns whether every one of these values is in force, and by a statement rather than as a default. */
    boolean includes(StreamSettings statement) {
        return stated.with(statement).equals(stated);
    }

    StreamState.Recorded recorded() {
        return StreamState.Recorded.of(settings, agesByDefault);
    }
}
