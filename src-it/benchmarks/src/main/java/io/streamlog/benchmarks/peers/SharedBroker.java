package io.streamlog.benchmarks.peers;

import io.streamlog.benchmarks.fork.Fork;
import io.streamlog.benchmarks.fork.Request;
import io.streamlog.benchmarks.fork.Subject;
import io.streamlog.benchmarks.fork.Worker;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;

/** A Kafka broker for several peers. It has its own {@link Fork}, since a broker that fails ends its JVM. */
public enum SharedBroker {
    BROKER;

    private static final String PORT = "port";

    public static void main(String[] args) {
        Worker.serve(() -> serve(new LocalBroker(Path.of(args[1]))));
    }

    /** Waits for the broker in this fork to start, and returns the JVM flag that gives a peer its address. */
    public static String addressFlag(Fork fork) throws IOException, InterruptedException {
        Double port = fork.ask(new Request(PORT, 0, 0, 0, 0)).get(PORT);
        return "-D" + LocalBroker.SHARED_ADDRESS + "=127.0.0.1:"
                + Objects.requireNonNull(port).intValue();
    }

    private static Subject serve(LocalBroker broker) {
        String address = broker.address();
        return request -> Map.of(PORT, Double.valueOf(address.substring(address.indexOf(':') + 1)));
    }
}
