package io.streamlog.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.StreamInfo;
import io.streamlog.StreamLogException;
import io.streamlog.StreamStore;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import io.streamlog.internal.client.ConsumerHost;
import io.streamlog.internal.client.DefaultStreamStore;
import io.streamlog.internal.control.ControlServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The command's side of --restart. The component's tests have Camel's side. */
@Timeout(120)
class RestartTest extends CommandFixture {
    private final List<StreamStore> stores = new ArrayList<>();
    private final List<String> events = new CopyOnWriteArrayList<>();

    @BeforeEach
    void seedAndRegister() {
        seed("orders", 20);
        run("seek", "orders", "billing", "5").succeeded();
    }

    @AfterEach
    void closeStores() {
        stores.forEach(StreamStore::close);
    }

    @Test
    void standbysStopFirstAndTheNameReturnsToItsHolder() throws Exception {
        Route holder = new Route("holder");
        Route standby = new Route("standby");

        assertThat(run("seek", "orders", "billing", "+1", "--restart", "--json").json())
                .containsEntry("/position", "6")
                .containsEntry("/restarted/0", "holder")
                .containsEntry("/restarted/1", "standby");

        assertThat(events).containsExactly("stop standby", "stop holder", "start holder", "start standby");
        assertThat(holder.subscription.poll(Duration.ofMinutes(1)).message().offset())
                .isEqualTo(6);
        assertThat(standby.subscription.state()).isEqualTo(Subscription.State.STANDBY);
    }

    @Test
    void aConsumerThatGoesOnUntilItStopsRepeatsMessagesAndTheReportSaysFromWhere() throws Exception {
        Route holder = new Route("holder");
        holder.onStop = () -> run("seek", "orders", "billing", "12").succeeded();

        assertThat(run("seek", "orders", "billing", "+1", "--restart").succeeded())
                .startsWith("Moved billing from offset 12 to 6.");
    }

    @Test
    void forgetRestartsOnlyOnceItMayDelete() {
        new Route("holder");

        run("forget", "orders", "billing", "--restart", "--dry-run").succeeded();
        run("seek", "orders", "billing", "9", "--restart", "--dry-run").succeeded();
        runWith("no\n", "forget", "orders", "billing", "--restart").failed(1);
        assertThat(events).isEmpty();

        assertThat(run("forget", "orders", "billing", "--restart", "--yes").succeeded())
                .contains("Restarted the route 'holder' in pid ");
        assertThat(position()).as("where a new consumer starts").isNotEqualTo(5);
    }

    @Test
    void ctrlCDuringTheStopChangesNothingAndStartsTheRoute() {
        new Route("holder").onStop = cancellation::request;

        assertThat(run("seek", "orders", "billing", "9", "--restart").failed(130))
                .contains("Restarted the route 'holder'");

        assertThat(events).containsExactly("stop holder", "start holder");
        assertThat(position()).isEqualTo(5);
    }

    @Test
    void aRouteThatDoesNotStartFailsTheCommandWhichStillSaysWhatItDid() {
        new Route("holder").onStart = () -> {
            throw new StreamLogException("Route 'holder' did not start: the database is down.");
        };

        Result result = run("seek", "orders", "billing", "9", "--restart");

        assertThat(result.failed(1)).contains("may still be stopped", "the database is down");
        assertThat(result.out()).contains("Moved billing from offset 5 to 9.").doesNotContain("estarted");
    }

    @Test
    void aConsumerThatCannotBeRestartedIsRefusedAndItsStandbyRunsAgain() {
        StreamStore plain = track(StreamStore.open(data));
        plain.stream("orders").subscribe(SubscriptionOptions.named("billing"));
        new Route("standby");

        assertThat(run("seek", "orders", "billing", "9", "--restart").failed(1)).contains("is no Camel route");
        assertThat(events).containsExactly("stop standby", "start standby");

        plain.close();
        track(ControlServer.withoutSocket(StreamStore.open(data))).stream("orders")
                .subscribe(SubscriptionOptions.named("billing"));
        assertThat(run("seek", "orders", "billing", "9", "--restart").failed(1))
                .contains("is running in pid", "no control socket");
        assertThat(position()).isEqualTo(5);
    }

    @Test
    void withNothingRunningItJustActsAndOnKafkaItIsRefused() {
        assertThat(unwrapped(run("seek", "orders", "billing", "9", "--restart").succeeded()))
                .contains("Moved billing", "No route was restarted");
        assertThat(run("seek", "orders", "billing", "9", "--restart", "--brokers", "127.0.0.1:1")
                        .failed(2))
                .contains("--restart works only on disk");
    }

    @Test
    void anUnknownConsumerIsRefusedAndNotCreated() {
        assertThat(run("seek", "orders", "biling", "first", "--restart").failed(1))
                .contains("no consumer 'biling'. Did you mean 'billing'?", "leave --restart out");
        run("seek", "orders", "biling", "first", "--restart", "--dry-run").failed(1);

        assertThat(ConsumerCommand.names(info("orders"))).containsExactly("billing");
    }

    private long position() {
        return info("orders").consumers().stream()
                .mapToLong(StreamInfo.Consumer::position)
                .findFirst()
                .orElseThrow();
    }

    private StreamStore track(StreamStore store) {
        stores.add(store);
        return store;
    }

    /** An application with one route. */
    private final class Route implements ConsumerHost, ConsumerHost.Stopped {
        private final String id;
        private final StreamStore store = track(StreamStore.open(data));
        volatile Subscription subscription = subscribe();
        volatile Runnable onStop = () -> {};
        volatile Runnable onStart = () -> {};

        Route(String id) {
            this.id = id;
            ((DefaultStreamStore) store).useHost(this);
        }

        @Override
        public Stopped stop(String stream, String consumer) {
            events.add("stop " + id);
            subscription.close();
            onStop.run();
            return this;
        }

        @Override
        public List<String> routes() {
            return List.of(id);
        }

        @Override
        public void start() {
            onStart.run();
            events.add("start " + id);
            subscription = subscribe();
        }

        private Subscription subscribe() {
            return store.stream("orders").subscribe(SubscriptionOptions.named("billing"));
        }
    }
}
