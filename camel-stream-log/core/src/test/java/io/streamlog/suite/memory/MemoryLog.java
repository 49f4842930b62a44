package io.streamlog.suite.memory;

import io.streamlog.HeaderFilter;
import io.streamlog.Message;
import io.streamlog.OnFull;
import io.streamlog.Position;
import io.streamlog.SendResult;
import io.streamlog.StreamFullException;
import io.streamlog.StreamLogException;
import io.streamlog.StreamSettings;
import io.streamlog.WriterMetrics;
import io.streamlog.internal.codec.DedupIds;
import io.streamlog.internal.codec.EncodedMessage;
import io.streamlog.internal.concurrent.Signal;
import io.streamlog.internal.engine.Appender;
import io.streamlog.internal.engine.ConfigOverrides;
import io.streamlog.internal.engine.Cursor;
import io.streamlog.internal.engine.Log;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.engine.OffsetLease;
import io.streamlog.internal.engine.OffsetStore;
import io.streamlog.internal.engine.ReadResult;
import io.streamlog.internal.engine.ReadSession;
import io.streamlog.internal.engine.StoreContext;
import io.streamlog.internal.engine.WriterStats;
import java.util.List;
import java.util.OptionalInt;

/** Everything that an engine implements for one stream. Of the limits it knows max-messages and max-age. */
class MemoryLog implements Log, Appender, OffsetStore {
    private final String name;
    private final MemoryStream stream;
    private final ConfigOverrides config;
    private final StoreContext context;
    private final WriterStats stats;
    private volatile boolean writing;
    private volatile boolean opened;

    MemoryLog(String name, MemoryStream stream, ConfigOverrides config, StoreContext context) {
        this.name = name;
        this.stream = stream;
        this.config = config;
        this.context = context;
        this.stats = new WriterStats(name);
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public ConfigOverrides config() {
        return config;
    }

    @Override
    public Appender appender() {
        return this;
    }

    @Override
    public OffsetStore offsets() {
        return this;
    }

    @Override
    public LogPosition resolve(int partition, Position position) {
        return stream.resolve(position, context.clock());
    }

    @Override
    public ReadSession openSession(String who) {
        return (partition, start) -> new MemoryCursor(start);
    }

    @Override
    public void open() {
        opened = true;
        writing = true;
        applyRetention();
    }

    @Override
    public void release(Object user) {
        writing = opened;
    }

    @Override
    public Append newAppend(List<Message> messages, List<SendResult> results) {
        return () -> tryAppend(messages, results);
    }

    /** Every list is appended under the stream's monitor, and so atomically. */
    @Override
    public Append newBatch(List<Message> messages, String dedupId, List<SendResult> results) {
        return newAppend(messages, results);
    }

    private StreamLogException tryAppend(List<Message> messages, List<SendResult> results) {
        context.requireOpen();
        StreamSettings settings = settings();
        List<EncodedMessage> encoded = messages.stream()
                .map(message -> EncodedMessage.of(
                        message, DedupIds.NONE, null, 0, settings.maxMessageBytes(), "max-message-bytes"))
                .toList();
        synchronized (stream) {
            if (settings.onLimit() != OnFull.DROP_OLDEST
                    && stream.size() + encoded.size() > settings.maxMessages().orElse(Long.MAX_VALUE)) {
                return new StreamFullException("Stream '" + name + "' is full.", null);
            }
            encoded.forEach(message ->
                    results.add(stream.append(message, context.clock().millis())));
            applyRetention();
        }
        stream.listeners.wake();
        return null;
    }

    @Override
    public StreamLogException tryFlush() {
        writing = true;
        return null;
    }

    @Override
    public StreamLogException lastLoss() {
        return null;
    }

    @Override
    public StreamSettings settings() {
        return config.settings();
    }

    @Override
    public List<ConfigOverrides> sharedConfigs() {
        return List.of();
    }

    @Override
    public void reconfigure() {
        applyRetention();
    }

    @Override
    public void applyRetention() {
        trim(stream);
    }

    final void trim(MemoryStream partition) {
        StreamSettings settings = settings();
        if (writing && context.allowsDeletion()) {
            partition.trim(
                    settings.onLimit() == OnFull.DROP_OLDEST
                            ? settings.maxMessages().orElse(Long.MAX_VALUE)
                            : Long.MAX_VALUE,
                    settings.maxAge()
                            .map(age -> context.clock().millis() - age.toMillis())
                            .orElse(Long.MIN_VALUE));
        }
    }

    @Override
    public WriterStats stats() {
        return stats;
    }

    @Override
    public WriterMetrics metrics() {
        return stats.toMetrics(writing, stats.failure());
    }

    @Override
    public String warning() {
        return null;
    }

    @Override
    public void close() {
        writing = false;
    }

    @Override
    public void register(String consumer, Position start, OptionalInt partition) {
        stream.committed.computeIfAbsent(consumer, absent -> resolve(0, start));
    }

    @Override
    public LogPosition committed(String consumer, int partition) {
        return stream.committed.get(consumer);
    }

    @Override
    public Member join(String consumer, Position start, OptionalInt partition, String who, Signal changed) {
        return () -> {
            register(consumer, start, partition);
            return stream.heldNames.add(consumer) ? new MemoryLease(consumer, stream.committed.get(consumer)) : null;
        };
    }

    private final class MemoryLease implements OffsetLease {
        private final String consumer;
        private final LogPosition start;
        private boolean closed;

        MemoryLease(String consumer, LogPosition start) {
            this.consumer = consumer;
            this.start = start;
        }

        @Override
        public LogPosition start() {
            return start;
        }

        @Override
        public byte[] startMetadata() {
            return stream.metadata.getOrDefault(consumer, new byte[0]);
        }

        @Override
        public void commit(LogPosition position, byte[] metadata) {
            stream.committed.put(consumer, position);
            stream.metadata.put(consumer, metadata);
        }

        @Override
        public boolean isValid() {
            return !closed;
        }

        @Override
        public void close() {
            if (!closed) {
                closed = true;
                stream.heldNames.remove(consumer);
            }
        }
    }

    private final class MemoryCursor implements Cursor {
        private final LogPosition start;
        private long offset;

        MemoryCursor(LogPosition start) {
            this.start = start;
            this.offset = start.offset();
        }

        @Override
        public ReadResult read(HeaderFilter filter, long skipped, long untilTime) {
            return stream.read(offset, filter, skipped);
        }

        @Override
        public void advanceTo(long next) {
            offset = next;
        }

        @Override
        public long offset() {
            return offset;
        }

        @Override
        public LogPosition positionAt(long reached) {
            return start.at(reached);
        }

        @Override
        public boolean wasTruncated() {
            return false;
        }

        @Override
        public long listen(Signal signal) {
            stream.listeners.add(signal);
            return stream.nextOffset() > offset ? 0 : Long.MAX_VALUE;
        }

        @Override
        public void stopListening(Signal signal) {
            stream.listeners.remove(signal);
        }

        @Override
        public boolean checkForChanges() {
            return false;
        }
    }
}
