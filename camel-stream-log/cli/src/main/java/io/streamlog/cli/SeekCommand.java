package io.streamlog.cli;

import io.streamlog.StreamInfo;
import io.streamlog.StreamStore;
import io.streamlog.internal.text.Names;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "seek",
        description = "Set where a consumer resumes.",
        footer = {
            "stream-log seek orders billing 1200",
            "stream-log seek orders billing +1 --dry-run",
            "stream-log seek orders billing +1 --restart",
            "stream-log seek orders billing 2026-01-31T08:00Z",
            "stream-log seek orders billing next"
        })
final class SeekCommand extends ConsumerCommand {
    @Parameters(
            index = "2",
            paramLabel = "POSITION",
            description =
                    "first, last, next, an offset, +N to skip N offsets, -N for the last N, a timestamp, or a duration"
                            + " for that long ago.")
    String position = "";

    @Mixin
    PartitionFlag partition = new PartitionFlag();

    @Option(names = "--dry-run", order = 80, description = "Say where the consumer would go, and change nothing.")
    boolean dryRun;

    @Option(
            names = {"-y", "--yes"},
            order = 81,
            description = "On a terminal, do not ask about a name or a position that looks like a mistake.")
    boolean yes;

    private record Move(List<StreamInfo> from, long offset) {}

    @Override
    Report runOnStream(StreamStore store) throws IOException {
        Names.check("consumer", consumer);
        List<StreamInfo> before = store.admin().describePartitions(stream);
        SeekPlan plan = new SeekPlan(consumer, position, before, partition.number);
        if (!isOnKafka() && !plan.names().contains(consumer)) {
            if (restart) {
                throw new Failure(Suggestions.noSuchConsumer(stream, consumer, plan.names())
                        + " To create it, leave --restart out.");
            }
            Names.checkDistinct("consumer", consumer, plan.names());
        }
        ConsumerStatus status = dryRun || plan.isForward()
                ? new ConsumerStatuses(store, console(), cancellation()).of(before.get(0), consumer)
                : ConsumerStatus.ABSENT;
        Optional<String> missed = plan.isForward() ? plan.missed(status.failure()) : Optional.empty();
        if (!dryRun && !yes && !wantsJson() && console().isInteractive()) {
            confirm(Stream.concat(missed.stream(), plan.doubts(clock().instant()).stream())
                    .toList());
        } else {
            missed.ifPresent(doubt -> console().notice("warning: " + doubt));
        }
        if (dryRun) {
            warnIfRunning(status);
            return report(before, before, plan.offsets(store.stream(stream)));
        }
        Move move = whileRestarted(() -> {
            // The consumer may have gone on until it was stopped.
            List<StreamInfo> from = restart ? store.admin().describePartitions(stream) : before;
            Integer only = partition.number;
            return new Move(
                    from,
                    only == null
                            ? store.admin().seek(stream, consumer, plan.target())
                            : store.admin().seek(stream, consumer, only, plan.target()));
        });
        List<StreamInfo> after = store.admin().describePartitions(stream);
        return report(move.from(), after, before.size() == 1 ? Map.of(0, move.offset()) : storedIn(after));
    }

    private void warnIfRunning(ConsumerStatus status) {
        if (!restart && status.isHeld()) {
            console()
                    .notice("warning: " + consumer + " is running, so the seek would be refused. Stop its route first"
                            + (isOnKafka() ? "." : ", or add --restart."));
        }
    }

    private void confirm(List<String> doubts) throws IOException {
        Page page = new Page(false);
        doubts.forEach(page::say);
        if (!doubts.isEmpty()
                && !Confirmation.isYes(Confirmation.answerTo(page + "Seek anyway?", console(), cancellation()))) {
            throw new Failure("Nothing was changed.");
        }
    }

    private Map<Integer, Long> storedIn(List<StreamInfo> partitions) {
        Map<Integer, Long> offsets = new HashMap<>();
        for (int number = 0; number < partitions.size(); number++) {
            Optional<StreamInfo.Consumer> stored = findIn(partitions.get(number));
            if (stored.isPresent() && (partition.number == null || partition.number == number)) {
                offsets.put(number, stored.get().position());
            }
        }
        return offsets;
    }

    private Report report(List<StreamInfo> before, List<StreamInfo> after, Map<Integer, Long> offsets) {
        Page page = page();
        JsonObject report = new JsonObject().with("stream", stream).with("consumer", consumer);
        List<JsonObject> moves = new ArrayList<>();
        for (int number = 0; number < before.size(); number++) {
            Long offset = offsets.get(number);
            if (offset != null && before.size() == 1) {
                explain(consumer, before.get(0), after.get(0), offset, page, report);
            } else if (offset != null) {
                moves.add(explain(
                        consumer + " in partition " + number,
                        before.get(number),
                        after.get(number),
                        offset,
                        page,
                        new JsonObject().with("partition", number)));
            }
        }
        if (before.size() > 1) {
            report.with("position", null).with("previousPosition", null).with("partitions", moves);
        }
        return reportWithRestarts(page, report.with("dryRun", dryRun));
    }

    /** Adds the move in one partition to {@code page} and {@code json}, and returns the latter. */
    private JsonObject explain(
            String who, StreamInfo before, StreamInfo after, long offset, Page page, JsonObject json) {
        Optional<StreamInfo.Consumer> previous = findIn(before);
        page.say(previous.map(old ->
                        (dryRun ? "Would move " : "Moved ") + who + " from " + place(old) + " to " + offset + ".")
                .orElseGet(() -> (dryRun ? "Would create" : "Created") + " the consumer " + who + " at offset " + offset
                        + "." + Suggestions.didYouMean(consumer, names(before))));
        String will = dryRun ? "would" : "will";
        if (offset > after.nextOffset()) {
            console().notice("warning: " + SeekPlan.beyondTheEnd(who, will, after.nextOffset(), offset));
        } else if (offset < after.firstOffset()) {
            console()
                    .notice("warning: The oldest offset kept is " + after.firstOffset() + ", so " + who + " " + will
                            + " meet a gap.");
        }
        return json.with("position", offset)
                .with(
                        "previousPosition",
                        previous.map(StreamInfo.Consumer::position).orElse(null));
    }
}
