package io.streamlog.cli;

import io.streamlog.StreamInfo;
import io.streamlog.StreamStore;
import io.streamlog.cli.InternalStreams.Waiting;
import io.streamlog.internal.text.Text;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "forget",
        description = "Delete a consumer's stored position and waiting retries.",
        footer = "stream-log forget orders old-billing")
final class ForgetCommand extends ConsumerCommand {
    @Mixin
    Confirmation confirmation = new Confirmation();

    @Override
    Report runOnStream(StreamStore store) throws IOException {
        StreamInfo info = store.admin().describe(stream);
        StreamInfo.Consumer stored =
                findIn(info).orElseThrow(() -> new Failure(Suggestions.noSuchConsumer(stream, consumer, names(info))));
        Waiting waiting = new InternalStreams(store, console()).waitingFor(stream, consumer);
        int partitions = isOnKafka() ? info.segments().size() : 1;
        String place = partitions == 1 ? place(stored) : "all " + partitions + " partitions";
        String what = " the position of " + consumer + " in " + stream + ": " + place + ", with "
                + Text.count(stored.lag(), "message") + " unread" + waiting.besidesUnread() + ".";
        if (confirmation.mustAsk()) {
            confirmation.ask(new Page(false).say("This deletes" + what), console(), cancellation());
        }
        if (!confirmation.dryRun && !whileRestarted(() -> store.admin().forget(stream, consumer))) {
            throw new Failure("The position of " + consumer + " was deleted by someone else meanwhile.");
        }
        return reportWithRestarts(
                page().say(confirmation.verb() + what),
                new JsonObject()
                        .with("stream", stream)
                        .with("consumer", consumer)
                        .with("position", partitions == 1 ? stored.position() : null)
                        .with("waiting", waiting.messages())
                        .with("dryRun", confirmation.dryRun));
    }
}
