package io.streamlog.cli;

import io.streamlog.DirectoryInfo;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Why a command may not have seen every stream, in sentences. */
final class DirectoryProblems {
    static final String NAME_THE_DIRECTORY = "Name the data directory with -d or STREAM_LOG_DIRECTORY.";

    private static final int MOST_NAMED = 3;

    private DirectoryProblems() {}

    static String paths(List<DirectoryInfo> directories) {
        return directories.stream().map(each -> each.path().toString()).collect(Collectors.joining(", "));
    }

    /** Throws if none of the directories exists, unless that is because one is offline. */
    static void requireAny(List<DirectoryInfo> directories) {
        if (offline(directories).isEmpty() && directories.stream().allMatch(each -> Files.notExists(each.path()))) {
            throw new Failure("There is no directory " + paths(directories) + ". " + NAME_THE_DIRECTORY);
        }
    }

    static List<String> all(List<DirectoryInfo> directories) {
        return Stream.concat(offline(directories).stream(), forbidden(directories).stream())
                .toList();
    }

    /** Core passes over the folders of other accounts, so that without sudo a directory would look empty and sound. */
    static List<String> forbidden(List<DirectoryInfo> directories) {
        List<String> problems = new ArrayList<>();
        for (DirectoryInfo directory : directories) {
            List<String> names = forbiddenFolders(directory.path());
            if (!names.isEmpty()) {
                String more = names.size() > MOST_NAMED ? " and " + (names.size() - MOST_NAMED) + " more" : "";
                problems.add("No permission to read "
                        + String.join(", ", names.subList(0, Math.min(MOST_NAMED, names.size()))) + more + " in "
                        + directory.path() + ". Run as the application's user or as root.");
            }
        }
        return problems;
    }

    /** Names the directories that are a stream's own folder, which is why no stream is found in them. */
    static List<String> streamFolders(List<DirectoryInfo> directories) {
        return directories.stream()
                .filter(each -> Files.isRegularFile(each.path().resolve("state")))
                .map(each -> each.path() + " is a stream's own folder. Give -d the one above it.")
                .toList();
    }

    /** Suggests the default data directory, if the application's own folder was given in its place. */
    static Optional<String> defaultInside(List<DirectoryInfo> directories) {
        return directories.stream()
                .map(each -> each.path().resolve(RootCommand.DEFAULT_DIRECTORY))
                .filter(Files::isDirectory)
                .findFirst()
                .map(inside -> "Did you mean '-d " + inside + "'?");
    }

    private static List<String> offline(List<DirectoryInfo> directories) {
        return directories.stream()
                .filter(each -> each.state() == DirectoryInfo.State.OFFLINE)
                .map(each -> each.path() + " is offline: " + each.problem() + ".")
                .toList();
    }

    private static List<String> forbiddenFolders(Path directory) {
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.filter(entry -> Files.isDirectory(entry) && !Files.isExecutable(entry))
                    .map(entry -> directory.relativize(entry).toString())
                    .filter(name -> !name.startsWith(".") && !name.equals("lost+found"))
                    .sorted()
                    .toList();
        } catch (IOException | UncheckedIOException offlineOrMissing) {
            return List.of();
        }
    }
}
