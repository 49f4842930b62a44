package io.streamlog.camel.internal.streams;

import io.streamlog.OnFull;
import io.streamlog.StreamLog;
import io.streamlog.StreamSettings;
import io.streamlog.StreamStore;

/**
 * A stream in the store that the component chose for it.
 *
 * @param store owned by the component
 * @param log the stream
 * @param settings what this component's endpoints state, over its defaults
 * @param mayBlock whether those settings let a send wait for room, which every send asks
 */
public record OpenStream(StreamStore store, StreamLog log, StreamSettings settings, boolean mayBlock) {
    OpenStream(StreamStore store, StreamLog log, StreamSettings settings) {
        this(store, log, settings, settings.onLimit() == OnFull.BLOCK || settings.onDiskFull() == OnFull.BLOCK);
    }
}
