package io.streamlog.suite;

import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.Delivery;
import io.streamlog.Message;
import io.streamlog.OnError;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.StreamLog;
import io.streamlog.StreamStore;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RebalanceTest extends ClusterFixture {
    private static final SubscriptionOptions WIDE = BILLING.withMaxInFlight(100).withOrderedByKey(true);

    @Test
    void aRevokedPartitionHandsOutNothingMoreAndGoesWithItsLastAck() throws InterruptedException {
        StreamLog log = orders();
        send(log, 24);
        Subscription first = log.subscribe(WIDE);
        List<Delivery> inFlight = takeReady(first);
        Subscription second = orders().subscribe(WIDE);
        Delivery last = inFlight.remove(partitionsOf(inFlight).lastIndexOf(0));

        inFlight.forEach(Delivery::ack);
        runTimersForASecond();
        assertThat(partitionsOf(takeReady(first))).hasSize(8).containsOnly(1, 2);
        assertThat(takeReady(second)).isEmpty();
        assertThat(second.state()).isEqualTo(Subscription.State.STANDBY);
        last.ack();

        assertThat(cluster.committedOffset("orders", "billing", 0)).isEqualTo(4);
        assertThat(first.positions()).containsOnlyKeys(1, 2);
        assertThat(takeReady(second))
                .extracting(PartitionFixture::bodyOf)
                .isEqualTo(sentTo(0).subList(4, 8));
        assertThat(List.of(first.status().lag(), second.status().lag())).containsExactly(8L, 4L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"paused", "retrying", "failed"})
    void aHolderThatIsNotPolledStillGivesUpAPartition(String state) throws InterruptedException {
        StreamLog log = orders();
        send(log, 12);
        Subscription first = log.subscribe(
                WIDE.withRetryDelay(FOREVER).withOnError(state.equals("failed") ? OnError.STOP : OnError.RETRY));
        for (Delivery delivery : takeReady(first)) {
            if (state.equals("paused")) {
                first.pause();
                delivery.release();
            } else {
                delivery.nack(down);
            }
        }

        Subscription second = orders().subscribe(WIDE);

        assertThat(acknowledge(4, second)).isEqualTo(sentTo(0));
    }

    @Test
    void aLostPartitionCommitsNothingAndIgnoresLateSettlementsWhileTheOthersGoOn() throws InterruptedException {
        StreamStore store = openAsynchronous("partitions=3");
        StreamLog log = store.stream("orders");
        send(log, 12);
        Subscription subscription =
                log.subscribe(WIDE.withMaxInFlight(12).withDeadLetter("dead").withMaxAttempts(1));
        List<Delivery> inFlight = takeReady(subscription);

        cluster.expire("orders", "billing", 1);
        inFlight.get(partitionsOf(inFlight).indexOf(1)).nack(down);
        inFlight.forEach(Delivery::ack);

        assertThat(acknowledge(4, subscription)).isEqualTo(sentTo(1));
        assertThat(takeReady(subscription)).isEmpty();
        assertThat(store.stream("dead").nextOffset()).isZero();
        assertThat(subscription.status())
                .isEqualTo(new Subscription.Status(Subscription.State.ACTIVE, -1, 0, 0, 0, 0, null));
    }

    @Test
    void aDeliveryThatOutlastsAHandoverIsNoAttempt() throws InterruptedException {
        StreamLog log = orders();
        send(log, 12);
        SubscriptionOptions queue = WIDE.withDeadLetter("dead");
        hold(12, log.subscribe(queue));
        Subscription second = orders().subscribe(queue);
        runTimersForASecond();

        cluster.expire("orders", "billing", 0);

        assertThat(takeReady(second)).isNotEmpty().extracting(Delivery::attempt).containsOnly(1);
    }

    @Test
    void aKeyThatALostPartitionHeldIsFreedForItsLaterRetry() throws InterruptedException {
        StreamLog log = orders();
        send(log, 1);
        Subscription subscription =
                log.subscribe(WIDE.withDeadLetter("dead").withRetryLater(List.of(Duration.ofMinutes(1))));
        hold(1, subscription).get(0).nack(down);
        log.writer().append(Message.of(1).withKey(keyOf(0)));
        hold(1, subscription);
        clock.advance(Duration.ofMinutes(1));
        assertThat(takeReady(subscription)).isEmpty();

        cluster.expire("orders", "billing", sent.get(0).partition());

        assertThat(acknowledge(2, subscription)).containsExactly(0, 1);
    }

    @Test
    void thePartitionsTakeTurns() throws InterruptedException {
        StreamLog log = orders();
        send(log, 120);
        Subscription subscription = log.subscribe(BILLING);

        List<Integer> bodies = acknowledge(30, subscription);

        for (int partition = 0; partition < PARTITIONS; partition++) {
            assertThat(bodies).filteredOn(sentTo(partition)::contains).hasSizeBetween(9, 11);
        }
    }

    @Test
    void batchesThatFillInSeveralPartitionsShareTheBoundInBytes() throws InterruptedException {
        StreamLog log = orders();
        for (int i = 0; i < 6; i++) {
            log.writer().append(Message.of(new byte[100_000]).withKey(keyOf(i)));
        }

        Subscription subscription = log.subscribe(
                BILLING.withBatchSize(10).withBatchTimeout(FOREVER).withMaxInFlightBytes(250_000));

        assertThat(takeReady(subscription))
                .singleElement()
                .satisfies(batch -> assertThat(batch.messages()).hasSize(1));
    }

    @Test
    void holdersOfOnePartitionEachStartAtAnOffsetOfTheirOwn() {
        StreamLog log = orders();
        send(log, 12);
        log.registerConsumer("billing", 2, Position.offset(3));
        SubscriptionOptions fromOne =
                SubscriptionOptions.of(ReadOptions.from(Position.offset(1)).withPartition(1));
        Subscription one = log.subscribe(fromOne.withConsumerName("billing"));
        Subscription two =
                log.subscribe(SubscriptionOptions.of(ALL.withPartition(2)).withConsumerName("billing"));

        assertThat(acknowledge(3, one)).isEqualTo(sentTo(1).subList(1, 4));
        assertThat(acknowledge(1, two)).isEqualTo(sentTo(2).subList(3, 4));
        assertThat(one.status().position()).isEqualTo(4);
        assertThat(one.isCaughtUp()).isTrue();
    }

    @Test
    void aHolderThatHasCompletedItsShareLeavesSoThatNoPartitionIsAssignedToIt() throws InterruptedException {
        StreamLog log = orders();
        send(log, 12);
        SubscriptionOptions range =
                SubscriptionOptions.of(ALL.withUntil(Position.end())).withConsumerName("billing");
        Subscription first = log.subscribe(range);
        Subscription dies = orders().subscribe(range);
        List<Integer> bodies = new ArrayList<>();
        pollUntil(() -> first.state() == Subscription.State.COMPLETED, acknowledgeInto(bodies), first);
        assertThat(bodies).hasSize(8);

        dies.close();
        Subscription third = orders().subscribe(range);
        pollUntil(() -> third.state() == Subscription.State.COMPLETED, acknowledgeInto(bodies), third);

        assertEachOnceInKeyOrder(bodies, 0, 12);
    }
}
