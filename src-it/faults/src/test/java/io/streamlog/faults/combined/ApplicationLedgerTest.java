package io.streamlog.faults.combined;

import static io.streamlog.faults.combined.OrderApplication.ARCHIVE;
import static io.streamlog.faults.combined.OrderApplication.ORDERS;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.Message;
import io.streamlog.Position;
import io.streamlog.StoredMessage;
import io.streamlog.StreamReader;
import io.streamlog.StreamStore;
import io.streamlog.faults.combined.RunOptions.Retention;
import io.streamlog.faults.rig.Rig;
import io.streamlog.faults.rig.Stores;
import io.streamlog.faults.rig.Writers;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The control of {@link CombinedFeaturesTest}: its ledger notices each kind of fault, made here by hand. */
@Tag(Writers.ONCE)
class ApplicationLedgerTest {
    private static final List<Order> BATCH = IntStream.iterate(0, send -> send + 1)
            .mapToObj(send -> Order.ofSend(0, send))
            .filter(send -> send.size() > 2)
            .findFirst()
            .orElseThrow();
    private static final List<Order> ALL_BUT_LAST = BATCH.subList(0, BATCH.size() - 1);

    @RegisterExtension
    final Rig rig = new Rig();

    private final ApplicationLedger ledger = new ApplicationLedger(new Retention(false, false, false));
    private StreamStore store;

    @BeforeEach
    void open() throws IOException {
        store = rig.closing(Stores.open("io=file", rig.folder()));
    }

    @Test
    void aSoundRunPasses() {
        run(BATCH, BATCH);
        assertThatCode(this::check).doesNotThrowAnyException();
    }

    @Test
    void anAcknowledgedSendThatIsMissingFails() {
        ledger.enter(Event.SENT + " " + BATCH.get(0).number() + " 0 null");
        assertThatThrownBy(this::check).hasMessageContaining("ends at 0");
    }

    @Test
    void aPartOfABatchFails() {
        append(ORDERS, ALL_BUT_LAST);
        assertThatThrownBy(this::check).hasMessageContaining("but had offset " + ALL_BUT_LAST.size());
    }

    @Test
    void aGarbledMessageFails() {
        store.stream(ORDERS).writer().append(messageOf(BATCH.get(0), new byte[] {1}));
        assertThatThrownBy(this::check).hasMessageContaining("garbled");
    }

    @Test
    void aMessageThatIsRelayedTwiceFails() {
        List<Order> doubled = new ArrayList<>(BATCH);
        doubled.add(BATCH.get(1));
        assertThatThrownBy(() -> run(BATCH, doubled)).hasMessageContaining("twice");
    }

    @Test
    void aMessageThatTheRelayLosesFails() {
        run(BATCH, ALL_BUT_LAST);
        assertThatThrownBy(this::check).hasMessageContaining("messages stored in the archive");
    }

    @Test
    void aMessageThatIsNeitherShippedNorADeadLetterFails() {
        run(ALL_BUT_LAST, BATCH);
        assertThatThrownBy(this::check).hasMessageContaining("never shipped");
    }

    @Test
    void onlyATrimOrANewerValueAccountsForAHole() {
        Order order = IntStream.iterate(0, send -> send + 1)
                .mapToObj(send -> Order.ofSend(0, send).get(0))
                .filter(each -> !each.isTombstone())
                .findFirst()
                .orElseThrow();
        StreamLedger compacted = new StreamLedger(ORDERS, true);
        compacted.stored(order, 0);
        assertThatThrownBy(() -> compacted.check(Map.of(), 1)).hasMessageContaining("has lost");

        compacted.allowDeletionBefore(1);
        assertThatCode(() -> compacted.check(Map.of(), 1)).doesNotThrowAnyException();
    }

    private void run(List<Order> shipped, List<Order> archived) {
        append(ORDERS, BATCH);
        report(Event.RELAYING, ORDERS, BATCH);
        report(Event.SHIPPED, ORDERS, shipped);
        append(ARCHIVE, archived);
        report(Event.MIRRORED, ARCHIVE, archived);
    }

    private void append(String stream, List<Order> orders) {
        orders.forEach(order -> store.stream(stream).writer().append(messageOf(order, order.body())));
    }

    private void report(Event event, String stream, List<Order> orders) {
        try (StreamReader reader = store.stream(stream).read(Position.first())) {
            for (Order order : orders) {
                StoredMessage message = reader.next();
                ledger.enter(event + " " + order.number() + " " + message.offset() + " " + message.id());
            }
        }
    }

    private static Message messageOf(Order order, byte[] body) {
        return Message.of(order.key(), Map.of(Order.HEADER, order.number()), body);
    }

    private void check() {
        ledger.checkStreams(store);
        ledger.checkOutcome(store);
    }
}
