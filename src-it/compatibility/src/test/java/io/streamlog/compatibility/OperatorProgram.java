package io.streamlog.compatibility;

import io.streamlog.Message;
import io.streamlog.Position;
import io.streamlog.Progress;
import io.streamlog.StreamAdmin;
import io.streamlog.StreamLog;
import io.streamlog.StreamReader;
import io.streamlog.StreamStore;
import io.streamlog.UnsupportedFormatException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Reads, verifies, repairs and appends to every stream of a directory, with the API of release 0.1.0. */
final class OperatorProgram {
    static final String NEEDS_NEWER = "needs a newer version";

    private OperatorProgram() {}

    /** Prints a line for each stream and step. Any failure but the request for a newer version ends the program. */
    public static void main(String[] args) {
        try (StreamStore store = StreamStore.open(Path.of(args[0]))) {
            StreamAdmin admin = store.admin();
            for (String name : admin.streams()) {
                StreamLog log = store.stream(name);
                attempt(name + " read", () -> bodies(log));
                attempt(
                        name + " verify",
                        () -> admin.verify(name, Progress.NONE).damage());
                attempt(
                        name + " repair",
                        () -> admin.repair(name, Progress.NONE).damage());
                attempt(
                        name + " append",
                        () -> log.writer().append(Message.of("released")).offset());
            }
        }
    }

    private static List<Object> bodies(StreamLog log) {
        try (StreamReader reader = log.read(Position.first())) {
            return Stream.generate(reader::next)
                    .takeWhile(Objects::nonNull)
                    .map(message -> message.body() instanceof byte[] bytes ? bytes.length + " bytes" : message.body())
                    .toList();
        }
    }

    private static void attempt(String step, Supplier<Object> action) {
        try {
            System.out.println(step + ": " + action.get());
        } catch (UnsupportedFormatException e) {
            System.out.println(step + ": " + NEEDS_NEWER);
        }
    }
}
