package io.streamlog.camel.internal.format;

import io.streamlog.StoredMessage;
import io.streamlog.StreamLogException;
import io.streamlog.camel.internal.attachments.BoundedBuffer;
import io.streamlog.camel.internal.options.OptionErrors;
import io.streamlog.internal.text.Charsets;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.Message;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.spi.DataFormat;
import org.apache.camel.support.DefaultExchange;
import org.apache.camel.support.ResolverHelper;
import org.apache.camel.support.UnitOfWorkHelper;
import org.apache.camel.support.service.ServiceHelper;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's {@code data-format} and {@code body-type}. The format works on an exchange of its own, so it changes
 * nothing of the sender's, and sees no stored header that could name a class.
 *
 * <p>Each user calls {@link #acquire} and {@link #release}, because Camel's caches may stop an endpoint that is in use.
 * A bean is shared: it is never changed, and stops with the CamelContext. Thread-safe.
 */
public final class BodyFormat {
    private final CamelContext context;
    private final DataFormat source;
    // Null if the source is a bean.
    private final @Nullable String name;
    private final @Nullable Class<?> type;
    private final boolean hasTypeOption;
    private volatile DataFormat format;
    private int users;

    private BodyFormat(CamelContext context, DataFormat source, @Nullable String name, @Nullable Class<?> type) {
        this.context = context;
        this.source = source;
        this.name = name;
        this.type = type;
        this.hasTypeOption = DataFormats.hasTypeOption(source);
        this.format = source;
        if (name == null && type != null && hasTypeOption) {
            DataFormats.blankCopyOf(source); // Fails early if there can be none.
        }
    }

    /**
     * Resolves the two options, and starts nothing.
     *
     * @param option a {@link DataFormat} or the name of one
     * @throws IllegalArgumentException if either is not on the classpath
     */
    public static BodyFormat of(CamelContext context, Object option, @Nullable String bodyType) {
        Class<?> type = bodyType == null ? null : DataFormats.loadType(context, bodyType);
        if (option instanceof DataFormat bean) {
            return new BodyFormat(context, bean, null, type);
        }
        if (!(option instanceof CharSequence)) {
            throw OptionErrors.invalid(
                    "data-format",
                    option.getClass().getName(),
                    "The bean must be an org.apache.camel.spi.DataFormat, or the name of one.");
        }
        String name = option.toString().strip();
        DataFormat bean = ResolverHelper.lookupDataFormatInRegistryWithFallback(context, name);
        return bean != null
                ? new BodyFormat(context, bean, null, type)
                : new BodyFormat(context, DataFormats.create(context, name), name, type);
    }

    /** Starts the format for its first user. */
    public synchronized void acquire() {
        if (users == 0) {
            format = name == null ? startBean() : startNew(name);
        }
        users++;
    }

    /** Stops the format after its last user. */
    public synchronized void release() {
        if (--users == 0 && name != null) {
            ServiceHelper.stopService(format);
        }
    }

    private DataFormat startBean() {
        try {
            context.addService(source, true, true);
        } catch (Exception e) {
            throw RuntimeCamelException.wrapRuntimeCamelException(e);
        }
        ServiceHelper.startService(source);
        if (type == null || !hasTypeOption) {
            return source;
        }
        DataFormat copy = DataFormats.blankCopyOf(source);
        DataFormats.copyFields(source, copy);
        DataFormats.setType(context, copy, type);
        return copy;
    }

    // No instance starts twice: at its second start, Camel's Jackson format reconfigures the application's mapper.
    private DataFormat startNew(String formatName) {
        DataFormat created = DataFormats.create(context, formatName);
        if (type != null && hasTypeOption) {
            DataFormats.setType(context, created, type);
        }
        ServiceHelper.startService(created);
        return created;
    }

    /** Returns whether stored bodies may be secret, so that nothing which quotes one may be stored beside them. */
    public boolean mayEncrypt() {
        return DataFormats.mayEncrypt(source);
    }

    /**
     * Returns a marshalled body, or else more than {@code limit} bytes of it.
     *
     * @param charset the one that the body's bytes are in; text is always written in Camel's default, UTF-8
     */
    public byte[] marshal(Exchange sent, Object body, @Nullable String charset, int limit) {
        Exchange scratch = sent.copy();
        try {
            scratch.getMessage().setBody(body);
            scratch.getMessage().removeHeader(Exchange.CHARSET_NAME);
            scratch.setProperty(ExchangePropertyKey.CHARSET_NAME, charset);
            return BoundedBuffer.collect(limit + 1, out -> format.marshal(scratch, body, out));
        } catch (Exception e) {
            throw new IllegalArgumentException(
                    "The body, a " + body.getClass().getName() + ", cannot be marshalled by " + this + ".", e);
        } finally {
            complete(scratch);
        }
    }

    /** Returns a stored message's body as an object, or throws {@link StreamLogException}. A null body stays null. */
    public @Nullable Object unmarshal(String stream, StoredMessage stored) {
        Object body = stored.body();
        if (body == null) {
            return null;
        }
        Exchange scratch = new DefaultExchange(context);
        try {
            String charset = stored.charset();
            if (charset != null && Charsets.find(charset) != null) {
                scratch.setProperty(ExchangePropertyKey.CHARSET_NAME, charset);
            }
            scratch.getMessage().setBody(body);
            Object result = bodyOf(format.unmarshal(scratch, body));
            return result == null || type == null || hasTypeOption
                    ? result
                    : context.getTypeConverter().mandatoryConvertTo(type, scratch, result);
        } catch (Exception | Error e) {
            // A consumer counts no attempt for an Error outside its route, so a body that expands beyond the heap would
            // hold it up for ever.
            throw new StreamLogException(
                    "The message at offset " + stored.offset() + " of stream '" + stream + "' cannot be unmarshalled"
                            + (type == null ? "" : " to " + type.getTypeName()) + " by " + this + ".",
                    e);
        } finally {
            complete(scratch);
        }
    }

    @Override
    public String toString() {
        return "the data-format " + source.getClass().getName();
    }

    private static @Nullable Object bodyOf(@Nullable Object result) throws Exception {
        Object body = result instanceof Exchange exchange
                ? exchange.getMessage().getBody()
                : result instanceof Message message ? message.getBody() : result;
        // A stream may fail only when it is read, and its spool file goes with the format's exchange.
        if (body instanceof InputStream stream) {
            try (stream) {
                return stream.readAllBytes();
            }
        }
        return body instanceof Iterator<?> lazy ? elementsOf(lazy) : body;
    }

    /** A lazy result is closed with the format's exchange, after which that of CSV just has no more rows. */
    private static List<@Nullable Object> elementsOf(Iterator<?> lazy) throws Exception {
        List<@Nullable Object> elements = new ArrayList<>();
        while (lazy.hasNext()) {
            Object element = lazy.next();
            // The entries of an archive are messages, with their names in headers.
            if (element instanceof Message entry) {
                entry.setBody(bodyOf(entry));
            }
            elements.add(element);
        }
        return elements;
    }

    private static void complete(Exchange scratch) {
        UnitOfWorkHelper.doneSynchronizations(
                scratch, scratch.getExchangeExtension().handoverCompletions());
    }
}
