package io.streamlog.camel.internal.producer;

import io.streamlog.camel.internal.streams.Redeliveries;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.io.PushbackReader;
import java.io.Reader;
import java.io.SequenceInputStream;
import javax.xml.transform.stream.StreamSource;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.Message;
import org.jspecify.annotations.Nullable;

/**
 * Reads bodies that can be read only once, and replaces each by its content, so that a retry does not store what is left
 * of it. While one is being read, its place is taken by a body that refuses to be read, which stays if the read fails.
 */
final class SingleUseBodies {
    private static final String PROPERTY = "CamelStreamLogReplacedBody";
    private static final String PARTLY_READ = "The body was read only in part by a send that failed, so it cannot be"
            + " sent again. Repeat the step that makes it, or read it into memory before the send.";

    /** Takes the place of an {@code Iterable} while that is being read. */
    static final Iterable<Object> PARTLY_READ_ITERABLE = () -> {
        throw new IllegalArgumentException(PARTLY_READ);
    };

    private record Replaced(
            Object original,
            @Nullable Object replacement,
            int redeliveries,
            @Nullable Object caught) {
        /** The send closes these, so hardly any route refills one. */
        boolean isStream() {
            return original instanceof InputStream || original instanceof Reader;
        }

        /** Camel removes its counter before a dead letter channel, and a route that is repeated as a whole may too. */
        @SuppressWarnings("ReferenceEquality")
        boolean isPutBack(Exchange exchange) {
            return Redeliveries.anySince(exchange, redeliveries) || (isStream() && caughtBy(exchange) != caught);
        }

        // Camel can log an exchange's properties.
        @Override
        public String toString() {
            return original.getClass().getName();
        }
    }

    private SingleUseBodies() {}

    /** Returns the whole stream, or else more than {@code limit} bytes of it. */
    static byte[] read(Message message, InputStream stream, int limit) throws IOException {
        message.setBody(new PartlyRead(stream));
        byte[] bytes = stream.readNBytes(limit + 1);
        if (bytes.length > limit) {
            message.setBody(new SequenceInputStream(new ByteArrayInputStream(bytes), stream));
        } else {
            message.setBody(bytes);
            stream.close();
        }
        return bytes;
    }

    /** Returns all of the source's stream, or else more than {@code limit} bytes of it. */
    static byte[] read(StreamSource source, int limit) throws IOException {
        InputStream stream = source.getInputStream();
        source.setInputStream(new PartlyRead(stream));
        byte[] bytes = stream.readNBytes(limit + 1);
        if (bytes.length > limit) {
            source.setInputStream(new SequenceInputStream(new ByteArrayInputStream(bytes), stream));
        } else {
            source.setInputStream(new ByteArrayInputStream(bytes));
            stream.close();
        }
        return bytes;
    }

    /** Returns the whole text, or else more than {@code limit} characters of it. */
    static String read(Message message, Reader reader, int limit) throws IOException {
        message.setBody(new PartlyRead(reader));
        String text = readText(reader, limit);
        if (text.length() > limit) {
            PushbackReader whole = new PushbackReader(reader, text.length());
            whole.unread(text.toCharArray());
            message.setBody(whole);
        } else {
            message.setBody(text);
            reader.close();
        }
        return text;
    }

    /** Reads to the end, or else more than {@code limit} characters, and replaces nothing. */
    static String readText(Reader reader, int limit) throws IOException {
        StringBuilder text = new StringBuilder();
        char[] chunk = new char[8192];
        for (int count; text.length() <= limit && (count = reader.read(chunk)) >= 0; ) {
            text.append(chunk, 0, count);
        }
        return text.toString();
    }

    /**
     * Camel's error handler puts the original body back before it repeats a step, and for {@code useOriginalMessage}.
     * This replaces it again.
     *
     * @return the original body, for {@link #rememberReplacement}
     */
    @SuppressWarnings("ReferenceEquality")
    static @Nullable Object restoreReplacement(Exchange exchange) {
        Message message = exchange.getMessage();
        Object body = message.getBody();
        if (exchange.getProperty(PROPERTY) instanceof Replaced replaced
                && replaced.original() == body
                && replaced.isPutBack(exchange)) {
            message.setBody(
                    body instanceof InputStream stream && replaced.replacement() instanceof byte[] content
                            ? refilledOr(stream, content)
                            : replaced.replacement());
        }
        return body;
    }

    /** A stream that was read to its end and has more, like an archive's at its next entry, was not put back. */
    private static Object refilledOr(InputStream stream, byte[] content) {
        PushbackInputStream refilled = new PushbackInputStream(stream);
        try {
            int next = refilled.read();
            if (next < 0) {
                return content;
            }
            refilled.unread(next);
            return refilled;
        } catch (IOException | RuntimeException closed) {
            return content;
        }
    }

    @SuppressWarnings("ReferenceEquality")
    static void rememberReplacement(Exchange exchange, @Nullable Object original) {
        Object body = exchange.getMessage().getBody();
        if (original != null && body != original) {
            exchange.setProperty(
                    PROPERTY, new Replaced(original, body, Redeliveries.count(exchange), caughtBy(exchange)));
        }
    }

    /** Called once a send has succeeded, since the route may then refill an {@code Iterable} and send it again. */
    static void forgetReplacement(Exchange exchange) {
        if (exchange.getProperty(PROPERTY) instanceof Replaced replaced && !replaced.isStream()) {
            exchange.removeProperty(PROPERTY);
        }
    }

    private static @Nullable Object caughtBy(Exchange exchange) {
        return exchange.getProperty(ExchangePropertyKey.EXCEPTION_CAUGHT);
    }

    @SuppressWarnings("InputStreamSlowMultibyteRead") // The first byte fails.
    private static final class PartlyRead extends InputStream {
        private final Closeable source;

        PartlyRead(Closeable source) {
            this.source = source;
        }

        @Override
        public int read() throws IOException {
            throw new IOException(PARTLY_READ);
        }

        @Override
        public void close() throws IOException {
            source.close();
        }
    }
}
