package io.streamlog.benchmarks.report;

import io.streamlog.benchmarks.peers.Peer;

/** What a set of figures was measured on. */
public sealed interface Row {
    /** Rates of a peer that was warmed up for them. */
    sealed interface Rates extends Row {
        Peer peer();

        /** Tells them from the peer's other rates. */
        String conditions();
    }

    /** A peer's rates. */
    record Throughput(Peer peer, Work work) implements Rates {
        @Override
        public String conditions() {
            return work.toString();
        }
    }

    /** A peer's rates in batches, or one by one if it takes none. */
    record Batches(Peer peer, Work work) implements Rates {
        @Override
        public String conditions() {
            return work.size() + ", in the table of batches";
        }
    }

    /** stream-log's rates with one option changed, or with none. */
    record WithOption(Peer peer) implements Rates {
        @Override
        public String conditions() {
            return "comparing options";
        }
    }

    /** A peer's rate with a consumer receiving while the sender sends. */
    record EndToEnd(Peer peer) implements Row {}

    /** A peer's rates on the broker that stream-log and camel-kafka share. */
    record OnKafka(Peer peer) implements Rates {
        @Override
        public String conditions() {
            return "on one broker";
        }
    }

    /** A peer's delays. */
    record Latency(Peer peer) implements Row {}

    /** The rates that JMH measures. */
    enum Alone implements Row {
        CORE,
        CHRONICLE
    }

    /** An idle consumer, by its option and by whether messages wait for it. */
    enum Waiting implements Row {
        NO_OPTION,
        NO_RETRIES,
        RETRIES,
        NONE_DELAYED,
        DELAYED
    }

    /** A hundred idle consumers, by where their streams' writer is. */
    enum Idle implements Row {
        SAME_PROCESS,
        OTHER_PROCESS,
        NO_WRITER
    }

    /** The same sends, with and without an id on each. */
    enum Ids implements Row {
        WITHOUT,
        WITH
    }

    /** The same events, with and without {@code compress}. */
    enum Compress implements Row {
        OFF,
        ON
    }

    /** The costs that must not grow, each at a usual size and at ten times it. */
    enum Growth implements Row {
        USUAL_SIZE,
        TENFOLD_SIZE,
        USUAL_SEGMENTS,
        TENFOLD_SEGMENTS,
        FULL_SEGMENT,
        USUAL_STREAMS,
        TENFOLD_STREAMS,
        USUAL_KEYS,
        TENFOLD_KEYS
    }
}
