package io.streamlog.kafka.internal;

import static io.streamlog.kafka.internal.TestKafka.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.GapException;
import io.streamlog.OnLoss;
import io.streamlog.Position;
import io.streamlog.StoredMessage;
import io.streamlog.StreamAdmin;
import io.streamlog.StreamInfo;
import io.streamlog.StreamLog;
import io.streamlog.StreamReader;
import io.streamlog.Subscription;
import io.streamlog.Trim;
import io.streamlog.TrimMode;
import io.streamlog.testbroker.BrokerProxy;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** All that an added partition has ever held is unread by the consumers that were there before it. */
class AddedPartitionTest extends ReadFixture {
    private final StreamAdmin admin = kafka.open(kafka.options()).admin();

    @Test
    void itCountsInTheLagOfAStoppedConsumer() {
        create(1);
        stream().subscribe(named(NEXT)).close();
        addAPartitionOfTenMessages();

        assertThat(admin.describe("s").consumers()).containsExactly(new StreamInfo.Consumer("c", 0, 10));
        deleteBefore(1, 7);
        assertThat(admin.describePartitions("s").get(1).consumers())
                .containsExactly(new StreamInfo.Consumer("c", 0, 3));
    }

    @Test
    void itIsNoLagOfAConsumerThatStatesAnotherPartition() throws InterruptedException {
        create(1);
        StreamLog stream = stream();
        stream.registerConsumer("c", 0, Position.first());
        addAPartitionOfTenMessages();
        send(0, bodies("m", 0, 3));
        assertThat(admin.describe("s").consumers()).containsExactly(new StreamInfo.Consumer("c", 0, 3));

        try (Subscription subscription = stream.subscribe(named(ALL.withPartition(0)))) {
            consume(subscription, 1);
        }
        assertThat(admin.describe("s").consumers()).containsExactly(new StreamInfo.Consumer("c", 1, 2));

        admin.seek("s", "c", 0, Position.offset(2));
        assertThat(admin.describe("s").consumers()).containsExactly(new StreamInfo.Consumer("c", 2, 1));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void whatItLostIsAGapWhenTheConsumerComesBack(boolean registersFirst) throws InterruptedException {
        create(1);
        StreamLog stream = stream();
        stream.registerConsumer("c", Position.end());
        addAPartitionOfTenMessages();
        assertThat(admin.trim("s", Trim.maxMessages(6), TrimMode.FORCE).unreadBy())
                .containsExactly("c");
        if (registersFirst) {
            stream.registerConsumer("c", Position.end());
        }

        try (Subscription stopping = stream.subscribe(named(NEXT.withOnGap(OnLoss.STOP)))) {
            assertThatThrownBy(() -> stopping.poll(PATIENCE)).isInstanceOf(GapException.class);
        }
        assertMissedSeven(take(stream.subscribe(named(NEXT))).message());
    }

    @Test
    void whatItLostBeforeARunningConsumerWasAssignedItIsAGap() throws InterruptedException {
        create(1);
        BrokerProxy proxy = proxy();
        proxy.delayRequests(BrokerProxy.JOIN_GROUP);
        Subscription subscription = stream(kafka.options(proxy.brokers())).subscribe(NAMED);
        eventually().until(proxy::delaysARequest);
        addAPartitionOfTenMessages();
        deleteBefore(1, 7);
        proxy.restore();

        assertMissedSeven(take(subscription).message());
    }

    @Test
    void whatItLostBeforeAnUnnamedReaderFoundItIsAGap() throws InterruptedException {
        create(1);
        StreamReader reader = kafka.closeAfter(stream().read(ALL));
        addAPartitionOfTenMessages();
        deleteBefore(1, 7);

        assertMissedSeven(reader.next(PATIENCE));
    }

    private void addAPartitionOfTenMessages() {
        grow(2);
        send(1, bodies("added", 0, 10));
    }

    private static void assertMissedSeven(StoredMessage first) {
        assertThat(List.of(first.offset(), first.skipped())).containsExactly(7L, 7L);
    }
}
