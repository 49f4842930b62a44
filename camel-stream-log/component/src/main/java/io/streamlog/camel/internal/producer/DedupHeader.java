package io.streamlog.camel.internal.producer;

import io.streamlog.camel.StreamLogConstants;
import io.streamlog.camel.internal.streams.RecentRelays;
import io.streamlog.camel.internal.streams.RecentSplitParts;
import io.streamlog.camel.internal.streams.StreamSpec;
import io.streamlog.internal.text.HeaderValues;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.Message;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A producer's {@code dedup-header}: finds the sender's id of a message. Thread-safe. */
final class DedupHeader {
    private static final Logger LOG = LoggerFactory.getLogger(DedupHeader.class);

    private final Class<?> endpointType;
    private final String stream;
    private final String name;
    private final boolean isMessageId;
    private final RecentRelays recent;
    private final RecentSplitParts recentParts;
    private final Set<String> warned = ConcurrentHashMap.newKeySet();

    DedupHeader(Endpoint endpoint, StreamSpec spec, String name) {
        this.endpointType = endpoint.getClass();
        this.recent = spec.streams().recentRelays();
        this.recentParts = spec.streams().recentSplitParts();
        this.stream = spec.name();
        this.name = name;
        this.isMessageId = StreamLogConstants.ID.equalsIgnoreCase(name);
    }

    /** Returns whether this is {@code CamelStreamLogId}, which everything made from one received message inherits. */
    boolean isMessageId() {
        return isMessageId;
    }

    /** Returns whether the exchange came from a stream, whose consumer will acknowledge it. */
    boolean isRelayed(Exchange exchange) {
        // A route may remove the header. A producer template gives its exchanges the target as their endpoint.
        return exchange.getMessage().getHeader(StreamLogConstants.NAME) != null
                || (exchange.getFromRouteId() != null && endpointType.isInstance(exchange.getFromEndpoint()));
    }

    @Nullable
    String idOf(Message message) {
        return HeaderValues.toDedupId(name, message.getHeader(name));
    }

    /**
     * Returns the id of an exchange that is being sent. A part of a split is refused rather than numbered, because Camel
     * keeps only the innermost index, so the parts of nested splits would be dropped as duplicates.
     */
    @Nullable
    String idOf(Exchange exchange) {
        String id = idOf(exchange.getMessage());
        if (id != null && isMessageId && isPartOfSplit(exchange)) {
            throw sharedId("The parts of a split");
        }
        return id;
    }

    IllegalArgumentException sharedId(String sharers) {
        return new IllegalArgumentException(sharers + " share the " + StreamLogConstants.ID
                + " of the message that they came from, so stream '" + stream
                + "' would drop all but the first. Send them"
                + " as one list of bodies with batch=true, or name another dedup-header and set it to"
                + " ${header.CamelStreamLogId}-${exchangeProperty.CamelSplitIndex}.");
    }

    /** A misspelt header, or a relay whose messages have lost their id, would look right until the first crash. */
    void noteMissing() {
        if (isMessageId) {
            warnOnce("A message for stream '{}' has no {}, so it is stored again if it is sent again. A route may have"
                    + " removed the header. A consumer's batch has none: send its exchanges with batch=true, and without"
                    + " batch-body=bodies.");
        } else {
            warnOnce(
                    "A message for stream '{}' has no value in its dedup-header '{}'. It is stored, and is stored again if"
                            + " it is sent again. Check the header's spelling, and that it is set before the send.");
        }
    }

    /**
     * After a send, fails it or warns if its id also stands for other messages, which the stream takes for duplicates.
     *
     * @throws IllegalArgumentException if this delivery has sent the stream something else with the same id
     */
    void checkUnshared(Send send, Exchange exchange) {
        if (!isMessageId) {
            warnIfPartsShareId(send, exchange);
            return;
        }
        if (!isRelayed(exchange)) {
            return;
        }
        if (send instanceof Send.Batch batch && batch.dedupId() == null) {
            batch.messages().forEach(element -> checkUnshared(element.dedupId(), List.of(element), exchange));
            return;
        }
        String id = idOf(exchange.getMessage());
        if (id != null && exchange.getProperty(ExchangePropertyKey.AGGREGATED_SIZE, 1, Integer.class) > 1) {
            warnOnce(
                    "An aggregate for stream '{}' has the {} of one of its messages. If it comes again with other"
                            + " messages, they are dropped as duplicates. Use the consumer's batch-size and batch=true instead.");
        }
        checkUnshared(id, send.messages(), exchange);
    }

    private void checkUnshared(@Nullable String id, List<io.streamlog.Message> messages, Exchange exchange) {
        if (id == null) {
            return;
        }
        Object attempt = exchange.getMessage().getHeader(StreamLogConstants.ATTEMPT);
        RecentRelays.Conflict conflict = recent.add(stream, id, attempt, hashOf(messages));
        if (conflict == RecentRelays.Conflict.SAME_DELIVERY) {
            throw new IllegalArgumentException("Two different messages for stream '" + stream + "' share the "
                    + StreamLogConstants.ID
                    + " of the message that they came from, so only one can be stored. Send them"
                    + " as one list of bodies with batch=true, or name another dedup-header and give each send a value of"
                    + " its own, such as ${header.CamelStreamLogId}-invoice.");
        } else if (conflict == RecentRelays.Conflict.OTHER_DELIVERY) {
            warnOnce(
                    "Stream '{}' took a message for a duplicate of a different one with the same {}. That is right if the"
                            + " route adds something new at each delivery, such as the time. If two routes send their own"
                            + " messages, one is lost: name another dedup-header, and set it to"
                            + " ${header.CamelStreamLogId}-${routeId}.");
        }
    }

    /** Only a warning, since the rows of a file may repeat an id that is meant to be stored once. */
    private void warnIfPartsShareId(Send send, Exchange exchange) {
        if (!isPartOfSplit(exchange) || send.messages().isEmpty()) {
            return;
        }
        String id = send instanceof Send.Batch batch
                ? batch.dedupId()
                : send.messages().get(0).dedupId();
        Object split = exchange.getProperty(ExchangePropertyKey.CORRELATION_ID);
        Object index = exchange.getProperty(ExchangePropertyKey.SPLIT_INDEX);
        if (id != null && recentParts.add(stream, split, index, id)) {
            warnOnce("Stream '{}' dropped a part of a split as a duplicate, because an earlier part had the same '{}'."
                    + " To keep every part, send them as one list of bodies with batch=true, or give each its own id by"
                    + " adding ${exchangeProperty.CamelSplitIndex} to it.");
        }
    }

    private static int hashOf(List<io.streamlog.Message> messages) {
        int hash = 0;
        for (io.streamlog.Message message : messages) {
            hash = Arrays.deepHashCode(new Object[] {hash, message.key(), message.headers(), message.body()});
        }
        return hash;
    }

    /** The text has places for the stream and the header. */
    private void warnOnce(String text) {
        if (warned.add(text)) {
            LOG.warn(text + " This is logged once.", stream, name);
        }
    }

    /** An aggregation strategy hands a part's properties back to the whole, which is then correlated with itself. */
    private static boolean isPartOfSplit(Exchange exchange) {
        Object parent = exchange.getProperty(ExchangePropertyKey.CORRELATION_ID);
        return exchange.getProperty(ExchangePropertyKey.SPLIT_INDEX) != null
                && parent != null
                && !parent.equals(exchange.getExchangeId());
    }
}
