package io.streamlog.cli;

import io.streamlog.DirectoryInfo;
import io.streamlog.StreamAdmin;
import io.streamlog.internal.text.InternalNames;
import io.streamlog.internal.text.Spelling;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Help with mistyped names. */
final class Suggestions {
    private static final int MOST_LISTED = 8;

    private Suggestions() {}

    static String noSuchStream(String name, StreamAdmin admin, KafkaFlags kafka) {
        List<DirectoryInfo> directories = admin.directories();
        List<String> streams = admin.streams().stream()
                .filter(each -> !isInternalUnderAnyPrefix(each))
                .toList();
        if (directories.isEmpty()) {
            String prefixes = prefixesOf(name, streams).stream()
                    .limit(MOST_LISTED)
                    .map(prefix -> "'" + kafka.withLongerPrefix(prefix) + "'")
                    .collect(Collectors.joining(" or "));
            String choices = prefixes.isEmpty()
                    ? choices(name, streams, "Streams")
                    : " A topic ends with that name. Did you mean " + prefixes + "?";
            return "There is no stream '" + name + "' on Kafka."
                    + (choices.isEmpty() ? " Check --brokers and --topic-prefix." : choices);
        }
        List<String> problems = DirectoryProblems.all(directories);
        String text = (problems.isEmpty() ? "There is no stream '" : "Cannot find the stream '") + name + "' in "
                + DirectoryProblems.paths(directories) + "." + choices(name, streams, "Streams");
        if (!problems.isEmpty()) {
            return text + " " + String.join(" ", problems);
        } else if (streams.isEmpty()
                && directories.stream().anyMatch(each -> each.path().endsWith(name))) {
            return text + " If that is the stream's own folder, give -d the one above it.";
        }
        return streams.isEmpty()
                ? text + " " + DirectoryProblems.defaultInside(directories).orElse(DirectoryProblems.NAME_THE_DIRECTORY)
                : text;
    }

    static String noSuchConsumer(String stream, String consumer, List<String> consumers) {
        return "The stream " + stream + " has no consumer '" + consumer + "'."
                + choices(consumer, consumers, "Consumers");
    }

    /** Returns what stands before {@code name} in the topics that end with it, unless it looks like a dropped letter. */
    static List<String> prefixesOf(String name, List<String> topics) {
        return topics.stream()
                .filter(topic -> topic.endsWith(name))
                .map(topic -> topic.substring(0, topic.length() - name.length()))
                .filter(prefix -> prefix.length() > 1)
                .toList();
    }

    private static boolean isInternalUnderAnyPrefix(String name) {
        return IntStream.range(0, name.length()).anyMatch(start -> InternalNames.isInternal(name.substring(start)));
    }

    /** Returns a sentence, after a space, with the nearest name or else with all of a few; or nothing. */
    static String choices(String name, List<String> names, String heading) {
        String nearest = didYouMean(name, names);
        boolean list = nearest.isEmpty() && !names.isEmpty() && names.size() <= MOST_LISTED;
        return list ? " " + heading + ": " + String.join(", ", names) + "." : nearest;
    }

    /** Returns a question, after a space, or nothing if no name is near. */
    static String didYouMean(String name, Collection<String> names) {
        return Spelling.nearest(name, names)
                .map(nearest -> " Did you mean '" + nearest + "'?")
                .orElse("");
    }
}
