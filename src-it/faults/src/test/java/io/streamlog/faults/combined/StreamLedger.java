package io.streamlog.faults.combined;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Every order that one stream is known to have stored, kept outside it, and what may have removed one since. */
final class StreamLedger {
    private final String stream;
    private final boolean compacted;
    private final NavigableMap<Long, Order> orders = new TreeMap<>();
    private final Map<Order, Long> offsets = new HashMap<>();
    private final Map<Long, String> ids = new HashMap<>();
    private final Map<String, Long> newestOfKey = new HashMap<>();
    private long deletableBefore;

    StreamLedger(String stream, boolean compacted) {
        this.stream = stream;
        this.compacted = compacted;
    }

    /** Notes where an order was seen. No order may have two offsets, and no offset two orders. */
    void stored(Order order, long offset) {
        Long earlier = offsets.putIfAbsent(order, offset);
        if (earlier != null && earlier != offset) {
            throw failure("has " + order + " twice, at offsets " + earlier + " and " + offset);
        }
        Order other = orders.putIfAbsent(offset, order);
        if (other != null && !other.equals(order)) {
            throw failure("gave offset " + offset + " to " + other + " and to " + order);
        }
        newestOfKey.merge(order.key(), offset, Math::max);
    }

    void identified(long offset, String id) {
        String earlier = ids.putIfAbsent(offset, id);
        if (earlier != null && !earlier.equals(id)) {
            throw failure("changed the id of offset " + offset + " from " + earlier + " to " + id);
        }
    }

    void allowDeletionBefore(long offset) {
        deletableBefore = Math.max(deletableBefore, offset);
    }

    /** Returns the orders by rising offset. */
    Collection<Order> orders() {
        return orders.values();
    }

    Long offsetOf(Order order) {
        return offsets.get(order);
    }

    /** Returns whether compaction may have removed the order before a consumer got to it. */
    boolean isSuperseded(Order order) {
        return compacted && newestOfKey.get(order.key()) > offsets.get(order);
    }

    /** Checks what the stream holds now, all of which has been given to {@link #stored}. */
    void check(Map<Long, Order> present, long end) {
        if (!orders.isEmpty() && orders.lastKey() >= end) {
            throw failure("ends at " + end + ", but had offset " + orders.lastKey());
        }
        orders.forEach((offset, order) -> {
            if (!present.containsKey(offset)) {
                if (offset >= deletableBefore && !isSuperseded(order) && !(compacted && order.isTombstone())) {
                    throw failure("has lost " + order + " at offset " + offset);
                }
            } else if (!order.isTombstone() && !present.containsKey(newestOfKey.get(order.key()))) {
                throw failure("keeps " + order + " at offset " + offset + ", but not its key's newest message");
            }
        });
    }

    /** Checks that each offset before the end belongs to a known order, so that no copy was stored and then removed. */
    void checkAccountsFor(long end) {
        assertThat((long) orders.size()).as("orders known in %s", stream).isEqualTo(end);
    }

    /** Returns the map that a replay of these orders leaves. */
    static Map<String, Order> replay(Collection<Order> history) {
        Map<String, Order> state = new HashMap<>();
        history.forEach(order -> state.compute(order.key(), (key, old) -> order.isTombstone() ? null : order));
        return state;
    }

    /** Notes a whole send from one of its orders, since a batch has consecutive offsets or none. */
    void storedWithItsBatch(Order order, long offset) {
        if (offsets.containsKey(order)) {
            stored(order, offset);
            return;
        }
        List<Order> batch = Order.ofSend(order.sender(), order.send());
        batch.forEach(each -> stored(each, offset - order.index() + each.index()));
    }

    private AssertionError failure(String what) {
        return new AssertionError("Stream " + stream + " " + what + ".");
    }
}
