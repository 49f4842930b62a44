package io.streamlog;

import static io.streamlog.Streams.append;
import static io.streamlog.Streams.dataFile;
import static io.streamlog.Streams.offsets;
import static io.streamlog.Streams.range;
import static io.streamlog.Streams.read;
import static io.streamlog.Streams.snapshot;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What readers and consumers make of files that are damaged or have lost their end. */
class DiskReadingTest extends StoreFixture {
    private static final SubscriptionOptions BILLING = SubscriptionOptions.named("billing");

    @Test
    void aDamagedMessageIsNeverDeliveredAndAfterARepairReadsAsAGap() throws Exception {
        append(open("segment-messages=10").stream("activity"), 20);
        closeStores();
        Path file = dataFile(directory.resolve("activity"), 0);
        byte[] bytes = Files.readAllBytes(file);
        bytes[new String(bytes, java.nio.charset.StandardCharsets.ISO_8859_1).indexOf("message 4")] ^= 1;
        Files.write(file, bytes);
        StreamStore store = open("");
        StreamLog log = store.stream("activity");
        ReadOptions all = ReadOptions.from(Position.first());

        Subscription stopping = log.subscribe(SubscriptionOptions.of(all).withBatchSize(10));
        Delivery before = take(stopping);
        assertThat(offsets(before.messages())).isEqualTo(range(0, 4));
        before.ack();
        assertThatThrownBy(() -> take(stopping))
                .isInstanceOf(CorruptStreamException.class)
                .hasMessageContainingAll(file.toString(), "offset 4", "repair");
        assertThat(read(log, all.withOnCorruption(OnLoss.SKIP)))
                .hasSize(19)
                .filteredOn(message -> message.skipped() == 1)
                .extracting(StoredMessage::offset)
                .containsExactly(5L);

        assertThat(store.admin().repair("activity", Progress.NONE).messages()).isEqualTo(19);
        assertThat(offsets(read(log, all))).hasSize(19).doesNotContain(4L);
        assertThatThrownBy(() -> read(log, all.withOnGap(OnLoss.STOP))).isInstanceOf(GapException.class);
    }

    @ParameterizedTest
    @CsvSource({"3, false", "3, true", "30, false", "30, true"})
    void aConsumerThatHadPassedLostOffsetsResumesAtTheFirstNewOne(
            int appendedSince, boolean untilEnd, @TempDir Path survivor) throws Exception {
        StreamLog log = open("sync-interval=1h").stream("orders");
        log.registerConsumer("billing", Position.first());
        append(log, 10);
        snapshot(directory.resolve("orders"), survivor);
        append(log, 10);
        drain(log.subscribe(BILLING));
        closeStores();
        // The position reached the disk, and the last ten messages did not.
        String position = "orders/consumers/billing.position";
        Files.write(survivor.resolve(position), Files.readAllBytes(directory.resolve(position)));

        log = open(builder("", survivor)).stream("orders");
        append(log, appendedSince);
        ReadOptions all = ReadOptions.from(Position.first());
        Subscription subscription = log.subscribe(SubscriptionOptions.of(untilEnd ? all.withUntil(Position.end()) : all)
                .withConsumerName("billing"));
        assertThat(drain(subscription)).isEqualTo(range(10, 10 + appendedSince));
        assertThat(logs.warnings()).containsOnlyOnce("had passed offsets 10 to 19");
    }

    @Test
    void aNamedConsumerSaysThatItsStoredPositionWinsOverItsStart() {
        StreamLog log = open("").stream("orders");
        append(log, 7);
        log.registerConsumer("billing", Position.end());

        log.subscribe(BILLING);

        assertThat(logs.lines()).anyMatch(line -> line.contains("stored position, 7, which wins over"));
    }
}
