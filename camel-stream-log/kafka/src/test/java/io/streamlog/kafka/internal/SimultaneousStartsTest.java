package io.streamlog.kafka.internal;

import static io.streamlog.kafka.internal.TestKafka.eventually;
import static io.streamlog.kafka.internal.TestKafka.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.Position;
import io.streamlog.StreamLog;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import io.streamlog.testbroker.BrokerProxy;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two first starts of one name at {@code next}. Either may win, but not past what is sent once one has been stored. */
class SimultaneousStartsTest extends ReadFixture {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStartThatIsSlowToFindTheEndKeepsThePositionOfTheOther(boolean subscribes) {
        create(1);
        BrokerProxy proxy = proxy();
        Future<?> slow = startUntil(BrokerProxy.LIST_OFFSETS, proxy, subscribes);
        stream().registerConsumer("c", Position.end());
        send(0, List.of("after the first start"));
        proxy.restore();
        get(slow);

        assertThat(committed(0).offset()).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStartThatOverwritesTheOtherPassesOnlyWhatWasSentBeforeEitherHadReturned(boolean subscribes) {
        create(1);
        BrokerProxy ofEarlier = proxy();
        BrokerProxy ofLater = proxy();
        Future<?> earlier = startUntil(BrokerProxy.OFFSET_COMMIT, ofEarlier, false);
        send(0, List.of("while both start"));
        Future<?> later = startUntil(BrokerProxy.OFFSET_COMMIT, ofLater, subscribes);
        ofEarlier.restore();
        get(earlier);
        assertThat(committed(0).offset()).isZero();
        send(0, List.of("after the first start"));
        ofLater.restore();
        get(later);

        assertThat(committed(0).offset()).isEqualTo(1);
    }

    @Test
    void aStartThatCannotBeStoredYetWarnsThatALaterOneMayTakeItsPlace() throws InterruptedException {
        create(2);
        // A name of its own, to find the warning in the shared log.
        String name = kafka.prefix + "c";
        send(0, List.of("m"));
        take(stream().subscribe(named(ALL.withPartition(0)).withConsumerName(name)));
        SubscriptionOptions ofTheOther = named(NEXT.withPartition(1)).withConsumerName(name);
        BrokerProxy proxy = proxy();
        proxy.delayRequests(BrokerProxy.JOIN_GROUP);
        stream(kafka.options(proxy.brokers())).subscribe(ofTheOther);
        send(1, List.of("between the starts"));
        Subscription later = stream().subscribe(ofTheOther);
        send(1, List.of("after both"));

        assertThat(consume(later, 1)).containsExactly("after both");
        proxy.restore();
        assertThat(kafka.logLines()).anyMatch(line -> line.contains("cannot store its start"));
    }

    /** Begins a first start, and returns once that waits for a request of this type. */
    private Future<?> startUntil(int requestType, BrokerProxy proxy, boolean subscribes) {
        StreamLog stream = stream(kafka.options(proxy.brokers()));
        proxy.delayRequests(requestType);
        Runnable start = subscribes
                ? () -> stream.subscribe(named(NEXT)).close()
                : () -> stream.registerConsumer("c", Position.end());
        Future<?> started = CompletableFuture.runAsync(start, task -> new Thread(task).start());
        eventually().until(proxy::delaysARequest);
        return started;
    }
}
