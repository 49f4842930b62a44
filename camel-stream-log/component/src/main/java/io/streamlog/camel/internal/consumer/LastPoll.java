package io.streamlog.camel.internal.consumer;

import io.streamlog.Delivery;
import org.apache.camel.Exchange;
import org.apache.camel.SafeCopyProperty;
import org.apache.camel.spi.Synchronization;
import org.apache.camel.support.SynchronizationAdapter;
import org.jspecify.annotations.Nullable;

/**
 * The message that an exchange has polled last. If the aggregation of a {@code pollEnrich} fails, Camel's error handler
 * repeats the poll too. That must get the same message, which would otherwise be acknowledged with the exchange although
 * the route never saw it.
 */
final class LastPoll implements SafeCopyProperty {
    private static final String PROPERTY = "CamelStreamLogLastPoll";

    /** {@code pollEnrich} takes the completions from a received exchange once it has aggregated that. */
    private static final Synchronization NOT_AGGREGATED = new SynchronizationAdapter();

    /** What a copy of the exchange has, so that it neither repeats this poll nor keeps its message on the heap. */
    private static final SafeCopyProperty NONE = new SafeCopyProperty() {
        @Override
        public SafeCopyProperty safeCopy() {
            return this;
        }
    };

    private final ConsumerSession session;
    private final Delivery delivery;
    private final Exchange received;
    private final @Nullable Object redeliveries;

    private LastPoll(ConsumerSession session, Delivery delivery, Exchange received, @Nullable Object redeliveries) {
        this.session = session;
        this.delivery = delivery;
        this.received = received;
        this.redeliveries = redeliveries;
    }

    static void remember(Exchange polling, ConsumerSession session, Delivery delivery, Exchange received) {
        received.getExchangeExtension().addOnCompletion(NOT_AGGREGATED);
        polling.getExchangeExtension()
                .setSafeCopyProperty(PROPERTY, new LastPoll(session, delivery, received, redeliveriesOf(polling)));
    }

    /** Returns the delivery that this poll repeats, or null if it is to take the next. */
    static @Nullable Delivery repeatedBy(Exchange polling, ConsumerSession session) {
        if (!(polling.getExchangeExtension().getSafeCopyProperty(PROPERTY, SafeCopyProperty.class)
                instanceof LastPoll last)) {
            return null;
        }
        Object redeliveries = redeliveriesOf(polling);
        boolean repeats = last.session.equals(session)
                && redeliveries != null
                && !redeliveries.equals(last.redeliveries)
                && last.received.getExchangeExtension().containsOnCompletion(NOT_AGGREGATED);
        return repeats ? last.delivery : null;
    }

    private static @Nullable Object redeliveriesOf(Exchange exchange) {
        return exchange.getMessage().getHeader(Exchange.REDELIVERY_COUNTER);
    }

    @Override
    public SafeCopyProperty safeCopy() {
        return NONE;
    }
}
