package io.streamlog.testbroker;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.IntPredicate;
import javax.net.ServerSocketFactory;

/**
 * Stands between clients and one broker, so that a test can have an outage without stopping it. The broker's answers name
 * its own address, so the proxy puts its own port there.
 */
public final class BrokerProxy implements AutoCloseable {
    /** The number of the request that carries records. */
    public static final int PRODUCE = 0;
    /** The number of the request that asks a partition's leader for an offset. */
    public static final int LIST_OFFSETS = 2;
    /** The number of the request that stores a group's positions. */
    public static final int OFFSET_COMMIT = 8;
    /** The number of the request that makes a client a member of a group. */
    public static final int JOIN_GROUP = 11;
    /** The number of the request that commits or aborts a transaction. */
    public static final int END_TRANSACTION = 26;

    private final int brokerPort;
    private final ServerSocket server;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final Set<Socket> silenced = ConcurrentHashMap.newKeySet();
    private volatile boolean down;
    private volatile IntPredicate unanswered = request -> false;
    private volatile IntPredicate delayed = request -> false;
    private final Queue<CompletableFuture<Void>> waiting = new ConcurrentLinkedQueue<>();

    /** Starts forwarding to a single broker of {@link SharedBroker} or {@link Cluster}. */
    public BrokerProxy(String broker) {
        this(broker, ServerSocketFactory.getDefault());
    }

    /** Meets its clients on a socket from this factory, which may add TLS. */
    public BrokerProxy(String broker, ServerSocketFactory listener) {
        brokerPort = Integer.parseInt(broker.substring(Cluster.HOST.length() + 1));
        try {
            server = listener.createServerSocket(0, 50, Cluster.loopback());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        runInBackground(this::accept);
    }

    public String brokers() {
        return Cluster.HOST + ":" + server.getLocalPort();
    }

    /** Ends every connection, and each new one at once. */
    public void cut() {
        down = true;
        sockets.forEach(this::close);
    }

    /** Lets requests of one type reach the broker, and from then on drops the answers on their connections. */
    public void dropAnswersTo(int requestType) {
        unanswered = request -> request == requestType;
    }

    /** Returns whether a connection that is open has stopped getting answers. */
    public boolean dropsAnswers() {
        return !silenced.isEmpty();
    }

    /** Keeps requests of one type from the broker until {@link #restore}, with what follows on their connections. */
    public synchronized void delayRequests(int requestType) {
        delayed = request -> request == requestType;
    }

    /** Returns whether a request is being kept from the broker. */
    public boolean delaysARequest() {
        return !waiting.isEmpty();
    }

    /** Forwards everything again. */
    public void restore() {
        unanswered = request -> false;
        down = false;
        endDelay();
    }

    @Override
    public void close() {
        cut();
        endDelay();
        try {
            server.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private synchronized void endDelay() {
        delayed = request -> false;
        waiting.forEach(turn -> turn.complete(null));
        waiting.clear();
    }

    private synchronized CompletableFuture<Void> turnOf(int requestType) {
        if (!delayed.test(requestType)) {
            return CompletableFuture.completedFuture(null);
        }
        CompletableFuture<Void> turn = new CompletableFuture<>();
        waiting.add(turn);
        return turn;
    }

    private void accept() throws IOException {
        while (!server.isClosed()) {
            Socket client = server.accept();
            sockets.add(client);
            if (down) {
                close(client);
            } else {
                runInBackground(new Connection(client)::forwardRequests);
            }
        }
    }

    private void close(Socket socket) {
        sockets.remove(socket);
        try {
            socket.close();
            silenced.remove(socket);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static byte[] readFrame(Socket socket) throws IOException {
        DataInputStream in = new DataInputStream(socket.getInputStream());
        int length = in.readInt();
        byte[] frame = ByteBuffer.allocate(4 + length).putInt(length).array();
        in.readFully(frame, 4, length);
        return frame;
    }

    /** Returns an address as the protocol has it, with a character for each byte. */
    private static String onTheWire(int port) {
        return Cluster.HOST + new String(ByteBuffer.allocate(4).putInt(port).array(), ISO_8859_1);
    }

    private static void runInBackground(Task task) {
        Thread thread = new Thread(
                () -> {
                    try {
                        task.run();
                    } catch (IOException closed) {
                        // That is how every task ends.
                    }
                },
                "broker-proxy");
        thread.setDaemon(true);
        thread.start();
    }

    private interface Task {
        void run() throws IOException;
    }

    private final class Connection {
        private final Socket client;

        Connection(Socket client) {
            this.client = client;
        }

        void forwardRequests() throws IOException {
            try (Socket broker = new Socket(Cluster.loopback(), brokerPort)) {
                client.setTcpNoDelay(true);
                broker.setTcpNoDelay(true);
                runInBackground(() -> forwardAnswers(broker));
                while (true) {
                    byte[] frame = readFrame(client);
                    int requestType = ByteBuffer.wrap(frame).getShort(4);
                    turnOf(requestType).join();
                    if (unanswered.test(requestType)) {
                        silenced.add(client);
                    }
                    broker.getOutputStream().write(frame);
                }
            } finally {
                close(client);
            }
        }

        private void forwardAnswers(Socket broker) throws IOException {
            try {
                while (true) {
                    String frame = new String(readFrame(broker), ISO_8859_1)
                            .replace(onTheWire(brokerPort), onTheWire(server.getLocalPort()));
                    if (!silenced.contains(client)) {
                        client.getOutputStream().write(frame.getBytes(ISO_8859_1));
                    }
                }
            } finally {
                close(client);
            }
        }
    }
}
