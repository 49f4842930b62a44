package io.streamlog.benchmarks.load;

import java.util.Arrays;

/** Checks that what arrived is what was sent: each sender's newest messages, once each. Not thread-safe. */
final class Tally {
    /** Comparing every body would cost more than some peers take to deliver it. */
    private static final int COMPARE_EVERY = 64;

    private final byte[] body;
    private final long[] counts;
    private final long[] sums;
    private long total;

    Tally(byte[] body, int senders) {
        this.body = body;
        this.counts = new long[senders];
        this.sums = new long[senders];
    }

    /** Counts a message, and returns how many have arrived. */
    long add(long sequence, byte[] received) {
        return add(sequence, received, 0);
    }

    /** Counts a body of a {@link Batch}, and returns how many have arrived. */
    long addNumbered(byte[] received) {
        return add(Batch.numberOf(received), received, Long.BYTES);
    }

    private long add(long sequence, byte[] received, int from) {
        int to = body.length;
        if (received.length != to
                || (total % COMPARE_EVERY == 0 && !Arrays.equals(received, from, to, body, from, to))) {
            throw new IllegalStateException("Message " + total + " came back with another body");
        }
        int sender = Payload.senderOf(sequence);
        counts[sender]++;
        sums[sender] += Payload.numberOf(sequence);
        return ++total;
    }

    void verify(Sent sent, long expected) {
        if (total != expected) {
            throw new IllegalStateException("Expected " + expected + " messages, and " + total + " arrived");
        }
        for (int sender = 0; sender < counts.length; sender++) {
            long end = sent.bySender().get(sender);
            long first = end - counts[sender];
            if (first < 0 || sums[sender] != (first + end - 1) * counts[sender] / 2) {
                throw new IllegalStateException("Messages of sender " + sender + " were lost or repeated");
            }
        }
    }
}
