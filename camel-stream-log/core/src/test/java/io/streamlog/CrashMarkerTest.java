package io.streamlog;

import static io.streamlog.Streams.append;
import static io.streamlog.Streams.flipBit;
import static io.streamlog.Streams.snapshot;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** An attempt that ended in a crash still counts after a command has written the consumer's position anew. */
class CrashMarkerTest extends StoreFixture {
    private static final SubscriptionOptions OPTIONS =
            SubscriptionOptions.named("shipping").withDeadLetter("dead");

    @Test
    void afterAMove() throws InterruptedException {
        StreamStore store = crashInFirstAttempt();

        store.admin().move("orders", directory.resolve("other"), Progress.NONE);

        assertThat(nextAttempt(store)).isEqualTo(2);
    }

    @Test
    void afterAMoveDuringTheAttempt() throws InterruptedException {
        Path target = directory.resolve("target");
        StreamStore store = open(builder("", directory.resolve("live"), target));
        open(builder("", directory.resolve("live"))).stream("orders").writer().append(Message.of("poison"));
        take(store.stream("orders").subscribe(OPTIONS));

        store.admin().move("orders", target, Progress.NONE);

        assertThat(nextAttempt(crash(target))).isEqualTo(2);
    }

    @Test
    void afterARepairOfOneCopyOfThePosition() throws IOException, InterruptedException {
        crashInFirstAttempt().stream("orders").subscribe(OPTIONS);
        // That start has written the marker to both copies.
        StreamStore store = crash(directory.resolve("crashed"), directory.resolve("again"));
        flipBit(directory.resolve("again/orders/consumers/shipping.position"), 20);

        assertThat(store.admin().repair("orders", Progress.NONE).damage()).hasSize(1);

        assertThat(nextAttempt(store)).isEqualTo(2);
    }

    private StreamStore crashInFirstAttempt() throws InterruptedException {
        StreamLog log = open(builder("", directory.resolve("live"))).stream("orders");
        append(log, 1);
        take(log.subscribe(OPTIONS));
        return crash(directory.resolve("live"));
    }

    private StreamStore crash(Path from) {
        return crash(from, directory.resolve("crashed"));
    }

    private StreamStore crash(Path from, Path to) {
        snapshot(from.resolve("orders"), to);
        closeStores();
        return open(builder("", to, directory.resolve("other")));
    }

    private static int nextAttempt(StreamStore store) throws InterruptedException {
        return take(store.stream("orders").subscribe(OPTIONS)).attempt();
    }
}
