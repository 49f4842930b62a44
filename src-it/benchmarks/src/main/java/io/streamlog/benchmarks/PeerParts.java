package io.streamlog.benchmarks;

import io.streamlog.benchmarks.fork.Fork;
import io.streamlog.benchmarks.fork.Request;
import io.streamlog.benchmarks.peers.Peer;
import io.streamlog.benchmarks.peers.SharedBroker;
import io.streamlog.benchmarks.report.Row;
import io.streamlog.benchmarks.report.Work;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The parts that compare peers: who runs beside whom, on what work, and for how long. */
final class PeerParts {
    private static final Set<Peer> SLOW = Set.of(Peer.FILE, Peer.ARTEMIS, Peer.ARTEMIS_FSYNC);
    /** More senders add nothing to these: one pipelined sender keeps Kafka busy. */
    private static final Set<Peer> ONE_SENDER = Set.of(Peer.KAFKA, Peer.FILE, Peer.NOTHING);

    private final Run run;
    private final Options options;

    PeerParts(Run run) {
        this.run = run;
        this.options = run.options();
    }

    /** A broker works in the background, so each has the machine to itself. */
    void throughput() throws IOException, InterruptedException {
        heat(Peer.STREAM_LOG, Peer.SEDA);
        heat(Peer.KAFKA);
        heat(Peer.ARTEMIS);
        heat(Peer.FILE);
        heat(Peer.NOTHING, Peer.CHRONICLE, Peer.WRITES);
    }

    void sync() throws IOException, InterruptedException {
        heat(Peer.SYNC_ALWAYS, Peer.FDATASYNC);
        heat(Peer.ARTEMIS_FSYNC);
    }

    void batches() throws IOException, InterruptedException {
        List<Integer> sizes = options.sizes.isEmpty() ? List.of(1024, 100) : options.bodySizes();
        batches(sizes, chosen(Peer.STREAM_LOG, Peer.WRITES, Peer.SEDA));
        batches(sizes, chosen(Peer.KAFKA));
        batches(options.sizes.isEmpty() ? List.of(1024) : sizes, chosen(Peer.SYNC_ALWAYS, Peer.FDATASYNC));
    }

    void io() throws IOException, InterruptedException {
        withOption(Request.THROUGHPUT, chosen(Peer.IO_MAPPED, Peer.IO_FILE));
    }

    void dedup() throws IOException, InterruptedException {
        withOption(Request.WITH_IDS, chosen(Peer.STREAM_LOG, Peer.DEDUP));
    }

    void endToEnd() throws IOException, InterruptedException {
        List<Peer> peers = chosen(Peer.STREAM_LOG, Peer.SEDA);
        run.announce("end to end: " + peers);
        try (Heat heat = new Heat(run)) {
            for (Peer peer : peers) {
                heat.warmUp(peer, usual(Request.END_TO_END, 500), options.scaled(warmUpMillis(peer)));
            }
            heat.measure(peers, options.rounds(5), peer -> usual(Request.END_TO_END, 1100), Row.EndToEnd::new);
        }
    }

    void latency() throws IOException, InterruptedException {
        List<Peer> peers = chosen(Peer.STREAM_LOG, Peer.SEDA);
        Request request = usual(Request.LATENCY, 1100);
        run.announce("latency: " + peers);
        try (Heat heat = new Heat(run)) {
            for (Peer peer : peers) {
                // At 10,000 a second alone, the compiler would be busy for most of the rounds.
                heat.warmUp(peer, usual(Request.END_TO_END, 500), options.scaled(warmUpMillis(peer)));
                heat.warmUp(peer, request, options.scaled(warmUpMillis(peer)));
            }
            heat.measure(peers, options.rounds(5), peer -> request, Row.Latency::new);
        }
    }

    /** Both components meet the same broker, equally warm. */
    void onKafka() throws IOException, InterruptedException {
        try (Fork broker = run.fork(SharedBroker.BROKER, Run.USUAL_HEAP)) {
            String address = SharedBroker.addressFlag(broker);
            onBroker(address, 24_000, chosen(Peer.ON_KAFKA, Peer.CAMEL_KAFKA));
            onBroker(address, 6_000, chosen(Peer.ON_KAFKA_WAITING, Peer.CAMEL_KAFKA_WAITING));
        }
    }

    private void batches(List<Integer> sizes, List<Peer> candidates) throws IOException, InterruptedException {
        try (Heat heat = new Heat(run)) {
            for (int size : sizes) {
                Work work = new Work(size, 1);
                boolean first = size == sizes.get(0);
                // The limit and seda: are the yardsticks for 1 KiB.
                List<Peer> peers = candidates.stream()
                        .filter(peer -> first || !options.sizes.isEmpty() || !(peer.isBare() || peer == Peer.SEDA))
                        .toList();
                if (peers.isEmpty()) {
                    continue;
                }
                run.announce("batches of " + work.size() + ": " + peers);
                for (Peer peer : peers) {
                    // A bare loop has little to compile, and a later size runs the same code as the first.
                    long warmUp = peer.isBare() ? 1000 : warmUpMillis(peer) / (first ? 1 : 3);
                    heat.warmUp(peer, inBatches(peer, size, 400), options.scaled(warmUp));
                }
                heat.measure(
                        peers,
                        options.rounds(5),
                        peer -> inBatches(peer, size, batchMillis(peer)),
                        peer -> new Row.Batches(peer, work));
            }
        }
    }

    private Request inBatches(Peer peer, int size, long millis) {
        String action = peer == Peer.SEDA ? Request.THROUGHPUT : Request.BATCHES;
        return new Request(action, size, 1, options.scaled(millis), 0);
    }

    /** Batches can outrun the disk, which holds their sender back only after the first second. */
    private static long batchMillis(Peer peer) {
        return peer == Peer.STREAM_LOG || peer == Peer.WRITES ? 2200 : millis(peer);
    }

    private void withOption(String action, List<Peer> peers) throws IOException, InterruptedException {
        try (Heat heat = new Heat(run)) {
            for (Peer peer : peers) {
                heat.warmUp(peer, usual(action, 400), options.scaled(warmUpMillis(peer)));
            }
            heat.measure(peers, options.rounds(5), peer -> usual(action, millis(peer)), Row.WithOption::new);
        }
    }

    private void onBroker(String addressFlag, long warmUpMillis, List<Peer> peers)
            throws IOException, InterruptedException {
        if (peers.isEmpty()) {
            return;
        }
        run.announce("on one broker: " + peers);
        try (Heat heat = new Heat(run, addressFlag)) {
            // Twice, because the first peer's first turn also warms the broker, and shares the cores with its compiler.
            for (int turn = 0; turn < 2; turn++) {
                for (Peer peer : peers) {
                    heat.warmUp(peer, request(Work.USUAL, 400), options.scaled(warmUpMillis));
                }
            }
            heat.measure(peers, options.rounds(5), peer -> request(Work.USUAL, millis(peer)), Row.OnKafka::new);
        }
    }

    private void heat(Peer... candidates) throws IOException, InterruptedException {
        try (Heat heat = new Heat(run)) {
            for (Work work : works()) {
                List<Peer> peers = chosen(candidates).stream()
                        .filter(peer -> runs(peer, work))
                        .toList();
                if (peers.isEmpty()) {
                    continue;
                }
                run.announce(work + ": " + peers);
                for (Peer peer : peers) {
                    heat.warmUp(peer, request(work, 400), options.scaled(warmUpMillis(peer)));
                }
                boolean slow = SLOW.containsAll(peers);
                heat.measure(
                        peers,
                        options.rounds(work.equals(Work.USUAL) && !slow ? 5 : 3),
                        peer -> request(work, millis(peer)),
                        peer -> new Row.Throughput(peer, work));
            }
        }
    }

    private List<Work> works() {
        List<Integer> sizes = options.sizes.isEmpty() ? List.of(1024, 100, 64 << 10) : options.bodySizes();
        return sizes.stream()
                .flatMap(size -> options.senders.stream().distinct().map(senders -> new Work(size, senders)))
                .toList();
    }

    private boolean runs(Peer peer, Work work) {
        if (peer.isBare() && work.senders() > 1) {
            return false;
        }
        if (!options.sizes.isEmpty() || work.equals(Work.USUAL)) {
            return true;
        }
        // The default run leaves out what tells little, such as seda: with other sizes: it copies no body.
        return work.bodyBytes() == Work.USUAL.bodyBytes()
                ? !ONE_SENDER.contains(peer)
                : peer == Peer.STREAM_LOG && work.senders() == 1;
    }

    /** The brokers have far more code to compile. */
    private static long warmUpMillis(Peer peer) {
        return switch (peer) {
            case KAFKA, ARTEMIS, ARTEMIS_FSYNC -> 45_000;
            default -> 15_000;
        };
    }

    /** A round of stream-log spans its flush interval, or it would not pay for the flush. */
    private static long millis(Peer peer) {
        return switch (peer) {
            case STREAM_LOG, IO_MAPPED, IO_FILE, DEDUP -> 1100;
            case KAFKA, ON_KAFKA, CAMEL_KAFKA, ON_KAFKA_WAITING, CAMEL_KAFKA_WAITING -> 1100;
            case ARTEMIS, ARTEMIS_FSYNC -> 800;
            case SEDA, FILE, SYNC_ALWAYS, FDATASYNC -> 500;
            case NOTHING, CHRONICLE, WRITES -> 300;
        };
    }

    private Request request(Work work, long millis) {
        return new Request(Request.THROUGHPUT, work.bodyBytes(), work.senders(), options.scaled(millis), 0);
    }

    private Request usual(String action, long millis) {
        return new Request(action, Work.USUAL.bodyBytes(), 1, options.scaled(millis), 0);
    }

    private List<Peer> chosen(Peer... candidates) {
        return Stream.of(candidates).filter(options.peers::contains).toList();
    }
}
