package io.streamlog.benchmarks.report;

/** A body size and a number of senders. */
public record Work(int bodyBytes, int senders) {
    /** The work that every peer runs. */
    public static final Work USUAL = new Work(1024, 1);

    public static final Work CONCURRENT = new Work(1024, 16);

    public String size() {
        return bodyBytes % 1024 == 0 ? bodyBytes / 1024 + " KiB" : bodyBytes + " B";
    }

    @Override
    public String toString() {
        return size() + ", " + senders + (senders == 1 ? " sender" : " senders");
    }
}
