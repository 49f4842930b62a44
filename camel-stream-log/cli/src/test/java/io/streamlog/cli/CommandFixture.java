package io.streamlog.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.streamlog.Delivery;
import io.streamlog.Message;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.StoredMessage;
import io.streamlog.StreamInfo;
import io.streamlog.StreamLog;
import io.streamlog.StreamReader;
import io.streamlog.StreamSettings;
import io.streamlog.StreamStore;
import io.streamlog.StreamWriter;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

/** Runs commands in this JVM, on real streams in a temporary directory. */
abstract class CommandFixture {
    static final Instant START = Instant.parse("2026-01-31T08:00:00Z");

    record Result(int status, String out, String err) {
        String succeeded() {
            assertThat(status).as("exit code, with %s", err).isZero();
            return out;
        }

        String failed(int expected) {
            assertThat(status).as("exit code, with %s%s", out, err).isEqualTo(expected);
            assertThat(err).doesNotContain("\tat ", "Exception", "a bug");
            return err;
        }

        /** Returns the report's values by JSON pointer. */
        Map<String, String> json() throws IOException {
            assertThat(out).as(err).hasLineCount(1);
            Map<String, String> values = new LinkedHashMap<>();
            try (JsonParser json = new JsonFactory().createParser(out)) {
                for (JsonToken token = json.nextToken(); token != null; token = json.nextToken()) {
                    if (token.isScalarValue()) {
                        values.put(json.getParsingContext().pathAsPointer().toString(), json.getText());
                    }
                }
            }
            return values;
        }
    }

    @TempDir
    Path temp;

    Path data;
    Console.Terminals terminals = new Console.Terminals(false, false, false);
    boolean interactive;
    Cancellation cancellation = new Cancellation();
    final Map<String, String> variables = new HashMap<>();

    @BeforeEach
    void nameTheDirectory() throws IOException {
        temp = temp.toRealPath();
        data = temp.resolve("data");
        variables.put("STREAM_LOG_DIRECTORY", data.toString());
    }

    Result run(String... args) {
        return runWith("", args);
    }

    Result runWith(String input, String... args) {
        return runWith(input.getBytes(UTF_8), args);
    }

    Result runWith(byte[] input, String... args) {
        return runWith(new ByteArrayInputStream(input), new ByteArrayOutputStream(), args);
    }

    Result runWith(InputStream in, OutputStream out, String... args) {
        return runWith(in, out, new ByteArrayOutputStream(), args);
    }

    Result runWith(InputStream in, OutputStream out, ByteArrayOutputStream err, String... args) {
        int status = RootCommand.run(environment(in, out, err), args);
        String printed = out instanceof ByteArrayOutputStream bytes ? bytes.toString(UTF_8) : "";
        return new Result(status, printed, err.toString(UTF_8));
    }

    CommandLine commandLine() {
        OutputStream nowhere = OutputStream.nullOutputStream();
        return RootCommand.commandLine(environment(InputStream.nullInputStream(), nowhere, nowhere));
    }

    /** Commands run a day after {@link #START}. */
    private Environment environment(InputStream in, OutputStream out, OutputStream err) {
        Console console = new Console(in, new Output(out, false), err, terminals, interactive);
        return new Environment(
                console, variables, Clock.fixed(START.plus(Duration.ofDays(1)), ZoneOffset.UTC), cancellation);
    }

    /** Appends "msg0" and on, in segments of ten, at {@link #START}. Even ones have region=eu, odd ones region=us. */
    void seed(String stream, int count) {
        seed(stream, count, START, StreamSettings.defaults());
    }

    void seed(String stream, int count, Instant time, StreamSettings settings) {
        try (StreamStore store = StreamStore.builder(List.of(data))
                .clock(Clock.fixed(time, ZoneOffset.UTC))
                .open()) {
            StreamLog log = store.stream(stream);
            log.configure(settings.with("segment-messages", "10"), "the test");
            StreamWriter writer = log.writer();
            long first = log.nextOffset();
            for (long offset = first; offset < first + count; offset++) {
                writer.append(Message.of("msg" + offset)
                        .withHeader("region", offset % 2 == 0 ? "eu" : "us")
                        .withHeader("n", offset));
            }
        }
    }

    void seed(String stream, Message... messages) {
        try (StreamStore store = StreamStore.open(data)) {
            store.stream(stream).writer().append(List.of(messages));
        }
    }

    static SubscriptionOptions deadLettering() {
        return SubscriptionOptions.of(ReadOptions.from(Position.first()))
                .withMaxAttempts(1)
                .withDeadLetter("orders.dead");
    }

    /** Fails each message of a stream once, at {@link #START}. */
    void failAll(String stream, SubscriptionOptions options) throws InterruptedException {
        try (StreamStore store = StreamStore.builder(List.of(data))
                        .clock(Clock.fixed(START, ZoneOffset.UTC))
                        .open();
                Subscription subscription = store.stream(stream).subscribe(options)) {
            while (!subscription.isCaughtUp()) {
                Delivery delivery = subscription.poll(Duration.ofMillis(10));
                if (delivery != null) {
                    delivery.nack(new IllegalStateException("Not shipped", new IOException("No \u001b[2J route")));
                }
            }
        }
    }

    StreamInfo info(String stream) {
        try (StreamStore store = StreamStore.open(data)) {
            return store.admin().describe(stream);
        }
    }

    List<StoredMessage> stored(String stream) {
        try (StreamStore store = StreamStore.open(data);
                StreamReader reader = store.stream(stream).read(Position.first())) {
            return Stream.generate(reader::next).takeWhile(Objects::nonNull).toList();
        }
    }

    List<Object> bodies(String stream) {
        return stored(stream).stream().map(StoredMessage::body).toList();
    }

    /** Flips a bit in the stored body with this text. */
    void damage(String stream, String body) throws IOException {
        for (Path file : files()) {
            if (file.startsWith(data.resolve(stream).toRealPath())
                    && file.toString().endsWith(".cq4")) {
                try (RandomAccessFile segment = new RandomAccessFile(file.toFile(), "rw")) {
                    byte[] start = new byte[(int) Math.min(segment.length(), 1 << 20)];
                    segment.readFully(start);
                    int at = new String(start, ISO_8859_1).indexOf(body);
                    if (at >= 0) {
                        segment.seek(at);
                        segment.write(start[at] ^ 1);
                        return;
                    }
                }
            }
        }
        throw new AssertionError("No segment holds " + body);
    }

    List<Path> files() throws IOException {
        try (Stream<Path> all = Files.walk(temp)) {
            return all.sorted().toList();
        }
    }

    /** Returns a JVM that inherits what a shell command has changed, such as a limit. */
    static ProcessBuilder javaAfter(String shellCommand, Class<?> main, String... args) {
        ProcessBuilder builder = new ProcessBuilder(
                "sh",
                "-c",
                shellCommand + " && exec \"$@\"",
                "sh",
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                main.getName());
        builder.command().addAll(List.of(args));
        return builder.redirectError(ProcessBuilder.Redirect.DISCARD);
    }

    /** Returns text as it was before it was wrapped. */
    static String unwrapped(String text) {
        return text.replaceAll("\\s+", " ");
    }
}
