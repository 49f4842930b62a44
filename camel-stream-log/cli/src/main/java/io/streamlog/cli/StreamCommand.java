package io.streamlog.cli;

import io.streamlog.NoSuchStreamException;
import io.streamlog.StreamLockedException;
import io.streamlog.StreamStore;
import io.streamlog.internal.control.Application;
import io.streamlog.internal.control.LocalWithFallback;
import io.streamlog.internal.control.StreamChanges;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Parameters;

/** A command on one stream. It words the two failures that all of them share: no such stream, and one in use. */
abstract class StreamCommand extends StoreCommand {
    @Parameters(index = "0", paramLabel = "STREAM", description = "The stream's name.")
    String stream = "";

    private @Nullable Applications applications;

    abstract Report runOnStream(StreamStore store) throws IOException;

    /** Says what to do when the application holds what the command needs. */
    String remedyWhenHeld() {
        return "Try again when it is free.";
    }

    @Override
    final Report run(StreamStore store) throws IOException {
        // Refuses an invalid name.
        store.stream(stream);
        try {
            return runOnStream(store);
        } catch (NoSuchStreamException e) {
            throw new Failure(Suggestions.noSuchStream(stream, store.admin(), root.kafka));
        } catch (StreamLockedException e) {
            if (applications != null && applications.writer().isEmpty() && StreamFolder.isAboutTheWriter(e)) {
                throw new Failure(e.getMessage() + " " + applications.whyNotAsked() + " " + insideTheApplication());
            }
            throw new Failure(e.getMessage() + " " + remedyWhenHeld());
        }
    }

    /** Returns what may change the stream: the application that writes it, or else this process. */
    final StreamChanges changes(StreamStore store) {
        if (isOnKafka()) {
            return new StreamChanges.Local(store);
        }
        Applications asked = askApplications();
        Optional<Application> writer = asked.writer();
        if (writer.isPresent()) {
            return writer.get();
        }
        // One that has not answered would only keep the command waiting a second time.
        return asked.allAnswered()
                ? new LocalWithFallback(store, () -> askApplications().writer())
                : new StreamChanges.Local(store);
    }

    private Applications askApplications() {
        applications = new Applications(root.directories(), stream, null, cancellation());
        return applications;
    }

    /** Says how else the application can be made to do the command's work. */
    String insideTheApplication() {
        return "Inside a running application, the JMX operation '" + jmxOperation()
                + "' of io.streamlog:type=Store,* does the same.";
    }

    String jmxOperation() {
        return command.name();
    }
}
