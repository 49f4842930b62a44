package io.streamlog;

import io.streamlog.internal.text.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * A stream's retention, capacity and durability. Immutable. It remembers which options were set; the getters give
 * the value in force, set or not. Every {@code with} method throws {@link IllegalArgumentException} for a value out of
 * range.
 */
public final class StreamSettings {
    private static final StreamSettings DEFAULTS = new StreamSettings(new EnumMap<>(StreamOption.class));
    private static final long MIB = 1 << 20;

    private final EnumMap<StreamOption, Object> values;

    private StreamSettings(EnumMap<StreamOption, Object> values) {
        this.values = values;
    }

    /** Returns settings that set nothing: no limits, and a flush every second. */
    public static StreamSettings defaults() {
        return DEFAULTS;
    }

    /** Sets any option as a URI spells it, in kebab-case or camelCase: {@code with("max-age", "30D")}. */
    public StreamSettings with(String option, String value) {
        StreamOption named = StreamOption.named(option);
        EnumMap<StreamOption, Object> more = new EnumMap<>(values);
        more.put(named, named.parse(value));
        return new StreamSettings(more);
    }

    /** Returns these settings, with everything that {@code overrides} sets taking their place. */
    public StreamSettings with(StreamSettings overrides) {
        EnumMap<StreamOption, Object> merged = new EnumMap<>(values);
        merged.putAll(overrides.values);
        return new StreamSettings(merged);
    }

    /** Sets {@code max-age}. */
    public StreamSettings withMaxAge(Duration age) {
        return set(StreamOption.MAX_AGE, age);
    }

    /** Sets {@code max-bytes}. */
    public StreamSettings withMaxBytes(long bytes) {
        return set(StreamOption.MAX_BYTES, bytes);
    }

    /** Sets {@code max-messages}. */
    public StreamSettings withMaxMessages(long messages) {
        return set(StreamOption.MAX_MESSAGES, messages);
    }

    /** Sets {@code on-limit}. */
    public StreamSettings withOnLimit(OnFull action) {
        return set(StreamOption.ON_LIMIT, action);
    }

    /** Sets {@code delete-consumed}. */
    public StreamSettings withDeleteConsumed(boolean delete) {
        return set(StreamOption.DELETE_CONSUMED, delete);
    }

    /** Sets {@code sync}. */
    public StreamSettings withSync(Sync sync) {
        return set(StreamOption.SYNC, sync);
    }

    /** Sets {@code io}. */
    public StreamSettings withIo(Io io) {
        return set(StreamOption.IO, io);
    }

    /** Sets {@code dedup-window}. */
    public StreamSettings withDedupWindow(Duration window) {
        return set(StreamOption.DEDUP_WINDOW, window);
    }

    /** Sets {@code partitions}. A stream on disk has one. */
    public StreamSettings withPartitions(int partitions) {
        return set(StreamOption.PARTITIONS, partitions);
    }

    /** Sets {@code compress}. */
    public StreamSettings withCompress(boolean compress) {
        return set(StreamOption.COMPRESS, compress);
    }

    /** Sets {@code compact}. */
    public StreamSettings withCompact(boolean compact) {
        return set(StreamOption.COMPACT, compact);
    }

    /** Sets {@code tombstone-age}. */
    public StreamSettings withTombstoneAge(Duration age) {
        return set(StreamOption.TOMBSTONE_AGE, age);
    }

    /** Returns the options that are set, by kebab-case name, spelt so that equal values are equal strings. */
    public Map<String, String> stated() {
        Map<String, String> stated = new LinkedHashMap<>();
        values.forEach((option, value) -> stated.put(Text.kebab(option), option.spell(value)));
        return Collections.unmodifiableMap(stated);
    }

    /** Returns the age beyond which a segment is deleted; empty if unlimited. */
    public Optional<Duration> maxAge() {
        return values.get(StreamOption.MAX_AGE) instanceof Duration age ? Optional.of(age) : Optional.empty();
    }

    /** Returns the limit on disk space; empty if unlimited. */
    public OptionalLong maxBytes() {
        return number(StreamOption.MAX_BYTES);
    }

    /** Returns the limit on messages; empty if unlimited. */
    public OptionalLong maxMessages() {
        return number(StreamOption.MAX_MESSAGES);
    }

    /** Returns the size at which a segment rolls: unless set, a tenth of {@code max-bytes}, from 64 KiB to 8 MiB. */
    public long segmentBytes() {
        long tenth = maxBytes().orElse(Long.MAX_VALUE) / 10;
        return number(StreamOption.SEGMENT_BYTES).orElse(Math.max(64 << 10, Math.min(8 * MIB, tenth)));
    }

    /** Returns the count at which a segment rolls: unless set, a tenth of {@code max-messages}. */
    public OptionalLong segmentMessages() {
        if (values.containsKey(StreamOption.SEGMENT_MESSAGES) || maxMessages().isEmpty()) {
            return number(StreamOption.SEGMENT_MESSAGES);
        }
        return OptionalLong.of(Math.max(1, maxMessages().getAsLong() / 10));
    }

    /** Returns the age at which a segment rolls: unless set, a tenth of {@code max-age}, at least a second. */
    public Optional<Duration> segmentAge() {
        Object stated = values.get(StreamOption.SEGMENT_AGE);
        if (stated != null) {
            return stated instanceof Duration age ? Optional.of(age) : Optional.empty();
        }
        return maxAge().map(age -> Duration.ofMillis(Math.max(1000, age.toMillis() / 10)));
    }

    /** Returns what happens at {@code max-bytes} or {@code max-messages}. */
    public OnFull onLimit() {
        return (OnFull)
                values.getOrDefault(StreamOption.ON_LIMIT, deleteConsumed() ? OnFull.REJECT : OnFull.DROP_OLDEST);
    }

    /** Returns whether a segment is deleted once every named consumer has passed it. */
    public boolean deleteConsumed() {
        return (Boolean) values.getOrDefault(StreamOption.DELETE_CONSUMED, false);
    }

    /** Returns what happens when the disk is full. */
    public OnFull onDiskFull() {
        return (OnFull) values.getOrDefault(StreamOption.ON_DISK_FULL, OnFull.REJECT);
    }

    /** Returns how long {@link OnFull#BLOCK} waits. */
    public Duration blockTimeout() {
        return (Duration) values.getOrDefault(StreamOption.BLOCK_TIMEOUT, Duration.ofSeconds(30));
    }

    /** Returns the free space below which a disk of this size is full: unless set, 64 MiB or 5%, whichever is less. */
    public long minFreeBytes(long diskBytes) {
        return number(StreamOption.MIN_FREE_BYTES).orElse(Math.min(64 * MIB, diskBytes / 20));
    }

    /** Returns when messages are forced to the disk. */
    public Sync sync() {
        return (Sync) values.getOrDefault(StreamOption.SYNC, Sync.INTERVAL);
    }

    /** Returns how much a power cut may lose under {@link Sync#INTERVAL}. */
    public Duration syncInterval() {
        return (Duration) values.getOrDefault(StreamOption.SYNC_INTERVAL, Duration.ofSeconds(1));
    }

    /** Returns the largest message accepted: its key, headers and body. */
    public long maxMessageBytes() {
        return number(StreamOption.MAX_MESSAGE_BYTES).orElse(64 * MIB);
    }

    /** Returns how the files are written. */
    public Io io() {
        return (Io) values.getOrDefault(StreamOption.IO, Io.AUTO);
    }

    /** Returns how long a {@linkplain Message#withDedupId sender's id} is remembered, counting only time with a writer. */
    public Duration dedupWindow() {
        return (Duration) values.getOrDefault(StreamOption.DEDUP_WINDOW, Duration.ofMinutes(10));
    }

    /** Returns the number of partitions that a new stream gets on Kafka. */
    public int partitions() {
        return (int) number(StreamOption.PARTITIONS).orElse(1);
    }

    /** Returns whether sealed segments are compressed in the background. */
    public boolean compress() {
        return (Boolean) values.getOrDefault(StreamOption.COMPRESS, false);
    }

    /**
     * Returns whether, of the sealed messages with one key, only the newest is kept. Every message then needs a key, and one
     * with a null body is a tombstone, which deletes its key.
     */
    public boolean compact() {
        return (Boolean) values.getOrDefault(StreamOption.COMPACT, false);
    }

    /** Returns how long {@linkplain #compact compaction} keeps a tombstone at least. */
    public Duration tombstoneAge() {
        return (Duration) values.getOrDefault(StreamOption.TOMBSTONE_AGE, Duration.ofDays(1));
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof StreamSettings settings && values.equals(settings.values);
    }

    @Override
    public int hashCode() {
        return values.hashCode();
    }

    /** Returns the limits in words: {@code keeps 6 minutes, 10.0 GB}. */
    @Override
    public String toString() {
        List<String> kept = new ArrayList<>();
        List<String> capacity = new ArrayList<>();
        List<String> bounds = onLimit() == OnFull.DROP_OLDEST ? kept : capacity;
        if (compact()) {
            kept.add("each key's newest message");
        }
        maxAge().ifPresent(age -> kept.add(Units.formatDuration(age)));
        maxBytes().ifPresent(bytes -> bounds.add(Units.formatSize(bytes)));
        maxMessages().ifPresent(messages -> bounds.add(Text.count(messages, "message")));
        String full = onLimit() == OnFull.BLOCK ? "; blocks sends at " : "; rejects sends at ";
        return "keeps " + (kept.isEmpty() ? "everything" : String.join(", ", kept))
                + (deleteConsumed() ? " until consumed" : "")
                + (capacity.isEmpty() ? "" : full + String.join(" or ", capacity))
                + (compress() ? "; compresses" : "");
    }

    private StreamSettings set(StreamOption option, Object value) {
        return with(option.name(), option.spell(value));
    }

    private OptionalLong number(StreamOption option) {
        return values.get(option) instanceof Long number ? OptionalLong.of(number) : OptionalLong.empty();
    }
}
