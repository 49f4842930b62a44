package io.streamlog.suite;

import static io.streamlog.Streams.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.Delivery;
import io.streamlog.OnLoss;
import io.streamlog.Position;
import io.streamlog.SendResult;
import io.streamlog.StoredMessage;
import io.streamlog.StreamStore;
import io.streamlog.Streams;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import io.streamlog.internal.codec.Envelope;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Settles deliveries in seeded random orders, while holders of one name come and go, and the stream gets holes and outages.
 * Odd seeds also lose leases and kill; every other pair has a work queue.
 */
class GroupModelTest extends ClusterFixture {
    private static final Duration MINUTE = Duration.ofMinutes(1);

    private final List<Holder> holders = new ArrayList<>();
    private final BitSet acknowledged = new BitSet();

    /** What has failed, and so may have been put aside. */
    private final BitSet failed = new BitSet();

    private Random random;
    private boolean hasQueue;
    private StreamStore admin;

    /** The deliveries that may still count. Those of a lost partition are taken out. */
    private record Holder(Subscription subscription, SubscriptionOptions options, List<Delivery> inFlight) {}

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12})
    void noMessageIsLostOrWithTwoHoldersAndEachKeyKeepsItsOrder(long seed) throws InterruptedException {
        random = new Random(seed);
        hasQueue = seed % 4 >= 2;
        start();
        for (int step = 0; step < 1500; step++) {
            int choice = random.nextInt(200);
            if (choice < 12) {
                send(admin.stream("orders"), 1 + random.nextInt(4));
            } else if (choice < 115) {
                poll(anyHolder());
            } else if (choice < 180) {
                settle(anyHolder(), random.nextInt(10));
            } else if (choice < 197) {
                disturb(choice);
            } else if (seed % 2 == 1) {
                lose(choice == 199);
            }
            checkPositions();
        }
        finish();

        assertThat(acknowledged.cardinality()).isEqualTo(sent.size()).isGreaterThan(150);
        assertThat(holders)
                .allSatisfy(holder -> assertThat(holder.subscription().status())
                        .extracting(Subscription.Status::inFlight, Subscription.Status::skipped)
                        .containsExactly(0, 0L));
    }

    private void start() {
        closeStores();
        holders.clear();
        admin = openAsynchronous("partitions=" + PARTITIONS);
        admin.stream("orders").registerConsumer("billing", Position.first());
        join();
    }

    private void join() {
        SubscriptionOptions options = SubscriptionOptions.of(ALL.withOnGap(OnLoss.STOP))
                .withConsumerName("billing")
                .withMaxInFlight(1 + random.nextInt(12))
                .withOrderedByKey(true)
                .withBatchSize(random.nextBoolean() ? 1 : 2 + random.nextInt(3))
                .withBatchTimeout(Duration.ofMillis(1))
                .withRetryDelay(Duration.ofMillis(1))
                .withMaxRetryDelay(Duration.ofMillis(1));
        options = hasQueue ? options.withDeadLetter("dead").withRetryLater(List.of(MINUTE)) : options;
        holders.add(new Holder(orders().subscribe(options), options, new ArrayList<>()));
    }

    private Holder anyHolder() {
        return holders.get(random.nextInt(holders.size()));
    }

    private void disturb(int choice) throws InterruptedException {
        if (choice < 183 && holders.size() < PARTITIONS + 1) {
            join();
        } else if (choice < 185 && holders.size() > 1) {
            Holder leaving = holders.remove(random.nextInt(holders.size()));
            leaving.subscription().close();
            // Acks that come after a stop must not count.
            leaving.inFlight().forEach(Delivery::ack);
        } else if (choice < 188) {
            cluster.leaveHole("orders", random.nextInt(PARTITIONS), 1 + random.nextInt(8));
        } else if (choice < 189) {
            Holder holder = anyHolder();
            cluster.setDown(true);
            Delivery delivery = holder.subscription().poll(Duration.ZERO);
            // The checks may read the dead letters.
            cluster.setDown(false);
            accept(holder, delivery);
            cluster.setDown(true);
            settle(anyHolder(), 0);
            runTimersForASecond();
            cluster.setDown(false);
        } else if (choice < 191) {
            admin.stream("dead").redrive(ALL, false);
        } else {
            clock.advance(MINUTE);
            runTimersForASecond();
        }
    }

    private void lose(boolean killed) {
        if (killed) {
            cluster.kill();
            start();
            return;
        }
        int partition = random.nextInt(PARTITIONS);
        cluster.expire("orders", "billing", partition);
        for (Holder holder : holders) {
            List<Delivery> late = holder.inFlight().stream()
                    .filter(delivery ->
                            isFromSource(delivery) && delivery.messages().get(0).partition() == partition)
                    .toList();
            holder.inFlight().removeAll(late);
            late.forEach(Delivery::ack);
        }
    }

    private static boolean isFromSource(Delivery delivery) {
        return Envelope.of(delivery.messages().get(0)) == null;
    }

    private void poll(Holder holder) throws InterruptedException {
        accept(holder, holder.subscription().poll(Duration.ZERO));
    }

    private void accept(Holder holder, Delivery delivery) {
        if (delivery == null) {
            return;
        }
        for (StoredMessage message : delivery.messages()) {
            int body = (int) message.body();
            assertThat(List.of(message.partition(), message.offset()))
                    .isEqualTo(
                            List.of(sent.get(body).partition(), sent.get(body).offset()));
            assertThat(holder.inFlight().stream().flatMap(other -> other.messages().stream()))
                    .noneMatch(other -> other.key().equals(message.key()));
            int first = (int) delivery.messages().get(0).body();
            for (int earlier = body - 12; isFromSource(delivery) && earlier >= 0; earlier -= 12) {
                assertThat(earlier >= first || isDone(earlier))
                        .as("%d is done before %d", earlier, body)
                        .isTrue();
            }
        }
        int partition = delivery.messages().get(0).partition();
        for (Holder other : holders) {
            if (isFromSource(delivery) && !other.equals(holder)) {
                assertThat(other.inFlight())
                        .as("what another holder has in flight")
                        .noneMatch(each ->
                                isFromSource(each) && each.messages().get(0).partition() == partition);
            }
        }
        holder.inFlight().add(delivery);
        assertThat(holder.inFlight().stream()
                        .mapToInt(each -> each.messages().size())
                        .sum())
                .isLessThanOrEqualTo(Math.max(
                        holder.options().maxInFlight(), holder.options().batchSize()));
    }

    private void settle(Holder holder, int choice) {
        if (holder.inFlight().isEmpty()) {
            return;
        }
        Delivery delivery =
                holder.inFlight().remove(random.nextInt(holder.inFlight().size()));
        if (choice < 7) {
            delivery.messages().forEach(message -> acknowledged.set((int) message.body()));
            delivery.ack();
        } else if (choice < 8) {
            delivery.release();
        } else {
            delivery.messages().forEach(message -> failed.set((int) message.body()));
            delivery.nack(down);
        }
    }

    private boolean isDone(int body) {
        return acknowledged.get(body) || (hasQueue && (failed.get(body) || isDead(body)));
    }

    /** A suspect of a crash can die without having failed. */
    private boolean isDead(int body) {
        return Streams.bodies(admin.stream("dead"), Position.first()).contains(body);
    }

    private void checkPositions() {
        for (int body = acknowledged.nextClearBit(0); body < sent.size(); body = acknowledged.nextClearBit(body + 1)) {
            SendResult message = sent.get(body);
            if (cluster.committedOffset("orders", "billing", message.partition()) > message.offset()) {
                assertThat(isDone(body))
                        .as("%d is done before the position passes it", body)
                        .isTrue();
            }
        }
    }

    private void finish() {
        eventually().pollInSameThread().until(() -> {
            clock.advance(MINUTE);
            runTimersForASecond();
            admin.stream("dead").redrive(ALL, false);
            for (int i = 0; i < 200; i++) {
                Holder holder = anyHolder();
                poll(holder);
                settle(holder, 0);
            }
            return acknowledged.cardinality() == sent.size()
                    && holders.stream()
                            .allMatch(holder -> holder.inFlight().isEmpty()
                                    && holder.subscription().status().lag() == 0);
        });
    }
}
