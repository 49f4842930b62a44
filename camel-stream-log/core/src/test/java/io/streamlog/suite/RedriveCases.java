package io.streamlog.suite;

import static io.streamlog.DeadLetterHeaders.FAILED_CONSUMER;
import static io.streamlog.DeadLetterHeaders.FAILED_OFFSET;
import static io.streamlog.DeadLetterHeaders.FAILED_STREAM;
import static io.streamlog.DeadLetterHeaders.FAILURE;
import static io.streamlog.Streams.append;
import static io.streamlog.Streams.range;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.Attachment;
import io.streamlog.Background;
import io.streamlog.Delivery;
import io.streamlog.HeaderFilter;
import io.streamlog.Message;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.RedriveResult;
import io.streamlog.RedriveResult.Count;
import io.streamlog.StoredMessage;
import io.streamlog.StreamLog;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceAccessMode;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.api.parallel.ResourceLockTarget;

@ResourceLock(
        value = EngineFixture.CRASH_ISOLATOR,
        mode = ResourceAccessMode.READ,
        target = ResourceLockTarget.CHILDREN)
@ResourceLock(value = TestEngine.REDRIVE, target = ResourceLockTarget.CHILDREN)
abstract class RedriveCases extends QueueFixture {
    @Test
    void eachDeadLetterGoesOnceToTheConsumerThatFailedItWhateverSubsetsArePicked() throws InterruptedException {
        start("");
        append(orders, 6);
        Subscription shipping = orders.subscribe(ONCE);
        Subscription billing = orders.subscribe(ONCE.withConsumerName("billing"));
        failAll(shipping);
        work(billing, offset -> offset == 5);

        assertThat(dead.redrive(ALL, true))
                .isEqualTo(new RedriveResult(
                        List.of(new Count("orders", "shipping", 6), new Count("orders", "billing", 1)),
                        0,
                        List.of(),
                        0));
        assertThat(drain(shipping)).isEmpty();

        dead.redrive(ALL.withFilter(HeaderFilter.of(FAILED_OFFSET, "1", "3")), false);
        assertThat(queueStatusOf(shipping).waiting()).isEqualTo(2);
        assertThat(drain(shipping)).containsExactly(1L, 3L);
        RedriveResult range = dead.redrive(ReadOptions.from(Position.offset(2)).withUntil(Position.offset(5)), false);
        assertThat(List.of(range.total(), range.alreadyRedriven())).containsExactly(2L, 1L);
        assertThat(drain(shipping)).containsExactly(2L, 4L);
        assertThat(drain(billing)).isEmpty();

        assertThat(dead.redrive(ALL, false).total()).isEqualTo(3);
        assertThat(drain(shipping)).containsExactly(0L, 5L);
        assertThat(drain(billing)).containsExactly(5L);
        assertThat(dead.redrive(ALL, false)).isEqualTo(new RedriveResult(List.of(), 7, List.of(), 0));
        assertThat(deadLetters()).hasSize(7);
    }

    @Test
    void aRedrivenMessageStartsAfreshAsTheOriginalAndCanDieAndBeRedrivenAgain() throws InterruptedException {
        start("");
        append(orders, 1);
        Map<String, Object> own = Map.of(FAILED_STREAM, "payments", "camelstreamlogfailure", 7, "region", "eu");
        long sent = orders.writer().append(Message.of("k", own, "body")).timestamp();
        Subscription subscription = orders.subscribe(LATER.withRetryLater(List.of(MINUTE)));
        take(subscription).ack();
        for (int round = 1; round <= 3; round++) {
            Delivery delivery = take(subscription);
            StoredMessage message = delivery.message();
            assertThat(delivery.attempt()).isEqualTo(1);
            assertThat(List.of(message.offset(), message.timestamp(), message.key(), message.body(), message.headers()))
                    .isEqualTo(List.of(1L, sent, "k", "body", own));
            delivery.nack(down);
            clock.advance(MINUTE);
            take(subscription).nack(down);
            assertThat(deadLetters().get(round - 1).headers())
                    .containsEntry(FAILED_STREAM, "orders")
                    .doesNotContainKey("camelstreamlogfailure");
            RedriveResult result = dead.redrive(ALL, false);
            assertThat(List.of(result.total(), result.alreadyRedriven())).containsExactly(1L, round - 1L);
        }
    }

    @Test
    void everyPartOfAMessageComesBack() throws InterruptedException {
        start("");
        Map<String, Object> headers = new HashMap<>(Map.of("at", new Timestamp(5), FAILURE, List.of('c', (short) 1)));
        headers.put("none", null);
        headers.put(FAILED_OFFSET, null);
        Attachment attachment = Attachment.of("a", "text/plain", "a.txt", Map.of("X", List.of("y")), new byte[] {7});
        orders.writer()
                .append(Message.of("\ud800", headers, null)
                        .withCharset("ISO-8859-1")
                        .withAttachments(List.of(attachment)));
        Subscription subscription = orders.subscribe(ONCE);
        failAll(subscription);
        dead.redrive(ALL, false);

        StoredMessage back = take(subscription).message();
        assertThat(back.headers()).isEqualTo(headers);
        assertThat(List.of(deadLetters().get(0), back)).allSatisfy(message -> {
            assertThat(message.key()).isEqualTo("\ud800");
            assertThat(message.body()).isNull();
            assertThat(message.charset()).isEqualTo("ISO-8859-1");
            assertThat(message.attachments()).usingRecursiveComparison().isEqualTo(List.of(attachment));
        });
    }

    @Test
    void runsAtTheSameTimeHandOverEachDeadLetterOnce() throws Exception {
        start("");
        append(orders, 20);
        Subscription subscription = orders.subscribe(ONCE);
        failAll(subscription);
        StreamLog inAnotherStore = open("").stream("dead");
        List<Background<Long>> runs = new ArrayList<>();
        for (StreamLog each : List.of(dead, dead, inAnotherStore, inAnotherStore)) {
            runs.add(new Background<>(() -> each.redrive(ALL, false).total()));
        }

        List<Long> totals = new ArrayList<>();
        for (Background<Long> run : runs) {
            totals.add(run.result());
        }
        assertThat(totals).containsExactlyInAnyOrder(20L, 0L, 0L, 0L);
        runTimersForASecond();
        assertThat(drain(subscription)).isEqualTo(range(0, 20));
    }

    @Test
    void aConsumerInAnotherStoreNoticesOnItsTimerAndAStoppedOneAtItsStart() throws InterruptedException {
        start("");
        append(orders, 2);
        Subscription subscription = orders.subscribe(ONCE);
        failAll(subscription);
        for (long offset = 0; offset < 2; offset++) {
            open("").stream("dead").redrive(ALL.withUntil(Position.offset(offset + 1)), false);
            runTimersForASecond();
            assertThat(offsetsOf(takeAll(subscription))).containsExactly(0L);
            subscription.close();
            subscription = orders.subscribe(ONCE);
        }
        assertThat(drain(subscription)).isEqualTo(range(0, 2));
    }

    @Test
    void whatCannotBeHandedBackIsReported() throws InterruptedException {
        start("");
        append(orders, 1);
        orders.registerConsumer("shipping", Position.end());
        failAll(orders.subscribe(
                SubscriptionOptions.of(ALL).withDeadLetter("dead").withMaxAttempts(1)));
        assertThat(deadLetters().get(0).headers()).doesNotContainKey(FAILED_CONSUMER);
        dead.writer()
                .append(Message.of(null, deadLetters().get(0).headers(), "forged")
                        .withHeader(FAILED_CONSUMER, "shipping"));

        assertThat(dead.redrive(ALL, false))
                .isEqualTo(new RedriveResult(List.of(), 0, List.of(new Count("orders", null, 1)), 1));
        assertThat(store.stream("absent").redrive(ALL, false)).isEqualTo(new RedriveResult(List.of(), 0, List.of(), 0));
    }

    @Test
    void aDeadLetterThatItsOwnConsumerFailsGoesBackToThatConsumer() throws InterruptedException {
        start("");
        append(orders, 2);
        work(orders.subscribe(ONCE), offset -> offset == 1);
        Subscription alerts = dead.subscribe(ONCE.withConsumerName("alerts").withDeadLetter("dead.dead"));
        take(alerts).nack(new IllegalStateException());

        assertThat(store.stream("dead.dead").redrive(ALL, false).redriven())
                .containsExactly(new Count("dead", "alerts", 1));
        StoredMessage again = take(alerts).message();
        assertThat(again.offset()).isZero();
        assertThat(again.headers())
                .isEqualTo(deadLetters().get(0).headers())
                .containsEntry(FAILURE, "java.io.IOException: down");
    }
}
