package io.streamlog.camel.internal.monitoring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.streamlog.StreamLockedException;
import io.streamlog.camel.WriterProcess;
import java.io.IOException;
import java.util.Map;
import org.apache.camel.health.HealthCheck;
import org.apache.camel.health.HealthCheck.State;
import org.apache.camel.health.HealthCheckHelper;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A second process on the directory of one that writes the stream {@code orders}. */
class WriterCheckTest extends MonitoringTestSupport {
    private Process holder;

    @AfterEach
    void stopHolder() throws InterruptedException {
        if (holder != null) {
            holder.destroyForcibly().waitFor();
        }
    }

    @Test
    void aLazyProducerIsNotReadyUntilItHasTakenItsStreamsOver() throws Exception {
        startHolder();
        component.setWriterCheck(" True ");
        start(routes -> routes.from("direct:in")
                .to("stream-log:shipments?lazy-start-producer=true")
                .to("stream-log:orders?lazy-start-producer=true"));

        assertThat(isReady()).isFalse();
        assertThat(check().getMessage().orElseThrow()).contains("'orders'", String.valueOf(holder.pid()));
        assertThat(HealthCheckHelper.isResultsUp(HealthCheckHelper.invokeLiveness(context), false))
                .isTrue();
        assertThat(isWriting("shipments"))
                .as("a stream that the other process may need next")
                .isFalse();
        assertThat(component.storeOf("orders").stream("orders").metrics().rejected())
                .isZero();

        stopHolder();

        assertThat(isReady()).isTrue();
        assertThat(isWriting("orders")).isTrue();
        assertThat(isWriting("shipments")).isTrue();
    }

    @Test
    void aStreamThatNoRouteWritesCountsFromItsFirstRefusedSend() throws Exception {
        startHolder();
        component.setWriterCheck("true");
        start(routes -> routes.from("stream-log:orders?consumer-name=billing").to("mock:out"));
        assertThat(check().getState()).isEqualTo(State.UP);

        assertThatThrownBy(() -> send("stream-log:orders", 1)).hasRootCauseInstanceOf(StreamLockedException.class);
        assertThat(check().getState()).isEqualTo(State.DOWN);

        stopHolder();
        assertThat(check().getState()).isEqualTo(State.UP);
    }

    @Test
    void aRefusedSendWhoseOptionsAreContradictedLaterHoldsNothingUp() throws Exception {
        startHolder();
        component.setWriterCheck("true");
        start(routes -> routes.from("direct:in").toD("stream-log:orders?max-age=${body}"));
        assertThatThrownBy(() -> template.sendBody("direct:in", "1D"))
                .hasRootCauseInstanceOf(StreamLockedException.class);

        stopHolder();
        template.sendBody("direct:in", "2D");

        assertThat(check().getState()).isEqualTo(State.UP);
    }

    @Test
    void withoutTheCheckAStandbyIsReadyAndCountsTheSendsThatItRefuses() throws Exception {
        startHolder();
        MeterRegistry meters = new SimpleMeterRegistry();
        context.getRegistry().bind("meters", meters);
        start(routes -> routes.from("direct:in").to("stream-log:orders?lazy-start-producer=true"));

        for (String uri : new String[] {"direct:in", "direct:in", "stream-log:orders"}) {
            assertThatThrownBy(() -> send(uri, 1)).hasRootCauseInstanceOf(StreamLockedException.class);
        }

        eventually(() -> assertThat(meters.get("streamlog.stream.rejected")
                        .functionCounter()
                        .count())
                .isEqualTo(3));
        assertThat(isReady()).isTrue();
    }

    @Test
    void aBadValueFailsTheStart() {
        component.setWriterCheck("yes please");

        assertThatThrownBy(this::start).hasStackTraceContaining("writer-check").hasStackTraceContaining("yes please");
    }

    private void startHolder() throws IOException {
        holder = WriterProcess.start(data(), "orders");
    }

    private HealthCheck.Result check() {
        return HealthCheckHelper.invoke(context, "stream-log-writer", Map.of()).orElseThrow();
    }

    private boolean isReady() {
        return HealthCheckHelper.isResultsUp(HealthCheckHelper.invokeReadiness(context), true);
    }

    private boolean isWriting(String stream) {
        return component.storeOf(stream).stream(stream).metrics().writing();
    }
}
