package io.streamlog;

import static io.streamlog.Streams.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.internal.disk.fs.Disk;
import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A flush that finds no room, as on a full copy-on-write disk. */
class RefusedFlushTest extends StoreFixture {
    private static final String NO_SPACE = "No space left on device";

    private final AtomicBoolean flushFails = new AtomicBoolean(true);

    @AfterEach
    void mendTheDisk() {
        Disk.observe(null);
    }

    @Test
    void aCloseThatCannotWriteTheMessagesAgainThrows() {
        StreamStore store = open("sync-interval=1h");
        StreamWriter writer = store.stream("orders").writer();
        writer.append(Message.of("one"));
        Disk.observe((step, path) -> {
            if (step == Disk.Step.WRITE || (step == Disk.Step.FORCE && flushFails.getAndSet(false))) {
                throw new IOException(NO_SPACE);
            }
        });
        assertThatThrownBy(writer::flush).isInstanceOf(DiskFullException.class);

        assertThatThrownBy(store::close)
                .isInstanceOf(DiskFailedException.class)
                .hasMessageContainingAll("may be lost", NO_SPACE);
    }

    @Test
    void aCloseFlushesAStreamThatAnotherStoreKeepsOpen() {
        open("sync-interval=1h").stream("orders").writer();
        StreamStore store = open("sync-interval=1h");
        store.stream("orders").writer().append(Message.of("one"));
        Disk.observe((step, path) -> {
            if (step == Disk.Step.FORCE && flushFails.getAndSet(false)) {
                throw new IOException(NO_SPACE);
            }
        });

        assertThatThrownBy(store::close).isInstanceOf(DiskFullException.class);
    }

    @Test
    void aCloseReportsTheFlushOfAnotherThreadThatWasClosingItsWriter() {
        StreamStore store = open("sync-interval=1h");
        store.stream("orders").writer().append(Message.of("one"));
        Future<Background<?>> close = refuseAFlushOnceIn("LocalLog.detach", Executors.callable(store::close));

        assertThatThrownBy(() -> open("").admin().repair("orders", Progress.NONE))
                .isInstanceOf(DiskFullException.class);

        assertThatThrownBy(() -> close.get().result()).isInstanceOf(DiskFullException.class);
    }

    @Test
    void aSendWhoseWriterIsClosingIsInDoubt() {
        StreamStore store = open("sync=always&sync-interval=1h&on-disk-full=block");
        StreamWriter writer = store.stream("orders").writer();
        writer.append(Message.of("one"));
        Future<Background<?>> repair =
                refuseAFlushOnceIn("GroupCommit.await", () -> store.admin().repair("orders", Progress.NONE));

        assertThatThrownBy(() -> writer.append(Message.of("two")))
                .isInstanceOf(DiskFullException.class)
                .hasMessageContaining("may have been stored");

        assertThatThrownBy(() -> repair.get().result()).isInstanceOf(DiskFullException.class);
        assertThat(store.stream("orders").nextOffset()).isEqualTo(2);
    }

    /** Starts the work during the next flush, and refuses that flush once the work has reached this method. */
    private Future<Background<?>> refuseAFlushOnceIn(String method, Callable<?> work) {
        CompletableFuture<Background<?>> started = new CompletableFuture<>();
        Disk.observe((step, path) -> {
            if (step == Disk.Step.FORCE && flushFails.getAndSet(false)) {
                Background<?> background = new Background<>(work);
                started.complete(background);
                eventually().until(() -> background.isIn(method));
                throw new IOException(NO_SPACE);
            }
        });
        return started;
    }
}
