package io.streamlog.test;

import io.streamlog.DeadLetterHeaders;
import io.streamlog.Message;
import io.streamlog.Position;
import io.streamlog.Progress;
import io.streamlog.ReadOptions;
import io.streamlog.StoredMessage;
import io.streamlog.StreamLogException;
import io.streamlog.StreamReader;
import io.streamlog.test.internal.CatchUp;
import io.streamlog.test.internal.InjectedContexts;
import io.streamlog.test.internal.Replay;
import io.streamlog.test.internal.Sandbox;
import io.streamlog.test.internal.Seeding;
import io.streamlog.test.internal.StreamFormat;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import org.apache.camel.CamelContext;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Gives each test a temporary directory for all its streams, whatever the routes set, and a clock that only the test
 * moves. Streams that are configured for Kafka are kept there too, with one partition.
 *
 * <pre>{@code
 * @RegisterExtension
 * final StreamLogKit streams = new StreamLogKit();
 * }</pre>
 *
 * <p>The kit wires itself into every CamelContext that the test's thread creates, as {@code CamelTestSupport} does, and
 * into a running one that a field of the test holds, as under {@code @SpringBootTest}. For any other, see {@link
 * #attach}.
 *
 * <p>Use a kit from the test's thread. Tests may run in parallel if each has its own kit and context. Methods that touch
 * a stream throw {@link IllegalStateException} unless a context is running.
 */
public final class StreamLogKit implements BeforeEachCallback, AutoCloseable {
    private final Sandbox sandbox = new Sandbox();
    private Duration timeout = Duration.ofSeconds(30);

    /** Creates a kit that waits up to 30 seconds for a route. */
    public StreamLogKit() {}

    /** Sets how long a replay or a catch-up may take, and returns this kit. */
    public StreamLogKit timeout(Duration timeout) {
        if (timeout.isNegative() || timeout.isZero()) {
            throw new IllegalArgumentException("Invalid timeout " + timeout + ". Use a positive duration.");
        }
        this.timeout = timeout;
        return this;
    }

    /**
     * Wires the kit into a context that it cannot find by itself, restarting the routes that consume from streams. A
     * kit that is not registered with JUnit, as under {@code @QuarkusTest}, must be {@linkplain #close closed} after each
     * test.
     */
    public void attach(CamelContext context) {
        sandbox.attach(context);
    }

    /**
     * Appends messages, and holds the routes that consume from the stream until {@link #replay} or {@link
     * #awaitCaughtUp}. Each value is a body, or a {@link Message} with headers and a key. If the stream's endpoints have a
     * {@code data-format}, it marshals the bodies.
     *
     * @throws IllegalArgumentException if a value cannot be stored; then none is
     */
    public void seed(String stream, @Nullable Object... values) {
        seed(stream, Arrays.asList(values));
    }

    /** As {@link #seed(String, Object...)}, with one message for each element. */
    public void seed(String stream, Collection<? extends @Nullable Object> values) {
        new Seeding(sandbox.running(), stream).fromValues(values);
    }

    /** As {@link #seed(String, Object...)}, but marshals nothing, so that a test can seed what will not unmarshal. */
    public void seedRaw(String stream, @Nullable Object... values) {
        new Seeding(sandbox.running(), stream).fromRawValues(Arrays.asList(values));
    }

    /**
     * Seeds a stream from a fixture, which is never changed, and holds its routes as {@link #seed} does.
     *
     * <p>A file is read as JSON Lines and appended. A folder is a stream, or a data directory with one of this name: it is
     * copied with its offsets and timestamps but not its consumers' positions, and the clock is set to the time of its
     * newest message, so that {@code max-age} does not empty an old fixture.
     *
     * @throws IllegalArgumentException if the fixture is missing or has a bad line; then nothing is seeded
     * @throws IllegalStateException if the fixture is a folder and the stream has already been written
     */
    public void seedFrom(String stream, Path fixture) {
        new Seeding(sandbox.running(), stream).fromFixture(fixture, sandbox.directory(), sandbox.clock());
    }

    /** Replays all that the stream holds. See {@link #replay(String, Position, Position)}. */
    public void replay(String stream) {
        replay(stream, Position.first(), Position.end());
    }

    /** Replays the offsets from {@code from} up to but excluding {@code until}. */
    public void replay(String stream, long from, long until) {
        replay(stream, Position.offset(from), Position.offset(until));
    }

    /**
     * Runs a range through each route that consumes from the stream, one route after another, and returns when it is
     * finished. No stored position is read or moved, and the routes are held afterwards. {@code delivery-delay} and
     * {@code retry-later} do not apply, so with {@code dead-letter} a message goes there after its attempts in place.
     *
     * @throws IllegalArgumentException if no route consumes from the stream, or it does not hold the range
     * @throws AssertionError if a route times out or stops, with any failure of the route as the cause; a route that
     *     would retry without end stops at its first failure
     */
    public void replay(String stream, Position from, Position until) {
        new Replay(sandbox.running(), timeout).ofStream(stream, from, until);
    }

    /** As {@link #replay(String, long, long)}, through the one route that has this id. */
    public void replayThrough(String routeId, long from, long until) {
        replayThrough(routeId, Position.offset(from), Position.offset(until));
    }

    /** As {@link #replay(String, Position, Position)}, through the one route that has this id. */
    public void replayThrough(String routeId, Position from, Position until) {
        new Replay(sandbox.running(), timeout).throughRoute(routeId, from, until);
    }

    /**
     * Starts the stream's held routes, and waits until a named consumer has finished all that the stream holds now,
     * and its redriven messages. It does not wait for a {@code delivery-delay} or a later retry that is not yet due.
     *
     * @throws AssertionError if the time is up first, or its route stops; a failure of the route is then the cause
     */
    public void awaitCaughtUp(String stream, String consumerName) {
        new CatchUp(sandbox.running(), stream, consumerName).await(timeout);
    }

    /**
     * Returns the messages that a stream holds now, oldest first; none if it has not been written. If no endpoint names
     * it either, a warning with the nearest name is logged.
     */
    public List<StoredMessage> messages(String stream) {
        List<StoredMessage> messages = new ArrayList<>();
        ReadOptions all = ReadOptions.from(Position.first()).withUntil(Position.end());
        try (StreamReader reader = sandbox.running().logToRead(stream).read(all)) {
            for (StoredMessage message; (message = reader.next()) != null; ) {
                messages.add(message);
            }
        }
        return messages;
    }

    /**
     * Returns the bodies of {@link #messages}, with the types they were stored with. If the stream's endpoints have a
     * {@code data-format}, they are unmarshalled, to the {@code body-type} if its consumers agree on one.
     */
    public List<@Nullable Object> bodies(String stream) {
        List<@Nullable Object> bodies = new ArrayList<>();
        try (StreamFormat format = StreamFormat.of(sandbox.running(), stream)) {
            messages(stream).forEach(message -> bodies.add(format.unmarshal(message)));
        }
        return bodies;
    }

    /**
     * As {@link #bodies(String)}, with this {@code body-type}.
     *
     * @throws IllegalArgumentException if the stream has no {@code data-format}, and a body is of another type
     */
    public <T> List<@Nullable T> bodies(String stream, Class<T> type) {
        List<@Nullable T> bodies = new ArrayList<>();
        try (StreamFormat format = StreamFormat.of(sandbox.running(), stream, type)) {
            for (StoredMessage message : messages(stream)) {
                Object body = format.unmarshal(message);
                if (body != null && !type.isInstance(body)) {
                    throw new IllegalArgumentException(
                            "The body at offset " + message.offset() + " of stream '" + stream
                                    + "' is a " + body.getClass().getTypeName() + ", not a " + type.getTypeName()
                                    + ". Ask for that type, or give an endpoint of the stream a data-format.");
                }
                bodies.add(type.cast(body));
            }
        }
        return bodies;
    }

    /** Returns the dead letters in a {@code dead-letter} stream, oldest first. Those that were redriven stay among them. */
    public List<DeadLetter> deadLetters(String deadLetterStream) {
        return messages(deadLetterStream).stream()
                .filter(message -> message.headers().containsKey(DeadLetterHeaders.FAILED_STREAM))
                .map(message -> new DeadLetter(message, receivedBody(new DeadLetter(message, message.body()))))
                .toList();
    }

    private @Nullable Object receivedBody(DeadLetter stored) {
        try (StreamFormat format = StreamFormat.ofConsumer(sandbox.running(), stored.stream(), stored.consumer())) {
            return format.unmarshal(stored.message());
        } catch (StreamLogException whyItIsDead) {
            return stored.body();
        }
    }

    /** Hands a stream's dead letters back to the named consumers that failed them, once each, and returns how many. */
    public long redrive(String deadLetterStream) {
        return sandbox.running()
                .logToRead(deadLetterStream)
                .redrive(ReadOptions.from(Position.first()), false)
                .total();
    }

    /**
     * Compacts or compresses a stream now, as its options say, so that a test sees what a late reader would.
     *
     * @throws IllegalStateException if the stream has neither {@code compact} nor {@code compress}
     */
    public void compact(String stream) {
        sandbox.running().store(stream).admin().compact(stream, Progress.NONE);
    }

    /** Returns the time on the streams' clock, which stands still at the start of the test until it is moved. */
    public Instant now() {
        return sandbox.clock().instant();
    }

    /**
     * Moves the clock forwards, and returns once retention has deleted what is due. Delayed messages and later retries
     * that fall due are then delivered; {@link #awaitCaughtUp} waits for them.
     *
     * @throws IllegalArgumentException if the duration is negative
     */
    public void advance(Duration duration) {
        if (duration.isNegative()) {
            throw new IllegalArgumentException("Cannot advance the clock by " + duration + ". Use setTime to go back.");
        }
        setTime(now().plus(duration));
    }

    /** Sets the clock, and returns once retention has deleted what is due. */
    public void setTime(Instant time) {
        sandbox.setTime(time);
    }

    /** Returns the data directory of this test, which is deleted after it. */
    public Path directory() {
        return sandbox.directory();
    }

    /** Called by JUnit. */
    @Override
    public void beforeEach(ExtensionContext test) {
        // JUnit closes its store after every other callback, and so after CamelTestSupport has stopped its context.
        test.getStore(ExtensionContext.Namespace.create(StreamLogKit.class)).put(this, new EndOfTest(sandbox));
        sandbox.watchForNewContexts();
        InjectedContexts.in(test.getRequiredTestInstances().getAllInstances()).forEach(sandbox::attach);
    }

    /**
     * Ends the test: gives attached contexts their own directory, clock and running routes back, and deletes the
     * streams. A registered kit does this by itself. The kit can then be used again.
     */
    @Override
    public void close() {
        sandbox.close();
    }

    @SuppressWarnings("deprecation") // JUnit before 5.13 closes only a CloseableResource.
    private record EndOfTest(Sandbox sandbox) implements AutoCloseable, ExtensionContext.Store.CloseableResource {
        @Override
        public void close() {
            sandbox.close();
        }
    }
}
