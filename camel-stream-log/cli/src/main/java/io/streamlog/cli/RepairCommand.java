package io.streamlog.cli;

import io.streamlog.Inspection;
import io.streamlog.StreamStore;
import io.streamlog.internal.text.Text;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "repair",
        description = "Keep every intact message, and set the damaged files aside.",
        footer = "stream-log verify orders || stream-log repair orders")
final class RepairCommand extends StreamCommand {
    @Mixin
    JsonFlag json = new JsonFlag();

    @Override
    String remedyWhenHeld() {
        return overJmx("repair");
    }

    @Override
    Report runOnStream(StreamStore store) {
        Inspection found;
        try {
            found = store.admin().repair(stream, progress("Repairing " + stream));
        } catch (Cancellation.Cancelled e) {
            console().notice("Run the command again to finish the repair.");
            throw e;
        }
        Page page = page();
        String holds = " holds " + Text.count(found.messages(), "message") + ".";
        if (found.damage().isEmpty()) {
            page.say(Tone.GOOD, "Nothing to repair: " + stream + holds);
        } else {
            page.say("Repaired " + stream + ", which now" + holds + " Lost offsets read as gaps.");
            VerifyCommand.listDamage(found, page);
        }
        if (!found.setAside().isEmpty()) {
            page.say("The damaged files are set aside, and can be deleted:");
            found.setAside().forEach(file -> page.detail(file.toString()));
        }
        return Report.of(page, JsonViews.inspection(found).with("setAside", found.setAside()));
    }
}
