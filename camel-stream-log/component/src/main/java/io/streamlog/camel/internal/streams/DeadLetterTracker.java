package io.streamlog.camel.internal.streams;

import java.util.Collection;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Route;
import org.apache.camel.SafeCopyProperty;
import org.apache.camel.spi.CamelEvent;
import org.apache.camel.support.EventNotifierSupport;
import org.apache.camel.support.LifecycleStrategySupport;
import org.apache.camel.support.service.ServiceHelper;
import org.jspecify.annotations.Nullable;

/**
 * Notices a failed send to a dead letter channel. Camel clears that failure and leaves the exchange looking like one that
 * was dead-lettered, so only its events tell the two apart. Events cost every route some time, and are therefore
 * listened to only once there are both a dead letter channel and a stream consumer. Thread-safe.
 */
public final class DeadLetterTracker extends LifecycleStrategySupport {
    // By name, since the class is in a part of Camel that components do not compile against.
    private static final String DEAD_LETTER_CHANNEL = "org.apache.camel.processor.errorhandler.DeadLetterChannel";
    private static final String PROPERTY = "CamelStreamLogDeadLetterState";

    private @Nullable CamelContext context;
    private boolean hasChannel;
    private boolean hasConsumer;
    private volatile @Nullable Notifier notifier;

    DeadLetterTracker() {}

    public synchronized void onConsumerStart() {
        hasConsumer = true;
        listenIfNeeded();
    }

    /** Prepares an exchange so that a failed dead-letter send of a copy, such as a part of a split, fails it too. */
    public void track(Exchange exchange) {
        if (notifier != null && stateOf(exchange) == null) {
            exchange.getExchangeExtension().setSafeCopyProperty(PROPERTY, new SendState(new AtomicReference<>()));
        }
    }

    /** Returns why the exchange did not reach its dead letter channel, or null. */
    public @Nullable Exception failureOf(Exchange exchange) {
        SendState state = notifier == null ? null : stateOf(exchange);
        return state == null ? null : state.deadLetterFailure.get();
    }

    synchronized void start(CamelContext camelContext) {
        context = camelContext;
        onRoutesAdd(camelContext.getRoutes());
    }

    synchronized void stop() {
        if (context != null && notifier != null) {
            context.getManagementStrategy().removeEventNotifier(notifier);
        }
        context = null;
        notifier = null;
    }

    @Override
    public synchronized void onRoutesAdd(Collection<Route> routes) {
        hasChannel = hasChannel || routes.stream().anyMatch(DeadLetterTracker::hasChannel);
        listenIfNeeded();
    }

    private static boolean hasChannel(Route route) {
        return route.getServices().stream()
                .flatMap(service -> ServiceHelper.getChildServices(service, true).stream())
                .anyMatch(service -> service.getClass().getName().equals(DEAD_LETTER_CHANNEL));
    }

    private void listenIfNeeded() {
        if (context != null && hasChannel && hasConsumer && notifier == null) {
            Notifier listening = new Notifier();
            listening.start();
            context.getManagementStrategy().addEventNotifier(listening);
            notifier = listening;
        }
    }

    private static @Nullable SendState stateOf(Exchange exchange) {
        return exchange.getExchangeExtension().getSafeCopyProperty(PROPERTY, SendState.class);
    }

    /** Kept as a safe-copy property, which follows an exchange into its copies and which no route can remove. */
    private static final class SendState implements SafeCopyProperty {
        // Shared by an exchange and its copies.
        final AtomicReference<Exception> deadLetterFailure;
        volatile @Nullable Exception lastSendFailure;

        SendState(AtomicReference<Exception> deadLetterFailure) {
            this.deadLetterFailure = deadLetterFailure;
        }

        @Override
        public SafeCopyProperty safeCopy() {
            return new SendState(deadLetterFailure);
        }
    }

    private static final class Notifier extends EventNotifierSupport {
        Notifier() {
            setIgnoreCamelContextEvents(true);
            setIgnoreRouteEvents(true);
            setIgnoreServiceEvents(true);
            setIgnoreStepEvents(true);
            setIgnoreExchangeCreatedEvent(true);
            setIgnoreExchangeCompletedEvent(true);
            setIgnoreExchangeRedeliveryEvents(true);
        }

        // The channel's own send is the last one to end before the failure counts as handled. Nothing is allocated
        // here, because Camel ignores whatever a notifier throws, OutOfMemoryError included.
        @Override
        public void notify(CamelEvent event) {
            SendState state = event instanceof CamelEvent.ExchangeEvent about ? stateOf(about.getExchange()) : null;
            if (state == null) {
                return;
            }
            if (event instanceof CamelEvent.ExchangeSentEvent sent) {
                state.lastSendFailure = sent.getExchange().getException();
            } else if (event instanceof CamelEvent.ExchangeFailureHandledEvent handled
                    && handled.isDeadLetterChannel()) {
                state.deadLetterFailure.compareAndSet(null, state.lastSendFailure);
            }
        }
    }
}
