package io.streamlog;

import static io.streamlog.Streams.diskUsage;
import static io.streamlog.Streams.eventually;
import static io.streamlog.Streams.offsets;
import static io.streamlog.Streams.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.internal.disk.fs.Disk;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** A busy writer leaves chores to the background, and must keep every bound if they are never done. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "needs du and /proc")
class BusyWriterTest extends StoreFixture {
    private static final String LIMITS = "max-bytes=3MiB&segment-bytes=1MiB&sync-interval=1h";
    private static final Message MESSAGE = Message.of(new byte[20_000]);
    private static final int MESSAGES_IN_A_SEGMENT = 50;

    private final ScheduledThreadPoolExecutor stalled = new ScheduledThreadPoolExecutor(1) {
        @Override
        public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
            return super.schedule(task, 1, TimeUnit.DAYS);
        }

        @Override
        public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, long first, long delay, TimeUnit unit) {
            return schedule(task, first, unit);
        }
    };

    @AfterEach
    void stopThreads() {
        Disk.observe(null);
        stalled.shutdownNow();
    }

    @Test
    void deletedSegmentsLeaveDuAtOnceAndDoNotPileUp() throws Exception {
        StreamWriter writer = stalledStream(LIMITS).writer();
        sendUntilADeletionIsPutOff(writer);
        for (int segment = 0; segment < 20; segment++) {
            send(writer, MESSAGES_IN_A_SEGMENT);
            assertThat(diskUsage(directory)).isLessThan(5 << 20);
        }
        eventually().untilAsserted(() -> assertThat(deletedDataFiles()).hasSizeLessThanOrEqualTo(3));

        closeStores();
        eventually()
                .untilAsserted(
                        () -> assertThat(Descriptors.deletedBelow(directory)).isEmpty());
    }

    @Test
    void aWriterFreesWhatTheBackgroundHasLeftTooLong() throws Exception {
        StreamLog log = stalledStream("max-bytes=8MiB&segment-bytes=8MiB&sync-interval=1h");
        StreamWriter writer = log.writer();
        sendUntilADeletionIsPutOff(writer);
        long first = log.firstOffset();

        eventually().pollInterval(Duration.ofMillis(50)).until(() -> {
            send(writer, 10);
            return !hasDeletedFolders();
        });

        assertThat(log.firstOffset()).as("no further roll was needed").isEqualTo(first);
    }

    @Test
    void onATightDiskNothingIsPutOff() throws Exception {
        // Each segment's size counts several times over, so this leaves room to write but none to spare.
        long leastFree = Math.max(1, directory.toFile().getUsableSpace() - (3L << 30));
        StreamLog log = stalledStream(
                "segment-bytes=1GiB&segment-messages=50&max-messages=100&sync-interval=1h&min-free-bytes=" + leastFree);
        StreamWriter writer = log.writer();

        while (log.firstOffset() < 5 * MESSAGES_IN_A_SEGMENT) {
            writer.append(MESSAGE);
            assertThat(hasDeletedFolders()).isFalse();
        }
    }

    @Test
    void aFullDiskGetsBackWhatWasPutOffBeforeAnythingIsRefusedOrDropped() throws Exception {
        StreamLog log = stalledStream(LIMITS + "&on-disk-full=drop-oldest");
        StreamWriter writer = log.writer();
        AtomicBoolean refused = new AtomicBoolean();
        // A writer that is held up for long frees the space before the disk can refuse, and the round is repeated.
        while (!refused.get()) {
            Disk.observe(null);
            sendUntilADeletionIsPutOff(writer);
            long first = log.firstOffset();
            Disk.observe((step, path) -> {
                if (step == Disk.Step.WRITE && hasDeletedFolders()) {
                    refused.set(true);
                    throw new IOException("No space left on device");
                }
            });

            send(writer, MESSAGES_IN_A_SEGMENT / 2);

            assertThat(offsets(Streams.read(log, ReadOptions.from(Position.first()))))
                    .isEqualTo(range(first, log.nextOffset()));
            assertThat(log.nextOffset()).isLessThan(200 * MESSAGES_IN_A_SEGMENT);
        }
    }

    @Test
    void aDiskThatRefusesDeletionsIsLeftWithNoFileOpen() throws Exception {
        StreamWriter writer = stalledStream(LIMITS).writer();
        sendUntilADeletionIsPutOff(writer);
        Disk.observe((step, path) -> {
            if (step == Disk.Step.DELETE && !path.toString().endsWith(".cq4")) {
                throw new IOException("Input/output error");
            }
        });

        assertThatThrownBy(() -> send(writer, 20 * MESSAGES_IN_A_SEGMENT)).isInstanceOf(DiskFailedException.class);

        eventually()
                .untilAsserted(() -> assertThat(Descriptors.below(directory)).noneMatch(file -> file.contains(".cq4")));
    }

    @Test
    void aShortBurstReservesLittleMoreThanItWrote() throws Exception {
        ScheduledThreadPoolExecutor prompt = new ScheduledThreadPoolExecutor(1);
        try {
            StreamStore store = open(builder("sync-interval=1h", directory).scheduler(prompt));
            send(store.stream("activity").writer(), MESSAGES_IN_A_SEGMENT);
            // A chore queues itself again at most once.
            prompt.submit(() -> {}).get();
            prompt.submit(() -> {}).get();

            assertThat(diskUsage(directory)).isBetween(1_000_000L, 2_500_000L);
        } finally {
            closeStores();
            prompt.shutdownNow();
        }
    }

    @Test
    void aSegmentThatWasCutShortIsNotExtendedOverTheHole() throws Exception {
        StreamWriter writer = stalledStream("sync-interval=1h").writer();
        send(writer, 1);
        try (RandomAccessFile data = new RandomAccessFile(
                Streams.dataFile(directory.resolve("activity"), 0).toFile(), "rw")) {
            data.setLength(data.length() - 1);
        }

        assertThatThrownBy(() -> send(writer, MESSAGES_IN_A_SEGMENT))
                .isInstanceOf(DiskFailedException.class)
                .hasMessageContaining("another program has cut");
    }

    private StreamLog stalledStream(String limits) {
        return open(builder(limits, directory).scheduler(stalled)).stream("activity");
    }

    private void sendUntilADeletionIsPutOff(StreamWriter writer) throws IOException {
        while (!hasDeletedFolders()) {
            assertThat(writer.append(MESSAGE).offset()).isLessThan(200 * MESSAGES_IN_A_SEGMENT);
        }
    }

    private boolean hasDeletedFolders() throws IOException {
        return Disk.list(directory.resolve("activity")).stream().anyMatch(name -> name.startsWith(".deleted-"));
    }

    private List<String> deletedDataFiles() throws IOException {
        return Descriptors.below(directory).stream()
                .filter(file -> file.endsWith(".cq4 (deleted)"))
                .distinct()
                .toList();
    }

    private static void send(StreamWriter writer, int messages) {
        for (int i = 0; i < messages; i++) {
            writer.append(MESSAGE);
        }
    }
}
