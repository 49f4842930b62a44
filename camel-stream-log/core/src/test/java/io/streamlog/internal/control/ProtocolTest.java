package io.streamlog.internal.control;

import static io.streamlog.Streams.append;
import static io.streamlog.Streams.bodies;
import static io.streamlog.Streams.bodiesOf;
import static io.streamlog.Streams.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.Message;
import io.streamlog.NoSuchStreamException;
import io.streamlog.Position;
import io.streamlog.Progress;
import io.streamlog.StreamSettings;
import io.streamlog.StreamStore;
import io.streamlog.SubscriptionOptions;
import io.streamlog.Trim;
import io.streamlog.TrimMode;
import io.streamlog.internal.client.ConsumerHost;
import io.streamlog.internal.client.DefaultStreamStore;
import io.streamlog.internal.control.UnreachableException.Reason;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.FileLocks;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Requests on the socket: bad ones, progress, cancellation, and either end going away. */
class ProtocolTest extends ControlFixture {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private StreamStore store;

    @BeforeEach
    void write() {
        store = open("segment-messages=10");
        append(store.stream("a"), 25);
    }

    @Test
    void resultsAndFailuresAreThoseOfTheStore() {
        store.admin().seek("a", "c", Position.offset(12));
        clock.advance(Duration.ofHours(1));
        for (Trim trim : List.of(
                Trim.before(Position.first()),
                Trim.before(Position.offset(20)),
                Trim.before(Position.last(12)),
                Trim.before(Position.timestamp(clock.instant())),
                Trim.maxAge(Duration.ofMinutes(1)),
                Trim.maxBytes(1),
                Trim.maxMessages(15))) {
            assertThat(application().trim("a", trim, TrimMode.DRY_RUN))
                    .isEqualTo(store.admin().trim("a", trim, TrimMode.DRY_RUN));
        }
        assertThatThrownBy(() -> application().delete("b")).isInstanceOf(NoSuchStreamException.class);
        assertThatThrownBy(() -> application().delete("../a")).isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> application().query(Fields.request("rewind")))
                .hasMessageContainingAll("'rewind'", "older than the command line's");
        assertUnharmed();
    }

    @Test
    void aMalformedOrOversizedRequestIsRefusedWithItsReason() throws IOException {
        byte[] delete = Fields.request("delete").with("stream", "a").encode();

        assertRefused("GET / HTTP/1.1\r\n\r\n".getBytes(UTF_8), "not stream-log's protocol");
        assertRefused(frame(2, delete.length, delete), "version 2");
        assertRefused(frame(1, Operations.LARGEST_REQUEST + 1, delete), "65,537 bytes were announced");
        assertRefused(frame(1, -1, delete), "4,294,967,295 bytes were announced");
        assertRefused(frame(1, 0, new byte[0]), "runs past the end");
        assertRefused(frame(1, delete.length - 1, delete), "runs past the end");
        assertRefused(frame(new Fields()), "'operation' is missing");
        assertRefused(frame(Fields.request("delete").with("stream", 7)), "'stream' is missing, or is no String");
        assertRefused(frame(Fields.request("send")), "no stream was opened");
        try (SocketChannel cutShort = connect()) {
            cutShort.write(ByteBuffer.wrap(frame(1, delete.length + 1, delete)));
        }
        assertUnharmed();
    }

    @Test
    void anyDamageToARequestGetsAnAnswerOrAClosedConnection() throws IOException {
        Random random = new Random(19);
        Fields request = Fields.request("trim").with("stream", "a");
        byte[] sound = frame(Wire.encode(Trim.maxAge(Duration.ofDays(1)), new TrimMode[] {TrimMode.DRY_RUN}, request));
        int answers = 0;
        for (int at = 0; at < sound.length; at++) {
            byte[] damaged = sound.clone();
            damaged[at] ^= (byte) (1 + random.nextInt(255));
            SocketChannel channel = connect();
            channel.write(ByteBuffer.wrap(damaged));
            channel.shutdownOutput();
            try (Connection connection = new Connection(channel)) {
                assertThat(connection.receive(1 << 20, PATIENCE)).isNotNull();
                answers++;
            } catch (EOFException e) {
                assertThat(at).as("only a longer length goes unanswered").isBetween(4, 7);
            }
        }
        assertThat(answers).isGreaterThan(50);
        assertUnharmed();
    }

    @Test
    void idleClientsAreLimitedAndHoldUpNeitherSendsNorTheClose() throws IOException {
        List<Sender> idle = new ArrayList<>();
        while (idle.size() < ControlServer.MAX_SESSIONS) {
            idle.add(application().sender("a"));
        }

        assertThatThrownBy(() -> application().delete("a")).hasMessageContaining("already serving 16 commands");
        assertUnharmed();

        idle.remove(0).close();
        eventually()
                .ignoreExceptions()
                .until(() -> application().holdings("a", null).writes());
        store.close();
        assertThat(isAnyThreadIn("control.Session.next")).isFalse();
        assertThatThrownBy(() -> idle.get(0).sendSome(List.of(Message.of("x")))).isInstanceOf(InDoubtException.class);
        idle.forEach(Sender::close);
    }

    @Test
    void aLargeAppendWaitsForTheBudgetUntilItsHolderGoesOrItIsCancelled() throws Exception {
        List<Message> large = List.of(Message.of(new byte[100_000]));
        Application cancelling = Application.findIn(directory, () -> {
                    if (isAnyThreadIn("AppendOperations.reserve")) {
                        throw new CancellationException("Ctrl-C");
                    }
                })
                .get(0);
        try (Sender cancelled = cancelling.sender("a");
                Sender waiting = application().sender("a")) {
            Future<?> send;
            try (ClientSession holder = new ClientSession(new Connection(connect()), () -> {})) {
                holder.call(Fields.request("open").with("stream", "a"), Progress.NONE, "");
                holder.call(
                        Fields.request("reserve")
                                .with("bytes", 1)
                                .with(
                                        "nestedValues",
                                        (AppendOperations.BUDGET_BYTES - 1) / AppendOperations.cost(0, 1)),
                        Progress.NONE,
                        "");

                assertThatThrownBy(() -> cancelled.sendSome(large)).hasMessage("Ctrl-C");
                send = inBackground(() -> waiting.sendSome(large));
                eventually().until(() -> isAnyThreadIn("AppendOperations.reserve"));
                assertThat(cancelled
                                .sendSome(List.of(Message.of("small")))
                                .get(0)
                                .offset())
                        .isEqualTo(25);
            }
            send.get();
        }
        assertThat(store.stream("a").nextOffset()).isEqualTo(27);
    }

    /** The client takes a cancelled send as not stored. */
    @Test
    void aSendThatMayBeStoredIsNotReportedAsCancelled() throws IOException {
        store.stream("b")
                .configure(StreamSettings.defaults().with("sync", "always").with("sync-interval", "1h"));
        store.stream("b").writer().append(Message.of("old"));
        AtomicBoolean flushing = new AtomicBoolean();
        CompletableFuture<Void> cancelled = new CompletableFuture<>();
        try (Connection client = new Connection(connect())) {
            new ClientSession(client, () -> {}).call(Fields.request("open").with("stream", "b"), Progress.NONE, "");
            Disk.observe((step, path) -> {
                if (step == Disk.Step.FORCE && path.startsWith(directory.resolve("b")) && !flushing.getAndSet(true)) {
                    cancelled.join();
                    throw new IOException("No space left on device");
                }
            });
            client.send(Fields.request("send").with("messages", List.of(Wire.encode(Message.of("new")))));
            eventually().untilTrue(flushing);

            client.send(Fields.request(Session.CANCEL));
            runTimersForASecond();
            cancelled.complete(null);

            Fields reply = client.receive(1 << 20, PATIENCE);
            assertThat(reply.text(Failures.FAILURE)).contains("may have been stored");
            assertThat(reply.has(Session.CANCEL)).as("reported as cancelled").isFalse();
        } finally {
            cancelled.complete(null);
            Disk.observe(null);
        }
    }

    @Test
    void progressArrivesAndNeverWaitsForAClientThatDoesNotRead() throws IOException {
        List<Long> totals = new ArrayList<>();
        application().repair("a", (done, total) -> totals.add(total));
        assertThat(totals).isNotEmpty().allMatch(total -> total > 0);

        store.close();
        try (ServerSocketChannel server = listenAsAnApplication();
                Connection client = new Connection(connect());
                Connection connection = new Connection(server.accept())) {
            int offered = 20_000;
            for (int done = 0; done < offered; done++) {
                connection.offer(new Fields().with("done", done).with("padding", new byte[1000]));
            }
            Future<?> result = inBackground(() -> {
                connection.send(new Fields());
                return null;
            });
            int received = 0;
            while (client.receive(1 << 20, PATIENCE).has("done")) {
                received++;
            }
            assertThat(received).isBetween(1, offered - 1);
            assertThat(result).succeedsWithin(PATIENCE);
        }
    }

    @Test
    void cancellingReachesTheOperationAndTheCallerGetsItsOwnException() throws Exception {
        AtomicBoolean cancelled = new AtomicBoolean();
        Application application = Application.findIn(directory, () -> {
                    cancelled.set(true);
                    throw new CancellationException("Ctrl-C");
                })
                .get(0);
        FutureTask<?> repair = new FutureTask<>(() -> application.repair("a", Progress.NONE));
        Thread client = new Thread(repair);
        try (FileLocks.Lock ignored = holdUpRepairs()) {
            client.start();
            eventually()
                    .until(() -> cancelled.get()
                            && List.of(client.getStackTrace()).toString().contains("Connection.receive"));
        }

        assertThatThrownBy(repair::get).rootCause().hasMessage("Ctrl-C");
        assertThat(logs.lines()).anyMatch(line -> line.contains("'repair' did not finish. Cancelled by the command"));
        assertUnharmed();
    }

    @Test
    void aClientThatDiesCancelsItsOperation() throws Exception {
        try (FileLocks.Lock ignored = holdUpRepairs();
                Connection client = new Connection(connect())) {
            client.send(Fields.request("repair").with("stream", "a"));
        }

        eventually().until(() -> logs.lines().toString().contains("'repair' did not finish"));
        assertUnharmed();
    }

    @Test
    void aStoreThatClosesCancelsTheOperationAndSaysSo() throws Exception {
        Application application = application();
        Future<?> repair;
        Future<?> close;
        try (FileLocks.Lock ignored = holdUpRepairs()) {
            repair = inBackground(() -> application.repair("a", Progress.NONE));
            eventually().until(() -> isAnyThreadIn("StreamFolder.lockMaintenance"));
            close = inBackground(() -> {
                store.close();
                return null;
            });
            eventually().until(() -> isAnyThreadIn("Session.awaitEnd"));
        }

        assertThatThrownBy(repair::get).hasMessageContaining("because the application is stopping");
        close.get();
        store = open("");
        assertUnharmed();
    }

    @Test
    void aRouteStartsAgainWhenItsClientDies() throws Exception {
        AtomicInteger starts = new AtomicInteger();
        store.stream("a").subscribe(SubscriptionOptions.named("c"));
        ((DefaultStreamStore) store).useHost(new ConsumerHost() {
            @Override
            public Stopped stop(String stream, String consumer) {
                return new Stopped() {
                    @Override
                    public List<String> routes() {
                        return List.of("r");
                    }

                    @Override
                    public void start() {
                        starts.incrementAndGet();
                    }
                };
            }
        });
        try (Connection client = new Connection(connect())) {
            client.send(Fields.request("stop").with("stream", "a").with("consumer", "c"));
            assertThat(client.receive(1 << 20, PATIENCE).fields("result").texts("routes"))
                    .containsExactly("r");
            assertThat(starts).hasValue(0);
        }

        eventually().until(() -> starts.get() == 1);
    }

    @Test
    void anApplicationThatHangsUpOrSpeaksAnotherVersionIsExplained() throws Exception {
        store.close();
        try (ServerSocketChannel server = listenAsAnApplication()) {
            Future<?> move = inBackground(() -> {
                application().move("a", directory, Progress.NONE);
                return null;
            });
            server.accept().close();
            assertThatThrownBy(move::get)
                    .cause()
                    .isInstanceOf(InDoubtException.class)
                    .hasMessageContaining("'a' may or may not have been moved. Running the command again");

            Future<?> query = inBackground(() -> application().holdings("a", null));
            try (SocketChannel newer = server.accept()) {
                newer.write(ByteBuffer.wrap(frame(2, 0, new byte[0])));
                assertThatThrownBy(query::get)
                        .cause()
                        .isInstanceOfSatisfying(
                                UnreachableException.class,
                                e -> assertThat(e.reason()).isEqualTo(Reason.INCOMPATIBLE))
                        .hasMessageContaining("version 2");
            }
            try (ClientSession unanswered = new ClientSession(new Connection(connect()), () -> {})) {
                assertThat(unanswered.query(Fields.request("holds"), Duration.ofMillis(1)))
                        .isNull();
            }
        }
    }

    private FileLocks.Lock holdUpRepairs() throws IOException {
        return new StreamFolder("a", directory.toRealPath().resolve("a")).lockMaintenance();
    }

    private void assertRefused(byte[] request, String reason) throws IOException {
        SocketChannel channel = connect();
        channel.write(ByteBuffer.wrap(request));
        try (Connection connection = new Connection(channel)) {
            assertThat(connection.receive(1 << 20, PATIENCE).text(Failures.FAILURE))
                    .contains(reason);
            assertThatThrownBy(() -> connection.receive(1 << 20, PATIENCE)).isInstanceOf(IOException.class);
        }
    }

    private void assertUnharmed() {
        append(store.stream("a"), 1);
        assertThat(bodies(store.stream("a"), Position.first())).isEqualTo(bodiesOf(0, 26));
    }

    private static byte[] frame(Fields fields) {
        byte[] content = fields.encode();
        return frame(1, content.length, content);
    }

    private static byte[] frame(int version, int length, byte[] content) {
        return ByteBuffer.allocate(8 + content.length)
                .put("SLC".getBytes(UTF_8))
                .put((byte) version)
                .putInt(length)
                .put(content)
                .array();
    }

    private static Future<?> inBackground(Callable<?> task) {
        FutureTask<?> future = new FutureTask<>(task);
        new Thread(future).start();
        return future;
    }
}
