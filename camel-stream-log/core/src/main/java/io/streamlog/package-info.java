/**
 * A disk-backed, replayable stream for plain Java. Start at {@link io.streamlog.StreamStore}.
 *
 * <p>A value that cannot be used throws {@link java.lang.IllegalArgumentException}, using something closed throws
 * {@link java.lang.IllegalStateException}, and every other failure is a {@link io.streamlog.StreamLogException}. The
 * interfaces here are implemented by this library alone and may gain methods, apart from {@link io.streamlog.Progress}.
 */
@NullMarked
package io.streamlog;

import org.jspecify.annotations.NullMarked;
