package io.streamlog.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.streamlog.StoredMessage;
import io.streamlog.internal.json.EscapingWriter;
import io.streamlog.internal.json.JsonOutput;
import java.io.BufferedOutputStream;
import java.io.BufferedWriter;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;

/** Prints messages for {@code cat}: as JSON, as escaped text if verbose or on a terminal, and otherwise byte for byte. */
final class MessagePrinter implements Closeable {
    private static final int BUFFER = 64 << 10;

    private final boolean json;
    private final boolean verbose;
    private final boolean partitioned;
    private final boolean terminal;
    private final MetadataView metadata;
    private final OutputStream bytes;
    private final Writer text;

    MessagePrinter(Console console, boolean json, boolean verbose, boolean partitioned) {
        this.json = json;
        this.verbose = verbose;
        this.partitioned = partitioned;
        this.terminal = console.terminals().out();
        this.metadata = new MetadataView(console.terminals(), partitioned);
        this.bytes = new BufferedOutputStream(console.out(), BUFFER);
        this.text = new BufferedWriter(new OutputStreamWriter(bytes, UTF_8), BUFFER);
    }

    void print(StoredMessage message) throws IOException {
        if (json) {
            JsonOutput.writeMessage(message, partitioned, text);
            text.write('\n');
        } else if (verbose) {
            text.write(metadata.draw(message).toString());
            printEscaped(message.body() == null ? "(null body)" : MessageText.bodyOf(message));
            text.write('\n');
        } else if (terminal) {
            printEscaped(MessageText.bodyOf(message));
        } else {
            Object body = message.body();
            bytes.write(body instanceof byte[] raw ? raw : MessageText.of(body).getBytes(UTF_8));
            bytes.write('\n');
        }
        if (terminal) {
            // Keeps a warning on standard error next to the message that it concerns.
            flush();
        }
    }

    void flush() throws IOException {
        text.flush();
    }

    @Override
    public void close() throws IOException {
        flush();
    }

    private void printEscaped(String line) throws IOException {
        text.write(EscapingWriter.escape(line));
        text.write('\n');
    }
}
