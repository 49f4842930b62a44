package io.streamlog.cli;

import io.streamlog.TrimMode;
import io.streamlog.TrimResult;
import io.streamlog.Units;
import io.streamlog.internal.text.Text;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** What {@code trim} and {@code reclaim} share: sparing unread messages, and saying what went. */
final class Trimming {
    @Option(names = "--force", order = 70, description = "Also delete what a named consumer has not read.")
    boolean force;

    TrimMode[] modes(boolean dryRun) {
        List<TrimMode> modes = new ArrayList<>();
        if (dryRun) {
            modes.add(TrimMode.DRY_RUN);
        }
        if (force) {
            modes.add(TrimMode.FORCE);
        }
        return modes.toArray(TrimMode[]::new);
    }

    Page describe(List<TrimResult> results, String verb, Page page) {
        for (TrimResult result : results) {
            if (result.segments() > 0) {
                page.say(verb + " " + Text.count(result.segments(), "segment") + " of " + result.stream() + ": "
                        + Text.count(result.messages(), "message") + " before offset " + result.firstOffset() + ", "
                        + Units.formatSize(result.bytes()) + ".");
            }
            String unread = String.join(", ", result.unreadBy())
                    + (result.unreadBy().size() == 1 ? " has" : " have") + " not read";
            if (result.sparedSegments() > 0) {
                page.say(
                        Tone.WARNING,
                        "Spared " + Text.count(result.sparedSegments(), "segment") + " of " + result.stream() + " that "
                                + unread + ". --force deletes unread messages too.");
            } else if (force && !result.unreadBy().isEmpty()) {
                page.say(Tone.WARNING, "That includes messages that " + unread + ".");
            }
        }
        return page;
    }
}
