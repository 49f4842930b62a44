package io.streamlog.faults.combined;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * A message whose key, body and failures all follow from its number, so that any process can tell what it must be.
 *
 * @param number its sender, the number of its send, and its place in that send
 */
record Order(long number) {
    static final String HEADER = "order";
    static final int SENDERS = 3;

    /** Returns the orders of one send: usually one, or else a batch, which can be larger than a segment. */
    static List<Order> ofSend(int sender, int send) {
        long first = ((long) sender << 40) | ((long) send << 8);
        SplittableRandom random = new SplittableRandom(~first);
        int size = random.nextInt(3) > 0 ? 1 : 2 + random.nextInt(random.nextInt(20) == 0 ? 100 : 8);
        return IntStream.range(0, size).mapToObj(i -> new Order(first + i)).toList();
    }

    int sender() {
        return (int) (number >> 40);
    }

    int send() {
        return (int) (number >> 8);
    }

    int index() {
        return (int) (number & 0xFF);
    }

    /** Half of the orders have a key of their own, so that compaction must keep them. */
    String key() {
        return hasOwnKey() ? "own-" + number : "shared-" + draw(1, draw(2, 2) == 0 ? 8 : 400);
    }

    boolean isTombstone() {
        return !hasOwnKey() && draw(3, 5) == 0;
    }

    /** Returns bytes that compress to about half, and now and then exceed a block; null for a tombstone. */
    byte[] body() {
        if (isTombstone()) {
            return null;
        }
        byte[] body = new byte[draw(4, draw(5, 300) == 0 ? 100_000 : 400)];
        new SplittableRandom(number).nextBytes(body);
        Arrays.fill(body, body.length / 2, body.length, (byte) number);
        return body;
    }

    /** Returns the first attempt at which shipping succeeds. The last two need a later retry. */
    int firstGoodAttempt() {
        return draw(6, 25) > 0 ? 1 : 2 + draw(7, 2);
    }

    /** Returns whether shipping fails at every attempt until its cause is fixed. */
    boolean isPoison() {
        return draw(8, 80) == 0;
    }

    boolean matches(Object key, Object body) {
        return key().equals(key) && Objects.deepEquals(body(), body);
    }

    @Override
    public String toString() {
        return "order " + sender() + "/" + send() + "/" + index() + " (" + key() + (isTombstone() ? ", null)" : ")");
    }

    private boolean hasOwnKey() {
        return draw(0, 2) == 0;
    }

    private int draw(int property, int bound) {
        return new SplittableRandom(number * 16 + property).nextInt(bound);
    }
}
