package io.streamlog.suite;

import static io.streamlog.Streams.append;
import static io.streamlog.Streams.offsets;
import static io.streamlog.Streams.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.Background;
import io.streamlog.Delivery;
import io.streamlog.Message;
import io.streamlog.OnError;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.StoredMessage;
import io.streamlog.StreamLog;
import io.streamlog.StreamLogException;
import io.streamlog.StreamWriter;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

abstract class SubscriptionCases extends EngineFixture {
    private static final SubscriptionOptions BILLING = SubscriptionOptions.named("billing");
    private static final SubscriptionOptions EAGER = BILLING.withRetryDelay(Duration.ofMillis(1));

    private final Exception failure = new IOException("the text of a secret body");
    private StreamLog log;

    @BeforeEach
    void openStream() {
        log = open("segment-messages=4").stream("orders");
    }

    @Test
    void aRetryHoldsThePositionAndItsDelayDoublesUpToTheLongest() throws InterruptedException {
        append(log, 2);
        Subscription subscription =
                log.subscribe(BILLING.withRetryDelay(Duration.ofMillis(10)).withMaxRetryDelay(Duration.ofMillis(50)));
        Delivery delivery = take(subscription);
        for (int millis : new int[] {10, 20, 40, 50, 50}) {
            long failedAt = System.nanoTime();
            delivery.nack(failure);
            assertThat(subscription.state()).isEqualTo(Subscription.State.RETRYING);
            assertThat(subscription.status().failure()).isSameAs(failure);
            assertThat(engine.committedOffset("orders", "billing")).isZero();
            delivery = subscription.poll(FOREVER);
            assertThat(Duration.ofNanos(System.nanoTime() - failedAt))
                    .isGreaterThanOrEqualTo(Duration.ofMillis(millis));
            assertThat(logs.ownWarnings()).endsWith("tries again in " + millis + " milliseconds.");
            assertThat(delivery.message().offset()).isZero();
        }
        assertThat(delivery.attempt()).isEqualTo(6);
        delivery.ack();
        assertThat(subscription.status())
                .isEqualTo(new Subscription.Status(Subscription.State.ACTIVE, 1, 1, 0, 5, 0, null));
        assertThat(logs.ownLines()).noneMatch(line -> line.contains("secret body"));
    }

    @Test
    void aRetryNeverSeesWhatAFailedAttemptDidToTheBody() throws InterruptedException {
        log.writer().append(Message.of(new byte[] {1}));
        Subscription subscription = log.subscribe(EAGER);
        Delivery first = take(subscription);
        ((byte[]) first.message().body())[0] = 9;
        first.nack(failure);
        assertThat(subscription.poll(FOREVER).message().body()).isEqualTo(new byte[] {1});
    }

    @Test
    void afterTheLastAttemptTheConsumerStopsAndTheMessageComesAgainAtTheNextStart() throws InterruptedException {
        append(log, 2);
        Subscription subscription = log.subscribe(EAGER.withMaxAttempts(3));
        for (int attempt = 0; attempt < 3; attempt++) {
            subscription.poll(FOREVER).nack(failure);
        }
        assertThatThrownBy(() -> subscription.poll(FOREVER))
                .isInstanceOf(StreamLogException.class)
                .hasMessageContainingAll("offset 0", "max-attempts=3")
                .hasCause(failure);
        subscription.close();
        assertThat(subscription.state()).isEqualTo(Subscription.State.FAILED);
        assertThat(drain(log.subscribe(BILLING))).containsExactly(0L, 1L);
    }

    @Test
    void skipFinishesAFailedMessageAndCountsIt() throws InterruptedException {
        append(log, 3);
        Subscription subscription = log.subscribe(BILLING.withOnError(OnError.SKIP));
        take(subscription).nack(failure);
        assertThat(drain(subscription)).containsExactly(1L, 2L);
        assertThat(subscription.status())
                .isEqualTo(new Subscription.Status(Subscription.State.ACTIVE, 3, 0, 0, 0, 1, null));
        assertThat(logs.ownWarnings()).contains("offset 0", "skips it");
    }

    @ParameterizedTest
    @CsvSource({"SKIP, ACTIVE, 1", "STOP, FAILED, 0"})
    void maxAttemptsComeBeforeSkippingOrStopping(OnError onError, Subscription.State state, long position)
            throws InterruptedException {
        append(log, 2);
        Subscription subscription = log.subscribe(EAGER.withOnError(onError).withMaxAttempts(5));

        for (int attempt = 1; attempt <= 5; attempt++) {
            Delivery delivery = subscription.poll(FOREVER);
            assertThat(delivery.message().offset()).isZero();
            assertThat(delivery.attempt()).isEqualTo(attempt);
            delivery.nack(failure);
        }

        assertThat(subscription.state()).isEqualTo(state);
        assertThat(subscription.status().position()).isEqualTo(position);
    }

    @Test
    void theBoundInBytesCountsTheHeapThatSmallMessagesTake() throws InterruptedException {
        Message tiny = Message.of(null, Map.of("a", 1, "b", 2, "c", 3), Collections.nCopies(20, 0));
        log = open("").stream("tiny");
        log.writer().append(Collections.nCopies(500, tiny));
        SubscriptionOptions bounded = BILLING.withMaxInFlightBytes(100_000).withBatchSize(500);

        List<StoredMessage> batch = log.subscribe(bounded).poll(FOREVER).messages();

        assertThat(500 * batch.get(0).size()).isLessThan(100_000);
        assertThat(batch).hasSizeBetween(20, 50);
    }

    @Test
    void stopWakesWaitingThreadsAndStillStoresWhatFinishesBeforeTheFailure() throws InterruptedException {
        append(log, 3);
        Subscription subscription =
                log.subscribe(BILLING.withOnError(OnError.STOP).withMaxInFlight(3));
        List<Delivery> inFlight = takeAll(subscription);
        Background<Delivery> waiting = Background.blockedIn(() -> subscription.poll(FOREVER));
        inFlight.get(1).nack(failure);
        assertThatThrownBy(waiting::result)
                .hasMessageContaining("on-error=stop")
                .hasCause(failure);
        inFlight.forEach(Delivery::ack);
        subscription.close();
        assertThat(drain(log.subscribe(BILLING))).containsExactly(1L, 2L);
    }

    @Test
    void aReleasedMessageComesAgainAtOnceAndOnlyTheFirstSettlementCounts() throws InterruptedException {
        append(log, 2);
        Subscription subscription = log.subscribe(BILLING.withRetryDelay(FOREVER));
        Delivery released = take(subscription);
        released.release();
        Delivery again = take(subscription);
        released.ack();
        assertThat(subscription.status().position()).isZero();
        assertThat(again.attempt()).isEqualTo(1);
        again.ack();
        again.nack(failure);
        assertThat(drain(subscription)).containsExactly(1L);
    }

    @Test
    void withoutKeyOrderNothingNewOvertakesAWaitingRetry() throws InterruptedException {
        append(log, 5);
        Subscription subscription = log.subscribe(BILLING.withMaxInFlight(5).withRetryDelay(FOREVER));
        take(subscription).nack(failure);
        assertThat(takeAll(subscription)).isEmpty();
    }

    @Test
    void aMessageWaitsForEarlierOnesOfItsKeyWhileOtherKeysPassARetry() throws InterruptedException {
        Arrays.asList("a", "b", "a", "b", null, null)
                .forEach(key -> log.writer().append(Message.of("body").withKey(key)));
        Subscription subscription =
                log.subscribe(BILLING.withOrderedByKey(true).withMaxInFlight(10).withRetryDelay(FOREVER));
        List<Delivery> first = takeAll(subscription);
        assertThat(offsetsOf(first)).containsExactly(0L, 1L, 4L, 5L);
        first.get(0).nack(failure);
        first.get(1).ack();
        assertThat(drain(subscription)).containsExactly(3L);
        assertThat(subscription.status().position()).isZero();
    }

    @Test
    void messagesInFlightAreBoundedInBytesButOneAlwaysFits() throws InterruptedException {
        log.writer().append(Collections.nCopies(12, Message.of(new byte[100_000])));
        SubscriptionOptions roomy = BILLING.withMaxInFlight(1000).withMaxInFlightBytes(250_000);
        try (Subscription subscription = log.subscribe(roomy)) {
            List<Delivery> inFlight = takeAll(subscription);
            assertThat(inFlight).hasSize(3);
            inFlight.get(1).ack();
            assertThat(offsetsOf(takeAll(subscription))).containsExactly(3L);
        }
        try (Subscription subscription = log.subscribe(roomy.withBatchSize(10).withBatchTimeout(FOREVER))) {
            assertThat(offsetsOf(takeAll(subscription))).isEqualTo(range(0, 3));
        }
        assertThat(drain(log.subscribe(roomy.withMaxInFlightBytes(1)))).isEqualTo(range(0, 12));
    }

    @Test
    void beingStuckAtMaxInFlightWarns() throws InterruptedException {
        append(log, 5);
        assertThat(takeAll(log.subscribe(BILLING.withMaxInFlight(2)))).hasSize(2);
        runTimersFor(Duration.ofSeconds(29));
        assertThat(logs.ownWarnings()).doesNotContain("stuck");
        runTimersFor(Duration.ofSeconds(40));
        assertThat(logs.ownWarnings()).containsOnlyOnce("stuck at max-in-flight");
    }

    @Test
    void aBatchIsRetriedAsAWholeAndTheLastOneLeavesWhenItsTimeIsUp() throws InterruptedException {
        append(log, 8);
        Subscription subscription = log.subscribe(EAGER.withBatchSize(6).withBatchTimeout(Duration.ofMillis(20)));
        take(subscription).nack(failure);
        Delivery again = subscription.poll(FOREVER);
        assertThat(offsets(again.messages())).isEqualTo(range(0, 6));
        again.ack();
        assertThat(offsets(subscription.poll(FOREVER).messages())).containsExactly(6L, 7L);
    }

    @Test
    void pausingOrStoppingInMidBatchSkipsNothing() throws Exception {
        append(log, 2);
        SubscriptionOptions batches = BILLING.withBatchSize(3).withBatchTimeout(FOREVER);
        Subscription subscription = log.subscribe(batches);
        Background<Delivery> filling = Background.blockedIn(() -> subscription.poll(FOREVER));
        subscription.pause();
        assertThat(filling.result()).isNull();
        append(log, 3);
        assertThat(subscription.poll(FOREVER)).isNull();
        subscription.resume();
        assertThat(drain(subscription)).isEqualTo(range(0, 3));
        subscription.close();
        append(log, 1);
        assertThat(drain(log.subscribe(batches))).isEqualTo(range(3, 6));
    }

    @Test
    void aRangeCompletesOnlyOnceEverythingInItIsAcknowledged() throws Exception {
        append(log, 10);
        ReadOptions some = ReadOptions.from(Position.offset(3)).withUntil(Position.offset(6));
        Subscription subscription =
                log.subscribe(SubscriptionOptions.of(some).withBatchSize(5).withBatchTimeout(FOREVER));
        Delivery last = take(subscription);
        assertThat(offsets(last.messages())).isEqualTo(range(3, 6));
        Background<Delivery> waiting = Background.blockedIn(() -> subscription.poll(FOREVER));
        last.ack();
        assertThat(waiting.result()).isNull();
        assertThat(subscription.state()).isEqualTo(Subscription.State.COMPLETED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"end", "0", "first", "2020-01-01", "1h"})
    void anEmptyRangeCompletesWithoutWaiting(String until) throws InterruptedException {
        Subscription subscription = log.subscribe(
                SubscriptionOptions.of(ReadOptions.from(Position.first()).withUntil(Position.parse("until", until))));
        assertThat(subscription.poll(FOREVER)).isNull();
        assertThat(subscription.state()).isEqualTo(Subscription.State.COMPLETED);
    }

    @Test
    void valuesOutOfRangeAreRefused() {
        Map<String, ThrowingCallable> refused = Map.of(
                "retry-delay", () -> BILLING.withRetryDelay(Duration.ZERO),
                "max-attempts", () -> BILLING.withMaxAttempts(0),
                "max-in-flight", () -> BILLING.withMaxInFlight(-1),
                "batch-size", () -> BILLING.withBatchSize(0),
                "batch-timeout", () -> BILLING.withBatchTimeout(Duration.ofSeconds(-1)));
        refused.forEach((option, call) ->
                assertThatIllegalArgumentException().isThrownBy(call).withMessageContaining(option));
    }

    @Test
    void aDurationBeyondTheRangeOfMillisecondsIsEndlessOrRefusedByName() throws InterruptedException {
        Duration endless = Duration.ofSeconds(Long.MAX_VALUE);
        append(log, 2);
        Subscription subscription = log.subscribe(BILLING.withRetryDelay(endless)
                .withMaxRetryDelay(endless)
                .withBatchSize(2)
                .withBatchTimeout(endless));
        take(subscription).nack(failure);

        assertThat(subscription.poll(Duration.ZERO)).isNull();
        assertThat(subscription.state()).isEqualTo(Subscription.State.RETRYING);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> BILLING.withDeliveryDelay(endless.negated()))
                .withMessageContaining("delivery-delay");
    }

    /** Every wait here is endless, and the sender often waits for the consumers, so one lost wake-up hangs the run. */
    @ParameterizedTest
    @ValueSource(ints = {1, 3, 100})
    void noWakeUpIsLostBetweenASenderAndSeveralPollingThreads(int maxInFlight) throws Exception {
        int total = engine.has(Capability.QUICK_START) ? 3000 : 300;
        StreamLog busy = openAsynchronous("segment-messages=500").stream("busy");
        StreamWriter writer = busy.writer();
        Subscription subscription = busy.subscribe(
                SubscriptionOptions.of(ReadOptions.from(Position.first()).withUntil(Position.offset(total)))
                        .withConsumerName("billing")
                        .withOrderedByKey(true)
                        .withMaxInFlight(maxInFlight)
                        .withRetryDelay(Duration.ofMillis(1)));
        Semaphore finished = new Semaphore(0);
        Map<String, List<Long>> byKey = new ConcurrentHashMap<>();
        Callable<Subscription.State> worker = () -> {
            for (Delivery delivery = subscription.poll(FOREVER);
                    delivery != null;
                    delivery = subscription.poll(FOREVER)) {
                StoredMessage message = delivery.message();
                if (message.offset() % 97 == 0 && delivery.attempt() == 1) {
                    delivery.nack(failure);
                } else {
                    byKey.computeIfAbsent(message.key(), key -> new ArrayList<>())
                            .add(message.offset());
                    delivery.ack();
                    finished.release();
                }
            }
            return subscription.state();
        };
        List<Background<Subscription.State>> workers =
                Stream.generate(() -> new Background<>(worker)).limit(4).toList();
        Random random = new Random(maxInFlight);
        for (int sent = 0; sent < total; ) {
            int burst = Math.min(total - sent, 1 + random.nextInt(5));
            for (int i = 0; i < burst; i++) {
                writer.append(Message.of(sent++).withKey("key " + random.nextInt(4)));
            }
            assertThat(finished.tryAcquire(burst, 60, TimeUnit.SECONDS))
                    .as("finished up to %d", sent)
                    .isTrue();
        }
        for (Background<Subscription.State> each : workers) {
            assertThat(each.result()).isEqualTo(Subscription.State.COMPLETED);
        }
        assertThat(byKey.values()).allSatisfy(ofOneKey -> assertThat(ofOneKey).isSorted());
        assertThat(byKey.values().stream().flatMap(List::stream).sorted().toList())
                .isEqualTo(range(0, total));
    }

    @Test
    void oneAppendOfSeveralMessagesWakesAsManyWaitingThreads() throws Exception {
        log.writer().close();
        Subscription subscription = log.subscribe(BILLING.withMaxInFlight(4));
        List<Background<Delivery>> waiting = Stream.generate(
                        () -> Background.blockedIn(() -> subscription.poll(FOREVER)))
                .limit(4)
                .toList();
        log.writer().append(Collections.nCopies(4, Message.of("body")));
        List<Delivery> delivered = new ArrayList<>();
        for (Background<Delivery> thread : waiting) {
            delivered.add(thread.result());
        }
        assertThat(offsetsOf(delivered)).containsExactlyInAnyOrder(0L, 1L, 2L, 3L);
    }
}
