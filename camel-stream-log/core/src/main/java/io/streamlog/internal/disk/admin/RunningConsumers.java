package io.streamlog.internal.disk.admin;

import io.streamlog.internal.disk.log.Writers;
import java.io.IOException;
import java.nio.file.Path;

/** A store's subscriptions, as a move needs them. */
public interface RunningConsumers {
    /**
     * Runs a move's final switch while the stream's subscriptions finish nothing, and then has them follow. A position
     * stored after it was copied would be lost if the process died before following.
     */
    Path holdDuring(String stream, Writers.Operation<Path> switchOver) throws IOException;
}
