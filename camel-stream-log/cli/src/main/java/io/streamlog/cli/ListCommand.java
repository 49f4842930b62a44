package io.streamlog.cli;

import io.streamlog.DirectoryInfo;
import io.streamlog.NoSuchStreamException;
import io.streamlog.StreamInfo;
import io.streamlog.StreamLogException;
import io.streamlog.StreamStore;
import io.streamlog.Units;
import io.streamlog.internal.text.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "list",
        description = "Show disk space, and the streams with their size and lag.",
        footer = {"stream-log list -d /mnt/a -d /mnt/b", "stream-log list --json | jq '.streams[] | {name, bytes}'"})
final class ListCommand extends StoreCommand {
    private static final int BAR_WIDTH = 30;
    private static final int NEARLY_FULL_PERCENT = 90;
    private static final int LONGEST_CONSUMER = 16;

    @Mixin
    JsonFlag json = new JsonFlag();

    @Override
    Report run(StreamStore store) {
        List<StreamInfo> streams = new ArrayList<>();
        List<String> problems = new ArrayList<>();
        for (String name : store.admin().streams()) {
            cancellation().check();
            try {
                streams.add(store.admin().describe(name));
            } catch (NoSuchStreamException ignored) {
                // Deleted since it was listed.
            } catch (StreamLogException e) {
                problems.add(name + ": " + e.getMessage());
            }
        }
        List<DirectoryInfo> directories = store.admin().directories();
        problems.addAll(DirectoryProblems.forbidden(directories));
        Map<Path, List<StreamInfo>> byDirectory =
                streams.stream().collect(Collectors.groupingBy(each -> Folders.directoryOf(each, directories)));
        Page page = page();
        for (DirectoryInfo directory : directories) {
            if (!directory.equals(directories.get(0))) {
                page.newLine();
            }
            addDirectory(directory, byDirectory.getOrDefault(directory.path(), List.of()), page);
        }
        JsonObject report = new JsonObject()
                .with("streams", streams.stream().map(JsonViews::summary).toList())
                .with(
                        "directories",
                        directories.stream().map(JsonViews::directory).toList())
                .with("problems", problems);
        return Report.of(page, report, problems);
    }

    private void addDirectory(DirectoryInfo directory, List<StreamInfo> streams, Page page) {
        long used = directory.totalBytes() - directory.freeBytes();
        int percent = Words.percent(used, directory.totalBytes());
        Tone tone = switch (directory.state()) {
            case ONLINE -> percent >= NEARLY_FULL_PERCENT ? Tone.WARNING : Tone.GOOD;
            case READ_ONLY -> Tone.WARNING;
            case FULL, OFFLINE -> Tone.BAD;
        };
        page.put(Tone.STRONG, directory.path() + "  ");
        boolean offline = directory.state() == DirectoryInfo.State.OFFLINE;
        if (!offline && Files.notExists(directory.path())) {
            page.put(Tone.WARNING, "does not exist").newLine();
            page.say("If the streams are elsewhere, use -d or STREAM_LOG_DIRECTORY.");
            return;
        }
        page.put(tone, Text.kebab(directory.state())).newLine();
        if (!offline) {
            page.put(tone, Words.bar(used, directory.totalBytes(), BAR_WIDTH))
                    .put(
                            Tone.PLAIN,
                            " " + percent + "% used, " + Units.formatSize(directory.freeBytes()) + " free of "
                                    + Units.formatSize(directory.totalBytes()))
                    .newLine();
        }
        if (directory.problem() != null) {
            page.say(directory.problem());
        }
        if (!streams.isEmpty()) {
            table(streams).addTo(page.newLine());
            streams.stream()
                    .filter(each -> Files.isSymbolicLink(directory.path().resolve(each.name())))
                    .forEach(each -> page.say(each.name() + " is a link to " + each.folder()));
        } else if (!offline) {
            page.say(
                    DirectoryProblems.forbidden(List.of(directory)).isEmpty() ? "No streams." : "No readable streams.");
            DirectoryProblems.streamFolders(List.of(directory)).forEach(page::say);
        }
    }

    private Table table(List<StreamInfo> streams) {
        Instant now = clock().instant();
        Table table = new Table("<>>>>><", "STREAM", "SIZE", "MESSAGES", "OLDEST", "NEWEST", "LAG", "SLOWEST");
        for (StreamInfo stream : streams) {
            // A damaged position holds its consumer up for good, so it counts as the slowest.
            Optional<StreamInfo.Consumer> slowest = stream.consumers().stream()
                    .max(Comparator.comparingLong(each -> each.position() < 0 ? Long.MAX_VALUE : each.lag()));
            table.row(
                    slowest.filter(each -> each.position() < stream.firstOffset())
                                    .isPresent()
                            ? Tone.BAD
                            : Tone.PLAIN,
                    stream.name(),
                    Units.formatSize(stream.bytes()),
                    Words.number(stream.messages()),
                    Words.age(StreamView.oldest(stream), now),
                    Words.age(StreamView.newest(stream), now),
                    slowest.map(each -> each.position() < 0 ? "damaged" : Words.number(each.lag()))
                            .orElse("-"),
                    slowest.map(each -> shortened(each.name())).orElse(""));
        }
        return table;
    }

    private static String shortened(String name) {
        return name.length() > LONGEST_CONSUMER ? name.substring(0, LONGEST_CONSUMER - 3) + "..." : name;
    }
}
