package io.streamlog.cli;

import io.streamlog.BrokerUnavailableException;
import io.streamlog.DirectoryInfo;
import io.streamlog.NoSuchStreamException;
import io.streamlog.StreamInfo;
import io.streamlog.StreamLogException;
import io.streamlog.StreamStore;
import io.streamlog.Units;
import io.streamlog.cli.InternalStreams.Waiting;
import io.streamlog.internal.text.InternalNames;
import io.streamlog.internal.text.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "list",
        description = "Show disk space, the streams, and what their consumers are doing.",
        footer = {"stream-log list -d /mnt/a -d /mnt/b", "stream-log list --json | jq '.streams[] | {name, bytes}'"})
final class ListCommand extends StoreCommand {
    private static final int BAR_WIDTH = 30;
    private static final int NEARLY_FULL_PERCENT = 90;
    private static final int LONGEST_CONSUMER = 16;

    @Mixin
    JsonFlag json = new JsonFlag();

    /** A stream, with the status of each of its consumers and what waits for it, and all its internal streams. */
    private record Entry(
            StreamInfo stream, List<ConsumerStatus> statuses, List<Waiting> waiting, List<StreamInfo> internal) {}

    @Override
    Report run(StreamStore store) {
        List<StreamInfo> described = new ArrayList<>();
        List<String> problems = new ArrayList<>();
        for (String name : store.admin().streams()) {
            cancellation().check();
            try {
                described.add(store.admin().describe(name));
            } catch (NoSuchStreamException ignored) {
                // Deleted since it was listed.
            } catch (BrokerUnavailableException e) {
                // Each further stream would wait as long.
                throw e;
            } catch (StreamLogException e) {
                problems.add(name + ": " + e.getMessage());
            }
        }
        List<Entry> entries = entries(
                described,
                new InternalStreams(store, console()),
                new ConsumerStatuses(store, console(), cancellation()));
        if (isOnKafka()) {
            return reportTopics(entries, problems);
        }
        List<DirectoryInfo> directories = Shortages.addTo(store.admin().directories(), described);
        problems.addAll(DirectoryProblems.forbidden(directories));
        Map<Path, List<Entry>> byDirectory = entries.stream()
                .collect(Collectors.groupingBy(each -> Folders.directoryOf(each.stream(), directories)));
        Page page = page();
        for (DirectoryInfo directory : directories) {
            if (!directory.equals(directories.get(0))) {
                page.newLine();
            }
            List<Entry> here = byDirectory.getOrDefault(directory.path(), List.of());
            addDirectory(directory, here, page);
            addInternal(directory, entries, directories, page);
            addConsumers(here, page);
        }
        JsonObject report = new JsonObject()
                .with(
                        "streams",
                        entries.stream()
                                .map(each -> JsonViews.summary(each.stream(), each.waiting(), each.statuses()))
                                .toList())
                .with(
                        "directories",
                        directories.stream().map(JsonViews::directory).toList())
                .with("problems", problems);
        return Report.of(page, report, problems);
    }

    private Report reportTopics(List<Entry> entries, List<String> problems) {
        Page page = page();
        if (entries.isEmpty()) {
            page.say("No streams.");
        } else {
            table(entries).addTo(page);
            addConsumers(entries, page);
        }
        List<JsonObject> streams = entries.stream()
                .map(each -> JsonViews.topic(each.stream(), each.waiting(), each.statuses()))
                .toList();
        return Report.of(
                page,
                new JsonObject()
                        .with("streams", streams)
                        .with("directories", List.of())
                        .with("problems", problems),
                problems);
    }

    /** An internal stream whose stream is missing keeps an entry of its own, so that no disk use goes unseen. */
    private List<Entry> entries(List<StreamInfo> streams, InternalStreams internal, ConsumerStatuses statuses) {
        Map<String, List<StreamInfo>> unclaimed = streams.stream()
                .filter(StreamInfo::isInternal)
                .collect(Collectors.groupingBy(
                        each -> InternalNames.streamHashOf(each.name()), TreeMap::new, Collectors.toList()));
        List<Entry> entries = new ArrayList<>();
        for (StreamInfo stream : streams) {
            cancellation().check();
            if (!stream.isInternal()) {
                List<StreamInfo> own = unclaimed.remove(InternalNames.hash(stream.name()));
                entries.add(new Entry(
                        stream, statuses.in(stream), internal.waitingIn(stream), own == null ? List.of() : own));
            }
        }
        unclaimed.values().stream()
                .flatMap(List::stream)
                .forEach(stream ->
                        entries.add(new Entry(stream, statuses.in(stream), internal.waitingIn(stream), List.of())));
        return entries;
    }

    private void addDirectory(DirectoryInfo directory, List<Entry> streams, Page page) {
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
                    .map(Entry::stream)
                    .filter(each -> Files.isSymbolicLink(directory.path().resolve(each.name())))
                    .forEach(each -> page.say(each.name() + " is a link to " + each.folder()));
        } else if (!offline) {
            page.say(
                    DirectoryProblems.forbidden(List.of(directory)).isEmpty() ? "No streams." : "No readable streams.");
            DirectoryProblems.streamFolders(List.of(directory)).forEach(page::say);
            DirectoryProblems.defaultInside(List.of(directory)).ifPresent(page::say);
        }
    }

    /** Internal streams need not be in the directory of the stream that they belong to. */
    private static void addInternal(
            DirectoryInfo directory, List<Entry> entries, List<DirectoryInfo> directories, Page page) {
        for (Entry entry : entries) {
            long bytes = entry.internal().stream()
                    .filter(each -> Folders.directoryOf(each, directories).equals(directory.path()))
                    .mapToLong(StreamInfo::bytes)
                    .sum();
            if (bytes > 0) {
                page.say("Later retries and redrives of " + entry.stream().name() + " take " + Units.formatSize(bytes)
                        + " here.");
            }
        }
    }

    private Table table(List<Entry> entries) {
        Instant now = clock().instant();
        boolean retries = entries.stream().anyMatch(entry -> !entry.internal().isEmpty());
        Table table = new Table(
                "<>>>>>><",
                "STREAM",
                "SIZE",
                "MESSAGES",
                "OLDEST",
                "NEWEST",
                retries ? "WAITING" : "",
                "LAG",
                "SLOWEST");
        for (Entry entry : entries) {
            StreamInfo stream = entry.stream();
            // A damaged position holds its consumer up for good, so it counts as the slowest.
            Optional<StreamInfo.Consumer> slowest = stream.consumers().stream()
                    .max(Comparator.comparingLong(each -> each.position() < 0 ? Long.MAX_VALUE : each.lag()));
            table.row(
                    slowest.filter(each -> each.position() < stream.firstOffset() && !isPartitioned(stream))
                                    .isPresent()
                            ? Tone.BAD
                            : Tone.PLAIN,
                    stream.name(),
                    Units.formatSize(stream.bytes()),
                    Words.number(stream.messages()),
                    Words.age(StreamView.oldest(stream), now),
                    Words.age(StreamView.newest(stream), now),
                    retries ? InternalStreams.total(entry.waiting()) : "",
                    slowest.map(ListCommand::lagOf).orElse("-"),
                    slowest.map(each -> Words.abbreviate(each.name(), LONGEST_CONSUMER))
                            .orElse(""));
        }
        return table;
    }

    private void addConsumers(List<Entry> entries, Page page) {
        if (entries.stream().allMatch(entry -> entry.statuses().isEmpty())) {
            return;
        }
        boolean standbys = entries.stream()
                .flatMap(entry -> entry.statuses().stream())
                .anyMatch(status -> !status.standbys().isEmpty());
        Table table = new Table("<<>>", "STREAM/CONSUMER", "STATE", "LAG", standbys ? "STANDBYS" : "");
        Page notes = page();
        for (Entry entry : entries) {
            for (int index = 0; index < entry.statuses().size(); index++) {
                StreamInfo.Consumer consumer = entry.stream().consumers().get(index);
                ConsumerStatus status = entry.statuses().get(index);
                String who = entry.stream().name() + "/" + consumer.name();
                Tone tone = status.tone(Tone.PLAIN);
                boolean fits = who.length() <= Console.WIDTH;
                if (!fits) {
                    table.row(tone, entry.stream().name() + "/");
                }
                table.row(
                        tone,
                        fits ? who : consumer.name(),
                        status.state(),
                        lagOf(consumer),
                        standbys ? Words.number(status.standbys().size()) : "");
                status.explain(who, isPartitioned(entry.stream()), notes);
            }
        }
        table.addTo(page.newLine());
        page.add(notes);
    }

    private static String lagOf(StreamInfo.Consumer consumer) {
        return consumer.position() < 0 ? "damaged" : Words.number(consumer.lag());
    }

    private boolean isPartitioned(StreamInfo stream) {
        return isOnKafka() && stream.segments().size() > 1;
    }
}
