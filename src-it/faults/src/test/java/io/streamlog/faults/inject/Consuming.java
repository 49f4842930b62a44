package io.streamlog.faults.inject;

import static io.streamlog.faults.inject.Trial.CONSUMER;
import static io.streamlog.faults.inject.Trial.STREAM;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.Delivery;
import io.streamlog.Message;
import io.streamlog.OnLoss;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.StoredMessage;
import io.streamlog.StreamLog;
import io.streamlog.StreamReader;
import io.streamlog.StreamStore;
import io.streamlog.StreamWriter;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import io.streamlog.faults.rig.Payloads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** The scenarios of readers and subscriptions. */
final class Consuming {
    private static final int MESSAGES = 8;
    private static final int KEYS = 3;
    private static final Duration BRIEFLY = Duration.ofMillis(1);
    private static final SubscriptionOptions OPTIONS =
            SubscriptionOptions.named(CONSUMER).withRetryDelay(BRIEFLY).withBatchTimeout(BRIEFLY);

    private final Trial trial;
    private final Injector faults;
    private final StreamStore store;
    private final StreamLog log;
    private final StreamWriter writer;

    /** The offsets for which ack has been called. A call that threw may have counted. */
    private final BitSet acknowledged = new BitSet();

    private Consuming(Trial trial) {
        this.trial = trial;
        this.faults = trial.faults;
        this.store = trial.open("segment-bytes=64KiB&segment-messages=5");
        this.log = store.stream(STREAM);
        this.writer = log.writer();
    }

    /** Seeks, crosses a segment, waits at the end, and follows the writer. */
    static void read(Trial trial) throws Exception {
        Consuming run = new Consuming(trial);
        Injector faults = trial.faults;
        run.write(MESSAGES - 1);
        List<ReadOptions> ranges = List.of(
                ReadOptions.from(Position.ago(Duration.ofHours(1))).withOnGap(OnLoss.STOP),
                ReadOptions.from(Position.offset(2)).withUntil(Position.offset(6)));
        faults.arm();
        StreamReader follower = faults.get(() -> run.log.read(ranges.get(0)));
        StreamReader bounded = faults.get(() -> run.log.read(ranges.get(1)));
        run.expect(follower, 0, MESSAGES - 1);
        run.expect(bounded, 2, 6);
        run.write(1);
        run.expect(follower, MESSAGES - 1, MESSAGES);
        assertThat(follower.skipped() + bounded.skipped()).isZero();
        faults.repeat(follower::close);
        trial.finish(run.store, Long.MAX_VALUE);
    }

    /** Leaves the subscription open, for the store to close. */
    static void subscribe(Trial trial) throws Exception {
        Consuming run = new Consuming(trial);
        run.write(MESSAGES - 1);
        trial.faults.arm();
        Subscription subscription = run.subscribe(OPTIONS);
        run.consumeUpTo(subscription, MESSAGES - 1);
        run.consumeOnce(subscription);
        run.write(1);
        run.consumeUpTo(subscription, MESSAGES);
        trial.faults.repeat(run.store::close);
        trial.checkAfterClose(Long.MAX_VALUE);
    }

    /** Keeps several batches in flight, and acknowledges the newest first. */
    static void takeBatches(Trial trial) throws Exception {
        Consuming run = new Consuming(trial);
        run.write(MESSAGES);
        SubscriptionOptions options = OPTIONS.withBatchSize(3).withMaxInFlight(6);
        Subscription subscription = run.log.subscribe(options);
        trial.faults.arm();
        while (run.checkedPosition(subscription) < MESSAGES) {
            List<Delivery> deliveries = run.pollAll(subscription);
            for (int i = deliveries.size() - 1; i >= 0; i--) {
                run.ack(subscription, deliveries.get(i));
            }
        }
        trial.finish(run.store, Long.MAX_VALUE);
    }

    /** Fails some messages once and gives others back once, while later ones with other keys pass them. */
    static void retryInKeyOrder(Trial trial) throws Exception {
        Consuming run = new Consuming(trial);
        for (int offset = 0; offset < MESSAGES; offset++) {
            run.writer.append(Message.of("key-" + offset % KEYS, Map.of(), offset));
        }
        Subscription subscription =
                run.log.subscribe(OPTIONS.withOrderedByKey(true).withMaxInFlight(5));
        Exception failure = new Exception("The handler failed.");
        BitSet seen = new BitSet();
        trial.faults.arm();
        while (run.checkedPosition(subscription) < MESSAGES) {
            List<Delivery> deliveries = run.pollAll(subscription);
            for (Delivery delivery : deliveries) {
                int offset = (int) delivery.message().offset();
                assertThat(delivery.message().body()).isEqualTo(offset);
                assertThat(offset < KEYS || run.acknowledged.get(offset - KEYS))
                        .as("offset %d comes after the earlier message with its key", offset)
                        .isTrue();
            }
            for (Delivery delivery : deliveries) {
                int offset = (int) delivery.message().offset();
                if (seen.get(offset) || offset % 4 > 1) {
                    run.ack(subscription, delivery);
                } else {
                    trial.faults.repeat(offset % 4 == 0 ? () -> delivery.nack(failure) : delivery::release);
                }
                seen.set(offset);
            }
        }
        trial.faults.disarm();
        trial.faults.repeat(run.store::close);
        trial.checkReleasedAndSound();
    }

    static void takeOver(Trial trial) throws Exception {
        Consuming run = new Consuming(trial);
        run.write(MESSAGES);
        Subscription holder = run.log.subscribe(OPTIONS);
        run.consumeUpTo(holder, MESSAGES - 2);
        assertThat(holder.poll(BRIEFLY)).isNotNull();
        trial.faults.arm();
        Subscription standby = run.subscribe(OPTIONS);
        assertThat(run.pollAll(standby)).as("deliveries to the standby").isEmpty();
        trial.faults.repeat(holder::close);
        run.consumeUpTo(standby, MESSAGES);
        trial.faults.repeat(standby::close);
        trial.faults.disarm();
        assertThat(run.log.subscribe(OPTIONS).state()).isEqualTo(Subscription.State.ACTIVE);
        trial.finish(run.store, Long.MAX_VALUE);
    }

    /** A consumer that waits without a timeout is woken for every acknowledged message, with no help from the timer. */
    static void waitForMessages(Trial trial) throws Exception {
        Consuming run = new Consuming(trial);
        run.write(1);
        Subscription subscription = run.log.subscribe(OPTIONS);
        AtomicLong received = new AtomicLong();
        trial.faults.arm();
        Future<?> consumer = trial.start(() -> {
            for (Delivery next; (next = trial.faults.get(() -> subscription.poll(Duration.ofDays(1)))) != null; ) {
                trial.faults.repeat(next::ack);
                received.accumulateAndGet(next.message().offset() + 1, Math::max);
            }
        });
        for (int i = 0; i < 3; i++) {
            trial.send(run.writer, 1, 100);
            do {
                TimeUnit.MILLISECONDS.sleep(1);
            } while (received.get() < trial.ledger.end() && !consumer.isDone());
        }
        trial.faults.repeat(subscription::close);
        consumer.get();
        trial.finish(run.store, Long.MAX_VALUE);
    }

    /** Meets no fault. Each message's id is its offset. */
    private void write(int count) {
        for (int i = 0; i < count; i++) {
            trial.sendOnce(writer, trial.nextId(), 100);
        }
    }

    private void expect(StreamReader reader, long from, long until) throws Exception {
        for (long offset = from; offset < until; offset++) {
            StoredMessage message = faults.get(reader::next);
            assertThat(message).as("offset %d", offset).isNotNull();
            assertThat(message.offset()).isEqualTo(offset);
            assertThat(faults.get(() -> Payloads.idOf(message))).isEqualTo(offset);
        }
        assertThat(faults.get(() -> reader.next(BRIEFLY))).isNull();
    }

    private Subscription subscribe(SubscriptionOptions options) throws Exception {
        return faults.get(() -> log.subscribe(options));
    }

    private void consumeUpTo(Subscription subscription, long end) throws Exception {
        while (checkedPosition(subscription) < end) {
            consumeOnce(subscription);
        }
    }

    private void consumeOnce(Subscription subscription) throws Exception {
        Delivery delivery = faults.get(() -> subscription.poll(BRIEFLY));
        if (delivery == null) {
            trial.tick();
            return;
        }
        StoredMessage message = delivery.message();
        assertThat(Payloads.idOf(message)).isEqualTo(message.offset());
        assertThat(message.offset()).as("the offset delivered").isLessThanOrEqualTo(acknowledged.nextClearBit(0));
        ack(subscription, delivery);
    }

    private List<Delivery> pollAll(Subscription subscription) throws Exception {
        List<Delivery> deliveries = new ArrayList<>();
        for (Delivery next; (next = faults.get(() -> subscription.poll(BRIEFLY))) != null; ) {
            deliveries.add(next);
        }
        return deliveries;
    }

    private void ack(Subscription subscription, Delivery delivery) throws Exception {
        checkedPosition(subscription);
        delivery.messages().forEach(message -> acknowledged.set((int) message.offset()));
        faults.repeat(delivery::ack);
    }

    /** Returns the stored position, or 0 while there is none. */
    private long checkedPosition(Subscription subscription) {
        assertThat(subscription.state()).isNotEqualTo(Subscription.State.FAILED);
        long position = store.admin().describe(STREAM).consumers().stream()
                .mapToLong(consumer -> consumer.position())
                .sum();
        assertThat(position)
                .as("the stored position, against the first unacknowledged offset")
                .isBetween(0L, (long) acknowledged.nextClearBit(0));
        return position;
    }
}
