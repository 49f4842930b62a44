package io.streamlog.suite;

import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.Delivery;
import io.streamlog.Message;
import io.streamlog.StoredMessage;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.parallel.ResourceAccessMode;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.api.parallel.ResourceLockTarget;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** As {@link DeliveryModelCases}, with later retries, dead letters, delays and redrives. Odd seeds also kill. */
@ResourceLock(value = TestEngine.REDRIVE, target = ResourceLockTarget.CHILDREN)
abstract class QueueModelCases extends QueueFixture {
    private final List<Long> timestamps = new ArrayList<>();
    private final List<Delivery> inFlight = new ArrayList<>();
    private final BitSet acknowledged = new BitSet();
    private Random random;
    private SubscriptionOptions options;
    private Subscription subscription;
    private boolean mayRepeat;

    @ParameterizedTest
    @ValueSource(longs = {2, 4})
    @ResourceLock(value = CRASH_ISOLATOR, mode = ResourceAccessMode.READ)
    void everyMessageEndsAcknowledgedOrDeadAndNoneIsRepeated(long seed) throws InterruptedException {
        requires(Capability.QUICK_START);
        run(seed);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 3})
    @ResourceLock(CRASH_ISOLATOR)
    void everyMessageEndsAcknowledgedOrDeadAndOnlyAStopRepeatsOne(long seed) throws InterruptedException {
        requires(Capability.QUICK_START, Capability.KILL);
        run(seed);
    }

    private void run(long seed) throws InterruptedException {
        random = new Random(seed);
        start("");
        subscribe();
        int steps = 500;
        for (int step = 0; step < steps; step++) {
            int choice = random.nextInt(200);
            if (choice < 25) {
                send();
            } else if (choice < 105) {
                poll();
            } else if (choice < 180) {
                settle(random.nextInt(10));
            } else if (choice < 190) {
                clock.advance(MINUTE);
            } else if (choice < 193) {
                dead.redrive(ALL, false);
            } else if (choice < 196) {
                runTimersForASecond();
            } else if (seed % 2 == 1) {
                restart(choice < 198);
            }
        }

        assertThat(deadLetters()).isNotEmpty();
        finish();
        BitSet accounted = (BitSet) acknowledged.clone();
        deadOffsets().forEach(offset -> accounted.set(((Long) offset).intValue()));
        assertThat(accounted.cardinality()).isEqualTo(timestamps.size());

        while (dead.redrive(ALL, false).total() > 0) {
            finish();
        }
        assertThat(acknowledged.cardinality()).isEqualTo(timestamps.size()).isGreaterThan(steps / 10);
        assertThat(subscription.status().position()).isEqualTo(timestamps.size());
        assertThat(subscription.state()).isEqualTo(Subscription.State.ACTIVE);
    }

    private void restart(boolean killed) {
        if (killed) {
            crash();
        } else {
            start("");
        }
        mayRepeat = true;
        // Acks that come after a stop must not count.
        inFlight.forEach(Delivery::ack);
        inFlight.clear();
        subscribe();
    }

    private void subscribe() {
        options = DEAD_LETTER
                .withMaxInFlight(1 + random.nextInt(12))
                .withOrderedByKey(random.nextBoolean())
                .withBatchSize(random.nextBoolean() ? 1 : 2 + random.nextInt(4))
                .withBatchTimeout(Duration.ofMillis(1))
                .withMaxRetryDelay(Duration.ofMillis(1))
                .withMaxAttempts(1 + random.nextInt(2))
                .withDeliveryDelay(random.nextInt(4) == 0 ? MINUTE : Duration.ZERO)
                .withRetryLater(
                        Stream.of(MINUTE, MINUTE).limit(random.nextInt(3)).toList());
        subscription = orders.subscribe(options);
    }

    private void send() {
        for (int i = random.nextInt(3); i >= 0; i--) {
            Message message = Message.of(timestamps.size()).withKey("key " + random.nextInt(4));
            timestamps.add(orders.writer().append(message).timestamp());
        }
    }

    private void poll() throws InterruptedException {
        Delivery delivery = subscription.poll(Duration.ofMillis(inFlight.isEmpty() ? 2 : 0));
        if (delivery == null) {
            return;
        }
        for (StoredMessage message : delivery.messages()) {
            int offset = (int) message.offset();
            assertThat(message.body()).isEqualTo(offset);
            assertThat(message.timestamp()).isEqualTo(timestamps.get(offset));
            assertThat(message.headers()).isEmpty();
            if (!mayRepeat) {
                assertThat(acknowledged.get(offset)).as("%d came again", offset).isFalse();
                assertThat(offsetsOf(inFlight)).doesNotContain(message.offset());
                assertThat(clock.millis() - message.timestamp())
                        .isGreaterThanOrEqualTo(options.deliveryDelay().toMillis());
            }
            if (options.orderedByKey()) {
                assertThat(inFlight.stream().flatMap(other -> other.messages().stream()))
                        .noneMatch(other -> Objects.equals(other.key(), message.key()));
            }
        }
        inFlight.add(delivery);
        assertThat(offsetsOf(inFlight))
                .hasSize(subscription.status().inFlight())
                .hasSizeLessThanOrEqualTo(Math.max(options.maxInFlight(), options.batchSize()));
    }

    private void settle(int choice) {
        if (inFlight.isEmpty()) {
            return;
        }
        Delivery delivery = inFlight.remove(random.nextInt(inFlight.size()));
        if (choice < 3) {
            delivery.ack();
            delivery.messages().forEach(message -> acknowledged.set((int) message.offset()));
        } else if (choice < 4) {
            delivery.release();
        } else {
            delivery.nack(down);
        }
    }

    /** Acknowledges until nothing is left in the source or waiting. */
    private void finish() throws InterruptedException {
        for (int round = 0; subscription.status().lag() > 0 || orders.waiting("shipping") > 0; round++) {
            assertThat(round).as("rounds").isLessThan(5000);
            clock.advance(MINUTE);
            poll();
            settle(0);
        }
        assertThat(subscription.isCaughtUp()).isTrue();
    }
}
