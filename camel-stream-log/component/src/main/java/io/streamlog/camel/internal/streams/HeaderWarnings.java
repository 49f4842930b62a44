package io.streamlog.camel.internal.streams;

import io.streamlog.internal.text.Text;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Warns once for each name of a header that cannot be stored. Thread-safe. */
public final class HeaderWarnings {
    private static final Logger LOG = LoggerFactory.getLogger(HeaderWarnings.class);
    // Senders choose the names, so there may be no end to them.
    private static final int MAX_NAMES = 1000;

    private final Set<String> warned = ConcurrentHashMap.newKeySet();

    HeaderWarnings() {}

    public void leftOut(String stream, String header, Class<?> type) {
        if (warned.size() < MAX_NAMES && warned.add(header)) {
            LOG.warn(
                    "The header {} is left out of stream '{}': its value, a {}, cannot be stored. Convert it to a String"
                            + " or another supported type to keep it.{}",
                    Text.quote(header),
                    stream,
                    type.getName(),
                    warned.size() < MAX_NAMES ? "" : " Further headers are left out without a warning.");
        }
    }
}
