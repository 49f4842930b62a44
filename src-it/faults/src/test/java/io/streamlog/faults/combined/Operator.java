package io.streamlog.faults.combined;

import static io.streamlog.faults.combined.OrderApplication.ARCHIVE;
import static io.streamlog.faults.combined.OrderApplication.DEAD;
import static io.streamlog.faults.combined.OrderApplication.ORDERS;

import io.streamlog.Position;
import io.streamlog.Progress;
import io.streamlog.ReadOptions;
import io.streamlog.StreamInfo;
import io.streamlog.StreamStore;
import io.streamlog.Trim;
import io.streamlog.faults.rig.Stores;
import io.streamlog.internal.control.Application;
import io.streamlog.internal.control.ControlServer;
import io.streamlog.internal.control.LocalWithFallback;
import io.streamlog.internal.control.StreamChanges;
import io.streamlog.internal.control.UnreachableException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Consumer;

/** Moves, trims, compacts and redrives as the command line does: through the application if it writes the stream. */
final class Operator {
    enum Command {
        MOVE,
        TRIM,
        COMPACT,
        REDRIVE
    }

    private static final List<String> STREAMS = List.of(ORDERS, ORDERS, ARCHIVE, ARCHIVE, DEAD);

    private final List<Path> directories;
    private final ApplicationLedger ledger;
    private final Consumer<String> history;

    Operator(List<Path> directories, ApplicationLedger ledger, Consumer<String> history) {
        this.directories = directories;
        this.ledger = ledger;
        this.history = history;
    }

    StreamStore open() {
        return ControlServer.withoutSocket(Stores.builder("io=file", directories.toArray(Path[]::new))
                .deferRetention()
                .open());
    }

    /** Runs the command on a random stream, and returns whether that changed anything. */
    boolean run(Command command, Random random) {
        String stream = command == Command.REDRIVE ? DEAD : STREAMS.get(random.nextInt(STREAMS.size()));
        double share = random.nextDouble();
        try (StreamStore store = open()) {
            if (!store.admin().streams().contains(stream)) {
                return false;
            }
            history.accept(command + " " + stream);
            StreamInfo info = store.admin().describe(stream);
            return switch (command) {
                case MOVE -> {
                    Path other = directories.get(info.folder().startsWith(directories.get(0)) ? 1 : 0);
                    writerOf(stream, store).move(stream, other, Progress.NONE);
                    yield true;
                }
                case TRIM -> trim(store, info, share);
                case COMPACT ->
                    (info.settings().compact() || info.settings().compress())
                            && writerOf(stream, store)
                                            .compact(stream, Progress.NONE)
                                            .segments()
                                    > 0;
                case REDRIVE -> redrive(store) > 0;
            };
        }
    }

    long redrive(StreamStore store) {
        long messages = store.stream(DEAD)
                .redrive(ReadOptions.from(Position.first()), false)
                .total();
        ledger.countRedriven(messages);
        return messages;
    }

    /** Most trims leave the greater part to be checked. The rest ask for all, and must spare what is unread. */
    private boolean trim(StreamStore store, StreamInfo info, double share) {
        long length = info.nextOffset() - info.firstOffset();
        long before = info.firstOffset() + (share > 0.9 ? length : (long) (length * share / 4));
        if (info.name().equals(DEAD)) {
            // Nothing else keeps a dead letter that has not been handed back.
            redrive(store);
        }
        ledger.allowDeletionBefore(info.name(), before);
        Trim trim = Trim.before(Position.offset(before));
        return writerOf(info.name(), store).trim(info.name(), trim).segments() > 0;
    }

    private StreamChanges writerOf(String stream, StreamStore store) {
        Optional<Application> writer = findWriter(stream);
        return writer.isPresent() ? writer.get() : new LocalWithFallback(store, () -> findWriter(stream));
    }

    private Optional<Application> findWriter(String stream) {
        for (Path directory : directories) {
            for (Application application : Application.findIn(directory, () -> {})) {
                try {
                    if (application.holdings(stream, null).writes()) {
                        return Optional.of(application);
                    }
                } catch (UnreachableException e) {
                    if (e.reason() != UnreachableException.Reason.STALE) {
                        throw e;
                    }
                }
            }
        }
        return Optional.empty();
    }
}
