package io.streamlog.benchmarks.peers;

import io.streamlog.Position;
import io.streamlog.StreamWriter;
import io.streamlog.benchmarks.load.Batch;
import io.streamlog.camel.StreamLogComponent;
import java.nio.file.Path;
import java.util.Optional;
import org.apache.camel.CamelContext;

/** stream-log with its defaults and a size limit, so that segments roll and are deleted throughout. */
final class StreamLogTransport implements Transport {
    private static final String STREAM = "bench";
    private static final String CONSUMER = "reader";

    private final StreamLogComponent component = new StreamLogComponent();
    private final String options;
    private long end;

    /** @param options further options of the producer, each after an ampersand */
    StreamLogTransport(Path directory, String options) {
        this.options = options;
        component.setDirectory(directory.toString());
    }

    @Override
    public void configure(CamelContext camel) {
        camel.addComponent("stream-log", component);
    }

    @Override
    public String sendUri() {
        return "stream-log:" + STREAM + "?max-bytes=" + RETAINED_BYTES + options;
    }

    @Override
    public String batchSendUri() {
        return sendUri() + "&batch=true";
    }

    @Override
    public boolean deduplicates() {
        return options.contains("dedup-header");
    }

    @Override
    public long receivable(long sent, int bodyBytes) {
        // Or the replay would share the machine with the flush of what was just sent.
        try (StreamWriter writer = component.storeOf(STREAM).stream(STREAM).writer()) {
            writer.flush();
        }
        long before = end;
        end = nextOffset();
        return Transport.newestOfLog(sent, end - before, bodyBytes);
    }

    @Override
    public String receiveUri(long count) {
        return "stream-log:" + STREAM + "?offset=" + (nextOffset() - count);
    }

    @Override
    public String batchReceiveUri(long count) {
        return receiveUri(count) + "&batch-size=" + Batch.SIZE + "&batch-body=bodies";
    }

    @Override
    public Optional<String> namedReceiveUri(long count) {
        component.storeOf(STREAM).admin().seek(STREAM, CONSUMER, Position.last(count));
        return Optional.of("stream-log:" + STREAM + "?consumer-name=" + CONSUMER);
    }

    private long nextOffset() {
        return component.storeOf(STREAM).stream(STREAM).nextOffset();
    }
}
