package io.streamlog.internal.disk;

import io.streamlog.internal.codec.DedupHash;
import io.streamlog.internal.concurrent.HeapHeadroom;
import io.streamlog.internal.disk.fs.DescriptorLimit;
import io.streamlog.internal.disk.fs.Descriptors;
import io.streamlog.internal.disk.fs.DiskErrors;
import io.streamlog.internal.disk.fs.NoDescriptorsException;
import io.streamlog.internal.disk.segment.SegmentScan;
import io.streamlog.internal.engine.ConsumerFailure;
import io.streamlog.internal.engine.ConsumerReport;
import io.streamlog.internal.engine.ReadResult;
import io.streamlog.internal.text.Durations;
import io.streamlog.internal.text.Sizes;
import java.lang.invoke.MethodHandles;
import java.util.List;

/**
 * The classes that may first be needed to report a failure or to recover from one. If the heap
 * is exhausted just then, loading or initialising one fails, and the JVM refuses the class until it restarts.
 */
final class FailurePaths {
    private static final List<Class<?>> CLASSES = List.of(
            DedupHash.class,
            DiskErrors.class,
            DescriptorLimit.class,
            Descriptors.class,
            NoDescriptorsException.class,
            Durations.class,
            Sizes.class,
            SegmentScan.Visitor.class,
            ReadResult.End.class,
            ReadResult.Missed.class,
            ReadResult.Replaced.class,
            ConsumerFailure.class,
            ConsumerReport.class,
            HeapHeadroom.class);

    private FailurePaths() {}

    static void initialise() {
        try {
            for (Class<?> each : CLASSES) {
                MethodHandles.lookup().ensureInitialized(each);
            }
        } catch (IllegalAccessException e) {
            throw new LinkageError("A class of the library is not public.", e);
        }
    }
}
