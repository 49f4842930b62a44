package io.streamlog.camel;

import org.apache.camel.spi.Metadata;

/** The names of the headers that {@code stream-log:} reads and sets. */
public final class StreamLogConstants {
    /** The message's offset, a {@code Long}; set when it is sent and when it is received. */
    @Metadata(description = "The offset of the message.", javaType = "Long")
    public static final String OFFSET = "CamelStreamLogOffset";

    /** The time of the append in epoch milliseconds, a {@code Long}; set when it is sent and when it is received. */
    @Metadata(description = "The time of the append, in epoch milliseconds.", javaType = "Long")
    public static final String TIMESTAMP = "CamelStreamLogTimestamp";

    /** The name of the stream that the message was received from. */
    @Metadata(label = "consumer", description = "The name of the stream.", javaType = "String")
    public static final String NAME = "CamelStreamLogName";

    /** An optional {@code String} that the sender sets. Concurrent consumers keep the messages of one key in order. */
    @Metadata(description = "An optional key. Messages with the same key stay in order.", javaType = "String")
    public static final String KEY = "CamelStreamLogKey";

    /** The number of the attempt, an {@code Integer} from 2; absent the first time. */
    @Metadata(
            label = "consumer",
            description = "The attempt, from 2, when a message comes again.",
            javaType = "Integer")
    public static final String ATTEMPT = "CamelStreamLogAttempt";

    /** How many messages were missed, a {@code Long}; only on the first message after a gap. */
    @Metadata(
            label = "consumer",
            description = "How many messages were missed just before this one.",
            javaType = "Long")
    public static final String SKIPPED = "CamelStreamLogSkipped";

    /** The {@link Acknowledgement} of a message received with {@code ack=manual}. */
    @Metadata(
            label = "consumer",
            description = "The handle that acknowledges the message when ack is manual.",
            javaType = "io.streamlog.camel.Acknowledgement")
    public static final String ACK = "CamelStreamLogAck";

    private StreamLogConstants() {}
}
