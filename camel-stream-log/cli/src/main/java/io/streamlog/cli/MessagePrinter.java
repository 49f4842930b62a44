package io.streamlog.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.streamlog.StoredMessage;
import io.streamlog.internal.json.EscapingWriter;
import io.streamlog.internal.json.JsonOutput;
import io.streamlog.internal.text.Charsets;
import java.io.BufferedOutputStream;
import java.io.BufferedWriter;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.StringWriter;
import java.io.Writer;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Prints messages for {@code cat}: as JSON, as escaped text on a terminal, and otherwise byte for byte. */
final class MessagePrinter implements Closeable {
    private static final int BUFFER = 64 << 10;

    private final boolean json;
    private final boolean terminal;
    private final OutputStream bytes;
    private final Writer text;

    MessagePrinter(Console console, boolean json) {
        this.json = json;
        this.terminal = console.terminals().out();
        this.bytes = new BufferedOutputStream(console.out(), BUFFER);
        this.text = new BufferedWriter(new OutputStreamWriter(bytes, UTF_8), BUFFER);
    }

    void print(StoredMessage message) throws IOException {
        if (json) {
            JsonOutput.writeMessage(message, text);
            text.write('\n');
        } else if (terminal) {
            Object body = message.body();
            Charset charset = Objects.requireNonNullElse(Charsets.find(message.charset()), UTF_8);
            text.write(EscapingWriter.escape(body instanceof byte[] raw ? new String(raw, charset) : asText(body)));
            text.write('\n');
        } else {
            Object body = message.body();
            bytes.write(body instanceof byte[] raw ? raw : asText(body).getBytes(UTF_8));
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

    @SuppressWarnings("JavaUtilDate") // Date is one of the types that a body may have.
    private static String asText(@Nullable Object body) throws IOException {
        // Only java.util.Date itself: the java.sql types print in their JDBC form.
        if (body instanceof java.util.Date date && date.getClass() == java.util.Date.class) {
            return date.toInstant().toString();
        } else if (body instanceof Map || body instanceof List) {
            StringWriter json = new StringWriter();
            JsonOutput.writeValue(body, json);
            return json.toString();
        }
        return body == null ? "" : body.toString();
    }
}
