package io.streamlog.camel.internal.consumer;

import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.SafeCopyProperty;
import org.jspecify.annotations.Nullable;

/**
 * What a route threw past Camel. The exchange's exception cannot hold it, because multicast, enrich and the like overwrite
 * that with the one of a copy, which has none. A safe-copy property, because no route can remove one.
 */
record UncaughtError(Throwable cause) implements SafeCopyProperty {
    private static final String PROPERTY = "CamelStreamLogUncaught";

    /** Fails an exchange. That holds until a handler of the route catches the cause. */
    static void fail(Exchange exchange, Throwable cause) {
        exchange.getExchangeExtension().setSafeCopyProperty(PROPERTY, new UncaughtError(cause));
        exchange.setException(cause);
    }

    /** Returns the cause that {@link #fail} was given, or null if there is none or a handler has caught it. */
    static @Nullable Throwable of(Exchange exchange) {
        UncaughtError uncaught = exchange.getExchangeExtension().getSafeCopyProperty(PROPERTY, UncaughtError.class);
        if (uncaught == null) {
            return null;
        }
        Throwable caught = exchange.getProperty(ExchangePropertyKey.EXCEPTION_CAUGHT, Throwable.class);
        // Camel wraps an Error in an exception.
        boolean isCaught =
                caught != null && (uncaught.cause.equals(caught) || uncaught.cause.equals(caught.getCause()));
        return isCaught ? null : uncaught.cause;
    }

    @Override
    public SafeCopyProperty safeCopy() {
        return this;
    }
}
