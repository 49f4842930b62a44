package io.streamlog.camel.internal.streams;

import io.streamlog.StreamAdmin;
import io.streamlog.StreamLogException;
import io.streamlog.internal.client.DefaultStreamLog;
import io.streamlog.internal.text.Spelling;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs that a route starts on an empty stream, since a mistyped name or directory would only make it wait. Thread-safe. */
public final class EmptyStreamNotices {
    private static final Logger LOG = LoggerFactory.getLogger(EmptyStreamNotices.class);

    /** Each notice lists all streams, and an application may have a route for each of thousands. */
    private static final int MAX_NOTICES = 20;

    private final AtomicInteger notices = new AtomicInteger();

    EmptyStreamNotices() {}

    /** A cluster is not asked, since the start would wait for it. */
    public void onRouteStart(DefaultStreamLog stream) {
        try {
            if (!LOG.isInfoEnabled()
                    || stream.log().isRemote()
                    || notices.get() >= MAX_NOTICES
                    || stream.nextOffset() > 0) {
                return;
            }
            notices.incrementAndGet();
            StreamAdmin admin = stream.store().admin();
            String name = stream.name();
            // A stream such as orders.dead belongs with orders, and is no other spelling of it.
            List<String> others = admin.streams().stream()
                    .filter(other -> !other.equals(name) && !other.startsWith(name + "."))
                    .toList();
            LOG.info(
                    "Stream '{}' in {} has no messages yet.{}",
                    name,
                    admin.directories().stream()
                            .map(directory -> directory.path().toString())
                            .collect(Collectors.joining(", ")),
                    Spelling.nearest(name, others)
                            .map(near -> " A stream with a similar name is there: '" + near + "'.")
                            .orElse(""));
        } catch (StreamLogException unreadable) {
            // The consumer reports that itself, and waits for the disk.
        }
    }
}
