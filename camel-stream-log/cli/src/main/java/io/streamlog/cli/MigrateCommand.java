package io.streamlog.cli;

import io.streamlog.KafkaOptions;
import io.streamlog.Position;
import io.streamlog.StreamInfo;
import io.streamlog.StreamStore;
import io.streamlog.cli.InternalStreams.Waiting;
import io.streamlog.internal.text.Text;
import io.streamlog.kafka.internal.migration.Migration;
import java.util.Collections;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "migrate",
        description = {
            "Copy a stream from disk to Kafka.",
            "The topic gets its offsets, timestamps, stored positions and waiting retries. Stop the application first."
                    + " The stream on disk stays as it is, and an interrupted run can be run again."
        },
        customSynopsis = "stream-log migrate [OPTIONS] STREAM --brokers=HOST:PORT",
        footer = {
            "stream-log migrate orders -d /var/lib/streams --brokers kafka1:9092",
            "stream-log migrate orders.dead --brokers kafka1:9092 --topic-prefix shop."
        })
final class MigrateCommand extends StreamCommand {
    @Option(
            names = "--offset",
            paramLabel = "POSITION",
            order = 1,
            description = "Leave out the messages before this position.")
    String offset = "first";

    @Mixin
    JsonFlag json = new JsonFlag();

    @Override
    StreamStore.Builder store() {
        return diskStore();
    }

    @Override
    String remedyWhenHeld() {
        return "A migration needs the application to be stopped.";
    }

    @Override
    Report runOnStream(StreamStore store) {
        Position start = Position.parse("--offset", offset);
        KafkaOptions cluster = root.kafka.toOptions(root);
        Migration migration;
        long copied;
        StreamInfo topic;
        List<Waiting> waiting;
        try (StreamStore kafka =
                StreamStore.onKafka(cluster).clock(clock()).deferRetention().open()) {
            migration = new Migration(store, kafka, clock());
            copied = migration.run(stream, start, progress("Migrating " + stream));
            topic = kafka.admin().describe(stream);
            waiting = new InternalStreams(kafka, console()).waitingIn(topic);
        } catch (Cancellation.Cancelled e) {
            console().notice("The migration is not finished. Run it again before the application starts on Kafka.");
            throw e;
        }
        long messages = topic.messages() - migration.holes(stream, topic.firstOffset(), topic.nextOffset());
        String offsets = messages == 0 ? "" : " at " + Text.offsets(topic.firstOffset(), topic.nextOffset());
        Page page = page().say("Migrated " + stream + " to the topic " + topic.folder() + ": "
                + Text.count(messages, "message") + offsets + "."
                + (copied < messages ? " This run copied " + Words.number(copied) + "." : ""));
        for (int index = 0; index < waiting.size(); index++) {
            StreamInfo.Consumer consumer = topic.consumers().get(index);
            long unread = consumer.lag()
                    - migration.holes(stream, Math.max(consumer.position(), topic.firstOffset()), topic.nextOffset());
            page.detail("consumer " + consumer.name() + " at offset " + consumer.position() + ", "
                    + Text.count(unread, "message") + " unread"
                    + waiting.get(index).besidesUnread());
        }
        page.say("The topic " + topic.settings() + ". The stream on disk is unchanged.");
        // A migration refuses a topic that is being consumed.
        List<ConsumerStatus> absent = Collections.nCopies(waiting.size(), ConsumerStatus.ABSENT);
        return Report.of(page, JsonViews.topic(topic, waiting, absent).with("copied", copied));
    }
}
