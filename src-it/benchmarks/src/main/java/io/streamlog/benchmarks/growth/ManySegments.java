package io.streamlog.benchmarks.growth;

import io.streamlog.Io;
import io.streamlog.Message;
import io.streamlog.Position;
import io.streamlog.StreamLog;
import io.streamlog.StreamReader;
import io.streamlog.StreamSettings;
import io.streamlog.StreamStore;
import io.streamlog.StreamWriter;
import io.streamlog.benchmarks.fork.Disks;
import io.streamlog.benchmarks.fork.Metric;
import io.streamlog.benchmarks.fork.Request;
import io.streamlog.benchmarks.fork.Subject;
import io.streamlog.benchmarks.load.Payload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** What segments cost: the time to open a stream with many, and the space that a full one wastes. */
final class ManySegments implements Subject {
    private static final String STREAM = "segments";
    private static final FileTime NEVER_READ = FileTime.fromMillis(0);

    private final Path directory;

    ManySegments(Path directory) {
        this.directory = directory;
    }

    @Override
    public Map<String, Double> run(Request request) throws Exception {
        Path own = directory.resolve(Long.toString(request.count()));
        return switch (request.action()) {
            case Probe.FILL -> fill(own, request);
            case Probe.OPEN -> open(own);
            default ->
                Map.of(
                        Metric.MAPPED_WASTE_PERCENT, wastePercent(Io.MAPPED, request.bodyBytes()),
                        Metric.FILE_WASTE_PERCENT, wastePercent(Io.FILE, request.bodyBytes()));
        };
    }

    private static Map<String, Double> fill(Path directory, Request request) {
        Message message = Payload.message(request.bodyBytes());
        long deadline = System.nanoTime() + request.time().toNanos();
        try (StreamStore store = oneMessageToASegment(directory)) {
            StreamWriter writer = store.stream(STREAM).writer();
            for (long i = 0; i < request.count() && System.nanoTime() - deadline < 0; i++) {
                writer.append(message);
            }
            return Map.of(Metric.COUNT, (double)
                    store.admin().describe(STREAM).segments().size());
        }
    }

    /** Opens the stream for writing, as a restart does. Access times tell whose data was read or mapped. */
    private static Map<String, Double> open(Path directory) throws IOException {
        List<Path> all = dataFiles(directory);
        // The newest segment is the one that a writer continues, so it has to look at that.
        List<Path> older = all.subList(0, all.size() - 1);
        for (Path file : older) {
            Files.getFileAttributeView(file, BasicFileAttributeView.class).setTimes(null, NEVER_READ, null);
        }
        Map<String, Double> figures = new HashMap<>();
        long start = System.nanoTime();
        try (StreamStore store = oneMessageToASegment(directory)) {
            StreamLog log = store.stream(STREAM);
            log.writer().close();
            long messages = log.nextOffset() - log.firstOffset();
            figures.put(Metric.OPEN_MILLIS, (System.nanoTime() - start) / 1e6);
            if (messages != all.size()) {
                throw new IllegalStateException(all.size() + " segments opened with " + messages + " messages");
            }
        }
        long read = countRead(older);
        // A mount with noatime records no reads, which must not pass for there being none.
        if (!older.isEmpty() && Files.readAllBytes(older.get(0)).length > 0 && countRead(older.subList(0, 1)) == 1) {
            figures.put(Metric.DATA_FILES_READ, (double) read);
        }
        return figures;
    }

    /** Names the way to write, since {@code auto} never maps a stream's first segment. */
    private double wastePercent(Io io, int bodyBytes) throws IOException, InterruptedException {
        Path own = directory.resolve(io.name());
        Message message = Payload.message(bodyBytes);
        long recordBytes = 0;
        try (StreamStore store = StreamStore.builder(List.of(own))
                .defaults(StreamSettings.defaults().withIo(io))
                .open()) {
            StreamLog log = store.stream(STREAM);
            StreamWriter writer = log.writer();
            for (long i = 0; i < 2 * StreamSettings.defaults().segmentBytes() / bodyBytes; i++) {
                writer.append(message);
            }
            writer.flush();
            try (StreamReader reader = log.read(Position.first())) {
                for (long i = store.admin().describe(STREAM).segments().get(0).messages(); i > 0; i--) {
                    recordBytes += Objects.requireNonNull(reader.next()).size();
                }
            }
        }
        long used = Disks.usedBytes(List.of(own.resolve(STREAM).resolve("0".repeat(20))))
                .get(0);
        return 100.0 * (used - recordBytes) / used;
    }

    private static StreamStore oneMessageToASegment(Path directory) {
        return StreamStore.builder(List.of(directory))
                .defaults(StreamSettings.defaults().with("segment-messages", "1"))
                .open();
    }

    private static List<Path> dataFiles(Path directory) throws IOException {
        try (Stream<Path> tree = Files.walk(directory)) {
            return tree.filter(path -> path.toString().endsWith(".cq4"))
                    .sorted()
                    .toList();
        }
    }

    private static long countRead(List<Path> files) throws IOException {
        long read = 0;
        for (Path file : files) {
            if (!Files.readAttributes(file, BasicFileAttributes.class)
                    .lastAccessTime()
                    .equals(NEVER_READ)) {
                read++;
            }
        }
        return read;
    }
}
