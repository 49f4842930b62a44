package io.streamlog.cli;

import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.RedriveResult;
import io.streamlog.StreamStore;
import io.streamlog.internal.text.Text;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "redrive",
        description = {
            "Hand dead letters back to the consumer that failed them.",
            "STREAM is the dead letter stream, and positions are its own. The dead letters stay there, and no later run"
                    + " hands them back again. Exits with 1 if any could not be handed back."
        },
        footer = {
            "stream-log redrive orders.dead --dry-run",
            "stream-log redrive orders.dead --offset 2h --filter region=eu",
            "stream-log redrive orders.dead --filter CamelStreamLogFailedConsumer=shipping"
        })
final class RedriveCommand extends StreamCommand {
    @Mixin
    Range range = new Range();

    @Mixin
    Filter filter = new Filter();

    @Mixin
    PartitionFlag partition = new PartitionFlag();

    @Option(names = "--dry-run", order = 80, description = "Say what would be handed back, and change nothing.")
    boolean dryRun;

    @Mixin
    JsonFlag json = new JsonFlag();

    @Override
    Report runOnStream(StreamStore store) {
        ReadOptions selection = ReadOptions.from(range.start())
                .withUntil(range.end().orElse(Position.end()))
                .withFilter(filter.parse());
        List<String> streams = store.admin().streams();
        if (!streams.contains(stream)) {
            throw new Failure(Suggestions.noSuchStream(stream, store.admin(), root.kafka));
        }
        // The next run finishes a redrive that was cut short.
        cancellation().waitOnlyBriefly();
        RedriveResult result = store.stream(stream).redrive(partition.applyTo(selection), dryRun);

        List<String> refusals = refusals(result, streams);
        Page page = describe(result, !refusals.isEmpty());
        JsonObject report = new JsonObject()
                .with("stream", stream)
                .with("messages", result.total())
                .with("redriven", counts(result.redriven()))
                .with("alreadyRedriven", result.alreadyRedriven())
                .with("withoutConsumer", counts(result.withoutConsumer()))
                .with("notDeadLetters", result.notDeadLetters())
                .with("dryRun", dryRun);
        if (dryRun) {
            refusals.forEach(refusal -> page.say(Tone.WARNING, refusal));
            return Report.of(page, report);
        }
        return Report.of(page, report, refusals);
    }

    private Page describe(RedriveResult result, boolean anyRefused) {
        Page page = page();
        for (RedriveResult.Count count : result.redriven()) {
            page.say((dryRun ? "Would hand " : "Handed ") + Text.count(count.messages(), "dead letter")
                    + " back to the consumer " + count.consumer() + " of " + count.stream() + ".");
        }
        if (result.total() == 0) {
            page.say(dryRun ? "Nothing would be handed back." : "Nothing was handed back.");
        }
        if (result.alreadyRedriven() > 0) {
            page.say(Text.count(result.alreadyRedriven(), "dead letter") + " had been handed back before.");
        } else if (result.total() == 0 && !anyRefused) {
            page.say("No message of " + stream + " lies in the range and passes the filter.");
        }
        return page;
    }

    private List<String> refusals(RedriveResult result, List<String> streams) {
        List<String> refusals = new ArrayList<>();
        for (RedriveResult.Count count : result.withoutConsumer()) {
            String what = "Cannot hand back " + Text.count(count.messages(), "dead letter") + " from " + count.stream();
            refusals.add(
                    count.consumer() == null
                            ? what + ": the consumer had no name. Only one with a consumer-name can be handed any."
                            : what + ": the consumer " + count.consumer() + " has no position there. "
                                    + remedy(count, streams));
        }
        if (result.notDeadLetters() > 0) {
            refusals.add("Cannot hand back " + Text.count(result.notDeadLetters(), "message") + " of " + stream
                    + ": not written by a consumer's dead-letter option. Name the stream that this option names.");
        }
        return refusals;
    }

    /** Advises a seek only where it can work: on a stream that exists, and under the right prefix. */
    private String remedy(RedriveResult.Count count, List<String> streams) {
        if (isOnKafka()) {
            for (String prefix : Suggestions.prefixesOf(count.stream(), streams)) {
                if (stream.startsWith(prefix) && !stream.equals(prefix)) {
                    return "Did you mean 'redrive " + stream.substring(prefix.length()) + " "
                            + root.kafka.withLongerPrefix(prefix) + "'?";
                }
            }
        }
        String check = "Check " + (isOnKafka() ? "--topic-prefix and that the stream is migrated" : "-d");
        return streams.contains(count.stream())
                ? check + ", or create it with 'stream-log seek " + count.stream() + " " + count.consumer() + " next'."
                : "There is no such stream. " + check + ".";
    }

    private static List<JsonObject> counts(List<RedriveResult.Count> counts) {
        return counts.stream()
                .map(count -> new JsonObject()
                        .with("stream", count.stream())
                        .with("consumer", count.consumer())
                        .with("messages", count.messages()))
                .toList();
    }
}
