package io.streamlog.camel.internal.consumer;

import io.streamlog.NoSuchStreamException;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.StoredMessage;
import io.streamlog.StreamInfo;
import io.streamlog.StreamReader;
import io.streamlog.camel.StreamLogConstants;
import io.streamlog.camel.internal.streams.Claim;
import io.streamlog.camel.internal.streams.OpenStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.spi.BrowsableEndpoint.BrowseStatus;

/** Shows what an endpoint's consumer would receive next, and changes nothing. */
public final class Browser {
    private final Endpoint endpoint;
    private final ExchangeMapper source;

    public Browser(Endpoint endpoint, ExchangeMapper source) {
        this.endpoint = endpoint;
        this.source = source;
    }

    public static BrowseStatus statusOf(List<Exchange> exchanges) {
        return exchanges.isEmpty()
                ? new BrowseStatus(0, 0, 0)
                : new BrowseStatus(
                        exchanges.size(), timestamp(exchanges.get(0)), timestamp(exchanges.get(exchanges.size() - 1)));
    }

    /** Returns up to {@code limit} exchanges; fewer once they hold as much memory as a consumer may. */
    public List<Exchange> browse(int limit, Predicate<Exchange> filter) {
        List<Exchange> exchanges = new ArrayList<>();
        long room = source.plan().subscription().maxInFlightBytes();
        try (Claim claim = source.reference().use();
                StreamReader reader = read(claim.open())) {
            for (StoredMessage stored; exchanges.size() < limit && room > 0 && (stored = reader.next()) != null; ) {
                Exchange exchange = endpoint.createExchange();
                source.fill(exchange, stored, 1);
                if (filter.test(exchange)) {
                    exchanges.add(exchange);
                    room -= stored.size();
                }
            }
        }
        return exchanges;
    }

    private StreamReader read(OpenStream stream) {
        ReadOptions stated = source.plan().subscription().read();
        return stream.log()
                .read(ReadOptions.from(storedPosition(stream).orElse(stated.start()))
                        .withUntil(stated.until().orElse(Position.end()))
                        .withFilter(stated.filter())
                        .withOnCorruption(stated.onCorruption()));
    }

    private Optional<Position> storedPosition(OpenStream stream) {
        String name = source.consumerName();
        if (name == null) {
            return Optional.empty();
        }
        try {
            StreamInfo info = stream.store().admin().describe(stream.log().name());
            return info.consumers().stream()
                    .filter(consumer -> consumer.name().equals(name))
                    .map(consumer -> Position.offset(Math.max(info.firstOffset(), consumer.position())))
                    .findFirst();
        } catch (NoSuchStreamException e) {
            return Optional.empty();
        }
    }

    private static long timestamp(Exchange exchange) {
        return exchange.getMessage().getHeader(StreamLogConstants.TIMESTAMP, long.class);
    }
}
