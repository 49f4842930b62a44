package io.streamlog.cli;

import io.streamlog.DirectoryInfo;
import io.streamlog.Inspection;
import io.streamlog.NoSuchStreamException;
import io.streamlog.StreamAdmin;
import io.streamlog.StreamLogException;
import io.streamlog.StreamStore;
import io.streamlog.internal.text.InternalNames;
import io.streamlog.internal.text.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "verify",
        description = {"Check every message and position, changing nothing.", "Exits with 1 if it finds damage."},
        footer = {"stream-log verify", "stream-log verify orders --json | jq '.streams[].damage'"})
final class VerifyCommand extends StoreCommand {
    @Parameters(arity = "0..1", paramLabel = "STREAM", description = "The stream's name. Default: every stream.")
    @Nullable
    String stream;

    @Mixin
    JsonFlag json = new JsonFlag();

    @Override
    String insteadOnKafka() {
        return "Kafka checks its own records, and 'stream-log cat STREAM' reads them all.";
    }

    @Override
    Report run(StreamStore store) {
        StreamAdmin admin = store.admin();
        List<String> names = stream == null
                ? admin.streams()
                : withInternal(store.stream(stream).name(), admin);
        List<String> problems = new ArrayList<>(stream == null ? unverifiable(admin.directories()) : List.of());
        List<Inspection> inspections = new ArrayList<>();
        Page page = page();
        for (String name : names) {
            try {
                cancellation().check();
                Inspection found = admin.verify(name, progress("Verifying " + name));
                inspections.add(found);
                describe(found, page);
                WrongClock.warnIfAhead(name, admin, clock(), console());
            } catch (NoSuchStreamException e) {
                if (name.equals(stream)) {
                    throw new Failure(Suggestions.noSuchStream(name, admin, root.kafka));
                }
            } catch (StreamLogException e) {
                problems.add(name + ": " + e.getMessage());
            } catch (Cancellation.Cancelled e) {
                console().clearStatus();
                console().print(wantsJson() ? "" : page.toString());
                throw e;
            }
        }
        if (names.isEmpty()) {
            problems.addAll(DirectoryProblems.streamFolders(admin.directories()));
        }
        if (names.isEmpty() && problems.isEmpty()) {
            page.say("No streams to verify.");
            DirectoryProblems.defaultInside(admin.directories()).ifPresent(page::say);
        }
        boolean sound = problems.isEmpty()
                && inspections.stream().allMatch(found -> found.damage().isEmpty());
        JsonObject report = new JsonObject()
                .with("ok", sound)
                .with("streams", inspections.stream().map(JsonViews::inspection).toList())
                .with("problems", problems);
        return new Report(page, report, sound, problems);
    }

    private static List<String> withInternal(String stream, StreamAdmin admin) {
        return Stream.concat(
                        Stream.of(stream),
                        admin.streams().stream().filter(name -> InternalNames.belongsTo(name, stream)))
                .toList();
    }

    /** A nightly check of a mistyped, unmounted or forbidden directory must not pass. */
    private static List<String> unverifiable(List<DirectoryInfo> directories) {
        DirectoryProblems.requireAny(directories);
        return DirectoryProblems.all(directories);
    }

    private static void describe(Inspection found, Page page) {
        String contents =
                Text.count(found.messages(), "intact message") + " in " + Text.count(found.segments(), "segment");
        String name = found.stream() + (InternalNames.isInternal(found.stream()) ? " (internal)" : "");
        if (found.damage().isEmpty()) {
            page.say(Tone.GOOD, name + ": ok, " + contents + ".");
        } else {
            page.say(Tone.BAD, name + ": damaged, " + contents + ".");
            listDamage(found, page);
            page.detail(
                    "To keep every intact message, run 'stream-log repair " + found.stream() + "' with the same -d.");
        }
    }

    static void listDamage(Inspection found, Page page) {
        for (Inspection.Damage damage : found.damage()) {
            String cost = damage.untilOffset() > damage.fromOffset()
                    ? Text.offsets(damage.fromOffset(), damage.untilOffset()) + " lost"
                    : "no message lost";
            page.detail(damage.file().toString()).detail("  " + cost + ": " + damage.problem());
        }
    }
}
