package io.streamlog.benchmarks.peers;

import io.streamlog.benchmarks.fork.Request;
import io.streamlog.benchmarks.fork.Subject;
import io.streamlog.benchmarks.fork.Worker;
import io.streamlog.benchmarks.load.Payload;
import java.nio.file.Path;
import java.util.Locale;

/** What is compared: stream-log, what a user would pick instead, and the limits that none of them can pass. */
public enum Peer {
    STREAM_LOG("stream-log"),
    SEDA("seda:"),
    KAFKA("Kafka, pipelined"),
    ARTEMIS("Artemis, no fsync"),
    FILE("file:"),
    NOTHING("limit: a route that does nothing"),
    CHRONICLE("limit: bare Chronicle Queue"),
    WRITES("limit: plain sequential writes"),
    SYNC_ALWAYS("stream-log, sync=always"),
    ARTEMIS_FSYNC("Artemis, fsync"),
    FDATASYNC("limit: fdatasync loop"),
    IO_MAPPED("io=mapped"),
    IO_FILE("io=file"),
    DEDUP("dedup-header"),
    ON_KAFKA("stream-log, pipelined"),
    CAMEL_KAFKA("camel-kafka, pipelined"),
    ON_KAFKA_WAITING("stream-log, one send at a time"),
    CAMEL_KAFKA_WAITING("camel-kafka, one send at a time");

    private final String label;

    Peer(String label) {
        this.label = label;
    }

    /** Returns its name in tables. */
    public String label() {
        return label;
    }

    /** Returns whether it flushes each message before acknowledging it. */
    public boolean flushesEachSend() {
        return this == SYNC_ALWAYS || this == ARTEMIS_FSYNC || this == FDATASYNC;
    }

    /** Returns whether it is a loop without Camel, which has one sender. */
    public boolean isBare() {
        return this == CHRONICLE || this == WRITES || this == FDATASYNC;
    }

    public boolean isStreamLog() {
        return this == STREAM_LOG || this == SYNC_ALWAYS;
    }

    /** Returns its name on the command line. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** Runs in a {@link Fork}. */
    public static void main(String[] args) {
        Worker.serve(() -> valueOf(args[0]).start(Path.of(args[1])));
    }

    private Subject start(Path directory) throws Exception {
        return switch (this) {
            case STREAM_LOG -> new RouteRounds(new StreamLogTransport(directory, ""));
            case IO_MAPPED -> new RouteRounds(new StreamLogTransport(directory, "&io=mapped"));
            case IO_FILE -> new RouteRounds(new StreamLogTransport(directory, "&io=file"));
            case DEDUP -> new RouteRounds(new StreamLogTransport(directory, "&dedup-header=" + Payload.ID));
            case SYNC_ALWAYS -> new RouteRounds(new StreamLogTransport(directory, "&sync=always"));
            case SEDA -> new RouteRounds(new SedaTransport());
            case FILE -> new RouteRounds(new FileTransport(directory));
            case KAFKA -> new RouteRounds(KafkaTransport.withOwnBroker(directory));
            case ARTEMIS -> new RouteRounds(new ArtemisTransport(directory, false));
            case ARTEMIS_FSYNC -> new RouteRounds(new ArtemisTransport(directory, true));
            case NOTHING -> new RouteRounds(new NoTransport());
            case CHRONICLE -> request -> BareLoops.chronicle(directory, request);
            case WRITES -> limit(new PlainLog(directory, false), request -> BareLoops.writes(directory, request));
            case FDATASYNC -> limit(new PlainLog(directory, true), request -> BareLoops.fdatasync(directory, request));
            case ON_KAFKA -> onKafka(Sending.PIPELINED);
            case CAMEL_KAFKA -> camelKafka(Sending.PIPELINED);
            case ON_KAFKA_WAITING -> onKafka(Sending.WAITING);
            case CAMEL_KAFKA_WAITING -> camelKafka(Sending.WAITING);
        };
    }

    private static Subject limit(PlainLog batches, Subject singles) {
        return request -> request.action().equals(Request.BATCHES) ? batches.round(request) : singles.run(request);
    }

    private Subject onKafka(Sending sending) throws Exception {
        String address = System.getProperty(LocalBroker.SHARED_ADDRESS);
        return new RouteRounds(new KafkaEngineTransport(address, toString(), sending));
    }

    private Subject camelKafka(Sending sending) throws Exception {
        String address = System.getProperty(LocalBroker.SHARED_ADDRESS);
        return new RouteRounds(new KafkaTransport(address, toString(), sending, true, () -> {}));
    }
}
