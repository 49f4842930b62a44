package io.streamlog.camel;

import io.streamlog.StreamLogException;
import io.streamlog.SubscriptionOptions;
import io.streamlog.camel.internal.consumer.CompletionTracker;
import io.streamlog.camel.internal.consumer.ExchangeMapper;
import io.streamlog.camel.internal.consumer.SharedPollingSession;
import io.streamlog.camel.internal.consumer.StreamBrowser;
import io.streamlog.camel.internal.consumer.StreamLogConsumer;
import io.streamlog.camel.internal.consumer.StreamLogPollingConsumer;
import io.streamlog.camel.internal.format.BodyFormat;
import io.streamlog.camel.internal.options.ConsumerConfig;
import io.streamlog.camel.internal.options.ConsumerOptions;
import io.streamlog.camel.internal.options.OptionCatalog;
import io.streamlog.camel.internal.options.OptionErrors;
import io.streamlog.camel.internal.options.ProducerConfig;
import io.streamlog.camel.internal.options.StreamOptions;
import io.streamlog.camel.internal.producer.StoredHeaderFilter;
import io.streamlog.camel.internal.producer.StreamLogProducer;
import io.streamlog.camel.internal.streams.StreamReference.Lease;
import io.streamlog.camel.internal.streams.StreamRegistry;
import io.streamlog.camel.internal.streams.StreamSpec;
import io.streamlog.internal.subscription.SubscriptionRules;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import org.apache.camel.AsyncProducer;
import org.apache.camel.CamelContext;
import org.apache.camel.Category;
import org.apache.camel.Consumer;
import org.apache.camel.Exchange;
import org.apache.camel.MultipleConsumersSupport;
import org.apache.camel.PollingConsumer;
import org.apache.camel.Processor;
import org.apache.camel.Producer;
import org.apache.camel.impl.engine.SubscribeMethodProcessor;
import org.apache.camel.spi.BrowsableEndpoint;
import org.apache.camel.spi.HeaderFilterStrategy;
import org.apache.camel.spi.Metadata;
import org.apache.camel.spi.UriEndpoint;
import org.apache.camel.spi.UriParam;
import org.apache.camel.spi.UriPath;
import org.apache.camel.support.DefaultEndpoint;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Write to and replay a disk-backed stream, with no broker to run.
 *
 * <p>An endpoint is configured by its URI, and is thread-safe.
 */
@UriEndpoint(
        firstVersion = "4.14.0",
        scheme = "stream-log",
        title = "Stream Log",
        syntax = "stream-log:name",
        remote = false,
        category = {Category.MESSAGING, Category.FILE},
        headersClass = StreamLogConstants.class)
public final class StreamLogEndpoint extends DefaultEndpoint implements BrowsableEndpoint, MultipleConsumersSupport {
    private static final Logger LOG = LoggerFactory.getLogger(StreamLogEndpoint.class);

    @UriPath(description = "The name of the stream: 1 to 200 letters, digits, dots, underscores and hyphens.")
    @Metadata(required = true)
    private final String name;

    @UriParam
    private final StreamOptions streamOptions = new StreamOptions();

    @UriParam
    private final ConsumerOptions consumerOptions = new ConsumerOptions();

    @UriParam(
            label = "common",
            defaultValue = StoredHeaderFilter.KEPT_BY_DEFAULT,
            description = "Headers to store although they are normally left out, separated by commas. A name may end"
                    + " with an asterisk. On a consumer of Kafka, the Camel headers to accept from other clients.")
    private @Nullable String keepHeaders;

    @UriParam(
            label = "producer",
            description = "More headers to leave out, separated by commas. A name may end with an asterisk. Wins over"
                    + " keep-headers.")
    private @Nullable String dropHeaders;

    @UriParam(
            label = "producer",
            description = "The header that holds a message's id. A send whose id was stored within the stream's"
                    + " dedup-window stores nothing, and succeeds.")
    private @Nullable String dedupHeader;

    @UriParam(
            label = "producer",
            defaultValue = "false",
            enums = "true,false",
            description = "Whether the body is an Iterable or an array of bodies, Messages or Exchanges, each of which"
                    + " becomes a message. All are stored or none.")
    private @Nullable String batch;

    @UriParam(
            label = "producer,advanced",
            defaultValue = "true",
            enums = "true,false",
            description =
                    "Whether the calling thread waits for Kafka's acknowledgement. If not, it can send the next message"
                            + " meanwhile, and the route continues on another thread.")
    private @Nullable String synchronous;

    @UriParam(
            label = "common",
            description = "A Camel data format, by name or as a bean, that marshals the bodies that are sent and"
                    + " unmarshals those that are received.")
    private @Nullable Object dataFormat;

    @UriParam(label = "advanced", description = "Replaces the rule for which headers are stored and received.")
    private @Nullable HeaderFilterStrategy headerFilterStrategy;

    @UriParam(label = "advanced", defaultValue = "100", description = "The most messages that browsing returns.")
    private int browseLimit = 100;

    private final StreamRegistry streams;
    private final CompletionTracker completion;
    private final SharedPollingSession polled = new SharedPollingSession();
    private final List<Lease> leases = new CopyOnWriteArrayList<>();
    private volatile boolean hasNamedConsumeMethod;
    private volatile boolean remote;
    private @Nullable BodyFormat bodyFormat;

    StreamLogEndpoint(String uri, StreamLogComponent component, String name) {
        super(uri, component);
        this.name = name;
        this.streams = component.streams();
        this.completion = new CompletionTracker(uri);
    }

    /** Returns the name of the stream. */
    public String getName() {
        return name;
    }

    /**
     * Waits until the routes that consume from this endpoint have acknowledged everything before {@code until} and have
     * stopped. It may be called before they start, and returns at once if their latest run is already complete.
     *
     * @throws StreamLogException if a consumer failed, or was stopped before it had completed
     * @throws TimeoutException if the time is up first
     */
    public void awaitCompletion(Duration timeout) throws InterruptedException, TimeoutException {
        completion.await(timeout);
    }

    @Override
    public Producer createProducer() {
        refuseConsumerOptions();
        return new StreamLogProducer(this, spec(), producerConfig(), storedHeaderFilter(), bodyFormat());
    }

    @Override
    public AsyncProducer createAsyncProducer() throws Exception {
        // A lazy producer is not created until the first send, which is too late to report a bad option.
        refuseConsumerOptions();
        if (isLazyStartProducer()) {
            streams.awaitedWriters().add(spec());
        }
        return super.createAsyncProducer();
    }

    @Override
    public Consumer createConsumer(Processor processor) throws Exception {
        if (dropHeaders != null || (keepHeaders != null && !isMeantForKafka())) {
            LOG.warn(
                    "{} has no effect on the consumer of {}: the producer decides what is stored.",
                    dropHeaders != null ? "drop-headers" : "keep-headers",
                    this);
        }
        if (dedupHeader != null || batch != null || synchronous != null) {
            LOG.warn(
                    "{} has no effect on the consumer of {}: it is a producer's option.{}",
                    batch != null ? "batch" : dedupHeader != null ? "dedup-header" : "synchronous",
                    this,
                    batch != null ? " To receive batches, set batch-size." : "");
        }
        if (processor instanceof SubscribeMethodProcessor && consumerOptions.getConsumerName() != null) {
            hasNamedConsumeMethod = true;
        }
        StreamLogConsumer consumer = new StreamLogConsumer(
                this,
                processor,
                exchangeMapper(ConsumerConfig.forRoute(consumerOptions, isForcedToDisk())),
                completion);
        configureConsumer(consumer);
        return consumer;
    }

    @Override
    public PollingConsumer createPollingConsumer() {
        return new StreamLogPollingConsumer(
                this, exchangeMapper(ConsumerConfig.forPolling(consumerOptions, isForcedToDisk())), polled);
    }

    // True lets a second route start on this endpoint, as a standby. False makes a second @Consume method join the
    // first one's consumer, which would otherwise acknowledge the messages that only the second's predicate matches.
    @Override
    public boolean isMultipleConsumersSupported() {
        return !hasNamedConsumeMethod || getCamelContext().getRouteController().isStartingRoutes();
    }

    @Override
    public boolean isRemote() {
        return remote;
    }

    /** Returns the first messages that a consumer of this endpoint would receive, without moving any position. */
    @Override
    public List<Exchange> getExchanges() {
        return getExchanges(browseLimit, null);
    }

    @Override
    @SuppressWarnings({"rawtypes", "unchecked"}) // Camel's interface declares the raw type.
    public List<Exchange> getExchanges(int limit, @Nullable Predicate filter) {
        return new StreamBrowser(this, exchangeMapper(ConsumerConfig.forBrowsing(consumerOptions, isForcedToDisk())))
                .browse(limit > 0 ? limit : browseLimit, filter == null ? exchange -> true : filter);
    }

    @Override
    public BrowseStatus getBrowseStatus(int limit) {
        return StreamBrowser.statusOf(getExchanges(limit, null));
    }

    @Override
    public int getBrowseLimit() {
        return browseLimit;
    }

    @Override
    public void setBrowseLimit(int browseLimit) {
        if (browseLimit <= 0) {
            throw new IllegalArgumentException("Invalid browse-limit '" + browseLimit + "'. Use a positive number.");
        }
        this.browseLimit = browseLimit;
    }

    // Camel initialises every endpoint of the routes before it starts any. Declaring here and opening at the start
    // therefore merges their options whatever the order of the routes.
    @Override
    protected void doInit() throws Exception {
        super.doInit();
        SubscriptionOptions subscription =
                ConsumerConfig.parse(consumerOptions, false).subscription();
        SubscriptionRules.check(name, subscription);
        producerConfig();
        storedHeaderFilter();
        bodyFormat();
        StreamSpec spec = spec();
        leases.add(spec.declare());
        subscription
                .deadLetter()
                .ifPresent(stream -> leases.add(spec.deadLetterStream(stream).declare()));
    }

    @Override
    protected void doStart() throws Exception {
        super.doStart();
        if (streams.isStarted()) {
            leases.forEach(lease -> remote = lease.open().log().isRemote());
            // Camel may discard an endpoint created at run time, as by toD, without stopping it, which would leak the
            // lease. Its options stay in force without one.
            CamelContext context = getCamelContext();
            if (context.isStarted()
                    && !context.getRouteController().isStartingRoutes()
                    && !context.getCamelContextExtension().isSetupRoutes()) {
                leases.forEach(Lease::close);
            }
        }
    }

    @Override
    protected void doStop() throws Exception {
        leases.forEach(Lease::close);
        leases.clear();
        streams.awaitedWriters().remove(toString());
        super.doStop();
    }

    private boolean isMeantForKafka() {
        return leases.stream().limit(1).anyMatch(Lease::isMeantForKafka);
    }

    private boolean isForcedToDisk() {
        return leases.stream().limit(1).anyMatch(Lease::isForcedToDisk);
    }

    private StreamSpec spec() {
        Map<String, String> others = new LinkedHashMap<>(OptionCatalog.valuesOf(consumerOptions));
        others.putAll(OptionCatalog.valuesOf(this));
        others.compute("directory", (option, none) -> streamOptions.getDirectory());
        return new StreamSpec(
                streams, name, toString(), streamOptions.toPlacement(), streamOptions.toSettings(), others, null);
    }

    private ExchangeMapper exchangeMapper(ConsumerConfig config) {
        BodyFormat format = bodyFormat();
        // An exception's text may quote the decrypted body.
        boolean secret = format != null && format.mayEncrypt() && consumerOptions.getFailureTexts() == null;
        return new ExchangeMapper(
                spec(),
                secret ? config.withoutFailureTexts() : config,
                headerFilterStrategy,
                keepHeaders == null ? header -> false : storedHeaderFilter()::keeps,
                format);
    }

    private synchronized @Nullable BodyFormat bodyFormat() {
        String bodyType = consumerOptions.getBodyType();
        if (dataFormat == null && bodyType != null) {
            throw OptionErrors.invalid(
                    "body-type",
                    bodyType,
                    "It is the class that a data format unmarshals to. Add one, such as data-format=jackson.");
        }
        if (dataFormat != null && bodyFormat == null) {
            bodyFormat = BodyFormat.of(getCamelContext(), dataFormat, bodyType);
        }
        return bodyFormat;
    }

    private ProducerConfig producerConfig() {
        return ProducerConfig.parse(dedupHeader, batch, synchronous);
    }

    private StoredHeaderFilter storedHeaderFilter() {
        return new StoredHeaderFilter(keepHeaders, dropHeaders, headerFilterStrategy);
    }

    private void refuseConsumerOptions() {
        List<String> configured = consumerOptions.namesSet();
        if (!configured.isEmpty()) {
            throw new IllegalArgumentException("A producer cannot take the consumer option "
                    + String.join(", ", configured) + ". Remove it from " + this + ", or use that URI in from().");
        }
    }

    // The generated configurer, which is in this package, binds the URI's options through the methods below.

    StreamOptions getStreamOptions() {
        return streamOptions;
    }

    ConsumerOptions getConsumerOptions() {
        return consumerOptions;
    }

    @Nullable
    String getKeepHeaders() {
        return keepHeaders;
    }

    void setKeepHeaders(@Nullable String keepHeaders) {
        this.keepHeaders = keepHeaders;
    }

    @Nullable
    String getDropHeaders() {
        return dropHeaders;
    }

    void setDropHeaders(@Nullable String dropHeaders) {
        this.dropHeaders = dropHeaders;
    }

    @Nullable
    String getDedupHeader() {
        return dedupHeader;
    }

    void setDedupHeader(@Nullable String dedupHeader) {
        this.dedupHeader = dedupHeader;
    }

    @Nullable
    String getBatch() {
        return batch;
    }

    void setBatch(@Nullable String batch) {
        this.batch = batch;
    }

    @Nullable
    String getSynchronous() {
        return synchronous;
    }

    void setSynchronous(@Nullable String synchronous) {
        this.synchronous = synchronous;
    }

    @Nullable
    Object getDataFormat() {
        return dataFormat;
    }

    void setDataFormat(@Nullable Object dataFormat) {
        this.dataFormat = dataFormat;
    }

    @Nullable
    HeaderFilterStrategy getHeaderFilterStrategy() {
        return headerFilterStrategy;
    }

    void setHeaderFilterStrategy(@Nullable HeaderFilterStrategy headerFilterStrategy) {
        this.headerFilterStrategy = headerFilterStrategy;
    }
}
