package io.streamlog.camel.internal.consumer;

import io.streamlog.StoredMessage;
import io.streamlog.camel.StreamLogConstants;
import io.streamlog.internal.codec.ForeignHeaders;
import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.camel.Exchange;
import org.apache.camel.spi.HeaderFilterStrategy;
import org.jspecify.annotations.Nullable;

/** The headers that a route receives with a message: the stored ones, and the component's own, which take precedence. */
record ReceivedHeaders(ExchangeMapper mapper, StoredMessage stored, int attempt, long skipped) {
    /** What {@link #find} returns if only the whole map can tell. */
    static final Object UNKNOWN = new Object();

    // The start of every dead letter header. They are the component's own, which no filter hides.
    private static final String FAILURE_HEADERS = "CamelStreamLogFail";

    private static final String[] OWN = {
        StreamLogConstants.KEY,
        StreamLogConstants.ID,
        StreamLogConstants.OFFSET,
        StreamLogConstants.PARTITION,
        StreamLogConstants.NAME,
        StreamLogConstants.TIMESTAMP,
        StreamLogConstants.ATTEMPT,
        StreamLogConstants.SKIPPED
    };

    /** Only a single message has a key and an id. A batch may hold other messages when it comes again. */
    private static final int FIRST_OF_BATCH = 2;

    void putAll(Map<String, Object> headers, Exchange exchange) {
        HeaderFilterStrategy filter = mapper.headerFilter();
        stored.forEachHeader((name, value) -> {
            String foreign = ForeignHeaders.originalName(name);
            if (foreign != null) {
                if (mapper.foreignHeaders().test(foreign)) {
                    // Never in place of a header that the component wrote, such as a dead letter's.
                    headers.putIfAbsent(foreign, value);
                }
            } else if (filter == null
                    || name.startsWith(FAILURE_HEADERS)
                    || !filter.applyFilterToExternalHeaders(name, value, exchange)) {
                headers.put(name, value);
            }
        });
        putOwn(headers, 0);
    }

    /** Puts those of a batch that starts with this message. */
    void putForBatch(Map<String, Object> headers) {
        putOwn(headers, FIRST_OF_BATCH);
    }

    /** Returns what {@link #putAll} without a filter would put under a name in any letter case, or {@link #UNKNOWN}. */
    @Nullable
    Object find(String name) {
        for (String own : OWN) {
            Object value = own.equalsIgnoreCase(name) ? valueOf(own) : null;
            if (value != null) {
                return value;
            }
        }
        Search search = new Search(name);
        stored.forEachHeader(search);
        return search.metForeign ? UNKNOWN : search.found;
    }

    private void putOwn(Map<String, Object> headers, int first) {
        for (int i = first; i < OWN.length; i++) {
            Object value = valueOf(OWN[i]);
            if (value != null) {
                headers.put(OWN[i], value);
            }
        }
    }

    private @Nullable Object valueOf(String own) {
        return switch (own) {
            case StreamLogConstants.KEY -> stored.key();
            case StreamLogConstants.ID -> stored.id();
            case StreamLogConstants.OFFSET -> stored.offset();
            case StreamLogConstants.PARTITION -> stored.partition();
            case StreamLogConstants.NAME -> mapper.spec().name();
            case StreamLogConstants.TIMESTAMP -> stored.timestamp();
            case StreamLogConstants.ATTEMPT -> attempt > 1 ? attempt : null;
            case StreamLogConstants.SKIPPED -> skipped > 0 ? skipped : null;
            default -> throw new IllegalArgumentException(own);
        };
    }

    private static final class Search implements BiConsumer<String, @Nullable Object> {
        private final String wanted;
        private @Nullable Object found;
        private boolean metForeign;

        Search(String wanted) {
            this.wanted = wanted;
        }

        @Override
        public void accept(String name, @Nullable Object value) {
            metForeign |= ForeignHeaders.originalName(name) != null;
            if (wanted.equalsIgnoreCase(name)) {
                found = value;
            }
        }
    }
}
