package io.streamlog;

import static io.streamlog.Streams.offsets;
import static io.streamlog.Streams.read;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Readers and consumers among the holes of a compacted stream. */
class CompactedReadingTest extends CompactionFixture {
    private static final SubscriptionOptions NAMED =
            SubscriptionOptions.of(ALL).withConsumerName("c").withRetryDelay(Duration.ofMillis(1));

    private final Exception down = new IOException("down");

    @Test
    void lagCountsMessagesWithAndWithoutTheWriter() throws InterruptedException {
        start("segment-messages=3");
        send("a=1", "b=1", "c=1", "a=2", "d=1", "a=3", "e=1", "a=4");
        compact();
        send("f=1", "f=2");
        Subscription subscription = log.subscribe(NAMED);

        for (long unread = 7; unread > 3; unread--) {
            assertThat(subscription.status().lag()).isEqualTo(unread);
            assertThat(describedLag()).isEqualTo(unread);
            take(subscription).ack();
        }

        store = restart("");
        assertThat(describedLag()).isEqualTo(3);
        assertThat(store.stream("state").subscribe(NAMED).status().lag()).isEqualTo(3);
    }

    @Test
    void aConsumerBeforeNothingButHolesIsCaughtUp() {
        start("");
        send("a=1", "b=1", "b");
        clock.advance(TOMBSTONE_AGE);
        compact();
        store.admin().seek("state", "c", Position.offset(1));

        Subscription subscription = log.subscribe(NAMED);

        assertThat(subscription.status().lag()).isZero();
        assertThat(subscription.isCaughtUp()).isTrue();
        assertThat(describedLag()).isZero();
    }

    @Test
    void aRangeMayStartAndEndInHoles() throws InterruptedException {
        start("segment-messages=2");
        send("x=1", "x=2", "a=1", "x=3", "x=4", "x=5", "b=1", "x=6", "x");
        clock.advance(TOMBSTONE_AGE);
        compact();

        for (long from = 0; from <= 9; from++) {
            for (long until = from; until <= 9; until++) {
                ReadOptions range = ReadOptions.from(Position.offset(from))
                        .withUntil(Position.offset(until))
                        .withOnGap(OnLoss.STOP);
                List<Long> expected = Streams.range(from, until).stream()
                        .filter(offset -> offset == 2 || offset == 6)
                        .toList();
                assertThat(offsets(read(log, range))).isEqualTo(expected);
                try (Subscription subscription = log.subscribe(SubscriptionOptions.of(range))) {
                    assertThat(drain(subscription)).isEqualTo(expected);
                    assertThat(subscription.state()).isEqualTo(Subscription.State.COMPLETED);
                }
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFailedMessageThatWasReplacedIsNeitherRetriedNorPutAside(boolean putsAside) throws InterruptedException {
        start("");
        send("a=bad", "b=1", "a=good");
        Subscription subscription =
                log.subscribe(putsAside ? NAMED.withDeadLetter("dead").withMaxAttempts(1) : NAMED);
        Delivery failing = take(subscription);
        compact();

        failing.nack(down);

        Delivery next = subscription.poll(FOREVER);
        assertThat(next.message().offset()).isEqualTo(1);
        assertThat(next.message().skipped()).isZero();
        next.ack();
        assertThat(drain(subscription)).containsExactly(2L);
        assertThat(subscription.status())
                .isEqualTo(new Subscription.Status(Subscription.State.ACTIVE, 3, 0, 0, 0, 0, null));
        assertThat(store.stream("dead").nextOffset()).isZero();
        assertThat(logs.ownWarnings()).contains("gives up on offset 0: compaction has replaced");
    }

    @Test
    void nothingOvertakesTheRestOfAFailedBatchWhoseFirstHalfIsGone() throws InterruptedException {
        start("");
        send("a=1", "b=1", "c=1", "d=1", "a=2", "b=2", "e=1", "f=1");
        Subscription subscription =
                log.subscribe(NAMED.withDeadLetter("dead").withBatchSize(4).withBatchTimeout(FOREVER));
        Delivery batch = take(subscription);
        compact();

        batch.nack(down);

        List<Delivery> rest = takeAll(subscription);
        assertThat(offsetsOf(rest)).containsExactly(2L, 3L);
        rest.get(0).ack();
        assertThat(drain(subscription)).containsExactly(4L, 5L, 6L, 7L);
    }

    @Test
    void aDeliveryThatIsReplacedWhileItAwaitsItsAckIsNoGap() throws InterruptedException {
        start("segment-messages=1");
        send("a=1", "a=2", "a=3");
        Subscription subscription = log.subscribe(NAMED);
        Delivery replaced = take(subscription);
        compact();

        runTimersForASecond();
        replaced.ack();

        assertThat(drain(subscription)).containsExactly(2L);
        assertThat(subscription.status().skipped()).isZero();
    }

    /** Each bit of the number says whether one of the batch's messages is replaced. */
    @ParameterizedTest
    @ValueSource(ints = {0b000111, 0b111000, 0b001100, 0b101101, 0b010010, 0b111111})
    void aFailedBatchIsNarrowedDownAmongWhatIsLeftOfIt(int replaced) throws InterruptedException {
        start("");
        send("k0=bad", "k1=bad", "k2=bad", "k3=bad", "k4=bad", "k5=bad");
        Subscription subscription = log.subscribe(NAMED.withDeadLetter("dead")
                .withMaxAttempts(1)
                .withBatchSize(6)
                .withMaxInFlight(6)
                .withBatchTimeout(Duration.ofMillis(1)));
        Delivery batch = subscription.poll(FOREVER);
        for (int i = 0; i < 6; i++) {
            if ((replaced >> i & 1) == 1) {
                send("k" + i + "=good");
            }
        }
        compact();

        int good = 0;
        for (; !subscription.isCaughtUp(); batch = subscription.poll(Duration.ofMillis(10))) {
            if (batch == null) {
                continue;
            }
            if (batch.message().body().equals("bad")) {
                batch.nack(down);
            } else {
                good += batch.messages().size();
                batch.ack();
            }
        }

        assertThat(good).isEqualTo(Integer.bitCount(replaced));
        assertThat(read(store.stream("dead"), ALL))
                .extracting(letter -> (Long) letter.headers().get(DeadLetterHeaders.FAILED_OFFSET))
                .isEqualTo(Streams.range(0, 6).stream()
                        .filter(offset -> (replaced >> offset.intValue() & 1) == 0)
                        .toList());
        assertThat(subscription.status().position()).isEqualTo(log.nextOffset());
        assertThat(subscription.status().inFlight()).isZero();
    }

    @Test
    void aCrashIsNotBlamedOnTheMessageAfterASuspectThatIsGone(@TempDir Path killed) throws InterruptedException {
        start("");
        send("a=poison", "b=1", "a=good");
        SubscriptionOptions options = NAMED.withDeadLetter("dead").withMaxAttempts(1);
        take(log.subscribe(options));
        compact();
        Streams.snapshot(directory.resolve("state"), killed);
        closeStores();

        StreamStore restarted = open(builder("compact=true", killed));
        Subscription subscription = restarted.stream("state").subscribe(options);

        Delivery next = take(subscription);
        assertThat(next.message().offset()).isEqualTo(1);
        assertThat(next.attempt()).isEqualTo(1);
        next.ack();
        assertThat(drain(subscription)).containsExactly(2L);
        assertThat(restarted.stream("dead").nextOffset()).isZero();
    }

    @Test
    void deleteConsumedDeletesACompactedSegmentThatEndsInHoles() throws InterruptedException {
        start("delete-consumed=true&segment-messages=2");
        Subscription subscription = log.subscribe(NAMED);
        send("a=1", "b=1", "c=1", "c=2", "d=1", "e=1");
        compact();
        assertThat(drain(subscription)).containsExactly(0L, 1L, 3L, 4L, 5L);

        runTimersForASecond();

        assertThat(store.admin().describe("state").segments()).isEmpty();
    }

    @Test
    void aReaderThatMissesADeletionIsToldOnce() {
        StreamReader reader = readerThatMissesADeletion(OnLoss.SKIP);

        StoredMessage after = reader.next();
        assertThat(after.key()).isEqualTo("c");
        assertThat(after.skipped()).isEqualTo(1);
        send("d=1");
        compact();
        assertThat(reader.next().skipped()).isZero();
        assertThat(logs.ownWarnings()).containsOnlyOnce("has missed one or more deletions");
    }

    @Test
    void underOnGapStopItGoesNoFurther() {
        StreamReader reader = readerThatMissesADeletion(OnLoss.STOP);

        for (int attempt = 0; attempt < 2; attempt++) {
            assertThatThrownBy(reader::next).isInstanceOf(GapException.class).hasMessageContaining("tombstone-age");
        }
    }

    @Test
    void itIsToldAlsoIfNothingFollowsTheDeletion() {
        start("segment-messages=1");
        send("a=1");
        StreamReader reader = log.read(ALL);
        reader.next();
        send("a");
        clock.advance(TOMBSTONE_AGE);
        compact();

        assertThatThrownBy(reader::next).isInstanceOf(GapException.class);
    }

    @Test
    void anUnnamedSubscriptionIsToldIfTheDeletionThatItRetriesIsGone() throws InterruptedException {
        start("");
        send("a=1", "a");
        Subscription subscription = log.subscribe(SubscriptionOptions.of(ALL));
        take(subscription).ack();
        Delivery deletion = take(subscription);
        clock.advance(TOMBSTONE_AGE);
        compact();

        deletion.release();

        assertThatThrownBy(() -> drain(subscription)).isInstanceOf(GapException.class);
    }

    @Test
    void aReaderThatCannotHaveSeenTheOlderValueOrHasSeenTheDeletionIsNotTold() {
        start("segment-messages=1");
        send("a=1", "b=1", "a", "c=1");
        StreamReader passed = log.read(ALL);
        StreamReader notStarted = log.read(ALL);
        for (int i = 0; i < 3; i++) {
            passed.next();
        }
        compact();
        StreamReader late = log.read(ALL);
        late.next();
        clock.advance(TOMBSTONE_AGE);

        compact();

        assertThat(passed.next().key()).isEqualTo("c");
        assertThat(late.next().key()).isEqualTo("c");
        assertThat(notStarted.next().key()).isEqualTo("b");
        assertThat(notStarted.next().key()).isEqualTo("c");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRetryIsNotToldOfADeletionThatWentBeforeTheConsumerBegan(boolean named) throws InterruptedException {
        start("");
        send("a=1", "x=1", "x", "b=1");
        clock.advance(TOMBSTONE_AGE);
        compact();
        send("c=1");
        Subscription subscription = log.subscribe(
                (named ? NAMED : SubscriptionOptions.of(ALL)).withBatchSize(3).withMaxInFlight(3));

        subscription.poll(FOREVER).release();

        assertThat(offsets(take(subscription).messages())).containsExactly(0L, 3L, 4L);
        assertThat(subscription.status().skipped()).isZero();
    }

    @Test
    void aReplayOfACopyIsNotToldOfEarlierDeletions(@TempDir Path elsewhere) {
        start("segment-messages=2");
        send("x=1", "y=1", "z=1", "a", "b=1", "c=1");
        clock.advance(TOMBSTONE_AGE);
        compact();

        store.admin().copy("state", elsewhere, Position.offset(1), Position.end(), Progress.NONE);

        assertThat(offsets(read(open(builder("", elsewhere)).stream("state"), ALL)))
                .containsExactly(1L, 2L, 4L, 5L);
    }

    @Test
    void aReaderOfACopyIsToldOfADeletionThatItMissesThere(@TempDir Path elsewhere) {
        start("segment-messages=1");
        send("a=1", "x=1", "x");
        clock.advance(TOMBSTONE_AGE);
        compact();
        send("a");
        store.admin().copy("state", elsewhere, Position.first(), Position.end(), Progress.NONE);
        StreamStore copy = open(builder("", elsewhere));
        StreamReader reader = copy.stream("state").read(ALL);
        assertThat(reader.next().body()).isEqualTo("1");
        clock.advance(TOMBSTONE_AGE);

        copy.admin().compact("state", Progress.NONE);

        assertThatThrownBy(reader::next).isInstanceOf(GapException.class).hasMessageContaining("tombstone-age");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRangeIsNotToldOfADeletionInASegmentAfterItsEnd(boolean endsAtATime) {
        Instant end = writeAHoleAndThenADeletion();
        StreamReader reader = log.read(ALL.withUntil(endsAtATime ? Position.timestamp(end) : Position.offset(3)));
        assertThat(reader.next().offset()).isZero();
        assertThat(reader.next().offset()).isEqualTo(1);

        compact();

        assertThat(reader.next()).isNull();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRangeIsToldOfADeletionAtItsLastOffset(boolean endsAtATime) {
        Instant end = writeAHoleAndThenADeletion().plusMillis(1);
        StreamReader reader = log.read(ALL.withUntil(endsAtATime ? Position.timestamp(end) : Position.offset(4)));
        reader.next();
        reader.next();

        compact();

        assertThatThrownBy(reader::next).isInstanceOf(GapException.class);
    }

    @Test
    void aCopyOfARangeDoesNotFailForADeletionInASegmentAfterItsEnd(@TempDir Path elsewhere) {
        writeAHoleAndThenADeletion();
        AtomicBoolean compacted = new AtomicBoolean();

        store.admin().copy("state", elsewhere, Position.first(), Position.offset(3), (bytes, total) -> {
            if (bytes > 0 && !compacted.getAndSet(true)) {
                compact();
            }
        });

        assertThat(offsets(read(open(builder("", elsewhere)).stream("state"), ALL)))
                .containsExactly(0L, 1L);
    }

    /**
     * Writes two segments that are too full to merge. Compaction will empty offset 2, the last of the first, and remove the
     * tombstone at 3, whose time this returns.
     */
    private Instant writeAHoleAndThenADeletion() {
        start("segment-messages=3");
        // More than a reader buffers, and than a copy takes between two reports.
        String large = "1".repeat(300_000);
        send("a=" + large, "b=1", "c=" + large);
        clock.advance(Duration.ofSeconds(1));
        Instant time = clock.instant();
        send("z", "c=2", "d=1");
        clock.advance(TOMBSTONE_AGE);
        return time;
    }

    /** It has read {@code a=1}. Next come the holes of two deletions, and {@code c}. */
    private StreamReader readerThatMissesADeletion(OnLoss onGap) {
        start("segment-messages=1");
        send("a=1");
        StreamReader reader = log.read(ALL.withOnGap(onGap));
        reader.next();
        send("z=1", "z=2", "a", "z", "c=1");
        clock.advance(TOMBSTONE_AGE);
        compact();
        return reader;
    }

    private long describedLag() {
        return store.admin().describe("state").consumers().get(0).lag();
    }
}
