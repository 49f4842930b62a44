package io.streamlog.cli;

import io.streamlog.internal.control.Application;
import io.streamlog.internal.control.Application.Holdings;
import io.streamlog.internal.control.UnreachableException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The running applications beside a stream, each asked once what it holds of it, and why any could not be asked. */
final class Applications {
    record Found(Application application, Holdings holdings) {}

    private final List<Found> found = new ArrayList<>();
    private final List<String> problems = new ArrayList<>();
    private @Nullable String stale;

    Applications(List<Path> directories, String stream, @Nullable String consumer, Cancellation cancellation) {
        // An application in another directory could have a stream of its own by this name.
        List<Path> holding = directories.stream()
                .filter(directory -> Files.exists(directory.resolve(stream)))
                .toList();
        // One directory can be given by two paths.
        Set<Path> seen = new HashSet<>();
        for (Path directory : holding.isEmpty() ? directories : holding) {
            for (Application application : Application.findIn(directory, cancellation::check)) {
                if (seen.add(application.path().getFileName())) {
                    ask(application, stream, consumer);
                }
            }
        }
    }

    /** Of two that have been the stream's writer, the one that has the lock is now. */
    Optional<Application> writer() {
        return found.stream()
                .filter(each -> each.holdings().writes())
                .max(Comparator.comparing(each -> each.holdings().hasLock()))
                .map(Found::application);
    }

    /** Returns those that have the consumer, standbys first. */
    List<Found> consumers() {
        return found.stream()
                .filter(each -> each.holdings().consumes())
                .sorted(Comparator.comparing(each -> each.holdings().active()))
                .toList();
    }

    boolean allAnswered() {
        return problems.isEmpty();
    }

    /** Explains why the process that holds a lock was not among those that answered. */
    String whyNotAsked() {
        if (!problems.isEmpty()) {
            return "It could not be asked. " + String.join(" ", problems);
        }
        return "It could not be asked, because it has no control socket beside the stream. Release 0.1.0 has none, nor has"
                + " another stream-log command; an application that cannot create one says why in its log."
                + (stale == null ? "" : " " + stale);
    }

    private void ask(Application application, String stream, @Nullable String consumer) {
        if (!application.isTrustedWith(stream)) {
            problems.add("The socket in " + application.path() + " is not used, because its owner is not the stream's,"
                    + " and any account can create one there.");
            return;
        }
        try {
            found.add(new Found(application, application.holdings(stream, consumer)));
        } catch (UnreachableException e) {
            if (e.reason() == UnreachableException.Reason.STALE) {
                stale = e.getMessage();
            } else {
                problems.add(String.valueOf(e.getMessage()));
            }
        }
    }
}
