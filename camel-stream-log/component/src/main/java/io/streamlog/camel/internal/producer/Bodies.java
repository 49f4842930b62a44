package io.streamlog.camel.internal.producer;

import io.streamlog.StreamSettings;
import io.streamlog.Units;
import io.streamlog.camel.internal.attachments.BoundedBuffer;
import io.streamlog.camel.internal.format.BodyFormat;
import io.streamlog.internal.text.Charsets;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Pattern;
import javax.xml.transform.dom.DOMSource;
import javax.xml.transform.stream.StreamSource;
import org.apache.camel.Exchange;
import org.apache.camel.InvalidPayloadException;
import org.apache.camel.Message;
import org.apache.camel.StreamCache;
import org.apache.camel.TypeConversionException;
import org.apache.camel.WrappedFile;
import org.apache.camel.component.file.GenericFile;
import org.apache.camel.support.ExchangeHelper;
import org.apache.camel.util.IOHelper;
import org.apache.camel.util.ObjectHelper;
import org.apache.camel.util.xml.BytesSource;
import org.apache.camel.util.xml.StringSource;
import org.jspecify.annotations.Nullable;

/**
 * Turns one message's body into a value that can be stored. The body stays readable for the steps that follow, also when
 * it is refused. Little more of a stream or file than the largest message is read into memory. Camel's type converters
 * are not asked about other objects, because they fall back on {@code toString()}.
 */
final class Bodies {
    /** A value for the append, which refuses it if it still cannot be stored, and the charset named for its bytes. */
    record Body(@Nullable Object value, @Nullable String charset) {}

    private static final boolean HAS_MAIL =
            ObjectHelper.loadClass("jakarta.mail.Multipart", Bodies.class.getClassLoader()) != null;

    /**
     * The start of JSON, or of XML that declares no encoding. Parsers take these as Unicode whatever the exchange says, so
     * such a file is stored as UTF-8, although it can then no longer be copied byte for byte.
     */
    private static final Pattern PARSED_AS_UNICODE =
            Pattern.compile("\\s*(\\{|\\[\\s*[\\[{\"]|<(?!\\?xml[^>]*encoding))");

    private Bodies() {}

    static Body storable(Exchange exchange, StreamSettings settings) throws IOException, InvalidPayloadException {
        Object body = exchange.getMessage().getBody();
        if (body instanceof byte[]) {
            return new Body(body, charsetOf(exchange));
        } else if (body == null || io.streamlog.Message.isStorable(body)) {
            return new Body(body, null);
        } else if (XmlValues.isConvertibleSource(body)) {
            return readSource(exchange, body, settings);
        }
        Body read = read(exchange, body, limit(settings));
        if (read.value() instanceof byte[] bytes) {
            checkSize("The body is", bytes.length, settings);
        }
        return read;
    }

    /** Returns the body as a data format writes it. A null body stays null. */
    static Body marshalled(Exchange exchange, StreamSettings settings, BodyFormat format)
            throws IOException, InvalidPayloadException {
        Object body = exchange.getMessage().getBody();
        String charset = null;
        if (body instanceof InputStream
                || body instanceof Reader
                || body instanceof StreamCache
                || body instanceof ByteBuffer
                || body instanceof ByteArrayOutputStream
                || body instanceof WrappedFile
                || body instanceof StreamSource) {
            // The format would use most of these up, so it reads a copy.
            Body read = storable(exchange, settings);
            body = read.value() instanceof byte[] bytes ? new ByteArrayInputStream(bytes) : read.value();
            charset = read.charset();
        } else if (body instanceof byte[] || body instanceof File || body instanceof Path) {
            charset = charsetOf(exchange);
        } else if (body instanceof Iterator) {
            throw new IllegalArgumentException("The body, a " + body.getClass().getName() + ", is an Iterator, which a"
                    + " retry would find used up. Turn it into a List, or marshal it before the send.");
        }
        if (body == null) {
            return new Body(null, null);
        }
        if (charset == null && charsetOf(exchange) != null) {
            // keep-headers may store the exchange's name, which is not that of the bytes that the format writes.
            charset = StandardCharsets.UTF_8.name();
        }
        byte[] bytes = format.marshal(exchange, body, charset, limit(settings));
        checkSize("The marshalled body is", bytes.length, settings);
        return new Body(bytes, charset);
    }

    /** Returns the most bytes that a message may take. */
    static int limit(StreamSettings settings) {
        return (int) Math.min(settings.maxMessageBytes(), settings.maxBytes().orElse(Long.MAX_VALUE));
    }

    static void checkSize(String subject, long bytes, StreamSettings settings) {
        int limit = limit(settings);
        if (bytes > limit) {
            throw new IllegalArgumentException(subject + " larger than the stream's "
                    + (limit == settings.maxMessageBytes() ? "max-message-bytes" : "max-bytes") + " of "
                    + Units.formatSize(limit) + ". Split the message, or raise the limit.");
        }
    }

    private static @Nullable String charsetOf(Exchange exchange) {
        return ExchangeHelper.getCharsetName(exchange, false);
    }

    /** Returns the whole body, or else more than {@code limit} bytes of it. */
    private static Body read(Exchange exchange, Object body, int limit) throws IOException, InvalidPayloadException {
        Message message = exchange.getMessage();
        String charset = charsetOf(exchange);
        if (body instanceof Reader reader) {
            // Also for a cached one, whose writeTo would use the platform's charset.
            return encode(readText(message, reader, limit), charset);
        } else if (body instanceof StreamCache cache) {
            return new Body(readCache(cache, limit), charset);
        } else if (body instanceof InputStream stream) {
            return new Body(SingleUseBodies.read(message, stream, limit), charset);
        } else if (body instanceof ByteBuffer buffer) {
            byte[] bytes = new byte[Math.min(buffer.remaining(), limit + 1)];
            buffer.duplicate().get(bytes);
            return new Body(bytes, charset);
        } else if (body instanceof ByteArrayOutputStream buffer) {
            return new Body(buffer.toByteArray(), charset);
        } else if (body instanceof File file) {
            return new Body(readAndClose(Files.newInputStream(file.toPath()), limit), charset);
        } else if (body instanceof Path file) {
            return new Body(readAndClose(Files.newInputStream(file), limit), charset);
        } else if (body instanceof WrappedFile<?> file) {
            return readFile(message, file, charset, limit);
        } else if (HAS_MAIL && MailBodies.isMultipart(body)) {
            return new Body(MailBodies.text(message), null);
        } else if (body instanceof List<?> list && !list.isEmpty() && list.get(0) instanceof Exchange) {
            throw new IllegalArgumentException(
                    "A batch of exchanges cannot be stored as one message. Add batch=true to store each as a message,"
                            + " split it, or marshal it.");
        }
        return new Body(XmlValues.withDomAsText(body, exchange), null);
    }

    private static Body readFile(Message message, WrappedFile<?> file, @Nullable String charset, int limit)
            throws IOException, InvalidPayloadException {
        InputStream content = message.getMandatoryBody(InputStream.class);
        if (content instanceof IOHelper.EncodingInputStream transcoded && file instanceof GenericFile<?> local) {
            // For file:?charset=, Camel's stream converts to the platform's charset. That can lose characters, and
            // contradicts an XML declaration in the file.
            try (transcoded;
                    InputStream original = transcoded.toOriginalInputStream()) {
                original.skipNBytes(local.getLastOffsetValue());
                byte[] bytes = original.readNBytes(limit + 1);
                String text = new String(bytes, local.getCharset());
                return bytes.length <= limit && PARSED_AS_UNICODE.matcher(text).lookingAt()
                        ? new Body(text.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8.name())
                        : new Body(bytes, local.getCharset());
            }
        }
        // A local file can be opened again; a download that is streamed cannot.
        return new Body(
                file.getBody() instanceof InputStream
                        ? SingleUseBodies.read(message, content, limit)
                        : readAndClose(content, limit),
                charset);
    }

    /** Encodes a reader's text in the exchange's charset, as Camel would, unless that would lose a character. */
    private static Body encode(String text, @Nullable String charsetName) {
        if (charsetName == null) {
            return new Body(text.getBytes(StandardCharsets.UTF_8), null);
        }
        Charset named = Charsets.find(charsetName);
        Charset charset =
                named != null && named.canEncode() && named.newEncoder().canEncode(text)
                        ? named
                        : StandardCharsets.UTF_8;
        return new Body(text.getBytes(charset), charset.name());
    }

    private static Body readSource(Exchange exchange, Object source, StreamSettings settings) throws IOException {
        if (source instanceof DOMSource || source instanceof StringSource) {
            return new Body(XmlValues.text(source, exchange), null);
        }
        if (source instanceof StreamSource stream && stream.getInputStream() != null) {
            byte[] bytes = readSourceBytes(stream, limit(settings));
            checkSize("The body is", bytes.length, settings);
            try {
                // A new source makes Camel parse the bytes. It would decode a BytesSource in the platform's charset.
                StreamSource parsed = new StreamSource(new ByteArrayInputStream(bytes), stream.getSystemId());
                return new Body(XmlValues.text(parsed, exchange), null);
            } catch (TypeConversionException notParsed) {
                // Camel refuses an external DTD, for one. Release 0.1.0 stored such a document's bytes.
                return new Body(bytes, charsetOf(exchange));
            }
        }
        if (source instanceof StreamCache cache) {
            cache.reset();
        }
        String text = XmlValues.text(source, exchange);
        exchange.getMessage().setBody(text);
        return new Body(text, null);
    }

    private static byte[] readSourceBytes(StreamSource source, int limit) throws IOException {
        if (source instanceof StreamCache cache) {
            return readCache(cache, limit);
        } else if (source instanceof BytesSource held) {
            return held.getData();
        }
        return SingleUseBodies.read(source, limit);
    }

    private static byte[] readAndClose(InputStream stream, int limit) throws IOException {
        try (stream) {
            return stream.readNBytes(limit + 1);
        }
    }

    private static String readText(Message message, Reader reader, int limit) throws IOException {
        if (!(reader instanceof StreamCache cache)) {
            return SingleUseBodies.read(message, reader, limit);
        }
        cache.reset();
        try {
            return SingleUseBodies.readText(reader, limit);
        } finally {
            cache.reset();
        }
    }

    private static byte[] readCache(StreamCache cache, int limit) throws IOException {
        cache.reset();
        try {
            return cache instanceof InputStream stream
                    ? stream.readNBytes(limit + 1)
                    : BoundedBuffer.collect(limit + 1, cache::writeTo);
        } finally {
            cache.reset();
        }
    }
}
