package io.streamlog.cli;

import io.streamlog.Position;
import io.streamlog.StreamInfo;
import io.streamlog.StreamStore;
import io.streamlog.internal.text.Text;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "seek",
        description = "Set where a stopped consumer resumes.",
        footer = {
            "stream-log seek orders billing 1200",
            "stream-log seek orders billing 2026-01-31T08:00Z",
            "stream-log seek orders billing next"
        })
final class SeekCommand extends ConsumerCommand {
    @Parameters(
            index = "2",
            paramLabel = "POSITION",
            description =
                    "first, last, next, an offset, -N for the last N, a timestamp, or a duration for that long ago.")
    String position = "";

    @Override
    String remedyWhenHeld() {
        return stopRouteFirst("seek");
    }

    @Override
    Report runOnStream(StreamStore store) {
        Position target = Position.parse("position", position);
        StreamInfo before = store.admin().describe(stream);
        Optional<StreamInfo.Consumer> previous = findIn(before);
        long offset = store.admin().seek(stream, consumer, target);
        Page page = page().say(previous.map(old -> "Moved " + consumer + " from " + place(old) + " to " + offset + ".")
                .orElseGet(() -> "Created the consumer " + consumer + " at offset " + offset + "."
                        + Suggestions.didYouMean(consumer, names(before))));
        StreamInfo after = store.admin().describe(stream);
        if (offset > after.nextOffset()) {
            console()
                    .notice("warning: The next offset is " + after.nextOffset() + ", so " + consumer + " will not get "
                            + Text.offsets(after.nextOffset(), offset) + ".");
        } else if (offset < after.firstOffset()) {
            console()
                    .notice("warning: The oldest offset kept is " + after.firstOffset() + ", so " + consumer
                            + " will meet a gap.");
        }
        return Report.of(
                page,
                new JsonObject()
                        .with("stream", stream)
                        .with("consumer", consumer)
                        .with("position", offset)
                        .with(
                                "previousPosition",
                                previous.map(StreamInfo.Consumer::position).orElse(null)));
    }
}
