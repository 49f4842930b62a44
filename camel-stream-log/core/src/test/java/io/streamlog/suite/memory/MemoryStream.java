package io.streamlog.suite.memory;

import io.streamlog.HeaderFilter;
import io.streamlog.Position;
import io.streamlog.SendResult;
import io.streamlog.StoredMessage;
import io.streamlog.internal.codec.ContentChecksum;
import io.streamlog.internal.codec.DecodedMessage;
import io.streamlog.internal.codec.EncodedMessage;
import io.streamlog.internal.codec.Envelope;
import io.streamlog.internal.codec.HeaderNames;
import io.streamlog.internal.codec.MessageSource;
import io.streamlog.internal.codec.ValueReader;
import io.streamlog.internal.concurrent.Listeners;
import io.streamlog.internal.engine.LogPosition;
import io.streamlog.internal.engine.ReadResult;
import io.streamlog.internal.engine.Rereadable;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.time.Clock;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/** The messages and positions of one stream, or of one partition. */
final class MemoryStream {
    final Map<String, LogPosition> committed = new ConcurrentHashMap<>();
    final Map<String, byte[]> metadata = new ConcurrentHashMap<>();
    final Set<String> heldNames = ConcurrentHashMap.newKeySet();
    final Listeners listeners = new Listeners();

    private final NavigableMap<Long, Stored> messages = new TreeMap<>();
    private MessageSource source;
    private long firstOffset;
    private long nextOffset;
    private long lastTimestamp;

    private record Stored(long timestamp, ByteBuffer content) {}

    MemoryStream(int partition) {
        this.source = new MessageSource(partition, UUID.randomUUID().toString());
    }

    synchronized MemoryStream copy() {
        MemoryStream copy = new MemoryStream(source.partition());
        copy.committed.putAll(committed);
        copy.metadata.putAll(metadata);
        copy.messages.putAll(messages);
        copy.source = source;
        copy.firstOffset = firstOffset;
        copy.nextOffset = nextOffset;
        copy.lastTimestamp = lastTimestamp;
        return copy;
    }

    UUID id() {
        return UUID.fromString(source.idPrefix());
    }

    synchronized int size() {
        return messages.size();
    }

    synchronized long nextOffset() {
        return nextOffset;
    }

    synchronized SendResult append(EncodedMessage message, long now) {
        ByteBuffer content = ByteBuffer.allocate(message.headLength() + message.tail().length)
                .put(message.head(), 0, message.headLength())
                .put(message.tail());
        lastTimestamp = Math.max(lastTimestamp, now);
        messages.put(nextOffset, new Stored(lastTimestamp, content));
        return new SendResult(source.partition(), nextOffset++, lastTimestamp, false);
    }

    /** Uses up offsets, as a transaction's marker or a compaction does in Kafka. */
    synchronized void leaveHole(int offsets) {
        nextOffset += offsets;
    }

    synchronized void trim(long maxMessages, long oldestTimestamp) {
        while (!messages.isEmpty()
                && (messages.size() > maxMessages
                        || messages.firstEntry().getValue().timestamp() < oldestTimestamp)) {
            firstOffset = messages.pollFirstEntry().getKey() + 1;
        }
    }

    synchronized void deleteBefore(long offset) {
        messages.headMap(offset).clear();
        firstOffset = Math.max(firstOffset, offset);
    }

    /** Returns a message of this stream as one that keeps its bytes, also after it is deleted here. */
    synchronized StoredMessage rereadable(StoredMessage message) {
        Stored stored = messages.get(message.offset());
        HeaderFilter any = HeaderFilter.all(Map.of());
        Rereadable again = skipped -> decode(message.offset(), stored, any, skipped);
        return (StoredMessage) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {StoredMessage.class, Envelope.Holder.class, Rereadable.class},
                (proxy, method, arguments) -> method.invoke(
                        method.getDeclaringClass().equals(Rereadable.class) ? again : message, arguments));
    }

    synchronized LogPosition resolve(Position position, Clock clock) {
        long time = LogPosition.timeOf(position, clock).orElse(LogPosition.ANY_TIME);
        long offset;
        if (position instanceof Position.Offset exact) {
            offset = exact.value();
        } else if (position instanceof Position.FromEnd last) {
            offset = Math.max(firstOffset, nextOffset - last.count());
        } else {
            offset = messages.entrySet().stream()
                    .filter(message -> message.getValue().timestamp() >= time)
                    .mapToLong(Map.Entry::getKey)
                    .findFirst()
                    .orElse(nextOffset);
        }
        return new LogPosition(LogPosition.NO_STREAM, 0, offset, time, offset > nextOffset);
    }

    synchronized ReadResult read(long offset, HeaderFilter filter, long skipped) {
        if (offset < firstOffset) {
            return new ReadResult.Lost(firstOffset, null);
        }
        Map.Entry<Long, Stored> next = messages.ceilingEntry(offset);
        if (next == null) {
            return ReadResult.End.OF_LOG;
        }
        return new ReadResult.Item(
                next.getKey(), next.getValue().timestamp(), decode(next.getKey(), next.getValue(), filter, skipped));
    }

    @SuppressWarnings("ByteBufferBackingArray") // It was allocated above.
    private StoredMessage decode(long offset, Stored stored, HeaderFilter filter, long skipped) {
        byte[] content = stored.content().array();
        ValueReader in = new ValueReader(content, 0, content.length);
        ContentChecksum checksum = ContentChecksum.of(content, 0, content.length);
        return DecodedMessage.decode(
                in, checksum, new HeaderNames(), source, offset, stored.timestamp(), content.length, filter, skipped);
    }
}
