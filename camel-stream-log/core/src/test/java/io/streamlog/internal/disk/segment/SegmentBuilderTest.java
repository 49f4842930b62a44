package io.streamlog.internal.disk.segment;

import static io.streamlog.Streams.settings;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.Message;
import io.streamlog.Position;
import io.streamlog.Progress;
import io.streamlog.StoreFixture;
import io.streamlog.StreamStore;
import io.streamlog.StreamWriter;
import io.streamlog.internal.disk.chronicle.QueueLayout;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.record.RecordFormat;
import io.streamlog.internal.disk.record.RecordView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SegmentBuilderTest extends StoreFixture {
    @AfterEach
    void stopObserving() {
        Disk.observe(null);
    }

    @Test
    void itWritesInFewStepsTheBytesThatSingleSendsDid(@TempDir Path rebuilt) throws IOException {
        sendSeeded("");
        SegmentFolder original = SegmentFolder.in(directory.resolve("orders"), 0);
        SegmentHeader header = RecordCursor.findHeader(original);
        RecordCursor records = new RecordCursor(original, header.salt());
        AtomicInteger writes = new AtomicInteger();
        Disk.observe((step, path) -> writes.addAndGet(step == Disk.Step.WRITE ? 1 : 0));

        try (SegmentBuilder builder = new SegmentBuilder(rebuilt, header, 0, settings(""))) {
            for (RecordView record = records.next(); record != null; record = records.next()) {
                builder.add(record);
            }
            builder.finish(records.nextOffset(), 0);

            assertThat(builder.folder().dataFile()).hasBinaryContent(Files.readAllBytes(original.dataFile()));
            assertThat(SegmentSummary.read(builder.folder()).metadata())
                    .isEqualTo(SegmentSummary.read(original).metadata());
        }
        assertThat(writes).hasValueLessThan(200);
    }

    @Test
    void aCopyStartsItsSegmentsWhereTheWriterDid(@TempDir Path backup) {
        StreamStore store = sendSeeded("segment-bytes=512KiB");
        List<?> written = store.admin().describe("orders").segments().stream()
                .map(segment -> segment.firstOffset())
                .toList();

        assertThat(store.admin()
                        .copy("orders", backup, Position.first(), Position.end(), Progress.NONE)
                        .segments())
                .hasSizeGreaterThan(2)
                .extracting(segment -> segment.firstOffset())
                .isEqualTo(written);
    }

    @Test
    void gapsCountTowardsWhatTheIndexOfASegmentCovers() throws IOException {
        SegmentHeader header = SegmentHeader.create(UUID.randomUUID(), 0);
        RecordView message = new RecordView();
        byte[] content = new byte[0];
        long offset = 0;
        try (SegmentBuilder builder = new SegmentBuilder(directory, header, 0, settings("segment-bytes=64MiB"))) {
            do {
                offset += 2;
                message.point(offset, 0, RecordFormat.MESSAGE, (byte) 0, content, 0, 0);
                builder.add(message);
            } while (builder.accepts(message));
            builder.finish(offset + 2, 0);

            assertThat(SegmentSummary.read(builder.folder()).metadata().messages())
                    .isEqualTo(QueueLayout.MAX_RECORDS / 2);
        }
    }

    /** Sends enough for three indexes, and a few messages that are too large to be gathered. */
    private StreamStore sendSeeded(String options) {
        Random random = new Random(1);
        try (StreamWriter writer = open(options).stream("orders").writer()) {
            for (int i = 0; i < 10_000; i++) {
                byte[] body = new byte[i % 3000 == 2999 ? 300_000 : random.nextInt(100)];
                random.nextBytes(body);
                writer.append(Message.of(body));
                clock.advance(Duration.ofMillis(i % 2));
            }
        }
        return restart(options);
    }
}
