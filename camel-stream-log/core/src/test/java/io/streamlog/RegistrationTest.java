package io.streamlog;

import static io.streamlog.Streams.append;
import static io.streamlog.Streams.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.internal.disk.fs.Disk;
import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** New consumers on a disk that has no room for their position, beside one that has read everything. */
class RegistrationTest extends StoreFixture {
    private StreamStore store;
    private StreamLog log;
    private Subscription early;

    @BeforeEach
    void fillTheDisk() throws InterruptedException {
        store = open(
                builder("segment-messages=2&delete-consumed=true", directory).deferRetention());
        log = store.stream("orders");
        append(log, 6);
        early = log.subscribe(SubscriptionOptions.named("early"));
        drain(early);
        Disk.observe((step, path) -> {
            if (step == Disk.Step.CREATE && path.getParent().endsWith("consumers")) {
                throw new IOException("No space left on device");
            }
        });
    }

    @AfterEach
    void freeTheDisk() {
        Disk.observe(null);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void deleteConsumedWaitsForAConsumerWhosePositionCannotBeStoredYet(boolean subscribes) throws Exception {
        if (subscribes) {
            try (Subscription late = log.subscribe(SubscriptionOptions.named("late"))) {
                assertThat(late.state()).isEqualTo(Subscription.State.OFFLINE);
            }
        } else {
            assertThatThrownBy(() -> log.registerConsumer("late", Position.first()))
                    .isInstanceOf(DiskFullException.class);
        }

        store.applyRetention();
        runTimersForASecond();
        assertThat(log.firstOffset()).isZero();

        freeTheDisk();
        runTimersForASecond();
        assertThat(store.admin().describe("orders").consumers()).hasSize(2);
        assertThat(drain(log.subscribe(SubscriptionOptions.named("late")))).isEqualTo(range(0, 6));
        runTimersForASecond();
        assertThat(log.firstOffset()).isEqualTo(6);
    }

    @Test
    void aStartAtTheEndStaysWhereItWasAskedForAndHoldsNothingOlder() throws Exception {
        Subscription late = log.subscribe(
                SubscriptionOptions.of(ReadOptions.from(Position.end())).withConsumerName("late"));
        append(log, 4);
        drain(early);

        store.applyRetention();
        assertThat(log.firstOffset()).isEqualTo(6);

        freeTheDisk();
        assertThat(drain(late)).isEqualTo(range(6, 10));
    }
}
