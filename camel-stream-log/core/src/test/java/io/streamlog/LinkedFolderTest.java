package io.streamlog;

import static io.streamlog.Streams.append;
import static io.streamlog.Streams.bodies;
import static io.streamlog.Streams.bodiesOf;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.internal.disk.fs.Disk;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIf;

/** A move or delete through a link is stopped at each rename and deletion in turn, and then run again. */
@DisabledIf(value = "isOnWindows", disabledReason = "symbolic links need a privilege there")
class LinkedFolderTest extends StoreFixture {
    private Path link;
    private Path otherDisk;
    private Path target;
    private StreamStore store;

    @Test
    void aSecondMoveLeavesNeitherTheLinkNorTheOldFiles() throws IOException {
        int step = 0;
        for (boolean stopped = true; stopped; step++) {
            arrange(step);
            stopped = stopAt(step, () -> store.admin().move("orders", target, Progress.NONE));
            assertThat(bodies(store.stream("orders"), Position.first())).isEqualTo(bodiesOf(0, 3));

            store.admin().move("orders", target, Progress.NONE);

            assertThat(bodies(store.stream("orders"), Position.first())).isEqualTo(bodiesOf(0, 3));
            assertThat(Ids.send(store.stream("orders"), "last").duplicate()).isTrue();
            assertThat(Files.exists(link, NOFOLLOW_LINKS))
                    .as("link after step %d", step)
                    .isFalse();
            try (Stream<Path> left = Files.walk(otherDisk)) {
                assertThat(left).as("after step %d", step).noneMatch(Files::isRegularFile);
            }
        }
        assertThat(step).isGreaterThan(5);
    }

    @Test
    void aSecondDeleteLeavesOnlyOtherFiles() throws IOException {
        int step = 0;
        for (boolean stopped = true; stopped; step++) {
            arrange(step);
            Files.writeString(link.resolve("notes.txt"), "mine");
            stopped = stopAt(step, () -> store.admin().delete("orders"));

            if (!store.admin().streams().isEmpty()) {
                store.admin().delete("orders");
            }

            assertThat(link.toFile().list())
                    .as("after step %d", step)
                    .contains("notes.txt")
                    .isSubsetOf("notes.txt", "lock");
            assertThat(store.stream("orders").writer().append(Message.of("new")).offset())
                    .isZero();
        }
        assertThat(step).isGreaterThan(5);
    }

    private void arrange(int round) throws IOException {
        closeStores();
        Path source = Files.createDirectories(directory.resolve(round + "/source"));
        otherDisk = directory.resolve(round + "/disk");
        target = directory.resolve(round + "/target");
        Files.createDirectories(otherDisk.resolve("folder"));
        link = Files.createSymbolicLink(source.resolve("orders"), Path.of("../disk/folder"));
        StreamLog log = open(builder("segment-messages=2", source)).stream("orders");
        append(log, 2);
        log.writer().send(Message.of("message 2").withDedupId("last"));
        log.registerConsumer("billing", Position.first());
        closeStores();
        store = open(builder("", source, target));
    }

    /** Fails one rename or deletion and every change after it, as a kill does. Returns whether that step was reached. */
    private static boolean stopAt(int step, Runnable action) {
        Thread caller = Thread.currentThread();
        AtomicInteger left = new AtomicInteger(step);
        NtfsRules.alsoBeforeEachStep((kind, path) -> {
            boolean counts = kind == Disk.Step.RENAME || kind == Disk.Step.DELETE;
            if (Thread.currentThread().equals(caller) && left.addAndGet(counts ? -1 : 0) < 0) {
                throw new IOException("stopped");
            }
        });
        try {
            action.run();
        } catch (DiskFailedException e) {
            assertThat(left).hasNegativeValue();
        } finally {
            NtfsRules.alsoBeforeEachStep((kind, path) -> {});
        }
        return left.get() < 0;
    }

    /** Unlike the system's name, the separator is true under {@link NtfsRules} too. */
    static boolean isOnWindows() {
        return File.separatorChar == '\\';
    }
}
