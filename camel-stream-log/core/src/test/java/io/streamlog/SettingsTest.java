package io.streamlog;

import static io.streamlog.Streams.append;
import static io.streamlog.Streams.bodies;
import static io.streamlog.Streams.bodiesOf;
import static io.streamlog.Streams.settings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest extends StoreFixture {
    @Test
    void theDefaultsAreAsDocumented() {
        StreamSettings none = StreamSettings.defaults();
        assertThat(none.maxAge()).isEmpty();
        assertThat(none.maxBytes()).isEmpty();
        assertThat(none.maxMessages()).isEmpty();
        assertThat(none.segmentBytes()).isEqualTo(8 << 20);
        assertThat(none.onLimit()).isEqualTo(OnFull.DROP_OLDEST);
        assertThat(none.withDeleteConsumed(true).onLimit()).isEqualTo(OnFull.REJECT);
        assertThat(none.onDiskFull()).isEqualTo(OnFull.REJECT);
        assertThat(none.blockTimeout()).hasSeconds(30);
        assertThat(none.minFreeBytes(1L << 40)).isEqualTo(64 << 20);
        assertThat(none.minFreeBytes(100_000_000)).isEqualTo(5_000_000);
        assertThat(none.sync()).isEqualTo(Sync.INTERVAL);
        assertThat(none.syncInterval()).hasSeconds(1);
        assertThat(none.dedupWindow()).hasMinutes(10);
        assertThat(none.compress() || none.compact()).isFalse();
        assertThat(none.tombstoneAge()).hasDays(1);
        assertThat(none.maxMessageBytes()).isEqualTo(64 << 20);
    }

    @Test
    void aSegmentIsATenthOfEachLimitWithinBounds() {
        assertThat(settings("max-bytes=256KiB").segmentBytes()).isEqualTo(64 << 10);
        assertThat(settings("max-bytes=10MB").segmentBytes()).isEqualTo(1_000_000);
        assertThat(settings("max-bytes=10GB").segmentBytes()).isEqualTo(8 << 20);
        assertThat(settings("max-messages=5").segmentMessages()).hasValue(1);
        assertThat(settings("maxMessages=1000").segmentMessages()).hasValue(100);
        assertThat(settings("max-age=2s").segmentAge()).hasValue(Duration.ofSeconds(1));
        assertThat(settings("MAX-AGE=30D").segmentAge()).hasValue(Duration.ofDays(3));
    }

    @ParameterizedTest
    @CsvSource({
        "max-age, 30, 30D",
        "max-bytes, 255KiB, 256KiB",
        "max-bytes, '1,5GB', 1.5 GiB",
        "max-messages, 0, positive",
        "segment-bytes, 2GiB, 1GiB",
        "segment-messages, -1, positive",
        "on-limit, drop, drop-oldest",
        "delete-consumed, yes, true or false",
        "sync, never, always",
        "sync-interval, unlimited, 30D",
        "dedup-window, unlimited, 30D",
        "tombstone-age, unlimited, 30D",
        "compress, gzip, true",
        "partitions, 0, positive",
        "partitions, 5000000000, at most 10000",
        "block-timeout, 0s, positive",
        "max-message-bytes, 1GB, 512MiB"
    })
    void aBadValueIsRefusedWithTheOptionTheValueAndTheRemedy(String option, String value, String remedy) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> StreamSettings.defaults().with(option, value))
                .withMessageContainingAll(option, "'" + value + "'", remedy);
    }

    @Test
    void aStreamOnDiskHasOnePartition() {
        StreamLog log = open("partitions=1").stream("orders");

        assertThat(log.partitionCount()).isOne();
        ReadOptions second = ReadOptions.from(Position.first()).withPartition(1);
        assertThatIllegalArgumentException().isThrownBy(() -> log.read(second)).withMessageContaining("no partition 1");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> log.subscribe(SubscriptionOptions.of(second).withConsumerName("billing")));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> log.configure(StreamSettings.defaults().withPartitions(6)))
                .withMessageContainingAll("partitions=6", "brokers");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> open("partitions=2"))
                .withMessageContaining("partitions=2");
    }

    @Test
    void anUnknownOptionIsRefusedWithTheKnownOnes() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> settings("max-length=5"))
                .withMessageContainingAll("'max-length'", "max-messages");
    }

    @Test
    void statementsMergeOverTheDefaultsAndAreRecordedAndLoggedOnce() {
        StreamLog log = open("max-age=1D&max-messages=5").stream("activity");
        log.configure(settings("max-age=6m"), "first");
        log.configure(settings("max-bytes=10GB&max-age=360s&max-messages=unlimited"), "second");
        log.configure(settings(""), "third");
        append(log, 20);
        append(log, 20);
        assertThat(log.firstOffset()).isZero();
        assertThat(restart("").admin().describe("activity").settings())
                .isEqualTo(Streams.storeDefaults("max-age=6m&max-bytes=10GB&max-messages=unlimited"));
        assertThat(logs.lines())
                .filteredOn(line -> line.contains("keeps"))
                .singleElement()
                .asString()
                .contains("keeps 6 minutes, 10.0 GB", directory.toString());
    }

    @Test
    void twoValuesForOneOptionAreRefusedWithBothOriginsUntilTheFirstIsClosed() {
        StreamLog log = open("").stream("activity");
        StreamLog.Statement first = log.configure(settings("max-messages=100"), "route-a");
        append(log, 50);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> log.configure(settings("max-messages=10"), "route-b"))
                .withMessageContainingAll("max-messages", "100 by route-a", "10 by route-b");
        assertThat(log.firstOffset()).isZero();
        first.close();
        log.configure(settings("max-messages=10"), "route-b");
        assertThat(log.firstOffset()).isEqualTo(40);
    }

    @Test
    void aValueOutlivesItsStatement() {
        StreamLog log = open("max-messages=10").stream("outbox");
        log.configure(settings("on-limit=reject"), "route").close();
        assertThatThrownBy(() -> append(log, 11)).isInstanceOf(StreamFullException.class);
    }

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "symbolic links need a privilege there")
    void twoStoresShareOneWriterAndMergeTheirStatements() throws IOException {
        Path data = Files.createDirectory(directory.resolve("data"));
        StreamStore first = open(builder("", data));
        StreamLog one = first.stream("activity");
        StreamLog other =
                open(builder("", Files.createSymbolicLink(directory.resolve("link"), data))).stream("activity");
        one.configure(settings("segment-messages=10"), "one");
        other.configure(settings("max-messages=20"), "other");
        append(one, 15);
        append(other, 15);
        assertThat(bodies(one, Position.first())).isEqualTo(bodiesOf(10, 30));
        first.close();
        append(other, 1);
        assertThat(other.nextOffset()).isEqualTo(31);
    }

    @Test
    void aSecondStoreThatContradictsTheFirstIsRefusedAndDeletesNothing() {
        StreamLog one = open("").stream("activity");
        StreamLog other = open("").stream("activity");
        one.configure(settings("max-messages=100"), "context-a");
        other.configure(settings("max-messages=10"), "context-b");
        append(one, 50);
        assertThatIllegalArgumentException()
                .isThrownBy(other::writer)
                .withMessageContainingAll("context-a", "context-b");
        append(one, 10);
        assertThat(one.firstOffset()).isZero();
    }

    @Test
    void aLimitRaisedThroughOneStoreReplacesWhatAnotherStatedBefore() {
        StreamStore store = open("segment-messages=10");
        StreamLog one = store.stream("activity");
        StreamLog other = open("").stream("activity");
        one.writer().close();
        other.writer().close();
        other.configure(settings("max-messages=10"), "before").close();
        StreamLog.Statement raised = one.configure(settings("max-messages=100"), "after");
        append(one, 50);
        raised.close();
        store.applyRetention();
        assertThat(one.firstOffset()).isZero();
    }

    @Test
    void aClosedStatementOfAStoreThatJoinsLaterYieldsToAnOpenOne() {
        StreamLog one = open("").stream("activity");
        one.configure(settings("max-messages=100"), "open");
        append(one, 50);
        StreamLog other = open("").stream("activity");
        other.configure(settings("max-messages=10"), "closed").close();
        append(other, 1);
        assertThat(one.firstOffset()).isZero();
    }

    @Test
    void limitsThatAddUpToMoreThanTheDiskAreWarnedOf() {
        append(open("max-bytes=1000000TB").stream("activity"), 1);
        assertThat(logs.warnings()).contains("max-bytes", "It will fill");
    }

    @Test
    void eachOptionOfWritingAndRewritingHasATypedSetterAndTwoSpellings() {
        StreamSettings typed = StreamSettings.defaults()
                .withIo(Io.FILE)
                .withDedupWindow(Duration.ofHours(1))
                .withCompress(true)
                .withCompact(true)
                .withTombstoneAge(Duration.ofDays(7))
                .withPartitions(3);
        String others = "&io=file&compress=true&compact=true&partitions=3";

        assertThat(typed)
                .isEqualTo(settings("dedup-window=1h&tombstone-age=7D" + others))
                .isEqualTo(settings("dedupWindow=1h&tombstoneAge=7D" + others));
        assertThat(StreamSettings.defaults().io()).isEqualTo(Io.AUTO);
        assertThat(StreamSettings.defaults().partitions()).isOne();
    }

    @Test
    void typedSettersStateWhatTheirTextDoes() {
        assertThat(StreamSettings.defaults()
                        .withMaxBytes(1 << 20)
                        .withMaxMessages(10)
                        .withMaxAge(Duration.ofDays(1))
                        .withOnLimit(OnFull.BLOCK)
                        .withDeleteConsumed(true)
                        .withSync(Sync.ALWAYS))
                .isEqualTo(settings(
                        "max-bytes=1MiB&max-messages=10&max-age=1D&on-limit=block&delete-consumed=true&sync=always"));
    }
}
