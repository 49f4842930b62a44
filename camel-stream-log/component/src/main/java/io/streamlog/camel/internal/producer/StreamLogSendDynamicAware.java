package io.streamlog.camel.internal.producer;

import io.streamlog.internal.engine.OpenStreamLimit;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.ExtendedCamelContext;
import org.apache.camel.Processor;
import org.apache.camel.spi.NormalizedEndpointUri;
import org.apache.camel.spi.ProducerCache;
import org.apache.camel.spi.SendDynamicAware;
import org.apache.camel.support.CamelContextHelper;
import org.apache.camel.support.LRUCacheFactory;
import org.apache.camel.support.NormalizedUri;
import org.apache.camel.support.cache.DefaultProducerCache;
import org.apache.camel.support.service.ServiceHelper;
import org.apache.camel.support.service.ServiceSupport;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the endpoints and producers of a {@code toD} that has more URIs than Camel caches. Camel copies its whole registry of
 * endpoints for each producer that it evicts, which costs fifty times as much as the send. From then on it sees only the
 * {@link ForwardingEndpoint}. Camel creates one of these for each {@code toD}. Thread-safe.
 */
public final class StreamLogSendDynamicAware extends ServiceSupport implements SendDynamicAware {
    /** As many as the streams that stay open. Each producer keeps its stream on the heap, even once that is closed. */
    private static final int CACHE_SIZE = OpenStreamLimit.MAX;

    private final Set<String> firstUris = ConcurrentHashMap.newKeySet();
    private String scheme = "stream-log";
    private @Nullable CamelContext context;
    private int camelsCacheSize;
    private volatile @Nullable Caches caches;

    private record Caches(NormalizedEndpointUri forwarder, Map<String, Endpoint> endpoints, ProducerCache producers) {}

    /** Returns null to leave the send to Camel. */
    @Override
    public @Nullable DynamicAwareEntry prepare(Exchange exchange, String uri, String originalUri) {
        if (firstUris.size() <= camelsCacheSize) {
            firstUris.add(uri);
        }
        Caches own = firstUris.size() > camelsCacheSize ? caches() : null;
        ExtendedCamelContext camel = getCamelContext().getCamelContextExtension();
        // An interceptor that matches the forwarder too would run twice.
        if (own == null || !(camel.getEndpoint(own.forwarder()) instanceof ForwardingEndpoint)) {
            return null;
        }
        Endpoint endpoint = own.endpoints().get(uri);
        if (endpoint == null) {
            // Not through the context, which would expand placeholders that a sender has put in the name.
            endpoint = CamelContextHelper.getMandatoryEndpoint(
                    getCamelContext(), NormalizedUri.newNormalizedUri(uri, false));
            own.endpoints().put(uri, endpoint);
        }
        ForwardingEndpoint.setTarget(exchange, endpoint, own.producers());
        return new DynamicAwareEntry(own.forwarder().getUri(), originalUri, Map.of(), Map.of());
    }

    @Override
    public String resolveStaticUri(Exchange exchange, DynamicAwareEntry entry) {
        return entry.getUri();
    }

    @Override
    public @Nullable Processor createPreProcessor(Exchange exchange, DynamicAwareEntry entry) {
        return null;
    }

    @Override
    public @Nullable Processor createPostProcessor(Exchange exchange, DynamicAwareEntry entry) {
        return null;
    }

    @Override
    public boolean isLenientProperties() {
        return false;
    }

    @Override
    public String getScheme() {
        return scheme;
    }

    @Override
    public void setScheme(String scheme) {
        this.scheme = scheme;
    }

    @Override
    public CamelContext getCamelContext() {
        return Objects.requireNonNull(context);
    }

    @Override
    public void setCamelContext(CamelContext camelContext) {
        context = camelContext;
    }

    @Override
    protected void doStart() {
        camelsCacheSize = Math.min(
                CamelContextHelper.getMaximumCachePoolSize(getCamelContext()),
                CamelContextHelper.getMaximumEndpointCacheSize(getCamelContext()));
    }

    @Override
    protected synchronized void doStop() {
        Caches own = caches;
        caches = null;
        firstUris.clear();
        if (own != null) {
            ServiceHelper.stopService(own.producers());
        }
    }

    /** Returns null once the {@code toD} is stopping. */
    private @Nullable Caches caches() {
        Caches own = caches;
        return own != null ? own : createCaches();
    }

    private synchronized @Nullable Caches createCaches() {
        if (caches == null && isStarted()) {
            ProducerCache producers = new DefaultProducerCache(this, getCamelContext(), CACHE_SIZE);
            ServiceHelper.startService(producers);
            caches = new Caches(
                    getCamelContext().getCamelContextExtension().normalizeUri(scheme + ":" + ForwardingEndpoint.NAME),
                    LRUCacheFactory.newLRUCache(CACHE_SIZE),
                    producers);
        }
        return caches;
    }
}
