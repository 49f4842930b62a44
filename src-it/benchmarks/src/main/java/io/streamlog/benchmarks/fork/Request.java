package io.streamlog.benchmarks.fork;

import java.time.Duration;

/**
 * One round, asked of a forked JVM.
 *
 * @param action what to do, in the subject's own words
 * @param bodyBytes the size of each body
 * @param senders the sending threads
 * @param millis how long the round runs
 * @param count a number of bytes, messages, segments or streams, for the actions that take one
 */
public record Request(String action, int bodyBytes, int senders, long millis, long count) {
    public static final String THROUGHPUT = "throughput";
    public static final String BATCHES = "batches";
    public static final String WITH_IDS = "with-ids";
    public static final String END_TO_END = "end-to-end";
    public static final String LATENCY = "latency";

    public Duration time() {
        return Duration.ofMillis(millis);
    }

    String toLine() {
        return action + " " + bodyBytes + " " + senders + " " + millis + " " + count;
    }

    static Request parse(String line) {
        String[] words = line.split(" ", -1);
        return new Request(
                words[0],
                Integer.parseInt(words[1]),
                Integer.parseInt(words[2]),
                Long.parseLong(words[3]),
                Long.parseLong(words[4]));
    }
}
