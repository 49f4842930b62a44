package io.streamlog.camel.internal.producer;

import java.util.concurrent.RejectedExecutionException;
import org.apache.camel.AsyncCallback;
import org.apache.camel.AsyncProducer;
import org.apache.camel.Component;
import org.apache.camel.Consumer;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.Processor;
import org.apache.camel.Producer;
import org.apache.camel.spi.ProducerCache;
import org.apache.camel.support.DefaultAsyncProducer;
import org.apache.camel.support.DefaultEndpoint;

/** Passes each exchange on to the endpoint that {@link StreamLogSendDynamicAware} has noted on it. Thread-safe. */
public final class ForwardingEndpoint extends DefaultEndpoint {
    /** What stands in its URI. No stream can have this name. */
    public static final String NAME = "(toD)";

    private static final String PROPERTY = "CamelStreamLogTarget";

    private record Target(Endpoint endpoint, ProducerCache producers) {}

    public ForwardingEndpoint(String uri, Component component) {
        super(uri, component);
    }

    static void setTarget(Exchange exchange, Endpoint endpoint, ProducerCache producers) {
        exchange.setProperty(PROPERTY, new Target(endpoint, producers));
    }

    /** Returns where an exchange that is about to be sent to {@code endpoint} really goes. */
    public static Endpoint targetOf(Exchange exchange, Endpoint endpoint) {
        return endpoint instanceof ForwardingEndpoint && exchange.getProperty(PROPERTY) instanceof Target target
                ? target.endpoint()
                : endpoint;
    }

    @Override
    public Producer createProducer() {
        return new DefaultAsyncProducer(this) {
            @Override
            public boolean process(Exchange exchange, AsyncCallback callback) {
                if (!(exchange.removeProperty(PROPERTY) instanceof Target target)) {
                    return refuse(exchange, notAStream(), callback);
                }
                Endpoint endpoint = target.endpoint();
                exchange.setProperty(ExchangePropertyKey.TO_ENDPOINT, endpoint.getEndpointUri());
                // Not doInAsyncProducer, which reports success without sending once the cache has stopped.
                AsyncProducer producer = target.producers().acquireProducer(endpoint);
                if (producer == null) {
                    return refuse(exchange, stopped(endpoint), callback);
                }
                return producer.process(exchange, doneSync -> {
                    target.producers().releaseProducer(endpoint, producer);
                    callback.done(doneSync);
                });
            }
        };
    }

    @Override
    public Consumer createConsumer(Processor processor) {
        throw notAStream();
    }

    @Override
    public boolean isRemote() {
        return false;
    }

    private static boolean refuse(Exchange exchange, Exception cause, AsyncCallback callback) {
        exchange.setException(cause);
        callback.done(true);
        return true;
    }

    private static RejectedExecutionException stopped(Endpoint endpoint) {
        return new RejectedExecutionException(
                "Nothing was sent to " + endpoint + ", since its route has stopped. Send again once it runs.");
    }

    private static IllegalArgumentException notAStream() {
        return new IllegalArgumentException(
                "Invalid stream name '" + NAME + "'. Use letters, digits, dots, underscores and hyphens.");
    }
}
