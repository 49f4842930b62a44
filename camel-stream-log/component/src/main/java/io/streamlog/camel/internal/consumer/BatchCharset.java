package io.streamlog.camel.internal.consumer;

import io.streamlog.StoredMessage;
import io.streamlog.internal.text.Charsets;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Names the charset of a batch with {@code batch-body=bodies}, whose elements cannot name their own. Thread-safe. */
final class BatchCharset {
    private static final Logger LOG = LoggerFactory.getLogger(BatchCharset.class);

    private final String stream;
    private final AtomicBoolean warned = new AtomicBoolean();

    BatchCharset(String stream) {
        this.stream = stream;
    }

    /** Sets the charset that all {@code byte[]} bodies share. If they differ, it warns the first time. */
    void apply(Exchange batch, List<StoredMessage> messages) {
        List<?> bodies = (List<?>) batch.getIn().getBody();
        StoredMessage first = null;
        Charset named = null;
        for (int i = 0; i < messages.size(); i++) {
            if (!(bodies.get(i) instanceof byte[])) {
                continue;
            }
            StoredMessage stored = messages.get(i);
            if (first == null) {
                first = stored;
                named = charsetOf(stored);
            } else if (!Objects.equals(first.charset(), stored.charset())
                    && !readAs(first).equals(readAs(stored))) {
                warnOnce(first, stored);
                return;
            }
        }
        if (named != null) {
            batch.setProperty(ExchangePropertyKey.CHARSET_NAME, named.name());
        }
    }

    private void warnOnce(StoredMessage one, StoredMessage other) {
        if (warned.compareAndSet(false, true)) {
            LOG.warn(
                    "A batch of stream '{}' has bytes in {} at offset {} and in {} at offset {}. With batch-body=bodies"
                            + " they are all read as UTF-8, which can garble their text. Use batch-body=exchanges,"
                            + " where each has its charset. This is logged once.",
                    stream,
                    readAs(one),
                    one.offset(),
                    readAs(other),
                    other.offset());
        }
    }

    private static Charset readAs(StoredMessage stored) {
        return Objects.requireNonNullElse(charsetOf(stored), StandardCharsets.UTF_8);
    }

    private static @Nullable Charset charsetOf(StoredMessage stored) {
        String name = stored.charset();
        return name == null ? null : Charsets.find(name);
    }
}
