/**
 * A disk-backed, replayable stream for plain Java. Start at {@link io.streamlog.StreamStore}.
 *
 * <p>A value that cannot be used throws {@link java.lang.IllegalArgumentException}, using something closed throws
 * {@link java.lang.IllegalStateException}, and every other failure is a {@link io.streamlog.StreamLogException}. The
 * interfaces here are implemented by this library alone and may gain methods, apart from {@link io.streamlog.Progress}.
 *
 * <p>{@link io.streamlog.SendResult}, {@link io.streamlog.CompactResult}, {@link io.streamlog.RewriteInfo}, {@link
 * io.streamlog.RedriveResult} and {@link io.streamlog.Subscription.QueueStatus} may gain components at their end. Their
 * accessors and constructors stay, but a record pattern would then no longer compile.
 */
@NullMarked
package io.streamlog;

import org.jspecify.annotations.NullMarked;
