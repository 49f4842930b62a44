package io.streamlog.camel.internal.streams;

import org.apache.camel.Exchange;

/** Reads the redelivery counter of Camel's error handler, which stays on the message through the steps that follow. */
public final class Redeliveries {
    private Redeliveries() {}

    public static int count(Exchange exchange) {
        return exchange.getMessage().getHeader(Exchange.REDELIVERY_COUNTER) instanceof Integer count ? count : 0;
    }

    /** Returns whether any step has been redelivered since {@link #count} gave {@code earlier}. */
    public static boolean anySince(Exchange exchange, int earlier) {
        int count = count(exchange);
        return count > 0 && count != earlier;
    }
}
