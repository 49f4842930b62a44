package io.streamlog.kafka.internal.group;

import io.streamlog.internal.engine.LogPosition;
import java.util.Base64;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/**
 * A position as its group stores it. The metadata is {@code stream-log}, the topic id, the least timestamp or {@code -},
 * {@code awaited} or {@code -}, the crash marker in Base64, any {@link StatusWord}, and {@code fixed} if the consumer states
 * its partition, separated by spaces. Readers ignore further words. With other metadata, such as Kafka's tools write,
 * only the offset counts.
 */
public final class CommitFormat {
    private static final Pattern METADATA =
            Pattern.compile("stream-log (?<id>\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12})"
                    + " (?<time>-|-?[0-9]{1,19}) (?<awaited>-|awaited) (?<marker>[A-Za-z0-9+/=]*)"
                    + "(?: (?<status>\\S*)(?<fixed> fixed)?(?: .*)?)?");

    private CommitFormat() {}

    /**
     * What a member commits.
     *
     * @param marker see {@link io.streamlog.internal.engine.OffsetLease#commit}
     * @param status a {@link StatusWord}
     */
    @SuppressWarnings("ArrayRecordComponent") // Commits are compared by identity.
    record Commit(LogPosition position, byte[] marker, String status) {
        Commit(LogPosition position) {
            this(position, new byte[0], "");
        }
    }

    /** @param fixed whether the consumer states its partition */
    static OffsetAndMetadata encode(Commit commit, boolean fixed) {
        LogPosition position = commit.position();
        String rest = commit.status() + (fixed ? " fixed" : "");
        return new OffsetAndMetadata(
                position.offset(),
                String.join(
                                " ",
                                "stream-log",
                                position.streamId().toString(),
                                position.notBefore() == LogPosition.ANY_TIME
                                        ? "-"
                                        : Long.toString(position.notBefore()),
                                position.awaited() ? "awaited" : "-",
                                Base64.getEncoder().encodeToString(commit.marker()))
                        + (rest.isEmpty() ? "" : " " + rest));
    }

    /** Returns whether it was stored for a consumer that states its partition. */
    static boolean isFixed(OffsetAndMetadata stored) {
        Matcher words = METADATA.matcher(stored.metadata());
        return words.matches() && words.group("fixed") != null;
    }

    public static LogPosition position(OffsetAndMetadata stored) {
        return decode(stored).position();
    }

    static Commit decode(OffsetAndMetadata stored) {
        Commit plain =
                new Commit(new LogPosition(LogPosition.NO_STREAM, 0, stored.offset(), LogPosition.ANY_TIME, false));
        Matcher words = METADATA.matcher(stored.metadata());
        if (!words.matches()) {
            return plain;
        }
        try {
            return new Commit(
                    new LogPosition(
                            UUID.fromString(words.group("id")),
                            0,
                            stored.offset(),
                            words.group("time").equals("-")
                                    ? LogPosition.ANY_TIME
                                    : Long.parseLong(words.group("time")),
                            words.group("awaited").equals("awaited")),
                    Base64.getDecoder().decode(words.group("marker")),
                    Objects.requireNonNullElse(words.group("status"), ""));
        } catch (IllegalArgumentException notOursAfterAll) {
            return plain;
        }
    }
}
