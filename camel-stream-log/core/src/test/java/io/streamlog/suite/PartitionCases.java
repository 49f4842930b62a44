package io.streamlog.suite;

import static io.streamlog.Streams.eventually;
import static io.streamlog.Streams.read;
import static io.streamlog.Streams.settings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.streamlog.DeadLetterHeaders;
import io.streamlog.Delivery;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.RedriveResult;
import io.streamlog.SendResult;
import io.streamlog.StoredMessage;
import io.streamlog.StreamLog;
import io.streamlog.StreamReader;
import io.streamlog.StreamStore;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceAccessMode;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

abstract class PartitionCases extends PartitionFixture {

    @Test
    void aReaderGetsEveryPartitionUpToItsEndOrOnePartitionFromAnOffset() {
        StreamLog log = orders();
        send(log, 36);
        StreamReader reader = log.read(ALL.withUntil(Position.end()));
        List<Long> ends = bodies(0, PARTITIONS).stream().map(log::nextOffset).toList();
        send(log, 12);

        List<Integer> bodies = new ArrayList<>();
        for (StoredMessage message = reader.next(); message != null; message = reader.next()) {
            bodies.add((int) message.body());
            SendResult result = sent.get((int) message.body());
            assertThat(List.of(message.partition(), message.offset()))
                    .isEqualTo(List.of(result.partition(), result.offset()));
        }

        assertEachOnceInKeyOrder(bodies, 0, 36);
        assertThat(reader.isFinished()).isTrue();
        assertThat(reader.positions().values()).containsExactlyElementsOf(ends);
        assertThat(log.partitionCount()).isEqualTo(PARTITIONS);
        assertThat(read(log, ReadOptions.from(Position.offset(1)).withPartition(2)))
                .extracting(StoredMessage::body)
                .isEqualTo(sentTo(2).subList(1, sentTo(2).size()));
        assertThat(read(log, ReadOptions.from(Position.last()).withPartition(1)))
                .extracting(StoredMessage::offset)
                .containsExactly(log.nextOffset(1) - 1);
    }

    @Test
    @ResourceLock(TestEngine.REDRIVE)
    void anOffsetWithoutAPartitionIsRefusedAndStoresNothing() {
        StreamLog log = orders();
        send(log, 12);

        Map.of(
                        ReadOptions.from(Position.offset(2)), "offset=2 counts within one partition",
                        ReadOptions.from(Position.last()), "offset=-1 counts within one partition",
                        ALL.withUntil(Position.offset(2)), "until=2 counts within one partition",
                        ALL.withPartition(3), "no partition 3. Use one from 0 to 2")
                .forEach((options, error) -> assertThat(List.<Runnable>of(
                                () -> log.read(options),
                                () -> log.redrive(options, true),
                                () -> log.subscribe(SubscriptionOptions.of(options)),
                                () -> log.subscribe(
                                        SubscriptionOptions.of(options).withConsumerName("billing"))))
                        .allSatisfy(call -> assertThatIllegalArgumentException()
                                .isThrownBy(call::run)
                                .withMessageContaining(error)));
        assertThatIllegalArgumentException().isThrownBy(() -> log.registerConsumer("billing", Position.offset(2)));
        assertThatIllegalArgumentException().isThrownBy(() -> log.firstOffset(3));
        assertThatIllegalStateException().isThrownBy(log::firstOffset).withMessageContaining("firstOffset(partition)");
        assertThatIllegalStateException().isThrownBy(log::nextOffset).withMessageContaining("3 partitions");
        assertThatIllegalStateException().isThrownBy(log.read(ALL)::position).withMessageContaining("positions()");

        assertEachOnceInKeyOrder(acknowledge(12, log.subscribe(BILLING)), 0, 12);
    }

    @Test
    void whoeverStartsAtTheEndBeforeTheStreamExistsGetsAllOfEveryPartition() throws InterruptedException {
        StreamLog log = orders();
        ReadOptions next = ReadOptions.from(Position.end());
        StreamReader reader = log.read(next);
        Subscription unnamed = log.subscribe(SubscriptionOptions.of(next));

        send(orders(), 24);

        List<Integer> bodies = new ArrayList<>();
        while (bodies.size() < 24) {
            bodies.add((int) reader.next(Duration.ofMinutes(1)).body());
        }
        assertEachOnceInKeyOrder(bodies, 0, 24);
        assertEachOnceInKeyOrder(acknowledge(24, unnamed), 0, 24);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRangeCompletesWhenEveryPartitionIsAtItsEndAndTheLagIsTheSum(boolean named) {
        StreamLog log = orders();
        send(log, 24);
        SubscriptionOptions options = SubscriptionOptions.of(ALL.withUntil(Position.end()));
        Subscription subscription = log.subscribe(named ? options.withConsumerName("billing") : options);
        Delivery first = hold(1, subscription).get(0);
        send(log, 12);

        eventually().until(() -> subscription.status().lag() == 36);
        assertThat(subscription.status().position()).isEqualTo(-1);
        assertThat(subscription.isCaughtUp()).isFalse();
        first.release();
        List<Integer> bodies = new ArrayList<>();
        pollUntil(() -> subscription.state() == Subscription.State.COMPLETED, acknowledgeInto(bodies), subscription);

        assertEachOnceInKeyOrder(bodies, 0, 24);
        assertThat(subscription.positions().values().stream()
                        .mapToLong(Long::longValue)
                        .sum())
                .isEqualTo(24);
    }

    @Test
    void aPartitionIsHandedOverOnlyAfterItsDeliveriesAndNothingRepeats() {
        StreamLog log = orders();
        send(log, 12);
        SubscriptionOptions options = BILLING.withMaxInFlight(100).withOrderedByKey(true);
        Subscription first = log.subscribe(options);
        List<Delivery> inFlight = hold(12, first);
        send(log, 24);

        Subscription second = orders().subscribe(options);
        List<Integer> bodies = new ArrayList<>();
        inFlight.forEach(delivery -> acknowledgeInto(bodies).accept(first, delivery));
        pollUntil(() -> bodies.size() >= 36 && !second.positions().isEmpty(), acknowledgeInto(bodies), first, second);
        awaitShares(first, second);
        send(log, 12);
        pollUntil(() -> bodies.size() >= 48, acknowledgeInto(bodies), first, second);
        eventually().until(() -> first.isCaughtUp() && second.isCaughtUp());
        first.close();
        send(log, 12);
        bodies.addAll(acknowledge(12, second));

        assertEachOnceInKeyOrder(bodies, 0, 60);
    }

    @Test
    @ResourceLock(value = CRASH_ISOLATOR, mode = ResourceAccessMode.READ)
    @ResourceLock(TestEngine.REDRIVE)
    void twoHoldersShareTheLaterRetriesAndADeadLetterStreamWithPartitions() {
        requires(Capability.PARTITIONS);
        SubscriptionOptions options = BILLING.withDeadLetter("dead").withRetryLater(List.of(Duration.ofMinutes(1)));
        StreamStore store = openAsynchronous("partitions=" + PARTITIONS);
        StreamLog log = store.stream("orders");
        StreamLog dead = store.stream("dead");
        dead.configure(settings("partitions=2"));
        dead.writer().close();
        log.writer().close();
        Subscription[] both = {log.subscribe(options), orders().subscribe(options)};
        awaitShares(both);
        send(log, 12);
        List<Integer> attempts = new ArrayList<>();
        BiConsumer<Subscription, Delivery> fail = (subscription, delivery) -> {
            assertThat(delivery.message().partition())
                    .isEqualTo(sent.get(bodyOf(delivery)).partition());
            attempts.add(delivery.attempt());
            delivery.nack(down);
        };

        pollUntil(() -> attempts.size() == 12, fail, both);
        pollUntil(() -> Stream.of(both).allMatch(each -> each.queueStatus().waiting() == 12), fail, both);
        clock.advance(Duration.ofMinutes(1));
        pollUntil(
                () -> both[0].queueStatus().deadLetters()
                                + both[1].queueStatus().deadLetters()
                        == 12,
                fail,
                both);

        assertThat(attempts)
                .isSorted()
                .hasSize(24)
                .filteredOn(attempt -> attempt == 2)
                .hasSize(12);
        List<StoredMessage> letters = read(dead, ALL);
        assertThat(letters).extracting(StoredMessage::partition).containsOnly(0, 1);
        assertThat(letters)
                .hasSize(12)
                .allSatisfy(letter -> assertThat(letter.headers())
                        .containsEntry(
                                DeadLetterHeaders.FAILED_PARTITION,
                                sent.get((int) letter.body()).partition())
                        .containsEntry(
                                DeadLetterHeaders.FAILED_OFFSET,
                                sent.get((int) letter.body()).offset()));
        long inPartition = dead.redrive(ALL.withPartition(1), false).total();
        assertThat(dead.redrive(ALL, false))
                .extracting(RedriveResult::total, RedriveResult::alreadyRedriven)
                .containsExactly(12 - inPartition, inPartition);
        assertEachOnceInKeyOrder(acknowledge(12, both), 0, 12);
        eventually().until(() -> log.waiting("billing") == 0);
    }
}
