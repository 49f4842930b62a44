package io.streamlog.camel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.camel.Consumer;
import org.apache.camel.Exchange;
import org.apache.camel.Route;
import org.apache.camel.ServiceStatus;
import org.apache.camel.support.RoutePolicySupport;
import org.apache.camel.support.service.ServiceHelper;
import org.apache.camel.throttling.ThrottlingInflightRoutePolicy;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LifecycleTest extends RouteTestSupport {
    private static final String NAMED = "stream-log:s?consumer-name=c";

    @Test
    void aNamedConsumerResumesWhereItStoppedWhateverItsOffsetSays() throws Exception {
        send("stream-log:s", 0, 5);
        assertThat(replay(NAMED + "&offset=1&until=3")).containsExactly(1, 2);
        newContext();

        assertThat(replay(NAMED + "&offset=first&until=end")).containsExactly(3, 4);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3})
    void aConsumerStartedAtNextThatReceivedNothingRestartsFromWhereItWas(int before) throws Exception {
        send("stream-log:s", 0, before);
        start(routes -> routes.from(NAMED + "&offset=next").process(collect));
        newContext();
        send("stream-log:s", before, before + 2);

        assertThat(replay(NAMED + "&offset=next&until=end")).isEqualTo(numbers(before, before + 2));
    }

    @Test
    void aStandbyTakesOverWhenTheHolderStops() throws Exception {
        start(routes -> {
            routes.from(NAMED).routeId("holder").process(collect);
            routes.from(NAMED).routeId("standby").process(collect);
        });
        send("stream-log:s", 0, 2);
        assertThat(List.of(next(), next())).extracting(Exchange::getFromRouteId).containsOnly("holder");
        awaitPosition("s", "c", 2);

        context.getRouteController().stopRoute("holder");
        send("stream-log:s", 2, 3);

        Exchange taken = next();
        assertThat(taken.getFromRouteId()).isEqualTo("standby");
        assertThat(taken.getMessage().getBody()).isEqualTo(2);
    }

    @Test
    void suspendingResumingAndRestartingUnderLoadNeitherLosesNorRepeats() throws Exception {
        send("stream-log:s", 0, 3000);
        start(routes -> routes.from(NAMED).routeId("r").process(collect));
        List<Object> bodies = new ArrayList<>();
        for (int round = 0; round < 30; round++) {
            bodies.addAll(nextBodies(50));
            Consumer running = context.getRoute("r").getConsumer();
            if (round % 10 == 0) {
                context.getRouteController().stopRoute("r");
                context.getRouteController().startRoute("r");
            } else {
                ServiceHelper.suspendService(running);
                ServiceHelper.resumeService(running);
            }
        }
        awaitPosition("s", "c", 3000);
        bodies.addAll(nextBodies(received.size()));

        assertThat(bodies).isEqualTo(numbers(0, 3000));
    }

    @Test
    void aSuspendedRouteReceivesNothingUntilItResumes() throws Exception {
        start(routes -> {
            routes.from("stream-log:s").routeId("r").process(collect);
            routes.from("stream-log:s?consumer-name=witness").stop();
        });
        context.getRouteController().suspendRoute("r");
        send("stream-log:s", 0, 3);
        awaitPosition("s", "witness", 3);
        assertThat(received).isEmpty();

        context.getRouteController().resumeRoute("r");
        assertThat(nextBodies(3)).isEqualTo(numbers(0, 3));
    }

    @Test
    void aGracefulStopAcknowledgesTheExchangeInFlight() throws Exception {
        send("stream-log:s", 0, 2);
        start(routes -> routes.from(NAMED).routeId("r").process(collect).process(exchange -> awaitStopOf("r")));
        next();

        context.getRouteController().stopRoute("r");

        assertThat(position("s", "c")).isEqualTo(1);
        assertThat(received).isEmpty();
    }

    @Test
    void aFailureDuringAStopIsNotSkipped() throws Exception {
        send("stream-log:s", 0, 1);
        start(routes -> routes.from(NAMED + "&on-error=skip")
                .routeId("r")
                .process(collect)
                .process(exchange -> awaitStopOf("r"))
                .throwException(new RejectedExecutionException()));
        next();

        context.getRouteController().stopRoute("r");

        assertThat(position("s", "c")).isZero();
    }

    @Test
    void aStalledExchangeComesAgainAfterAForcedStop() throws Exception {
        send("stream-log:s", 0, 1);
        AtomicBoolean stalls = new AtomicBoolean(true);
        Semaphore stall = new Semaphore(0);
        start(routes -> routes.from(NAMED).routeId("r").process(exchange -> {
            boolean first = stalls.getAndSet(false);
            collect.process(exchange);
            if (first) {
                stall.acquireUninterruptibly();
            }
        }));
        next();

        context.getRouteController().stopRoute("r", 200, TimeUnit.MILLISECONDS);
        context.getRouteController().startRoute("r");

        assertThat(nextBodies(1)).containsExactly(0);
        awaitPosition("s", "c", 1);
        stall.release();
    }

    @Test
    void aPolicyMayStopTheConsumerFromItsOwnThreadWithoutLosingTheAck() throws Exception {
        send("stream-log:s", 0, 3);
        RoutePolicySupport stopAfterOne = new RoutePolicySupport() {
            @Override
            public void onExchangeDone(Route route, Exchange exchange) {
                route.getConsumer().stop();
            }
        };
        start(routes -> routes.from(NAMED).routePolicy(stopAfterOne).process(collect));
        assertThat(nextBodies(1)).containsExactly(0);

        assertThat(replay(NAMED + "&until=end")).containsExactly(1, 2);
    }

    @Test
    void aThrottlingPolicySuspendsAndResumesWithoutLoss() throws Exception {
        send("stream-log:s", 0, 200);
        ThrottlingInflightRoutePolicy throttle = new ThrottlingInflightRoutePolicy();
        throttle.setMaxInflightExchanges(2);
        throttle.setResumePercentOfMax(50);
        start(routes -> routes.from(NAMED + "&concurrent-consumers=4")
                .routePolicy(throttle)
                .threads(2)
                .process(collect));

        assertThat(nextBodies(200)).containsExactlyInAnyOrderElementsOf(numbers(0, 200));
        awaitPosition("s", "c", 200);
    }

    @Test
    void anApplicationThatFailsToStartHasConsumedNothing() throws Exception {
        send("stream-log:s", 0, 3);
        assertThatThrownBy(() -> restart(routes -> {
                    routes.from(NAMED).process(collect);
                    routes.from("direct:twice").stop();
                    routes.from("direct:twice").stop();
                }))
                .hasStackTraceContaining("Multiple consumers");
        newContext();

        assertThat(replay(NAMED + "&until=end")).isEqualTo(numbers(0, 3));
    }

    @Test
    void aContextCanBeStoppedAndStartedAgainAndLeavesNoThreads() throws Exception {
        start(routes -> {
            routes.from("direct:in").to("stream-log:threads?directory=" + data());
            routes.from("stream-log:threads?consumer-name=c&concurrent-consumers=2")
                    .process(collect);
        });
        send("direct:in", 0, 1);
        awaitPosition("threads", "c", 1);
        context.stop();
        context.start();
        context.createProducerTemplate().sendBody("direct:in", 1);
        assertThat(nextBodies(2)).containsExactly(0, 1);

        String ours = "Camel \\(" + context.getName() + "\\).*(StreamLog|stream-log).*";
        assertThat(Thread.getAllStackTraces().keySet())
                .anyMatch(thread -> thread.getName().matches(ours));
        context.stop();
        eventually(() -> assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().matches(ours)));
    }

    @Test
    void underASupervisingControllerConsumersAreRegisteredFirstAndAReplayStops() throws Exception {
        send("stream-log:s?segment-messages=1", 0, 3);
        replay("stream-log:s?consumer-name=early&until=end");
        received.clear();
        newContext();
        context.getRouteController().supervising();
        String uri = NAMED + "&until=end";
        start(routes -> {
            routes.from("direct:in").to("stream-log:s?delete-consumed=true");
            routes.from(uri).routeId("r").process(collect);
        });
        endpoint(uri).awaitCompletion(PATIENCE);

        assertThat(nextBodies(received.size())).isEqualTo(numbers(0, 3));
        assertThat(status("r")).isEqualTo(ServiceStatus.Stopped);
    }

    @Test
    void aRouteWhoseStopWasAbortedGoesOnConsumingAndItsFailuresCountAgain() throws Exception {
        send("stream-log:s", 0, 3);
        Semaphore stall = new Semaphore(0);
        start(routes -> routes.from(NAMED + "&on-error=skip")
                .routeId("r")
                .process(collect)
                .process(exchange -> {
                    if (exchange.getMessage().getBody().equals(0)) {
                        stall.acquire();
                    } else {
                        throw new IllegalStateException();
                    }
                }));
        next();

        assertThat(context.getRouteController().stopRoute("r", 200, TimeUnit.MILLISECONDS, true))
                .isFalse();
        stall.release();

        assertThat(nextBodies(2)).containsExactly(1, 2);
        awaitPosition("s", "c", 3);
    }

    @Test
    void aSuspendedConsumerThatIsStartedRatherThanResumedGoesOn() throws Exception {
        start(routes -> routes.from(NAMED).routeId("r").process(collect));
        ServiceHelper.suspendService(context.getRoute("r").getConsumer());
        send("stream-log:s", 0, 2);

        context.getRouteController().startRoute("r");

        assertThat(nextBodies(2)).containsExactly(0, 1);
    }

    @Test
    void namesThatNothingUsesAreForgottenUnlessTheyHaveAStreamOrADirectory() throws Exception {
        Path own = temporary.resolve("own");
        start(routes -> routes.from("direct:in").toD("stream-log:${body}", -1));
        template.sendBody("direct:in", "written");
        endpoint("stream-log:placed?directory=" + own).stop();
        for (int i = 0; i < 50; i++) {
            assertThat(endpoint("stream-log:browsed" + i + "?max-age=1D").getExchanges())
                    .isEmpty();
        }

        assertThat(component.streams().size()).isEqualTo(2);
        assertThat(component.streams().inUse()).extracting(log -> log.name()).contains("written");
        component.stop();
        assertThat(component.streams().size()).isEqualTo(1);
        component.start();
        template.sendBody("direct:in", "placed");
        assertThat(own.resolve("placed")).isDirectory();
    }

    private void awaitStopOf(String routeId) {
        eventually(() ->
                assertThat(component.streams().shutdown().isStopping(routeId)).isTrue());
    }
}
