package io.streamlog.internal.control;

import io.streamlog.CompactResult;
import io.streamlog.Inspection;
import io.streamlog.Progress;
import io.streamlog.Trim;
import io.streamlog.TrimMode;
import io.streamlog.TrimResult;
import io.streamlog.internal.control.UnreachableException.Reason;
import io.streamlog.internal.text.Platform;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A running application as the command line sees it, through its socket in one data directory. Each operation has a connection
 * of its own, and fails as it would within the application, or with an {@link UnreachableException} or an {@link
 * InDoubtException}.
 */
public final class Application implements StreamChanges {
    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    private final SocketFolder folder;
    private final Runnable checkCancelled;

    /**
     * What an application has to do with a stream and one of its consumers.
     *
     * @param process its pid and host
     * @param writes whether it is the stream's writer, be it an idle one that has given up the lock for now
     * @param hasLock false if it has had no writer since the stream was deleted, or its latest send found the lock taken
     * @param consumes whether it has the consumer: running, as a standby, or failed
     * @param active whether it has the consumer running
     */
    public record Holdings(String process, boolean writes, boolean hasLock, boolean consumes, boolean active) {}

    private Application(SocketFolder folder, Runnable checkCancelled) {
        this.folder = folder;
        this.checkCancelled = checkCancelled;
    }

    /**
     * Returns one for each socket in a data directory, without connecting.
     *
     * @param checkCancelled is called while a reply is awaited, and throws to cancel
     */
    public static List<Application> findIn(Path directory, Runnable checkCancelled) {
        return SocketFolder.listIn(directory.toAbsolutePath()).stream()
                .map(folder -> new Application(folder, checkCancelled))
                .toList();
    }

    /** Returns the folder of its socket. */
    public Path path() {
        return folder.path();
    }

    /** Returns false if an account that cannot change this stream's files may have created the socket. */
    public boolean isTrustedWith(String stream) {
        return folder.isTrustedWith(stream);
    }

    /** Makes a request that changes nothing and that is answered from memory. It gives up after a few seconds. */
    Fields query(Fields request) {
        try (ClientSession session = connect()) {
            Fields reply = session.query(request, TIMEOUT);
            if (reply == null) {
                throw silent("within " + TIMEOUT.toSeconds() + " seconds", null);
            } else if (reply.has(Failures.FAILURE)) {
                throw new UnreachableException(Reason.INCOMPATIBLE, reply.text(Failures.FAILURE), null);
            }
            return reply.fields("result");
        } catch (IOException e) {
            throw silent("(" + e.getMessage() + ")", e);
        } catch (MalformedException e) {
            throw new UnreachableException(Reason.INCOMPATIBLE, String.valueOf(e.getMessage()), e);
        }
    }

    public Holdings holdings(String stream, @Nullable String consumer) {
        Fields reply = query(request("holds", stream).with("consumer", consumer));
        requireOriginal(reply.number("folderInode"));
        return new Holdings(
                reply.text("process"),
                reply.flag("writes"),
                reply.flag("hasLock"),
                reply.flag("consumes"),
                reply.flag("active"));
    }

    /** Stops the routes of a named consumer. The application starts them again once the result is closed, or its client is gone. */
    public StoppedConsumer stop(String stream, String consumer) {
        ClientSession session = connect();
        try {
            Fields reply = session.call(
                    request("stop", stream).with("consumer", consumer),
                    Progress.NONE,
                    "Nothing was changed. If the application still runs, it starts the route again by itself.");
            return new StoppedConsumer(session, reply.texts("routes"));
        } catch (Throwable e) {
            session.close();
            throw e;
        }
    }

    @Override
    public Sender sender(String stream) {
        ClientSession session = connect();
        try {
            session.call(request("open", stream), Progress.NONE, "Nothing was appended.");
            return new RemoteSender(session);
        } catch (Throwable e) {
            session.close();
            throw e;
        }
    }

    @Override
    public TrimResult trim(String stream, Trim trim, TrimMode... modes) {
        return Wire.decodeTrimResult(
                stream, change(Wire.encode(trim, modes, request("trim", stream)), Progress.NONE, "trimmed"));
    }

    @Override
    public CompactResult compact(String stream, Progress progress) {
        return Wire.decodeCompactResult(stream, change(request("compact", stream), progress, "compacted"));
    }

    @Override
    public void move(String stream, Path directory, Progress progress) {
        change(request("move", stream).with("directory", directory.toString()), progress, "moved");
    }

    @Override
    public Inspection repair(String stream, Progress progress) {
        return Wire.decodeInspection(stream, change(request("repair", stream), progress, "repaired"));
    }

    @Override
    public long resetTime(String stream, Progress progress) {
        return change(request("reset-time", stream), progress, "given its new timestamps")
                .number("changed");
    }

    @Override
    public void delete(String stream) {
        change(request("delete", stream), Progress.NONE, "deleted");
    }

    /** A socket also works through a hard link and a read-only mount, where the user does not mean the application's files. */
    private void requireOriginal(long inode) {
        try {
            if (folder.inode() != inode) {
                throw new UnreachableException(
                        Reason.DENIED,
                        "The socket in " + path()
                                + " is a hard link to one in another data directory, whose files this one"
                                + " may share. Make backups with the copy command.",
                        null);
            }
        } catch (IOException e) {
            throw explain(e);
        }
        if (!Platform.WINDOWS && !Files.isWritable(path())) {
            throw new UnreachableException(
                    Reason.DENIED, "The socket in " + path() + " is on a read-only mount. Use a writable one.", null);
        }
    }

    private Fields change(Fields request, Progress progress, String done) {
        try (ClientSession session = connect()) {
            return session.call(
                    request,
                    progress,
                    "Stream '" + request.text("stream") + "' may or may not have been " + done
                            + ". Running the command again finishes the job.");
        }
    }

    private static Fields request(String operation, String stream) {
        return Fields.request(operation).with("stream", stream);
    }

    private ClientSession connect() {
        try {
            SocketChannel channel = folder.connect();
            try {
                awaitConnection(channel);
                return new ClientSession(new Connection(channel), checkCancelled);
            } catch (Throwable e) {
                channel.close();
                throw e;
            }
        } catch (UnsupportedOperationException e) {
            throw new UnreachableException(
                    Reason.INCOMPATIBLE, "This system has no Unix-domain sockets, through which to ask it.", e);
        } catch (IOException e) {
            throw explain(e);
        }
    }

    /** Only Windows leaves a local connection pending. */
    private static void awaitConnection(SocketChannel channel) throws IOException {
        long deadline = System.nanoTime() + TIMEOUT.toNanos();
        while (!channel.finishConnect()) {
            if (System.nanoTime() - deadline > 0) {
                throw new IOException("it accepts no connection");
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
        }
    }

    /** Java gives a refusal for lack of permission no type of its own, so the files tell. */
    private UnreachableException explain(IOException failure) {
        if (Files.exists(path()) && (!Files.isReadable(path()) || (folder.hasSocket() && !mayConnect()))) {
            return new UnreachableException(
                    Reason.DENIED,
                    "The socket in " + path() + " belongs to " + owner()
                            + ". Run the command as that account, or as root.",
                    failure);
        } else if (failure instanceof ConnectException || !folder.hasSocket()) {
            return new UnreachableException(
                    Reason.STALE,
                    "Nobody listens on the socket in " + path() + ": its application has ended, or runs on another"
                            + " machine.",
                    failure);
        }
        return silent("(" + failure.getMessage() + ")", failure);
    }

    private boolean mayConnect() {
        // Windows cannot follow a socket's reparse point to check it.
        return !Files.exists(folder.socket()) || Files.isWritable(folder.socket());
    }

    private String owner() {
        try {
            return "the account " + Files.getOwner(path()).getName();
        } catch (IOException e) {
            return "another account";
        }
    }

    private UnreachableException silent(String how, @Nullable IOException cause) {
        return new UnreachableException(
                Reason.SILENT,
                "The application at " + path() + " did not answer " + how
                        + ". If it is suspended, resume it; otherwise try again.",
                cause);
    }
}
