package io.streamlog.camel;

import static io.streamlog.camel.StreamLogConstants.OFFSET;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.DiskFailedException;
import io.streamlog.StoredMessage;
import io.streamlog.StreamFullException;
import io.streamlog.StreamLockedException;
import java.nio.file.Files;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Producer;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Test;

class ProducerTest extends RouteTestSupport {
    private static final String BLOCKING =
            "stream-log:s?max-messages=2&delete-consumed=true&on-limit=block&block-timeout=1h";

    private final BlockingQueue<Thread> senders = new LinkedBlockingQueue<>();

    @Test
    void aFullStreamRejectsTheSendUntilItIsConsumed() throws Exception {
        start(routes -> {
            routes.from("direct:in").to("stream-log:s?max-messages=2&delete-consumed=true");
            routes.from("stream-log:s?consumer-name=c")
                    .routeId("drain")
                    .autoStartup(false)
                    .process(collect);
        });
        send("direct:in", 0, 2);
        assertThatThrownBy(() -> template.sendBody("direct:in", 2)).hasCauseInstanceOf(StreamFullException.class);
        assertThat(lastFailure()).isInstanceOf(StreamFullException.class);

        context.getRouteController().startRoute("drain");
        eventually(() -> assertThat(sendAsync("direct:in").get().getException()).isNull());
        assertThat(nextBodies(3)).containsExactly(0, 1, "late");
        assertThat(lastFailure()).isNull();
    }

    @Test
    void aBlockedSendFailsAfterItsTimeout() {
        String uri = "stream-log:s?max-messages=2&on-limit=block&block-timeout=50ms";
        send(uri, 0, 2);

        assertThatThrownBy(() -> template.sendBody(uri, 2)).hasCauseInstanceOf(StreamFullException.class);
    }

    @Test
    void stoppingARouteEndsItsBlockedSendsAndNoOthers() throws Exception {
        start(routes -> {
            routes.from("direct:a").routeId("a").toD(BLOCKING);
            routes.from("direct:b").routeId("b").to(BLOCKING);
            routes.from("stream-log:s?consumer-name=c")
                    .routeId("drain")
                    .autoStartup(false)
                    .process(collect);
        });
        send("direct:a", 0, 2);
        Future<Exchange> stopped = blockedSend("direct:a");
        Future<Exchange> other = blockedSend("direct:b");

        context.getRouteController().stopRoute("a");
        assertThat(stopped.get().getException()).isInstanceOf(StreamFullException.class);
        assertThat(context.getShutdownStrategy().isTimeoutOccurred()).isFalse();

        context.getRouteController().startRoute("a");
        Future<Exchange> restarted = blockedSend("direct:a");
        context.getRouteController().startRoute("drain");
        assertThat(other.get().getException()).isNull();
        assertThat(restarted.get().getException()).isNull();
    }

    @Test
    void stoppingTheContextEndsBlockedSendsWhileOtherSendsInFlightSucceed() throws Exception {
        CountDownLatch unblocked = new CountDownLatch(1);
        start(routes -> routes.from("direct:slow")
                .process(exchange -> unblocked.await())
                .to("stream-log:t"));
        send(BLOCKING, 0, 2);
        Future<Exchange> inFlight = blockedSend("direct:slow");
        CompletableFuture<Exchange> blocked =
                blockedSend(BLOCKING).whenComplete((done, failure) -> unblocked.countDown());

        context.stop();

        assertThat(blocked.get().getException()).isInstanceOf(StreamFullException.class);
        assertThat(inFlight.get().getException()).isNull();
        assertThat(inFlight.get().getMessage().getHeader(OFFSET)).isEqualTo(0L);
    }

    @Test
    void theApplicationStartsWithItsDirectoryOfflineAndSendsOnceItIsBack() throws Exception {
        Files.writeString(data(), "a file where the directory should be");
        start(routes -> routes.from("direct:in").to("stream-log:s"));
        assertThat(lastFailure()).isInstanceOf(DiskFailedException.class);
        assertThatThrownBy(() -> template.sendBody("direct:in", 0)).hasCauseInstanceOf(DiskFailedException.class);

        Files.delete(data());
        Files.createDirectory(data());
        eventually(() -> assertThat(sendAsync("direct:in").get().getException()).isNull());
        assertThat(stored("s")).hasSize(1);
    }

    @Test
    void aSecondWritingProcessFailsTheStartUnlessItIsLazyAndThenTakesOver() throws Exception {
        Process holder = WriterProcess.start(data(), "s");
        try {
            assertThatThrownBy(() -> start(routes -> routes.from("direct:in").to("stream-log:s")))
                    .hasStackTraceContaining(StreamLockedException.class.getName())
                    .hasStackTraceContaining(String.valueOf(holder.pid()));

            restart(routes -> routes.from("direct:in").to("stream-log:s?lazy-start-producer=true"));
            assertThatThrownBy(() -> template.sendBody("direct:in", 0))
                    .hasStackTraceContaining("StreamLockedException");
        } finally {
            holder.destroyForcibly().waitFor();
        }
        template.sendBody("direct:in", 1);
        assertThat(stored("s")).extracting(StoredMessage::body).containsExactly(1);
    }

    @Test
    void anExchangeInFlightCanBeTheFirstToNeedTheComponentWhileTheContextStops() throws Exception {
        context.removeComponent("stream-log");
        start(routes -> routes.from("direct:in")
                .process(collect)
                .process(exchange ->
                        eventually(() -> assertThat(context.isStopping()).isTrue()))
                .recipientList(routes.body()));
        Future<Exchange> sent = template.asyncSend(
                "direct:in", exchange -> exchange.getMessage().setBody("stream-log:s?directory=" + data()));
        next();
        context.stop();

        assertThat(sent.get().getException()).isNull();
        newContext();
        assertThat(replay("stream-log:s?until=end")).hasSize(1);
    }

    @Test
    void twoContextsWriteOneStream() throws Exception {
        send("stream-log:s", 0, 1);
        try (CamelContext second = new DefaultCamelContext()) {
            second.start();
            second.createProducerTemplate().sendBody("stream-log:s?directory=" + data(), 1);
        }
        send("stream-log:s", 2, 3);

        assertThat(stored("s")).extracting(StoredMessage::body).isEqualTo(numbers(0, 3));
    }

    @Test
    void streamsOutliveTheEndpointsThatToDEvicts() throws Exception {
        start(routes -> routes.from("direct:in").toD("stream-log:t${header.tenant}?max-messages=1000", 2));
        IntStream.range(0, 80).forEach(number -> template.sendBodyAndHeader("direct:in", number, "tenant", number % 8));

        IntStream.range(0, 8).forEach(tenant -> assertThat(stored("t" + tenant)).hasSize(10));
    }

    @Test
    void sendsSucceedWhileACacheStopsTheirProducer() throws Exception {
        context.start();
        Producer producer = endpoint("stream-log:s").createProducer();
        producer.start();
        CompletableFuture<Void> sending = CompletableFuture.runAsync(() -> {
            for (int i = 0; i < 2000; i++) {
                Exchange exchange = producer.getEndpoint().createExchange();
                assertThat(((org.apache.camel.AsyncProducer) producer)
                                .processAsync(exchange)
                                .join()
                                .getException())
                        .isNull();
            }
        });
        while (!sending.isDone()) {
            producer.stop();
            producer.start();
        }

        sending.get();
        assertThat(log("s").nextOffset()).isEqualTo(2000);
    }

    private RuntimeException lastFailure() {
        return log("s").metrics().failure();
    }

    private CompletableFuture<Exchange> sendAsync(String uri) {
        ProducerTemplate sending = template;
        return CompletableFuture.supplyAsync(
                () -> sending.send(uri, exchange -> exchange.getMessage().setBody("late")), task -> {
                    Thread sender = new Thread(task);
                    senders.add(sender);
                    sender.start();
                });
    }

    private CompletableFuture<Exchange> blockedSend(String uri) {
        senders.clear();
        CompletableFuture<Exchange> send = sendAsync(uri);
        Thread sender = senders.remove();
        eventually(() -> assertThat(sender.getState()).isIn(Thread.State.WAITING, Thread.State.TIMED_WAITING));
        return send;
    }
}
