package io.streamlog.cli;

import io.streamlog.BrokerUnavailableException;
import io.streamlog.DiskFailedException;
import io.streamlog.DiskFullException;
import io.streamlog.Message;
import io.streamlog.Progress;
import io.streamlog.StreamLogException;
import io.streamlog.StreamSettings;
import io.streamlog.StreamStore;
import io.streamlog.internal.control.InDoubtException;
import io.streamlog.internal.disk.fs.DiskErrors;
import io.streamlog.internal.json.BadLineException;
import io.streamlog.internal.json.JsonInput;
import io.streamlog.internal.json.LineReader;
import io.streamlog.internal.text.Text;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.ClosedChannelException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "append",
        description = "Append one message for each line of a file or of standard input.",
        footer = {
            "stream-log append orders orders.txt",
            "echo '{\"key\":\"a\",\"body\":\"hello\"}' | stream-log append orders --json",
            "stream-log cat orders.dead --json | stream-log append orders --json",
            "stream-log append orders orders.jsonl --json --dedup-header orderId"
        })
final class AppendCommand extends StreamCommand {
    /** A line is held as a growing buffer, a string, a parsed value and a record, at up to three bytes a character. */
    private static final int HEAP_BYTES_PER_CHARACTER = 12;

    /** Shorter input gets no progress line, which would get in the way of someone typing it. */
    private static final int PROGRESS_FROM_BYTES = 256 << 10;

    @Parameters(index = "1", arity = "0..1", paramLabel = "FILE", description = "Default, or -: standard input.")
    Path file = Path.of("-");

    @Option(
            names = "--json",
            order = 1,
            description = "Read JSON Lines, as cat --json writes them, and report as JSON.")
    boolean json;

    @Option(
            names = "--encoding",
            paramLabel = "NAME",
            order = 2,
            description = "The encoding of input without a byte-order mark. Default: UTF-8.")
    String encoding = "UTF-8";

    @Option(
            names = "--dedup-header",
            paramLabel = "NAME",
            order = 3,
            description = "With --json: skip a message whose id, in this header, is stored already. CamelStreamLogId"
                    + " stands for the field \"id\".")
    @Nullable
    String dedupHeader;

    @Override
    String insideTheApplication() {
        return "While such an application runs, send messages through one of its routes.";
    }

    @Override
    Report runOnStream(StreamStore store) throws IOException {
        Charset charset = charset();
        checkDedupHeader();
        Report report;
        try (Appender appender =
                new Appender(store.stream(stream), () -> changes(store).sender(stream))) {
            report = append(store, charset, appender);
        }
        try {
            store.close();
        } catch (DiskFailedException | DiskFullException logged) {
            // Whoever took this for a failure would append every line again.
            console()
                    .notice(
                            "The stream could not be closed, but the messages are flushed. Its next writer recovers it.");
        }
        return report;
    }

    private Report append(StreamStore store, Charset charset, Appender appender) throws IOException {
        List<String> existing = store.admin().streams();
        boolean isNew = !existing.contains(stream);
        List<Path> directories = isOnKafka() ? List.of() : root.directories();
        List<Path> missing = directories.stream().filter(Files::notExists).toList();
        try (LineReader lines = new LineReader(open(), charset, longestLine())) {
            if (!isNew) {
                // Finds a running application now, rather than when a slow pipe has given its first line.
                appender.open();
            }
            // The command writes with no options, so the store would accept what the application refuses.
            boolean needsKeys = !isNew
                    && !isOnKafka()
                    && store.admin().describe(stream).settings().compact();
            appendAll(lines, appender, needsKeys);
        }
        String summary = appender.flush("to " + stream);
        Page page = page();
        boolean created = isNew && appender.count() > 0;
        if (created) {
            page.say("Created the stream " + stream + "." + Suggestions.didYouMean(stream, existing));
        }
        if (created && console().terminals().err()) {
            missing.stream()
                    .filter(directory -> Files.exists(directory.resolve(stream)))
                    .forEach(this::warnOfNew);
        }
        if (dedupHeader != null && appender.withoutId() > 0) {
            console()
                    .notice(Text.count(appender.withoutId(), "message") + " had no id in the header "
                            + Text.quote(dedupHeader) + ", and would be appended again by a second run.");
        }
        return Report.of(
                page.say(summary),
                new JsonObject()
                        .with("stream", stream)
                        .with("created", created)
                        .with("messages", appender.count())
                        .with("duplicates", appender.duplicates())
                        .with("firstOffset", appender.firstOffset())
                        .with("lastOffset", appender.lastOffset()));
    }

    /** A command that is run in the wrong folder creates a stream that the application never reads. */
    private void warnOfNew(Path directory) {
        console()
                .notice("The stream is in " + directory + ", a new data directory. If the application uses another,"
                        + " name it with -d or STREAM_LOG_DIRECTORY.");
    }

    private void appendAll(LineReader lines, Appender appender, boolean needsKeys) throws IOException {
        long size = !isStandardInput() && Files.isRegularFile(file) ? Files.size(file) : 0;
        try {
            try {
                addAll(lines, size, appender, needsKeys);
            } finally {
                // The lines before a bad one are appended. If one of them fails, that is the failure to report.
                appender.send();
            }
        } catch (Cancellation.Cancelled | ClosedChannelException e) {
            console().notice("Stopped before line " + failedLine(lines, appender) + ". " + appender.flush("before it"));
            throw new Cancellation.Cancelled();
        } catch (BadLineException e) {
            throw stopped(e.getMessage() + remedy(e.kind(), appender), appender);
        } catch (IOException e) {
            throw stopped("Line " + lines.lineNumber() + " cannot be read: " + e.getMessage() + ".", appender);
        } catch (OutOfMemoryError e) {
            String remedy = " needs a larger heap, as in java -Xmx2g -jar.";
            throw stopped("Line " + failedLine(lines, appender) + remedy, appender);
        } catch (StreamLogException | IllegalArgumentException e) {
            if (!appender.isOpen()) {
                throw e;
            }
            List<Long> failed = appender.failedLines();
            String which = e instanceof InDoubtException && failed.size() > 1
                    ? "Lines " + failed.get(0) + " to " + failed.get(failed.size() - 1)
                    : "Line " + failedLine(lines, appender);
            boolean inDoubt = DiskErrors.mayBeStored(e)
                    || e instanceof InDoubtException
                    || (e instanceof BrokerUnavailableException outage && outage.mayBeStored());
            String outcome = inDoubt ? " may not have been appended. " : " was not appended. ";
            throw stopped(which + outcome + Failure.describe(e), appender);
        }
    }

    private void addAll(LineReader lines, long size, Appender appender, boolean needsKeys) throws IOException {
        Progress progress = progress("Appending");
        for (Message message = next(lines); message != null; message = next(lines)) {
            // Ctrl-C also ends whatever feeds a pipe, so a last line that arrives after it may be cut short.
            cancellation().check();
            if (lines.bytesRead() >= PROGRESS_FROM_BYTES) {
                progress.report(lines.bytesRead(), size);
            }
            if (needsKeys && message.key() == null) {
                throw new IllegalArgumentException("It has no key, which the compacted stream '" + stream
                        + "' needs. With --json, give each line as {\"key\":\"a\",\"body\":\"text\"}.");
            }
            appender.add(message, lines.lineNumber());
            if (!lines.isReady()) {
                appender.send();
            }
        }
    }

    private static long failedLine(LineReader lines, Appender appender) {
        return appender.failedLines().isEmpty()
                ? lines.lineNumber()
                : appender.failedLines().get(0);
    }

    private @Nullable Message next(LineReader lines) throws IOException {
        if (json) {
            return JsonInput.readMessage(lines, dedupHeader == null ? null : dedupHeader.strip());
        }
        String line = lines.next();
        return line == null ? null : Message.of(line);
    }

    private static Failure stopped(String problem, Appender appender) {
        try {
            return new Failure(problem + " " + appender.flush("before it"));
        } catch (Failure notFlushed) {
            return new Failure(problem + " " + notFlushed.getMessage());
        }
    }

    private String remedy(BadLineException.Kind kind, Appender appender) {
        return switch (kind) {
            case ENCODING -> " Or name its encoding, as in --encoding windows-1252.";
            case LENGTH ->
                longestLine() < longestMessage()
                        ? " That is the most that this heap holds; java -Xmx raises it."
                        : " That is more than a message holds.";
            case COMPRESSED -> " Or pipe that into append, with no FILE.";
            // After a line that was a message, the input is in the right form and this line is wrong.
            case CONTENT ->
                appender.count() + appender.duplicates() == 0
                        ? " To store each line as it is, such as a plain JSON event, leave --json out."
                        : "";
        };
    }

    private long longestMessage() {
        return json ? LineReader.LONGEST_JSON_LINE : StreamSettings.defaults().maxMessageBytes();
    }

    private int longestLine() {
        return (int) Math.min(longestMessage(), Runtime.getRuntime().maxMemory() / HEAP_BYTES_PER_CHARACTER);
    }

    private boolean isStandardInput() {
        return file.toString().equals("-");
    }

    private InputStream open() {
        try {
            InputStream in = isStandardInput()
                    ? console().in()
                    : StandardStreams.interruptible(new FileInputStream(file.toFile()));
            cancellation().wakeReaderOf(in);
            return in;
        } catch (FileNotFoundException e) {
            throw new Failure("Cannot read " + e.getMessage() + ". Nothing was appended.");
        }
    }

    private void checkDedupHeader() {
        if (dedupHeader != null && isOnKafka()) {
            throw new IllegalArgumentException(
                    "--dedup-header does not work on Kafka, which stores a repeated message again. Leave it out.");
        }
        if (dedupHeader != null && dedupHeader.isBlank()) {
            throw new IllegalArgumentException("Invalid --dedup-header ''. Use the name of a header, such as orderId.");
        } else if (dedupHeader != null && !json) {
            throw new IllegalArgumentException(
                    "--dedup-header needs --json, because a plain line has no headers. Give each"
                            + " line as {\"headers\":{\"orderId\":\"o-1\"},\"body\":\"text\"}.");
        }
    }

    private Charset charset() {
        try {
            return Charset.forName(encoding.strip());
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "Invalid --encoding '" + encoding + "'. Use a name such as UTF-8, UTF-16LE or windows-1252.", e);
        }
    }
}
