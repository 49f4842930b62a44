package io.streamlog.benchmarks.load;

import java.util.List;

/**
 * What a run of the senders got acknowledged.
 *
 * @param bySender how many messages each sender sent
 * @param nanos from the first send to the last acknowledgement
 */
public record Sent(List<Long> bySender, long nanos) {
    public long count() {
        return bySender.stream().mapToLong(Long::longValue).sum();
    }

    /** Returns the messages, if each send held {@code each} of them. */
    public Sent times(int each) {
        return new Sent(bySender.stream().map(sends -> sends * each).toList(), nanos);
    }

    public double perSecond() {
        return count() * 1e9 / nanos;
    }
}
