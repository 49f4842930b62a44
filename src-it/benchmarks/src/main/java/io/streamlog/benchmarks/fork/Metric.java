package io.streamlog.benchmarks.fork;

/** The names of the figures that rounds give. */
public final class Metric {
    // Messages, or streams, a second.
    public static final String SEND = "send";
    public static final String REPLAY = "replay";
    public static final String NAMED_REPLAY = "named replay";
    public static final String CREATED = "created";
    public static final String DUPLICATES = "duplicates";

    // Microseconds.
    public static final String P50 = "p50";
    public static final String P99 = "p99";
    public static final String P999 = "p99.9";
    public static final String LONGEST = "longest";
    public static final String SEEK_OFFSET = "seek by offset";
    public static final String SEEK_TIME = "seek by time";
    public static final String FIRST_SEEK_OFFSET = "first seek by offset";
    public static final String FIRST_SEEK_TIME = "first seek by time";

    // Milliseconds from a send to its arrival at an idle consumer.
    public static final String WAKE_P50 = "wake p50";
    public static final String WAKE_P99 = "wake p99";
    public static final String WAKE_LONGEST = "wake longest";

    public static final String GIGABYTES = "GB";

    public static final String HEAP_MEGABYTES = "heap MB";
    public static final String LIVE_HEAP_MEGABYTES = "live heap MB";
    public static final String COUNT = "count";
    public static final String OPEN_MILLIS = "open ms";
    public static final String DATA_FILES_READ = "data files read";
    public static final String DESCRIPTORS = "descriptors";
    public static final String THREADS = "threads";
    public static final String STREAM_KIB = "stream KiB";
    public static final String MAPPED_WASTE_PERCENT = "mapped waste %";
    public static final String FILE_WASTE_PERCENT = "file waste %";
    public static final String CPU_PERCENT = "cpu %";
    public static final String SECONDS = "seconds";
    public static final String CPU_SECONDS = "cpu seconds";
    public static final String GIGABYTES_READ = "GB read";
    public static final String KEPT_PERCENT = "kept %";
    public static final String BYTES_PER_MESSAGE = "bytes a message";
    public static final String LEAST_BACKLOG_MEGABYTES = "least backlog MB";
    public static final String MOST_BACKLOG_MEGABYTES = "most backlog MB";
    public static final String SEEK_KIB = "seek KiB";
    public static final String SEEK_BLOCKS = "seek blocks";

    /** The time that the JIT compiler worked during a round, as a share of the round. */
    public static final String COMPILING = "compiling";

    private Metric() {}
}
