package io.streamlog.internal.disk.compaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.Message;
import io.streamlog.StoredMessage;
import io.streamlog.internal.disk.segment.SegmentMetadata;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CompactorTest {
    @TempDir
    private Path folder;

    private final Compactor compactor = new Compactor();

    @Test
    void theMapIsTheSameBetweenAnyTwoSwitchesWithASmallKeyMapAndDamage() throws IOException {
        for (int seed = 0; seed < 40; seed++) {
            runHistory(seed);
        }
    }

    private void runHistory(int seed) throws IOException {
        Random random = new Random(seed * 7919L);
        MemoryRewrites stream = new MemoryRewrites(folder, "tombstone-age=1s&segment-messages=8");
        Map<String, Object> expected = new HashMap<>();
        Runnable check = () -> assertThat(replay(stream)).as("seed %s", seed).isEqualTo(expected);
        stream.beforeRewrite = () -> {
            check.run();
            if (random.nextInt(12) == 0) {
                throw new IOException("abandoned");
            }
        };
        for (int step = 0; step < 80; step++) {
            int choice = step == 0 ? 0 : random.nextInt(20);
            if (choice < 8) {
                List<Message> messages = new ArrayList<>();
                for (int i = random.nextInt(8); i >= 0; i--) {
                    String value = random.nextInt(3) == 0 ? null : step + "." + i;
                    messages.add(Message.of("k" + random.nextInt(25), Map.of(), value));
                    expected.compute(messages.get(messages.size() - 1).key(), (key, old) -> value);
                }
                stream.seal(messages);
                stream.now += random.nextInt(1000);
            } else if (choice == 8) {
                stream.damage(random.nextInt(stream.segments().size()));
            } else if (choice < 11) {
                stream.repair();
            } else {
                try {
                    new Compactor(1 + random.nextInt(30), new AtomicInteger()).pass(stream, false);
                } catch (IOException e) {
                    assertThat(e).hasMessage("abandoned");
                }
            }
            check.run();
        }

        stream.repair();
        stream.beforeRewrite = check::run;
        stream.now += 1000;
        exhaust(new Compactor(3, new AtomicInteger()), stream);
        check.run();
        assertThat(stream.messages()).as("seed %s", seed).hasSameSizeAs(expected.keySet());
        assertThat(compactor.dueMillis(stream)).isEqualTo(Long.MAX_VALUE);
    }

    /** A map of five keys has flags for only some of these offsets, and one of three fills within a group. */
    @ParameterizedTest
    @ValueSource(ints = {3, 5, 1000})
    void aLongSegmentOfFewKeysKeepsTheNewestOfEachAndThoseWithoutOne(int maxKeys) throws IOException {
        MemoryRewrites stream = new MemoryRewrites(folder, "tombstone-age=1s");
        stream.seal(IntStream.range(0, 300)
                .mapToObj(
                        n -> n % 100 == 7 ? Message.of(null) : Message.of("k" + (n < 150 ? n % 2 : n % 4), Map.of(), n))
                .toList());
        stream.now += 1000;

        exhaust(new Compactor(maxKeys, new AtomicInteger()), stream);

        assertThat(stream.messages())
                .extracting(StoredMessage::offset)
                .containsExactly(7L, 107L, 207L, 296L, 297L, 298L, 299L);
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 400})
    void theWorkIsLinearEvenIfEveryKeyIsNew(int segments) throws IOException {
        MemoryRewrites stream = new MemoryRewrites(folder, "segment-messages=1");
        stream.seal(distinct(0, 1, 1 << 20));
        exhaust(compactor, stream);
        stream.messagesRead = 0;

        for (int i = 1; i <= segments; i++) {
            stream.seal(distinct(i, 1, 50_000));
            if (compactor.dueMillis(stream) <= stream.now) {
                compactor.pass(stream, false);
            }
        }

        assertThat(stream.messagesRead).isBetween((long) segments, 3L * segments);
    }

    @Test
    void theWorkIsLinearAlsoWhileTheLiveKeysFillTheirLimit() throws IOException {
        MemoryRewrites stream = new MemoryRewrites(folder, "max-messages=200&segment-messages=1");
        for (int i = 0; i < 200; i++) {
            stream.seal(distinct(i, 1, 10_000));
        }
        compactor.pass(stream, false);
        stream.messagesRead = 0;

        for (int i = 200; i < 300; i++) {
            stream.seal(distinct(i, 1, 10_000));
            stream.deleteOldest();
            if (compactor.dueMillis(stream) <= stream.now) {
                compactor.pass(stream, false);
            }
        }

        assertThat(stream.messagesRead).isBetween(100L, 25 * 100L);
    }

    @Test
    void aFullStreamThatRefusesSendsIsDueHoweverLittleIsDirty() throws IOException {
        MemoryRewrites stream = new MemoryRewrites(folder, "max-messages=201&on-limit=block");
        stream.seal(distinct(0, 200, 10_000));
        compactor.pass(stream, false);

        stream.seal(distinct(0, 1, 10_000));

        assertThat(compactor.dueMillis(stream)).isEqualTo(stream.now);
    }

    @Test
    void aStreamOfUnderAMebibyteIsNotRewrittenAtEveryRoll() throws IOException {
        MemoryRewrites stream = new MemoryRewrites(folder, "");
        stream.seal(distinct(0, 9, 105_000));
        compactor.pass(stream, false);

        stream.seal(distinct(0, 1, 10));

        assertThat(compactor.dueMillis(stream)).isEqualTo(stream.now + 9000);
    }

    @Test
    void aSmallDirtyPartWaitsTenSecondsForEachCleanMebibyte() throws IOException {
        MemoryRewrites stream = new MemoryRewrites(folder, "");
        stream.seal(distinct(0, 3, 1 << 20));
        assertThat(compactor.dueMillis(stream)).isEqualTo(stream.now);
        compactor.pass(stream, false);

        stream.seal(distinct(0, 1, 10));
        long due = stream.now + 30_000;
        stream.now += 5000;
        stream.seal(distinct(1, 1, 10));

        assertThat(compactor.dueMillis(stream)).isEqualTo(due);
        assertThat(new Compactor().dueMillis(stream)).as("after a restart").isEqualTo(due);
    }

    @Test
    void aTimestampFromAWrongClockDoesNotPostponeIt() throws IOException {
        MemoryRewrites stream = new MemoryRewrites(folder, "");
        stream.now += 1_000_000_000;
        stream.seal(distinct(0, 1, 1 << 20));
        compactor.pass(stream, false);
        stream.seal(distinct(0, 1, 10));

        stream.now -= 1_000_000_000;

        assertThat(compactor.dueMillis(stream)).isLessThanOrEqualTo(stream.now);
    }

    @ParameterizedTest
    @ValueSource(strings = {"max-messages=22", "max-bytes=2450000"})
    void itIsDueAtOnceWhenHalfTheRoomUnderALimitIsTaken(String limit) throws IOException {
        MemoryRewrites stream = new MemoryRewrites(folder, limit);
        stream.seal(distinct(0, 18, 110_000));
        compactor.pass(stream, false);

        stream.seal(distinct(0, 1, 110_000));
        assertThat(compactor.dueMillis(stream)).isGreaterThan(stream.now);

        stream.seal(distinct(0, 1, 110_000));
        assertThat(compactor.dueMillis(stream)).isEqualTo(stream.now);
    }

    @Test
    void aTombstoneGoesOnlyInALaterPassAndMakesNoneDueWhileAConsumerHoldsIt() throws IOException {
        MemoryRewrites stream = new MemoryRewrites(folder, "tombstone-age=1s");
        stream.seal(List.of(Message.of("a", Map.of(), 1), Message.of("a", Map.of(), null)));
        stream.now += 1000;
        compactor.pass(stream, false);
        assertThat(stream.messages()).extracting(StoredMessage::offset).containsExactly(1L);

        stream.leastPosition = 1;
        assertThat(compactor.dueMillis(stream)).isGreaterThan(stream.now);
        assertThat(compactor.pass(stream, true)).isFalse();

        stream.leastPosition = 2;
        assertThat(compactor.dueMillis(stream)).isLessThanOrEqualTo(stream.now);
        compactor.pass(stream, false);
        assertThat(stream.messages()).isEmpty();
    }

    @Test
    void tombstonesGoAlthoughEveryPassMergesNewMessagesIn() throws IOException {
        MemoryRewrites stream = new MemoryRewrites(folder, "tombstone-age=1s");
        for (int i = 0; i < 10; i++) {
            stream.seal(List.of(Message.of("k" + i, Map.of(), null)));
            stream.now += 1000;
            compactor.pass(stream, false);
        }

        assertThat(stream.messages()).extracting(StoredMessage::offset).containsExactly(9L);
    }

    @Test
    void aPassEndsAlthoughRetentionKeepsDeleting() throws IOException {
        MemoryRewrites stream = new MemoryRewrites(folder, "segment-messages=4");
        for (int i = 0; i < 8; i++) {
            stream.seal(distinct(2 * i, 2, 10));
        }
        stream.beforeRewrite = () -> {
            if (stream.segments().size() > 5) {
                stream.deleteOldest();
            }
        };

        assertThat(compactor.pass(stream, false)).isFalse();

        assertThat(stream.segments()).isNotEmpty().allMatch(SegmentMetadata::isPacked);
    }

    @Test
    void aMergedSegmentFitsSegmentBytes() throws IOException {
        MemoryRewrites stream = new MemoryRewrites(folder, "segment-bytes=100000");
        for (int i = 0; i < 10; i++) {
            stream.seal(distinct(i, 1, 30_000));
            stream.seal(distinct(100, 1, 60_000));
        }

        compactor.pass(stream, false);

        assertThat(stream.segments()).extracting(SegmentMetadata::messages).containsExactly(3L, 3L, 3L, 2L);
    }

    @Test
    void afterRunningOutOfHeapItMapsFewerKeys() throws IOException {
        MemoryRewrites stream = new MemoryRewrites(folder, "");
        stream.seal(distinct(0, 15_000, 0));
        Compactor limited = new Compactor(20_000, new AtomicInteger());
        stream.beforeRewrite = () -> {
            throw new OutOfMemoryError();
        };
        assertThatThrownBy(() -> limited.pass(stream, false)).isInstanceOf(OutOfMemoryError.class);
        stream.beforeRewrite = () -> {};

        assertThat(limited.pass(stream, false)).isTrue();

        assertThat(stream.segments().get(0).mark().compactedUntil()).isEqualTo(10_000);
    }

    @Test
    void passesAtTheSameTimeShareTheBoundOnKeys() throws IOException {
        MemoryRewrites first = new MemoryRewrites(folder, "");
        MemoryRewrites second = new MemoryRewrites(folder, "");
        first.seal(distinct(0, 8000, 0));
        second.seal(distinct(0, 30_000, 0));
        AtomicInteger reserved = new AtomicInteger();
        Compactor later = new Compactor(20_000, reserved);
        first.beforeRewrite = () -> later.pass(second, false);

        new Compactor(20_000, reserved).pass(first, false);
        assertThat(second.segments().get(0).mark().compactedUntil()).isEqualTo(12_000);

        assertThat(later.pass(second, false)).as("more to do").isFalse();
    }

    private static void exhaust(Compactor compactor, MemoryRewrites stream) throws IOException {
        for (int passes = 0; compactor.pass(stream, true); passes++) {
            assertThat(passes).isLessThan(1000);
        }
    }

    private static List<Message> distinct(int firstKey, int count, int bytes) {
        return IntStream.range(firstKey, firstKey + count)
                .mapToObj(key -> Message.of("k" + key, Map.of(), new byte[bytes]))
                .toList();
    }

    private static Map<String, Object> replay(MemoryRewrites stream) {
        Map<String, Object> map = new HashMap<>();
        stream.messages().forEach(message -> map.compute(message.key(), (key, old) -> message.body()));
        return map;
    }
}
