package io.streamlog.camel;

import io.streamlog.StreamStore;
import io.streamlog.camel.internal.monitoring.Monitoring;
import io.streamlog.camel.internal.options.BeanReferences;
import io.streamlog.camel.internal.options.ClusterOptions;
import io.streamlog.camel.internal.options.OptionNames;
import io.streamlog.camel.internal.options.StreamOptions;
import io.streamlog.camel.internal.options.Switch;
import io.streamlog.camel.internal.options.UriQuery;
import io.streamlog.camel.internal.producer.ForwardingEndpoint;
import io.streamlog.camel.internal.streams.StreamRegistry;
import java.nio.file.Path;
import java.time.Clock;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.camel.Endpoint;
import org.apache.camel.spi.Metadata;
import org.apache.camel.spi.annotations.Component;
import org.apache.camel.support.DefaultComponent;
import org.jspecify.annotations.Nullable;

/**
 * The {@code stream-log:} component. Its options are the defaults of every stream, spelt as in URIs. Set them from one
 * thread before the first endpoint starts; a later change takes effect when the component is next started. A bad value
 * fails the start with an {@link IllegalArgumentException}.
 *
 * <p>The component holds the lock of each stream that it has written until it stops.
 */
@Component("stream-log")
public class StreamLogComponent extends DefaultComponent {
    private final StreamOptions defaults = new StreamOptions(this::resolveBean);
    private final ClusterOptions cluster = new ClusterOptions(this::resolveBean, this::getCamelContext);
    private final StreamRegistry streams = new StreamRegistry(defaults, cluster, this::hasWriterCheck);
    private final Monitoring monitoring = new Monitoring(streams);
    private @Nullable String writerCheck;

    /** Creates the component with no defaults set. */
    public StreamLogComponent() {}

    /**
     * Returns the store that holds a stream, for reading, appending and administration beside the routes. The component
     * owns it: do not close it. Thread-safe.
     *
     * @throws IllegalArgumentException if the name is invalid, or endpoints set conflicting options for the stream
     * @throws IllegalStateException if the component is not started
     */
    public StreamStore storeOf(String stream) {
        return streams.storeOf(stream);
    }

    /**
     * Keeps every stream in this directory, whatever directory or brokers the component and its endpoints set, so that
     * a test can run unmodified routes. Null undoes it. Streams already in use follow when the component is stopped and
     * started.
     */
    public void forceDirectory(@Nullable Path directory) {
        streams.stores().forceDirectory(directory);
    }

    StreamRegistry streams() {
        return streams;
    }

    private String resolveBean(String option, String value) {
        return BeanReferences.resolve(getCamelContext(), option, value).toString();
    }

    private boolean hasWriterCheck() {
        return writerCheck != null && Switch.isOn("writer-check", resolveBean("writer-check", writerCheck));
    }

    // Only the raw URI still tells a plus sign from a space.
    @Override
    public boolean useRawUri() {
        return true;
    }

    @Override
    public Endpoint createEndpoint(String rawUri, @Nullable Map<String, Object> properties) throws Exception {
        Map<String, Object> options = UriQuery.parse(rawUri);
        if (properties != null) {
            options.putAll(properties);
        }
        options.replaceAll((name, value) -> BeanReferences.resolve(getCamelContext(), name, value));
        return super.createEndpoint(UriQuery.normalize(rawUri), options);
    }

    @Override
    protected void validateURI(String uri, @Nullable String path, Map<String, Object> parameters) {
        super.validateURI(uri, path, parameters);
        // This is the only hook that runs before Camel takes out its own options, which can be given twice too.
        OptionNames.normalise(parameters);
    }

    @Override
    protected Endpoint createEndpoint(String uri, @Nullable String remaining, Map<String, Object> parameters) {
        // Camel leaves a component unstarted if an exchange first needs it while the context is stopping or suspended.
        if (isInit() && (getCamelContext().isStopping() || getCamelContext().isSuspended())) {
            start();
        }
        if (ForwardingEndpoint.NAME.equals(remaining)) {
            return new ForwardingEndpoint(uri, this);
        }
        StreamLogEndpoint endpoint = new StreamLogEndpoint(uri, this, remaining == null ? "" : remaining);
        endpoint.getConsumerOptions().setFilter(OptionNames.takeFilters(parameters));
        return endpoint;
    }

    @Override
    protected void doStart() throws Exception {
        super.doStart();
        // Fails the start for a bad value, also in an application without health checks.
        hasWriterCheck();
        streams.start(getCamelContext());
        monitoring.start(this);
    }

    @Override
    protected void doStop() throws Exception {
        try {
            monitoring.stop();
        } finally {
            streams.stop();
        }
        super.doStop();
    }

    /** Returns the source of timestamps and ages. */
    public Clock getClock() {
        return streams.stores().clock();
    }

    /** The source of timestamps and ages, for tests. By default the system clock. */
    @Metadata(label = "advanced")
    public void setClock(Clock clock) {
        streams.stores().useClock(clock);
    }

    /** Returns the default {@code directory}, or null if none is set. */
    public @Nullable String getDirectory() {
        return defaults.getDirectory();
    }

    /** One data directory, or several separated by commas. A new stream goes to the one with most free space. */
    @Metadata(label = "common", defaultValue = "stream-log-data")
    public void setDirectory(@Nullable String directory) {
        defaults.setDirectory(directory);
    }

    /** Returns the default {@code max-age}, or null if none is set. */
    public @Nullable String getMaxAge() {
        return defaults.getMaxAge();
    }

    /** Deletes a segment once its newest message is older than this duration, such as 30D. */
    @Metadata(label = "common", defaultValue = "unlimited")
    public void setMaxAge(@Nullable String maxAge) {
        defaults.setMaxAge(maxAge);
    }

    /** Returns the default {@code max-bytes}, or null if none is set. */
    public @Nullable String getMaxBytes() {
        return defaults.getMaxBytes();
    }

    /** Limits the disk space of the stream to this size, such as 10GB. At least 256KiB. */
    @Metadata(label = "common", defaultValue = "unlimited")
    public void setMaxBytes(@Nullable String maxBytes) {
        defaults.setMaxBytes(maxBytes);
    }

    /** Returns the default {@code max-messages}, or null if none is set. */
    public @Nullable String getMaxMessages() {
        return defaults.getMaxMessages();
    }

    /** Limits the stream to this many messages. */
    @Metadata(label = "common", defaultValue = "unlimited")
    public void setMaxMessages(@Nullable String maxMessages) {
        defaults.setMaxMessages(maxMessages);
    }

    /** Returns the default {@code segment-bytes}, or null if none is set. */
    public @Nullable String getSegmentBytes() {
        return defaults.getSegmentBytes();
    }

    /** Rolls the segment at this size. By default a tenth of max-bytes, within 64KiB to 8MiB. */
    @Metadata(label = "advanced")
    public void setSegmentBytes(@Nullable String segmentBytes) {
        defaults.setSegmentBytes(segmentBytes);
    }

    /** Returns the default {@code segment-messages}, or null if none is set. */
    public @Nullable String getSegmentMessages() {
        return defaults.getSegmentMessages();
    }

    /** Rolls the segment at this many messages. By default a tenth of max-messages. */
    @Metadata(label = "advanced")
    public void setSegmentMessages(@Nullable String segmentMessages) {
        defaults.setSegmentMessages(segmentMessages);
    }

    /** Returns the default {@code segment-age}, or null if none is set. */
    public @Nullable String getSegmentAge() {
        return defaults.getSegmentAge();
    }

    /** Rolls the segment this long after its first message. By default a tenth of max-age, at least 1s. */
    @Metadata(label = "advanced")
    public void setSegmentAge(@Nullable String segmentAge) {
        defaults.setSegmentAge(segmentAge);
    }

    /** Returns the default {@code on-limit}, or null if none is set. */
    public @Nullable String getOnLimit() {
        return defaults.getOnLimit();
    }

    /** What a send does at max-bytes or max-messages. By default drop-oldest, or reject with delete-consumed. */
    @Metadata(label = "common", enums = "drop-oldest,reject,block")
    public void setOnLimit(@Nullable String onLimit) {
        defaults.setOnLimit(onLimit);
    }

    /** Returns the default {@code delete-consumed}, or null if none is set. */
    public @Nullable String getDeleteConsumed() {
        return defaults.getDeleteConsumed();
    }

    /** Also deletes a segment once every named consumer has passed it. */
    @Metadata(label = "common", defaultValue = "false", enums = "true,false")
    public void setDeleteConsumed(@Nullable String deleteConsumed) {
        defaults.setDeleteConsumed(deleteConsumed);
    }

    /** Returns the default {@code on-disk-full}, or null if none is set. */
    public @Nullable String getOnDiskFull() {
        return defaults.getOnDiskFull();
    }

    /** What a send does when the disk is full. */
    @Metadata(label = "advanced", defaultValue = "reject", enums = "reject,block,drop-oldest")
    public void setOnDiskFull(@Nullable String onDiskFull) {
        defaults.setOnDiskFull(onDiskFull);
    }

    /** Returns the default {@code block-timeout}, or null if none is set. */
    public @Nullable String getBlockTimeout() {
        return defaults.getBlockTimeout();
    }

    /** How long a blocked send waits before it fails. */
    @Metadata(label = "advanced", defaultValue = "30s")
    public void setBlockTimeout(@Nullable String blockTimeout) {
        defaults.setBlockTimeout(blockTimeout);
    }

    /** Returns the default {@code min-free-bytes}, or null if none is set. */
    public @Nullable String getMinFreeBytes() {
        return defaults.getMinFreeBytes();
    }

    /** A disk counts as full below this free space. By default 64MiB, or 5% of a smaller disk. */
    @Metadata(label = "advanced")
    public void setMinFreeBytes(@Nullable String minFreeBytes) {
        defaults.setMinFreeBytes(minFreeBytes);
    }

    /** Returns the default {@code sync}, or null if none is set. */
    public @Nullable String getSync() {
        return defaults.getSync();
    }

    /** Whether messages are forced to the disk before each send returns, or every sync-interval. */
    @Metadata(label = "common", defaultValue = "interval", enums = "always,interval")
    public void setSync(@Nullable String sync) {
        defaults.setSync(sync);
    }

    /** Returns the default {@code sync-interval}, or null if none is set. */
    public @Nullable String getSyncInterval() {
        return defaults.getSyncInterval();
    }

    /** How much of the newest data a power cut may lose when sync is interval. */
    @Metadata(label = "advanced", defaultValue = "1s")
    public void setSyncInterval(@Nullable String syncInterval) {
        defaults.setSyncInterval(syncInterval);
    }

    /** Returns the default {@code max-message-bytes}, or null if none is set. */
    public @Nullable String getMaxMessageBytes() {
        return defaults.getMaxMessageBytes();
    }

    /** The largest message accepted, body and headers together. */
    @Metadata(label = "advanced", defaultValue = "64MiB")
    public void setMaxMessageBytes(@Nullable String maxMessageBytes) {
        defaults.setMaxMessageBytes(maxMessageBytes);
    }

    /** Returns the default {@code io}, or null if none is set. */
    public @Nullable String getIo() {
        return defaults.getIo();
    }

    /** Whether files are written through a mapping, which needs JVM flags, or with plain writes. */
    @Metadata(label = "advanced", defaultValue = "auto", enums = "auto,mapped,file")
    public void setIo(@Nullable String io) {
        defaults.setIo(io);
    }

    /** Returns the default {@code dedup-window}, or null if none is set. */
    public @Nullable String getDedupWindow() {
        return defaults.getDedupWindow();
    }

    /** How long the id of a send is remembered. Time without a writer does not count. */
    @Metadata(label = "advanced", defaultValue = "10m")
    public void setDedupWindow(@Nullable String dedupWindow) {
        defaults.setDedupWindow(dedupWindow);
    }

    /** Returns the default {@code compress}, or null if none is set. */
    public @Nullable String getCompress() {
        return defaults.getCompress();
    }

    /** Compresses sealed segments in the background. max-bytes counts what they then take. */
    @Metadata(label = "common", defaultValue = "false", enums = "true,false")
    public void setCompress(@Nullable String compress) {
        defaults.setCompress(compress);
    }

    /** Returns the default {@code compact}, or null if none is set. */
    public @Nullable String getCompact() {
        return defaults.getCompact();
    }

    /** Keeps only the newest sealed message of each key. A send needs a key, and a null body deletes it. */
    @Metadata(label = "common", defaultValue = "false", enums = "true,false")
    public void setCompact(@Nullable String compact) {
        defaults.setCompact(compact);
    }

    /** Returns the default {@code tombstone-age}, or null if none is set. */
    public @Nullable String getTombstoneAge() {
        return defaults.getTombstoneAge();
    }

    /** How long compaction keeps a message with a null body, at least. */
    @Metadata(label = "advanced", defaultValue = "1D")
    public void setTombstoneAge(@Nullable String tombstoneAge) {
        defaults.setTombstoneAge(tombstoneAge);
    }

    /** Returns the default {@code brokers}, or null if none is set. */
    public @Nullable String getBrokers() {
        return defaults.getBrokers();
    }

    /**
     * Kafka's bootstrap servers, as host:port separated by commas. Keeps the stream in a topic, not on disk. Needs the
     * dependency stream-log-kafka.
     */
    @Metadata(label = "common")
    public void setBrokers(@Nullable String brokers) {
        defaults.setBrokers(brokers);
    }

    /** Returns the default {@code partitions}, or null if none is set. */
    public @Nullable String getPartitions() {
        return defaults.getPartitions();
    }

    /**
     * The partitions of the stream's topic on Kafka. With more than one, order is per key, and the holders of a consumer
     * name share the work.
     */
    @Metadata(label = "common", defaultValue = "1")
    public void setPartitions(@Nullable String partitions) {
        defaults.setPartitions(partitions);
    }

    /** Returns {@code topic-prefix}, or null if none is set. */
    public @Nullable String getTopicPrefix() {
        return cluster.getTopicPrefix();
    }

    /**
     * What is put before a stream's name to make the name of its topic on Kafka.
     */
    @Metadata(label = "common")
    public void setTopicPrefix(@Nullable String topicPrefix) {
        cluster.setTopicPrefix(topicPrefix);
    }

    /** Returns {@code manage-topics}, or null if none is set. */
    public @Nullable String getManageTopics() {
        return cluster.getManageTopics();
    }

    /**
     * Whether an existing topic is altered to match its stream's options. Otherwise a difference fails the start.
     */
    @Metadata(label = "advanced", defaultValue = "false", enums = "true,false")
    public void setManageTopics(@Nullable String manageTopics) {
        cluster.setManageTopics(manageTopics);
    }

    /** Returns {@code force-disk}, or null if none is set. */
    public @Nullable String getForceDisk() {
        return cluster.getForceDisk();
    }

    /**
     * Keeps the streams that are meant for Kafka on disk, with one partition, so that tests need no broker.
     */
    @Metadata(label = "advanced", defaultValue = "false", enums = "true,false")
    public void setForceDisk(@Nullable String forceDisk) {
        cluster.setForceDisk(forceDisk);
    }

    /** Returns {@code writer-check}, or null if none is set. */
    public @Nullable String getWriterCheck() {
        return writerCheck;
    }

    /** Adds a readiness check that is DOWN while another process holds a stream that this one must write. */
    @Metadata(label = "health", defaultValue = "false", enums = "true,false")
    public void setWriterCheck(@Nullable String writerCheck) {
        this.writerCheck = writerCheck;
    }

    /** Returns the properties for Kafka's clients, which can be changed through this map. */
    public Map<String, Object> getKafka() {
        return cluster.getProperties();
    }

    /** Properties for Kafka's clients, by Kafka's names, such as security.protocol and sasl.jaas.config. */
    @Metadata(label = "security", secret = true)
    public void setKafka(Map<String, Object> kafka) {
        Map<String, Object> given = new LinkedHashMap<>(kafka);
        cluster.getProperties().clear();
        cluster.getProperties().putAll(given);
    }
}
