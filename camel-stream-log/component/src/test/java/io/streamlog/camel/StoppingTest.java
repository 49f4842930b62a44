package io.streamlog.camel;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.camel.CamelContext;
import org.apache.camel.ShutdownRoute;
import org.apache.camel.support.LifecycleStrategySupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A message that fails during a stop comes again at the next start, and not before. */
class StoppingTest extends RouteTestSupport {
    private static final String NAMED = "stream-log:s?consumer-name=c";

    @ParameterizedTest
    @ValueSource(strings = {"retry-delay=30s", "on-error=skip", "max-attempts=1", "concurrent-consumers=4"})
    void itEntersARouteOnce(String option) throws Throwable {
        CountDownLatch stopping = new CountDownLatch(1);
        send("stream-log:s", 0, 1);
        start(routes -> routes.from(NAMED + "&" + option).process(collect).process(exchange -> {
            stopping.await();
            throw new IllegalStateException("The destination is down.");
        }));
        next();

        whileStopping(() -> {
            stopping.countDown();
            eventually(() -> assertThat(Thread.getAllStackTraces().entrySet())
                    .filteredOn(thread ->
                            thread.getKey().getName().matches("Camel \\(" + context.getName() + "\\).*stream-log:s"))
                    .anyMatch(thread -> thread.getValue().length > 0
                            && thread.getValue()[0].getClassName().equals(Object.class.getName())));
        });

        assertThat(received).isEmpty();
        newContext();
        assertThat(replay(NAMED + "&until=end")).containsExactly(0);
    }

    @Test
    void itIsPolledOnce() throws Throwable {
        send("stream-log:s", 0, 2);
        start(routes -> routes.from("direct:take")
                .pollEnrich(NAMED + "&on-error=skip", 1000)
                .process(collect)
                .throwException(new IllegalStateException()));

        whileStopping(() -> {
            assertThat(template.send("direct:take", exchange -> {}).getException())
                    .isInstanceOf(IllegalStateException.class);
            assertThat(template.send("direct:take", exchange -> {}).getException())
                    .hasRootCauseInstanceOf(RejectedExecutionException.class);
        });

        assertThat(nextBodies(received.size())).containsExactly(0);
        newContext();
        assertThat(replay(NAMED + "&until=end")).containsExactly(0, 1);
    }

    @Test
    void itComesAgainIfTheStopIsAborted() throws Exception {
        send("stream-log:s", 0, 2);
        Semaphore stall = new Semaphore(0);
        CountDownLatch firstAttempt = new CountDownLatch(1);
        start(routes -> routes.from(NAMED + "&concurrent-consumers=2")
                .routeId("r")
                .shutdownRoute(ShutdownRoute.Defer)
                .process(collect)
                .process(exchange -> {
                    if (exchange.getMessage().getBody().equals(1)) {
                        stall.acquire();
                    } else if (firstAttempt.getCount() > 0) {
                        firstAttempt.countDown();
                        eventually(
                                () -> assertThat(component.streams().shutdown().isStopping("r"))
                                        .isTrue());
                        throw new IllegalStateException();
                    }
                }));
        nextBodies(2);

        assertThat(context.getRouteController().stopRoute("r", 1, TimeUnit.SECONDS, true))
                .isFalse();
        stall.release();

        assertThat(nextBodies(1)).containsExactly(0);
        awaitPosition("s", "c", 2);
    }

    /** Runs an action after the stop has begun, and before it has reached any route. */
    private void whileStopping(Executable action) throws Throwable {
        Throwable[] failure = new Throwable[1];
        CountDownLatch ran = new CountDownLatch(1);
        context.addLifecycleStrategy(new LifecycleStrategySupport() {
            @Override
            public void onContextStopping(CamelContext stopping) {
                if (ran.getCount() == 0) {
                    return;
                }
                try {
                    action.execute();
                } catch (Throwable e) {
                    failure[0] = e;
                }
                ran.countDown();
            }
        });
        context.stop();
        assertThat(ran.getCount()).isZero();
        if (failure[0] != null) {
            throw failure[0];
        }
    }
}
