package io.streamlog.camel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.Delivery;
import io.streamlog.StreamLogException;
import io.streamlog.Subscription;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.Route;
import org.apache.camel.ServiceStatus;
import org.apache.camel.impl.engine.PrototypeExchangeFactory;
import org.apache.camel.spi.ExceptionHandler;
import org.apache.camel.spi.ExchangeFactory;
import org.apache.camel.spi.HeaderFilterStrategy;
import org.apache.camel.spi.ShutdownAware;
import org.apache.camel.support.DefaultHeaderFilterStrategy;
import org.apache.camel.support.LoggingExceptionHandler;
import org.apache.camel.support.RoutePolicySupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Makes each call of the component into the subscription, Camel and the application's beans throw in turn. */
class AnyThrowableTest extends RouteTestSupport {
    private static final String URI =
            "stream-log:s?consumer-name=c&retry-delay=1ms&headerFilterStrategy=#filter&exceptionHandler=#handler";

    private final AtomicInteger failuresLeft = new AtomicInteger();
    private volatile String failingMethod = "";
    private volatile Throwable thrown = new UnloggableError();

    /** Logging it fails too, as logging does without heap. */
    private static final class UnloggableError extends VirtualMachineError {
        private static final long serialVersionUID = 1;

        @Override
        public void printStackTrace(java.io.PrintStream log) {
            throw new UnloggableError();
        }
    }

    @BeforeEach
    void sendThreeAndWrapTheBeans() {
        context.start();
        List.of(0, 1, 2).forEach(number -> template.sendBodyAndHeader("stream-log:s", number, "h", number));
        newContext();
        ExchangeFactory factory = new PrototypeExchangeFactory();
        factory.setCamelContext(context);
        context.getCamelContextExtension().setExchangeFactory(failing(ExchangeFactory.class, factory));
        context.getRegistry().bind("filter", failing(HeaderFilterStrategy.class, new DefaultHeaderFilterStrategy()));
        context.getRegistry()
                .bind("handler", failing(ExceptionHandler.class, new LoggingExceptionHandler(context, getClass())));
    }

    @AfterEach
    void everyFailureWasInjected() {
        assertThat(failuresLeft.getAndSet(0)).isNotPositive();
    }

    static Stream<Arguments> steps() {
        return Stream.of(
                        "Subscription.poll",
                        "ExchangeFactory.create",
                        "HeaderFilterStrategy.applyFilterToExternalHeaders",
                        "Delivery.ack",
                        "Delivery.nack",
                        "ExchangeFactory.release",
                        "ExceptionHandler.handleException")
                .flatMap(step -> Stream.of(
                        Arguments.of(step, new UnloggableError(), "auto"),
                        Arguments.of(step, new IllegalStateException(), "manual")));
    }

    @ParameterizedTest(name = "{0} with ack={2}")
    @MethodSource("steps")
    void aRouteReceivesEverythingInOrder(String step, Throwable failure, String ack) throws Exception {
        AtomicBoolean fails = new AtomicBoolean(true);
        thrown = failure;
        startFailing(
                step, step.startsWith("ExceptionHandler") ? 1 : 3, URI + "&max-in-flight=1&ack=" + ack, exchange -> {
                    if (exchange.getMessage().getBody().equals(1) && fails.getAndSet(false)) {
                        throw new IllegalStateException();
                    }
                    collect.process(exchange);
                    if (ack.equals("manual")) {
                        exchange.getMessage()
                                .getHeader(StreamLogConstants.ACK, Acknowledgement.class)
                                .ack();
                    }
                });

        awaitPosition("s", "c", 3);
        assertThat(nextBodies(received.size())).containsExactly(0, 1, 2);
        assertThat(status("r")).isEqualTo(ServiceStatus.Started);
        ShutdownAware running = (ShutdownAware) context.getRoute("r").getConsumer();
        eventually(() -> assertThat(running.getPendingExchangesSize()).isZero());
    }

    @ParameterizedTest
    @ValueSource(strings = {"ExchangeFactory.create", "HeaderFilterStrategy.applyFilterToExternalHeaders"})
    void anErrorBeforeTheRouteIsNoAttemptForOnErrorToSkip(String step) throws Exception {
        startFailing(step, 3, URI + "&on-error=skip", collect);

        assertThat(nextBodies(3)).containsExactly(0, 1, 2);
    }

    @Test
    void aFailedConsumerStopsItsRouteEvenIfItsExceptionHandlerThrows() throws Exception {
        String uri = URI + "&on-error=stop";
        startFailing("ExceptionHandler.handleException", 2, uri, exchange -> {
            throw new IllegalStateException();
        });

        assertThatThrownBy(() -> endpoint(uri).awaitCompletion(PATIENCE)).isInstanceOf(StreamLogException.class);
        assertThat(status("r")).isEqualTo(ServiceStatus.Stopped);
        assertThat(position("s", "c")).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"Subscription.poll", "HeaderFilterStrategy.applyFilterToExternalHeaders", "Delivery.ack"})
    void pollsReceiveEverythingInOrder(String step) throws Exception {
        context.start();
        List<Object> bodies = new ArrayList<>(List.of(consumer.receiveBody(URI + "&on-error=skip")));
        wrapSubscription();
        inject(step, 2);
        while (bodies.size() < 3) {
            try {
                bodies.add(consumer.receiveBody(URI + "&on-error=skip", PATIENCE.toMillis()));
            } catch (UnloggableError e) {
                assertThat(step).isNotEqualTo("Delivery.ack");
            }
        }

        assertThat(bodies).containsExactly(0, 1, 2);
        assertThat(position("s", "c")).isEqualTo(3);
    }

    @Test
    void anErrorInASendFailsItsExchangeOnAnyThread() throws Exception {
        start(routes -> routes.from("direct:in")
                .threads(1)
                .to("stream-log:t?headerFilterStrategy=#filter")
                .process(collect));
        inject("HeaderFilterStrategy.applyFilterToCamelHeaders", 1);

        Exchange sent =
                template.send("direct:in", exchange -> exchange.getMessage().setHeader("h", 1));

        assertThat(sent.getException().getCause()).isSameAs(thrown);
        assertThat(received).isEmpty();
        assertThat(stored("t")).isEmpty();
    }

    /** Arms the failure once the route has subscribed, and before its threads start. */
    private void startFailing(String method, int times, String uri, Processor processor) throws Exception {
        start(routes -> routes.from(uri)
                .routeId("r")
                .routePolicy(new RoutePolicySupport() {
                    @Override
                    public void onStart(Route route) {
                        wrapSubscription();
                        inject(method, times);
                    }
                })
                .process(processor));
    }

    private void inject(String method, int times) {
        failingMethod = method;
        failuresLeft.set(times);
    }

    private void wrapSubscription() {
        Object running = component.streams().consumers().iterator().next();
        try {
            Field field = running.getClass().getDeclaredField("subscription");
            field.setAccessible(true);
            field.set(running, failing(Subscription.class, field.get(running)));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("The consumer's subscription has moved.", e);
        }
    }

    private <T> T failing(Class<T> type, Object real) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, args) -> {
            if (failingMethod.equals(type.getSimpleName() + "." + method.getName())
                    && failuresLeft.getAndDecrement() > 0) {
                throw thrown;
            }
            try {
                Object result = method.invoke(real, args);
                return result instanceof Delivery || result instanceof ExchangeFactory
                        ? failing(method.getReturnType(), result)
                        : result;
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }));
    }
}
