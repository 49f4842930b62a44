package io.streamlog.internal.disk.chronicle;

import static io.streamlog.Streams.append;
import static io.streamlog.Streams.bodies;
import static io.streamlog.Streams.bodiesOf;
import static io.streamlog.Streams.dataFile;
import static io.streamlog.Streams.segment;
import static io.streamlog.Streams.settings;
import static io.streamlog.Streams.snapshot;
import static io.streamlog.internal.disk.chronicle.QueueLayout.RECORDS_PER_INDEX;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.DiskFailedException;
import io.streamlog.HeaderFilter;
import io.streamlog.Io;
import io.streamlog.Message;
import io.streamlog.Position;
import io.streamlog.StoreFixture;
import io.streamlog.StreamLog;
import io.streamlog.StreamSettings;
import io.streamlog.StreamStore;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.record.NewRecord;
import io.streamlog.internal.disk.record.RecordFormat;
import io.streamlog.internal.disk.record.RecordView;
import io.streamlog.internal.disk.segment.ActiveSegment;
import io.streamlog.internal.disk.segment.RecordBatch;
import io.streamlog.internal.disk.segment.RecordCursor;
import io.streamlog.internal.disk.segment.SegmentFile;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.segment.SegmentHeader;
import io.streamlog.internal.disk.segment.SegmentIndex;
import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import net.openhft.chronicle.queue.ExcerptTailer;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueue;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueueBuilder;
import net.openhft.chronicle.wire.DocumentContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds the plain writer to Chronicle's appender and tailer. */
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "compares with io=mapped, which cannot work there")
class FileAppenderTest extends StoreFixture {
    private final SegmentHeader header = SegmentHeader.create(UUID.randomUUID(), 0);

    @ParameterizedTest
    @ValueSource(ints = {1, 15, 16, 4094, 4095, 4096, 4097, 8191, 8192, 13_000})
    void theSameRecordsGiveTheSameBytesWhoeverWritesWhichPart(int records) throws IOException {
        byte[] chronicles = write(records, List.of(Io.MAPPED));
        assertThat(write(records, List.of(Io.FILE))).isEqualTo(chronicles);
        assertThat(write(records, List.of(Io.FILE, Io.MAPPED))).isEqualTo(chronicles);
        assertThat(write(records, List.of(Io.MAPPED, Io.FILE, Io.FILE))).isEqualTo(chronicles);
    }

    /** A first batch of this size puts the start or the end of the next on each side of a new index. */
    @ParameterizedTest
    @ValueSource(ints = {2, 4094, 4095, 4096, 4097, 4098, 9000})
    void theSameBatchesGiveTheSameBytesWhoeverWritesWhich(int firstSize) throws IOException {
        byte[] chronicles = writeBatches(firstSize, List.of(Io.MAPPED));
        assertThat(writeBatches(firstSize, List.of(Io.FILE))).isEqualTo(chronicles);
        assertThat(writeBatches(firstSize, List.of(Io.FILE, Io.MAPPED))).isEqualTo(chronicles);
    }

    @Test
    void aLargeBatchTakesFewWritesAndLeavesLittleReserved() throws IOException {
        StreamLog orders = open("io=file&sync=always").stream("orders");
        append(orders, 1);
        Path file = dataFile(directory.resolve("orders"), 0);
        AtomicInteger writes = new AtomicInteger();
        Disk.observe(
                (step, path) -> writes.addAndGet(step == Disk.Step.WRITE && path.endsWith(file.getFileName()) ? 1 : 0));
        try {
            orders.writer().sendBatch(Collections.nCopies(500, Message.of(new byte[1000])), null);
        } finally {
            Disk.observe(null);
        }

        assertThat(writes).hasValueBetween(2, 12);
        assertThat(Files.size(file)).isBetween(500_000L, 550_000L);
    }

    /** A large batch extends the file, and would so hide the cut. */
    @ParameterizedTest
    @CsvSource({"10, 0", "10, 5000", "1000, 0", "1000, 5000"})
    void aBatchThatWouldLandBeyondACutFails(int bodyBytes, int cutTo) throws IOException {
        StreamStore store = open("io=file&sync-interval=1h");
        StreamLog orders = store.stream("orders");
        append(orders, 1);
        try (RandomAccessFile file =
                new RandomAccessFile(dataFile(directory.resolve("orders"), 0).toFile(), "rw")) {
            file.setLength(cutTo);
        }
        List<Message> batch = Collections.nCopies(100, Message.of(new byte[bodyBytes]));

        assertThatThrownBy(() -> orders.writer().sendBatch(batch, null))
                .isInstanceOf(DiskFailedException.class)
                .hasMessageContaining("another program has cut");
        if (cutTo == 0) {
            assertThatThrownBy(store::close, "the first message is lost").isInstanceOf(DiskFailedException.class);
        }
    }

    @ParameterizedTest
    @CsvSource({"mapped,mapped", "file,file", "file,mapped", "mapped,file"})
    void chroniclesTailerReadsSealedAndContinuedSegments(String first, String second) throws IOException {
        append(open("segment-messages=5000&io=" + first).stream("orders"), 5100);
        StreamLog continued = restart("segment-messages=5000&io=" + second).stream("orders");
        append(continued, 100);
        assertThat(bodies(continued, Position.first())).isEqualTo(bodiesOf(0, 5200));
        closeStores();
        assertThat(tail(0, 0)).isEqualTo(bodiesOf(0, 5000));
        assertThat(tail(5000, 0)).isEqualTo(bodiesOf(5000, 5200));
        assertThat(tail(0, 4500)).isEqualTo(bodiesOf(4500, 5000));
    }

    @ParameterizedTest
    @ValueSource(ints = {100, RECORDS_PER_INDEX, 5000})
    void chroniclesTailerReadsASegmentWhoseIndexLagsAsAfterAKill(int messages) throws IOException {
        append(open("io=file").stream("orders"), messages);
        assertThat(tail(0, 0)).isEqualTo(bodiesOf(0, messages));
        assertThat(tail(0, messages - 3)).isEqualTo(bodiesOf(messages - 3, messages));
    }

    @Test
    void aSeekInTheActiveSegmentStartsNearItsOffset() throws IOException {
        append(open("io=file").stream("orders"), 4000);
        SegmentFolder folder = SegmentFolder.in(directory.resolve("orders"), 0);
        RecordCursor cursor =
                new RecordCursor(folder, RecordCursor.findHeader(folder).salt());
        SegmentIndex.approach(cursor, record -> true);
        long start = cursor.position();
        while (cursor.next() != null) {
            // Reads to the end.
        }
        assertThat(cursor.nextOffset()).isEqualTo(4000);
        assertThat(start).isGreaterThan(64 << 10);
        assertThat(cursor.position() - start).isLessThan(66 << 10);
    }

    @Test
    void anIndexThatWasDamagedWhileItsFileWasClosedIsNotWrittenOverRecords() throws IOException {
        StreamLog orders = open("io=file").stream("orders");
        append(orders, 200);
        runTimersFor(Duration.ofSeconds(61));
        try (RandomAccessFile file =
                new RandomAccessFile(dataFile(directory.resolve("orders"), 0).toFile(), "rw")) {
            // The first entry of the index of indexes now points among the records.
            file.seek(241);
            file.write(0x14);
        }
        assertThatThrownBy(() -> append(orders, 1))
                .isInstanceOf(DiskFailedException.class)
                .hasMessageContaining("index");
        append(orders, 1);
        assertThat(bodies(orders, Position.first())).isEqualTo(bodiesOf(0, 201));
    }

    /** Writes seeded records, handing the file to the next writer at random and around each new index. */
    private byte[] write(int records, List<Io> writers) throws IOException {
        Random random = new Random(records);
        int turn = 0;
        StreamSettings settings = settings("segment-bytes=64MiB").withIo(writers.get(turn));
        Path stream = Files.createTempDirectory(directory, "stream");
        ActiveSegment segment = null;
        for (int i = 1; i <= records; i++) {
            byte[] content = new byte[random.nextInt(random.nextInt(500) == 0 ? 300_000 : 40)];
            random.nextBytes(content);
            NewRecord record = NewRecord.of(RecordFormat.MESSAGE, content);
            segment = appendOrStart(stream, segment, RecordBatch.of(record), i, settings);
            if ((random.nextInt(2000) == 0 || (i + 1) % RECORDS_PER_INDEX <= 2) && writers.size() > 1) {
                segment.closeFile();
                settings = settings.withIo(writers.get(++turn % writers.size()));
            }
        }
        segment.seal(Closeable::close);
        return Files.readAllBytes(segment.folder().dataFile());
    }

    /** Writes seeded batches, with a few records too large to be gathered, and hands the file on after every other one. */
    private byte[] writeBatches(int firstSize, List<Io> writers) throws IOException {
        Random random = new Random(firstSize);
        StreamSettings settings = settings("segment-bytes=64MiB").withIo(writers.get(0));
        Path stream = Files.createTempDirectory(directory, "stream");
        ActiveSegment segment = null;
        int[] sizes = {firstSize, 3, 1, 700, 2, 40};
        for (int i = 0; i < sizes.length; i++) {
            List<NewRecord> records = new ArrayList<>();
            while (records.size() < sizes[i]) {
                byte[] content = new byte[random.nextInt(random.nextInt(700) == 0 ? 600_000 : 200)];
                random.nextBytes(content);
                records.add(NewRecord.of(RecordFormat.MESSAGE, content));
            }
            RecordBatch batch = RecordBatch.of(records);
            segment = appendOrStart(stream, segment, batch, i, settings.withIo(writers.get(i / 2 % writers.size())));
            if (i % 2 == 1 && writers.size() > 1) {
                segment.closeFile();
            }
        }
        segment.seal(Closeable::close);
        return Files.readAllBytes(segment.folder().dataFile());
    }

    private ActiveSegment appendOrStart(
            Path stream, ActiveSegment segment, RecordBatch batch, long timestamp, StreamSettings settings)
            throws IOException {
        if (segment == null) {
            return ActiveSegment.start(
                    SegmentFile.prepare(stream, header, batch.length(), settings), 0, batch, timestamp);
        }
        segment.makeRoomFor(batch.length(), settings);
        segment.append(batch, timestamp);
        return segment;
    }

    /** Reads a copy, because Chronicle lengthens the files that it opens. */
    private List<Object> tail(long firstOffset, int skip) throws IOException {
        ChronicleRuntime.prepare();
        Path original = segment(directory.resolve("orders"), firstOffset);
        Path copies = Files.createTempDirectory(directory, "copy");
        snapshot(original, copies);
        List<Object> found = new ArrayList<>();
        try (SingleChronicleQueue queue = SingleChronicleQueueBuilder.binary(copies.resolve(original.getFileName()))
                        .timeProvider(() -> 0L)
                        .build();
                ExcerptTailer tailer = queue.createTailer()) {
            assertThat(tailer.moveToIndex(1 + skip)).isTrue();
            while (true) {
                try (DocumentContext document = tailer.readingDocument()) {
                    if (!document.isPresent()) {
                        return found;
                    }
                    byte[] bytes = document.wire().bytes().toByteArray();
                    RecordView record = new RecordView();
                    record.point(bytes, 0, bytes.length);
                    assertThat(record.offset()).isEqualTo(firstOffset + skip + found.size());
                    found.add(record.decode(HeaderFilter.all(Map.of()), 0).body());
                }
            }
        }
    }
}
