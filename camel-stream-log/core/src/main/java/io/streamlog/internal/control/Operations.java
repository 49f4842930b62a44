package io.streamlog.internal.control;

import io.streamlog.DirectoryInfo;
import io.streamlog.Progress;
import io.streamlog.StreamAdmin;
import io.streamlog.StreamLockedException;
import io.streamlog.StreamLogException;
import io.streamlog.Subscription;
import io.streamlog.TrimMode;
import io.streamlog.WriterMetrics;
import io.streamlog.internal.client.ConsumerHost;
import io.streamlog.internal.client.DefaultStreamLog;
import io.streamlog.internal.client.DefaultStreamStore;
import io.streamlog.internal.disk.directory.Directories;
import io.streamlog.internal.disk.state.ProcessName;
import io.streamlog.internal.engine.Log;
import io.streamlog.internal.text.Names;
import io.streamlog.internal.text.Text;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out one client's requests on a store, and undoes what the client still holds when it goes. */
final class Operations implements AutoCloseable {
    /** A larger request must be announced: see {@link AppendOperations#reserve}. */
    static final int LARGEST_REQUEST = 64 << 10;

    /** Covers the stop of other instances' routes, and a wait for the maintenance lock. */
    private static final Duration LONGEST_STOP = Duration.ofMinutes(2);

    private static final Logger LOG = LoggerFactory.getLogger(Operations.class);
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(30);
    private static final Duration FOREVER = Duration.ofDays(36_500);

    private final DefaultStreamStore store;
    private final ControlServer server;
    private final long folderInode;
    private volatile @Nullable AppendOperations append;
    private ConsumerHost.@Nullable Stopped stopped;

    Operations(DefaultStreamStore store, ControlServer server, long folderInode) {
        this.store = store;
        this.server = server;
        this.folderInode = folderInode;
    }

    Fields run(Fields request, Progress progress) {
        StreamAdmin admin = store.admin();
        String operation = request.text(Fields.OPERATION);
        return switch (operation) {
            case "holds" -> holds(request.text("stream"), request.textOrNull("consumer"));
            case ConsumerReports.OPERATION -> ConsumerReports.answer(store);
            case "open" -> open(request.text("stream"));
            case "reserve" -> opened().reserve(request, progress);
            case "send" -> opened().send(request);
            case "flush" -> opened().flush();
            case "stop" -> stop(request.text("stream"), request.text("consumer"));
            case "start" -> start();
            case "trim" -> trim(request);
            case "compact" -> change(request, stream -> Wire.encode(admin.compact(stream, progress)));
            case "move" -> change(request, stream -> move(stream, Path.of(request.text("directory")), progress));
            case "repair" -> change(request, stream -> Wire.encode(admin.repair(stream, progress)));
            case "reset-time" ->
                change(request, stream -> new Fields().with("changed", admin.resetTime(stream, progress)));
            case "delete" -> change(request, this::delete);
            default ->
                throw new StreamLogException("The application does not know the request " + Text.quote(operation)
                        + ". Its version of stream-log is older than the command line's; upgrade it, or stop it.");
        };
    }

    int largestRequest() {
        AppendOperations open = append;
        return Math.max(LARGEST_REQUEST, open == null ? 0 : open.reservedBytes());
    }

    /** Returns how long to wait for the next request. An append may be fed by a slow pipe, while it holds up nothing. */
    Duration idleTimeout() {
        AppendOperations open = append;
        if (stopped != null) {
            return LONGEST_STOP;
        }
        return open != null && open.reservedBytes() == 0 ? FOREVER : LONGEST_SILENCE;
    }

    /** Fails a send that waits for room. Called from any thread. */
    void unblock() {
        AppendOperations open = append;
        if (open != null) {
            open.unblock();
        }
    }

    @Override
    public void close() {
        try {
            start();
        } catch (StreamLogException e) {
            LOG.warn("A command has ended while it kept a route stopped. {}", e.getMessage());
        } finally {
            AppendOperations open = append;
            if (open != null) {
                open.close();
            }
        }
    }

    /** Answers from memory. Asking the store for the stream would make it one in use, which does not age. */
    private Fields holds(String stream, @Nullable String consumer) {
        Log log = store.knownLog(stream);
        WriterMetrics metrics = log == null ? null : log.appender().metrics();
        boolean writing = metrics != null && metrics.writing();
        List<Subscription.State> states = store.subscriptions().entrySet().stream()
                .filter(each -> consumer != null
                        && consumer.equals(each.getKey().consumerName())
                        && each.getValue().name().equals(stream))
                .map(each -> each.getKey().state())
                .toList();
        return new Fields()
                .with("process", ProcessName.NAME)
                .with("folderInode", folderInode)
                .with("writes", writing || (log != null && log.appender().isOpened()))
                .with("hasLock", metrics != null && writing && !(metrics.failure() instanceof StreamLockedException))
                .with(
                        "consumes",
                        !states.isEmpty() || (consumer != null && store.host().runs(stream, consumer)))
                .with("active", states.stream().anyMatch(state -> state != Subscription.State.STANDBY));
    }

    private Fields open(String stream) {
        if (append != null) {
            throw new MalformedException("a second stream was opened", null);
        }
        append = new AppendOperations((DefaultStreamLog) store.stream(stream));
        return new Fields();
    }

    private AppendOperations opened() {
        AppendOperations open = append;
        if (open == null) {
            throw new MalformedException("no stream was opened", null);
        }
        return open;
    }

    private Fields stop(String stream, String consumer) {
        if (stopped != null) {
            throw new MalformedException("a second consumer was stopped", null);
        }
        Names.check("stream", stream);
        Names.check("consumer", consumer);
        stopped = store.host().stop(stream, consumer);
        return new Fields().with("routes", stopped.routes());
    }

    private Fields start() {
        ConsumerHost.Stopped waiting = stopped;
        stopped = null;
        if (waiting != null) {
            waiting.start();
        }
        return new Fields();
    }

    private Fields trim(Fields request) {
        TrimMode[] modes = Wire.decodeModes(request);
        Function<String, Fields> trim =
                stream -> Wire.encode(store.admin().trim(stream, Wire.decodeTrim(request), modes));
        return List.of(modes).contains(TrimMode.DRY_RUN) ? trim.apply(request.text("stream")) : change(request, trim);
    }

    private Fields move(String stream, Path directory, Progress progress) {
        List<Path> own =
                store.admin().directories().stream().map(DirectoryInfo::path).toList();
        if (own.stream().noneMatch(each -> Directories.isSame(each, directory))) {
            throw new StreamLogException("The application that writes stream '" + stream + "' would not find it in "
                    + directory + ", since its data directories are " + own + ". Add that one to them first.");
        }
        store.admin().move(stream, directory, progress);
        // The next command looks for a socket in the new directory, and may come before the timer does.
        DefaultStreamLog moved = (DefaultStreamLog) store.stream(stream);
        moved.nextOffset();
        server.onHold(moved.log());
        return new Fields();
    }

    private Fields delete(String stream) {
        store.admin().delete(stream);
        return new Fields();
    }

    private static Fields change(Fields request, Function<String, Fields> action) {
        String stream = request.text("stream");
        Fields result = action.apply(stream);
        LOG.info("The command line's '{}' has run on stream '{}'.", request.text(Fields.OPERATION), stream);
        return result;
    }
}
