package io.streamlog.cli;

import io.streamlog.Io;
import io.streamlog.Progress;
import io.streamlog.StreamSettings;
import io.streamlog.StreamStore;
import io.streamlog.internal.control.ControlServer;
import java.io.IOException;
import java.time.Clock;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

/** A command on the store in the {@code -d} directories, or on Kafka. */
abstract class StoreCommand implements Callable<Integer> {
    @ParentCommand
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    RootCommand root;

    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    CommandSpec command;

    /** Does the work. The store is then closed, and so flushed; if that throws, the report is not printed. */
    abstract Report run(StreamStore store) throws IOException;

    /** Returns what to do instead, for a command that works only on disk. */
    @Nullable
    String insteadOnKafka() {
        return null;
    }

    StreamStore.Builder store() {
        if (!isOnKafka()) {
            return diskStore();
        }
        String instead = insteadOnKafka();
        if (instead != null) {
            throw new IllegalArgumentException(command.name() + " works only on disk, not on Kafka. " + instead);
        }
        if (root.hasDirectoryFlag()) {
            throw new IllegalArgumentException(
                    "Give either -d for streams on disk, or --brokers for streams on Kafka.");
        }
        return StreamStore.onKafka(root.kafka.toOptions(root));
    }

    /** Maps nothing, even with flags inherited from the application: it may be avoiding mappings on this disk. */
    final StreamStore.Builder diskStore() {
        return StreamStore.builder(root.directories())
                .defaults(StreamSettings.defaults().withIo(Io.FILE));
    }

    final boolean isOnKafka() {
        return root.kafka.areGiven();
    }

    @Override
    public final Integer call() throws IOException {
        Report report;
        // No limits and no retention: those are the application's, and an old copy must not age when it is opened.
        try (StreamStore store = ControlServer.withoutSocket(
                store().clock(clock()).deferRetention().open())) {
            report = run(store);
        } finally {
            console().clearStatus();
        }
        if (wantsJson()) {
            console().print(report.jsonLine());
        } else {
            console().print(report.page().toString());
        }
        report.problems().forEach(problem -> console().notice("error: " + problem));
        return report.succeeded() ? RootCommand.SUCCESS : RootCommand.FAILURE;
    }

    /** Every command declares {@code --json}: as a {@link JsonFlag}, or in words of its own. */
    final boolean wantsJson() {
        return command.findOption("--json").<Boolean>getValue();
    }

    final Console console() {
        return root.environment().console();
    }

    final Clock clock() {
        return root.environment().clock();
    }

    final Cancellation cancellation() {
        return root.environment().cancellation();
    }

    final Page page() {
        return new Page(console().terminals().colour());
    }

    final Progress progress(String activity) {
        return new ProgressBar(activity, console(), cancellation());
    }
}
