package io.streamlog.internal.disk.read;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Offsets that a reader needs next and cannot have.
 *
 * @param from the first
 * @param until the one after the last
 * @param damagedFile the file that should hold them; null if they were deleted, or given up by a repair
 */
public record Loss(long from, long until, @Nullable Path damagedFile) {}
