package io.streamlog.internal.disk.log;

import static io.streamlog.Streams.append;
import static io.streamlog.Streams.bodies;
import static io.streamlog.Streams.bodiesOf;
import static io.streamlog.Streams.settings;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.Io;
import io.streamlog.Message;
import io.streamlog.Position;
import io.streamlog.StoreFixture;
import io.streamlog.StreamLog;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@EnabledOnOs(value = OS.LINUX, disabledReason = "io=auto maps only on the filesystems of Linux")
class IoPolicyTest extends StoreFixture {
    private static final int SEGMENT = 4096;
    private static final String AUTO = "io=auto&segment-messages=" + SEGMENT;

    @Test
    void fastSingleSendsAreMappedFromTheNextSegmentOnAndABatchEndsThat() throws IOException {
        StreamLog log = open(AUTO).stream("orders");
        append(log, SEGMENT + 1);
        log.writer()
                .sendBatch(
                        bodiesOf(SEGMENT + 1, 2 * SEGMENT).stream()
                                .map(Message::of)
                                .toList(),
                        null);
        append(log, SEGMENT + 1);

        assertThat(mappedSegments()).containsExactly(false, true, false, true);
        assertThat(bodies(log, Position.first())).isEqualTo(bodiesOf(0, 3 * SEGMENT + 1));
    }

    @Test
    void slowSendsAreNotMappedAndAPauseEndsTheMapping() throws IOException {
        StreamLog log = open(AUTO).stream("orders");
        append(log, 1);
        clock.advance(Duration.ofSeconds(10));
        append(log, 3 * SEGMENT - 1);
        clock.advance(Duration.ofSeconds(10));
        append(log, 1);

        assertThat(mappedSegments()).containsExactly(false, false, true, false);
    }

    @Test
    void aMappedSegmentThatWasClosedGoesOnWithPlainWrites() throws IOException {
        StreamLog log = open(AUTO).stream("orders");
        append(log, SEGMENT + 1);
        LogWriter writer = LocalLog.writerOf(folder());
        assertThat(writer.segmentDescriptors()).isEqualTo(3);

        writer.closeSegment();
        append(log, 100);

        assertThat(writer.segmentDescriptors()).isEqualTo(1);
        assertThat(bodies(log, Position.first())).isEqualTo(bodiesOf(0, SEGMENT + 101));
    }

    @ParameterizedTest
    @ValueSource(strings = {"io=auto&segment-messages=1000", "io=auto&segment-bytes=64KiB", AUTO + "&io=file"})
    void smallSegmentsAndThoseOfIoFileAreNeverMapped(String settings) throws IOException {
        append(open(settings).stream("orders"), 2 * SEGMENT);

        assertThat(mappedSegments()).hasSizeGreaterThan(1).containsOnly(false);
    }

    @ParameterizedTest
    @CsvSource({"interval, AUTO", "always, FILE"})
    void aHotStreamIsNotMappedIfEachSendIsFlushed(String sync, Io expected) throws IOException {
        append(open(AUTO + "&sync=" + sync).stream("orders"), 1);
        WriterConfig config = LocalLog.writerOf(folder()).config();
        IoPolicy policy = new IoPolicy();
        for (int i = 0; i < SEGMENT; i++) {
            policy.countAppend(1, config);
        }

        assertThat(policy.forNewSegment(config).io()).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "sync=interval | io=mapped while it takes many single sends, since the JVM and",
                "sync=always | io=file, since that is faster under sync=always",
                "segment-bytes=64KiB | io=file, since that is faster for small segments"
            })
    void theStartUpLineSaysWhetherSegmentsCanBeMapped(String setting, String expected) {
        StreamLog log = open("io=auto").stream("orders");
        append(log, 1);
        log.configure(settings(setting));
        append(log, 1);

        assertThat(logs.lines())
                .filteredOn(line -> line.contains("It uses"))
                .last()
                .asString()
                .contains("It uses " + expected);
    }

    private List<Boolean> mappedSegments() throws IOException {
        List<Boolean> mapped = new ArrayList<>();
        for (SegmentFolder segment : folder().segments()) {
            mapped.add(segment.hasTable());
        }
        return mapped;
    }

    private StreamFolder folder() throws IOException {
        return new StreamFolder("orders", directory.toRealPath().resolve("orders"));
    }
}
