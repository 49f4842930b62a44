package io.streamlog.cli;

import io.streamlog.BrokerUnavailableException;
import io.streamlog.OnLoss;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.StoredMessage;
import io.streamlog.StreamLog;
import io.streamlog.StreamReader;
import io.streamlog.StreamStore;
import io.streamlog.Units;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "cat",
        description = "Print a stream's messages, one a line.",
        footer = {
            "stream-log cat orders --offset -10 --follow",
            "stream-log cat orders --offset 1200 --until 1300 --json > fixture.jsonl",
            "stream-log cat orders --offset 2h --filter region=eu,uk",
            "stream-log cat orders --key c-42 --limit 5",
            "stream-log cat orders.dead --grep ConnectException --verbose"
        })
final class CatCommand extends StreamCommand {
    private static final Duration CANCELLATION_CHECK = Duration.ofMillis(200);

    @Mixin
    Range range = new Range();

    @Option(
            names = {"-f", "--follow"},
            order = 3,
            description = "Wait for new messages, until Ctrl-C or --until.")
    boolean follow;

    @Mixin
    Filter filter = new Filter();

    @Mixin
    Search search = new Search();

    @Mixin
    PartitionFlag partition = new PartitionFlag();

    @Option(
            names = "--on-gap",
            paramLabel = "skip|stop",
            order = 6,
            description = "At messages that were deleted. Default: skip, with a warning.")
    String onGap = "skip";

    @Option(
            names = "--on-corruption",
            paramLabel = "stop|skip",
            order = 7,
            description = "At a damaged message. Default: stop.")
    String onCorruption = "stop";

    @Option(
            names = "--json",
            order = 8,
            description = "Print lossless JSON Lines, with offset, timestamp, key and headers.")
    boolean json;

    @Option(
            names = "--verbose",
            order = 9,
            description = "Also print offset, time, key and headers, such as why a dead letter failed.")
    boolean verbose;

    private boolean inOutage;

    @Override
    Report runOnStream(StreamStore store) throws IOException {
        ReadOptions options = options();
        long left = search.limit();
        cancellation().waitOnlyBriefly();
        if (!store.admin().streams().contains(stream)) {
            String missing = Suggestions.noSuchStream(stream, store.admin(), root.kafka);
            if (!follow) {
                throw new Failure(missing);
            }
            console().notice("warning: " + missing + " Waiting for it.");
        }
        StreamLog log = store.stream(stream);
        try (StreamReader reader = log.read(partition.applyTo(options));
                MessagePrinter printer = new MessagePrinter(console(), json, verbose, log.partitionCount() > 1)) {
            // An --until beyond the end must not keep this chasing a busy writer.
            Map<Integer, Long> ends = follow ? Map.of() : endsOf(log);
            while (left > 0 && !cancellation().isRequested() && !console().out().hasEnded()) {
                StoredMessage message = follow ? awaitNext(reader, printer) : reader.next();
                if (message != null && (follow || isBefore(ends, message.partition(), message.offset()))) {
                    if (search.matches(message)) {
                        printer.print(message);
                        left--;
                    }
                } else if (message == null ? !follow || reader.isFinished() : hasPassed(ends, reader)) {
                    break;
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new Cancellation.Cancelled();
        }
        return Report.none();
    }

    /** Returns null after a short wait, also in an outage, which it warns of once. */
    private @Nullable StoredMessage awaitNext(StreamReader reader, MessagePrinter printer)
            throws IOException, InterruptedException {
        try {
            StoredMessage message = reader.next();
            if (message == null) {
                printer.flush();
                message = reader.next(CANCELLATION_CHECK);
            }
            inOutage = false;
            return message;
        } catch (BrokerUnavailableException e) {
            printer.flush();
            if (!inOutage) {
                console().notice("warning: " + e.getMessage() + " Waiting.");
            }
            inOutage = true;
            Thread.sleep(CANCELLATION_CHECK.toMillis());
            return null;
        }
    }

    private static Map<Integer, Long> endsOf(StreamLog log) {
        return IntStream.range(0, log.partitionCount())
                .boxed()
                .collect(Collectors.toMap(each -> each, log::nextOffset));
    }

    private static boolean isBefore(Map<Integer, Long> ends, int partition, long offset) {
        return offset < ends.getOrDefault(partition, 0L);
    }

    private static boolean hasPassed(Map<Integer, Long> ends, StreamReader reader) {
        return reader.positions().entrySet().stream()
                .noneMatch(position -> isBefore(ends, position.getKey(), position.getValue()));
    }

    private ReadOptions options() {
        ReadOptions options = ReadOptions.from(range.start())
                .withFilter(filter.parse())
                .withOnGap(Units.parseChoice("--on-gap", onGap, OnLoss.class))
                .withOnCorruption(Units.parseChoice("--on-corruption", onCorruption, OnLoss.class));
        return range.end().map(options::withUntil).orElse(follow ? options : options.withUntil(Position.end()));
    }
}
