package io.streamlog.faults.child;

import io.streamlog.Position;
import io.streamlog.StreamStore;
import io.streamlog.Trim;
import io.streamlog.internal.disk.fs.Disk;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Trims a stream, and waits for a line of input when it has chosen its segments and is about to delete the first. Its
 * arguments are the directory and the first offset to keep.
 */
public final class StalledTrim {
    private StalledTrim() {}

    public static void main(String[] arguments) {
        AtomicBoolean stalled = new AtomicBoolean();
        Disk.observe((step, path) -> {
            if ((step == Disk.Step.RENAME || step == Disk.Step.DELETE) && !stalled.getAndSet(true)) {
                System.out.println("deleting");
                if (System.in.read() < 0) {
                    throw new AssertionError("The test has gone.");
                }
            }
        });
        try (StreamStore store = StreamStore.open(Path.of(arguments[0]))) {
            store.admin().trim("orders", Trim.before(Position.offset(Long.parseLong(arguments[1]))));
            System.out.println("trimmed");
        }
    }
}
