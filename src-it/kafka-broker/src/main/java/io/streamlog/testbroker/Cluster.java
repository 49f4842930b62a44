package io.streamlog.testbroker;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Real Kafka brokers on loopback, for a test that stops them or needs several. Any other uses {@link SharedBroker}. Where a
 * default of Kafka's can lose messages, such as seven days' retention or creating topics on demand, it is left as it is.
 */
public final class Cluster implements AutoCloseable {
    static final String HOST = "127.0.0.1";

    private final Path folder;
    private final List<Node> nodes = new ArrayList<>();
    private final List<Integer> ports;

    Cluster(Path folder, int size, Map<String, String> overrides, ProcessHandle owner) throws IOException {
        this.folder = folder;
        this.ports = freePorts(3 * size);
        // Any 16 bytes in Base64. Its own id keeps a node from joining another test's cluster.
        String id = "%021xA".formatted(ThreadLocalRandom.current().nextLong());
        try {
            for (int node = 0; node < size; node++) {
                Map<String, String> settings = settings(node, size);
                settings.putAll(overrides);
                nodes.add(new Node(folder.resolve("node-" + node), id, owner, settings));
            }
            start();
        } catch (IOException | RuntimeException | Error e) {
            close();
            throw e;
        }
    }

    /** Starts nodes with the ids 0, 1 and so on. They end with this JVM at the latest. */
    public static Cluster start(int size) {
        return start(size, Map.of());
    }

    /** Starts nodes with further broker settings. */
    public static Cluster start(int size, Map<String, String> settings) {
        try {
            return new Cluster(Files.createTempDirectory("stream-log-kafka"), size, settings, ProcessHandle.current());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Starts the nodes that do not run, all at once. */
    public void start() {
        nodes.forEach(Node::launch);
        nodes.forEach(Node::awaitReady);
    }

    /** Returns the bootstrap servers that ask for no login, and allow everything. */
    public String brokers() {
        return addresses(Listener.PLAINTEXT);
    }

    /** Returns the bootstrap servers that ask for the login of an {@link Account}. */
    public String saslBrokers() {
        return addresses(Listener.SASL);
    }

    public Node node(int id) {
        return nodes.get(id);
    }

    /** Kills the nodes, and deletes their data. */
    @Override
    public void close() {
        nodes.forEach(Node::kill);
        Folders.delete(folder);
    }

    private Map<String, String> settings(int node, int size) {
        String replicas = Integer.toString(Math.min(3, size));
        String inSync = size < 3 ? "1" : "2";
        Map<String, String> settings = new HashMap<>();
        settings.put("node.id", Integer.toString(node));
        settings.put("process.roles", "broker,controller");
        settings.put("log.dirs", folder.resolve("node-" + node).resolve("data").toString());
        settings.put(
                "listeners",
                List.of(Listener.values()).stream()
                        .map(listener -> listener + "://" + address(node, listener))
                        .collect(Collectors.joining(",")));
        settings.put("listener.security.protocol.map", "PLAINTEXT:PLAINTEXT,SASL:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT");
        settings.put("controller.listener.names", "CONTROLLER");
        settings.put(
                "controller.quorum.voters",
                IntStream.range(0, size)
                        .mapToObj(voter -> voter + "@" + address(voter, Listener.CONTROLLER))
                        .collect(Collectors.joining(",")));

        settings.put("sasl.enabled.mechanisms", "PLAIN");
        settings.put("listener.name.sasl.plain.sasl.jaas.config", Account.brokerJaasConfig());
        settings.put("authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer");
        settings.put("super.users", "User:ANONYMOUS;" + Account.ADMIN.principal());

        settings.put("default.replication.factor", replicas);
        settings.put("offsets.topic.replication.factor", replicas);
        settings.put("transaction.state.log.replication.factor", replicas);
        settings.put("min.insync.replicas", inSync);
        settings.put("transaction.state.log.min.isr", inSync);

        // The rest make it small and quick.
        settings.put("offsets.topic.num.partitions", "1");
        settings.put("transaction.state.log.num.partitions", "1");
        settings.put("group.initial.rebalance.delay.ms", "0");
        settings.put("group.min.session.timeout.ms", "1000");
        settings.put("group.consumer.min.heartbeat.interval.ms", "500");
        settings.put("group.consumer.heartbeat.interval.ms", "500");
        settings.put("log.cleaner.dedupe.buffer.size", "2097152");
        settings.put("log.cleaner.backoff.ms", "500");
        settings.put("log.retention.check.interval.ms", "500");
        settings.put("log.initial.task.delay.ms", "500");
        settings.put("log.segment.delete.delay.ms", "1000");
        settings.put("log.index.size.max.bytes", "1048576");
        settings.put("transaction.abort.timed.out.transaction.cleanup.interval.ms", "1000");
        settings.put("broker.heartbeat.interval.ms", "500");
        // A restarted broker cannot register until the session of the one before has expired.
        settings.put("broker.session.timeout.ms", "4000");
        return settings;
    }

    private String addresses(Listener listener) {
        return IntStream.range(0, nodes.size())
                .mapToObj(node -> address(node, listener))
                .collect(Collectors.joining(","));
    }

    private String address(int node, Listener listener) {
        return HOST + ":" + ports.get(3 * node + listener.index);
    }

    /** Chooses ports below those that the system hands out, so that nothing takes one while its node is down. */
    private static List<Integer> freePorts(int count) throws IOException {
        List<Integer> ports = new ArrayList<>();
        while (ports.size() < count) {
            int port = ThreadLocalRandom.current().nextInt(12_000, 32_000);
            try (ServerSocket free = new ServerSocket(port, 1, loopback())) {
                if (!ports.contains(port)) {
                    ports.add(free.getLocalPort());
                }
            } catch (BindException taken) {
                // Another is tried.
            }
        }
        return ports;
    }

    static InetAddress loopback() throws IOException {
        return InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
    }

    private enum Listener {
        PLAINTEXT(0),
        SASL(1),
        CONTROLLER(2);

        final int index;

        Listener(int index) {
            this.index = index;
        }
    }
}
