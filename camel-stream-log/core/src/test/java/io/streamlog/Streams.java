package io.streamlog;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.streamlog.internal.text.Platform;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** What many tests do to a stream. The body of the message at offset N is {@code "message N"}. */
public final class Streams {
    private Streams() {}

    /** Parses settings as a URI's query spells them. */
    public static StreamSettings settings(String query) {
        StreamSettings settings = StreamSettings.defaults();
        for (String option : query.split("&", -1)) {
            String[] parts = option.split("=", 2);
            settings = parts.length == 2 ? settings.with(parts[0], parts[1]) : settings;
        }
        return settings;
    }

    /** Maps unless told otherwise, which {@code auto} would not do for so few sends. The run as on Windows writes plainly. */
    public static StreamSettings storeDefaults(String query) {
        return settings(Platform.WINDOWS ? query : "io=mapped&" + query);
    }

    public static StreamStore open(Path directory, TestClock clock, String defaults) {
        return StreamStore.builder(List.of(directory))
                .clock(clock)
                .defaults(storeDefaults(defaults))
                .open();
    }

    public static void append(StreamLog log, int count) {
        try (StreamWriter writer = log.writer()) {
            long next = log.nextOffset();
            for (int i = 0; i < count; i++) {
                writer.append(Message.of("message " + (next + i)));
            }
        }
    }

    public static List<StoredMessage> read(StreamLog log, ReadOptions options) {
        List<StoredMessage> messages = new ArrayList<>();
        try (StreamReader reader = log.read(options)) {
            for (StoredMessage message = reader.next(); message != null; message = reader.next()) {
                messages.add(message);
            }
        }
        return messages;
    }

    public static List<Object> bodies(StreamLog log, Position start) {
        return read(log, ReadOptions.from(start)).stream()
                .map(StoredMessage::body)
                .toList();
    }

    public static List<Object> bodiesOf(long from, long until) {
        return LongStream.range(from, until)
                .<Object>mapToObj(offset -> "message " + offset)
                .toList();
    }

    public static List<Long> offsets(List<StoredMessage> messages) {
        return messages.stream().map(StoredMessage::offset).toList();
    }

    public static List<Long> range(long from, long until) {
        return LongStream.range(from, until).boxed().toList();
    }

    public static ConditionFactory eventually() {
        return Awaitility.await()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(5))
                .atMost(Duration.ofSeconds(60));
    }

    public static Path segment(Path stream, long firstOffset) {
        return stream.resolve(String.format(Locale.ROOT, "%020d", firstOffset));
    }

    public static Path dataFile(Path stream, long firstOffset) {
        return segment(stream, firstOffset).resolve("19700101F.cq4");
    }

    /** Copies a stream as it is now, which for an open one is what a killed process leaves. */
    public static void snapshot(Path stream, Path toDirectory) {
        try {
            copy(stream, Files.createDirectories(toDirectory).resolve(stream.getFileName()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Unpacks an archive of the test resources. */
    static void unzip(String resource, Path directory) throws IOException {
        try (ZipInputStream zip = new ZipInputStream(Streams.class.getResourceAsStream(resource))) {
            for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
                Path file = directory.resolve(entry.getName());
                Files.createDirectories(entry.isDirectory() ? file : file.getParent());
                if (!entry.isDirectory()) {
                    Files.copy(zip, file);
                }
            }
        }
    }

    /** Returns every path below a folder, with a checksum of its content. Nothing there may be open for writing. */
    public static Map<Path, Long> fingerprint(Path folder) throws IOException {
        Map<Path, Long> checksums = new TreeMap<>();
        for (Path path : walk(folder)) {
            CRC32C crc = new CRC32C();
            crc.update(Files.isRegularFile(path) ? Files.readAllBytes(path) : new byte[0]);
            checksums.put(folder.relativize(path), crc.getValue());
        }
        return checksums;
    }

    public static List<Path> walk(Path folder) throws IOException {
        try (Stream<Path> paths = Files.walk(folder)) {
            return paths.toList();
        }
    }

    public static void deleteTree(Path folder) throws IOException {
        List<Path> paths = walk(folder);
        for (int i = paths.size() - 1; i >= 0; i--) {
            Files.delete(paths.get(i));
        }
    }

    public static long diskUsage(Path folder) throws IOException, InterruptedException {
        // A file that vanishes during the walk makes du complain, but its total still stands.
        Process du = new ProcessBuilder("du", "-sk", folder.toString())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        String output = new String(du.getInputStream().readAllBytes(), UTF_8);
        du.waitFor();
        return 1024 * Long.parseLong(output.substring(0, output.indexOf('\t')));
    }

    private static void copy(Path from, Path to) throws IOException {
        Files.copy(from, to);
        if (Files.isDirectory(from)) {
            try (Stream<Path> children = Files.list(from)) {
                for (Path child : children.toList()) {
                    String name = child.getFileName().toString();
                    // Opening the lock file would drop this process's locks, and hidden names come and go.
                    if (!name.equals("lock") && !name.startsWith(".")) {
                        copy(child, to.resolve(name));
                    }
                }
            }
        }
    }

    public static void flipBit(Path file, int at) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        bytes[at] ^= 1;
        Files.write(file, bytes);
    }
}
