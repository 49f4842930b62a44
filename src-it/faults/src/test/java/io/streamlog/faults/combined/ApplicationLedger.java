package io.streamlog.faults.combined;

import static io.streamlog.faults.combined.OrderApplication.ARCHIVE;
import static io.streamlog.faults.combined.OrderApplication.DEAD;
import static io.streamlog.faults.combined.OrderApplication.MIRROR;
import static io.streamlog.faults.combined.OrderApplication.ORDERS;
import static io.streamlog.faults.combined.OrderApplication.RELAY;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.DeadLetterHeaders;
import io.streamlog.OnLoss;
import io.streamlog.Position;
import io.streamlog.Progress;
import io.streamlog.ReadOptions;
import io.streamlog.StoredMessage;
import io.streamlog.StreamInfo;
import io.streamlog.StreamReader;
import io.streamlog.StreamStore;
import io.streamlog.faults.combined.RunOptions.Retention;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** What the {@link OrderApplication} has reported over all its runs, and so what its streams must hold. Thread-safe. */
final class ApplicationLedger {
    private final Retention retention;
    private final StreamLedger orders;
    private final StreamLedger archive;
    private final NavigableMap<Long, Order> deadLetters = new TreeMap<>();
    private final int[] acknowledgedSends = new int[Order.SENDERS];
    private final Set<Order> relayed = new HashSet<>();
    private final Set<Order> shipped = new HashSet<>();
    private final List<Order> mirrored = new ArrayList<>();
    /** As the last run left them. Nothing before them may come again. */
    private final Map<String, Long> positions = new HashMap<>();

    private long deadDeletableBefore;
    private long redriven;

    ApplicationLedger(Retention retention) {
        this.retention = retention;
        orders = new StreamLedger(ORDERS, retention.compactOrders());
        archive = new StreamLedger(ARCHIVE, retention.compactArchive());
    }

    /** Enters one line of the application's output. */
    synchronized Event enter(String line) {
        String[] words = line.split(" ", -1);
        Event event = Event.valueOf(words[0]);
        Order order = new Order(Long.parseLong(words[1]));
        long offset = Long.parseLong(words[2]);
        switch (event) {
            case SENT, RESENT -> {
                if (event == Event.SENT && order.send() < acknowledgedSends[order.sender()]) {
                    throw new AssertionError("The repeated send of " + order + " was not called a duplicate.");
                }
                orders.storedWithItsBatch(order, offset);
                acknowledgedSends[order.sender()] = Math.max(acknowledgedSends[order.sender()], order.send() + 1);
            }
            case RELAYING -> {
                seenInOrders(order, offset, words[3]);
                checkNotBeforePosition(RELAY, offset);
                relayed.add(order);
            }
            case SHIPPED, SHIPPED_LATE -> {
                seenInOrders(order, offset, words[3]);
                shipped.add(order);
            }
            case MIRRORED -> {
                seenInArchive(order, offset, words[3]);
                checkNotBeforePosition(MIRROR, offset);
                mirrored.add(order);
            }
            case GARBLED, SKIPPED -> throw new AssertionError(event + ": " + order + " at offset " + offset);
            default -> {}
        }
        return event;
    }

    /** Returns the number of the sender's first send that was not acknowledged. */
    synchronized int nextSendOf(int sender) {
        return acknowledgedSends[sender];
    }

    synchronized void allowDeletionBefore(String stream, long offset) {
        if (stream.equals(DEAD)) {
            deadDeletableBefore = Math.max(deadDeletableBefore, offset);
        } else {
            (stream.equals(ORDERS) ? orders : archive).allowDeletionBefore(offset);
        }
    }

    synchronized void countRedriven(long messages) {
        redriven += messages;
    }

    /** Checks the streams while no application runs. */
    synchronized void checkStreams(StreamStore store) {
        for (String stream : store.admin().streams()) {
            assertThat(store.admin().verify(stream, Progress.NONE).damage())
                    .as("damage in %s", stream)
                    .isEmpty();
            List<StreamInfo.Consumer> consumers = store.admin().describe(stream).consumers();
            if (stream.equals(ORDERS) || stream.equals(ARCHIVE)) {
                consumers.forEach(consumer -> positions.put(consumer.name(), consumer.position()));
            }
            if (stream.equals(ORDERS) && retention.deleteConsumed()) {
                orders.allowDeletionBefore(consumers.stream()
                        .mapToLong(StreamInfo.Consumer::position)
                        .min()
                        .orElse(0));
            }
        }
        orders.check(
                read(store, ORDERS, (order, message) -> seenInOrders(order, message.offset(), message.id())),
                store.stream(ORDERS).nextOffset());
        archive.check(
                read(store, ARCHIVE, (order, message) -> seenInArchive(order, message.offset(), message.id())),
                store.stream(ARCHIVE).nextOffset());
        Map<Long, Order> dead = read(store, DEAD, this::seenDead);
        deadLetters
                .tailMap(deadDeletableBefore)
                .forEach((offset, order) -> assertThat(dead.get(offset))
                        .as("dead letter %d", offset)
                        .isEqualTo(order));
    }

    /** Checks the outcome, once all is sent again, consumed and redriven, and {@link #checkStreams} has passed. */
    synchronized void checkOutcome(StreamStore store) {
        orders.checkAccountsFor(store.stream(ORDERS).nextOffset());
        List<Order> due = orders.orders().stream()
                .filter(order -> !orders.isSuperseded(order))
                .toList();
        assertNone("never shipped", without(due, shipped));
        assertNone("dead letters that no redrive brought back", without(deadLetters.values(), shipped));
        assertThat(redriven).as("redriven").isEqualTo(store.stream(DEAD).nextOffset());

        assertNone("never relayed", without(due, relayed));
        long archived = store.stream(ARCHIVE).nextOffset();
        // Only an order that is replaced while the relay has it can be reported and then not be stored.
        assertThat(archived).as("messages stored in the archive").isBetween((long) due.size(), (long) relayed.size());
        Collection<Order> mustBeMirrored = retention.compactArchive()
                ? StreamLedger.replay(orders.orders()).values()
                : due;
        assertNone("never mirrored", without(mustBeMirrored, new HashSet<>(mirrored)));
        if (!retention.compactArchive()) {
            archive.checkAccountsFor(archived);
        }
        checkKeyOrder();
        Map<String, Order> state = StreamLedger.replay(orders.orders());
        Map<String, Order> mirror = StreamLedger.replay(mirrored);
        assertNone("missing from the mirror's map", without(state.values(), new HashSet<>(mirror.values())));
        assertNone("left in the mirror's map", without(mirror.values(), new HashSet<>(state.values())));
    }

    private void checkKeyOrder() {
        Map<String, Order> latest = new HashMap<>();
        for (Order order : archive.orders()) {
            Order before = latest.put(order.key(), order);
            if (before != null && orders.offsetOf(before) > orders.offsetOf(order)) {
                throw new AssertionError("The relay let " + before + " overtake " + order + ".");
            }
        }
    }

    private void seenInOrders(Order order, long offset, String id) {
        orders.storedWithItsBatch(order, offset);
        orders.identified(offset, id);
    }

    private void seenInArchive(Order order, long offset, String id) {
        if (!relayed.contains(order)) {
            throw new AssertionError("The archive has " + order + ", which the relay never sent.");
        }
        archive.stored(order, offset);
        archive.identified(offset, id);
    }

    private void seenDead(Order order, StoredMessage message) {
        orders.storedWithItsBatch(order, (Long) message.headers().get(DeadLetterHeaders.FAILED_OFFSET));
        deadLetters.putIfAbsent(message.offset(), order);
    }

    private void checkNotBeforePosition(String consumer, long offset) {
        long position = positions.getOrDefault(consumer, 0L);
        if (offset < position) {
            throw new AssertionError("The " + consumer + " got offset " + offset + ", before its position " + position);
        }
    }

    private static Map<Long, Order> read(StreamStore store, String stream, BiConsumer<Order, StoredMessage> seen) {
        NavigableMap<Long, Order> present = new TreeMap<>();
        try (StreamReader reader =
                store.stream(stream).read(ReadOptions.from(Position.first()).withOnGap(OnLoss.STOP))) {
            for (StoredMessage message; (message = reader.next()) != null; ) {
                Order order = new Order((Long) message.headers().get(Order.HEADER));
                if (!order.matches(message.key(), message.body()) || present.ceilingKey(message.offset()) != null) {
                    throw new AssertionError("Stream " + stream + " has a garbled or misplaced " + message);
                }
                present.put(message.offset(), order);
                seen.accept(order, message);
            }
        }
        return present;
    }

    private static Stream<Order> without(Collection<Order> all, Set<Order> found) {
        return all.stream().filter(order -> !found.contains(order));
    }

    private void assertNone(String what, Stream<Order> wrong) {
        assertThat(wrong.limit(20).map(order -> order + " at offset " + orders.offsetOf(order)))
                .as(what)
                .isEmpty();
    }
}
