package io.streamlog.test.internal;

import io.streamlog.StreamStore;
import io.streamlog.internal.text.InternalNames;
import io.streamlog.internal.text.Spelling;
import io.streamlog.test.StreamLogKit;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.CamelContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Warns of reading a mistyped stream, on which any check that it is empty would pass. */
final class UnknownStreams {
    private static final Logger LOG = LoggerFactory.getLogger(StreamLogKit.class);
    private static final int MAX_LISTED = 8;

    // A test may poll a stream, also from another thread, until toD has created its endpoint.
    private final Set<String> warned = ConcurrentHashMap.newKeySet();

    /** Warns, once in a test, if no endpoint names this stream that was never written. */
    void warnUnlessNamed(String stream, CamelContext context, StreamStore store) {
        Set<String> known = new TreeSet<>();
        for (EndpointOptions options : EndpointOptions.allOf(context)) {
            known.add(options.endpoint().getName());
            String deadLetter = options.text("deadLetter");
            if (deadLetter != null) {
                known.add(deadLetter);
            }
        }
        if (known.contains(stream) || !warned.add(stream)) {
            return;
        }
        store.admin().streams().stream()
                .filter(name -> !InternalNames.isInternal(name) && !name.equals(stream))
                .forEach(known::add);
        LOG.warn(
                "Stream '{}' was never written and no endpoint names it, so it is empty. {}",
                stream,
                hint(stream, known));
    }

    void reset() {
        warned.clear();
    }

    private static String hint(String stream, Set<String> known) {
        return Spelling.nearest(stream, known)
                .map(nearest -> "Did you mean '" + nearest + "'?")
                .orElse(
                        known.isEmpty() || known.size() > MAX_LISTED
                                ? "Check its name."
                                : "Streams: " + String.join(", ", known) + ".");
    }
}
