package io.streamlog.camel.internal.streams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ContinuationsTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final Continuations continuations = new Continuations();

    @Test
    void oneCallersRoutesKeepTheirOrderThroughSeveralSends() {
        List<Integer> numbers = IntStream.range(0, 20_000).boxed().toList();
        Queue<Integer> ended = new ConcurrentLinkedQueue<>();

        numbers.forEach(number -> continuations.add(() -> continuations.add(() -> ended.add(number))));

        await().atMost(PATIENCE).until(() -> ended.size() == numbers.size());
        assertThat(List.copyOf(ended)).isEqualTo(numbers);
    }

    @Test
    void aRouteCanWaitForItsOwnSendAndForAnotherCallers() {
        CompletableFuture<String> own = new CompletableFuture<>();
        CompletableFuture<String> others = new CompletableFuture<>();
        CompletableFuture<String> both = new CompletableFuture<>();

        continuations.add(() -> {
            continuations.add(() -> own.complete("own"));
            both.complete(own.join() + " " + others.join());
        });
        assertThat(continuations.isCaughtUp()).isFalse();
        new Thread(() -> continuations.add(() -> others.complete("other's"))).start();

        assertThat(both).succeedsWithin(PATIENCE).isEqualTo("own other's");
        await().atMost(PATIENCE).pollInSameThread().until(continuations::isCaughtUp);
    }

    @Test
    void aCallerThatIsFarAheadWaitsAndARouteThatThrowsStopsNoOther() {
        CompletableFuture<Void> unblocked = new CompletableFuture<>();
        AtomicInteger ended = new AtomicInteger();
        Thread caller = new Thread(() -> {
            continuations.add(() -> {
                unblocked.join();
                throw new IllegalStateException("Thrown by a test.");
            });
            for (int i = 0; i < 2 * Continuations.MAX_PENDING; i++) {
                continuations.add(ended::incrementAndGet);
            }
        });

        caller.start();
        await().atMost(PATIENCE).until(() -> caller.getState() == Thread.State.WAITING);
        assertThat(ended).hasValue(0);
        unblocked.complete(null);

        await().atMost(PATIENCE).until(() -> ended.get() == 2 * Continuations.MAX_PENDING);
    }
}
