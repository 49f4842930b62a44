package io.streamlog.benchmarks.growth;

import io.streamlog.StreamStore;
import io.streamlog.benchmarks.fork.Subject;
import io.streamlog.benchmarks.fork.Worker;
import io.streamlog.camel.StreamLogComponent;
import java.nio.file.Path;
import java.time.Clock;
import org.apache.camel.CamelContext;
import org.apache.camel.impl.DefaultCamelContext;

/** The measurements of cost that must not grow with the data. Each runs in a {@link Fork}. */
public enum Probe {
    USUAL_SIZE,
    TENFOLD_SIZE,
    SEGMENTS,
    USUAL_STREAMS,
    TENFOLD_STREAMS,
    IDLE_WITH_WRITER,
    IDLE_WITHOUT_WRITER,
    SILENCE_WRITER,
    SILENCE_CONSUMERS,
    NO_OPTION,
    NO_RETRIES,
    RETRIES,
    NONE_DELAYED,
    DELAYED,
    WITHOUT_IDS,
    WITH_IDS,
    UNCOMPRESSED,
    COMPRESSED,
    USUAL_KEYS,
    TENFOLD_KEYS;

    /** Builds what is then measured, as large as the request's count. */
    public static final String FILL = "fill";

    public static final String APPEND = "append";
    public static final String SEEK = "seek";
    public static final String OPEN = "open";
    public static final String WASTE = "waste";
    public static final String IDLE = "idle";
    public static final String DRAIN = "drain";

    public static void main(String[] args) {
        Worker.serve(() -> valueOf(args[0]).start(Path.of(args[1])));
    }

    static CamelContext camelOver(Path directory) {
        return camelOver(directory, Clock.systemUTC());
    }

    static CamelContext camelOver(Path directory, Clock clock) {
        StreamLogComponent component = new StreamLogComponent();
        component.setClock(clock);
        component.setDirectory(directory.toString());
        CamelContext camel = new DefaultCamelContext();
        camel.addComponent("stream-log", component);
        camel.start();
        return camel;
    }

    static StreamStore storeOf(CamelContext camel, String stream) {
        return camel.getComponent("stream-log", StreamLogComponent.class).storeOf(stream);
    }

    private Subject start(Path directory) throws Exception {
        return switch (this) {
            case USUAL_SIZE, TENFOLD_SIZE -> new LargeStream(directory);
            case SEGMENTS -> new ManySegments(directory);
            case USUAL_STREAMS, TENFOLD_STREAMS -> new ManyStreams(directory);
            case IDLE_WITH_WRITER -> new IdleConsumers(directory, IdleConsumers.Writer.HERE);
            case IDLE_WITHOUT_WRITER -> new IdleConsumers(directory, IdleConsumers.Writer.NONE);
            case SILENCE_WRITER -> new RareSends(StreamStore.open(directory));
            case SILENCE_CONSUMERS ->
                new IdleConsumers(directory.resolveSibling("silence-writer"), IdleConsumers.Writer.ELSEWHERE);
            case NO_OPTION -> new WaitingMessages(directory, WaitingMessages.Option.NONE);
            case NO_RETRIES, RETRIES -> new WaitingMessages(directory, WaitingMessages.Option.RETRY_LATER);
            case NONE_DELAYED, DELAYED -> new WaitingMessages(directory, WaitingMessages.Option.DELIVERY_DELAY);
            case WITHOUT_IDS, WITH_IDS -> request -> ManyIds.measure(directory, request, this == WITH_IDS);
            case UNCOMPRESSED, COMPRESSED -> new EventStream(directory, this == COMPRESSED);
            case USUAL_KEYS, TENFOLD_KEYS -> request -> ManyKeys.measure(directory, request);
        };
    }
}
